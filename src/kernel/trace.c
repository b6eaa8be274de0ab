/* trace.c: runs a firing on unknown input, and records the operations that the input takes part in. */
#include "kernel/trace.h"

#include <math.h>
#include <string.h>

typedef struct {
    Var *var;
    int cell;
    const Expr *before, *after;
} Change;

typedef struct {
    Trace *trace;
    Arena *scratch; /* for expressions on their way to being interned */
    const TraceOptions *options;
    const Expr ***cells; /* by slot, then by cell; NULL until it is assigned */
    GArray *changes;     /* Change: what to undo after an arm of an `if` */
    const Expr *path;    /* the condition under which the code at hand runs, or NULL for always */
    int64_t steps;
    bool failed;
} Tracer;

static guint hash_value(const void *key) {
    const Expr *expr = key;
    guint64 bits;
    memcpy(&bits, &expr->value, sizeof bits);
    guint64 words[] = {expr->op * 4u + expr->type, (guintptr)expr->a,   (guintptr)expr->b,
                       (guintptr)expr->c,          (guintptr)expr->var, bits ^ (bits >> 32)};
    guint64 hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = (hash ^ words[i]) * 0x9E3779B97F4A7C15u;
    return (guint)(hash >> 32);
}

static gboolean same_value(const void *left, const void *right) {
    const Expr *a = left, *b = right;
    bool same_number =
        (a->value == b->value && signbit(a->value) == signbit(b->value)) || (isnan(a->value) && isnan(b->value));
    return a->op == b->op && a->type == b->type && a->a == b->a && a->b == b->b && a->c == b->c && a->var == b->var &&
           same_number;
}

Trace *trace_new(Arena *arena, int64_t push) {
    Trace trace = {arena,
                   arena_list(arena),
                   arena_table(arena, hash_value, same_value),
                   NEW_ARRAY(arena, const Expr *, push),
                   push,
                   arena_array(arena, sizeof(Update)),
                   arena_array(arena, sizeof(Guard))};
    return CLONE(arena, Trace, &trace);
}

const Expr *trace_intern(Trace *trace, const Expr *expr) {
    const Expr *known = expr ? g_hash_table_lookup(trace->interned, expr) : NULL;
    if (known || !expr)
        return known;
    Value value = {.expr = *expr};
    value.expr.a = trace_intern(trace, expr->a);
    value.expr.b = trace_intern(trace, expr->b);
    value.expr.c = trace_intern(trace, expr->c);
    known = g_hash_table_lookup(trace->interned, &value.expr);
    if (known)
        return known;
    value.id = (int)trace->values->len;
    Value *stored = CLONE(trace->arena, Value, &value);
    g_ptr_array_add(trace->values, stored);
    g_hash_table_add(trace->interned, stored);
    return &stored->expr;
}

void trace_adopt(Trace *trace, const Value *value, const Expr **twins) {
    Expr copy = value->expr;
    copy.a = copy.a ? twins[as_value(copy.a)->id] : NULL;
    copy.b = copy.b ? twins[as_value(copy.b)->id] : NULL;
    copy.c = copy.c ? twins[as_value(copy.c)->id] : NULL;
    twins[value->id] = trace_intern(trace, &copy);
    as_value(twins[value->id])->name = value->name;
}

static const Expr *constant(Trace *trace, Scalar type, double value) {
    return trace_intern(trace, &(Expr){.op = OP_CONSTANT, .type = type, .value = value});
}

const Expr *trace_cell(Trace *trace, Var *var, int64_t cell) {
    bool array = var->length > 0 || var->storage >= STORAGE_INPUT;
    const Expr *index = array ? constant(trace, SCALAR_INT, (double)cell) : NULL;
    return trace_intern(trace, &(Expr){.op = OP_LOAD, .type = var->type, .var = var, .a = index});
}

static int cell_count(const Tracer *tracer, const Var *var) {
    return var->storage == STORAGE_OUTPUT ? (int)tracer->trace->push : var_cells(var);
}

/* The cell that `index` picks. Fails if that is not known. */
static int cell_at(Tracer *tracer, const Var *var, const Expr *index) {
    double cell = !index ? 0 : index->op == OP_CONSTANT ? index->value : -1;
    tracer->failed |= cell < 0 || cell >= cell_count(tracer, var);
    return tracer->failed ? 0 : (int)cell;
}

static const Expr *current(Tracer *tracer, Var *var, int cell) {
    if (tracer->cells[var->slot] && tracer->cells[var->slot][cell])
        return tracer->cells[var->slot][cell];
    double value = 0;
    const TraceOptions *options = tracer->options;
    if (var->storage == STORAGE_STATE &&
        !(options->known_state && options->known_state(options->context, var, cell, &value)))
        return trace_cell(tracer->trace, var, cell);
    return constant(tracer->trace, var->type, value);
}

static void assign(Tracer *tracer, Var *var, int cell, const Expr *value) {
    if (!tracer->cells[var->slot]) {
        tracer->steps -= cell_count(tracer, var) / 8;
        tracer->cells[var->slot] = NEW_ARRAY(tracer->scratch, const Expr *, MAX(cell_count(tracer, var), 1));
    }
    if (tracer->path) {
        Change change = {var, cell, current(tracer, var, cell), NULL};
        g_array_append_val(tracer->changes, change);
    }
    tracer->cells[var->slot][cell] = value;
    if (!as_value(value)->name && var->storage != STORAGE_OUTPUT && var->length == 0)
        as_value(value)->name = var->name;
}

static const Expr *select_value(Tracer *tracer, const Expr *condition, const Expr *yes, const Expr *no) {
    return yes == no ? yes : trace_intern(tracer->trace, expr_select(tracer->scratch, condition, yes, no));
}

static const Expr *load(Tracer *tracer, Var *var, const Expr *index) {
    if (var->storage == STORAGE_LOCAL || var->storage == STORAGE_STATE)
        return current(tracer, var, cell_at(tracer, var, index));
    /* The load will run even where the path is not taken, and the index may be wild there. */
    if (tracer->path && index && index->op != OP_CONSTANT)
        index = select_value(tracer, tracer->path, index, constant(tracer->trace, SCALAR_INT, 0));
    return trace_intern(tracer->trace, expr_load(tracer->scratch, var, index));
}

static const Expr *without_identity(Op op, const Expr *a, const Expr *b) {
    if (op == OP_ADD || op == OP_MUL) {
        double identity = op == OP_MUL;
        return expr_is_constant(a, identity) ? b : expr_is_constant(b, identity) ? a : NULL;
    }
    return (op == OP_SUB || op == OP_DIV) && expr_is_constant(b, op == OP_DIV) ? a : NULL;
}

static bool may_be_whole(Op op) {
    return op == OP_POW || op == OP_HYPOT || op == OP_LOG;
}

/* A vector function's last bits differ from libm's anyway. Any other quotient, such as log(x) / log(2), may be meant
 * to come out whole. */
static bool may_multiply_instead(const Expr *a, const Expr *divisor) {
    const Expr *function = a->op != OP_MUL ? a : a->b->op == OP_CONSTANT ? a->a : a->a->op == OP_CONSTANT ? a->b : a;
    return op_info(function->op)->class == CLASS_TRANSCENDENTAL && !may_be_whole(function->op) &&
           a->type == SCALAR_FLOAT && divisor->op == OP_CONSTANT && isnormal((float)(1 / divisor->value));
}

static const Expr *evaluate(Tracer *tracer, const Expr *expr) {
    if (!expr)
        return NULL;
    const Expr *a = evaluate(tracer, expr->a), *b = evaluate(tracer, expr->b), *c = evaluate(tracer, expr->c);
    if (expr->op == OP_LOAD)
        return load(tracer, expr->var, a);
    if (expr->op == OP_SELECT)
        return select_value(tracer, a, b, c);
    bool folds = b && a->op == OP_CONSTANT && b->op == OP_CONSTANT;
    if (folds)
        return constant(tracer->trace, expr->type, op_fold(expr->op, a->type, a->value, b->value));
    if (expr->op == OP_DIV && b && !tracer->options->exact && may_multiply_instead(a, b)) {
        const Expr *reciprocal = expr_constant(tracer->scratch, a->type, 1 / b->value);
        return trace_intern(tracer->trace, expr_binary(tracer->scratch, OP_MUL, a, reciprocal));
    }
    const Expr *same = b && !tracer->options->exact ? without_identity(expr->op, a, b) : NULL;
    return same ? same : trace_intern(tracer->trace, expr_rebuild(tracer->scratch, expr, a, b, c));
}

static void run_block(Tracer *tracer, const Block *block);

/* Runs an arm, undoes it, and returns the last value that it gave each cell. */
static GArray *run_arm(Tracer *tracer, const Block *arm, const Expr *condition) {
    const Expr *path = tracer->path;
    guint start = tracer->changes->len;
    tracer->path =
        trace_intern(tracer->trace, path ? expr_binary(tracer->scratch, OP_AND, path, condition) : condition);
    run_block(tracer, arm);
    tracer->path = path;
    GArray *results = g_array_new(FALSE, FALSE, sizeof(Change));
    for (guint i = start; i < tracer->changes->len; i++) {
        Change change = g_array_index(tracer->changes, Change, i);
        change.after = current(tracer, change.var, change.cell);
        g_array_append_val(results, change);
    }
    for (guint i = tracer->changes->len; i-- > start;) {
        const Change *change = &g_array_index(tracer->changes, Change, i);
        tracer->cells[change->var->slot][change->cell] = change->before;
    }
    g_array_set_size(tracer->changes, start);
    return results;
}

static void run_both_arms(Tracer *tracer, const Stmt *stmt, const Expr *condition) {
    g_autoptr(GArray) yes = run_arm(tracer, &stmt->body, condition);
    g_autoptr(GArray) no = run_arm(tracer, &stmt->otherwise, expr_unary(tracer->scratch, OP_NOT, condition));
    guint yes_count = yes->len;
    GArray *all = g_array_append_vals(yes, no->data, no->len);
    Change *changes = (Change *)(void *)all->data;
    tracer->steps -= all->len;
    /* Read every changed cell as the first arm left it, and then as the second did. */
    g_autofree const Expr **outcomes = g_new(const Expr *, 2 * (size_t)all->len);
    for (guint arm = 0; arm < 2; arm++) {
        guint start = arm ? yes_count : 0, end = arm ? all->len : yes_count;
        for (guint i = start; i < end; i++)
            tracer->cells[changes[i].var->slot][changes[i].cell] = changes[i].after;
        for (guint i = 0; i < all->len; i++)
            outcomes[2 * (size_t)i + arm] = current(tracer, changes[i].var, changes[i].cell);
        for (guint i = end; i-- > start;)
            tracer->cells[changes[i].var->slot][changes[i].cell] = changes[i].before;
    }
    for (size_t i = 0; i < all->len; i++)
        assign(tracer, changes[i].var, changes[i].cell,
               select_value(tracer, condition, outcomes[2 * i], outcomes[2 * i + 1]));
}

static void run_check(Tracer *tracer, const Stmt *stmt, const Expr *holds) {
    if (expr_is_constant(holds, 1))
        return;
    if (tracer->path)
        holds = expr_binary(tracer->scratch, OP_OR, expr_unary(tracer->scratch, OP_NOT, tracer->path), holds);
    Guard guard = {stmt, trace_intern(tracer->trace, holds), evaluate(tracer, stmt->index), 0};
    guard.position = (int)tracer->trace->values->len;
    g_array_append_val(tracer->trace->guards, guard);
}

static void run_declare(Tracer *tracer, const Stmt *stmt, const Expr *value) {
    Var *var = stmt->var;
    if (value)
        assign(tracer, var, 0, value);
    for (int i = 0; !value && tracer->cells[var->slot] && i < var_cells(var); i++, tracer->steps--)
        assign(tracer, var, i, constant(tracer->trace, var->type, 0));
}

static void run_stmt(Tracer *tracer, const Stmt *stmt) {
    const Expr *value = evaluate(tracer, stmt->value);
    switch (stmt->kind) {
    case STMT_DECLARE:
        run_declare(tracer, stmt, value);
        break;
    case STMT_ASSIGN:
        assign(tracer, stmt->var, cell_at(tracer, stmt->var, evaluate(tracer, stmt->index)), value);
        break;
    case STMT_IF:
        if (value->op == OP_CONSTANT)
            run_block(tracer, value->value != 0 ? &stmt->body : &stmt->otherwise);
        else
            run_both_arms(tracer, stmt, value);
        break;
    case STMT_WHILE:
        for (; expr_is_constant(value, 1) && !tracer->failed; value = evaluate(tracer, stmt->value)) {
            tracer->failed |= --tracer->steps < 0;
            run_block(tracer, &stmt->body);
        }
        tracer->failed |= !expr_is_constant(value, 0);
        break;
    case STMT_CHECK:
        run_check(tracer, stmt, value);
        break;
    default:
        tracer->failed = true;
    }
}

static void run_block(Tracer *tracer, const Block *block) {
    for (const Stmt *stmt = block->first; stmt && !tracer->failed; stmt = stmt->next) {
        tracer->failed |= --tracer->steps < 0;
        run_stmt(tracer, stmt);
    }
}

static void collect_results(Tracer *tracer, const GPtrArray *variables) {
    Trace *trace = tracer->trace;
    EACH_IN(Var, var, variables) {
        for (int i = 0; var->storage == STORAGE_OUTPUT && i < trace->push; i++)
            trace->outputs[i] = current(tracer, var, i);
        for (int i = 0; var->storage == STORAGE_STATE && tracer->cells[var->slot] && i < var_cells(var); i++) {
            Update update = {var, i, tracer->cells[var->slot][i]};
            if (update.value && update.value != trace_cell(trace, var, i))
                g_array_append_val(trace->updates, update);
        }
    }
}

Trace *trace_phase(Arena *arena, Kernel *kernel, const Phase *phase, const TraceOptions *options) {
    if (kernel_is_dynamic(kernel) || phase->push > options->steps)
        return NULL;
    Arena *scratch = arena_new();
    GPtrArray *variables = kernel_variables(scratch, kernel);
    Tracer tracer = {.trace = trace_new(arena, phase->push), .scratch = scratch, .options = options};
    tracer.cells = NEW_ARRAY(scratch, const Expr **, variables->len);
    tracer.changes = arena_array(scratch, sizeof(Change));
    tracer.steps = options->steps;
    run_block(&tracer, &phase->body);
    if (!tracer.failed)
        collect_results(&tracer, variables);
    arena_free(scratch);
    return tracer.failed ? NULL : tracer.trace;
}
