/* eval_complex.c: complex arithmetic, as arithmetic on floats. */
#include "streamit/evaluator.h"

static Number binary(Evaluator *ev, Op op, Number a, Number b) {
    spend_steps(ev, 1);
    return number_apply(ev, op, SCALAR_FLOAT, a, b);
}

static Number unary(Evaluator *ev, Op op, Number a) {
    return binary(ev, op, a, known(0));
}

static Number times(Evaluator *ev, Number a, Number b) {
    return binary(ev, OP_MUL, a, b);
}

static Number pick(Evaluator *ev, Number condition, Number yes, Number no) {
    return number_select(ev, SCALAR_FLOAT, condition, yes, no);
}

static Complex share(Evaluator *ev, Complex z) {
    Number real = number_share(ev, "real", z.real);
    return (Complex){real, number_share(ev, "imag", z.imag)};
}

static Complex scale(Evaluator *ev, Op op, Complex z, Number factor) {
    factor = number_share(ev, "factor", factor);
    return (Complex){binary(ev, op, z.real, factor), binary(ev, op, z.imag, factor)};
}

static Complex multiply(Evaluator *ev, Complex a, Complex b) {
    a = share(ev, a);
    b = share(ev, b);
    return (Complex){binary(ev, OP_SUB, times(ev, a.real, b.real), times(ev, a.imag, b.imag)),
                     binary(ev, OP_ADD, times(ev, a.real, b.imag), times(ev, a.imag, b.real))};
}

/* The divisor is scaled to about 1 first, since its square could overflow or vanish. */
static Complex divide(Evaluator *ev, Complex a, Complex b) {
    b = share(ev, b);
    Number size = number_share(ev, "size", binary(ev, OP_MAX, unary(ev, OP_ABS, b.real), unary(ev, OP_ABS, b.imag)));
    Complex unit = share(ev, scale(ev, OP_DIV, b, size));
    Number norm = binary(ev, OP_ADD, times(ev, unit.real, b.real), times(ev, unit.imag, b.imag));
    return scale(ev, OP_DIV, multiply(ev, a, (Complex){unit.real, unary(ev, OP_NEG, unit.imag)}), norm);
}

static Complex exponential(Evaluator *ev, Complex z) {
    Number angle = number_share(ev, "angle", z.imag);
    Complex turn = {unary(ev, OP_COS, angle), unary(ev, OP_SIN, angle)};
    return scale(ev, OP_MUL, turn, unary(ev, OP_EXP, z.real));
}

static Complex logarithm(Evaluator *ev, Complex z) {
    z = share(ev, z);
    return (Complex){unary(ev, OP_LOG, binary(ev, OP_HYPOT, z.real, z.imag)), binary(ev, OP_ATAN2, z.imag, z.real)};
}

/* Finds the larger part first, and the other from it, so that nothing cancels. */
static Complex square_root(Evaluator *ev, Complex z) {
    z = share(ev, z);
    Number sum = binary(ev, OP_ADD, binary(ev, OP_HYPOT, z.real, z.imag), unary(ev, OP_ABS, z.real));
    Number large = number_share(ev, "large", unary(ev, OP_SQRT, times(ev, sum, known(0.5))));
    Number quotient = binary(ev, OP_DIV, z.imag, times(ev, large, known(2)));
    Number small = number_share(ev, "small", pick(ev, binary(ev, OP_EQ, large, known(0)), known(0), quotient));
    Number left = binary(ev, OP_LT, z.real, known(0));
    Number signed_large = pick(ev, binary(ev, OP_LT, z.imag, known(0)), unary(ev, OP_NEG, large), large);
    return (Complex){pick(ev, left, unary(ev, OP_ABS, small), large), pick(ev, left, signed_large, small)};
}

static Number equal(Evaluator *ev, Complex a, Complex b) {
    return int_apply(ev, OP_AND, binary(ev, OP_EQ, a.real, b.real), binary(ev, OP_EQ, a.imag, b.imag));
}

static Complex power(Evaluator *ev, Complex base, Complex exponent) {
    const Complex zero = {known(0), known(0)};
    base = share(ev, base);
    exponent = share(ev, exponent);
    Complex z = exponential(ev, multiply(ev, exponent, logarithm(ev, base)));
    Number vanishes = equal(ev, base, zero);
    return (Complex){pick(ev, vanishes, number_convert(ev, SCALAR_FLOAT, equal(ev, exponent, zero)), z.real),
                     pick(ev, vanishes, known(0), z.imag)};
}

static Complex sinusoid(Evaluator *ev, Op op, Complex z) {
    z = share(ev, z);
    Number slope = op == OP_SIN ? unary(ev, OP_COS, z.real) : unary(ev, OP_NEG, unary(ev, OP_SIN, z.real));
    return (Complex){times(ev, unary(ev, op, z.real), unary(ev, OP_COSH, z.imag)),
                     times(ev, slope, unary(ev, OP_SINH, z.imag))};
}

static Complex apply_function(Evaluator *ev, Op op, Complex z) {
    switch (op) {
    case OP_NEG:
        return (Complex){unary(ev, OP_NEG, z.real), unary(ev, OP_NEG, z.imag)};
    case OP_EXP:
        return exponential(ev, z);
    case OP_LOG:
        return logarithm(ev, z);
    case OP_SQRT:
        return square_root(ev, z);
    default:
        return sinusoid(ev, op, z);
    }
}

/* Whether it is a real number that was converted, so that its zero imaginary part need not take part. */
static bool is_real(const Node *node) {
    return node->kind == NODE_CAST && node->a->type->kind != TYPE_COMPLEX;
}

static void eval_operands(Evaluator *ev, Node *node, Complex *a, Complex *b) {
    *a = eval_complex(ev, node->a);
    Mark mark = mark_here(ev);
    *b = eval_complex(ev, node->b);
    a->real = number_since(ev, mark, "real", a->real);
    a->imag = number_since(ev, mark, "imag", a->imag);
}

static Complex eval_binary(Evaluator *ev, Node *node) {
    Complex a, b;
    eval_operands(ev, node, &a, &b);
    Op op = node->op;
    if (op == OP_POW)
        return power(ev, a, b);
    if (op == OP_MUL || op == OP_DIV) {
        if (is_real(node->b))
            return scale(ev, op, a, b.real);
        return op == OP_DIV ? divide(ev, a, b) : is_real(node->a) ? scale(ev, op, b, a.real) : multiply(ev, a, b);
    }
    Number imag = is_real(node->b)                   ? a.imag
                  : is_real(node->a) && op == OP_ADD ? b.imag
                                                     : binary(ev, op, a.imag, b.imag);
    return (Complex){binary(ev, op, a.real, b.real), imag};
}

Complex eval_complex(Evaluator *ev, Node *node) {
    spend_steps(ev, 1);
    switch (node->kind) {
    case NODE_NUMBER:
        return (Complex){known(0), known((float)node->value)};
    case NODE_CAST:
        if (!is_real(node))
            return eval_complex(ev, node->a);
        return (Complex){number_convert(ev, SCALAR_FLOAT, eval_number(ev, node->a)), known(0)};
    case NODE_CONJUGATE: {
        Complex z = eval_complex(ev, node->a);
        return (Complex){z.real, unary(ev, OP_NEG, z.imag)};
    }
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_MATH:
        return node->b ? eval_binary(ev, node) : apply_function(ev, node->op, eval_complex(ev, node->a));
    case NODE_CALL:
    case NODE_CHOICE:
    case NODE_POP:
        return eval_value(ev, node).number;
    default:
        return place_read(ev, eval_place(ev, node)).number;
    }
}

Number eval_complex_measure(Evaluator *ev, Node *node) {
    Complex a, b;
    if (node->b) {
        eval_operands(ev, node, &a, &b);
        return node->op == OP_EQ ? equal(ev, a, b) : int_apply(ev, OP_NOT, equal(ev, a, b), known(0));
    }
    a = eval_complex(ev, node->a);
    return node->kind == NODE_ARGUMENT ? binary(ev, OP_ATAN2, a.imag, a.real) : binary(ev, OP_HYPOT, a.real, a.imag);
}
