/* route.c: gathers bursts into flows, and routes each by shortest paths that bend once. The paths from one tile that
 * bend the same way never meet again once they part, so together they are a tree. */
#include "mesh/route.h"

#include <assert.h>
#include <math.h>

static guint hash_flow(const void *key) {
    const Flow *flow = key;
    return (guint)((flow->to * 0x9E3779B97F4A7C15U) >> 32U) + (guint)flow->from * 521U + (guint)flow->exit;
}

static gboolean same_ends(const void *a, const void *b) {
    const Flow *one = a, *other = b;
    return one->from == other->from && one->to == other->to && one->exit == other->exit;
}

static Flow ends_of(const Traffic *traffic, int port, const Burst *burst) {
    Flow flow = {.from = burst->from == NONE ? port_node(traffic, port) : burst->from, .to = burst->to, .exit = NONE};
    assert(flow.from >= 0 && (burst->to || (port >= 0 && burst->from != NONE)));
    if (!burst->to) {
        const int taker = port_node(traffic, port);
        assert(taker >= 0);
        if (taker < traffic->part_count)
            flow.to = set_of(taker);
        else
            flow.exit = taker;
    }
    flow.parts = flow.to | (flow.from < traffic->part_count ? set_of(flow.from) : 0);
    return flow;
}

static Flow *add_flow(Arena *arena, Demand *demand, const Flow *ends) {
    const Mesh *mesh = demand->traffic->mesh;
    Flow *flow = CLONE(arena, Flow, ends);
    const int takers = MAX(1, __builtin_popcountll(flow->to));
    const int stops = MIN(mesh_tiles(mesh), takers * (mesh->width + mesh->height));
    for (Route *route = flow->routes; route < flow->routes + BENDS; route++) {
        route->stops = NEW_ARRAY(arena, Stop, stops);
        route->ends = NEW_ARRAY(arena, RouteEnd, takers + 1);
    }
    g_ptr_array_add(demand->flows, flow);
    g_ptr_array_add(demand->flows_of[flow->from], flow);
    if (flow->exit != NONE)
        g_ptr_array_add(demand->flows_of[flow->exit], flow);
    EACH_BIT(part, flow->to)
        g_ptr_array_add(demand->flows_of[part], flow);
    return flow;
}

static void add_runs(Arena *arena, Demand *demand, GHashTable *known, int number) {
    const Traffic *traffic = demand->traffic;
    const Transfer *transfer = &g_array_index(traffic->transfers, Transfer, number);
    TileSet started = 0;
    for (guint i = 0; i < transfer->bursts->len; i++) {
        const Burst *burst = &g_array_index(transfer->bursts, Burst, i);
        if (!burst->words)
            continue;
        const Flow ends = ends_of(traffic, transfer->port, burst);
        Flow *flow = g_hash_table_lookup(known, &ends);
        if (!flow)
            g_hash_table_add(known, flow = add_flow(arena, demand, &ends));
        const double cycles = (double)burst->words * demand->pace;
        demand->runs[demand->run_count++] = (Run){flow, number, burst->words, cycles, flow->parts & ~started};
        flow->load += cycles + (flow->parts & ~started ? 1 : 0); /* each hop delays the first word */
        EACH_BIT(part, flow->parts)
            demand->busy[part] += cycles + (started & set_of(part) ? 0 : traffic->transfer_cycles);
        started |= flow->parts;
    }
    demand->first_run[number + 1] = demand->run_count;
}

Demand *demand_new(Arena *arena, const Traffic *traffic) {
    Demand *demand = NEW(arena, Demand);
    demand->traffic = traffic;
    demand->node_count = traffic->part_count + (int)traffic->ports->len;
    demand->transfer_count = (int)traffic->transfers->len;
    demand->pace = fmax(1, traffic->word_cycles);
    demand->flows = arena_list(arena);
    demand->flows_of = NEW_ARRAY(arena, GPtrArray *, demand->node_count);
    for (int node = 0; node < demand->node_count; node++)
        demand->flows_of[node] = arena_list(arena);
    size_t bursts = 0;
    for (int i = 0; i < demand->transfer_count; i++)
        bursts += g_array_index(traffic->transfers, Transfer, i).bursts->len;
    demand->runs = NEW_ARRAY(arena, Run, bursts);
    demand->first_run = NEW_ARRAY(arena, int, demand->transfer_count + 1);
    demand->busy = NEW_ARRAY(arena, double, traffic->part_count);
    GHashTable *known = arena_table(arena, hash_flow, same_ends);
    for (int i = 0; i < demand->transfer_count; i++)
        add_runs(arena, demand, known, i);
    for (int part = 0; part < traffic->part_count; part++) {
        demand->busy[part] += traffic->cycles[part];
        demand->shortest = fmax(demand->shortest, demand->busy[part]);
    }
    return demand;
}

typedef struct {
    Route *route;
    int width;
    Bend bend;
    uint8_t stop_at[MAX_TILES]; /* for the route's tiles */
} Tree;

/* Goes `count` tiles towards `side`, each `stride` from the last. Returns the stop that it reaches. */
static int go_straight(Tree *tree, int stop, Side side, int stride, int count) {
    Route *route = tree->route;
    for (; count > 0; count--) {
        Stop *here = &route->stops[stop];
        const int tile = here->tile + stride;
        here->to |= 1U << side;
        if (!(route->tiles & set_of(tile))) {
            route->tiles |= set_of(tile);
            tree->stop_at[tile] = route->stop_count;
            route->stops[route->stop_count++] = (Stop){tile, side_opposite(side), 0, here->delay + 1, (int8_t)stop};
        }
        stop = tree->stop_at[tile];
    }
    return stop;
}

/* Returns the stop from which the words leave for `site`. */
static int reach(Tree *tree, const Site *site) {
    const int root = tree->route->stops[0].tile, width = tree->width;
    const int east = site->tile % width - root % width, south = site->tile / width - root / width;
    int stop = 0;
    for (Bend leg = 0; leg < BENDS; leg++) {
        if (leg == tree->bend)
            stop = go_straight(tree, stop, east > 0 ? SIDE_EAST : SIDE_WEST, east > 0 ? 1 : -1, abs(east));
        else
            stop = go_straight(tree, stop, south > 0 ? SIDE_SOUTH : SIDE_NORTH, south > 0 ? width : -width, abs(south));
    }
    tree->route->stops[stop].to |= 1U << site->side;
    return stop;
}

void route_flow(const Demand *demand, const Site *const *sites, Flow *flow) {
    const Site *source = sites[flow->from];
    for (Bend bend = 0; bend < BENDS; bend++) {
        Route *route = &flow->routes[bend];
        Tree tree = {.route = route, .width = demand->traffic->mesh->width, .bend = bend};
        route->stops[0] = (Stop){.tile = source->tile, .from = source->side, .parent = NONE};
        route->stop_count = 1;
        route->tiles = set_of(source->tile);
        route->end_count = 0;
        if (source->side == SIDE_CORE)
            route->ends[route->end_count++] = (RouteEnd){flow->from, -1, 0};
        if (flow->exit != NONE)
            reach(&tree, sites[flow->exit]);
        EACH_BIT(part, flow->to) {
            const int stop = reach(&tree, sites[part]);
            route->ends[route->end_count++] = (RouteEnd){part, (int8_t)(route->stops[stop].delay + 1), stop};
        }
    }
}
