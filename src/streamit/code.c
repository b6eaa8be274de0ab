/* code.c: computes with numbers that may not be known, and writes the statements that go with them. */
#include "streamit/evaluator.h"

enum { STATEMENT_CODE = 4, SHARED_NODES = 8 };

static void spend_code(Evaluator *ev, int size) {
    ev->code += size;
    ev->kernel_code += size;
    if (ev->at.firing && ev->kernel_code > MAX_FILTER_CODE)
        eval_fail(ev, *ev->loc, "%s has more than %d operations once its functions are inlined", ev->at.title,
                  MAX_FILTER_CODE);
    if (ev->code > MAX_PROGRAM_CODE)
        eval_fail(ev, *ev->loc, "the program is too large: its filters have more than %d operations in all",
                  MAX_PROGRAM_CODE);
}

Number number_of(const Expr *expr) {
    return expr->op == OP_CONSTANT ? known(expr->value) : (Number){0, expr};
}

Number number_in(Evaluator *ev, Var *var) {
    return number_of(expr_load(ev->arena, var, NULL));
}

const Expr *number_code(Evaluator *ev, Scalar type, Number number) {
    return number.code ? number.code : expr_constant(ev->arena, type, number.constant);
}

Number number_apply_code(Evaluator *ev, Op op, Scalar type, Number a, Number b) {
    spend_code(ev, 1);
    if (op_info(op)->operands == 1)
        return number_of(expr_unary(ev->arena, op, number_code(ev, type, a)));
    return number_of(expr_binary(ev->arena, op, number_code(ev, type, a), number_code(ev, type, b)));
}

Number number_convert(Evaluator *ev, Scalar to, Number a) {
    return a.code ? number_of(expr_convert(ev->arena, to, a.code)) : known(convert_constant(to, a.constant));
}

Number number_select(Evaluator *ev, Scalar type, Number condition, Number yes, Number no) {
    if (!condition.code)
        return condition.constant != 0 ? yes : no;
    spend_code(ev, 1);
    return number_of(expr_select(ev->arena, condition.code, number_code(ev, type, yes), number_code(ev, type, no)));
}

Number number_let(Evaluator *ev, const char *name, Scalar type, Number number) {
    return number_in(ev, emit_local(ev, name, type, 0, number_code(ev, type, number)));
}

/* What is left of `budget` after the nodes of `expr`. Float arithmetic is never cheap enough to repeat. */
static int afford(const Expr *expr, int budget) {
    if (!expr || budget < 0)
        return budget;
    if (expr->type != SCALAR_INT && expr->op != OP_LOAD && expr->op != OP_CONSTANT)
        return -1;
    return afford(expr->c, afford(expr->b, afford(expr->a, budget - 1)));
}

Number number_share(Evaluator *ev, const char *name, Number number) {
    return afford(number.code, SHARED_NODES) >= 0 ? number : number_let(ev, name, number.code->type, number);
}

static bool reads(Evaluator *ev, const Expr *expr, const Var *var) {
    spend_steps(ev, 1);
    return expr && (expr->var == var || reads(ev, expr->a, var) || reads(ev, expr->b, var) || reads(ev, expr->c, var));
}

/* Whether the statements from `stmt` on may change the value of `expr`. */
static bool disturbs(Evaluator *ev, const Stmt *stmt, const Expr *expr) {
    for (; stmt; stmt = stmt->next) {
        spend_steps(ev, 1);
        if (stmt->kind == STMT_CALL || (stmt->kind == STMT_ASSIGN && reads(ev, expr, stmt->var)) ||
            disturbs(ev, stmt->body.first, expr) || disturbs(ev, stmt->otherwise.first, expr))
            return true;
    }
    return false;
}

static Stmt *first_after(Mark mark) {
    return mark.last ? mark.last->next : mark.block->first;
}

static Var *declare_at(Evaluator *ev, Mark mark, const char *name, Scalar type, const Expr *value) {
    Block declaration = {0}, *block = ev->at.block;
    ev->at.block = &declaration;
    Var *var = emit_local(ev, name, type, 0, value);
    ev->at.block = block;
    mark_insert(mark, declaration);
    return var;
}

Number number_hold(Evaluator *ev, Mark mark, const char *name, Number number) {
    if (!disturbs(ev, first_after(mark), number.code))
        return number;
    return number_in(ev, declare_at(ev, mark, name, number.code->type, number.code));
}

Mark mark_here(const Evaluator *ev) {
    return (Mark){ev->at.block, ev->at.block->last};
}

/* Cuts off and returns all that follows the mark. */
static Block cut_after(Mark mark) {
    Block tail = {first_after(mark), mark.block->last};
    *(mark.last ? &mark.last->next : &mark.block->first) = NULL;
    mark.block->last = mark.last;
    return tail;
}

void mark_insert(Mark mark, Block block) {
    Block tail = cut_after(mark);
    block_splice(mark.block, block);
    block_splice(mark.block, tail);
}

Stmt *emit(Evaluator *ev, StmtKind kind, const Expr *value) {
    spend_code(ev, STATEMENT_CODE);
    Stmt *stmt = block_add(ev->arena, ev->at.block, kind, *ev->loc);
    stmt->value = value;
    return stmt;
}

Var *emit_local(Evaluator *ev, const char *name, Scalar type, int length, const Expr *value) {
    Var *var = var_new(ev->arena, name, type, STORAGE_LOCAL, length);
    emit(ev, STMT_DECLARE, value)->var = var;
    note_cause(ev, var, value);
    return var;
}

void emit_assign(Evaluator *ev, Var *var, const Expr *index, const Expr *value) {
    Stmt *stmt = emit(ev, STMT_ASSIGN, value);
    stmt->var = var;
    stmt->index = index;
    note_cause(ev, var, value);
    note_cause(ev, var, index);
}

void emit_increment(Evaluator *ev, Var *var, int64_t amount) {
    emit_assign(ev, var, NULL, int_apply(ev, OP_ADD, number_in(ev, var), known((double)amount)).code);
}

void emit_check(Evaluator *ev, Loc loc, Number holds, Number shown, const char *format, ...) {
    if (!holds.code && holds.constant != 0)
        return;
    va_list values;
    va_start(values, format);
    const char *message = arena_adopt(ev->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    if (!holds.code && !shown.code && ev->at.depth == 0) {
        GString *text = g_string_append(arena_string(ev->arena), message);
        g_string_replace(text, "{}", arena_printf(ev->arena, "%.0f", shown.constant), 1);
        eval_fail(ev, loc, "%s", text->str);
    }
    Stmt *check = emit(ev, STMT_CHECK, number_code(ev, SCALAR_INT, holds));
    check->loc = ev->at.entry ? visible_loc(ev, loc) : loc;
    check->message = visible_message(ev, message);
    check->index = g_strrstr(message, "{}") ? number_code(ev, SCALAR_INT, shown) : NULL;
}

void enter_block(Evaluator *ev, Block *block) {
    ev->at.block = block;
    if (++ev->at.depth > MAX_NESTING)
        eval_fail(ev, *ev->loc, "this is nested too deeply once functions are inlined: the limit is %d levels",
                  MAX_NESTING);
}

void flag_raise(Evaluator *ev, Flag *flag) {
    if (!flag->var)
        flag->var = declare_at(ev, flag->mark, flag->name, SCALAR_INT, expr_int(ev->arena, 0));
    emit_assign(ev, flag->var, NULL, expr_int(ev->arena, 1));
}

Number flag_test(Evaluator *ev, Flag *flag) {
    flag->tested |= flag->var != NULL;
    return flag->var ? number_in(ev, flag->var) : known(0);
}

static void remove_stores(Mark mark, const Var *var) {
    for (Stmt *stmt = cut_after(mark).first, *next; stmt; stmt = next) {
        next = stmt->next;
        remove_stores((Mark){&stmt->body, NULL}, var);
        remove_stores((Mark){&stmt->otherwise, NULL}, var);
        if (stmt->var != var)
            block_append(mark.block, stmt);
    }
}

void flag_finish(Flag *flag) {
    if (flag->var && !flag->tested)
        remove_stores(flag->mark, flag->var);
}
