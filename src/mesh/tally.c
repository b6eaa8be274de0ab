/* tally.c: it starts from endless counts and lowers them, since no feedback loop can deadlock. */
#include "mesh/tally.h"

static void set_endless(int64_t *steps, const Graph *graph) {
    for (guint i = 0; i < graph->nodes->len; i++)
        steps[i] = ENDLESS;
}

Tally tally_new(Arena *arena, const Graph *graph) {
    const Tally tally = {graph, NEW_ARRAY(arena, int64_t, graph->nodes->len),
                         NEW_ARRAY(arena, int64_t, graph->nodes->len)};
    set_endless(tally.stops, graph);
    set_endless(tally.allowed, graph);
    return tally;
}

static int64_t cells_entered(const Tally *tally, const Channel *channel);

/* What the filters that were fused into this one would have pushed of its next firing. */
static int64_t early_cells(const Tally *tally, const Node *node) {
    const Fusion *fusion = node_kernel(node) ? node->stream->fusion : NULL;
    if (!fusion || !fusion->need || tally->stops[node->index] < tally->allowed[node->index])
        return 0;
    const Channel *input = node_input(node);
    const int64_t left = cells_entered(tally, input) - cells_moved(&input->to, tally_steps(tally, node));
    int64_t cells = 0;
    while (cells < node_kernel(node)->work.push && fusion->need[cells] <= left)
        cells++;
    return cells;
}

static int64_t cells_entered(const Tally *tally, const Channel *channel) {
    const Node *from = channel->from.node;
    const int64_t steps = tally_steps(tally, from);
    return steps >= ENDLESS ? ENDLESS
                            : channel->cell_count + cells_moved(&channel->from, steps) + early_cells(tally, from);
}

static int64_t steps_by(const Tally *tally, const Channel *channel) {
    const int64_t cells = channel_is_fixed(channel) ? cells_entered(tally, channel) : ENDLESS;
    return cells >= ENDLESS ? ENDLESS : steps_allowed(channel, cells);
}

void tally_update(const Tally *tally) {
    set_endless(tally->allowed, tally->graph);
    for (bool changed = true; changed;) {
        changed = false;
        EACH_IN(Channel, channel, tally->graph->channels) {
            int64_t *allowed = &tally->allowed[channel->to.node->index];
            const int64_t steps = steps_by(tally, channel);
            changed |= steps < *allowed;
            *allowed = MIN(*allowed, steps);
        }
    }
}

const Node *tally_cause(const Tally *tally, const Node *node) {
    for (guint hops = 0; hops < tally->graph->nodes->len; hops++) {
        const Node *waiter = node;
        if (tally->stops[node->index] < tally->allowed[node->index])
            break;
        EACH_IN(Channel, channel, waiter->inputs) {
            if (steps_by(tally, channel) == tally->allowed[waiter->index])
                node = channel->from.node;
        }
    }
    return node;
}
