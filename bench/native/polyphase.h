/* polyphase.h: a resampler by UP / DOWN, but for its dot product.
 *
 * Of TAPS taps at the raised rate, only every UP-th meets an item that is not an inserted zero. The pattern repeats
 * after UP outputs, which take DOWN inputs, so each of those outputs gets a row of taps and an offset. */
#ifndef BENCH_POLYPHASE_H
#define BENCH_POLYPHASE_H

#include "shape.h"
#include "window.h"

/* Rows are padded with zeros to whole vectors. */
enum { ROW_TAPS = (TAPS + UP - 1) / UP, ROW = (ROW_TAPS + 7) / 8 * 8 };

typedef struct {
    float rows[UP][ROW];
    int offsets[UP];
    Window window;
} Polyphase;

static inline Polyphase *polyphase_new(const float *taps) {
    Polyphase *self = allocate(sizeof *self);
    self->window = window_new();
    for (int i = 0; i < UP; i++) {
        self->offsets[i] = (i * DOWN + UP - 1) / UP;
        for (int k = self->offsets[i] * UP - i * DOWN, j = 0; k < TAPS; k += UP, j++)
            self->rows[i][j] = UP * taps[k];
    }
    return self;
}

static inline size_t polyphase_process(Polyphase *self, const float *in, size_t count, float *restrict out,
                                       float (*dot_product)(const float *h, const float *x, int count)) {
    size_t periods = window_fill(&self->window, in, count, self->offsets[UP - 1] + ROW_TAPS, DOWN);
    for (size_t period = 0; period < periods; period++) {
        const float *x = self->window.cells + period * DOWN;
        for (int i = 0; i < UP; i++)
            out[period * UP + i] = dot_product(self->rows[i], x + self->offsets[i], ROW);
    }
    window_drop(&self->window, periods * DOWN);
    return periods * UP;
}

#endif
