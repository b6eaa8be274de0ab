/* cost.c: counts what a core is made of, and weighs the counts by the fitted table. */
#include "rtl/cost_terms.h"

enum { RAM_CELL_WORDS = 16, RAM_CELL_BITS = 4, BLOCK_BITS = 18432, BLOCK_DATA_BYTES = 2048, BLOCK_LEAST_WORDS = 512 };

static const struct {
    CostFigure figure;
    const char *name;
    double weight;
} terms[TERM_COUNT] = {
#define TERM(figure, name, guess, fitted) [TERM_##name] = {figure, #name, fitted},
#include "rtl/cost_table.def"
#undef TERM
};

double tally_total(const Tally *tally, CostFigure figure) {
    double total = 0;
    for (int term = 0; term < TERM_COUNT; term++)
        total += terms[term].figure == figure ? tally->of[term] * terms[term].weight : 0;
    return total;
}

void tally_add(Tally *tally, const Tally *more, double times) {
    for (int term = 0; term < TERM_COUNT; term++)
        tally->of[term] += more->of[term] * times;
}

static int terminal_bits(const Machine *machine, const Bus *bus, Terminal terminal) {
    if (terminal.kind == TERMINAL_IMMEDIATE)
        return bus->bits;
    return MIN(bus->bits, terminal.kind == TERMINAL_REGISTER
                              ? machine->files[terminal.owner].bits
                              : machine->units[terminal.owner].ports[terminal.index].bits);
}

static int bus_count_of(const Machine *machine, int socket) {
    return __builtin_popcountll(machine->sockets[socket].buses);
}

static void tally_buses(Tally *tally, const Hardware *hardware) {
    const Machine *machine = hardware->machine;
    for (int index = 0; index < machine->bus_count; index++) {
        const Bus *bus = &machine->buses[index];
        const MoveSlot *slot = &hardware->encoding->slots[index];
        int inputs = 0;
        for (int i = 0; i < slot->source.range_count; i++)
            inputs += terminal_bits(machine, bus, slot->source.ranges[i].terminal);
        tally->of[TERM_BUS_INPUT_BITS] += MAX(inputs - bus->bits, 0);
        tally->of[TERM_CONNECTIONS] += slot->source.range_count + slot->destination.range_count;
        tally->of[TERM_GUARDS] += bus->guard_count;
    }
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        for (const Port *port = unit->ports; port < unit->ports + unit->port_count; port++) {
            if (machine->sockets[port->socket].is_input)
                tally->of[TERM_SOCKET_INPUT_BITS] += port->bits * MAX(bus_count_of(machine, port->socket) - 1, 0);
        }
    }
}

static void tally_file(Tally *tally, const Machine *machine, const RegisterFile *file) {
    for (int i = 0; i < file->write_count; i++)
        tally->of[TERM_SOCKET_INPUT_BITS] += file->bits * MAX(bus_count_of(machine, file->writes[i]) - 1, 0);
    if (file->kind != FILE_GENERAL || file->bits < RAM_CELL_BITS) {
        tally->of[TERM_REGISTER_BITS] += file->size * file->bits;
        tally->of[TERM_FILE_INPUT_BITS] += (file->size - 1) * file->bits * file->read_count;
        return;
    }
    const double banks = ceil((double)file->size / RAM_CELL_WORDS) * file->write_count;
    tally->of[TERM_RAM_CELLS] += banks * file->read_count * ceil((double)file->bits / RAM_CELL_BITS);
    tally->of[TERM_FILE_INPUT_BITS] += (banks - 1) * file->read_count * file->bits;
    if (file->write_count > 1)
        tally->of[TERM_FILE_INPUT_BITS] += file->size * (file->read_count + file->write_count);
}

/* A block is 512 words of 36 bits, or twice as deep and half as wide, and so on. */
static double blocks_for(double words, int bits) {
    static const int widths[] = {36, 18, 9, 4, 2, 1};
    double least = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++)
        least = fmin(least, ceil(words / (BLOCK_LEAST_WORDS << i)) * ceil((double)bits / widths[i]));
    return least;
}

static Tally tally_area(const Hardware *hardware) {
    const Machine *machine = hardware->machine;
    Tally tally = {.of = {[TERM_CORE] = 1, [TERM_FIXED_STATE] = 1}};
    tally.of[TERM_ADDRESS_BITS] = g_bit_storage(hardware->instructions);
    tally.of[TERM_DECODED_BITS] = hardware->encoding->bits;
    tally.of[TERM_INSTRUCTION_BLOCKS] = blocks_for(hardware->instructions, hardware->encoding->bits);
    tally_buses(&tally, hardware);
    for (int file = 0; file < machine->file_count; file++)
        tally_file(&tally, machine, &machine->files[file]);
    for (int unit = 0; unit < machine->unit_count; unit++)
        tally_unit(&tally, machine, &machine->units[unit]);
    for (int memory = 0; memory < machine->memory_count; memory++)
        tally.of[TERM_DATA_BLOCKS] += ceil((double)hardware->memory_bytes[memory] / BLOCK_DATA_BYTES);
    return tally;
}

/* From a register, over the widest bus of a socket, to its port. */
static Tally transport_path(const Hardware *hardware, int socket) {
    int sources = 1;
    for (int bus = 0; bus < hardware->machine->bus_count; bus++) {
        if (hardware->machine->sockets[socket].buses >> bus & 1)
            sources = MAX(sources, hardware->encoding->slots[bus].source.range_count);
    }
    const double levels = log2(sources * MAX(bus_count_of(hardware->machine, socket), 1));
    return (Tally){.of = {[TERM_FILE_DELAY] = 1, [TERM_SELECT_DELAY] = levels}};
}

/* Logic of latency 1 follows the bus in one cycle. Longer logic is spread over the cycles after it. */
static double longest_path(const Hardware *hardware) {
    const Machine *machine = hardware->machine;
    double longest = tally_total(&(Tally){.of[TERM_MEMORY_DELAY] = 1, .of[TERM_SELECT_DELAY] = 3}, NANOSECONDS);
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        const Tally path = transport_path(hardware, unit->ports[unit->trigger].socket);
        const double transport = tally_total(&path, NANOSECONDS);
        for (const UnitOperation *bound = unit->operations; bound < unit->operations + unit->operation_count; bound++) {
            const double logic = operation_cost(bound->operation).nanoseconds;
            const int latency = bound->operation->outputs ? bound->latencies[0] : 1;
            longest = fmax(longest, latency > 1 ? fmax(transport, logic / (latency - 1)) : transport + logic);
        }
    }
    return longest;
}

HardwareCost hardware_cost(const Hardware *hardware) {
    const Tally area = tally_area(hardware);
    const double luts = tally_total(&area, LUTS);
    const Tally ends = {.of = {[TERM_REGISTER_DELAY] = 1, [TERM_WIRE_DELAY] = sqrt(luts)}};
    return (HardwareCost){luts, tally_total(&area, FLIP_FLOPS), tally_total(&area, MULTIPLIERS),
                          tally_total(&area, BRAMS), 1000 / (longest_path(hardware) + tally_total(&ends, NANOSECONDS))};
}

double hardware_joules(const Hardware *hardware, Activity activity) {
    const Tally area = tally_area(hardware);
    const Machine *machine = hardware->machine;
    Tally energy = {0};
    energy.of[TERM_CLOCKED_CELLS] = activity.cycles * tally_total(&area, FLIP_FLOPS);
    energy.of[TERM_BLOCK_READS] = activity.cycles * area.of[TERM_INSTRUCTION_BLOCKS];
    energy.of[TERM_MOVED_LOADS] = activity.moves * area.of[TERM_CONNECTIONS] / machine->bus_count;
    energy.of[TERM_OPERATED_LUTS] = activity.operations * tally_total(&area, LUTS) / machine->unit_count;
    return 1e-12 * tally_total(&energy, PICOJOULES);
}

void hardware_figures(const Hardware *hardware, Activity activity, json_t *figures) {
    const HardwareCost cost = hardware_cost(hardware);
    const double before = json_real_value(json_object_get(figures, "joules"));
    json_object_update_new(figures, json_pack("{s:f,s:I,s:I,s:I,s:I,s:f}", "mhz", round(cost.mhz * 10) / 10, "luts",
                                              llround(cost.luts), "brams", llround(cost.brams), "flip_flops",
                                              llround(cost.flip_flops), "multipliers", llround(cost.multipliers),
                                              "joules", before + hardware_joules(hardware, activity)));
}
