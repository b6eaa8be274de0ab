/* resample.c: liquid-dsp's rational resampler. TAPS is a multiple of 2 UP. */
#include "family.h"

void *stage_new(const float *coefficients) {
    return framed_new(rresamp_rrrf_create(UP, DOWN, TAPS / (2 * UP), (float *)coefficients));
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Framed *self = state;
    size_t periods = window_fill(&self->window, in, count, DOWN, DOWN);
    rresamp_rrrf_execute_block(self->object, self->window.cells, periods, out);
    window_drop(&self->window, periods * DOWN);
    return periods * UP;
}
