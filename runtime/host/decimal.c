/* decimal.c: shortest round-trip printing, by Raffaello Giulietti's Schubfach method.
 *
 * libc can only search for the shortest form, with a `snprintf` and a `strtod` for each length that it tries. Here the
 * interval of reals that round to the number is scaled by a power of ten until it holds at least one integer and at
 * most one multiple of ten; the answer is that multiple, or else the nearest integer. It is all integer arithmetic, so
 * the floating-point modes of the caller do not matter. */
#include "host/decimal.h"

#include <string.h>

enum { LIMBS = 32, LIMB_BITS = 32, WIDE_BITS = 128, MOST_DIGITS = 20 };
enum { LEAST_PLAIN_EXPONENT = -4, MOST_PLAIN_EXPONENT = 15 };

typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

static void multiply_by_five(uint32_t *limbs) {
    uint64_t carry = 0;
    for (int i = 0; i < LIMBS; i++) {
        carry += (uint64_t)limbs[i] * 5;
        limbs[i] = (uint32_t)carry;
        carry >>= LIMB_BITS;
    }
}

static void divide_by_five(uint32_t *limbs) {
    uint64_t rest = 0;
    for (int i = LIMBS - 1; i >= 0; i--) {
        rest = rest << LIMB_BITS | limbs[i];
        limbs[i] = (uint32_t)(rest / 5);
        rest %= 5;
    }
}

/* The first 128 bits of 10^power, rounded up. They are those of 5^power. */
static Wide leading_bits(int power) {
    uint32_t limbs[LIMBS] = {0};
    limbs[power < 0 ? LIMBS - 1 : WIDE_BITS / LIMB_BITS] = 1;
    for (int i = 0; i < power; i++)
        multiply_by_five(limbs);
    for (int i = 0; i > power; i--)
        divide_by_five(limbs);
    Wide leading = 0;
    bool inexact = power < 0;
    for (int i = LIMBS * LIMB_BITS - 1; i >= 0; i--) {
        uint32_t bit = limbs[i / LIMB_BITS] >> i % LIMB_BITS & 1;
        if (leading >> (WIDE_BITS - 1))
            inexact |= bit;
        else
            leading = leading << 1 | bit;
    }
    return leading + inexact;
}

/* The integer part of scale * value / 2^128, made odd if there is a fraction, so comparisons with it stay exact. */
static uint64_t scale_to_odd(Wide scale, uint64_t value) {
    Wide product = (scale >> 64) * value + ((Wide)(uint64_t)scale * value >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The number is significand * 2^exponent. At a power of two the gap below it is half the gap above: `lopsided`. */
static Decimal shortest(Powers *powers, uint64_t significand, int exponent, bool lopsided) {
    /* Fixed-point forms of log10(2), log10(4/3) and log2(10). */
    int power = (exponent * 1262611 - (lopsided ? 524031 : 0)) >> 22;
    int shift = exponent + (-power * 1741647 >> 19) + 1;
    Wide *scale = &powers->leading[-power - LEAST_POWER];
    if (!*scale)
        *scale = leading_bits(-power);

    /* These are in quarters. The ends of the interval belong to it only if the significand is even. */
    uint64_t odd = significand & 1;
    uint64_t lower = scale_to_odd(*scale, (4 * significand - 2 + lopsided) << shift) + odd;
    uint64_t value = scale_to_odd(*scale, 4 * significand << shift);
    uint64_t upper = scale_to_odd(*scale, (4 * significand + 2) << shift) - odd;

    uint64_t below = value / 4, tens = below / 10;
    bool down = lower <= 40 * tens, up = 40 * (tens + 1) <= upper;
    if (tens && down != up)
        return (Decimal){tens + up, power + 1};
    down = lower <= 4 * below;
    up = 4 * (below + 1) <= upper;
    if (down == up)
        up = value + (below & 1) > 4 * below + 2;
    return (Decimal){below + up, power};
}

static char *put_text(char *text, const char *part, int length) {
    return mempcpy(text, part, (size_t)length);
}

static char *put_zeros(char *text, int count) {
    return put_text(text, "0000000000000000", count);
}

/* Writes backwards from `end`, and returns the first digit. */
static char *spell(char *end, uint64_t number) {
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    return end;
}

static char *put_integer(char *text, int64_t number) {
    if (number < 0)
        *text++ = '-';
    char spelling[MOST_DIGITS], *end = spelling + MOST_DIGITS;
    char *digits = spell(end, (uint64_t)(number < 0 ? -number : number));
    return put_text(text, digits, (int)(end - digits));
}

/* `whole` of the digits come before the point; it may be negative, or more than there are. */
static char *put_with_point(char *text, const char *digits, int count, int whole) {
    if (whole <= 0)
        return put_text(put_zeros(put_text(text, "0.", 2), -whole), digits, count);
    if (whole >= count)
        return put_text(put_zeros(put_text(text, digits, count), whole - count), ".0", 2);
    return put_text(put_text(put_text(text, digits, whole), ".", 1), digits + whole, count - whole);
}

static char *put_decimal(char *text, Decimal decimal) {
    char spelling[MOST_DIGITS], *end = spelling + MOST_DIGITS;
    char *digits = spell(end, decimal.digits);
    int exponent = decimal.exponent + (int)(end - digits) - 1;
    while (end > digits + 1 && end[-1] == '0')
        end--;
    if (exponent >= LEAST_PLAIN_EXPONENT && exponent <= MOST_PLAIN_EXPONENT)
        return put_with_point(text, digits, (int)(end - digits), exponent + 1);
    text = put_with_point(text, digits, (int)(end - digits), 1);
    return put_integer(put_text(text, "e", 1), exponent);
}

static char *put_float(Powers *powers, char *text, uint64_t bits, int fraction_bits, int exponent_bits) {
    uint64_t hidden_bit = UINT64_C(1) << fraction_bits, fraction = bits & (hidden_bit - 1);
    int all_ones = (1 << exponent_bits) - 1, biased = (int)(bits >> fraction_bits) & all_ones;
    if (biased == all_ones && fraction)
        return put_text(text, "NaN", 3);
    if (bits >> (fraction_bits + exponent_bits))
        *text++ = '-';
    if (biased == all_ones)
        return put_text(text, "Infinity", 8);
    if (!biased && !fraction)
        return put_text(text, "0.0", 3);
    int exponent = (biased ? biased : 1) - all_ones / 2 - fraction_bits;
    uint64_t significand = biased ? fraction | hidden_bit : fraction;
    return put_decimal(text, shortest(powers, significand, exponent, !fraction && biased > 1));
}

size_t host_decimal(Powers *powers, const void *value, weir_cell cell, char *text) {
    if (cell == WEIR_DOUBLE) {
        uint64_t bits = 0;
        memcpy(&bits, value, sizeof bits);
        return (size_t)(put_float(powers, text, bits, 52, 11) - text);
    }
    uint32_t bits = 0;
    memcpy(&bits, value, sizeof bits);
    return (size_t)((cell == WEIR_INT ? put_integer(text, (int32_t)bits) : put_float(powers, text, bits, 23, 8)) -
                    text);
}
