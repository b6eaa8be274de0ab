/* flops.c: counts floating-point operations for each output. A dynamic rate counts as one item. */
#include "plan/steps.h"

#include "kernel/cost.h"

#include <math.h>

static double firing_flops(const Node *node) {
    if (node->kind == NODE_ROUTINE)
        return node->stream->routine->flops;
    if (node->kind != NODE_FILTER)
        return 0;
    const Fusion *fusion = node->stream->fusion;
    return block_cost(&node_kernel(node)->work.body, 1).flops * (fusion && fusion->branches ? fusion->branches : 1);
}

static double prints_in(const Block *block) {
    double prints = 0;
    EACH_STMT(stmt, block) {
        double times = stmt->kind == STMT_WHILE && stmt->trips > 0 ? stmt->trips : 1;
        prints += (stmt->kind == STMT_PRINT) + times * fmax(prints_in(&stmt->body), prints_in(&stmt->otherwise));
    }
    return prints;
}

const double *typical_firings(const Graph *graph) {
    double *firings = NEW_ARRAY(graph->arena, double, graph->nodes->len);
    /* By group: how often its steady state runs, once a channel from an earlier group has decided that. */
    double *scales = NEW_ARRAY(graph->arena, double, graph->nodes->len);
    EACH_IN(Node, node, graph->nodes) {
        const Channel *input = node->inputs->len ? node->inputs->pdata[0] : NULL;
        if (scales[node->group] == 0 && input && input->to.rate > 0) {
            const Node *producer = input->from.node;
            double given = scales[producer->group] * (double)producer->steady * (double)input->from.rate;
            scales[node->group] = given / (double)node->steady / (double)input->to.rate;
        }
        scales[node->group] = scales[node->group] > 0 ? scales[node->group] : 1;
        firings[node->index] = scales[node->group] * (double)node->steady;
    }
    return firings;
}

double flops_per_output(const Graph *graph) {
    const double *typical = typical_firings(graph);
    double flops = 0, outputs = 0;
    EACH_IN(Node, node, graph->nodes) {
        double firings = typical[node->index];
        flops += firings * firing_flops(node);
        outputs += firings * (node_kernel(node) ? prints_in(&node_kernel(node)->work.body) : node->kind == NODE_WRITER);
    }
    return flops / outputs;
}
