/* alike.c: compares kernels by shape, and merges those of one shape.
 *
 * A shape leaves out the contents of tables and most constants. It keeps the constants of indexes, loop conditions,
 * divisors and shift counts, because code is only fast while it knows those. */
#include "kernel/alike.h"

#include "kernel/walk.h"

#include <string.h>

static void hash_numbers(GChecksum *hash, const int64_t *numbers, size_t count) {
    g_checksum_update(hash, (const guchar *)numbers, (gssize)(count * sizeof *numbers));
}

#define HASH(hash, ...) hash_numbers(hash, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

static void hash_text(GChecksum *hash, const char *text) {
    if (text)
        g_checksum_update(hash, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void hash_expr(GChecksum *hash, const Expr *expr, bool rigid) {
    if (!expr) {
        HASH(hash, -1);
        return;
    }
    bool known = rigid && expr->type == SCALAR_INT;
    HASH(hash, expr->op * 4 + expr->type, expr->var ? expr->var->slot : known ? (int64_t)expr->value : 0);
    bool rigid_right = expr->op == OP_DIV || expr->op == OP_REM || expr->op == OP_SHL || expr->op == OP_SHR;
    hash_expr(hash, expr->a, rigid || expr->var);
    if (expr->b)
        hash_expr(hash, expr->b, rigid || rigid_right);
    if (expr->c)
        hash_expr(hash, expr->c, rigid);
}

static void hash_block(GChecksum *hash, const Block *block) {
    EACH_STMT(stmt, block) {
        HASH(hash, stmt->kind * 8 + stmt->cannot_wrap * 4 + stmt->newline * 2 + (stmt->trips > 0),
             stmt->var ? stmt->var->slot : stmt->site);
        if (stmt->kind == STMT_CHECK || stmt->kind == STMT_SEND)
            HASH(hash, (int64_t)(intptr_t)stmt->loc.source, stmt->loc.line, stmt->loc.column, stmt->site);
        hash_text(hash, stmt->message);
        hash_expr(hash, stmt->index, true);
        hash_expr(hash, stmt->value, stmt->kind == STMT_WHILE || stmt->kind == STMT_CHECK);
        for (int i = 0; i < stmt->part_count; i++) {
            HASH(hash, stmt->parts[i].kind);
            hash_text(hash, stmt->parts[i].text);
            hash_expr(hash, stmt->parts[i].value, false);
        }
        if (stmt->kind == STMT_IF || stmt->kind == STMT_WHILE) {
            hash_block(hash, &stmt->body);
            hash_block(hash, &stmt->otherwise);
        }
    }
    HASH(hash, -2);
}

const char *kernel_shape(Arena *arena, Kernel *kernel) {
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    GPtrArray *variables = kernel_variables(arena, kernel), *blocks = kernel_blocks(arena, kernel);
    const Phase *first = kernel->prework ? kernel->prework : &kernel->work;
    HASH(hash, kernel->work.pop, kernel->work.peek, kernel->work.push, first->pop, first->peek, first->push,
         kernel->prework != NULL, kernel_is_dynamic(kernel), kernel->handlers->len);
    EACH_IN(Var, var, variables)
        HASH(hash, var->type, var->storage, var->length, var->origin != NULL);
    EACH_IN(Block, block, blocks)
        hash_block(hash, block);
    return arena_printf(arena, "%s", g_checksum_get_string(hash));
}

typedef struct {
    Arena *arena;
    const Merge *merge;
    guint count;
    GPtrArray **variables, **constants; /* of each kernel, in one order */
    GHashTable *merged;                 /* the first kernel's Var to the one that holds all of its twins */
    guint next_constant;
} Merger;

static int64_t merged_cell(const Merger *merger, int cells, guint instance, int cell) {
    return merger->merge->layout == MERGE_IN_LANES ? (int64_t)cell * merger->count + instance
                                                   : (int64_t)instance * cells + cell;
}

static const Expr *merged_index(const Merger *merger, int cells, const Expr *instance, const Expr *index) {
    if (!index)
        return instance;
    return merger->merge->layout == MERGE_IN_LANES ? expr_scale_add(merger->arena, index, merger->count, instance)
                                                   : expr_scale_add(merger->arena, instance, cells, index);
}

static bool same_contents(const Var *a, const Var *b) {
    if (a == b || a->storage == STORAGE_OPEN || a->origin)
        return a == b || (a->origin && a->origin == b->origin);
    if (!a->values || !b->values)
        return a->values == b->values;
    return memcmp(a->values, b->values, sizeof(double) * (size_t)var_cells(a)) == 0;
}

static Var *twin(const Merger *merger, guint instance, guint slot) {
    return merger->variables[instance]->pdata[slot];
}

/* Has the setup code copy each twin, or its origin, into one OPEN array. */
static Var *gather_open(const Merger *merger, guint slot) {
    Arena *arena = merger->arena;
    const Var *first = twin(merger, 0, slot);
    int cells = var_cells(first);
    Var *all = var_new(arena, first->name, first->type, STORAGE_OPEN, cells * (int)merger->count);
    for (guint i = 0; i < merger->count; i++) {
        Var *part = first->origin ? (Var *)twin(merger, i, slot)->origin : twin(merger, i, slot);
        all->live |= part->live;
        Var *cell = var_new(arena, "cell", SCALAR_INT, STORAGE_LOCAL, 0);
        const Expr *index = expr_load(arena, cell, NULL);
        Block copy = {0};
        block_assign(arena, &copy, (Loc){0}, all, merged_index(merger, cells, expr_int(arena, i), index),
                     expr_load(arena, part, part->length ? index : NULL));
        block_repeat(arena, merger->merge->setup, (Loc){0}, cell, cells, copy);
    }
    return all;
}

static Var *merge_variable(const Merger *merger, guint slot) {
    const Var *first = twin(merger, 0, slot);
    if (first->storage == STORAGE_OPEN)
        return gather_open(merger, slot);
    int cells = var_cells(first);
    Var *all = var_new(merger->arena, first->name, first->type, first->storage, cells * (int)merger->count);
    double *values = NEW_ARRAY(merger->arena, double, all->length);
    for (guint i = 0; i < merger->count; i++) {
        for (int cell = 0; cell < cells; cell++)
            values[merged_cell(merger, cells, i, cell)] = var_initial(twin(merger, i, slot), cell);
    }
    all->values = values;
    all->origin = first->origin ? gather_open(merger, slot) : NULL;
    all->lane_major = merger->merge->layout == MERGE_IN_LANES;
    if (all->lane_major && first->storage == STORAGE_STATE && first->length == 0) {
        all->vector = true;
        all->length = 0;
    }
    return all;
}

static bool needs_merging(const Merger *merger, guint slot) {
    const Var *first = twin(merger, 0, slot);
    MergeLayout layout = merger->merge->layout;
    if (first->storage == STORAGE_STATE && layout != MERGE_IN_LANES)
        return layout == MERGE_IN_TURN && merger->count > 1;
    if (first->storage != STORAGE_STATE && first->storage != STORAGE_TABLE && first->storage != STORAGE_OPEN)
        return false;
    for (guint i = 1; i < merger->count; i++) {
        if (!same_contents(first, twin(merger, i, slot)))
            return true;
    }
    return false;
}

static void place_merged(Rewriter *rewriter, Var **var, const Expr **index) {
    const Merger *merger = rewriter->context;
    Var *all = g_hash_table_lookup(merger->merged, *var);
    if (!all)
        return;
    if (!all->vector)
        *index = merged_index(merger, var_cells(*var), merger->merge->instance, *index);
    *var = all;
}

static const Expr *merge_constant(Rewriter *rewriter, const Expr *expr) {
    Merger *merger = rewriter->context;
    guint number = merger->next_constant;
    if (number == merger->constants[0]->len || expr != merger->constants[0]->pdata[number])
        return expr;
    merger->next_constant++;
    bool differs = false;
    for (guint i = 1; i < merger->count; i++)
        differs |= !expr_equal(expr, merger->constants[i]->pdata[number]);
    if (!differs)
        return expr;
    double *values = NEW_ARRAY(merger->arena, double, merger->count);
    for (guint i = 0; i < merger->count; i++)
        values[i] = ((const Expr *)merger->constants[i]->pdata[number])->value;
    Var *table = var_new(merger->arena, "constant", expr->type, STORAGE_TABLE, (int)merger->count);
    table->values = values;
    return expr_load(merger->arena, table, merger->merge->instance);
}

static void list_constant(void *constants, const Expr *expr) {
    if (expr->op == OP_CONSTANT)
        g_ptr_array_add(constants, (void *)expr);
}

static GPtrArray *list_constants(Arena *arena, Kernel *kernel) {
    GPtrArray *constants = arena_list(arena), *blocks = kernel_blocks(arena, kernel);
    EACH_IN(Block, block, blocks)
        walk_exprs(block, list_constant, constants);
    return constants;
}

static GPtrArray *clone_procedures(Arena *arena, const GPtrArray *procedures) {
    GPtrArray *clones = arena_list(arena);
    EACH_IN(Procedure, procedure, procedures)
        g_ptr_array_add(clones, CLONE(arena, Procedure, procedure));
    return clones;
}

Kernel *merge_kernels(Arena *arena, const GPtrArray *kernels, const Merge *merge) {
    g_autoptr(GHashTable) merged = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) renamed = g_hash_table_new(NULL, NULL);
    Merger merger = {arena,
                     merge,
                     kernels->len,
                     NEW_ARRAY(arena, GPtrArray *, kernels->len),
                     NEW_ARRAY(arena, GPtrArray *, kernels->len),
                     merged,
                     0};
    for (guint i = 0; i < kernels->len; i++) {
        merger.variables[i] = kernel_variables(arena, kernels->pdata[i]);
        merger.constants[i] = list_constants(arena, kernels->pdata[i]);
    }
    for (guint slot = 0; slot < merger.variables[0]->len; slot++) {
        if (needs_merging(&merger, slot))
            g_hash_table_insert(merged, twin(&merger, 0, slot), merge_variable(&merger, slot));
    }
    Kernel *kernel = CLONE(arena, Kernel, kernels->pdata[0]);
    kernel->prework = kernel->prework ? CLONE(arena, Phase, kernel->prework) : NULL;
    kernel->handlers = clone_procedures(arena, kernel->handlers);
    kernel->functions = clone_procedures(arena, kernel->functions);
    Rewriter rewriter = {arena, &merger, renamed, place_merged, merge_constant};
    GPtrArray *blocks = kernel_blocks(arena, kernel);
    EACH_IN(Block, block, blocks)
        *block = rewrite_block(&rewriter, block);
    return kernel;
}
