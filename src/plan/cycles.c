/* cycles.c: finds the runs of nodes that wait for each other: feedback loops, and messages that go upstream. */
#include "plan/steps.h"

#include "fuse/fuse.h"

enum { LOOSE_FIRINGS = 16 };

typedef struct {
    Plan *plan;
    int *ends; /* by node: the last node of a cycle that starts there */
} Finder;

static void add_cycle(const Finder *finder, int first, int last, bool tight) {
    finder->ends[first] = MAX(finder->ends[first], last);
    for (int i = first; i <= last; i++) {
        finder->plan->tasks[i].cyclic = true;
        finder->plan->tasks[i].tight |= tight;
    }
}

static void add_routes(const Finder *finder) {
    GHashTable *nodes = finder->plan->graph->messengers;
    EACH_IN(Route, route, finder->plan->routes) {
        const Node *sender = g_hash_table_lookup(nodes, route->sender);
        const Node *receiver = g_hash_table_lookup(nodes, route->receiver);
        double firings = ((Send *)route->sender->sends->pdata[route->site])->latency + 1.0;
        if (receiver->index < sender->index)
            add_cycle(finder, receiver->index, sender->index,
                      firings * (double)route->receiver_period < LOOSE_FIRINGS * (double)route->sender_period);
    }
}

void find_cycles(Plan *plan) {
    int count = (int)plan->graph->nodes->len;
    Finder finder = {plan, NEW_ARRAY(plan->arena, int, count)};
    EACH_IN(Channel, channel, plan->graph->channels) {
        if (channel->back)
            add_cycle(&finder, channel->to.node->index, channel->from.node->index,
                      loop_is_tight(channel->to.node->stream));
    }
    add_routes(&finder);
    for (int first = 0, last; first < count; first = last + 1) {
        last = first;
        for (int i = first; i <= last; i++)
            last = MAX(last, finder.ends[i]);
        plan->tasks[last].cycle_nodes = last > first ? last - first + 1 : 0;
    }
}
