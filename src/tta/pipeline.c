/* pipeline.c: modulo scheduling, on a board whose rows wrap round.
 *
 * All of a trip is done by the time that its jump takes effect, and its effects lie in its last period. The earlier
 * stages of later trips have by then run on speculation, and are just abandoned. So there is a prologue but no
 * epilogue, and the number of trips need not be known. A value that must outlast a period moves to another register.
 *
 * An attempt that fails learns from it: what must start later, or how much longer a trip must be. */
#include "tta/pipeline.h"

#include "tta/carrying.h"

enum { MAX_PERIOD = 400, TRIES_TO_LEARN = 5 };

/* ---- Exits ---- */

static bool may_rest_in(const Attempt *attempt, const Value *value, int cell) {
    return cell == attempt->problem.network->return_cell || register_suits(attempt, value, cell, REGISTER_ANY);
}

/* Returns the register, or NONE. One that the value is in anyway comes first. */
static int hold_in_register(Attempt *attempt, Value *value, int time) {
    Reach reach;
    reach_find(&reach, attempt->board, value, window_ending(time));
    Times now = times_between(reach.base, time, time);
    for (const Origin *origin = reach.origins; origin < reach.origins + reach.count && origin->stay; origin++)
        if ((origin->times & now) && may_rest_in(attempt, value, origin->stay->cell)) {
            stay_need(attempt->board, origin->stay, time);
            return origin->stay->cell;
        }
    EACH_IN(Place, file, attempt->problem.network->files) {
        Times moves = reach_moves(&reach, file, ANY_BUS);
        for (int cell = file->first_cell; cell < file->first_cell + file->cell_count; cell++)
            if (may_rest_in(attempt, value, cell) && (reach_presence(&reach, cell, moves) & now))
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
    g_assert(length >= pipeline->period);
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
    int length = height + g_rand_int_range(random, 0, 2 + period / 2);
    pipeline->length = MAX(length, period);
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
