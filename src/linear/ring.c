/* ring.c: traces a firing from an unknown position, and checks that every index turns with the position.
 *
 * The tracer cannot follow an unknown index into state, so it is given a probe: a copy of the code in which each use
 * of an array is a check that shows its index, and each load gives a value that equals no other. */
#include "linear/ring.h"

#include "kernel/passes.h"
#include "kernel/walk.h"
#include "linear/extract.h"
#include "linear/piecewise.h"

typedef struct {
    Arena *arena;
    GPtrArray *arrays;
    Var *position;
    GPtrArray *followers;  /* Var: any other positions, each of which must keep its distance from the first */
    Var *unknowns, *loads; /* an OPEN array, and a count of the cells of it that have been used */
    Block *block;          /* gets the checks for the statement at hand */
    Loc loc;
    int64_t loads_here;
    GHashTable *uses; /* a check, to its array */
} Probe;

static void show_index(Probe *probe, Var *array, const Expr *index) {
    Stmt *check = block_add(probe->arena, probe->block, STMT_CHECK, probe->loc);
    check->value = expr_int(probe->arena, 0);
    check->index = index;
    g_hash_table_insert(probe->uses, check, array);
}

static const Expr *replace_load(Rewriter *rewriter, const Expr *expr) {
    Probe *probe = rewriter->context;
    if (expr->op != OP_LOAD || !g_ptr_array_find(probe->arrays, expr->var, NULL))
        return expr;
    Arena *arena = probe->arena;
    show_index(probe, expr->var, expr->a);
    const Expr *loads = expr_load(arena, probe->loads, NULL);
    const Expr *cell = expr_binary(arena, OP_ADD, loads, expr_int(arena, probe->loads_here++));
    return expr_convert(arena, expr->type, expr_load(arena, probe->unknowns, cell));
}

static Block probe_block(Probe *probe, const Block *block) {
    Arena *arena = probe->arena;
    Block result = {0};
    EACH_STMT(stmt, block) {
        Stmt *copy = CLONE(arena, Stmt, stmt);
        copy->next = NULL;
        probe->block = &result;
        probe->loc = stmt->loc;
        probe->loads_here = 0;
        rewrite_own(&(Rewriter){.arena = arena, .context = probe, .expr = replace_load}, copy);
        const Expr *loads =
            expr_scale_add(arena, expr_int(arena, probe->loads_here), 1, expr_load(arena, probe->loads, NULL));
        if (probe->loads_here)
            block_assign(arena, &result, stmt->loc, probe->loads, NULL, loads);
        if (copy->kind == STMT_ASSIGN && g_ptr_array_find(probe->arrays, copy->var, NULL)) {
            show_index(probe, copy->var, copy->index);
            block_let(arena, &result, stmt->loc, "stored", copy->value);
            continue;
        }
        copy->body = probe_block(probe, &stmt->body);
        copy->otherwise = probe_block(probe, &stmt->otherwise);
        block_append(&result, copy);
    }
    return result;
}

static bool find_state(Probe *probe, Kernel *kernel) {
    GPtrArray *written = written_state(probe->arena, kernel);
    EACH_IN(Var, var, written) {
        if (var->type == SCALAR_INT && (var->length || var->origin))
            return false;
        if (var->type == SCALAR_INT && probe->position)
            g_ptr_array_add(probe->followers, var);
        else if (var->type == SCALAR_INT)
            probe->position = var;
        else if (var->length)
            g_ptr_array_add(probe->arrays, var);
    }
    return probe->position && probe->arrays->len;
}

/* ---- What depends on the position ---- */

/* What becomes of a value when a period is added to the position. Each case includes those before it. */
typedef enum {
    IGNORES,
    REPEATS,
    CONGRUENT, /* it changes by a multiple of the period, even if ints wrap, provided that is a power of two */
    ARBITRARY,
} Dependence;

static Dependence dependence_of(const Dependence *known, const Expr *value) {
    return value ? known[as_value(value)->id] : IGNORES;
}

static Dependence from_operands(const Dependence *known, const Expr *expr, int64_t period) {
    const Dependence a = dependence_of(known, expr->a), b = dependence_of(known, expr->b);
    const Dependence most = MAX(MAX(a, b), dependence_of(known, expr->c));
    if (most != CONGRUENT || expr->op == OP_ADD || expr->op == OP_SUB || expr->op == OP_MUL || expr->op == OP_NEG)
        return most;
    const Expr *mask = expr->op == OP_BIT_AND && expr->b->op == OP_CONSTANT ? expr->b : NULL;
    return mask && mask->value >= 0 && mask->value < (double)period ? REPEATS : ARBITRARY;
}

/* By Value id. */
static const Dependence *dependences(const Probe *probe, const Trace *trace, int64_t period) {
    Dependence *known = NEW_ARRAY(probe->arena, Dependence, trace->values->len);
    EACH_IN(Value, value, trace->values)
        known[value->id] = value->expr.var == probe->position ? CONGRUENT : from_operands(known, &value->expr, period);
    return known;
}

static bool data_ignores_position(const Trace *trace, const Dependence *known) {
    bool ignores = true;
    EACH_IN(Value, value, trace->values)
        ignores &= value->expr.type == SCALAR_INT || known[value->id] == IGNORES;
    for (int64_t i = 0; i < trace->push; i++)
        ignores &= dependence_of(known, trace->outputs[i]) == IGNORES;
    return ignores;
}

/* Whether all that counts of the position, now and in later firings, is its remainder by `period`. */
static bool is_masked(const Trace *trace, const Dependence *known, const Expr *next, int64_t period) {
    bool masked = (period & (period - 1)) == 0 && dependence_of(known, next) == CONGRUENT;
    for (guint i = 0; i < trace->guards->len; i++) {
        const Guard *guard = &g_array_index(trace->guards, Guard, i);
        masked &= dependence_of(known, guard->holds) <= REPEATS && dependence_of(known, guard->shown) <= REPEATS;
    }
    return masked;
}

/* ---- Turning ---- */

static int64_t value_at(const Piecewise *function, int64_t x) {
    const Piece *piece = function->pieces;
    while (piece->last < x)
        piece++;
    return piece_at(piece, x);
}

/* Whether the function stays below `length`, and goes round it by `stride` at each step. */
static bool turns_evenly(const Piecewise *function, int64_t stride, int64_t length) {
    bool even = function->count > 0;
    for (int i = 0; even && i < function->count; i++) {
        const Piece *piece = &function->pieces[i];
        const int64_t first = piece_at(piece, piece->first), last = piece_at(piece, piece->last);
        even = MIN(first, last) >= 0 && MAX(first, last) < length &&
               (first - value_at(function, 0) - stride * piece->first) % length == 0 &&
               (piece->first == piece->last || (piece->slope - stride) % length == 0);
    }
    return even;
}

static bool always_holds(const Piecewise *function) {
    return function->count == 1 && function->pieces->slope == 0 && function->pieces->base != 0;
}

static const Expr *next_value(const Trace *trace, const Var *var) {
    for (guint i = 0; i < trace->updates->len; i++) {
        const Update *update = &g_array_index(trace->updates, Update, i);
        if (update->var == var)
            return update->value;
    }
    return NULL;
}

static int64_t wrapped(int64_t value, int64_t length) {
    return (value % length + length) % length;
}

static int64_t lead_of(const Probe *probe, const Var *follower, int64_t positions) {
    return wrapped((int64_t)(var_initial(follower, 0) - var_initial(probe->position, 0)), positions);
}

/* Where a position that stays below `positions` goes when the first one is at 0; or -1 if it does not turn evenly. */
static int64_t bounded_step(const Trace *trace, const Piecewise *functions, const Var *var, int64_t positions) {
    const Expr *value = next_value(trace, var);
    const Piecewise *next = value ? &functions[as_value(value)->id] : NULL;
    const double start = var_initial(var, 0);
    return next && start >= 0 && start < (double)positions && turns_evenly(next, 1, positions) ? value_at(next, 0) : -1;
}

/* How far round every position moves in a firing; or -1 if they do not all move alike from everywhere. */
static int64_t common_step(const Probe *probe, const Trace *trace, const Piecewise *functions, int64_t positions) {
    const Dependence *known = dependences(probe, trace, positions);
    const Expr *value = next_value(trace, probe->position);
    if (!value || !data_ignores_position(trace, known))
        return -1;
    const Piecewise *next = &functions[as_value(value)->id];
    if (!probe->followers->len && next->count == 1 && next->pieces->slope == 1 &&
        is_masked(trace, known, value, positions))
        return wrapped(next->pieces->base, positions);
    const int64_t step = bounded_step(trace, functions, probe->position, positions);
    EACH_IN(Var, var, probe->followers) {
        if (bounded_step(trace, functions, var, positions) != wrapped(lead_of(probe, var, positions) + step, positions))
            return -1;
    }
    return step;
}

static GArray *rotations_for(const Probe *probe, const Trace *trace, int64_t positions) {
    const Piecewise *functions = piecewise_values(trace, probe->position, positions);
    const int64_t step = common_step(probe, trace, functions, positions);
    if (step < 0)
        return NULL;
    GArray *rotations = arena_array(probe->arena, sizeof(Rotation));
    int64_t *strides = NEW_ARRAY(probe->arena, int64_t, probe->arrays->len);
    bool *seen = NEW_ARRAY(probe->arena, bool, probe->arrays->len);
    for (guint i = 0, number = 0; i < trace->guards->len; i++) {
        const Guard *guard = &g_array_index(trace->guards, Guard, i);
        Var *array = g_hash_table_lookup(probe->uses, guard->check);
        if (!array && always_holds(&functions[as_value(guard->holds)->id]))
            continue;
        const Piecewise *index = array ? &functions[as_value(guard->shown)->id] : NULL;
        if (!index || index->count == 0 || !expr_is_constant(guard->holds, 0))
            return NULL;
        g_ptr_array_find(probe->arrays, array, &number);
        if (!seen[number]) {
            seen[number] = true;
            strides[number] = (value_at(index, 1) - value_at(index, 0) + array->length) % array->length;
            g_array_append_val(rotations, ((Rotation){array, strides[number] * step % array->length}));
        }
        if (strides[number] * positions % array->length || !turns_evenly(index, strides[number], array->length))
            return NULL;
    }
    return rotations;
}

/* The firing starts by putting each follower at its distance from the position, so that there is one unknown. */
static const Trace *trace_probe(Algebra *algebra, Probe *probe, const Kernel *kernel, int64_t positions) {
    Arena *arena = probe->arena;
    Kernel copy = *kernel;
    copy.work.body = (Block){0};
    block_declare(arena, &copy.work.body, kernel->loc, probe->loads, expr_int(arena, 0));
    EACH_IN(Var, var, probe->followers) {
        const Expr *lead = expr_int(arena, lead_of(probe, var, positions));
        const Expr *ahead = expr_binary(arena, OP_ADD, expr_load(arena, probe->position, NULL), lead);
        block_assign(arena, &copy.work.body, kernel->loc, var, NULL,
                     expr_binary(arena, OP_REM, ahead, expr_int(arena, positions)));
    }
    block_splice(&copy.work.body, probe_block(probe, &kernel->work.body));
    return trace_with_checks(algebra, arena, &copy, &copy.work, false);
}

GArray *ring_rotations(Algebra *algebra, Arena *arena, Kernel *kernel) {
    Probe probe = {.arena = arena,
                   .arrays = arena_list(arena),
                   .followers = arena_list(arena),
                   .uses = arena_table(arena, NULL, NULL)};
    if (!find_state(&probe, kernel))
        return NULL;
    probe.unknowns = var_new(arena, "unknowns", SCALAR_DOUBLE, STORAGE_OPEN, INT32_MAX);
    probe.loads = var_new(arena, "loads", SCALAR_INT, STORAGE_LOCAL, 0);
    const Trace *trace = NULL;
    GArray *rotations = NULL;
    /* An item of the buffer is one cell, or two if it is complex. */
    for (guint i = 0; !rotations && i < 2 * MIN(probe.arrays->len, 2); i++) {
        const int64_t positions = ((Var *)probe.arrays->pdata[i / 2])->length / (1 + i % 2);
        if (positions < 2)
            continue;
        if (!trace || probe.followers->len)
            trace = trace_probe(algebra, &probe, kernel, positions);
        if (!trace)
            return NULL;
        rotations = rotations_for(&probe, trace, positions);
    }
    return rotations;
}
