/* seating.c: which bus each transport of a cycle takes.
 *
 * A move may have several buses that join its ports, and gives way to a later one that has fewer. So a bus's row is
 * busy only where it cannot be had even by a chain of such changes, and the order of placing costs no bus. */
#include "tta/board.h"

typedef struct {
    BusSet taken;
    Transport *riders[MAX_BUSES]; /* of the buses that are taken */
} Seating;

static Transport **cycle_list(const Board *board, int time) {
    g_assert(board->period || time < board->words * WINDOW);
    return &board->cycles[board->period ? time % board->period : time];
}

static void read_seating(const Board *board, int time, Seating *seating) {
    seating->taken = 0;
    for (Transport *rider = *cycle_list(board, time); rider; rider = rider->next_in_cycle) {
        if (rider->is_dropped)
            continue;
        seating->taken |= rider->buses;
        EACH_BIT(bus, rider->buses)
            seating->riders[bus] = rider;
    }
}

/* The buses that one more move could not have. */
static BusSet full_buses(const Board *board, const Seating *seating) {
    const BusSet all = machine_all_buses(board->network->machine);
    BusSet full = seating->taken;
    for (BusSet before = 0; before != full && full != all;) {
        before = full;
        EACH_BIT(bus, before)
            if (seating->riders[bus]->choices & ~full)
                full &= ~((BusSet)1 << bus);
    }
    return full;
}

int cheapest_bus(const Board *board, BusSet buses) {
    int best = NONE;
    EACH_BIT(bus, buses)
        if (best == NONE || board->bus_costs[bus] < board->bus_costs[best])
            best = (int)bus;
    return best;
}

/* Returns one of `choices` that is free, or that its rider has now left; or NONE. */
static int make_way(Board *board, Seating *seating, BusSet choices, BusSet *visited) {
    if (choices & ~seating->taken) {
        const int bus = cheapest_bus(board, choices & ~seating->taken);
        seating->taken |= (BusSet)1 << bus;
        return bus;
    }
    choices &= ~*visited;
    *visited |= choices;
    EACH_BIT(bus, choices) {
        Transport *rider = seating->riders[bus];
        const int other = make_way(board, seating, rider->choices, visited);
        if (other != NONE) {
            SET(board, rider->buses, (BusSet)1 << other);
            seating->riders[other] = rider;
            return (int)bus;
        }
    }
    return NONE;
}

static void mark_buses(Board *board, int first_row, int time, BusSet before, BusSet after) {
    EACH_BIT(bus, before ^ after)
        board_mark(board, first_row + (int)bus, time, time, after >> bus & 1);
}

static void mark_seating(Board *board, int time, BusSet was_taken, BusSet was_full, const Seating *seating) {
    const BusSet joint = board->network->joint_template_buses;
    mark_buses(board, ROW_FIRST_BUS, time, was_full, full_buses(board, seating));
    mark_buses(board, board->first_taken_row, time, was_taken & joint, seating->taken & joint);
}

void transport_seat(Board *board, Transport *transport) {
    Seating seating;
    read_seating(board, transport->time, &seating);
    const BusSet was_taken = seating.taken, was_full = full_buses(board, &seating);
    if (transport->choices) {
        BusSet visited = 0;
        const int bus = make_way(board, &seating, transport->choices, &visited);
        g_assert(bus != NONE);
        transport->buses = (BusSet)1 << bus;
    }
    seating.taken |= transport->buses;
    EACH_BIT(bus, transport->buses)
        seating.riders[bus] = transport;
    Transport **list = cycle_list(board, transport->time);
    transport->next_in_cycle = *list;
    SET(board, *list, transport);
    mark_seating(board, transport->time, was_taken, was_full, &seating);
}

void transport_unseat(Board *board, Transport *transport) {
    Seating seating;
    read_seating(board, transport->time, &seating);
    const BusSet was_taken = seating.taken, was_full = full_buses(board, &seating);
    SET(board, transport->is_dropped, true);
    seating.taken &= ~transport->buses;
    mark_seating(board, transport->time, was_taken, was_full, &seating);
}

void board_close_cycle(Board *board, int time) {
    Seating seating;
    read_seating(board, time, &seating);
    const Transport blank = {.time = time, .buses = machine_all_buses(board->network->machine) & ~seating.taken};
    transport_seat(board, CLONE(board->arena, Transport, &blank));
}
