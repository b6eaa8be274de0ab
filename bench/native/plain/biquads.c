/* biquads.c: a cascade in transposed direct form II. Each item goes through every section in turn, so that the
 * sections' recurrences overlap. The coefficients are b0, b1, b2, 1, a1, a2 for each section. */
#include "../shape.h"
#include "../stage.h"

typedef struct {
    float b0, b1, b2, a1, a2, s1, s2;
} Section;

typedef struct {
    Section sections[SECTIONS];
} Cascade;

void *stage_new(const float *coefficients) {
    Cascade *self = allocate(sizeof *self);
    for (int k = 0; k < SECTIONS; k++) {
        const float *c = coefficients + 6 * k;
        self->sections[k] = (Section){c[0], c[1], c[2], c[4], c[5], 0, 0};
    }
    return self;
}

static float step(Section *section, float x) {
    float y = section->b0 * x + section->s1;
    section->s1 = section->b1 * x + section->s2 - section->a1 * y;
    section->s2 = section->b2 * x - section->a2 * y;
    return y;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Cascade cascade = *(Cascade *)state; /* a copy can live in registers */
    for (size_t i = 0; i < count; i++) {
        float x = ((const float *)in)[i];
        for (int k = 0; k < SECTIONS; k++)
            x = step(&cascade.sections[k], x);
        ((float *)out)[i] = x;
    }
    *(Cascade *)state = cascade;
    return count;
}
