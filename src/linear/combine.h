/* combine.h: one linear system for several, which gives the same outputs after the same inputs. Each function returns
 * NULL, having set the algebra's obstacle, if there is none or it is too large. */
#ifndef WEIR_LINEAR_COMBINE_H
#define WEIR_LINEAR_COMBINE_H

#include "linear/system.h"
#include "stream/stream.h"

/* Of every `pop` cells, passes on `count`, from number `first`. */
const Linear *linear_selector(Algebra *algebra, int width, int64_t pop, int64_t first, int64_t count);
const Linear *linear_wire(Algebra *algebra, const Stream *wire);
const Linear *linear_series(Algebra *algebra, const Linear *first, const Linear *second);
const Linear *linear_splitjoin(Algebra *algebra, const Stream *splitjoin, const Linear *const *branches);

#endif
