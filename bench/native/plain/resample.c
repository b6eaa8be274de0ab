/* resample.c: a polyphase resampler. */
#include "../polyphase.h"
#include "kernels.h"

void *stage_new(const float *coefficients) {
    return polyphase_new(coefficients);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    return polyphase_process(state, in, count, out, dot);
}
