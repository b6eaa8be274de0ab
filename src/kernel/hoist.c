/* hoist.c: moves checks and waits out of the top of a loop, so that what is left can be vectorised. */
#include "kernel/passes.h"
#include "kernel/walk.h"

typedef struct {
    GHashTable *changed; /* Var: declared or assigned in the loop */
    bool varies;
} Loop;

static void note_change(void *loop, Stmt *stmt) {
    if (stmt->var)
        g_hash_table_add(((Loop *)loop)->changed, stmt->var);
}

static void note_varying(void *context, const Expr *expr) {
    Loop *loop = context;
    loop->varies |= expr->var && g_hash_table_contains(loop->changed, expr->var);
}

static bool is_invariant_check(Loop *loop, const Stmt *stmt) {
    loop->varies = false;
    walk_own_exprs(stmt, note_varying, loop);
    return stmt->kind == STMT_CHECK && !loop->varies;
}

static void count_assignment(void *context, Stmt *stmt) {
    const Stmt **step = context;
    if (*step && stmt != *step && stmt->var == (*step)->var)
        *step = NULL;
}

/* The counter of `for (...; counter < constant; counter++)`; otherwise NULL. */
static const Var *plain_counter(const Stmt *loop) {
    const Stmt *step = loop->body.last;
    const Expr *test = loop->value;
    int64_t amount;
    if (!step || !stmt_is_increment(step, &amount) || amount != 1 || test->op != OP_LT || test->a->var != step->var ||
        test->b->op != OP_CONSTANT)
        return NULL;
    walk_stmts(&loop->body, count_assignment, &step);
    return step ? step->var : NULL;
}

/* Whether `stmt` waits to peek at the counter plus a constant, in a loop that does nothing visible meanwhile. */
static bool is_growing_wait(const Kernel *kernel, const Loop *loop, const Stmt *stmt, const Var *counter) {
    const Expr *cells = stmt->value;
    if (stmt->kind != STMT_AWAIT_INPUT || !counter || !stmt->cannot_wrap)
        return false;
    bool grows = cells->op == OP_ADD && cells->a->var == counter && cells->b->op == OP_CONSTANT;
    bool later_effect = false;
    for (const Stmt *later = stmt->next; later; later = later->next)
        later_effect |= (later->kind != STMT_DECLARE && later->kind != STMT_ASSIGN);
    return grows && !later_effect && !g_hash_table_contains(loop->changed, kernel->popped) &&
           !g_hash_table_contains(loop->changed, kernel->pushed);
}

static void hoist_from(Arena *arena, const Kernel *kernel, Stmt *stmt, Block *before) {
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    Loop loop = {changed, false};
    walk_stmts(&stmt->body, note_change, &loop);
    const Var *counter = plain_counter(stmt);
    Block hoisted = {0}, kept = {0};
    bool at_top = true;
    for (Stmt *inner = stmt->body.first, *next; inner; inner = next) {
        next = inner->next;
        bool waits = at_top && is_growing_wait(kernel, &loop, inner, counter);
        if (waits)
            inner->value =
                expr_substitute(arena, inner->value, counter, expr_int(arena, (int64_t)stmt->value->b->value - 1));
        bool moves = waits || (at_top && is_invariant_check(&loop, inner));
        at_top &= moves || inner->kind == STMT_DECLARE;
        block_append(moves ? &hoisted : &kept, inner);
    }
    stmt->body = kept;
    if (hoisted.first)
        block_if(arena, before, stmt->loc, stmt->value)->body = hoisted;
}

static void hoist_within(Arena *arena, const Kernel *kernel, Block *block) {
    Block result = {0};
    for (Stmt *stmt = block->first, *next; stmt; stmt = next) {
        next = stmt->next;
        hoist_within(arena, kernel, &stmt->body);
        hoist_within(arena, kernel, &stmt->otherwise);
        if (stmt->kind == STMT_WHILE && !block_find(&stmt->body, KIND(STMT_WHILE) | KIND(STMT_CALL)))
            hoist_from(arena, kernel, stmt, &result);
        block_append(&result, stmt);
    }
    *block = result;
}

void hoist_checks_and_waits(Arena *arena, Kernel *kernel) {
    hoist_within(arena, kernel, &kernel->work.body);
}
