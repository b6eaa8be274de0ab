/* ops.c: the meaning of each operation, for every pass that computes with constants. */
#include "kernel/ir.h"

#include <math.h>

#define WRAP(a, operator, b) ((int32_t)((uint32_t)(a) operator(uint32_t)(b)))

const OpInfo *op_info(Op op) {
    static const OpInfo table[] = {
        [OP_CONSTANT] = {"constant", 0, CLASS_SPECIAL}, [OP_LOAD] = {"load", 1, CLASS_SPECIAL},
        [OP_CONVERT] = {"convert", 1, CLASS_SPECIAL},   [OP_SELECT] = {"select", 3, CLASS_SPECIAL},
        [OP_LANE] = {"lane", 0, CLASS_SPECIAL},         [OP_SPLAT] = {"splat", 1, CLASS_SPECIAL},
        [OP_SPAN] = {"span", 1, CLASS_SPECIAL},         [OP_ANY] = {"any", 1, CLASS_SPECIAL},
        [OP_SUM] = {"sum", 1, CLASS_SPECIAL},
#define OP(id, spelling, operands, class, on_ints, on_doubles) [OP_##id] = {spelling, operands, class},
#include "kernel/ops.def"
#undef OP
    };
    return &table[op];
}

Scalar op_result_type(Op op, Scalar type) {
    return op_info(op)->class == CLASS_COMPARE ? SCALAR_INT : type;
}

static int32_t fold_ints(Op op, int32_t a, int32_t b) {
    switch (op) {
#define OP(id, spelling, operands, class, on_ints, on_doubles)                                                         \
    case OP_##id:                                                                                                      \
        return on_ints;
#include "kernel/ops.def"
#undef OP
    default:
        g_assert_not_reached();
    }
}

static double fold_doubles(Op op, double a, double b) {
    switch (op) {
#define OP(id, spelling, operands, class, on_ints, on_doubles)                                                         \
    case OP_##id:                                                                                                      \
        return on_doubles;
#include "kernel/ops.def"
#undef OP
    default:
        g_assert_not_reached();
    }
}

double op_fold(Op op, Scalar type, double a, double b) {
    if (type == SCALAR_INT)
        return fold_ints(op, (int32_t)a, (int32_t)b);
    return convert_constant(type, fold_doubles(op, a, b));
}

double convert_constant(Scalar to, double value) {
    if (to == SCALAR_INT)
        return isnan(value) ? 0 : (int32_t)CLAMP(value, INT32_MIN, INT32_MAX);
    return to == SCALAR_FLOAT ? (float)value : value;
}

const char *scalar_name(Scalar type) {
    static const char *const names[] = {"int", "float", "double"};
    return names[type];
}

int scalar_bytes(Scalar type) {
    return type == SCALAR_DOUBLE ? 8 : 4;
}
