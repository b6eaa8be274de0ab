/* interleave.c: a loop that adds to one float waits for each sum. With several sums in turn, it need not. */
#include "kernel/passes.h"

#include "kernel/cost.h"
#include "kernel/walk.h"

#include <float.h>
#include <math.h>

enum { TURNS = 4, UNROLLED_FLOPS = 16, AMPLE_FLOPS = 6, MOST_BODY_SIZE = 60 };

typedef struct {
    const Var *var;
    int mentions;
} Mentions;

static void count_load(void *context, const Expr *expr) {
    Mentions *count = context;
    count->mentions += expr->op == OP_LOAD && expr->var == count->var;
}

static void count_store(void *context, Stmt *stmt) {
    Mentions *count = context;
    count->mentions += stmt->var == count->var;
}

/* Whether it is `v = v + e` or `v = v - e`, and nothing else in the loop has to do with `v`. */
static bool is_lone_sum(const Stmt *loop, const Stmt *stmt) {
    const Expr *value = stmt->value;
    if (stmt->kind != STMT_ASSIGN || stmt->index || stmt->var->type != SCALAR_FLOAT ||
        stmt->var->storage != STORAGE_LOCAL || (value->op != OP_ADD && value->op != OP_SUB) ||
        value->a->op != OP_LOAD || value->a->var != stmt->var)
        return false;
    Mentions count = {stmt->var, 0};
    walk_own_exprs(loop, count_load, &count);
    walk_exprs(&loop->body, count_load, &count);
    walk_stmts(&loop->body, count_store, &count);
    return count.mentions == 2;
}

/* What each trip adds to the counter of `while (counter < constant)`; or 0. */
static int64_t counter_step(const Stmt *loop) {
    const Expr *test = loop->value;
    if (test->op != OP_LT || test->a->op != OP_LOAD || test->a->a || test->a->type != SCALAR_INT ||
        test->b->op != OP_CONSTANT)
        return 0;
    Mentions stores = {test->a->var, 0};
    walk_stmts(&loop->body, count_store, &stores);
    int64_t step = 0;
    EACH_STMT(stmt, &loop->body) {
        if (stores.mentions == 1 && stmt->var == stores.var && stmt_is_increment(stmt, &step))
            return step;
    }
    return 0;
}

static void use_spare(Rewriter *rewriter, Var **var, G_GNUC_UNUSED const Expr **index) {
    Var *spare = g_hash_table_lookup(rewriter->context, *var);
    *var = spare ? spare : *var;
}

/* Each sum to a spare of its own, which `after` adds to it. */
static GHashTable *add_spares(Arena *arena, const GPtrArray *sums, Loc loc, Block *before, Block *after) {
    GHashTable *spares = arena_table(arena, NULL, NULL);
    EACH_IN(Var, sum, sums) {
        Var *spare = var_new(arena, sum->name, SCALAR_FLOAT, STORAGE_LOCAL, 0);
        g_hash_table_insert(spares, sum, spare);
        block_declare(arena, before, loc, spare, expr_constant(arena, SCALAR_FLOAT, -0.0));
        block_assign(arena, after, loc, sum, NULL,
                     expr_binary(arena, OP_ADD, expr_load(arena, sum, NULL), expr_load(arena, spare, NULL)));
    }
    return spares;
}

/* An unrolled loop goes before `loop`, which is left with the odd trips. */
static void interleave_loop(Arena *arena, Stmt *loop, Block *before) {
    const double flops = block_cost(&loop->body, 1).flops;
    const int64_t step = counter_step(loop), copies = UNROLLED_FLOPS / (int64_t)fmax(flops, 2);
    if (flops == 0 || flops >= AMPLE_FLOPS || step <= 0 || loop->trips < 2 * (double)copies ||
        block_size(&loop->body) > MOST_BODY_SIZE || block_find(&loop->body, KIND(STMT_WHILE) | EFFECT_KINDS))
        return;
    GPtrArray *sums = arena_list(arena);
    EACH_STMT(stmt, &loop->body) {
        if (is_lone_sum(loop, stmt))
            g_ptr_array_add(sums, stmt->var);
    }
    const double bound = loop->value->b->value - (double)((copies - 1) * step);
    if (sums->len == 0 || bound < INT32_MIN)
        return;
    Block after = {0};
    GHashTable *spares[TURNS] = {arena_table(arena, NULL, NULL)};
    for (int turn = 1; turn < TURNS; turn++)
        spares[turn] = add_spares(arena, sums, loop->loc, before, &after);
    Stmt *unrolled = block_while(arena, before, loop->loc,
                                 expr_binary(arena, OP_LT, loop->value->a, expr_int(arena, (int64_t)bound)));
    for (int copy = 0; copy < copies; copy++) {
        Rewriter rewriter = {arena, spares[copy % TURNS], arena_table(arena, NULL, NULL), use_spare, NULL};
        block_splice(&unrolled->body, rewrite_block(&rewriter, &loop->body));
    }
    block_splice(before, after);
    unrolled->trips = floor(loop->trips / (double)copies);
    loop->trips = fmax(loop->trips - unrolled->trips * (double)copies, DBL_MIN);
}

void interleave_sums(Arena *arena, Block *block) {
    Block all = {0};
    for (Stmt *stmt = block->first, *next; stmt; stmt = next) {
        next = stmt->next;
        stmt->next = NULL;
        interleave_sums(arena, &stmt->body);
        interleave_sums(arena, &stmt->otherwise);
        if (stmt->kind == STMT_WHILE)
            interleave_loop(arena, stmt, &all);
        block_append(&all, stmt);
    }
    *block = all;
}
