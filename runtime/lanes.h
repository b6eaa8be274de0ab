/* lanes.h: the operations of scalar.h and of libm, in every lane of a vector. */
#ifndef WEIR_LANES_H
#define WEIR_LANES_H

#include "scalar.h"
#include "vector.h"

WEIR_INLINE weir_vi weir_add_i(weir_vi a, weir_vi b) {
    return (weir_vi)((weir_vu)a + (weir_vu)b);
}

WEIR_INLINE weir_vi weir_subtract_i(weir_vi a, weir_vi b) {
    return (weir_vi)((weir_vu)a - (weir_vu)b);
}

WEIR_INLINE weir_vi weir_negate_i(weir_vi a) {
    return (weir_vi)(-(weir_vu)a);
}

WEIR_INLINE weir_vi weir_multiply_i(weir_vi a, weir_vi b) {
    return (weir_vi)((weir_vu)a * (weir_vu)b);
}

/* By halves, since gcc 12 fails on a whole vector of 16 when it is not optimising. */
WEIR_INLINE weir_vd weir_double_of_int(weir_vi a) {
    return weir_join_halves(
        __builtin_convertvector(__builtin_shufflevector(a, a, WEIR_EACH_HALF_LANE(WEIR_UP_FROM, 0)), weir_half),
        __builtin_convertvector(__builtin_shufflevector(a, a, WEIR_EACH_HALF_LANE(WEIR_UP_FROM, WEIR_LANES / 2)),
                                weir_half));
}

/* No vector unit divides ints, but the quotient of two doubles truncates to the same number. */
WEIR_INLINE weir_vi weir_divide_i(weir_vi a, weir_vi b) {
    const weir_vi special = (b == 0) | (b == -1);
    const weir_vd divisor = weir_double_of_int(weir_select_i(special, weir_splat_i(1), b));
    const weir_vi quotient = __builtin_convertvector(weir_double_of_int(a) / divisor, weir_vi);
    return weir_select_i(special, weir_negate_i(a) & b, quotient);
}

WEIR_INLINE weir_vi weir_remainder_i(weir_vi a, weir_vi b) {
    return weir_subtract_i(a, weir_multiply_i(weir_divide_i(a, b), b)) & (b != 0);
}

WEIR_INLINE weir_vi weir_shift_left_i(weir_vi a, weir_vi b) {
    return (weir_vi)((weir_vu)a << (weir_vu)(b & 31));
}

WEIR_INLINE weir_vi weir_shift_right_i(weir_vi a, weir_vi b) {
    return a >> (b & 31);
}

/* A function of libm, in double precision and a lane at a time. */
#define WEIR_DEFINE_EACH(S)                                                                                            \
    WEIR_INLINE weir_v##S weir_each_##S(double (*function)(double), weir_v##S a) {                                     \
        WEIR_ROLLED                                                                                                    \
        for (int lane = 0; lane < WEIR_LANES; lane++)                                                                  \
            a[lane] = (weir_cell_##S)function(a[lane]);                                                                \
        return a;                                                                                                      \
    }                                                                                                                  \
    WEIR_INLINE weir_v##S weir_each_pair_##S(double (*function)(double, double), weir_v##S a, weir_v##S b) {           \
        WEIR_ROLLED                                                                                                    \
        for (int lane = 0; lane < WEIR_LANES; lane++)                                                                  \
            a[lane] = (weir_cell_##S)function(a[lane], b[lane]);                                                       \
        return a;                                                                                                      \
    }
WEIR_DEFINE_EACH(f)
WEIR_DEFINE_EACH(d)

/* A store to neighbouring cells, which rewrites those of the other lanes unchanged. */
#define WEIR_DEFINE_BLEND(S)                                                                                           \
    WEIR_INLINE void weir_blend_##S(weir_cell_##S *to, weir_v##S value, weir_vi mask) {                                \
        weir_store_##S(to, weir_select_##S(mask, value, weir_load_##S(to)));                                           \
    }
WEIR_DEFINE_BLEND(i)
WEIR_DEFINE_BLEND(f)
WEIR_DEFINE_BLEND(d)

#endif
