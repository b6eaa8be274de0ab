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
        if (var->type == SCALAR_INT && (var->length || var->origin || probe->position))
            return false;
        if (var->type == SCALAR_INT)
            probe->position = var;
        else if (var->length)
            g_ptr_array_add(probe->arrays, var);
    }
    return probe->position && probe->arrays->len;
}

static bool floats_ignore_ints(const Trace *trace) {
    EACH_IN(Value, value, trace->values) {
        const Expr *a = value->expr.a;
        if (value->expr.type != SCALAR_INT && a && a->type == SCALAR_INT && a->op != OP_CONSTANT)
            return false;
    }
    return true;
}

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

static const Piecewise *next_position(const Probe *probe, const Trace *trace, const Piecewise *functions) {
    for (guint i = 0; i < trace->updates->len; i++) {
        const Update *update = &g_array_index(trace->updates, Update, i);
        if (update->var == probe->position)
            return &functions[as_value(update->value)->id];
    }
    return NULL;
}

static GArray *rotations_for(const Probe *probe, const Trace *trace, int64_t positions) {
    const double start = var_initial(probe->position, 0);
    if (positions < 2 || start < 0 || start >= (double)positions)
        return NULL;
    const Piecewise *functions = piecewise_values(trace, probe->position, positions);
    const Piecewise *next = next_position(probe, trace, functions);
    if (!next || !turns_evenly(next, 1, positions))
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
            g_array_append_val(rotations, ((Rotation){array, strides[number] * value_at(next, 0) % array->length}));
        }
        if (strides[number] * positions % array->length || !turns_evenly(index, strides[number], array->length))
            return NULL;
    }
    return rotations;
}

GArray *ring_rotations(Algebra *algebra, Arena *arena, Kernel *kernel) {
    Probe probe = {.arena = arena, .arrays = arena_list(arena), .uses = arena_table(arena, NULL, NULL)};
    if (!find_state(&probe, kernel))
        return NULL;
    probe.unknowns = var_new(arena, "unknowns", SCALAR_DOUBLE, STORAGE_OPEN, INT32_MAX);
    probe.loads = var_new(arena, "loads", SCALAR_INT, STORAGE_LOCAL, 0);
    Kernel copy = *kernel;
    copy.work.body = (Block){0};
    block_declare(arena, &copy.work.body, kernel->loc, probe.loads, expr_int(arena, 0));
    block_splice(&copy.work.body, probe_block(&probe, &kernel->work.body));
    const Trace *trace = trace_with_checks(algebra, arena, &copy, &copy.work, false);
    if (!trace || !floats_ignore_ints(trace))
        return NULL;
    GArray *rotations = NULL;
    /* An item of the buffer is one cell, or two if it is complex. */
    for (guint i = 0; !rotations && i < 2 * MIN(probe.arrays->len, 2); i++)
        rotations = rotations_for(&probe, trace, ((Var *)probe.arrays->pdata[i / 2])->length / (1 + i % 2));
    return rotations;
}
