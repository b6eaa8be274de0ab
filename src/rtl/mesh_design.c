/* mesh_design.c: gathers the processors of a mesh, the programs of its switches, its top module and its bench. */
#include "rtl/mesh_design.h"

#include "rtl/design_writer.h"
#include "rtl/mesh_module.h"

/* The bench's patience. Words may pass the edges only once in a round, whose length is a guess. */
enum { QUIET_CYCLES = 10000, QUIET_ROUNDS = 4 };

static GPtrArray *machines_of(Arena *arena, const MeshHardware *hardware) {
    GPtrArray *machines = arena_list(arena);
    for (int i = 0; i < mesh_tiles(hardware->mesh); i++)
        if (hardware->tiles[i].core)
            g_ptr_array_add(machines, (void *)hardware->tiles[i].core->machine);
    return machines;
}

static void add_switch(DesignWriter *writer, const MeshHardware *hardware, int tile, int network) {
    const SwitchShape *shape = &hardware->tiles[tile].switches[network];
    if (!shape->inputs)
        return;
    g_hash_table_add(writer->library, "rtl/weir_switch.v");
    g_hash_table_add(writer->library, "rtl/weir_queue.v");
    g_hash_table_add(writer->library, "rtl/weir_instruction_memory.v");
    if (hardware->image)
        design_add_file(writer, switch_file_name(writer->arena, tile, network),
                        switch_file(writer->arena, shape, hardware->image->tiles[tile].switches[network]));
}

static void add_bench(DesignWriter *writer, const MeshHardware *hardware, const char *name, const char *top) {
    const char *const changes[] = {
        "module weir_mesh_bench;",
        arena_printf(writer->arena, "module %s;", name),
        " weir_mesh_top ",
        design_word(writer, top),
        "INPUTS = 1, OUTPUTS = 1, TILES = 1;",
        arena_printf(writer->arena, "INPUTS = %u, OUTPUTS = %u, TILES = %d;", MAX(hardware->inputs->len, 1),
                     MAX(hardware->outputs->len, 1), mesh_tiles(hardware->mesh)),
        "QUIET = 64'd10000;",
        arena_printf(writer->arena, "QUIET = 64'd%.0f;", QUIET_CYCLES + QUIET_ROUNDS * hardware->image->round_cycles),
        NULL,
    };
    design_add_adapted(writer, arena_printf(writer->arena, "sim/%s", name), "rtl/weir_mesh_bench.v", changes);
}

const Design *mesh_design_new(Arena *arena, Diags *diags, const MeshHardware *hardware, const StreamLayout *streams) {
    if (hardware->image && !mesh_needs_no_host(diags, hardware->image))
        return NULL;
    DesignWriter *writer = design_writer_new(arena, machines_of(arena, hardware));
    const char *top = design_module_name(writer, hardware->mesh->name, "top");
    const char *bench = design_module_name(writer, hardware->mesh->name, "bench");
    const char *processors[MAX_TILES] = {0};
    for (int tile = 0; tile < mesh_tiles(hardware->mesh); tile++) {
        const Hardware *core = hardware->tiles[tile].core;
        const DesignParts *parts = core ? design_add_processor(writer, core) : NULL;
        if (core && core->image && !design_add_contents(writer, diags, parts, core, tile_file_prefix(arena, tile)))
            return NULL;
        processors[tile] = parts ? parts->processor : NULL;
        for (int network = 0; network < MESH_NETWORKS; network++)
            add_switch(writer, hardware, tile, network);
    }
    design_add_module(
        writer, top, mesh_module(arena, hardware, top, processors, streams ? design_port_remarks(arena, streams) : ""));
    if (hardware->inputs->len || hardware->outputs->len)
        g_hash_table_add(writer->library, "rtl/weir_lead.v");
    if (hardware->image)
        add_bench(writer, hardware, bench, top);
    const Design design = {writer->files, top, hardware->image ? top : NULL};
    return design_finish(writer, diags, design.top) ? CLONE(arena, Design, &design) : NULL;
}
