/* fir_variant.h: the competing ways to run a FIR, and what they share. Private to src/linear. */
#ifndef WEIR_LINEAR_FIR_VARIANT_H
#define WEIR_LINEAR_FIR_VARIANT_H

#include "linear/fir_noise.h"

/* The Fir has real taps with no zeros at their ends, and needs that are filled in and ascending. */
typedef struct {
    Arena *arena;
    const Target *target;
    const Fir *fir;
} FirProblem;

typedef struct FirOffer FirOffer;
struct FirOffer {
    double cycles;                                           /* for a firing, in a long call */
    double least_cycles;                                     /* for a call, however short */
    int64_t bytes;                                           /* of tables, state and scratch */
    Routine *(*build)(const FirProblem *, const FirOffer *); /* tables are made only for the offer that wins */
    /* Goes through the additions for one output, in their order. NULL if they only join runs of neighbouring taps. */
    void (*rehearse)(const FirProblem *, const FirOffer *, FirNoise *);
    const void *plan; /* the variant's own */
};

/* Each appends to a GArray of FirOffer the ways in which it can run the filter, if there are any. */
void fir_offer_sliding(const FirProblem *problem, GArray *offers);
void fir_offer_transposed(const FirProblem *problem, GArray *offers);
void fir_offer_banded(const FirProblem *problem, GArray *offers);
void fir_offer_permuted(const FirProblem *problem, GArray *offers);

/* Every offer for the filter, and the routine for one of them. */
GArray *fir_offers(Arena *arena, const Target *target, const Fir *fir, FirProblem *problem);
Routine *fir_build(const FirProblem *problem, const FirOffer *offer);

/* What to multiply an offer's time by for its rounding. It is near 1 if the offer is within 6 dB of the filter as
 * written at every tone, and soon prohibitive beyond that. */
double fir_noise_handicap(const FirProblem *problem, const FirOffer *offer);

/* Lets the routine for an offer run its shortest calls in another way, where that is faster. */
void fir_add_short_path(const FirProblem *problem, const FirOffer *offer, Routine *routine);

/* Whether the taps read backward as `sign` times themselves, but for rounding; and the nearest taps that truly do. */
bool fir_is_symmetric(const FirOutput *output, int sign);
const double *fir_evened_taps(Arena *arena, const FirOutput *output, int sign);

/* ---- For the variants ---- */

/* Cycles for one instruction among many, on a core with two multiply-add pipes and two loads a cycle. */
#define FIR_MULTIPLY_CYCLES 0.5
#define FIR_LOAD_CYCLES 0.5
#define FIR_MULTIPLY_LATENCY 4.0
/* For a load of `cells` from any place: it costs double when it straddles two cache lines. */
double fir_unaligned_cycles(int64_t cells);
/* For dealing one vector of columns that are `width` cells wide. */
double fir_deal_cycles(const Target *target, int64_t width, int channels);

/* A routine with its rates, its phase's state and no tables. `method` is an adjective for `weir explain`. */
Routine *fir_routine_new(const FirProblem *problem, const char *method, const char *runtime_file);
/* Each of these adds a table to the routine, and returns how its call names it. */
const char *fir_add_table(Arena *arena, Routine *routine, const char *name, Scalar type, const double *values,
                          int64_t length);
/* `taps` are those of the only output, unless the filter's are open. */
const char *fir_add_taps(const FirProblem *problem, Routine *routine, const double *taps);
/* The offsets of the outputs of `firings` firings; "NULL" if all are zero. */
const char *fir_add_offsets(const FirProblem *problem, Routine *routine, int64_t firings);
/* The input that each output of a firing waits for; "NULL" if they all wait alike. */
const char *fir_add_needs(const FirProblem *problem, Routine *routine);
/* The statement that runs an offer of `fir_offer_permuted`, as all or part of the routine. */
const char *fir_permuted_call(const FirProblem *problem, const FirOffer *offer, Routine *routine);
/* A weir_fir_rates, as an initialiser. */
const char *fir_rates(const FirProblem *problem);

#endif
