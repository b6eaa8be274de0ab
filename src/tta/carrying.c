/* carrying.c: writes each variable's next value over its current one, in time for the next trip. */
#include "tta/carrying.h"

void hurry(Pipeline *pipeline, const Task *late) {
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

void carry_those_ready(Attempt *attempt, bool all) {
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

void fix_registers(Attempt *attempt) {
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

bool find_carried(Pipeline *pipeline) {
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
