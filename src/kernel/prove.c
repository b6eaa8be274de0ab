/* prove.c: runs a kernel on ranges of ints, to learn which checks can fail.
 *
 * A loop whose condition is known is followed turn by turn, which counts pops and pushes exactly. Any other loop, and
 * the endless repetition of `work`, is widened to a fixed point. An array has one range for all of its cells. */
#include "kernel/passes.h"
#include "kernel/range.h"
#include "kernel/walk.h"

#include <string.h>

enum {
    KERNEL_EFFORT = 30 * 1000 * 1000, /* steps that one kernel may spend on following loops */
    LEAST_EFFORT = 100 * 1000,        /* even when the program's allowance is spent */
    GIVE_UP_EFFORT = 20 * 1000 * 1000,
    THRESHOLD_ROUNDS = 12,
};

typedef struct {
    bool reached, was_true, was_false, wraps, unbounded;
    double visits, turns;
} Facts;

typedef struct {
    Range *ranges; /* by slot */
    bool dead;     /* no execution gets here */
} Env;

typedef struct {
    GPtrArray *variables;
    GArray *facts, *thresholds;
    GHashTable *dividends; /* a division or remainder by a constant, to the Range of its left operand */
    int64_t effort;
    bool wraps, certain; /* `certain`: the first firing surely gets here */
    const Stmt *failure;
    Range failure_value;
} Prover;

static Env env_copy(Prover *prover, const Env *env) {
    prover->effort -= prover->variables->len / 8;
    return (Env){g_memdup2(env->ranges, sizeof(Range) * (prover->variables->len + 1)), env->dead};
}

/* Adds `other` to `env`, and frees it. */
static void env_merge(Prover *prover, Env *env, Env other) {
    for (guint i = 0; i < prover->variables->len && !other.dead; i++)
        env->ranges[i] = env->dead ? other.ranges[i] : range_join(env->ranges[i], other.ranges[i]);
    env->dead &= other.dead;
    g_free(other.ranges);
}

static void note_dividend(const Prover *prover, const Expr *division, Range dividend) {
    Range *known = g_hash_table_lookup(prover->dividends, division);
    if (known)
        *known = range_join(*known, dividend);
    else
        g_hash_table_insert(prover->dividends, (void *)division, g_memdup2(&dividend, sizeof dividend));
}

static Range evaluate(Prover *prover, const Env *env, const Expr *expr) {
    if (!expr)
        return range_of(0);
    prover->effort--;
    if (expr->op == OP_CONSTANT)
        return expr->type == SCALAR_INT ? range_of((int64_t)expr->value) : ANY_INT;
    Range a = evaluate(prover, env, expr->a), b = evaluate(prover, env, expr->b);
    if (expr->op == OP_SELECT) {
        Range c = evaluate(prover, env, expr->c);
        return a.low > 0 ? b : range_equal(a, range_of(0)) ? c : range_join(b, c);
    }
    if (expr->type != SCALAR_INT || expr->op == OP_CONVERT)
        return ANY_INT;
    if ((expr->op == OP_DIV || expr->op == OP_REM) && expr->b->op == OP_CONSTANT)
        note_dividend(prover, expr, a);
    if (expr->op != OP_LOAD)
        return expr->a->type == SCALAR_INT ? range_apply(expr->op, a, b, &prover->wraps) : ANY_BOOLEAN;
    if (expr->var->storage == STORAGE_TABLE && a.low == a.high && a.low >= 0 && a.low < var_cells(expr->var))
        return range_of((int64_t)var_initial(expr->var, (int)a.low));
    return env->ranges[expr->var->slot];
}

/* Narrows the variable of `expr`, if it is one or one plus a constant, so that `expr` lies in `range`. */
static void narrow(Env *env, const Expr *expr, Range range) {
    int64_t offset = 0;
    if (expr->op == OP_ADD && expr->b->op == OP_CONSTANT) {
        offset = (int64_t)expr->b->value;
        expr = expr->a;
    }
    if (expr->op != OP_LOAD || expr->a)
        return;
    Range *known = &env->ranges[expr->var->slot];
    if (known->low + offset >= INT32_MIN && known->high + offset <= INT32_MAX)
        *known = (Range){MAX(known->low, range.low - offset), MIN(known->high, range.high - offset)};
    env->dead |= known->low > known->high;
}

static void assume(Prover *prover, Env *env, const Expr *condition, bool truth) {
    if (env->dead)
        return;
    if (condition->op == OP_NOT) {
        assume(prover, env, condition->a, !truth);
    } else if (condition->op == (truth ? OP_AND : OP_OR)) {
        assume(prover, env, condition->a, truth);
        assume(prover, env, condition->b, truth);
    } else if (op_info(condition->op)->class == CLASS_COMPARE && condition->a->type == SCALAR_INT) {
        Range a = evaluate(prover, env, condition->a), b = evaluate(prover, env, condition->b);
        narrow(env, condition->a, range_restrict(condition->op, truth, a, b));
        narrow(env, condition->b, range_restrict(op_mirrored(condition->op), truth, b, a));
    }
}

static Facts *facts_of(const Prover *prover, const Stmt *stmt) {
    return &g_array_index(prover->facts, Facts, stmt->slot);
}

/* Evaluates the statement's own expressions, and returns the range of its value. */
static Range reach(Prover *prover, const Env *env, const Stmt *stmt) {
    prover->wraps = false;
    evaluate(prover, env, stmt->index);
    for (int i = 0; i < stmt->part_count; i++)
        evaluate(prover, env, stmt->parts[i].value);
    Range value = evaluate(prover, env, stmt->value);
    Facts *facts = facts_of(prover, stmt);
    facts->reached = true;
    facts->wraps |= prover->wraps;
    facts->was_true |= value.low != 0 || value.high != 0;
    facts->was_false |= value.low <= 0 && value.high >= 0;
    return value;
}

static bool is_false(Range value) {
    return value.low == 0 && value.high == 0;
}

static void run_block(Prover *prover, Env *env, const Block *block);

static void run_possibly(Prover *prover, Env *env, const Block *block) {
    bool certain = prover->certain;
    prover->certain = false;
    run_block(prover, env, block);
    prover->certain = certain;
}

static void run_if(Prover *prover, Env *env, const Stmt *stmt, Range value) {
    if (value.low > 0 || is_false(value)) {
        run_block(prover, env, value.low > 0 ? &stmt->body : &stmt->otherwise);
        return;
    }
    Env other = env_copy(prover, env);
    assume(prover, env, stmt->value, true);
    assume(prover, &other, stmt->value, false);
    run_possibly(prover, env, &stmt->body);
    run_possibly(prover, &other, &stmt->otherwise);
    env_merge(prover, env, other);
}

/* The nearest threshold at or beyond `bound`. Thresholds are where counters tend to wrap round. */
static int64_t next_threshold(const Prover *prover, int64_t bound, int direction) {
    int64_t best = direction > 0 ? INT32_MAX : INT32_MIN;
    for (guint i = 0; i < prover->thresholds->len; i++) {
        int64_t threshold = g_array_index(prover->thresholds, int64_t, i);
        if (threshold * direction >= bound * direction && threshold * direction < best * direction)
            best = threshold;
    }
    return best;
}

/* Grows `env` to hold `next`, and frees that. Returns whether it grew. */
static bool widen(Prover *prover, Env *env, Env next, bool gently) {
    bool grew = false;
    for (guint i = 0; i < prover->variables->len && !next.dead; i++) {
        Range *range = &env->ranges[i], before = *range;
        if (next.ranges[i].low < range->low)
            range->low = gently ? next_threshold(prover, next.ranges[i].low, -1) : INT32_MIN;
        if (next.ranges[i].high > range->high)
            range->high = gently ? next_threshold(prover, next.ranges[i].high, 1) : INT32_MAX;
        grew |= !range_equal(before, *range);
    }
    g_free(next.ranges);
    return grew;
}

/* What a block declared is gone after it, and must not keep a fixed point from being found. */
static void forget_locals(Env *env, const Block *block) {
    EACH_STMT(stmt, block) {
        if (stmt->kind == STMT_DECLARE)
            env->ranges[stmt->var->slot] = ANY_INT;
    }
}

static void run_while(Prover *prover, Env *env, const Stmt *loop, Range value) {
    Facts *facts = facts_of(prover, loop);
    facts->visits++;
    bool endless = loop->value->op == OP_CONSTANT;
    for (; value.low > 0 && prover->effort > 0 && !endless; value = reach(prover, env, loop)) {
        facts->turns++;
        run_block(prover, env, &loop->body);
        if (env->dead)
            return;
    }
    if (is_false(value))
        return;
    facts->unbounded = true;
    Env turn;
    int round = 0;
    do {
        reach(prover, env, loop);
        turn = env_copy(prover, env);
        assume(prover, &turn, loop->value, true);
        run_possibly(prover, &turn, &loop->body);
    } while (widen(prover, env, turn, round++ < 2));
    env->dead |= endless;
    assume(prover, env, loop->value, false);
}

static void run_check(Prover *prover, Env *env, const Stmt *stmt, Range value) {
    if (is_false(value) && prover->certain && !prover->failure) {
        prover->failure = stmt;
        prover->failure_value = evaluate(prover, env, stmt->index);
    }
    env->dead |= is_false(value);
    if (value.low <= 0)
        assume(prover, env, stmt->value, true);
}

static void forget_state(const Prover *prover, Env *env) {
    EACH_IN(Var, var, prover->variables) {
        if (var->storage == STORAGE_STATE)
            env->ranges[var->slot] = ANY_INT;
    }
}

static void run_stmt(Prover *prover, Env *env, const Stmt *stmt) {
    Range value = reach(prover, env, stmt);
    if (stmt->kind == STMT_DECLARE || stmt->kind == STMT_ASSIGN) {
        Range *range = &env->ranges[stmt->var->slot];
        if (stmt->var->type == SCALAR_INT)
            *range = stmt->index ? range_join(*range, value) : stmt->unset ? ANY_INT : value;
    } else if (stmt->kind == STMT_IF) {
        run_if(prover, env, stmt, value);
    } else if (stmt->kind == STMT_WHILE) {
        run_while(prover, env, stmt, value);
    } else if (stmt->kind == STMT_CHECK) {
        run_check(prover, env, stmt, value);
    } else if (stmt->kind == STMT_CALL) {
        forget_state(prover, env);
    } else {
        /* The run may end at an output or in a wait, before it comes to any error. */
        prover->certain &= stmt->kind == STMT_SEND;
    }
}

static void run_block(Prover *prover, Env *env, const Block *block) {
    for (const Stmt *stmt = block->first; stmt && !env->dead && prover->effort > -GIVE_UP_EFFORT; stmt = stmt->next)
        run_stmt(prover, env, stmt);
    forget_locals(env, block);
}

static Range first_range(const Kernel *kernel, const Var *var) {
    bool known = var->storage == STORAGE_TABLE || (var->storage == STORAGE_STATE && !var->origin);
    if (!known || var->type != SCALAR_INT || var == kernel->popped || var == kernel->pushed)
        return ANY_INT;
    Range range = range_of((int64_t)var_initial(var, 0));
    for (int i = 1; i < var_cells(var) && var->values; i++)
        range = range_join(range, range_of((int64_t)var->values[i]));
    return range;
}

/* Grows `env` by any number of handlers and, if `work` is not NULL, of firings. */
static void repeat(Prover *prover, Env *env, const Kernel *kernel, const Block *work) {
    bool grew = true;
    for (int round = 0; grew; round++) {
        grew = false;
        for (guint i = 0; i < kernel->handlers->len + (work != NULL); i++) {
            Env next = env_copy(prover, env);
            if (i < kernel->handlers->len)
                run_possibly(prover, &next, &((Procedure *)kernel->handlers->pdata[i])->body);
            else if (work)
                run_block(prover, &next, work);
            grew |= widen(prover, env, next, round < THRESHOLD_ROUNDS);
        }
    }
}

static void run_kernel(Prover *prover, const Kernel *kernel) {
    Env env = {g_new0(Range, prover->variables->len + 1), false};
    EACH_IN(Var, var, prover->variables)
        env.ranges[var->slot] = first_range(kernel, var);
    repeat(prover, &env, kernel, NULL);
    prover->certain = true;
    if (kernel->prework)
        run_block(prover, &env, &kernel->prework->body);
    repeat(prover, &env, kernel, NULL);
    repeat(prover, &env, kernel, &kernel->work.body);
    g_free(env.ranges);
}

static void note_threshold(void *context, const Expr *expr) {
    bool bounds = op_info(expr->op)->class == CLASS_COMPARE || expr->op == OP_REM || expr->op == OP_BIT_AND;
    if (!bounds || expr->b->op != OP_CONSTANT || expr->b->type != SCALAR_INT)
        return;
    int64_t near[] = {MAX((int64_t)expr->b->value - 1, INT32_MIN), (int64_t)expr->b->value};
    g_array_append_vals(((Prover *)context)->thresholds, near, 2);
}

static void prepare_stmt(void *context, Stmt *stmt) {
    Prover *prover = context;
    stmt->slot = (int)prover->facts->len;
    g_array_set_size(prover->facts, prover->facts->len + 1);
    if (prover->thresholds->len < 256)
        walk_own_exprs(stmt, note_threshold, prover);
}

static void count_trips(void *prover, Stmt *stmt) {
    const Facts *facts = facts_of(prover, stmt);
    if (stmt->kind == STMT_WHILE && facts->reached && !facts->unbounded)
        stmt->trips = MAX(facts->turns / facts->visits, 0.5);
}

/* A remainder takes several times as long as an addition, and often lies on the path from one firing to the next. */
static const Expr *divide_cheaply(Arena *arena, const Expr *division, Range dividend) {
    const Expr *a = division->a, *b = division->b;
    int64_t divisor = (int64_t)b->value;
    if (dividend.low < 0 || divisor < 2)
        return division;
    if ((divisor & (divisor - 1)) == 0)
        return division->op == OP_REM ? expr_binary(arena, OP_BIT_AND, a, expr_int(arena, divisor - 1))
                                      : expr_binary(arena, OP_SHR, a, expr_int(arena, __builtin_ctzll(divisor)));
    bool short_operand = !a->a || (!a->a->a && (!a->b || !a->b->a) && !a->c);
    if (division->op == OP_DIV || dividend.high >= 2 * divisor || !short_operand)
        return division;
    return expr_select(arena, expr_binary(arena, OP_GE, a, b), expr_binary(arena, OP_SUB, a, b), a);
}

static const Expr *with_cheap_divisions(Arena *arena, const Prover *prover, const Expr *expr) {
    if (!expr || !expr->a)
        return expr;
    const Expr *a = with_cheap_divisions(arena, prover, expr->a), *b = with_cheap_divisions(arena, prover, expr->b);
    const Expr *rebuilt = expr_rebuild(arena, expr, a, b, with_cheap_divisions(arena, prover, expr->c));
    const Range *dividend = g_hash_table_lookup(prover->dividends, expr);
    return dividend && rebuilt->op == expr->op ? divide_cheaply(arena, rebuilt, *dividend) : rebuilt;
}

static void apply_facts(Arena *arena, const Prover *prover, Block *block) {
    Block result = {0};
    for (Stmt *stmt = block->first, *next; stmt; stmt = next) {
        next = stmt->next;
        const Facts *facts = facts_of(prover, stmt);
        apply_facts(arena, prover, &stmt->body);
        apply_facts(arena, prover, &stmt->otherwise);
        stmt->cannot_wrap = facts->reached && !facts->wraps;
        if (facts->reached) {
            stmt->index = with_cheap_divisions(arena, prover, stmt->index);
            stmt->value = with_cheap_divisions(arena, prover, stmt->value);
        }
        bool decided = facts->reached && facts->was_true != facts->was_false;
        if (decided && stmt->kind == STMT_IF)
            block_splice(&result, facts->was_true ? stmt->body : stmt->otherwise);
        else if (!decided || stmt->kind != (facts->was_true ? STMT_CHECK : STMT_WHILE))
            block_append(&result, stmt);
    }
    *block = result;
}

static void report_failure(Arena *arena, Diags *diags, const Prover *prover) {
    GString *message = g_string_append(arena_string(arena), prover->failure->message);
    Range value = prover->failure_value;
    const char *format = value.low == value.high ? "%d" : "%d to %d";
    g_string_replace(message, "{}", arena_printf(arena, format, (int)value.low, (int)value.high), 1);
    diag_error(diags, prover->failure->loc, "%s", message->str);
}

bool prove_kernel(Arena *arena, Diags *diags, Kernel *kernel, bool apply, int64_t *effort) {
    g_autoptr(GArray) facts = g_array_new(FALSE, TRUE, sizeof(Facts));
    g_autoptr(GArray) thresholds = g_array_new(FALSE, TRUE, sizeof(int64_t));
    g_autoptr(GHashTable) dividends = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_array_set_size(thresholds, 1);
    int64_t allowed = CLAMP(*effort, LEAST_EFFORT, KERNEL_EFFORT);
    Prover prover = {kernel_variables(arena, kernel), facts, thresholds, dividends, .effort = allowed};
    GPtrArray *blocks = kernel_blocks(arena, kernel);
    EACH_IN(Block, block, blocks)
        walk_stmts(block, prepare_stmt, &prover);
    run_kernel(&prover, kernel);
    *effort -= allowed - prover.effort;
    if (prover.effort <= -GIVE_UP_EFFORT)
        return true;
    if (prover.failure) {
        report_failure(arena, diags, &prover);
        return false;
    }
    EACH_IN(Block, block, blocks) {
        walk_stmts(block, count_trips, &prover);
        if (apply)
            apply_facts(arena, &prover, block);
    }
    return true;
}
