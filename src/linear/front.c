/* front.c: cuts a trace where its linear values meet the others. What crosses the cut goes on a tape. */
#include "linear/front.h"

#include "kernel/passes.h"
#include "linear/affine.h"
#include "linear/cancel.h"
#include "linear/extract.h"

enum { MOST_PASSES = 8, LEAST_OPERATIONS = 8, MOST_CROSSING = 64, MOST_BACK_OPERATIONS = 1000 };

typedef struct {
    FrontKind kind;
    Trace *trace;
    bool *linear, *tainted; /* by id. A load of state is tainted if its next value is not linear */
    GPtrArray *crossing;    /* Value */
} Cut;

static bool is_linear(const Cut *cut, const Expr *value) {
    return cut->linear[as_value(value)->id];
}

static void mark_linear(Cut *cut) {
    EACH_IN(Value, value, cut->trace->values) {
        const Expr *expr = &value->expr;
        Share shares[2];
        const int count = affine_shares(expr, shares);
        const bool is_state = expr->op == OP_LOAD && expr->var->storage == STORAGE_STATE && !cut->tainted[value->id];
        bool linear = count > 0 || is_state || expr->op == OP_CONSTANT || value_input_cell(expr) >= 0;
        for (int i = 0; i < count; i++)
            linear &=
                is_linear(cut, shares[i].operand) && (cut->kind == FRONT_SUMS || is_power_of_two(shares[i].weight));
        cut->linear[value->id] = linear && expr->type == SCALAR_FLOAT;
    }
}

static const Expr *load_of(Trace *trace, const Update *update) {
    return trace_cell(trace, update->var, update->cell);
}

/* An array goes whole to one side. */
static bool taint(Cut *cut, const Var *var) {
    bool changed = false;
    EACH_IN(Value, value, cut->trace->values) {
        changed |= value->expr.var == var && cut->linear[value->id];
        cut->tainted[value->id] |= value->expr.var == var;
        cut->linear[value->id] &= value->expr.var != var;
    }
    return changed;
}

static bool settle_states(Cut *cut) {
    const GArray *updates = cut->trace->updates;
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        mark_linear(cut);
        bool changed = false;
        for (guint i = 0; i < updates->len; i++) {
            const Update *update = &g_array_index(updates, Update, i);
            if (!is_linear(cut, update->value) && is_linear(cut, load_of(cut->trace, update)))
                changed |= taint(cut, update->var);
        }
        if (!changed)
            return true;
    }
    return false;
}

/* The trace with only the updates of one side. */
static Trace one_side(const Cut *cut, Arena *arena, bool linear) {
    Trace side = *cut->trace;
    side.updates = arena_array(arena, sizeof(Update));
    for (guint i = 0; i < cut->trace->updates->len; i++) {
        const Update *update = &g_array_index(cut->trace->updates, Update, i);
        if (is_linear(cut, load_of(cut->trace, update)) == linear)
            g_array_append_val(side.updates, *update);
    }
    return side;
}

/* By id: whether the back of the filter uses it. NULL if that reads the tape itself. */
static const bool *find_crossing(Cut *cut, const Trace *back) {
    bool *used = NEW_ARRAY(back->arena, bool, back->values->len);
    for (int64_t i = 0; i < back->push; i++)
        used[as_value(back->outputs[i])->id] = true;
    for (guint i = 0; i < back->updates->len; i++)
        used[as_value(g_array_index(back->updates, Update, i).value)->id] = true;
    for (guint id = back->values->len; id-- > 0;) {
        const Expr *expr = back->values->pdata[id], *operands[] = {expr->a, expr->b, expr->c};
        if (used[id] && cut->linear[id] && expr->op != OP_CONSTANT)
            g_ptr_array_insert(cut->crossing, 0, as_value(expr));
        if (cut->crossing->len > MOST_CROSSING ||
            (used[id] && !cut->linear[id] && expr->var && expr->var->storage == STORAGE_INPUT))
            return NULL;
        for (int i = 0; i < 3 && operands[i] && used[id] && !cut->linear[id]; i++)
            used[as_value(operands[i])->id] = true;
    }
    return used;
}

static const Expr *moved(const Expr *const *copies, const Expr *value) {
    return value ? copies[as_value(value)->id] : NULL;
}

static Trace *back_trace(const Cut *cut, Arena *arena, const Trace *back, const bool *used, Var *input) {
    Trace *trace = trace_new(arena, back->push);
    const Expr **copies = NEW_ARRAY(back->arena, const Expr *, back->values->len);
    for (guint i = 0; i < cut->crossing->len; i++)
        copies[((Value *)cut->crossing->pdata[i])->id] = trace_cell(trace, input, i);
    EACH_IN(Value, value, back->values) {
        if (used[value->id] && !copies[value->id])
            trace_adopt(trace, value, copies);
    }
    for (int64_t i = 0; i < back->push; i++)
        trace->outputs[i] = moved(copies, back->outputs[i]);
    for (guint i = 0; i < back->updates->len; i++) {
        Update update = g_array_index(back->updates, Update, i);
        update.value = moved(copies, update.value);
        g_array_append_val(trace->updates, update);
    }
    return trace;
}

static Stream *half_of(Arena *arena, const Stream *filter, ItemType input, ItemType output, Phase work) {
    Stream *half = stream_new(arena, STREAM_FILTER, filter->name, filter->loc, input, output);
    half->kernel = CLONE(arena, Kernel, filter->kernel);
    half->kernel->work = work;
    return half;
}

static bool is_worth_having(const Cut *cut, const Trace *front) {
    bool subtracts = false;
    EACH_IN(Value, value, cut->crossing)
        subtracts |= value->expr.op == OP_SUB || value->expr.op == OP_ADD;
    return cut->kind == FRONT_DIFFERENCES ? subtracts
                                          : front->push && trace_size(front) >= LEAST_OPERATIONS * front->push;
}

static Stream *split_trace(Cut *cut, Arena *arena, const Stream *filter) {
    static const ItemType floats = {"float", ITEM_NUMBER, SCALAR_FLOAT, 1};
    Trace front = one_side(cut, cut->trace->arena, true), back = one_side(cut, cut->trace->arena, false);
    const bool *used = find_crossing(cut, &back);
    front.outputs = (const Expr **)cut->crossing->pdata;
    front.push = cut->crossing->len;
    if (!used || !is_worth_having(cut, &front))
        return NULL;
    Var *input = var_new(arena, "in", SCALAR_FLOAT, STORAGE_INPUT, 0);
    const Trace *rest = back_trace(cut, arena, &back, used, input);
    if (trace_size(rest) > MOST_BACK_OPERATIONS)
        return NULL;
    const Phase *work = &filter->kernel->work;
    Stream *sums = half_of(arena, filter, filter->input, floats,
                           (Phase){work->loc, work->pop, work->peek, front.push, .body = {0}});
    Stream *other = half_of(arena, filter, floats, filter->output,
                            (Phase){work->loc, front.push, front.push, work->push, .body = {0}});
    sums->name = sums->kernel->name = arena_printf(arena, "front of %s", filter->name);
    sums->kernel->output = var_new(arena, "out", SCALAR_FLOAT, STORAGE_OUTPUT, 0);
    sums->kernel->work.body = trace_to_block(arena, &front, sums->kernel->output, work->loc);
    other->kernel->input = input;
    other->kernel->work.body = trace_to_block(arena, rest, other->kernel->output, work->loc);
    GPtrArray *both = arena_list(arena);
    g_ptr_array_add(both, sums);
    g_ptr_array_add(both, other);
    return stream_pipeline(arena, both, 0, 2);
}

static Stream *split_firing(Arena *arena, const Stream *filter, FrontKind kind, Trace *trace) {
    Cut cut = {kind, trace, NEW_ARRAY(trace->arena, bool, trace->values->len),
               NEW_ARRAY(trace->arena, bool, trace->values->len), arena_list(trace->arena)};
    return settle_states(&cut) ? split_trace(&cut, arena, filter) : NULL;
}

/* Shifting a buffer is far slower than going round it, so every buffer must end up as the taps of the front. */
static Stream *split_rings(Algebra *algebra, Arena *arena, Arena *scratch, const Stream *filter) {
    Trace *trace = trace_without_rings(algebra, scratch, filter->kernel);
    Stream *halves = trace ? split_firing(arena, filter, FRONT_SUMS, trace) : NULL;
    if (!halves)
        return NULL;
    GPtrArray *written = written_state(scratch, stream_child(halves, 1)->kernel);
    EACH_IN(Var, var, written) {
        if (var->length)
            return NULL;
    }
    const Linear *front = extract_filter(algebra, stream_child(halves, 0)).system;
    return front && front->states == 0 ? halves : NULL;
}

Stream *split_linear_front(Algebra *algebra, Arena *arena, const Stream *filter, FrontKind kind) {
    Kernel *kernel = filter->kernel;
    if (filter->input.cell != SCALAR_FLOAT || kernel->prework || kernel->work.pop == 0 || kernel->work.push == 0)
        return NULL;
    Arena *scratch = arena_new();
    Trace *trace = trace_filter(algebra, scratch, kernel, &kernel->work, false);
    Stream *halves = trace                ? split_firing(arena, filter, kind, trace)
                     : kind == FRONT_SUMS ? split_rings(algebra, arena, scratch, filter)
                                          : NULL;
    arena_free(scratch);
    return halves;
}
