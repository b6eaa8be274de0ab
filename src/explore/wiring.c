/* wiring.c: finds the connections that a schedule would miss least.
 *
 * A count of each connection's moves says little, since most moves could as well take another bus or port. So the
 * busiest instructions are laid on the buses again after each cut, and a cut loses only the moves that then find no
 * place. The cheapest cut is made first. Losses hardly ever fall as cuts are made, so an old one serves as a bound. */
#include "explore/parts.h"
#include "explore/traffic.h"

#include "tta/network.h"

enum { MOST_BUNDLES = 500, MOST_SEARCH_STEPS = 60 };
/* A move with no direct way at all goes through a register, which is worse than waiting for a bus. */
static const double DETOUR_WEIGHT = 1.5;
/* Among cuts that lose nothing, those that disturb least come first, so that moves gather on few connections. */
static const double USE_WEIGHT = 0.02;
static const double VITAL = 1e6;

typedef struct {
    int bus;         /* or NONE */
    int read, write; /* sockets; for an immediate, CUT_IMMEDIATE */
} Seat;

typedef struct {
    double weight;
    const BusHop *hops;
    Seat *seats;
    int count;
} Load;

typedef struct {
    Arena *arena;
    const Machine *machine;
    BusSet *links; /* by socket, from CUT_IMMEDIATE */
    GArray *loads; /* Load, heaviest first */
    int steps;     /* left to the search at hand */
} Wiring;

/* ---- Seating ---- */

/* Returns their number. */
static int sockets_of(const Wiring *wiring, int end, int *sockets) {
    if (end == END_IMMEDIATE || end >= END_FIRST_SOCKET) {
        *sockets = end == END_IMMEDIATE ? CUT_IMMEDIATE : end - END_FIRST_SOCKET;
        return 1;
    }
    const RegisterFile *file = &wiring->machine->files[end / 2];
    memcpy(sockets, end % 2 ? file->writes : file->reads, sizeof file->reads);
    return end % 2 ? file->write_count : file->read_count;
}

/* The buses left to hop `index` by these sockets, given the seats of the others. */
static BusSet open_buses(const Wiring *wiring, const Load *load, const Seat *seats, int index, int read, int write) {
    const BusHop *hop = &load->hops[index];
    BusSet buses = hop->buses & wiring->links[read] & wiring->links[write];
    buses &= hop->is_guarded ? wiring->links[CUT_GUARDS] : UINT64_MAX;
    for (int i = 0; i < load->count && buses; i++) {
        if (seats[i].bus == NONE)
            continue;
        if (seats[i].write == write ||
            (seats[i].read == read && read != CUT_IMMEDIATE && load->hops[i].source != hop->source))
            return 0;
        buses &= ~((BusSet)1 << seats[i].bus);
    }
    return buses;
}

/* Seats the hops of `waiting`, the one of `first` first. On failure the seats are as they were. */
static bool seat_all(Wiring *wiring, const Load *load, Seat *seats, uint64_t waiting, uint64_t first) {
    if (!waiting)
        return true;
    const int index = __builtin_ctzll(waiting & first ? waiting & first : waiting);
    int reads[MAX_FILE_PORTS], writes[MAX_FILE_PORTS];
    const int read_count = sockets_of(wiring, load->hops[index].from, reads);
    const int write_count = sockets_of(wiring, load->hops[index].to, writes);
    for (int i = 0; i < read_count * write_count; i++) {
        const int read = reads[i / write_count], write = writes[i % write_count];
        EACH_BIT(bus, open_buses(wiring, load, seats, index, read, write)) {
            seats[index] = (Seat){(int)bus, read, write};
            if (wiring->steps-- > 0 && seat_all(wiring, load, seats, waiting & ~((uint64_t)1 << index), first))
                return true;
            seats[index].bus = NONE;
        }
    }
    return false;
}

/* Seats hop `index` as the others sit; or by moving one of them; or by moving them all. */
static bool seat_one(Wiring *wiring, const Load *load, Seat *seats, int index) {
    const uint64_t hop = (uint64_t)1 << index;
    wiring->steps = MOST_SEARCH_STEPS;
    if (seat_all(wiring, load, seats, hop, hop))
        return true;
    Seat before[MAX_BUSES];
    memcpy(before, seats, sizeof(Seat) * (size_t)load->count);
    uint64_t seated = 0;
    for (int other = 0; other < load->count; other++) {
        if (before[other].bus == NONE)
            continue;
        seated |= (uint64_t)1 << other;
        seats[other].bus = NONE;
        if (seat_all(wiring, load, seats, hop | (uint64_t)1 << other, hop))
            return true;
        seats[other] = before[other];
    }
    EACH_BIT(other, seated)
        seats[other].bus = NONE;
    if (seat_all(wiring, load, seats, hop | seated, hop))
        return true;
    memcpy(seats, before, sizeof(Seat) * (size_t)load->count);
    return false;
}

/* ---- Loads ---- */

static void add_load(Wiring *wiring, const BusHop *hops, int count, double weight) {
    Load load = {weight, hops, NEW_ARRAY(wiring->arena, Seat, count), count};
    for (int i = 0; i < count; i++)
        load.seats[i].bus = NONE;
    for (int i = 0; i < count; i++)
        seat_one(wiring, &load, load.seats, i);
    g_array_append_val(wiring->loads, load);
}

static void add_vital(Wiring *wiring, int from, int to, bool is_guarded) {
    BusHop hop = {0, from, to, 0, is_guarded};
    for (int bus = 0; bus < wiring->machine->bus_count; bus++)
        hop.buses |= (BusSet)(wiring->machine->buses[bus].bits >= 32) << bus;
    add_load(wiring, CLONE(wiring->arena, BusHop, &hop), 1, VITAL);
}

/* So that the machine can run other programs too. */
static void add_vital_loads(Wiring *wiring) {
    const Machine *machine = wiring->machine;
    const int out = file_end(hub_file(machine), false), in = file_end(hub_file(machine), true);
    add_vital(wiring, END_IMMEDIATE, in, false);
    for (int file = 0; file < machine->file_count; file++) {
        add_vital(wiring, file_end(file, false), in, false);
        add_vital(wiring, out, file_end(file, true), false);
    }
    for (int index = 0; index < machine->unit_count; index++) {
        const FunctionUnit *unit = &machine->units[index];
        for (const Port *port = unit->ports; port < unit->ports + unit->port_count; port++) {
            const int end = END_FIRST_SOCKET + port->socket;
            const bool is_input = machine->sockets[port->socket].is_input;
            add_vital(wiring, is_input ? out : end, is_input ? end : in, index == machine->control);
        }
    }
}

static int busiest_first(const void *first, const void *second) {
    const Bundle *a = first, *b = second;
    if (a->cycles != b->cycles)
        return a->cycles < b->cycles ? 1 : -1;
    return a->count != b->count ? a->count - b->count : memcmp(a->hops, b->hops, sizeof(BusHop) * (size_t)a->count);
}

static void add_loads(Wiring *wiring, GHashTable *bundles, int most, double scale) {
    g_autoptr(GList) list = g_list_sort(g_hash_table_get_values(bundles), busiest_first);
    for (const GList *item = list; item && most--; item = item->next) {
        const Bundle *bundle = item->data;
        add_load(wiring, bundle->hops, bundle->count, bundle->cycles * scale);
    }
}

static int heaviest_first(const void *first, const void *second) {
    const Load *a = first, *b = second;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* ---- Cuts ---- */

typedef struct {
    Cut cut;
    double price; /* for each connection's worth of logic; a bound, unless it is fresh */
    bool is_fresh;
} Offer;

/* Returns the hop that sits on the link, or NONE. */
static int hop_on(const Load *load, Cut cut) {
    for (int i = 0; i < load->count; i++) {
        const Seat *seat = &load->seats[i];
        if (seat->bus == cut.bus && (seat->read == cut.socket || seat->write == cut.socket ||
                                     (cut.socket == CUT_GUARDS && load->hops[i].is_guarded)))
            return i;
    }
    return NONE;
}

/* Returns the price, or gives up once that passes `bound`. Unless `is_final`, it leaves all as it was. */
static double try_cut(Wiring *wiring, Cut *cut, double bound, bool is_final) {
    const BusSet before = wiring->links[cut->socket];
    wiring->links[cut->socket] &= ~((BusSet)1 << cut->bus);
    double price = cut->loss = 0;
    for (guint i = 0; i < wiring->loads->len && price <= bound; i++) {
        const Load *load = &g_array_index(wiring->loads, Load, i);
        const int index = hop_on(load, *cut);
        if (index == NONE)
            continue;
        Seat trial[MAX_BUSES];
        Seat *seats = is_final ? load->seats : memcpy(trial, load->seats, sizeof(Seat) * (size_t)load->count);
        seats[index].bus = NONE;
        const double loss = seat_one(wiring, load, seats, index) ? 0 : load->weight;
        cut->loss += loss;
        price += loss + (load->weight < VITAL ? USE_WEIGHT * load->weight : 0);
    }
    wiring->links[cut->socket] = is_final ? wiring->links[cut->socket] : before;
    return price;
}

/* In connections of a word. The last connection of a register file's port takes the port with it. */
static double cut_worth(const Wiring *wiring, Cut cut) {
    for (const RegisterFile *file = wiring->machine->files; file < wiring->machine->files + wiring->machine->file_count;
         file++)
        for (int i = 0; i < file->read_count + file->write_count; i++)
            if ((i < file->read_count ? file->reads[i] : file->writes[i - file->read_count]) == cut.socket)
                return file->bits < 32                                                          ? 0.4
                       : holds_words(file) && wiring->links[cut.socket] == (BusSet)1 << cut.bus ? 3
                                                                                                : 1;
    return cut.socket == CUT_GUARDS ? 0.4 : 1;
}

static GArray *list_offers(const Wiring *wiring) {
    GArray *offers = arena_array(wiring->arena, sizeof(Offer));
    for (int bus = wiring->machine->bus_count; bus-- > 0;)
        for (int socket = wiring->machine->socket_count; socket-- > CUT_IMMEDIATE;)
            if (wiring->links[socket] >> bus & 1)
                g_array_append_vals(offers, &(Offer){.cut = {socket, bus, 0}}, 1);
    return offers;
}

/* Returns the index of the cheapest, whose price is fresh. */
static guint cheapest_offer(Wiring *wiring, GArray *offers) {
    Offer *all = (Offer *)(void *)offers->data;
    for (guint i = 0; i < offers->len; i++)
        all[i].is_fresh = all[i].price >= VITAL / 8;
    for (;;) {
        guint best = 0;
        for (guint i = 1; i < offers->len; i++)
            best = all[i].price < all[best].price ? i : best;
        if (all[best].is_fresh)
            return best;
        const double worth = cut_worth(wiring, all[best].cut), bound = (4 * all[best].price + 1e-3) * worth;
        const double price = try_cut(wiring, &all[best].cut, bound, false);
        all[best].price = price / worth;
        all[best].is_fresh = price <= bound || price >= VITAL;
    }
}

static Wiring wiring_new(Arena *arena, const Machine *machine) {
    BusSet *rows = NEW_ARRAY(arena, BusSet, machine->socket_count - CUT_IMMEDIATE);
    Wiring wiring = {arena, machine, rows - CUT_IMMEDIATE, .loads = arena_array(arena, sizeof(Load))};
    for (int socket = 0; socket < machine->socket_count; socket++)
        wiring.links[socket] = machine->sockets[socket].buses;
    for (int bus = 0; bus < machine->bus_count; bus++) {
        wiring.links[CUT_GUARDS] |= (BusSet)(machine->buses[bus].guard_count > 0) << bus;
        wiring.links[CUT_IMMEDIATE] |= (BusSet)(machine->buses[bus].immediate_bits > 0) << bus;
    }
    add_vital_loads(&wiring);
    return wiring;
}

int wiring_gaps(const Machine *machine) {
    Arena *arena = arena_new();
    const Wiring wiring = wiring_new(arena, machine);
    int gaps = !machine_has_immediate(machine, (uint32_t)machine->memories->bytes - 1) +
               !machine_has_immediate(machine, machine->instructions - 1);
    for (guint i = 0; i < wiring.loads->len; i++)
        gaps += g_array_index(wiring.loads, Load, i).seats->bus == NONE;
    arena_free(arena);
    return gaps;
}

GArray *plan_cuts(const CoreTraffic *traffic) {
    Arena *arena = traffic->arena;
    Wiring wiring = wiring_new(arena, traffic->machine);
    add_loads(&wiring, traffic->bundles, MOST_BUNDLES, 1 / traffic->cycles);
    add_loads(&wiring, traffic->hops, INT_MAX, DETOUR_WEIGHT / traffic->cycles);
    g_array_sort(wiring.loads, heaviest_first);
    GArray *offers = list_offers(&wiring), *cuts = arena_array(arena, sizeof(Cut));
    for (double loss = 0; offers->len;) {
        const guint index = cheapest_offer(&wiring, offers);
        Cut cut = g_array_index(offers, Offer, index).cut;
        if (cut.loss >= VITAL)
            break;
        g_array_remove_index(offers, index);
        try_cut(&wiring, &cut, INFINITY, true);
        cut.loss = loss += cut.loss;
        g_array_append_val(cuts, cut);
    }
    return cuts;
}
