/* fir_banded.h: any FIR as a banded matrix: resamplers, interpolators, banks, and decimators that skip far.
 *
 * The outputs of a "period" of firings are cut into vectors, and each vector into groups of neighbours. For one group,
 * a step repeats `piece` cells of input across a vector and multiplies them by the taps that each of the group's
 * outputs has for them. A narrow piece means large groups, whose outputs' windows differ more; a wide one means more
 * lanes to add up at the end. At the widest, this is a dot product for each output. Several periods go together and
 * share the loads of taps.
 *
 * Where an output's window does not cover a cell, its tap is zero. That is harmless unless the cell is infinite or
 * NaN. A period that goes alone masks such cells, and periods in which a NaN turns up are done again alone. */
#ifndef WEIR_FIR_BANDED_H
#define WEIR_FIR_BANDED_H

#include "fir_permuted.h"

enum { WEIR_BANDED_PERIODS = 8, WEIR_BANDED_BATCH = 4 }; /* the most periods, and groups, that go together */

typedef struct {
    weir_fir_rates rates;
    size_t firings;  /* in a period, which has at least a vector of outputs */
    size_t piece;    /* a power of two */
    size_t steps;    /* for each group */
    size_t together; /* periods */
    size_t fewest;   /* outputs still due for which that is worth while */
} weir_banded_form;

typedef struct {
    const float *taps;
    const float *offsets;  /* to add to each output of a period, or NULL */
    const int32_t *groups; /* for each, where its input starts and where its taps do */
} weir_banded_tables;

/* Halves the lanes that each output of a and b is spread over. Lanes half a run apart are added, so that the sum is
 * the same whichever lane an output's first tap fell in. */
#define WEIR_RUN_HALF(i, half) (((i) + (i) / (half) * (half)) % (2 * WEIR_LANES))
#define WEIR_RUN_OTHER_HALF(i, half) ((WEIR_RUN_HALF(i, half) + (half)) % (2 * WEIR_LANES))
#define WEIR_FOLD_RUNS(half) (WEIR_SHUFFLE(a, b, WEIR_RUN_HALF, half) + WEIR_SHUFFLE(a, b, WEIR_RUN_OTHER_HALF, half))
WEIR_INLINE weir_vf weir_fold_runs(weir_vf a, weir_vf b, size_t run) {
    return run == 2   ? WEIR_FOLD_RUNS(1)
           : run == 4 ? WEIR_FOLD_RUNS(2)
           : run == 8 ? WEIR_FOLD_RUNS(4)
                      : WEIR_FOLD_RUNS(8);
}

/* Folds 1, 2 or 4 vectors into one. */
WEIR_INLINE weir_vf weir_fold_groups(const weir_vf *sums, size_t count, size_t run) {
    if (count == 1)
        return sums[0];
    const weir_vf low = weir_fold_runs(sums[0], sums[1], run);
    return count == 2 ? low : weir_fold_runs(low, weir_fold_runs(sums[2], sums[3], run), run / 2);
}

/* `count` groups, in each of `periods` periods. */
WEIR_INLINE void weir_banded_batch(weir_vf (*sums)[WEIR_BANDED_BATCH], size_t periods, size_t count, const float *in,
                                   const weir_banded_form *form, const float *taps, const int32_t *groups) {
    const size_t period_pop = form->firings * form->rates.pop;
    const int alike = form->rates.push == form->rates.channels;
    const float *group_in[WEIR_BANDED_BATCH], *group_taps[WEIR_BANDED_BATCH];
    WEIR_UNROLL
    for (size_t group = 0; group < count; group++) {
        group_in[group] = in + groups[2 * group];
        group_taps[group] = alike ? taps : taps + groups[2 * group + 1];
        WEIR_UNROLL
        for (size_t period = 0; period < periods; period++)
            sums[period][group] = weir_splat_f(0);
    }
    WEIR_ROLLED
    for (size_t step = 0; step < form->steps; step++) {
        weir_vf weights;
        WEIR_UNROLL
        for (size_t group = 0; group < count; group++) {
            if (group == 0 || !alike)
                weights = weir_hold(weir_load_f(group_taps[group] + step * WEIR_LANES));
            WEIR_UNROLL
            for (size_t period = 0; period < periods; period++) {
                weir_vf cells = weir_repeat(group_in[group] + period * period_pop + step * form->piece, form->piece);
                if (periods == 1)
                    cells = (weir_vf)((weir_vi)cells & (weights != 0));
                sums[period][group] = weir_multiply_add(weights, cells, sums[period][group]);
            }
        }
    }
}

/* Where in its period a vector of outputs starts. The last may overlap the one before it. */
WEIR_INLINE size_t weir_banded_place(const weir_banded_form *form, size_t vector) {
    return weir_least(vector * WEIR_LANES, form->firings * form->rates.push - WEIR_LANES);
}

/* One vector of outputs, of which the first `wanted` matter, in each of `periods` periods. Says if it met a NaN. */
WEIR_INLINE int weir_banded_vector(float *out, size_t periods, size_t vector, size_t wanted, const float *in,
                                   const weir_banded_form *form, const weir_banded_tables *tables) {
    const size_t groups = form->piece / form->rates.channels, count = weir_least(groups, WEIR_BANDED_BATCH);
    const size_t batches = groups / count;
    weir_vf parts[WEIR_BANDED_PERIODS][WEIR_BANDED_BATCH], total = weir_splat_f(0);
    WEIR_ROLLED
    for (size_t batch = 0; batch < batches; batch++) {
        weir_vf sums[WEIR_BANDED_PERIODS][WEIR_BANDED_BATCH];
        if (batch > 0 && batch * (WEIR_LANES / batches) >= wanted) {
            parts[0][batch] = weir_splat_f(0);
            continue;
        }
        weir_banded_batch(sums, periods, count, in, form, tables->taps,
                          tables->groups + 2 * (vector * groups + batch * count));
        WEIR_UNROLL
        for (size_t period = 0; period < periods; period++)
            parts[period][batch] = weir_fold_groups(sums[period], count, form->piece);
    }
    WEIR_UNROLL
    for (size_t period = 0; period < periods; period++) {
        weir_vf outputs = weir_fold_groups(parts[period], batches, form->piece / count);
        total += outputs;
        if (tables->offsets)
            outputs += weir_load_f(tables->offsets + weir_banded_place(form, vector));
        weir_store_f(out + period * form->firings * form->rates.push, outputs);
    }
    return weir_any(~weir_equal_f(total, total));
}

/* One vector in each of `periods` periods, one at a time. It starts at output `place`, which may be before the span. */
WEIR_INLINE void weir_banded_apart(float *out, weir_fir_span span, size_t place, size_t periods, size_t vector,
                                   const float *in, const weir_banded_form *form, const weir_banded_tables *tables) {
    const size_t end = weir_least(span.end, place + periods * form->firings * form->rates.push);
    WEIR_ROLLED
    while (place < end) {
        weir_vf spare[2];
        float *to = place < span.first ? (float *)spare : out + (place - span.first);
        weir_banded_vector(to, 1, vector, span.end - place, in, form, tables);
        if (place < span.first) {
            spare[1] = spare[0];
            weir_store_f(out, weir_load_f(to + (span.first - place)));
        }
        place += form->firings * form->rates.push;
        in += form->firings * form->rates.pop;
    }
}

WEIR_INLINE void weir_fir_banded(weir_block *block, const weir_banded_form *form, const float *taps,
                                 const float *offsets, const int32_t *groups, const int32_t *needs) {
    const size_t period_push = form->firings * form->rates.push, vectors = (period_push + WEIR_LANES - 1) / WEIR_LANES;
    const weir_banded_tables tables = {taps, offsets, groups};
    const weir_fir_span span = weir_fir_claim(block, form->rates, needs);
    const float *input = (const float *)block->in;
    float *out = (float *)block->out;
    /* A round takes each vector of a period once, from wherever it starts, and covers several periods. */
    size_t period = span.first / period_push, vector = span.first % period_push / WEIR_LANES, turns = 0;
    while (span.first < span.end && period * period_push + vector * WEIR_LANES < span.end) {
        const size_t place = period * period_push + weir_banded_place(form, vector);
        const float *in = input + period * form->firings * form->rates.pop;
        const int whole = place >= span.first;
        if (!whole || span.end - place < form->fewest ||
            weir_banded_vector(out + (place - span.first), form->together, vector, WEIR_LANES, in, form, &tables))
            weir_banded_apart(out, span, place, whole ? form->together : 1, vector, in, form, &tables);
        if (++vector == vectors) {
            vector = 0;
            period++;
        }
        if (whole && ++turns == vectors) {
            turns = 0;
            period += form->together - 1;
        }
    }
}

/* Arranges taps that are known only at run time, once, in the state. order[i] is 1 more than the tap for cell i, or 0
 * for a zero. The state's first vector holds the phase, and whether this has been done. */
WEIR_INLINE const float *weir_banded_arrange(weir_block *block, const float *taps, const int32_t *order, size_t cells) {
    size_t *done = (size_t *)block->state + 1;
    float *arranged = (float *)block->state + WEIR_LANES;
    if (!*done) {
        WEIR_ROLLED
        for (size_t i = 0; i < cells; i++)
            arranged[i] = order[i] ? taps[order[i] - 1] : 0;
        *done = 1;
    }
    return arranged;
}

#endif
