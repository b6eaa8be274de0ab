/* portals.c: times messages by the dependence between sender and receiver.
 *
 * Whichever is downstream demands steps of the nodes between them, and so of the other. That demand repeats with the
 * steady state of those nodes, so a table of the start-up and one period describes it for ever. */
#include "stream/portals.h"

#include "stream/flow.h"
#include "stream/rates.h"

enum { MOST_WORK = 100 * 1000 * 1000, MOST_TABLE_ENTRIES = 1 << 20 };

typedef struct {
    const Graph *graph;
    const Node *upper, *lower; /* `lower` depends on `upper` */
    GPtrArray *between;        /* Node: on a path from one to the other, consumers first */
    bool *on_path;             /* by node */
    int64_t *steps;            /* by node: the demand so far, which only grows */
    int64_t work;
    bool started; /* every node between is past its first step */
} Dependence;

/* By node: whether a path joins it and `node`. */
static bool *reachable(const Graph *graph, const Node *node, bool forward, bool through_loops) {
    bool *reached = NEW_ARRAY(graph->arena, bool, graph->nodes->len);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    reached[node->index] = true;
    g_ptr_array_add(pending, (Node *)node);
    while (pending->len) {
        node = g_ptr_array_steal_index_fast(pending, pending->len - 1);
        const GPtrArray *channels = forward ? node->outputs : node->inputs;
        EACH_IN(Channel, channel, channels) {
            Node *next = forward ? channel->to.node : channel->from.node;
            if (reached[next->index] || (channel->back && !through_loops))
                continue;
            reached[next->index] = true;
            g_ptr_array_add(pending, next);
        }
    }
    return reached;
}

static bool depends(const Graph *graph, const Node *lower, const Node *upper, bool through_loops) {
    return reachable(graph, upper, true, through_loops)[lower->index];
}

static Dependence find_paths(const Graph *graph, const Node *upper, const Node *lower) {
    Arena *arena = graph->arena;
    Dependence d = {graph,
                    upper,
                    lower,
                    arena_list(arena),
                    reachable(graph, upper, true, true),
                    NEW_ARRAY(arena, int64_t, graph->nodes->len),
                    0,
                    false};
    const bool *above = reachable(graph, lower, false, true);
    for (guint i = graph->nodes->len; i-- > 0;) {
        d.on_path[i] &= above[i];
        if (d.on_path[i])
            g_ptr_array_add(d.between, graph_node(graph, i));
    }
    return d;
}

static const Node *first_dynamic(const Dependence *d) {
    EACH_IN(Node, node, d->between) {
        EACH_IN(Channel, channel, node->inputs) {
            if (d->on_path[channel->from.node->index] && (channel->from.dynamic || channel->to.dynamic))
                return channel->from.dynamic ? channel->from.node : node;
        }
    }
    return NULL;
}

/* The firings of `upper` that `firings` of `lower` need. For this, as in MIT's compiler, a splitter or joiner fires a
 * whole round at a time. Calls must not go backward. */
static int64_t demand(Dependence *d, int64_t firings) {
    d->steps[d->lower->index] = MAX(d->steps[d->lower->index], firings);
    for (bool again = true; again && d->work < MOST_WORK; d->work += d->between->len) {
        again = false;
        d->started = true;
        EACH_IN(Node, node, d->between) {
            d->started &= d->steps[node->index] > 1;
            EACH_IN(Channel, channel, node->inputs) {
                int producer = channel->from.node->index;
                int64_t steps = steps_to_push(channel, cells_needed(&channel->to, d->steps[node->index]));
                int64_t round = MAX(channel->from.node->round, 1);
                steps = (steps + round - 1) / round * round;
                if (!d->on_path[producer] || steps <= d->steps[producer])
                    continue;
                d->steps[producer] = steps;
                again |= channel->back;
            }
        }
    }
    return d->steps[d->upper->index];
}

/* Fills the table until a whole period of it lies past the start-up. Returns false if that takes too long. */
static bool tabulate(Dependence *d, Route *route, int latency, bool upstream) {
    int64_t possible = 0, regular = 0, started_at = 0;
    for (int64_t firing = 1; regular < route->sender_period; firing++) {
        if (d->work >= MOST_WORK || firing > MOST_TABLE_ENTRIES)
            return false;
        regular += d->started && firing + latency > started_at;
        /* Downstream, the receiver may do all that does not depend on the sender's firing `firing + latency`. */
        while (!upstream && d->work < MOST_WORK && demand(d, possible + 1) <= MAX(firing + latency - 1, 0))
            possible++;
        int64_t due = upstream ? demand(d, firing + latency) : firing + latency > 0 ? possible : 0;
        if (d->started && started_at == 0)
            started_at = d->steps[(upstream ? d->lower : d->upper)->index];
        g_array_append_val(route->due, due);
    }
    return true;
}

static void find_periods(const Dependence *d, Route *route, const Node *sender, const Node *receiver) {
    int64_t repeats = 0;
    EACH_IN(Node, node, d->between)
        repeats = greatest_common_divisor(node->steady, repeats);
    g_assert(repeats > 0);
    route->sender_period = sender->steady / repeats;
    route->receiver_period = receiver->steady / repeats;
}

/* Returns why the message cannot be timed, or NULL. */
static const char *time_route(const Graph *graph, Route *route, int latency, const Node *sender, const Node *receiver) {
    if (sender == receiver)
        return "they are the same filter";
    bool downstream = depends(graph, receiver, sender, false) ||
                      (!depends(graph, sender, receiver, false) && depends(graph, receiver, sender, true));
    if (!downstream && !depends(graph, sender, receiver, true))
        return "no items flow from either to the other";
    if (!downstream && latency < 0)
        return "an upstream receiver has already done what a negative latency asks for";
    Dependence d = find_paths(graph, downstream ? sender : receiver, downstream ? receiver : sender);
    const Node *dynamic = first_dynamic(&d);
    if (dynamic)
        return arena_printf(graph->arena, "%s has a dynamic rate between them",
                            node_description(graph->arena, dynamic));
    if (sender->group != receiver->group)
        return "a rate of zero lies between them";
    find_periods(&d, route, sender, receiver);
    return tabulate(&d, route, latency, !downstream) ? NULL : "their pattern of firings is over a million long";
}

static bool route_send(const Graph *graph, Diags *diags, GPtrArray *routes, Route route) {
    const Send *send = route.sender->sends->pdata[route.site];
    EACH_IN(Receiver, receiver, send->receivers) {
        route.receiver = receiver->kernel;
        route.handler = receiver->handler;
        route.due = arena_array(graph->arena, sizeof(int64_t));
        const Node *from = g_hash_table_lookup(graph->messengers, route.sender);
        const Node *to = g_hash_table_lookup(graph->messengers, route.receiver);
        const char *obstacle = time_route(graph, &route, send->latency, from, to);
        if (obstacle) {
            diag_error(diags, send->loc, "this message from '%s' to '%s' has no moment of delivery: %s",
                       route.sender->name, route.receiver->name, obstacle);
            return false;
        }
        g_ptr_array_add(routes, CLONE(graph->arena, Route, &route));
    }
    return true;
}

GPtrArray *route_messages(const Graph *graph, Diags *diags) {
    GPtrArray *routes = arena_list(graph->arena);
    EACH_IN(Node, node, graph->nodes) {
        Kernel *kernel = node_kernel(node);
        for (guint site = 0; kernel && site < kernel->sends->len; site++) {
            if (!route_send(graph, diags, routes, (Route){.sender = kernel, .site = (int)site}))
                return NULL;
        }
    }
    return routes;
}
