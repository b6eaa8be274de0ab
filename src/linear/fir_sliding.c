/* fir_sliding.c: lists the rows for runtime/fir_sliding.h, with and without the use of symmetry. */
#include "linear/fir_variant.h"

#include "base/integers.h"

#include <inttypes.h>
#include <math.h>

/* The first two are the template's. */
enum { ROW_DEPTH = 4, FEW_VECTORS = 4, MOST_POP = 256, PLANES_CELLS = 4096 };

/* Taps that are worked out in floats miss symmetry by a few roundings. Evening them out adds no more error than the
 * sums themselves have. */
#define ASYMMETRY_LIMIT 0x1p-21

typedef struct {
    int mirror_sign; /* 0 if symmetry is not used */
    int vectors;
    GArray *rows[2][ROW_DEPTH];  /* the first tap of each, as an int64_t; by whether it is mirrored, and by depth */
    int64_t chunk, reach, pitch; /* as in the template */
} SlidingPlan;

bool fir_is_symmetric(const FirOutput *output, int sign) {
    double error = 0, energy = 0;
    for (int64_t k = 0; k < output->count; k++) {
        const double tap = output->taps[k], mirror = sign * output->taps[output->count - 1 - k];
        if ((tap == 0) != (mirror == 0))
            return false;
        error += (tap - mirror) * (tap - mirror) / 4;
        energy += tap * tap;
    }
    return sqrt(error) <= ASYMMETRY_LIMIT * sqrt(energy);
}

/* How far apart the taps of a row are. */
static int64_t tap_step(const FirProblem *problem) {
    return problem->target->lanes / problem->fir->channels * problem->fir->pop;
}

static void list_rows(const FirProblem *problem, SlidingPlan *plan, int most_depth) {
    const FirOutput *output = problem->fir->outputs;
    const int64_t last = output->count - 1, step = tap_step(problem);
    bool *taken = NEW_ARRAY(problem->arena, bool, output->count);
    for (int64_t k = 0; k <= last; k++)
        taken[k] = !problem->fir->open_taps && output->taps[k] == 0;
    for (int i = 0; i < 2 * ROW_DEPTH; i++)
        plan->rows[i / ROW_DEPTH][i % ROW_DEPTH] = arena_array(problem->arena, sizeof(int64_t));
    for (int64_t first = 0; first <= last; first++) {
        const bool mirrored = plan->mirror_sign != 0 && 2 * first != last;
        int depth = 0;
        for (int64_t k = first; depth < most_depth && k <= last && !taken[k] && !(mirrored && 2 * k == last);
             k += step) {
            taken[k] = taken[mirrored ? last - k : k] = true;
            depth++;
        }
        if (depth > 0)
            g_array_append_val(plan->rows[mirrored][depth - 1], first);
    }
}

/* For one block of `vectors` vectors of outputs. */
static double block_cycles(const FirProblem *problem, const SlidingPlan *plan, int vectors) {
    double cycles = vectors + 4;
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        for (int depth = 1; depth <= ROW_DEPTH; depth++) {
            const double loads = (1 + mirrored) * (vectors + depth - 1) * fir_unaligned_cycles(problem->target->lanes);
            /* The additions are free on some cores, and cost as much as the multiplications on others. */
            const double arithmetic =
                depth * fmax(vectors * FIR_MULTIPLY_CYCLES * (mirrored ? 1.25 : 1), FIR_MULTIPLY_LATENCY);
            cycles += plan->rows[mirrored][depth - 1]->len * fmax(loads + depth * FIR_LOAD_CYCLES, arithmetic);
        }
    }
    return cycles;
}

static int64_t dealt_items(const Fir *fir) {
    return MIN(fir->pop, fir->outputs[0].count);
}

static int64_t planes_bytes(const Fir *fir, const SlidingPlan *plan) {
    /* A narrow column is dealt whole. */
    const int64_t planes = fir->pop * fir->channels <= 8 ? fir->pop : dealt_items(fir);
    return fir->pop == 1 ? 0 : planes * plan->pitch * (int64_t)sizeof(float);
}

/* Where the input for a tap is, in the planes or on the tape. */
static double tap_position(const Fir *fir, const SlidingPlan *plan, int64_t tap) {
    const int64_t position = tap % fir->pop * plan->pitch + tap / fir->pop * fir->channels;
    return (double)position;
}

static const char *add_rows(const FirProblem *problem, Routine *routine, const SlidingPlan *plan) {
    const Fir *fir = problem->fir;
    GArray *table = arena_array(problem->arena, sizeof(double));
    for (int i = 0; i < 2 * ROW_DEPTH; i++) {
        const GArray *rows = plan->rows[i / ROW_DEPTH][i % ROW_DEPTH];
        for (guint j = 0; j < rows->len; j++) {
            const int64_t tap = g_array_index(rows, int64_t, j);
            const double row[] = {tap_position(fir, plan, tap),
                                  tap_position(fir, plan, fir->outputs[0].count - 1 - tap), (double)tap};
            g_array_append_vals(table, row, G_N_ELEMENTS(row));
        }
    }
    return fir_add_table(problem->arena, routine, "rows", SCALAR_INT, &g_array_index(table, double, 0), table->len);
}

const double *fir_evened_taps(Arena *arena, const FirOutput *output, int sign) {
    double *taps = NEW_ARRAY(arena, double, output->count);
    for (int64_t k = 0; k < output->count; k++)
        taps[k] = (output->taps[k] + sign * output->taps[output->count - 1 - k]) / 2;
    return taps;
}

static const char *row_counts(Arena *arena, GArray *const *rows) {
    return arena_printf(arena, "{%u, %u, %u, %u}", rows[0]->len, rows[1]->len, rows[2]->len, rows[3]->len);
}

static Routine *build(const FirProblem *problem, const FirOffer *offer) {
    Arena *arena = problem->arena;
    const Fir *fir = problem->fir;
    const SlidingPlan *plan = offer->plan;
    const int lanes = problem->target->lanes, sign = plan->mirror_sign;
    Routine *routine =
        fir_routine_new(problem, sign ? "folded, register-blocked" : "register-blocked", "fir_sliding.h");
    const char *taps =
        fir_add_taps(problem, routine, sign ? fir_evened_taps(arena, fir->outputs, sign) : fir->outputs->taps);
    const char *offset = fir_add_offsets(problem, routine, 1);
    const char *rows = add_rows(problem, routine, plan);
    routine->call = arena_printf(
        arena,
        "{ static const weir_sliding_form form = {.rates = %s, .vectors = %d, .mirror_sign = %d, .rows = {%s, %s}, "
        ".dealt = %" PRId64 ", .chunk = %" PRId64 ", .reach = %" PRId64 ", .pitch = %" PRId64 "}; "
        "weir_fir_sliding(block, &form, %" PRId64 ", %s, %s, %s); }",
        fir_rates(problem), plan->vectors, sign, row_counts(arena, plan->rows[0]), row_counts(arena, plan->rows[1]),
        dealt_items(fir) * fir->channels, plan->chunk, plan->reach, plan->pitch, fir->outputs[0].first * fir->channels,
        taps, offset, rows);
    routine->batch = plan->vectors * lanes / fir->channels;
    routine->slack = MAX(MAX(plan->vectors / 2, FEW_VECTORS) * lanes, (lanes + fir->channels) * fir->pop + lanes);
    routine->scratch_bytes = planes_bytes(fir, plan);
    if (sign)
        routine->flops *= 0.75;
    return routine;
}

static void offer_with(const FirProblem *problem, GArray *offers, int mirror_sign) {
    const Fir *fir = problem->fir;
    const int lanes = problem->target->lanes;
    const bool roomy = problem->target->registers >= 32;
    SlidingPlan *plan = NEW(problem->arena, SlidingPlan);
    plan->mirror_sign = mirror_sign;
    plan->vectors = roomy ? 16 : 8;
    list_rows(problem, plan, mirror_sign && !roomy ? 2 : ROW_DEPTH);
    const int64_t block = plan->vectors * lanes, reach = (fir->outputs[0].count - 1) / fir->pop * fir->channels;
    double dealing = 0;
    if (fir->pop > 1) {
        plan->chunk = MAX(1, PLANES_CELLS / dealt_items(fir) / block) * block;
        /* An odd number of vectors keeps the planes in different sets of the cache. */
        plan->pitch = plan->chunk + (divide_up(reach, lanes) | 1) * lanes;
        plan->reach = reach;
        dealing = (double)dealt_items(fir) / lanes *
                  fir_deal_cycles(problem->target, fir->pop * fir->channels, fir->channels);
    }
    const double cell_cycles = block_cycles(problem, plan, plan->vectors) / (double)block +
                               dealing * (1 + (double)plan->reach / (double)MAX(plan->chunk, 1));
    const FirOffer offer = {.cycles = cell_cycles * fir->channels,
                            .least_cycles = block_cycles(problem, plan, FEW_VECTORS) + dealing * (double)plan->reach,
                            .bytes = 16 * fir->outputs[0].count + planes_bytes(fir, plan),
                            .build = build,
                            .plan = plan};
    g_array_append_val(offers, offer);
}

void fir_offer_sliding(const FirProblem *problem, GArray *offers) {
    const Fir *fir = problem->fir;
    if (fir->push != 1 || fir->pop > MOST_POP)
        return;
    offer_with(problem, offers, 0);
    for (int sign = -1; sign <= 1 && !fir->open_taps; sign += 2)
        if (fir_is_symmetric(fir->outputs, sign))
            offer_with(problem, offers, sign);
}
