/* leaving.c: places an exit. Everything that goes on past it must be in a register or a slot when the jump takes
 * effect: where the next block wants it, or else wherever it happens to be. */
#include "tta/attempt.h"

static Departure *departure_of(const Attempt *attempt, const Exit *exit) {
    return &attempt->departures[exit - attempt->problem.flow->exits];
}

/* ---- Room for the jump, which is placed last and would otherwise find the buses taken ---- */

void keep_room_for_jump(Attempt *attempt, const Exit *exit, int time) {
    Board *board = attempt->board;
    const Task *task = exit->task;
    if (!board->period) {
        board->horizon = MAX(board->horizon, time);
        board_settle(board);
    }
    const Way *way = network_ways(board->network, task->operation)->pdata[0];
    Value stand_in = {.is_constant = true, .constant = task->inputs[0]->is_constant ? task->inputs[0]->constant : 0};
    Reach reach;
    reach_find(&reach, board, CLONE(attempt->arena, Value, &stand_in), window_ending(time));
    MoveGuard guard = task->guard ? (MoveGuard){board->network->guards->first_cell, task->inverted} : UNGUARDED;
    int mark = board->trail_length;
    Transport *kept = route_move(&reach, way->trigger->first_cell, time, guard);
    if (!kept)
        board_undo(board, mark);
    departure_of(attempt, exit)->kept = kept;
    if (!board->period)
        board->horizon = 0; /* which is where the search for other tasks' cycles starts from */
    board_settle(board);
}

void give_back_room(Attempt *attempt, const Exit *exit) {
    Board *board = attempt->board;
    Transport *kept = departure_of(attempt, exit)->kept;
    if (!kept)
        return;
    transport_drop(board, kept);
    Features features = board->features;
    board->features |= FEATURE_DEAD_RESULTS;
    if (kept->from)
        value_prune(board, kept->from->value);
    board->features = features;
}

/* ---- Deliveries ---- */

static bool is_delivered(const Attempt *attempt, const Exit *exit, const Handover *handover) {
    return handover->variable == NONE || exit_delivers(attempt, exit);
}

static bool deliver_to_slots(Attempt *attempt, const Exit *exit) {
    EACH_HANDOVER(handover, exit)
        if (is_delivered(attempt, exit, handover) && handover->wanted.slot &&
            !store_surely(attempt, handover->value, slot_at(attempt, handover->wanted.slot)))
            return false;
    return true;
}

static Slot *own_slot(Attempt *attempt, const Handover *handover) {
    uint32_t address = attempt->problem.frame->slots[handover->variable];
    Slot *slot = address ? slot_at(attempt, address) : NULL;
    return slot && slot->content == handover->value ? slot : NULL;
}

/* A call spares only some registers, and of the slots only a variable's own. */
static bool save_from_call(Attempt *attempt, const Handover *handover) {
    Value *value = handover->value;
    if (value->is_constant || register_of(attempt, value, REGISTER_SAFE) || own_slot(attempt, handover))
        return true;
    if (value->now.open_stays && keep(attempt, value, REGISTER_SAFE)) {
        board_settle(attempt->board);
        return true;
    }
    return store_surely(attempt, value, slot_at(attempt, frame_slot(attempt->problem.frame, handover->variable)));
}

static void lock_those_in_place(Attempt *attempt, const Exit *exit) {
    EACH_HANDOVER(handover, exit) {
        int cell = is_delivered(attempt, exit, handover) ? handover->wanted.cell : NONE;
        const Stay *holder = cell == NONE ? NULL : attempt->board->holders[cell];
        if (cell != NONE)
            attempt->wanted_by[cell] = handover->value;
        if (holder && holder->value == handover->value)
            attempt->is_locked[cell] = true;
    }
}

/* Registers that are free come first, which frees others. What is left is cycles, and one is broken. */
static bool deliver_to_registers(Attempt *attempt, const Exit *exit) {
    lock_those_in_place(attempt, exit);
    for (bool forced = false, left = true; left;) {
        bool progressed = false;
        left = false;
        EACH_HANDOVER(handover, exit) {
            int cell = is_delivered(attempt, exit, handover) ? handover->wanted.cell : NONE;
            if (cell == NONE || attempt->is_locked[cell])
                continue;
            const Stay *holder = attempt->board->holders[cell];
            if (holder && holder->value != handover->value && (!forced || progressed)) {
                left = true;
                continue;
            }
            if (!keep_surely(attempt, handover->value, cell, REGISTER_ANY))
                return false;
            attempt->is_locked[cell] = progressed = true;
            if (!exit->clobbers)
                release_registers(attempt, handover->value);
        }
        forced = !progressed;
    }
    return true;
}

/* The open stay in which a value is left, if nothing is asked. */
static Stay *resting_place(const Attempt *attempt, const Exit *exit, const Value *value) {
    if (exit->clobbers)
        return register_of(attempt, value, REGISTER_SAFE);
    Stay *stay = attempt->board->holders[attempt->problem.network->return_cell];
    return stay && stay->value == value ? stay : register_of(attempt, value, REGISTER_ANY);
}

/* To keep one value may spill another, so this goes on until nothing moves. */
static bool keep_the_rest(Attempt *attempt, const Exit *exit) {
    for (int evictions = NONE; evictions != attempt->evictions;) {
        evictions = attempt->evictions;
        EACH_HANDOVER(handover, exit) {
            Value *value = handover->value;
            if (is_delivered(attempt, exit, handover))
                continue;
            if (exit->clobbers ? !save_from_call(attempt, handover)
                               : !value->is_constant && !value->now.slot && !resting_place(attempt, exit, value) &&
                                     !keep_surely(attempt, value, NONE, REGISTER_ANY))
                return false;
        }
    }
    return true;
}

/* ---- The state at the exit ---- */

typedef struct {
    Stay *stay;
    Slot *slot;
    bool needs_slot;
} Rest;

static Rest rest_of(Attempt *attempt, const Exit *exit, const Handover *handover) {
    if (is_delivered(attempt, exit, handover)) {
        Spot wanted = handover->wanted;
        return (Rest){wanted.cell == NONE ? NULL : attempt->board->holders[wanted.cell],
                      wanted.slot ? slot_at(attempt, wanted.slot) : NULL, wanted.slot};
    }
    if (handover->value->is_constant)
        return (Rest){0};
    Stay *stay = resting_place(attempt, exit, handover->value);
    Slot *slot = own_slot(attempt, handover);
    return (Rest){stay, slot || exit->clobbers ? slot : handover->value->now.slot, !stay};
}

/* The first cycle in which the next block could start. */
static int ready_time(Attempt *attempt, const Exit *exit) {
    int ready = 0, delay = attempt->problem.network->machine->delay_slots + 1;
    for (const Wait *wait = exit->task->waits; wait < exit->task->waits + exit->task->wait_count; wait++)
        if (wait->task->has_effect && !wait->is_control)
            ready = MAX(ready, wait->task->time + wait->latency + delay);
    EACH_HANDOVER(handover, exit) {
        Rest rest = rest_of(attempt, exit, handover);
        ready = MAX(ready, MAX(rest.stay ? rest.stay->start : 0, rest.needs_slot ? rest.slot->written + 1 : 0));
    }
    return ready;
}

static void record_spots(Attempt *attempt, const Exit *exit, Departure *departure) {
    Spot *spot = departure->spots = NEW_ARRAY(attempt->arena, Spot, exit->count);
    EACH_HANDOVER(handover, exit) {
        const Value *value = handover->value;
        Rest rest = rest_of(attempt, exit, handover);
        *spot = (Spot){.cell = rest.stay ? rest.stay->cell : NONE};
        if (rest.stay)
            stay_need(attempt->board, rest.stay, departure->time);
        if (rest.slot && rest.slot->written < departure->time) {
            rest.slot->needed_until = MAX(rest.slot->needed_until, departure->time);
            spot->slot = rest.slot->address;
        }
        if (value->is_constant && !is_delivered(attempt, exit, handover))
            *spot = (Spot){NONE, 0, true, value->constant, value->label};
        spot++;
    }
}

/* What is needed further on keeps one register. */
static void move_on(Attempt *attempt, const Exit *exit) {
    memset(attempt->is_locked, 0, attempt->problem.network->cell_count * sizeof(bool));
    EACH_HANDOVER(handover, exit) {
        Value *value = handover->value;
        value_used(attempt, value);
        const Stay *kept = value->is_constant ? NULL : resting_place(attempt, exit, value);
        for (Stay *stay = value->now.stays; stay && value->now.open_stays > (kept != NULL); stay = stay->next)
            if (stay != kept && (kept || value->is_constant))
                stay_close(attempt->board, stay);
    }
}

/* ---- The jump ---- */

static int free_return_address(Attempt *attempt) {
    Board *board = attempt->board;
    int cell = board->network->return_cell;
    if (board->holders[cell])
        stay_close(board, board->holders[cell]);
    return board->last_busy[cell];
}

static bool place_jump(Attempt *attempt, Exit *exit, Departure *departure) {
    Board *board = attempt->board;
    Task *task = exit->task;
    int delay_slots = board->network->machine->delay_slots, earliest = task_earliest(attempt, task);
    bool fills = board->features & FEATURE_DELAY_SLOTS;
    for (;;) {
        if (!gather_operands(attempt, task, earliest) || !keep_the_rest(attempt, exit))
            return false;
        earliest = MAX(earliest, ready_time(attempt, exit) - delay_slots - 1);
        earliest =
            MAX(earliest, MAX(exit->clobbers ? free_return_address(attempt) : 0, fills ? 0 : board->horizon - 1));
        if (place_somehow(attempt, task, earliest))
            break;
        if (!evict_any(attempt))
            return false;
    }
    for (int slot = 1; !fills && slot <= delay_slots; slot++)
        board_close_cycle(board, task->time + slot);
    if (task->exits_before && (task->guard && !task->step->excludes))
        earliest = MAX(earliest, departure[-1].time);
    departure->has_jump = true;
    departure->ideal_jump = earliest;
    departure->time = task->time + delay_slots + 1;
    return true;
}

static bool fall_through(Attempt *attempt, Exit *exit, Departure *departure) {
    if (!keep_the_rest(attempt, exit))
        return false;
    departure->time = MAX(ready_time(attempt, exit), exit->task->exits_before ? departure[-1].time : 0);
    while (board_is_busy(attempt->board, ROW_UNSETTLED, departure->time))
        departure->time++;
    return true;
}

bool place_exit(Attempt *attempt, Exit *exit) {
    Departure *departure = departure_of(attempt, exit);
    bool jumps = !exit->falls_through && exit->step->kind != STEP_STOP;
    protect_operands(exit->task, 1);
    if (!deliver_to_slots(attempt, exit) || (exit->clobbers && !keep_the_rest(attempt, exit)) ||
        !deliver_to_registers(attempt, exit) || !keep_the_rest(attempt, exit))
        return false;
    give_back_room(attempt, exit);
    if (!(jumps ? place_jump(attempt, exit, departure) : fall_through(attempt, exit, departure)))
        return false;
    protect_operands(exit->task, -1);
    record_spots(attempt, exit, departure);
    board_mark(attempt->board, ROW_EXIT, departure->time, departure->time, true);
    move_on(attempt, exit);
    return true;
}

/* ---- The score ---- */

int spot_distance(Spot from, Spot to) {
    int moves = 0;
    if (to.slot && to.slot != from.slot)
        moves += 2;
    if (to.cell != NONE && to.cell != from.cell)
        moves++;
    return moves && from.cell == NONE && from.slot ? moves + 2 : moves;
}

/* What the state in which the block is left will cost afterwards. */
static double cycles_after(const Attempt *attempt, const Exit *exit, const Departure *departure) {
    const Machine *machine = attempt->problem.network->machine;
    int moves = 0;
    double loads = 0;
    for (int i = 0; i < exit->count; i++) {
        const Handover *handover = &exit->handovers[i];
        Spot spot = departure->spots[i];
        if (exit->has_wishes && handover->variable != NONE)
            moves += spot_distance(spot, handover->wanted);
        else if (spot.cell == NONE && spot.slot)
            loads += 16.0 / (16 + handover->distance);
    }
    bool needs_jump = moves && exit->task->guard;
    return loads + MAX((double)moves / MIN(machine->bus_count, 2), needs_jump * (machine->delay_slots + 1));
}

void score_attempt(Attempt *attempt) {
    const Dataflow *flow = attempt->problem.flow;
    /* Ties go to fewer moves, and to shorter code. */
    attempt->score = 1e-4 * attempt->board->cost + 0.01 * attempt->departures[flow->exit_count - 1].time;
    for (int i = 0; i < flow->exit_count; i++) {
        const Departure *departure = &attempt->departures[i];
        attempt->score += flow->exits[i].chance * (departure->time + cycles_after(attempt, &flow->exits[i], departure));
    }
}
