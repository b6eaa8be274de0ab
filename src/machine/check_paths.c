/* check_paths.c: refuses a machine in which values cannot get to where programs need them.
 *
 * A word goes from one bus to another through a relay: a register file, or a unit that can add 0 to it. The largest
 * register file is the hub. If every port can be reached from it, or can reach it, there is a path between any two. */
#include "machine/reader.h"

#include "machine/guards.h"

enum { LEAST_REGISTERS = 3 };

typedef struct {
    BusSet from, to;
} Relay;

typedef struct {
    Document *document;
    const Machine *machine;
    GArray *relays;
    const RegisterFile *hub;
    BusSet from_hub, to_hub; /* the buses that its words can get onto, and those from which words can get to it */
} Paths;

static BusSet buses_of(const Machine *machine, const int *sockets, int count) {
    BusSet buses = 0;
    for (int i = 0; i < count; i++)
        buses |= machine->sockets[sockets[i]].buses;
    return buses;
}

static BusSet read_buses(const Machine *machine, const RegisterFile *file) {
    return buses_of(machine, file->reads, file->read_count);
}

static BusSet write_buses(const Machine *machine, const RegisterFile *file) {
    return buses_of(machine, file->writes, file->write_count);
}

static BusSet port_buses(const Machine *machine, const FunctionUnit *unit, int port) {
    return machine->sockets[unit->ports[port].socket].buses;
}

static BusSet wide_buses(const Machine *machine, int bits) {
    BusSet buses = 0;
    for (int i = 0; i < machine->bus_count; i++)
        buses |= (BusSet)(machine->buses[i].bits >= bits) << i;
    return buses;
}

static bool holds_words(const RegisterFile *file) {
    return file->kind == FILE_GENERAL && file->bits == 32;
}

/* ---- Connections ---- */

static void check_file_is_connected(Document *document, const Machine *machine, const RegisterFile *file) {
    Loc loc = document_loc(document, file->name);
    if (file->kind != FILE_IMMEDIATE && !write_buses(machine, file))
        document_fail(document, loc, "no bus can write the register file '%s'", file->name);
    if ((file->kind != FILE_GENERAL || holds_words(file)) && !read_buses(machine, file))
        document_fail(document, loc, "no bus can read the register file '%s'", file->name);
    for (int i = 0; i < file->read_count + file->write_count; i++) {
        const Socket *socket =
            &machine->sockets[i < file->read_count ? file->reads[i] : file->writes[i - file->read_count]];
        if (!socket->buses)
            document_fail(document, loc, "the port '%s' is connected to no bus", socket->name);
    }
}

static void check_unit_is_connected(Document *document, const Machine *machine, const FunctionUnit *unit) {
    BusSet any = 0;
    for (int i = 0; i < unit->port_count; i++)
        any |= port_buses(machine, unit, i);
    if (!any)
        document_fail(document, document_loc(document, unit->name), "the unit '%s' is connected to no bus", unit->name);
    for (int i = 0; i < unit->port_count; i++)
        if (!port_buses(machine, unit, i))
            document_fail(document, document_loc(document, unit->ports[i].name),
                          "the port '%s.%s' is connected to no bus", unit->name, unit->ports[i].name);
}

/* ---- Relays ---- */

static void add_relay(Paths *paths, BusSet from, BusSet to) {
    BusSet wide = wide_buses(paths->machine, 32);
    g_array_append_vals(paths->relays, &(Relay){from & wide, to}, 1);
}

/* The buses that words on `buses` can get onto. Only the last of a path may be narrow. */
static BusSet spread_forward(const Paths *paths, BusSet buses) {
    for (BusSet before = 0; before != buses;) {
        before = buses;
        for (guint i = 0; i < paths->relays->len; i++)
            if (g_array_index(paths->relays, Relay, i).from & buses)
                buses |= g_array_index(paths->relays, Relay, i).to;
    }
    return buses;
}

static BusSet buses_leading_to(const Paths *paths, BusSet goal) {
    BusSet buses = 0;
    for (int i = 0; i < paths->machine->bus_count; i++)
        if (spread_forward(paths, (BusSet)1 << i) & goal)
            buses |= (BusSet)1 << i;
    return buses;
}

static BusSet immediate_buses(const Machine *machine) {
    BusSet buses = 0;
    for (int i = 0; i < machine->bus_count; i++)
        buses |= (BusSet)(machine->buses[i].immediate_bits > 0) << i;
    for (int i = 0; i < machine->template_count; i++)
        buses |= read_buses(machine, &machine->files[machine->templates[i].file]);
    return buses;
}

/* `zeros` are the buses that can carry the 0 for its other input. */
static void add_unit_relays(Paths *paths, const FunctionUnit *unit, BusSet zeros) {
    const Machine *machine = paths->machine;
    for (int i = 0; i < unit->operation_count; i++) {
        const UnitOperation *use = &unit->operations[i];
        Opcode code = use->operation->code;
        for (int side = 0; side < 2 && (code == OPCODE_ADD || code == OPCODE_IOR || code == OPCODE_XOR); side++)
            if (port_buses(machine, unit, use->inputs[!side]) & zeros)
                add_relay(paths, port_buses(machine, unit, use->inputs[side]),
                          port_buses(machine, unit, use->outputs[0]));
    }
}

static void find_relays_and_hub(Paths *paths) {
    const Machine *machine = paths->machine;
    int registers = 0;
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++) {
        if (!holds_words(file))
            continue;
        add_relay(paths, write_buses(machine, file), read_buses(machine, file));
        registers += file->size;
        if (!paths->hub || file->size > paths->hub->size)
            paths->hub = file;
    }
    if (!paths->hub || registers < LEAST_REGISTERS)
        document_fail(paths->document, document_loc(paths->document, (paths->hub ? paths->hub : machine->files)->name),
                      "too few registers: the machine has %d general ones of 32 bits, and needs %d", registers,
                      LEAST_REGISTERS);
    BusSet zeros = spread_forward(paths, immediate_buses(machine));
    for (int i = 0; i < machine->unit_count; i++)
        add_unit_relays(paths, &machine->units[i], zeros);
    BusSet wide = wide_buses(machine, 32);
    paths->from_hub = spread_forward(paths, read_buses(machine, paths->hub));
    paths->to_hub = buses_leading_to(paths, write_buses(machine, paths->hub) & wide);
}

/* ---- Paths ---- */

static void check_path_to(const Paths *paths, BusSet buses, int bits, const char *name, const void *place) {
    if (!(buses & paths->from_hub & wide_buses(paths->machine, bits)))
        document_fail(paths->document, document_loc(paths->document, place),
                      "there is no path of %d bit%s from the register file '%s' to '%s'", bits, bits == 1 ? "" : "s",
                      paths->hub->name, name);
}

static void check_path_from(const Paths *paths, BusSet buses, const char *name, const void *place) {
    if (!(buses & paths->to_hub))
        document_fail(paths->document, document_loc(paths->document, place),
                      "there is no path of 32 bits from '%s' to the register file '%s'", name, paths->hub->name);
}

static void check_unit_paths(const Paths *paths, const FunctionUnit *unit) {
    for (const Port *port = unit->ports; port < unit->ports + unit->port_count; port++) {
        const Socket *socket = &paths->machine->sockets[port->socket];
        const char *name = arena_printf(paths->document->arena, "%s.%s", unit->name, port->name);
        if (socket->is_input)
            check_path_to(paths, socket->buses, port->bits, name, port->name);
        else
            check_path_from(paths, socket->buses, name, port->name);
    }
}

static void check_file_paths(const Paths *paths, const RegisterFile *file) {
    const Machine *machine = paths->machine;
    if (file == paths->hub)
        return;
    if (file->kind != FILE_IMMEDIATE)
        check_path_to(paths, write_buses(machine, file), file->bits, file->name, file->name);
    if (holds_words(file) || file->kind == FILE_RETURN_ADDRESS)
        check_path_from(paths, read_buses(machine, file), file->name, file->name);
}

/* ---- Guards ---- */

static void check_jump_guards(const Paths *paths) {
    const Machine *machine = paths->machine;
    const FunctionUnit *control = &machine->units[machine->control];
    BusSet buses = port_buses(machine, control, control->trigger);
    if (machine_guards(machine).count)
        return;
    document_fail(paths->document, document_loc(paths->document, machine->buses[__builtin_ctzll(buses)].name),
                  "the machine cannot branch: no register is a guard, both plain and inverted, on the buses to '%s.%s'",
                  control->name, control->ports[control->trigger].name);
}

void check_paths(Document *document, Machine *machine) {
    for (int i = 0; i < machine->file_count; i++)
        check_file_is_connected(document, machine, &machine->files[i]);
    for (int i = 0; i < machine->unit_count; i++)
        check_unit_is_connected(document, machine, &machine->units[i]);

    Paths paths = {document, machine, .relays = arena_array(document->arena, sizeof(Relay))};
    find_relays_and_hub(&paths);
    for (int i = 0; i < machine->file_count; i++)
        check_file_paths(&paths, &machine->files[i]);
    for (int i = 0; i < machine->unit_count; i++)
        check_unit_paths(&paths, &machine->units[i]);
    check_jump_guards(&paths);

    machine->isolated_buses = machine_all_buses(machine) & ~paths.to_hub;
    if (!machine_has_immediate(machine, 1))
        document_fail(document, document_loc(document, machine->buses[0].name),
                      "the machine has no constants: no short or long immediate can take a 1 to the register file '%s'",
                      paths.hub->name);
}
