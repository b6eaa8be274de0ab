/* endings.c: proves that loops end although their turns depend on the data.
 *
 * Only turns that are followed by another matter. If each of those moves one counter towards a bound that it also
 * tests, there cannot be endlessly many. A `break` or `return` has become a flag that the loop's condition reads. */
#include "plan/steps.h"

#include "kernel/range.h"
#include "kernel/walk.h"

typedef struct {
    const Expr *condition;
    bool truth;
} Fact;

typedef struct {
    const Kernel *kernel;
    const Stmt *loop;
    /* Of a turn that is followed by another: */
    GPtrArray *facts; /* Fact: what it has tested */
    GPtrArray *steps; /* Stmt: the assignments that it has made */
    GPtrArray *flags; /* Var: those that it has left at zero */
    Arena *arena;
} Turn;

static bool is_scalar_load(const Expr *expr) {
    return expr->op == OP_LOAD && !expr->a && expr->type == SCALAR_INT;
}

static bool raises_flag(const Stmt *stmt) {
    return stmt->kind == STMT_ASSIGN && stmt->value->op == OP_CONSTANT && stmt->value->value != 0;
}

static int count_writes(const Block *block, const Var *var, bool but_for_raising) {
    int writes = 0;
    EACH_STMT(stmt, block) {
        writes += (stmt->kind == STMT_ASSIGN || stmt->kind == STMT_DECLARE) && stmt->var == var &&
                  !(but_for_raising && raises_flag(stmt));
        writes +=
            count_writes(&stmt->body, var, but_for_raising) + count_writes(&stmt->otherwise, var, but_for_raising);
    }
    return writes;
}

/* ---- What a turn does ---- */

static void learn(Turn *turn, const Expr *condition, bool truth) {
    if (condition->op == OP_NOT) {
        learn(turn, condition->a, !truth);
    } else if (condition->op == (truth ? OP_AND : OP_OR)) {
        learn(turn, condition->a, truth);
        learn(turn, condition->b, truth);
    } else {
        g_ptr_array_add(turn->facts, CLONE(turn->arena, Fact, &((Fact){condition, truth})));
    }
}

static bool is_flag(const Turn *turn, const Var *var) {
    return g_ptr_array_find(turn->flags, var, NULL);
}

static bool leaves_loop(const Turn *turn, const Block *block) {
    EACH_STMT(stmt, block) {
        if (raises_flag(stmt) && is_flag(turn, stmt->var))
            return true;
    }
    return false;
}

static bool tests_only_flags(const Turn *turn, const Expr *condition) {
    if (condition->op == OP_AND)
        return tests_only_flags(turn, condition->a) && tests_only_flags(turn, condition->b);
    return condition->op == OP_NOT && is_scalar_load(condition->a) && is_flag(turn, condition->a->var);
}

static void follow(Turn *turn, const Block *block) {
    EACH_STMT(stmt, block) {
        if (stmt->kind == STMT_ASSIGN && !stmt->index && stmt->var->type == SCALAR_INT)
            g_ptr_array_add(turn->steps, stmt);
        if (stmt->kind != STMT_IF)
            continue;
        const bool taken = leaves_loop(turn, &stmt->otherwise) || tests_only_flags(turn, stmt->value);
        if (taken || leaves_loop(turn, &stmt->body)) {
            learn(turn, stmt->value, taken);
            follow(turn, taken ? &stmt->body : &stmt->otherwise);
        }
    }
}

static Turn turn_of(Arena *arena, const Kernel *kernel, const Stmt *loop) {
    Turn turn = {kernel, loop, arena_list(arena), arena_list(arena), arena_list(arena), arena};
    learn(&turn, loop->value, true);
    EACH_IN(Fact, fact, turn.facts) {
        if (!fact->truth && is_scalar_load(fact->condition) && !count_writes(&loop->body, fact->condition->var, true))
            g_ptr_array_add(turn.flags, fact->condition->var);
    }
    follow(&turn, &loop->body);
    return turn;
}

/* ---- Counters and bounds ---- */

/* The values of `counter` with which the fact can hold. Whatever n is, `i < n` keeps i short of the largest int. */
static Range allowed_by(const Fact *fact, const Var *counter) {
    const Expr *test = fact->condition;
    if (op_info(test->op)->class != CLASS_COMPARE)
        return ANY_INT;
    const bool left = is_scalar_load(test->a) && test->a->var == counter;
    const Expr *own = left ? test->a : test->b, *bound = left ? test->b : test->a;
    if (!is_scalar_load(own) || own->var != counter)
        return ANY_INT;
    return range_restrict(left ? test->op : op_mirrored(test->op), fact->truth, ANY_INT,
                          bound->op == OP_CONSTANT ? range_of((int64_t)bound->value) : ANY_INT);
}

static bool excludes_zero(const Fact *fact, const Var *counter) {
    const Expr *test = fact->condition;
    return test->op == (fact->truth ? OP_NE : OP_EQ) && is_scalar_load(test->a) && test->a->var == counter &&
           expr_is_constant(test->b, 0);
}

/* Whether repeating `counter = counter op amount` is sure to make the fact false. */
static bool step_ends(const Stmt *step, const Fact *fact) {
    const Range allowed = allowed_by(fact, step->var);
    const int64_t amount = (int64_t)step->value->b->value;
    switch (step->value->op) {
    case OP_ADD:
    case OP_SUB: {
        const int64_t change = step->value->op == OP_ADD ? amount : -amount;
        const int64_t margin = change > 0 ? INT32_MAX - allowed.high : allowed.low - INT32_MIN;
        return change != 0 && (margin >= ABS(change) || step->cannot_wrap);
    }
    case OP_DIV:
        return amount > 1 && (allowed.low > 0 || excludes_zero(fact, step->var));
    case OP_SHR:
        return amount > 0 && amount < 32 && allowed.low > 0;
    default:
        return false;
    }
}

static bool is_step(const Stmt *stmt) {
    const Expr *value = stmt->value;
    return value->b && !value->c && is_scalar_load(value->a) && value->a->var == stmt->var &&
           value->b->op == OP_CONSTANT;
}

/* A loop that moves along a dynamic tape comes to the end of the buffer, and waits there for the scheduler. */
static bool turn_makes_headway(const Turn *turn) {
    EACH_IN(Stmt, step, turn->steps) {
        if (!is_step(step))
            continue;
        const bool on_tape = step->var == turn->kernel->popped || step->var == turn->kernel->pushed;
        if (on_tape && step->value->op == OP_ADD && step->value->b->value > 0)
            return true;
        EACH_IN(Fact, fact, turn->facts) {
            if (step_ends(step, fact) && count_writes(&turn->loop->body, step->var, false) == 1)
                return true;
        }
    }
    return false;
}

static void list_unproven(Arena *arena, const Kernel *kernel, const Block *block, GPtrArray *loops) {
    EACH_STMT(stmt, block) {
        list_unproven(arena, kernel, &stmt->body, loops);
        list_unproven(arena, kernel, &stmt->otherwise, loops);
        if (stmt->kind != STMT_WHILE || stmt->trips > 0)
            continue;
        const Turn turn = turn_of(arena, kernel, stmt);
        if (!turn_makes_headway(&turn))
            g_ptr_array_add(loops, stmt);
    }
}

GPtrArray *unproven_loops(Arena *arena, const Kernel *kernel, const Block *block) {
    GPtrArray *loops = arena_list(arena);
    list_unproven(arena, kernel, block, loops);
    return loops;
}

bool kernel_surely_ends(Arena *arena, Kernel *kernel) {
    bool ends = kernel->functions->len == 0;
    const GPtrArray *blocks = kernel_blocks(arena, kernel);
    EACH_IN(Block, block, blocks)
        ends = ends && unproven_loops(arena, kernel, block)->len == 0;
    return ends;
}
