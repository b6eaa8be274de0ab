/* vocoder.c: the channel vocoder, with a band in each vector lane. */
#include "../shape.h"
#include "../stage.h"

#include <math.h>

typedef struct {
    float period, q, pole, gain;
    float g[BRANCHES]; /* tan(pi centre) */
} Coefficients;

/* A state-variable band-pass for each band. */
typedef struct {
    float first[BRANCHES], second[BRANCHES];
} Resonators;

typedef struct {
    Coefficients c;
    float scale[BRANCHES], damping[BRANCHES], envelope[BRANCHES];
    Resonators speech[2], buzz[2];
    float phase;
} Vocoder;

void *stage_new(const float *coefficients) {
    Vocoder *self = allocate(sizeof *self);
    memcpy(&self->c, coefficients, sizeof self->c);
    for (int band = 0; band < BRANCHES; band++) {
        self->damping[band] = self->c.g[band] + 1 / self->c.q;
        self->scale[band] = 1 / (1 + self->c.g[band] * self->damping[band]);
    }
    return self;
}

/* The gain at the centre is q, which the caller takes out once. */
static inline float resonate(const Vocoder *self, Resonators *r, int band, float x) {
    float g = self->c.g[band];
    float high = self->scale[band] * (x - self->damping[band] * r->first[band] - r->second[band]);
    float y = r->first[band] + g * high;
    r->first[band] = y + g * high;
    r->second[band] += 2 * g * y;
    return y;
}

static inline float step(Vocoder *self, float speech, float buzz) {
    float sum = 0;
    for (int band = 0; band < BRANCHES; band++) {
        float level = resonate(self, &self->speech[1], band, resonate(self, &self->speech[0], band, speech));
        float carrier = resonate(self, &self->buzz[1], band, resonate(self, &self->buzz[0], band, buzz));
        self->envelope[band] = (1 - self->c.pole) * fabsf(level) + self->c.pole * self->envelope[band];
        sum += self->envelope[band] * carrier;
    }
    return sum;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Vocoder self = *(Vocoder *)state; /* a copy can live in registers */
    float gain = self.c.gain / powf(self.c.q, 4), slope = 2 / self.c.period;
    for (size_t i = 0; i < count; i++) {
        ((float *)out)[i] = gain * step(&self, ((const float *)in)[i], slope * self.phase - 1);
        self.phase = self.phase + 1 < self.c.period ? self.phase + 1 : 0;
    }
    *(Vocoder *)state = self;
    return count;
}
