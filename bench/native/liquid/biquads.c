/* biquads.c: liquid-dsp's cascade. The coefficients are every section's numerator, then every denominator. */
#include "family.h"

void *stage_new(const float *coefficients) {
    return iirfilt_rrrf_create_sos((float *)coefficients, (float *)coefficients + 3 * SECTIONS, SECTIONS);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    iirfilt_rrrf_execute_block(state, (float *)in, count, out);
    return count;
}
