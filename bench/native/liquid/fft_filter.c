/* fft_filter.c: liquid-dsp's FIR by FFT, in frames of FRAME items. */
#include "family.h"

enum { CELLS = FRAME * WIDTH };

void *stage_new(const float *coefficients) {
    return framed_new(LIQUID(fftfilt, create)((float *)coefficients, TAPS, FRAME));
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Framed *self = state;
    size_t cells = CELLS * window_fill(&self->window, in, count, CELLS, CELLS);
    for (size_t i = 0; i < cells; i += CELLS)
        LIQUID(fftfilt, execute)(self->object, (void *)(self->window.cells + i), (void *)((float *)out + i));
    window_drop(&self->window, cells);
    return cells;
}
