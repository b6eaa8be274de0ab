/* fir_banded.c: lays out the band for runtime/fir_banded.h, with an offer for each width of piece. */
#include "linear/fir_variant.h"

#include "base/integers.h"

#include <inttypes.h>
#include <math.h>

/* The first two are the template's. */
enum { MOST_PERIODS = 8, BATCH = 4, MOST_TABLE_CELLS = 1 << 24, CACHED_BYTES = 32 << 10, MOST_OVERRUN = 2048 };

typedef struct {
    const Fir *fir;
    int lanes, piece, together;
    int64_t firings, steps;
} BandedPlan;

/* Input cells, from the period's first. */
typedef struct {
    int64_t first, end;
} Window;

static int64_t period_items(const BandedPlan *plan) {
    return plan->firings * plan->fir->push;
}

static int64_t count_vectors(const BandedPlan *plan) {
    return divide_up(period_items(plan) * plan->fir->channels, plan->lanes);
}

static int groups_in_vector(const BandedPlan *plan) {
    return plan->piece / plan->fir->channels;
}

static int64_t count_groups(const BandedPlan *plan) {
    return count_vectors(plan) * groups_in_vector(plan);
}

/* Which of the period's output items a member of a group is. */
static int64_t member_item(const BandedPlan *plan, int64_t group, int member) {
    const int64_t items = plan->lanes / plan->fir->channels;
    const int64_t place = MIN(group / groups_in_vector(plan) * items, period_items(plan) - items);
    return place + group % groups_in_vector(plan) * (plan->lanes / plan->piece) + member;
}

static Window item_window(const Fir *fir, int64_t item) {
    const FirOutput *output = &fir->outputs[item % fir->push];
    const int64_t first = item / fir->push * fir->pop + output->first;
    return (Window){first * fir->channels, (first + output->count) * fir->channels};
}

static Window group_window(const BandedPlan *plan, int64_t group) {
    Window all = {0, 0};
    for (int member = 0; member < plan->lanes / plan->piece; member++) {
        const Window window = item_window(plan->fir, member_item(plan, group, member));
        if (window.first < window.end)
            all = all.end == 0 ? window : (Window){MIN(all.first, window.first), MAX(all.end, window.end)};
    }
    return all;
}

/* Fills in a group's taps; or for open taps, one more than the number of each. */
static void lay_out_group(const BandedPlan *plan, int64_t group, double *cells) {
    const Fir *fir = plan->fir;
    const int64_t start = group_window(plan, group).first;
    for (int member = 0; member < plan->lanes / plan->piece; member++) {
        const int64_t item = member_item(plan, group, member);
        const Window window = item_window(fir, item);
        for (int64_t cell = window.first; cell < window.end; cell++) {
            const int64_t tap = (cell - window.first) / fir->channels, along = cell - start;
            cells[along / plan->piece * plan->lanes + member * plan->piece + along % plan->piece] =
                fir->open_taps ? (double)(tap + 1) : fir->outputs[item % fir->push].taps[tap];
        }
    }
}

/* Returns all the taps, and fills in each group's two places. Groups with equal taps share them. */
static GArray *lay_out(Arena *arena, const BandedPlan *plan, double *groups) {
    GArray *taps = arena_array(arena, sizeof(double));
    const guint length = (guint)(plan->steps * plan->lanes);
    GHashTable *places = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (int64_t group = 0; group < count_groups(plan); group++) {
        double *cells = g_new0(double, length);
        lay_out_group(plan, group, cells);
        GBytes *key = g_bytes_new_take(cells, length * sizeof(double));
        gpointer place;
        if (!g_hash_table_lookup_extended(places, key, NULL, &place)) {
            place = GUINT_TO_POINTER(taps->len);
            g_array_append_vals(taps, cells, length);
        }
        g_hash_table_insert(places, key, place);
        groups[2 * group] = (double)group_window(plan, group).first;
        groups[2 * group + 1] = GPOINTER_TO_UINT(place);
    }
    g_hash_table_unref(places);
    return taps;
}

static const char *add_band(const FirProblem *problem, Routine *routine, const GArray *band) {
    Arena *arena = problem->arena;
    const double *cells = &g_array_index(band, double, 0);
    if (!problem->fir->open_taps)
        return fir_add_table(arena, routine, "band", SCALAR_FLOAT, cells, band->len);
    const char *taps = fir_add_taps(problem, routine, NULL);
    const char *order = fir_add_table(arena, routine, "order", SCALAR_INT, cells, band->len);
    routine->state_bytes = ((int64_t)problem->target->lanes + band->len) * (int64_t)sizeof(float);
    return arena_printf(arena, "weir_banded_arrange(block, %s, %s, %u)", taps, order, band->len);
}

/* Whether, when a few periods are left, it is best to run on into the slack. A period alone is then slow, since it
 * has too few sums to hide the latency of adding to them. */
static bool overruns(const BandedPlan *plan) {
    const Fir *fir = plan->fir;
    return groups_in_vector(plan) < BATCH && plan->together * plan->firings * fir->pop * fir->channels <= MOST_OVERRUN;
}

static int64_t slack(const BandedPlan *plan) {
    const Fir *fir = plan->fir;
    const int64_t batch_items = MIN(groups_in_vector(plan), BATCH) * (plan->lanes / plan->piece);
    const int64_t firings = overruns(plan) ? plan->together * plan->firings : divide_up(batch_items, fir->push);
    /* A group's steps start within its firing's window, but may be more than it needs. */
    int64_t beyond = plan->steps * plan->piece;
    int64_t latest = 0;
    for (int64_t i = 0; i < fir->push; i++)
        latest = MAX(latest, fir->outputs[i].first);
    beyond += (latest - fir->outputs[0].need) * fir->channels;
    return firings * MAX(fir->pop, fir->push) * fir->channels + MAX(beyond, plan->lanes);
}

static Routine *build(const FirProblem *problem, const FirOffer *offer) {
    Arena *arena = problem->arena;
    const BandedPlan *plan = offer->plan;
    const int64_t period_push = period_items(plan) * plan->fir->channels;
    Routine *routine = fir_routine_new(problem, plan->fir->push > 1 ? "polyphase" : "banded", "fir_banded.h");
    double *places = NEW_ARRAY(arena, double, 2 * count_groups(plan));
    const char *taps = add_band(problem, routine, lay_out(arena, plan, places));
    const char *offsets = fir_add_offsets(problem, routine, plan->firings);
    const char *groups = fir_add_table(arena, routine, "groups", SCALAR_INT, places, 2 * count_groups(plan));
    const char *needs = fir_add_needs(problem, routine);
    routine->call = arena_printf(arena,
                                 "{ static const weir_banded_form form = {.rates = %s, .firings = %" PRId64
                                 ", .piece = %d, .steps = %" PRId64 ", .together = %d, .fewest = %" PRId64
                                 "}; weir_fir_banded(block, &form, %s, %s, %s, %s); }",
                                 fir_rates(problem), plan->firings, plan->piece, plan->steps, plan->together,
                                 overruns(plan) ? period_push + 1 : (plan->together - 1) * period_push + plan->lanes,
                                 taps, offsets, groups, needs);
    routine->batch = (overruns(plan) ? 2 : 4) * plan->together * plan->firings;
    routine->slack = slack(plan);
    return routine;
}

/* Each lane of a piece has a sum, and those half a run apart are added. */
static void rehearse(const FirProblem *problem, const FirOffer *offer, FirNoise *noise) {
    const int lanes = groups_in_vector(offer->plan);
    FirSum *sums = NEW_ARRAY(problem->arena, FirSum, lanes);
    for (int64_t tap = 0; tap < noise->output->count; tap++)
        fir_noise_add_tap(noise, &sums[tap % lanes], tap, false);
    for (int half = lanes / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            fir_noise_add_sum(noise, &sums[lane], &sums[lane + half]);
}

/* The fewest firings whose outputs nearly fill a whole number of vectors. */
static int64_t period_firings(const Fir *fir, int lanes) {
    for (int64_t firings = 1;; firings++) {
        const int64_t cells = firings * fir->push * fir->channels;
        if (cells >= lanes && 10 * cells >= 9 * divide_up(cells, lanes) * lanes)
            return firings;
    }
}

/* Groups that start at the same output of a firing have the same taps. */
static int64_t table_cells(const BandedPlan *plan) {
    return MIN(plan->fir->push, count_groups(plan)) * plan->steps * plan->lanes;
}

/* A decimator that moves by whole pieces keeps to the alignment of its tape, which is often a vector's. */
static double piece_cycles(const BandedPlan *plan) {
    const Fir *fir = plan->fir;
    const double unaligned = fir_unaligned_cycles(plan->piece);
    return fir->push == 1 && fir->pop * fir->channels % plan->piece == 0 ? (FIR_LOAD_CYCLES + unaligned) / 2
                                                                         : unaligned;
}

/* For one vector of outputs, when `periods` go together. */
static double vector_cycles(const BandedPlan *plan, int periods) {
    const int groups = groups_in_vector(plan);
    const double taps = FIR_LOAD_CYCLES * (table_cells(plan) * (int64_t)sizeof(float) > CACHED_BYTES ? 3 : 1);
    const int sums = periods * MIN(groups, BATCH), sharing = plan->fir->push == 1 ? sums : periods;
    const double step = fmax(piece_cycles(plan) + taps / sharing, FIR_MULTIPLY_LATENCY / sums);
    return groups * ((double)plan->steps * step + 1) + 1;
}

void fir_offer_banded(const FirProblem *problem, GArray *offers) {
    const Fir *fir = problem->fir;
    const int lanes = problem->target->lanes;
    for (int piece = fir->channels; piece <= lanes; piece *= 2) {
        BandedPlan *plan = NEW(problem->arena, BandedPlan);
        *plan = (BandedPlan){.fir = fir, .lanes = lanes, .piece = piece, .firings = period_firings(fir, lanes)};
        const int batch = MIN(groups_in_vector(plan), BATCH);
        plan->together = batch == BATCH && problem->target->registers >= 32 ? 4 : MOST_PERIODS / batch;
        for (int64_t group = 0; group < count_groups(plan); group++) {
            const Window window = group_window(plan, group);
            plan->steps = MAX(plan->steps, divide_up(window.end - window.first, piece));
        }
        const FirOffer offer = {.cycles = vector_cycles(plan, plan->together) * (double)count_vectors(plan) /
                                          (double)plan->firings,
                                .least_cycles = vector_cycles(plan, 1) * MAX(1.0, 64.0 * fir->push / fir->pop / lanes),
                                .bytes = table_cells(plan) * (int64_t)sizeof(float) * (fir->open_taps ? 2 : 1),
                                .build = build,
                                .rehearse = rehearse,
                                .plan = plan};
        if (table_cells(plan) <= MOST_TABLE_CELLS)
            g_array_append_val(offers, offer);
    }
}
