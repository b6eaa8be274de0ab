/* core_module.c: a core's ports, its pipeline, its control unit and the instances of its other units.
 *
 * Delay slots are stages of the pipeline. The first puts registers between the decoder and the buses, the second
 * between a jump and the instruction memory, and the third between that and the decoder. More only delay the jump. */
#include "rtl/datapath.h"

const StreamPort stream_ports[STREAM_PORTS] = {{"console", OPCODE_STDOUT, 8, false}, {"in", OPCODE_RECEIVE, 32, true},
                                               {"out", OPCODE_SEND, 32, false},      {"get0", OPCODE_GET0, 32, true},
                                               {"put0", OPCODE_PUT0, 32, false},     {"get1", OPCODE_GET1, 32, true},
                                               {"put1", OPCODE_PUT1, 32, false}};
const MemorySignal memory_signals[MEMORY_SIGNALS] = {
    {"read", 1}, {"write", 4}, {"address", 32}, {"write_data", 32}, {"read_data", 32}};

static const char FIXED_NAMES[] =
    "clk reset run started waiting instruction instruction_address console_valid "
    "console_ready console_data in_valid in_ready in_data out_valid out_ready out_data " NETWORK_SIGNALS;

typedef struct {
    Net *answer;       /* the other side's valid or ready */
    Net *data;         /* of an input */
    GPtrArray *offers; /* char: each unit's valid or ready */
    const char *item;  /* of an output */
} Stream;

typedef struct {
    Datapath path;
    const DesignParts *parts;
    Stream streams[STREAM_PORTS];
    const char *memory_ports[MAX_MEMORIES][MEMORY_SIGNALS];
    Net *read_data[MAX_MEMORIES];
    int memory_units[MAX_MEMORIES]; /* so far */
    GPtrArray *waits;
} CoreWriter;

int memory_port_count(const Machine *machine, int memory) {
    int count = 0;
    for (int i = 0; i < machine->unit_count; i++)
        count += machine->units[i].memory == memory;
    return count;
}

int hardware_address_bits(const Hardware *hardware) {
    return index_bits_for(hardware->instructions);
}

int hardware_fetch_stages(const Hardware *hardware) {
    const int slots = hardware->machine->delay_slots;
    return slots == 0 ? 1 : slots < 3 ? 2 : 3;
}

/* ---- Ports ---- */

static void declare_stream(CoreWriter *writer, int index) {
    Module *module = writer->path.module;
    const StreamPort *port = &stream_ports[index];
    Stream *stream = &writer->streams[index];
    const char *valid = TEXT(module, "%s_valid", port->name), *ready = TEXT(module, "%s_ready", port->name);
    module_output(module, port->is_input ? ready : valid, 1);
    stream->answer = module_input(module, port->is_input ? valid : ready, 1);
    if (port->is_input)
        stream->data = module_input(module, TEXT(module, "%s_data", port->name), port->bits);
    else
        module_output(module, TEXT(module, "%s_data", port->name), port->bits);
    stream->offers = arena_list(module->arena);
}

static void declare_memory(CoreWriter *writer, int memory) {
    Module *module = writer->path.module;
    const int count = memory_port_count(writer->path.machine, memory);
    for (int i = 0; count && i < MEMORY_SIGNALS; i++) {
        const char *name = writer->memory_ports[memory][i] =
            NAME(module, "memory%d_%s", memory, memory_signals[i].name);
        if (i < MEMORY_SIGNALS - 1)
            module_output(module, name, count * memory_signals[i].bits);
        else
            writer->read_data[memory] = module_input(module, name, count * memory_signals[i].bits);
    }
}

static void declare_ports(CoreWriter *writer) {
    Datapath *path = &writer->path;
    Module *module = path->module;
    net_whole(module, module_input(module, "clk", 1));
    net_whole(module, module_input(module, "reset", 1));
    net_whole(module, module_input(module, "run", 1));
    module_output(module, "started", 1);
    module_output(module, "waiting", 1);
    module_output(module, "instruction_address", path->address_bits);
    path->instruction = module_input(module, "instruction", path->hardware->encoding->bits);
    for (int i = 0; i < stream_port_count(path->machine); i++)
        declare_stream(writer, i);
    for (int i = 0; i < path->machine->memory_count; i++)
        declare_memory(writer, i);
}

/* ---- The pipeline and the control unit ---- */

static void write_pipeline(Datapath *path) {
    Module *module = path->module;
    const int stages = hardware_fetch_stages(path->hardware);
    module_section(module, "The pipeline fills after reset.");
    Net *filled = NULL, *decoding = NULL;
    for (int stage = 1; stage <= stages; stage++) {
        filled = module_register_with_reset(module, NAME(module, "stage%d_is_filled", stage), 1,
                                            filled ? net_whole(module, filled) : "1'b1", "reset", 0);
        decoding = stage < stages || !decoding ? filled : decoding;
    }
    module_assign(module, "assign", "started", net_whole(module, filled));
    path->is_empty =
        module_wire(module, NAME(module, "decoder_is_empty"), 1, TEXT(module, "reset || !%s", decoding->name));
    path->decodes_ahead = stages > 1;
    if (stages > 2)
        path->instruction = module_register(module, NAME(module, "fetched"), path->instruction->bits,
                                            net_whole(module, path->instruction));
}

/* Whether the move to the control unit is a call. */
static const char *is_call(Datapath *path, const Endpoint *trigger, const char *strobe) {
    Module *module = path->module;
    const FunctionUnit *unit = &path->machine->units[path->machine->control];
    const UnitOperation *call = machine_unit_operation(unit, OPCODE_CALL);
    if (!call || unit->operation_count == 1)
        return call ? strobe : "1'b0";
    return TEXT(module, "%s && %s == %s", strobe, endpoint_index(path, trigger),
                module_number(module, trigger->index_bits, (uint64_t)(call - unit->operations)));
}

/* A jump passes `delay` registers on its way to the instruction memory, of which the counter is the last. With none,
 * the counter holds the address that was given before. */
static void write_counter(Datapath *path, const char *jumps, const char *target, int delay) {
    Module *module = path->module;
    const int bits = path->address_bits;
    for (int i = 1; i < delay; i++) {
        jumps =
            net_whole(module, module_register_with_reset(module, NAME(module, "jumped%d", i), 1, jumps, "reset", 0));
        target = net_whole(module, module_register(module, NAME(module, "target%d", i), bits, target));
    }
    const char *next = net_whole(module, module_wire(module, NAME(module, "next_address"), bits, NULL));
    const char *counter =
        net_whole(module, module_register_with_reset(module, NAME(module, "counter"), bits, next, "reset",
                                                     delay ? 0 : low_bits(UINT64_MAX, bits)));
    module_assign(module, "assign", next,
                  TEXT(module, "%s ? %s : %s + %s", jumps, target, counter, module_number(module, bits, 1)));
    module_assign(module, "assign", "instruction_address", delay ? counter : next);
    const char *ahead = module_number(module, bits, low_bits((uint64_t)MAX(delay, 1), bits));
    path->return_address =
        module_wire(module, NAME(module, "return_address"), bits, TEXT(module, "%s + %s", counter, ahead));
}

static void write_control(Datapath *path) {
    Module *module = path->module;
    const Machine *machine = path->machine;
    const FunctionUnit *unit = &machine->units[machine->control];
    const Endpoint *trigger = datapath_unit_port(path, machine->control, unit->trigger);
    module_section(module, "The control unit %s.", unit->name);
    const char *jumps = endpoint_strobe(path, trigger), *target = endpoint_data(path, trigger);
    path->calls = module_wire(module, NAME(module, "calls"), 1, is_call(path, trigger, jumps));
    write_counter(path, jumps, target, machine->delay_slots + 1 - hardware_fetch_stages(path->hardware));
    for (int i = 0; i < unit->port_count; i++) {
        const Endpoint *port = datapath_unit_port(path, machine->control, i);
        if (port && !port->is_input)
            module_assign(module, "assign", port->data->name, module_number(module, port->bits, 0));
    }
}

/* ---- Function units ---- */

static void connect_memory(CoreWriter *writer, int memory, GPtrArray *connections) {
    Module *module = writer->path.module;
    const int port = writer->memory_units[memory]++, count = memory_port_count(writer->path.machine, memory);
    net_whole(module, writer->read_data[memory]);
    for (int i = 0; i < MEMORY_SIGNALS; i++) {
        const char *name = writer->memory_ports[memory][i];
        const int bits = memory_signals[i].bits;
        module_connect(module, connections, TEXT(module, "memory_%s", memory_signals[i].name),
                       count > 1 ? TEXT(module, "%s[%d +: %d]", name, port * bits, bits) : name);
    }
}

/* Effects keep their order, so no two units use a stream in one cycle. */
static void connect_stream(CoreWriter *writer, const FunctionUnit *unit, int index, GPtrArray *connections) {
    Module *module = writer->path.module;
    const StreamPort *port = &stream_ports[index];
    Stream *stream = &writer->streams[index];
    const char *operation = base_operations[port->operation].name;
    const char *offering = port->is_input ? "ready" : "valid", *answering = port->is_input ? "valid" : "ready";
    const char *offer =
        net_whole(module, module_wire(module, NAME(module, "%s_%s_%s", unit->name, operation, offering), 1, NULL));
    Net *data = port->is_input
                    ? stream->data
                    : module_wire(module, NAME(module, "%s_%s_data", unit->name, operation), port->bits, NULL);
    module_connect(module, connections, TEXT(module, "%s_%s", operation, offering), offer);
    module_connect(module, connections, TEXT(module, "%s_%s", operation, answering), net_whole(module, stream->answer));
    module_connect(module, connections, TEXT(module, "%s_data", operation), net_whole(module, data));
    ADD(stream->offers, offer);
    stream->item = stream->item ? TEXT(module, "%s ? %s : %s", offer, data->name, stream->item) : data->name;
}

static void connect_streams(CoreWriter *writer, int index, GPtrArray *connections) {
    Module *module = writer->path.module;
    const FunctionUnit *unit = &writer->path.machine->units[index];
    const guint before = connections->len;
    for (int i = 0; i < STREAM_PORTS; i++)
        if (machine_unit_operation(unit, stream_ports[i].operation))
            connect_stream(writer, unit, i, connections);
    if (connections->len == before)
        return;
    const char *waits = net_whole(module, module_wire(module, NAME(module, "%s_waits", unit->name), 1, NULL));
    module_connect(module, connections, "waiting", waits);
    ADD(writer->waits, waits);
}

static void write_unit(CoreWriter *writer, int index) {
    Datapath *path = &writer->path;
    Module *module = path->module;
    const FunctionUnit *unit = &path->machine->units[index];
    const UnitModule *written = writer->parts->units[index];
    module_section(module, "The unit %s.", unit->name);
    GPtrArray *connections = arena_list(module->arena);
    module_connect_alike(module, connections, "clk reset run");
    for (int i = 0; i < unit->port_count; i++) {
        const Endpoint *port = datapath_unit_port(path, index, i);
        if (port->is_input)
            module_connect(module, connections, written->strobes[i], endpoint_strobe(path, port));
        module_connect(module, connections, written->data[i],
                       port->is_input ? endpoint_data(path, port) : port->data->name);
    }
    if (written->operation_bits)
        module_connect(module, connections, "operation",
                       endpoint_index(path, datapath_unit_port(path, index, unit->trigger)));
    if (unit->memory != NONE)
        connect_memory(writer, unit->memory, connections);
    connect_streams(writer, index, connections);
    module_instance(module, writer->parts->unit_names[index], NULL, NAME(module, "%s_unit", unit->name), connections);
}

static void write_streams(CoreWriter *writer) {
    Module *module = writer->path.module;
    module_section(module, "The streams.");
    for (int i = 0; i < stream_port_count(writer->path.machine); i++) {
        const StreamPort *port = &stream_ports[i];
        const Stream *stream = &writer->streams[i];
        module_assign(module, "assign", TEXT(module, "%s_%s", port->name, port->is_input ? "ready" : "valid"),
                      module_join(module, stream->offers, " || ", "1'b0"));
        if (!port->is_input)
            module_assign(module, "assign", TEXT(module, "%s_data", port->name),
                          stream->item ? stream->item : module_number(module, port->bits, 0));
    }
    module_assign(module, "assign", "waiting", module_join(module, writer->waits, " || ", "1'b0"));
}

const char *core_module(const DesignParts *parts) {
    Arena *arena = parts->arena;
    const Machine *machine = parts->hardware->machine;
    CoreWriter writer = {.parts = parts, .waits = arena_list(arena)};
    Datapath *path = &writer.path;
    *path = (Datapath){.module = module_new(arena, FIXED_NAMES),
                       .hardware = parts->hardware,
                       .machine = machine,
                       .address_bits = hardware_address_bits(parts->hardware),
                       .lanes = NEW_ARRAY(arena, Lane, machine->bus_count),
                       .endpoints = arena_list(arena),
                       .sockets = NEW_ARRAY(arena, Net *, machine->socket_count),
                       .guard_bits = NEW_ARRAY(arena, Net *, machine->file_count)};
    g_hash_table_add(parts->library, "rtl/weir_flip_flop_file.v");
    declare_ports(&writer);
    write_pipeline(path);
    datapath_write_fields(path);
    datapath_declare_guards(path);
    for (int i = 0; i < machine->file_count; i++)
        if (machine->files[i].kind == FILE_IMMEDIATE)
            datapath_write_immediate_file(path, i);
    datapath_write_buses(path);
    write_control(path);
    for (int i = 0; i < machine->file_count; i++)
        if (machine->files[i].kind != FILE_IMMEDIATE)
            datapath_write_register_file(path, i, parts->library);
    for (int i = 0; i < machine->unit_count; i++)
        if (i != machine->control)
            write_unit(&writer, i);
    write_streams(&writer);
    return module_text(path->module, arena_printf(arena,
                                                  "// The decoder, buses, register files and function units. While "
                                                  "`run` is 0, all of them stand still.\nmodule %s",
                                                  parts->core));
}
