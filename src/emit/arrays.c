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

const char *emit_array_run(Unit *unit, const char *in, const char *count, const char *capacity) {
    const Plan *plan = unit->plan;
    const ItemType *input = &plan->program->top->input, *output = &plan->program->top->output;
    return arena_printf(unit->arena,
                        "    weir_arrays arrays = {(const char *)%s, (char *)out, %d, %d, %s, %s, 0, 0, %d, %d};\n"
                        "    weir_run_arrays(self, &arrays);\n",
                        in, input->width * scalar_bytes(input->cell), output->width * scalar_bytes(output->cell), count,
                        capacity, (int)in_place_margin(plan), (int)output_margin(plan));
}
