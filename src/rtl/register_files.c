/* register_files.c: a core's register files, its guards and its long immediates. */
#include "rtl/datapath.h"

/* Past these, distributed RAM takes fewer LUTs than flip-flops and their multiplexers do. */
enum { MOST_FLIP_FLOP_BITS = 2, MOST_FLIP_FLOP_REGISTERS = 2, MOST_WITH_SEVERAL_WRITES = 4 };

int hardware_file_bits(const Hardware *hardware, int index) {
    const Machine *machine = hardware->machine;
    const RegisterFile *file = &machine->files[index];
    if (file->kind == FILE_RETURN_ADDRESS)
        return MIN(file->bits, hardware_address_bits(hardware));
    if (file->kind == FILE_GENERAL)
        return file->bits;
    int bits = 1;
    for (int i = 0; i < machine->template_count; i++)
        bits = machine->templates[i].file == index ? MAX(bits, machine->templates[i].bits) : bits;
    return bits;
}

bool hardware_file_is_ram(const Hardware *hardware, int index) {
    const RegisterFile *file = &hardware->machine->files[index];
    return file->kind == FILE_GENERAL && file->bits > MOST_FLIP_FLOP_BITS &&
           file->size > (file->write_count > 1 ? MOST_WITH_SEVERAL_WRITES : MOST_FLIP_FLOP_REGISTERS);
}

void datapath_declare_guards(Datapath *path) {
    const Machine *machine = path->machine;
    for (const Bus *bus = machine->buses; bus < machine->buses + machine->bus_count; bus++) {
        for (const BusGuard *guard = bus->guards; guard < bus->guards + bus->guard_count; guard++) {
            const RegisterFile *file = &machine->files[guard->file];
            if (!path->guard_bits[guard->file])
                path->guard_bits[guard->file] =
                    module_wire(path->module, NAME(path->module, "%s_as_guards", file->name), file->size, NULL);
        }
    }
}

/* The ports of a file, as lists of expressions. */
typedef struct {
    GPtrArray *writes, *write_indices, *write_data, *read_indices, *read_data;
} FilePorts;

static FilePorts file_ports_new(Arena *arena) {
    return (FilePorts){arena_list(arena), arena_list(arena), arena_list(arena), arena_list(arena), arena_list(arena)};
}

static void add_write(FilePorts ports, const char *strobe, const char *index, const char *data) {
    ADD(ports.writes, strobe);
    ADD(ports.write_indices, index);
    ADD(ports.write_data, data);
}

/* A module has at least one port of each kind. Returns the lowest bits of the registers, or NULL if it is a RAM. */
static Net *write_storage(Datapath *path, const RegisterFile *file, const char *name, int bits, FilePorts ports,
                          bool is_ram) {
    Module *module = path->module;
    const int index_bits = index_bits_for((uint64_t)file->size);
    if (!ports.writes->len)
        add_write(ports, "1'b0", module_number(module, index_bits, 0), module_number(module, bits, 0));
    if (!ports.read_data->len) {
        ADD(ports.read_indices, module_number(module, index_bits, 0));
        ADD(ports.read_data, module_wire(module, NAME(module, "%s_unread", name), bits, NULL)->name);
    }
    Net *lowest = is_ram ? NULL : module_wire(module, NAME(module, "%s_lowest_bits", name), file->size, NULL);
    GPtrArray *connections = arena_list(module->arena);
    module_connect_alike(module, connections, "clk run");
    module_connect(module, connections, "write", module_vector(module, ports.writes));
    module_connect(module, connections, "write_index", module_vector(module, ports.write_indices));
    module_connect(module, connections, "write_data", module_vector(module, ports.write_data));
    module_connect(module, connections, "read_index", module_vector(module, ports.read_indices));
    module_connect(module, connections, "read_data", module_vector(module, ports.read_data));
    if (lowest)
        module_connect(module, connections, "lowest_bits", lowest->name);
    module_instance(module, is_ram ? "weir_ram_file" : "weir_flip_flop_file",
                    TEXT(module, ".SIZE(%d), .BITS(%d), .INDEX_BITS(%d), .READS(%u), .WRITES(%u)", file->size, bits,
                         index_bits, ports.read_data->len, ports.writes->len),
                    NAME(module, "%s_file", name), connections);
    return lowest;
}

/* Guards cannot look into a RAM, so its lowest bits are kept again. */
static Net *write_lowest_bits(Datapath *path, const RegisterFile *file, int bits, FilePorts ports) {
    Module *module = path->module;
    FilePorts copy = file_ports_new(module->arena);
    Net *data = module_wire(module, NAME(module, "%s_written", file->name), bits * (int)ports.writes->len,
                            module_vector(module, ports.write_data));
    for (guint i = 0; i < ports.writes->len; i++)
        add_write(copy, ports.writes->pdata[i], ports.write_indices->pdata[i],
                  net_bits(module, data, (int)i * bits, 1));
    return write_storage(path, file, TEXT(module, "%s_guard", file->name), 1, copy, false);
}

static void write_guards(Datapath *path, const RegisterFile *file, Net *lowest, const Net *guards) {
    Module *module = path->module;
    for (int cycle = 1; cycle < file->guard_latency; cycle++)
        lowest = module_register(module, NAME(module, "%s_late%d", file->name, cycle), file->size,
                                 net_whole(module, lowest));
    module_assign(module, "assign", guards->name, net_whole(module, lowest));
}

void datapath_write_register_file(Datapath *path, int index, GHashTable *library) {
    Module *module = path->module;
    const RegisterFile *file = &path->machine->files[index];
    const int bits = hardware_file_bits(path->hardware, index);
    module_section(module, "The register file %s.", file->name);
    FilePorts ports = file_ports_new(module->arena);
    const GPtrArray *writes = datapath_file_ports(path, index, true), *reads = datapath_file_ports(path, index, false);
    EACH_IN(Endpoint, endpoint, writes) {
        const char *strobe = endpoint_strobe(path, endpoint), *written = endpoint_index(path, endpoint);
        add_write(ports, strobe, written, endpoint_data(path, endpoint));
    }
    if (index == path->machine->return_address)
        add_write(ports, net_whole(module, path->calls), "1'b0",
                  net_resized(module, path->return_address, bits, bits, false));
    EACH_IN(Endpoint, endpoint, reads) {
        ADD(ports.read_indices, endpoint_index(path, endpoint));
        ADD(ports.read_data, endpoint->data->name);
    }
    const bool is_ram = hardware_file_is_ram(path->hardware, index);
    if (is_ram)
        g_hash_table_add(library, "rtl/weir_ram_file.v");
    Net *lowest = write_storage(path, file, file->name, bits, ports, is_ram);
    if (path->guard_bits[index])
        write_guards(path, file, lowest ? lowest : write_lowest_bits(path, file, bits, ports), path->guard_bits[index]);
}

static void add_template_write(Datapath *path, int index, int bits, FilePorts ports) {
    Module *module = path->module;
    const Template *template = &path->machine->templates[index];
    const RegisterFile *file = &path->machine->files[template->file];
    BitField fields[MAX_BUSES + 1];
    GPtrArray *parts = arena_list(module->arena);
    int total = 0;
    for (int i = 0, count = encoding_immediate_fields(path->machine, path->hardware->encoding, index, fields);
         i < count; total += fields[i++].bits)
        ADD(parts, net_bits(module, path->instruction, fields[i].start, fields[i].bits));
    Net *payload =
        module_wire(module, NAME(module, "%s_%s", file->name, template->name), total, module_vector(module, parts));
    add_write(ports,
              TEXT(module, "!%s && %s == %s", net_whole(module, path->is_empty), net_whole(module, path->template),
                   module_number(module, path->template->bits, (uint64_t)index + 1)),
              total > template->bits ? net_bits(module, payload, template->bits, total - template->bits) : "1'b0",
              net_resized(module, payload, template->bits, bits, file->is_signed));
}

/* The decoder both writes and reads it, so to the program it is as if the buses did. */
void datapath_write_immediate_file(Datapath *path, int index) {
    Module *module = path->module;
    const RegisterFile *file = &path->machine->files[index];
    const int bits = hardware_file_bits(path->hardware, index);
    module_section(module, "The long immediates of %s, which belong to the decoder.", file->name);
    FilePorts ports = file_ports_new(module->arena);
    for (int i = 0; i < path->machine->template_count; i++)
        if (path->machine->templates[i].file == index)
            add_template_write(path, i, bits, ports);
    const GPtrArray *reads = datapath_file_ports(path, index, false);
    EACH_IN(Endpoint, endpoint, reads) {
        ADD(ports.read_indices, endpoint_decoded_index(path, endpoint));
        ADD(ports.read_data, endpoint->data->name);
    }
    write_storage(path, file, file->name, bits, ports, false);
}
