/* attempt.c: sets the values up for an attempt, and takes the tasks in turn. */
#include "tta/attempt.h"

int attempt_chance(const Attempt *attempt, int a, int b, int range) {
    uint64_t mixed = (attempt->tactics.seed + 1ULL) * 0x9e3779b97f4a7c15 + (uint64_t)a * 0xbf58476d1ce4e5b9 + b;
    mixed = (mixed ^ mixed >> 31) * 0x94d049bb133111eb;
    return (int)((mixed >> 32) * (range + 1) >> 32);
}

bool exit_delivers(const Attempt *attempt, const Exit *exit) {
    return exit->has_wishes && exit->odds >= attempt->tactics.deliver_odds && !attempt->board->period;
}

static void add_use(Attempt *attempt, Value *value, const Task *user, int position, bool wants_register) {
    value->now.pending++;
    value->now.least_height = MIN(value->now.least_height, user->exit ? 0 : user->height);
    if (wants_register)
        value->now.uses = CLONE(attempt->arena, struct Use, (&(struct Use){position, value->now.uses}));
}

static void add_handover_uses(Attempt *attempt, const Exit *exit, int position) {
    EACH_HANDOVER(handover, exit) {
        bool is_placed = handover->variable == NONE || exit_delivers(attempt, exit);
        Value *value = handover->value;
        add_use(attempt, value, exit->task, position, is_placed && handover->wanted.cell != NONE);
        value->now.crosses_call |= exit->clobbers && handover->variable != NONE;
        if (!is_placed)
            value->now.distance_after =
                MIN(value->now.distance_after, (int)((handover->distance + 8) / MAX(exit->chance, 0.01)));
    }
}

static void add_uses(Attempt *attempt) {
    for (int position = (int)attempt->problem.flow->tasks->len; position-- > 0;) {
        const Task *task = attempt->order[position];
        for (int i = 0; i < task->input_count; i++)
            add_use(attempt, task->inputs[i], task, position, true);
        if (task->guard)
            add_use(attempt, task->guard, task, position, true);
        if (task->exit)
            add_handover_uses(attempt, task->exit, position);
    }
}

static void add_hints(Attempt *attempt, const Exit *exit) {
    EACH_HANDOVER(handover, exit) {
        Value *value = handover->value;
        bool is_wanted = handover->variable == NONE || exit->has_wishes;
        int cell = is_wanted ? handover->wanted.cell : attempt->problem.preferred[handover->variable];
        if (value->now.variable == NONE)
            value->now.variable = handover->variable;
        if (cell == NONE || (!is_wanted && exit->clobbers && exit->clobbers[cell]))
            continue;
        if (value->now.hint == NONE)
            value->now.hint = cell;
        if (!attempt->wanted_by[cell])
            attempt->wanted_by[cell] = value;
    }
}

static int likelier_first(const void *a, const void *b) {
    const Exit *first = *(const Exit *const *)a, *second = *(const Exit *const *)b;
    return (first->chance < second->chance) - (first->chance > second->chance);
}

static void add_all_hints(Attempt *attempt) {
    const Dataflow *flow = attempt->problem.flow;
    GPtrArray *exits = arena_list(attempt->arena);
    for (int i = 0; i < flow->exit_count; i++)
        g_ptr_array_add(exits, &flow->exits[i]);
    g_ptr_array_sort(exits, likelier_first);
    EACH_IN(Exit, exit, exits)
        add_hints(attempt, exit);
    /* A select is cheapest in the register that one of its choices dies in. */
    for (guint i = flow->tasks->len; i-- > 0;) {
        const Task *task = flow->tasks->pdata[i];
        for (int j = 0; task->kind == TASK_SELECT && j < 2; j++)
            if (task->inputs[j]->now.hint == NONE && task->inputs[j]->now.pending == 1)
                task->inputs[j]->now.hint = task->outputs[0]->now.hint;
    }
}

static void put_at_entry(Attempt *attempt, Value *value, Spot spot) {
    Board *board = attempt->board;
    if (!value->now.pending || value->is_constant)
        return;
    if (spot.slot) {
        value->now.slot = slot_at(attempt, spot.slot);
        value->now.slot->content = value;
    }
    if (spot.cell != NONE && !board->period && !value->now.open_stays)
        stay_open(board, stay_new(board, value, spot.cell, 0, 0));
}

Attempt *attempt_new(const Problem *problem, const Tactics *tactics, int period) {
    Arena *arena = arena_new();
    const Dataflow *flow = problem->flow;
    Attempt *attempt = NEW(arena, Attempt);
    *attempt = (Attempt){arena,
                         *problem,
                         *tactics,
                         board_new(arena, problem->network, problem->features, period),
                         .slots = arena_table(arena, NULL, NULL),
                         .is_locked = NEW_ARRAY(arena, bool, problem->network->cell_count),
                         .wanted_by = NEW_ARRAY(arena, Value *, problem->network->cell_count),
                         .clobbers = flow->exits[flow->exit_count - 1].clobbers,
                         .departures = NEW_ARRAY(arena, Departure, flow->exit_count)};
    attempt->board->crowding = tactics->crowding;
    EACH_BIT(bus, problem->network->template_buses)
        attempt->board->bus_costs[bus] += tactics->template_cost;
    EACH_IN(Value, value, flow->values)
        value->now =
            (struct Whereabouts){.hint = NONE, .variable = NONE, .distance_after = NEVER / 4, .least_height = NEVER};
    EACH_IN(Task, task, flow->tasks) {
        task->time = NONE;
        attempt->finish = MAX(attempt->finish, task->height);
    }
    attempt->order = order_tasks(attempt);
    add_uses(attempt);
    add_all_hints(attempt);
    for (int i = 0; i < flow->live->count; i++)
        put_at_entry(attempt, flow->entries[i], problem->entry[i]);
    return attempt;
}

void attempt_free(Attempt *attempt) {
    if (attempt)
        arena_free(attempt->arena);
}

int task_earliest(const Attempt *attempt, const Task *task) {
    int earliest = task->has_effect ? attempt->effects_from : 0;
    for (const Wait *wait = task->waits; wait < task->waits + task->wait_count; wait++)
        if (!wait->is_control)
            earliest = MAX(earliest, wait->task->time + wait->latency);
    if (task->exits_before && !(attempt->board->features & FEATURE_SPECULATION) && !task->exit)
        earliest = MAX(earliest, attempt->departures[task->exits_before - 1].time);
    return earliest;
}

int task_release(const Attempt *attempt, const Task *task) {
    int earliest = task_earliest(attempt, task);
    int needed = attempt->finish - task->height - attempt->tactics.slack;
    /* To go past the horizon would put the cycles before it out of other tasks' reach. */
    needed = attempt->board->period ? needed : MIN(needed, attempt->board->horizon);
    return task->output_count ? MAX(earliest, needed) : earliest;
}

void task_placed(Attempt *attempt, const Task *task) {
    attempt->finish = MAX(attempt->finish, task->time + task->height);
    board_settle(attempt->board);
}

Attempt *attempt_block(const Problem *problem, const Tactics *tactics) {
    Attempt *attempt = attempt_new(problem, tactics, 0);
    const Dataflow *flow = problem->flow;
    for (int i = 0; tactics->jump_times && i < flow->exit_count; i++)
        if (tactics->jump_times[i] != NONE)
            keep_room_for_jump(attempt, &flow->exits[i], tactics->jump_times[i]);
    for (; attempt->position < (int)flow->tasks->len; attempt->position++) {
        Task *task = attempt->order[attempt->position];
        attempt->board->task = task;
        spill_ahead(attempt);
        if (!(task->exit ? place_exit(attempt, task->exit)
                         : place_surely(attempt, task, task_release(attempt, task)))) {
            attempt->failed = task;
            return attempt;
        }
        task_placed(attempt, task);
    }
    score_attempt(attempt);
    return attempt;
}
