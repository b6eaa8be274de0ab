/* store.c: the buffers of each part.
 *
 * A slot holds one cell of a round, as it is now or as it was some rounds ago. A piece needs its outputs in a row, and
 * its window too, so slots are linked into chains. Where a window cannot be linked, its cells are copied. Chains that
 * live only for a part of the round share their memory. */
#include "mesh/round.h"

#include "base/integers.h"

typedef struct {
    const Piece *piece;
    int64_t cell;      /* of the round, if it is where that arrives; otherwise NONE */
    int next, before;  /* in its chain */
    int older;         /* gets its contents just before they are overwritten */
    int copy;          /* the latest that was gathered from it */
    int leader;        /* towards the one that stands for its chain */
    int age;           /* the times that its cell has been overwritten since */
    int written, read; /* the time of its write, and of its last read */
    int stamp;
    bool lasts; /* into the next round */
    uint32_t address;
} Slot;

typedef struct {
    int first; /* slot */
    int start, end;
    bool lasts;
    uint32_t address, bytes;
} Chain;

typedef struct {
    int from, to;
} SlotPair;

typedef struct {
    Round *round;
    int part;
    GArray *slots;   /* Slot; number 0 stands for none */
    int *homes;      /* by cell of the round */
    GArray *gathers; /* SlotPair, in order of time */
    GArray *window;  /* int */
    GArray *leaving; /* Leaving */
    int stamp;
} Store;

typedef struct {
    Departure *words;
    int slot;
} Leaving;

static Slot *slot_at(const Store *store, int number) {
    return &g_array_index(store->slots, Slot, number);
}

static uint32_t slot_bytes(const Slot *slot) {
    return (uint32_t)slot->piece->actor->output_words * CELL_WORD_BYTES;
}

static int add_slot(Store *store, const Piece *piece, int written) {
    const int number = (int)store->slots->len;
    g_array_append_vals(store->slots, &(Slot){piece, NONE, .leader = number, .written = written, .read = written}, 1);
    return number;
}

/* When a piece's outputs are overwritten in this part. */
static int time_of(const Store *store, const Piece *piece) {
    return piece->part == store->part ? piece->time : 0;
}

static int home_slot(Store *store, const Piece *piece, int64_t cell) {
    int *home = &store->homes[piece->first_cell + cell];
    if (!*home) {
        *home = add_slot(store, piece, time_of(store, piece));
        slot_at(store, *home)->cell = piece->first_cell + cell;
    }
    return *home;
}

static int older_slot(Store *store, int number) {
    if (!slot_at(store, number)->older) {
        const int older = add_slot(store, slot_at(store, number)->piece, slot_at(store, number)->written);
        slot_at(store, older)->age = slot_at(store, number)->age + 1;
        slot_at(store, older)->lasts = slot_at(store, number)->lasts = true;
        slot_at(store, number)->older = older;
    }
    return slot_at(store, number)->older;
}

/* The slot that holds a cell at a time, once the saves of that time have been made. */
static int slot_for(Store *store, Supply supply, int time) {
    const Piece *from = supply.piece;
    const bool is_last_rounds = from->part == store->part ? from->time > time : from->part != NONE;
    int number = home_slot(store, from, supply.cell);
    g_assert(supply.ago >= is_last_rounds);
    for (int64_t age = supply.ago - is_last_rounds; age > 0; age--)
        number = older_slot(store, number);
    return number;
}

static void note_read(const Store *store, int number, int time) {
    Slot *slot = slot_at(store, number);
    slot->read = MAX(slot->read, time);
    slot->lasts |= time < slot->written;
}

/* ---- Chains ---- */

static int leader_of(const Store *store, int number) {
    for (Slot *slot; (slot = slot_at(store, number))->leader != number; number = slot->leader)
        slot->leader = slot_at(store, slot->leader)->leader;
    return number;
}

static void link_slots(const Store *store, int first, int second) {
    slot_at(store, first)->next = second;
    slot_at(store, second)->before = first;
    slot_at(store, leader_of(store, second))->leader = leader_of(store, first);
}

static bool is_first_visit(const Store *store, int number) {
    Slot *leader = slot_at(store, leader_of(store, number));
    const bool first = leader->stamp != store->stamp;
    leader->stamp = store->stamp;
    return first;
}

static bool can_link(Store *store, const int *slots, guint count) {
    store->stamp++;
    for (guint i = 0; i < count; i++) {
        if (i > 0 && slot_at(store, slots[i - 1])->next == slots[i])
            continue;
        if (!is_first_visit(store, slots[i]) ||
            (i > 0 && (slot_at(store, slots[i - 1])->next || slot_at(store, slots[i])->before)))
            return false;
    }
    return true;
}

/* An earlier piece with the same window may have gathered it already. */
static bool share_copies(Store *store, int *slots, guint count, int time) {
    g_autofree int *copies = g_memdup2(slots, count * sizeof *slots);
    for (guint i = 0; i < count; i++) {
        const Slot *slot = slot_at(store, slots[i]);
        if (slot->copy && (slot_at(store, slot->copy)->written >= slot->written) == (time >= slot->written))
            copies[i] = slot->copy;
    }
    if (!can_link(store, copies, count))
        return false;
    memcpy(slots, copies, count * sizeof *slots);
    return true;
}

static void gather(Store *store, int *slots, guint count, int time) {
    store->stamp++;
    for (guint i = 0; i < count; i++) {
        const int from = slots[i];
        if (!slot_at(store, from)->next && !slot_at(store, from)->before && is_first_visit(store, from))
            continue;
        slots[i] = add_slot(store, slot_at(store, from)->piece, time);
        slot_at(store, from)->copy = slots[i];
        note_read(store, from, time);
        g_array_append_vals(store->gathers, &(SlotPair){from, slots[i]}, 1);
    }
}

/* Returns its first slot. */
static int link_window(Store *store, const Piece *piece) {
    const guint count = (guint)actor_window(piece->actor, piece->count);
    int *slots = (int *)(void *)g_array_set_size(store->window, count)->data;
    for (guint i = 0; i < count; i++)
        slots[i] = slot_for(store, round_supply(store->round, piece, i), piece->time);
    if (!can_link(store, slots, count) && !share_copies(store, slots, count, piece->time))
        gather(store, slots, count, piece->time);
    for (guint i = 0; i < count; i++) {
        note_read(store, slots[i], piece->time);
        if (i > 0)
            link_slots(store, slots[i - 1], slots[i]);
    }
    return count ? slots[0] : 0;
}

static void link_outputs(Store *store, const Piece *piece) {
    for (int64_t cell = 0; cell < piece->count * piece->actor->push; cell++) {
        const int home = home_slot(store, piece, cell);
        if (cell > 0)
            link_slots(store, home - 1, home);
    }
}

/* ---- What leaves the part ---- */

/* A reader's cell goes to a writer by way of part 0. */
static void find_departures(Store *store, const Piece *writer) {
    GArray *departures = store->round->departures[writer->actor->index];
    const int words = writer->actor->input_words;
    for (int64_t cell = 0; cell < departures->len / words; cell++) {
        Departure *departure = &g_array_index(departures, Departure, cell * words);
        if (departure->part != store->part)
            continue;
        const Leaving leaving = {departure, slot_for(store, round_supply(store->round, writer, cell), 0)};
        note_read(store, leaving.slot, 0);
        g_array_append_val(store->leaving, leaving);
    }
}

static void find_senders(Round *round, const Piece *writer) {
    GArray *departures = round->departures[writer->actor->index] = arena_array(round->arena, sizeof(Departure));
    for (int64_t cell = 0; cell < actor_window(writer->actor, writer->count); cell++) {
        const Departure departure = {MAX(round_supply(round, writer, cell).piece->part, 0), 0};
        for (int word = 0; word < writer->actor->input_words; word++)
            g_array_append_val(departures, departure);
    }
}

/* By piece: whether another part wants any of its outputs. */
static const bool *find_exporters(const Round *round) {
    bool *exports = NEW_ARRAY(round->arena, bool, round->pieces->len);
    EACH_IN(Piece, piece, round->pieces) {
        for (int64_t cell = 0; piece->part != NONE && cell < actor_window(piece->actor, piece->count); cell++) {
            const Piece *from = round_supply(round, piece, cell).piece;
            exports[from->number] |= from->part != piece->part;
        }
    }
    return exports;
}

/* ---- Addresses ---- */

static GArray *list_chains(const Store *store, const bool *exports) {
    GArray *chains = g_array_new(FALSE, FALSE, sizeof(Chain));
    for (int first = 1; first < (int)store->slots->len; first++) {
        if (slot_at(store, first)->before)
            continue;
        Chain chain = {first, INT32_MAX, 0, false, 0, 0};
        for (int number = first; number; number = slot_at(store, number)->next) {
            const Slot *slot = slot_at(store, number);
            chain.start = MIN(chain.start, slot->written);
            chain.end = MAX(chain.end, slot->read);
            chain.lasts |= slot->lasts || (slot->cell != NONE && slot->written > 0 && exports[slot->piece->number]);
            chain.bytes += slot_bytes(slot);
        }
        g_array_append_val(chains, chain);
    }
    return chains;
}

static int by_start(const void *a, const void *b) {
    const Chain *first = a, *second = b;
    return first->lasts != second->lasts ? second->lasts - first->lasts
                                         : (first->lasts ? 0 : first->start - second->start);
}

/* The lowest gap that holds it, among the chains that are alive. These are in order of address. */
static void fit_chain(const Store *store, Chain *chain, GPtrArray *alive, uint32_t floor) {
    const uint32_t alignment = slot_bytes(slot_at(store, chain->first));
    for (guint i = alive->len; i-- > 0;) {
        if (((Chain *)alive->pdata[i])->end < chain->start)
            g_ptr_array_remove_index(alive, i);
    }
    guint place = 0;
    chain->address = (uint32_t)round_up(floor, alignment);
    for (; place < alive->len && chain->address + chain->bytes > ((Chain *)alive->pdata[place])->address; place++) {
        const Chain *other = alive->pdata[place];
        chain->address = (uint32_t)round_up(other->address + other->bytes, alignment);
    }
    if (!chain->lasts)
        g_ptr_array_insert(alive, (int)place, chain);
}

/* Returns the bytes that they take. */
static uint32_t place_chains(const Store *store, const bool *exports) {
    g_autoptr(GArray) chains = list_chains(store, exports);
    g_autoptr(GPtrArray) alive = g_ptr_array_new();
    g_array_sort(chains, by_start);
    uint32_t floor = 0, end = 0;
    for (guint i = 0; i < chains->len; i++) {
        Chain *chain = &g_array_index(chains, Chain, i);
        fit_chain(store, chain, alive, floor);
        uint32_t address = chain->address;
        for (int number = chain->first; number; number = slot_at(store, number)->next) {
            slot_at(store, number)->address = address;
            address += slot_bytes(slot_at(store, number));
        }
        floor = chain->lasts ? address : floor;
        end = MAX(end, address);
    }
    return end;
}

static void add_copy(const Store *store, GArray *copies, int from, int to) {
    const Slot *source = slot_at(store, from);
    for (uint32_t byte = 0; byte < slot_bytes(source); byte += CELL_WORD_BYTES)
        g_array_append_vals(copies, &(Copy){source->address + byte, slot_at(store, to)->address + byte}, 1);
}

static int oldest_first(const void *a, const void *b, void *store) {
    const Slot *first = slot_at(store, *(const int *)a), *second = slot_at(store, *(const int *)b);
    return first->age != second->age ? second->age - first->age : (int)(first->address - second->address);
}

static void list_saves(Store *store, Part *part) {
    GArray *saved = g_array_set_size(store->window, 0);
    for (int number = 1; number < (int)store->slots->len; number++) {
        if (slot_at(store, number)->older)
            g_array_append_val(saved, number);
    }
    g_array_sort_with_data(saved, oldest_first, store);
    for (guint i = 0; i < saved->len; i++) {
        const Slot *slot = slot_at(store, g_array_index(saved, int, i));
        add_copy(store, slot->written ? slot->piece->saves : part->saves, g_array_index(saved, int, i), slot->older);
    }
}

static int by_cell(const void *a, const void *b) {
    const int64_t first = ((const Arrival *)a)->cell, second = ((const Arrival *)b)->cell;
    return (first > second) - (first < second);
}

/* Each part needs to know where all its cells are: to send them, or to receive them. */
static void list_arrivals(const Store *store, Part *part) {
    for (int number = 1; number < (int)store->slots->len; number++) {
        const Slot *slot = slot_at(store, number);
        if (slot->cell == NONE)
            continue;
        store->homes[slot->cell] = 0;
        if (slot->written == 0)
            g_array_append_vals(part->arrivals, &(Arrival){slot->cell, slot->address}, 1);
    }
    g_array_sort(part->arrivals, by_cell);
}

static void read_addresses(Store *store, Part *part, const int *windows) {
    Arena *arena = store->round->arena;
    part->saves = arena_array(arena, sizeof(Copy));
    part->arrivals = arena_array(arena, sizeof(Arrival));
    EACH_IN(Piece, piece, part->pieces) {
        piece->input = slot_at(store, windows[piece->time])->address;
        piece->output = piece->actor->push ? slot_at(store, store->homes[piece->first_cell])->address : 0;
        piece->gathers = arena_array(arena, sizeof(Copy));
        piece->saves = arena_array(arena, sizeof(Copy));
    }
    for (guint i = 0; i < store->gathers->len; i++) {
        const SlotPair pair = g_array_index(store->gathers, SlotPair, i);
        const Piece *piece = part->pieces->pdata[slot_at(store, pair.to)->written - 1];
        add_copy(store, piece->gathers, pair.from, pair.to);
    }
    for (guint i = 0; i < store->leaving->len; i++) {
        const Leaving leaving = g_array_index(store->leaving, Leaving, i);
        const Slot *slot = slot_at(store, leaving.slot);
        for (uint32_t byte = 0; byte < slot_bytes(slot); byte += CELL_WORD_BYTES)
            leaving.words[byte / CELL_WORD_BYTES].address = slot->address + byte;
    }
    list_saves(store, part);
    list_arrivals(store, part);
}

static void store_part(Store *store, const bool *exports) {
    Part *part = &store->round->parts[store->part];
    g_autofree int *windows = g_new(int, part->pieces->len + 1);
    g_array_set_size(store->slots, 1);
    g_array_set_size(store->gathers, 0);
    g_array_set_size(store->leaving, 0);
    EACH_IN(Piece, piece, part->pieces)
        link_outputs(store, piece);
    EACH_IN(Piece, piece, part->pieces)
        windows[piece->time] = link_window(store, piece);
    EACH_IN(Piece, piece, store->round->pieces) {
        if (piece->actor->node->kind == NODE_WRITER)
            find_departures(store, piece);
    }
    part->buffer_bytes = place_chains(store, exports);
    read_addresses(store, part, windows);
}

void round_store(Round *round) {
    Arena *arena = round->arena;
    Store store = {round,
                   .slots = g_array_new(FALSE, TRUE, sizeof(Slot)),
                   .homes = NEW_ARRAY(arena, int, round->cell_count),
                   .gathers = arena_array(arena, sizeof(SlotPair)),
                   .window = arena_array(arena, sizeof(int)),
                   .leaving = arena_array(arena, sizeof(Leaving))};
    round->departures = NEW_ARRAY(arena, GArray *, round->cast->actors->len);
    EACH_IN(Piece, piece, round->pieces) {
        if (piece->actor->node->kind == NODE_WRITER)
            find_senders(round, piece);
    }
    const bool *exports = find_exporters(round);
    for (store.part = 0; store.part < round->part_count; store.part++)
        store_part(&store, exports);
    g_array_unref(store.slots);
}
