/* network.c: derives the scheduler's view of a machine, once for a program. */
#include "tta/network.h"

#include "machine/guards.h"

/* ---- Places ---- */

static Tap *taps_new(Arena *arena, const Machine *machine, const int *sockets, int count) {
    Tap *taps = NEW_ARRAY(arena, Tap, count);
    for (int i = 0; i < count; i++)
        taps[i] = (Tap){sockets[i], machine->sockets[sockets[i]].buses, true};
    return taps;
}

static Place file_place(Arena *arena, const Machine *machine, int index) {
    static const PlaceKind kinds[] = {[FILE_GENERAL] = PLACE_REGISTERS,
                                      [FILE_IMMEDIATE] = PLACE_IMMEDIATES,
                                      [FILE_RETURN_ADDRESS] = PLACE_RETURN_ADDRESS};
    const RegisterFile *file = &machine->files[index];
    return (Place){.kind = kinds[file->kind],
                   .owner = index,
                   .cell_count = file->size,
                   .reads = taps_new(arena, machine, file->reads, file->read_count),
                   .writes = taps_new(arena, machine, file->writes, file->write_count),
                   .read_count = file->read_count,
                   .write_count = file->write_count,
                   .is_narrow = file->kind == FILE_GENERAL && file->bits < 32};
}

static Place port_place(Arena *arena, const Machine *machine, int unit, int port) {
    const int *socket = &machine->units[unit].ports[port].socket;
    bool is_input = machine->sockets[*socket].is_input;
    Tap *tap = taps_new(arena, machine, socket, 1);
    return (Place){
        is_input ? PLACE_OPERAND : PLACE_RESULT, unit, port, 0, 1, tap, tap, !is_input, .write_count = is_input};
}

static void sum_up_taps(Place *place) {
    place->is_uniform = true;
    for (int i = 0; i < place->read_count; i++) {
        place->buses_out |= place->reads[i].buses;
        place->is_uniform &= place->reads[i].buses == place->reads->buses;
    }
    for (int i = 0; i < place->write_count; i++) {
        place->buses_in |= place->writes[i].buses;
        place->is_uniform &= place->writes[i].buses == place->writes->buses;
    }
}

/* A socket that can only ever carry one cell needs no keeping track of. */
static void find_uncontended_reads(Arena *arena, Network *network) {
    int *cells = NEW_ARRAY(arena, int, network->machine->socket_count);
    for (Place *place = network->places; place < network->places + network->place_count; place++)
        for (int i = 0; i < place->read_count; i++)
            cells[place->reads[i].socket] += place->cell_count;
    for (Place *place = network->places; place < network->places + network->place_count; place++)
        for (int i = 0; i < place->read_count; i++)
            place->reads[i].is_contended = cells[place->reads[i].socket] > 1;
}

static void add_places(Arena *arena, Network *network) {
    const Machine *machine = network->machine;
    GArray *places = arena_array(arena, sizeof(Place));
    for (int file = 0; file < machine->file_count; file++) {
        Place place = file_place(arena, machine, file);
        g_array_append_val(places, place);
        network->file_cell_count += place.cell_count;
    }
    for (int unit = 0; unit < machine->unit_count; unit++)
        for (int port = 0; port < machine->units[unit].port_count; port++) {
            Place place = port_place(arena, machine, unit, port);
            g_array_append_val(places, place);
        }
    network->places = (Place *)places->data;
    network->place_count = (int)places->len;
    network->place_of = NEW_ARRAY(arena, const Place *, network->file_cell_count + network->place_count);
    network->files = arena_list(arena);
    for (Place *place = network->places; place < network->places + network->place_count; place++) {
        sum_up_taps(place);
        place->first_cell = network->cell_count;
        for (int i = 0; i < place->cell_count; i++)
            network->place_of[network->cell_count++] = place;
        if (place->kind == PLACE_REGISTERS && place->read_count && place->write_count)
            g_ptr_array_add(network->files, place);
    }
    network->return_cell = network->places[machine->return_address].first_cell;
    find_uncontended_reads(arena, network);
}

static void weigh_buses(Network *network) {
    const Machine *machine = network->machine;
    for (int bus = 0; bus < machine->bus_count; bus++) {
        int sockets = 0;
        for (int socket = 0; socket < machine->socket_count; socket++)
            sockets += (int)(machine->sockets[socket].buses >> bus & 1);
        network->bus_costs[bus] = 16 * sockets / machine->socket_count + machine->buses[bus].immediate_bits / 8 +
                                  (machine->buses[bus].guard_count > 0);
        network->word_buses |= (BusSet)(machine->buses[bus].bits >= 32) << bus;
    }
    for (int i = 0; i < machine->template_count; i++) {
        const BusSet buses = machine->templates[i].buses;
        network->template_buses |= buses;
        network->joint_template_buses |= buses & (buses - 1) ? buses : 0;
    }
}

/* ---- Operations ---- */

static int least_latency_at(const FunctionUnit *unit, int port) {
    int least = MAX_LATENCY;
    for (const UnitOperation *other = unit->operations; other < unit->operations + unit->operation_count; other++)
        for (int i = 0; i < other->operation->outputs; i++)
            if (other->outputs[i] == port)
                least = MIN(least, other->latencies[i]);
    return least;
}

static int tail_of(const FunctionUnit *unit, const UnitOperation *operation) {
    int tail = operation->interval;
    for (int i = 0; i < operation->operation->outputs; i++)
        tail = MAX(tail, operation->latencies[i] - least_latency_at(unit, operation->outputs[i]) + 1);
    return tail;
}

static void add_ways(Arena *arena, Network *network) {
    const Machine *machine = network->machine;
    network->ways = arena_table(arena, g_direct_hash, g_direct_equal);
    const Place *ports = network->places + machine->file_count;
    for (int index = 0; index < machine->unit_count; ports += machine->units[index++].port_count) {
        const FunctionUnit *unit = &machine->units[index];
        for (int i = 0; i < unit->operation_count; i++) {
            const UnitOperation *operation = &unit->operations[i];
            GPtrArray *ways = g_hash_table_lookup(network->ways, operation->operation);
            if (!ways)
                g_hash_table_insert(network->ways, (void *)operation->operation, ways = arena_list(arena));
            Way way = {index, i, operation, ports, &ports[unit->trigger], tail_of(unit, operation)};
            g_ptr_array_add(ways, CLONE(arena, Way, &way));
        }
    }
}

const GPtrArray *network_ways(const Network *network, const Operation *operation) {
    return g_hash_table_lookup(network->ways, operation);
}

int network_latency(const Network *network, const Operation *operation, int output) {
    int least = MAX_LATENCY;
    EACH_IN(Way, way, network_ways(network, operation))
        least = MIN(least, way->operation->latencies[output]);
    return least;
}

BusSet network_immediate_buses(const Network *network, uint32_t value) {
    BusSet buses = 0;
    for (int i = 0; i < network->machine->bus_count; i++) {
        const Bus *bus = &network->machine->buses[i];
        buses |= (BusSet)immediate_fits(value, bus->immediate_bits, bus->immediate_signed) << i;
    }
    return buses;
}

/* ---- Connections ---- */

static void add_guards(Arena *arena, Network *network) {
    GuardSet guards = machine_guards(network->machine);
    network->guards = &network->places[guards.file];
    network->guard_lag = network->machine->files[guards.file].guard_latency - 1;
    memcpy(network->guard_buses, guards.buses, sizeof guards.buses);
    network->can_select = guards_select(network->machine, &guards);
    network->is_guard = NEW_ARRAY(arena, bool, network->cell_count);
    memcpy(network->is_guard + network->guards->first_cell, guards.usable, network->guards->cell_count);
}

/* The buses that a value on `buses` can get to through register files. */
static BusSet through_files(const Network *network, BusSet buses) {
    for (BusSet before = 0; before != buses;) {
        before = buses;
        EACH_IN(Place, file, network->files)
            if (!file->is_narrow && (file->buses_in & buses & network->word_buses))
                buses |= file->buses_out;
    }
    return buses;
}

static bool reaches_all(const Network *network, BusSet buses) {
    for (const Place *to = network->places; to < network->places + network->place_count; to++)
        if (to->write_count && to->kind != PLACE_RETURN_ADDRESS && !(to->buses_in & buses))
            return false;
    return true;
}

static bool is_identity_with_zero(const Operation *operation) {
    return operation->code == OPCODE_ADD || operation->code == OPCODE_IOR || operation->code == OPCODE_XOR;
}

static void add_relays(Network *network) {
    uint64_t done = 0; /* by unit */
    for (const Operation *operation = base_operations; operation < base_operations + OPCODE_CUSTOM; operation++) {
        if (!is_identity_with_zero(operation) || !network_ways(network, operation))
            continue;
        EACH_IN(Way, way, network_ways(network, operation)) {
            const int *inputs = way->operation->inputs;
            const Place *output = &way->ports[way->operation->outputs[0]];
            for (int i = 0; i < 2 && !(done >> way->unit & 1); i++)
                g_array_append_vals(network->relays,
                                    &(Relay){way, &way->ports[inputs[i]], &way->ports[inputs[1 - i]], output}, 1);
            done |= (uint64_t)1 << way->unit;
            network->places[output - network->places].relays = true;
        }
    }
}

/* The ends of a bus's range are the constants that the fewest other buses give. */
static void add_immediate_sources(const Network *network, const Bus *bus, GArray *sources) {
    const uint32_t most = (uint32_t)((1ULL << MAX(bus->immediate_bits - bus->immediate_signed, 0)) - 1);
    const uint32_t ends[] = {most, ~most};
    for (int i = 0; i <= bus->immediate_signed; i++) {
        BusSet buses = network_immediate_buses(network, ends[i]);
        if (buses & ~network->machine->isolated_buses && !machine_has_long_immediate(network->machine, ends[i]))
            g_array_append_val(sources, buses);
    }
}

static void study_connections(Arena *arena, Network *network) {
    GArray *sources = arena_array(arena, sizeof(BusSet));
    int word_files = 0;
    for (const Place *from = network->places; from < network->places + network->place_count; from++) {
        BusSet buses = from->buses_out;
        if (from->read_count)
            g_array_append_val(sources, buses);
        word_files += from->kind == PLACE_REGISTERS && !from->is_narrow;
    }
    for (int i = 0; i < network->machine->bus_count; i++)
        add_immediate_sources(network, &network->machine->buses[i], sources);
    bool needs_relays = false;
    for (guint i = 0; i < sources->len; i++) {
        BusSet buses = g_array_index(sources, BusSet, i);
        network->is_sparse |= !reaches_all(network, buses & network->word_buses) ||
                              !reaches_all(network, buses & network->guard_buses[0] & network->guard_buses[1]);
        needs_relays |= !reaches_all(network, through_files(network, buses));
    }
    network->is_direct = !network->is_sparse && word_files == 1;
    network->relays = arena_array(arena, sizeof(Relay));
    if (needs_relays)
        add_relays(network);
}

/* Where the guards are registers of words, one is kept for that alone. On a sparse machine so is one of each file, for
 * values on their way: otherwise there might be no way left to spill anything. */
static void find_general_registers(Arena *arena, Network *network) {
    network->is_general = NEW_ARRAY(arena, bool, network->cell_count);
    bool has_guard = network->guards->is_narrow;
    EACH_IN(Place, file, network->files) {
        int end = file->is_narrow ? 0 : file->first_cell + file->cell_count - network->is_sparse;
        for (int cell = file->first_cell; cell < end; cell++) {
            network->is_general[cell] = has_guard || !network->is_guard[cell];
            network->registers += network->is_general[cell];
            has_guard |= network->is_guard[cell];
        }
    }
}

const Network *network_new(Arena *arena, const Machine *machine) {
    Network *network = NEW(arena, Network);
    network->machine = machine;
    add_places(arena, network);
    weigh_buses(network);
    add_ways(arena, network);
    add_guards(arena, network);
    study_connections(arena, network);
    find_general_registers(arena, network);
    return network;
}
