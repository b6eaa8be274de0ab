/* verify.c: checks the rules of the kernel IR, so that a faulty pass is caught where it went wrong. */
#include "kernel/walk.h"

typedef struct {
    Arena *arena;
    const Kernel *kernel;
    GHashTable *in_scope, *declared;
    const char *fault;
} Verifier;

static void require(Verifier *verifier, bool holds, const char *rule, const Var *var) {
    if (!holds && !verifier->fault)
        verifier->fault =
            arena_printf(verifier->arena, "%s: %s: %s", verifier->kernel->name, rule, var ? var->name : "");
}

static void verify_place(Verifier *verifier, const Var *var, const Expr *index) {
    bool array = var->length > 0 || var->storage >= STORAGE_INPUT;
    require(verifier, array == (index != NULL), "arrays, and only arrays, take an index", var);
    require(verifier, !index || index->type == SCALAR_INT, "an index is an int", var);
    require(verifier, var->storage != STORAGE_LOCAL || g_hash_table_contains(verifier->in_scope, var),
            "a local is used outside its scope", var);
    require(verifier, var->storage != STORAGE_INPUT || var == verifier->kernel->input, "another kernel's tape", var);
    require(verifier, var->storage != STORAGE_OUTPUT || var == verifier->kernel->output, "another kernel's tape", var);
}

static void verify_expr(void *context, const Expr *expr) {
    Verifier *verifier = context;
    OpClass class = op_info(expr->op)->class;
    if (expr->var)
        verify_place(verifier, expr->var, expr->a);
    if (class == CLASS_FUNCTION || class == CLASS_TRANSCENDENTAL)
        require(verifier, expr->type != SCALAR_INT, "a function of ints", NULL);
    if (class == CLASS_BITS || class == CLASS_LOGIC || expr->op == OP_SELECT || expr->op == OP_REM)
        require(verifier, expr->a->type == SCALAR_INT, "an int operation on floats", NULL);
}

static void verify_stmt(Verifier *verifier, const Stmt *stmt) {
    walk_own_exprs(stmt, verify_expr, verifier);
    if (stmt->value)
        require(verifier, stmt->value->type == (stmt->var ? stmt->var->type : SCALAR_INT), "wrong type", stmt->var);
    if (stmt->var && stmt->kind == STMT_ASSIGN) {
        verify_place(verifier, stmt->var, stmt->index);
        Storage storage = stmt->var->storage;
        require(verifier, storage != STORAGE_TABLE && storage != STORAGE_INPUT, "a constant is assigned", stmt->var);
    }
    if (stmt->var && stmt->kind == STMT_DECLARE) {
        require(verifier, stmt->var->storage == STORAGE_LOCAL, "only locals are declared", stmt->var);
        require(verifier, !stmt->value || stmt->var->length == 0, "an array is declared with a value", stmt->var);
        require(verifier, g_hash_table_add(verifier->declared, stmt->var), "a local is declared twice", stmt->var);
        g_hash_table_add(verifier->in_scope, stmt->var);
    }
    if (stmt->kind == STMT_AWAIT_INPUT || stmt->kind == STMT_AWAIT_ROOM)
        require(verifier, kernel_is_dynamic(verifier->kernel), "a wait with fixed rates", NULL);
}

static void verify_block(Verifier *verifier, const Block *block) {
    EACH_STMT(stmt, block) {
        verify_stmt(verifier, stmt);
        verify_block(verifier, &stmt->body);
        verify_block(verifier, &stmt->otherwise);
        require(verifier, stmt->next || block->last == stmt, "a block has lost its end", NULL);
    }
    EACH_STMT(stmt, block) {
        if (stmt->kind == STMT_DECLARE)
            g_hash_table_remove(verifier->in_scope, stmt->var);
    }
}

const char *kernel_verify(Arena *arena, Kernel *kernel, Var *given) {
    g_autoptr(GHashTable) in_scope = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) declared = g_hash_table_new(NULL, NULL);
    Verifier verifier = {arena, kernel, in_scope, declared, NULL};
    g_hash_table_add(in_scope, given);
    GPtrArray *blocks = kernel_blocks(arena, kernel);
    EACH_IN(Block, block, blocks)
        verify_block(&verifier, block);
    return verifier.fault;
}
