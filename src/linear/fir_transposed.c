/* fir_transposed.c: offers runtime/fir_transposed.h for a filter that is small enough to unroll. */
#include "linear/fir_variant.h"

#include <inttypes.h>
#include <math.h>

/* The first is the template's. */
enum { MOST_WIDTH = 32, MOST_TAPS = 192 };

static int64_t count_segments(const Fir *fir) {
    return fir_divide_up(fir->outputs[0].count, fir->pop);
}

/* The vectors of columns that go in before the first output comes out. */
static int64_t delay(const FirProblem *problem) {
    return fir_divide_up((count_segments(problem->fir) - 1) * problem->fir->channels, problem->target->lanes);
}

/* Two vectors of columns go together if their products fit in registers. */
static int count_vectors(const FirProblem *problem) {
    return 2 * count_segments(problem->fir) + 6 <= problem->target->registers ? 2 : 1;
}

static Routine *build(const FirProblem *problem, const FirOffer *offer) {
    (void)offer;
    const Fir *fir = problem->fir;
    const int lanes = problem->target->lanes;
    Routine *routine = fir_routine_new(problem, "transposed", "fir_transposed.h");
    const char *taps = fir_add_taps(problem, routine, fir->outputs[0].taps);
    const char *offset = fir_add_offsets(problem, routine, 1);
    routine->call =
        arena_printf(problem->arena,
                     "{ static const weir_transposed_form form = {.rates = %s, .taps = %" PRId64 ", .vectors = %d}; "
                     "weir_fir_transposed(block, &form, %" PRId64 ", %s, %s); }",
                     fir_rates(problem), fir->outputs[0].count, count_vectors(problem),
                     fir->outputs[0].first * fir->channels, taps, offset);
    routine->batch = 32 * MAX(1, delay(problem)) * lanes / fir->channels;
    routine->slack = (3 * lanes + fir->channels) * fir->pop + lanes;
    return routine;
}

/* For one vector of outputs. */
static double vector_cycles(const FirProblem *problem) {
    const Fir *fir = problem->fir;
    const Target *target = problem->target;
    const double taps = (double)fir->outputs[0].count, segments = (double)count_segments(fir);
    const double planes = fmin(taps, (double)fir->pop);
    const double dealing = planes * fir_deal_cycles(target, fir->pop * fir->channels, fir->channels);
    /* With eight lanes, a shift takes two shuffles. */
    const double shifts = (segments - 1) * (target->lanes == 8 ? 0.8 : 0.55);
    const double spills = fmax(0, 2 * segments + fmin(planes, target->lanes) - target->registers);
    return 1 + taps * FIR_MULTIPLY_CYCLES + 0.6 * dealing + shifts + spills;
}

void fir_offer_transposed(const FirProblem *problem, GArray *offers) {
    const Fir *fir = problem->fir;
    const int64_t taps = fir->outputs[0].count;
    if (fir->push != 1 || taps > MOST_TAPS || MIN(taps, fir->pop) * fir->channels > MOST_WIDTH ||
        count_segments(fir) > MOST_WIDTH || fir->pop > 4 * MOST_WIDTH)
        return;
    const double cycles = vector_cycles(problem);
    const FirOffer offer = {.cycles = cycles * fir->channels / problem->target->lanes,
                            .least_cycles = cycles * (double)(1 + delay(problem)),
                            .bytes = taps * (int64_t)sizeof(float),
                            .build = build};
    g_array_append_val(offers, offer);
}
