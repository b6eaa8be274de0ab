/* single.c: `float` in software. */
#include "multiply.h"

typedef uint32_t Bits;
typedef int32_t SignedBits;
enum { FRACTION = 23 };
#define NAMED(operation) __weir_##operation##f
#define FROM(integer) __weir_f_to_##integer

/* With a sticky bit for the low half. */
INLINE Bits high_product(Bits a, Bits b) {
    uint64_t product = multiply_wide(a, b);
    return (Bits)(product >> 32) | ((Bits)product != 0);
}

#include "soft_float.h"

enum { DOUBLE_FRACTION = 52, DOUBLE_BIAS = 1023, DOUBLE_MAX_EXPONENT = 2047 };
#define DOUBLE_INFINITE ((uint64_t)DOUBLE_MAX_EXPONENT << DOUBLE_FRACTION)

uint64_t __weir_f_to_d(uint32_t a) {
    uint64_t sign = (uint64_t)(a & SIGN) << 32;
    int exponent = exponent_of(a);
    if (RARELY(!is_normal(exponent))) {
        if (exponent)
            return is_nan(a) ? DOUBLE_INFINITE | 1ULL << (DOUBLE_FRACTION - 1) : sign | DOUBLE_INFINITE;
        if (!(a & ~SIGN))
            return sign;
        exponent = normalise(&a);
    }
    return sign | (uint64_t)(exponent - BIAS + DOUBLE_BIAS) << DOUBLE_FRACTION |
           (uint64_t)(a & (HIDDEN - 1)) << (DOUBLE_FRACTION - FRACTION);
}

uint32_t __weir_d_to_f(uint64_t a) {
    enum { DROPPED = DOUBLE_FRACTION - FRACTION - SPARE };
    if (RARELY(a << 1 > DOUBLE_INFINITE << 1))
        return NOT_A_NUMBER;
    int exponent = (int)(a >> DOUBLE_FRACTION) & DOUBLE_MAX_EXPONENT;
    Bits significand = ((Bits)(a >> DROPPED) & (TOP - 1)) | TOP | ((a & ((1U << DROPPED) - 1)) != 0);
    return pack((Bits)(a >> 32) & SIGN, exponent - DOUBLE_BIAS + BIAS, significand);
}
