/* fft_form.c: lays out the state of a planned FFT convolution, and wraps its call around that of the head's routine. */
#include "linear/fft_form.h"

#include "base/integers.h"
#include "linear/fft_plan.h"
#include "linear/guard.h"

#include <inttypes.h>
#include <math.h>

/* The first two are what weir_fft_state and weir_open_fft may take. */
enum { HEADER_CELLS = 48, OPEN_HEADER_CELLS = 16, ALIGNED_CELLS = 16 };
enum { MOST_STAGES = 63 }; /* weir_fft_made has a bit for each */

/* One rounding of a float, against the signal. */
#define ROUNDING_DB (-151.0)

typedef struct {
    const FirProblem *problem;
    const FftPlan *plan;
    Routine *routine;
    Sequel sequel;
    int64_t state_cells; /* laid out so far */
    int64_t roots[64];   /* by the bits in a size; 0 until it has a place */
} Builder;

/* ---- Memory ---- */

/* A spare line after each array allows loads past its end, and keeps the arrays in different sets of the cache. */
static int64_t reserve(Builder *builder, int64_t cells) {
    const int64_t place = builder->state_cells;
    builder->state_cells += (divide_up(cells, ALIGNED_CELLS) + 1) * ALIGNED_CELLS;
    return place;
}

static int64_t reserve_roots(Builder *builder, int64_t size) {
    int64_t *place = &builder->roots[g_bit_storage(size)];
    if (*place == 0)
        *place = reserve(builder, 12 * builder->problem->target->lanes + 5 * size / 2);
    return *place;
}

static int64_t largest_size(const FftPlan *plan) {
    int64_t size = 0;
    for (guint i = 0; i < plan->stages->len; i++)
        size = MAX(size, g_array_index(plan->stages, FftStage, i).size);
    return size;
}

static int64_t scratch_bytes(const Fir *fir, const FftPlan *plan) {
    const int64_t inputs = fir->pop * fir->channels,
                  planes = 4 * divide_up(inputs, 4) + inputs + fir->push * fir->channels;
    return MAX((planes * 2 * largest_size(plan) + ALIGNED_CELLS) * (int64_t)sizeof(float),
               3 * 2 * plan->wide.stage.size * (int64_t)sizeof(double));
}

/* There are three transforms, the taps' included, and each level of one rounds about twice. */
static double plan_error_db(const FftPlan *plan) {
    return ROUNDING_DB + 10 * log10(3 * 2 * log2(2.0 * (double)largest_size(plan)));
}

/* ---- The parts of the call ---- */

static const char *stage_list(Builder *builder) {
    const Fir *fir = builder->problem->fir;
    GString *list = arena_string(builder->problem->arena);
    for (int i = 0; i < (int)builder->plan->stages->len; i++) {
        const FftStage *stage = &g_array_index(builder->plan->stages, FftStage, i);
        const int64_t cells = 2 * stage->size * stage->parts * fir->pop;
        const int64_t roots = reserve_roots(builder, stage->size), spectra = reserve(builder, cells * fir->push);
        g_string_append_printf(list,
                               "\n        {.size = %" PRId64 ", .taps = %" PRId64 ", .parts = %" PRId64
                               ", .roots = %" PRId64 ", .spectra = %" PRId64,
                               stage->size, stage->taps, stage->parts, roots, spectra);
        if (i < builder->plan->tails) {
            const int64_t history = reserve(builder, cells * fir->channels);
            g_string_append_printf(list,
                                   ",\n         .history = %" PRId64 ", .pending = %" PRId64 ", .in_step = %" PRId64,
                                   history, reserve(builder, stage->size * fir->push * fir->channels), stage->in_step);
        }
        g_string_append(list, "},");
    }
    return list->str;
}

static const char *way_list(const Builder *builder) {
    GString *list = arena_string(builder->problem->arena);
    for (guint i = 0; i < builder->plan->ways->len; i++) {
        const FftWay *way = &g_array_index(builder->plan->ways, FftWay, i);
        g_string_append_printf(list, "\n        {.least = %" PRId64 ", .tail = %d, .sweep = %d, .sweeps = %d},",
                               way->least, way->tail, way->sweep, way->sweeps);
    }
    return list->str;
}

static const char *guard_fields(Builder *builder) {
    const Fir *fir = builder->problem->fir;
    const FftPlan *plan = builder->plan;
    const FftStage *wide = &plan->wide.stage;
    /* A tail's transforms start up to a block before the window, and serve the block after it. */
    const int64_t beyond = plan->tails ? 2 * g_array_index(plan->stages, FftStage, plan->tails - 1).size : 0;
    /* Two doubles each, and twice as many as the half vectors in a size. */
    const int64_t moduli = reserve(builder, 16 * wide->size / builder->problem->target->lanes);
    return arena_printf(builder->problem->arena,
                        ".reach = %" PRId64 ",\n        .wide = {.size = %" PRId64 ", .taps = %" PRId64
                        ", .parts = %" PRId64 ", .least = %" PRId64 ", .moduli = %" PRId64 "}",
                        (plan->window.end + beyond * fir->pop) * fir->channels, wide->size, wide->taps, wide->parts,
                        plan->wide.least, moduli);
}

static const char *form_fields(const Builder *builder, int64_t head_state) {
    const FftPlan *plan = builder->plan;
    const int channels = builder->problem->fir->channels;
    return arena_printf(builder->problem->arena,
                        ".rates = %s,\n        .start = %" PRId64 ", .end = %" PRId64 ", .head_start = %" PRId64
                        ", .head_state = %" PRId64 ", .most = %d,\n        .tails = %d, .stages = %u, .ways = %u",
                        fir_rates(builder->problem), plan->window.start * channels, plan->window.end * channels,
                        plan->head.start * channels, head_state, FFT_LONGEST_CALL, plan->tails, plan->stages->len,
                        plan->ways->len);
}

static const char *add_needs(const Builder *builder) {
    const Fir *fir = builder->problem->fir;
    if (fir->outputs[0].need == fir->outputs[fir->push - 1].need)
        return "NULL";
    double *needs = NEW_ARRAY(builder->problem->arena, double, fir->push);
    for (int64_t i = 0; i < fir->push; i++)
        needs[i] = (double)(fir->outputs[i].need * fir->channels);
    return fir_add_table(builder->problem->arena, builder->routine, "needs", SCALAR_INT, needs, fir->push);
}

/* A weir_open_fft is at `place` in the state. Returns the statement that keeps it up to date. */
static const char *open_prologue(const Builder *builder, int64_t place, const char *taps) {
    const Fir *fir = builder->problem->fir;
    return arena_printf(builder->problem->arena,
                        "weir_open_fft *const kept = (weir_open_fft *)((float *)block->state + %" PRId64 ");\n"
                        "    weir_fft_follow_taps(kept, block->state, &whole, %s, %" PRId64 ", %s);\n    ",
                        place, taps, fir->outputs[0].count,
                        fir->open_taps->live ? "WEIR_LIVE(call->self)->setups" : "0");
}

static const char *call_text(Builder *builder, const Routine *head) {
    /* The head's tables keep their numbers. */
    g_ptr_array_extend(builder->routine->tables, head->tables, NULL, NULL);
    const char *fields = form_fields(builder, reserve(builder, head->state_bytes / (int64_t)sizeof(float)));
    builder->routine->progress_bytes = builder->state_cells * (int64_t)sizeof(float);
    const Fir *fir = builder->problem->fir;
    const int64_t made = reserve(builder, 0),
                  open = fir->open_taps ? reserve(builder, OPEN_HEADER_CELLS + fir->outputs[0].count) : 0;
    const char *guard = guard_fields(builder), *stages = stage_list(builder);
    builder->routine->state_bytes = builder->state_cells * (int64_t)sizeof(float);
    const char *outlook = outlook_argument(builder->problem->arena, builder->sequel.outlook, builder->routine);
    const GuardTables tables =
        guard_add_tables(builder->problem, builder->routine, plan_error_db(builder->plan), builder->sequel);
    const char *needs = add_needs(builder);
    const char *offsets = fir_add_offsets(builder->problem, builder->routine, builder->problem->target->lanes);
    return arena_printf(builder->problem->arena,
                        "static const weir_fft_stage stages[] = {%s\n    };\n"
                        "    static const weir_fft_way ways[] = {%s\n    };\n"
                        "    static const weir_fft_form whole = {\n        %s, .made = %" PRId64 ", %s,\n"
                        "        .stage = stages, .way = ways};\n"
                        "    %sweir_fft_call fft;\n"
                        "    if (weir_fft_begin(&fft, block, &whole, %s, %s, %s, %s))\n        %s\n"
                        "    %s&fft, block, &whole, *%s, %s, %s);",
                        stages, way_list(builder), fields, made, guard,
                        open ? open_prologue(builder, open, tables.taps) : "", tables.taps, tables.residues,
                        tables.outputs, needs, head->call, open ? "weir_open_fft_finish(kept, " : "weir_fft_finish(",
                        tables.price, outlook, offsets);
}

/* ---- The routine ---- */

static Routine *build(const FirProblem *problem, const FftPlan *plan, Sequel sequel) {
    const Fir *fir = problem->fir;
    const Routine *head = fir_build(&plan->head.problem, &plan->head.offer);
    Routine *routine = fir_routine_new(problem, plan->tails ? "partitioned FFT" : "one-piece FFT",
                                       problem->fir->open_taps ? "fft_open.h" : "fft_fir.h");
    Builder builder = {
        .problem = problem, .plan = plan, .routine = routine, .sequel = sequel, .state_cells = HEADER_CELLS};
    routine->call = arena_printf(problem->arena, "{\n    %s\n    }", call_text(&builder, head));
    /* Calls that are multiples of a power of two can be in step. */
    for (routine->batch = 1; routine->batch < plan->batch;)
        routine->batch *= 2;
    /* Threads can share calls that need no history of spectra, so a host makes them longer if that is enough. */
    const bool hosted = !problem->target->library && problem->target->goal == COST_TIME;
    while (hosted && fft_sweeps_whole(plan, FFT_LONGEST_CALL) && !fft_sweeps_whole(plan, routine->batch))
        routine->batch *= 2;
    /* Outputs are collected a vector's worth of firings at a time, and a half-done firing is written again. */
    routine->slack = MAX(head->slack, problem->target->lanes * (routine->push + 1)) + routine->push;
    routine->scratch_bytes = MAX(head->scratch_bytes, scratch_bytes(fir, plan));
    routine->cycles = plan->cycles;
    routine->flops = plan->flops;
    routine->windowed = fft_sweeps_whole(plan, routine->batch);
    guard_routine_costs(problem->target, routine, sequel);
    return routine;
}

const Routine *fft_routine(Arena *arena, const Target *target, const Fir *fir, Sequel sequel, double *error_db) {
    FirProblem problem;
    const FftPlan *plan = fir_offers(arena, target, fir, &problem)->len > 0 ? fft_plan(&problem) : NULL;
    if (!plan || plan->stages->len > MOST_STAGES)
        return NULL;
    const Routine *routine = build(&problem, plan, sequel);
    if (target->memory_budget && routine->state_bytes + routine->scratch_bytes > target->memory_budget)
        return NULL;
    *error_db = plan_error_db(plan);
    return routine;
}
