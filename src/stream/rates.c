/* rates.c: solves the balance equations, one channel at a time.
 *
 * Channels are taken in the order of their consumers, so a clash shows at the joiner where two paths meet, and both
 * rates can be told in terms of that split-join's input. A dynamic rate ties nothing together. */
#include "stream/rates.h"

#include "stream/flow.h"

#include <inttypes.h>

#define MOST_STEADY_CELLS ((int64_t)1 << 50)

typedef struct {
    Graph *graph;
    Diags *diags;
    GPtrArray **members; /* by group: Node */
} Balancer;

int64_t greatest_common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

static bool scale_group(const Balancer *balancer, int group, int64_t factor) {
    if (factor == 1)
        return true;
    EACH_IN(Node, node, balancer->members[group]) {
        if (__builtin_mul_overflow(node->steady, factor, &node->steady) || node->steady > MOST_STEADY_CELLS)
            return false;
    }
    return true;
}

static void merge_groups(const Balancer *balancer, int a, int b) {
    int kept = balancer->members[a]->len >= balancer->members[b]->len ? a : b, dropped = a + b - kept;
    EACH_IN(Node, node, balancer->members[dropped]) {
        node->group = kept;
        g_ptr_array_add(balancer->members[kept], node);
    }
}

static bool report_size(const Balancer *balancer, const Node *node) {
    if (balancer->diags)
        diag_error(balancer->diags, node->loc,
                   "the rates up to %s have no steady state of fewer than 2^50 items; give them common factors",
                   node_description(balancer->graph->arena, node));
    return false;
}

static int branch_number(const Node *router, const Channel *channel) {
    guint number = 0;
    g_ptr_array_find(router->kind == NODE_JOIN ? router->inputs : router->outputs, channel, &number);
    return (int)number + 1;
}

/* Two branches that a joiner takes from, with the items that each gives in the same time. */
static void report_branches(const Balancer *balancer, const Channel *channel) {
    const Node *joiner = channel->to.node;
    const Channel *other = channel;
    EACH_IN(Channel, earlier, joiner->inputs) {
        if (other == channel && channel_is_fixed(earlier))
            other = earlier;
    }
    int width = channel->type.width;
    int64_t gives = channel->from.rate * channel->from.node->steady / width;
    int64_t other_gives = other->from.rate * other->from.node->steady / width;
    int64_t common = MAX(greatest_common_divisor(gives, other_gives), 1);
    if (other == channel)
        diag_error(balancer->diags, joiner->loc,
                   "inconsistent rates in split-join '%s': its joiner takes %" PRId64 " from branch %d in the time "
                   "that the branch gives %" PRId64,
                   joiner->stream->name, channel->to.rate * joiner->steady / width, branch_number(joiner, channel),
                   gives);
    else
        diag_error(balancer->diags, joiner->loc,
                   "inconsistent rates in split-join '%s': branch %d gives %" PRId64 " while branch %d gives %" PRId64
                   ", but the joiner takes %" PRId64 " and %" PRId64,
                   joiner->stream->name, branch_number(joiner, other), other_gives / common,
                   branch_number(joiner, channel), gives / common, other->to.rate / width, channel->to.rate / width);
}

static bool report_clash(const Balancer *balancer, const Channel *channel) {
    const Node *consumer = channel->to.node;
    Arena *arena = balancer->graph->arena;
    if (!balancer->diags)
        return false;
    int64_t gives = channel->from.rate * channel->from.node->steady / channel->type.width;
    int64_t takes = channel->to.rate * consumer->steady / channel->type.width;
    if (channel->back)
        diag_error(balancer->diags, consumer->loc,
                   "inconsistent rates in feedback loop '%s': the loop gives back %" PRId64
                   " in the time that the joiner takes %" PRId64 " from it",
                   consumer->stream->name, gives, takes);
    else if (consumer->kind == NODE_JOIN && consumer->stream->kind == STREAM_SPLITJOIN)
        report_branches(balancer, channel);
    else
        diag_error(balancer->diags, consumer->loc,
                   "inconsistent rates in '%s': %s gives %" PRId64 " in the time that %s takes %" PRId64,
                   channel->outermost ? channel->outermost->name : "the program",
                   node_description(arena, channel->from.node), gives, node_description(arena, consumer), takes);
    if (consumer->stream && consumer->loc.line != consumer->stream->loc.line)
        diag_note(balancer->diags, consumer->stream->loc, "'%s' is added here", consumer->stream->name);
    return false;
}

static bool steady_cells(const End *end, int64_t *cells) {
    return !__builtin_mul_overflow(end->rate, end->node->steady, cells) && *cells <= MOST_STEADY_CELLS;
}

static bool tie(const Balancer *balancer, const Channel *channel) {
    Node *producer = channel->from.node, *consumer = channel->to.node;
    int64_t gives, takes;
    if (!steady_cells(&channel->from, &gives) || !steady_cells(&channel->to, &takes))
        return report_size(balancer, consumer);
    if (producer->group == consumer->group)
        return gives == takes || report_clash(balancer, channel);
    int64_t common = greatest_common_divisor(gives, takes);
    if (!scale_group(balancer, producer->group, takes / common) ||
        !scale_group(balancer, consumer->group, gives / common))
        return report_size(balancer, consumer);
    merge_groups(balancer, producer->group, consumer->group);
    return true;
}

/* With a rate of zero at one end, the other end fires only so often. That is fine unless the two are tied. */
static bool check_untied(const Balancer *balancer, const Channel *channel) {
    int64_t cells;
    if (!steady_cells(&channel->from, &cells) || !steady_cells(&channel->to, &cells))
        return report_size(balancer, channel->to.node);
    bool one_sided = !channel->from.dynamic && !channel->to.dynamic && !channel->from.rate != !channel->to.rate;
    return !one_sided || channel->from.node->group != channel->to.node->group || report_clash(balancer, channel);
}

static void find_erratic(const Graph *graph) {
    for (bool again = true; again;) {
        again = false;
        EACH_IN(Channel, channel, graph->channels) {
            bool erratic = channel->from.dynamic || channel->to.dynamic || channel->from.node->erratic;
            again |= erratic && channel->back && !channel->to.node->erratic;
            channel->to.node->erratic |= erratic;
        }
    }
}

bool rates_are_tied(const Node *first, const Node *second) {
    return first->group == second->group && !first->erratic && !second->erratic;
}

bool balance_graph(Graph *graph, Diags *diags) {
    Balancer balancer = {graph, diags, NEW_ARRAY(graph->arena, GPtrArray *, graph->nodes->len)};
    EACH_IN(Node, node, graph->nodes) {
        node->group = node->index;
        node->steady = 1;
        balancer.members[node->group] = arena_list(graph->arena);
        g_ptr_array_add(balancer.members[node->group], node);
    }
    EACH_IN(Channel, channel, graph->channels) {
        if (channel_is_fixed(channel) && !tie(&balancer, channel))
            return false;
    }
    EACH_IN(Channel, channel, graph->channels) {
        if (!check_untied(&balancer, channel))
            return false;
    }
    find_erratic(graph);
    return true;
}

/* The steps of its producer that let a channel's consumer take `steps` and keep its peek in hand. */
static int64_t steps_to_fill(const Channel *channel, int64_t steps) {
    const End *to = &channel->to;
    int64_t cells = MAX(cells_needed(to, steps), cells_moved(to, steps) + to->peek - to->rate);
    return steps_to_push(channel, cells);
}

int64_t *startup_firings(const Graph *graph, bool local) {
    int64_t *firings = NEW_ARRAY(graph->arena, int64_t, graph->nodes->len);
    for (guint i = graph->nodes->len; i-- > 0;) {
        const Node *node = graph_node(graph, i);
        int64_t steps = node_kernel(node) && node_kernel(node)->prework;
        EACH_IN(Channel, channel, node->outputs) {
            const Node *consumer = channel->to.node;
            if (channel_is_fixed(channel) && (channel->outermost || !local))
                steps = MAX(steps, steps_to_fill(channel, firings[consumer->index] * consumer->round));
        }
        firings[i] = node->round ? (steps + node->round - 1) / node->round : 0;
    }
    return firings;
}

int64_t steady_repeats(const Graph *graph, int first, int last, int group) {
    int64_t repeats = 0;
    for (int i = first; i <= last; i++) {
        if (graph_node(graph, (guint)i)->group == group)
            repeats = greatest_common_divisor(graph_node(graph, (guint)i)->steady, repeats);
    }
    return repeats;
}
