/* mapping.c: a longer round spreads the cost of its steps, and takes more memory and more time to fill. Candidates are
 * tried in the order of their promise, until none that is left could win. */
#include "mesh/mapping.h"

#include "tile_steps.h"

#include <math.h>

enum {
    MOST_ROUND_CELLS = 1 << 21,
    CELL_BUDGET = 1 << 23,
    CELLS_A_TRY = 1 << 18,
    REFINEMENTS = 3,
    MOST_SCHEMES = GROUPINGS + 3 + REFINEMENTS
};

/* A round of 10,000 cycles must be 1% quicker than a short one. */
static const double delay_penalty = 1e-6;

typedef struct {
    int scheme;
    int64_t repeats;
    double bound; /* of its score */
} Candidate;

typedef struct {
    const Cast *cast;
    const Mesh *mesh;
    Overhead overhead;
    int64_t steady_cells;
    const Scheme *schemes[MOST_SCHEMES];
    int64_t too_many[MOST_SCHEMES]; /* repeats that are known not to fit; 0 for none */
    SchemeOptions options[MOST_SCHEMES];
    int scheme_count, best_scheme;
    Mapping best;
    Arena *kept; /* holds `best` */
} Search;

static double score_of(double period, int64_t repeats) {
    return period / (double)repeats * (1 + period * delay_penalty);
}

/* ---- One candidate ---- */

static int64_t own_table_bytes(const Part *part) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    int64_t bytes = 0;
    EACH_IN(Piece, piece, part->pieces)
        bytes += g_hash_table_add(seen, (void *)piece->actor) ? piece->actor->table_bytes : 0;
    return bytes;
}

static TileSet tiles_that_hold(const Mesh *mesh, int64_t bytes, Overhead overhead) {
    TileSet tiles = 0;
    for (int tile = 0; tile < mesh_tiles(mesh); tile++)
        tiles |= (TileSet)(tile_room(mesh, tile, overhead) >= bytes) << tile;
    return tiles;
}

/* What the layout counts for itself. */
static double transfer_cycles(const GArray *duties) {
    double cycles = 0;
    for (guint i = 0; i < duties->len; i++)
        cycles += STEP_CYCLES + (double)g_array_index(duties, Duty, i).copies->len * WORD_CYCLES;
    return cycles;
}

/* Returns whether each part has a tile that holds it. */
static bool weigh_parts(Mapping *mapping, const Mesh *mesh, Overhead overhead) {
    Round *round = mapping->round;
    double *work = NEW_ARRAY(round->arena, double, round->part_count);
    TileSet *allowed = NEW_ARRAY(round->arena, TileSet, round->part_count);
    mapping->bytes = NEW_ARRAY(round->arena, int64_t, round->part_count);
    mapping->cycles = NEW_ARRAY(round->arena, double, round->part_count);
    bool fits = true, is_limited = false;
    for (int part = 0; part < round->part_count; part++) {
        const TableCost cost = table_cost(round, part);
        mapping->cycles[part] = cost.cycles;
        mapping->bytes[part] =
            cost.bytes + overhead.bytes + (overhead.has_own_tables ? own_table_bytes(&round->parts[part]) : 0);
        work[part] = cost.cycles - transfer_cycles(round->duties[part]);
        allowed[part] = tiles_that_hold(mesh, mapping->bytes[part], overhead);
        fits &= allowed[part] != 0;
        is_limited |= allowed[part] != tiles_that_hold(mesh, 0, overhead);
    }
    round->traffic.cycles = work;
    round->traffic.allowed = is_limited ? allowed : NULL;
    return fits;
}

static bool counts_fit(const Round *round) {
    EACH_IN(Piece, piece, round->pieces) {
        if ((piece->actor->prints && piece->count >= WEIR_MOST_FIRINGS) || piece_first(round, piece) < INT32_MIN / 64)
            return false;
    }
    return true;
}

Mapping mapping_try(Arena *arena, const Scheme *scheme, int64_t repeats, const Mesh *mesh, Overhead overhead) {
    Mapping mapping = {.round = scheme_round(arena, scheme, repeats)};
    if (!round_time(mapping.round))
        return (Mapping){.obstacle = "a feedback loop holds too few items for the start of its filters"};
    if (!counts_fit(mapping.round))
        return (Mapping){.obstacle = "its steady state is too long"};
    round_store(mapping.round);
    round_route(mapping.round, mesh);
    if (weigh_parts(&mapping, mesh, overhead))
        mapping.layout = mesh_lay_out(arena, &mapping.round->traffic, LAYOUT_QUICK, &mapping.obstacle);
    return mapping;
}

int mapping_fullest(const Mapping *mapping) {
    int fullest = 0;
    for (int part = 1; part < mapping->round->part_count; part++)
        fullest = mapping->bytes[part] > mapping->bytes[fullest] ? part : fullest;
    return fullest;
}

/* ---- The search ---- */

static int by_bound(const void *a, const void *b) {
    const Candidate *first = a, *second = b;
    return (first->bound > second->bound) - (first->bound < second->bound);
}

static bool is_power_of_two(int64_t number) {
    return (number & (number - 1)) == 0;
}

/* Powers of two, and three times those, or so many times as to give each tile a like share. */
static void add_candidates(const Search *search, int scheme, GArray *candidates) {
    const int tiles = mesh_tiles(search->mesh), odd = tiles >> __builtin_ctz((unsigned)tiles);
    const int factors[] = {1, 3, odd};
    for (int i = 0; i < (odd == 3 || is_power_of_two(odd) ? 2 : 3); i++) {
        for (int64_t repeats = factors[i]; repeats == 1 || repeats * search->steady_cells <= MOST_ROUND_CELLS;
             repeats *= 2) {
            const Candidate candidate = {scheme, repeats,
                                         score_of(scheme_period(search->schemes[scheme], repeats), repeats)};
            g_array_append_val(candidates, candidate);
        }
    }
}

/* Less is better: a round that fits, then one that lacks only memory, and then any. */
static double rank_of(const Mapping *mapping) {
    const double worse = 1e30;
    return mapping->layout                        ? score_of(mapping->layout->period, mapping->round->repeats)
           : !mapping->obstacle && mapping->round ? worse * (double)mapping->bytes[mapping_fullest(mapping)]
           : mapping->obstacle                    ? worse * worse
                                                  : INFINITY;
}

static void try_candidate(Search *search, Candidate candidate) {
    Arena *arena = arena_new();
    const Mapping mapping =
        mapping_try(arena, search->schemes[candidate.scheme], candidate.repeats, search->mesh, search->overhead);
    if (!mapping.layout && !mapping.obstacle) {
        /* Memory grows with the round, but not as fast. */
        const double room = (double)((int64_t)search->mesh->core->memories->bytes - search->overhead.bytes);
        const double excess =
            (double)(mapping.bytes[mapping_fullest(&mapping)] - search->overhead.bytes) / fmax(room, 1);
        search->too_many[candidate.scheme] =
            CLAMP((int64_t)((double)candidate.repeats / excess * 1.2) + 1, 2, MAX(candidate.repeats, 2));
    }
    if (rank_of(&mapping) >= rank_of(&search->best)) {
        arena_free(arena);
        return;
    }
    arena_free(search->kept);
    search->kept = arena;
    search->best = mapping;
    search->best_scheme = candidate.scheme;
}

static void try_schemes(Search *search, int first) {
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (int scheme = first; scheme < search->scheme_count; scheme++)
        add_candidates(search, scheme, candidates);
    g_array_sort(candidates, by_bound);
    int64_t budget = CELL_BUDGET;
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate candidate = g_array_index(candidates, Candidate, i);
        const int64_t too_many = search->too_many[candidate.scheme];
        if (candidate.bound >= rank_of(&search->best) || (budget < 0 && search->best.layout))
            break;
        if ((too_many && candidate.repeats >= too_many) || (budget < 0 && candidate.repeats > 1))
            continue;
        budget -= candidate.repeats * search->steady_cells + CELLS_A_TRY;
        try_candidate(search, candidate);
    }
}

static void add_scheme(Arena *arena, Search *search, SchemeOptions options) {
    const Scheme *scheme = scheme_new(arena, search->cast, mesh_tiles(search->mesh), options);
    search->options[search->scheme_count] = options;
    const bool is_new = search->scheme_count == 0 || options.memory_weight > 0 || options.handling ||
                        scheme_jobs(scheme) != scheme_jobs(search->schemes[search->scheme_count - 1]);
    if (is_new)
        search->schemes[search->scheme_count++] = scheme;
}

/* What it takes to move cells about shows only once they have their places. */
static void refine(Arena *arena, Search *search) {
    const int before = search->scheme_count;
    for (int i = 0; i < REFINEMENTS && (i == 0 || search->best_scheme == before + i - 1); i++) {
        SchemeOptions options = search->options[search->best_scheme];
        options.handling = table_handling(arena, search->best.round);
        add_scheme(arena, search, options);
        try_schemes(search, search->scheme_count - 1);
    }
}

static void free_kept(void *arena) {
    arena_free(arena);
}

Mapping mapping_search(Arena *arena, const Cast *cast, const Mesh *mesh, Overhead overhead) {
    static const double memory_weights[] = {0.5, 0.9, 1};
    Search search = {cast, mesh, overhead, .steady_cells = 1, .kept = arena_new()};
    EACH_IN(Actor, actor, cast->actors)
        search.steady_cells += actor->steady * actor->pop;
    for (Grouping grouping = 0; grouping < (mesh_tiles(mesh) > 1 ? GROUPINGS : 1); grouping++)
        add_scheme(arena, &search, (SchemeOptions){.grouping = grouping});
    try_schemes(&search, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(memory_weights) && !search.best.layout && mesh_tiles(mesh) > 1; i++) {
        add_scheme(arena, &search, (SchemeOptions){GROUP_NONE, memory_weights[i], NULL});
        try_schemes(&search, search.scheme_count - 1);
    }
    if (search.best.layout && mesh_tiles(mesh) > 1)
        refine(arena, &search);
    arena_adopt(arena, search.kept, free_kept);
    Mapping best = search.best;
    const Layout *better =
        best.layout ? mesh_lay_out(arena, &best.round->traffic, LAYOUT_THOROUGH, &best.obstacle) : NULL;
    best.layout = better ? better : best.layout;
    return best;
}

MeshImage *mapping_image(Arena *arena, const Mapping *mapping) {
    const Round *round = mapping->round;
    const Mesh *mesh = round->traffic.mesh;
    MeshImage image = {mesh, arena_copy(arena, mapping->layout->switches, sizeof(TileImage) * (size_t)mesh_tiles(mesh)),
                       arena_array(arena, sizeof(EdgePort)), arena_array(arena, sizeof(EdgePort)),
                       mapping->layout->period};
    const Plan *plan = round->cast->plan;
    g_array_set_size(image.inputs, plan->inputs->len);
    g_array_set_size(image.outputs, plan->outputs->len);
    for (guint i = 0; i < round->ports->len; i++) {
        const Actor *actor = round->ports->pdata[i];
        EdgePort *port = &g_array_index(actor->push ? image.inputs : image.outputs, EdgePort, actor->task->number);
        *port = mapping->layout->ports[i];
        port->lead = (uint64_t)(-round->offsets[actor->index] * actor_item_words(actor));
    }
    return CLONE(arena, MeshImage, &image);
}
