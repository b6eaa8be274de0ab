/* kernels.h: inner loops in ISO C, shaped so that gcc and clang vectorise them. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include "../stage.h"

enum { LANES = 16, TILE = 4 * LANES };

#define ROUND_UP(n, step) (((n) + (step) - 1) / (step) * (step))

/* TILE outputs of a FIR, whose sums stay in registers. `stride` is the cells from one item to the next. */
static inline void fir_tile(const float *restrict h, int taps, int stride, const float *restrict x, float *restrict y) {
    float sums[TILE] = {0};
    for (int k = 0; k < taps; k++)
        for (int j = 0; j < TILE; j++)
            sums[j] += h[k] * x[k * stride + j];
    memcpy(y, sums, sizeof sums);
}

static inline float dot(const float *restrict h, const float *restrict x, int count) {
    float sum = 0;
    for (int k = 0; k < count; k++)
        sum += h[k] * x[k];
    return sum;
}

/* Repeats each tap for the cells of an item, and fills the last vector with zeros. */
static inline float *spread_taps(const float *h, int taps, int width) {
    float *spread = allocate_cells(ROUND_UP(taps * width, LANES));
    for (int k = 0; k < taps * width; k++)
        spread[k] = h[k / width];
    return spread;
}

/* A dot product but for the sum across its LANES lanes. `cells` is a multiple of LANES. */
static inline void lane_sums(const float *restrict h, const float *restrict x, int cells, float *restrict lanes) {
    float sums[LANES] = {0};
    for (int k = 0; k < cells; k += LANES)
        for (int j = 0; j < LANES; j++)
            sums[j] += h[k + j] * x[k + j];
    memcpy(lanes, sums, sizeof sums);
}

static inline void add_complex_lanes(const float *restrict sums, float *restrict y) {
    float eight[8], four[4];
    for (int j = 0; j < 8; j++)
        eight[j] = sums[j] + sums[j + 8];
    for (int j = 0; j < 4; j++)
        four[j] = eight[j] + eight[j + 4];
    for (int j = 0; j < 2; j++)
        y[j] = four[j] + four[j + 2];
}

/* Real taps from spread_taps times complex items. */
static inline void complex_dot(const float *restrict h, const float *restrict x, int cells, float *restrict y) {
    float sums[LANES];
    lane_sums(h, x, cells, sums);
    add_complex_lanes(sums, y);
}

#endif
