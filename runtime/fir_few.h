/* fir_few.h: a FIR as one dot product for each output, for calls too short to fill the other routines' vectors. Its
 * sums are in another order than theirs.
 *
 * A lane's taps are far apart, and may pass a tone that the filter stops. So that few additions round such a sum, the
 * window is taken from its ends to its middle, where taps are largest, and neighbouring lanes are added first. */
#ifndef WEIR_FIR_FEW_H
#define WEIR_FIR_FEW_H

#include "fir.h"

enum { WEIR_FEW_OUTPUTS = 4 }; /* the most that share the loads of taps and the adding of lanes */

/* Whether a call has fewer than `cells`, in a program whose bits may depend on that. */
WEIR_INLINE int weir_is_few(const weir_block *block, size_t cells) {
#ifdef WEIR_SAME_BITS
    cells = 0;
#endif
    return block->available < cells;
}

WEIR_INLINE void weir_few_step(weir_vf *sums, size_t count, const float *in, size_t pop, const float *taps) {
    const weir_vf weights = weir_load_f(taps);
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++)
        sums[i] = weir_multiply_add(weights, weir_load_f(in + i * pop), sums[i]);
}

/* The window's last vector ends where the window does, so that nothing beyond it is multiplied even by zero. */
WEIR_INLINE void weir_few_products(weir_vf *front, size_t count, const float *in, size_t pop, const float *taps,
                                   size_t cells) {
    const size_t last = (cells - 1) / WEIR_LANES * WEIR_LANES;
    weir_vf back[WEIR_FEW_OUTPUTS];
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++)
        front[i] = back[i] = weir_splat_f(0);
    weir_few_step(back, count, in + cells - WEIR_LANES, pop, taps + last);
    size_t at = 0;
    for (; 2 * (at + WEIR_LANES) <= last; at += WEIR_LANES) {
        weir_few_step(front, count, in + at, pop, taps + at);
        weir_few_step(back, count, in + last - WEIR_LANES - at, pop, taps + last - WEIR_LANES - at);
    }
    if (2 * at < last)
        weir_few_step(front, count, in + at, pop, taps + at);
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++)
        front[i] += back[i];
}

/* Adds the lanes that are `bit` apart. Those of `a` end where that bit is clear, and those of `b` where it is set. */
#define WEIR_OWN_LANE(i, bit) ((i) + ((i) & (bit) ? WEIR_LANES : 0))
#define WEIR_OTHER_LANE(i, bit) (WEIR_OWN_LANE(i, bit) ^ ((bit) % WEIR_LANES))
#define WEIR_MERGE(bit) (WEIR_SHUFFLE(a, b, WEIR_OWN_LANE, bit) + WEIR_SHUFFLE(a, b, WEIR_OTHER_LANE, bit))
WEIR_INLINE weir_vf weir_few_merge(weir_vf a, weir_vf b, size_t bit) {
    return bit == 1 ? WEIR_MERGE(1) : bit == 2 ? WEIR_MERGE(2) : bit == 4 ? WEIR_MERGE(4) : WEIR_MERGE(8);
}

/* `count` is 1, 2 or 4 items, which fit in a vector. */
WEIR_INLINE void weir_few_outputs(float *out, size_t count, const float *in, weir_fir_rates rates, const float *taps,
                                  size_t cells, const float *offset) {
    weir_vf sums[WEIR_FEW_OUTPUTS];
    weir_few_products(sums, count, in, rates.pop, taps, cells);
    if (count == 4) {
        sums[0] = weir_few_merge(sums[0], sums[1], rates.channels);
        sums[1] = weir_few_merge(sums[2], sums[3], rates.channels);
    }
    weir_vf sum = count == 1 ? sums[0] : weir_few_merge(sums[0], sums[1], count / 2 * rates.channels);
    WEIR_UNROLL
    for (size_t bit = 1; bit < WEIR_LANES; bit *= 2)
        sum = bit < count * rates.channels ? sum : weir_few_merge(sum, sum, bit);
    if (offset)
        sum += weir_repeat(offset, rates.channels);
    __builtin_memcpy(out, &sum, count * rates.channels * sizeof *out);
}

/* The window is `cells` long, from `start`, and at least a vector. `taps` has a number for each cell of each of its
 * vectors, with zeros where the last overlaps the one before. `offset` is an item, or NULL. */
WEIR_INLINE void weir_fir_few(weir_block *block, weir_fir_rates rates, size_t start, size_t cells, const float *taps,
                              const float *offset) {
    const size_t together = weir_least(WEIR_FEW_OUTPUTS, WEIR_LANES / rates.channels);
    const float *in = weir_fir_claim_items(block, rates) + start;
    float *out = (float *)block->out;
    size_t left = block->produced / rates.channels;
    WEIR_ROLLED
    for (; left >= together; left -= together, out += together * rates.channels, in += together * rates.pop)
        weir_few_outputs(out, together, in, rates, taps, cells, offset);
    WEIR_ROLLED
    for (; left > 0; left--, out += rates.channels, in += rates.pop)
        weir_few_outputs(out, 1, in, rates, taps, cells, offset);
}

#endif
