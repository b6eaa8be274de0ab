/* resample_by_phase.c: a polyphase resampler that takes each phase across the block, so its taps stay in registers. */
#include "../polyphase.h"
#include "kernels.h"

void *stage_new(const float *coefficients) {
    return polyphase_new(coefficients);
}

static void resample(const void *state, const float *restrict x, size_t periods, float *restrict y) {
    const Polyphase *self = state;
    for (int i = 0; i < UP; i++)
        for (size_t period = 0; period < periods; period++)
            y[period * UP + i] = dot(self->rows[i], x + period * DOWN + self->offsets[i], ROW);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Polyphase *self = state;
    Rates rates = {self->offsets[UP - 1] + ROW_TAPS, DOWN, UP};
    return window_run(&self->window, rates, resample, self, in, count, out);
}
