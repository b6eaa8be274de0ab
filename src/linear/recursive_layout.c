/* recursive_layout.c: chooses the length of a block and how its matrices lie in vectors, by their cost in
 * runtime/recursive_block.h.
 *
 * A longer block waits less often for its state and spends less on F, but H grows with the square of its length. */
#include "linear/fir_variant.h"
#include "linear/recursive_parts.h"

#include "base/integers.h"

#include <math.h>

enum { MOST_FIRINGS = 128, MOST_TABLE_BYTES = 1 << 19, TILE = 8 };

#define SHUFFLE_CYCLES 0.5
#define LOOP_CYCLES 2.0   /* to enter and leave a loop */
#define CACHED_BYTES 24e3 /* of tables, beyond which they come from the second-level cache */
#define SHORT_CALL_CELLS 64.0
#define SHORT_CALL_WEIGHT 0.02

static int64_t band_cells(const Target *target, const Recurrence *filter, MatrixLayout matrix) {
    return target->lanes / matrix.group * filter->channels;
}

static MatrixLayout matrix_layout(const Target *target, int64_t rows, int64_t group) {
    return (MatrixLayout){group, divide_up(rows * group, target->lanes)};
}

/* For one block's share of a band with this many groups of columns. */
static double band_cycles(const Recurrence *filter, const BlockLayout *layout, MatrixLayout matrix, int64_t groups) {
    const double tile = (double)layout->tile, folds = log2((double)matrix.group / filter->channels);
    const double load = matrix.group > 4 ? fir_unaligned_cycles(matrix.group) : FIR_LOAD_CYCLES;
    const double table_load = FIR_LOAD_CYCLES * ((double)layout->bytes > CACHED_BYTES ? 4 : 1);
    return (double)groups * (load + table_load / tile) + (2 * folds + (folds > 0) + 2) * SHUFFLE_CYCLES +
           LOOP_CYCLES / tile;
}

static int64_t output_groups(const Target *target, const Recurrence *filter, const BlockLayout *layout, int64_t band) {
    const int64_t rows = target->lanes / layout->oh.group;
    const int64_t last_firing = MIN(((band + 1) * rows - 1) / filter->push, layout->firings - 1);
    const int64_t reach = (last_firing * filter->pop + filter->need[filter->push - 1]) * filter->channels;
    return divide_up(layout->states, layout->oh.group) + divide_up(reach, layout->oh.group);
}

static double product_cycles(const Target *target, const Recurrence *filter, const BlockLayout *layout) {
    double cycles = (double)layout->k.bands * band_cycles(filter, layout, layout->k, layout->span / layout->k.group);
    for (int64_t band = 0; band < layout->oh.bands; band++)
        cycles += band_cycles(filter, layout, layout->oh, output_groups(target, filter, layout, band));
    return cycles;
}

static int64_t step_period(const Target *target, const Recurrence *filter, const BlockLayout *layout) {
    int64_t groups = layout->k.bands * (layout->span / layout->k.group);
    for (int64_t band = 0; band < layout->oh.bands; band++)
        groups += output_groups(target, filter, layout, band);
    return MAX(groups / layout->tile, 1);
}

static double block_cycles(const Target *target, const Recurrence *filter, const BlockLayout *layout) {
    const int64_t order = layout->states / filter->channels, vectors = layout->stride / target->lanes;
    const int64_t depth = divide_up(order, PARTIAL_SUMS);
    const double advance = vectors == 1 ? (double)(order + 2) * FIR_MULTIPLY_CYCLES
                                        : (double)(vectors * (PARTIAL_SUMS * depth + 2)) * 2 * FIR_LOAD_CYCLES;
    const double wait = FIR_MULTIPLY_LATENCY * (double)depth + (vectors == 1 ? 11 : 18);
    const double work = product_cycles(target, filter, layout) + advance;
    /* The core overlaps the two, but not perfectly. */
    return fmax(work, wait) + 0.1 * fmin(work, wait);
}

static BlockLayout layout_with(const Target *target, const Recurrence *filter, int64_t states, int64_t firings,
                               int64_t k_group, int64_t oh_group) {
    const int64_t channels = filter->channels, lanes = target->lanes;
    BlockLayout layout = {
        .firings = firings,
        .span = round_up(((firings - 1) * filter->pop + filter->peek) * channels, MAX(k_group, oh_group)),
        .states = states * channels,
        .stride = states * channels <= lanes ? lanes : round_up(states * channels, MAX(lanes, PARTIAL_SUMS * channels)),
        .tile = TILE,
        .k = matrix_layout(target, states, k_group),
        .oh = matrix_layout(target, firings * filter->push, oh_group)};
    const int64_t vectors = layout.k.bands * (1 + layout.span / k_group) +
                            layout.oh.bands * (1 + divide_up(layout.states, oh_group) + layout.span / oh_group) +
                            layout.stride / lanes * (1 + round_up(states, PARTIAL_SUMS));
    layout.bytes = vectors * lanes * (int64_t)sizeof(float);
    layout.period = step_period(target, filter, &layout);
    layout.cycles = block_cycles(target, filter, &layout) / (double)firings;
    return layout;
}

/* Judged mostly on long calls, and a little on short ones, whose ends go at the speed of one band at a time. */
static double layout_cost(const Target *target, const Recurrence *filter, const BlockLayout *layout) {
    const int64_t steps = layout->k.bands * (layout->span / layout->k.group + layout->k.group) +
                          layout->oh.bands * (layout->span / layout->oh.group + layout->oh.group);
    const double calls = fmin((double)(filter->pop * filter->channels) / SHORT_CALL_CELLS, 1);
    /* Rows that are stored in pieces are slow to load again as a vector. */
    const bool pieces = layout->k.bands > 1 && band_cells(target, filter, layout->k) < target->lanes;
    return layout->cycles * (pieces ? 1.05 : 1) + SHORT_CALL_WEIGHT * calls * (double)steps * FIR_MULTIPLY_LATENCY;
}

bool recursive_choose_layout(const Target *target, const Recurrence *filter, int64_t states, BlockLayout *layout) {
    const int64_t budget = target->memory_budget ? MIN(target->memory_budget, MOST_TABLE_BYTES) : MOST_TABLE_BYTES;
    double least = INFINITY;
    for (int64_t firings = 1; firings <= MOST_FIRINGS; firings += firings < 8 ? 1 : firings < 16 ? 8 : firings) {
        for (int64_t k_group = filter->channels; k_group <= target->lanes; k_group *= 2) {
            for (int64_t oh_group = filter->channels; oh_group <= target->lanes; oh_group *= 2) {
                const BlockLayout offer = layout_with(target, filter, states, firings, k_group, oh_group);
                if (offer.bytes <= budget && layout_cost(target, filter, &offer) < least) {
                    least = layout_cost(target, filter, &offer);
                    *layout = offer;
                }
            }
        }
    }
    return isfinite(least);
}
