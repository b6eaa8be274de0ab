/* cost.c: rough costs of running code. */
#include "kernel/cost.h"

#include "kernel/walk.h"

static const double UNKNOWN_TRIPS = 8, SIMPLE_CYCLES = 0.4;

typedef struct {
    Cost cost;
    int lanes;
} Tally;

static void add(Cost *total, Cost part, double times) {
    total->flops += part.flops * times;
    total->operations += part.operations * times;
    total->cycles += part.cycles * times;
}

static double op_cycles(const Expr *expr, int lanes) {
    bool integer = expr->type == SCALAR_INT;
    double one_by_one = expr->vector ? lanes : 1;
    if (expr->op == OP_CONSTANT || expr->op == OP_SPLAT || (expr->op == OP_LOAD && !expr->a))
        return 0;
    if (expr->op == OP_LOAD)
        return expr->vector ? 1.5 * lanes : SIMPLE_CYCLES;
    if (expr->op == OP_SPAN)
        return ABS(expr->stride) <= 2 ? ABS(expr->stride) * 0.7 : lanes;
    if (op_info(expr->op)->class == CLASS_TRANSCENDENTAL)
        return expr->type == SCALAR_DOUBLE ? 30 * one_by_one : 20;
    if (integer && (expr->op == OP_DIV || expr->op == OP_REM))
        return expr->b->op == OP_CONSTANT || expr->b->op == OP_SPLAT ? 2 : 6 * one_by_one;
    if (expr->op == OP_CONVERT && integer)
        return 2;
    return expr->op == OP_DIV || expr->op == OP_SQRT || expr->op == OP_SUM ? 6 : SIMPLE_CYCLES;
}

Cost op_cost(const Expr *expr, int lanes) {
    OpClass class = op_info(expr->op)->class;
    bool computes = class == CLASS_ARITHMETIC || class == CLASS_FUNCTION || class == CLASS_TRANSCENDENTAL;
    bool on_floats = expr->a && expr->a->type != SCALAR_INT;
    return (Cost){computes && on_floats && expr->op != OP_NEG, on_floats, op_cycles(expr, lanes)};
}

static void tally_op(void *context, const Expr *expr) {
    Tally *tally = context;
    add(&tally->cost, op_cost(expr, tally->lanes), 1);
}

Cost block_cost(const Block *block, int lanes) {
    Cost total = {0};
    EACH_STMT(stmt, block) {
        Tally own = {.lanes = lanes};
        walk_own_exprs(stmt, tally_op, &own);
        if (stmt->kind == STMT_ASSIGN && stmt->index)
            own.cost.cycles += stmt->index->vector || ABS(stmt->stride) > 2 ? 2.0 * lanes : 0.7;
        double times = stmt->kind != STMT_WHILE ? 1 : stmt->trips > 0 ? stmt->trips : UNKNOWN_TRIPS;
        add(&total, own.cost, times);
        /* A scalar `if` takes one arm of the two. A vector one has become two, which are both taken. */
        double share = stmt->kind == STMT_IF && stmt->value->op != OP_ANY ? 0.5 : times;
        add(&total, block_cost(&stmt->body, lanes), share);
        add(&total, block_cost(&stmt->otherwise, lanes), share);
    }
    return total;
}
