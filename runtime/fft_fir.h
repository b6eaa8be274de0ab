/* fft_fir.h: a long FIR by FFT convolution, with no latency, for calls of any size.
 *
 * The taps are cut by delay into a head and tails of growing size. A short call runs the head by a direct routine and
 * adds every tail. A longer one sweeps the head and the first few tails together, or the whole filter, and adds the
 * tails that remain. So does a call that is in step with a tail, which then stands in for the sweep.
 *
 * A transform mixes all the input that it covers, so it spreads a NaN too far and leaves noise in silence. Those
 * outputs are put right afterwards. */
#ifndef WEIR_FFT_FIR_H
#define WEIR_FFT_FIR_H

#include "fft_stage.h"
/* The head may be any of these. */
#include "fir_banded.h"
#include "fir_sliding.h"
#include "fir_transposed.h"

enum { WEIR_FFT_MOST_TAILS = 4 };

/* How calls of `least` firings or more are done. The tails from `tail` on are added to a sweep by `sweeps` stages from
 * `sweep` on. If there are none, they are added to the head, or to the tail before them, which is in step. */
typedef struct {
    size_t least, tail, sweep, sweeps;
} weir_fft_way;

typedef struct {
    weir_fir_rates rates;
    size_t start, end;             /* as in weir_fft_shape */
    size_t head_start, head_state; /* the head's first cell in the window, and its first float in the state */
    size_t most;                   /* firings a call, so that the passes over the output stay in the cache */
    size_t tails, stages, ways;
    const weir_fft_stage *stage; /* the tails come first */
    const weir_fft_way *way;     /* by rising `least`; the first is the head's, and has no sweeps */
} weir_fft_form;

/* The state opens with this. */
typedef struct {
    size_t phase; /* weir_fir_claim's */
    size_t prepared;
    size_t seen, loud; /* of the input's first `seen` cells, those from `loud` on are all zero */
    weir_fft_progress tails[WEIR_FFT_MOST_TAILS];
} weir_fft_state;
_Static_assert(sizeof(weir_fft_state) <= 128, "the compiler lays out the rest of the state from there");

typedef struct {
    weir_fft_job job;
    weir_block whole;
    weir_fir_span span;
    weir_fft_way way;
} weir_fft_call;

/* ---- Direct sums ---- */

/* The firings whose sums are redone side by side, sharing each load of the taps. */
enum { WEIR_FFT_ABREAST = 8 };

/* One output cell's taps, and the input that they meet in each of `firings`. */
typedef struct {
    const float *taps, *in;
    size_t count, channels, pop, firings;
} weir_fft_sums;

/* A zero tap passes on no NaN, since the filter as written may never have read that item. */
WEIR_INLINE void weir_fft_weigh(weir_vf *parts, weir_fft_sums sums, size_t k, weir_vf weights) {
    const weir_vi used = weights != 0;
    WEIR_UNROLL
    for (size_t i = 0; i < sums.firings; i++) {
        const float *in = sums.in + i * sums.pop + k * sums.channels;
        const weir_vf cells = sums.channels == 1 ? weir_load_f(in) : weir_load_even_f(in);
        parts[i] += weights * (weir_vf)((weir_vi)cells & used);
    }
}

/* There is at least a vector of taps. Summing in short runs keeps the error down to that of the transforms. */
WEIR_INLINE void weir_fft_dots(double *totals, weir_fft_sums sums) {
    enum { RUN = 32 * WEIR_LANES };
    const size_t last = sums.count - WEIR_LANES;
    WEIR_ROLLED
    for (size_t k = 0; k < sums.count;) {
        weir_vf parts[WEIR_FFT_ABREAST] = {0};
        WEIR_ROLLED
        for (const size_t end = weir_least(k + RUN, last); k < end; k += WEIR_LANES)
            weir_fft_weigh(parts, sums, k, weir_load_f(sums.taps + k));
        if (k >= last) {
            /* The last vector overlaps the one before, so as to read nothing past the window. */
            const weir_vi fresh = WEIR_LANE_NUMBERS >= (int32_t)(k - last);
            weir_fft_weigh(parts, sums, last, (weir_vf)((weir_vi)weir_load_f(sums.taps + last) & fresh));
            k = sums.count;
        }
        WEIR_UNROLL
        for (size_t i = 0; i < sums.firings; i++)
            totals[i] += weir_sum_f(parts[i]);
    }
}

/* Adds to `totals` the output at `place` in each of `firings`, which is a constant, from `first` on. */
WEIR_INLINE void weir_fft_sum(double *totals, const weir_fft_job *job, size_t first, size_t place, size_t firings) {
    const size_t channels = job->shape.channels, pop = job->shape.pop;
    const weir_fft_output *output = &job->outputs[place >> (channels - 1)];
    const float *in = job->in + first * pop + (size_t)output->first * channels + (place & (channels - 1));
    const float *taps = job->taps + output->taps;
    const size_t count = (size_t)output->count;
    if (count < WEIR_LANES) {
        WEIR_ROLLED
        for (size_t n = 0; n < firings * count; n++) {
            const size_t i = n % firings, k = n / firings;
            totals[i] += taps[k] != 0 ? taps[k] * in[i * pop + k * channels] : 0;
        }
    } else if (channels == 1) {
        weir_fft_dots(totals, (weir_fft_sums){taps, in, count, 1, pop, firings});
    } else {
        weir_fft_dots(totals, (weir_fft_sums){taps, in, count, 2, pop, firings});
    }
}

WEIR_SHARED float weir_fft_direct(const weir_fft_job *job, size_t cell) {
    double total = 0;
    weir_fft_sum(&total, job, cell / job->shape.push, cell % job->shape.push, 1);
    return (float)total;
}

/* Redoes the output at `place` in WEIR_FFT_ABREAST firings from `first` on. */
WEIR_SHARED void weir_fft_redo(const weir_fft_job *job, size_t first, size_t place) {
    double totals[WEIR_FFT_ABREAST] = {0};
    weir_fft_sum(totals, job, first, place, WEIR_FFT_ABREAST);
    WEIR_UNROLL
    for (size_t i = 0; i < WEIR_FFT_ABREAST; i++)
        job->out[(first + i) * job->shape.push + place] = (float)totals[i];
}

/* Spoilt outputs come in long runs, so each is redone with those that follow it. */
WEIR_SHARED void weir_fft_redo_spoilt(const weir_fft_job *job, size_t place) {
    WEIR_ROLLED
    for (size_t firing = 0; firing < job->firings; firing++) {
        const size_t cell = firing * job->shape.push + place;
        if (__builtin_isfinite(job->out[cell]))
            continue;
        if (firing + WEIR_FFT_ABREAST <= job->firings) {
            weir_fft_redo(job, firing, place);
            firing += WEIR_FFT_ABREAST - 1;
        } else {
            job->out[cell] = weir_fft_direct(job, cell);
        }
    }
}

/* ---- Direct sums, for filters that push an item for each that they pop ----
 *
 * The lanes hold neighbouring outputs, so taps that are a vector apart meet the same vectors of input. */

enum { WEIR_FFT_VECTORS = 8, WEIR_FFT_STRETCH = WEIR_FFT_VECTORS * WEIR_LANES, WEIR_FFT_SHARING = 4 };

/* Adds the products of `count` taps that are `apart`. */
WEIR_INLINE void weir_fft_slide(weir_vf *parts, const float *in, const float *taps, size_t apart, size_t count) {
    weir_vf weights[WEIR_FFT_SHARING];
    WEIR_UNROLL
    for (size_t k = 0; k < count; k++)
        weights[k] = weir_splat_f(taps[k * apart]);
    WEIR_UNROLL
    for (size_t i = 0; i < WEIR_FFT_VECTORS + count - 1; i++) {
        const weir_vf cells = weir_hold(weir_load_f(in + i * WEIR_LANES));
        WEIR_UNROLL
        for (size_t k = 0; k < count; k++)
            if (k <= i && i - k < WEIR_FFT_VECTORS)
                parts[i - k] += weights[k] * cells;
    }
}

WEIR_INLINE int weir_fft_has_zero(const float *taps, size_t count) {
    weir_vi zeros = {0};
    WEIR_ROLLED
    for (size_t k = 0; k < count; k += WEIR_LANES)
        zeros |= weir_load_f(taps + k) == 0;
    return weir_any(zeros);
}

/* Zero taps must be passed over, so the taps near one go singly. */
WEIR_INLINE void weir_fft_slide_all(weir_vf *parts, const float *in, const float *taps, size_t count, size_t channels) {
    const size_t apart = WEIR_LANES >> (channels - 1), group = WEIR_FFT_SHARING * apart;
    WEIR_ROLLED
    for (size_t first = 0; first < count; first += group) {
        if (first + group <= count && !weir_fft_has_zero(taps + first, group)) {
            WEIR_ROLLED
            for (size_t k = first; k < first + apart; k++)
                weir_fft_slide(parts, in + k * channels, taps + k, apart, WEIR_FFT_SHARING);
            continue;
        }
        WEIR_ROLLED
        for (size_t k = first; k < weir_least(first + group, count); k++)
            if (taps[k] != 0)
                weir_fft_slide(parts, in + k * channels, taps + k, apart, 1);
    }
}

/* Redoes WEIR_FFT_STRETCH cells from `first` on, in short runs as above. */
WEIR_SHARED void weir_fft_redo_stretch(const weir_fft_job *job, size_t first) {
    enum { RUN = 64 };
    const size_t channels = job->shape.channels, count = (size_t)job->outputs->count;
    const float *in = job->in + first + (size_t)job->outputs->first * channels, *taps = job->taps + job->outputs->taps;
    weir_vd totals[WEIR_FFT_VECTORS] = {0};
    WEIR_ROLLED
    for (size_t k = 0; k < count; k += RUN) {
        weir_vf parts[WEIR_FFT_VECTORS] = {0};
        weir_fft_slide_all(parts, in + k * channels, taps + k, weir_least(count - k, RUN), channels);
        WEIR_UNROLL
        for (size_t i = 0; i < WEIR_FFT_VECTORS; i++)
            totals[i] += __builtin_convertvector(parts[i], weir_vd);
    }
    WEIR_UNROLL
    for (size_t i = 0; i < WEIR_FFT_VECTORS; i++)
        weir_store_f(job->out + first + i * WEIR_LANES, __builtin_convertvector(totals[i], weir_vf));
}

/* There is at least a stretch of `cells`. */
WEIR_SHARED void weir_fft_redo_stretches(const weir_fft_job *job, size_t cells) {
    WEIR_ROLLED
    for (size_t cell = 0; cell < cells; cell++) {
        if (__builtin_isfinite(job->out[cell]))
            continue;
        weir_fft_redo_stretch(job, weir_least(cell, cells - WEIR_FFT_STRETCH));
        cell += WEIR_FFT_STRETCH - 1;
    }
}

/* ---- Spoilt outputs ---- */

/* A NaN, an infinity or an overflow anywhere in a transform shows in every output that it has touched. */
WEIR_INLINE void weir_fft_repair(const weir_fft_job *job) {
    const size_t cells = job->firings * job->shape.push;
    const int32_t exponent = 0x7f800000;
    weir_vu carries = {0};
    size_t at = 0;
    WEIR_ROLLED
    for (; at + WEIR_LANES <= cells; at += WEIR_LANES)
        carries |= (weir_vu)((weir_vi)weir_load_f(job->out + at) & exponent) + (1U << 23);
    const weir_vi last = (weir_vi)weir_load_f(job->out + at) & (WEIR_LANE_NUMBERS < (int32_t)(cells - at));
    if (!weir_any(((weir_vi)carries < 0) | ((last & exponent) == exponent)))
        return;
    if (job->shape.pop == job->shape.channels && job->shape.push == job->shape.channels && cells >= WEIR_FFT_STRETCH) {
        weir_fft_redo_stretches(job, cells);
        return;
    }
    WEIR_ROLLED
    for (size_t place = 0; place < job->shape.push; place++)
        weir_fft_redo_spoilt(job, place);
}

/* ---- Silence ---- */

/* The first cell from `at` that is not zero, or `end`. */
WEIR_INLINE size_t weir_fft_next_sound(const float *in, size_t at, size_t end) {
    while (at + WEIR_LANES <= end && !weir_any(weir_load_f(in + at) != 0))
        at += WEIR_LANES;
    while (at < end && in[at] == 0)
        at++;
    return at;
}

/* Zeroes the outputs whose windows are all zeros. Sound at the end of one window is in all those that overlap it, so
 * an ordinary signal costs one look for each length of the filter. */
WEIR_INLINE void weir_fft_hush(const weir_fft_job *job, weir_fft_state *state) {
    const weir_fft_shape shape = job->shape;
    size_t seen = state->seen, loud = state->loud;
    for (size_t firing = 0; firing < job->firings;) {
        const size_t start = firing * shape.pop + shape.start, end = firing * shape.pop + shape.end;
        size_t at = end;
        while (at > seen && job->in[at - 1] == 0)
            at--;
        loud = at > seen ? at : loud;
        seen = end;
        if (loud > start) {
            firing += (loud - start - 1) / shape.pop + 1;
            continue;
        }
        seen = weir_fft_next_sound(job->in, end, weir_fft_covered(job));
        const size_t silent = (seen - end) / shape.pop + 1;
        __builtin_memset(job->out + firing * shape.push, 0, silent * shape.push * sizeof(float));
        firing += silent;
    }
    const size_t consumed = job->firings * shape.pop;
    state->seen = seen - weir_least(seen, consumed);
    state->loud = loud - weir_least(loud, consumed);
}

/* ---- A call ---- */

/* Tables of spectra would take far longer to compile than this takes to run. */
WEIR_SHARED void weir_fft_prepare_form(const weir_fft_job *job, const weir_fft_form *form) {
    size_t sizes = 0;
    WEIR_ROLLED
    for (const weir_fft_stage *stage = form->stage; stage < form->stage + form->stages; stage++) {
        if (!(sizes & stage->size))
            weir_fft_prepare(weir_fft_roots_of(job, stage), stage->size);
        sizes |= stage->size;
        weir_fft_prepare_stage(job, stage);
    }
}

WEIR_INLINE weir_fft_way weir_fft_choose(const weir_fft_form *form, weir_fft_state *state, size_t firings) {
    weir_fft_way way = form->way[0];
    for (size_t i = 1; i < form->ways && form->way[i].least <= firings; i++)
        way = form->way[i];
    for (size_t tail = 0; tail < form->tails; tail++)
        if (weir_fft_is_in_step(&form->stage[tail], &state->tails[tail], firings))
            way = (weir_fft_way){.tail = tail + 1};
    return way;
}

/* Returns whether the head's routine is to run next, in which case the block has become the head's. `outputs` is a
 * table of weir_fft_output, and `needs` is for weir_fir_claim. */
WEIR_INLINE int weir_fft_begin(weir_fft_call *call, weir_block *block, const weir_fft_form *form, const float *taps,
                               const int32_t *outputs, const int32_t *needs) {
    const weir_fir_rates rates = form->rates;
    block->room = weir_least(block->room, form->most * rates.push);
    call->span = weir_fir_claim(block, rates, needs);
    call->whole = *block;
    call->job = (weir_fft_job){.shape = {rates.pop, rates.push, rates.channels, form->start, form->end},
                               .taps = taps,
                               .outputs = (const weir_fft_output *)outputs,
                               .in = (const float *)block->in,
                               .out = (float *)block->out,
                               .state = (float *)block->state,
                               .scratch = (float *)block->scratch,
                               .firings = call->span.end / rates.push};
    if (call->job.firings == 0)
        return 0;
    call->way = weir_fft_choose(form, (weir_fft_state *)block->state, call->job.firings);
    if (call->way.sweeps > 0 || call->way.tail > 0)
        return 0;
    *block = (weir_block){.in = call->job.in + form->head_start,
                          .available = weir_fft_covered(&call->job) - form->head_start,
                          .out = block->out,
                          .room = call->job.firings * rates.push,
                          .state = call->job.state + form->head_state,
                          .scratch = block->scratch};
    return 1;
}

WEIR_SHARED void weir_fft_convolve(const weir_fft_job *job, const weir_fft_form *form, const weir_fft_way *way) {
    weir_fft_state *state = (weir_fft_state *)job->state;
    if (!state->prepared)
        weir_fft_prepare_form(job, form);
    state->prepared = 1;
    if (way->sweeps > 0)
        weir_fft_sweep(job, form->stage + way->sweep, way->sweeps);
    WEIR_ROLLED
    for (size_t tail = 0; tail < form->tails; tail++) {
        if (tail >= way->tail)
            weir_fft_add_tail(job, &form->stage[tail], &state->tails[tail]);
        else if (tail + 1 == way->tail && way->sweeps == 0)
            weir_fft_run_in_step(job, &form->stage[tail], &state->tails[tail]);
        else
            weir_fft_forget(&state->tails[tail]);
    }
    weir_fft_hush(job, state);
    weir_fft_repair(job);
}

WEIR_INLINE void weir_fft_add_offsets(float *out, size_t cells, const float *offsets, size_t period) {
    WEIR_ROLLED
    for (size_t at = 0; at < cells; at += WEIR_LANES)
        weir_store_f(out + at, weir_load_f(out + at) + weir_load_f(offsets + at % period));
}

/* `offsets` is NULL, or has what to add to the outputs of WEIR_LANES firings. */
WEIR_INLINE void weir_fft_finish(weir_fft_call *call, weir_block *block, const weir_fft_form *form,
                                 const float *offsets) {
    const weir_fft_job *job = &call->job;
    const weir_fir_span span = call->span;
    const size_t push = form->rates.push;
    *block = call->whole;
    if (job->firings > 0)
        weir_fft_convolve(job, form, &call->way);
    /* A half-done firing is summed directly. When it is whole it is done again, so that the tails miss no firing. */
    if (form->rates.early)
        for (size_t cell = job->firings > 0 ? job->firings * push : span.first; cell < span.end; cell++)
            job->out[cell] = weir_fft_direct(job, cell);
    if (offsets)
        weir_fft_add_offsets(job->out, span.end, offsets, WEIR_LANES * push);
    if (span.first > 0)
        __builtin_memmove(job->out, job->out + span.first, block->produced * sizeof(float));
}

#endif
