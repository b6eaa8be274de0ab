/* scalar.h: the operations of StreamIt that differ from C's. Ints wrap, and no operand is undefined behaviour. */
#ifndef WEIR_SCALAR_H
#define WEIR_SCALAR_H

#include <math.h>
#include <stdint.h>

#ifdef __GNUC__
#define WEIR_HELPER static inline __attribute__((unused))
#else
#define WEIR_HELPER static inline
#endif

WEIR_HELPER int32_t weir_add(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a + (uint32_t)b);
}

WEIR_HELPER int32_t weir_subtract(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a - (uint32_t)b);
}

WEIR_HELPER int32_t weir_negate(int32_t a) {
    return weir_subtract(0, a);
}

WEIR_HELPER int32_t weir_multiply(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a * (uint32_t)b);
}

/* A zero divisor has been reported before, or lies in a branch whose value is not used. */
WEIR_HELPER int32_t weir_divide(int32_t a, int32_t b) {
    return b == 0 ? 0 : b == -1 ? weir_negate(a) : a / b;
}

WEIR_HELPER int32_t weir_remainder(int32_t a, int32_t b) {
    return b == 0 || b == -1 ? 0 : a % b;
}

WEIR_HELPER int32_t weir_shift_left(int32_t a, int32_t b) {
    return (int32_t)((uint32_t)a << (b & 31));
}

WEIR_HELPER int32_t weir_shift_right(int32_t a, int32_t b) {
    return a >> (b & 31);
}

#define WEIR_DEFINE_SCALAR_FUNCTIONS(T, F)                                                                             \
    WEIR_HELPER T weir_min##F(T a, T b) {                                                                              \
        return a < b || a != a ? a : b;                                                                                \
    }                                                                                                                  \
    WEIR_HELPER T weir_max##F(T a, T b) {                                                                              \
        return a > b || a != a ? a : b;                                                                                \
    }                                                                                                                  \
    /* Halves go upward. */                                                                                            \
    WEIR_HELPER T weir_round##F(T a) {                                                                                 \
        const T below = floor##F(a);                                                                                   \
        return a - below >= 0.5F ? below + 1 : below;                                                                  \
    }                                                                                                                  \
    /* Saturates, and gives 0 for NaN. */                                                                              \
    WEIR_HELPER int32_t weir_truncate##F(T a) {                                                                        \
        return fabs##F(a) < 2147483648.0F ? (int32_t)a : a > 0 ? INT32_MAX : a < 0 ? INT32_MIN : 0;                    \
    }
WEIR_DEFINE_SCALAR_FUNCTIONS(float, f)
WEIR_DEFINE_SCALAR_FUNCTIONS(double, )

#endif
