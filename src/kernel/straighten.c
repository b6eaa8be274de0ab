/* straighten.c: turns a trace back into code, which has no loops and no arrays of its own.
 *
 * Operations keep the order of the source, as that is the order that its author found to need few values at once. */
#include "kernel/trace.h"

#include "kernel/passes.h"

enum { MAX_NESTING = 4 };

static void use(int *uses, const Expr *value) {
    if (value)
        uses[as_value(value)->id]++;
}

int *trace_uses(const Trace *trace) {
    int *uses = NEW_ARRAY(trace->arena, int, trace->values->len);
    for (int64_t i = 0; i < trace->push; i++)
        use(uses, trace->outputs[i]);
    for (guint i = 0; i < trace->updates->len; i++)
        use(uses, g_array_index(trace->updates, Update, i).value);
    for (guint i = 0; i < trace->guards->len; i++) {
        use(uses, g_array_index(trace->guards, Guard, i).holds);
        use(uses, g_array_index(trace->guards, Guard, i).shown);
    }
    for (guint i = trace->values->len; i-- > 0;) {
        const Expr *expr = trace->values->pdata[i];
        const Expr *operands[] = {expr->a, expr->b, expr->c};
        for (int j = 0; j < 3 && uses[i]; j++)
            use(uses, operands[j]);
    }
    return uses;
}

static bool is_leaf(const Expr *expr) {
    return !expr->a || (expr->op == OP_LOAD && expr->a->op == OP_CONSTANT);
}

int64_t trace_size(const Trace *trace) {
    const int *uses = trace_uses(trace);
    int64_t size = trace->push + trace->updates->len + trace->guards->len;
    EACH_IN(Value, value, trace->values)
        size += uses[value->id] && !is_leaf(&value->expr);
    return size;
}

int64_t value_input_cell(const Expr *value) {
    bool copies = value->op == OP_LOAD && value->var->storage == STORAGE_INPUT && value->a->op == OP_CONSTANT;
    return copies ? (int64_t)value->a->value : -1;
}

typedef struct {
    Arena *arena;
    const Trace *trace;
    Loc loc;
    Block block;
    const Expr **code; /* by id: the expression that gives the Value */
    int *nesting;      /* by id */
} Writer;

static const Expr *code_of(const Writer *writer, const Expr *value) {
    return value ? writer->code[as_value(value)->id] : NULL;
}

static int nesting_of(const Writer *writer, const Expr *value) {
    return value ? writer->nesting[as_value(value)->id] : 0;
}

static void write_value(Writer *writer, const Value *value, int uses) {
    Expr *code = CLONE(writer->arena, Expr, &value->expr);
    int nesting = 1 + MAX(nesting_of(writer, code->a), MAX(nesting_of(writer, code->b), nesting_of(writer, code->c)));
    bool leaf = is_leaf(code);
    code->a = code_of(writer, code->a);
    code->b = code_of(writer, code->b);
    code->c = code_of(writer, code->c);
    /* A product stays with the sum that uses it, so that the C compiler can fuse the two. */
    bool deep = (nesting >= MAX_NESTING && code->op != OP_MUL) || nesting > MAX_NESTING;
    /* Tapes may share an array once filters are fused, so a cell is loaded once and not again after each store. */
    bool named = leaf ? uses > 1 && value_input_cell(&value->expr) >= 0 : uses > 1 || deep;
    writer->code[value->id] =
        named ? block_let(writer->arena, &writer->block, writer->loc, value->name ? value->name : "t", code) : code;
    writer->nesting[value->id] = named || leaf ? 0 : nesting;
}

/* Writes the guards from number `next` on that come before `position`, and returns the new `next`. */
static guint write_guards(Writer *writer, guint next, int position) {
    for (; next < writer->trace->guards->len; next++) {
        const Guard *guard = &g_array_index(writer->trace->guards, Guard, next);
        if (guard->position > position)
            break;
        Stmt *check = block_add(writer->arena, &writer->block, STMT_CHECK, guard->check->loc);
        check->message = guard->check->message;
        check->value = code_of(writer, guard->holds);
        check->index = code_of(writer, guard->shown);
    }
    return next;
}

static bool only_counts(const Update *update) {
    const Expr *value = update->value;
    return update->var->length == 0 && update->var->type == SCALAR_INT &&
           (value->op == OP_ADD || value->op == OP_SUB) && value->a->var == update->var && expr_is_steady(value->b);
}

/* Every new value is found before any is stored, as each may read the old value of another. */
static void write_updates(Writer *writer) {
    Arena *arena = writer->arena;
    Block stores = {0};
    for (guint i = 0; i < writer->trace->updates->len; i++) {
        const Update *update = &g_array_index(writer->trace->updates, Update, i);
        const Expr *code = only_counts(update) ? update->value : code_of(writer, update->value);
        bool settled = code->op == OP_CONSTANT || (code->op == OP_LOAD && code->var->storage == STORAGE_LOCAL);
        if (!settled && !only_counts(update))
            code =
                block_let(arena, &writer->block, writer->loc, arena_printf(arena, "new_%s", update->var->name), code);
        block_assign(arena, &stores, writer->loc, update->var,
                     update->var->length ? expr_int(arena, update->cell) : NULL, code);
    }
    block_splice(&writer->block, stores);
}

Block trace_to_block(Arena *arena, const Trace *trace, Var *output, Loc loc) {
    guint count = trace->values->len;
    Writer writer = {arena, trace, loc, {0}, NEW_ARRAY(arena, const Expr *, count), NEW_ARRAY(arena, int, count)};
    const int *uses = trace_uses(trace);
    /* For each Value, a chain through the output cells that take it. Cells are numbered from 1 here. */
    int64_t *first_cell = NEW_ARRAY(arena, int64_t, count), *next_cell = NEW_ARRAY(arena, int64_t, trace->push + 1);
    for (int64_t cell = trace->push; cell > 0; cell--) {
        int id = as_value(trace->outputs[cell - 1])->id;
        next_cell[cell] = first_cell[id];
        first_cell[id] = cell;
    }
    guint guard = 0;
    EACH_IN(Value, value, trace->values) {
        guard = write_guards(&writer, guard, value->id);
        if (uses[value->id])
            write_value(&writer, value, uses[value->id]);
        for (int64_t cell = first_cell[value->id]; cell; cell = next_cell[cell])
            block_assign(arena, &writer.block, loc, output, expr_int(arena, cell - 1), writer.code[value->id]);
    }
    write_guards(&writer, guard, (int)count);
    write_updates(&writer);
    return writer.block;
}
