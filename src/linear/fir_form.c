/* fir_form.c: puts a FIR in a standard form, collects the variants' offers for it, and builds the cheapest. */
#include "linear/fir_variant.h"

#include <inttypes.h>
#include <math.h>

/* Positions in tables are ints, and a routine may look some vectors' worth of firings ahead. */
enum { MOST_ITEMS = 1 << 22 };

/* An offer is judged mostly on long calls, and a little on calls of this many items. */
#define SHORT_CALL_ITEMS 64.0
#define SHORT_CALL_WEIGHT 0.05
/* Large tables crowd the cache and keep the C compiler busy. This many bytes count as half the speed. */
#define DOUBLING_BYTES 1e6
/* The power of rounding that an offer may have, as a multiple of that as written. `weir check` allows 4. */
#define MOST_NOISE 3.85
/* Up to there, each multiple counts as this much of its time. Beyond, the handicap grows by a steep power. */
#define NOISE_WEIGHT 0.04
#define NOISE_STEEPNESS 16
/* The outputs of a firing are much alike, so only this many are rehearsed. */
enum { REHEARSED_OUTPUTS = 3 };

/* ---- The standard form ---- */

static bool has_complex_taps(const Fir *fir) {
    for (int64_t i = 0; i < fir->push; i++)
        if (fir->outputs[i].imaginary)
            return true;
    return false;
}

/* The real or the imaginary part of a complex output, as a real filter on cells. */
static FirOutput output_part(Arena *arena, const FirOutput *output, int part) {
    double *taps = NEW_ARRAY(arena, double, 2 * output->count);
    for (int64_t k = 0; k < output->count; k++) {
        const double imaginary = output->imaginary ? output->imaginary[k] : 0;
        taps[2 * k + part] = output->taps[k];
        taps[2 * k + 1 - part] = part == 0 ? -imaginary : imaginary;
    }
    return (FirOutput){.first = 2 * output->first,
                       .count = 2 * output->count,
                       .taps = taps,
                       .offset = {output->offset[part]},
                       .need = 2 * output->need};
}

static Fir on_cells(Arena *arena, const Fir *fir) {
    FirOutput *outputs = NEW_ARRAY(arena, FirOutput, 2 * fir->push);
    for (int64_t i = 0; i < 2 * fir->push; i++)
        outputs[i] = output_part(arena, &fir->outputs[i / 2], (int)(i % 2));
    return (Fir){.pop = 2 * fir->pop, .peek = 2 * fir->peek, .push = 2 * fir->push, .channels = 1, .outputs = outputs};
}

static void trim_zeros(FirOutput *output) {
    while (output->count > 0 && output->taps[output->count - 1] == 0)
        output->count--;
    for (; output->count > 0 && output->taps[0] == 0; output->count--) {
        output->taps++;
        output->first++;
    }
}

static const Fir *standard_form(Arena *arena, const Fir *given) {
    Fir fir = has_complex_taps(given) ? on_cells(arena, given) : *given;
    FirOutput *outputs = arena_copy(arena, fir.outputs, sizeof(FirOutput) * (size_t)fir.push);
    int64_t need = 0;
    for (int64_t i = 0; i < fir.push; i++) {
        need = MAX(need, outputs[i].need ? outputs[i].need : fir.peek);
        outputs[i].need = need;
        if (!fir.open_taps)
            trim_zeros(&outputs[i]);
    }
    fir.outputs = outputs;
    return CLONE(arena, Fir, &fir);
}

static int64_t total_taps(const Fir *fir) {
    int64_t taps = 0;
    for (int64_t i = 0; i < fir->push; i++)
        taps += fir->outputs[i].count;
    return taps;
}

static bool taps_are_finite_floats(const Fir *fir) {
    if (fir->open_taps)
        return fir->open_taps->type == SCALAR_FLOAT && fir->push == 1;
    for (int64_t i = 0; i < fir->push; i++)
        for (int64_t k = 0; k < fir->outputs[i].count; k++)
            if (!isfinite((float)fir->outputs[i].taps[k]))
                return false;
    return true;
}

const double *fir_plain_taps(Arena *arena, const Fir *fir) {
    const FirOutput *output = fir->outputs;
    if (fir->pop != 1 || fir->push != 1 || fir->open_taps || output->imaginary || output->offset[0] != 0 ||
        output->offset[1] != 0 || (output->need != 0 && output->need != fir->peek) || !taps_are_finite_floats(fir))
        return NULL;
    double *taps = NEW_ARRAY(arena, double, fir->peek);
    for (int64_t k = 0; k < output->count; k++)
        taps[output->first + k] = output->taps[k];
    return taps;
}

/* ---- What the variants share ---- */

double fir_unaligned_cycles(int64_t cells) {
    return FIR_LOAD_CYCLES * (1 + (double)(cells - 1) / 16);
}

double fir_deal_cycles(const Target *target, int64_t width, int channels) {
    if (width == channels)
        return fir_unaligned_cycles(target->lanes);
    return width == 2 ? 0.8 : width <= 4 ? 1.3 : channels == 2 ? 1.7 : 2.2;
}

/* Whether an output may be due before its firing can be finished. */
static bool is_early(const Fir *fir) {
    const int64_t need = fir->outputs[fir->push - 1].need;
    return need < fir->pop || fir->outputs[0].need < need;
}

Routine *fir_routine_new(const FirProblem *problem, const char *method, const char *runtime_file) {
    const Fir *fir = problem->fir;
    Routine *routine = NEW(problem->arena, Routine);
    const char *rates = fir->pop == 1 && fir->push == 1
                            ? ""
                            : arena_printf(problem->arena, ", %" PRId64 " in to %" PRId64 " out", fir->pop, fir->push);
    routine->form = arena_printf(problem->arena, "a %s FIR of %" PRId64 " taps%s", method, total_taps(fir), rates);
    routine->runtime_file = runtime_file;
    routine->tables = arena_list(problem->arena);
    routine->pop = fir->pop * fir->channels;
    routine->peek = fir->peek * fir->channels;
    routine->push = fir->push * fir->channels;
    routine->state_bytes = is_early(fir) ? (int64_t)sizeof(uint64_t) : 0;
    routine->flops = 2.0 * (double)(total_taps(fir) * fir->channels);
    return routine;
}

static const char *add_var(Arena *arena, Routine *routine, Var *var) {
    g_ptr_array_add(routine->tables, var);
    return arena_printf(arena, "$%u", routine->tables->len - 1);
}

const char *fir_add_table(Arena *arena, Routine *routine, const char *name, Scalar type, const double *values,
                          int64_t length) {
    double *rounded = NEW_ARRAY(arena, double, length);
    for (int64_t i = 0; i < length; i++)
        rounded[i] = convert_constant(type, values[i]);
    Var *table = var_new(arena, name, type, STORAGE_TABLE, (int)length);
    table->values = rounded;
    return add_var(arena, routine, table);
}

const char *fir_add_taps(const FirProblem *problem, Routine *routine, const double *taps) {
    const Fir *fir = problem->fir;
    if (!fir->open_taps)
        return fir_add_table(problem->arena, routine, "taps", SCALAR_FLOAT, taps, fir->outputs[0].count);
    const char *name = add_var(problem->arena, routine, fir->open_taps);
    return fir->open_first ? arena_printf(problem->arena, "%s + %" PRId64, name, fir->open_first) : name;
}

const char *fir_add_offsets(const FirProblem *problem, Routine *routine, int64_t firings) {
    const Fir *fir = problem->fir;
    const int64_t cells = firings * fir->push * fir->channels;
    double *offsets = NEW_ARRAY(problem->arena, double, cells);
    bool any = false;
    for (int64_t i = 0; i < cells; i++) {
        offsets[i] = fir->outputs[i / fir->channels % fir->push].offset[i % fir->channels];
        any |= offsets[i] != 0;
    }
    return any ? fir_add_table(problem->arena, routine, "offsets", SCALAR_FLOAT, offsets, cells) : "NULL";
}

const char *fir_add_needs(const FirProblem *problem, Routine *routine) {
    const Fir *fir = problem->fir;
    if (fir->outputs[0].need == fir->outputs[fir->push - 1].need)
        return "NULL";
    double *needs = NEW_ARRAY(problem->arena, double, fir->push);
    for (int64_t i = 0; i < fir->push; i++)
        needs[i] = (double)(fir->outputs[i].need * fir->channels);
    return fir_add_table(problem->arena, routine, "needs", SCALAR_INT, needs, fir->push);
}

const char *fir_rates(const FirProblem *problem) {
    const Fir *fir = problem->fir;
    return arena_printf(problem->arena,
                        "{.pop = %" PRId64 ", .push = %" PRId64 ", .channels = %d, .need = %" PRId64 ", .early = %d}",
                        fir->pop * fir->channels, fir->push * fir->channels, fir->channels,
                        fir->outputs[fir->push - 1].need * fir->channels, is_early(fir));
}

/* ---- The choice ---- */

GArray *fir_offers(Arena *arena, const Target *target, const Fir *fir, FirProblem *problem) {
    GArray *offers = arena_array(arena, sizeof(FirOffer));
    if (target->lanes < 4 || target->exact || target->reference || fir->pop < 1 || fir->push < 1 ||
        fir->peek > MOST_ITEMS || fir->push > MOST_ITEMS)
        return offers;
    *problem = (FirProblem){arena, target, standard_form(arena, fir)};
    if (total_taps(problem->fir) == 0 || !taps_are_finite_floats(problem->fir))
        return offers;
    fir_offer_sliding(problem, offers);
    fir_offer_transposed(problem, offers);
    fir_offer_banded(problem, offers);
    fir_offer_permuted(problem, offers);
    return offers;
}

Routine *fir_build(const FirProblem *problem, const FirOffer *offer) {
    Routine *routine = offer->build(problem, offer);
    routine->cycles = offer->cycles;
    routine->windowed = true;
    routine->progress_bytes = routine->state_bytes;
    return routine;
}

static double offer_cost(const Fir *fir, const FirOffer *offer) {
    /* For a firing, counting only those that have an output to produce. */
    const double short_calls = fmin((double)fir->pop / SHORT_CALL_ITEMS, (double)fir->push);
    const double cycles = offer->cycles + SHORT_CALL_WEIGHT * fmax(offer->cycles, short_calls * offer->least_cycles);
    return cycles * (1 + (double)offer->bytes / DOUBLING_BYTES);
}

/* Stands in for taps that are not known yet: a windowed sinc that suits the decimation. */
static const FirOutput *likely_output(Arena *arena, const Fir *fir) {
    const int64_t count = fir->outputs[0].count;
    const double cutoff = fmin(0.1, 0.4 / (double)fir->pop);
    double *taps = NEW_ARRAY(arena, double, count);
    for (int64_t k = 0; k < count; k++) {
        const double time = (double)k - (double)(count - 1) / 2;
        const double window = 0.54 + 0.46 * cos(2 * G_PI * time / (double)count);
        taps[k] = window * (time == 0 ? 2 * cutoff : sin(2 * G_PI * cutoff * time) / (G_PI * time));
    }
    return CLONE(arena, FirOutput, &((FirOutput){.count = count, .taps = taps}));
}

double fir_noise_handicap(const FirProblem *problem, const FirOffer *offer) {
    const Fir *fir = problem->fir;
    if (!offer->rehearse)
        return 1 + NOISE_WEIGHT;
    const int64_t outputs = MIN(fir->push, REHEARSED_OUTPUTS);
    double excess = 0;
    for (int64_t i = 0; i < outputs; i++) {
        FirNoise noise;
        fir_noise_start(&noise,
                        fir->open_taps ? likely_output(problem->arena, fir) : &fir->outputs[i * fir->push / outputs]);
        offer->rehearse(problem, offer, &noise);
        excess += fir_noise_finish(&noise) / (double)outputs;
    }
    return (1 + NOISE_WEIGHT * excess) * pow(fmax(1, excess / MOST_NOISE), NOISE_STEEPNESS);
}

static int compare_costs(gconstpointer a, gconstpointer b, gpointer fir) {
    const double difference = offer_cost(fir, a) - offer_cost(fir, b);
    return (difference > 0) - (difference < 0);
}

/* A rehearsal takes time, so offers are tried from the cheapest, and only while they could win. */
static const FirOffer *best_offer(const FirProblem *problem, GArray *offers) {
    g_array_sort_with_data(offers, compare_costs, (gpointer)problem->fir);
    const int64_t budget = problem->target->memory_budget;
    const FirOffer *best = NULL;
    double least = INFINITY;
    for (guint i = 0; i < offers->len; i++) {
        const FirOffer *offer = &g_array_index(offers, FirOffer, i);
        double cost = offer_cost(problem->fir, offer);
        if ((best && cost >= least) || (budget && offer->bytes > budget))
            continue;
        cost *= fir_noise_handicap(problem, offer);
        best = !best || cost < least ? offer : best;
        least = fmin(cost, least);
    }
    return best;
}

const Routine *fir_routine(Arena *arena, const Target *target, const Fir *fir) {
    FirProblem problem = {arena, target, fir};
    GArray *offers = fir_offers(arena, target, fir, &problem);
    const FirOffer *best = offers->len > 0 ? best_offer(&problem, offers) : NULL;
    Routine *routine = best ? fir_build(&problem, best) : NULL;
    if (routine) {
        fir_add_short_path(&problem, best, routine);
        routine->plain_taps = fir_plain_taps(arena, fir);
    }
    return routine;
}
