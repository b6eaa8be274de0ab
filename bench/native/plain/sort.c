/* sort.c: Batcher's bitonic network on each FRAME integers, with a frame in each vector lane. */
#include "../shape.h"
#include "../window.h"
#include "kernels.h"

#include <stdint.h>

void *stage_new(const float *coefficients) {
    return filter_new(coefficients);
}

static void exchange(int32_t *restrict low, int32_t *restrict high) {
    for (int lane = 0; lane < LANES; lane++) {
        int32_t a = low[lane], b = high[lane];
        low[lane] = a < b ? a : b;
        high[lane] = a < b ? b : a;
    }
}

static void sort_lanes(int32_t keys[FRAME][LANES]) {
    for (int run = 2; run <= FRAME; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            for (int pair = 0; pair < FRAME / 2; pair++) {
                int i = pair + (pair & -gap), flip = i & run ? gap : 0;
                exchange(keys[i + flip], keys[i + gap - flip]);
            }
        }
    }
}

static void sort_frames(const float *restrict x, size_t frames, int32_t *restrict y) {
    _Alignas(CACHE_LINE) int32_t keys[FRAME][LANES] = {0};
    for (size_t lane = 0; lane < frames; lane++)
        for (int i = 0; i < FRAME; i++)
            memcpy(&keys[i][lane], x + lane * FRAME + i, sizeof *x);
    sort_lanes(keys);
    for (size_t lane = 0; lane < frames; lane++)
        for (int i = 0; i < FRAME; i++)
            y[lane * FRAME + i] = keys[i][lane];
}

size_t stage_process(void *state, const void *in, size_t count, void *out) {
    Filter *self = state;
    size_t frames = window_fill(&self->window, in, count, FRAME, FRAME);
    for (size_t i = 0; i < frames; i += LANES)
        sort_frames(self->window.cells + i * FRAME, frames - i < LANES ? frames - i : LANES,
                    (int32_t *)out + i * FRAME);
    window_drop(&self->window, frames * FRAME);
    return frames * FRAME;
}
