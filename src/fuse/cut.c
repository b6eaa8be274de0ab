/* cut.c: copies each stage's Values into a trace of its own. */
#include "fuse/cut.h"

static int id_of(const Expr *value) {
    return as_value(value)->id;
}

Cut cut_new(Arena *arena, const Trace *trace, int first, int last) {
    guint count = trace->values->len;
    return (Cut){trace,
                 trace_uses(trace),
                 first,
                 last,
                 NEW_ARRAY(arena, int, count),
                 NEW_ARRAY(arena, int, trace->updates->len),
                 NEW_ARRAY(arena, int, count)};
}

int cut_latest_operand(const Cut *cut, const Expr *value, int least) {
    const Expr *operands[] = {value->a, value->b, value->c};
    for (int i = 0; i < 3 && operands[i]; i++) {
        int other = cut->stages[id_of(operands[i])];
        least = least == ANY_STAGE ? other : other == ANY_STAGE ? least : MAX(least, other);
    }
    return least;
}

static void note_use(Cut *cut, const Expr *value, int stage) {
    if (value && stage != ANY_STAGE)
        cut->last_use[id_of(value)] = MAX(cut->last_use[id_of(value)], stage);
}

void cut_find_uses(Cut *cut) {
    const Trace *trace = cut->trace;
    EACH_IN(Value, value, trace->values) {
        const Expr *operands[] = {value->expr.a, value->expr.b, value->expr.c};
        for (int i = 0; i < 3 && cut->uses[value->id]; i++)
            note_use(cut, operands[i], cut->stages[value->id]);
    }
    for (guint i = 0; i < trace->updates->len; i++)
        note_use(cut, g_array_index(trace->updates, Update, i).value, cut->update_stages[i]);
    for (int64_t i = 0; i < trace->push; i++)
        note_use(cut, trace->outputs[i], cut->last);
}

GPtrArray *cut_crossing(Arena *arena, const Cut *cut, int stage) {
    GPtrArray *values = arena_list(arena);
    EACH_IN(Value, value, cut->trace->values) {
        if (cut->stages[value->id] <= stage && cut->last_use[value->id] > stage)
            g_ptr_array_add(values, value);
    }
    return values;
}

/* Doubles hold a mixture exactly. */
static ItemType tape_for(const GPtrArray *values) {
    Scalar cell = ((Expr *)values->pdata[0])->type;
    EACH_IN(Expr, value, values)
        cell = value->type == cell ? cell : SCALAR_DOUBLE;
    return (ItemType){scalar_name(cell), ITEM_NUMBER, cell, 1};
}

/* By Value id, its twin in `part`. `takes` is NULL for the part that reads the filter's own input. */
static const Expr **copy_stage(Arena *arena, const Cut *cut, int stage, Trace *part, Var *input,
                               const GPtrArray *takes) {
    const Expr **twins = NEW_ARRAY(arena, const Expr *, cut->trace->values->len);
    for (guint i = 0; takes && i < takes->len; i++) {
        const Expr *value = takes->pdata[i];
        twins[id_of(value)] = trace_intern(part, expr_convert(arena, value->type, trace_cell(part, input, i)));
    }
    EACH_IN(Value, value, cut->trace->values) {
        if (cut->uses[value->id] && (cut->stages[value->id] == stage || cut->stages[value->id] == ANY_STAGE))
            trace_adopt(part, value, twins);
    }
    return twins;
}

static Stream *empty_part(Arena *arena, const Stream *filter, const char *role, const GPtrArray *takes,
                          const GPtrArray *gives) {
    const Kernel *whole = filter->kernel;
    const char *name = arena_printf(arena, "%s (%s)", filter->name, role);
    Stream *part = stream_new(arena, STREAM_FILTER, name, filter->loc, takes ? tape_for(takes) : filter->input,
                              gives ? tape_for(gives) : filter->output);
    part->zone = filter->zone;
    Kernel *kernel = part->kernel = kernel_new(arena, filter->name, whole->loc);
    kernel->input = takes ? var_new(arena, "in", part->input.cell, STORAGE_INPUT, 0) : whole->input;
    kernel->output = gives ? var_new(arena, "out", part->output.cell, STORAGE_OUTPUT, 0) : whole->output;
    kernel->work.pop = takes ? takes->len : whole->work.pop;
    kernel->work.peek = takes ? takes->len : whole->work.peek;
    kernel->work.push = gives ? gives->len : whole->work.push;
    return part;
}

Stream *cut_stage(Arena *arena, const Stream *filter, const Cut *cut, int stage, const char *role) {
    const GPtrArray *takes = stage > cut->first ? cut_crossing(arena, cut, stage - 1) : NULL;
    const GPtrArray *gives = stage < cut->last ? cut_crossing(arena, cut, stage) : NULL;
    Stream *part = empty_part(arena, filter, role, takes, gives);
    Kernel *kernel = part->kernel;
    Trace *trace = trace_new(arena, kernel->work.push);
    const Expr **twins = copy_stage(arena, cut, stage, trace, kernel->input, takes);
    for (int64_t i = 0; i < trace->push; i++) {
        const Expr *value = twins[id_of(gives ? gives->pdata[i] : cut->trace->outputs[i])];
        trace->outputs[i] = trace_intern(trace, expr_convert(arena, kernel->output->type, value));
    }
    for (guint i = 0; i < cut->trace->updates->len; i++) {
        if (cut->update_stages[i] != stage)
            continue;
        Update update = g_array_index(cut->trace->updates, Update, i);
        update.value = twins[id_of(update.value)];
        g_array_append_val(trace->updates, update);
    }
    kernel->work.body = trace_to_block(arena, trace, kernel->output, filter->kernel->work.loc);
    return part;
}
