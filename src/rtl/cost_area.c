/* cost_area.c: counts what is around the function units: the decoder, buses, register files and memories. */
#include "rtl/cost_terms.h"

#include "rtl/datapath.h"
#include "rtl/rom.h"

enum {
    WORD_BITS = 32,
    WORD_BYTES = 4,
    CELL_WORDS = 16, /* of distributed RAM */
    CELL_BITS = 4,
    MOST_CELL_MEMORY_WORDS = 32, /* Yosys puts a deeper memory in block RAM */
    MOST_FILE_CELLS = 16,        /* and a larger register file, if its index comes from a register */
    BLOCK_LEAST_WORDS = 512,
    BLOCK_WORTH = 256, /* to Yosys, in inputs of a multiplexer */
};

static int log2_of(int count) {
    return count > 1 ? index_bits_for((uint64_t)count) : 0;
}

static double ram_cells(double words, int bits) {
    return ceil(words / CELL_WORDS) * ceil((double)bits / CELL_BITS);
}

/* ---- Buses and sockets ---- */

static bool only_tests(const FunctionUnit *unit) {
    for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
        if (use->operation->outputs && !(use->operation->flags & OP_TESTS))
            return false;
    return true;
}

static int terminal_bits(const Survey *survey, Terminal terminal) {
    const Machine *machine = survey->machine;
    if (terminal.kind == TERMINAL_REGISTER)
        return hardware_file_bits(survey->hardware, terminal.owner);
    if (terminal.owner == machine->control)
        return hardware_address_bits(survey->hardware);
    const FunctionUnit *unit = &machine->units[terminal.owner];
    return !machine->sockets[terminal.socket].is_input && only_tests(unit) ? 1 : unit->ports[terminal.index].bits;
}

/* Each bit is an OR of its sources. An immediate is 0 unless it is chosen, and any other source needs a gate too. */
static void tally_bus(Survey *survey, int index) {
    const Bus *bus = &survey->machine->buses[index];
    const MoveSlot *slot = &survey->hardware->encoding->slots[index];
    Tally *tally = &survey->areas[AREA_BUSES], *control = &survey->areas[AREA_CONTROL];
    int bits = 0, inputs[WORD_BITS] = {0}, decoded = slot->guard.bits + slot->destination.range_count;
    for (int i = 0; i < slot->destination.range_count; i++)
        bits = MAX(bits, MIN(bus->bits, terminal_bits(survey, slot->destination.ranges[i].terminal)));
    for (int i = 0; i < slot->source.range_count; i++) {
        const Terminal source = slot->source.ranges[i].terminal;
        const bool is_short = source.kind == TERMINAL_IMMEDIATE;
        const bool is_long =
            source.kind == TERMINAL_REGISTER && survey->machine->files[source.owner].kind == FILE_IMMEDIATE;
        const int own = MIN(bits, is_short ? bus->immediate_bits : terminal_bits(survey, source));
        for (int bit = 0; bit < (is_short && bus->immediate_signed ? bits : own); bit++)
            inputs[bit] += is_short || is_long ? 1 : 2;
        decoded += is_short || is_long ? own : 1;
    }
    for (int bit = 0; bit < bits; bit++)
        tally->of[TERM_BUS_LUTS] += floor((inputs[bit] + 1) / 3.0);
    control->of[TERM_SOURCES] += slot->source.range_count;
    control->of[TERM_DESTINATIONS] += slot->destination.range_count;
    control->of[TERM_GUARDS] += bus->guard_count;
    control->of[TERM_DECODED_BITS] += hardware_fetch_stages(survey->hardware) > 1 ? decoded : 0;
}

/* `choices` are the registers or the operations that a move to or from the port picks among. */
static void tally_port(Survey *survey, int socket_index, int bits, int choices) {
    const Socket *socket = &survey->machine->sockets[socket_index];
    const int buses = __builtin_popcountll(socket->buses);
    Tally *control = &survey->areas[AREA_CONTROL];
    if (socket->is_input && buses == 2)
        survey->areas[AREA_BUSES].of[TERM_SOCKET_PAIR_BITS] += bits;
    else if (socket->is_input && buses > 2)
        survey->areas[AREA_BUSES].of[TERM_SOCKET_INPUT_BITS] += bits * buses;
    control->of[TERM_INDEX_INPUT_BITS] += MAX(buses - 1, 0) * log2_of(choices);
    if (hardware_fetch_stages(survey->hardware) > 1)
        control->of[TERM_DECODED_BITS] += log2_of(choices) + (socket->is_input ? log2_of(buses) : 0);
}

static void tally_unit_ports(Survey *survey, int index) {
    const FunctionUnit *unit = &survey->machine->units[index];
    for (int port = 0; port < unit->port_count; port++) {
        const int socket = unit->ports[port].socket;
        tally_port(survey, socket, terminal_bits(survey, (Terminal){TERMINAL_PORT, index, port, socket, 0}),
                   port == unit->trigger ? unit->operation_count : 1);
    }
}

/* ---- Register files ---- */

static void tally_registers(Tally *tally, const RegisterFile *file, int bits, int writes) {
    tally->of[TERM_REGISTER_BITS] += file->size * bits;
    tally->of[TERM_REGISTER_INPUT_BITS] +=
        bits * ((file->size - 1) * file->read_count + file->size * MAX(writes - 1, 0));
    tally->of[TERM_REGISTER_ENABLES] += file->size * writes;
}

bool file_is_in_blocks(const Hardware *hardware, int index) {
    return hardware_file_is_ram(hardware, index) && hardware_fetch_stages(hardware) > 1 &&
           ram_cells(hardware->machine->files[index].size, hardware_file_bits(hardware, index)) > MOST_FILE_CELLS;
}

int file_banks(const Hardware *hardware, int index) {
    const RegisterFile *file = &hardware->machine->files[index];
    if (!hardware_file_is_ram(hardware, index))
        return file->size;
    /* Beside a block is a register, for the word that was being written as it was read. */
    const int rows = file_is_in_blocks(hardware, index) ? 2 : (file->size + CELL_WORDS - 1) / CELL_WORDS;
    return rows * MAX(file->write_count, 1);
}

static void tally_file(Survey *survey, int index) {
    const RegisterFile *file = &survey->machine->files[index];
    const int bits = hardware_file_bits(survey->hardware, index);
    Tally *tally = &survey->areas[AREA_FILES];
    for (int i = 0; i < file->read_count; i++)
        tally_port(survey, file->reads[i], bits, file->size);
    for (int i = 0; i < file->write_count; i++)
        tally_port(survey, file->writes[i], bits, file->size);
    if (!hardware_file_is_ram(survey->hardware, index)) {
        tally_registers(tally, file, bits, file->write_count + (file->kind != FILE_GENERAL));
        return;
    }
    const int writes = MAX(file->write_count, 1), copies = writes * file->read_count;
    if (file_is_in_blocks(survey->hardware, index)) {
        tally->of[TERM_BLOCKS] += copies;
        tally->of[TERM_REGISTER_BITS] += writes * bits;
    } else {
        tally->of[TERM_RAM_CELLS] += copies * ram_cells(file->size, bits);
    }
    tally->of[TERM_BANK_INPUT_BITS] += (file_banks(survey->hardware, index) - 1) * file->read_count * bits;
    if (file->write_count > 1) /* for the table of the bank that has each register */
        tally_registers(tally, file, log2_of(file->write_count), file->write_count);
}

/* ---- Memories ---- */

/* A block is 512 words of 36 bits, or twice as deep and half as wide, and so on. A `lane` is written on its own. */
static BlockLayout block_layout(double words, int lanes, int lane_bits) {
    static const int widths[] = {36, 18, 9, 4, 2, 1};
    BlockLayout best = {0, 1};
    double least = INFINITY;
    for (size_t i = 0; i < G_N_ELEMENTS(widths) && words > MOST_CELL_MEMORY_WORDS; i++) {
        const double rows = ceil(words / (BLOCK_LEAST_WORDS << i)), byte = MIN(widths[i], 9);
        const double blocks = ceil(rows * lanes * ceil(lane_bits / byte) * byte / widths[i]);
        const double worth = blocks * BLOCK_WORTH + (rows - 1) * lanes * lane_bits;
        if (worth < least)
            least = worth, best = (BlockLayout){blocks, rows};
    }
    return best;
}

BlockLayout instruction_blocks(const Hardware *hardware) {
    const Rom *rom = hardware->rom;
    if (!rom)
        return block_layout(hardware->instructions, 1, hardware->encoding->bits);
    return block_layout(rom->in_logic ? 0 : MAX(hardware->instructions, BLOCK_LEAST_WORDS), 1, rom->stored_bits);
}

BlockLayout data_blocks(const Hardware *hardware, int memory) {
    return block_layout((double)hardware->memory_bytes[memory] / WORD_BYTES, WORD_BYTES, 8);
}

static void tally_storage(Tally *tally, BlockLayout layout, double words, int bits, int copies) {
    const double rows = layout.blocks ? layout.rows : ceil(words / CELL_WORDS);
    tally->of[TERM_BLOCKS] += copies * layout.blocks;
    tally->of[TERM_BLOCK_INPUT_BITS] += copies * (rows - 1) * bits;
    if (!layout.blocks) {
        tally->of[TERM_RAM_CELLS] += copies * ram_cells(words, bits);
        tally->of[TERM_REGISTER_BITS] += copies * bits;
    }
}

static void tally_instructions(Tally *tally, const Hardware *hardware) {
    const Rom *rom = hardware->rom;
    const int bits = rom ? rom->stored_bits : hardware->encoding->bits;
    const double in_logic = rom && rom->in_logic ? (double)hardware->instructions * bits : 0;
    if (in_logic) {
        tally->of[TERM_ROM_WORD_BITS] = in_logic;
        tally->of[TERM_REGISTER_BITS] += bits;
    } else {
        tally_storage(tally, instruction_blocks(hardware), hardware->instructions, bits, 1);
    }
    if (rom)
        tally->of[TERM_ROM_TABLE_BITS] = rom->logic_bits - in_logic;
    else
        tally->of[TERM_LOADED_BITS] = (bits - 1) & -WORD_BITS;
}

/* With several ports, each writes a bank of its own and reads a copy of every bank. */
static void tally_memory(Tally *tally, const Hardware *hardware, int index) {
    const int ports = memory_port_count(hardware->machine, index), pairs = ports > 1 ? ports * ports : 0;
    const MemoryCache *cache = &hardware->machine->memories[index].cache;
    tally_storage(tally, data_blocks(hardware, index), (double)hardware->memory_bytes[index] / WORD_BYTES, WORD_BITS,
                  ports * ports);
    tally->of[TERM_MEMORY_PORTS] += ports;
    tally->of[TERM_MEMORY_PORT_PAIRS] += pairs;
    tally->of[TERM_MEMORY_PAIR_STATE] += pairs;
    if (cache->lines) {
        const double tags = ceil((double)hardware->memory_bytes[index] / cache->lines / cache->line_bytes);
        tally->of[TERM_CACHE_PORTS] += ports;
        tally_storage(tally, (BlockLayout){0}, cache->lines, index_bits_for((uint64_t)tags) + 1, ports);
    }
}

static void tally_control(Tally *tally, const Hardware *hardware) {
    const int bits = hardware_address_bits(hardware), stages = hardware_fetch_stages(hardware);
    tally->of[TERM_CORE] = tally->of[TERM_FIXED_STATE] = 1;
    tally->of[TERM_ADDRESS_BITS] = bits;
    tally->of[TERM_COUNTER_BITS] = bits * MAX(hardware->machine->delay_slots + 1 - stages, 1);
    tally->of[TERM_DECODED_BITS] += stages > 2 ? hardware->encoding->bits : 0;
    tally->of[TERM_CALL_SERVERS] = tally->of[TERM_SERVER_STATE] = hardware->image && hardware->image->calls_host;
}

void survey_area(Survey *survey) {
    const Machine *machine = survey->machine;
    tally_control(&survey->areas[AREA_CONTROL], survey->hardware);
    for (int bus = 0; bus < machine->bus_count; bus++)
        tally_bus(survey, bus);
    for (int unit = 0; unit < machine->unit_count; unit++)
        tally_unit_ports(survey, unit);
    for (int file = 0; file < machine->file_count; file++)
        tally_file(survey, file);
    tally_instructions(&survey->areas[AREA_MEMORIES], survey->hardware);
    for (int memory = 0; memory < machine->memory_count; memory++)
        tally_memory(&survey->areas[AREA_MEMORIES], survey->hardware, memory);
}
