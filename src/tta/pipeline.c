/* pipeline.c: modulo scheduling, on a board whose rows wrap round.
 *
 * All of a trip is done by the time that its jump takes effect, and its effects lie in its last period. The earlier
 * stages of later trips have by then run on speculation, and are just abandoned. So there is a prologue but no
 * epilogue, and the number of trips need not be known. A value that must outlast a period moves to another register.
 *
 * An attempt that fails learns from it: what must start later, or how much longer a trip must be. */
#include "tta/pipeline.h"

enum { MAX_TASKS = 700, MAX_PERIOD = 400, MAX_STAGES = 8, TRIES_TO_LEARN = 5 };

/* `to`, in a trip `rounds` later, comes at least `latency` cycles after `from`. */
typedef struct {
    Task *from, *to;
    int latency, rounds;
    bool is_memory;
} Recurrence;

/* A variable that changes from trip to trip. */
typedef struct {
    Value *current, *next;
    int cell;
    int exit_uses; /* of `current` */
    bool is_done;  /* in this attempt */
    int floor;     /* the first cycle in which a trip may read it */
    Stay *home;    /* in this attempt */
} Carried;

typedef struct Pipeline {
    const Problem *problem;
    const Exit *back;
    GArray *carried, *recurrences;
    int period, length;
    int needed;            /* the length that this attempt has shown a trip to need */
    bool is_spoiled;       /* this attempt goes on only to learn more */
    int *floors, *urgency; /* by task */
} Pipeline;

#define EACH_CARRIED(item, pipeline)                                                                                   \
    for (Carried *item = (Carried *)(pipeline)->carried->data;                                                         \
         item < (Carried *)(pipeline)->carried->data + (pipeline)->carried->len; item++)

const Exit *loop_exit(const Dataflow *flow) {
    const Exit *exit = &flow->exits[MAX(flow->exit_count - 2, 0)];
    return exit->task->guard && exit->step->targets[0] == flow->block ? exit : NULL;
}

/* ---- What goes round ---- */

static void add_register_recurrences(const Dataflow *flow, const Value *current, const Value *next, GArray *found) {
    EACH_IN(Task, user, flow->tasks) {
        bool uses = user->guard == current;
        for (int i = 0; i < user->input_count; i++)
            uses |= user->inputs[i] == current;
        if (uses)
            g_array_append_vals(
                found,
                &(Recurrence){next->producer, user, next->latency + (next->producer->kind != TASK_SELECT), 1, false},
                1);
    }
}

/* A store comes in the last period of its trip, so only a later trip's load could pass it. */
static void add_memory_recurrences(const Dataflow *flow, Task *store, GArray *found) {
    EACH_IN(Task, load, flow->tasks) {
        if (!task_has(load, OP_LOADS) || load->step->access.is_constant)
            continue;
        int rounds = 1;
        while (rounds < MAX_STAGES && !store->step->access.is_volatile &&
               !may_overlap(flow->addresses, store->position, load->position, rounds))
            rounds++;
        if (rounds < MAX_STAGES)
            g_array_append_vals(found, &(Recurrence){store, load, 1, rounds, true}, 1);
    }
}

static GArray *find_recurrences(Arena *arena, const Dataflow *flow, const Exit *back) {
    GArray *found = arena_array(arena, sizeof(Recurrence));
    for (int i = 0; i < back->count; i++)
        if (back->handovers[i].value->producer)
            add_register_recurrences(flow, flow->entries[i], back->handovers[i].value, found);
    EACH_IN(Task, task, flow->tasks)
        if (task_has(task, OP_STORES))
            add_memory_recurrences(flow, task, found);
    return found;
}

static int reset_heights(const Problem *problem) {
    EACH_IN(Task, task, problem->flow->tasks)
        task->height = task->exit ? problem->network->machine->delay_slots + 1 : 1;
    return dataflow_raise_heights(problem->flow);
}

/* Counts what later trips wait for, too. Returns the greatest, or NONE if a recurrence is longer than the period. */
static int set_heights(const Problem *problem, const GArray *recurrences, int period) {
    int greatest = reset_heights(problem);
    for (int pass = 0; pass < 24; pass++) {
        bool raised = false;
        for (guint i = 0; i < recurrences->len; i++) {
            const Recurrence *edge = &g_array_index(recurrences, Recurrence, i);
            int height = edge->to->height + edge->latency - edge->rounds * period;
            raised |= height > edge->from->height;
            edge->from->height = MAX(edge->from->height, height);
        }
        if (!raised)
            return greatest;
        greatest = dataflow_raise_heights(problem->flow);
    }
    return NONE;
}

/* ---- Bounds ---- */

static void raise_bound(TripBound *bound, double cycles, const char *cause) {
    if ((int)ceil(cycles - 1e-6) > bound->cycles)
        *bound = (TripBound){(int)ceil(cycles - 1e-6), cause};
}

static void bound_by_units(Arena *arena, const Problem *problem, TripBound *bound) {
    const Machine *machine = problem->network->machine;
    double busy[MAX_UNITS] = {0};
    int moves = 0;
    EACH_IN(Task, task, problem->flow->tasks) {
        moves += task->kind == TASK_OPERATE ? MAX(task->input_count, 1) : task->guard != NULL;
        const GPtrArray *ways = task->kind == TASK_OPERATE ? network_ways(problem->network, task->operation) : NULL;
        for (guint i = 0; ways && i < ways->len; i++) {
            const Way *way = ways->pdata[i];
            busy[way->unit] += (double)way->operation->interval / ways->len;
        }
    }
    for (int unit = 0; unit < machine->unit_count; unit++)
        raise_bound(bound, busy[unit], arena_printf(arena, "the unit '%s'", machine->units[unit].name));
    raise_bound(bound, 0.85 * moves / machine->bus_count, "the buses");
}

static int shortest_period(const Problem *problem, const GArray *recurrences, int least) {
    int most = MAX(reset_heights(problem) + 2, least);
    while (least < most) {
        int middle = (least + most) / 2;
        if (set_heights(problem, recurrences, middle) == NONE)
            least = middle + 1;
        else
            most = middle;
    }
    reset_heights(problem);
    return least;
}

static TripBound find_bound(Arena *arena, const Problem *problem, const GArray *recurrences) {
    TripBound bound = {problem->network->machine->delay_slots + 1, "the jump and its delay slots"};
    bound_by_units(arena, problem, &bound);
    if (recurrences)
        raise_bound(&bound, shortest_period(problem, recurrences, bound.cycles),
                    "values that each trip passes to the next");
    return bound;
}

TripBound trip_bound(Arena *arena, const Problem *problem) {
    const Exit *back = loop_exit(problem->flow);
    bool is_small = problem->flow->tasks->len <= MAX_TASKS;
    return find_bound(arena, problem, back && is_small ? find_recurrences(arena, problem->flow, back) : NULL);
}

/* ---- Carrying variables round ---- */

/* A task that found no room goes earlier in the next order, with all that it waits for. */
static void hurry(Pipeline *pipeline, const Task *late) {
    pipeline->urgency[late->index] += 2;
    for (int i = late->index; i >= 0; i--) {
        const Task *task = pipeline->problem->flow->tasks->pdata[i];
        for (const Wait *wait = task->waits; wait < task->waits + task->wait_count; wait++) {
            int *urgency = &pipeline->urgency[wait->task->index];
            *urgency = MAX(*urgency, task->height + pipeline->urgency[i] - wait->task->height);
        }
    }
}

int pipeline_home(const Attempt *attempt, const Value *current, const Value *next) {
    if (attempt->pipeline)
        EACH_CARRIED(carried, attempt->pipeline)
            if (carried->current == current && carried->next == next && carried->home->is_elastic)
                return carried->cell;
    return NONE;
}

static Stay *fixed_stay(Board *board, Value *value, int cell, int start, int end) {
    Stay stay = {value, cell, start, end, NONE, .is_fixed = true, .next = value->now.stays};
    SET(board, value->now.stays, CLONE(board->arena, Stay, &stay));
    SET(board, value->now.is_fixed, true);
    return value->now.stays;
}

bool pipeline_carried(Attempt *attempt, Stay *home, Value *next, int time) {
    Board *board = attempt->board;
    if (time < home->end || !(stay_times(board, home, time) & 1))
        return false;
    SET(board, home->is_elastic, false);
    SET(board, home->start, MAX(time + 1 - board->period, 0));
    SET(board, home->end, time);
    fixed_stay(board, next, home->cell, time + 1, time + board->period);
    return true;
}

static bool carry_at(Attempt *attempt, Carried *carried, int base, int time) {
    Board *board = attempt->board;
    int mark = board->trail_length;
    Reach reach;
    reach_find(&reach, board, carried->next, base);
    if (route_move(&reach, carried->cell, time, UNGUARDED) &&
        pipeline_carried(attempt, carried->home, carried->next, time)) {
        /* Its own register now holds it for a period, and any other that it was given may not be needed. */
        release_registers(attempt, carried->next);
        if (!strands_a_result(board))
            return true;
    }
    board_undo(board, mark);
    return false;
}

/* As late as can be if the current value has readers still to come, and otherwise as early. */
static void carry_between(Attempt *attempt, Carried *carried, int first, int last) {
    Board *board = attempt->board;
    bool late = carried->current->now.pending && last - first < WINDOW / 2;
    for (int base = MAX(first - 24, 0); carried->home->is_elastic && base <= last; base += WINDOW / 2) {
        Reach reach;
        reach_find(&reach, board, carried->next, base);
        Times times = reach_moves(&reach, board->network->place_of[carried->cell], ANY_BUS) &
                      times_between(base, first, MIN(last, base + WINDOW - 2));
        for (int time; times; times &= ~times_between(base, time, time)) {
            time = late ? last_time(base, times) : first_time(base, times);
            if (carry_at(attempt, carried, base, time))
                return;
        }
    }
}

/* Writes the next value over the current one, after that has been read and within a period of its first reading. */
static void carry(Attempt *attempt, Carried *carried) {
    Board *board = attempt->board;
    Pipeline *pipeline = attempt->pipeline;
    const Stay *home = carried->home;
    const Task *producer = carried->next->producer;
    int made = producer ? producer->time + carried->next->latency : 0, first = MAX(made, MAX(home->end, home->start));
    int deadline = home->end < home->start ? first + board->period - 1 : home->start + board->period - 1;
    carry_between(attempt, carried, first, MIN(deadline, MAX(pipeline->length - 1, first)));
    if (home->is_elastic) {
        carried->floor = MAX(carried->floor, home->start + MAX(first - deadline, 0));
        if (producer)
            hurry(pipeline, producer);
        pipeline->is_spoiled = true;
        return;
    }
    value_used(attempt, carried->next);
}

/* A variable is carried once its next value is made and, unless `all`, its readers are placed. */
static void carry_those_ready(Attempt *attempt, bool all) {
    EACH_CARRIED(carried, attempt->pipeline) {
        const Task *producer = carried->next->producer;
        bool is_made = !producer || producer->time != NONE;
        if (carried->is_done || !is_made ||
            !(all || carried->current->now.pending <= carried->exit_uses || !carried->home->is_elastic))
            continue;
        carried->is_done = true;
        carry(attempt, carried);
    }
}

static void fix_registers(Attempt *attempt) {
    Board *board = attempt->board;
    const Problem *problem = &attempt->problem;
    for (int i = 0; i < problem->flow->live->count; i++) {
        int cell = problem->entry[i].cell;
        if (cell == NONE)
            continue;
        board_mark(board, board->first_cell_row + cell, 0, board->period - 1, true);
        fixed_stay(board, problem->flow->entries[i], cell, 0, NEVER);
    }
    EACH_CARRIED(carried, attempt->pipeline) {
        carried->home = carried->current->now.stays;
        carried->is_done = false;
        carried->home->is_elastic = true;
        carried->home->start = carried->home->needed_until = carried->floor;
        carried->home->end = carried->floor - 1;
    }
}

/* ---- Exits ---- */

static int hold_in_register(Attempt *attempt, Value *value, int time) {
    Board *board = attempt->board;
    const Network *network = board->network;
    Reach reach;
    reach_find(&reach, board, value, window_ending(time));
    Times now = times_between(reach.base, time, time);
    for (const Origin *origin = reach.origins; origin < reach.origins + reach.count; origin++) {
        const Place *file = origin->place;
        if (!(origin->times & now) || (file->kind != PLACE_REGISTERS && file->kind != PLACE_RETURN_ADDRESS))
            continue;
        if (origin->stay) {
            stay_need(board, origin->stay, time);
            return origin->stay->cell;
        }
        for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++)
            if (reach_presence(&reach, cell, origin->writes) & now && (network->is_general[cell] || value->is_flag))
                return route_presence(&reach, cell, time) ? cell : NONE;
    }
    return NONE;
}

static bool hold_handovers(Attempt *attempt, const Exit *exit, Departure *departure) {
    Spot *spot = departure->spots = NEW_ARRAY(attempt->arena, Spot, exit->count);
    EACH_HANDOVER(handover, exit) {
        Value *value = handover->value;
        *spot = (Spot){NONE, value->now.slot ? value->now.slot->address : 0, value->is_constant, value->constant,
                       value->label};
        if (!value->is_constant && (value->now.is_fixed || !spot->slot)) {
            spot->cell = hold_in_register(attempt, value, departure->time);
            if (spot->cell == NONE)
                return false;
        }
        spot++;
    }
    EACH_HANDOVER(handover, exit)
        value_used(attempt, handover->value);
    return true;
}

static bool jump_between(Attempt *attempt, const Exit *exit, int first, int last) {
    Board *board = attempt->board;
    Task *task = exit->task;
    Departure *departure = &attempt->departures[task->exits_before];
    departure->has_jump = true;
    for (int mark = board->trail_length; first <= last && place_task(attempt, task, first, last);
         first = task->time + 1) {
        departure->time = task->time + board->network->machine->delay_slots + 1;
        board_mark(board, ROW_EXIT, departure->time, departure->time, true);
        if (exit == attempt->pipeline->back || hold_handovers(attempt, exit, departure))
            return true;
        board_undo(board, mark);
    }
    return false;
}

static bool place_loop_exit(Attempt *attempt, const Exit *exit) {
    Pipeline *pipeline = attempt->pipeline;
    int last = pipeline->length - attempt->problem.network->machine->delay_slots - 1;
    Departure *departure = &attempt->departures[exit->task->exits_before];
    if (exit > pipeline->back) {
        departure->time = pipeline->length;
        return hold_handovers(attempt, exit, departure);
    }
    int earliest = task_earliest(attempt, exit->task);
    if (exit < pipeline->back && jump_between(attempt, exit, earliest, last - 1))
        return true;
    if (exit == pipeline->back && earliest <= last) {
        give_back_room(attempt, exit);
        departure->spots = (Spot *)attempt->problem.entry;
        if (jump_between(attempt, exit, last, last))
            return true;
    }
    pipeline->needed = MAX(pipeline->needed, MAX(earliest + exit->task->height, pipeline->length + 1));
    return false;
}

/* ---- One attempt ---- */

static int recurrence_floor(const Pipeline *pipeline, const Task *task) {
    int floor = pipeline->floors[task->index];
    for (guint i = 0; task_has(task, OP_LOADS) && i < pipeline->recurrences->len; i++) {
        const Recurrence *edge = &g_array_index(pipeline->recurrences, Recurrence, i);
        if (edge->is_memory && edge->to == task && edge->from->time != NONE)
            floor = MAX(floor, edge->from->time + edge->latency - edge->rounds * pipeline->period);
    }
    EACH_CARRIED(carried, pipeline)
        for (int i = 0; i < task->input_count; i++)
            floor = task->inputs[i] == carried->current ? MAX(floor, carried->floor) : floor;
    return floor;
}

static void hold_back_later_loads(Pipeline *pipeline, const Task *store) {
    for (guint i = 0; task_has(store, OP_STORES) && i < pipeline->recurrences->len; i++) {
        const Recurrence *edge = &g_array_index(pipeline->recurrences, Recurrence, i);
        int floor = store->time + edge->latency - edge->rounds * pipeline->period;
        if (edge->from == store && edge->to->time != NONE && edge->to->time < floor) {
            pipeline->floors[edge->to->index] = floor;
            pipeline->is_spoiled = true;
        }
    }
}

/* What the loop only reads may be in memory, and is loaded for each use. */
static bool load_operands(Attempt *attempt, const Task *task, int time) {
    bool loaded = !task->guard || reload(attempt, task->guard, time - 1, false);
    for (int i = 0; i < task->input_count && loaded; i++)
        loaded = reload(attempt, task->inputs[i], time, false);
    return loaded;
}

/* A result that is about to be overwritten gets its register while there is a bus to take it there. */
static void keep_fleeting_results(Attempt *attempt) {
    Board *board = attempt->board;
    for (int cell = board->network->file_cell_count; cell < board->network->cell_count; cell++) {
        Stay *holder = board->holders[cell];
        if (!holder || holder->value->now.protection || ways_out_of_port(board, holder) > attempt->tactics.reserve)
            continue;
        int mark = board->trail_length;
        stay_close(board, holder);
        if (!keep(attempt, holder->value, REGISTER_ANY) || strands_a_result(board))
            board_undo(board, mark);
    }
}

static bool place_in_pipeline(Attempt *attempt, Task *task) {
    Pipeline *pipeline = attempt->pipeline;
    int floor = recurrence_floor(pipeline, task), release = MAX(task_release(attempt, task), floor);
    protect_operands(task, 1);
    keep_fleeting_results(attempt);
    bool placed = load_operands(attempt, task, release) &&
                  (task->exit ? place_loop_exit(attempt, task->exit) : place_task(attempt, task, release, NEVER));
    protect_operands(task, -1);
    for (int i = 0; placed && i < task->input_count; i++)
        if (task->inputs[i]->now.slot && !task->inputs[i]->now.is_fixed)
            release_registers(attempt, task->inputs[i]);
    if (!placed && !task->exit)
        hurry(pipeline, task);
    if (!placed || task->exit)
        return placed;
    hold_back_later_loads(pipeline, task);
    carry_those_ready(attempt, false);
    return true;
}

static int last_transport(const Board *board) {
    int last = 0;
    for (const Transport *transport = board->transports; transport; transport = transport->next)
        last = transport->is_dropped ? last : MAX(last, transport->time);
    return last;
}

/* Until something has an effect, the trip can be made a whole period longer and leave the board as it is. */
static void lengthen_to_fit(Attempt *attempt, const Task *task) {
    Pipeline *pipeline = attempt->pipeline;
    int needed = task->exit ? MAX(task_earliest(attempt, task) + task->height, last_transport(attempt->board) + 1)
                            : attempt->finish;
    pipeline->needed = MAX(pipeline->needed, needed);
    while (pipeline->length < needed && (task->exit || needed - pipeline->length > pipeline->period / 2))
        pipeline->length += pipeline->period;
    attempt->effects_from = pipeline->length - pipeline->period;
}

static Attempt *attempt_pipeline(Pipeline *pipeline, const Tactics *tactics) {
    const Dataflow *flow = pipeline->problem->flow;
    Attempt *attempt = attempt_new(pipeline->problem, tactics, pipeline->period);
    int length = pipeline->length, delay = pipeline->problem->network->machine->delay_slots + 1;
    attempt->pipeline = pipeline;
    attempt->effects_from = length - pipeline->period;
    fix_registers(attempt);
    /* The jump back hands nothing over but what is carried, and that use ends when it is. */
    for (int i = 0; i < pipeline->back->count; i++)
        flow->entries[i]->now.pending -= pipeline->back->handovers[i].value == flow->entries[i];
    board_mark(attempt->board, ROW_EXIT, length, length, true);
    keep_room_for_jump(attempt, pipeline->back, length - delay);
    pipeline->needed = 0;
    pipeline->is_spoiled = false;
    bool placed = true, has_effects = false;
    for (; placed && attempt->position < (int)flow->tasks->len; attempt->position++) {
        Task *task = attempt->order[attempt->position];
        attempt->board->task = task;
        if (task->exit == pipeline->back)
            carry_those_ready(attempt, true);
        if (task->has_effect && !has_effects)
            lengthen_to_fit(attempt, task);
        has_effects |= task->has_effect;
        placed = place_in_pipeline(attempt, task);
        task_placed(attempt, task);
    }
    int taken = pipeline->length, end = last_transport(attempt->board) + 1;
    pipeline->length = MAX(length, MAX(pipeline->needed, end));
    if (!placed || pipeline->is_spoiled || end > taken || taken > MAX_STAGES * pipeline->period) {
        attempt_free(attempt);
        return NULL;
    }
    attempt->pipeline = NULL;
    score_attempt(attempt);
    attempt->score -= pipeline->back->chance * (taken - pipeline->period);
    return attempt;
}

/* ---- The search ---- */

static Tactics start_afresh(Pipeline *pipeline, int height, GRand *random) {
    int period = pipeline->period;
    pipeline->length = MAX(height + g_rand_int_range(random, 0, 2 + period / 2), period);
    memset(pipeline->floors, 0, pipeline->problem->flow->tasks->len * sizeof(int));
    memset(pipeline->urgency, 0, pipeline->problem->flow->tasks->len * sizeof(int));
    EACH_CARRIED(carried, pipeline)
        carried->floor = 0;
    return (Tactics){.window = g_rand_int_range(random, 0, 3) ? MAX_TASKS : g_rand_int_range(random, 6, 40),
                     .surplus = g_rand_int_range(random, -3, 6),
                     .slack = g_rand_int_range(random, 0, 4 + period / 2),
                     .reserve = g_rand_int_range(random, 0, 3),
                     .spare_cycles = g_rand_int_range(random, 0, 3) ? period : 2,
                     .jitter = g_rand_int_range(random, 1, 3),
                     .patience = g_rand_int_range(random, 0, 4),
                     .template_cost = g_rand_int_range(random, 0, 12),
                     .crowding = 32 * g_rand_int_range(random, 0, 4),
                     .urgency = pipeline->urgency,
                     .split_odds = 2};
}

static Attempt *try_period(Pipeline *pipeline, int period, int *tries, int allowed, GRand *random) {
    int height = set_heights(pipeline->problem, pipeline->recurrences, period);
    pipeline->period = period;
    Tactics tactics = {0};
    Attempt *attempt = NULL;
    for (int i = 0; !attempt && i < allowed && *tries > 0 && height != NONE; i++, --*tries) {
        if (i % TRIES_TO_LEARN == 0 || pipeline->length > height + 2 * period + 12)
            tactics = start_afresh(pipeline, height, random);
        tactics.seed = g_rand_int(random);
        attempt = attempt_pipeline(pipeline, &tactics);
    }
    return attempt;
}

/* Returns false if a variable that changes is not in a register alone. */
static bool find_carried(Pipeline *pipeline) {
    const Problem *problem = pipeline->problem;
    for (int i = 0; i < pipeline->back->count; i++) {
        Carried carried = {problem->flow->entries[i], pipeline->back->handovers[i].value,
                           .cell = problem->entry[i].cell};
        if (carried.current == carried.next)
            continue;
        if (carried.cell == NONE || problem->entry[i].slot)
            return false;
        for (int j = 0; j < problem->flow->exit_count; j++)
            EACH_HANDOVER(handover, &problem->flow->exits[j])
                carried.exit_uses += handover->value == carried.current;
        g_array_append_val(pipeline->carried, carried);
    }
    return true;
}

static Attempt *search_periods(Pipeline *pipeline, int least, double to_beat, int tries, GRand *random) {
    Attempt *best = NULL;
    int most = MIN((int)ceil(to_beat) - 1, MAX_PERIOD), failed = least - 1;
    for (int allowed = CLAMP(tries / 8, 3, 10); tries > 0 && least <= most;) {
        if (failed >= most) {
            failed = MAX(least - 1, most - 2);
            allowed *= 2;
        }
        int period = (failed + most + 1) / 2, before = tries;
        Attempt *attempt = try_period(pipeline, period, &tries, allowed, random);
        tries -= tries == before;
        if (!attempt) {
            failed = period;
            continue;
        }
        most = period - 1;
        bool is_better = attempt->score < (best ? best->score : to_beat);
        attempt_free(is_better ? best : attempt);
        best = is_better ? attempt : best;
    }
    return best;
}

Attempt *pipeline_block(const Problem *problem, double to_beat, int tries, uint32_t seed) {
    const Dataflow *flow = problem->flow;
    const Exit *back = loop_exit(flow), *last = &flow->exits[flow->exit_count - 1];
    if (!back || flow->tasks->len > MAX_TASKS || last->step->kind != STEP_JUMP)
        return NULL;
    EACH_IN(Task, task, flow->tasks)
        if (task->has_effect && !task->exit && task->index > back->task->index)
            return NULL;
    Arena *arena = arena_new();
    Pipeline pipeline = {problem,
                         back,
                         arena_array(arena, sizeof(Carried)),
                         find_recurrences(arena, flow, back),
                         .floors = NEW_ARRAY(arena, int, flow->tasks->len),
                         .urgency = NEW_ARRAY(arena, int, flow->tasks->len)};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Attempt *best =
        find_carried(&pipeline)
            ? search_periods(&pipeline, find_bound(arena, problem, pipeline.recurrences).cycles, to_beat, tries, random)
            : NULL;
    reset_heights(problem);
    arena_free(arena);
    return best;
}
