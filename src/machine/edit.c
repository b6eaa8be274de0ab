/* edit.c: a sweep closes up each list of a machine in turn, users before what they use. */
#include "machine/edit.h"

static void *copy_array(Arena *arena, const void *items, int count, size_t item_bytes) {
    return count ? arena_copy(arena, items, (size_t)count * item_bytes) : NULL;
}

#define COPY_ARRAY(arena, items, count) ((items) = copy_array(arena, (const void *)(items), count, sizeof *(items)))

Machine *machine_copy(Arena *arena, const Machine *machine) {
    Machine *copy = CLONE(arena, Machine, machine);
    COPY_ARRAY(arena, copy->buses, copy->bus_count);
    COPY_ARRAY(arena, copy->sockets, copy->socket_count);
    COPY_ARRAY(arena, copy->files, copy->file_count);
    COPY_ARRAY(arena, copy->templates, copy->template_count);
    COPY_ARRAY(arena, copy->units, copy->unit_count);
    COPY_ARRAY(arena, copy->memories, copy->memory_count);
    copy->custom_operations = copy_array(arena, copy->custom_operations, copy->custom_operation_count, sizeof(void *));
    for (Bus *bus = copy->buses; bus < copy->buses + copy->bus_count; bus++)
        COPY_ARRAY(arena, bus->guards, bus->guard_count);
    for (FunctionUnit *unit = copy->units; unit < copy->units + copy->unit_count; unit++) {
        COPY_ARRAY(arena, unit->ports, unit->port_count);
        COPY_ARRAY(arena, unit->operations, unit->operation_count);
    }
    copy->notes = arena_list(arena);
    return copy;
}

void machine_strike_bus(Machine *machine, int bus) {
    for (int i = 0; i < machine->socket_count; i++)
        machine->sockets[i].buses &= ~((BusSet)1 << bus);
}

void machine_strike_unit(Machine *machine, int unit) {
    for (int i = 0; i < machine->units[unit].operation_count; i++)
        machine->units[unit].operations[i].operation = NULL;
}

/* ---- The sweep ---- */

/* Closes up a list, and turns `stays`, which is true or false for each item, into its new index or NONE. */
static int *close_up(void *items, int *count, size_t item_bytes, int *stays) {
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        if (stays[i])
            memmove((char *)items + kept * item_bytes, (char *)items + i * item_bytes, item_bytes);
        stays[i] = stays[i] ? kept++ : NONE;
    }
    *count = kept;
    return stays;
}

#define CLOSE_UP(items, count, stays) close_up(items, &(count), sizeof *(items), stays)

static int *sweep_operations(Arena *arena, FunctionUnit *unit) {
    int *stays = NEW_ARRAY(arena, int, unit->operation_count);
    unsigned flags = 0;
    for (int i = 0; i < unit->operation_count; i++) {
        stays[i] = unit->operations[i].operation != NULL;
        flags |= stays[i] ? unit->operations[i].operation->flags : 0;
    }
    if (!(flags & (OP_LOADS | OP_STORES)))
        unit->memory = NONE;
    return CLOSE_UP(unit->operations, unit->operation_count, stays);
}

static int *bound_port(UnitOperation *use, int operand) {
    return operand < use->operation->inputs ? &use->inputs[operand] : &use->outputs[operand - use->operation->inputs];
}

static int *sweep_unit_ports(Arena *arena, FunctionUnit *unit) {
    int *ports = NEW_ARRAY(arena, int, unit->port_count);
    ports[unit->trigger] = true;
    for (UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
        for (int i = 0; i < use->operation->inputs + use->operation->outputs; i++)
            ports[*bound_port(use, i)] = true;
    CLOSE_UP(unit->ports, unit->port_count, ports);
    unit->trigger = ports[unit->trigger];
    for (UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
        for (int i = 0; i < use->operation->inputs + use->operation->outputs; i++)
            *bound_port(use, i) = ports[*bound_port(use, i)];
    return ports;
}

static void sweep_units(Arena *arena, Machine *machine, Renumbering *map) {
    int *stays = NEW_ARRAY(arena, int, machine->unit_count);
    map->operations = NEW_ARRAY(arena, int *, machine->unit_count);
    map->ports = NEW_ARRAY(arena, int *, machine->unit_count);
    for (int i = 0; i < machine->unit_count; i++) {
        map->operations[i] = sweep_operations(arena, &machine->units[i]);
        map->ports[i] = sweep_unit_ports(arena, &machine->units[i]);
        stays[i] = machine->units[i].operation_count || i == machine->control;
    }
    map->units = CLOSE_UP(machine->units, machine->unit_count, stays);
    machine->control = map->units[machine->control];
}

static void sweep_definitions(Arena *arena, Machine *machine) {
    int *stays = NEW_ARRAY(arena, int, machine->custom_operation_count);
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->operation_count; i++)
            for (int j = 0; j < machine->custom_operation_count; j++)
                stays[j] |= unit->operations[i].operation == machine->custom_operations[j];
    close_up((void *)machine->custom_operations, &machine->custom_operation_count, sizeof(void *), stays);
}

static void sweep_file_ports(const Machine *machine, int *sockets, int *count) {
    int stays[MAX_FILE_PORTS];
    for (int i = 0; i < *count; i++)
        stays[i] = machine->sockets[sockets[i]].buses != 0;
    CLOSE_UP(sockets, *count, stays);
}

/* The buses that some port is on. */
static BusSet buses_in_use(const Machine *machine, int *used_sockets) {
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++)
        for (int i = 0; i < file->read_count + file->write_count; i++)
            used_sockets[i < file->read_count ? file->reads[i] : file->writes[i - file->read_count]] = true;
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->port_count; i++)
            used_sockets[unit->ports[i].socket] = true;
    BusSet buses = 0;
    for (int i = 0; i < machine->socket_count; i++)
        buses |= used_sockets[i] ? machine->sockets[i].buses : 0;
    return buses;
}

static bool file_has_use(const Machine *machine, int index) {
    const RegisterFile *file = &machine->files[index];
    bool guards = false, has_template = false;
    for (const Bus *bus = machine->buses; bus < machine->buses + machine->bus_count; bus++)
        for (int i = 0; i < bus->guard_count; i++)
            guards |= bus->guards[i].file == index;
    for (int i = 0; i < machine->template_count; i++)
        has_template |= machine->templates[i].file == index;
    return file->size && (file->read_count || guards) && (file->kind != FILE_IMMEDIATE || has_template);
}

static void sweep_files(Arena *arena, Machine *machine, Renumbering *map) {
    int *files = NEW_ARRAY(arena, int, machine->file_count);
    for (int i = 0; i < machine->file_count; i++) {
        RegisterFile *file = &machine->files[i];
        sweep_file_ports(machine, file->reads, &file->read_count);
        sweep_file_ports(machine, file->writes, &file->write_count);
        files[i] = file_has_use(machine, i) || i == machine->return_address;
    }
    map->files = CLOSE_UP(machine->files, machine->file_count, files);
    machine->return_address = files[machine->return_address];
    int *templates = NEW_ARRAY(arena, int, machine->template_count);
    for (int i = 0; i < machine->template_count; i++) {
        int *file = &machine->templates[i].file;
        templates[i] = *file != NONE && (*file = files[*file]) != NONE;
    }
    map->templates = CLOSE_UP(machine->templates, machine->template_count, templates);
}

static int *sweep_guards(Arena *arena, const Machine *machine, Bus *bus, const int *files) {
    int *stays = NEW_ARRAY(arena, int, bus->guard_count);
    for (int i = 0; i < bus->guard_count; i++) {
        BusGuard *guard = &bus->guards[i];
        stays[i] = guard->file != NONE && (guard->file = files[guard->file]) != NONE &&
                   guard->index < machine->files[guard->file].size;
    }
    return CLOSE_UP(bus->guards, bus->guard_count, stays);
}

static BusSet renumber_buses(BusSet buses, const int *numbers) {
    BusSet renumbered = 0;
    for (; buses; buses &= buses - 1)
        if (numbers[__builtin_ctzll(buses)] != NONE)
            renumbered |= (BusSet)1 << numbers[__builtin_ctzll(buses)];
    return renumbered;
}

static void sweep_buses(Arena *arena, Machine *machine, BusSet used, Renumbering *map) {
    int *stays = NEW_ARRAY(arena, int, machine->bus_count);
    map->guards = NEW_ARRAY(arena, int *, machine->bus_count);
    for (int i = 0; i < machine->bus_count; i++) {
        stays[i] = (int)(used >> i & 1);
        map->guards[i] = sweep_guards(arena, machine, &machine->buses[i], map->files);
    }
    map->buses = CLOSE_UP(machine->buses, machine->bus_count, stays);
    for (int i = 0; i < machine->socket_count; i++)
        machine->sockets[i].buses = renumber_buses(machine->sockets[i].buses, stays);
    for (int i = 0; i < machine->template_count; i++)
        machine->templates[i].buses = renumber_buses(machine->templates[i].buses, stays);
    machine->isolated_buses = renumber_buses(machine->isolated_buses, stays);
}

static void renumber_sockets(Machine *machine, const int *numbers) {
    for (RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++) {
        for (int i = 0; i < file->read_count; i++)
            file->reads[i] = numbers[file->reads[i]];
        for (int i = 0; i < file->write_count; i++)
            file->writes[i] = numbers[file->writes[i]];
    }
    for (FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->port_count; i++)
            unit->ports[i].socket = numbers[unit->ports[i].socket];
}

Renumbering machine_sweep(Arena *arena, Machine *machine) {
    Renumbering map = {.sockets = NEW_ARRAY(arena, int, machine->socket_count)};
    sweep_units(arena, machine, &map);
    sweep_definitions(arena, machine);
    sweep_files(arena, machine, &map);
    const BusSet used = buses_in_use(machine, map.sockets);
    renumber_sockets(machine, CLOSE_UP(machine->sockets, machine->socket_count, map.sockets));
    sweep_buses(arena, machine, used, &map);
    return map;
}

/* ---- Questions ---- */

const Machine *machine_reread(Arena *arena, const Machine *machine, const char **text) {
    *text = machine_describe(arena, machine);
    const Source source = {arena_printf(arena, "%s.json", machine->name), *text};
    return machine_parse(arena, diags_new(arena), CLONE(arena, Source, &source));
}

const Operation *machine_custom_operation(const Machine *machine, const char *name) {
    for (int i = 0; i < machine->custom_operation_count; i++)
        if (g_str_equal(machine->custom_operations[i]->name, name))
            return machine->custom_operations[i];
    return NULL;
}

int machine_connections(const Machine *machine) {
    int connections = 0;
    for (int i = 0; i < machine->socket_count; i++)
        connections += __builtin_popcountll(machine->sockets[i].buses);
    return connections;
}

int machine_register_ports(const Machine *machine) {
    int ports = 0;
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++)
        if (file->kind == FILE_GENERAL && file->bits == 32)
            ports += file->read_count + file->write_count;
    return ports;
}
