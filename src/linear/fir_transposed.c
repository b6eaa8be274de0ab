/* fir_transposed.c: offers runtime/fir_transposed.h for a filter that is small enough to unroll. */
#include "linear/fir_variant.h"

#include "base/integers.h"

#include <inttypes.h>
#include <math.h>

/* The first two are the template's. */
enum { MOST_WIDTH = 32, VECTORS = 2, MOST_TAPS = 192, MOST_SPREAD = 8, MOST_DELAY = 16 };

/* The fields are named as in the template. */
typedef struct {
    int spread;
    int64_t length, segments, delay;
} TransposedPlan;

static Routine *build(const FirProblem *problem, const FirOffer *offer) {
    const Fir *fir = problem->fir;
    const TransposedPlan *plan = offer->plan;
    const int lanes = problem->target->lanes;
    Routine *routine = fir_routine_new(problem, "transposed", "fir_transposed.h");
    const char *taps = fir_add_taps(problem, routine, fir->outputs[0].taps);
    const char *offset = fir_add_offsets(problem, routine, 1);
    routine->call = arena_printf(problem->arena,
                                 "{ static const weir_transposed_form form = {.rates = %s, .taps = %" PRId64
                                 ", .spread = %d}; weir_fir_transposed(block, &form, %" PRId64 ", %s, %s); }",
                                 fir_rates(problem), fir->outputs[0].count, plan->spread,
                                 fir->outputs[0].first * fir->channels, taps, offset);
    routine->batch = 32 * MAX(1, plan->delay) * lanes / fir->channels;
    routine->slack = (3 * lanes + plan->spread * fir->channels) * fir->pop + lanes;
    return routine;
}

/* For one vector of outputs. */
static double vector_cycles(const FirProblem *problem, const TransposedPlan *plan) {
    const Fir *fir = problem->fir;
    const Target *target = problem->target;
    const double taps = (double)fir->outputs[0].count, segments = (double)plan->segments;
    const double dealing = (double)plan->length * fir_deal_cycles(target, fir->pop * fir->channels, fir->channels);
    /* With eight lanes, a shift takes two shuffles. */
    const double shifts = (segments - 1) * (target->lanes == 8 ? 0.6 : 0.4);
    const double spills = (double)MAX(0, plan->segments + VECTORS * plan->length + plan->delay - target->registers);
    const double arithmetic = 0.5 + taps * FIR_MULTIPLY_CYCLES + shifts + 2 * spills;
    /* Columns of one item are simply loaded, while the arithmetic goes on. */
    return fir->pop == 1 ? fmax(arithmetic, dealing + taps * FIR_LOAD_CYCLES / VECTORS) : arithmetic + 0.8 * dealing;
}

static void offer_with(const FirProblem *problem, GArray *offers, int spread) {
    const Fir *fir = problem->fir;
    const int64_t taps = fir->outputs[0].count;
    TransposedPlan plan = {.spread = spread, .length = MIN(taps, spread * fir->pop)};
    plan.segments = divide_up(taps, plan.length);
    plan.delay = divide_up((plan.segments - 1) * spread * fir->channels, problem->target->lanes);
    if (MIN(taps, spread * fir->pop) * fir->channels > MOST_WIDTH || plan.segments > MOST_WIDTH ||
        plan.delay > MOST_DELAY)
        return;
    const double cycles = vector_cycles(problem, &plan);
    const FirOffer offer = {.cycles = cycles * fir->channels / problem->target->lanes,
                            .least_cycles = cycles * (double)(VECTORS + plan.delay),
                            .bytes = taps * (int64_t)sizeof(float),
                            .build = build,
                            .plan = CLONE(problem->arena, TransposedPlan, &plan)};
    g_array_append_val(offers, offer);
}

void fir_offer_transposed(const FirProblem *problem, GArray *offers) {
    const Fir *fir = problem->fir;
    const int64_t taps = fir->outputs[0].count;
    if (fir->push != 1 || taps > MOST_TAPS || fir->pop > 4 * MOST_WIDTH)
        return;
    for (int spread = 1; spread <= MOST_SPREAD && (spread == 1 || spread * fir->pop <= taps); spread *= 2)
        offer_with(problem, offers, spread);
}
