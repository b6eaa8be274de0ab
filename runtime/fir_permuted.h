/* fir_permuted.h: a resampler whose outputs' windows start close together, with an output in each lane.
 *
 * For a run of taps, all the input that a vector of outputs needs lies in two vectors, and one permute picks each tap's
 * share. No work is spent on zeros or on adding lanes, and a vector may start at any output, which suits short calls.
 */
#ifndef WEIR_FIR_PERMUTED_H
#define WEIR_FIR_PERMUTED_H

#include "fir_few.h"

enum { WEIR_PERMUTED_RUNS = 4 }; /* that go together, each with a sum of its own */

typedef struct {
    weir_fir_rates rates;
    size_t taps, common; /* the most that an output has, and the fewest */
    size_t run;
    size_t pitch; /* of the tables, whose rows have a firing's outputs and a vector more */
} weir_permuted_form;

/* The sum over `count` taps, of which the last `checked` may be beyond an output's window, where a NaN might lie. */
WEIR_INLINE weir_vf weir_permuted_runs(const weir_permuted_form *form, size_t count, size_t checked, const float *in,
                                       weir_vi places, const float *taps) {
    const size_t channels = form->rates.channels, runs = (count + form->run - 1) / form->run;
    weir_vi low[WEIR_PERMUTED_RUNS], high[WEIR_PERMUTED_RUNS];
    weir_vf sums[WEIR_PERMUTED_RUNS] = {{0}};
    WEIR_UNROLL
    for (size_t run = 0; run < runs; run++) {
        low[run] = (weir_vi)weir_hold(weir_load_f(in + run * form->run * channels));
        high[run] = (weir_vi)weir_hold(weir_load_f(in + run * form->run * channels + WEIR_LANES));
    }
    WEIR_UNROLL
    for (size_t step = 0; step < form->run; step++, places += (int)channels) {
        WEIR_UNROLL
        for (size_t run = 0; run < runs; run++) {
            const size_t tap = run * form->run + step;
            if (tap >= count)
                continue;
            const weir_vf weights = weir_load_f(taps + tap * form->pitch);
            weir_vi cells = weir_permute(low[run], high[run], places);
            if (tap + checked >= count)
                cells &= weights != 0;
            sums[run] = weir_multiply_add(weights, (weir_vf)cells, sums[run]);
        }
    }
    WEIR_UNROLL
    for (size_t run = 1; run < runs; run++)
        sums[0] += sums[run];
    return sums[0];
}

WEIR_INLINE weir_vf weir_permuted_vector(const weir_permuted_form *form, const float *in, weir_vi places,
                                         const float *taps) {
    const size_t stride = WEIR_PERMUTED_RUNS * form->run, plain = form->common / stride * stride;
    weir_vf total = weir_splat_f(0);
    WEIR_ROLLED
    for (size_t tap = 0; tap < plain; tap += stride)
        total += weir_permuted_runs(form, stride, 0, in + tap * form->rates.channels, places, taps + tap * form->pitch);
    WEIR_UNROLL
    for (size_t tap = plain; tap < form->taps; tap += stride) {
        const size_t count = weir_least(stride, form->taps - tap);
        total += weir_permuted_runs(form, count, tap + count - form->common, in + tap * form->rates.channels, places,
                                    taps + tap * form->pitch);
    }
    return total;
}

/* `taps` has a row for each tap. `starts` has two: where each output's window starts, and the least of that over the
 * vector that begins with it. `offsets` has one, or is NULL. */
WEIR_INLINE void weir_fir_permuted(weir_block *block, const weir_permuted_form *form, const float *taps,
                                   const float *offsets, const int32_t *starts, const int32_t *needs) {
    const size_t pop = form->rates.pop, push = form->rates.push;
    const weir_fir_span span = weir_fir_claim(block, form->rates, needs);
    const float *in = (const float *)block->in + span.first / push * pop;
    float *out = (float *)block->out;
    WEIR_ROLLED
    for (size_t done = 0, phase = span.first % push; done < span.end - span.first; done += WEIR_LANES) {
        const int32_t least = starts[form->pitch + phase];
        weir_vf sums = weir_permuted_vector(form, in + least, weir_load_i(starts + phase) - least, taps + phase);
        if (offsets)
            sums += weir_load_f(offsets + phase);
        weir_store_f(out + done, sums);
        phase += WEIR_LANES % push;
        in += (WEIR_LANES / push + (phase >= push)) * pop;
        phase -= phase >= push ? push : 0;
    }
}

#endif
