/* discriminator.c: the angle from each complex item to the next, times a gain, by VOLK's kernels. */
#include "../window.h"

#include <volk/volk.h>

typedef struct {
    Window window;
    lv_32fc_t *products;
    float gain;
} Discriminator;

void *stage_new(const float *coefficients) {
    Discriminator *self = allocate(sizeof *self);
    *self = (Discriminator){window_new(), (lv_32fc_t *)allocate_cells(MAX_CELLS), coefficients[0]};
    return self;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Discriminator *self = state;
    size_t outputs = window_fill(&self->window, in, count, 4, 2);
    const lv_32fc_t *x = (const lv_32fc_t *)self->window.cells;
    volk_32fc_x2_multiply_conjugate_32fc(self->products, x + 1, x, outputs);
    volk_32fc_s32f_atan2_32f(out, self->products, 1 / self->gain, outputs);
    window_drop(&self->window, 2 * outputs);
    return outputs;
}
