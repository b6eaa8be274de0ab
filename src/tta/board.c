/* board.c: rows of busy cycles, and the stays and transports that fill them. */
#include "tta/board.h"

/* Rows reach this far past the horizon, which is more than can be placed or read between two calls of board_settle. */
enum { ROOM_AHEAD = 8 * WINDOW };
enum { MOVE_COST = 32, READERS_SEARCHED = 6 };

static void *grown(Arena *arena, const void *data, size_t bytes, size_t new_bytes) {
    void *copy = arena_alloc(arena, new_bytes);
    return bytes ? memcpy(copy, data, bytes) : copy;
}

Board *board_new(Arena *arena, const Network *network, Features features, int period) {
    Board *board = NEW(arena, Board);
    *board = (Board){.arena = arena, .network = network, .features = features, .period = period};
    board->first_taken_row = ROW_FIRST_BUS + network->machine->bus_count;
    board->first_socket_row = board->first_taken_row + network->machine->bus_count;
    board->first_cell_row = board->first_socket_row + network->machine->socket_count;
    board->rows = board->first_cell_row + network->cell_count;
    board->holders = NEW_ARRAY(arena, Stay *, network->cell_count);
    board->last_busy = NEW_ARRAY(arena, int, network->cell_count);
    for (int cell = 0; cell < network->cell_count; cell++)
        board->last_busy[cell] = NONE;
    for (int bit = 0; period && bit < WINDOW; bit += period)
        board->comb |= (Times)1 << bit;
    board->loads = NEW_ARRAY(arena, int, period);
    memcpy(board->bus_costs, network->bus_costs, sizeof board->bus_costs);
    board->zero = CLONE(arena, Value, (&(Value){.is_constant = true, .is_flag = true, .now.pending = 1}));
    board_settle(board);
    return board;
}

void board_settle(Board *board) {
    board->trail_length = 0;
    int words = (board->period ? board->period + WINDOW : board->horizon + ROOM_AHEAD) / WINDOW + 2;
    if (words <= board->words)
        return;
    words = MAX(words, 2 * board->words);
    size_t word_bytes = board->rows * sizeof(Times);
    board->bits = grown(board->arena, board->bits, board->words * word_bytes, words * word_bytes);
    const size_t list_bytes = (board->period ? 0 : WINDOW) * sizeof(void *);
    board->cycles = grown(board->arena, (void *)board->cycles, board->words * list_bytes,
                          words * list_bytes + board->period * sizeof(void *));
    board->words = words;
}

void board_widen_trail(Board *board) {
    board->trail_room = MAX(2 * board->trail_room, 256);
    board->trail = grown(board->arena, board->trail, board->trail_length * sizeof(struct Undo),
                         board->trail_room * sizeof(struct Undo));
}

void board_undo(Board *board, int mark) {
    while (board->trail_length > mark) {
        const struct Undo *undo = &board->trail[--board->trail_length];
        if (undo->bytes == sizeof(uint64_t))
            memcpy(undo->field, &undo->before, sizeof(uint64_t));
        else if (undo->bytes == sizeof(uint32_t))
            memcpy(undo->field, &undo->before, sizeof(uint32_t));
        else
            memcpy(undo->field, &undo->before, undo->bytes);
    }
}

/* ---- Rows ---- */

static void mark_word(Board *board, int row, int word, Times times, bool busy) {
    g_assert(word < board->words);
    Times *bits = &board->bits[word * board->rows + row];
    SET(board, *bits, busy ? *bits | times : *bits & ~times);
}

/* A wrapped row repeats for a window past the period, so that it reads like any other. */
static void mark_wrapped(Board *board, int row, int first, int last, bool busy) {
    int period = board->period, length = MIN(last - first, period - 1), at = first % period - period;
    for (int word = 0; word * WINDOW < period + WINDOW; word++) {
        while (at + length < word * WINDOW)
            at += period;
        Times times = times_between(word * WINDOW, at, at + length);
        if (at + period < (word + 1) * WINDOW)
            times |= times_between(word * WINDOW, at + period, at + period + length) * board->comb;
        if (times)
            mark_word(board, row, word, times, busy);
    }
}

void board_mark(Board *board, int row, int first, int last, bool busy) {
    if (last < first)
        return;
    if (busy && last >= board->horizon)
        SET(board, board->horizon, last + 1);
    if (board->period)
        mark_wrapped(board, row, first, last, busy);
    for (int word = first / WINDOW; !board->period && word <= last / WINDOW; word++)
        mark_word(board, row, word, times_between(word * WINDOW, first, last), busy);
}

static int find_last_busy(const Board *board, int cell, int before) {
    for (int word = before / WINDOW; word >= 0; word--) {
        Times busy = board->bits[word * board->rows + board->first_cell_row + cell];
        if (busy)
            return last_time(word * WINDOW, busy);
    }
    return NONE;
}

static void mark_cell(Board *board, int cell, int first, int last, bool busy) {
    board_mark(board, board->first_cell_row + cell, first, last, busy);
    if (!board->period && first <= last && last >= board->last_busy[cell])
        SET(board, board->last_busy[cell], busy ? last : find_last_busy(board, cell, first));
}

int cell_free_run(const Board *board, int cell, int time, int most) {
    if (!board->period && time > board->last_busy[cell])
        return most;
    for (int run = 0; run < most; run += WINDOW) {
        Times busy = board_busy(board, board->first_cell_row + cell, time + run);
        if (busy)
            return MIN(first_time(run, busy), most);
    }
    return most;
}

/* ---- Stays ---- */

Stay *stay_new(Board *board, Value *value, int cell, int start, int end) {
    bool is_operand = board->network->place_of[cell]->kind == PLACE_OPERAND;
    Stay **list = is_operand ? &value->now.operand_stays : &value->now.stays;
    Stay *stay = NEW(board->arena, Stay);
    *stay = (Stay){.value = value, .cell = cell, .start = start, .end = end, .needed_until = NONE, .next = *list};
    SET(board, *list, stay);
    mark_cell(board, cell, start, end, true);
    return stay;
}

/* A variable that a pipeline carries round may be read in any one period that is not before `start`. */
static Times elastic_times(const Board *board, const Stay *stay, int base) {
    if (stay->end < stay->start)
        return times_between(base, stay->start, NEVER);
    return times_between(base, MAX(stay->end - board->period + 1, stay->needed_until), stay->start + board->period - 1);
}

Times stay_times(const Board *board, const Stay *stay, int base) {
    if (stay->is_elastic)
        return elastic_times(board, stay, base);
    if (stay->is_dropped || stay->start >= base + WINDOW)
        return 0;
    int last = stay->end;
    if (stay->is_open && !board->period)
        last = NEVER;
    else if (!stay->is_fixed && !board->is_wary)
        last += cell_free_run(board, stay->cell, last + 1, base + WINDOW - last);
    return times_between(base, stay->start, last);
}

void stay_extend(Board *board, Stay *stay, int time) {
    if (stay->is_elastic && (time < stay->start || stay->end < stay->start))
        SET(board, stay->start, time);
    if (time <= stay->end)
        return;
    if (!stay->is_fixed)
        mark_cell(board, stay->cell, stay->end + 1, time, true);
    SET(board, stay->end, time);
}

void stay_need(Board *board, Stay *stay, int time) {
    stay_extend(board, stay, time);
    if (!stay->is_elastic && time > stay->needed_until)
        SET(board, stay->needed_until, time);
}

void stay_open(Board *board, Stay *stay) {
    if (stay->is_open)
        return;
    SET(board, stay->is_open, true);
    SET(board, board->holders[stay->cell], stay);
    SET(board, stay->value->now.open_stays, stay->value->now.open_stays + 1);
}

void stay_close(Board *board, Stay *stay) {
    if (!stay->is_open)
        return;
    SET(board, stay->is_open, false);
    SET(board, board->holders[stay->cell], NULL);
    SET(board, stay->value->now.open_stays, stay->value->now.open_stays - 1);
}

/* ---- Transports ---- */

Times stay_reads(const Stay *stay, const Tap *tap, int base) {
    Times times = 0;
    int searched = 0;
    for (const Transport *reader = stay->readers; reader && searched++ < READERS_SEARCHED; reader = reader->next_reader)
        if (reader->read == tap && !reader->is_dropped)
            times |= times_between(base, reader->time, reader->time);
    return times;
}

static bool shares_its_read(const Transport *transport) {
    for (const Transport *other = transport->from->readers; other; other = other->next_reader)
        if (!other->is_dropped && other->read == transport->read && other->time == transport->time)
            return true;
    return false;
}

static void mark_transport(Board *board, const Transport *transport, bool busy) {
    int time = transport->time, cost = 0;
    EACH_BIT(bus, transport->buses) {
        cost += MOVE_COST + board->bus_costs[transport->choices ? cheapest_bus(board, transport->choices) : (int)bus];
        if (board->crowding) {
            int *load = &board->loads[time % board->period];
            cost += board->crowding * (*load - !busy) / board->network->machine->bus_count;
            SET(board, *load, *load + (busy ? 1 : -1));
        }
    }
    if (transport->template != NONE)
        board_mark(board, ROW_TEMPLATE, time, time, busy);
    if (transport->write)
        board_mark(board, board->first_socket_row + transport->write->socket, time, time, busy);
    if (transport->read && transport->read->is_contended && (busy || !shares_its_read(transport))) {
        board_mark(board, board->first_socket_row + transport->read->socket, time, time, busy);
        cost += MOVE_COST / 4;
    }
    SET(board, board->cost, board->cost + (busy ? cost : -cost));
}

Transport *transport_add(Board *board, const Transport *transport) {
    Transport *added = CLONE(board->arena, Transport, transport);
    added->next = board->transports;
    added->task = board->task;
    SET(board, board->transports, added);
    if (added->from) {
        stay_extend(board, added->from, added->time);
        added->next_reader = added->from->readers;
        SET(board, added->from->readers, added);
    }
    transport_seat(board, added);
    mark_transport(board, added, true);
    return added;
}

void transport_drop(Board *board, Transport *transport) {
    transport_unseat(board, transport);
    mark_transport(board, transport, false);
}

static int last_need(const Stay *stay) {
    int last = stay->needed_until;
    for (const Transport *reader = stay->readers; reader; reader = reader->next_reader)
        if (!reader->is_dropped)
            last = MAX(last, reader->time);
    return last;
}

static void prune_stay(Board *board, Stay *stay) {
    if (stay->is_dropped || stay->is_open || stay->is_fixed)
        return;
    int last = last_need(stay);
    if (last != NONE || !stay->writer) {
        last = MAX(last, stay->start);
        mark_cell(board, stay->cell, last + 1, stay->end, false);
        SET(board, stay->end, last);
        return;
    }
    mark_cell(board, stay->cell, stay->start, stay->end, false);
    SET(board, stay->is_dropped, true);
    transport_drop(board, stay->writer);
}

void value_prune(Board *board, Value *value) {
    if (!(board->features & FEATURE_DEAD_RESULTS))
        return;
    /* A stay is newer than the one that it was copied from, so one pass takes out a whole chain. */
    for (Stay *stay = value->now.stays; stay; stay = stay->next)
        prune_stay(board, stay);
}

/* ---- Units ---- */

/* The cycles that have a busy one among the `count` after them. */
static Times busy_soon_after(const Board *board, int row, int base, int count) {
    Times busy = 0;
    for (int ahead = 1; ahead <= count; ahead++)
        busy |= board_busy(board, row, base + ahead);
    return busy;
}

Times way_times(const Board *board, const Way *way, int base) {
    const UnitOperation *operation = way->operation;
    if (board->period && way->tail > board->period)
        return 0;
    Times busy = busy_soon_after(board, ROW_EXIT, base, way->tail - 1);
    for (int i = 0; i < operation->operation->outputs; i++)
        busy |= board_busy(board, board->first_cell_row + way->ports[operation->outputs[i]].first_cell,
                           base + operation->latencies[i]);
    for (int i = 0; operation->interval > 1 && i < board->network->machine->units[way->unit].port_count; i++)
        if (way->ports[i].kind == PLACE_OPERAND)
            busy |= busy_soon_after(board, board->first_socket_row + way->ports[i].writes->socket, base,
                                    operation->interval - 1);
    return ~busy;
}

bool way_claim(Board *board, const Way *way, int time) {
    int interval = way->operation->interval;
    if (!(way_times(board, way, time) & 1))
        return false;
    board_mark(board, ROW_UNSETTLED, time + 1, time + way->tail - 1, true);
    for (int i = 0; interval > 1 && i < board->network->machine->units[way->unit].port_count; i++)
        if (way->ports[i].kind == PLACE_OPERAND)
            board_mark(board, board->first_socket_row + way->ports[i].writes->socket, time + 1, time + interval - 1,
                       true);
    return true;
}
