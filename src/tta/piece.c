/* piece.c: reads the moves off a board. A software pipeline becomes its prologue and then its loop. */
#include "tta/piece.h"

#include "tta/trips.h"

static Terminal terminal_at(const Network *network, int cell, const Tap *tap) {
    const Place *place = network->place_of[cell];
    bool is_port = place->kind == PLACE_RESULT || place->kind == PLACE_OPERAND;
    return (Terminal){is_port ? TERMINAL_PORT : TERMINAL_REGISTER, place->owner,
                      is_port ? place->port : cell - place->first_cell, tap ? tap->socket : NONE, 0};
}

static int guard_index(const Network *network, int bus_index, const Transport *transport) {
    const Bus *bus = &network->machine->buses[bus_index];
    for (int i = 0; i < bus->guard_count && transport->guard_cell != NONE; i++)
        if (bus->guards[i].file == network->guards->owner && bus->guards[i].inverted == transport->inverted &&
            bus->guards[i].index == transport->guard_cell - network->guards->first_cell)
            return i;
    return NONE;
}

static MoveNote note_for(const Attempt *attempt, const Transport *transport) {
    const Task *task = transport->task;
    const Step *step = !task ? NULL : task->step ? task->step : task->served;
    MoveNote note = {.line = step ? step->line : NULL};
    if (!task || !transport->is_task)
        return note;
    note.counts_as_float = task->step && step->counts_as_float && (task->exit || task->operation == step->operation);
    if (!task_has(task, OP_LOADS | OP_STORES))
        return note;
    const Value *address = task->inputs[0];
    note.is_slot = !task->step || (address->is_constant && (address->constant == HEAP_START_ADDRESS ||
                                                            address->constant == STACK_POINTER_ADDRESS));
    int certain_from = task->exits_before ? attempt->departures[task->exits_before - 1].time : attempt->effects_from;
    note.speculative = task->step && !task->has_effect && (step->speculative || transport->time < certain_from);
    return note;
}

static PieceMove piece_move(const Attempt *attempt, const Transport *transport) {
    const Network *network = attempt->problem.network;
    int bus = transport->template == NONE ? __builtin_ctzll(transport->buses) : NONE;
    Move move = {.bus = bus,
                 .guard = bus == NONE ? NONE : guard_index(network, bus, transport),
                 .from = transport->from ? terminal_at(network, transport->from->cell, transport->read)
                                         : (Terminal){TERMINAL_IMMEDIATE, NONE, NONE, NONE, transport->constant},
                 .to = terminal_at(network, transport->to, transport->write),
                 .operation = transport->way ? transport->way->index : NONE,
                 .note = note_for(attempt, transport)};
    return (PieceMove){transport->time, transport->template, move, transport->label,
                       transport->way && (transport->way->operation->operation->flags & OP_CONTROL)};
}

static void describe_loop(Arena *arena, const Attempt *attempt, Stretch *stretch) {
    const Dataflow *flow = attempt->problem.flow;
    int period = attempt->board->period;
    for (int i = 0; i < flow->exit_count; i++)
        if (flow->exits[i].step->kind == STEP_JUMP && flow->exits[i].step->targets[0] == flow->block)
            stretch->loop_cycles = period ? period : attempt->departures[i].time;
    if (!stretch->loop_cycles)
        return;
    stretch->loop_start = period ? stretch->length - period : 0;
    stretch->stages = period ? ((int)stretch->length + period - 1) / period : 1;
    int moves = 0;
    for (const Transport *transport = attempt->board->transports; transport; transport = transport->next)
        if (!transport->is_dropped && (period || transport->time < stretch->loop_cycles))
            moves += __builtin_popcountll(transport->buses);
    TripBound bound = trip_bound(arena, &attempt->problem, moves);
    stretch->bound = arena_printf(arena, "%s, at least %d cycles", bound.cause, bound.cycles);
}

/* The cycles at its end in which nothing happens, or is still going on. */
static int idle_cycles(const Attempt *attempt, const Piece *piece) {
    int exits = attempt->problem.flow->exit_count, length = (int)piece->stretch.length;
    int busy_until = exits > 1 ? attempt->departures[exits - 2].time : 0;
    for (guint i = 0; i < piece->moves->len; i++)
        busy_until = MAX(busy_until, g_array_index(piece->moves, PieceMove, i).time + 1);
    for (int time = busy_until; time < length; time++)
        busy_until = board_is_busy(attempt->board, ROW_UNSETTLED, time) ? time + 1 : busy_until;
    return length - busy_until;
}

Piece *piece_new(Arena *arena, const Attempt *attempt) {
    const Dataflow *flow = attempt->problem.flow;
    const Exit *last = &flow->exits[flow->exit_count - 1];
    const Departure *departure = &attempt->departures[flow->exit_count - 1];
    int period = attempt->board->period;
    Piece *piece = NEW(arena, Piece);
    piece->moves = arena_array(arena, sizeof(PieceMove));
    piece->ends_in_stop = last->step->kind == STEP_STOP || (last->step->kind == STEP_CALL && !last->step->target_count);
    piece->stretch = (Stretch){flow->subroutine, flow->block, .length = departure->time, .spills = attempt->spills,
                               .reloads = attempt->reloads};
    for (const Transport *transport = attempt->board->transports; transport; transport = transport->next) {
        if (transport->is_dropped)
            continue;
        for (PieceMove move = piece_move(attempt, transport); move.time < departure->time;
             move.time += period ? period : NEVER)
            g_array_append_val(piece->moves, move);
    }
    describe_loop(arena, attempt, &piece->stretch);
    if (departure->has_jump && last->task->inputs[0]->label == last->label) {
        piece->last_jump = last->label;
        piece->idle_slots = idle_cycles(attempt, piece);
    }
    return piece;
}

void piece_add_writes(const Piece *piece, const Network *network, bool *cells) {
    for (guint i = 0; i < piece->moves->len; i++) {
        Terminal to = g_array_index(piece->moves, PieceMove, i).move.to;
        if (to.kind == TERMINAL_REGISTER)
            cells[network->places[to.owner].first_cell + to.index] = true;
    }
}
