/* kernel.c: a kernel's parts, listed for passes that treat them all alike. */
#include "kernel/kernel.h"

#include "kernel/walk.h"

Kernel *kernel_new(Arena *arena, const char *name, Loc loc) {
    Kernel *kernel = NEW(arena, Kernel);
    kernel->name = name;
    kernel->loc = kernel->work.loc = loc;
    kernel->handlers = arena_list(arena);
    kernel->functions = arena_list(arena);
    kernel->sends = arena_list(arena);
    return kernel;
}

GPtrArray *kernel_blocks(Arena *arena, Kernel *kernel) {
    GPtrArray *blocks = arena_list(arena);
    g_ptr_array_add(blocks, &kernel->work.body);
    if (kernel->prework)
        g_ptr_array_add(blocks, &kernel->prework->body);
    EACH_IN(Procedure, handler, kernel->handlers)
        g_ptr_array_add(blocks, &handler->body);
    EACH_IN(Procedure, function, kernel->functions)
        g_ptr_array_add(blocks, &function->body);
    return blocks;
}

static void list_var(GPtrArray *list, Var *var) {
    if (!var || ((guint)var->slot < list->len && list->pdata[var->slot] == var))
        return;
    var->slot = (int)list->len;
    g_ptr_array_add(list, var);
}

static void list_loaded(void *list, const Expr *expr) {
    list_var(list, expr->var);
}

static void list_mentioned(void *list, Stmt *stmt) {
    list_var(list, stmt->var);
    walk_own_exprs(stmt, list_loaded, list);
}

GPtrArray *kernel_variables(Arena *arena, Kernel *kernel) {
    GPtrArray *list = arena_list(arena);
    list_var(list, kernel->input);
    list_var(list, kernel->output);
    list_var(list, kernel->popped);
    list_var(list, kernel->pushed);
    GPtrArray *blocks = kernel_blocks(arena, kernel);
    EACH_IN(Block, block, blocks)
        walk_stmts(block, list_mentioned, list);
    return list;
}

bool kernel_is_dynamic(const Kernel *kernel) {
    return kernel->popped != NULL;
}

bool kernel_is_live(Kernel *kernel) {
    Arena *scratch = arena_new();
    GPtrArray *variables = kernel_variables(scratch, kernel);
    bool live = false;
    EACH_IN(Var, var, variables)
        live |= var->live;
    arena_free(scratch);
    return live;
}

int64_t kernel_bytes(Arena *arena, Kernel *kernel, Storage storage) {
    const GPtrArray *variables = kernel_variables(arena, kernel);
    int64_t bytes = 0;
    EACH_IN(Var, var, variables)
        bytes += var->storage == storage ? (int64_t)var_cells(var) * scalar_bytes(var->type) : 0;
    return bytes;
}
