/* design.c: a design of one processor, with its top module and its test bench. */
#include "rtl/design.h"

#include "rtl/design_writer.h"

enum { WORD_BYTES = 4, LEAST_COUNT_BITS = 10 /* of a full queue */ };

/* The end of the processor's connections. A tile by itself has nothing at its networks. */
static const char *last_connections(const Machine *machine) {
    return !network_unit(machine) ? ".load_result(load_result)\n"
                                  : ".load_result(load_result),\n        /* verilator lint_off PINCONNECTEMPTY */\n"
                                    "        .get0_valid(1'b0), .get0_ready(), .get0_data(32'd0), .put0_valid(), "
                                    ".put0_ready(1'b0), .put0_data(),\n"
                                    "        .get1_valid(1'b0), .get1_ready(), .get1_data(32'd0), .put1_valid(), "
                                    ".put1_ready(1'b0), .put1_data()\n"
                                    "        /* verilator lint_on PINCONNECTEMPTY */\n";
}

static void add_system(DesignWriter *writer, const DesignParts *parts, const char *name) {
    Arena *arena = parts->arena;
    const Hardware *hardware = parts->hardware;
    const char *const changes[] = {
        " weir_top ",
        design_word(writer, name),
        "  weir_processor ",
        arena_printf(arena, "  %s ", parts->processor),
        "ADDRESS_BITS = 30;",
        arena_printf(arena, "ADDRESS_BITS = %u;", g_bit_storage(hardware->memory_bytes[0] - 1)),
        "SERVES_CALLS = 0,",
        arena_printf(arena, "SERVES_CALLS = %d,", hardware->image->calls_host),
        ".load_result(load_result)\n",
        last_connections(hardware->machine),
        NULL,
    };
    design_add_adapted(writer, name, "rtl/weir_top.v", changes);
    g_hash_table_add(parts->library, "rtl/weir_call_server.v");
}

static void remark_on_ports(GString *comment, const GArray *ports, const char *kind, guint first) {
    for (guint i = 0; i < ports->len; i++) {
        const DesignPort *port = &g_array_index(ports, DesignPort, i);
        g_autofree char *description = g_strescape(port->description, NULL);
        g_string_append_printf(comment, "// %s %u: %s, in %zu word%s\n", kind, first + i, description, port->item_words,
                               port->item_words == 1 ? "" : "s");
    }
}

const char *design_port_remarks(Arena *arena, const StreamLayout *streams) {
    GString *comment = arena_string(arena);
    remark_on_ports(comment, streams->inputs, "Input", 0);
    remark_on_ports(comment, streams->outputs, "Output", 0);
    remark_on_ports(comment, streams->prints, "Output", streams->outputs->len);
    return comment->str;
}

/* Adds the words of each port's items to the front of a concatenation. */
static void list_ports(const GArray *ports, GString *words) {
    for (guint i = 0; i < ports->len; i++) {
        g_autofree char *size =
            g_strdup_printf("32'd%zu%s", g_array_index(ports, DesignPort, i).item_words, words->len ? ", " : "");
        g_string_prepend(words, size);
    }
}

static guint input_count(const StreamLayout *streams) {
    return MAX(streams->inputs->len, 1);
}

static void add_stream_top(DesignWriter *writer, const DesignParts *parts, const char *name,
                           const StreamLayout *streams) {
    Arena *arena = writer->arena;
    const char *system = design_module_name(writer, parts->hardware->machine->name, "system");
    add_system(writer, parts, system);
    GString *inputs = arena_string(arena), *outputs = arena_string(arena);
    list_ports(streams->inputs, inputs);
    list_ports(streams->outputs, outputs);
    list_ports(streams->prints, outputs);
    const char *const changes[] = {
        " weir_top ",
        design_word(writer, system),
        " weir_stream_top ",
        design_word(writer, name),
        "INPUTS = 1 ",
        arena_printf(arena, "INPUTS = %u ", input_count(streams)),
        ".INPUTS(INPUTS)",
        arena_printf(arena,
                     ".INPUTS(INPUTS), .OUTPUTS(%u), .PORTS(%u), .COUNT_BITS(%u),\n"
                     "        .INPUT_WORDS({%s}), .OUTPUT_WORDS({%s})",
                     streams->outputs->len, MAX(streams->outputs->len + streams->prints->len, 1),
                     MAX(g_bit_storage(parts->hardware->memory_bytes[0] / WORD_BYTES), LEAST_COUNT_BITS),
                     inputs->len ? inputs->str : "32'd1", outputs->len ? outputs->str : "32'd1"),
        "// PORTS\n",
        design_port_remarks(arena, streams),
        NULL,
    };
    design_add_adapted(writer, name, "rtl/weir_stream_top.v", changes);
    g_hash_table_add(writer->library, "rtl/weir_stream_link.v");
    g_hash_table_add(writer->library, "rtl/weir_item_queue.v");
}

static void add_bench(DesignWriter *writer, const char *name, const char *top, const StreamLayout *streams) {
    Arena *arena = writer->arena;
    const char *const changes[] = {
        "module weir_bench;",
        arena_printf(arena, "%smodule %s;", streams ? "`define WEIR_STREAM_PROGRAM\n" : "", name),
        " weir_top ",
        design_word(writer, top),
        "INPUTS = 1;",
        arena_printf(arena, "INPUTS = %u;", streams ? input_count(streams) : 1),
        NULL,
    };
    design_add_adapted(writer, arena_printf(arena, "sim/%s", name), "rtl/weir_bench.v", changes);
}

const Design *design_for_streams(Arena *arena, Diags *diags, const Hardware *hardware, const StreamLayout *streams) {
    GPtrArray *machines = arena_list(arena);
    g_ptr_array_add(machines, (void *)hardware->machine);
    DesignWriter *writer = design_writer_new(arena, machines);
    const char *top = design_module_name(writer, hardware->machine->name, "top");
    const char *bench = design_module_name(writer, hardware->machine->name, "bench");
    const DesignParts *parts = design_add_processor(writer, hardware);
    if (hardware->image) {
        if (!design_add_contents(writer, diags, parts, hardware, ""))
            return NULL;
        if (streams)
            add_stream_top(writer, parts, top, streams);
        else
            add_system(writer, parts, top);
        add_bench(writer, bench, top, streams);
    }
    const Design design = {writer->files, parts->processor, hardware->image ? top : NULL};
    return design_finish(writer, diags, design.top) ? CLONE(arena, Design, &design) : NULL;
}

const Design *design_new(Arena *arena, Diags *diags, const Hardware *hardware) {
    return design_for_streams(arena, diags, hardware, NULL);
}
