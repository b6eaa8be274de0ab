/* vector_math.h: elementary functions of float vectors, within 3.5 ulp everywhere and with C's special cases.
 *
 * Each reduces its argument to a short interval, on which a polynomial was fitted for the least relative error. They
 * expect denormals to be flushed to zero, as in all generated code. A lane's result depends on that lane alone, and
 * the only branch is for angles beyond 2^20, which take a longer reduction. */
#ifndef WEIR_VECTOR_MATH_H
#define WEIR_VECTOR_MATH_H

#include "vector.h"

#define WEIR_PI 0x1.921fb6p+1F
#define WEIR_INFINITY __builtin_inff()
/* Adding this to a float below 2^22 rounds it to an integer, and leaves that integer in the low bits. */
#define WEIR_ROUNDER 0x1.8p+23F

/* ---- Building blocks ---- */

/* a * b + c for a constant b. */
WEIR_INLINE weir_vf weir_scale_add(weir_vf a, float b, weir_vf c) {
    return weir_multiply_add(a, weir_splat_f(b), c);
}

/* The polynomial in x with the given terms, lowest first. */
#define WEIR_POLYNOMIAL(x, ...)                                                                                        \
    weir_horner(x, (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__}) / sizeof(float))
WEIR_INLINE weir_vf weir_horner(weir_vf x, const float *terms, size_t count) {
    weir_vf sum = weir_splat_f(terms[count - 1]);
    WEIR_UNROLL
    for (size_t i = count - 1; i > 0; i--)
        sum = weir_multiply_add(sum, x, weir_splat_f(terms[i - 1]));
    return sum;
}

/* Negates the lanes in which the top bit of `signs` is set. */
WEIR_INLINE weir_vf weir_flip_sign(weir_vf a, weir_vi signs) {
    return (weir_vf)((weir_vi)a ^ (signs & INT32_MIN));
}

/* These bound `a`, and let a NaN through. */
#if defined(WEIR_AVX512) || defined(WEIR_AVX)
#define WEIR_BOUND(mnemonic, relation) __asm__("v" mnemonic " %1, %2, %0" : "=v"(a) : "v"(a), "v"(weir_splat_f(limit)))
#else
#define WEIR_BOUND(mnemonic, relation) a = weir_select_f(a relation limit, weir_splat_f(limit), a)
#endif
WEIR_INLINE weir_vf weir_at_most(weir_vf a, float limit) {
    WEIR_BOUND("minps", >);
    return a;
}

WEIR_INLINE weir_vf weir_at_least(weir_vf a, float limit) {
    WEIR_BOUND("maxps", <);
    return a;
}

/* a * 2^n, for a near 1 and a whole n below 250 in size. */
WEIR_INLINE weir_vf weir_times_power_of_two(weir_vf a, weir_vf n) {
#ifdef WEIR_AVX512
    __asm__("vscalefps %2, %1, %0" : "=v"(a) : "v"(a), "v"(n));
    return a;
#else
    const weir_vu biases = (weir_vu)(n + (WEIR_ROUNDER + 254)), half = biases >> 1;
    return a * (weir_vf)(half << 23) * (weir_vf)((biases - half) << 23);
#endif
}

/* x as mantissa * 2^exponent, with the mantissa in [0.75, 1.5). Where log(x) is not finite, nor is one of the two. */
typedef struct {
    weir_vf mantissa, exponent;
} weir_float_parts;

WEIR_INLINE weir_float_parts weir_split_float(weir_vf x) {
#ifdef WEIR_AVX512
    weir_vf mantissa, exponent, excess;
    __asm__("vgetmantps $11, %1, %0" : "=v"(mantissa) : "v"(x));
    __asm__("vgetexpps %1, %0" : "=v"(exponent) : "v"(x));
    __asm__("vgetexpps %1, %0" : "=v"(excess) : "v"(mantissa));
    return (weir_float_parts){mantissa, exponent - excess};
#else
    const weir_vi exponent = (weir_vi)((weir_vu)x - (weir_vu)weir_splat_f(0.75F)) >> 23;
    const weir_vf undefined = (weir_vf)((weir_vi)x | (weir_vi)x >> 31);
    const weir_vf special = weir_select_f(weir_fabs_f(x) < 0x1p-126F, weir_splat_f(-WEIR_INFINITY), undefined);
    const weir_vi ordinary = (x >= 0x1p-126F) & (x < WEIR_INFINITY);
    return (weir_float_parts){(weir_vf)((weir_vu)x - ((weir_vu)exponent << 23)),
                              weir_select_f(ordinary, __builtin_convertvector(exponent, weir_vf), special)};
#endif
}

/* ---- Sine, cosine and tangent ---- */

/* An angle as a whole number of steps, which is odd where the top bit of `odd` is set, and about half a step more or
 * less. A step is pi >> halvings. A shifted angle has half a step added first. */
typedef struct {
    weir_vf rest;
    weir_vi odd;
} weir_angle;

#define WEIR_WIDEN(a) __builtin_convertvector(a, weir_vd)

/* x is a 24-bit integer times a power of two, which picks the 90 bits of 1 / pi that matter to x / pi modulo 2. */
WEIR_SHARED weir_angle weir_reduce_huge_angle(weir_vf x, int halvings, int shifted) {
    static const uint32_t inverse_pi[16 + 3] = {0,          0x517cc1b7, 0x27220a94, 0xfe13abe8,
                                                0xfa9a6ee0, 0x6db14acc, 0x9e21c820, 0xff28b1d5};
    const weir_vu first_bit = (((weir_vu)x >> 23) - 119) & 255, shift = first_bit & 31;
    const weir_vi mantissa = ((weir_vi)x & 0x7fffff) | 0x800000;
    weir_vu words[4];
    WEIR_UNROLL
    for (int i = 0; i < 4; i++)
        words[i] = (weir_vu)weir_lookup_i((const int32_t *)inverse_pi + i, 8, (weir_vi)(first_bit >> 5));
    WEIR_UNROLL
    for (int i = 0; i < 3; i++)
        words[i] = words[i] << shift | words[i + 1] >> 1 >> (31 - shift);
    const weir_vu steps = ((weir_vu)mantissa * words[0] << halvings) + (shifted ? 1U << 30 : 0);
    const weir_vd high = WEIR_WIDEN((weir_vi)(steps << 1)) * (0x1p-32 / (1 << halvings));
    const weir_vd middle = WEIR_WIDEN((weir_vi)(words[1] >> 3)) * 0x1p-60;
    const weir_vd low = WEIR_WIDEN((weir_vi)((words[1] & 7) << 26 | words[2] >> 6)) * 0x1p-89;
    const weir_vd rest = (high + WEIR_WIDEN(mantissa) * middle + WEIR_WIDEN(mantissa) * low) * 0x1.921fb54442d18p+1;
    return (weir_angle){__builtin_convertvector(rest, weir_vf), (weir_vi)(steps + (1U << 30))};
}

/* x - count * pi, for a count below 2^20 that leaves little. */
WEIR_INLINE weir_vf weir_subtract_pis(weir_vf x, weir_vf count, float scale) {
#ifdef WEIR_FUSED
    x = weir_scale_add(count, -WEIR_PI * scale, x);
    x = weir_scale_add(count, 0x1.777a5cp-24F * scale, x);
    return weir_scale_add(count, 0x1.ee59dap-49F * scale, x);
#else
    const weir_vd near = WEIR_WIDEN(x) - WEIR_WIDEN(count) * (0x1.921fb544p+1 * scale);
    return __builtin_convertvector(near - WEIR_WIDEN(count) * (0x1.0b4611a626331p-33 * scale), weir_vf);
#endif
}

/* x is not negative. */
WEIR_INLINE weir_angle weir_reduce_angle(weir_vf x, int halvings, int shifted) {
    const float step = halvings ? 0.5F : 1, inverse = 0x1.45f306p-2F / step;
    const weir_vf first = weir_scale_add(x, inverse, weir_splat_f(shifted ? 0.5F : WEIR_ROUNDER));
    const weir_vf rounded = first + (shifted ? WEIR_ROUNDER : -0.0F);
    const weir_vf steps = rounded - WEIR_ROUNDER - (shifted ? 0.5F : 0);
    weir_angle angle = {weir_subtract_pis(x, steps, step), (weir_vi)((weir_vu)rounded << 31)};
    const weir_vi huge = (x > 0x1p20F * step) & (x < WEIR_INFINITY);
    if (__builtin_expect(weir_any(huge), 0)) {
        const weir_angle far = weir_reduce_huge_angle(x, halvings, shifted);
        angle.rest = weir_select_f(huge, far.rest, angle.rest);
        angle.odd = weir_select_i(huge, far.odd, angle.odd);
    }
    return angle;
}

/* Fitted up to 1.62, since the count of steps may be a little off. */
WEIR_INLINE weir_vf weir_small_sin(weir_vf x) {
    const weir_vf square = x * x;
    const weir_vf tail = WEIR_POLYNOMIAL(square, -0.16666658F, 0.008333025F, -0.00019806193F, 2.5976924e-06F);
    return weir_multiply_add(tail * square, x, x);
}

WEIR_INLINE weir_vf weir_sin_f(weir_vf x) {
    const weir_angle angle = weir_reduce_angle(weir_fabs_f(x), 0, 0);
    return weir_flip_sign(weir_small_sin(angle.rest), angle.odd ^ (weir_vi)x);
}

WEIR_INLINE weir_vf weir_cos_f(weir_vf x) {
    const weir_angle angle = weir_reduce_angle(weir_fabs_f(x), 0, 1);
    return weir_flip_sign(weir_small_sin(angle.rest), angle.odd);
}

/* A fraction fitted up to 0.84, which an odd number of right angles turns upside down. */
WEIR_INLINE weir_vf weir_tan_f(weir_vf x) {
    const weir_angle angle = weir_reduce_angle(weir_fabs_f(x), 1, 0);
    const weir_vf rest = angle.rest, square = rest * rest;
    const weir_vf rise = weir_multiply_add(WEIR_POLYNOMIAL(square, -0.11139063F, 0.0010771619F) * square, rest, rest);
    const weir_vf run = WEIR_POLYNOMIAL(square, 1, -0.44472396F, 0.01598513F);
    const weir_vi odd = angle.odd < 0;
    return weir_flip_sign(weir_select_f(odd, run, rise) / weir_select_f(odd, rise, run), angle.odd ^ (weir_vi)x);
}

/* ---- Their inverses ---- */

/* asin(x) for x up to 0.5, and beyond that half of acos(x). */
WEIR_INLINE weir_vf weir_folded_asin(weir_vf x) {
    const weir_vi high = x > 0.5F;
    const weir_vf square = weir_select_f(high, weir_scale_add(x, -0.5F, weir_splat_f(0.5F)), x * x);
    const weir_vf root = weir_select_f(high, weir_sqrt_f(square), x);
    const weir_vf tail = WEIR_POLYNOMIAL(square, 0.16666752F, 0.074953094F, 0.045469154F, 0.024184743F, 0.042158388F);
    return weir_multiply_add(tail * square, root, root);
}

WEIR_INLINE weir_vf weir_asin_f(weir_vf x) {
    const weir_vf size = weir_fabs_f(x), folded = weir_folded_asin(size);
    const weir_vf angle = weir_select_f(size > 0.5F, weir_scale_add(folded, -2, weir_splat_f(WEIR_PI / 2)), folded);
    return weir_flip_sign(angle, (weir_vi)x);
}

WEIR_INLINE weir_vf weir_acos_f(weir_vf x) {
    const weir_vf size = weir_fabs_f(x), folded = weir_flip_sign(weir_folded_asin(size), (weir_vi)x);
    const weir_vf end = weir_select_f(x < 0, weir_splat_f(WEIR_PI), weir_splat_f(0));
    return weir_select_f(size > 0.5F, weir_scale_add(folded, 2, end), WEIR_PI / 2 - folded);
}

/* The angle in the first quadrant whose tangent is `ratio`, at most 1, or where it is `steep`, whose cotangent is. */
WEIR_INLINE weir_vf weir_quadrant_atan(weir_vf ratio, weir_vi steep) {
    const weir_vf square = ratio * ratio;
    const weir_vf tail = WEIR_POLYNOMIAL(square, -0.33333153F, 0.19993767F, -0.14211002F, 0.10665768F, -0.075516514F,
                                         0.04320454F, -0.016363012F, 0.0029193612F);
    const weir_vf angle = weir_multiply_add(tail * square, ratio, ratio);
    return weir_select_f(steep, WEIR_PI / 2 - angle, angle);
}

WEIR_INLINE weir_vf weir_atan_f(weir_vf x) {
    const weir_vf size = weir_fabs_f(x);
    const weir_vi steep = size > 1;
    return weir_flip_sign(weir_quadrant_atan(weir_select_f(steep, 1 / size, size), steep), (weir_vi)x);
}

WEIR_INLINE weir_vf weir_atan2_f(weir_vf y, weir_vf x) {
    const weir_vf rise = weir_fabs_f(y), run = weir_fabs_f(x);
    const weir_vi steep = rise > run;
    /* Two zeros must give a ratio of 0, and two infinities 1. */
    const weir_vf small = weir_select_f(steep, run, rise);
    const weir_vf large = weir_at_least(weir_select_f(steep, rise, run), 0x1p-126F);
    const weir_vf angle = weir_quadrant_atan(weir_select_f(small == large, weir_splat_f(1), small / large), steep);
    return weir_flip_sign(weir_select_f((weir_vi)x < 0, WEIR_PI - angle, angle), (weir_vi)y);
}

/* ---- Exponentials and logarithms ---- */

/* exp(x) * 2^shift, for x below 170 in size. */
WEIR_INLINE weir_vf weir_shifted_exp(weir_vf x, float shift) {
    const weir_vf rounded = weir_scale_add(x, 0x1.715476p+0F, weir_splat_f(WEIR_ROUNDER));
    const weir_vf count = rounded - WEIR_ROUNDER;
    const weir_vf rest = weir_scale_add(count, -0x1.7f7d1cp-20F, weir_scale_add(count, -0x1.62e4p-1F, x));
    const weir_vf near =
        WEIR_POLYNOMIAL(rest, 1, 1, 0.49999994F, 0.16666521F, 0.04166828F, 0.008368694F, 0.0013819608F);
    return weir_times_power_of_two(near, rounded - (WEIR_ROUNDER - shift));
}

WEIR_INLINE weir_vf weir_exp_f(weir_vf x) {
    return weir_shifted_exp(weir_at_least(weir_at_most(x, 110), -110), 0);
}

WEIR_INLINE weir_vf weir_log_f(weir_vf x) {
    const weir_float_parts parts = weir_split_float(x);
    const weir_vf rest = parts.mantissa - 1;
    const weir_vf tail = WEIR_POLYNOMIAL(rest, -0.5000006F, 0.33333546F, -0.24993491F, 0.19977207F, -0.16822311F,
                                         0.14982274F, -0.12067198F, 0.054149944F);
    return weir_scale_add(parts.exponent, 0x1.62e43p-1F, weir_multiply_add(tail * rest, rest, rest));
}

/* x^y for an x that is not negative. The logarithm is in double, since y magnifies its error. */
WEIR_INLINE weir_vf weir_positive_pow(weir_vf x, weir_vf y) {
    const weir_float_parts parts = weir_split_float(x);
    const weir_vd mantissa = WEIR_WIDEN(parts.mantissa), ratio = (mantissa - 1) / (mantissa + 1),
                  square = ratio * ratio;
    const weir_vd tail = 0.577092307056958 + square * (0.4112078707327289 + square * 0.34837303915106244);
    const weir_vd series = 2.885390081835691 + square * (0.9617966220382189 + square * tail);
    const weir_vd power = WEIR_WIDEN(y) * (WEIR_WIDEN(parts.exponent) + ratio * series);
    const weir_vf bounded = weir_at_least(weir_at_most(__builtin_convertvector(power, weir_vf), 200), -200);
    const weir_vf count = bounded + WEIR_ROUNDER - WEIR_ROUNDER;
    const weir_vf excess = __builtin_convertvector(power - WEIR_WIDEN(count), weir_vf);
    const weir_vf near = WEIR_POLYNOMIAL(weir_at_least(weir_at_most(excess, 1), -1), 1, 0.6931472F, 0.24022648F,
                                         0.0555036F, 0.009618506F, 0.0013390812F, 0.00015326498F);
    return weir_times_power_of_two(near, count);
}

/* Which lanes of `size`, not negative, are whole numbers. Infinity is one. */
WEIR_INLINE weir_vi weir_is_whole(weir_vf size) {
    return (size >= 0x1p23F) | (size + 0x1p23F - 0x1p23F == size);
}

WEIR_INLINE weir_vf weir_pow_f(weir_vf x, weir_vf y) {
    const weir_vf size = weir_fabs_f(x);
    const weir_vi whole = weir_is_whole(weir_fabs_f(y)), odd = whole & ~weir_is_whole(weir_fabs_f(y) * 0.5F);
    const weir_vf power = weir_select_f((size == 1) | (y == 0), weir_splat_f(1), weir_positive_pow(size, y));
    const weir_vi undefined = (x <= -0x1p-126F) & (size < WEIR_INFINITY) & ~whole;
    return weir_select_f(undefined, weir_splat_f(__builtin_nanf("")), weir_flip_sign(power, odd & (weir_vi)x));
}

/* Scales by a power of two near the larger side, so that the squares neither overflow nor vanish. */
WEIR_INLINE weir_vf weir_hypot_f(weir_vf x, weir_vf y) {
    const weir_vf a = weir_fabs_f(x), b = weir_fabs_f(y);
    const weir_vi exponent = (weir_vi)weir_select_f(a > b, a, b) & 0x7e000000;
    const weir_vf down = (weir_vf)(0x7e800000 - exponent), up = (weir_vf)(exponent + 0x800000);
    const weir_vf across = a * down, along = b * down;
    const weir_vf length = weir_sqrt_f(weir_multiply_add(across, across, along * along)) * up;
    return weir_select_f((a == WEIR_INFINITY) | (b == WEIR_INFINITY), weir_splat_f(WEIR_INFINITY), length);
}

/* ---- Hyperbolic functions, which use a polynomial where their exponentials would cancel ---- */

WEIR_INLINE weir_vf weir_cosh_f(weir_vf x) {
    const weir_vf half = weir_shifted_exp(weir_at_most(weir_fabs_f(x), 110), -1);
    return half + 0.25F / half;
}

WEIR_INLINE weir_vf weir_sinh_f(weir_vf x) {
    const weir_vf size = weir_fabs_f(x), square = x * x, half = weir_shifted_exp(weir_at_most(size, 110), -1);
    const weir_vf tail = WEIR_POLYNOMIAL(square, 0.16666716F, 0.008330271F, 0.0002037334F);
    const weir_vf near = weir_multiply_add(tail * square, size, size);
    return weir_flip_sign(weir_select_f(size < 1, near, half - 0.25F / half), (weir_vi)x);
}

WEIR_INLINE weir_vf weir_tanh_f(weir_vf x) {
    const weir_vf size = weir_fabs_f(x), square = x * x;
    const weir_vf far = 1 - 2 / (weir_shifted_exp(weir_at_most(size + size, 20), 0) + 1);
    const weir_vf tail = WEIR_POLYNOMIAL(square, -0.3333328F, 0.13331406F, -0.053736515F, 0.020628167F, -0.0056922967F);
    const weir_vf near = weir_multiply_add(tail * square, size, size);
    return weir_flip_sign(weir_select_f(size < 0.625F, near, far), (weir_vi)x);
}

#endif
