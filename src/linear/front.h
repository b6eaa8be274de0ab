/* front.h: splits a filter that starts with long sums and then does something else, such as taking a magnitude. */
#ifndef WEIR_LINEAR_FRONT_H
#define WEIR_LINEAR_FRONT_H

#include "linear/system.h"
#include "stream/stream.h"

/* A pipeline of a linear filter and one that does the rest, in `arena`; NULL if the filter has no such front. */
Stream *split_linear_front(Algebra *algebra, Arena *arena, const Stream *filter);

#endif
