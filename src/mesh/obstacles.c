/* obstacles.c: a round is fixed when the program is compiled, and its tiles say nothing to each other but items. */
#include "mesh/obstacles.h"

#include "kernel/walk.h"
#include "plan/steps.h"
#include "tile_steps.h"

/* More than the memories of the largest mesh hold. */
static const double most_steady_cells = 1 << 21;

static bool is_idle(const End *end) {
    return !end->dynamic && end->rate == 0 && end->peek == 0 && end->first_rate == 0 && end->first_peek == 0;
}

static const char *filter_obstacle(const Node *node, const Kernel *kernel) {
    if (kernel_is_dynamic(kernel))
        return "has a dynamic rate";
    if (kernel->sends->len)
        return "sends messages";
    if (kernel->functions->len)
        return "calls a recursive function";
    if (kernel->work.pop == 0 && kernel->work.push == 0)
        return "neither pops nor pushes";
    const bool has_tapes =
        (kernel->work.peek == 0 || node_input(node)) && (kernel->work.push == 0 || node_output(node));
    return has_tapes ? NULL : "has a tape that leads nowhere";
}

static const char *node_obstacle(const Node *node) {
    if (node->kind == NODE_ROUTINE)
        return "runs as a tuned routine";
    const char *obstacle = node_kernel(node) ? filter_obstacle(node, node_kernel(node)) : NULL;
    if (obstacle)
        return obstacle;
    int64_t joined = 0;
    EACH_IN(Channel, channel, node->inputs) {
        if (!channel_is_fixed(channel) && !(is_idle(&channel->from) && is_idle(&channel->to)))
            return "has a channel that fills or runs dry";
        joined += channel->to.rate;
    }
    return node_is_router(node) && joined != node->round ? "waits for items that never come" : NULL;
}

const char *graph_obstacle(Arena *arena, const Plan *plan) {
    int group = NONE;
    double cells = 0;
    EACH_IN(Node, node, plan->graph->nodes) {
        if (plan->tasks[node->index].component < 0)
            continue;
        const char *obstacle = node_obstacle(node);
        if (obstacle)
            return arena_printf(arena, "%s %s", node_description(arena, node), obstacle);
        cells +=
            node_is_router(node) || !node_input(node) ? 0 : (double)node->steady * (double)node_input(node)->to.rate;
    }
    EACH_IN(Node, node, plan->graph->nodes) {
        if (plan->tasks[node->index].component < 0)
            continue;
        if (group != NONE && node->group != group)
            return "it has parts whose rates are not tied together";
        group = node->group;
    }
    if (plan->setup)
        return "it has code to run before the start";
    return cells > most_steady_cells ? "its steady state is too long" : NULL;
}

/* By actor: whether `output` depends on it. */
static const bool *find_upstream(Arena *arena, const Cast *cast, Actor *output) {
    bool *found = NEW_ARRAY(arena, bool, cast->actors->len);
    GPtrArray *queue = arena_list(arena);
    g_ptr_array_add(queue, output);
    found[output->index] = true;
    for (guint i = 0; i < queue->len; i++) {
        EACH_IN(Edge, edge, ((Actor *)queue->pdata[i])->inputs) {
            if (!found[edge->from->index])
                g_ptr_array_add(queue, edge->from);
            found[edge->from->index] = true;
        }
    }
    return found;
}

/* A run must end at a point that its one output shows. */
static const char *failure_obstacle(Arena *arena, const Cast *cast, const GPtrArray *outputs) {
    const bool *upstream = find_upstream(arena, cast, outputs->pdata[0]);
    EACH_IN(Actor, actor, cast->actors) {
        if (actor->may_fail && (outputs->len > 1 || !upstream[actor->index]))
            return arena_printf(arena, "%s may fail, and there is an output that need not show it",
                                node_description(arena, actor->node));
    }
    return NULL;
}

static void count_print(void *count, Stmt *stmt) {
    *(int *)count += stmt->kind == STMT_PRINT;
}

const char *cast_obstacle(Arena *arena, const Cast *cast) {
    GPtrArray *outputs = arena_list(arena);
    int talkers = 0, prints = 0;
    EACH_IN(Actor, actor, cast->actors) {
        if (node_speaks(actor->node))
            g_ptr_array_add(outputs, actor);
        talkers += node_prints(actor->node) || actor->node == cast->plan->graph->output;
        const GPtrArray *blocks = actor->prints ? kernel_blocks(arena, node_kernel(actor->node)) : arena_list(arena);
        EACH_IN(Block, block, blocks)
            walk_stmts(block, count_print, &prints);
    }
    if (outputs->len == 0)
        return "it has no output";
    if (talkers > 1)
        return "its output comes from several filters, whose order tiles would change";
    if (prints >= 1 << WEIR_STATEMENT_BITS)
        return "it has too many print statements";
    return failure_obstacle(arena, cast, outputs);
}
