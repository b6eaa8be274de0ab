/* fir_form.h: turns a description of a FIR into a call of the fastest of the tuned routines, runtime/fir_*.h. */
#ifndef WEIR_LINEAR_FIR_FORM_H
#define WEIR_LINEAR_FIR_FORM_H

#include "stream/routine.h"
#include "stream/target.h"

/* One output item of a firing: offset + the sum over k < count of taps[k] * peek(first + k). */
typedef struct {
    int64_t first, count;
    const double *taps;      /* NULL if the Fir has `open_taps` */
    const double *imaginary; /* the taps' imaginary parts, or NULL. Only for complex items */
    double offset[2];        /* real and imaginary */
    /* The input items, from the firing's first, that must be there before this output is produced. It is from
     * first + count to the Fir's `peek`, or 0 for `peek`. Outputs still come in order. */
    int64_t need;
} FirOutput;

/* A stateless filter on floats. Rates count items, and `peek` is at least `pop`. */
typedef struct {
    int64_t pop, peek, push;
    int channels;             /* 1 for real items, 2 for complex ones */
    const FirOutput *outputs; /* `push` of them */
    Var *open_taps;           /* an OPEN array that has the real taps of a filter that pushes one item; or NULL */
    int64_t open_first;       /* where they start in it */
} Fir;

/* NULL if no routine suits the filter or the target. Sums are reordered, a zero tap need not pass on a NaN, and taps
 * that are symmetric but for rounding may be made exactly so. */
const Routine *fir_routine(Arena *arena, const Target *target, const Fir *fir);

/* A tap for each item peeked, if the filter takes one item and gives one, with real taps that are known and nothing
 * added to them. Otherwise NULL. */
const double *fir_plain_taps(Arena *arena, const Fir *fir);

#endif
