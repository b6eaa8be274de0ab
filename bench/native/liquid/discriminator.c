/* discriminator.c: liquid-dsp's FM demodulator. The coefficient is its modulation factor. */
#include "family.h"

void *stage_new(const float *coefficients) {
    return freqdem_create(coefficients[0]);
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    freqdem_demodulate_block(state, (void *)in, count / 2, out);
    return count / 2;
}
