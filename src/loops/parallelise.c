/* parallelise.c: plans each candidate, keeps the best of each nest, and writes those. */
#include "loops/parallelise.h"

#include "loops/candidates.h"
#include "loops/code.h"
#include "loops/outline.h"

#include <llvm-c/Target.h>

/* New code takes time to compile, so it is kept to some instructions and a part of the program. */
enum { ENTRY_CYCLES = 5000, LEAST_CODE_BUDGET = 300, CODE_BUDGET_DIVISOR = 8, SMALL_PROGRAM = 3000 };

/* A loop that promises so much leaves those inside it alone. */
static const double ample_speed_up = 3;
/* One with so much of the time is written whatever its size. */
static const double ample_share = 0.05;

typedef struct {
    const IrLoop *loop;
    LoopOutline *outline;
    const LoopPlan *plan; /* NULL if it has none */
    Obstacle obstacle;
    double saving, inner_saving; /* cycles; the second is the best that the loops inside it can do */
} Prospect;

typedef struct {
    Arena *arena;
    Weights *weights;
    EffectFinder *finder;
    GHashTable *by_loop;
    GPtrArray *outer_first;
} Prospects;

static Prospect *prospect_around(const Prospects *all, const Prospect *prospect) {
    for (const IrLoop *loop = prospect->loop->parent; loop; loop = loop->parent)
        if (g_hash_table_contains(all->by_loop, loop))
            return g_hash_table_lookup(all->by_loop, loop);
    return NULL;
}

static bool is_within_one(const Prospects *all, const Prospect *prospect, double least_speed_up) {
    while ((prospect = prospect_around(all, prospect)))
        if (!prospect->obstacle.why && prospect->plan->speed_up >= least_speed_up)
            return true;
    return false;
}

static void plan_loop(const Prospects *all, Prospect *prospect) {
    const Body *body = body_of(all->arena, all->weights, all->finder, prospect->loop, &prospect->obstacle);
    const Memory *memory = body ? memory_of(body, &prospect->obstacle) : NULL;
    if (!memory)
        return;
    prospect->plan = loop_plan_of(memory, &prospect->obstacle);
    const double trips = loop_trips(all->weights, prospect->loop), cycles = trips * body->cycles;
    if (!prospect->obstacle.why && prospect->loop->trips && cycles < ENTRY_CYCLES)
        prospect->obstacle.why = "it is too short to hand to another core";
    if (!prospect->obstacle.why)
        prospect->saving = loop_cycles(all->weights, prospect->loop) * (1 - 1 / prospect->plan->speed_up) * cycles /
                           (cycles + ENTRY_CYCLES);
}

static void choose_loops(const Prospects *all) {
    const Obstacle nested = {"a loop round it runs in parallel", NULL, NULL};
    EACH_IN(Prospect, prospect, all->outer_first) {
        if (is_within_one(all, prospect, ample_speed_up))
            prospect->obstacle = nested;
        else
            plan_loop(all, prospect);
    }
    for (guint i = all->outer_first->len; i-- > 0;) {
        Prospect *prospect = all->outer_first->pdata[i], *outer = prospect_around(all, prospect);
        if (!prospect->obstacle.why && prospect->inner_saving > prospect->saving)
            prospect->obstacle.why = "the loops inside it gain more";
        if (outer)
            outer->inner_saving += MAX(prospect->saving, prospect->inner_saving);
    }
    EACH_IN(Prospect, prospect, all->outer_first)
        if (is_within_one(all, prospect, 0))
            prospect->obstacle = nested;
}

static int code_size(const LoopPlan *plan) {
    int size = 0;
    EACH_IN(Step, step, plan->body->steps)
        size += (int)step->instructions->len;
    return size * (plan->stage_count > 1 ? 2 : 1);
}

static bool is_ample(const Prospect *prospect, double share) {
    return share >= ample_share || prospect->plan->memory->is_asserted;
}

/* One parallel loop has the whole program compiled again, so in a large one they must together be worth that. */
static void keep_to_budget(const Prospects *all, const GPtrArray *hottest_first, LLVMModuleRef module) {
    const int size = (int)ir_instructions(all->arena, module)->len;
    bool is_worth_it = size < SMALL_PROGRAM;
    double share = 0;
    EACH_IN(Prospect, prospect, all->outer_first)
        is_worth_it |= !prospect->obstacle.why && is_ample(prospect, share += prospect->outline->share);
    int budget = is_worth_it ? LEAST_CODE_BUDGET + size / CODE_BUDGET_DIVISOR : 0;
    EACH_IN(IrLoop, loop, hottest_first) {
        Prospect *prospect = g_hash_table_lookup(all->by_loop, loop);
        if (prospect->obstacle.why)
            continue;
        if (code_size(prospect->plan) <= budget || is_ample(prospect, prospect->outline->share))
            budget -= code_size(prospect->plan);
        else
            prospect->obstacle.why = "it seems to take too little of the time to be worth more code";
    }
}

static int by_depth(const void *first, const void *second) {
    return (*(Prospect *const *)first)->loop->depth - (*(Prospect *const *)second)->loop->depth;
}

static Obstacle whole_obstacle(const Prospects *all) {
    if (!all->finder)
        return (Obstacle){"the program's pointers would take too long to follow", NULL, NULL};
    Obstacle obstacle = {0};
    obstacle.why = program_obstacle(all->finder, &obstacle.from);
    return obstacle;
}

/* All are outlined before any is written, since writing one changes the blocks round it. */
static void carry_out(Arena *arena, const Prospects *all, LoopOptions options) {
    EACH_IN(Prospect, prospect, all->outer_first) {
        if (prospect->plan && options.explains)
            outline_components(arena, prospect->outline, prospect->plan);
        if (prospect->obstacle.why)
            outline_obstacle(arena, prospect->outline, prospect->obstacle, options);
        else
            outline_plan(arena, prospect->outline, prospect->plan, options);
    }
    EACH_IN(Prospect, prospect, all->outer_first)
        if (!prospect->obstacle.why)
            write_parallel_loop(prospect->plan, arena_printf(all->arena, "%s.loop%d", prospect->outline->function,
                                                             prospect->loop->header->index));
}

GPtrArray *loops_parallelise(Arena *arena, LLVMModuleRef module, LoopOptions options) {
    GPtrArray *outlines = arena_list(arena);
    if (LLVMPointerSize(LLVMGetModuleDataLayout(module)) != sizeof(void *) || !candidates_prepare(arena, module))
        return outlines;
    Arena *scratch = arena_new();
    Prospects all = {scratch, weights_find(scratch, module), effect_finder_new(scratch, module),
                     arena_table(scratch, NULL, NULL), arena_list(scratch)};
    const Obstacle obstacle = whole_obstacle(&all);
    const GPtrArray *candidates = candidates_list(scratch, module, all.weights);
    EACH_IN(IrLoop, loop, candidates) {
        Prospect *prospect =
            CLONE(scratch, Prospect,
                  &((Prospect){loop, outline_new(arena, all.weights, loop, options), .obstacle = obstacle}));
        g_hash_table_insert(all.by_loop, loop, prospect);
        g_ptr_array_add(all.outer_first, prospect);
        g_ptr_array_add(outlines, prospect->outline);
    }
    g_ptr_array_sort(all.outer_first, by_depth);
    if (!obstacle.why)
        choose_loops(&all);
    keep_to_budget(&all, candidates, module);
    carry_out(arena, &all, options);
    arena_free(scratch);
    simplify_marked(module);
    return outlines;
}
