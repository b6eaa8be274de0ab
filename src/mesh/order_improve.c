/* order_improve.c: shortens the period by changes to the cycle of waits that sets it.
 *
 * No other change could help. One that leaves the period as it was is kept, since several cycles are often as long as
 * each other, and must be broken one at a time. */
#include "mesh/order.h"

#include <math.h>
#include <string.h>

enum { TRIES_PER_PAIR = 4 }; /* without a gain, for each pair of a transfer and a tile, before it gives up */

/* Of each hundred changes so many move a node, and up to so many give a wait for a switch another way. The rest change
 * the order. */
enum { MOVE_SHARE = 8, WAY_SHARE = 50 };

typedef struct {
    const Demand *demand;
    Rota *kept, *trial;
    GRand *random;
    Timer *timer;
    GArray *critical; /* of `kept` */
    int *aside;       /* room for transfers */
    int *latest;      /* room by port */
    Relocation move;  /* that the trial has made */
} Improver;

/* The agents of some transfers. */
typedef struct {
    TileSet parts, switches[MESH_NETWORKS];
} Reach;

static int draw(const Improver *improver, int count) {
    return g_rand_int_range(improver->random, 0, count);
}

static Reach reach_of(const Rota *rota, int transfer) {
    const Demand *demand = rota->demand;
    const Way way = rota->ways[transfer];
    Reach reach = {0};
    for (int run = demand->first_run[transfer]; run < demand->first_run[transfer + 1]; run++) {
        reach.parts |= demand->runs[run].flow->parts;
        reach.switches[way.network] |= run_route(&demand->runs[run], way)->tiles;
    }
    return reach;
}

/* Adds `other` to `reach` if they have an agent in common. */
static bool absorb(Reach *reach, Reach other) {
    TileSet common = reach->parts & other.parts;
    for (int network = 0; network < MESH_NETWORKS; network++)
        common |= reach->switches[network] & other.switches[network];
    if (!common)
        return false;
    reach->parts |= other.parts;
    for (int network = 0; network < MESH_NETWORKS; network++)
        reach->switches[network] |= other.switches[network];
    return true;
}

static int position_of(const Rota *rota, int transfer) {
    int position = 0;
    while (rota->order[position] != transfer)
        position++;
    return position;
}

/* The transfer at `from` passes the one at `to`, and of those between only the ones that are tied to that. */
static void overtake(Improver *improver, int from, int to) {
    int *order = improver->trial->order;
    const int step = to < from ? 1 : -1;
    Reach reach = reach_of(improver->trial, order[to]);
    int aside = 0, next = to;
    improver->aside[aside++] = order[to];
    for (int at = to + step; at != from; at += step) {
        if (absorb(&reach, reach_of(improver->trial, order[at]))) {
            improver->aside[aside++] = order[at];
        } else {
            order[next] = order[at];
            next += step;
        }
    }
    order[next] = order[from];
    for (int i = 0; i < aside; i++)
        order[next += step] = improver->aside[i];
}

static bool ports_keep_order(const Improver *improver) {
    const Demand *demand = improver->demand;
    for (guint port = 0; port < demand->traffic->ports->len; port++)
        improver->latest[port] = NONE;
    for (int i = 0; i < demand->transfer_count; i++) {
        const int transfer = improver->trial->order[i], port = transfer_port(demand, transfer);
        if (port == NONE)
            continue;
        if (improver->latest[port] > transfer)
            return false;
        improver->latest[port] = transfer;
    }
    return true;
}

static bool reorder(Improver *improver, int transfer, int other) {
    if (transfer == other)
        return false;
    overtake(improver, position_of(improver->trial, transfer), position_of(improver->trial, other));
    return ports_keep_order(improver);
}

static bool change_network(Improver *improver, int transfer) {
    const Demand *demand = improver->demand;
    Rota *trial = improver->trial;
    const int port = transfer_port(demand, transfer), network = (trial->ways[transfer].network + 1) % MESH_NETWORKS;
    if (port != NONE && trial->placement->sites[port_node(demand->traffic, port)]->network != NONE)
        return false;
    trial->ways[transfer].network = network;
    for (int other = 0; port != NONE && other < demand->transfer_count; other++)
        if (transfer_port(demand, other) == port)
            trial->ways[other].network = network;
    return true;
}

static bool change_way(Improver *improver, int transfer) {
    const Reach before = reach_of(improver->trial, transfer);
    const int choice = draw(improver, 3);
    Way *way = &improver->trial->ways[transfer];
    if (choice)
        way->bend = (way->bend + 1) % BENDS;
    if (choice < 2)
        change_network(improver, transfer);
    const Reach after = reach_of(improver->trial, transfer);
    return memcmp(&before, &after, sizeof before) != 0;
}

static bool move_end(Improver *improver, const Flow *flow) {
    const Route *route = &flow->routes[0];
    int node = route->ends[draw(improver, route->end_count)].part;
    if (draw(improver, 2))
        node = flow->exit == NONE ? flow->from : flow->exit;
    improver->move = placement_try(improver->trial->placement, improver->random, node);
    improver->timer->effort += improver->move.effort;
    return improver->move.node != NONE;
}

static const Run *critical_run(const Improver *improver, int index) {
    return &improver->demand->runs[g_array_index(improver->critical, Wait, index % improver->critical->len).run];
}

/* Returns false if the change that was drawn cannot be made. */
static bool change(Improver *improver) {
    const int index = draw(improver, (int)improver->critical->len), kind = draw(improver, 100);
    const int later = critical_run(improver, index)->transfer, earlier = critical_run(improver, index + 1)->transfer;
    const Wait *wait = &g_array_index(improver->critical, Wait, (index + 1) % improver->critical->len);
    const bool is_later = draw(improver, 2);
    const int transfer = is_later ? later : earlier;
    if (kind < MOVE_SHARE)
        return move_end(improver, critical_run(improver, index)->flow);
    if (kind < WAY_SHARE && wait->agent < FIRST_CORE)
        return change_way(improver, transfer);
    int other = is_later ? earlier : later;
    if (kind % 4 == 0)
        other = draw(improver, improver->demand->transfer_count);
    else if (kind % 4 == 1)
        other = critical_run(improver, draw(improver, (int)improver->critical->len))->transfer;
    if (!draw(improver, 3))
        change_way(improver, transfer);
    return reorder(improver, transfer, other);
}

static void keep_trial(Improver *improver) {
    rota_copy(improver->kept, improver->trial);
    GArray *critical = improver->timer->critical;
    improver->timer->critical = improver->critical;
    improver->critical = critical;
}

static void try_change(Improver *improver) {
    const double period = improver->kept->period;
    rota_copy(improver->trial, improver->kept);
    improver->timer->effort += 20 + improver->demand->run_count / 4;
    improver->move.node = NONE;
    if (change(improver) && rota_time(improver->trial, improver->timer, period, period))
        keep_trial(improver);
    else
        placement_undo(improver->trial->placement, improver->move);
}

void rota_improve(Arena *arena, Rota *rota, GRand *random, int64_t effort) {
    const Demand *demand = rota->demand;
    if (rota_is_ideal(rota))
        return;
    Improver improver = {.demand = demand,
                         .kept = rota,
                         .trial = rota_new(arena, rota->placement),
                         .random = random,
                         .timer = timer_new(arena, demand),
                         .critical = arena_array(arena, sizeof(Wait)),
                         .aside = NEW_ARRAY(arena, int, demand->transfer_count),
                         .latest = NEW_ARRAY(arena, int, demand->traffic->ports->len)};
    rota_copy(improver.trial, rota);
    rota_time(improver.trial, improver.timer, rota->period, INFINITY);
    keep_trial(&improver);
    const int64_t patience = (int64_t)TRIES_PER_PAIR * demand->run_count * mesh_tiles(demand->traffic->mesh);
    for (int64_t idle = 0; idle < patience && improver.timer->effort < effort; idle++) {
        const double period = rota->period;
        if (rota_is_ideal(rota) || !improver.critical->len)
            break;
        try_change(&improver);
        if (rota->period < period - 0.01)
            idle = 0;
    }
}
