/* range.c: interval arithmetic on 32-bit ints. */
#include "kernel/range.h"

#include <stdlib.h>

static Range hull(int64_t a, int64_t b, int64_t c, int64_t d) {
    return range_join((Range){MIN(a, b), MAX(a, b)}, (Range){MIN(c, d), MAX(c, d)});
}

static Range product(Range a, Range b) {
    return hull(a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high);
}

static int64_t magnitude(Range a) {
    return MAX(llabs(a.low), llabs(a.high));
}

static Range quotient(Range a, Range b) {
    if (b.low <= 0 && b.high >= 0)
        return (Range){-magnitude(a), magnitude(a)};
    return hull(a.low / b.low, a.low / b.high, a.high / b.low, a.high / b.high);
}

static Range remainder_of(Range a, Range b) {
    int64_t most = MAX(magnitude(b) - 1, 0);
    return (Range){CLAMP(a.low, -most, 0), CLAMP(a.high, 0, most)};
}

/* All ones, as far up as either operand has a bit that differs from its sign. */
static int64_t covering_mask(Range a, Range b) {
    int64_t most = MAX(MAX(a.high, b.high), MAX(~a.low, ~b.low));
    return ((int64_t)1 << g_bit_storage((gulong)most)) - 1;
}

static Range bitwise(Op op, Range a, Range b) {
    if (op == OP_BIT_AND && (a.low >= 0 || b.low >= 0))
        return (Range){0, MIN(a.low >= 0 ? a.high : INT32_MAX, b.low >= 0 ? b.high : INT32_MAX)};
    int64_t mask = covering_mask(a, b);
    return (Range){a.low >= 0 && b.low >= 0 ? 0 : ~mask, mask};
}

static Range shift(Op op, Range a, Range b) {
    b = b.low >= 0 && b.high < 32 ? b : (Range){0, 31};
    if (op == OP_SHL)
        return product(a, (Range){(int64_t)1 << b.low, (int64_t)1 << b.high});
    return hull(a.low >> b.low, a.low >> b.high, a.high >> b.low, a.high >> b.high);
}

static Range unbounded_result(Op op, Range a, Range b) {
    switch (op) {
    case OP_NEG:
        return (Range){-a.high, -a.low};
    case OP_ADD:
        return (Range){a.low + b.low, a.high + b.high};
    case OP_SUB:
        return (Range){a.low - b.high, a.high - b.low};
    case OP_MUL:
        return product(a, b);
    case OP_DIV:
        return quotient(a, b);
    case OP_REM:
        return remainder_of(a, b);
    case OP_SHL:
    case OP_SHR:
        return shift(op, a, b);
    case OP_BIT_NOT:
        return (Range){~a.high, ~a.low};
    case OP_BIT_AND:
    case OP_BIT_OR:
    case OP_BIT_XOR:
        return bitwise(op, a, b);
    case OP_NOT:
        return (Range){a.low == 0 && a.high == 0, a.low <= 0 && a.high >= 0};
    case OP_AND:
        return (Range){a.low > 0 && b.low > 0, a.high > 0 && b.high > 0};
    case OP_OR:
        return (Range){a.low > 0 || b.low > 0, a.high > 0 || b.high > 0};
    default: {
        Range yes = range_restrict(op, true, a, b), no = range_restrict(op, false, a, b);
        return (Range){no.low > no.high, yes.low <= yes.high};
    }
    }
}

Range range_apply(Op op, Range a, Range b, bool *wraps) {
    bool exact = a.low == a.high && b.low == b.high;
    bool can_wrap = op == OP_NEG || op == OP_ADD || op == OP_SUB || op == OP_MUL || op == OP_DIV;
    if (!exact || can_wrap) {
        Range result = unbounded_result(op, a, b);
        if (result.low >= INT32_MIN && result.high <= INT32_MAX)
            return result;
        *wraps |= can_wrap;
    }
    return exact ? range_of((int64_t)op_fold(op, SCALAR_INT, (double)a.low, (double)b.low)) : ANY_INT;
}

static Op negated(Op op) {
    static const Op table[] = {
        [OP_EQ] = OP_NE, [OP_NE] = OP_EQ, [OP_LT] = OP_GE, [OP_LE] = OP_GT, [OP_GT] = OP_LE, [OP_GE] = OP_LT};
    return table[op];
}

Op op_mirrored(Op op) {
    static const Op table[] = {
        [OP_EQ] = OP_EQ, [OP_NE] = OP_NE, [OP_LT] = OP_GT, [OP_LE] = OP_GE, [OP_GT] = OP_LT, [OP_GE] = OP_LE};
    return table[op];
}

Range range_restrict(Op op, bool truth, Range a, Range b) {
    op = truth ? op : negated(op);
    if (op == OP_NE)
        return b.low == b.high ? (Range){a.low + (a.low == b.low), a.high - (a.high == b.low)} : a;
    if (op == OP_EQ || op == OP_LT || op == OP_LE)
        a.high = MIN(a.high, b.high - (op == OP_LT));
    if (op == OP_EQ || op == OP_GT || op == OP_GE)
        a.low = MAX(a.low, b.low + (op == OP_GT));
    return a;
}
