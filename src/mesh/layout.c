/* layout.c: anneals a placement, drafts orders for it, improves the best, and writes the switches' programs. A thorough
 * layout starts with the quick one, so it is never worse, and then tries afresh several times for longer. */
#include "mesh/layout.h"

#include "mesh/switch.h"

enum { THOROUGH_ATTEMPTS = 4, TURNS = 4 };

/* The effort for each step, in units of a few nanoseconds. */
typedef struct {
    int64_t anneal, draft, redraft, improve, replay;
} Budget;

static Budget budget_for(const Demand *demand, int attempt) {
    if (attempt)
        return (Budget){6000000, 2000000, 22000000, 16000000, 1000000};
    const int64_t tiles = mesh_tiles(demand->traffic->mesh);
    const int64_t unit = MIN(3000 * tiles + 600 * (int64_t)demand->run_count, 800000);
    return (Budget){2 * unit, 3 * unit / 2, 5 * unit, 4 * unit, unit / 2};
}

static void describe_ports(const Rota *rota, EdgePort *ports) {
    const Traffic *traffic = rota->demand->traffic;
    for (int port = 0; port < (int)traffic->ports->len; port++) {
        const Site *site = rota->placement->sites[port_node(traffic, port)];
        ports[port] = (EdgePort){.tile = site->tile, .network = MAX(site->network, 0), .side = site->side};
    }
    for (int transfer = 0; transfer < rota->demand->transfer_count; transfer++)
        if (transfer_port(rota->demand, transfer) != NONE)
            ports[transfer_port(rota->demand, transfer)].network = rota->ways[transfer].network;
}

static const Layout *describe(Arena *arena, const Rota *rota, double period, const char **obstacle) {
    const Traffic *traffic = rota->demand->traffic;
    const int transfers = rota->demand->transfer_count;
    Layout *layout = NEW(arena, Layout);
    const int steps = switches_write(arena, rota, layout);
    if (steps > traffic->mesh->switch_steps) {
        *obstacle = arena_printf(arena, "a switch needs a program of %d steps, and has room for %d", steps,
                                 traffic->mesh->switch_steps);
        return NULL;
    }
    layout->period = period;
    layout->tiles = NEW_ARRAY(arena, int, traffic->part_count);
    for (int part = 0; part < traffic->part_count; part++)
        layout->tiles[part] = rota->placement->sites[part]->tile;
    layout->ports = NEW_ARRAY(arena, EdgePort, traffic->ports->len);
    describe_ports(rota, layout->ports);
    layout->order = arena_copy(arena, rota->order, sizeof(int) * transfers);
    layout->networks = NEW_ARRAY(arena, int, transfers);
    for (int transfer = 0; transfer < transfers; transfer++)
        layout->networks[transfer] = rota->ways[transfer].network;
    return layout;
}

static const Rota *search(Arena *arena, Placement *placement, Budget budget, guint32 seed) {
    const Demand *demand = placement->demand;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    placement_anneal(arena, placement, random, budget.anneal);
    EACH_IN(Flow, flow, demand->flows)
        route_flow(demand, placement->sites, flow);
    Rota *rota = rota_new(arena, placement);
    rota_draft(arena, rota, random, budget.draft);
    for (int turn = 0; turn < TURNS; turn++) {
        rota_redraft(arena, rota, random, budget.redraft / TURNS);
        rota_improve(arena, rota, random, budget.improve / TURNS);
    }
    return rota;
}

const Layout *mesh_lay_out(Arena *arena, const Traffic *traffic, LayoutEffort effort, const char **obstacle) {
    Arena *scratch = arena_new();
    const Demand *demand = demand_new(scratch, traffic);
    const Layout *best = NULL;
    for (int attempt = 0; attempt <= (effort == LAYOUT_THOROUGH ? THOROUGH_ATTEMPTS : 0); attempt++) {
        Placement *placement = placement_new(scratch, demand, obstacle);
        if (!placement)
            break;
        const Budget budget = budget_for(demand, attempt);
        const Rota *rota = search(scratch, placement, budget, attempt + 1);
        const double period = rota_replay(scratch, rota, budget.replay);
        const Layout *layout = !best || period < best->period ? describe(arena, rota, period, obstacle) : NULL;
        best = layout ? layout : best;
        if (layout && rota_is_ideal(rota))
            break;
    }
    arena_free(scratch);
    return best;
}
