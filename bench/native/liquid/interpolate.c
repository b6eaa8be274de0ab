/* interpolate.c: liquid-dsp's interpolating FIR. */
#include "family.h"

void *stage_new(const float *coefficients) {
    return LIQUID(firinterp, create)(UP, (float *)coefficients, TAPS);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    LIQUID(firinterp, execute_block)(state, (void *)in, count / WIDTH, out);
    return count * UP;
}
