/* state.c: what a kernel carries from one firing to the next, or across a wait. */
#include "kernel/passes.h"
#include "kernel/walk.h"

bool stmt_is_increment(const Stmt *stmt, int64_t *amount) {
    const Expr *value = stmt->value;
    if (stmt->kind != STMT_ASSIGN || stmt->index || stmt->var->type != SCALAR_INT ||
        (value->op != OP_ADD && value->op != OP_SUB) || value->a->var != stmt->var || value->b->op != OP_CONSTANT)
        return false;
    *amount = (int64_t)(value->op == OP_ADD ? value->b->value : -value->b->value);
    return true;
}

static void note_written(void *written, Stmt *stmt) {
    if (stmt->kind == STMT_ASSIGN && stmt->var->storage == STORAGE_STATE)
        g_hash_table_add(written, stmt->var);
}

GPtrArray *written_state(Arena *arena, Kernel *kernel) {
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    walk_stmts(&kernel->work.body, note_written, written);
    GPtrArray *variables = kernel_variables(arena, kernel), *state = arena_list(arena);
    EACH_IN(Var, var, variables) {
        if (g_hash_table_contains(written, var))
            g_ptr_array_add(state, var);
    }
    return state;
}

/* The one statement that assigns `var`, if it runs once a firing; otherwise NULL. */
static const Stmt *only_assignment(const Kernel *kernel, const Var *var) {
    const Stmt *found = NULL;
    EACH_STMT(stmt, &kernel->work.body) {
        if (block_assigns(&stmt->body, var) || block_assigns(&stmt->otherwise, var) || (found && stmt->var == var))
            return NULL;
        found = stmt->var == var ? stmt : found;
    }
    return found;
}

bool counts_firings(const Kernel *kernel, const Var *var, int64_t *amount) {
    const Stmt *stmt = only_assignment(kernel, var);
    return stmt && stmt_is_increment(stmt, amount);
}

/* What is left of `budget` after the operations of `expr`. Negative if it reads what a firing may change, or if a check
 * may have to come before it. */
static int steady_within(const Expr *expr, bool index, int budget) {
    if (!expr || budget < 0)
        return budget;
    const Var *var = expr->var;
    const bool steady = !var || var->storage == STORAGE_LOCAL ||
                        (!index && (var->storage == STORAGE_OPEN || var->storage == STORAGE_TABLE));
    if (!steady || (expr->type == SCALAR_INT && (expr->op == OP_DIV || expr->op == OP_REM)))
        return -1;
    const Expr *operands[] = {expr->a, expr->b, expr->c};
    budget--;
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++)
        budget = steady_within(operands[i], index || var, budget);
    return budget;
}

bool expr_is_steady(const Expr *expr) {
    enum { MOST_OPERATIONS = 24 };
    return steady_within(expr, false, MOST_OPERATIONS) >= 0;
}

typedef struct {
    Arena *arena;
    int waits;        /* passed so far, in the order of the text */
    int *declared_at; /* by slot: `waits` at the declaration */
} Lifetimes;

static void keep_if_across_wait(Lifetimes *lifetimes, Var *var) {
    if (var && var->storage == STORAGE_LOCAL && lifetimes->declared_at[var->slot] != lifetimes->waits)
        var->storage = STORAGE_STATE;
}

static void note_load(void *lifetimes, const Expr *expr) {
    keep_if_across_wait(lifetimes, expr->var);
}

static void note_lifetimes(void *context, Stmt *stmt) {
    Lifetimes *lifetimes = context;
    const unsigned wait = KIND(STMT_AWAIT_INPUT) | KIND(STMT_AWAIT_ROOM);
    /* A wait's own operand is read again on resuming, and so is all that a loop around it reads. */
    if ((KIND(stmt->kind) & wait) || (stmt->kind == STMT_WHILE && block_find(&stmt->body, wait)))
        lifetimes->waits++;
    if (stmt->kind == STMT_DECLARE)
        lifetimes->declared_at[stmt->var->slot] = lifetimes->waits;
    walk_own_exprs(stmt, note_load, lifetimes);
    keep_if_across_wait(lifetimes, stmt->var);
}

static void assign_kept(void *context, Stmt *stmt) {
    Arena *arena = ((Lifetimes *)context)->arena;
    if (stmt->kind != STMT_DECLARE || stmt->var->storage != STORAGE_STATE)
        return;
    Var *var = stmt->var;
    const Expr *zero = expr_constant(arena, var->type, 0);
    if (var->length == 0) {
        stmt->kind = STMT_ASSIGN;
        stmt->value = stmt->value ? stmt->value : zero;
        return;
    }
    Var *cell = var_new(arena, "cell", SCALAR_INT, STORAGE_LOCAL, 0);
    Block clear = {0};
    block_assign(arena, &clear, stmt->loc, var, expr_load(arena, cell, NULL), zero);
    *stmt = (Stmt){.kind = STMT_IF, .next = stmt->next, .loc = stmt->loc, .value = expr_int(arena, 1)};
    block_repeat(arena, &stmt->body, stmt->loc, cell, var->length, clear);
}

static void fold_prework(Arena *arena, Kernel *kernel) {
    Var *started = var_new(arena, "started", SCALAR_INT, STORAGE_STATE, 0);
    Block body = {0};
    Stmt *choice = block_if(arena, &body, kernel->loc, expr_load(arena, started, NULL));
    choice->body = kernel->work.body;
    choice->otherwise = kernel->prework->body;
    block_assign(arena, &choice->otherwise, kernel->loc, started, NULL, expr_int(arena, 1));
    kernel->work.body = body;
    kernel->prework = NULL;
}

void make_resumable(Arena *arena, Kernel *kernel) {
    if (kernel->prework)
        fold_prework(arena, kernel);
    Lifetimes lifetimes = {arena, 0, NEW_ARRAY(arena, int, kernel_variables(arena, kernel)->len)};
    walk_stmts(&kernel->work.body, note_lifetimes, &lifetimes);
    walk_stmts(&kernel->work.body, assign_kept, &lifetimes);
}
