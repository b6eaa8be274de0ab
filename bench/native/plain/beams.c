/* beams.c: the radar's back half: steering, a matched filter, the magnitude and the detector.
 *
 * Real and imaginary parts are kept apart, each with its beams interleaved, so that every filter is a real FIR. */
#include "../window.h"
#include "kernels.h"

#include <math.h>

enum { ANTENNAS = 12, SNAPSHOT = 2 * ANTENNAS, BEAMS = 4, PULSE = 32, DETECTOR = 21 };

typedef struct {
    float steering[SNAPSHOT][2 * BEAMS]; /* what a cell adds to each real part, then to each imaginary part */
    float pulse_real[PULSE], pulse_imaginary[PULSE];
    float detector[DETECTOR];
} Coefficients;

typedef struct {
    const Coefficients *coefficients;
    Window real, imaginary, magnitude;
} Beams;

void *stage_new(const float *coefficients) {
    Beams *self = allocate(sizeof *self);
    *self = (Beams){(const Coefficients *)coefficients, window_new(), window_new(), window_new()};
    return self;
}

static void steer(Beams *self, const float *restrict x, size_t count) {
    for (size_t i = 0; i < count; i += SNAPSHOT) {
        float sums[2 * BEAMS] = {0};
        for (int k = 0; k < SNAPSHOT; k++)
            for (int j = 0; j < 2 * BEAMS; j++)
                sums[j] += self->coefficients->steering[k][j] * x[i + k];
        window_append(&self->real, sums, BEAMS);
        window_append(&self->imaginary, sums + BEAMS, BEAMS);
    }
}

static void match_tile(const Coefficients *c, const float *restrict a, const float *restrict b, float *restrict y) {
    float real[TILE] = {0}, imaginary[TILE] = {0};
    for (int k = 0; k < PULSE; k++) {
        for (int j = 0; j < TILE; j++) {
            real[j] += c->pulse_real[k] * a[k * BEAMS + j] - c->pulse_imaginary[k] * b[k * BEAMS + j];
            imaginary[j] += c->pulse_real[k] * b[k * BEAMS + j] + c->pulse_imaginary[k] * a[k * BEAMS + j];
        }
    }
    for (int j = 0; j < TILE; j++)
        y[j] = sqrtf(real[j] * real[j] + imaginary[j] * imaginary[j]);
}

static void match(Beams *self) {
    size_t cells = BEAMS * window_firings(&self->real, PULSE * BEAMS, BEAMS);
    float *magnitudes = self->magnitude.cells + self->magnitude.count;
    for (size_t i = 0; i < cells; i += TILE)
        match_tile(self->coefficients, self->real.cells + i, self->imaginary.cells + i, magnitudes + i);
    self->magnitude.count += cells;
    window_drop(&self->real, cells);
    window_drop(&self->imaginary, cells);
}

static size_t detect(Beams *self, float *y) {
    size_t cells = BEAMS * window_firings(&self->magnitude, DETECTOR * BEAMS, BEAMS);
    for (size_t i = 0; i < cells; i += TILE) {
        fir_tile(self->coefficients->detector, DETECTOR, BEAMS, self->magnitude.cells + i, y + i);
        for (int j = 0; j < TILE; j++)
            y[i + j] = fmaxf(y[i + j], 0);
    }
    window_drop(&self->magnitude, cells);
    return cells;
}

/* The stage before gives whole snapshots. */
size_t stage_process(void *state, const void *in, size_t count, void *out) {
    steer(state, in, count);
    match(state);
    return detect(state, out);
}
