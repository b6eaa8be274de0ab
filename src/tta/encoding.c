/* encoding.c: lays out the instructions of a machine. */
#include "tta/encoding.h"

/* For that many different codes. */
static int bits_for(uint64_t codes) {
    return codes > 1 ? (int)g_bit_storage(codes - 1) : 0;
}

static BitField take_bits(Encoding *encoding, int bits) {
    encoding->bits += bits;
    return (BitField){encoding->bits - bits, bits};
}

static void add_range(GArray *ranges, Terminal terminal, uint64_t count, bool triggers) {
    g_array_append_vals(ranges, &(CodeRange){.terminal = terminal, .count = count, .triggers = triggers}, 1);
}

static void add_port_ranges(GArray *ranges, const Machine *machine, int bus, bool is_destination) {
    for (int owner = 0; owner < machine->file_count; owner++) {
        const RegisterFile *file = &machine->files[owner];
        for (int i = 0; i < (is_destination ? file->write_count : file->read_count); i++) {
            int socket = is_destination ? file->writes[i] : file->reads[i];
            if (machine->sockets[socket].buses >> bus & 1)
                add_range(ranges, (Terminal){TERMINAL_REGISTER, owner, 0, socket, 0}, file->size, false);
        }
    }
    for (int owner = 0; owner < machine->unit_count; owner++) {
        const FunctionUnit *unit = &machine->units[owner];
        for (int i = 0; i < unit->port_count; i++) {
            const Socket *socket = &machine->sockets[unit->ports[i].socket];
            if (socket->is_input == is_destination && socket->buses >> bus & 1)
                add_range(ranges, (Terminal){TERMINAL_PORT, owner, i, unit->ports[i].socket, 0},
                          i == unit->trigger ? unit->operation_count : 1, i == unit->trigger);
        }
    }
}

static int widest_first(const void *a, const void *b) {
    return bits_for(((const CodeRange *)b)->count) - bits_for(((const CodeRange *)a)->count);
}

/* With the widest first, each range is aligned and there are no gaps but their own. */
static TerminalField lay_out_terminals(Arena *arena, Encoding *encoding, const Machine *machine, int bus,
                                       bool is_destination) {
    GArray *ranges = arena_array(arena, sizeof(CodeRange));
    int immediate_bits = is_destination ? 0 : machine->buses[bus].immediate_bits;
    if (immediate_bits)
        add_range(ranges, (Terminal){TERMINAL_IMMEDIATE, NONE, NONE, NONE, 0}, (uint64_t)1 << immediate_bits, false);
    add_port_ranges(ranges, machine, bus, is_destination);
    g_array_sort(ranges, widest_first);
    uint64_t codes = 0;
    for (guint i = 0; i < ranges->len; i++) {
        CodeRange *range = &g_array_index(ranges, CodeRange, i);
        range->first = codes;
        codes += (uint64_t)1 << bits_for(range->count);
    }
    return (TerminalField){take_bits(encoding, bits_for(codes)), (CodeRange *)ranges->data, (int)ranges->len};
}

/* Adds the template's share of each of its slots to `fields`, and returns how many bits are left over. */
static int fill_slots(const Machine *machine, const Encoding *encoding, const Template *template, BitField *fields,
                      int *count) {
    int left = template->bits + bits_for(machine->files[template->file].size);
    for (BusSet buses = template->buses; buses && left > 0; buses &= buses - 1) {
        BitField slot = encoding->slots[__builtin_ctzll(buses)].whole;
        slot.bits = MIN(slot.bits, left);
        left -= slot.bits;
        fields[(*count)++] = slot;
    }
    return left;
}

int encoding_immediate_fields(const Machine *machine, const Encoding *encoding, int template,
                              BitField fields[MAX_BUSES + 1]) {
    int count = 0, left = fill_slots(machine, encoding, &machine->templates[template], fields, &count);
    if (left)
        fields[count++] = (BitField){encoding->spare.start, left};
    return count;
}

const Encoding *encoding_new(Arena *arena, const Machine *machine) {
    Encoding *encoding = NEW(arena, Encoding);
    encoding->template = take_bits(encoding, bits_for(machine->template_count + 1));
    encoding->slots = NEW_ARRAY(arena, MoveSlot, machine->bus_count);
    for (int bus = 0; bus < machine->bus_count; bus++) {
        MoveSlot *slot = &encoding->slots[bus];
        slot->guard = take_bits(encoding, bits_for(GUARD_FIRST + machine->buses[bus].guard_count));
        slot->source = lay_out_terminals(arena, encoding, machine, bus, false);
        slot->destination = lay_out_terminals(arena, encoding, machine, bus, true);
        slot->whole = (BitField){slot->guard.start, encoding->bits - slot->guard.start};
    }
    int spare = 0;
    for (int i = 0; i < machine->template_count; i++) {
        BitField fields[MAX_BUSES];
        int count = 0, left = fill_slots(machine, encoding, &machine->templates[i], fields, &count);
        spare = MAX(spare, left);
    }
    encoding->spare = take_bits(encoding, spare);
    return encoding;
}
