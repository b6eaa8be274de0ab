/* leads.c: keeps a node to the lead that it has on one thread, where more would show.
 *
 * Queues between threads let a node run further ahead. If the run then ends early, a node that writes has written
 * more, and one with an endless loop may be stuck in it. What bounds a node's lead is the buffers after it, and those
 * beside it in a split-join. So all of those stay on one thread. */
#include "plan/steps.h"

static bool is_source(const Node *node) {
    EACH_IN(Channel, channel, node->inputs) {
        if (channel->to.rate > 0 || channel->to.dynamic)
            return false;
    }
    return true;
}

static int count_sources(const Plan *plan) {
    int sources = 0;
    EACH_IN(Node, node, plan->graph->nodes)
        sources += plan->tasks[node->index].component >= 0 && is_source(node);
    return sources;
}

/* Whether the run may end with firings left that the input allows: at an error, at the end of one source among
 * several, or because a node from `first` on has stopped taking items. */
static bool may_end_early(const Plan *plan, int first) {
    bool stops = plan_may_fail(plan) || count_sources(plan) > 1;
    EACH_IN(Channel, channel, plan->graph->channels) {
        const Buffer *buffer = &plan->buffers[channel->index];
        stops |= channel->to.node->index >= first && (channel->to.dynamic || buffer->capacity > buffer->limit);
    }
    EACH_IN(Route, route, plan->routes)
        stops |= ((Node *)g_hash_table_lookup(plan->graph->messengers, route->sender))->index >= first;
    return stops;
}

/* The first or last node of the outermost composite round a node, or else the node itself. */
static int edge_of_composite(const Plan *plan, const Node *node, int direction) {
    int edge = node->index;
    while (node->outermost && edge + direction >= 0 && edge + direction < (int)plan->graph->nodes->len &&
           graph_node(plan->graph, (guint)(edge + direction))->outermost == node->outermost)
        edge += direction;
    return edge;
}

static void hold_back(Plan *plan, const Node *node) {
    tie_range(plan, edge_of_composite(plan, node, -1), (int)plan->graph->nodes->len - 1);
}

static const Node *first_that_may_spin(const Plan *plan, const Graph *graph) {
    EACH_IN(Node, node, graph->nodes) {
        if (node_kernel(node) && !kernel_surely_ends(plan->arena, node_kernel(node)))
            return node;
    }
    return NULL;
}

/* Optimisation may hide why a loop ends, but makes no endless one. */
static void hold_back_loops(Plan *plan) {
    const Node *node = first_that_may_spin(plan, plan->written) ? first_that_may_spin(plan, plan->graph) : NULL;
    if (!node)
        return;
    for (int i = edge_of_composite(plan, node, -1); i < (int)plan->graph->nodes->len; i++)
        plan->tasks[i].wary = true;
    const bool always = may_end_early(plan, 0);
    if (always)
        hold_back(plan, node);
    stream_note(plan->arena, plan->program->top,
                "%s has a loop or a recursion that might never end, so threads must not run ahead into it: from there "
                "on the program keeps to one thread%s, and under -n all of it does",
                node_description(plan->arena, node), always ? "" : " if it writes to a pipe");
}

static void hold_back_writers(Plan *plan) {
    EACH_IN(Node, node, plan->graph->nodes) {
        const int after = edge_of_composite(plan, node, 1) + 1;
        if (!node_speaks(node) || node->index + 1 == (int)plan->graph->nodes->len || !may_end_early(plan, after))
            continue;
        hold_back(plan, node);
        stream_note(plan->arena, plan->program->top,
                    "from %s on it keeps to one thread: if the run ended early, that output would show how far threads "
                    "had run ahead",
                    node_description(plan->arena, node));
        return;
    }
}

void limit_leads(Plan *plan) {
    hold_back_loops(plan);
    hold_back_writers(plan);
}
