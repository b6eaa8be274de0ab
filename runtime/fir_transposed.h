/* fir_transposed.h: a short FIR or decimator in transposed form, all in registers.
 *
 * Cut the input into columns of one firing's pop, and the taps into segments of the same length. An output is the
 * first segment times its own column, plus the second times the next column, and so on. So with a column in each lane,
 * every segment multiplies the same few vectors, and only the segments' sums have to be shifted across lanes. */
#ifndef WEIR_FIR_TRANSPOSED_H
#define WEIR_FIR_TRANSPOSED_H

#include "fir.h"
#include "transpose.h"

enum { WEIR_TRANSPOSED_MOST = 32 }; /* segments, and cells in a column */

typedef struct {
    weir_fir_rates rates;
    size_t taps;
    size_t vectors; /* of columns at a time, which share the loads of taps: 1 or 2 */
} weir_transposed_form;

typedef weir_vf weir_segments[WEIR_TRANSPOSED_MOST];

WEIR_INLINE size_t weir_transposed_segments(const weir_transposed_form *form) {
    return (form->taps * form->rates.channels + form->rates.pop - 1) / form->rates.pop;
}

/* The vectors of columns that go in before the first output comes out. */
WEIR_INLINE size_t weir_transposed_delay(const weir_transposed_form *form) {
    return ((weir_transposed_segments(form) - 1) * form->rates.channels + WEIR_LANES - 1) / WEIR_LANES;
}

/* The product of each segment with each vector of columns. */
WEIR_INLINE void weir_transposed_products(weir_segments *products, const float *in, const weir_transposed_form *form,
                                          const float *taps) {
    const size_t channels = form->rates.channels, length = form->rates.pop / channels;
    const size_t phases = weir_least(length, form->taps);
    weir_vf planes[2][WEIR_TRANSPOSED_MOST];
    /* Unless the taps fit in registers, hide that they are the same each time, or they would be spilled whole. */
    if (form->taps > 12)
        __asm__ volatile("" : "+r"(taps));
    WEIR_UNROLL
    for (size_t i = 0; i < form->vectors; i++)
        weir_deal_columns((float *)planes[i], WEIR_LANES, in + i * WEIR_LANES * length, form->rates.pop, 0,
                          phases * channels, channels);
    WEIR_UNROLL
    for (size_t phase = 0; phase < phases; phase++) {
        WEIR_UNROLL
        for (size_t tap = phase; tap < form->taps; tap += length) {
            const weir_vf weight = weir_splat_f(taps[tap]);
            WEIR_UNROLL
            for (size_t i = 0; i < form->vectors; i++) {
                weir_vf *product = &products[i][tap / length];
                if (phase == 0)
                    *product = weir_hold(weight * planes[i][0]);
                else
                    *product = weir_multiply_add(weight, planes[i][phase], *product);
            }
        }
    }
}

/* Adds one vector's products to the outputs that they belong to: sums[i] is the vector of outputs i before it.
 * `earlier` has the products of the vector before, and is brought up to date. */
WEIR_INLINE void weir_transposed_add(weir_vf *sums, weir_vf *earlier, const weir_vf *products,
                                     const weir_transposed_form *form, weir_vf offsets) {
    const size_t segments = weir_transposed_segments(form), delay = weir_transposed_delay(form);
    WEIR_UNROLL
    for (size_t i = delay; i > 0; i--)
        sums[i] = sums[i - 1];
    sums[0] = products[0] + offsets;
    WEIR_UNROLL
    for (size_t segment = 1; segment < segments; segment++) {
        const size_t before = segment * form->rates.channels - 1;
        const weir_vi lanes = WEIR_LANE_NUMBERS + (int)(before % WEIR_LANES + 1);
        sums[before / WEIR_LANES + 1] +=
            (weir_vf)weir_permute((weir_vi)earlier[segment], (weir_vi)products[segment], lanes);
        earlier[segment] = products[segment];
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
        earlier[i] = sums[i] = offsets;
    WEIR_ROLLED
    for (size_t done = 0; done < count + delay * WEIR_LANES;) {
        weir_segments products[2];
        weir_transposed_products(products, in + done * length, form, taps);
        WEIR_UNROLL
        for (size_t i = 0; i < form->vectors; i++, done += WEIR_LANES) {
            weir_transposed_add(sums, earlier, products[i], form, offsets);
            /* What comes out too soon is overwritten. */
            weir_store_f(out + (done - weir_least(done, delay * WEIR_LANES)), sums[delay]);
        }
    }
}

#endif
