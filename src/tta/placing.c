/* placing.c: puts one task on the board. It lists the ways to do it, with the cycles in which each seems possible;
 * tries those of the earliest cycle; and keeps the one whose moves cost least. */
#include "tta/carrying.h"

enum {
    MAX_OPTIONS = 48,
    LOOK_BACK = 200, /* cycles before the horizon */
    LEAD = 18,       /* cycles of a window that come before the task's, for its routes */
    WAITING_COST = 20,
};

typedef struct {
    const Way *way; /* of an operation */
    int cell;       /* of a select */
    bool swapped;   /* for a select: its first choice is there beforehand, and its second is the guarded move */
    Times times;
} Option;

typedef struct {
    Attempt *attempt;
    Board *board;
    Task *task;
    int base;
    /* A task with an effect may not come before `unguarded_from`, unless this guard keeps it from the exit's path. */
    Value *guard;
    bool inverted;
    int unguarded_from;
    Option options[MAX_OPTIONS];
    int count;
} Placing;

void value_used(Attempt *attempt, Value *value) {
    SET(attempt->board, value->now.pending, value->now.pending - 1);
    if (value->now.pending || value->is_constant)
        return;
    for (Stay *stay = value->now.stays; stay && value->now.open_stays; stay = stay->next)
        stay_close(attempt->board, stay);
    value_prune(attempt->board, value);
}

static void use_inputs(const Placing *placing) {
    const Task *task = placing->task;
    for (int i = 0; i < task->input_count; i++)
        value_used(placing->attempt, task->inputs[i]);
    if (task->guard)
        value_used(placing->attempt, task->guard);
}

/* ---- Guards ---- */

static Times guard_times(const Placing *placing) {
    const Network *network = placing->board->network;
    const Place *file = network->guards;
    Reach reach;
    reach_find(&reach, placing->board, placing->guard, placing->base);
    Times moves = reach_moves(&reach, file, ANY_BUS), times = 0;
    for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++)
        times |= network->is_guard[cell] ? reach_presence(&reach, cell, moves) : 0;
    return times << network->guard_lag;
}

/* Returns the register, or NONE. */
static int route_guard(const Placing *placing, int time) {
    const Network *network = placing->board->network;
    const Place *file = network->guards;
    Reach reach;
    reach_find(&reach, placing->board, placing->guard, placing->base);
    int read = time - network->guard_lag, best = NONE, best_merit = 0;
    Times moves = reach_moves(&reach, file, ANY_BUS), now = times_between(placing->base, read, read);
    for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++) {
        if (!network->is_guard[cell] || !(reach_presence(&reach, cell, moves) & now))
            continue;
        Times free = cell_free(placing->board, cell, placing->base);
        int merit = reach_presence(&reach, cell, 0) & now ? 2 * WINDOW : WINDOW + 1 - __builtin_popcountll(free);
        if (merit > best_merit) {
            best = cell;
            best_merit = merit;
        }
    }
    return best != NONE && route_presence(&reach, best, read) ? best : NONE;
}

/* ---- Operations ---- */

static int input_for(const Option *option, int operand) {
    return option->swapped ? 1 - operand : operand;
}

static Times trigger_times(const Placing *placing, const Reach *reach, const Place *trigger, Times guarded) {
    Times times = reach_moves(reach, trigger, ANY_BUS) & times_between(placing->base, placing->unguarded_from, NEVER);
    BusSet buses = placing->board->network->guard_buses[placing->inverted];
    return guarded ? times | (reach_moves(reach, trigger, buses) & guarded) : times;
}

static Times operation_times(const Placing *placing, const Option *option, const Reach *reaches, Times guarded) {
    const Way *way = option->way;
    const Task *task = placing->task;
    Times times = way_times(placing->board, way, placing->base);
    if (task->exit)
        times &= ~board_busy(placing->board, ROW_UNSETTLED,
                             placing->base + placing->board->network->machine->delay_slots + 1);
    if (!task->input_count)
        times &= trigger_times(placing, reaches, way->trigger, guarded);
    for (int i = 0; i < task->input_count && times; i++) {
        const Reach *reach = &reaches[input_for(option, i)];
        const Place *port = &way->ports[way->operation->inputs[i]];
        times &= port == way->trigger ? trigger_times(placing, reach, port, guarded)
                                      : reach_presence(reach, port->first_cell, reach_moves(reach, port, ANY_BUS));
    }
    return times;
}

static bool reaches_memory(const Placing *placing, const Way *way) {
    const Task *task = placing->task;
    int memory = task->step ? task->step->access.memory : 0;
    return !task_has(task, OP_LOADS | OP_STORES) || placing->board->network->machine->units[way->unit].memory == memory;
}

static void add_option(Placing *placing, Option option) {
    if (option.times && placing->count < MAX_OPTIONS)
        placing->options[placing->count++] = option;
}

/* An operation with state, or with a channel, must always use the same unit. */
static void find_operation_options(Placing *placing, Times allowed) {
    const Task *task = placing->task;
    Reach reaches[MAX_OPERATION_INPUTS];
    for (int i = 0; i < MAX(task->input_count, 1); i++)
        reach_find(&reaches[i], placing->board, task->input_count ? task->inputs[i] : placing->board->zero,
                   placing->base);
    Times guarded = placing->guard && placing->unguarded_from > placing->base
                        ? guard_times(placing) & times_between(placing->base, 0, placing->unguarded_from - 1)
                        : 0;
    bool commutes = task_has(task, OP_COMMUTES) && task->inputs[0] != task->inputs[1];
    EACH_IN(Way, way, network_ways(placing->board->network, task->operation)) {
        for (int swapped = 0; swapped <= commutes && reaches_memory(placing, way); swapped++) {
            Option option = {way, NONE, swapped, 0};
            option.times = operation_times(placing, &option, reaches, guarded) & allowed;
            add_option(placing, option);
        }
        if (task_has(task, OP_EFFECT))
            break;
    }
}

/* Returns the value that it takes the port from, or NULL. */
static Value *claim_result(const Placing *placing, const Way *way, int output, int time) {
    Board *board = placing->board;
    int cell = way->ports[way->operation->outputs[output]].first_cell, start = time + way->operation->latencies[output];
    Stay *holder = board->holders[cell];
    bool is_last = board->period || start > board->last_busy[cell];
    if (holder && is_last)
        stay_close(board, holder);
    Value *value = placing->task->outputs[output];
    Stay *stay = stay_new(board, value, cell, start, start);
    if (is_last && value->now.pending && !board->network->place_of[cell]->relays)
        stay_open(board, stay);
    return holder && is_last ? holder->value : NULL;
}

static bool route_inputs(const Placing *placing, const Option *option, int time) {
    const Way *way = option->way;
    const Task *task = placing->task;
    MoveGuard guard = UNGUARDED;
    if (time < placing->unguarded_from) {
        guard = (MoveGuard){route_guard(placing, time), placing->inverted};
        if (guard.cell == NONE)
            return false;
    }
    Value *triggering = placing->board->zero;
    for (int i = 0; i < task->input_count; i++)
        if (&way->ports[way->operation->inputs[i]] == way->trigger)
            triggering = task->inputs[input_for(option, i)];
    Reach reach;
    reach_near(&reach, placing->board, triggering, placing->base);
    Transport *trigger = route_move(&reach, way->trigger->first_cell, time, guard);
    if (!trigger)
        return false;
    trigger->way = way;
    trigger->is_task = true;
    for (int i = 0; i < task->input_count; i++) {
        const Place *port = &way->ports[way->operation->inputs[i]];
        if (port == way->trigger)
            continue;
        reach_near(&reach, placing->board, task->inputs[input_for(option, i)], placing->base);
        if (!route_presence(&reach, port->first_cell, time))
            return false;
    }
    return true;
}

static bool secure_result(const Placing *placing, Value *value) {
    if (!value->now.pending)
        return true;
    if (!(placing->board->features & FEATURE_DEAD_RESULTS) && !register_of(placing->attempt, value, REGISTER_ANY))
        return keep(placing->attempt, value, REGISTER_ANY);
    return value->now.open_stays || keep(placing->attempt, value, REGISTER_ANY);
}

static bool commit_operation(const Placing *placing, const Option *option, int time) {
    const Task *task = placing->task;
    Value *displaced[MAX_OPERATION_OUTPUTS] = {0};
    if (!way_claim(placing->board, option->way, time))
        return false;
    for (int i = 0; i < task->output_count; i++)
        displaced[i] = claim_result(placing, option->way, i, time);
    if (!route_inputs(placing, option, time))
        return false;
    use_inputs(placing);
    for (int i = 0; i < task->output_count; i++)
        if ((displaced[i] && !secure(placing->attempt, displaced[i])) || !secure_result(placing, task->outputs[i]))
            return false;
    return true;
}

/* ---- Selects: one choice is in a register, and a guarded move writes the other over it ---- */

static Value *kept_choice(const Placing *placing, bool swapped) {
    return placing->task->inputs[!swapped];
}

static void add_select_option(Placing *placing, const Reach *reaches, Option option) {
    const Board *board = placing->board;
    const Place *file = board->network->place_of[option.cell];
    const Reach *kept = &reaches[!option.swapped], *moved = &reaches[option.swapped];
    option.times &= reach_moves(moved, file, board->network->guard_buses[option.swapped]) &
                    reach_presence(kept, option.cell, reach_moves(kept, file, ANY_BUS));
    if (!board->period)
        option.times &= times_between(placing->base, board->last_busy[option.cell], NEVER);
    else if (option.cell != pipeline_home(placing->attempt, kept->value, placing->task->outputs[0]))
        option.times &= ~board_busy(board, board->first_cell_row + option.cell, placing->base + 1);
    add_option(placing, option);
}

static int best_free_register(const Placing *placing, const Place *file, int time) {
    const Attempt *attempt = placing->attempt;
    const Board *board = placing->board;
    const Value *result = placing->task->outputs[0];
    int best = NONE, least = NEVER;
    for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++) {
        if (board->holders[cell] || !register_suits(attempt, result, cell, REGISTER_ANY) ||
            (board->period && cell_free_run(board, cell, time, 2) < 2))
            continue;
        int write = board->period ? time : MAX(time, board->last_busy[cell] + 1);
        int penalty = register_penalty(attempt, result, cell, write) + 2 * WAITING_COST * (write - time);
        if (penalty < least) {
            best = cell;
            least = penalty;
        }
    }
    return best;
}

static void find_select_options(Placing *placing, Times allowed) {
    Attempt *attempt = placing->attempt;
    Reach reaches[2];
    for (int i = 0; i < 2; i++)
        reach_find(&reaches[i], placing->board, placing->task->inputs[i], placing->base);
    allowed &= guard_times(placing);
    Value *result = placing->task->outputs[0];
    for (int swapped = 0; swapped < 2 && allowed; swapped++) {
        Value *kept = kept_choice(placing, swapped);
        Stay *stay = kept->now.pending == 1 ? register_of(attempt, kept, REGISTER_ANY) : NULL;
        int cell = stay && register_suits(attempt, result, stay->cell, REGISTER_ANY)
                       ? stay->cell
                       : pipeline_home(attempt, kept, result);
        if (cell != NONE)
            add_select_option(placing, reaches, (Option){NULL, cell, swapped, allowed});
    }
    EACH_IN(Place, file, placing->board->network->files) {
        int cell = allowed ? best_free_register(placing, file, first_time(placing->base, allowed)) : NONE;
        for (int swapped = 0; swapped < 2 && cell != NONE; swapped++)
            add_select_option(placing, reaches, (Option){NULL, cell, swapped, allowed});
    }
}

static bool route_guarded_choice(const Placing *placing, const Option *option, int time) {
    MoveGuard guard = {route_guard(placing, time), option->swapped};
    Reach reach;
    reach_near(&reach, placing->board, kept_choice(placing, !option->swapped), placing->base);
    return guard.cell != NONE && route_move(&reach, option->cell, time, guard);
}

/* The guarded move has only the one cycle, so it goes first, while the register is marked to keep it out. */
static Stay *route_choices(const Placing *placing, const Option *option, int time) {
    Board *board = placing->board;
    Value *kept = kept_choice(placing, option->swapped);
    int row = board->first_cell_row + option->cell;
    Reach reach;
    reach_near(&reach, board, kept, placing->base);
    bool is_there = reach_presence(&reach, option->cell, 0) & times_between(placing->base, time, time);
    Stay *before = is_there ? route_presence(&reach, option->cell, time) : NULL;
    if (before && before->is_fixed)
        return route_guarded_choice(placing, option, time) ? before : NULL;
    if (board_is_busy(board, row, time + 1))
        return NULL;
    board_mark(board, row, time + is_there, time + 1, true);
    if (!route_guarded_choice(placing, option, time))
        return NULL;
    if (is_there)
        return before;
    board_mark(board, row, time, time, false);
    reach_near(&reach, board, kept, placing->base);
    return route_presence(&reach, option->cell, time);
}

static bool commit_select(const Placing *placing, const Option *option, int time) {
    Board *board = placing->board;
    Value *result = placing->task->outputs[0];
    Stay *before = route_choices(placing, option, time);
    if (!before || (before->is_fixed && !pipeline_carried(placing->attempt, before, result, time)))
        return false;
    if (!before->is_fixed) {
        stay_close(board, before);
        SET(board, board->cost, board->cost + register_penalty(placing->attempt, result, option->cell, time));
        stay_open(board, stay_new(board, result, option->cell, time + 1, time + 1));
    }
    use_inputs(placing);
    return true;
}

/* ---- The choice ---- */

int ways_out_of_port(Board *board, const Stay *holder) {
    Reach reach;
    reach_near(&reach, board, holder->value, holder->start);
    Times times = 0;
    EACH_IN(Place, file, board->network->files)
        times |= !file->is_narrow || holder->value->is_flag ? reach_moves(&reach, file, ANY_BUS) : 0;
    return __builtin_popcountll(times);
}

/* In a pipeline a result's port is soon overwritten whatever happens, so it must always have a cycle in which to get
 * out. */
bool strands_a_result(Board *board) {
    for (int cell = board->network->file_cell_count; board->period && cell < board->network->cell_count; cell++)
        if (board->holders[cell] && !ways_out_of_port(board, board->holders[cell]))
            return true;
    return false;
}

static bool commit(const Placing *placing, const Option *option, int time) {
    placing->attempt->lacks_registers = false;
    return (option->way ? commit_operation(placing, option, time) : commit_select(placing, option, time)) &&
           !strands_a_result(placing->board);
}

static int latency_of(const Option *option) {
    return option->way && option->way->operation->operation->outputs ? option->way->operation->latencies[0] : 0;
}

/* The cost of the option at that time, or NEVER. It leaves the board as it was. */
static int try_option(const Placing *placing, Option *option, int time) {
    Board *board = placing->board;
    int mark = board->trail_length;
    int cost = commit(placing, option, time) ? board->cost + WAITING_COST * (time + latency_of(option)) : NEVER;
    board_undo(board, mark);
    option->times &= cost == NEVER && placing->attempt->lacks_registers ? 0 : ~times_between(placing->base, 0, time);
    return cost;
}

static bool choose_option(Placing *placing) {
    const Tactics *tactics = &placing->attempt->tactics;
    const Option *best = NULL;
    int least = NEVER, best_time = 0, deadline = NEVER;
    for (;;) {
        Times any = 0;
        for (int i = 0; i < placing->count; i++)
            any |= placing->options[i].times;
        int time = any ? first_time(placing->base, any) : NEVER;
        if (time > deadline || !any)
            break;
        for (int i = 0; i < placing->count; i++) {
            Option *option = &placing->options[i];
            int cost =
                option->times & times_between(placing->base, time, time) ? try_option(placing, option, time) : NEVER;
            cost += attempt_chance(placing->attempt, placing->task->index, i + 1, 8 * tactics->jitter);
            if (cost < least) {
                best = option;
                least = cost;
                best_time = time;
                deadline = MIN(deadline, time + (placing->task->exit ? 0 : tactics->patience));
            }
        }
    }
    placing->task->time = best ? best_time : NONE;
    return best && commit(placing, best, best_time);
}

/* Sets how the task keeps clear of the exits before it, and returns the first cycle that they allow. */
static int heed_exits(Placing *placing) {
    const Task *task = placing->task;
    const Departure *departures = placing->attempt->departures;
    placing->guard = task->guard;
    placing->inverted = task->inverted;
    placing->unguarded_from = task->guard ? NEVER : 0;
    if (!task->has_effect || !task->exits_before)
        return 0;
    const Task *last = placing->attempt->problem.flow->exits[task->exits_before - 1].task;
    int passed = task->guard ? task->step->excludes : 1;
    if (!(placing->board->features & FEATURE_DELAY_SLOTS) || last->guard->is_constant)
        passed = 0;
    if (passed && !task->guard) {
        placing->guard = last->guard;
        placing->inverted = !last->inverted;
        placing->unguarded_from = departures[task->exits_before - 1].time;
    }
    int first = passed < task->exits_before ? departures[task->exits_before - passed - 1].time : 0;
    return task->exit ? MAX(first, last->time + 1) : first;
}

bool place_task(Attempt *attempt, Task *task, int earliest, int latest) {
    Board *board = attempt->board;
    Placing placing = {attempt, board, task, .count = 0};
    int first = heed_exits(&placing);
    first = MAX(MAX(first, earliest), board->period ? 0 : board->horizon - LOOK_BACK);
    int last = MIN(latest, board->period ? first + board->period + LEAD : MAX(board->horizon, first) + LEAD);
    const Task *served = board->task;
    board->task = task;
    bool placed = false;
    for (; !placed && first <= last; first = placing.base + WINDOW - 1) {
        placing.base = MAX(first - LEAD - (board->period ? LEAD : 0), 0);
        placing.count = 0;
        Times allowed = times_between(placing.base, first, MIN(last, placing.base + WINDOW - 2));
        if (task->kind == TASK_SELECT)
            find_select_options(&placing, allowed);
        else
            find_operation_options(&placing, allowed);
        placed = choose_option(&placing);
    }
    board->task = served;
    return placed;
}
