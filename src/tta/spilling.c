/* spilling.c: makes room when registers run out. A store goes into the first gap after its value is made, which frees
 * the register from then on; a load goes just before its use, and is usually bypassed. */
#include "tta/attempt.h"

/* Tasks until its next use, from which a value may be spilled before its register is needed. */
enum { SPILL_AHEAD_DISTANCE = 10 };

Slot *slot_at(Attempt *attempt, uint32_t address) {
    Slot *slot = g_hash_table_lookup(attempt->slots, GUINT_TO_POINTER(address));
    if (!slot) {
        slot = CLONE(attempt->arena, Slot, (&(Slot){address, NULL, NONE, 0}));
        g_hash_table_insert(attempt->slots, GUINT_TO_POINTER(address), slot);
    }
    return slot;
}

static bool is_vacant(const Slot *slot) {
    return !slot->content || !slot->content->now.pending;
}

/* The slot of the variable that it will leave the block in saves a copy later. */
static Slot *choose_slot(Attempt *attempt, const Value *value, int time) {
    const Problem *problem = &attempt->problem;
    Slot *slot = value->now.variable == NONE ? NULL : slot_at(attempt, frame_slot(problem->frame, value->now.variable));
    if (slot && is_vacant(slot))
        return slot;
    for (guint i = 0;; i++) {
        slot = slot_at(attempt, frame_spare(problem->frame, i, problem->flow->block->frequency));
        if (is_vacant(slot) && (slot->needed_until <= time || i >= 32))
            return slot;
    }
}

static Task *slot_task(Attempt *attempt, const Slot *slot, Value *value, bool stores) {
    Value address = {.is_constant = true, .constant = slot->address, .now.pending = 1};
    Task task = {.kind = TASK_OPERATE,
                 .index = attempt->board->task->index,
                 .operation = &base_operations[stores ? OPCODE_ST32 : OPCODE_LD32],
                 .inputs = {CLONE(attempt->arena, Value, &address), value},
                 .outputs = {value},
                 .input_count = 1 + stores,
                 .output_count = !stores,
                 .served = attempt->board->task->step ? attempt->board->task->step : attempt->board->task->served};
    return CLONE(attempt->arena, Task, &task);
}

static int first_stay(const Value *value) {
    int first = value->is_constant ? 0 : NEVER;
    for (const Stay *stay = value->now.stays; stay && first; stay = stay->next)
        first = stay->is_dropped ? first : MIN(first, stay->start);
    return first;
}

static bool store(Attempt *attempt, Value *value, Slot *slot, bool may_evict) {
    Task *task = slot_task(attempt, slot, value, true);
    int earliest = MAX(slot->written + 1, slot->needed_until);
    if (value->now.open_stays)
        earliest = MAX(earliest, first_stay(value));
    value->now.pending++;
    if (!(may_evict ? place_surely(attempt, task, earliest) : place_somehow(attempt, task, earliest))) {
        value->now.pending--;
        return false;
    }
    board_settle(attempt->board);
    slot->content = value;
    slot->written = task->time;
    if (!value->now.slot)
        value->now.slot = slot;
    attempt->spills++;
    return true;
}

void release_registers(Attempt *attempt, Value *value) {
    for (Stay *stay = value->now.stays; stay; stay = stay->next)
        if (!attempt->is_locked[stay->cell])
            stay_close(attempt->board, stay);
    value_prune(attempt->board, value);
}

static bool is_safe_elsewhere(const Attempt *attempt, const Value *value) {
    for (const Stay *stay = value->now.stays; stay && value->now.open_stays > 1; stay = stay->next)
        if (stay->is_open && attempt->is_locked[stay->cell])
            return true;
    return value->is_constant || value->now.slot;
}

static bool spill(Attempt *attempt, Value *value) {
    if (!is_safe_elsewhere(attempt, value) &&
        !store(attempt, value, choose_slot(attempt, value, first_stay(value)), false))
        return false;
    release_registers(attempt, value);
    attempt->evictions++;
    board_settle(attempt->board);
    return true;
}

/* A value that need not be stored counts as further off. */
static int eviction_merit(const Attempt *attempt, Value *value) {
    int distance = next_use(attempt, value);
    return is_safe_elsewhere(attempt, value) ? 2 * distance + 2 : distance;
}

/* Spills the value that is needed last, of those whose merit is at least `least`. */
static bool evict(Attempt *attempt, int least, bool from_ports) {
    const Board *board = attempt->board;
    const Network *network = board->network;
    bool *tried = NULL;
    for (;;) {
        int victim = NONE, most = least - 1;
        for (int cell = 0; cell < (from_ports ? network->cell_count : network->file_cell_count); cell++) {
            const Stay *holder = board->holders[cell];
            if (!holder || holder->value->now.protection || attempt->is_locked[cell] || (tried && tried[cell]) ||
                cell == network->return_cell || (!from_ports && !network->is_general[cell]))
                continue;
            int merit = eviction_merit(attempt, holder->value);
            if (merit > most) {
                victim = cell;
                most = merit;
            }
        }
        if (victim == NONE || spill(attempt, board->holders[victim]->value))
            return victim != NONE;
        tried = tried ? tried : NEW_ARRAY(attempt->arena, bool, network->cell_count);
        tried[victim] = true;
    }
}

bool evict_any(Attempt *attempt) {
    return evict(attempt, 0, true);
}

void spill_ahead(Attempt *attempt) {
    const Network *network = attempt->problem.network;
    int free = 0;
    for (int cell = 0; cell < network->file_cell_count && free < attempt->tactics.reserve; cell++)
        free += network->is_general[cell] && !attempt->board->holders[cell];
    const Task *task = attempt->board->task;
    while (!task->exit && free++ < attempt->tactics.reserve && evict(attempt, SPILL_AHEAD_DISTANCE, false)) {
    }
}

bool reload(Attempt *attempt, Value *value, int time, bool may_evict) {
    if (value->is_constant || value->now.open_stays || value->now.is_fixed)
        return true;
    Slot *slot = value->now.slot;
    if (!slot)
        return false;
    Task *task = slot_task(attempt, slot, value, false);
    int lead = network_latency(attempt->problem.network, task->operation, 0) + MIN(attempt->tactics.slack, 2);
    int earliest = MAX(slot->written + 1, time - lead);
    while (!place_task(attempt, task, earliest, NEVER))
        if (!may_evict || !evict_any(attempt))
            return false;
    board_settle(attempt->board);
    slot->needed_until = MAX(slot->needed_until, task->time);
    attempt->reloads++;
    return true;
}

bool vacate(Attempt *attempt, int cell) {
    Board *board = attempt->board;
    bool was_locked = attempt->is_locked[cell];
    RegisterNeed need = board->network->is_guard[cell] ? REGISTER_GENERAL : REGISTER_ANY;
    while (board->holders[cell]) {
        Stay *holder = board->holders[cell];
        Value *value = holder->value;
        bool is_needed = value->now.open_stays == 1 && !value->is_constant && (!value->now.slot || value->now.uses);
        attempt->is_locked[cell] = true;
        bool moved = !is_needed || keep(attempt, value, need);
        attempt->is_locked[cell] = was_locked;
        if (moved) {
            stay_close(board, holder);
            value_prune(board, value);
            attempt->evictions++;
        } else if (!evict_any(attempt) && (!spill(attempt, value) || board->holders[cell])) {
            return false;
        }
    }
    board_settle(board);
    return true;
}

/* Leaves a guard register that holds the value, or is free for it. */
static bool make_guard_room(Attempt *attempt, const Value *guard) {
    const Network *network = attempt->problem.network;
    const Place *file = network->guards;
    int victim = NONE, furthest = -1;
    for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++) {
        const Stay *holder = attempt->board->holders[cell];
        if (network->is_guard[cell] && (!holder || holder->value == guard))
            return true;
        int distance = network->is_guard[cell] && !attempt->is_locked[cell] ? next_use(attempt, holder->value) : -1;
        if (distance > furthest) {
            victim = cell;
            furthest = distance;
        }
    }
    return victim != NONE && vacate(attempt, victim);
}

/* The task's inputs and its guard. Returns how many. */
static int operands_of(const Task *task, Value **operands) {
    memcpy(operands, task->inputs, task->input_count * sizeof(Value *));
    operands[task->input_count] = task->guard;
    return task->input_count + (task->guard != NULL);
}

void protect_operands(const Task *task, int change) {
    Value *operands[MAX_OPERATION_INPUTS + 1];
    for (int i = operands_of(task, operands); i-- > 0;)
        operands[i]->now.protection += change;
}

bool gather_operands(Attempt *attempt, const Task *task, int time) {
    if (task->guard && !(make_guard_room(attempt, task->guard) && reload(attempt, task->guard, time - 1, true) &&
                         make_guard_room(attempt, task->guard)))
        return false;
    for (int i = 0; i < task->input_count; i++)
        if (!reload(attempt, task->inputs[i], time, true))
            return false;
    return true;
}

/* On a sparse machine, an operand may be in the very register that another must pass through. */
static bool spill_operands(Attempt *attempt, const Task *task) {
    Value *operands[MAX_OPERATION_INPUTS + 1];
    for (int i = operands_of(task, operands); i-- > 0;)
        if (operands[i]->now.open_stays && !spill(attempt, operands[i]))
            return false;
    return true;
}

/* Puts the value in a free register that one move on `buses` can read, unless it is in one. */
static void stage(Attempt *attempt, Value *value, BusSet buses) {
    const Board *board = attempt->board;
    int free = NONE;
    for (int cell = 0; cell < board->network->file_cell_count; cell++) {
        if (!board->network->is_general[cell] || !(board->network->place_of[cell]->buses_out & buses))
            continue;
        if (board->holders[cell] && board->holders[cell]->value == value)
            return;
        free = board->holders[cell] ? free : cell;
    }
    if (free != NONE)
        keep_in(attempt, value, free);
}

/* The buses on which one of the task's inputs could make its last move. */
static BusSet buses_for(const Network *network, const Task *task, int input) {
    BusSet guarded = network->guard_buses[0] & network->guard_buses[1];
    if (task->kind == TASK_SELECT) {
        BusSet buses = 0;
        EACH_IN(Place, file, network->files)
            buses = buses || file->is_narrow ? buses : file->buses_in & guarded;
        return buses;
    }
    const Way *way = network_ways(network, task->operation)->pdata[0];
    const Place *port = &way->ports[way->operation->inputs[input]];
    return port->buses_in & (task->guard && port == way->trigger ? guarded : ANY_BUS);
}

/* Routes that are made together can get in each other's way in every cycle, as when two need the one immediate
 * register. Made one at a time, they cannot. */
static bool place_staged(Attempt *attempt, Task *task, int earliest) {
    Board *board = attempt->board;
    const Network *network = board->network;
    board_settle(board);
    board->is_wary = true;
    for (int i = 0; i < task->input_count; i++)
        stage(attempt, task->inputs[i], buses_for(network, task, i));
    const Place *guards = network->guards;
    for (int cell = guards->first_cell;
         task->guard && guards->read_count && cell < guards->first_cell + guards->cell_count; cell++)
        if (network->is_guard[cell] &&
            (board->holders[cell] ? board->holders[cell]->value == task->guard : !!keep_in(attempt, task->guard, cell)))
            break;
    bool placed = place_task(attempt, task, earliest, NEVER);
    board->is_wary = false;
    if (!placed) {
        board_undo(board, 0);
        return false;
    }
    Value *operands[MAX_OPERATION_INPUTS + 1];
    for (int i = operands_of(task, operands); i-- > 0;)
        if (operands[i]->is_constant)
            release_registers(attempt, operands[i]);
    return true;
}

bool place_somehow(Attempt *attempt, Task *task, int earliest) {
    return place_task(attempt, task, earliest, NEVER) ||
           ((!attempt->lacks_registers || attempt->board->network->is_sparse) && place_staged(attempt, task, earliest));
}

bool place_surely(Attempt *attempt, Task *task, int earliest) {
    protect_operands(task, 1);
    bool placed = false;
    for (int fresh_starts = 0; !placed && fresh_starts < 2;) {
        placed = gather_operands(attempt, task, earliest) && place_somehow(attempt, task, earliest);
        if (!placed && !evict_any(attempt))
            fresh_starts += spill_operands(attempt, task) ? 1 : 2;
    }
    protect_operands(task, -1);
    board_settle(attempt->board);
    return placed;
}

Stay *keep_surely(Attempt *attempt, Value *value, int cell, RegisterNeed need) {
    value->now.protection++;
    int time = cell == NONE ? 0 : attempt->board->last_busy[cell];
    Stay *stay = NULL;
    while (!stay && reload(attempt, value, time, true)) {
        stay = cell == NONE ? register_of(attempt, value, need) : attempt->board->holders[cell];
        if (stay && stay->value != value && !vacate(attempt, cell))
            break;
        if (!stay || stay->value != value)
            stay = cell == NONE ? keep(attempt, value, need) : keep_in(attempt, value, cell);
        if (!stay && !evict_any(attempt))
            break;
    }
    value->now.protection--;
    board_settle(attempt->board);
    return stay && stay->value == value ? stay : NULL;
}

/* What the slot held may be needed still, and then goes to a register, from which it can be spilled elsewhere. */
bool store_surely(Attempt *attempt, Value *value, Slot *slot) {
    if (slot->content == value)
        return true;
    Value *before = is_vacant(slot) ? NULL : slot->content;
    if (before && before->now.slot == slot) {
        if (!reload(attempt, before, 0, true))
            return false;
        before->now.slot = NULL;
    }
    slot->content = attempt->board->zero; /* so that nothing is spilled to it meanwhile */
    return store(attempt, value, slot, true);
}
