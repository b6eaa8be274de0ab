/* integer.c: products, quotients and shifts. Loops have no branches inside, and run only for the bits that count. */
#include "multiply.h"

#include <stdbool.h>

uint32_t __weir_mul(uint32_t a, uint32_t b) {
    uint32_t a_size = (int32_t)a < 0 ? -a : a, b_size = (int32_t)b < 0 ? -b : b, sum = 0;
    uint32_t bits = a_size < b_size ? a_size : b_size, term = a_size < b_size ? b_size : a_size;
    do {
        uint32_t twice = term + term;
        sum += (bits & 1 ? term : 0) + (bits & 2 ? twice : 0);
        term = twice + twice;
    } while (bits >>= 2);
    return (int32_t)(a ^ b) < 0 ? -sum : sum;
}

uint64_t __weir_mul_wide(uint32_t a, uint32_t b) {
    if (__weir_has_mul)
        return multiply_by_halves(a, b);
    uint64_t term = a < b ? b : a, sum = 0;
    for (uint32_t bits = a < b ? a : b; bits; bits >>= 1, term += term)
        sum += bits & 1 ? term : 0;
    return sum;
}

/* Moves the divisor up under the dividend, and then takes one bit of the quotient a trip. */
#define DEFINE_DIVIDE(name, Word)                                                                                      \
    INLINE Word name(Word a, Word b, Word *remainder) {                                                                \
        Word quotient = 0;                                                                                             \
        if (RARELY(!b)) {                                                                                              \
            quotient = ~quotient;                                                                                      \
        } else if (a >= b) {                                                                                           \
            int trips = 1;                                                                                             \
            if (__weir_has_shl && __weir_has_shru) {                                                                   \
                _Pragma("clang loop unroll(full)") for (int shift = sizeof(Word) * 4; shift > 1; shift /= 2) {         \
                    bool fits = a >> shift >= b;                                                                       \
                    b = fits ? b << shift : b;                                                                         \
                    trips += fits ? shift : 0;                                                                         \
                }                                                                                                      \
                trips += a >> 1 >= b;                                                                                  \
                b = a >> 1 >= b ? b + b : b;                                                                           \
            } else {                                                                                                   \
                for (; a >> 1 >= b; b += b)                                                                            \
                    trips++;                                                                                           \
            }                                                                                                          \
            do {                                                                                                       \
                quotient += quotient + (a >= b);                                                                       \
                a = a >= b ? a - b : a;                                                                                \
                b >>= 1;                                                                                               \
            } while (--trips);                                                                                         \
        }                                                                                                              \
        *remainder = a;                                                                                                \
        return quotient;                                                                                               \
    }
DEFINE_DIVIDE(divide, uint32_t)
DEFINE_DIVIDE(divide_long, uint64_t)

INLINE uint32_t magnitude(int32_t a) {
    return a < 0 ? -(uint32_t)a : (uint32_t)a;
}

uint32_t __weir_divu(uint32_t a, uint32_t b) {
    return divide(a, b, &a);
}

uint32_t __weir_modu(uint32_t a, uint32_t b) {
    divide(a, b, &a);
    return a;
}

uint32_t __weir_div(int32_t a, int32_t b) {
    uint32_t remainder, quotient = divide(magnitude(a), magnitude(b), &remainder);
    return (a ^ b) < 0 && b ? -quotient : quotient;
}

uint32_t __weir_mod(int32_t a, int32_t b) {
    uint32_t remainder;
    divide(magnitude(a), magnitude(b), &remainder);
    return a < 0 ? -remainder : remainder;
}

/* With a divisor under 2^31 the remainder fits a word, which halves the work of a trip. */
INLINE uint64_t divide64(uint64_t a, uint64_t b, uint64_t *remainder) {
    if (b - 1 >= INT32_MAX)
        return divide_long(a, b, remainder);
    uint32_t divisor = (uint32_t)b, high = (uint32_t)(a >> 32), low = (uint32_t)a, first = high ? high : low;
    uint32_t quotient = first / divisor, rest = __weir_has_mul ? first - quotient * divisor : first % divisor;
    for (int trips = high ? 32 : 0; trips; trips--) {
        rest += rest + ((int32_t)low < 0);
        low += low + (rest >= divisor);
        rest = rest >= divisor ? rest - divisor : rest;
    }
    *remainder = rest;
    return high ? (uint64_t)quotient << 32 | low : quotient;
}

INLINE uint64_t magnitude64(int64_t a) {
    return a < 0 ? -(uint64_t)a : (uint64_t)a;
}

__attribute__((noinline)) uint64_t __weir_divu64(uint64_t a, uint64_t b) {
    return divide64(a, b, &a);
}

__attribute__((noinline)) uint64_t __weir_modu64(uint64_t a, uint64_t b) {
    divide64(a, b, &a);
    return a;
}

uint64_t __weir_div64(int64_t a, int64_t b) {
    uint64_t quotient = __weir_divu64(magnitude64(a), magnitude64(b));
    return (a ^ b) < 0 && b ? -quotient : quotient;
}

uint64_t __weir_mod64(int64_t a, int64_t b) {
    uint64_t remainder = __weir_modu64(magnitude64(a), magnitude64(b));
    return a < 0 ? -remainder : remainder;
}

uint32_t __weir_shl(uint32_t a, uint32_t count) {
    for (count &= 31; count; count--)
        a += a;
    return a;
}

uint32_t __weir_shr(int32_t a, uint32_t count) {
    for (count &= 31; count; count--)
        a >>= 1;
    return a;
}

uint32_t __weir_shru(uint32_t a, uint32_t count) {
    for (count &= 31; count; count--)
        a >>= 1;
    return a;
}
