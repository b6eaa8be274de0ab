/* stages.c: knots go on levels that are sequential and parallel by turns, each as early as its sources allow. A
 * parallel level that is too light joins its neighbours, and a heavy sequential one is cut by the partitioner of
 * streams. */
#include "loops/plan.h"

#include "loops/parallelise.h"
#include "parallel/partition.h"

enum { MOST_LEVELS = 5, LEAST_STAGE_CYCLES = 20, VALUE_BYTES = 8 };

static const double least_stage_share = 0.1, cycles_a_byte = 0.4;

typedef struct {
    const LoopGraph *graph;
    int *level;          /* by knot; odd for a parallel one */
    bool *is_sequential; /* by knot */
    double *cycles;      /* by level */
    int count;
} Levels;

static void place_early(Levels *levels) {
    memset(levels->cycles, 0, (2 * (size_t)levels->graph->knots->len + 2) * sizeof *levels->cycles);
    levels->count = 0;
    EACH_IN(Knot, knot, levels->graph->knots) {
        int level = 0;
        EACH_IN(Knot, source, knot->sources)
            level = MAX(level, levels->level[source->index]);
        level += level % 2 == levels->is_sequential[knot->index];
        levels->level[knot->index] = level;
        levels->cycles[level] += knot->cycles + 1e-9;
        levels->count = MAX(levels->count, level + 1);
    }
}

/* Returns whether there was one to give up. */
static bool give_up_lightest(const Levels *levels) {
    int lightest = -1;
    for (int level = 1; level < levels->count; level += 2)
        lightest = lightest < 0 || levels->cycles[level] < levels->cycles[lightest] ? level : lightest;
    double total = 0;
    for (int level = 0; level < levels->count; level++)
        total += levels->cycles[level];
    if (lightest < 0 || (levels->count <= MOST_LEVELS && levels->cycles[lightest] >= least_stage_share * total))
        return false;
    EACH_IN(Knot, knot, levels->graph->knots)
        levels->is_sequential[knot->index] |= levels->level[knot->index] == lightest;
    return true;
}

/* What was given up with a light level may only be needed by the next parallel one. */
static void move_late(const Levels *levels, const bool *is_late) {
    const GPtrArray *knots = levels->graph->knots;
    for (guint i = knots->len; i-- > 0;) {
        const Knot *knot = knots->pdata[i];
        int latest = levels->count - 1;
        EACH_IN(Knot, target, knot->targets)
            latest = MIN(latest, levels->level[target->index]);
        if (!knot->carried && !(is_late && is_late[i]) && levels->level[i] % 2 == 0 && levels->level[i] < latest)
            levels->level[i]++;
    }
}

static Levels find_levels(const LoopGraph *graph, const bool *is_late) {
    Arena *arena = graph->memory->body->arena;
    const guint count = graph->knots->len;
    Levels levels = {graph, NEW_ARRAY(arena, int, count), NEW_ARRAY(arena, bool, count),
                     NEW_ARRAY(arena, double, 2 * count + 2), 0};
    EACH_IN(Knot, knot, graph->knots)
        levels.is_sequential[knot->index] = knot->carried || (is_late && is_late[knot->index]);
    do
        place_early(&levels);
    while (give_up_lightest(&levels));
    move_late(&levels, is_late);
    return levels;
}

/* ---- Plans that guess nothing ---- */

/* By knot. A light knot goes with the one before it. */
static Partition partition_level(const Levels *levels, int level) {
    const LoopGraph *graph = levels->graph;
    const Body *body = graph->memory->body;
    Job *jobs = NEW_ARRAY(body->arena, Job, graph->knots->len);
    GArray *flows = arena_array(body->arena, sizeof(Flow));
    bool has_heavy = false;
    EACH_IN(Knot, knot, graph->knots) {
        const double work = levels->level[knot->index] == level ? knot->cycles : 0;
        const bool is_heavy = work >= MAX(least_stage_share * body->cycles, LEAST_STAGE_CYCLES);
        jobs[knot->index] = (Job){work, .tied = knot->index > 0 && !(is_heavy && has_heavy)};
        has_heavy |= is_heavy;
        EACH_IN(Knot, source, knot->sources)
            if (work > 0 && levels->level[source->index] == level && knot->carried && source->carried)
                g_array_append_vals(flows, &(Flow){source->index, knot->index, VALUE_BYTES}, 1);
    }
    return partition_workload(&(Workload){jobs, (const Flow *)(void *)flows->data, (int)graph->knots->len,
                                          (int)flows->len, (Cluster){1, PLANNED_CORES, cycles_a_byte, 0}, false});
}

static void assign_level(LoopPlan *plan, const Levels *levels, int level) {
    Partition partition = level % 2 ? (Partition){0} : partition_level(levels, level);
    const Knot *before = NULL;
    EACH_IN(Knot, knot, plan->graph->knots) {
        if (levels->level[knot->index] != level)
            continue;
        const bool has_room = plan->stage_count + levels->count - level <= WEIR_MOST_STAGES;
        if (!before || (partition.home && has_room && partition.home[knot->index] != partition.home[before->index]))
            plan->stages[plan->stage_count++].is_parallel = level % 2;
        plan->stage_of[knot->index] = plan->stage_count - 1;
        before = knot;
    }
    partition_free(&partition);
}

/* ---- Plans that guess ---- */

enum { FRONT, MIDDLE, BACK };

static bool has_exit(const Knot *knot) {
    EACH_IN(Step, step, knot->steps)
        if (step->is_exit)
            return true;
    return false;
}

/* The front takes the exits that it can cheaply work out, so that it does not run off the end of a list. */
static bool *find_front_exits(const LoopGraph *graph, const int *zones, const bool *is_late) {
    bool *fits = NEW_ARRAY(graph->memory->body->arena, bool, graph->knots->len);
    EACH_IN(Knot, knot, graph->knots) {
        fits[knot->index] = !knot->carried && !is_late[knot->index] && knot->cycles < LEAST_STAGE_CYCLES;
        EACH_IN(Knot, source, knot->sources)
            fits[knot->index] &= zones[source->index] == FRONT || fits[source->index];
    }
    EACH_IN(Knot, knot, graph->knots)
        fits[knot->index] &= has_exit(knot) && knot->sources->len > 0;
    return fits;
}

/* Returns whether there is a front. */
static bool pull_sources_forward(const LoopGraph *graph, int *zones) {
    bool has_front = false;
    for (guint i = graph->knots->len; i-- > 0;) {
        has_front |= zones[i] == FRONT;
        EACH_IN(Knot, source, ((Knot *)graph->knots->pdata[i])->sources)
            if (zones[i] == FRONT || (zones[i] == MIDDLE && zones[source->index] == BACK))
                zones[source->index] = FRONT;
    }
    return has_front;
}

static void assign_zones(LoopPlan *plan, const Levels *levels, const bool *is_late) {
    const LoopGraph *graph = plan->graph;
    int *zones = plan->stage_of, heaviest = 1;
    for (int level = 3; level < levels->count; level += 2)
        heaviest = levels->cycles[level] > levels->cycles[heaviest] ? level : heaviest;
    EACH_IN(Knot, knot, graph->knots)
        zones[knot->index] = levels->level[knot->index] == heaviest ? MIDDLE : BACK;
    const bool has_front = pull_sources_forward(graph, zones);
    const bool *exits = find_front_exits(graph, zones, is_late);
    EACH_IN(Knot, knot, graph->knots)
        zones[knot->index] = has_front && exits[knot->index] ? FRONT : zones[knot->index];
    pull_sources_forward(graph, zones);
    EACH_IN(Knot, knot, graph->knots)
        zones[knot->index] -= !has_front;
    plan->stage_count = 2 + has_front;
    plan->stages[plan->stage_count - 2] = (Stage){.is_parallel = true, .guesses = true};
    plan->stages[plan->stage_count - 1].is_pinned = true;
}

void assign_stages(LoopPlan *plan, const bool *is_late) {
    const Levels levels = find_levels(plan->graph, is_late);
    if (is_late)
        assign_zones(plan, &levels, is_late);
    for (int level = 0; !is_late && level < levels.count; level++)
        assign_level(plan, &levels, level);
    EACH_IN(Step, step, plan->body->steps) {
        if (step->is_free)
            continue;
        Stage *stage = &plan->stages[plan_stage(plan, step)];
        const bool prints = (step_traits(plan->graph, step) & EFFECT_OUTPUT) != 0;
        stage->is_pinned |= step_is_pinned(plan->graph, step) || (prints && !stage->is_parallel);
        stage->cycles += step->cycles;
        plan->buffers_output |= prints && stage->is_parallel;
    }
}
