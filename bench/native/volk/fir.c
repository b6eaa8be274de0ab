/* fir.c: a FIR, real or complex, that may decimate, as one VOLK dot product an output. */
#include "../shape.h"
#include "../window.h"
#include "dot.h"

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

static void filter(const void *h, const float *x, size_t outputs, float *y) {
    for (size_t i = 0; i < outputs; i++, x += DOWN * WIDTH) {
        if (WIDTH == 1)
            y[i] = dot(h, x, TAPS);
        else
            volk_32fc_32f_dot_prod_32fc((lv_32fc_t *)y + i, (const lv_32fc_t *)x, h, TAPS);
    }
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    return window_run(&self->window, (Rates){TAPS * WIDTH, DOWN * WIDTH, WIDTH}, filter, self->coefficients, in, count,
                      out);
}
