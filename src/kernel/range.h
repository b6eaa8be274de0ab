/* range.h: interval arithmetic on 32-bit ints. */
#ifndef WEIR_KERNEL_RANGE_H
#define WEIR_KERNEL_RANGE_H

#include "kernel/ir.h"

/* Both ends are included. */
typedef struct {
    int64_t low, high;
} Range;

#define ANY_INT ((Range){INT32_MIN, INT32_MAX})
#define ANY_BOOLEAN ((Range){0, 1})

static inline Range range_of(int64_t value) {
    return (Range){value, value};
}

static inline Range range_join(Range a, Range b) {
    return (Range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static inline bool range_equal(Range a, Range b) {
    return a.low == b.low && a.high == b.high;
}

/* What an operation of ops.def can give. Sets `*wraps` if it may overflow. */
Range range_apply(Op op, Range a, Range b, bool *wraps);
/* The part of `a` for which `a op b` can have the given truth, where `op` compares. Empty if low > high. */
Range range_restrict(Op op, bool truth, Range a, Range b);
/* The comparison that gives the same answer with its operands swapped. */
Op op_mirrored(Op op);

#endif
