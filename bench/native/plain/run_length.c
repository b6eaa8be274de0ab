/* run_length.c: draws the line that pairs of a count and a slope describe. */
#include "../window.h"
#include "kernels.h"

#include <stdint.h>

typedef struct {
    Window window;
    uint32_t total;
} Line;

void *stage_new(const float *coefficients) {
    (void)coefficients;
    Line *self = allocate(sizeof *self);
    self->window = window_new();
    return self;
}

/* Whole tiles spill into the next run, which overwrites them. That saves a mispredicted branch a run. */
static void draw(uint32_t start, uint32_t slope, int32_t length, uint32_t *y) {
    int32_t i = 0;
    do {
        for (int j = 0; j < 2 * LANES; j++)
            y[i + j] = start + (uint32_t)(i + j + 1) * slope;
        i += 2 * LANES;
    } while (i < length);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Line *self = state;
    size_t pairs = window_fill(&self->window, in, count, 2, 2), written = 0;
    uint32_t total = self->total;
    for (size_t i = 0; i < pairs; i++) {
        int32_t pair[2];
        memcpy(pair, self->window.cells + 2 * i, sizeof pair);
        int32_t length = pair[0] > 0 ? pair[0] : 0;
        draw(total, pair[1], length, (uint32_t *)out + written);
        total += (uint32_t)length * pair[1];
        written += length;
    }
    self->total = total;
    window_drop(&self->window, 2 * pairs);
    return written;
}
