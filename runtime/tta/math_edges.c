/* math_edges.c: functions of libm that newlib gets wrong at zeros, infinities, poles or the least numbers. */
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { GREATEST_FACTORIAL = 170, FRACTION_BITS = FLT_MANT_DIG - 1, GREATEST_FIELD = 254 };

double __ieee754_pow(double x, double y);
float __ieee754_powf(float x, float y);

typedef union {
    double value;
    uint64_t bits;
} Double;

typedef union {
    float value;
    uint32_t bits;
} Float;

double pow(double x, double y) {
    if (isnan(y))
        return x == 1 ? x : y;
    double power = __ieee754_pow(x, y);
    bool is_large_and_odd = fabs(y) > 0x1p31 && fabs(y) < 0x1p53 && (int64_t)y & 1 && (double)(int64_t)y == y;
    return is_large_and_odd ? copysign(power, x) : power;
}

float powf(float x, float y) {
    return isnan(y) && x != 1 ? y : __ieee754_powf(x, y);
}

double fdim(double x, double y) {
    return x <= y ? 0 : x - y;
}

float fdimf(float x, float y) {
    return x <= y ? 0 : x - y;
}

double nextafter(double x, double y) {
    if (x == y || isunordered(x, y))
        return x == y ? y : x + y;
    Double next = {x == 0 ? copysign(0, y) : x};
    next.bits += x == 0 || (x < y) == (x > 0) ? 1 : -1;
    return next.value;
}

float nextafterf(float x, float y) {
    if (x == y || isunordered(x, y))
        return x == y ? y : x + y;
    Float next = {x == 0 ? copysignf(0, y) : x};
    next.bits += x == 0 || (x < y) == (x > 0) ? 1 : -1;
    return next.value;
}

/* Unless both are normal numbers, it takes a double to round the result once. */
float scalbnf(float x, int exponent) {
    Float scaled = {x};
    uint32_t field = scaled.bits >> FRACTION_BITS & UINT8_MAX;
    if (field - 1 >= GREATEST_FIELD || field + (uint32_t)exponent - 1 >= GREATEST_FIELD)
        return x == 0 ? x : (float)scalbn((double)x, exponent);
    scaled.bits += (uint32_t)exponent << FRACTION_BITS;
    return scaled.value;
}

double tgamma(double x) {
    if (x <= 0 && x == floor(x))
        return x == 0 ? 1 / x : NAN;
    if (x == floor(x) && x <= GREATEST_FACTORIAL + 1) {
        double factorial = 1;
        for (int factor = 2; factor < x; factor++)
            factorial *= factor;
        return factorial;
    }
    int sign;
    double size = exp(lgamma_r(x, &sign));
    return sign < 0 ? -size : size;
}

float tgammaf(float x) {
    return (float)tgamma((double)x);
}
