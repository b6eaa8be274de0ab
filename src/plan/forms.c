/* forms.c: gives like filters one piece of code, and chooses how each piece uses vectors. */
#include "plan/steps.h"

#include "kernel/alike.h"
#include "kernel/cost.h"
#include "kernel/induction.h"
#include "kernel/passes.h"
#include "kernel/vectorise.h"
#include "kernel/walk.h"

enum { MOST_TRANSPOSED_BRANCHES = 256, MOST_KINDS_OF_TRANSPOSE = 6 };

static GPtrArray *state_of(Arena *arena, Kernel *kernel) {
    GPtrArray *variables = kernel_variables(arena, kernel), *state = arena_list(arena);
    EACH_IN(Var, var, variables) {
        if (var->storage == STORAGE_STATE)
            g_ptr_array_add(state, var);
    }
    return state;
}

static const Fusion *bundle_of(const Node *node) {
    const Fusion *fusion = node->stream->fusion;
    return fusion && fusion->branches ? fusion : NULL;
}

static bool has_open_tables(const Routine *routine) {
    EACH_IN(Var, table, routine->tables) {
        if (table->storage == STORAGE_OPEN)
            return true;
    }
    return false;
}

/* A closed form with a modulus holds only for some first values, and for numbers that the shared code still knows. */
static const char *closed_forms_key(Arena *arena, Kernel *kernel) {
    const Var *recurrent;
    const GPtrArray *inductions = find_inductions(arena, kernel, &recurrent);
    if (!inductions)
        return "recurrent";
    GString *key = arena_string(arena);
    EACH_IN(Induction, induction, inductions) {
        if (induction->modulus)
            g_string_append_printf(key, " %.0f%%%.0f", induction->step->value, (double)induction->modulus);
    }
    return key->str;
}

/* Nodes with equal keys can share their code. */
static const char *code_key(Arena *arena, const Node *node, const Task *task) {
    if (node->kind == NODE_ROUTINE ? has_open_tables(node->stream->routine) : bundle_of(node) != NULL)
        return arena_printf(arena, "%d", node->index);
    if (node->kind == NODE_ROUTINE)
        return node->stream->routine->call;
    return arena_printf(arena, "%s %d %s", kernel_shape(arena, node_kernel(node)), task->tight,
                        closed_forms_key(arena, node_kernel(node)));
}

static Code *code_new(Arena *arena) {
    Code code = {.nodes = arena_list(arena), .strands = 1};
    code.instance = var_new(arena, "instance", SCALAR_INT, STORAGE_LOCAL, 0);
    return CLONE(arena, Code, &code);
}

static void group_nodes(Plan *plan) {
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_IN(Node, node, plan->graph->nodes) {
        Task *task = &plan->tasks[node->index];
        if ((node->kind != NODE_FILTER && node->kind != NODE_ROUTINE) || task->component < 0)
            continue;
        const char *key = code_key(plan->arena, node, task);
        task->code = g_hash_table_lookup(known, key);
        if (!task->code) {
            g_hash_table_insert(known, (char *)key, task->code = code_new(plan->arena));
            g_ptr_array_add(plan->codes, task->code);
        }
        task->number = (int)task->code->nodes->len;
        task->state = node_kernel(node) ? state_of(plan->arena, node_kernel(node)) : arena_list(plan->arena);
        g_ptr_array_add(task->code->nodes, node);
    }
}

static void hide_latencies(const Plan *plan) {
    EACH_IN(Node, node, plan->graph->nodes) {
        Kernel *kernel = node_kernel(node);
        if (kernel && !kernel_is_dynamic(kernel))
            interleave_sums(plan->arena, &kernel->work.body);
    }
}

static Kernel *shared_kernel(Arena *arena, const Code *code, Block *setup) {
    if (code->nodes->len == 1)
        return node_kernel(code->nodes->pdata[0]);
    GPtrArray *kernels = arena_list(arena);
    EACH_IN(Node, node, code->nodes)
        g_ptr_array_add(kernels, node_kernel(node));
    return merge_kernels(arena, kernels, &(Merge){MERGE_SHARED, expr_load(arena, code->instance, NULL), setup});
}

static void adopt_lagging_counters(const Plan *plan, Code *code) {
    Block body = block_copy(plan->arena, &code->across->catch_up);
    block_splice(&body, code->kernel->work.body);
    code->kernel->work.body = body;
    EACH_IN(Node, node, code->nodes)
        g_ptr_array_extend(plan->tasks[node->index].state, code->across->more_state, NULL, NULL);
}

static void vectorise_code(const Plan *plan, Code *code, const Node *first) {
    const Target *target = plan->target;
    if (bundle_of(first)) {
        code->strands = bundle_of(first)->strands;
        return;
    }
    if (!target->optimise || target->lanes == 1)
        return;
    if (plan->tasks[first->index].tight)
        code->why_scalar = "a feedback loop, or a message that goes upstream, lets it fire only a few times in a row";
    else
        code->across = vectorise_across(plan->arena, target, code->kernel, &code->why_scalar);
    if (code->across && code->across->more_state->len)
        adopt_lagging_counters(plan, code);
    if (!code->across && !target->exact)
        code->vector_loops = vectorise_loops(plan->arena, &code->kernel->work.body, target->lanes, &code->strands);
}

static void set_grain(const Plan *plan, const Node *node, Task *task) {
    const Across *across = task->code->across;
    const Routine *routine = node->stream->routine;
    if (routine) {
        task->grain = routine->batch;
        task->input_slack = task->output_slack = routine->slack;
    } else if (across) {
        const Phase *work = &task->code->kernel->work;
        task->grain = across->lanes;
        task->input_slack = (across->lanes + across->lookahead) * work->pop + plan->target->lanes;
        task->output_slack = across->lanes * work->push + plan->target->lanes;
    }
    const Fusion *fusion = routine ? NULL : node->stream->fusion;
    if (fusion)
        task->input_slack += fusion->slack + (fusion->need ? task->code->kernel->work.peek : 0);
}

/* A turn should end soon enough for a run to stop when it is asked to. */
static void set_pace(const Node *node, Task *task) {
    enum { CYCLES_A_TURN = 1 << 24, SLOW_CYCLES = CYCLES_A_TURN >> 12 };
    const Kernel *kernel = node_kernel(node);
    double cycles = kernel ? block_cost(&kernel->work.body, 1).cycles : 0;
    task->uneven = kernel && (kernel->functions->len || block_may_spin(&kernel->work.body));
    task->paced = task->uneven || cycles > SLOW_CYCLES;
    if (cycles > SLOW_CYCLES)
        task->most = ((int64_t)(CYCLES_A_TURN / cycles) + 1) * MAX(task->grain, 1);
}

/* The bytes of each branch's share, if the router could go through planes; otherwise 0. */
static int share_bytes(const Node *router) {
    const GPtrArray *branches = router->kind == NODE_JOIN ? router->inputs : router->outputs;
    if (router->kind == NODE_DUPLICATE || branches->len < 2 || branches->len > MOST_TRANSPOSED_BRANCHES)
        return 0;
    int64_t bytes = router->round / branches->len * scalar_bytes(((Channel *)branches->pdata[0])->type.cell);
    EACH_IN(Channel, branch, branches) {
        if ((router->kind == NODE_JOIN ? branch->to.rate : branch->from.rate) * branches->len != router->round)
            return 0;
    }
    return bytes == 4 || bytes == 8 ? (int)bytes : 0;
}

/* Each kind is a function of its own, which takes a while to compile. */
static void choose_transposes(Plan *plan) {
    g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_IN(Node, node, plan->graph->nodes) {
        int bytes = node_is_router(node) && !plan->tasks[node->index].tight ? share_bytes(node) : 0;
        char *kind = bytes ? arena_printf(plan->arena, "%d %d %d", node->kind, bytes, (int)node->round) : NULL;
        if (!kind || (g_hash_table_size(kinds) == MOST_KINDS_OF_TRANSPOSE && !g_hash_table_contains(kinds, kind)))
            continue;
        g_hash_table_add(kinds, kind);
        Task *task = &plan->tasks[node->index];
        task->transposes = bytes;
        task->input_slack = task->output_slack = plan->target->lanes * (node->round + 2);
    }
}

void choose_forms(Plan *plan, Block *setup) {
    find_cycles(plan);
    if (plan->target->on_core && !plan->target->soft_floats && plan->target->optimise && !plan->target->exact)
        hide_latencies(plan);
    group_nodes(plan);
    EACH_IN(Code, code, plan->codes) {
        const Node *first = code->nodes->pdata[0];
        code->state = plan->tasks[first->index].state;
        code->routine = first->stream->routine;
        if (!code->routine) {
            code->kernel = shared_kernel(plan->arena, code, setup);
            vectorise_code(plan, code, first);
        }
        EACH_IN(Node, node, code->nodes) {
            set_grain(plan, node, &plan->tasks[node->index]);
            set_pace(node, &plan->tasks[node->index]);
        }
    }
    if (plan->target->optimise && plan->target->lanes > 1 && !plan->target->memory_budget)
        choose_transposes(plan);
}

Code *code_for_nodes(const Plan *plan, const Code *code, GPtrArray *nodes) {
    if (nodes->len == code->nodes->len)
        return (Code *)code;
    Code *part = code_new(plan->arena);
    part->nodes = nodes;
    part->state = plan->tasks[((Node *)nodes->pdata[0])->index].state;
    part->kernel = shared_kernel(plan->arena, part, &(Block){0});
    return part;
}

Code *code_for_setup(Arena *arena, Kernel *setup) {
    Code *code = code_new(arena);
    code->kernel = setup;
    code->state = state_of(arena, setup);
    return code;
}
