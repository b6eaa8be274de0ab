/* dot.h: VOLK's real dot product, as a value. */
#ifndef BENCH_VOLK_DOT_H
#define BENCH_VOLK_DOT_H

#include <volk/volk.h>

static inline float dot(const float *h, const float *x, int count) {
    float sum;
    volk_32f_x2_dot_prod_32f(&sum, x, h, count);
    return sum;
}

#endif
