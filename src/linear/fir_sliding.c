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
    bool subtotals;
    GArray *rows[2][ROW_DEPTH];  /* the first tap of each, as an int64_t; by whether it is mirrored, and by depth */
    int64_t chunk, reach, pitch; /* as in the template */
} SlidingPlan;

typedef struct {
    int depth;  /* the most taps */
    int across; /* the most of them that may be past the middle of a symmetric filter */
    bool subtotals;
} RowShape;

typedef struct {
    int64_t first;
    int depth;
    bool mirrored;
} Row;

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

/* Takes a tap and its mirror image for a row, if they are free. */
static bool take(const FirOutput *output, bool *taken, int64_t tap, bool mirrored) {
    const int64_t mirror = mirrored ? output->count - 1 - tap : tap;
    if (tap < 0 || tap >= output->count || taken[tap] || (mirrored && mirror == tap))
        return false;
    taken[tap] = taken[mirror] = true;
    return true;
}

/* The taps of a row are far apart, and may pass a tone that the filter stops. So that few additions round such a sum,
 * the rows that run last are those in the middle of a symmetric filter, where taps are largest. Rows are made in the
 * opposite order, which leaves the shallow ones, that run first, at its ends. */
static void list_rows(const FirProblem *problem, SlidingPlan *plan, RowShape shape) {
    const FirOutput *output = problem->fir->outputs;
    const int64_t last = output->count - 1, step = tap_step(problem);
    bool *taken = NEW_ARRAY(problem->arena, bool, output->count);
    for (int64_t k = 0; k <= last; k++)
        taken[k] = !problem->fir->open_taps && output->taps[k] == 0;
    for (int i = 0; i < 2 * ROW_DEPTH; i++)
        plan->rows[i / ROW_DEPTH][i % ROW_DEPTH] = arena_array(problem->arena, sizeof(int64_t));
    for (int64_t k = plan->mirror_sign ? last / 2 : last; k >= 0; k--) {
        const bool mirrored = plan->mirror_sign != 0 && 2 * k != last;
        if (!take(output, taken, k, mirrored))
            continue;
        int64_t first = k, depth = 1;
        while (mirrored && depth <= shape.across && take(output, taken, k + depth * step, true))
            depth++;
        for (;
             depth < shape.depth && mirrored == (plan->mirror_sign != 0) && take(output, taken, first - step, mirrored);
             depth++)
            first -= step;
        g_array_append_val(plan->rows[mirrored][depth - 1], first);
    }
}

/* Each Row, in the order in which they run. */
static GArray *rows_in_order(Arena *arena, const SlidingPlan *plan) {
    GArray *all = arena_array(arena, sizeof(Row));
    for (int i = 0; i < 2 * ROW_DEPTH; i++) {
        Row row = {.depth = i % ROW_DEPTH + 1, .mirrored = i < ROW_DEPTH};
        const GArray *rows = plan->rows[row.mirrored][row.depth - 1];
        for (guint j = rows->len; j-- > 0;) {
            row.first = g_array_index(rows, int64_t, j);
            g_array_append_val(all, row);
        }
    }
    return all;
}

static void rehearse(const FirProblem *problem, const FirOffer *offer, FirNoise *noise) {
    const SlidingPlan *plan = offer->plan;
    const GArray *rows = rows_in_order(problem->arena, plan);
    FirSum sum = {0};
    for (guint i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        FirSum own = {0}, *into = plan->subtotals && row->depth > 1 ? &own : &sum;
        for (int tap = 0; tap < row->depth; tap++)
            fir_noise_add_tap(noise, into, row->first + tap * tap_step(problem), row->mirrored);
        fir_noise_add_sum(noise, &sum, &own);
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
            const double subtotal = plan->subtotals && depth > 1 ? vectors * FIR_MULTIPLY_CYCLES / 4 : 0;
            cycles +=
                plan->rows[mirrored][depth - 1]->len * (fmax(loads + depth * FIR_LOAD_CYCLES, arithmetic) + subtotal);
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
    const GArray *rows = rows_in_order(problem->arena, plan);
    for (guint i = 0; i < rows->len; i++) {
        const int64_t tap = g_array_index(rows, Row, i).first;
        const double row[] = {tap_position(fir, plan, tap), tap_position(fir, plan, fir->outputs[0].count - 1 - tap),
                              (double)tap};
        g_array_append_vals(table, row, G_N_ELEMENTS(row));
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
    routine->call =
        arena_printf(arena,
                     "{ static const weir_sliding_form form = {.rates = %s, .vectors = %d, .mirror_sign = %d, "
                     ".subtotals = %d, .rows = {%s, %s}, "
                     ".dealt = %" PRId64 ", .chunk = %" PRId64 ", .reach = %" PRId64 ", .pitch = %" PRId64 "}; "
                     "weir_fir_sliding(block, &form, %" PRId64 ", %s, %s, %s); }",
                     fir_rates(problem), plan->vectors, sign, plan->subtotals, row_counts(arena, plan->rows[0]),
                     row_counts(arena, plan->rows[1]), dealt_items(fir) * fir->channels, plan->chunk, plan->reach,
                     plan->pitch, fir->outputs[0].first * fir->channels, taps, offset, rows);
    routine->batch = plan->vectors * lanes / fir->channels;
    routine->slack = MAX(MAX(plan->vectors / 2, FEW_VECTORS) * lanes, (lanes + fir->channels) * fir->pop + lanes);
    routine->scratch_bytes = planes_bytes(fir, plan);
    if (sign)
        routine->flops *= 0.75;
    return routine;
}

static bool is_roomy(const FirProblem *problem) {
    return problem->target->registers >= 32;
}

static void offer_with(const FirProblem *problem, GArray *offers, int mirror_sign, RowShape shape) {
    const Fir *fir = problem->fir;
    const int lanes = problem->target->lanes;
    SlidingPlan *plan = NEW(problem->arena, SlidingPlan);
    plan->mirror_sign = mirror_sign;
    plan->subtotals = shape.subtotals;
    plan->vectors = is_roomy(problem) ? 16 : 8;
    list_rows(problem, plan, shape);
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
                            .rehearse = rehearse,
                            .plan = plan};
    g_array_append_val(offers, offer);
}

/* Shallow rows and subtotals are slower, but round less. */
static void offer_shapes(const FirProblem *problem, GArray *offers, int mirror_sign) {
    const int depth = mirror_sign && !is_roomy(problem) ? 2 : ROW_DEPTH;
    for (int across = 0; across <= (mirror_sign ? depth / 2 : 0); across++) {
        offer_with(problem, offers, mirror_sign, (RowShape){depth, across, false});
        offer_with(problem, offers, mirror_sign, (RowShape){depth, across, true});
    }
    if (depth > 2)
        offer_with(problem, offers, mirror_sign, (RowShape){2, mirror_sign != 0, true});
    offer_with(problem, offers, mirror_sign, (RowShape){1, 0, false});
}

void fir_offer_sliding(const FirProblem *problem, GArray *offers) {
    const Fir *fir = problem->fir;
    if (fir->push != 1 || fir->pop > MOST_POP)
        return;
    offer_shapes(problem, offers, 0);
    for (int sign = -1; sign <= 1 && !fir->open_taps; sign += 2)
        if (fir_is_symmetric(fir->outputs, sign))
            offer_shapes(problem, offers, sign);
}
