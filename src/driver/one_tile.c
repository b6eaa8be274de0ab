/* one_tile.c: the last resort, and the error if that fails too. */
#include "driver/one_tile.h"

#include <inttypes.h>

enum { KIBIBYTE = 1024, SPARE_BYTES = 4 * KIBIBYTE };

typedef struct {
    const Node *node;
    int64_t bytes;
} Need;

static Need greater_need(Arena *arena, Need need, const Node *node, int64_t firings) {
    Kernel *kernel = node_kernel(node);
    int64_t bytes = 0;
    for (Storage storage = STORAGE_LOCAL; kernel && storage <= STORAGE_TABLE; storage++)
        bytes += kernel_bytes(arena, kernel, storage);
    EACH_IN(Channel, input, node->inputs)
        bytes += (input->cell_count + input->to.peek + (firings - 1) * input->to.rate) * scalar_bytes(input->type.cell);
    EACH_IN(Channel, output, node->outputs)
        bytes += firings * output->from.rate * scalar_bytes(output->type.cell);
    return !need.node || bytes > need.bytes ? (Need){node, bytes} : need;
}

static void report_need(const Cross *cross, Need need, const char *why, int64_t enough) {
    Compilation *compilation = cross->compilation;
    diag_error(compilation->diags, need.node->loc,
               "the program does not fit %s, whose tiles have %" PRIu64 " bytes: %s needs %" PRId64
               " for its state, tables and buffers, and %s. --target %s --memory %" PRId64 "K would do",
               cross->mesh->name, cross->mesh->core->memories->bytes, node_description(compilation->arena, need.node),
               need.bytes, why, compilation->options.machine, enough / KIBIBYTE);
}

static void report_fullest_tile(const Cross *cross, const Mapping *mapping) {
    Arena *arena = cross->compilation->arena;
    const int part = mapping_fullest(mapping);
    Need need = greater_need(arena, (Need){0}, graph_node(cross->plan->graph, 0), 1);
    EACH_IN(Piece, piece, mapping->round->parts[part].pieces)
        need = greater_need(arena, need, piece->actor->node, piece->count);
    int64_t enough = KIBIBYTE;
    while (enough < mapping->bytes[part] + SPARE_BYTES)
        enough *= 2;
    report_need(cross, need, arena_printf(arena, "its tile %" PRId64 " in all", mapping->bytes[part]), enough);
}

/* NULL if it does not fit. */
static Cross *try_core(Compilation *compilation, const Machine *core, Diags *diags) {
    Cross *cross = cross_on(compilation_new(compilation->arena, diags, &compilation->options), core);
    return cross && cross_image(cross, NULL) ? cross : NULL;
}

static void report_lone_tile(const Cross *cross, const Machine *core, const char *obstacle) {
    Compilation *compilation = cross->compilation;
    Arena *arena = compilation->arena;
    Need need = {0};
    EACH_IN(Node, node, cross->plan->graph->nodes)
        need = greater_need(arena, need, node, 1);
    uint64_t enough = KIBIBYTE;
    while (enough <= core->memories->bytes || (int64_t)enough < need.bytes)
        enough *= 2;
    for (; need.node && enough <= ROOMY_BYTES; enough *= 4) {
        if (try_core(compilation, machine_with_memory(arena, core, enough), diags_new(arena))) {
            report_need(cross, need, arena_printf(arena, "all filters must share one tile, since %s", obstacle),
                        (int64_t)enough);
            return;
        }
    }
    try_core(compilation, core, compilation->diags);
}

static const Machine *roomiest_core(const Mesh *mesh) {
    const Machine *core = mesh->cores[0];
    for (int tile = 1; tile < mesh_tiles(mesh); tile++)
        core = mesh->cores[tile]->memories->bytes > core->memories->bytes ? mesh->cores[tile] : core;
    return core;
}

Cross *cross_on_one_tile(const Cross *cross, const Mapping *nearest) {
    const Machine *core = roomiest_core(cross->mesh);
    Cross *alone = try_core(cross->compilation, core, diags_new(cross->compilation->arena));
    if (alone) {
        alone->compilation = cross->compilation;
        alone->mesh = cross->mesh;
        alone->why_one_tile =
            nearest->obstacle ? nearest->obstacle : "a steady state is too large for the tiles' memories";
    } else if (nearest->obstacle) {
        report_lone_tile(cross, core, nearest->obstacle);
    } else {
        report_fullest_tile(cross, nearest);
    }
    return alone;
}
