/* front.h: splits a filter in two, such as one that starts with long sums and then takes their magnitude. */
#ifndef WEIR_LINEAR_FRONT_H
#define WEIR_LINEAR_FRONT_H

#include "linear/system.h"
#include "stream/stream.h"

typedef enum {
    FRONT_SUMS,
    /* As in a DC blocker. They are exact, and a change of basis would lose that; see cancel.h. */
    FRONT_DIFFERENCES,
} FrontKind;

/* A pipeline of a linear filter and one that does the rest, in `arena`; NULL if the filter has no such front. */
Stream *split_linear_front(Algebra *algebra, Arena *arena, const Stream *filter, FrontKind kind);

#endif
