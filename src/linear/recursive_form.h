/* recursive_form.h: turns a filter with linear state into a call of the block state-space routines,
 * runtime/recursive*.h, which vectorise it across time. */
#ifndef WEIR_LINEAR_RECURSIVE_FORM_H
#define WEIR_LINEAR_RECURSIVE_FORM_H

#include "linear/outlook.h"
#include "stream/target.h"

/* A firing peeks u, pushes y = C x + D u + output_offset, and moves to the state A x + B u + state_offset.
 *
 * Rates count float cells. With two channels the even and the odd cells each go through the same real filter, with a
 * state of their own, and the matrices describe one of them: it has `inputs` = peek / channels inputs and `outputs` =
 * push / channels outputs. Matrices are row-major. The states need be neither minimal nor well scaled. */
typedef struct {
    int64_t states;          /* of one channel */
    int64_t pop, peek, push; /* multiples of `channels`; `peek` is at least `pop` */
    int channels;            /* 1, or 2 for complex items under real coefficients */
    const double *a;         /* states x states */
    const double *b;         /* states x inputs */
    const double *c;         /* outputs x states */
    const double *d;         /* outputs x inputs */
    /* Each of these may be NULL for zeros. The channels are interleaved: [index * channels + channel]. */
    const double *state_offset, *output_offset, *initial;
    /* For each of the `outputs`, the input cells, from the firing's first, that must be there before it is produced:
     * enough to cover its row of D and at most `peek`, or 0 for `peek`. NULL if all are 0. Outputs come in order. */
    const int64_t *need;
    bool wants_local; /* prefer a routine whose error is local, even if it is slower or less precise overall */
    Sequel sequel;
} StateSpace;

typedef struct {
    const char *reason; /* why there is no routine, as a clause for `weir explain`; NULL if there is one */
    double error_db;    /* the power of the error against double precision, over that of the output: -130, say */
    double written_db;  /* the same for the filter as written, of whose roundings it counts only some */
    double gain;        /* the energy of the output for white noise, over that of the input */
    bool local;         /* the error is small against the recent signal, zeros stay zeros, and nothing leaks backward */
} RecursiveVerdict;

/* NULL if no routine suits the filter or the target. The caller judges whether the predicted error will do. */
const Routine *recursive_routine(Arena *arena, const Target *target, const StateSpace *system,
                                 RecursiveVerdict *verdict);

#endif
