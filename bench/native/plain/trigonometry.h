/* trigonometry.h: atan2 and sine to single precision, without the branches and calls that stop vectorisation. */
#ifndef BENCH_TRIGONOMETRY_H
#define BENCH_TRIGONOMETRY_H

#include <float.h>
#include <math.h>
#include <stdint.h>

#define PI 3.14159265358979F

/* The highest power comes first. */
static inline float odd_polynomial(const float *terms, int count, float t) {
    float sum = terms[0];
    for (int k = 1; k < count; k++)
        sum = sum * (t * t) + terms[k];
    return sum * t;
}

static inline float angle(float y, float x) {
    /* A least-squares fit of atan on [0, 1]. */
    static const float terms[] = {-0.00395999821F, 0.0215083477F, -0.0553804351F, 0.0960156736F,
                                  -0.138920078F,   0.199430748F,  -0.333295375F,  0.999999249F};
    float across = fabsf(x), up = fabsf(y);
    float a = odd_polynomial(terms, 8, fminf(across, up) / fmaxf(fmaxf(across, up), FLT_MIN));
    a = up > across ? PI / 2 - a : a;
    return copysignf(x < 0 ? PI - a : a, y);
}

/* A circle has 2^32 steps. */
static inline float sine(uint32_t phase) {
    static const float terms[] = {-1.0F / 39916800, 1.0F / 362880, -1.0F / 5040, 1.0F / 120, -1.0F / 6, 1};
    float a = (float)(int32_t)phase * (PI / 0x1p31F);
    return odd_polynomial(terms, 6, copysignf(fminf(fabsf(a), PI - fabsf(a)), a));
}

#endif
