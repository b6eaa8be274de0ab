/* cost_paths.c: lists the paths that may set the clock. Most go from a source, over a bus, to a destination. */
#include "rtl/cost_terms.h"

#include "rtl/rom.h"

/* Of each kind, only the slowest at either end of a bus makes a path. */
typedef enum { END_FILE, END_UNIT, END_MEMORY, END_FETCH, END_KINDS } EndKind;

typedef struct {
    Tally delays;
    double nanoseconds;
    const char *name; /* NULL if there is none of its kind */
} PathEnd;

typedef struct {
    const Survey *survey;
    void (*visit)(const TimingPath *path, void *context);
    void *context;
} Walk;

static const char INSTRUCTIONS[] = "the instruction memory";

static void visit_path(const Walk *walk, const Tally *first, const Tally *second, const char *from, const char *to) {
    TimingPath path = {*first, from, to};
    tally_add(&path.delays, second);
    walk->visit(&path, walk->context);
}

static void keep_slower(PathEnd *end, const Tally *delays, const char *name) {
    const double nanoseconds = tally_total(delays, NANOSECONDS);
    if (!end->name || nanoseconds > end->nanoseconds)
        *end = (PathEnd){*delays, nanoseconds, name};
}

/* More block RAMs are further away. */
static Tally block_reach(BlockLayout layout) {
    return (Tally){.of = {[TERM_BLOCK_SETUP_DELAY] = 1, [TERM_BLOCK_REACH_DELAY] = sqrt(layout.blocks)}};
}

static Tally block_read(BlockLayout layout) {
    return (Tally){.of = {[TERM_BLOCK_READ_DELAY] = layout.blocks > 0,
                          [TERM_BLOCK_REACH_DELAY] = sqrt(layout.blocks),
                          [TERM_ROW_DELAY] = log2(layout.rows)}};
}

/* From the instruction memory to the decoder. */
static Tally fetch_delays(const Hardware *hardware) {
    Tally delays = block_read(instruction_blocks(hardware));
    delays.of[TERM_TABLE_DELAY] = hardware->rom ? hardware->rom->index_bits : 0;
    return delays;
}

/* To the instruction memory, from its address. */
static Tally address_delays(const Hardware *hardware) {
    const BlockLayout layout = instruction_blocks(hardware);
    return layout.blocks ? block_reach(layout) : (Tally){.of[TERM_TABLE_DELAY] = hardware_address_bits(hardware)};
}

static Tally decode_delays(const Hardware *hardware) {
    int ranges = 1;
    for (int bus = 0; bus < hardware->machine->bus_count; bus++)
        ranges += hardware->encoding->slots[bus].destination.range_count;
    Tally delays = hardware_fetch_stages(hardware) > 2 ? (Tally){0} : fetch_delays(hardware);
    delays.of[TERM_DECODE_DELAY] = log2(ranges);
    return delays;
}

/* Those inside the unit, and those of its memory at either end. */
static Tally unit_delays(const Survey *survey, int index, StageStart start, StageEnd end) {
    const int memory = survey->machine->units[index].memory;
    Tally delays = stage_delays(&survey->units[index].between[start][end]);
    if (start == FROM_MEMORY) {
        Tally read = block_read(data_blocks(survey->hardware, memory));
        read.of[TERM_PORT_PAIR_DELAY] = memory_port_count(survey->machine, memory) > 1;
        tally_add(&delays, &read);
    }
    if (end == TO_MEMORY) {
        const Tally reach = block_reach(data_blocks(survey->hardware, memory));
        tally_add(&delays, &reach);
    }
    return delays;
}

static void add_source(const Survey *survey, Terminal source, PathEnd *ends) {
    const Machine *machine = survey->machine;
    if (source.kind == TERMINAL_REGISTER) {
        Tally delays = {.of[TERM_BANK_DELAY] = log2(file_banks(survey->hardware, source.owner))};
        delays.of[file_is_in_blocks(survey->hardware, source.owner) ? TERM_BLOCK_READ_DELAY : TERM_FILE_DELAY] =
            hardware_file_is_ram(survey->hardware, source.owner);
        keep_slower(&ends[END_FILE], &delays, machine->files[source.owner].name);
    } else if (source.kind == TERMINAL_PORT) {
        const char *name = machine->units[source.owner].name;
        Tally delays = unit_delays(survey, source.owner, FROM_REGISTER, TO_BUS);
        keep_slower(&ends[END_UNIT], &delays, name);
        if (survey->units[source.owner].between[FROM_MEMORY][TO_BUS].exists) {
            delays = unit_delays(survey, source.owner, FROM_MEMORY, TO_BUS);
            keep_slower(&ends[END_MEMORY], &delays, name);
        }
    }
}

static void add_destination(const Survey *survey, Terminal destination, PathEnd *ends) {
    const Machine *machine = survey->machine;
    const double levels = log2(__builtin_popcountll(machine->sockets[destination.socket].buses));
    if (destination.kind == TERMINAL_REGISTER) {
        const Tally delays = {
            .of = {[TERM_SOCKET_DELAY] = levels,
                   [TERM_BLOCK_SETUP_DELAY] = file_is_in_blocks(survey->hardware, destination.owner)}};
        keep_slower(&ends[END_FILE], &delays, machine->files[destination.owner].name);
        return;
    }
    const char *name = machine->units[destination.owner].name;
    const bool fetches =
        destination.owner == machine->control && machine->delay_slots < hardware_fetch_stages(survey->hardware);
    Tally delays =
        fetches ? address_delays(survey->hardware) : unit_delays(survey, destination.owner, FROM_BUS, TO_REGISTER);
    delays.of[TERM_SOCKET_DELAY] = levels;
    keep_slower(&ends[fetches ? END_FETCH : END_UNIT], &delays, fetches ? INSTRUCTIONS : name);
    if (survey->units[destination.owner].between[FROM_BUS][TO_MEMORY].exists) {
        delays = unit_delays(survey, destination.owner, FROM_BUS, TO_MEMORY);
        delays.of[TERM_SOCKET_DELAY] = levels;
        keep_slower(&ends[END_MEMORY], &delays, name);
    }
}

static void walk_bus(const Walk *walk, int bus) {
    const Hardware *hardware = walk->survey->hardware;
    const MoveSlot *slot = &hardware->encoding->slots[bus];
    PathEnd sources[END_KINDS] = {0}, destinations[END_KINDS] = {0};
    for (int i = 0; i < slot->source.range_count; i++)
        add_source(walk->survey, slot->source.ranges[i].terminal, sources);
    for (int i = 0; i < slot->destination.range_count; i++)
        add_destination(walk->survey, slot->destination.ranges[i].terminal, destinations);
    if (hardware_fetch_stages(hardware) == 1) {
        Tally delays = decode_delays(hardware);
        tally_add(&delays, &sources[END_FILE].delays);
        keep_slower(&sources[END_FETCH], &delays, INSTRUCTIONS);
    }
    for (PathEnd *from = sources; from < sources + END_KINDS; from++) {
        from->delays.of[TERM_MOVE_DELAY] = 1;
        from->delays.of[TERM_BUS_DELAY] = log2(MAX(slot->source.range_count, 1));
        from->delays.of[TERM_LOAD_DELAY] = log2(MAX(slot->destination.range_count, 1));
        for (const PathEnd *to = destinations; from->name && to < destinations + END_KINDS; to++)
            if (to->name)
                visit_path(walk, &from->delays, &to->delays, from->name, to->name);
    }
}

static void walk_unit(const Walk *walk, int index) {
    const char *name = walk->survey->machine->units[index].name;
    for (StageStart start = FROM_REGISTER; start < STAGE_STARTS; start++) {
        for (StageEnd end = TO_REGISTER; end < STAGE_ENDS; end++) {
            if (!walk->survey->units[index].between[start][end].exists)
                continue;
            const Tally delays = unit_delays(walk->survey, index, start, end);
            visit_path(walk, &delays, &(Tally){0}, name, name);
        }
    }
}

void survey_paths(const Survey *survey, void (*visit)(const TimingPath *path, void *context), void *context) {
    const Walk walk = {survey, visit, context};
    const Tally none = {0}, fetch = fetch_delays(survey->hardware), decode = decode_delays(survey->hardware),
                address = address_delays(survey->hardware);
    visit_path(&walk, &address, &none, "the program counter", INSTRUCTIONS);
    visit_path(&walk, hardware_fetch_stages(survey->hardware) > 2 ? &fetch : &decode, &none, INSTRUCTIONS,
               "the decoder");
    for (int bus = 0; bus < survey->machine->bus_count; bus++)
        walk_bus(&walk, bus);
    for (int unit = 0; unit < survey->machine->unit_count; unit++)
        walk_unit(&walk, unit);
}
