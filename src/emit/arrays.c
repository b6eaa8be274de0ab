/* arrays.c: how a library's functions run the program between the caller's arrays. */
#include "emit/arrays.h"

/* As in runtime/library.h. Reading in place takes three turns for one, which pays only for a filter that is quick. */
static int64_t in_place_margin(const Plan *plan) {
    enum { LONGEST_WINDOW = 256, MOST_STATE_BYTES = 1024 };
    const Channel *first = plan->graph->input ? node_output(plan->graph->input) : NULL;
    if (!first || !plan->target->optimise || !plan->one_way || plan->frugal)
        return 0;
    const Node *filter = first->to.node;
    bool suits = filter->index == 1 && plan->tasks[1].code && first->to.rate > 0 && first->to.peek <= LONGEST_WINDOW &&
                 (node_kernel(filter) ? !node_kernel(filter)->prework
                                      : filter->stream->routine->state_bytes <= MOST_STATE_BYTES);
    return suits ? plan->tasks[1].input_slack / first->type.width + 1 : 0;
}

static int64_t output_margin(const Plan *plan) {
    const Channel *last = node_input(plan->graph->output);
    return in_place_margin(plan) && plan->graph->nodes->len == 3 ? plan->tasks[1].output_slack / last->type.width + 1
                                                                 : 0;
}

/* Whether the graph is what runtime/chain.h asks for. */
static bool is_plain_chain(const Plan *plan) {
    enum { MOST_NODES = 12 };
    const Graph *graph = plan->graph;
    if (!graph->input || !plan->target->optimise || !plan->one_way || plan->frugal || graph->nodes->len > MOST_NODES ||
        graph->input->index != 0 || graph->output->index != (int)graph->nodes->len - 1)
        return false;
    EACH_IN(Node, node, graph->nodes) {
        const Task *task = &plan->tasks[node->index];
        const Channel *input = node_input(node);
        const bool is_port = node == graph->input || node == graph->output;
        const bool follows =
            input && input->from.node->index == node->index - 1 && input->from.rate > 0 && input->to.rate > 0;
        if ((node != graph->input && !follows) || (!is_port && (!task->code || task->paced)))
            return false;
    }
    return true;
}

void require_array_run(Unit *unit) {
    unit_require(unit, is_plain_chain(unit->plan) ? "chain.h" : "library.h");
}

const char *emit_array_run(Unit *unit, const char *in, const char *count, const char *capacity) {
    const Plan *plan = unit->plan;
    const ItemType *input = &plan->program->top->input, *output = &plan->program->top->output;
    return arena_printf(unit->arena,
                        "    weir_arrays arrays = {(const char *)%s, (char *)out, %d, %d, %s, %s, 0, 0, %d, %d};\n"
                        "    %s(self, &arrays);\n",
                        in, input->width * scalar_bytes(input->cell), output->width * scalar_bytes(output->cell), count,
                        capacity, (int)in_place_margin(plan), (int)output_margin(plan),
                        is_plain_chain(plan) ? "weir_run_chain" : "weir_run_arrays");
}
