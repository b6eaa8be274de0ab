/* walk.h: visiting and copying code, for passes that care about a few kinds of node. */
#ifndef WEIR_KERNEL_WALK_H
#define WEIR_KERNEL_WALK_H

#include "kernel/kernel.h"

typedef void StmtVisitor(void *context, Stmt *stmt);
typedef void ExprVisitor(void *context, const Expr *expr);

/* Visits every statement, nested ones too, in order. */
void walk_stmts(const Block *block, StmtVisitor *visit, void *context);
/* Visits operands before the expression that uses them. `expr` may be NULL. */
void walk_expr(const Expr *expr, ExprVisitor *visit, void *context);
/* Visits the expressions of one statement, but not those of the statements in it. */
void walk_own_exprs(const Stmt *stmt, ExprVisitor *visit, void *context);
void walk_exprs(const Block *block, ExprVisitor *visit, void *context);

/* A set of statement kinds, as bits. */
#define KIND(kind) (1u << (kind))
#define EFFECT_KINDS                                                                                                   \
    (KIND(STMT_PRINT) | KIND(STMT_SEND) | KIND(STMT_CALL) | KIND(STMT_AWAIT_INPUT) | KIND(STMT_AWAIT_ROOM))

/* The first statement, nested or not, of one of `kinds`; or NULL. */
const Stmt *block_find(const Block *block, unsigned kinds);
/* Whether it has a loop that is not sure to end. */
bool block_may_spin(const Block *block);
bool block_assigns(const Block *block, const Var *var);
/* Statements and operations in it: a measure of the C that it makes. */
int64_t block_size(const Block *block);

/* How to change code while copying it. Each hook may be NULL. */
typedef struct Rewriter Rewriter;
struct Rewriter {
    Arena *arena;
    void *context;
    GHashTable *renamed; /* Var to Var. If not NULL, each declared local gets a fresh copy, entered here */
    /* Changes where a load or a store goes. The index has been rewritten already. */
    void (*place)(Rewriter *rewriter, Var **var, const Expr **index);
    /* Replaces an expression, whose operands have been rewritten already. */
    const Expr *(*expr)(Rewriter *rewriter, const Expr *expr);
};

const Expr *rewrite_expr(Rewriter *rewriter, const Expr *expr);
/* Rewrites the statement's own expressions and target in place, and leaves the statements in it alone. */
void rewrite_own(Rewriter *rewriter, Stmt *stmt);
Block rewrite_block(Rewriter *rewriter, const Block *block);
/* A copy with locals of its own. */
Block block_copy(Arena *arena, const Block *block);
/* `expr` with `value` in place of the scalar `var`. */
const Expr *expr_substitute(Arena *arena, const Expr *expr, const Var *var, const Expr *value);

#endif
