/* order_draft.c: makes orders by list scheduling.
 *
 * The next transfer is the one that can start soonest by any way, after a handicap for its place in a ranking. With
 * small handicaps all tiles talk at once, as in an edge colouring. With large ones the talk passes over the mesh as a
 * wave, and the tiles are skewed. No one choice suits all traffic, so several are timed.
 *
 * A redraft schedules the round that follows a known one, so it knows which tiles are ahead and which are behind. */
#include "mesh/order.h"

#include <math.h>
#include <string.h>

enum {
    WINDOW = 192,  /* transfers that compete to be next */
    HORIZON = 128, /* runs of a transfer that are looked at to choose its way */
    DRAFTS_PER_RUN = 2,
    DRAFTS_PER_MOVE = 4, /* of a port */
};

typedef enum { RANK_HEAVIEST, RANK_GIVEN, RANK_PARTS, RANK_RANDOM, RANK_STARTS } Ranking;

typedef struct {
    Ranking ranking;
    double handicap; /* of the last that competes, in mean lengths of a transfer */
    double fairness; /* the handicap for each cycle that a transfer's cores have to spare */
} Recipe;

static const Recipe FIRST_RECIPES[] = {{RANK_HEAVIEST, 1, 0.2}, {RANK_PARTS, 1e6, 0}, {RANK_GIVEN, 1e6, 0},
                                       {RANK_PARTS, 8, 0},      {RANK_GIVEN, 1, 0},   {RANK_HEAVIEST, 4, 0}};

typedef struct {
    double key;
    int transfer;
} Entry;

typedef struct {
    const Demand *demand;
    Rota *best, *rota;
    Recipe recipe;
    GRand *random;
    Timer *timer;
    Agents agents;
    Entry *ranked, *heap;
    int heap_size;
    double *handicaps;          /* by transfer; negative until it is let in */
    int *followers;             /* by transfer: the next of its port, or NONE */
    int *turns, *port_networks; /* by port */
    double spare[MAX_TILES];    /* by part: cycles of the shortest period for which it has nothing left to do */
    double mean_cycles;
} Drafter;

static bool precedes(Entry a, Entry b) {
    return a.key < b.key || (a.key == b.key && a.transfer < b.transfer);
}

static int compare_entries(const void *a, const void *b) {
    return precedes(*(const Entry *)b, *(const Entry *)a) - precedes(*(const Entry *)a, *(const Entry *)b);
}

static void push(Drafter *drafter, Entry entry) {
    int at = drafter->heap_size++;
    for (; at && precedes(entry, drafter->heap[(at - 1) / 2]); at = (at - 1) / 2)
        drafter->heap[at] = drafter->heap[(at - 1) / 2];
    drafter->heap[at] = entry;
}

static Entry pop(Drafter *drafter) {
    Entry *heap = drafter->heap;
    const Entry top = heap[0], last = heap[--drafter->heap_size];
    int at = 0;
    for (int child; (child = 2 * at + 1) < drafter->heap_size; at = child) {
        child += child + 1 < drafter->heap_size && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return top;
}

static double rank_key(const Drafter *drafter, int transfer) {
    const Ranking ranking = drafter->recipe.ranking;
    const Demand *demand = drafter->demand;
    TileSet parts = 0;
    double weight = 0;
    for (int run = demand->first_run[transfer]; run < demand->first_run[transfer + 1]; run++) {
        parts |= demand->runs[run].flow->parts;
        weight += demand->runs[run].cycles * demand->runs[run].flow->routes[0].stop_count;
    }
    if (ranking == RANK_GIVEN || !parts)
        return transfer;
    if (ranking == RANK_PARTS)
        return __builtin_ctzll(parts) * MAX_TILES - __builtin_clzll(parts);
    const double chance = g_rand_double(drafter->random);
    if (ranking == RANK_STARTS)
        return drafter->best->starts[demand->first_run[transfer]] + 2 * drafter->mean_cycles * chance;
    return ranking == RANK_RANDOM ? chance : -weight * (1 + chance);
}

/* When the transfer could start, if its runs are to follow one another at once. */
static double earliest(Drafter *drafter, int transfer, Way way) {
    const Demand *demand = drafter->demand;
    const int first = demand->first_run[transfer], end = MIN(demand->first_run[transfer + 1], first + HORIZON);
    double start = 0, elapsed = 0;
    for (const Run *run = demand->runs + first; run < demand->runs + end; run++) {
        int agent;
        const double time = run_earliest(demand, run, way, drafter->agents.free, &agent) - elapsed;
        start = MAX(start, time);
        elapsed += run->cycles;
        drafter->timer->effort += 2 + run_route(run, way)->stop_count / 2;
    }
    return start;
}

/* Returns when the transfer could start by that way. */
static double choose_way(Drafter *drafter, int transfer) {
    const int port = transfer_port(drafter->demand, transfer);
    double best = INFINITY;
    for (int i = 0; i < MESH_NETWORKS * BENDS; i++) {
        const Way way = {i / BENDS, i % BENDS};
        if (port != NONE && way.network != drafter->port_networks[port])
            continue;
        const double start = earliest(drafter, transfer, way);
        if (start < best) {
            best = start;
            drafter->rota->ways[transfer] = way;
        }
    }
    return best;
}

/* A transfer competes once it has been let in and those before it at its port have gone. */
static void offer(Drafter *drafter, int transfer) {
    const int port = transfer_port(drafter->demand, transfer);
    if (drafter->handicaps[transfer] >= 0 && (port == NONE || drafter->turns[port] == transfer))
        push(drafter, (Entry){drafter->handicaps[transfer], transfer});
}

static double handicap_of(const Drafter *drafter, int transfer) {
    const Demand *demand = drafter->demand;
    double handicap = drafter->handicaps[transfer];
    if (drafter->recipe.fairness > 0 && demand->first_run[transfer] < demand->first_run[transfer + 1])
        EACH_BIT(part, demand->runs[demand->first_run[transfer]].flow->parts)
            handicap += drafter->recipe.fairness * drafter->spare[part];
    return handicap;
}

/* The keys in the heap are only bounds, since starts grow later as transfers are booked. */
static int take_next(Drafter *drafter) {
    for (;;) {
        Entry entry = pop(drafter);
        entry.key = choose_way(drafter, entry.transfer) + handicap_of(drafter, entry.transfer);
        drafter->timer->effort += 8;
        if (!drafter->heap_size || entry.key <= drafter->heap[0].key)
            return entry.transfer;
        push(drafter, entry);
    }
}

static void book(Drafter *drafter, int transfer) {
    const Demand *demand = drafter->demand;
    Rota *rota = drafter->rota;
    for (int run = demand->first_run[transfer]; run < demand->first_run[transfer + 1]; run++) {
        int agent;
        rota->starts[run] =
            run_earliest(demand, &demand->runs[run], rota->ways[transfer], drafter->agents.free, &agent);
        run_occupy(demand, run, rota->ways[transfer], rota->starts[run], &drafter->agents);
        EACH_BIT(part, demand->runs[run].flow->parts)
            drafter->spare[part] += demand->runs[run].cycles;
    }
    const int port = transfer_port(demand, transfer);
    if (port != NONE && (drafter->turns[port] = drafter->followers[transfer]) != NONE)
        offer(drafter, drafter->turns[port]);
}

static void queue_at_ports(Drafter *drafter) {
    const Demand *demand = drafter->demand;
    for (guint port = 0; port < demand->traffic->ports->len; port++)
        drafter->turns[port] = NONE;
    for (int transfer = demand->transfer_count - 1; transfer >= 0; transfer--) {
        const int port = transfer_port(demand, transfer);
        if (port != NONE) {
            drafter->followers[transfer] = drafter->turns[port];
            drafter->turns[port] = transfer;
        }
    }
}

/* Starts from the agents and the ports' networks as they are. Returns whether the draft is now the best. */
static bool try_draft(Drafter *drafter, Recipe recipe) {
    const Demand *demand = drafter->demand;
    const int count = demand->transfer_count;
    drafter->recipe = recipe;
    queue_at_ports(drafter);
    for (int part = 0; part < demand->traffic->part_count; part++)
        drafter->spare[part] = demand->shortest - demand->busy[part];
    for (int transfer = 0; transfer < count; transfer++) {
        drafter->ranked[transfer] = (Entry){rank_key(drafter, transfer), transfer};
        drafter->handicaps[transfer] = -1;
    }
    qsort(drafter->ranked, count, sizeof(Entry), compare_entries);
    drafter->timer->effort += AGENTS + 24 * count;
    for (int booked = 0, admitted = 0; booked < count; booked++) {
        for (; admitted < count && drafter->heap_size < WINDOW; admitted++) {
            const int transfer = drafter->ranked[admitted].transfer;
            drafter->handicaps[transfer] = recipe.handicap * drafter->mean_cycles * admitted / MIN(count, WINDOW);
            offer(drafter, transfer);
        }
        book(drafter, drafter->rota->order[booked] = take_next(drafter));
    }
    const double period = drafter->best->period;
    if (!rota_time(drafter->rota, drafter->timer, isinf(period) ? 0 : period, period))
        return false;
    rota_copy(drafter->best, drafter->rota);
    return true;
}

static Drafter *drafter_new(Arena *arena, Rota *rota, GRand *random) {
    const Demand *demand = rota->demand;
    const int count = demand->transfer_count;
    Drafter drafter = {.demand = demand,
                       .best = rota,
                       .rota = rota_new(arena, rota->placement),
                       .random = random,
                       .timer = timer_new(arena, demand),
                       .ranked = NEW_ARRAY(arena, Entry, count),
                       .heap = NEW_ARRAY(arena, Entry, count),
                       .handicaps = NEW_ARRAY(arena, double, count),
                       .followers = NEW_ARRAY(arena, int, count),
                       .turns = NEW_ARRAY(arena, int, demand->traffic->ports->len),
                       .port_networks = NEW_ARRAY(arena, int, demand->traffic->ports->len),
                       .mean_cycles = demand->traffic->transfer_cycles};
    for (int run = 0; run < demand->run_count; run++)
        drafter.mean_cycles += demand->runs[run].cycles / count;
    return CLONE(arena, Drafter, &drafter);
}

static bool goes_on(const Drafter *drafter, int drafts, int64_t effort) {
    return drafts < DRAFTS_PER_RUN * drafter->demand->run_count && drafter->timer->effort < effort &&
           !rota_is_ideal(drafter->best);
}

/* Inputs and outputs start on different networks, so that a gather need not wait for a scatter to end. */
static void choose_port_networks(Drafter *drafter, bool is_random) {
    const Traffic *traffic = drafter->demand->traffic;
    int inputs = 0, outputs = 1;
    for (int port = 0; port < (int)traffic->ports->len; port++) {
        int network = traffic_port(traffic, port)->is_input ? inputs++ : outputs++;
        if (is_random)
            network = g_rand_int_range(drafter->random, 0, MESH_NETWORKS);
        const int bound = drafter->rota->placement->sites[port_node(traffic, port)]->network;
        drafter->port_networks[port] = bound == NONE ? network % MESH_NETWORKS : bound;
    }
}

static Recipe random_recipe(GRand *random) {
    const Ranking ranking = g_rand_int_range(random, 0, RANK_STARTS);
    const double handicap = exp2(g_rand_double_range(random, -1, 6));
    return (Recipe){ranking, handicap, g_rand_boolean(random) ? 0.2 : 0};
}

void rota_draft(Arena *arena, Rota *rota, GRand *random, int64_t effort) {
    Drafter *drafter = drafter_new(arena, rota, random);
    for (int i = 0; !i || goes_on(drafter, i, effort); i++) {
        const bool is_random = i >= (int)G_N_ELEMENTS(FIRST_RECIPES);
        choose_port_networks(drafter, is_random && i % 2);
        memset(&drafter->agents, 0, sizeof drafter->agents);
        try_draft(drafter, is_random ? random_recipe(random) : FIRST_RECIPES[i]);
    }
}

/* Each core is free once it has done a round of the best rota, and the ports keep their networks. */
static void follow_best(Drafter *drafter) {
    const Demand *demand = drafter->demand;
    const Rota *best = drafter->best;
    double *free = drafter->agents.free;
    memset(&drafter->agents, 0, sizeof drafter->agents);
    for (const int *transfer = best->order; transfer < best->order + demand->transfer_count; transfer++) {
        if (transfer_port(demand, *transfer) != NONE)
            drafter->port_networks[transfer_port(demand, *transfer)] = best->ways[*transfer].network;
        for (int run = demand->first_run[*transfer]; run < demand->first_run[*transfer + 1]; run++)
            run_occupy(demand, run, best->ways[*transfer], best->starts[run], &drafter->agents);
    }
    for (int part = 0; part < demand->traffic->part_count; part++)
        free[FIRST_CORE + part] += demand->traffic->cycles[part];
}

void rota_redraft(Arena *arena, Rota *rota, GRand *random, int64_t effort) {
    Drafter *drafter = drafter_new(arena, rota, random);
    const int parts = rota->demand->traffic->part_count, nodes = rota->demand->node_count;
    for (int i = 0; goes_on(drafter, i, effort); i++) {
        follow_best(drafter);
        Relocation move = {.node = NONE};
        if (nodes > parts && i % DRAFTS_PER_MOVE == 1)
            move = placement_try(rota->placement, random, g_rand_int_range(random, parts, nodes));
        drafter->timer->effort += move.effort;
        if (!try_draft(drafter, (Recipe){RANK_STARTS, exp2(g_rand_double_range(random, -3, 1)), 0}))
            placement_undo(rota->placement, move);
    }
}
