/* interpolate_wide.c: a real polyphase interpolator vectorised across its phases, which suits a large UP. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

enum { PEEK = (TAPS + UP - 2) / UP + 1, PHASES = ROUND_UP(UP, LANES / 2) };

/* Row j holds what input j adds to each of the UP outputs. */
void *stage_new(const float *coefficients) {
    float *rows = allocate_cells(PEEK * PHASES);
    for (int j = 0; j < PEEK; j++)
        for (int i = 0; i < UP; i++)
            if (j * UP >= i && j * UP - i < TAPS)
                rows[j * PHASES + i] = UP * coefficients[j * UP - i];
    return filter_new(rows);
}

/* Each store spills into the outputs that the next one overwrites. */
static void interpolate(const float *restrict rows, const float *restrict x, size_t count, float *restrict y) {
    for (size_t n = 0; n < count; n++) {
        float sums[PHASES] = {0};
        for (int j = 0; j < PEEK; j++)
            for (int i = 0; i < PHASES; i++)
                sums[i] += rows[j * PHASES + i] * x[n + j];
        memcpy(y + n * UP, sums, sizeof sums);
    }
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    size_t inputs = window_fill(&self->window, in, count, PEEK, 1);
    interpolate(self->coefficients, self->window.cells, inputs, out);
    window_drop(&self->window, inputs);
    return inputs * UP;
}
