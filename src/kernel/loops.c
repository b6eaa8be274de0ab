/* loops.c: vectorises loops inside one firing, for filters whose state rules out running firings side by side.
 *
 * It takes what a C compiler must leave alone: sums of floats, whose order would change, and calls of maths functions.
 * A sum gets several vectors of partial sums, so that additions overlap. The loop as written does the last turns. */
#include "kernel/cost.h"
#include "kernel/passes.h"
#include "kernel/vectorise.h"
#include "kernel/walk.h"

typedef struct {
    Arena *arena;
    const Stmt *loop;
    const Stmt *steps;   /* the increments that end the body */
    GHashTable *inner;   /* Var: declared in the body */
    GHashTable *stored;  /* array Var to the one index at which it is stored */
    GHashTable *stepped; /* Var to its increment */
    GPtrArray *sums;     /* Var */
    GHashTable *partial; /* sum Var to its vector of partial sums */
    bool possible, worthwhile;
} Loop;

/* Whether `expr` is `sum` plus or minus things that do not read it. */
static bool accumulates(const Expr *expr, const Var *sum) {
    if (expr->op == OP_ADD && !expr_reads(expr->a, sum))
        return accumulates(expr->b, sum);
    if (expr->op == OP_ADD || expr->op == OP_SUB)
        return !expr_reads(expr->b, sum) && accumulates(expr->a, sum);
    return expr->var == sum;
}

static void classify_store(void *context, Stmt *stmt) {
    Loop *loop = context;
    if (stmt->kind == STMT_DECLARE)
        g_hash_table_add(loop->inner, stmt->var);
    if (stmt->kind != STMT_ASSIGN || g_hash_table_contains(loop->inner, stmt->var) ||
        g_hash_table_lookup(loop->stepped, stmt->var) == stmt)
        return;
    if (stmt->index) {
        const Expr *earlier = g_hash_table_lookup(loop->stored, stmt->var);
        loop->possible &= !earlier || expr_equal(earlier, stmt->index);
        g_hash_table_insert(loop->stored, stmt->var, (void *)stmt->index);
        return;
    }
    loop->possible &= accumulates(stmt->value, stmt->var) && !g_hash_table_contains(loop->stepped, stmt->var);
    loop->worthwhile |= stmt->var->type != SCALAR_INT;
    if (!g_ptr_array_find(loop->sums, stmt->var, NULL))
        g_ptr_array_add(loop->sums, stmt->var);
}

typedef struct {
    Loop *loop;
    const Stmt *stmt;
} Reading;

static void classify_load(void *context, const Expr *expr) {
    const Reading *reading = context;
    Loop *loop = reading->loop;
    loop->worthwhile |= op_info(expr->op)->class == CLASS_TRANSCENDENTAL;
    const Expr *stored_at = expr->var ? g_hash_table_lookup(loop->stored, expr->var) : NULL;
    loop->possible &= !stored_at || expr_equal(stored_at, expr->a);
    loop->possible &= !g_ptr_array_find(loop->sums, expr->var, NULL) || reading->stmt->var == expr->var;
}

static void classify_loads(void *loop, Stmt *stmt) {
    walk_own_exprs(stmt, classify_load, &(Reading){loop, stmt});
}

static void find_steps(Loop *loop) {
    EACH_STMT(stmt, &loop->loop->body) {
        int64_t amount;
        bool steps = stmt_is_increment(stmt, &amount) && !g_hash_table_contains(loop->stepped, stmt->var);
        if (!steps)
            g_hash_table_remove_all(loop->stepped);
        else
            g_hash_table_insert(loop->stepped, stmt->var, stmt);
        loop->steps = !steps ? NULL : loop->steps ? loop->steps : stmt;
    }
}

/* The direction in which the loop's counter nears its bound, or 0 if the loop is not a plain counted one. */
static int direction(const Loop *loop) {
    const Expr *test = loop->loop->value;
    bool up = test->op == OP_LT || test->op == OP_LE, down = test->op == OP_GT || test->op == OP_GE;
    const Stmt *step = up || down ? g_hash_table_lookup(loop->stepped, test->a->var) : NULL;
    int64_t amount = 0;
    if (!step || !stmt_is_increment(step, &amount) || test->b->op != OP_CONSTANT)
        return 0;
    return (up && amount > 0) || (down && amount < 0) ? (int)amount : 0;
}

typedef struct {
    const Loop *loop;
    const Expr *lane;
} Spreading;

static void place_sum(Rewriter *rewriter, Var **var, const Expr **index) {
    (void)index;
    Var *partial = g_hash_table_lookup(((Spreading *)rewriter->context)->loop->partial, *var);
    *var = partial ? partial : *var;
}

static const Expr *spread_counter(Rewriter *rewriter, const Expr *expr) {
    const Spreading *spreading = rewriter->context;
    const Stmt *step = expr->var ? g_hash_table_lookup(spreading->loop->stepped, expr->var) : NULL;
    int64_t amount;
    if (!step || !stmt_is_increment(step, &amount))
        return expr;
    return expr_scale_add(rewriter->arena, spreading->lane, amount, expr);
}

static void require_own_cells(void *context, Stmt *stmt) {
    Loop *loop = context;
    if (stmt->kind == STMT_ASSIGN && g_hash_table_contains(loop->stored, stmt->var))
        loop->possible &= stmt->stride != 0;
}

/* `lanes` turns of the loop as one, without the increments. */
static Block vector_turn(Loop *loop, int lanes) {
    Arena *arena = loop->arena;
    Block body = {0}, turn = {0};
    for (const Stmt *stmt = loop->loop->body.first; stmt != loop->steps; stmt = stmt->next)
        block_append(&body, CLONE(arena, Stmt, stmt));
    Var *lane = var_new(arena, "lane", SCALAR_INT, STORAGE_LOCAL, 0);
    Spreading spreading = {loop, expr_load(arena, lane, NULL)};
    body = rewrite_block(&(Rewriter){arena, &spreading, NULL, place_sum, spread_counter}, &body);
    VectorCode code = vectorise_block(arena, &body, &(Lanes){.lane = lane, .lanes = lanes});
    loop->possible &= !code.masked_span;
    walk_stmts(&code.block, require_own_cells, loop);
    block_declare(arena, &turn, loop->loop->loc, lane, expr_int(arena, 0));
    block_splice(&turn, code.block);
    return turn;
}

/* The vector loop, with the making and the adding up of its partial sums. */
static Block vector_loop(Loop *loop, int lanes) {
    Arena *arena = loop->arena;
    Loc loc = loop->loop->loc;
    Block result = {0};
    EACH_IN(Var, sum, loop->sums) {
        Var *partial = var_new(arena, arena_printf(arena, "partial_%s", sum->name), sum->type, STORAGE_LOCAL, 0);
        partial->vector = true;
        block_declare(arena, &result, loc, partial, NULL);
        g_hash_table_insert(loop->partial, sum, partial);
    }
    const Expr *test = loop->loop->value;
    int64_t bound = (int64_t)test->b->value - (int64_t)direction(loop) * (lanes - 1);
    loop->possible &= bound >= INT32_MIN && bound <= INT32_MAX;
    Stmt *wide = block_while(arena, &result, loc, expr_binary(arena, test->op, test->a, expr_int(arena, bound)));
    wide->trips = MAX(loop->loop->trips / lanes, 1);
    wide->body = vector_turn(loop, lanes);
    int64_t amount;
    for (const Stmt *step = loop->steps; step && stmt_is_increment(step, &amount); step = step->next) {
        const Expr *leap = expr_binary(arena, OP_MUL, expr_int(arena, amount), expr_int(arena, lanes));
        block_assign(arena, &wide->body, loc, step->var, NULL, expr_binary(arena, OP_ADD, step->value->a, leap))
            ->cannot_wrap = step->cannot_wrap;
    }
    EACH_IN(Var, sum, loop->sums) {
        Expr total = {OP_SUM, sum->type, .a = expr_load(arena, g_hash_table_lookup(loop->partial, sum), NULL)};
        block_assign(arena, &result, loc, sum, NULL,
                     expr_binary(arena, OP_ADD, expr_load(arena, sum, NULL), CLONE(arena, Expr, &total)));
    }
    return result;
}

/* Puts the vector form of `stmt` at the end of `before`, if it has one that pays. */
static bool try_loop(Arena *arena, Block *before, Stmt *stmt, int lanes, int width) {
    if (stmt->trips < lanes || block_find(&stmt->body, EFFECT_KINDS | KIND(STMT_WHILE) | KIND(STMT_CHECK)))
        return false;
    Loop loop = {.arena = arena, .loop = stmt, .sums = arena_list(arena), .possible = true};
    loop.inner = arena_table(arena, NULL, NULL);
    loop.stored = arena_table(arena, NULL, NULL);
    loop.stepped = arena_table(arena, NULL, NULL);
    loop.partial = arena_table(arena, NULL, NULL);
    find_steps(&loop);
    walk_stmts(&stmt->body, classify_store, &loop);
    walk_stmts(&stmt->body, classify_loads, &loop);
    if (!loop.possible || !loop.worthwhile || !direction(&loop))
        return false;
    Block code = vector_loop(&loop, lanes);
    /* As written, each turn of a sum waits for the addition before it. */
    double scalar_cycles = MAX(block_cost(&stmt->body, 1).cycles, 3) * stmt->trips;
    if (!loop.possible || block_cost(&code, width).cycles * lanes / width >= scalar_cycles)
        return false;
    block_splice(before, code);
    stmt->trips = MAX((int64_t)stmt->trips % lanes, 0.5);
    return true;
}

static int vectorise_within(Arena *arena, Block *block, int lanes, int width) {
    int changed = 0;
    Block result = {0};
    for (Stmt *stmt = block->first, *next; stmt; stmt = next) {
        next = stmt->next;
        if (stmt->kind == STMT_WHILE && try_loop(arena, &result, stmt, lanes, width))
            changed++;
        else
            changed += vectorise_within(arena, &stmt->body, lanes, width) +
                       vectorise_within(arena, &stmt->otherwise, lanes, width);
        block_append(&result, stmt);
    }
    *block = result;
    return changed;
}

int vectorise_loops(Arena *arena, Block *block, int width, int *strands) {
    for (*strands = 4; *strands >= 1; *strands /= 2) {
        int changed = vectorise_within(arena, block, width * *strands, width);
        if (changed)
            return changed;
    }
    *strands = 1;
    return 0;
}
