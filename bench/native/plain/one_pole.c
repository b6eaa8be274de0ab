/* one_pole.c: y = (1 - pole) x + pole y. */
#include "../stage.h"

#include <math.h>

typedef struct {
    float pole, y;
} OnePole;

void *stage_new(const float *coefficients) {
    OnePole *self = allocate(sizeof *self);
    self->pole = coefficients[0];
    return self;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    OnePole *self = state;
    const float *x = in;
    float *ys = out;
    float pole = self->pole, y = self->y;
    float gain = 1 - pole, squared = pole * pole;
    /* Two items at a time leave one multiply-add in the recurrence for both. */
    size_t i = 0;
    for (; i + 1 < count; i += 2) {
        float first = gain * x[i];
        ys[i] = first + pole * y;
        ys[i + 1] = y = fmaf(squared, y, pole * first + gain * x[i + 1]);
    }
    if (i < count)
        ys[i] = y = gain * x[i] + pole * y;
    self->y = y;
    return count;
}
