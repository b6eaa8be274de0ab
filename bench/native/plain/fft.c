/* fft.c: a radix-2 transform of each FRAME items in constant geometry, so that every pass is the same vector loop. */
#include "../shape.h"
#include "../window.h"
#include "trigonometry.h"

enum { HALF = FRAME / 2, CELLS = 2 * FRAME, MAX_PASSES = 20 };

typedef struct {
    float real[FRAME], imaginary[FRAME];
} Planes;

typedef struct {
    Planes twiddles[MAX_PASSES];
    int reversed[FRAME];
    Window window;
} Fft;

void *stage_new(const float *coefficients) {
    (void)coefficients;
    Fft *self = allocate(sizeof *self);
    for (int pass = 0; 1 << pass < FRAME; pass++) {
        for (int j = 0; j < FRAME; j++) {
            float turn = -2 * PI * (float)(j >> pass << pass) / FRAME;
            self->twiddles[pass].real[j] = cosf(turn);
            self->twiddles[pass].imaginary[j] = sinf(turn);
            self->reversed[j] = self->reversed[j] << 1 | (j >> pass & 1);
        }
    }
    self->window = window_new();
    return self;
}

static void butterflies(const Planes *restrict w, const Planes *restrict x, Planes *restrict y) {
    for (int j = 0; j < HALF; j++) {
        float real = x->real[j] - x->real[j + HALF], imaginary = x->imaginary[j] - x->imaginary[j + HALF];
        y->real[2 * j] = x->real[j] + x->real[j + HALF];
        y->real[2 * j + 1] = real * w->real[j] - imaginary * w->imaginary[j];
        y->imaginary[2 * j] = x->imaginary[j] + x->imaginary[j + HALF];
        y->imaginary[2 * j + 1] = real * w->imaginary[j] + imaginary * w->real[j];
    }
}

static void transform(const Fft *self, const float *restrict x, float *restrict y) {
    Planes planes[2];
    for (int j = 0; j < FRAME; j++) {
        planes[0].real[j] = x[2 * j];
        planes[0].imaginary[j] = x[2 * j + 1];
    }
    int pass = 0;
    for (; 1 << pass < FRAME; pass++)
        butterflies(&self->twiddles[pass], &planes[pass & 1], &planes[~pass & 1]);
    float items[FRAME][2];
    for (int j = 0; j < FRAME; j++) {
        items[j][0] = planes[pass & 1].real[j];
        items[j][1] = planes[pass & 1].imaginary[j];
    }
    for (int j = 0; j < FRAME; j++)
        memcpy(y + 2 * j, items[self->reversed[j]], sizeof items[j]);
}

static void transform_frames(const void *self, const float *x, size_t frames, float *y) {
    for (size_t i = 0; i < frames * CELLS; i += CELLS)
        transform(self, x + i, y + i);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Fft *self = state;
    return window_run(&self->window, (Rates){CELLS, CELLS, CELLS}, transform_frames, self, in, count, out);
}
