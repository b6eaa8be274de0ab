/* fir.c: a FIR at one rate, vectorised across outputs. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

static void filter(const void *h, const float *x, size_t outputs, float *y) {
    for (size_t i = 0; i < outputs * WIDTH; i += TILE)
        fir_tile(h, TAPS, WIDTH, x + i, y + i);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    return window_run(&self->window, (Rates){TAPS * WIDTH, WIDTH, WIDTH}, filter, self->coefficients, in, count, out);
}
