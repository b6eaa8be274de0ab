/* decimate.c: liquid-dsp's decimating FIR. */
#include "family.h"

void *stage_new(const float *coefficients) {
    return framed_new(LIQUID(firdecim, create)(DOWN, (float *)coefficients, TAPS));
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Framed *self = state;
    size_t outputs = window_fill(&self->window, in, count, DOWN * WIDTH, DOWN * WIDTH);
    LIQUID(firdecim, execute_block)(self->object, (void *)self->window.cells, outputs, out);
    window_drop(&self->window, outputs * DOWN * WIDTH);
    return outputs * WIDTH;
}
