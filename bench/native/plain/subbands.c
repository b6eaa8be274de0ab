/* subbands.c: a polyphase filter bank of BRANCHES bands, each at that fraction of the rate, vectorised across bands.
 * The coefficients are each band's analysis taps, then each band's synthesis taps. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

enum { GROUP = 8, PEEK = (TAPS + BRANCHES - 2) / BRANCHES + 1, SPAN = PEEK * BRANCHES };

typedef struct {
    float analysis[TAPS][BRANCHES];  /* what an input adds to each band */
    float synthesis[SPAN][BRANCHES]; /* what an item of a band adds to each of BRANCHES outputs */
    Window input, bands;
} Subbands;

void *stage_new(const float *coefficients) {
    Subbands *self = allocate(sizeof *self);
    for (int band = 0; band < BRANCHES; band++) {
        for (int k = 0; k < TAPS; k++) {
            int item = (k + BRANCHES - 1) / BRANCHES;
            self->analysis[k][band] = coefficients[band * TAPS + k];
            self->synthesis[item * BRANCHES + band][item * BRANCHES - k] =
                BRANCHES * coefficients[(BRANCHES + band) * TAPS + k];
        }
    }
    self->input = window_new();
    self->bands = window_new();
    return self;
}

/* GROUP products at once hide the latency of the sums. */
static void multiply_group(const float *restrict matrix, int rows, const float *restrict x, float *restrict y) {
    float sums[GROUP][BRANCHES] = {0};
    for (int k = 0; k < rows; k++)
        for (int i = 0; i < GROUP; i++)
            for (int j = 0; j < BRANCHES; j++)
                sums[i][j] += matrix[k * BRANCHES + j] * x[i * BRANCHES + k];
    memcpy(y, sums, sizeof sums);
}

/* Each half of the bank is a matrix times a window that slides by BRANCHES. */
static inline size_t slide(const float *matrix, int rows, Window *window, float *y) {
    size_t cells = BRANCHES * window_firings(window, rows, BRANCHES);
    for (size_t i = 0; i < cells; i += GROUP * BRANCHES)
        multiply_group(matrix, rows, window->cells + i, y + i);
    window_drop(window, cells);
    return cells;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Subbands *self = state;
    window_append(&self->input, in, count);
    self->bands.count += slide((float *)self->analysis, TAPS, &self->input, self->bands.cells + self->bands.count);
    return slide((float *)self->synthesis, SPAN, &self->bands, out);
}
