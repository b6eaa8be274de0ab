/* arrays.c: how a library's functions run the program between the caller's arrays. */
#include "emit/arrays.h"

#include "linear/fir_find.h"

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
    if (!graph->input || !plan->target->optimise || !plan->one_way || plan->frugal || plan->gating != GATING_NONE ||
        graph->nodes->len > MOST_NODES || graph->input->index != 0 ||
        graph->output->index != (int)graph->nodes->len - 1)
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

/* The taps, if the graph is what runtime/fir_through.h asks for; otherwise NULL. */
static const double *through_taps(const Plan *plan) {
    if (!is_plain_chain(plan) || plan->graph->nodes->len != 3 || !plan->target->linear || plan->target->exact)
        return NULL;
    const Channel *first = node_output(plan->graph->input), *last = node_input(plan->graph->output);
    const int64_t width = first->type.width, held = first->to.peek - width;
    const bool suits = first->type.cell == SCALAR_FLOAT && last->type.cell == SCALAR_FLOAT &&
                       last->type.width == width && first->to.rate == width && last->from.rate == width && held > 0 &&
                       held <= plan->target->lanes;
    return suits ? find_plain_taps(plan->arena, first->to.node->stream) : NULL;
}

void require_array_run(Unit *unit) {
    const Plan *plan = unit->plan;
    unit_require(unit, through_taps(plan) ? "fir_through.h" : is_plain_chain(plan) ? "chain.h" : "library.h");
}

/* What goes before the statement that runs the graph, to try something quicker first. */
static const char *try_through(Unit *unit) {
    const double *taps = through_taps(unit->plan);
    if (!taps)
        return "";
    const Channel *first = node_output(unit->plan->graph->input);
    const int count = (int)(first->to.peek / first->type.width);
    double *rounded = NEW_ARRAY(unit->arena, double, count);
    for (int i = 0; i < count; i++)
        rounded[i] = (float)taps[i];
    const char *list = unit_initialiser(unit, SCALAR_FLOAT, rounded, count);
    return arena_printf(unit->arena,
                        "    static const float taps[%d] = %s;\n"
                        "    if (!weir_run_through(self, &arrays, (weir_through_form){taps, %d, %d}))\n    ",
                        count, list ? list : "{0}", count, first->type.width);
}

const char *emit_array_run(Unit *unit, const char *in, const char *count, const char *capacity) {
    const Plan *plan = unit->plan;
    const ItemType *input = &plan->program->top->input, *output = &plan->program->top->output;
    return arena_printf(unit->arena,
                        "    weir_arrays arrays = {(const char *)%s, (char *)out, %d, %d, %s, %s, 0, 0, %d, %d};\n"
                        "%s    %s(self, &arrays);\n",
                        in, input->width * scalar_bytes(input->cell), output->width * scalar_bytes(output->cell), count,
                        capacity, (int)in_place_margin(plan), (int)output_margin(plan), try_through(unit),
                        is_plain_chain(plan) ? "weir_run_chain" : "weir_run_arrays");
}
