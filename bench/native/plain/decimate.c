/* decimate.c: a decimating FIR, real or complex, as one dot product for each output that is kept. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

enum { SPAN = ROUND_UP(TAPS * WIDTH, LANES) };

void *stage_new(const float *coefficients) {
    return filter_new(spread_taps(coefficients, TAPS, WIDTH));
}

static void decimate(const void *restrict h, const float *restrict x, size_t outputs, float *restrict y) {
    for (size_t i = 0; i < outputs; i++) {
        if (WIDTH == 1)
            y[i] = dot(h, x + i * DOWN, SPAN);
        else
            complex_dot(h, x + 2 * i * DOWN, SPAN, y + 2 * i);
    }
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    return window_run(&self->window, (Rates){TAPS * WIDTH, DOWN * WIDTH, WIDTH}, decimate, self->coefficients, in,
                      count, out);
}
