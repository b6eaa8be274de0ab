/* decimate_batched.c: as decimate.c for complex items, in two passes over a batch of outputs: first their partial sums
 * as vectors, then the sums across lanes. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

enum { SPAN = ROUND_UP(2 * TAPS, LANES), BATCH = 16 };

void *stage_new(const float *coefficients) {
    return filter_new(spread_taps(coefficients, TAPS, 2));
}

static void decimate(const void *restrict h, const float *restrict x, size_t outputs, float *restrict y) {
    for (size_t i = 0; i < outputs; i += BATCH) {
        float sums[BATCH][LANES];
        for (int j = 0; j < BATCH; j++)
            lane_sums(h, x + 2 * (i + j) * DOWN, SPAN, sums[j]);
        for (int j = 0; j < BATCH; j++)
            add_complex_lanes(sums[j], y + 2 * (i + j));
    }
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    return window_run(&self->window, (Rates){2 * TAPS, 2 * DOWN, 2}, decimate, self->coefficients, in, count, out);
}
