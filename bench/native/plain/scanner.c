/* scanner.c: a tuner, a decimating low-pass, and a squelch that retunes after each quiet block.
 * The coefficients are the taps. Every stretch between retunings is whole turns of the tuner, so it keeps no phase. */
#include "../window.h"
#include "kernels.h"
#include "trigonometry.h"

enum { CHANNELS = 8, TURN = 2 * CHANNELS, SPAN = 2 * 64, BLOCK = 32, HOP = BLOCK * TURN, PEEK = HOP - TURN + SPAN };

static const float THRESHOLD = 0.01F;

typedef struct {
    float cosines[CHANNELS][CHANNELS], sines[CHANNELS][CHANNELS];
    const float *taps;
    Window window; /* tuned in place */
    size_t tuned;  /* cells at the front that are tuned already */
    int channel;
} Scanner;

void *stage_new(const float *coefficients) {
    Scanner *self = allocate(sizeof *self);
    for (int channel = 0; channel < CHANNELS; channel++) {
        for (int i = 0; i < CHANNELS; i++) {
            float turn = -2 * PI * (float)(channel * i % CHANNELS) / CHANNELS;
            self->cosines[channel][i] = cosf(turn);
            self->sines[channel][i] = sinf(turn);
        }
    }
    self->taps = spread_taps(coefficients, SPAN / 2, 2);
    self->window = window_new();
    return self;
}

static void tune(const float *restrict cosines, const float *restrict sines, float *restrict x, size_t cells) {
    for (float *turn = x; turn < x + cells; turn += TURN) {
        for (int i = 0; i < CHANNELS; i++) {
            float real = turn[2 * i], imaginary = turn[2 * i + 1];
            turn[2 * i] = real * cosines[i] - imaginary * sines[i];
            turn[2 * i + 1] = real * sines[i] + imaginary * cosines[i];
        }
    }
}

static void scan_block(Scanner *self, float *x, float *y) {
    tune(self->cosines[self->channel], self->sines[self->channel], x + self->tuned, PEEK - self->tuned);
    self->tuned = PEEK - HOP;
    for (int i = 0; i < BLOCK; i++)
        complex_dot(self->taps, x + i * TURN, SPAN, y + 2 * i);
    if (dot(y, y, 2 * BLOCK) < THRESHOLD * BLOCK)
        self->channel = (self->channel + 1) % CHANNELS;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Scanner *self = state;
    size_t blocks = window_fill(&self->window, in, count, PEEK, HOP);
    for (size_t i = 0; i < blocks; i++)
        scan_block(self, self->window.cells + i * HOP, (float *)out + i * 2 * BLOCK);
    window_drop(&self->window, blocks * HOP);
    return blocks * 2 * BLOCK;
}
