/* mesh_trial.c: runs each program on a mesh as it is read from its text, and studies each group of tiles as the trial
 * of a lone core does that core. */
#include "explore/mesh_trial.h"

#include "base/bits.h"
#include "machine/edit.h"
#include "rtl/mesh_hardware.h"

Point *mesh_point_new(const Bench *bench, const Mesh *mesh) {
    Arena *arena = arena_new();
    Mesh unnamed = *mesh;
    unnamed.name = "explored";
    Point point = {arena, bench, .text = mesh_to_json(arena, &unnamed)};
    point.mesh = mesh_parse(arena, diags_new(arena), CLONE(arena, Source, &((Source){"explored.json", point.text})));
    if (point.mesh) {
        point.machine = point.mesh->core;
        return CLONE(arena, Point, &point);
    }
    arena_free(arena);
    return NULL;
}

/* ---- In the worker ---- */

/* One program on the mesh. */
typedef struct {
    const Spread *spread;
    const TileCounts *counts;
} SpreadRun;

/* Equal for tiles of one group; NULL for a tile that no program uses. */
static const char *group_key(Arena *arena, const Mesh *mesh, const GPtrArray *runs, int tile) {
    GString *key = g_string_append(arena_string(arena), arena_printf(arena, "%p", (const void *)mesh->cores[tile]));
    bool is_used = false;
    EACH_IN(SpreadRun, run, runs) {
        const Part *part = part_on(&run->spread->mapping, tile);
        char *has_actor = g_strnfill(run->spread->cast->actors->len, '0');
        for (guint i = 0; part && i < part->pieces->len; i++)
            has_actor[((Piece *)part->pieces->pdata[i])->actor->index] = '1';
        g_string_append(key, arena_adopt(arena, has_actor, g_free));
        is_used |= part != NULL;
    }
    return is_used ? key->str : NULL;
}

/* Freezing has done all that trimming could, but for the memory. */
static void add_proposals(const CoreTraffic *traffic, const Hardware *hardware, json_t *study) {
    Arena *arena = traffic->arena;
    GArray *cuts = arena_array(arena, sizeof(Cut)), *changes = arena_array(arena, sizeof(Change));
    if (traffic->cycles > 0) {
        cuts = plan_cuts(traffic);
        changes = changes_propose(tile_catalogue(arena, traffic->machine), traffic, cuts, hardware);
    }
    json_object_update_new(study, json_pack("{so so}", "cuts", array_pack(cuts), "changes", array_pack(changes)));
}

static json_t *study_group(Arena *arena, const Mesh *mesh, const GPtrArray *runs, TileSet tiles) {
    CoreTraffic *traffic = traffic_new(arena, mesh->cores[__builtin_ctzll(tiles)]);
    GArray *busy = arena_array(arena, sizeof(double));
    const Image *largest = NULL;
    uint32_t bytes = 0;
    EACH_IN(SpreadRun, run, runs) {
        double most = 0;
        EACH_BIT(tile, tiles) {
            if (!run->spread->image->tiles[tile].image)
                continue;
            const Image *image = mesh_tile_image(arena, &run->spread->image->tiles[tile]);
            CoreCounts counts = run->counts[tile].core;
            counts.cycles -= run->counts[tile].blocked_cycles;
            if (!image->is_frozen)
                traffic_add(traffic, image, &counts);
            most = fmax(most, (double)counts.cycles);
            bytes = MAX(bytes, hardware_static_bytes(image, 0));
            largest = largest && largest->instruction_count >= image->instruction_count ? largest : image;
        }
        g_array_append_val(busy, most);
    }
    const Hardware *hardware = hardware_new(arena, diags_new(arena), largest, 0);
    const Measures measures = measures_from(1, hardware_cost(hardware), hardware->machine);
    json_t *study = json_pack("{sI so sI sf}", "tiles", (json_int_t)tiles, "busy", array_pack(busy), "bytes",
                              (json_int_t)bytes, "expense", tile_expense(&measures));
    add_proposals(traffic, hardware, study);
    return study;
}

static json_t *study_groups(Arena *arena, const Mesh *mesh, const GPtrArray *runs) {
    const char *keys[MAX_TILES];
    for (int tile = 0; tile < mesh_tiles(mesh); tile++)
        keys[tile] = group_key(arena, mesh, runs, tile);
    json_t *studies = json_array();
    TileSet done = 0;
    for (int first = 0; first < mesh_tiles(mesh); first++) {
        if (!keys[first] || done >> first & 1)
            continue;
        TileSet tiles = 0;
        for (int tile = first; tile < mesh_tiles(mesh); tile++)
            tiles |= (TileSet)(g_strcmp0(keys[tile], keys[first]) == 0) << tile;
        json_array_append_new(studies, study_group(arena, mesh, runs, tiles));
        done |= tiles;
    }
    return studies;
}

/* The counts of parts are over the tiles that are built. */
static json_t *mesh_point_figures(const Mesh *mesh, json_t *studies, json_t *programs) {
    json_t *figures = set_figures(programs);
    for (size_t i = 0; i < json_array_size(studies); i++) {
        EACH_BIT(tile, (TileSet)json_integer_value(json_object_get(json_array_get(studies, i), "tiles"))) {
            figures_add(figures, "buses", (uint64_t)mesh->cores[tile]->bus_count);
            figures_add(figures, "connections", (uint64_t)machine_connections(mesh->cores[tile]));
            figures_add(figures, "register_ports", (uint64_t)machine_register_ports(mesh->cores[tile]));
        }
    }
    json_object_update_new(figures, json_pack("{si si}", "width", mesh->width, "height", mesh->height));
    return figures;
}

json_t *mesh_trial_run(const Point *point) {
    Arena *arena = point->arena;
    GPtrArray *runs = arena_list(arena);
    json_t *programs = json_array();
    const MeshTrial *longest = NULL;
    EACH_IN(Subject, subject, point->bench->subjects) {
        const SubjectRun run = subject_run_on_mesh(subject, point->mesh, point->bench->simulation);
        if (run.verdict != RUN_RIGHT)
            return failed_answer(&run);
        json_array_append_new(programs, run_figures(subject, &run));
        const SpreadRun studied = {run.mesh->cross->spread, mesh_sim_counts(arena, run.mesh->sim)};
        g_ptr_array_add(runs, CLONE(arena, SpreadRun, &studied));
        longest = longest && mesh_sim_cycles(longest->sim) >= mesh_sim_cycles(run.mesh->sim) ? longest : run.mesh;
    }
    json_t *studies = study_groups(arena, point->mesh, runs);
    return json_pack("{si so ss so}", "verdict", RUN_RIGHT, "figures",
                     mesh_point_figures(point->mesh, studies, programs), "drawing", mesh_drawing(arena, longest),
                     "groups", studies);
}

/* ---- In the parent ---- */

void mesh_trial_read(Point *point, json_t *answer) {
    Arena *arena = point->arena;
    json_t *studies = json_object_get(answer, "groups");
    point->groups = arena_list(arena);
    for (size_t i = 0; i < json_array_size(studies); i++) {
        json_t *study = json_array_get(studies, i);
        const TileSet tiles = (TileSet)json_integer_value(json_object_get(study, "tiles"));
        const TileGroup group = {tiles,
                                 point->mesh->cores[__builtin_ctzll(tiles)],
                                 array_unpack(arena, json_object_get(study, "busy"), sizeof(double)),
                                 (uint64_t)json_integer_value(json_object_get(study, "bytes")),
                                 json_real_value(json_object_get(study, "expense")),
                                 array_unpack(arena, json_object_get(study, "changes"), sizeof(Change)),
                                 array_unpack(arena, json_object_get(study, "cuts"), sizeof(Cut))};
        g_ptr_array_add(point->groups, CLONE(arena, TileGroup, &group));
    }
}
