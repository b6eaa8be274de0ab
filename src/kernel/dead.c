/* dead.c: removes code whose result nothing reads.
 *
 * It walks backward with the set of variables read later on. The set only grows, which is coarse but is enough for
 * what lowering leaves behind: unused pops, and the counters of checks that were proved. */
#include "kernel/passes.h"
#include "kernel/walk.h"

typedef struct {
    bool *live; /* by slot */
    bool grew;
} Liveness;

static void mark_live(Liveness *liveness, const Var *var) {
    if (var && !liveness->live[var->slot])
        liveness->live[var->slot] = liveness->grew = true;
}

static void mark_loaded(void *liveness, const Expr *expr) {
    mark_live(liveness, expr->var);
}

static bool is_needed(const Liveness *liveness, const Stmt *stmt);

static bool any_needed(const Liveness *liveness, const Block *block) {
    EACH_STMT(stmt, block) {
        if (is_needed(liveness, stmt))
            return true;
    }
    return false;
}

static bool is_needed(const Liveness *liveness, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_DECLARE:
    case STMT_ASSIGN:
        return stmt->var->storage != STORAGE_LOCAL || liveness->live[stmt->var->slot];
    case STMT_IF:
        return any_needed(liveness, &stmt->body) || any_needed(liveness, &stmt->otherwise);
    case STMT_WHILE:
        return stmt->trips == 0 || any_needed(liveness, &stmt->body);
    case STMT_CHECK:
        return !expr_is_constant(stmt->value, 1);
    default:
        return true;
    }
}

static void mark_operands(Liveness *liveness, const Stmt *stmt) {
    walk_own_exprs(stmt, mark_loaded, liveness);
    if (stmt->kind == STMT_SEND)
        mark_live(liveness, stmt->var);
}

static void mark_if_needed(void *liveness, Stmt *stmt) {
    if (is_needed(liveness, stmt))
        mark_operands(liveness, stmt);
}

/* A turn of a loop reads what the turn before it wrote. */
static void mark_loop(Liveness *liveness, const Stmt *loop) {
    do {
        liveness->grew = false;
        walk_stmts(&loop->body, mark_if_needed, liveness);
    } while (liveness->grew);
}

static void sweep_block(Liveness *liveness, Block *block) {
    Stmt *reversed = NULL;
    for (Stmt *stmt = block->first, *next; stmt; stmt = next) {
        next = stmt->next;
        stmt->next = reversed;
        reversed = stmt;
    }
    *block = (Block){0};
    for (Stmt *stmt = reversed, *next; stmt; stmt = next) {
        next = stmt->next;
        if (!is_needed(liveness, stmt))
            continue;
        if (stmt->kind == STMT_WHILE) {
            mark_operands(liveness, stmt);
            mark_loop(liveness, stmt);
        }
        sweep_block(liveness, &stmt->otherwise);
        sweep_block(liveness, &stmt->body);
        mark_operands(liveness, stmt);
        stmt->next = block->first;
        block->first = stmt;
        block->last = block->last ? block->last : stmt;
    }
}

void remove_dead_code(Arena *arena, Kernel *kernel) {
    Liveness liveness = {NEW_ARRAY(arena, bool, kernel_variables(arena, kernel)->len), false};
    GPtrArray *blocks = kernel_blocks(arena, kernel);
    EACH_IN(Block, block, blocks)
        sweep_block(&liveness, block);
}
