/* fir_find.h: recognises a filter that is one FIR as it stands. */
#ifndef WEIR_LINEAR_FIR_FIND_H
#define WEIR_LINEAR_FIR_FIND_H

#include "kernel/trace.h"
#include "linear/fir_form.h"

/* NULL unless the firing is one FIR. */
const Fir *fir_in_trace(Arena *arena, const Trace *trace, const Phase *phase);
/* The routine for a firing that is one FIR, of enough taps to be worth it; otherwise NULL. */
const Routine *tune_fir(Arena *arena, const Target *target, const Trace *trace, const Phase *work);
/* The `fir_plain_taps` of a filter or a routine on floats, if it is a FIR that has them; otherwise NULL. */
const double *find_plain_taps(Arena *arena, const Stream *leaf);
/* A FIR on real items as one on complex items, if it is that; otherwise a copy of it. */
const Fir *fir_in_pairs(Arena *arena, const Fir *fir);

#endif
