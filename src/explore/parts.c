/* parts.c: each list is copied with room for one more. */
#include "explore/parts.h"

const Machine *machine_from_json(Arena *arena, json_t *description) {
    const Source source = {"explored.json", arena_adopt(arena, json_dumps(description, 0), free)};
    json_decref(description);
    return machine_parse(arena, diags_new(arena), CLONE(arena, Source, &source));
}

static void *with_item(Arena *arena, const void *items, int *count, const void *item, size_t item_bytes) {
    char *grown = arena_alloc(arena, item_bytes * (size_t)(*count + 1));
    if (*count)
        memcpy(grown, items, item_bytes * (size_t)*count);
    memcpy(grown + item_bytes * (size_t)(*count)++, item, item_bytes);
    return grown;
}

/* Gives the index. */
#define APPEND(arena, items, count, item)                                                                              \
    ((items) = with_item(arena, (const void *)(items), &(count), item, sizeof *(items)), (count) - 1)

static bool is_taken(const Machine *machine, const char *name) {
    bool taken = false;
    for (int i = 0; i < machine->bus_count; i++)
        taken |= g_str_equal(machine->buses[i].name, name);
    for (int i = 0; i < machine->file_count; i++)
        taken |= g_str_equal(machine->files[i].name, name);
    for (int i = 0; i < machine->unit_count; i++)
        taken |= g_str_equal(machine->units[i].name, name);
    return taken;
}

const char *unused_name(Arena *arena, const Machine *machine, const char *wanted) {
    int letters = (int)strlen(wanted);
    while (letters > 1 && g_ascii_isdigit(wanted[letters - 1]))
        letters--;
    const char *name = wanted;
    for (int number = 1; is_taken(machine, name); number++)
        name = arena_printf(arena, "%.*s%d", letters, wanted, number);
    return name;
}

int add_socket(Arena *arena, Machine *machine, bool is_input, BusSet buses) {
    return APPEND(arena, machine->sockets, machine->socket_count, &((Socket){"socket", is_input, buses}));
}

static bool has_port_named(const FunctionUnit *unit, const char *name) {
    for (int i = 0; i < unit->port_count; i++)
        if (g_str_equal(unit->ports[i].name, name))
            return true;
    return false;
}

static int add_port(Arena *arena, Machine *machine, FunctionUnit *unit, bool is_input, BusSet buses) {
    const char *name = NULL;
    for (int number = 1; !name || has_port_named(unit, name); number++)
        name = arena_printf(arena, "%s%d", is_input ? "in" : "out", number);
    return APPEND(arena, unit->ports, unit->port_count,
                  &((Port){name, 32, add_socket(arena, machine, is_input, buses)}));
}

int add_unit(Arena *arena, Machine *machine, const char *stem, BusSet buses) {
    FunctionUnit unit = {unused_name(arena, machine, stem), .operations = NEW_ARRAY(arena, UnitOperation, 0),
                         .memory = NONE};
    add_port(arena, machine, &unit, true, buses);
    return APPEND(arena, machine->units, machine->unit_count, &unit);
}

/* Each reading of a description has Operations of its own. */
static const Operation *adopt_operation(Arena *arena, Machine *machine, const Operation *operation) {
    if (operation->code != OPCODE_CUSTOM)
        return operation;
    const Operation *known = machine_custom_operation(machine, operation->name);
    if (!known)
        machine->custom_operations =
            with_item(arena, (const void *)machine->custom_operations, &machine->custom_operation_count,
                      (const void *)&operation, sizeof(void *));
    return known ? known : operation;
}

int add_unit_like(Arena *arena, Machine *machine, const Machine *from, int unit, BusSet buses) {
    FunctionUnit copy = from->units[unit];
    copy.name = unused_name(arena, machine, copy.name);
    copy.ports = arena_copy(arena, copy.ports, sizeof(Port) * (size_t)copy.port_count);
    copy.operations = arena_copy(arena, copy.operations, sizeof(UnitOperation) * (size_t)copy.operation_count);
    for (Port *port = copy.ports; port < copy.ports + copy.port_count; port++) {
        const Socket socket = from->sockets[port->socket];
        port->socket = add_socket(arena, machine, socket.is_input, buses ? buses : socket.buses);
    }
    for (UnitOperation *use = copy.operations; use < copy.operations + copy.operation_count; use++)
        use->operation = use->operation ? adopt_operation(arena, machine, use->operation) : NULL;
    return APPEND(arena, machine->units, machine->unit_count, &copy);
}

int add_bus_like(Arena *arena, Machine *machine, int bus) {
    Bus copy = machine->buses[bus];
    copy.name = unused_name(arena, machine, copy.name);
    copy.guards = arena_copy(arena, copy.guards, sizeof(BusGuard) * (size_t)copy.guard_count);
    for (Socket *socket = machine->sockets; socket < machine->sockets + machine->socket_count; socket++)
        socket->buses |= (socket->buses >> bus & 1) << machine->bus_count;
    return APPEND(arena, machine->buses, machine->bus_count, &copy);
}

int add_file_like(Arena *arena, Machine *machine, int file) {
    RegisterFile copy = machine->files[file];
    copy.name = unused_name(arena, machine, copy.name);
    for (int i = 0; i < copy.read_count; i++)
        copy.reads[i] = add_socket(arena, machine, false, machine->sockets[copy.reads[i]].buses);
    for (int i = 0; i < copy.write_count; i++)
        copy.writes[i] = add_socket(arena, machine, true, machine->sockets[copy.writes[i]].buses);
    return APPEND(arena, machine->files, machine->file_count, &copy);
}

/* The unit's port of that direction and rank, counting the trigger first. It is made as wide as a word. */
static int nth_port(Arena *arena, Machine *machine, FunctionUnit *unit, bool is_input, int rank) {
    int port = is_input && rank-- == 0 ? unit->trigger : NONE;
    BusSet buses = 0;
    for (int i = 0; i < unit->port_count && port == NONE; i++) {
        const Socket *socket = &machine->sockets[unit->ports[i].socket];
        buses |= socket->buses;
        if (i != unit->trigger && socket->is_input == is_input && rank-- == 0)
            port = i;
    }
    port = port == NONE ? add_port(arena, machine, unit, is_input, buses) : port;
    unit->ports[port].bits = 32;
    return port;
}

void add_operation(Arena *arena, Machine *machine, int unit_index, UnitOperation use) {
    FunctionUnit *unit = &machine->units[unit_index];
    use.operation = adopt_operation(arena, machine, use.operation);
    for (int i = 0; i < unit->operation_count; i++)
        if (unit->operations[i].operation == use.operation)
            return;
    for (int i = 0; i < use.operation->inputs; i++)
        use.inputs[i] = nth_port(arena, machine, unit, true, i);
    for (int i = 0; i < use.operation->outputs; i++)
        use.outputs[i] = nth_port(arena, machine, unit, false, i);
    if (use.operation->flags & (OP_LOADS | OP_STORES) && unit->memory == NONE)
        unit->memory = 0;
    unit->operations = with_item(arena, unit->operations, &unit->operation_count, &use, sizeof use);
}

void resize_file(Arena *arena, Machine *machine, int file, int size) {
    for (Bus *bus = machine->buses; bus < machine->buses + machine->bus_count; bus++) {
        const int count = bus->guard_count;
        for (int index = machine->files[file].size; index < size && machine->files[file].bits == 1; index++)
            for (int i = 0; i < count; i++)
                if (bus->guards[i].file == file && bus->guards[i].index == 0)
                    bus->guards = with_item(arena, bus->guards, &bus->guard_count,
                                            &(BusGuard){file, index, bus->guards[i].inverted}, sizeof(BusGuard));
    }
    machine->files[file].size = size;
}

void strike_file(Machine *machine, int file, bool folds) {
    if (folds)
        machine->files[hub_file(machine)].size += machine->files[file].size;
    machine->files[file].size = 0;
}

int hub_file(const Machine *machine) {
    int hub = NONE;
    for (int i = 0; i < machine->file_count; i++)
        if (holds_words(&machine->files[i]) && (hub == NONE || machine->files[i].size > machine->files[hub].size))
            hub = i;
    return hub;
}

BusSet file_buses(const Machine *machine, int index, bool for_writing) {
    const RegisterFile *file = &machine->files[index];
    BusSet buses = 0;
    for (int i = 0; i < (for_writing ? file->write_count : file->read_count); i++)
        buses |= machine->sockets[for_writing ? file->writes[i] : file->reads[i]].buses;
    return buses;
}
