/* interpolate.c: a polyphase interpolator, real or complex, as a FIR for each phase whose outputs are interleaved. */
#include "../polyphase.h"
#include "kernels.h"

void *stage_new(const float *coefficients) {
    return polyphase_new(coefficients);
}

static void interpolate_tile(const Polyphase *self, const float *restrict x, float *restrict y) {
    float phases[UP][TILE];
    for (int i = 0; i < UP; i++)
        fir_tile(self->rows[i], ROW_TAPS, WIDTH, x + self->offsets[i] * WIDTH, phases[i]);
    for (int j = 0; j < TILE; j += WIDTH)
        for (int i = 0; i < UP; i++)
            memcpy(y + j * UP + i * WIDTH, &phases[i][j], WIDTH * sizeof *y);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Polyphase *self = state;
    size_t cells = WIDTH * window_fill(&self->window, in, count, (ROW_TAPS + 1) * WIDTH, WIDTH);
    for (size_t i = 0; i < cells; i += TILE)
        interpolate_tile(self, self->window.cells + i, (float *)out + i * UP);
    window_drop(&self->window, cells);
    return cells * UP;
}
