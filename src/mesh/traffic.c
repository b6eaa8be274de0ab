/* traffic.c: the cells that change tiles, as transfers.
 *
 * All that one part sends to one set of others is a transfer. A port's words keep their order, so the switches deal
 * them out and collect them. Its long bursts are transfers of their own, which leaves the other tiles free. */
#include "mesh/round.h"

enum { LONG_BURST = 8 };

typedef struct {
    Round *round;
    TileSet *wanted; /* by cell */
} Router;

static Transfer *transfer_at(const Round *round, int number) {
    return &g_array_index(round->traffic.transfers, Transfer, number);
}

static int add_transfer(Round *round, int port) {
    const Transfer transfer = {arena_array(round->arena, sizeof(Burst)), port};
    return (int)g_array_append_val(round->traffic.transfers, transfer)->len - 1;
}

static void add_to_burst(const Round *round, int transfer, Burst words) {
    GArray *bursts = transfer_at(round, transfer)->bursts;
    Burst *last = bursts->len ? &g_array_index(bursts, Burst, bursts->len - 1) : NULL;
    if (last && last->from == words.from && last->to == words.to)
        last->words += words.words;
    else
        g_array_append_val(bursts, words);
}

static void add_duty(const Round *round, int part, int transfer, bool puts, uint32_t address) {
    GArray *duties = round->duties[part];
    guint place = duties->len;
    while (place > 0 && g_array_index(duties, Duty, place - 1).transfer > transfer)
        place--;
    if (place == 0 || g_array_index(duties, Duty, place - 1).transfer != transfer)
        g_array_insert_vals(duties, place++, &(Duty){transfer, puts, arena_array(round->arena, sizeof(Copy))}, 1);
    const Copy copy = {puts ? address : 0, puts ? 0 : address};
    g_array_append_val(g_array_index(duties, Duty, place - 1).copies, copy);
}

static uint32_t arrival_address(const Router *router, int part, int64_t cell) {
    const GArray *arrivals = router->round->parts[part].arrivals;
    guint low = 0;
    for (guint high = arrivals->len; high - low > 1;) {
        const guint middle = (low + high) / 2;
        *(g_array_index(arrivals, Arrival, middle).cell <= cell ? &low : &high) = middle;
    }
    return g_array_index(arrivals, Arrival, low).address;
}

static void send_cell(const Router *router, const Piece *piece, int64_t cell, int transfer) {
    const TileSet to = router->wanted[piece->first_cell + cell];
    const int words = piece->actor->output_words;
    add_to_burst(router->round, transfer, (Burst){piece->part, to, words});
    for (int word = 0; word < words; word++) {
        if (piece->part != NONE)
            add_duty(router->round, piece->part, transfer, true,
                     piece->output + (uint32_t)(cell * words + word) * CELL_WORD_BYTES);
        for (TileSet left = to; left; left &= left - 1) {
            const int part = __builtin_ctzll(left);
            add_duty(router->round, part, transfer, false,
                     arrival_address(router, part, piece->first_cell + cell) + (uint32_t)word * CELL_WORD_BYTES);
        }
    }
}

static void route_part(const Router *router, const Part *part) {
    g_autoptr(GHashTable) transfers = g_hash_table_new(g_int64_hash, g_int64_equal); /* by TileSet, counted from 1 */
    EACH_IN(Piece, piece, part->pieces) {
        for (int64_t cell = 0; cell < piece->count * piece->actor->push; cell++) {
            TileSet *to = &router->wanted[piece->first_cell + cell];
            if (*to && !g_hash_table_contains(transfers, to))
                g_hash_table_insert(transfers, to, GINT_TO_POINTER(add_transfer(router->round, NONE) + 1));
            if (*to)
                send_cell(router, piece, cell, GPOINTER_TO_INT(g_hash_table_lookup(transfers, to)) - 1);
        }
    }
}

/* The transfer for a port's next burst. */
static int transfer_for(Round *round, int transfer, int64_t words, int64_t words_before) {
    const bool joins = transfer != NONE && words < LONG_BURST && words_before < LONG_BURST;
    return joins ? transfer : add_transfer(round, (int)round->ports->len - 1);
}

static void route_reader(const Router *router, const Piece *reader) {
    const TileSet *wanted = router->wanted + reader->first_cell;
    const int64_t cells = reader->count * reader->actor->push;
    int transfer = NONE;
    for (int64_t start = 0, end = 0, before = 0; start < cells; before = end - start, start = end) {
        while (end < cells && wanted[end] == wanted[start])
            end++;
        transfer = transfer_for(router->round, transfer, end - start, before);
        for (int64_t cell = start; cell < end; cell++)
            send_cell(router, reader, cell, transfer);
    }
}

static void route_writer(Round *round, const GArray *departures) {
    const Departure *words = (const Departure *)(void *)departures->data;
    int transfer = NONE;
    for (int64_t start = 0, end = 0, before = 0; start < departures->len; before = end - start, start = end) {
        while (end < departures->len && words[end].part == words[start].part)
            end++;
        transfer = transfer_for(round, transfer, end - start, before);
        add_to_burst(round, transfer, (Burst){words[start].part, 0, end - start});
        for (int64_t word = start; word < end; word++)
            add_duty(round, words[word].part, transfer, true, words[word].address);
    }
}

static void route_port(const Router *router, const Piece *port) {
    Round *round = router->round;
    const bool is_input = port->actor->node->kind == NODE_READER;
    g_ptr_array_add(round->ports, (void *)port->actor);
    g_array_append_vals(round->traffic.ports, &(TrafficPort){is_input, NONE}, 1);
    if (is_input)
        route_reader(router, port);
    else
        route_writer(round, round->departures[port->actor->index]);
}

void round_route(Round *round, const Mesh *mesh) {
    Arena *arena = round->arena;
    const Router router = {round, NEW_ARRAY(arena, TileSet, round->cell_count)};
    round->traffic = (Traffic){mesh,
                               round->part_count,
                               .word_cycles = WORD_CYCLES,
                               .transfer_cycles = STEP_CYCLES,
                               .transfers = arena_array(arena, sizeof(Transfer)),
                               .ports = arena_array(arena, sizeof(TrafficPort))};
    round->ports = arena_list(arena);
    round->duties = NEW_ARRAY(arena, GArray *, round->part_count);
    for (int part = 0; part < round->part_count; part++) {
        const GArray *arrivals = round->parts[part].arrivals;
        round->duties[part] = arena_array(arena, sizeof(Duty));
        for (guint i = 0; i < arrivals->len; i++)
            router.wanted[g_array_index(arrivals, Arrival, i).cell] |= 1ULL << part;
    }
    EACH_IN(Piece, piece, round->pieces) {
        if (piece->part == NONE)
            route_port(&router, piece);
    }
    for (int part = 0; part < round->part_count; part++)
        route_part(&router, &round->parts[part]);
}
