/* traffic.c: decodes each instruction, and weighs it by its runs. */
#include "explore/traffic.h"

/* What all the instructions together weigh besides their runs, as a share of the cycles. */
static const double CODE_WEIGHT = 0.01;

CoreTraffic *traffic_new(Arena *arena, const Machine *machine) {
    CoreTraffic *traffic = NEW(arena, CoreTraffic);
    traffic->arena = arena;
    traffic->machine = machine;
    traffic->operations = NEW_ARRAY(arena, double *, machine->unit_count);
    for (int i = 0; i < machine->unit_count; i++)
        traffic->operations[i] = NEW_ARRAY(arena, double, machine->units[i].operation_count);
    traffic->sockets = NEW_ARRAY(arena, double, machine->socket_count);
    traffic->bundles = arena_table(arena, g_bytes_hash, g_bytes_equal);
    traffic->hops = arena_table(arena, g_bytes_hash, g_bytes_equal);
    return traffic;
}

static int end_of(Terminal terminal, bool is_destination) {
    return terminal.kind == TERMINAL_IMMEDIATE  ? END_IMMEDIATE
           : terminal.kind == TERMINAL_REGISTER ? file_end(terminal.owner, is_destination)
                                                : END_FIRST_SOCKET + terminal.socket;
}

static BusHop hop_of(const Machine *machine, const Move *move) {
    BusHop hop = {0, end_of(move->from, false), end_of(move->to, true), move->from.index, move->guard != NONE};
    for (int i = 0; i < machine->bus_count; i++) {
        const Bus *bus = &machine->buses[i];
        if (bus->bits >= machine->buses[move->bus].bits &&
            (hop.from != END_IMMEDIATE || immediate_fits(move->from.value, bus->immediate_bits, bus->immediate_signed)))
            hop.buses |= (BusSet)1 << i;
    }
    return hop;
}

static int hop_order(const void *first, const void *second) {
    const BusHop *a = first, *b = second;
    return a->to != b->to ? a->to - b->to : a->from - b->from;
}

/* Bundles that differ only in their buses and registers are counted as one. */
static void count_bundle(Arena *arena, GHashTable *table, const BusHop *given, int count, double cycles) {
    BusHop sorted[MAX_BUSES], hops[MAX_BUSES];
    const size_t size = sizeof(BusHop) * (size_t)count;
    qsort(memcpy(sorted, given, size), (size_t)count, sizeof(BusHop), hop_order);
    for (int i = 0; i < count; i++) {
        hops[i] = sorted[i];
        for (hops[i].source = 0;
             sorted[hops[i].source].from != sorted[i].from || sorted[hops[i].source].source != sorted[i].source;)
            hops[i].source++;
    }
    g_autoptr(GBytes) key = g_bytes_new_static(hops, size);
    Bundle *bundle = g_hash_table_lookup(table, key);
    if (!bundle) {
        bundle = CLONE(arena, Bundle, &((Bundle){0, arena_copy(arena, hops, size), count}));
        g_hash_table_insert(
            table, arena_adopt(arena, g_bytes_new_static(bundle->hops, size), (GDestroyNotify)g_bytes_unref), bundle);
    }
    bundle->cycles += cycles;
}

static int signed_bits(uint32_t value) {
    return 1 + (int)g_bit_storage((int32_t)value < 0 ? ~value : value) % 32;
}

static void count_move(CoreTraffic *traffic, const Move *move, double cycles) {
    traffic->bus_moves[move->bus] += cycles;
    traffic->sockets[move->to.socket] += cycles;
    if (move->from.kind == TERMINAL_IMMEDIATE)
        traffic->immediates[signed_bits(move->from.value)] += cycles;
    else
        traffic->sockets[move->from.socket] += cycles;
    if (move->operation != NONE)
        traffic->operations[move->to.owner][move->operation] += cycles;
    traffic->spills += move->note.is_slot ? cycles : 0;
}

static void count_ports(CoreTraffic *traffic, const Instruction *instruction, double cycles) {
    int ports[END_FIRST_SOCKET] = {0};
    for (const Move *move = instruction->moves; move < instruction->moves + instruction->move_count; move++) {
        bool is_new = move->from.kind == TERMINAL_REGISTER;
        for (const Move *earlier = instruction->moves; earlier < move && is_new; earlier++)
            is_new = earlier->from.kind != TERMINAL_REGISTER || earlier->from.socket != move->from.socket;
        if (is_new)
            ports[end_of(move->from, false)]++;
        if (move->to.kind == TERMINAL_REGISTER)
            ports[end_of(move->to, true)]++;
    }
    for (int end = 0; end < file_end(traffic->machine->file_count, false); end++)
        traffic->busy_ports[end][ports[end]] += cycles;
}

static void count_instruction(CoreTraffic *traffic, const Instruction *instruction, double cycles) {
    BusSet given_up = 0;
    if (instruction->template != NONE) {
        given_up = traffic->machine->templates[instruction->template].buses;
        traffic->immediates[signed_bits(instruction->immediate)] += cycles;
        traffic->long_immediates += cycles;
    }
    BusHop hops[MAX_BUSES];
    for (int i = 0; i < instruction->move_count; i++) {
        count_move(traffic, &instruction->moves[i], cycles);
        hops[i] = hop_of(traffic->machine, &instruction->moves[i]);
        count_bundle(traffic->arena, traffic->hops, &hops[i], 1, cycles);
        hops[i].buses &= ~given_up;
    }
    if (instruction->move_count)
        count_bundle(traffic->arena, traffic->bundles, hops, instruction->move_count, cycles);
    count_ports(traffic, instruction, cycles);
    traffic->busy_buses[instruction->move_count + __builtin_popcountll(given_up)] += cycles;
}

void traffic_add(CoreTraffic *traffic, const Image *image, const CoreCounts *counts) {
    const double least = CODE_WEIGHT * (double)counts->cycles / image->instruction_count;
    traffic->cycles += (double)counts->cycles;
    for (uint32_t address = 0; address < image->instruction_count; address++) {
        Move moves[MAX_BUSES];
        Instruction instruction = {.moves = moves};
        if (image_decode(image, address, &instruction))
            count_instruction(traffic, &instruction, (double)counts->instructions[address].runs + least);
    }
}
