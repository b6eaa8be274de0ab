/* walk.c: visiting and copying code. */
#include "kernel/walk.h"

void walk_stmts(const Block *block, StmtVisitor *visit, void *context) {
    EACH_STMT(stmt, block) {
        visit(context, stmt);
        walk_stmts(&stmt->body, visit, context);
        walk_stmts(&stmt->otherwise, visit, context);
    }
}

void walk_expr(const Expr *expr, ExprVisitor *visit, void *context) {
    if (!expr)
        return;
    walk_expr(expr->a, visit, context);
    walk_expr(expr->b, visit, context);
    walk_expr(expr->c, visit, context);
    visit(context, expr);
}

void walk_own_exprs(const Stmt *stmt, ExprVisitor *visit, void *context) {
    walk_expr(stmt->index, visit, context);
    walk_expr(stmt->value, visit, context);
    walk_expr(stmt->mask, visit, context);
    for (int i = 0; i < stmt->part_count; i++)
        walk_expr(stmt->parts[i].value, visit, context);
}

void walk_exprs(const Block *block, ExprVisitor *visit, void *context) {
    EACH_STMT(stmt, block) {
        walk_own_exprs(stmt, visit, context);
        walk_exprs(&stmt->body, visit, context);
        walk_exprs(&stmt->otherwise, visit, context);
    }
}

const Stmt *block_find(const Block *block, unsigned kinds) {
    EACH_STMT(stmt, block) {
        const Stmt *found = KIND(stmt->kind) & kinds ? stmt : block_find(&stmt->body, kinds);
        found = found ? found : block_find(&stmt->otherwise, kinds);
        if (found)
            return found;
    }
    return NULL;
}

bool block_may_spin(const Block *block) {
    EACH_STMT(stmt, block) {
        if ((stmt->kind == STMT_WHILE && stmt->trips == 0) || block_may_spin(&stmt->body) ||
            block_may_spin(&stmt->otherwise))
            return true;
    }
    return false;
}

bool block_assigns(const Block *block, const Var *var) {
    EACH_STMT(stmt, block) {
        if ((stmt->kind == STMT_ASSIGN && stmt->var == var) || block_assigns(&stmt->body, var) ||
            block_assigns(&stmt->otherwise, var))
            return true;
    }
    return false;
}

static void count_operation(void *context, const Expr *expr) {
    *(int64_t *)context += expr->a != NULL;
}

static void count_stmt(void *context, Stmt *stmt) {
    *(int64_t *)context += stmt->kind != STMT_DECLARE;
    walk_own_exprs(stmt, count_operation, context);
}

int64_t block_size(const Block *block) {
    int64_t size = 0;
    walk_stmts(block, count_stmt, &size);
    return size;
}

static void rewrite_place(Rewriter *rewriter, Var **var, const Expr **index) {
    Var *renamed = rewriter->renamed ? g_hash_table_lookup(rewriter->renamed, *var) : NULL;
    if (renamed)
        *var = renamed;
    if (rewriter->place)
        rewriter->place(rewriter, var, index);
}

const Expr *rewrite_expr(Rewriter *rewriter, const Expr *expr) {
    if (!expr)
        return NULL;
    const Expr *a = rewrite_expr(rewriter, expr->a);
    const Expr *b = rewrite_expr(rewriter, expr->b);
    const Expr *c = rewrite_expr(rewriter, expr->c);
    Var *var = expr->var;
    if (expr->op == OP_LOAD)
        rewrite_place(rewriter, &var, &a);
    expr = var == expr->var ? expr_rebuild(rewriter->arena, expr, a, b, c) : expr_load(rewriter->arena, var, a);
    return rewriter->expr ? rewriter->expr(rewriter, expr) : expr;
}

void rewrite_own(Rewriter *rewriter, Stmt *stmt) {
    stmt->index = rewrite_expr(rewriter, stmt->index);
    stmt->value = rewrite_expr(rewriter, stmt->value);
    stmt->mask = rewrite_expr(rewriter, stmt->mask);
    if (stmt->part_count) {
        PrintPart *parts = arena_copy(rewriter->arena, stmt->parts, sizeof *parts * (size_t)stmt->part_count);
        for (int i = 0; i < stmt->part_count; i++)
            parts[i].value = rewrite_expr(rewriter, parts[i].value);
        stmt->parts = parts;
    }
    if (stmt->kind == STMT_DECLARE && rewriter->renamed)
        g_hash_table_insert(rewriter->renamed, stmt->var, CLONE(rewriter->arena, Var, stmt->var));
    if (stmt->var)
        rewrite_place(rewriter, &stmt->var, &stmt->index);
}

Block rewrite_block(Rewriter *rewriter, const Block *block) {
    Block copy = {0};
    EACH_STMT(original, block) {
        Stmt *stmt = CLONE(rewriter->arena, Stmt, original);
        rewrite_own(rewriter, stmt);
        stmt->body = rewrite_block(rewriter, &original->body);
        stmt->otherwise = rewrite_block(rewriter, &original->otherwise);
        block_append(&copy, stmt);
    }
    return copy;
}

Block block_copy(Arena *arena, const Block *block) {
    g_autoptr(GHashTable) renamed = g_hash_table_new(NULL, NULL);
    return rewrite_block(&(Rewriter){.arena = arena, .renamed = renamed}, block);
}

typedef struct {
    const Var *var;
    const Expr *value;
} Substitution;

static const Expr *substitute(Rewriter *rewriter, const Expr *expr) {
    const Substitution *substitution = rewriter->context;
    return expr->var == substitution->var ? substitution->value : expr;
}

const Expr *expr_substitute(Arena *arena, const Expr *expr, const Var *var, const Expr *value) {
    return rewrite_expr(&(Rewriter){.arena = arena, .context = &(Substitution){var, value}, .expr = substitute}, expr);
}
