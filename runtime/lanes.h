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

/* No vector unit divides ints, but the quotient of two doubles truncates to the same number. */
WEIR_INLINE weir_vi weir_divide_i(weir_vi a, weir_vi b) {
    const weir_vi special = (b == 0) | (b == -1);
    const weir_vd divisor = __builtin_convertvector(weir_select_i(special, weir_splat_i(1), b), weir_vd);
    const weir_vi quotient = __builtin_convertvector(__builtin_convertvector(a, weir_vd) / divisor, weir_vi);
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
