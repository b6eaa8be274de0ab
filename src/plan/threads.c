/* threads.c: what threads may do with each node, such that no output depends on how many there are. */
#include "plan/steps.h"

#include "kernel/cost.h"
#include "kernel/walk.h"

void tie_range(Plan *plan, int a, int b) {
    for (int i = MIN(a, b) + 1; i <= MAX(a, b); i++)
        plan->tasks[i].tied = true;
}

/* A cycle's nodes wait for each other item by item, and a receiver looks at how far its sender has got. */
static void tie_nodes(Plan *plan) {
    GHashTable *messengers = plan->graph->messengers;
    EACH_IN(Node, node, plan->graph->nodes)
        tie_range(plan, node->index - MAX(plan->tasks[node->index].cycle_nodes - 1, 0), node->index);
    EACH_IN(Route, route, plan->routes)
        tie_range(plan, ((Node *)g_hash_table_lookup(messengers, route->sender))->index,
                  ((Node *)g_hash_table_lookup(messengers, route->receiver))->index);
}

static bool is_tied(const Plan *plan, const Node *node) {
    guint next = (guint)node->index + 1;
    return plan->tasks[node->index].tied || (next < plan->graph->nodes->len && plan->tasks[next].tied);
}

bool node_is_fickle(const Node *node) {
    return node->kind == NODE_ROUTINE && node->stream->routine->fickle;
}

int64_t quantum_of(const Plan *plan, const Node *node) {
    const Routine *routine = node->stream->routine;
    const int64_t items = MAX(routine->pop, routine->push) / MAX(node->stream->input.width, 1);
    const bool cramped = plan->frugal || plan->batch < FULL_BATCH;
    int64_t quantum = cramped ? CLAMP(routine->batch, 1, plan->batch) : MAX(routine->batch, 1);
    while (4 * quantum * MAX(items, 1) <= plan->batch)
        quantum *= 2;
    return quantum;
}

static int count_talkers(const Plan *plan) {
    int talkers = 0;
    EACH_IN(Node, node, plan->graph->nodes)
        talkers += node_prints(node) || node == plan->graph->output;
    return talkers;
}

bool plan_may_fail(const Plan *plan) {
    EACH_IN(Code, code, plan->codes) {
        const GPtrArray *blocks = code->kernel ? kernel_blocks(plan->arena, code->kernel) : arena_list(plan->arena);
        EACH_IN(Block, block, blocks) {
            if (block_find(block, KIND(STMT_CHECK)))
                return true;
        }
    }
    return false;
}

/* When one input ends or a filter fails, what the other branches have done by then depends on their buffers. That
 * shows in a second output, and in whether an error in a second input is met. */
static bool shows_work_done_ahead(const Plan *plan) {
    int finite_sources = 0, sinks = 0;
    EACH_IN(Node, node, plan->graph->nodes) {
        const bool may_end = node->kind == NODE_READER || (node_kernel(node) && kernel_is_dynamic(node_kernel(node)));
        finite_sources += may_end && node->inputs->len == 0;
        sinks += plan->tasks[node->index].wanted;
    }
    return (finite_sources > 1) + (sinks > 1) + plan_may_fail(plan) > 1;
}

static const char *find_obstacle(const Plan *plan) {
    if (plan->target->memory_budget)
        return "each thread would need memory of its own";
    if (count_talkers(plan) > 1)
        return "its output comes from several filters, whose order threads would change";
    if (shows_work_done_ahead(plan))
        return "it has two of: several inputs, several outputs, and run-time checks. Its results could then show how "
               "far threads had run ahead";
    int component = -1;
    EACH_IN(Node, node, plan->graph->nodes) {
        int own = plan->tasks[node->index].component;
        if (own >= 0 && component >= 0 && own != component)
            return "it is several graphs that are not connected";
        component = MAX(component, own);
        if (node_is_fickle(node) && (node->erratic || is_tied(plan, node)))
            return arena_printf(plan->arena,
                                "the last bits of %s depend on its batches, which %s keeps from being fixed; "
                                "--no-linear would allow threads",
                                node_description(plan->arena, node),
                                node->erratic ? "a dynamic rate" : "feedback or a message");
    }
    return NULL;
}

static bool is_divisible(const Plan *plan, const Node *node) {
    const Task *task = &plan->tasks[node->index];
    const Channel *input = node_input(node), *output = node_output(node);
    if (!task->code || is_tied(plan, node) || !input || !output || input->to.rate == 0 || output->from.rate == 0)
        return false;
    const Routine *routine = node->stream->routine;
    if (routine)
        return routine->windowed && (!routine->fickle || task->quantum % MAX(routine->batch, 1) == 0);
    const Kernel *kernel = task->code->kernel;
    return task->code->state->len == 0 && !kernel->prework && !kernel_is_dynamic(kernel) &&
           kernel->functions->len == 0 && kernel->sends->len == 0 && !node_prints(node);
}

/* Rough: a run measures its nodes before it relies on them. */
static double firing_cycles(const Plan *plan, const Node *node) {
    static const double READ = 1.0, WRITE = 0.5, PRINT = 150, COPY = 0.15, SCATTER = 0.6;
    const Task *task = &plan->tasks[node->index];
    if (node->kind == NODE_READER || node->kind == NODE_WRITER)
        return node->kind == NODE_READER ? READ * (double)node_output(node)->from.rate
                                         : (node_prints(node) ? PRINT : WRITE) * (double)node_input(node)->to.rate;
    if (node_is_router(node))
        return (double)node->round * (node->kind == NODE_DUPLICATE ? COPY * node->outputs->len : SCATTER);
    const Code *code = task->code;
    if (!code || code->routine)
        return code ? node->stream->routine->cycles : 0;
    const Phase *work = &code->kernel->work;
    const int lanes = plan->target->lanes;
    const double moves = COPY * (double)(work->pop + work->push) + (node_prints(node) ? PRINT : 0);
    return moves + (code->across ? block_cost(&code->across->block, lanes).cycles / lanes
                                 : block_cost(&work->body, lanes).cycles * code->strands);
}

void plan_threads(Plan *plan) {
    tie_nodes(plan);
    plan->why_one_thread = find_obstacle(plan);
    if (!plan->why_one_thread)
        limit_leads(plan);
    EACH_IN(Node, node, plan->graph->nodes) {
        Task *task = &plan->tasks[node->index];
        task->quantum = node_is_fickle(node) && !plan->why_one_thread ? quantum_of(plan, node) : 0;
        task->divisible = !plan->why_one_thread && is_divisible(plan, node);
        task->cycles = firing_cycles(plan, node);
    }
    plan->period = find_period(plan);
}
