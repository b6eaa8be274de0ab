/* fir_few.h: a FIR as one dot product for each output, for calls too short to fill the other routines' vectors. Its
 * sums are in another order than theirs. */
#ifndef WEIR_FIR_FEW_H
#define WEIR_FIR_FEW_H

#include "fir.h"

enum { WEIR_FEW_SUMS = 4 };

/* Whether a call has fewer than `cells`, in a program whose bits may depend on that. */
WEIR_INLINE int weir_is_few(const weir_block *block, size_t cells) {
#ifdef WEIR_SAME_BITS
    cells = 0;
#endif
    return block->available < cells;
}

/* The window's last vector ends where the window does, so that nothing beyond it is multiplied even by zero. */
WEIR_INLINE weir_vf weir_few_products(const float *in, const float *taps, size_t cells) {
    const size_t whole = (cells - 1) / WEIR_LANES, rounds = whole / WEIR_FEW_SUMS;
    weir_vf sums[WEIR_FEW_SUMS] = {weir_load_f(taps + whole * WEIR_LANES) * weir_load_f(in + cells - WEIR_LANES)};
    for (size_t round = 0; round < rounds; round++) {
        WEIR_UNROLL
        for (size_t i = 0; i < WEIR_FEW_SUMS; i++, in += WEIR_LANES, taps += WEIR_LANES)
            sums[i] = weir_multiply_add(weir_load_f(taps), weir_load_f(in), sums[i]);
    }
    WEIR_UNROLL
    for (size_t i = 0; i < whole % WEIR_FEW_SUMS; i++)
        sums[i + 1] =
            weir_multiply_add(weir_load_f(taps + i * WEIR_LANES), weir_load_f(in + i * WEIR_LANES), sums[i + 1]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The window is `cells` long, from `start`, and at least a vector. `taps` has a number for each cell of each of its
 * vectors, with zeros where the last overlaps the one before. `offset` is an item, or NULL. */
WEIR_INLINE void weir_fir_few(weir_block *block, weir_fir_rates rates, size_t start, size_t cells, const float *taps,
                              const float *offset) {
    const float *in = weir_fir_claim_items(block, rates) + start;
    float *out = (float *)block->out, *end = out + block->produced;
    WEIR_ROLLED
    for (; out != end; out += rates.channels, in += rates.pop) {
        weir_vf sum = weir_few_products(in, taps, cells);
        WEIR_FOLD_STEP(sum, +, 8);
        WEIR_FOLD_STEP(sum, +, 4);
        WEIR_FOLD_STEP(sum, +, 2);
        if (rates.channels == 1)
            sum += WEIR_SHUFFLE(sum, sum, WEIR_FLIP, 1);
        sum += weir_fir_offsets(offset, rates.channels);
        __builtin_memcpy(out, &sum, rates.channels * sizeof *out);
    }
}

#endif
