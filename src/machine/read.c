/* read.c: builds a Machine from its JSON, filling in what was left out. docs/machines.md gives the format. */
#include "machine/reader.h"

#include <string.h>

enum {
    DEFAULT_DELAY_SLOTS = 2,
    DEFAULT_INSTRUCTIONS = 1 << 20,
    DEFAULT_MEMORY_BYTES = 16 << 20,
    MAX_SOCKETS = MAX_UNITS * MAX_UNIT_PORTS + MAX_FILES * MAX_FILE_PORTS * 2,
};

static Entry member(const MachineReader *reader, Entry object, const char *key) {
    return entry_member(reader->document, object, key);
}

static int number(MachineReader *reader, Entry object, const char *key, int least, int most, int fallback) {
    return (int)entry_number(reader->document, member(reader, object, key), least, most, fallback);
}

static int required_number(MachineReader *reader, Entry object, const char *key, int least, int most) {
    return (int)entry_number(reader->document, entry_required(reader->document, object, key), least, most, 0);
}

const char *path_beside(const Document *document, const char *path) {
    const char *own = document->source->path, *slash = strrchr(own, '/');
    int folder = g_path_is_absolute(path) || !slash ? 0 : (int)(slash + 1 - own);
    return arena_printf(document->arena, "%.*s%s", folder, own, path);
}

GArray *read_parts(MachineReader *reader, Entry list, const char *keys, int most) {
    Document *document = reader->document;
    GArray *parts = arena_array(reader->arena, sizeof(PartEntry));
    for (int i = 0, length = entry_length(document, list, most); i < length; i++) {
        Entry entry = entry_at(document, list, i);
        entry_check_keys(document, entry, keys);
        Entry name = entry_required(document, entry, "name");
        const char *stem = entry_name(document, name);
        int count = number(reader, entry, "count", 1, most, 0);
        for (int copy = 0; copy < MAX(count, 1); copy++) {
            PartEntry part = {count ? arena_printf(reader->arena, "%s%d", stem, copy) : stem, entry};
            if (find_named(parts->data, sizeof part, (int)parts->len, part.name) >= 0)
                document_fail(document, name.loc, "two of '%s' are named '%s'", list.key, part.name);
            if ((int)parts->len == most)
                document_fail(document, name.loc, "there are too many '%s': the limit is %d", list.key, most);
            if (strlen(part.name) > LONGEST_PART_NAME)
                document_fail(document, name.loc, "a name may have at most %d characters", LONGEST_PART_NAME);
            document_place(document, part.name, name.loc);
            g_array_append_val(parts, part);
        }
    }
    return parts;
}

/* ---- Buses and sockets ---- */

static BusSet read_bus_list(MachineReader *reader, Entry list) {
    Document *document = reader->document;
    const Machine *machine = reader->machine;
    BusSet buses = 0;
    for (int i = 0, length = entry_length(document, list, MAX_BUSES); i < length; i++) {
        Entry bus = entry_at(document, list, i);
        buses |= (BusSet)1 << document_find(document, bus.loc, "bus", NAMED(machine->buses, machine->bus_count),
                                            entry_text(document, bus));
    }
    return buses;
}

BusSet read_buses_of(MachineReader *reader, Entry object, BusSet fallback) {
    Entry list = member(reader, object, "buses");
    return list.json ? read_bus_list(reader, list) : fallback;
}

static int add_socket(Machine *machine, Socket socket) {
    machine->sockets[machine->socket_count] = socket;
    return machine->socket_count++;
}

static int use_shared_socket(MachineReader *reader, Entry name, bool is_input) {
    Document *document = reader->document;
    SharedSocket *shared = &reader->shared[document_find(
        document, name.loc, "socket", NAMED(reader->shared, reader->shared_count), entry_text(document, name))];
    if (shared->socket == NONE)
        shared->socket = add_socket(reader->machine, (Socket){shared->name, is_input, shared->buses});
    if (reader->machine->sockets[shared->socket].is_input != is_input)
        document_fail(document, name.loc, "the socket '%s' cannot serve both an input and an output", shared->name);
    return shared->socket;
}

int read_socket(MachineReader *reader, Entry port, const char *keys, Socket fallback) {
    if (json_is_array(port.json)) {
        fallback.buses = read_bus_list(reader, port);
    } else if (port.json) {
        if (!json_is_object(port.json))
            document_fail(reader->document, port.loc, "a port of '%s' is a list of buses, [...], or an object, {...}",
                          port.key);
        entry_check_keys(reader->document, port, keys);
        Entry shared = member(reader, port, "socket");
        if (shared.json && member(reader, port, "buses").json)
            document_fail(reader->document, shared.loc, "a port has 'buses' or a 'socket', but not both");
        if (shared.json)
            return use_shared_socket(reader, shared, fallback.is_input);
        fallback.buses = read_buses_of(reader, port, fallback.buses);
    }
    return add_socket(reader->machine, fallback);
}

static void read_shared_sockets(MachineReader *reader, Entry list) {
    GArray *parts = read_parts(reader, list, "name buses", MAX_SOCKETS);
    reader->shared = NEW_ARRAY(reader->arena, SharedSocket, parts->len);
    for (guint i = 0; i < parts->len; i++) {
        PartEntry part = g_array_index(parts, PartEntry, i);
        BusSet buses = read_buses_of(reader, part.entry, machine_all_buses(reader->machine));
        reader->shared[reader->shared_count++] = (SharedSocket){part.name, buses, NONE};
    }
}

/* Their guards wait for the register files. */
static void read_buses(MachineReader *reader, const GArray *parts) {
    Machine *machine = reader->machine;
    machine->buses = NEW_ARRAY(reader->arena, Bus, parts->len);
    for (guint i = 0; i < parts->len; i++) {
        PartEntry part = g_array_index(parts, PartEntry, i);
        int bits = number(reader, part.entry, "bits", 1, 32, 32);
        machine->buses[machine->bus_count++] = (Bus){
            .name = part.name,
            .bits = bits,
            .immediate_bits = number(reader, part.entry, "immediate_bits", 0, bits, bits),
            .immediate_signed = entry_flag(reader->document, member(reader, part.entry, "immediate_signed"), true),
        };
    }
}

/* ---- Guards ---- */

static void add_guard(GArray *guards, BusGuard guard) {
    for (guint i = 0; i < guards->len; i++) {
        BusGuard other = g_array_index(guards, BusGuard, i);
        if (other.file == guard.file && other.index == guard.index && other.inverted == guard.inverted)
            return;
    }
    g_array_append_val(guards, guard);
}

static void add_file_guards(GArray *guards, const Machine *machine, int file) {
    for (int i = 0; i < 2 * machine->files[file].size && guards->len <= MAX_BUS_GUARDS; i++)
        add_guard(guards, (BusGuard){file, i / 2, i % 2});
}

/* "flag.0", "!flag.0", or "flag" for all its registers in both senses. */
static void read_guard(MachineReader *reader, Entry entry, GArray *guards) {
    Document *document = reader->document;
    const Machine *machine = reader->machine;
    const char *text = entry_text(document, entry);
    bool inverted = *text == '!';
    const char *dot = strchrnul(text, '.');
    const char *name = arena_printf(reader->arena, "%.*s", (int)(dot - text - inverted), text + inverted);
    int file = document_find(document, entry.loc, "register file", NAMED(machine->files, machine->file_count), name);
    int last = machine->files[file].size - 1;
    guint64 index;
    if (machine->files[file].kind != FILE_GENERAL)
        document_fail(document, entry.loc, "only a general register can be a guard, and '%s' holds none", name);
    if (!*dot && !inverted)
        add_file_guards(guards, machine, file);
    else if (*dot && g_ascii_string_to_unsigned(dot + 1, 10, 0, last, &index, NULL))
        add_guard(guards, (BusGuard){file, (int)index, inverted});
    else
        document_fail(document, entry.loc, "the guard '%s' must name a register from %s.0 to %s.%d", text, name, name,
                      last);
}

static void read_guards(MachineReader *reader, Entry list, Bus *bus) {
    const Machine *machine = reader->machine;
    GArray *guards = arena_array(reader->arena, sizeof(BusGuard));
    for (int i = 0, length = entry_length(reader->document, list, MAX_BUS_GUARDS); i < length; i++)
        read_guard(reader, entry_at(reader->document, list, i), guards);
    for (int file = 0; !list.json && file < machine->file_count; file++)
        if (machine->files[file].kind == FILE_GENERAL && machine->files[file].bits == 1)
            add_file_guards(guards, machine, file);
    if (guards->len > MAX_BUS_GUARDS)
        document_fail(reader->document, list.loc, "the bus '%s' has too many guards: the limit is %d", bus->name,
                      MAX_BUS_GUARDS);
    bus->guards = (BusGuard *)guards->data;
    bus->guard_count = (int)guards->len;
}

/* ---- Register files ---- */

/* `ports` is their number, or a list of them. Returns the number. */
static int read_file_ports(MachineReader *reader, PartEntry file, bool writes, int *sockets) {
    Document *document = reader->document;
    Entry ports = member(reader, file.entry, writes ? "writes" : "reads");
    BusSet buses = read_buses_of(reader, file.entry, machine_all_buses(reader->machine));
    int count = json_is_array(ports.json) ? entry_length(document, ports, MAX_FILE_PORTS)
                                          : (int)entry_number(document, ports, 0, MAX_FILE_PORTS, 1);
    for (int i = 0; i < count; i++) {
        const char *name = arena_printf(reader->arena, "%s.%s%d", file.name, writes ? "write" : "read", i);
        sockets[i] = read_socket(reader, entry_at(document, ports, i), "buses socket", (Socket){name, writes, buses});
    }
    return count;
}

static void read_templates(MachineReader *reader, Entry list, int file) {
    Document *document = reader->document;
    Machine *machine = reader->machine;
    GArray *parts = read_parts(reader, list, "name bits buses", MAX_TEMPLATES);
    if (parts->len == 0)
        document_fail(document, list.loc, "'%s' needs a template, or nothing can write it", machine->files[file].name);
    if (machine->template_count + parts->len > MAX_TEMPLATES)
        document_fail(document, list.loc, "there are too many templates: the limit is %d", MAX_TEMPLATES);
    int bits = machine->files[file].bits;
    for (guint i = 0; i < parts->len; i++) {
        PartEntry part = g_array_index(parts, PartEntry, i);
        machine->templates[machine->template_count++] = (Template){
            .name = part.name,
            .file = file,
            .bits = number(reader, part.entry, "bits", 1, bits, bits),
            .buses = read_bus_list(reader, entry_required(document, part.entry, "buses")),
        };
    }
}

static FileKind read_file_kind(MachineReader *reader, Entry entry) {
    static const char *const keys[] = {
        [FILE_GENERAL] = "name count kind registers bits buses reads writes guard_latency",
        [FILE_IMMEDIATE] = "name count kind registers bits buses reads signed templates",
        [FILE_RETURN_ADDRESS] = "name kind bits buses reads writes",
    };
    Document *document = reader->document;
    Entry name = member(reader, entry, "kind");
    FileKind kind = name.json ? (FileKind)document_find(document, name.loc, "kind of register file",
                                                        NAMED(file_kind_names, 3), entry_text(document, name))
                              : FILE_GENERAL;
    if (entry.json)
        entry_check_keys(document, entry, keys[kind]);
    return kind;
}

static void read_file(MachineReader *reader, PartEntry part, FileKind kind) {
    Document *document = reader->document;
    Machine *machine = reader->machine;
    int index = machine->file_count++;
    RegisterFile *file = &machine->files[index];
    *file = (RegisterFile){
        .name = part.name,
        .kind = kind,
        .size = kind == FILE_GENERAL ? required_number(reader, part.entry, "registers", 1, MAX_REGISTERS)
                                     : number(reader, part.entry, "registers", 1, MAX_REGISTERS, 1),
        .bits = number(reader, part.entry, "bits", 1, 32, 32),
        .guard_latency = number(reader, part.entry, "guard_latency", 1, MAX_GUARD_LATENCY, 1),
        .is_signed = entry_flag(document, member(reader, part.entry, "signed"), kind == FILE_IMMEDIATE),
    };
    file->read_count = read_file_ports(reader, part, false, file->reads);
    if (kind == FILE_IMMEDIATE)
        read_templates(reader, member(reader, part.entry, "templates"), index);
    else
        file->write_count = read_file_ports(reader, part, true, file->writes);
    if (kind != FILE_RETURN_ADDRESS)
        return;
    if (machine->return_address != NONE)
        document_fail(document, part.entry.loc, "a machine has only one return-address register");
    machine->return_address = index;
}

static void read_files(MachineReader *reader, Entry list) {
    Machine *machine = reader->machine;
    GArray *parts = read_parts(
        reader, list, "name count kind registers bits buses reads writes guard_latency signed templates", MAX_FILES);
    machine->files = NEW_ARRAY(reader->arena, RegisterFile, parts->len + 1);
    machine->templates = NEW_ARRAY(reader->arena, Template, MAX_TEMPLATES);
    for (guint i = 0; i < parts->len; i++) {
        PartEntry part = g_array_index(parts, PartEntry, i);
        read_file(reader, part, read_file_kind(reader, part.entry));
    }
    if (machine->return_address != NONE)
        return;
    if (parts->len == MAX_FILES || find_named(NAMED(machine->files, machine->file_count), "ra") >= 0)
        document_fail(reader->document, list.loc,
                      "the return-address register needs the name 'ra', and one of the %d places for register files",
                      MAX_FILES);
    read_file(reader, (PartEntry){"ra", {.loc = list.loc}}, FILE_RETURN_ADDRESS);
}

/* ---- Memories ---- */

static int power_of_two(MachineReader *reader, Entry object, const char *key, int least, int most) {
    int value = required_number(reader, object, key, least, most);
    if (value & (value - 1))
        document_fail(reader->document, member(reader, object, key).loc, "'%s' must be a power of two", key);
    return value;
}

static Memory read_memory(MachineReader *reader, PartEntry part) {
    Document *document = reader->document;
    Entry bytes = member(reader, part.entry, "bytes"), cache = member(reader, part.entry, "cache");
    Memory memory = {.name = part.name,
                     .bytes = entry_number(document, bytes, 16, MAX_MEMORY_BYTES, DEFAULT_MEMORY_BYTES)};
    if (memory.bytes % 16)
        document_fail(document, bytes.loc, "'bytes' must be a multiple of 16");
    if (cache.json) {
        entry_check_keys(document, cache, "lines line_bytes miss_cycles");
        memory.cache.lines = power_of_two(reader, cache, "lines", 1, 1 << 20);
        memory.cache.line_bytes = power_of_two(reader, cache, "line_bytes", 4, 1024);
        memory.cache.miss_cycles = required_number(reader, cache, "miss_cycles", 1, 10000);
    }
    return memory;
}

static void read_memories(MachineReader *reader, Entry list) {
    Machine *machine = reader->machine;
    GArray *parts = read_parts(reader, list, "name count bytes cache", MAX_MEMORIES);
    if (parts->len == 0)
        g_array_append_vals(parts, &(PartEntry){"data", {.loc = list.loc}}, 1);
    machine->memories = NEW_ARRAY(reader->arena, Memory, parts->len);
    for (guint i = 0; i < parts->len; i++)
        machine->memories[machine->memory_count++] = read_memory(reader, g_array_index(parts, PartEntry, i));
}

/* ---- The whole ---- */

static const Operation *read_operation(MachineReader *reader, PartEntry part) {
    if (member(reader, part.entry, "verilog").json || member(reader, part.entry, "function").json)
        return read_own_operation(reader, part);
    entry_check_keys(reader->document, part.entry, "name inputs outputs state effect body");
    return read_definition(reader, part);
}

static void read_definitions(MachineReader *reader, Entry list) {
    Machine *machine = reader->machine;
    GArray *parts = read_parts(reader, list, "effect body " OWN_OPERATION_KEYS, MAX_CUSTOM_OPERATIONS);
    machine->custom_operations = NEW_ARRAY(reader->arena, const Operation *, parts->len);
    reader->own_modules = arena_list(reader->arena);
    reader->verilog_files = arena_list(reader->arena);
    for (guint i = 0; i < parts->len; i++) {
        const Operation *operation = read_operation(reader, g_array_index(parts, PartEntry, i));
        machine->custom_operations[machine->custom_operation_count++] = operation;
    }
    check_own_modules(reader);
}

void check_version(Document *document, Entry root) {
    Entry version = entry_member(document, root, "version");
    if (!version.json)
        document_fail(document, root.loc, "a machine description is an object that has \"version\": %d",
                      MACHINE_FORMAT_VERSION);
    int64_t number = entry_number(document, version, 1, INT32_MAX, 0);
    if (number > MACHINE_FORMAT_VERSION)
        document_fail(document, version.loc,
                      "this description is of version %d, and needs a newer weir: this one reads up to version %d",
                      (int)number, MACHINE_FORMAT_VERSION);
}

/* It is written into listings and reports, so it is kept to plain characters. */
const char *read_machine_name(Document *document, Entry root) {
    Entry entry = entry_member(document, root, "name");
    char *name = entry.json ? g_strdup(entry_text(document, entry)) : g_path_get_basename(document->source->path);
    char *suffix = entry.json ? NULL : strrchr(name, '.');
    if (suffix)
        *suffix = '\0';
    return arena_adopt(document->arena, g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_'), g_free);
}

Machine *read_machine(Document *document, Entry root) {
    check_version(document, root);
    Entry mesh = entry_member(document, root, "mesh");
    if (mesh.json)
        document_fail(document, mesh.loc, "this describes a mesh, where a single core is needed");
    entry_check_keys(document, root,
                     "version name delay_slots instructions buses sockets register_files units memories operations");
    Arena *arena = document->arena;
    Machine *machine = NEW(arena, Machine);
    MachineReader *reader = &(MachineReader){document, arena, machine, .state_names = arena_list(arena)};
    *machine = (Machine){
        .name = read_machine_name(document, root),
        .sockets = NEW_ARRAY(arena, Socket, MAX_SOCKETS),
        .control = NONE,
        .return_address = NONE,
        .delay_slots = number(reader, root, "delay_slots", 0, MAX_DELAY_SLOTS, DEFAULT_DELAY_SLOTS),
        .instructions = number(reader, root, "instructions", 1, MAX_INSTRUCTIONS, DEFAULT_INSTRUCTIONS),
        .notes = document->notes,
    };
    Entry bus_list = entry_required(document, root, "buses");
    GArray *buses = read_parts(reader, bus_list, "name count bits immediate_bits immediate_signed guards", MAX_BUSES);
    if (buses->len == 0)
        document_fail(document, bus_list.loc, "a machine needs a bus");
    read_buses(reader, buses);
    read_shared_sockets(reader, member(reader, root, "sockets"));
    read_files(reader, entry_required(document, root, "register_files"));
    for (int i = 0; i < machine->bus_count; i++)
        read_guards(reader, member(reader, g_array_index(buses, PartEntry, i).entry, "guards"), &machine->buses[i]);
    read_memories(reader, member(reader, root, "memories"));
    read_definitions(reader, member(reader, root, "operations"));
    read_units(reader, entry_required(document, root, "units"));
    return machine;
}
