/* fused.c: fma and fmaf, which round once. Newlib's round the product or the sum as well. */
#include <float.h>
#include <math.h>
#include <stdint.h>

/* These bring both terms just under 2^126, so that their sum fits. */
enum { PRODUCT_SHIFT = 20, ADDEND_SHIFT = 73 };

/* (high * 2^64 + low) * 2^exponent. An odd `low` also stands for bits that were shifted out. */
typedef struct {
    uint64_t high, low;
    int exponent;
} Term;

static Term term_of(double x) {
    int exponent;
    uint64_t digits = (uint64_t)ldexp(frexp(fabs(x), &exponent), DBL_MANT_DIG);
    return (Term){0, digits, exponent - DBL_MANT_DIG};
}

static Term product_of(Term a, Term b) {
    uint64_t a_high = a.low >> 32, a_low = (uint32_t)a.low, b_high = b.low >> 32, b_low = (uint32_t)b.low;
    uint64_t middle = a_high * b_low + a_low * b_high + (a_low * b_low >> 32);
    uint64_t high = a_high * b_high + (middle >> 32), low = a.low * b.low;
    return (Term){high << PRODUCT_SHIFT | low >> (64 - PRODUCT_SHIFT), low << PRODUCT_SHIFT,
                  a.exponent + b.exponent - PRODUCT_SHIFT};
}

static Term halved(Term a) {
    return (Term){a.high >> 1, a.high << 63 | a.low >> 1 | (a.low & 1), a.exponent + 1};
}

static Term raised_to(Term a, int exponent) {
    while (a.exponent < exponent && (a.high || a.low > 1))
        a = halved(a);
    a.exponent = a.exponent < exponent ? exponent : a.exponent;
    return a;
}

static Term sum_of(Term a, Term b) {
    return (Term){a.high + b.high + (a.low + b.low < a.low), a.low + b.low, a.exponent};
}

static Term negated(Term a) {
    return (Term){-a.high - (a.low != 0), -a.low, a.exponent};
}

/* To nearest even, in a type with these values of <float.h>. Two bits are kept below the last digit. */
static double rounded(Term a, int digits, int least_exponent) {
    a = raised_to(a, least_exponent - digits - 2);
    while (a.high || a.low >> (digits + 2))
        a = halved(a);
    for (; !(a.low >> (digits + 1)) && a.exponent > least_exponent - digits - 2; a.exponent--)
        a.low <<= 1;
    return ldexp((double)((a.low + 1 + (a.low >> 2 & 1)) >> 2), a.exponent + 2);
}

static double fused(double x, double y, double z, int digits, int least_exponent) {
    if (!isfinite(x) || !isfinite(y) || x == 0 || y == 0)
        return x * y + z;
    if (!isfinite(z) || z == 0)
        return z == 0 ? x * y : z;
    Term product = product_of(term_of(x), term_of(y)), addend = term_of(z);
    addend = (Term){addend.low << (ADDEND_SHIFT - 64), 0, addend.exponent - ADDEND_SHIFT};
    product = raised_to(product, addend.exponent);
    addend = raised_to(addend, product.exponent);
    Term sum = sum_of((x < 0) != (y < 0) ? negated(product) : product, z < 0 ? negated(addend) : addend);
    return sum.high >> 63 ? -rounded(negated(sum), digits, least_exponent) : rounded(sum, digits, least_exponent);
}

double fma(double x, double y, double z) {
    return fused(x, y, z, DBL_MANT_DIG, DBL_MIN_EXP);
}

float fmaf(float x, float y, float z) {
    return (float)fused(x, y, z, FLT_MANT_DIG, FLT_MIN_EXP);
}
