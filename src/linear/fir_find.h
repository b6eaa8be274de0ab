/* fir_find.h: recognises a filter that is one FIR as it stands. */
#ifndef WEIR_LINEAR_FIR_FIND_H
#define WEIR_LINEAR_FIR_FIND_H

#include "kernel/trace.h"
#include "linear/fir_form.h"

/* The FIR that a firing computes, or NULL if it does anything else. */
const Fir *fir_in_trace(Arena *arena, const Trace *trace, const Phase *phase);
/* A FIR on real items as one on complex items, if it is that; otherwise a copy of it. */
const Fir *fir_in_pairs(Arena *arena, const Fir *fir);

#endif
