/* fir_permuted.c: offers runtime/fir_permuted.h for a resampler, where a permute of two vectors is one instruction. */
#include "linear/fir_variant.h"

#include "base/integers.h"

#include <inttypes.h>

/* The first is the template's. */
enum { RUNS = 4, LANES = 16, LEAST_RUN = 4, MOST_RUN = 8, MOST_CHECKED = 8, MOST_TABLE_CELLS = 1 << 16 };

/* The fields are named as in the template. */
typedef struct {
    int64_t taps, common, run, pitch;
} PermutedPlan;

static const FirOutput *output_of(const Fir *fir, int64_t cell) {
    return &fir->outputs[cell / fir->channels % fir->push];
}

static int64_t window_start(const Fir *fir, int64_t cell) {
    const int64_t firing = cell / fir->channels / fir->push;
    return (firing * fir->pop + output_of(fir, cell)->first) * fir->channels + cell % fir->channels;
}

/* The earliest start, or with a `sign` of -1 the latest, in the vector of outputs that begins at `cell`. */
static int64_t extreme_start(const Fir *fir, int64_t cell, int sign) {
    int64_t least = INT64_MAX;
    for (int lane = 0; lane < LANES; lane++)
        least = MIN(least, sign * window_start(fir, cell + lane));
    return sign * least;
}

static const char *add_taps(const FirProblem *problem, Routine *routine, const PermutedPlan *plan) {
    double *taps = NEW_ARRAY(problem->arena, double, plan->taps * plan->pitch);
    for (int64_t cell = 0; cell < plan->pitch; cell++) {
        const FirOutput *output = output_of(problem->fir, cell);
        for (int64_t tap = 0; tap < output->count; tap++)
            taps[tap * plan->pitch + cell] = output->taps[tap];
    }
    return fir_add_table(problem->arena, routine, "phases", SCALAR_FLOAT, taps, plan->taps * plan->pitch);
}

static const char *add_starts(const FirProblem *problem, Routine *routine, const PermutedPlan *plan) {
    double *starts = NEW_ARRAY(problem->arena, double, 2 * plan->pitch);
    for (int64_t cell = 0; cell < plan->pitch; cell++) {
        starts[cell] = (double)window_start(problem->fir, cell);
        starts[plan->pitch + cell] = (double)extreme_start(problem->fir, cell, 1);
    }
    return fir_add_table(problem->arena, routine, "starts", SCALAR_INT, starts, 2 * plan->pitch);
}

const char *fir_permuted_call(const FirProblem *problem, const FirOffer *offer, Routine *routine) {
    const Fir *fir = problem->fir;
    const PermutedPlan *plan = offer->plan;
    const char *taps = add_taps(problem, routine, plan), *starts = add_starts(problem, routine, plan);
    const char *offsets = fir_add_offsets(problem, routine, divide_up(plan->pitch, fir->push * fir->channels));
    const char *needs = fir_add_needs(problem, routine);
    /* Loads start no later than the window of an output that is due does, and then a run at a time. */
    routine->slack = MAX(routine->slack, (plan->taps - plan->common) * fir->channels + 2 * (int64_t)LANES);
    return arena_printf(
        problem->arena,
        "{ static const weir_permuted_form form = {.rates = %s, .taps = %" PRId64 ", .common = %" PRId64
        ", .run = %" PRId64 ", .pitch = %" PRId64 "}; weir_fir_permuted(block, &form, %s, %s, %s, %s); }",
        fir_rates(problem), plan->taps, plan->common, plan->run, plan->pitch, taps, offsets, starts, needs);
}

static Routine *build(const FirProblem *problem, const FirOffer *offer) {
    Routine *routine = fir_routine_new(problem, "permuted polyphase", "fir_permuted.h");
    routine->call = fir_permuted_call(problem, offer, routine);
    routine->batch = divide_up(8 * (int64_t)LANES, routine->push);
    return routine;
}

void fir_offer_permuted(const FirProblem *problem, GArray *offers) {
    const Fir *fir = problem->fir;
    const int64_t cells = fir->push * fir->channels;
    if (problem->target->lanes != LANES || fir->push == 1 || cells > MOST_TABLE_CELLS)
        return;
    PermutedPlan plan = {.common = INT64_MAX, .run = MOST_RUN, .pitch = cells + LANES};
    for (int64_t cell = 0; cell < cells; cell += fir->channels) {
        const int64_t spread = extreme_start(fir, cell, -1) - extreme_start(fir, cell, 1);
        plan.run = MIN(plan.run, (2 * (int64_t)LANES - 1 - spread) / fir->channels + 1);
        plan.taps = MAX(plan.taps, output_of(fir, cell)->count);
        plan.common = MIN(plan.common, output_of(fir, cell)->count);
    }
    if (plan.run < LEAST_RUN || plan.taps - plan.common > MOST_CHECKED || plan.taps * plan.pitch > MOST_TABLE_CELLS)
        return;
    const double cycles = fir_unaligned_cycles(LANES) * (double)(plan.taps + 2 * divide_up(plan.taps, plan.run) + RUNS);
    const FirOffer offer = {.cycles = cycles * (double)cells / LANES,
                            .least_cycles = cycles * MAX(1.0, 64.0 * (double)fir->push / (double)fir->pop / LANES),
                            .bytes = (plan.taps + 2) * plan.pitch * (int64_t)sizeof(float),
                            .build = build,
                            .plan = CLONE(problem->arena, PermutedPlan, &plan)};
    g_array_append_val(offers, offer);
}
