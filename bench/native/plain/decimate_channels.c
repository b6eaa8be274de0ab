/* decimate_channels.c: one decimating FIR on many interleaved channels, vectorised across the WIDTH cells. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

/* Several outputs at once hide the latency of the sums. Whole vectors spill into the next item. */
enum { GROUP = 4, CELLS = ROUND_UP(WIDTH, LANES) };

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

static void decimate_group(const float *restrict h, const float *restrict x, float *restrict y) {
    float sums[GROUP][CELLS] = {0};
    for (int k = 0; k < TAPS; k++)
        for (int i = 0; i < GROUP; i++)
            for (int j = 0; j < CELLS; j++)
                sums[i][j] += h[k] * x[(i * DOWN + k) * WIDTH + j];
    for (int i = 0; i < GROUP; i++)
        memcpy(y + i * WIDTH, sums[i], sizeof sums[i]);
}

static void decimate(const void *h, const float *x, size_t outputs, float *y) {
    for (size_t i = 0; i < outputs * WIDTH; i += GROUP * WIDTH)
        decimate_group(h, x + i * DOWN, y + i);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    return window_run(&self->window, (Rates){TAPS * WIDTH, DOWN * WIDTH, WIDTH}, decimate, self->coefficients, in,
                      count, out);
}
