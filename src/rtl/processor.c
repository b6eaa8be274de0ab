/* processor.c: the module that joins a core to its memories, and says when it runs. */
#include "rtl/datapath.h"

enum { WORD_BYTES = 4, WORD_BITS = 32, TARGET_BITS = 5, LOAD_ADDRESS_BITS = 30 };

/* Names here come from weir alone. */
typedef struct {
    Module *module;
    const DesignParts *parts;
    const Hardware *hardware;
    Net *host_ready, *load_read, *load_write, *load_target, *load_address;
    GPtrArray *core;        /* its connections */
    GPtrArray *stalls;      /* char: what stalls the core for cycles that count */
    GPtrArray *wild_stores; /* char */
    bool reads_files;
} ProcessorWriter;

const char *instructions_file_name(const DesignParts *parts) {
    return arena_printf(parts->arena, "%s_instructions.hex", parts->processor);
}

const char *memory_file_name(const DesignParts *parts, int memory, bool zeros) {
    return arena_printf(parts->arena, "%s_memory%d%s.hex", parts->processor, memory, zeros ? "_zeros" : "");
}

static const char *file_parameter(ProcessorWriter *writer, const char *parameter, const char *file) {
    writer->reads_files = true;
    return writer->hardware->image ? TEXT(writer->module, ", .%s({FOLDER, \"%s\"})", parameter, file) : "";
}

static void declare_stream(Module *module, const StreamPort *port) {
    static const char *const signals[] = {"valid", "ready", "data"};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        const char *name = TEXT(module, "%s_%s", port->name, signals[i]);
        const int bits = g_str_equal(signals[i], "data") ? port->bits : 1;
        if (port->is_input != g_str_equal(signals[i], "ready"))
            module_input(module, name, bits);
        else
            module_output(module, name, bits);
    }
}

static void declare_ports(ProcessorWriter *writer) {
    Module *module = writer->module;
    module_input(module, "clk", 1);
    module_input(module, "reset", 1);
    module_output(module, "ticking", 1);
    module_output(module, "wild_store", 1);
    for (int i = 0; i < stream_port_count(writer->hardware->machine); i++)
        declare_stream(module, &stream_ports[i]);
    module_output(module, "host_valid", 1);
    writer->host_ready = module_input(module, "host_ready", 1);
    module_output(module, "host_word", WORD_BITS);
    writer->load_read = module_input(module, "load_read", 1);
    writer->load_write = module_input(module, "load_write", WORD_BYTES);
    writer->load_target = module_input(module, "load_target", TARGET_BITS);
    writer->load_address = module_input(module, "load_address", LOAD_ADDRESS_BITS);
    module_input(module, "load_data", WORD_BITS);
    module_output(module, "load_result", WORD_BITS);
}

static void declare(Module *module, const char *name, int bits) {
    net_whole(module, module_wire(module, name, bits, NULL));
}

static const char *bytes_loaded(const ProcessorWriter *writer, int target) {
    Module *module = writer->module;
    return TEXT(module, "%s == %d ? %s : 4'd0", net_whole(module, writer->load_target), target,
                net_whole(module, writer->load_write));
}

static void write_instruction_store(ProcessorWriter *writer) {
    Module *module = writer->module;
    const Hardware *hardware = writer->hardware;
    const int bits = hardware->encoding->bits, address_bits = hardware_address_bits(hardware);
    module_section(module, "The instructions.");
    declare(module, "instruction_address", address_bits);
    declare(module, "instruction", bits);
    GPtrArray *connections = arena_list(module->arena);
    module_connect_alike(module, connections, "clk");
    module_connect(module, connections, "enable", "run");
    module_connect(module, connections, "address", "instruction_address");
    module_connect(module, connections, "word", "instruction");
    if (hardware->rom) {
        module_instance(module, writer->parts->rom, NULL, "instructions", connections);
        return;
    }
    module_connect(module, connections, "load_write", TEXT(module, "(%s) != 0", bytes_loaded(writer, 0)));
    module_connect(module, connections, "load_address", net_bits(module, writer->load_address, 0, address_bits));
    module_connect_alike(module, connections, "load_data");
    g_hash_table_add(writer->parts->library, "rtl/weir_instruction_memory.v");
    module_instance(module, "weir_instruction_memory",
                    TEXT(module, ".BITS(%d), .DEPTH(%u), .ADDRESS_BITS(%d)%s", bits, hardware->instructions,
                         address_bits, file_parameter(writer, "FILE", instructions_file_name(writer->parts))),
                    "instructions", connections);
}

static const char *signal_name(Module *module, int memory, const char *signal) {
    return TEXT(module, "memory%d_%s", memory, signal);
}

/* To the clock, and to those of the memory's nets that `signals` names. */
static GPtrArray *memory_connections(Module *module, int memory, const char *signals) {
    GPtrArray *connections = arena_list(module->arena);
    module_connect_alike(module, connections, "clk reset run");
    g_auto(GStrv) names = g_strsplit(signals, " ", -1);
    for (char **name = names; *name; name++)
        module_connect(module, connections, *name, signal_name(module, memory, *name));
    return connections;
}

static int word_index_bits(const Hardware *hardware, int memory) {
    return index_bits_for(hardware->memory_bytes[memory] / WORD_BYTES);
}

static void write_cache(ProcessorWriter *writer, int memory, int ports) {
    Module *module = writer->module;
    const MemoryCache *cache = &writer->hardware->machine->memories[memory].cache;
    const uint64_t cached_bytes = (uint64_t)cache->lines * (uint64_t)cache->line_bytes;
    const int tag_bits = index_bits_for((writer->hardware->memory_bytes[memory] + cached_bytes - 1) / cached_bytes);
    declare(module, signal_name(module, memory, "stalls"), 1);
    GPtrArray *connections = memory_connections(module, memory, "read write address is_wild stalls");
    module_connect(module, connections, "must_wait", module_join(module, writer->stalls, " || ", ""));
    ADD(writer->stalls, signal_name(module, memory, "stalls"));
    g_hash_table_add(writer->parts->library, "rtl/weir_cache.v");
    module_instance(module, "weir_cache",
                    TEXT(module, ".PORTS(%d), .TAG_BITS(%d), .LINES(%d), .LINE_BYTES(%d), .MISS_CYCLES(%d)", ports,
                         tag_bits, cache->lines, cache->line_bytes, cache->miss_cycles),
                    TEXT(module, "cache%d", memory), connections);
}

static const char *memory_parameters(ProcessorWriter *writer, int memory, int ports) {
    Module *module = writer->module;
    /* What a wild load gives may be the address of another, which would stall. */
    const char *wild_loads =
        !machine_has_cache(writer->hardware->machine) ? ""
        : memory                                      ? ", .WILD_LOADS_GIVE_ZERO(1)"
                 : TEXT(module, ", .WILD_LOADS_GIVE_ZERO(1), .FIRST_WORD(%d)", HEAP_START_ADDRESS / WORD_BYTES);
    return TEXT(module, ".WORDS(%u), .PORTS(%d)%s%s%s", writer->hardware->memory_bytes[memory] / WORD_BYTES, ports,
                wild_loads, file_parameter(writer, "FILE", memory_file_name(writer->parts, memory, false)),
                ports > 1 ? file_parameter(writer, "ZEROS_FILE", memory_file_name(writer->parts, memory, true)) : "");
}

static void declare_memory_nets(ProcessorWriter *writer, int memory, int ports, bool has_cache) {
    Module *module = writer->module;
    for (int i = 0; i < MEMORY_SIGNALS; i++) {
        const char *name = signal_name(module, memory, memory_signals[i].name);
        Net *net = module_wire(module, name, ports * memory_signals[i].bits, NULL);
        if (has_cache || !g_str_equal(memory_signals[i].name, "read"))
            net_whole(module, net);
        module_connect(module, writer->core, name, name);
    }
    Net *is_wild = module_wire(module, signal_name(module, memory, "is_wild"), ports, NULL);
    if (has_cache)
        net_whole(module, is_wild);
    declare(module, signal_name(module, memory, "wild_store"), 1);
    ADD(writer->wild_stores, signal_name(module, memory, "wild_store"));
}

static void write_memory(ProcessorWriter *writer, int memory) {
    Module *module = writer->module;
    const Memory *described = &writer->hardware->machine->memories[memory];
    const int ports = memory_port_count(writer->hardware->machine, memory);
    if (!ports)
        return;
    module_section(module, "The memory %s.", described->name);
    declare_memory_nets(writer, memory, ports, described->cache.lines);
    GPtrArray *connections =
        memory_connections(module, memory, "write address write_data read_data is_wild wild_store");
    module_connect(module, connections, "load_read", memory ? "1'b0" : net_whole(module, writer->load_read));
    module_connect(module, connections, "load_write", bytes_loaded(writer, memory + 1));
    module_connect_alike(module, connections, "load_address load_data");
    module_connect(module, connections, "load_result",
                   memory ? module_wire(module, signal_name(module, memory, "load_result"), WORD_BITS, NULL)->name
                          : "load_result");
    g_hash_table_add(writer->parts->library, "rtl/weir_data_memory.v");
    g_hash_table_add(writer->parts->library, "rtl/weir_ram.v");
    module_instance(module, "weir_data_memory", memory_parameters(writer, memory, ports),
                    TEXT(module, "memory%d", memory), connections);
    if (described->cache.lines)
        write_cache(writer, memory, ports);
}

static void write_host_port(ProcessorWriter *writer) {
    Module *module = writer->module;
    module_section(module, "A host call is served after the stalls of its own cycle, and takes no cycles that count.");
    if (!memory_port_count(writer->hardware->machine, 0)) {
        module_assign(module, "wire", "calling", "1'b0");
        module_assign(module, "assign", "host_word", "32'd0");
        module_assign(module, "assign", "load_result", "32'd0");
        return;
    }
    declare(module, "calling", 1);
    net_whole(module, writer->host_ready);
    g_hash_table_add(writer->parts->library, "rtl/weir_host_port.v");
    GPtrArray *connections = memory_connections(module, 0, "write address write_data");
    module_connect(module, connections, "served", "host_valid && host_ready");
    module_connect_alike(module, connections, "calling");
    module_connect(module, connections, "word", "host_word");
    module_instance(module, "weir_host_port",
                    TEXT(module, ".INDEX_BITS(%d), .PORTS(%d)", word_index_bits(writer->hardware, 0),
                         memory_port_count(writer->hardware->machine, 0)),
                    "host_port", connections);
}

static void write_run(const ProcessorWriter *writer) {
    Module *module = writer->module;
    module_assign(module, "wire", "is_stalled", module_join(module, writer->stalls, " || ", ""));
    module_assign(module, "assign", "wild_store", module_join(module, writer->wild_stores, " || ", "1'b0"));
    module_assign(module, "assign", "host_valid", "calling && !is_stalled && !wild_store");
    module_assign(module, "assign", "run", "!is_stalled && !calling && !wild_store");
    module_assign(module, "assign", "ticking", "started && !host_valid && !wild_store");
}

const char *processor_module(const DesignParts *parts) {
    Arena *arena = parts->arena;
    Module *module = module_new(arena, "");
    ProcessorWriter writer = {module,
                              parts,
                              parts->hardware,
                              .core = arena_list(arena),
                              .stalls = arena_list(arena),
                              .wild_stores = arena_list(arena)};
    declare_ports(&writer);
    module_line(module, "wire run, started, waiting;");
    ADD(writer.stalls, "waiting");
    module_connect_alike(module, writer.core,
                         "clk reset run started waiting instruction_address instruction console_valid console_ready "
                         "console_data in_valid in_ready in_data out_valid out_ready out_data");
    if (network_unit(parts->hardware->machine))
        module_connect_alike(module, writer.core, NETWORK_SIGNALS);
    write_instruction_store(&writer);
    for (int i = 0; i < parts->hardware->machine->memory_count; i++)
        write_memory(&writer, i);
    write_host_port(&writer);
    write_run(&writer);
    if (parts->hardware->image && !writer.reads_files)
        module_assign(module, "wire", "unused_folder", "&{1'b0, FOLDER}");
    module_section(module, "The core.");
    module_instance(module, parts->core, NULL, "core", writer.core);
    return module_text(module,
                       TEXT(module,
                            "// The core with its memories. The load port may be used in reset, and while "
                            "`host_valid` is 1.\nmodule %s%s",
                            parts->processor, parts->hardware->image ? " #(\n    parameter FOLDER = \"./\"\n)" : ""));
}
