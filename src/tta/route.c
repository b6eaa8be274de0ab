/* route.c: finds every cycle in which a value can get somewhere, and then makes the moves for one of them.
 *
 * The search goes forwards from the value's stays, a hop at a time, on whole windows of cycles. Making the moves goes
 * backwards. The search does not see one route's moves get in each other's way, so each is checked as it is made. */
#include "tta/route.h"

/* Of the newest closed stays. Older ones have nearly always been overwritten. */
enum { STAYS_SEARCHED = 8, MAX_HOPS = 8 };
/* Backtracking through hops could take exponential time, and another cycle is usually as good. */
enum { MAX_DEAD_ENDS = 6 };

static const Place *place_of(const Reach *reach, int cell) {
    return reach->board->network->place_of[cell];
}

/* ---- The search ---- */

static Times socket_free(const Reach *reach, const Tap *tap) {
    return ~board_busy(reach->board, reach->board->first_socket_row + tap->socket, reach->base);
}

static Times read_free(const Reach *reach, const Origin *origin, const Tap *read) {
    if (!read->is_contended)
        return ~(Times)0;
    return socket_free(reach, read) | (origin->stay ? stay_reads(origin->stay, read, reach->base) : 0);
}

static Times any_bus_free(const Reach *reach, BusSet buses) {
    Times free = 0;
    EACH_BIT(bus, buses)
        free |= reach->bus_free[bus];
    return free;
}

static bool may_move(const Reach *reach, const Origin *origin, const Place *to) {
    return origin->place->kind != PLACE_RESULT || to->kind == PLACE_REGISTERS || origin->relay ||
           (reach->board->features & FEATURE_BYPASSING);
}

static Times origin_moves(const Reach *reach, const Origin *origin, const Place *to, BusSet buses) {
    if (!(origin->place->buses_out & to->buses_in & buses) || !may_move(reach, origin, to))
        return 0;
    Times times = 0;
    if (origin->place->is_uniform && to->is_uniform) {
        Times writable = 0;
        for (int i = 0; i < origin->place->read_count; i++)
            times |= read_free(reach, origin, &origin->place->reads[i]);
        for (int i = 0; i < to->write_count; i++)
            writable |= socket_free(reach, &to->writes[i]);
        return origin->times & times & writable & any_bus_free(reach, origin->place->buses_out & to->buses_in & buses);
    }
    for (const Tap *read = origin->place->reads; read < origin->place->reads + origin->place->read_count; read++) {
        Times arrivals = 0;
        for (const Tap *write = to->writes; write < to->writes + to->write_count; write++)
            if (read->buses & write->buses & buses)
                arrivals |= any_bus_free(reach, read->buses & write->buses & buses) & socket_free(reach, write);
        times |= arrivals ? arrivals & read_free(reach, origin, read) : 0;
    }
    return times & origin->times;
}

static Times moves_from(const Reach *reach, int origins, const Place *to, BusSet buses) {
    Times times = 0;
    for (int i = 0; i < to->write_count && reach->immediate_buses; i++)
        times |= any_bus_free(reach, reach->immediate_buses & to->writes[i].buses & buses) &
                 socket_free(reach, &to->writes[i]);
    for (int i = 0; i < origins; i++)
        times |= origin_moves(reach, &reach->origins[i], to, buses & reach->buses);
    return times;
}

Times reach_moves(const Reach *reach, const Place *to, BusSet buses) {
    return moves_from(reach, reach->count, to, buses);
}

/* In a pipeline, the next trip's value comes a period later. */
static Times within_a_period(const Reach *reach, Times arrivals) {
    int period = reach->board->period;
    if (!period || period >= WINDOW)
        return ~(Times)0;
    for (int span = 1; span < period; span *= 2)
        arrivals |= arrivals << MIN(span, period - span);
    return arrivals;
}

/* The cycles in which a cell could hold what arrives in one of `arrivals`. */
static Times lasting(const Reach *reach, int cell, Times arrivals) {
    return times_onward(arrivals, cell_free(reach->board, cell, reach->base)) & within_a_period(reach, arrivals);
}

static Times lasting_in_any(const Reach *reach, const Place *place, Times arrivals) {
    Times times = 0, all = arrivals ? within_a_period(reach, arrivals) & ~(Times)0 << __builtin_ctzll(arrivals) : 0;
    for (int i = place->cell_count - 1; i >= 0 && (all & ~times); i--)
        times |= times_onward(arrivals, cell_free(reach->board, place->first_cell + i, reach->base));
    return times & all;
}

static bool takes_one_bus(const Template *template) {
    return __builtin_popcountll(template->buses) == 1;
}

static Times template_free(const Reach *reach, const Template *template) {
    const RegisterFile *file = &reach->board->network->machine->files[template->file];
    if (!immediate_fits(reach->value->constant, template->bits, file->is_signed))
        return 0;
    Times free = ~board_busy(reach->board, ROW_TEMPLATE, reach->base);
    int first_row = takes_one_bus(template) ? ROW_FIRST_BUS : reach->board->first_taken_row;
    EACH_BIT(bus, template->buses)
        free &= ~board_busy(reach->board, first_row + (int)bus, reach->base);
    return free;
}

/* Adds it if it offers cycles that its place does not have yet. */
static bool add_origin(Reach *reach, Origin origin) {
    Times known = 0;
    for (int i = 0; i < reach->count && !origin.stay; i++)
        known |= reach->origins[i].place == origin.place ? reach->origins[i].times : 0;
    if (!(origin.times & ~known) || reach->count == MAX_ORIGINS)
        return false;
    reach->origins[reach->count++] = origin;
    return true;
}

static void add_long_immediates(Reach *reach) {
    const Network *network = reach->board->network;
    const Machine *machine = network->machine;
    for (int file = 0; file < machine->file_count; file++) {
        Times writes = 0;
        for (int i = 0; i < machine->template_count; i++)
            writes |= machine->templates[i].file == file ? template_free(reach, &machine->templates[i]) : 0;
        const Place *place = &network->places[file];
        if (writes)
            add_origin(reach, (Origin){place, lasting_in_any(reach, place, writes << 1), .writes = writes});
    }
}

/* Results come first: to read one saves a register port, and perhaps the write. */
static void add_stays(Reach *reach, bool results) {
    int closed = 0, open = 0;
    for (Stay *stay = reach->value->now.stays; stay; stay = stay->next) {
        open += stay->is_open;
        closed += !stay->is_open && !stay->is_dropped;
        if (closed > STAYS_SEARCHED && !stay->is_open && !reach->board->period) {
            if (open == reach->value->now.open_stays)
                return;
            continue;
        }
        const Place *place = place_of(reach, stay->cell);
        if ((place->kind == PLACE_RESULT) == results)
            add_origin(reach, (Origin){place, stay_times(reach->board, stay, reach->base), .stay = stay});
    }
}

void reach_near(Reach *reach, Board *board, Value *value, int base) {
    const Network *network = board->network;
    reach->board = board;
    reach->value = value;
    reach->base = base;
    reach->buses = value->is_flag ? ANY_BUS : network->word_buses;
    reach->immediate_buses = value->is_constant ? network_immediate_buses(network, value->constant) & reach->buses : 0;
    reach->count = reach->dead_ends = 0;
    reach->has_hops = false;
    reach->may_relay = value != board->zero;
    for (int bus = 0; bus < network->machine->bus_count; bus++)
        reach->bus_free[bus] = ~board_busy(board, ROW_FIRST_BUS + bus, base);
    add_stays(reach, true);
    add_stays(reach, false);
    if (value->is_constant)
        add_long_immediates(reach);
}

static bool enters_at_trigger(const Relay *relay) {
    return relay->input == relay->way->trigger;
}

/* The operand is moved in the cycle before the trigger, so that one bus is enough. */
static bool add_relay(Reach *reach, const Reach *zero, const Relay *relay, int feeders) {
    Board *board = reach->board;
    bool late = enters_at_trigger(relay);
    Times values = moves_from(reach, feeders, relay->input, ANY_BUS), zeros = reach_moves(zero, relay->zero, ANY_BUS);
    Times port = cell_free(board, (late ? relay->zero : relay->input)->first_cell, reach->base);
    Times triggers = (late ? values & zeros << 1 : zeros & values << 1) & port & port << 1;
    triggers &= way_times(board, relay->way, reach->base);
    Times times = lasting(reach, relay->output->first_cell, triggers << relay->way->operation->latencies[0]);
    return add_origin(reach, (Origin){relay->output, times, NULL, triggers, feeders, relay});
}

/* From the origins that the last call did not have. */
static bool add_file_hops(Reach *reach, int *hopped) {
    int first = *hopped, feeders = *hopped = reach->count;
    bool added = false;
    EACH_IN(Place, file, reach->board->network->files) {
        if (file->is_narrow && !reach->value->is_flag)
            continue;
        Times writes = first ? 0 : moves_from(reach, 0, file, ANY_BUS);
        for (const Origin *origin = reach->origins + first; origin < reach->origins + feeders; origin++)
            if (origin->place != file || reach->board->period)
                writes |= origin_moves(reach, origin, file, reach->buses);
        if (writes)
            added |= add_origin(reach,
                                (Origin){file, lasting_in_any(reach, file, writes << 1), NULL, writes, feeders, NULL});
    }
    return added;
}

static bool add_relay_hops(Reach *reach) {
    GArray *relays = reach->board->network->relays;
    if (!relays->len || !reach->may_relay)
        return false;
    Reach zero;
    reach_find(&zero, reach->board, reach->board->zero, reach->base);
    int feeders = reach->count;
    bool added = false;
    for (guint i = 0; i < relays->len; i++)
        added |= add_relay(reach, &zero, &g_array_index(relays, Relay, i), feeders);
    return added;
}

bool reach_further(Reach *reach) {
    const Board *board = reach->board;
    int before = reach->count, hopped = 0, hops = board->network->is_sparse || board->period ? MAX_HOPS : 1;
    if (reach->has_hops || (board->network->is_direct && !board->period && (board->features & FEATURE_BYPASSING)))
        return false;
    reach->has_hops = true;
    while (hops-- && (add_file_hops(reach, &hopped) || add_relay_hops(reach))) {
    }
    return reach->count > before;
}

void reach_find(Reach *reach, Board *board, Value *value, int base) {
    reach_near(reach, board, value, base);
    if (!reach->immediate_buses || board->network->is_sparse)
        reach_further(reach);
}

static Stay *stay_in(const Reach *reach, int cell, Times wanted, Times *times) {
    bool is_operand = place_of(reach, cell)->kind == PLACE_OPERAND;
    if (is_operand && !(reach->board->features & FEATURE_OPERAND_SHARING))
        return NULL;
    int searched = 0;
    for (Stay *stay = reach->value->now.operand_stays; is_operand && stay && searched++ < STAYS_SEARCHED;
         stay = stay->next)
        if (stay->cell == cell && ((*times |= stay_times(reach->board, stay, reach->base)) & wanted))
            return stay;
    for (const Origin *origin = reach->origins; origin < reach->origins + reach->count && origin->stay; origin++)
        if (origin->stay->cell == cell && ((*times |= origin->times) & wanted))
            return origin->stay;
    return NULL;
}

/* An operation sees its ports in the cycle that they are written. */
static int write_delay(const Place *place) {
    return place->kind != PLACE_OPERAND;
}

Times reach_presence(const Reach *reach, int cell, Times moves) {
    Times times = lasting(reach, cell, moves << write_delay(place_of(reach, cell)));
    stay_in(reach, cell, 0, &times);
    return times;
}

/* ---- The moves ---- */

static Transport *move_from(Reach *reach, int origins, int cell, int time, MoveGuard guard);

static Times time_bit(const Reach *reach, int time) {
    return times_between(reach->base, time, time);
}

static bool has_free_bus(const Board *board, BusSet buses, int time) {
    EACH_BIT(bus, buses)
        if (!board_is_busy(board, ROW_FIRST_BUS + (int)bus, time))
            return true;
    return false;
}

static int bus_count(const Tap *tap) {
    return tap ? __builtin_popcountll(tap->buses) : 0;
}

/* Fills in the buses and the taps. `origin` is NULL for a short immediate. */
static bool choose_path(const Reach *reach, const Origin *origin, BusSet buses, Transport *move) {
    const Board *board = reach->board;
    const Place *to = place_of(reach, move->to);
    Times now = time_bit(reach, move->time);
    int best_cost = NEVER;
    for (int i = 0; i < (origin ? origin->place->read_count : 1); i++) {
        const Tap *read = origin ? &origin->place->reads[i] : NULL;
        if (read && !(read_free(reach, origin, read) & now))
            continue;
        bool is_shared = read && read->is_contended && !(socket_free(reach, read) & now);
        for (const Tap *write = to->writes; write < to->writes + to->write_count; write++) {
            BusSet joining = buses & write->buses & (read ? read->buses : reach->immediate_buses);
            /* The ports with most buses are kept for other moves, unless they leave this one freer to give way. */
            int cost = bus_count(read) + bus_count(write) - 2 * __builtin_popcountll(joining) - MAX_BUSES * is_shared;
            if (cost < best_cost && (socket_free(reach, write) & now) && has_free_bus(board, joining, move->time)) {
                best_cost = cost;
                move->choices = joining;
                move->read = read;
                move->write = write;
            }
        }
    }
    return best_cost != NEVER;
}

/* The cycles from which `cell` is free right up to `time`. */
static Times free_until(const Reach *reach, int cell, int time) {
    int period = reach->board->period;
    Times span = times_between(reach->base, period ? time - period + 1 : 0, time);
    Times taken = ~cell_free(reach->board, cell, reach->base) & span;
    return taken ? span & times_between(reach->base, last_time(reach->base, taken) + 1, time) : span;
}

static Transport *write_long_immediate(Reach *reach, int cell, int time) {
    const Machine *machine = reach->board->network->machine;
    Transport write = {.time = time, .template = NONE, .to = cell, .guard_cell = NONE};
    for (int i = 0; i < machine->template_count; i++) {
        const Template *template = &machine->templates[i];
        bool is_free =
            template->file == place_of(reach, cell)->owner && (template_free(reach, template) & time_bit(reach, time));
        if (is_free &&
            (write.template == NONE || __builtin_popcountll(template->buses) < __builtin_popcountll(write.buses))) {
            write.template = i;
            write.buses = template->buses;
            write.choices = takes_one_bus(template) ? template->buses : 0;
        }
    }
    write.constant = reach->value->constant;
    write.label = reach->value->label;
    return write.template == NONE ? NULL : transport_add(reach->board, &write);
}

/* A stay is listed after the one that it is copied from, but must take its cell before that one is sought. */
static Stay *write_stay(Reach *reach, int origins, int cell, int time, int until) {
    Board *board = reach->board;
    const Place *place = place_of(reach, cell);
    int start = time + write_delay(place), row = board->first_cell_row + cell;
    if (cell_free_run(board, cell, start, until - start + 1) <= until - start)
        return NULL;
    board_mark(board, row, start, until, true);
    Transport *writer = place->kind == PLACE_IMMEDIATES ? write_long_immediate(reach, cell, time)
                                                        : move_from(reach, origins, cell, time, UNGUARDED);
    if (!writer)
        return NULL;
    Stay *stay = stay_new(board, reach->value, cell, start, until);
    stay->writer = writer;
    return stay;
}

/* A result is best moved early, to free its port. Anything else is best moved late, to free the register. */
static Stay *make_hop(Reach *reach, const Origin *origin, int time) {
    bool early = !reach->board->is_wary && reach->count && reach->origins[0].place->kind == PLACE_RESULT &&
                 origin->feeders && !reach->origins[origin->feeders - 1].feeders;
    int best_cell = NONE, best_time = 0, best_score = -NEVER;
    for (int cell = origin->place->first_cell; cell < origin->place->first_cell + origin->place->cell_count; cell++) {
        Times free = free_until(reach, cell, time), writes = free >> 1 & origin->writes;
        if (!writes)
            continue;
        int write = early ? first_time(reach->base, writes) : last_time(reach->base, writes);
        int score = (early ? -write : write) * WINDOW - __builtin_popcountll(free); /* the tightest gap */
        if (score > best_score) {
            best_cell = cell;
            best_time = write;
            best_score = score;
        }
    }
    return best_cell == NONE ? NULL : write_stay(reach, origin->feeders, best_cell, best_time, time);
}

static Stay *make_relay(Reach *reach, const Origin *origin, int time) {
    Board *board = reach->board;
    const Relay *relay = origin->relay;
    int output = relay->output->first_cell, latency = relay->way->operation->latencies[0];
    Times triggers = free_until(reach, output, time) >> latency & origin->writes;
    int start = triggers ? last_time(reach->base, triggers) : NONE;
    if (start == NONE || !way_claim(board, relay->way, start))
        return NULL;
    board_mark(board, board->first_cell_row + output, start + latency, time, true);
    bool late = enters_at_trigger(relay);
    Transport *trigger = late ? move_from(reach, origin->feeders, relay->input->first_cell, start, UNGUARDED) : NULL;
    Stay *operand = late ? NULL : write_stay(reach, origin->feeders, relay->input->first_cell, start - 1, start);
    Reach zero;
    reach_find(&zero, board, board->zero, reach->base);
    if (late)
        operand = route_presence(&zero, relay->zero->first_cell, start);
    else
        trigger = route_move(&zero, relay->zero->first_cell, start, UNGUARDED);
    if (!trigger || !operand)
        return NULL;
    trigger->way = relay->way;
    return stay_new(board, reach->value, output, start + latency, time);
}

static bool still_holds(const Reach *reach, const Origin *origin, int time) {
    return (origin->times & time_bit(reach, time)) &&
           (!origin->stay || (stay_times(reach->board, origin->stay, time) & 1));
}

static Transport *move_from_origin(Reach *reach, const Origin *origin, BusSet buses, Transport move) {
    Board *board = reach->board;
    if (!still_holds(reach, origin, move.time) || !may_move(reach, origin, place_of(reach, move.to)) ||
        !choose_path(reach, origin, buses, &move))
        return NULL;
    move.from = origin->stay;
    if (move.from)
        return transport_add(board, &move);
    if (reach->dead_ends >= MAX_DEAD_ENDS)
        return NULL;
    int mark = board->trail_length;
    Transport *added = transport_add(board, &move);
    added->from = origin->relay ? make_relay(reach, origin, move.time) : make_hop(reach, origin, move.time);
    if (added->from)
        return added->from->readers = added;
    board_undo(board, mark);
    reach->dead_ends++;
    return NULL;
}

static Transport *move_from(Reach *reach, int origins, int cell, int time, MoveGuard guard) {
    BusSet buses = reach->buses & (guard.cell == NONE ? ANY_BUS : reach->board->network->guard_buses[guard.inverted]);
    Transport move = {.time = time, .template = NONE, .to = cell, .guard_cell = guard.cell, .inverted = guard.inverted};
    if (reach->immediate_buses && choose_path(reach, NULL, buses, &move)) {
        move.constant = reach->value->constant;
        move.label = reach->value->label;
        return transport_add(reach->board, &move);
    }
    Transport *made = NULL;
    for (int i = 0; i < origins && !made; i++)
        made = move_from_origin(reach, &reach->origins[i], buses, move);
    return made;
}

Transport *route_move(Reach *reach, int cell, int time, MoveGuard guard) {
    Transport *move = move_from(reach, reach->count, cell, time, guard);
    return move || !reach_further(reach) ? move : move_from(reach, reach->count, cell, time, guard);
}

Stay *route_write(Reach *reach, int cell, int time) {
    return write_stay(reach, reach->count, cell, time, time + 1);
}

/* The moves that need least besides: from a result on its last use, or else from anywhere that the value is. */
static Times best_moves(Reach *reach, const Place *to, Times allowed) {
    int stays = 0, results = 0;
    for (; stays < reach->count && reach->origins[stays].stay; stays++)
        results += reach->origins[stays].place->kind == PLACE_RESULT;
    Times moves = results && reach->value->now.pending <= 1 ? moves_from(reach, results, to, ANY_BUS) & allowed : 0;
    moves = moves ? moves : moves_from(reach, stays, to, ANY_BUS) & allowed;
    moves = moves ? moves : reach_moves(reach, to, ANY_BUS) & allowed;
    return moves || !reach_further(reach) ? moves : reach_moves(reach, to, ANY_BUS) & allowed;
}

Stay *route_presence(Reach *reach, int cell, int time) {
    const Place *place = place_of(reach, cell);
    Times times = 0;
    Stay *stay = stay_in(reach, cell, time_bit(reach, time), &times);
    if (!stay) {
        Times moves = best_moves(reach, place, free_until(reach, cell, time) >> write_delay(place));
        stay = moves ? write_stay(reach, reach->count, cell, last_time(reach->base, moves), time) : NULL;
    }
    if (stay)
        stay_need(reach->board, stay, time);
    return stay;
}
