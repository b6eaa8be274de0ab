/* mesh_search.c: each size of mesh is tried with whole cores, and then trimmed in steps.
 *
 * A mesh is as slow as its busiest tile, so the others can lose hardware for nothing. Each step sets a limit on the
 * cycles for which a tile may be busy, a little above the last, and each group of tiles is trimmed towards it. A group
 * that overshoots, or whose code grows by more than its core shrank, goes back to the core that it had and is trimmed
 * more gently. */
#include "explore/mesh_search.h"

#include "base/bits.h"
#include "explore/mesh_trial.h"

static const struct {
    int width, height;
} sizes[] = {{1, 1}, {2, 1}, {2, 2}, {3, 2}, {3, 3}, {4, 3}, {4, 4}, {6, 4}, {6, 6}, {8, 6}, {8, 8}};

/* By step, against the busiest of the whole cores. A result is kept if it is within the limit of the step after. */
static const double limits[] = {1.03, 1.06, 1.1, 1.15, 1.22, 1.3, 1.45, 1.65, 2, 2.5};
enum { STEPS = G_N_ELEMENTS(limits) - 1 };
/* Guesses of changes that are made together fall short. */
static const double SLACK_SHARE = 0.5, LEAST_ALLOWANCE = 0.035, MOST_ALLOWANCE = 0.3, CAUTION = 0.6;
static const double LEAST_SPEEDUP = 1.03; /* over a smaller mesh, for one to be worth trimming */

typedef struct {
    const TileGroup *group; /* in the last trial that it did well in */
    double boldness;
} Kept;

/* One size of mesh. */
typedef struct {
    const Mesh *whole;
    const Point *first, *last; /* that succeeded: with whole cores, and the latest */
    GPtrArray *kept;           /* Kept */
    int steps;                 /* that have been begun */
    bool is_waiting, has_ended;
} Descent;

struct MeshSearch {
    Arena *arena;
    const Bench *bench;
    GPtrArray *descents, *points;
    GHashTable *tried; /* digests of descriptions */
    int effort;
};

static void add_descent(MeshSearch *search, const Mesh *whole) {
    g_ptr_array_add(search->descents, CLONE(search->arena, Descent, &((Descent){.whole = whole})));
}

MeshSearch *mesh_search_new(Arena *arena, const Bench *bench, const Mesh *largest, int fewest_tiles) {
    MeshSearch *search = NEW(arena, MeshSearch);
    *search = (MeshSearch){arena, bench, arena_list(arena), arena_list(arena),
                           .tried = arena_table(arena, g_str_hash, g_str_equal)};
    const bool is_tall = largest->height > largest->width;
    for (int i = 0, tiles = fewest_tiles - 1; i < (int)G_N_ELEMENTS(sizes); i++) {
        Mesh mesh = *largest;
        mesh.width = MIN(is_tall ? sizes[i].height : sizes[i].width, largest->width);
        mesh.height = MIN(is_tall ? sizes[i].width : sizes[i].height, largest->height);
        if (mesh_tiles(&mesh) > tiles && mesh_tiles(&mesh) < mesh_tiles(largest))
            add_descent(search, mesh_of(arena, mesh));
        tiles = MAX(tiles, mesh_tiles(&mesh));
    }
    add_descent(search, largest);
    return search;
}

const GPtrArray *mesh_search_points(const MeshSearch *search) {
    return search->points;
}

int mesh_search_effort(const MeshSearch *search) {
    return search->effort;
}

/* How busy the group is against the busiest of the whole cores, in the program in which that is most. */
static double load_of(const Descent *descent, const TileGroup *group) {
    double load = 0;
    for (guint program = 0; program < group->busy->len; program++) {
        double most = 1;
        EACH_IN(TileGroup, whole, descent->first->groups)
            most = fmax(most, g_array_index(whole->busy, double, program));
        load = fmax(load, g_array_index(group->busy, double, program) / most);
    }
    return load;
}

/* ---- Candidates ---- */

static Point *trim_mesh(const MeshSearch *search, const Descent *descent) {
    Arena *arena = arena_new();
    Mesh *mesh = mesh_of(arena, *descent->whole);
    EACH_IN(Kept, kept, descent->kept) {
        const TileGroup *group = kept->group;
        const double slack = log(limits[descent->steps] / load_of(descent, group));
        Machine *core = tile_trim(arena, tile_catalogue(arena, group->core), group,
                                  kept->boldness * CLAMP(SLACK_SHARE * slack, LEAST_ALLOWANCE, MOST_ALLOWANCE));
        const int first = __builtin_ctzll(group->tiles);
        core->name = arena_printf(arena, "tile_%d_%d", first % mesh->width, first / mesh->width);
        EACH_BIT(tile, group->tiles)
            mesh->cores[tile] = core;
    }
    Point *point = mesh_point_new(search->bench, mesh);
    arena_free(arena);
    return point;
}

static bool is_new(MeshSearch *search, const Point *point) {
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_MD5, point->text, -1);
    return g_hash_table_add(search->tried, arena_adopt(search->arena, digest, g_free));
}

static bool is_outrun(const MeshSearch *search, const Descent *descent) {
    EACH_IN(Descent, other, search->descents)
        if (descent->first && other->first && mesh_tiles(other->whole) < mesh_tiles(descent->whole) &&
            other->first->cycles < descent->first->cycles * LEAST_SPEEDUP)
            return true;
    return false;
}

/* Whole meshes come first, since they are cheap. Then a small mesh gets more steps than a large one, but not so many
 * that the large one waits for long. */
static Descent *neediest_descent(const MeshSearch *search) {
    Descent *best = NULL;
    double least = INFINITY;
    EACH_IN(Descent, descent, search->descents) {
        const double spent = descent->first ? (descent->steps + 0.5) * sqrt(descent->kept->len) : 0;
        if (!descent->is_waiting && !descent->has_ended && spent < least && !is_outrun(search, descent)) {
            best = descent;
            least = spent;
        }
    }
    return best;
}

bool mesh_search_next(MeshSearch *search, Candidate *candidate) {
    for (Descent *descent; (descent = neediest_descent(search));) {
        Point *point = descent->first ? trim_mesh(search, descent) : mesh_point_new(search->bench, descent->whole);
        descent->has_ended = !descent->first || ++descent->steps == STEPS;
        if (point && is_new(search, point)) {
            *candidate = (Candidate){point, .parent = descent->last ? descent->last->number : NONE};
            descent->is_waiting = true;
            search->effort += 1 + (descent->first ? (int)descent->kept->len : 0);
            return true;
        }
        point_free(point);
    }
    return false;
}

/* ---- Learning ---- */

static Kept *kept_for(const Descent *descent, TileSet tiles) {
    for (guint i = 0; descent->kept && i < descent->kept->len; i++)
        if (((Kept *)descent->kept->pdata[i])->group->tiles == tiles)
            return descent->kept->pdata[i];
    return NULL;
}

static void keep_groups(Arena *arena, Descent *descent, const Point *point) {
    GPtrArray *list = arena_list(arena);
    EACH_IN(TileGroup, group, point->groups) {
        const Kept *before = kept_for(descent, group->tiles);
        Kept kept = {group, before ? fmin(before->boldness / CAUTION, 1) : 1};
        if (before && (load_of(descent, group) > limits[descent->steps] || group->expense > before->group->expense))
            kept = (Kept){before->group, before->boldness * CAUTION};
        g_ptr_array_add(list, CLONE(arena, Kept, &kept));
    }
    descent->kept = list;
}

void mesh_search_learn(MeshSearch *search, Point *point, bool succeeded) {
    Descent *descent = search->descents->pdata[0];
    EACH_IN(Descent, other, search->descents)
        descent = mesh_tiles(other->whole) == mesh_tiles(point->mesh) ? other : descent;
    descent->is_waiting = false;
    if (!succeeded) {
        for (guint i = 0; descent->kept && i < descent->kept->len; i++)
            ((Kept *)descent->kept->pdata[i])->boldness *= CAUTION;
        point_free(point);
        return;
    }
    g_ptr_array_add(search->points, arena_adopt(search->arena, point, point_free));
    descent->has_ended = descent->steps == STEPS;
    descent->first = descent->first ? descent->first : point;
    descent->last = point;
    keep_groups(search->arena, descent, point);
}
