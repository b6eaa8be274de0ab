/* induction.c: writes the next value of each int of state in terms of the last ones, and matches that against a
 * counter, a counter with a modulus, and the upper word of a longer number. */
#include "kernel/induction.h"

#include "kernel/passes.h"
#include "kernel/walk.h"

#include <string.h>

enum { MOST_NODES = 96 }; /* in a formula */

/* ---- The values that a firing leaves ---- */

typedef struct {
    Arena *arena;
    const GPtrArray *variables;
    guint count;
    const Expr **values; /* of scalars, by slot, in terms of those at the start; NULL where that is not known */
} Formulas;

static int nodes_left(const Expr *expr, int budget) {
    return !expr || budget < 0 ? budget : nodes_left(expr->c, nodes_left(expr->b, nodes_left(expr->a, budget - 1)));
}

static const Expr *if_small(const Expr *expr) {
    return nodes_left(expr, MOST_NODES) >= 0 ? expr : NULL;
}

/* Code that like filters share has a table for each mention of a constant. This is the first with the same numbers. */
static Var *first_like(const Formulas *formulas, Var *table) {
    EACH_IN(Var, var, formulas->variables) {
        if (var->storage == STORAGE_TABLE && var->type == table->type && var->length == table->length && var->values &&
            table->values && memcmp(var->values, table->values, sizeof(double) * (size_t)var->length) == 0)
            return var;
    }
    return table;
}

static const Expr *formula_of(const Formulas *formulas, const Expr *expr) {
    const Var *var = expr->var;
    if (var && !expr->a)
        return formulas->values[var->slot];
    if (var && var->storage != STORAGE_OPEN && var->storage != STORAGE_TABLE)
        return NULL;
    const Expr *operands[] = {expr->a, expr->b, expr->c};
    for (int i = 0; i < 3 && operands[i]; i++) {
        operands[i] = formula_of(formulas, operands[i]);
        if (!operands[i])
            return NULL;
    }
    if (var && var->storage == STORAGE_TABLE && var->type == SCALAR_INT)
        return if_small(expr_load(formulas->arena, first_like(formulas, expr->var), operands[0]));
    /* This is what is left of a test for a carry when the lower word's step is 0. */
    if (op_info(expr->op)->class == CLASS_COMPARE && operands[0] && operands[0]->type == SCALAR_INT &&
        expr_equal(operands[0], operands[1]))
        return expr_int(formulas->arena, (int64_t)op_fold(expr->op, SCALAR_INT, 0, 0));
    return if_small(expr_rebuild(formulas->arena, expr, operands[0], operands[1], operands[2]));
}

static void forget(void *formulas, Stmt *stmt) {
    if (stmt->var)
        ((Formulas *)formulas)->values[stmt->var->slot] = NULL;
}

static void follow_block(Formulas *formulas, const Block *block);

static void follow_if(Formulas *yes, const Stmt *stmt) {
    const Expr *condition = formula_of(yes, stmt->value);
    Formulas no = {yes->arena, yes->variables, yes->count, g_memdup2(yes->values, sizeof(Expr *) * yes->count)};
    follow_block(yes, &stmt->body);
    follow_block(&no, &stmt->otherwise);
    for (guint slot = 0; slot < yes->count; slot++) {
        const Expr *a = yes->values[slot], *b = no.values[slot];
        if (a != b)
            yes->values[slot] = condition && a && b ? if_small(expr_select(yes->arena, condition, a, b)) : NULL;
    }
    g_free(no.values);
}

static void follow_block(Formulas *formulas, const Block *block) {
    EACH_STMT(stmt, block) {
        if (stmt->kind == STMT_IF)
            follow_if(formulas, stmt);
        else if (stmt->kind == STMT_WHILE)
            walk_stmts(&stmt->body, forget, formulas);
        else if (stmt->var && stmt->value)
            formulas->values[stmt->var->slot] = stmt->index ? NULL : formula_of(formulas, stmt->value);
        else if (stmt->var)
            formulas->values[stmt->var->slot] = expr_constant(formulas->arena, stmt->var->type, 0);
    }
}

static const Expr **final_values(Arena *arena, Kernel *kernel) {
    GPtrArray *variables = kernel_variables(arena, kernel);
    Formulas formulas = {arena, variables, variables->len, NEW_ARRAY(arena, const Expr *, variables->len)};
    EACH_IN(Var, var, variables)
        formulas.values[var->slot] = var->length == 0 ? expr_load(arena, var, NULL) : NULL;
    follow_block(&formulas, &kernel->work.body);
    return formulas.values;
}

/* ---- Pieces of formulas ---- */

/* The steady amount that `value` adds to `var`; NULL if it does something else. */
static const Expr *amount_added(Arena *arena, const Expr *value, const Var *var) {
    if (value->var == var)
        return expr_int(arena, 0);
    if (value->op == OP_SELECT && expr_is_steady(value->a)) {
        const Expr *yes = amount_added(arena, value->b, var), *no = amount_added(arena, value->c, var);
        return yes && no ? expr_select(arena, value->a, yes, no) : NULL;
    }
    if (value->op != OP_ADD && value->op != OP_SUB)
        return NULL;
    const bool swapped = value->op == OP_ADD && expr_is_steady(value->a);
    const Expr *inner = amount_added(arena, swapped ? value->b : value->a, var), *more = swapped ? value->a : value->b;
    return inner && expr_is_steady(more) ? expr_binary(arena, value->op, inner, more) : NULL;
}

static bool adds_constant(Arena *arena, const Expr *value, const Var *var, int64_t *amount) {
    const Expr *added = amount_added(arena, value, var);
    *amount = added ? (int64_t)added->value : 0;
    return added && added->op == OP_CONSTANT;
}

static void note_comparison(void *found, const Expr *expr) {
    if (op_info(expr->op)->class == CLASS_COMPARE && expr->a->type == SCALAR_INT && !expr_is_steady(expr))
        *(const Expr **)found = expr;
}

/* A formula with one comparison of state in it, as it is when that holds and when it fails. */
typedef struct {
    const Expr *test, *yes, *no;
} Cases;

typedef struct {
    const Expr *test, *outcome;
} Assumption;

static const Expr *assume(Rewriter *rewriter, const Expr *expr) {
    const Assumption *assumption = rewriter->context;
    return expr_equal(expr, assumption->test) ? assumption->outcome : expr;
}

static const Expr *assuming(Arena *arena, const Expr *value, const Expr *test, bool holds) {
    Assumption assumption = {test, expr_int(arena, holds)};
    return rewrite_expr(&(Rewriter){.arena = arena, .context = &assumption, .expr = assume}, value);
}

/* The test becomes `<` or `==`. It is NULL if there is none. */
static Cases cases_of(Arena *arena, const Expr *value) {
    const Expr *test = NULL;
    walk_expr(value, note_comparison, (void *)&test);
    if (!test)
        return (Cases){0};
    const Op op = test->op;
    const bool negated = op == OP_GE || op == OP_LE || op == OP_NE, swapped = op == OP_GT || op == OP_LE;
    return (Cases){expr_binary(arena, op == OP_EQ || op == OP_NE ? OP_EQ : OP_LT, swapped ? test->b : test->a,
                               swapped ? test->a : test->b),
                   assuming(arena, value, test, !negated), assuming(arena, value, test, negated)};
}

/* Whether a test is of `var` plus a constant against a constant. It then tells the values below `threshold` from those
 * that are not, or from that one alone; and the cases are put so that `yes` is for the latter. */
static bool find_threshold(Arena *arena, Cases *cases, const Var *var, int64_t *threshold) {
    const Expr *a = cases->test->a, *b = cases->test->b;
    const bool bound_first = a->op == OP_CONSTANT, less = cases->test->op == OP_LT;
    int64_t added;
    if ((!bound_first && b->op != OP_CONSTANT) || !adds_constant(arena, bound_first ? b : a, var, &added) ||
        ABS(added) > INT32_MAX / 2)
        return false;
    *threshold = (int64_t)(bound_first ? a : b)->value + (less && bound_first) - added;
    if (less && !bound_first)
        *cases = (Cases){cases->test, cases->no, cases->yes};
    return true;
}

/* Whether the cases are those of a firing in which a counter with a modulus wraps, and of one in which it does not. */
static bool tests_for_modulus(Arena *arena, Cases *cases, const Induction *counter) {
    int64_t threshold;
    return counter->step->op == OP_CONSTANT && find_threshold(arena, cases, counter->var, &threshold) &&
           threshold == counter->modulus - (int64_t)counter->step->value &&
           (cases->test->op == OP_LT || counter->step->value == 1);
}

static bool flips_sign(const Expr *expr) {
    return expr->op == OP_BIT_XOR && expr_is_constant(expr->b, INT32_MIN);
}

/* The same for a counter without one, which has wrapped if it has become smaller. */
static bool tests_for_overflow(Arena *arena, const Expr *test, const Induction *counter, bool *is_unsigned) {
    *is_unsigned = flips_sign(test->a) && flips_sign(test->b);
    const Expr *after = *is_unsigned ? test->a->a : test->a, *before = *is_unsigned ? test->b->a : test->b;
    return test->op == OP_LT && before->var == counter->var &&
           expr_equal(amount_added(arena, after, counter->var), counter->step);
}

/* ---- The three kinds ---- */

static bool is_power_of_two(int64_t number) {
    return number > 0 && (number & (number - 1)) == 0;
}

/* As in `(x + 3) % 10`, `(x + step) & 255`, or `if (++x == 10) x = 0`. */
static bool find_modulus(Arena *arena, const Expr *value, Induction *counter) {
    int64_t step, wrapped, threshold;
    if ((value->op == OP_BIT_AND || value->op == OP_REM) && value->b->op == OP_CONSTANT) {
        counter->step = amount_added(arena, value->a, counter->var);
        counter->modulus = (int64_t)value->b->value + (value->op == OP_BIT_AND);
        if (value->op == OP_BIT_AND || !counter->step)
            return counter->step && is_power_of_two(counter->modulus);
    } else {
        Cases cases = cases_of(arena, value), as_found = cases;
        if (!cases.test || !find_threshold(arena, &cases, counter->var, &threshold) ||
            !adds_constant(arena, cases.no, counter->var, &step))
            return false;
        *counter = (Induction){.var = counter->var, .step = expr_int(arena, step), .modulus = threshold + step};
        const bool subtracts = adds_constant(arena, cases.yes, counter->var, &wrapped) && wrapped == -threshold;
        if (!(subtracts || (step == 1 && expr_is_constant(cases.yes, 0))) || threshold < 0 ||
            !tests_for_modulus(arena, &as_found, counter))
            return false;
    }
    return counter->step->op == OP_CONSTANT && counter->step->value > 0 && counter->modulus <= INT32_MAX / 2 &&
           counter->step->value <= INT32_MAX / 2.0 / INDUCTION_MOST_FIRINGS;
}

static bool find_counter(Arena *arena, const Kernel *kernel, const Expr *value, Induction *counter) {
    const Var *var = counter->var;
    counter->step = amount_added(arena, value, var);
    if (counter->step)
        return true;
    return find_modulus(arena, value, counter) && !var->origin && var_initial(var, 0) >= 0 &&
           var_initial(var, 0) < (double)counter->modulus &&
           !(kernel->prework && block_assigns(&kernel->prework->body, var));
}

static bool find_carry(Arena *arena, const Expr *value, const Induction *low, Induction *high) {
    Cases cases = cases_of(arena, value);
    *high = (Induction){.var = high->var, .low = low};
    if (!cases.test || low->low)
        return false;
    /* A mask allows any step, but a carry out of it needs one that cannot wrap twice. */
    const bool modest = low->step->value > 0 && low->step->value <= (double)low->modulus &&
                        low->step->value <= INT32_MAX / 2.0 / INDUCTION_MOST_FIRINGS && low->modulus <= INT32_MAX / 2;
    if (low->modulus ? !modest || !tests_for_modulus(arena, &cases, low)
                     : !tests_for_overflow(arena, cases.test, low, &high->unsigned_low))
        return false;
    const Expr *carried = amount_added(arena, cases.yes, high->var);
    high->step = amount_added(arena, cases.no, high->var);
    if (!carried || !high->step)
        return false;
    const bool adds_more = carried->op == OP_ADD && expr_equal(carried->a, high->step);
    high->carry = adds_more ? carried->b : expr_binary(arena, OP_SUB, carried, high->step);
    return true;
}

/* A handler or a function may change state at any moment, which only the plainest counter can bear. */
static bool is_candidate(const Kernel *kernel, const Var *var) {
    int64_t amount;
    return var->type == SCALAR_INT && var->length == 0 && !var->vector &&
           (kernel->handlers->len + kernel->functions->len == 0 || counts_firings(kernel, var, &amount));
}

GPtrArray *find_inductions(Arena *arena, Kernel *kernel, const Var **recurrent) {
    GPtrArray *state = written_state(arena, kernel), *found = arena_list(arena), *rest = arena_list(arena);
    EACH_IN(Var, var, state) {
        *recurrent = var;
        if (!is_candidate(kernel, var))
            return NULL;
    }
    if (state->len == 0)
        return found;
    const Expr **values = final_values(arena, kernel);
    EACH_IN(Var, var, state) {
        Induction *induction = CLONE(arena, Induction, &((Induction){.var = var}));
        *recurrent = var;
        if (!values[var->slot])
            return NULL;
        g_ptr_array_add(find_counter(arena, kernel, values[var->slot], induction) ? found : rest, induction);
    }
    EACH_IN(Induction, high, rest) {
        guint low = 0;
        while (low < found->len && !find_carry(arena, values[high->var->slot], found->pdata[low], high))
            low++;
        *recurrent = high->var;
        if (low == found->len)
            return NULL;
        g_ptr_array_add(found, high);
    }
    return found;
}

/* ---- Closed forms ---- */

static const Expr *with_constant(Arena *arena, Op op, const Expr *value, int64_t constant) {
    return expr_binary(arena, op, value, expr_int(arena, constant));
}

static const Expr *stepped(Arena *arena, const Expr *first, const Expr *firings, const Expr *step) {
    return expr_binary(arena, OP_ADD, first, expr_binary(arena, OP_MUL, firings, step));
}

static const Expr *half_of(Arena *arena, const Expr *word, int shift) {
    return with_constant(arena, OP_BIT_AND, with_constant(arena, OP_SHR, word, shift), 0xFFFF);
}

/* Without a modulus they are the upper word of a sum in 64 bits, which is made of halves of words. */
static const Expr *wraps_within(Arena *arena, const Induction *high, const Expr *firings) {
    const Induction *low = high->low;
    const Expr *first = expr_load(arena, low->var, NULL);
    if (low->modulus)
        return with_constant(arena, OP_DIV, stepped(arena, first, firings, low->step), low->modulus);
    first = with_constant(arena, OP_BIT_XOR, first, high->unsigned_low ? 0 : INT32_MIN);
    const Expr *lower = stepped(arena, half_of(arena, first, 0), firings, half_of(arena, low->step, 0));
    const Expr *upper = stepped(arena, half_of(arena, first, 16), firings, half_of(arena, low->step, 16));
    return with_constant(arena, OP_SHR, expr_binary(arena, OP_ADD, upper, with_constant(arena, OP_SHR, lower, 16)), 16);
}

const Expr *induction_after(Arena *arena, const Induction *induction, const Expr *firings) {
    const Expr *sum = stepped(arena, expr_load(arena, induction->var, NULL), firings, induction->step);
    if (induction->low)
        return stepped(arena, sum, wraps_within(arena, induction, firings), induction->carry);
    if (is_power_of_two(induction->modulus))
        return with_constant(arena, OP_BIT_AND, sum, induction->modulus - 1);
    return induction->modulus ? with_constant(arena, OP_REM, sum, induction->modulus) : sum;
}
