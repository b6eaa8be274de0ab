/* fir_bank.c: a weighted sum of VOLK dot products. The coefficients are each branch's taps, then the weights. */
#include "../shape.h"
#include "../window.h"
#include "dot.h"

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    const float *weights = self->coefficients + BRANCHES * TAPS;
    size_t outputs = window_fill(&self->window, in, count, TAPS, 1);
    for (size_t i = 0; i < outputs; i++) {
        float sum = 0;
        for (int branch = 0; branch < BRANCHES; branch++)
            sum += weights[branch] * dot(self->coefficients + branch * TAPS, self->window.cells + i, TAPS);
        ((float *)out)[i] = sum;
    }
    window_drop(&self->window, outputs);
    return outputs;
}
