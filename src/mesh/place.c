/* place.c: the sites of a mesh, a first placement, and the moves that keep a placement allowed. */
#include "mesh/place.h"

static SiteKind kind_of(const Traffic *traffic, int node) {
    if (node < traffic->part_count)
        return SITES_TILES;
    return traffic_port(traffic, node - traffic->part_count)->is_input ? SITES_INPUTS : SITES_OUTPUTS;
}

static bool needs_site(const Traffic *traffic, int node) {
    return node < traffic->part_count || traffic_port(traffic, node - traffic->part_count)->part == NONE;
}

static bool is_allowed(const Traffic *traffic, int node, int tile) {
    return node == NONE || node >= traffic->part_count || !traffic->allowed || traffic->allowed[node] & set_of(tile);
}

static void seat(Placement *placement, int node, const Site *site) {
    placement->holders[site - placement->all] = node;
    if (node != NONE)
        placement->sites[node] = site;
}

/* Each tile of this line is beside the last. */
static int winding_tile(const Mesh *mesh, int index) {
    const int x = index % mesh->width, y = index / mesh->width;
    return y * mesh->width + (y % 2 ? mesh->width - 1 - x : x);
}

/* Finds the part a free tile, or else one whose holder can go elsewhere: an augmenting path. */
static bool find_tile(Placement *placement, int part, TileSet *tried) {
    const Traffic *traffic = placement->demand->traffic;
    for (int may_evict = 0; may_evict <= 1; may_evict++) {
        for (int i = 0; i < mesh_tiles(traffic->mesh); i++) {
            const int tile = winding_tile(traffic->mesh, i), holder = placement->holders[tile];
            if (!is_allowed(traffic, part, tile) || *tried & set_of(tile) || (holder != NONE && !may_evict))
                continue;
            *tried |= set_of(tile);
            if (holder == NONE || find_tile(placement, holder, tried)) {
                seat(placement, part, &placement->all[tile]);
                return true;
            }
        }
    }
    return false;
}

static int edge_sides(const Mesh *mesh) {
    return 2 * (mesh->width + mesh->height);
}

/* Ports share a side, and so are bound to a network, only if there are more of them than sides. */
static bool seat_ports(Placement *placement, SiteKind kind) {
    const Demand *demand = placement->demand;
    const Traffic *traffic = demand->traffic;
    const Mesh *mesh = traffic->mesh;
    int ports = 0;
    for (int node = traffic->part_count; node < demand->node_count; node++)
        ports += kind_of(traffic, node) == kind && needs_site(traffic, node);
    if (ports > MESH_NETWORKS * edge_sides(mesh))
        return false;
    const bool is_crowded = ports > edge_sides(mesh);
    Site *first = placement->all + placement->first[kind], *next = first;
    for (int network = 0; network < (is_crowded ? MESH_NETWORKS : 1); network++)
        for (int tile = 0; tile < mesh_tiles(mesh); tile++)
            for (Side side = 0; side < SIDE_CORE; side++)
                if (mesh_neighbour(mesh, tile, side) == NONE)
                    *next++ = (Site){tile, side, is_crowded ? network : NONE};
    placement->first[kind + 1] = (int)(next - placement->all);
    for (int node = traffic->part_count; node < demand->node_count; node++)
        if (kind_of(traffic, node) == kind && needs_site(traffic, node))
            seat(placement, node, kind == SITES_INPUTS ? first++ : --next);
    return true;
}

Placement *placement_new(Arena *arena, const Demand *demand, const char **obstacle) {
    const Traffic *traffic = demand->traffic;
    const int tiles = mesh_tiles(traffic->mesh), most = tiles + 2 * MESH_NETWORKS * edge_sides(traffic->mesh);
    Placement *placement = NEW(arena, Placement);
    placement->demand = demand;
    placement->all = NEW_ARRAY(arena, Site, most);
    placement->sites = NEW_ARRAY(arena, const Site *, demand->node_count);
    placement->holders = NEW_ARRAY(arena, int, most);
    for (int site = 0; site < most; site++)
        placement->holders[site] = NONE;
    for (int tile = 0; tile < tiles; tile++)
        placement->all[tile] = (Site){tile, SIDE_CORE, NONE};
    placement->first[SITES_INPUTS] = tiles;
    for (int part = 0; part < traffic->part_count; part++) {
        if (!find_tile(placement, part, &(TileSet){0})) {
            *obstacle = "there are too few tiles that can run its parts";
            return NULL;
        }
    }
    if (!seat_ports(placement, SITES_INPUTS) || !seat_ports(placement, SITES_OUTPUTS)) {
        *obstacle = "the edges of the mesh have too few ports";
        return NULL;
    }
    return placement;
}

const Site *placement_draw(const Placement *placement, GRand *random, int node) {
    const Traffic *traffic = placement->demand->traffic;
    const SiteKind kind = kind_of(traffic, node);
    const int index = g_rand_int_range(random, placement->first[kind], placement->first[kind + 1]);
    const Site *site = &placement->all[index], *old = placement->sites[node];
    if (!old || site == old)
        return NULL;
    const bool may_swap =
        is_allowed(traffic, node, site->tile) && is_allowed(traffic, placement->holders[index], old->tile);
    return may_swap ? site : NULL;
}

int placement_move(Placement *placement, int node, const Site *site) {
    const int holder = placement->holders[site - placement->all];
    seat(placement, holder, placement->sites[node]);
    seat(placement, node, site);
    return holder;
}

/* Returns the effort that it took. */
static int64_t move_with_routes(Placement *placement, int node, const Site *site) {
    const int nodes[] = {node, placement_move(placement, node, site)};
    int64_t effort = 0;
    for (int i = 0; i < 2 && nodes[i] != NONE; i++) {
        EACH_IN(Flow, flow, placement->demand->flows_of[nodes[i]]) {
            route_flow(placement->demand, placement->sites, flow);
            effort += 8 + 3 * flow->routes[0].stop_count;
        }
    }
    return effort;
}

Relocation placement_try(Placement *placement, GRand *random, int node) {
    const Site *home = placement->sites[node], *site = placement_draw(placement, random, node);
    if (!site || site->network != home->network)
        return (Relocation){.node = NONE};
    return (Relocation){node, home, 2 * move_with_routes(placement, node, site)};
}

void placement_undo(Placement *placement, Relocation move) {
    if (move.node != NONE)
        move_with_routes(placement, move.node, move.home);
}
