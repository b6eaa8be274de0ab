/* oscillator.c: a complex carrier whose frequency follows the input. The coefficient is the turns for an input of 1. */
#include "../stage.h"
#include "trigonometry.h"

enum { CHUNK = 1024, QUARTER_TURN = 1 << 30 };

typedef struct {
    float steps;
    uint32_t phase;
} Oscillator;

void *stage_new(const float *coefficients) {
    Oscillator *self = allocate(sizeof *self);
    self->steps = coefficients[0] * 0x1p32F;
    return self;
}

/* Only the running sum is serial, so it gets a loop of its own. */
static void oscillate(Oscillator *self, const float *restrict x, size_t count, float *restrict y) {
    uint32_t phases[CHUNK], phase = self->phase;
    for (size_t i = 0; i < count; i++)
        phases[i] = (uint32_t)(int32_t)(x[i] * self->steps);
    for (size_t i = 0; i < count; i++)
        phases[i] = phase += phases[i];
    for (size_t i = 0; i < count; i++) {
        y[2 * i] = sine(phases[i] + QUARTER_TURN);
        y[2 * i + 1] = sine(phases[i]);
    }
    self->phase = phase;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    for (size_t i = 0; i < count; i += CHUNK)
        oscillate(state, (const float *)in + i, count - i < CHUNK ? count - i : CHUNK, (float *)out + 2 * i);
    return 2 * count;
}
