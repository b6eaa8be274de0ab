/* plan.c: checks the program as written, optimises it, and decides how what results will run. */
#include "plan/steps.h"

#include "fuse/fuse.h"
#include "linear/linear.h"
#include "linear/open.h"
#include "stream/flow.h"
#include "stream/rates.h"

static bool check_as_written(Plan *plan, Diags *diags, Stream *top) {
    plan->written = graph_flatten(plan->arena, top);
    if (!balance_graph(plan->written, diags) || !check_feedback(plan->written, diags))
        return false;
    plan->routes = route_messages(plan->written, diags);
    return plan->routes && prepare_kernels(plan->arena, diags, plan->target, top);
}

static bool flows_one_way(const Plan *plan) {
    bool one_way = plan->routes->len == 0 && plan->inputs->len <= 1 && plan->gating == GATING_NONE;
    EACH_IN(Channel, channel, plan->graph->channels)
        one_way &= !channel->back && !channel->from.dynamic && !channel->to.dynamic;
    EACH_IN(Node, node, plan->graph->nodes)
        one_way &= !node_kernel(node) || !kernel_is_dynamic(node_kernel(node));
    return one_way;
}

static Stream *optimise_stream(const Plan *plan, Stream *top, Block *later_setup) {
    top = simplify_stream(plan->arena, top);
    const bool linear = plan->target->linear && !plan->target->exact;
    if (linear && plan->program->setup)
        top = optimise_open(plan->arena, plan->target, top, later_setup);
    if (linear)
        top = optimise_linear(plan->arena, plan->target, top, plan->linear_regions);
    return fuse_stream(plan->arena, plan->target, tune_open_fir, top, later_setup);
}

Plan *plan_program(Arena *arena, Diags *diags, Program *program, const Target *wanted) {
    Target *target = CLONE(arena, Target, wanted);
    target->optimise &= !target->reference;
    Plan *plan = CLONE(arena, Plan, &((Plan){.arena = arena, .program = program, .target = target}));
    Stream *top = program->top;
    const bool live = mark_live_variables(arena, program);
    if (!check_as_written(plan, diags, top))
        return NULL;
    const Node *printer = target->optimise && !target->exact ? printer_of_rounded_floats(plan->written) : NULL;
    if (printer) {
        target->exact = true;
        stream_note(arena, top, "floats keep every bit, as with --exact: '%s' prints integers rounded from them",
                    printer->stream->name);
    }
    plan->flops_written = flops_per_output(plan->written);
    plan->linear_regions = arena_list(arena);
    top = live ? add_gates(plan, diags, top) : top;
    if (!top)
        return NULL;
    Block later_setup = {0};
    if (target->optimise)
        top = optimise_stream(plan, top, &later_setup);
    if (target->tiles)
        top = ready_for_rounds(arena, top);
    plan->graph = graph_flatten(arena, top);
    if (!balance_graph(plan->graph, diags))
        return NULL;
    plan->flops_planned = flops_per_output(plan->graph);
    plan->tasks = NEW_ARRAY(arena, Task, plan->graph->nodes->len);
    plan->codes = arena_list(arena);
    plan->inputs = arena_list(arena);
    plan->outputs = arena_list(arena);
    assign_roles(plan);
    plan->one_way = flows_one_way(plan);
    choose_forms(plan, &later_setup);
    if (program->setup || later_setup.first) {
        Kernel *setup = program->setup ? program->setup : kernel_new(arena, "setup", top->loc);
        block_splice(&setup->work.body, later_setup);
        plan->changed = live ? guard_setup(arena, program, setup) : NULL;
        plan->setup = code_for_setup(arena, setup);
    }
    return size_buffers(plan, diags) ? plan : NULL;
}
