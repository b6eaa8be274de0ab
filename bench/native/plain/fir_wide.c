/* fir_wide.c: as fir.c, with twice the outputs a tile and the taps unrolled. Given 32 vector registers, a compiler can
 * then keep a load for the later tap that needs it again. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

enum { WIDE_TILE = 2 * TILE };

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

static void filter(const void *coefficients, const float *x, size_t outputs, float *y) {
    const float *h = coefficients;
    for (size_t i = 0; i < outputs * WIDTH; i += WIDE_TILE) {
        float sums[WIDE_TILE] = {0};
#pragma GCC unroll 256
        for (int k = 0; k < TAPS; k++)
            for (int j = 0; j < WIDE_TILE; j++)
                sums[j] += h[k] * x[i + k * WIDTH + j];
        memcpy(y + i, sums, sizeof sums);
    }
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    return window_run(&self->window, (Rates){TAPS * WIDTH, WIDTH, WIDTH}, filter, self->coefficients, in, count, out);
}
