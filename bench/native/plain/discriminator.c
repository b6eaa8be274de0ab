/* discriminator.c: the angle from each complex item to the next, times a gain. */
#include "../window.h"
#include "kernels.h"
#include "trigonometry.h"

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

static void discriminate(const float *restrict x, size_t count, float gain, float *restrict y) {
    for (size_t i = 0; i < count; i++) {
        const float *a = x + 2 * i, *b = a + 2;
        y[i] = gain * angle(b[1] * a[0] - b[0] * a[1], b[0] * a[0] + b[1] * a[1]);
    }
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    size_t outputs = window_fill(&self->window, in, count, 4, 2);
    /* A whole last vector, into the buffers' spare room, is cheaper than a scalar tail. */
    discriminate(self->window.cells, ROUND_UP(outputs, LANES), self->coefficients[0], out);
    window_drop(&self->window, 2 * outputs);
    return outputs;
}
