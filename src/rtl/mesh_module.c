/* mesh_module.c: joins the processors and the switches of a mesh, and its ports at the edges.
 *
 * A unit offers a transfer in the clock after its instruction. So the networks leave reset one clock after the cores
 * have begun, and their clocks are then the cycles that the simulator counts. */
#include "rtl/mesh_module.h"

#include "rtl/core_module.h"
#include "rtl/module.h"

#include <inttypes.h>

enum { WORD_BITS = 32, TILE_BITS = 6, TARGET_BITS = 5, LOAD_ADDRESS_BITS = 30, CONSOLE_BITS = 8 };

typedef enum { VALID, READY, DATA, SIGNALS } Signal;
static const char *const SIGNAL_NAMES[SIGNALS] = {"valid", "ready", "data"};

/* What one end of a link drives: the valid and the data of its words, and the ready for the other end's. Each is an
 * element of a vector, or is 0 if there is no net. */
typedef struct {
    Net *nets[SIGNALS];
    int index;
} LinkEnd;

typedef struct {
    LinkEnd own[SIDES];    /* the switch's */
    LinkEnd facing[SIDES]; /* the core's, or the ports' at an edge */
} Junction;

/* Streams side by side, as ports of the module. */
typedef struct {
    const char *name;
    int count;
    Net *inputs[SIGNALS]; /* NULL for an output */
} Bundle;

typedef struct {
    Module *module;
    const MeshHardware *hardware;
    Junction junctions[MAX_TILES][MESH_NETWORKS];
    Bundle in, out, receive, send;
    Net *runs, *load_write, *load_tile, *load_target, *load_address, *reset, *resets;
    int most_stages; /* that a core's pipeline takes to fill */
} MeshWriter;

const char *tile_file_prefix(Arena *arena, int tile) {
    return arena_printf(arena, "tile%d_", tile);
}

const char *switch_file_name(Arena *arena, int tile, int network) {
    return arena_printf(arena, "%sswitch%d.hex", tile_file_prefix(arena, tile), network);
}

static int signal_bits(Signal signal) {
    return signal == DATA ? WORD_BITS : 1;
}

/* ---- Links ---- */

static const char *end_signal(Module *module, const LinkEnd *end, Signal signal) {
    const int bits = signal_bits(signal);
    return end->nets[signal] ? net_bits(module, end->nets[signal], end->index * bits, bits)
                             : module_number(module, bits, 0);
}

static const LinkEnd *far_end(const MeshWriter *writer, int tile, int network, Side side) {
    const int neighbour = side == SIDE_CORE ? NONE : mesh_neighbour(writer->hardware->mesh, tile, side);
    return neighbour == NONE ? &writer->junctions[tile][network].facing[side]
                             : &writer->junctions[neighbour][network].own[side_opposite(side)];
}

/* A switch has an `in` and an `out` stream at each side, and a core a `get` and a `put` for each network. */
static const char *driven_name(Module *module, Signal signal, const char *taking, const char *giving) {
    return TEXT(module, "%s_%s", signal == READY ? taking : giving, SIGNAL_NAMES[signal]);
}

static void declare_links(MeshWriter *writer, int tile, int network) {
    Module *module = writer->module;
    const TileHardware *hardware = &writer->hardware->tiles[tile];
    Junction *junction = &writer->junctions[tile][network];
    for (Signal signal = VALID; hardware->switches[network].inputs && signal < SIGNALS; signal++) {
        const char *name = TEXT(module, "tile%d_switch%d_%s", tile, network, driven_name(module, signal, "in", "out"));
        Net *net = module_wire(module, name, SIDES * signal_bits(signal), NULL);
        for (Side side = SIDE_NORTH; side < SIDES; side++) {
            junction->own[side].nets[signal] = net;
            junction->own[side].index = (int)side;
        }
    }
    for (Signal signal = VALID; hardware->core && network_unit(hardware->core->machine) && signal < SIGNALS; signal++) {
        const char *name =
            TEXT(module, "tile%d_%s%d_%s", tile, signal == READY ? "get" : "put", network, SIGNAL_NAMES[signal]);
        junction->facing[SIDE_CORE].nets[signal] = module_wire(module, name, signal_bits(signal), NULL);
    }
}

/* ---- Ports ---- */

static Bundle declare_bundle(Module *module, const char *name, int count, bool is_input) {
    Bundle bundle = {name, .count = MAX(count, 1)};
    for (Signal signal = VALID; signal < SIGNALS; signal++) {
        const char *port = TEXT(module, "%s_%s", name, SIGNAL_NAMES[signal]);
        if (is_input != (signal == READY))
            bundle.inputs[signal] = module_input(module, port, bundle.count * signal_bits(signal));
        else
            module_output(module, port, bundle.count * signal_bits(signal));
    }
    return bundle;
}

static const char *output_element(Module *module, const char *name, int count, int index, int bits) {
    return count == 1  ? name
           : bits == 1 ? TEXT(module, "%s[%d]", name, index)
                       : TEXT(module, "%s[%d:%d]", name, (index + 1) * bits - 1, index * bits);
}

static const char *bundle_signal(Module *module, const Bundle *bundle, int index, Signal signal) {
    const int bits = signal_bits(signal);
    return bundle->inputs[signal] ? net_bits(module, bundle->inputs[signal], index * bits, bits)
                                  : output_element(module, TEXT(module, "%s_%s", bundle->name, SIGNAL_NAMES[signal]),
                                                   bundle->count, index, bits);
}

static void connect_bundle(Module *module, GPtrArray *connections, const char *port, const Bundle *bundle, int index) {
    for (Signal signal = VALID; signal < SIGNALS; signal++)
        module_connect(module, connections, TEXT(module, "%s_%s", port, SIGNAL_NAMES[signal]),
                       bundle_signal(module, bundle, index, signal));
}

static void tie_off(Module *module, const Bundle *bundle, int index) {
    for (Signal signal = VALID; signal < SIGNALS; signal++)
        if (!bundle->inputs[signal])
            module_assign(module, "assign", bundle_signal(module, bundle, index, signal),
                          module_number(module, signal_bits(signal), 0));
}

static void declare_ports(MeshWriter *writer) {
    Module *module = writer->module;
    const MeshHardware *hardware = writer->hardware;
    const int tiles = mesh_tiles(hardware->mesh);
    net_whole(module, module_input(module, "clk", 1));
    writer->reset = module_input(module, "reset", 1);
    module_output(module, "ticking", 1);
    module_output(module, "error", tiles);
    writer->in = declare_bundle(module, "in", (int)hardware->inputs->len, true);
    writer->out = declare_bundle(module, "out", (int)hardware->outputs->len, false);
    writer->receive = declare_bundle(module, "receive", tiles, true);
    writer->send = declare_bundle(module, "send", tiles, false);
    writer->runs = hardware->image ? NULL : module_input(module, "runs", tiles);
    writer->load_write = module_input(module, "load_write", 1);
    writer->load_tile = module_input(module, "load_tile", TILE_BITS);
    writer->load_target = module_input(module, "load_target", TARGET_BITS);
    writer->load_address = module_input(module, "load_address", LOAD_ADDRESS_BITS);
    module_input(module, "load_data", WORD_BITS);
}

static void write_edge_port(MeshWriter *writer, const EdgePort *port, int index, bool is_input) {
    Module *module = writer->module;
    Junction *junction = &writer->junctions[port->tile][port->network];
    const char *name = TEXT(module, "%s%d", is_input ? "input" : "output", index);
    module_section(module, "The %s %d: %s of tile %d, on network %d.", is_input ? "input" : "output", index,
                   side_name(port->side), port->tile, port->network);
    GPtrArray *connections = arena_list(module->arena);
    module_connect_alike(module, connections, "clk");
    module_connect(module, connections, "reset", "network_reset");
    connect_bundle(module, connections, is_input ? "in" : "out", is_input ? &writer->in : &writer->out, index);
    for (Signal signal = VALID; signal < SIGNALS; signal++) {
        const bool drives = is_input != (signal == READY);
        const char *wire = TEXT(module, "%s_%s", name, SIGNAL_NAMES[signal]);
        if (drives)
            junction->facing[port->side].nets[signal] = module_wire(module, wire, signal_bits(signal), NULL);
        module_connect(module, connections, TEXT(module, "%s_%s", is_input ? "out" : "in", SIGNAL_NAMES[signal]),
                       drives ? wire : end_signal(module, &junction->own[port->side], signal));
    }
    const int bits = (int)g_bit_storage(port->lead);
    module_instance(module, "weir_lead",
                    TEXT(module, ".DROPS(%d), .COUNT_BITS(%d), .WORDS(%s)", !is_input, bits,
                         module_number(module, bits, port->lead)),
                    TEXT(module, "%s_lead", name), connections);
}

static void write_edge_ports(MeshWriter *writer, const GArray *ports, bool is_input) {
    if (!ports->len) {
        module_section(writer->module, "No stream %s at the edges.", is_input ? "enters" : "leaves");
        tie_off(writer->module, is_input ? &writer->in : &writer->out, 0);
    }
    for (guint i = 0; i < ports->len; i++)
        write_edge_port(writer, &g_array_index(ports, EdgePort, i), (int)i, is_input);
}

/* ---- Reset and loading ---- */

static const char *longer_reset(const MeshWriter *writer, int clocks) {
    Module *module = writer->module;
    const char *reset = net_whole(module, writer->reset);
    return clocks ? TEXT(module, "%s || %s", reset, net_bits(module, writer->resets, clocks - 1, 1)) : reset;
}

static void write_resets(MeshWriter *writer) {
    Module *module = writer->module;
    const MeshHardware *hardware = writer->hardware;
    for (const TileHardware *tile = hardware->tiles; tile < hardware->tiles + mesh_tiles(hardware->mesh); tile++)
        writer->most_stages = MAX(writer->most_stages, tile->core ? hardware_fetch_stages(tile->core) : 0);
    const int clocks = writer->most_stages + 1;
    module_section(module, "The cores leave reset so as to begin together, and the networks one clock after that.");
    module_line(module, "reg [%d:0] held;", clocks - 1);
    module_line(module, "always @(posedge clk) held <= reset ? ~%d'd0 : held << 1;", clocks);
    writer->resets = module_wire(module, "was_reset", clocks, "held");
    module_assign(module, "wire", "network_reset", longer_reset(writer, clocks));
    module_assign(module, "assign", "ticking", "!network_reset");
}

static const char *loads_tile(const MeshWriter *writer, int tile) {
    Module *module = writer->module;
    return TEXT(module, "%s && %s == %d", net_whole(module, writer->load_write), net_whole(module, writer->load_tile),
                tile);
}

/* ---- Tiles ---- */

static const char *side_mask(Module *module, unsigned sides) {
    char digits[SIDES + 1] = {0};
    for (int side = 0; side < SIDES; side++)
        digits[SIDES - 1 - side] = sides >> side & 1 ? '1' : '0';
    return TEXT(module, "%d'b%s", SIDES, digits);
}

static const char *switch_parameters(const MeshWriter *writer, int tile, int network) {
    Module *module = writer->module;
    const Mesh *mesh = writer->hardware->mesh;
    const SwitchShape *shape = &writer->hardware->tiles[tile].switches[network];
    return TEXT(module,
                ".QUEUE_WORDS(%d), .QUEUED_INPUTS(%s), .QUEUED_OUTPUTS(%s), .ADDRESS_BITS(%d), .WORD_COUNT_BITS(%d), "
                ".TRIP_COUNT_BITS(%d)%s",
                mesh->queue_words, side_mask(module, shape->inputs), side_mask(module, shape->queued_outputs),
                shape->address_bits, shape->word_count_bits, shape->trip_count_bits,
                writer->hardware->image
                    ? TEXT(module, ", .FILE({FOLDER, \"%s\"})", switch_file_name(module->arena, tile, network))
                    : "");
}

static void connect_switch_loading(const MeshWriter *writer, int tile, int network, GPtrArray *connections) {
    Module *module = writer->module;
    const int bits = writer->hardware->tiles[tile].switches[network].address_bits;
    module_connect(module, connections, "load_write",
                   writer->hardware->image ? "1'b0"
                                           : TEXT(module, "%s && %s == %d", loads_tile(writer, tile),
                                                  net_whole(module, writer->load_target), LOAD_FIRST_SWITCH + network));
    module_connect(module, connections, "load_address", net_bits(module, writer->load_address, 0, bits));
    module_connect_alike(module, connections, "load_data");
}

static void write_switch(MeshWriter *writer, int tile, int network) {
    Module *module = writer->module;
    GPtrArray *connections = arena_list(module->arena);
    module_connect_alike(module, connections, "clk");
    module_connect(module, connections, "reset", "network_reset");
    for (Signal signal = VALID; signal < SIGNALS; signal++) {
        GPtrArray *taken = arena_list(module->arena);
        for (Side side = SIDE_NORTH; side < SIDES; side++)
            ADD(taken, end_signal(module, far_end(writer, tile, network, side), signal));
        module_connect(module, connections, driven_name(module, signal, "out", "in"), module_vector(module, taken));
        module_connect(module, connections, driven_name(module, signal, "in", "out"),
                       writer->junctions[tile][network].own->nets[signal]->name);
    }
    connect_switch_loading(writer, tile, network, connections);
    module_instance(module, "weir_switch", switch_parameters(writer, tile, network),
                    TEXT(module, "tile%d_switch%d", tile, network), connections);
}

static void connect_network(MeshWriter *writer, int tile, int network, GPtrArray *connections) {
    Module *module = writer->module;
    const Junction *junction = &writer->junctions[tile][network];
    const char *get = TEXT(module, "get%d", network), *put = TEXT(module, "put%d", network);
    for (Signal signal = VALID; signal < SIGNALS; signal++) {
        module_connect(module, connections, driven_name(module, signal, put, get),
                       end_signal(module, &junction->own[SIDE_CORE], signal));
        module_connect(module, connections, driven_name(module, signal, get, put),
                       junction->facing[SIDE_CORE].nets[signal]->name);
    }
}

static Net *connect_output(Module *module, GPtrArray *connections, int tile, const char *port, int bits) {
    Net *net = module_wire(module, TEXT(module, "tile%d_%s", tile, port), bits, NULL);
    module_connect(module, connections, port, net->name);
    return net;
}

/* There is no console, and nothing serves a host call, so a core that makes one has stopped. Returns whether it has. */
static const char *connect_no_host(Module *module, GPtrArray *connections, int tile) {
    connect_output(module, connections, tile, "ticking", 1);
    connect_output(module, connections, tile, "console_valid", 1);
    module_connect(module, connections, "console_ready", "1'b1");
    connect_output(module, connections, tile, "console_data", CONSOLE_BITS);
    const char *wild_store = net_whole(module, connect_output(module, connections, tile, "wild_store", 1));
    const char *calls = net_whole(module, connect_output(module, connections, tile, "host_valid", 1));
    module_connect(module, connections, "host_ready", "1'b0");
    connect_output(module, connections, tile, "host_word", WORD_BITS);
    module_connect(module, connections, "load_read", "1'b0");
    connect_output(module, connections, tile, "load_result", WORD_BITS);
    return TEXT(module, "%s || %s", wild_store, calls);
}

/* Returns whether it has stopped. */
static const char *write_processor(MeshWriter *writer, int tile, const char *type) {
    Module *module = writer->module;
    const Hardware *core = writer->hardware->tiles[tile].core;
    const char *reset = longer_reset(writer, writer->most_stages - hardware_fetch_stages(core));
    GPtrArray *connections = arena_list(module->arena);
    module_connect_alike(module, connections, "clk");
    module_connect(module, connections, "reset",
                   writer->runs ? TEXT(module, "%s || !%s", reset, net_bits(module, writer->runs, tile, 1)) : reset);
    for (int network = 0; network_unit(core->machine) && network < MESH_NETWORKS; network++)
        connect_network(writer, tile, network, connections);
    connect_bundle(module, connections, "in", &writer->receive, tile);
    connect_bundle(module, connections, "out", &writer->send, tile);
    module_connect(module, connections, "load_write", TEXT(module, "{4{%s}}", loads_tile(writer, tile)));
    module_connect_alike(module, connections, "load_target load_address load_data");
    const char *has_stopped = connect_no_host(module, connections, tile);
    module_instance(module, type,
                    core->image ? TEXT(module, ".FOLDER({FOLDER, \"%s\"})", tile_file_prefix(module->arena, tile))
                                : NULL,
                    TEXT(module, "tile%d", tile), connections);
    return has_stopped;
}

static void write_tile(MeshWriter *writer, int tile, const char *processor) {
    Module *module = writer->module;
    const Mesh *mesh = writer->hardware->mesh;
    module_section(module, "Tile %d, in column %d of row %d%s.", tile, tile % mesh->width, tile / mesh->width,
                   processor ? "" : ", which needs no core");
    module_assign(module, "assign", output_element(module, "error", mesh_tiles(mesh), tile, 1),
                  processor ? write_processor(writer, tile, processor) : "1'b0");
    if (!processor) {
        tie_off(module, &writer->receive, tile);
        tie_off(module, &writer->send, tile);
    }
    for (int network = 0; network < MESH_NETWORKS; network++)
        if (writer->hardware->tiles[tile].switches[network].inputs)
            write_switch(writer, tile, network);
}

static const char *heading(Module *module, const MeshHardware *hardware, const char *name, const char *remarks) {
    return TEXT(
        module,
        "// A mesh of %d x %d tiles. `in` and `out` are the streams at its edges, and `receive` and `send` each\n"
        "// tile's own to the host. A vector has a bit or a word for each stream, with the first lowest. A word\n"
        "// moves at each rising edge at which its `valid` and `ready` are both 1.\n"
        "%smodule %s%s",
        hardware->mesh->width, hardware->mesh->height, remarks, name,
        hardware->image ? " #(\n    parameter FOLDER = \"./\"  // of the .hex files\n)" : "");
}

const char *mesh_module(Arena *arena, const MeshHardware *hardware, const char *name, const char *const *processors,
                        const char *remarks) {
    MeshWriter *writer = NEW(arena, MeshWriter);
    Module *module = writer->module = module_new(arena, "");
    writer->hardware = hardware;
    declare_ports(writer);
    write_resets(writer);
    module_section(module, "The links. From the lowest, the sides of a switch are north, east, south, west and core.");
    for (int tile = 0; tile < mesh_tiles(hardware->mesh); tile++)
        for (int network = 0; network < MESH_NETWORKS; network++)
            declare_links(writer, tile, network);
    write_edge_ports(writer, hardware->inputs, true);
    write_edge_ports(writer, hardware->outputs, false);
    for (int tile = 0; tile < mesh_tiles(hardware->mesh); tile++)
        write_tile(writer, tile, processors[tile]);
    return module_text(module, heading(module, hardware, name, remarks));
}
