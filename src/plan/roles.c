/* roles.c: tells the nodes that a run is for from those that only serve them, and from those that serve nothing. */
#include "plan/steps.h"

#include "kernel/walk.h"

bool node_prints(const Node *node) {
    Kernel *kernel = node_kernel(node);
    if (!kernel)
        return node->kind == NODE_WRITER && node->stream && !node->stream->path;
    Arena *scratch = arena_new();
    GPtrArray *blocks = kernel_blocks(scratch, kernel);
    bool prints = false;
    EACH_IN(Block, block, blocks)
        prints |= block_find(block, KIND(STMT_PRINT)) != NULL;
    arena_free(scratch);
    return prints;
}

bool node_speaks(const Node *node) {
    return node->kind == NODE_WRITER || node_prints(node);
}

static int find_component(Task *tasks, int node) {
    while (tasks[node].component != node)
        node = tasks[node].component = tasks[tasks[node].component].component;
    return node;
}

static void find_components(Plan *plan) {
    Task *tasks = plan->tasks;
    EACH_IN(Node, node, plan->graph->nodes)
        tasks[node->index].component = node->index;
    EACH_IN(Channel, channel, plan->graph->channels) {
        int from = find_component(tasks, channel->from.node->index),
            to = find_component(tasks, channel->to.node->index);
        tasks[MAX(from, to)].component = MIN(from, to);
    }
    EACH_IN(Node, node, plan->graph->nodes)
        tasks[node->index].component = find_component(tasks, node->index);
}

static bool is_sink(const Node *node) {
    EACH_IN(Channel, channel, node->outputs) {
        if (channel->from.rate > 0 || channel->from.dynamic)
            return false;
    }
    return node->round > 0;
}

static void list_port(Plan *plan, Node *node) {
    if (node->kind != NODE_READER && node->kind != NODE_WRITER)
        return;
    GPtrArray *ports = node->kind == NODE_READER ? plan->inputs : plan->outputs;
    g_ptr_array_insert(ports, node->stream ? -1 : 0, node);
}

static void number_ports(Plan *plan, const GPtrArray *ports) {
    for (guint i = 0; i < ports->len; i++)
        plan->tasks[((Node *)ports->pdata[i])->index].number = (int)i;
}

void assign_roles(Plan *plan) {
    find_components(plan);
    /* By component, and by node with all that is upstream of it: whether it touches the outside. */
    bool *connected = NEW_ARRAY(plan->arena, bool, plan->graph->nodes->len), any = false;
    bool *seen = NEW_ARRAY(plan->arena, bool, plan->graph->nodes->len);
    EACH_IN(Node, node, plan->graph->nodes) {
        Task *task = &plan->tasks[node->index];
        task->fed = node->kind == NODE_READER;
        seen[node->index] = task->fed || node_speaks(node);
        EACH_IN(Channel, channel, node->inputs) {
            task->fed |= plan->tasks[channel->from.node->index].fed;
            seen[node->index] |= seen[channel->from.node->index];
        }
        any |= connected[task->component] |= seen[node->index];
        plan->prints |= node->kind == NODE_FILTER && node_prints(node);
        list_port(plan, node);
    }
    EACH_IN(Node, node, plan->graph->nodes) {
        Task *task = &plan->tasks[node->index];
        task->wanted = is_sink(node) && (seen[node->index] || !any);
        if (node->round == 0 || (any && !connected[task->component]))
            task->component = -1;
    }
    number_ports(plan, plan->inputs);
    number_ports(plan, plan->outputs);
}
