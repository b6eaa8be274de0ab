/* traits.c: examines filters, and adds up what it finds for composites. */
#include "fuse/traits.h"

#include "kernel/alike.h"
#include "kernel/cost.h"
#include "kernel/induction.h"
#include "kernel/passes.h"
#include "kernel/walk.h"
#include "stream/rates.h"

#include <math.h>

enum {
    FREE_OPERATIONS = 48,      /* straight code this short is no longer than its loops were */
    STATEFUL_OPERATIONS = 300, /* the most in straight code that stays scalar */
    VECTOR_OPERATIONS = 2000,  /* and in code that will be vectorised */
    SCALAR_MODE_OPERATIONS = 96,
    TRACED_CYCLES = 12000,
    STEPS_A_CYCLE = 16,
};

static bool may_fail_or_spin(const Block *block) {
    return block_find(block, KIND(STMT_CHECK)) || block_may_spin(block);
}

static const char *filter_obstacle(const Stream *filter) {
    const Kernel *kernel = filter->kernel;
    if (filter->fusion && filter->fusion->branches)
        return "runs its branches in the lanes of a vector";
    if (kernel_is_dynamic(kernel))
        return "has a dynamic rate";
    if (kernel->sends->len || kernel->handlers->len)
        return "sends or receives messages";
    if (kernel->prework)
        return "has a prework function";
    if (block_find(&kernel->work.body, EFFECT_KINDS))
        return kernel->functions->len ? "calls a recursive function" : "prints";
    return NULL;
}

static bool only_moves(const Trace *trace) {
    bool moves = trace->updates->len == 0 && trace->guards->len == 0;
    for (int64_t i = 0; moves && i < trace->push; i++)
        moves = trace->outputs[i]->op == OP_CONSTANT || value_input_cell(trace->outputs[i]) >= 0;
    return moves;
}

static const Trace *trace_work(Fuser *fuser, Kernel *kernel, double cycles, bool fir_like) {
    int64_t steps = (int64_t)fmin(cycles * STEPS_A_CYCLE + 1000, INT32_MAX);
    if ((cycles > TRACED_CYCLES && !fir_like) || fuser->trace_budget < 0)
        return NULL;
    fuser->trace_budget -= steps / STEPS_A_CYCLE;
    TraceOptions options = {.steps = steps, .exact = fuser->target->exact};
    return trace_phase(fuser->arena, kernel, &kernel->work, &options);
}

/* Replaces the body by straight code, unless that is long, or slower for having to take both arms of each `if`. */
static bool straighten(Fuser *fuser, Kernel *kernel, const Trace *trace, double cycles) {
    int64_t size = trace_size(trace);
    bool scalar = fuser->target->lanes == 1 || trace->updates->len > 0;
    int64_t most = fuser->target->lanes == 1 ? SCALAR_MODE_OPERATIONS
                   : scalar                  ? STATEFUL_OPERATIONS
                                             : VECTOR_OPERATIONS;
    if (size > most)
        return false;
    Kernel straight = *kernel;
    straight.work.body = trace_to_block(fuser->arena, trace, kernel->output, kernel->work.loc);
    if (block_cost(&straight.work.body, 1).cycles > (scalar ? 1.25 : 2.5) * cycles + 4)
        return false;
    const char *shape = size > FREE_OPERATIONS ? kernel_shape(fuser->arena, &straight) : NULL;
    if (shape && !g_hash_table_contains(fuser->charged, shape)) {
        if (size > fuser->code_budget)
            return false;
        fuser->code_budget -= size;
        g_hash_table_add(fuser->charged, (char *)shape);
    }
    kernel->work.body = straight.work.body;
    return true;
}

typedef struct {
    const Var *input;
    int64_t peek;
    bool *reads, any;
} Reads;

static void note_read(void *context, const Expr *expr) {
    Reads *reads = context;
    if (expr->op != OP_LOAD || expr->var != reads->input)
        return;
    if (expr->a->op == OP_CONSTANT && expr->a->value >= 0 && expr->a->value < (double)reads->peek)
        reads->reads[(int64_t)expr->a->value] = true;
    else
        reads->any = true;
}

static const bool *cells_read(Arena *arena, const Kernel *kernel) {
    Reads reads = {kernel->input, kernel->work.peek, NEW_ARRAY(arena, bool, kernel->work.peek + 1), false};
    walk_exprs(&kernel->work.body, note_read, &reads);
    return reads.any ? NULL : reads.reads;
}

static void examine_trace(Fuser *fuser, Stream *filter, Traits *traits) {
    Kernel *kernel = filter->kernel;
    bool fir_like = traits->peeks && !traits->stateful && !traits->checked && !traits->obstacle && !filter->fusion;
    const Trace *trace = trace_work(fuser, kernel, traits->load.cycles, fir_like);
    if (!trace)
        return;
    traits->moves_only = only_moves(trace);
    traits->routine = fir_like ? fuser->tune(fuser->arena, fuser->target, trace, &kernel->work) : NULL;
    if (traits->routine) {
        traits->obstacle = "runs as a tuned FIR";
        return;
    }
    traits->load.operations = traits->moves_only ? 0 : (double)trace_size(trace);
    bool short_moves = traits->moves_only && trace->push <= FREE_OPERATIONS;
    bool straight = (short_moves || !traits->moves_only) && straighten(fuser, kernel, trace, traits->load.cycles);
    traits->trace = straight || traits->moves_only ? trace : NULL;
}

static Traits filter_traits(Fuser *fuser, Stream *filter) {
    Kernel *kernel = filter->kernel;
    const Phase *work = &kernel->work;
    Traits traits = {.obstacle = filter_obstacle(filter), .peeks = work->peek > work->pop};
    traits.stateful = written_state(fuser->arena, kernel)->len > 0;
    traits.checked = may_fail_or_spin(&work->body);
    traits.live = kernel_is_live(kernel);
    traits.load = (Load){(double)work->pop, (double)work->push, INFINITY, block_cost(&work->body, 1).cycles, 0};
    if (filter->fusion && filter->fusion->branches)
        return traits;
    examine_trace(fuser, filter, &traits);
    traits.checked = !traits.moves_only && may_fail_or_spin(&work->body);
    traits.stateful = !traits.moves_only && written_state(fuser->arena, kernel)->len > 0;
    const Var *recurrent;
    traits.recurrent = traits.stateful && !find_inductions(fuser->arena, kernel, &recurrent);
    traits.load.cycles = block_cost(&work->body, 1).cycles;
    traits.load.state_cycles = traits.stateful ? traits.load.cycles : 0;
    if (!traits.obstacle) {
        traits.reads = cells_read(fuser->arena, kernel);
        traits.shape = kernel_shape(fuser->arena, kernel);
    }
    return traits;
}

static void add_load(Load *total, Load part, double times) {
    total->operations += part.operations * times;
    total->cycles += part.cycles * times;
    total->state_cycles += part.state_cycles * times;
}

Load load_in_series(Load a, Load b) {
    if (a.push == 0 || b.pop == 0 || a.push > 1e15 || b.pop > 1e15)
        return (Load){INFINITY, INFINITY, INFINITY, INFINITY, INFINITY};
    double common = (double)greatest_common_divisor((int64_t)a.push, (int64_t)b.pop);
    Load both = {.pop = a.pop * b.pop / common, .push = b.push * a.push / common};
    add_load(&both, a, b.pop / common);
    add_load(&both, b, a.push / common);
    return both;
}

static Load composite_load(Fuser *fuser, Stream *composite) {
    Arena *scratch = arena_new();
    Graph *graph = graph_flatten(scratch, composite);
    Load load = {0};
    if (!balance_graph(graph, NULL))
        load.pop = load.push = INFINITY;
    EACH_IN(Node, node, graph->nodes) {
        if (node->kind == NODE_FILTER)
            add_load(&load, traits_of(fuser, node->stream)->load, (double)node->steady);
    }
    load.pop += graph->input ? (double)graph->input->steady * composite->input.width : 0;
    load.push += graph->output ? (double)graph->output->steady * composite->output.width : 0;
    arena_free(scratch);
    return load;
}

static Traits composite_traits(Fuser *fuser, Stream *composite) {
    Traits traits = {.moves_only = composite->item_cells == 0, .stateful = composite->item_cells > 0};
    EACH_IN(Stream, child, composite->children) {
        const Traits *part = traits_of(fuser, child);
        if (part->obstacle && !traits.obstacle)
            traits.obstacle = child->children->len
                                  ? part->obstacle
                                  : arena_printf(fuser->arena, "holds '%s', which %s", child->name, part->obstacle);
        traits.stateful |= part->stateful;
        traits.checked |= part->checked;
        traits.live |= part->live;
        traits.peeks |= part->peeks;
        traits.moves_only &= part->moves_only;
    }
    if (!traits.obstacle)
        traits.load = composite_load(fuser, composite);
    return traits;
}

static Traits find_traits(Fuser *fuser, Stream *stream) {
    switch (stream->kind) {
    case STREAM_FILTER:
        return filter_traits(fuser, stream);
    case STREAM_ROUTINE:
        return (Traits){.obstacle = "runs as a tuned routine"};
    case STREAM_READER:
        return (Traits){.obstacle = "reads a file"};
    case STREAM_WRITER:
        return (Traits){.obstacle = stream->path ? "writes a file" : "prints"};
    default:
        return composite_traits(fuser, stream);
    }
}

const Traits *traits_of(Fuser *fuser, Stream *stream) {
    Traits *traits = g_hash_table_lookup(fuser->traits, stream);
    if (!traits) {
        Traits found = find_traits(fuser, stream);
        traits = CLONE(fuser->arena, Traits, &found);
        g_hash_table_insert(fuser->traits, stream, traits);
    }
    return traits;
}
