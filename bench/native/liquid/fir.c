/* fir.c: liquid-dsp's direct FIR. */
#include "family.h"

void *stage_new(const float *coefficients) {
    return LIQUID(firfilt, create)((float *)coefficients, TAPS);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    LIQUID(firfilt, execute_block)(state, (void *)in, count / WIDTH, out);
    return count;
}
