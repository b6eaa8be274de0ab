/* soft_float.h: IEEE arithmetic on one format. The file that includes it defines Bits, SignedBits, FRACTION, the names
 * NAMED and FROM, and `high_product`.
 *
 * Between unpacking and packing, a significand has its leading 1 at TOP, so there are SPARE bits below its last place.
 * The lowest of them is sticky: it is set if anything was lost. Common cases run straight through, on selects. */
#include "multiply.h"

#include <stdbool.h>

enum {
    WIDTH = sizeof(Bits) * 8,
    SPARE = WIDTH - 2 - FRACTION,
    MAX_EXPONENT = (1 << (WIDTH - 1 - FRACTION)) - 1,
    BIAS = MAX_EXPONENT / 2,
};
#define ONE ((Bits)1)
#define SIGN (ONE << (WIDTH - 1))
#define TOP (ONE << (WIDTH - 2))
#define HIDDEN (ONE << FRACTION)
#define INFINITE ((Bits)MAX_EXPONENT << FRACTION)
#define NOT_A_NUMBER (INFINITE | HIDDEN >> 1)

INLINE int leading_zeros(Bits x) {
    return WIDTH == 32 ? __builtin_clz((uint32_t)x) : __builtin_clzll(x);
}

INLINE int exponent_of(Bits a) {
    return (int)(a >> FRACTION) & MAX_EXPONENT;
}

INLINE bool is_normal(int exponent) {
    return (unsigned)exponent - 1 < MAX_EXPONENT - 1;
}

INLINE bool is_nan(Bits a) {
    return (a & ~SIGN) > INFINITE;
}

INLINE Bits shift_sticky(Bits x, int count) {
    if (!__weir_has_shl || !__weir_has_shru) {
        for (count = count < WIDTH ? count : WIDTH; count; count--)
            x = x >> 1 | (x & 1);
        return x;
    }
    count = count < WIDTH - 1 ? count : WIDTH - 1;
    return x >> count | (x >> count << count != x);
}

/* Without the sign. The leading 1 adds to the exponent, and so does a carry from rounding. */
INLINE Bits rounded(int exponent, Bits significand) {
    Bits nearly_half = (ONE << (SPARE - 1)) - 1;
    return ((Bits)(exponent - 1) << FRACTION) + ((significand + nearly_half + (significand >> SPARE & 1)) >> SPARE);
}

INLINE Bits pack(Bits sign, int exponent, Bits significand) {
    if (RARELY(!is_normal(exponent))) {
        if (exponent > 0)
            return sign | INFINITE;
        significand = shift_sticky(significand, 1 - exponent);
        exponent = 1;
    }
    return sign | rounded(exponent, significand);
}

/* Gives a subnormal, which must not be 0, a leading 1 in the place of the hidden bit. Returns its exponent. */
INLINE int normalise(Bits *a) {
    int exponent = exponent_of(*a);
    if (exponent)
        return exponent;
    for (exponent = 1; !(*a & HIDDEN); exponent--)
        *a += *a;
    return exponent;
}

INLINE Bits significand_of(Bits a) {
    return (a & (HIDDEN - 1)) | HIDDEN;
}

/* The operands' leading ones start one below TOP, to leave room for a carry. */
__attribute__((noinline)) Bits NAMED(add)(Bits a, Bits b) {
    bool swapped = (a & ~SIGN) < (b & ~SIGN), subtracts = (SignedBits)(a ^ b) < 0;
    Bits big = swapped ? b : a, small = swapped ? a : b;
    int exponent = exponent_of(big), small_exponent = exponent_of(small);
    Bits first = significand_of(big), second = significand_of(small);
    if (RARELY((exponent == MAX_EXPONENT) | !small_exponent)) {
        if (is_nan(big) || (exponent == MAX_EXPONENT && (a ^ b) == SIGN))
            return NOT_A_NUMBER;
        if (exponent == MAX_EXPONENT || !(small & ~SIGN))
            return big & ~SIGN ? big : a & b;
        first -= exponent ? 0 : HIDDEN;
        second -= HIDDEN;
        exponent += !exponent;
        small_exponent = 1;
    }
    second = shift_sticky(second << (SPARE - 1), exponent - small_exponent);
    Bits sum = (first << (SPARE - 1)) + (subtracts ? -second : second);
    if (RARELY((sum < TOP / 4) | (exponent == 1))) {
        if (!sum)
            return 0;
        int shift = leading_zeros(sum) - 1;
        shift = shift < exponent ? shift : exponent;
        return (big & SIGN) | rounded(exponent + 1 - shift, sum << shift);
    }
    Bits size = rounded(exponent + 1 - (sum < TOP) - (sum < TOP / 2), sum < TOP / 2 ? sum << 2
                                                                      : sum < TOP   ? sum << 1
                                                                                    : sum);
    return (big & SIGN) | (size < INFINITE ? size : INFINITE);
}

Bits NAMED(sub)(Bits a, Bits b) {
    return NAMED(add)(a, b ^ SIGN);
}

/* The leading 1 of the result is at TOP or just below. */
INLINE Bits multiply_significands(Bits a, Bits b) {
    if (__weir_has_mul)
        return high_product(a << SPARE, b << (SPARE + 1));
    Bits sum = 0, lost = 0;
    for (a <<= SPARE; b; b >>= 1) {
        lost |= sum;
        sum = (sum >> 1) + (b & 1 ? a : 0);
    }
    return sum >> 1 | ((lost | sum) & 1);
}

Bits NAMED(mul)(Bits a, Bits b) {
    Bits sign = (a ^ b) & SIGN;
    int a_exponent = exponent_of(a), b_exponent = exponent_of(b);
    if (RARELY(!is_normal(a_exponent) | !is_normal(b_exponent))) {
        bool has_zero = !(a & ~SIGN) || !(b & ~SIGN);
        if (a_exponent == MAX_EXPONENT || b_exponent == MAX_EXPONENT)
            return has_zero || is_nan(a) || is_nan(b) ? NOT_A_NUMBER : sign | INFINITE;
        if (has_zero)
            return sign;
        a_exponent = normalise(&a);
        b_exponent = normalise(&b);
    }
    Bits product = multiply_significands(significand_of(a), significand_of(b));
    return pack(sign, a_exponent + b_exponent - BIAS + (product >= TOP), product >= TOP ? product : product + product);
}

/* A little under 2^31 / x, by one part in 8,000 at most, for x in (2^15, 2^16]: a line, and two of Newton's steps. */
INLINE uint32_t reciprocal(uint32_t x) {
    uint32_t estimate = 92521 - (x * 61681 >> 16);
    estimate = estimate * (-(x * estimate) >> 16) >> 15;
    return estimate * (-(x * estimate) >> 16) >> 15;
}

/* a / b, for b <= a < 2b. With a multiplier it is long division, in which a digit may be one too small; the remainder
 * then stays under 2b, and the next digit makes up for it. */
INLINE Bits divide_significands(Bits a, Bits b) {
    enum { DIGIT_BITS = WIDTH == 32 ? 9 : 11, DIGITS = WIDTH == 32 ? 3 : 5, PLACES = DIGIT_BITS * DIGITS };
    Bits quotient = 0;
    if (__weir_has_mul) {
        uint32_t inverse = reciprocal((uint32_t)(b >> (FRACTION - 15)) + 1);
        for (int i = 0; i < DIGITS; i++) {
            uint32_t digit = (uint32_t)(a >> (FRACTION - 14)) * inverse >> (30 - DIGIT_BITS);
            a = (a << DIGIT_BITS) - digit * b;
            quotient = (quotient << DIGIT_BITS) + digit;
        }
    } else {
        for (int i = 0; i < PLACES; i++) {
            quotient = (quotient + (a >= b)) << 1;
            a = (a >= b ? a - b : a) << 1;
        }
    }
    return (quotient + (a >= b)) << (WIDTH - 2 - PLACES) | (a && a != b);
}

Bits NAMED(div)(Bits a, Bits b) {
    Bits sign = (a ^ b) & SIGN;
    int a_exponent = exponent_of(a), b_exponent = exponent_of(b);
    if (RARELY(!is_normal(a_exponent) | !is_normal(b_exponent))) {
        bool is_huge = a_exponent == MAX_EXPONENT || !(b & ~SIGN), is_tiny = b_exponent == MAX_EXPONENT || !(a & ~SIGN);
        if (is_huge || is_tiny)
            return (is_huge && is_tiny) || is_nan(a) || is_nan(b) ? NOT_A_NUMBER : is_huge ? sign | INFINITE : sign;
        a_exponent = normalise(&a);
        b_exponent = normalise(&b);
    }
    a = significand_of(a);
    b = significand_of(b);
    return pack(sign, a_exponent - b_exponent + BIAS - (a < b), divide_significands(a < b ? a + a : a, b));
}

/* One bit a trip, with the remainder doubled each time so that it fits. */
Bits NAMED(sqrt)(Bits a) {
    if (RARELY(a - 1 >= INFINITE - 1))
        return a == INFINITE || !(a & ~SIGN) ? a : NOT_A_NUMBER;
    int exponent = normalise(&a) + BIAS;
    Bits rest = significand_of(a) << 1, twice_root = 0;
    rest += exponent & 1 ? rest : 0;
    for (Bits bit = HIDDEN << 1; bit; bit >>= 1) {
        Bits trial = twice_root + bit;
        twice_root = rest >= trial ? trial + bit : twice_root;
        rest = (rest >= trial ? rest - trial : rest) << 1;
    }
    return rounded(exponent >> 1, twice_root << (SPARE - 2) | (rest != 0));
}

/* Integers in the same order as the floats, with both zeros alike. */
INLINE SignedBits rank(Bits a) {
    return (SignedBits)((SignedBits)a < 0 ? SIGN - a : a);
}

uint32_t NAMED(unordered)(Bits a, Bits b) {
    return is_nan(a) || is_nan(b);
}

uint32_t NAMED(eq)(Bits a, Bits b) {
    return ((a == b) & !is_nan(a)) | !((a | b) & ~SIGN);
}

uint32_t NAMED(gt)(Bits a, Bits b) {
    return rank(a) > rank(b) && rank(a) <= (SignedBits)INFINITE && rank(b) >= -(SignedBits)INFINITE;
}

uint32_t NAMED(ge)(Bits a, Bits b) {
    return rank(a) >= rank(b) && rank(a) <= (SignedBits)INFINITE && rank(b) >= -(SignedBits)INFINITE;
}

/* `aligned` has its leading 1 in bit 63, which stands for 2 to the `power`. */
INLINE Bits from_aligned(bool negative, uint64_t aligned, int power) {
    return (negative ? SIGN : 0) |
           rounded(BIAS + power, (Bits)(aligned >> (65 - WIDTH)) | (aligned << (WIDTH - 1) != 0));
}

INLINE Bits from_word(bool negative, uint32_t size) {
    int zeros = __builtin_clz(size | 1);
    return size ? from_aligned(negative, (uint64_t)(size << zeros) << 32, 31 - zeros) : 0;
}

INLINE Bits from_long(bool negative, uint64_t size) {
    int zeros = __builtin_clzll(size | 1);
    return size ? from_aligned(negative, size << zeros, 63 - zeros) : 0;
}

Bits NAMED(i32_to_)(int32_t a) {
    return from_word(a < 0, a < 0 ? -(uint32_t)a : (uint32_t)a);
}

Bits NAMED(u32_to_)(uint32_t a) {
    return from_word(false, a);
}

Bits NAMED(i64_to_)(int64_t a) {
    return from_long(a < 0, a < 0 ? -(uint64_t)a : (uint64_t)a);
}

Bits NAMED(u64_to_)(uint64_t a) {
    return from_long(false, a);
}

#define DEFINE_TO_INTEGER(name, Integer, is_signed)                                                                    \
    Integer FROM(name)(Bits a) {                                                                                       \
        enum { BITS = sizeof(Integer) * 8 };                                                                           \
        int power = exponent_of(a) - BIAS;                                                                             \
        bool negative = (SignedBits)a < 0;                                                                             \
        if (power < 0 || (negative && !(is_signed)))                                                                   \
            return 0;                                                                                                  \
        if (RARELY(power >= BITS - (is_signed)))                                                                       \
            return is_nan(a) ? 0 : ((Integer) - 1 >> (is_signed)) + negative;                                          \
        Integer size = (Integer)((uint64_t)significand_of(a) << (63 - FRACTION) >> (64 - BITS)) >> (BITS - 1 - power); \
        return negative ? -size : size;                                                                                \
    }
DEFINE_TO_INTEGER(i32, uint32_t, true)
DEFINE_TO_INTEGER(u32, uint32_t, false)
DEFINE_TO_INTEGER(i64, uint64_t, true)
DEFINE_TO_INTEGER(u64, uint64_t, false)
