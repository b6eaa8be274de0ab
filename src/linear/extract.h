/* extract.h: finds the linear system that a filter's code computes. */
#ifndef WEIR_LINEAR_EXTRACT_H
#define WEIR_LINEAR_EXTRACT_H

#include "kernel/trace.h"
#include "linear/comb.h"
#include "stream/stream.h"

/* Whether both ends carry floats, or both doubles. */
bool carries_reals(const Stream *stream);

/* One firing of a filter on reals, with its constant fields folded in. NULL, with the algebra's obstacle set, if it
 * does more than compute. If `ints_known`, its int state is as it starts. */
Trace *trace_filter(Algebra *algebra, Arena *arena, Kernel *kernel, const Phase *phase, bool ints_known);
/* The same, but the trace may have checks left in it. */
Trace *trace_with_checks(Algebra *algebra, Arena *arena, Kernel *kernel, const Phase *phase, bool ints_known);
/* One firing of a filter whose only int state is its place in circular buffers, with shift registers in their stead.
 * NULL for any other filter. */
Trace *trace_without_rings(Algebra *algebra, Arena *arena, Kernel *kernel);

typedef struct {
    const Linear *system; /* NULL, with the algebra's obstacle set, if the filter is not linear or too large */
    const Comb *comb;     /* if it is one, however large */
    double flops;         /* of one firing, once its loops are unrolled */
} Extraction;

Extraction extract_filter(Algebra *algebra, const Stream *filter);

#endif
