/* fft.c: liquid-dsp's transform of each FRAME items. A plan is tied to its buffers, so each frame is copied. */
#include "family.h"

enum { CELLS = 2 * FRAME };

typedef struct {
    liquid_float_complex in[FRAME], out[FRAME];
    fftplan plan;
    Window window;
} Fft;

void *stage_new(const float *coefficients) {
    (void)coefficients;
    Fft *self = allocate(sizeof *self);
    self->plan = fft_create_plan(FRAME, self->in, self->out, LIQUID_FFT_FORWARD, 0);
    self->window = window_new();
    return self;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Fft *self = state;
    size_t cells = CELLS * window_fill(&self->window, in, count, CELLS, CELLS);
    for (size_t i = 0; i < cells; i += CELLS) {
        memcpy(self->in, self->window.cells + i, sizeof self->in);
        fft_execute(self->plan);
        memcpy((float *)out + i, self->out, sizeof self->out);
    }
    window_drop(&self->window, cells);
    return cells;
}
