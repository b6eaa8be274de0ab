/* subbands.c: a filter bank of BRANCHES bands from liquid-dsp's decimators and interpolators.
 * The coefficients are each band's analysis taps, then each band's synthesis taps. */
#include "family.h"

typedef struct {
    firdecim_rrrf analysis[BRANCHES];
    firinterp_rrrf synthesis[BRANCHES];
    float *narrow, *wide;
    Window window;
} Subbands;

void *stage_new(const float *coefficients) {
    Subbands *self = allocate(sizeof *self);
    for (int band = 0; band < BRANCHES; band++) {
        self->analysis[band] = firdecim_rrrf_create(BRANCHES, (float *)coefficients + band * TAPS, TAPS);
        self->synthesis[band] = firinterp_rrrf_create(BRANCHES, (float *)coefficients + (BRANCHES + band) * TAPS, TAPS);
    }
    self->narrow = allocate_cells(MAX_CELLS);
    self->wide = allocate_cells(MAX_CELLS);
    self->window = window_new();
    return self;
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Subbands *self = state;
    size_t items = window_fill(&self->window, in, count, BRANCHES, BRANCHES), cells = items * BRANCHES;
    float *sum = memset(out, 0, cells * sizeof *sum);
    for (int band = 0; band < BRANCHES; band++) {
        firdecim_rrrf_execute_block(self->analysis[band], self->window.cells, items, self->narrow);
        firinterp_rrrf_execute_block(self->synthesis[band], self->narrow, items, self->wide);
        for (size_t i = 0; i < cells; i++)
            sum[i] += BRANCHES * self->wide[i];
    }
    window_drop(&self->window, cells);
    return cells;
}
