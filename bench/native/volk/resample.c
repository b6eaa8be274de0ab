/* resample.c: a polyphase resampler on VOLK's dot product. */
#include "../polyphase.h"
#include "dot.h"

void *stage_new(const float *coefficients) {
    return polyphase_new(coefficients);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    return polyphase_process(state, in, count, out, dot);
}
