/* spread.c: plans a program, times its filters, maps it, and compiles the tiles' programs.
 *
 * All tiles run one program where they can, which is then compiled once. It holds the constants of every filter, so
 * where those crowd the buffers out, each tile gets a program of its own. */
#include "driver/spread.h"

#include "code/generated.h"
#include "driver/measure.h"
#include "driver/one_tile.h"
#include "tta/freeze.h"

enum {
    LIKELY_OVERHEAD = 4096,
    LEAST_OVERHEAD = 256,
    COARSE_CELLS = 512,
    FINE_CELLS = 64,
};

/* Programs of their own must make a mesh so much quicker, to be worth the time to compile them. */
static const double least_gain = 1.1;

typedef struct {
    Cross *cross;
    Arena *arena;
    Cast *cast;
    GHashTable *images; /* by machine and text */
    bool failed;        /* and it has been reported */
} Spreader;

typedef struct {
    TileProgram program; /* with no image if it did not compile */
    const CoreSource *source;
} Compiled;

static const Image *compile_text(const Spreader *spreader, const CoreSource *source, const Machine *core,
                                 Diags *diags) {
    Arena *arena = spreader->arena;
    char *key = arena_printf(arena, "%p %s", (const void *)core, source->text);
    const Image *image = g_hash_table_lookup(spreader->images, key);
    if (image)
        return image;
    Compilation *compilation = compilation_new(arena, diags, &spreader->cross->compilation->options);
    Cross cross = {compilation, machine_with_memory(arena, core, ROOMY_BYTES), spreader->cast->plan, source,
                   .files = arena_list(arena)};
    g_ptr_array_add(cross.files, CLONE(arena, CFile, &((CFile){CORE_SOURCE_NAME, source->text})));
    compilation->options.frozen = false;
    image = cross_image(&cross, NULL);
    g_hash_table_insert(spreader->images, key, (void *)image);
    return image;
}

static Compiled compile_actors(const Spreader *spreader, const GPtrArray *actors, const Machine *core, Diags *diags) {
    const Plan *plan = spreader->cast->plan;
    GPtrArray *nodes = arena_list(spreader->arena);
    EACH_IN(Actor, actor, actors)
        g_ptr_array_add(nodes, (void *)actor->node);
    TileEntry *entries = NEW_ARRAY(spreader->arena, TileEntry, plan->graph->nodes->len);
    const CoreSource *source = emit_for_tile(spreader->arena, plan, nodes, entries);
    return (Compiled){{compile_text(spreader, source, core, diags), entries, false}, source};
}

static GPtrArray *actors_of(Arena *arena, const Part *part) {
    GPtrArray *actors = arena_list(arena);
    EACH_IN(Piece, piece, part->pieces)
        g_ptr_array_add(actors, (void *)piece->actor);
    return actors;
}

/* The same bits, on the core as it really is. */
static const Image *on_real_core(const Spreader *spreader, const Image *roomy, const Machine *core) {
    Image *image = g_hash_table_lookup(spreader->images, arena_printf(spreader->arena, "%p", (const void *)roomy));
    if (image)
        return image;
    image = CLONE(spreader->arena, Image, roomy);
    image->machine = core;
    const Image *final = spreader->cross->compilation->options.frozen ? image_freeze(spreader->arena, image) : image;
    g_hash_table_insert(spreader->images, arena_printf(spreader->arena, "%p", (const void *)roomy), (void *) final);
    return final;
}

/* `common` is NULL for programs of their own. */
static void fill_tiles(Spreader *spreader, Spread *spread, const Compiled *common) {
    const Mapping *mapping = &spread->mapping;
    const Mesh *mesh = spreader->cross->mesh;
    MeshImage *image = mapping_image(spreader->arena, mapping);
    spread->image = image;
    spread->sources = NEW_ARRAY(spreader->arena, const CoreSource *, mesh_tiles(mesh));
    for (int part = 0; part < mapping->round->part_count && !spreader->failed; part++) {
        const int tile = mapping->layout->tiles[part];
        Compiled own = common && mesh->cores[tile] == mesh->core
                           ? *common
                           : compile_actors(spreader, actors_of(spreader->arena, &mapping->round->parts[part]),
                                            mesh->cores[tile], spreader->cross->compilation->diags);
        if ((spreader->failed = !own.program.image))
            break;
        image->tiles[tile].image = own.program.image = on_real_core(spreader, own.program.image, mesh->cores[tile]);
        image->tiles[tile].contents =
            table_contents(spreader->arena, mapping->round, mapping->layout, part, &own.program);
        spread->sources[tile] = own.source;
    }
}

/* The bytes by which the fullest tile is over, or 0. */
static int64_t excess_of(const MeshImage *image, Overhead overhead) {
    int64_t excess = 0;
    for (int tile = 0; tile < mesh_tiles(image->mesh); tile++)
        if (image->tiles[tile].contents)
            excess = MAX(excess, (int64_t)image->tiles[tile].contents->size - tile_room(image->mesh, tile, overhead));
    return excess;
}

/* What is left of the common program's data without the filters' constants, some of which it may share or not need. */
static int64_t bare_overhead(const Cast *cast, const Compiled *common) {
    if (!common->program.image)
        return LIKELY_OVERHEAD;
    int64_t bytes = image_static_bytes(common->program.image);
    EACH_IN(Actor, actor, cast->actors)
        bytes -= actor->table_bytes;
    return MAX(bytes, LEAST_OVERHEAD);
}

static bool is_better(const Mapping *own, const Mapping *common) {
    if (own->layout && common->layout)
        return mapping_steady_cycles(own) * least_gain < mapping_steady_cycles(common);
    return !common->layout;
}

/* Its mapping has no layout if there is none that fits. */
static Spread spread_cast(Spreader *spreader) {
    const Cross *cross = spreader->cross;
    const Cast *cast = spreader->cast;
    const Compiled common = compile_actors(spreader, cast->actors, cross->mesh->core, diags_new(spreader->arena));
    Spread spread = {.cast = cast};
    Overhead overhead = {.bytes = common.program.image ? image_static_bytes(common.program.image) : 0};
    if (common.program.image) {
        measure_actors(cast, cross->mesh, &common.program, common.source);
        spread.mapping = mapping_search(spreader->arena, cast, cross->mesh, overhead);
    }
    const Overhead bare = {bare_overhead(cast, &common), .has_own_tables = true};
    const bool is_crowded = overhead.bytes - bare.bytes > (int64_t)cross->mesh->core->memories->bytes / 8;
    if (!common.program.image || (mesh_tiles(cross->mesh) > 1 && (is_crowded || !spread.mapping.layout))) {
        const Mapping own = mapping_search(spreader->arena, cast, cross->mesh, bare);
        if (is_better(&own, &spread.mapping)) {
            spread.mapping = own;
            overhead = bare;
        }
    }
    const bool shares = !overhead.has_own_tables && !cross->compilation->options.frozen;
    for (int tries = 1; spread.mapping.layout; tries++) {
        fill_tiles(spreader, &spread, shares ? &common : NULL);
        if (spreader->failed || excess_of(spread.image, (Overhead){.heeds_small_tiles = true}) == 0)
            break;
        /* Small tiles are heeded last, so that cutting a tile's memory to its contents moves nothing. */
        const int64_t excess = excess_of(spread.image, overhead);
        overhead.heeds_small_tiles |= excess == 0;
        overhead.bytes += excess * tries * tries;
        spread.mapping = mapping_search(spreader->arena, cast, cross->mesh, overhead);
    }
    return spread;
}

/* Returns false, having reported why, if the program has an error. */
static bool plan_and_spread(Cross *cross, int tile_cells, Spread *spread) {
    Arena *arena = cross->compilation->arena;
    *spread = (Spread){0};
    if (!cross_plan(cross, tile_cells))
        return false;
    Spreader spreader = {cross, arena, cast_of(arena, cross->plan, &spread->mapping.obstacle),
                         arena_table(arena, g_str_hash, g_str_equal), false};
    if (spreader.cast)
        *spread = spread_cast(&spreader);
    return !spreader.failed;
}

/* Large fused filters are quickest, but have large tables and buffers. */
static bool spread_within_memory(Cross *cross, Spread *spread) {
    Compilation *compilation = cross->compilation;
    if (!plan_and_spread(cross, COARSE_CELLS, spread))
        return false;
    if (spread->mapping.layout || spread->mapping.obstacle || !compilation->options.target.optimise)
        return true;
    Cross again = *cross;
    again.compilation = compilation_new(compilation->arena, diags_new(compilation->arena), &compilation->options);
    Spread finer;
    if (plan_and_spread(&again, FINE_CELLS, &finer) && finer.mapping.layout) {
        cross->plan = again.plan;
        *spread = finer;
    }
    return true;
}

static bool reaches_networks(Diags *diags, const Mesh *mesh) {
    for (int tile = 0; tile < mesh_tiles(mesh); tile++) {
        const FunctionUnit *unit = network_unit(mesh->cores[tile]);
        for (Opcode code = OPCODE_GET0; unit && code <= OPCODE_PUT1; code++) {
            if (machine_unit_operation(unit, code))
                continue;
            diag_error(diags, (Loc){0}, "a stream program needs '%s', which the unit '%s' of tile (%d, %d) lacks",
                       base_operations[code].name, unit->name, tile % mesh->width, tile / mesh->width);
            return false;
        }
    }
    return true;
}

Cross *cross_for_mesh(Compilation *compilation, const Mesh *mesh) {
    Arena *arena = compilation->arena;
    const gint64 start = g_get_monotonic_time();
    Cross *cross = CLONE(arena, Cross, &((Cross){compilation, mesh->core, .mesh = mesh}));
    Spread spread;
    if (!reaches_networks(compilation->diags, mesh) || !spread_within_memory(cross, &spread))
        return NULL;
    if (spread.mapping.layout)
        cross->spread = CLONE(arena, Spread, &spread);
    else
        cross = cross_on_one_tile(cross, &spread.mapping);
    if (cross)
        cross->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return cross;
}

const char *cross_c_text(const Cross *cross) {
    if (!cross->spread)
        return cross->source->text;
    GString *text = arena_string(cross->compilation->arena);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (int tile = 0; tile < mesh_tiles(cross->mesh); tile++) {
        const CoreSource *source = cross->spread->sources[tile];
        if (source && g_hash_table_add(seen, (char *)source->text))
            g_string_append(text, source->text);
    }
    return text->str;
}
