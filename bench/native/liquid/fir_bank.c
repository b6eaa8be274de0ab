/* fir_bank.c: a weighted sum of liquid-dsp's FIRs. The coefficients are each branch's taps, then the weights. */
#include "family.h"

typedef struct {
    firfilt_rrrf branches[BRANCHES];
    const float *weights;
    float *band;
} Bank;

void *stage_new(const float *coefficients) {
    Bank *self = allocate(sizeof *self);
    for (int branch = 0; branch < BRANCHES; branch++)
        self->branches[branch] = firfilt_rrrf_create((float *)coefficients + branch * TAPS, TAPS);
    self->weights = coefficients + BRANCHES * TAPS;
    self->band = allocate_cells(MAX_CELLS);
    return self;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Bank *self = state;
    float *sum = memset(out, 0, count * sizeof *sum);
    for (int branch = 0; branch < BRANCHES; branch++) {
        firfilt_rrrf_execute_block(self->branches[branch], (float *)in, count, self->band);
        for (size_t i = 0; i < count; i++)
            sum[i] += self->weights[branch] * self->band[i];
    }
    return count;
}
