/* prepare.c: what is done to each filter on its own, before any is fused. */
#include "plan/steps.h"

#include "kernel/passes.h"
#include "kernel/trace.h"
#include "kernel/walk.h"

enum { PROOF_EFFORT = 60 * 1000 * 1000, TRACE_EFFORT = 4 * 1000 * 1000, PREWORK_STEPS = 4 * 1000 * 1000 };

typedef struct {
    Arena *arena;
    Diags *diags;
    const Target *target;
    int64_t effort, trace_effort;
    bool sound;
} Preparer;

static void prepare_kernel(void *context, Stream *stream) {
    Preparer *p = context;
    Kernel *kernel = stream->kernel;
    if (!kernel || !p->sound)
        return;
    if (!kernel_is_dynamic(kernel))
        sink_tape_counters(p->arena, kernel);
    p->sound = prove_kernel(p->arena, p->diags, kernel, p->target->optimise, &p->effort);
    if (p->target->optimise) {
        remove_dead_code(p->arena, kernel);
        localise_scratch_state(p->arena, kernel, &p->trace_effort);
        /* Where it waits decides which of its statements see a change. */
        if (!kernel_is_dynamic(kernel) || !kernel_is_live(kernel))
            hoist_checks_and_waits(p->arena, kernel);
    }
    if (kernel_is_dynamic(kernel))
        make_resumable(p->arena, kernel);
}

bool prepare_kernels(Arena *arena, Diags *diags, const Target *target, Stream *top) {
    Preparer preparer = {arena, diags, target, PROOF_EFFORT, TRACE_EFFORT, true};
    stream_walk(top, prepare_kernel, &preparer);
    return preparer.sound;
}

static bool is_plain(const Kernel *kernel) {
    return !kernel_is_dynamic(kernel) && kernel->handlers->len == 0 && kernel->sends->len == 0;
}

/* The `print` of a filter that does nothing but print each number that it pops; otherwise NULL. */
static const Stmt *only_print(const Stream *filter) {
    const Kernel *kernel = filter->kernel;
    if (!is_plain(kernel) || kernel->prework || kernel->output || kernel->work.pop != 1 || kernel->work.peek != 1)
        return NULL;
    const Var *copy = NULL;
    EACH_STMT(stmt, &kernel->work.body) {
        const Expr *value = stmt->kind == STMT_PRINT && stmt->part_count == 1 ? stmt->parts->value : stmt->value;
        if (!value || (value_input_cell(value) != 0 && !(copy && value->var == copy)))
            return NULL;
        if (stmt->kind != STMT_DECLARE) {
            bool boolean = filter->input.kind == ITEM_BOOLEAN;
            return stmt->kind == STMT_PRINT && !stmt->next && (stmt->parts->kind == PRINT_BOOLEAN) == boolean ? stmt
                                                                                                              : NULL;
        }
        copy = stmt->var;
    }
    return NULL;
}

static Stream *as_print_port(Arena *arena, const Stream *filter, const Stmt *print) {
    Stream *port = stream_new(arena, STREAM_WRITER, filter->name, filter->loc, filter->input, filter->output);
    port->newline = print->newline;
    return port;
}

/* The wire that holds what `prework` pushes, if that is all that it does; otherwise NULL. */
static Stream *prework_as_wire(Arena *arena, const Stream *filter) {
    Kernel *kernel = filter->kernel;
    if (!is_plain(kernel) || !kernel->prework || kernel->prework->peek > 0)
        return NULL;
    Arena *scratch = arena_new();
    const Trace *trace =
        trace_phase(scratch, kernel, kernel->prework, &(TraceOptions){.steps = PREWORK_STEPS, .exact = true});
    bool constant = trace && trace->updates->len == 0 && trace->guards->len == 0 && trace->push > 0;
    double *items = constant ? NEW_ARRAY(arena, double, trace->push) : NULL;
    for (int64_t i = 0; constant && i < trace->push; i++) {
        constant = trace->outputs[i]->op == OP_CONSTANT;
        items[i] = trace->outputs[i]->value;
    }
    arena_free(scratch);
    if (!constant)
        return NULL;
    Stream *wire = stream_new(arena, STREAM_WIRE, filter->name, filter->loc, filter->output, filter->output);
    wire->items = items;
    wire->item_cells = kernel->prework->push;
    return wire;
}

static Stream *simplify_filter(Arena *arena, Stream *filter) {
    const Stmt *print = only_print(filter);
    if (print)
        return as_print_port(arena, filter, print);
    Stream *wire = prework_as_wire(arena, filter);
    if (!wire)
        return filter;
    Stream *steady = CLONE(arena, Stream, filter);
    steady->kernel = CLONE(arena, Kernel, filter->kernel);
    steady->kernel->prework = NULL;
    GPtrArray *both = arena_list(arena);
    g_ptr_array_add(both, steady);
    g_ptr_array_add(both, wire);
    return stream_pipeline(arena, both, 0, 2);
}

Stream *simplify_stream(Arena *arena, Stream *stream) {
    if (stream->kind == STREAM_FILTER)
        return simplify_filter(arena, stream);
    Stream *copy = CLONE(arena, Stream, stream);
    copy->children = arena_list(arena);
    EACH_IN(Stream, child, stream->children)
        g_ptr_array_add(copy->children, simplify_stream(arena, child));
    return copy;
}
