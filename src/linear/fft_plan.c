/* fft_plan.c: tries every way to cut a filter into a head and tails, and keeps the best for short and long calls alike.
 *
 * "Level" n is the head together with its first n tails. A call sweeps one level, or runs the head directly, and then
 * adds the other tails. A tail that is in step does the work of a sweep of the level that ends with it. */
#include "linear/fft_plan.h"

#include "base/integers.h"

#include <math.h>

enum {
    SHORT_CALL_ITEMS = 64,
    USUAL_CALL_ITEMS = 4096,
    LARGEST_SIZE = 32768,
    LARGEST_WIDE_SIZE = 4096,
    MOST_PLANE_CELLS = 1 << 21, /* in one transform of every plane */
    MOST_SPECTRA_CELLS = 1 << 23,
    MOST_HEADS = 3,
    /* Caches, in cells. */
    NEAR_CELLS = 1 << 13,
    MIDDLE_CELLS = 1 << 18,
};

/* A filter, and the unit in which its costs are counted. */
typedef struct {
    const FirProblem *problem;
    TapSpan window;
    int64_t delays;
    bool flops;
} Model;

typedef struct {
    const FftHead *head;
    int tails;
    FftStage tail[FFT_MOST_TAILS];
} Cut;

/* ---- Costs of the steps ---- */

static int64_t least_size(const Model *model) {
    return 4 * model->problem->target->lanes;
}

static int64_t largest_size(const Model *model) {
    const Fir *fir = model->problem->fir;
    int64_t size = LARGEST_SIZE;
    while (2 * size * (fir->pop + fir->push) * fir->channels > MOST_PLANE_CELLS)
        size /= 2;
    return size;
}

static double vectors(const Model *model, int64_t cells) {
    return (double)cells / model->problem->target->lanes;
}

/* For loading a vector from a working set of this many cells. Further caches are limited by bytes, not by loads. */
static double memory_cycles(const Model *model, int64_t cells) {
    const double line_cycles = cells <= NEAR_CELLS ? 0 : cells <= MIDDLE_CELLS ? 1.4 : 3;
    return fmax(FIR_LOAD_CYCLES, line_cycles * model->problem->target->lanes / 16);
}

/* Each level of radix 2 takes 4.25 operations a point. A leaf's first twist is more than its last step saves. */
static double transform_cost(const Model *model, int64_t size) {
    const double levels = log2((double)size);
    if (model->flops)
        return (4.25 * levels + 1.5) * (double)size;
    const int lanes = model->problem->target->lanes;
    const double level_cycles = 0.65 + (4 * size > NEAR_CELLS ? 0.01 * lanes : 0), shuffles = lanes / 4.0 - 1;
    return 20 + vectors(model, 2 * size) * (levels * level_cycles + shuffles);
}

/* For one block with this many parts, of which `firings` are wanted. */
static double block_cost(const Model *model, int64_t size, int64_t parts, int64_t firings) {
    const Fir *fir = model->problem->fir;
    const int64_t inputs = fir->pop * fir->channels, outputs = fir->push * fir->channels, cells = 2 * size;
    const int64_t products = outputs * fir->pop * parts;
    const double transforms = (double)(inputs + outputs) * transform_cost(model, size);
    if (model->flops)
        return transforms + 4.0 * (double)(products * cells);
    const int64_t working = (fir->push + fir->channels) * fir->pop * parts * cells;
    const double dealing = (inputs > 2 ? 7 : inputs > 1 ? 3 : 0) * vectors(model, inputs * cells);
    const double collecting = (outputs > 2 ? 5 : 1.5) * vectors(model, outputs * firings);
    return 80 + transforms + dealing + collecting + vectors(model, outputs * cells) +
           2 * memory_cycles(model, working) * vectors(model, products * cells);
}

static double tails_cost(const Model *model, const Cut *cut, int level, int64_t firings) {
    const int64_t cells = firings * model->problem->fir->push * model->problem->fir->channels;
    double cost = 0;
    for (const FftStage *tail = cut->tail + level; tail < cut->tail + cut->tails; tail++)
        cost += block_cost(model, tail->size, tail->parts - 1, tail->size) * (double)firings / (double)tail->size +
                (model->flops ? (double)cells : 15 + 2 * vectors(model, cells));
    return cost;
}

static double head_cost(const Model *model, const FftHead *head, int64_t firings) {
    const Fir *fir = model->problem->fir;
    if (model->flops)
        return 2.0 * (double)(head->delays * fir->pop * fir->push * fir->channels * firings);
    return fmax(head->offer.least_cycles, head->offer.cycles * (double)firings);
}

/* ---- Sweeps ---- */

/* The sizes at which a level is swept, which are the powers of two from `least` to `most`. */
typedef struct {
    int64_t taps, least, most;
} Sweeps;

static int64_t hop(const Sweeps *sweeps, int64_t size) {
    return size < sweeps->least ? 0 : 2 * size - sweeps->taps + 1;
}

static double firing_cost(const Model *model, const Sweeps *sweeps, int64_t size) {
    return block_cost(model, size, 1, hop(sweeps, size)) / (double)hop(sweeps, size);
}

/* `most` is 0 if the level has too many taps. */
static Sweeps level_sweeps(const Model *model, const Cut *cut, int level) {
    Sweeps sweeps = {.taps = level < cut->tails ? cut->tail[level].size : model->delays, .least = least_size(model)};
    while (16 * sweeps.least < 9 * sweeps.taps)
        sweeps.least *= 2;
    /* A larger size takes more memory, so it must be clearly better. */
    for (int64_t size = sweeps.least; size <= largest_size(model) && hop(&sweeps, size / 2) < FFT_LONGEST_CALL;
         size *= 2)
        if (!sweeps.most || firing_cost(model, &sweeps, size) < 0.97 * firing_cost(model, &sweeps, sweeps.most))
            sweeps.most = size;
    return sweeps;
}

/* The sizes are picked as weir_fft_pick does. */
static double sweep_cost(const Model *model, const Sweeps *sweeps, int64_t firings) {
    double cost = 0;
    for (int64_t size = sweeps->most; firings > 0;) {
        while (size > sweeps->least && firings <= hop(sweeps, size / 2) + hop(sweeps, size / 4))
            size /= 2;
        g_assert(hop(sweeps, size) > 0);
        const int64_t each = MIN(firings, hop(sweeps, size)), times = firings / each;
        cost += (double)times * block_cost(model, size, 1, each);
        firings -= times * each;
    }
    return cost;
}

/* ---- Calls ---- */

enum { DIRECT = -1 };

/* All but the work of the level. */
static double rest_cost(const Model *model, const Cut *cut, int level, int64_t firings) {
    const int64_t cells = firings * model->problem->fir->push * model->problem->fir->channels;
    return (model->flops ? 0 : 60 + vectors(model, cells)) + tails_cost(model, cut, level, firings);
}

static double call_cost(const Model *model, const Cut *cut, int level, const Sweeps *sweeps, int64_t firings) {
    if (level == DIRECT)
        return head_cost(model, cut->head, firings) + rest_cost(model, cut, 0, firings);
    return sweep_cost(model, &sweeps[level], firings) + rest_cost(model, cut, level, firings);
}

static double in_step_cost(const Model *model, const Cut *cut, int index, int64_t firings) {
    const FftStage *tail = &cut->tail[index];
    return block_cost(model, tail->size, tail->parts, tail->size) * (double)firings / (double)tail->size +
           rest_cost(model, cut, index + 1, firings);
}

/* The largest tail whose blocks make up the call; or -1. */
static int dividing_tail(const Cut *cut, int64_t firings) {
    int index = cut->tails - 1;
    while (index >= 0 && firings % cut->tail[index].size != 0)
        index--;
    return index;
}

static int best_level(const Model *model, const Cut *cut, const Sweeps *sweeps, int64_t firings, double *cost) {
    int best = DIRECT;
    *cost = call_cost(model, cut, DIRECT, sweeps, firings);
    for (int level = 0; level <= cut->tails && sweeps[level].most; level++) {
        const double swept = call_cost(model, cut, level, sweeps, firings);
        best = swept < *cost ? level : best;
        *cost = fmin(swept, *cost);
    }
    return best;
}

static void list_sweeps(const Model *model, const Cut *cut, Sweeps *sweeps) {
    for (int level = 0; level <= cut->tails; level++)
        sweeps[level] = level_sweeps(model, cut, level);
}

/* A product of the costs of three lengths of call, each in step if it can be and out of step. The longest counts
 * double. */
static double cut_score(const Model *model, const Cut *cut) {
    Sweeps sweeps[FFT_MOST_TAILS + 1];
    list_sweeps(model, cut, sweeps);
    double score = 1, both = 0;
    for (int64_t items = SHORT_CALL_ITEMS; items <= USUAL_CALL_ITEMS; items *= 8) {
        const int64_t firings = divide_up(items, model->problem->fir->pop);
        const int tail = dividing_tail(cut, firings);
        double cost = 0;
        best_level(model, cut, sweeps, firings, &cost);
        both = cost * (tail < 0 ? cost : fmin(cost, in_step_cost(model, cut, tail, firings)));
        score *= both;
    }
    return score * both;
}

/* ---- The search ---- */

typedef struct {
    Cut cut;
    double score;
} Best;

/* Tries every way to go on from `cut` with a tail of this size. */
static void search_tails(const Model *model, Cut cut, int64_t size, Best *best) {
    if (size > largest_size(model))
        return;
    FftStage *tail = &cut.tail[cut.tails++];
    *tail = (FftStage){.size = size, .taps = size, .parts = divide_up(model->delays, size)};
    const double score = cut_score(model, &cut);
    if (score < best->score)
        *best = (Best){cut, score};
    for (int64_t next = 4 * size; next <= 32 * size && next < model->delays && cut.tails < FFT_MOST_TAILS; next *= 2) {
        tail->parts = next / size;
        search_tails(model, cut, next, best);
    }
}

static Fir head_filter(const Model *model, int64_t start) {
    Fir head = *model->problem->fir;
    FirOutput *outputs = NEW_ARRAY(model->problem->arena, FirOutput, head.push);
    for (int64_t i = 0; i < head.push; i++) {
        const FirOutput *whole = &head.outputs[i];
        const int64_t skipped = MAX(0, start - whole->first);
        if (skipped < whole->count)
            outputs[i] = (FirOutput){.first = whole->first + skipped - start,
                                     .count = whole->count - skipped,
                                     .taps = head.open_taps ? NULL : whole->taps + skipped};
        head.open_first += head.open_taps ? skipped : 0;
    }
    head.outputs = outputs;
    head.peek = model->window.end - start;
    return head;
}

/* Only short calls use the head, so that is what its routine is chosen for. NULL if there is none. */
static const FftHead *plan_head(const Model *model, int64_t delays) {
    const FirProblem *whole = model->problem;
    FftHead *head = NEW(whole->arena, FftHead);
    head->delays = delays;
    head->start = MAX(0, model->window.end - delays * whole->fir->pop);
    const Fir fir = head_filter(model, head->start);
    const GArray *offers = fir_offers(whole->arena, whole->target, &fir, &head->problem);
    const double firings = (double)divide_up(SHORT_CALL_ITEMS, fir.pop);
    double least = INFINITY;
    for (guint i = 0; i < offers->len; i++) {
        const FirOffer *offer = &g_array_index(offers, FirOffer, i);
        const double cycles = fmax(offer->least_cycles, offer->cycles * firings) + offer->cycles * firings;
        head->offer = cycles < least ? *offer : head->offer;
        least = fmin(cycles, least);
    }
    return offers->len > 0 ? head : NULL;
}

static Best search(const Model *model) {
    Best best = {.score = INFINITY};
    for (int i = 0; i < MOST_HEADS && least_size(model) << i < model->delays; i++) {
        const FftHead *head = plan_head(model, least_size(model) << i);
        if (head)
            search_tails(model, (Cut){.head = head}, head->delays, &best);
    }
    const Cut whole = {.head =
                           model->delays <= least_size(model) << MOST_HEADS ? plan_head(model, model->delays) : NULL};
    if (whole.head && cut_score(model, &whole) < best.score)
        best = (Best){whole, cut_score(model, &whole)};
    return best;
}

/* ---- In double precision ---- */

/* For one output cell of each firing in a block. Nothing is kept, so each part of each plane takes two transforms. */
static double wide_block_cycles(const Model *model, const FftStage *stage) {
    const int64_t pop = model->problem->fir->pop;
    const double halves = 2 * vectors(model, stage->size), transform = 3 * halves * log2(halves);
    const double gathering = (pop > 1 ? 6 : 0.5) * (double)stage->size;
    return transform + (double)(stage->parts * pop) * (2 * transform + 4 * (double)stage->size + gathering);
}

static FftWide plan_wide(const Model *model) {
    const int64_t pop = model->problem->fir->pop, firings = divide_up(USUAL_CALL_ITEMS, pop);
    const bool slides = pop == 1 && model->problem->fir->push == 1;
    const double direct_cycles =
        slides ? 3 + 1.3 * vectors(model, model->delays) : 20 + 3 * vectors(model, model->delays * pop);
    FftWide best = {0};
    double least = INFINITY;
    for (int64_t size = least_size(model); size <= LARGEST_WIDE_SIZE; size *= 2) {
        const int64_t parts = divide_up(model->delays, size), taps = divide_up(model->delays, parts);
        const FftStage stage = {.size = size, .taps = taps, .parts = parts};
        const double block = wide_block_cycles(model, &stage);
        const double cycles = block * (double)divide_up(firings, 2 * size - taps + 1);
        /* A larger size loses more on short calls, so it must be clearly better. */
        if (cycles < 0.8 * least) {
            const int64_t even = (int64_t)(block / direct_cycles) + 1;
            best = (FftWide){stage, even <= 2 * size - taps ? even : FFT_LONGEST_CALL + 1};
            least = cycles;
        }
    }
    return best;
}

/* ---- The plan ---- */

static void add_way(FftPlan *plan, const Sweeps *sweeps, int level, int64_t least) {
    FftWay way = {.least = least, .tail = level, .sweep = (int)plan->stages->len};
    for (int64_t size = sweeps->least; size <= sweeps->most; size *= 2, way.sweeps++) {
        const FftStage stage = {.size = size, .taps = sweeps->taps, .parts = 1};
        g_array_append_val(plan->stages, stage);
    }
    g_array_append_val(plan->ways, way);
}

/* A quarter of the largest power of two in `firings`, and at least 1. */
static int64_t quarter_octave(int64_t firings) {
    int64_t step = 1;
    while (8 * step <= firings)
        step *= 2;
    return step;
}

/* A level takes over where it is first the best. Those below it do not come back, since every change of level restarts
 * some tails. Returns the level for a call of the plan's batch. */
static int add_ways(const Model *model, const Cut *cut, const Sweeps *sweeps, FftPlan *plan) {
    g_array_append_val(plan->ways, (FftWay){0});
    int current = DIRECT, for_batch = DIRECT;
    for (int64_t firings = 8; firings <= FFT_LONGEST_CALL; firings += quarter_octave(firings)) {
        double cost = 0;
        const int level = best_level(model, cut, sweeps, firings, &cost);
        if (level > current)
            add_way(plan, &sweeps[level], current = level, firings);
        for_batch = firings <= plan->batch ? current : for_batch;
    }
    return for_batch;
}

static void set_in_step(const Model *model, Cut *cut, const Sweeps *sweeps, int index) {
    FftStage *tail = &cut->tail[index];
    for (int64_t firings = tail->size; firings <= FFT_LONGEST_CALL; firings *= 2) {
        double cost = 0;
        best_level(model, cut, sweeps, firings, &cost);
        if (cost <= in_step_cost(model, cut, index, firings))
            return;
        tail->in_step = firings;
    }
}

/* For a firing, in a run of calls of this length. */
static double steady_cost(const Model *model, const Cut *cut, int level, const Sweeps *sweeps, int64_t firings) {
    int tail = dividing_tail(cut, firings);
    while (tail >= 0 && cut->tail[tail].in_step < firings)
        tail--;
    return (tail < 0 ? call_cost(model, cut, level, sweeps, firings) : in_step_cost(model, cut, tail, firings)) /
           (double)firings;
}

static FftPlan complete_plan(Model model, Cut cut) {
    Arena *arena = model.problem->arena;
    Sweeps sweeps[FFT_MOST_TAILS + 1];
    list_sweeps(&model, &cut, sweeps);
    for (int i = 0; i < cut.tails; i++)
        set_in_step(&model, &cut, sweeps, i);
    FftPlan plan = {.window = model.window,
                    .head = *cut.head,
                    .wide = plan_wide(&model),
                    .tails = cut.tails,
                    .stages = g_array_append_vals(arena_array(arena, sizeof(FftStage)), cut.tail, cut.tails),
                    .ways = arena_array(arena, sizeof(FftWay)),
                    .batch = divide_up(USUAL_CALL_ITEMS, model.problem->fir->pop)};
    const int level = add_ways(&model, &cut, sweeps, &plan);
    model.flops = false;
    plan.cycles = steady_cost(&model, &cut, level, sweeps, plan.batch);
    model.flops = true;
    plan.flops = steady_cost(&model, &cut, level, sweeps, plan.batch);
    return plan;
}

const FftPlan *fft_plan(const FirProblem *problem) {
    const Fir *fir = problem->fir;
    const TapSpan window = tap_span(fir);
    const Model model = {problem, window, divide_up(window.end - window.start, fir->pop),
                         problem->target->goal == COST_FLOPS};
    if (model.delays < 2 || MAX(model.delays, least_size(&model)) * fir->pop * fir->push > MOST_SPECTRA_CELLS)
        return NULL;
    const Cut cut = search(&model).cut;
    if (!cut.head)
        return NULL;
    const FftPlan plan = complete_plan(model, cut);
    return plan.stages->len > 0 ? CLONE(problem->arena, FftPlan, &plan) : NULL;
}

bool fft_sweeps_whole(const FftPlan *plan, int64_t firings) {
    const FftWay *last = &g_array_index(plan->ways, FftWay, plan->ways->len - 1);
    bool whole = last->tail == plan->tails && last->least <= firings;
    for (int i = 0; i < plan->tails; i++)
        whole &= g_array_index(plan->stages, FftStage, i).in_step < firings;
    return whole;
}
