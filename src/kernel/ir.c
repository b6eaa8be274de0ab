/* ir.c: builds expressions and statements, folding what is plainly constant on the way. */
#include "kernel/ir.h"

#include <math.h>

Var *var_new(Arena *arena, const char *name, Scalar type, Storage storage, int length) {
    return CLONE(arena, Var, &((Var){.name = name, .type = type, .storage = storage, .length = length}));
}

int var_cells(const Var *var) {
    return MAX(var->length, 1);
}

double var_initial(const Var *var, int cell) {
    return var->values ? var->values[cell] : 0;
}

static const Expr *make(Arena *arena, Expr expr) {
    expr.vector |= (expr.a && expr.a->vector) || (expr.b && expr.b->vector) || (expr.c && expr.c->vector);
    return CLONE(arena, Expr, &expr);
}

const Expr *expr_constant(Arena *arena, Scalar type, double value) {
    return make(arena, (Expr){.op = OP_CONSTANT, .type = type, .value = convert_constant(type, value)});
}

const Expr *expr_int(Arena *arena, int64_t value) {
    return expr_constant(arena, SCALAR_INT, (double)value);
}

bool expr_is_constant(const Expr *expr, double value) {
    return expr->op == OP_CONSTANT && expr->value == value;
}

const Expr *expr_load(Arena *arena, Var *var, const Expr *index) {
    if (var->storage == STORAGE_TABLE && !var->vector) {
        double cell = !index ? 0 : index->op == OP_CONSTANT ? index->value : -1;
        if (cell >= 0 && cell < var_cells(var))
            return expr_constant(arena, var->type, var_initial(var, (int)cell));
    }
    return make(arena, (Expr){.op = OP_LOAD, .type = var->type, .vector = var->vector, .a = index, .var = var});
}

const Expr *expr_convert(Arena *arena, Scalar to, const Expr *a) {
    if (a->type == to)
        return a;
    if (a->op == OP_CONSTANT)
        return expr_constant(arena, to, a->value);
    return make(arena, (Expr){.op = OP_CONVERT, .type = to, .a = a});
}

const Expr *expr_unary(Arena *arena, Op op, const Expr *a) {
    if (a->op == OP_CONSTANT)
        return expr_constant(arena, a->type, op_fold(op, a->type, a->value, 0));
    if (op == OP_NOT && a->op == OP_NOT)
        return a->a;
    return make(arena, (Expr){.op = op, .type = a->type, .a = a});
}

/* `a op b` on ints, where b is a constant that makes the operation needless or lets it merge; otherwise NULL. */
static const Expr *simplify_int(Arena *arena, Op op, const Expr *a, const Expr *b) {
    bool zero = b->value == 0, one = b->value == 1;
    if (zero && (op == OP_ADD || op == OP_SUB || op == OP_SHL || op == OP_SHR || op == OP_BIT_OR || op == OP_BIT_XOR))
        return a;
    if (op == OP_AND || op == OP_OR)
        return zero == (op == OP_OR) ? a : b;
    if (one && (op == OP_MUL || op == OP_DIV))
        return a;
    if ((zero && (op == OP_MUL || op == OP_BIT_AND)) || (one && op == OP_REM))
        return expr_int(arena, 0);
    if (op == OP_ADD && a->op == OP_ADD && a->b->op == OP_CONSTANT)
        return expr_binary(arena, OP_ADD, a->a, expr_binary(arena, OP_ADD, a->b, b));
    return NULL;
}

const Expr *expr_binary(Arena *arena, Op op, const Expr *a, const Expr *b) {
    g_assert(a->type == b->type);
    Scalar type = op_result_type(op, a->type);
    if (a->op == OP_CONSTANT && b->op == OP_CONSTANT)
        return expr_constant(arena, type, op_fold(op, a->type, a->value, b->value));
    if (a->type == SCALAR_INT) {
        if (a->op == OP_CONSTANT && (op == OP_ADD || op == OP_MUL || op == OP_AND || op == OP_OR))
            return expr_binary(arena, op, b, a);
        const Expr *simpler = b->op == OP_CONSTANT ? simplify_int(arena, op, a, b) : NULL;
        if (simpler)
            return simpler;
    }
    return make(arena, (Expr){.op = op, .type = type, .a = a, .b = b});
}

const Expr *expr_select(Arena *arena, const Expr *condition, const Expr *yes, const Expr *no) {
    g_assert(yes->type == no->type);
    if (condition->op == OP_CONSTANT)
        return condition->value != 0 ? yes : no;
    return make(arena, (Expr){.op = OP_SELECT, .type = yes->type, .a = condition, .b = yes, .c = no});
}

const Expr *expr_scale_add(Arena *arena, const Expr *a, int64_t factor, const Expr *b) {
    return expr_binary(arena, OP_ADD, expr_binary(arena, OP_MUL, a, expr_int(arena, factor)), b);
}

const Expr *expr_rebuild(Arena *arena, const Expr *expr, const Expr *a, const Expr *b, const Expr *c) {
    if (a == expr->a && b == expr->b && c == expr->c)
        return expr;
    if (expr->op == OP_LOAD)
        return expr_load(arena, expr->var, a);
    if (expr->op == OP_CONVERT)
        return expr_convert(arena, expr->type, a);
    if (expr->op == OP_SELECT)
        return expr_select(arena, a, b, c);
    if (op_info(expr->op)->class != CLASS_SPECIAL)
        return b ? expr_binary(arena, expr->op, a, b) : expr_unary(arena, expr->op, a);
    Expr *copy = CLONE(arena, Expr, expr);
    copy->a = a;
    return copy;
}

bool expr_equal(const Expr *a, const Expr *b) {
    if (a == b || !a || !b)
        return a == b;
    return a->op == b->op && a->type == b->type && a->var == b->var && a->stride == b->stride && a->value == b->value &&
           signbit(a->value) == signbit(b->value) && expr_equal(a->a, b->a) && expr_equal(a->b, b->b) &&
           expr_equal(a->c, b->c);
}

bool expr_reads(const Expr *expr, const Var *var) {
    return expr &&
           (expr->var == var || expr_reads(expr->a, var) || expr_reads(expr->b, var) || expr_reads(expr->c, var));
}

void block_append(Block *block, Stmt *stmt) {
    stmt->next = NULL;
    block_splice(block, (Block){stmt, stmt});
}

void block_splice(Block *block, Block tail) {
    if (!tail.first)
        return;
    *(block->last ? &block->last->next : &block->first) = tail.first;
    block->last = tail.last;
}

Stmt *block_add(Arena *arena, Block *block, StmtKind kind, Loc loc) {
    Stmt *stmt = CLONE(arena, Stmt, &((Stmt){.kind = kind, .loc = loc}));
    block_append(block, stmt);
    return stmt;
}

static Stmt *add_with_value(Arena *arena, Block *block, StmtKind kind, Loc loc, const Expr *value) {
    Stmt *stmt = block_add(arena, block, kind, loc);
    stmt->value = value;
    return stmt;
}

Stmt *block_declare(Arena *arena, Block *block, Loc loc, Var *var, const Expr *value) {
    Stmt *stmt = add_with_value(arena, block, STMT_DECLARE, loc, value);
    stmt->var = var;
    return stmt;
}

Stmt *block_assign(Arena *arena, Block *block, Loc loc, Var *var, const Expr *index, const Expr *value) {
    Stmt *stmt = add_with_value(arena, block, STMT_ASSIGN, loc, value);
    stmt->var = var;
    stmt->index = index;
    return stmt;
}

Stmt *block_if(Arena *arena, Block *block, Loc loc, const Expr *condition) {
    return add_with_value(arena, block, STMT_IF, loc, condition);
}

Stmt *block_while(Arena *arena, Block *block, Loc loc, const Expr *condition) {
    return add_with_value(arena, block, STMT_WHILE, loc, condition);
}

const Expr *block_let(Arena *arena, Block *block, Loc loc, const char *name, const Expr *value) {
    Var *var = var_new(arena, name, value->type, STORAGE_LOCAL, 0);
    var->vector = value->vector;
    block_declare(arena, block, loc, var, value);
    return expr_load(arena, var, NULL);
}

Stmt *block_repeat(Arena *arena, Block *block, Loc loc, Var *counter, int64_t count, Block body) {
    const Expr *turn = expr_load(arena, counter, NULL);
    block_declare(arena, block, loc, counter, expr_int(arena, 0));
    Stmt *loop = block_while(arena, block, loc, expr_binary(arena, OP_LT, turn, expr_int(arena, count)));
    loop->body = body;
    loop->trips = (double)count;
    block_assign(arena, &loop->body, loc, counter, NULL, expr_binary(arena, OP_ADD, turn, expr_int(arena, 1)))
        ->cannot_wrap = true;
    return loop;
}
