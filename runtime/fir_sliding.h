/* fir_sliding.h: a FIR with one output item a firing, computed several vectors of outputs at a time.
 *
 * An unaligned load costs as much as two multiply-adds, so each must serve several. Taps that are a whole vector of
 * input apart use the same loads, for neighbouring vectors of outputs. A "row" is up to four such taps, and the
 * compiler lists the rows, leaving out zeros. A row of a symmetric filter also stands for its mirror image: the two
 * inputs are added first, which on some CPUs happens in pipes that would be idle.
 *
 * A decimator first deals its input into a plane for each phase, after which it is the same problem. */
#ifndef WEIR_FIR_SLIDING_H
#define WEIR_FIR_SLIDING_H

#include "fir_few.h"
#include "transpose.h"

enum { WEIR_ROW_DEPTH = 4, WEIR_SLIDING_MOST = 16, WEIR_SLIDING_FEW = 4 };

typedef struct {
    weir_fir_rates rates;
    size_t vectors;                 /* of outputs at a time, at full speed */
    int mirror_sign;                /* 1 or -1 */
    int subtotals;                  /* a row is added up on its own first, which rounds a large sum less often */
    size_t rows[2][WEIR_ROW_DEPTH]; /* how many are single and how many mirrored, for each number of taps */
    size_t dealt;                   /* decimators: the cells of each firing's input that any tap covers */
    size_t chunk, reach, pitch;     /* decimators: outputs dealt at a time, cells beyond them, and a plane's size */
} weir_sliding_form;

/* A row is three ints: where its input starts, where its mirror image's does, and its first tap. */
WEIR_INLINE void weir_sliding_row(weir_vf *sums, size_t vectors, const float *in, const int32_t *row, const float *taps,
                                  size_t tap_step, size_t depth, int mirror_sign, int subtotal) {
    const float *ahead = in + row[0], *behind = in + row[1] - (depth - 1) * WEIR_LANES;
    weir_vf weights[WEIR_ROW_DEPTH];
    weir_vf forward[WEIR_SLIDING_MOST + WEIR_ROW_DEPTH], backward[WEIR_SLIDING_MOST + WEIR_ROW_DEPTH];
    WEIR_UNROLL
    for (size_t tap = 0; tap < depth; tap++)
        weights[tap] = weir_splat_f(taps[(size_t)row[2] + tap * tap_step]);
    WEIR_UNROLL
    for (size_t loaded = 0; loaded < vectors + depth - 1; loaded++) {
        forward[loaded] = weir_load_f(ahead + loaded * WEIR_LANES);
        if (depth > 1)
            forward[loaded] = weir_hold(forward[loaded]);
        if (mirror_sign != 0)
            backward[loaded] = weir_hold(weir_load_f(behind + loaded * WEIR_LANES));
        if (loaded + 1 < depth)
            continue;
        const size_t output = loaded + 1 - depth;
        weir_vf sum = sums[output];
        WEIR_UNROLL
        for (size_t tap = 0; tap < depth; tap++) {
            weir_vf term = forward[output + tap];
            if (mirror_sign != 0)
                term = mirror_sign > 0 ? term + backward[loaded - tap] : term - backward[loaded - tap];
            sum = subtotal && tap == 0 ? weir_hold(weights[tap] * term) : weir_multiply_add(weights[tap], term, sum);
        }
        if (subtotal)
            sum += sums[output];
        sums[output] = sum;
        if (depth > 1)
            sums[output] = weir_finish(sums[output]);
    }
}

WEIR_INLINE void weir_sliding_block(float *out, size_t vectors, const float *in, const weir_sliding_form *form,
                                    const int32_t *row, const float *taps, weir_vf offset) {
    const size_t tap_step = WEIR_LANES / form->rates.channels * (form->rates.pop / form->rates.channels);
    weir_vf sums[WEIR_SLIDING_MOST];
    WEIR_UNROLL
    for (size_t i = 0; i < vectors; i++)
        sums[i] = offset;
#define WEIR_SLIDING_ROWS(mirrored, depth)                                                                             \
    WEIR_ROLLED                                                                                                        \
    for (size_t i = 0; i < form->rows[mirrored][(depth) - 1]; i++, row += 3)                                           \
    weir_sliding_row(sums, vectors, in, row, taps, tap_step, depth, (mirrored) ? form->mirror_sign : 0,                \
                     form->subtotals && (depth) > 1)
    WEIR_SLIDING_ROWS(1, 1);
    WEIR_SLIDING_ROWS(1, 2);
    WEIR_SLIDING_ROWS(1, 3);
    WEIR_SLIDING_ROWS(1, 4);
    WEIR_SLIDING_ROWS(0, 1);
    WEIR_SLIDING_ROWS(0, 2);
    WEIR_SLIDING_ROWS(0, 3);
    WEIR_SLIDING_ROWS(0, 4);
    WEIR_UNROLL
    for (size_t i = 0; i < vectors; i++)
        weir_store_f(out + i * WEIR_LANES, sums[i]);
}

WEIR_INLINE void weir_sliding_run(float *out, size_t count, const float *in, const weir_sliding_form *form,
                                  const int32_t *rows, const float *taps, weir_vf offset) {
    size_t done = 0;
    WEIR_ROLLED
    for (; done + form->vectors / 2 * WEIR_LANES < count; done += form->vectors * WEIR_LANES)
        weir_sliding_block(out + done, form->vectors, in + done, form, rows, taps, offset);
    WEIR_ROLLED
    for (; done < count; done += (size_t)WEIR_SLIDING_FEW * WEIR_LANES)
        weir_sliding_block(out + done, WEIR_SLIDING_FEW, in + done, form, rows, taps, offset);
}

/* `offset` is an item to add to each output, or NULL. The taps start `start` cells into the input. */
WEIR_INLINE void weir_fir_sliding(weir_block *block, const weir_sliding_form *form, size_t start, const float *taps,
                                  const float *offset, const int32_t *rows) {
    const size_t channels = form->rates.channels, pop = form->rates.pop;
    const float *in = weir_fir_claim_items(block, form->rates) + start;
    const size_t count = block->produced;
    const weir_vf offsets = weir_fir_offsets(offset, channels);
    float *out = (float *)block->out, *planes = (float *)block->scratch;
    if (pop == channels) {
        weir_sliding_run(out, count, in, form, rows, taps, offsets);
        return;
    }
    WEIR_ROLLED
    for (size_t done = 0; done < count; done += form->chunk) {
        const size_t part = weir_least(count - done, form->chunk);
        weir_deal(planes, form->pitch, in + done / channels * pop, pop, form->dealt, (part + form->reach) / channels,
                  channels);
        weir_sliding_run(out + done, part, planes, form, rows, taps, offsets);
    }
}

#endif
