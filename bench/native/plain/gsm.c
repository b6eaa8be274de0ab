/* gsm.c: libgsm's decoder, with a byte in each input cell and a sample in each output cell. */
#include "../window.h"

#include <gsm.h>
#include <stdint.h>

enum { BYTES = sizeof(gsm_frame), SAMPLES = 160 };

void *stage_new(const float *coefficients) {
    (void)coefficients;
    return framed_new(gsm_create());
}

static void decode(gsm decoder, const void *in, int32_t *y) {
    int32_t cells[BYTES];
    memcpy(cells, in, sizeof cells);
    gsm_frame frame;
    for (int i = 0; i < BYTES; i++)
        frame[i] = cells[i];
    gsm_signal samples[SAMPLES];
    if (gsm_decode(decoder, frame, samples) != 0)
        abort();
    for (int i = 0; i < SAMPLES; i++)
        y[i] = samples[i];
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Framed *self = state;
    size_t frames = window_fill(&self->window, in, count, BYTES, BYTES);
    for (size_t i = 0; i < frames; i++)
        decode(self->object, self->window.cells + i * BYTES, (int32_t *)out + i * SAMPLES);
    window_drop(&self->window, frames * BYTES);
    return frames * SAMPLES;
}
