/* fir_transposed.h: a short FIR or decimator in transposed form, all in registers.
 *
 * Cut the input into columns of one firing's pop, and the taps into segments of the same length. An output is the
 * first segment times its own column, plus the second times the next column, and so on. So with a column in each lane,
 * every segment multiplies the same few vectors, and only the segments' sums have to be shifted across lanes.
 *
 * Narrow columns would make many segments, and so many shifts. A segment may therefore spread over several columns,
 * which are dealt afresh from further along the input. */
#ifndef WEIR_FIR_TRANSPOSED_H
#define WEIR_FIR_TRANSPOSED_H

#include "fir_few.h"
#include "transpose.h"

enum { WEIR_TRANSPOSED_MOST = 32 };   /* segments, and cells in a segment */
enum { WEIR_TRANSPOSED_VECTORS = 2 }; /* of columns at a time, which share the loads of taps */

typedef struct {
    weir_fir_rates rates;
    size_t taps;
    size_t spread; /* columns in a segment */
} weir_transposed_form;

typedef weir_vf weir_segments[WEIR_TRANSPOSED_MOST];

/* In taps. */
WEIR_INLINE size_t weir_segment_length(const weir_transposed_form *form) {
    return weir_least(form->spread * form->rates.pop / form->rates.channels, form->taps);
}

WEIR_INLINE size_t weir_transposed_segments(const weir_transposed_form *form) {
    return (form->taps - 1) / weir_segment_length(form) + 1;
}

/* The vectors of columns that go in before the first output comes out. */
WEIR_INLINE size_t weir_transposed_delay(const weir_transposed_form *form) {
    return ((weir_transposed_segments(form) - 1) * form->spread * form->rates.channels + WEIR_LANES - 1) / WEIR_LANES;
}

/* Makes a plane for each tap of a segment, from one vector of columns. */
WEIR_INLINE void weir_transposed_deal(weir_vf *planes, const float *in, const weir_transposed_form *form) {
    const size_t channels = form->rates.channels, pop = form->rates.pop, cells = weir_segment_length(form) * channels;
    WEIR_UNROLL
    for (size_t cell = 0; cell < cells; cell += pop)
        weir_deal_columns((float *)(planes + cell / channels), WEIR_LANES, in + cell, pop, 0,
                          weir_least(pop, cells - cell), channels);
    WEIR_UNROLL
    for (size_t i = 0; i < cells / channels; i++)
        planes[i] = weir_hold(planes[i]);
}

/* The product of a segment with each vector of columns. */
WEIR_INLINE void weir_transposed_multiply(weir_vf *products, weir_segments *planes, const float *taps, size_t count) {
    WEIR_UNROLL
    for (size_t tap = 0; tap < count; tap++) {
        const weir_vf weight = weir_splat_f(taps[tap]);
        WEIR_UNROLL
        for (size_t i = 0; i < WEIR_TRANSPOSED_VECTORS; i++) {
            if (tap == 0)
                products[i] = weir_hold(weight * planes[i][0]);
            else
                products[i] = weir_multiply_add(weight, planes[i][tap], products[i]);
        }
    }
}

/* Adds each segment's products to the outputs that they belong to. sums[delay] is for the first vector of columns,
 * and `earlier` has the products of the vector before it. */
WEIR_INLINE void weir_transposed_step(weir_vf *sums, weir_vf *earlier, weir_segments *planes,
                                      const weir_transposed_form *form, const float *taps, weir_vf offsets) {
    const size_t length = weir_segment_length(form), delay = weir_transposed_delay(form);
    const size_t segments = weir_transposed_segments(form);
    WEIR_UNROLL
    for (size_t segment = 0; segment < segments; segment++) {
        const size_t shift = segment * form->spread * form->rates.channels,
                     back = (shift + WEIR_LANES - 1) / WEIR_LANES;
        const weir_vi lanes = WEIR_LANE_NUMBERS + (int)((shift - 1) % WEIR_LANES + 1);
        weir_vf products[WEIR_TRANSPOSED_VECTORS];
        /* Unless the taps fit in registers, hide where they are, or they would be loaded early and spilled. */
        if (form->taps > 12)
            __asm__ volatile("" : "+r"(taps));
        weir_transposed_multiply(products, planes, taps + segment * length,
                                 weir_least(length, form->taps - segment * length));
        WEIR_UNROLL
        for (size_t i = 0; i < WEIR_TRANSPOSED_VECTORS; i++) {
            if (segment == 0)
                sums[delay + i] = products[i] + offsets;
            else
                sums[delay + i - back] += (weir_vf)weir_permute((weir_vi)earlier[segment], (weir_vi)products[i], lanes);
            sums[delay + i - back] = weir_finish(sums[delay + i - back]);
            earlier[segment] = products[i];
        }
    }
}

/* `offset` is an item to add to each output, or NULL. The taps start `start` cells into the input. */
WEIR_INLINE void weir_fir_transposed(weir_block *block, const weir_transposed_form *form, size_t start,
                                     const float *taps, const float *offset) {
    const size_t channels = form->rates.channels, length = form->rates.pop / channels;
    const size_t segments = weir_transposed_segments(form), delay = weir_transposed_delay(form);
    const float *in = weir_fir_claim_items(block, form->rates) + start;
    const size_t count = block->produced;
    if (count == 0)
        return;
    /* Adding zero gives a sum of zeros the sign that it has as written. */
    const weir_vf offsets = weir_fir_offsets(offset, channels);
    float *out = (float *)block->out;
    weir_segments earlier, sums;
    WEIR_UNROLL
    for (size_t i = 0; i < segments; i++)
        earlier[i] = offsets;
    WEIR_UNROLL
    for (size_t i = 0; i < delay; i++)
        sums[i] = offsets;
    WEIR_ROLLED
    for (size_t done = 0; done < count + delay * WEIR_LANES;) {
        weir_segments planes[WEIR_TRANSPOSED_VECTORS];
        WEIR_UNROLL
        for (size_t i = 0; i < WEIR_TRANSPOSED_VECTORS; i++)
            weir_transposed_deal(planes[i], in + (done + i * WEIR_LANES) * length, form);
        weir_transposed_step(sums, earlier, planes, form, taps, offsets);
        /* What comes out too soon is overwritten. */
        WEIR_UNROLL
        for (size_t i = 0; i < WEIR_TRANSPOSED_VECTORS; i++, done += WEIR_LANES)
            weir_store_f(out + (done - weir_least(done, delay * WEIR_LANES)), sums[i]);
        WEIR_UNROLL
        for (size_t i = 0; i < delay; i++)
            sums[i] = sums[i + WEIR_TRANSPOSED_VECTORS];
    }
}

#endif
