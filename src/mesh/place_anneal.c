/* place_anneal.c: improves a placement by simulated annealing.
 *
 * A flow costs its load at each switch that it passes. Once the placement has cooled, routes pay for what they share
 * as well: a switch costs the square of its load. That covers shared links, since a switch does one thing at a time.
 * It is left out at first because it takes several times as long to measure. */
#include "mesh/place.h"

#include <math.h>
#include <string.h>

enum { STAGES = 24, SHARING_STAGES = 6, MOVES_PER_PAIR = 400, TRIAL_MOVES = 24 };

static const double HOTTEST = 0.3, COLDEST = 0.01; /* of the mean change that a move makes */

/* A flow, as it lies now. */
typedef struct {
    const Flow *flow;
    TileSet tiles;
    int64_t seen; /* the last move that measured it */
} Trail;

typedef struct {
    Trail *trail;
    TileSet tiles;
} Change;

typedef struct {
    Placement *placement;
    GRand *random;
    TileSet paths[MAX_TILES][MAX_TILES]; /* row first */
    Trail *trails;
    int trail_count;
    GPtrArray **trails_of; /* by node */
    Change *changes;       /* of the move being tried */
    int change_count;
    double loads[MAX_TILES];
    double sharing; /* what the square of a load costs */
    double cost, best_cost;
    const Site **best;
    int64_t moves;
} Annealer;

static void find_paths(Annealer *annealer, const Mesh *mesh) {
    const int width = mesh->width;
    for (int from = 0; from < mesh_tiles(mesh); from++) {
        for (int to = 0; to < mesh_tiles(mesh); to++) {
            const int corner = from - from % width + to % width;
            for (int tile = MIN(from, corner); tile <= MAX(from, corner); tile++)
                annealer->paths[from][to] |= set_of(tile);
            for (int tile = MIN(to, corner); tile <= MAX(to, corner); tile += width)
                annealer->paths[from][to] |= set_of(tile);
        }
    }
}

static TileSet tiles_passed(const Annealer *annealer, const Flow *flow) {
    const Site *const *sites = annealer->placement->sites;
    const TileSet *paths = annealer->paths[sites[flow->from]->tile];
    TileSet tiles = flow->exit == NONE ? 0 : paths[sites[flow->exit]->tile];
    EACH_BIT(part, flow->to)
        tiles |= paths[sites[part]->tile];
    return tiles;
}

/* Returns how much the sum of the squares grows. */
static double add_load(double *loads, TileSet tiles, double load) {
    double growth = 0;
    EACH_BIT(tile, tiles) {
        growth += load * (2 * loads[tile] + load);
        loads[tile] += load;
    }
    return growth;
}

/* Returns how much the cost grows by the flows of a node that has moved. */
static double measure_node(Annealer *annealer, int node) {
    double growth = 0;
    EACH_IN(Trail, trail, annealer->trails_of[node]) {
        if (trail->seen == annealer->moves)
            continue;
        trail->seen = annealer->moves;
        const TileSet tiles = tiles_passed(annealer, trail->flow);
        const double load = trail->flow->load;
        annealer->changes[annealer->change_count++] = (Change){trail, tiles};
        growth += load * (__builtin_popcountll(tiles) - __builtin_popcountll(trail->tiles));
        if (annealer->sharing > 0) {
            growth += annealer->sharing * add_load(annealer->loads, trail->tiles & ~tiles, -load);
            growth += annealer->sharing * add_load(annealer->loads, tiles & ~trail->tiles, load);
        }
    }
    return growth;
}

static void keep_if_best(Annealer *annealer) {
    if (annealer->cost >= annealer->best_cost)
        return;
    annealer->best_cost = annealer->cost;
    memcpy(annealer->best, annealer->placement->sites, sizeof(Site *) * annealer->placement->demand->node_count);
}

/* Makes a random move, and keeps it if the cost grows by less than `limit`. Returns the growth. */
static double try_move(Annealer *annealer, double limit) {
    Placement *placement = annealer->placement;
    const int node = g_rand_int_range(annealer->random, 0, placement->demand->node_count);
    const Site *old = placement->sites[node], *site = placement_draw(placement, annealer->random, node);
    if (!site)
        return 0;
    double loads[MAX_TILES];
    const bool is_sharing = annealer->sharing > 0;
    if (is_sharing)
        memcpy(loads, annealer->loads, sizeof loads);
    annealer->moves++;
    annealer->change_count = 0;
    const int other = placement_move(placement, node, site);
    double growth = measure_node(annealer, node);
    if (other != NONE)
        growth += measure_node(annealer, other);
    if (growth < limit) {
        for (int i = 0; i < annealer->change_count; i++)
            annealer->changes[i].trail->tiles = annealer->changes[i].tiles;
        annealer->cost += growth;
        keep_if_best(annealer);
    } else {
        placement_move(placement, node, old);
        if (is_sharing)
            memcpy(annealer->loads, loads, sizeof loads);
    }
    return growth;
}

/* Goes back to the best placement, and counts costs from there. Returns the mean load of a switch. */
static double restart_from_best(Annealer *annealer) {
    Placement *placement = annealer->placement;
    for (int node = 0; node < placement->demand->node_count; node++)
        if (annealer->best[node])
            placement_move(placement, node, annealer->best[node]);
    annealer->cost = annealer->best_cost = 0;
    memset(annealer->loads, 0, sizeof annealer->loads);
    double total = 0;
    for (Trail *trail = annealer->trails; trail < annealer->trails + annealer->trail_count; trail++) {
        trail->tiles = tiles_passed(annealer, trail->flow);
        add_load(annealer->loads, trail->tiles, trail->flow->load);
        total += trail->flow->load * __builtin_popcountll(trail->tiles);
    }
    return total / mesh_tiles(placement->demand->traffic->mesh);
}

static void cool(Annealer *annealer, double hottest, int stages, int64_t moves) {
    double change = 0;
    for (int i = 0; i < TRIAL_MOVES; i++)
        change += fabs(try_move(annealer, -INFINITY)) / TRIAL_MOVES;
    for (int stage = 0; stage < stages; stage++) {
        const double heat = change * hottest * pow(COLDEST / hottest, (double)stage / (stages - 1));
        for (int64_t i = 0; i < moves / stages; i++)
            try_move(annealer, -heat * log((g_rand_int(annealer->random) + 1.0) / 0x1p32));
    }
}

/* Returns how many ends the flows have. */
static int64_t add_trails(Arena *arena, Annealer *annealer, const Demand *demand) {
    annealer->trails = NEW_ARRAY(arena, Trail, demand->flows->len);
    annealer->trails_of = NEW_ARRAY(arena, GPtrArray *, demand->node_count);
    for (int node = 0; node < demand->node_count; node++)
        annealer->trails_of[node] = arena_list(arena);
    int64_t ends = 0;
    EACH_IN(Flow, flow, demand->flows) {
        Trail *trail = &annealer->trails[annealer->trail_count++];
        trail->flow = flow;
        g_ptr_array_add(annealer->trails_of[flow->from], trail);
        if (flow->exit != NONE)
            g_ptr_array_add(annealer->trails_of[flow->exit], trail);
        EACH_BIT(part, flow->to)
            g_ptr_array_add(annealer->trails_of[part], trail);
        const int takers = __builtin_popcountll(flow->to);
        ends += (MAX(takers, 1) + 1) * (1 + takers / 8); /* a large tree is slow to measure */
    }
    return ends;
}

void placement_anneal(Arena *arena, Placement *placement, GRand *random, int64_t effort) {
    const Demand *demand = placement->demand;
    const Mesh *mesh = demand->traffic->mesh;
    if (!demand->flows->len)
        return;
    Annealer *annealer = NEW(arena, Annealer);
    annealer->placement = placement;
    annealer->random = random;
    annealer->changes = NEW_ARRAY(arena, Change, demand->flows->len);
    annealer->best = arena_copy(arena, placement->sites, sizeof(Site *) * demand->node_count);
    find_paths(annealer, mesh);
    const int64_t move_effort = 8 + 2 * add_trails(arena, annealer, demand) / demand->node_count;
    const int64_t moves = MIN(effort / move_effort, (int64_t)MOVES_PER_PAIR * demand->node_count * mesh_tiles(mesh));
    restart_from_best(annealer);
    cool(annealer, HOTTEST, STAGES, moves * 2 / 3);
    annealer->sharing = 0.5 / restart_from_best(annealer);
    cool(annealer, 4 * COLDEST, SHARING_STAGES, moves / 9);
    restart_from_best(annealer);
}
