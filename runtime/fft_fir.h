/* fft_fir.h: a long FIR by FFT convolution, with no latency, for calls of any size.
 *
 * The taps are cut by delay into a head and tails of growing size. A short call runs the head by a direct routine and
 * adds every tail. A longer one sweeps the head and the first few tails together, or the whole filter, and adds the
 * tails that remain. So does a call that is in step with a tail, which then stands in for the sweep.
 *
 * A transform mixes all the input that it covers, so it spreads a NaN too far, and leaves noise in silence and on
 * faint output. Those outputs are put right afterwards. */
#ifndef WEIR_FFT_FIR_H
#define WEIR_FFT_FIR_H

#include "fft_double.h"
#include "fft_stage.h"
#include "guard.h"

enum { WEIR_FFT_MOST_TAILS = 4 };

/* How calls of `least` firings or more are done. The tails from `tail` on are added to a sweep by `sweeps` stages from
 * `sweep` on. If there are none, they are added to the head, or to the tail before them, which is in step. */
typedef struct {
    size_t least, tail, sweep, sweeps;
} weir_fft_way;

typedef struct {
    weir_fir_rates rates;
    size_t start, end;             /* as in weir_sums_shape */
    size_t head_start, head_state; /* the head's first cell in the window, and its first float in the state */
    size_t most;                   /* firings a call, so that the passes over the output stay in the cache */
    size_t made;                   /* where its weir_fft_made is in the state, just past what calls change */
    size_t reach;                  /* as in weir_guard */
    weir_wide_form wide;
    size_t tails, stages, ways;
    const weir_fft_stage *stage; /* the tails come first */
    const weir_fft_way *way;     /* by rising `least`; the first is the head's, and has no sweeps */
} weir_fft_form;

/* Of the input's first `seen` cells, those from `loud` on are all zero. */
typedef struct {
    size_t seen, loud;
} weir_fft_silence;

/* The state opens with this, and the head's follows. All that comes after them is tables, or is written before it is
 * read. */
typedef struct {
    size_t phase; /* weir_fir_claim's */
    weir_fft_silence silence;
    weir_ledger ledger;
    weir_lookout lookout;
    weir_fft_progress tails[WEIR_FFT_MOST_TAILS];
} weir_fft_state;
_Static_assert(sizeof(weir_fft_state) <= 192, "the compiler lays out the rest of the state from there");

/* The tables in the state that have been filled. */
typedef struct {
    uint64_t roots;   /* their sizes, added up */
    uint64_t spectra; /* a bit for each stage */
} weir_fft_made;

typedef struct {
    weir_sums_job job;
    weir_block whole;
    weir_fir_span span;
    weir_fft_way way;
} weir_fft_call;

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
WEIR_SHARED weir_fft_silence weir_fft_hush(const weir_sums_job *job, weir_fft_silence before) {
    const weir_sums_shape shape = job->shape;
    size_t seen = before.seen, loud = before.loud;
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
        seen = weir_fft_next_sound(job->in, end, weir_sums_covered(job));
        const size_t silent = (seen - end) / shape.pop + 1;
        __builtin_memset(job->out + firing * shape.push, 0, silent * shape.push * sizeof(float));
        firing += silent;
    }
    const size_t consumed = job->firings * shape.pop;
    return (weir_fft_silence){seen - weir_least(seen, consumed), loud - weir_least(loud, consumed)};
}

/* ---- Outputs that are faint or spoilt ---- */

/* How much less error a transform has in doubles than in floats, as a power. */
#define WEIR_WIDE_GAIN 1e-17

WEIR_INLINE weir_fir_span weir_fft_whole_firings(weir_fir_span span, size_t push) {
    return (weir_fir_span){span.first / push * push, (span.end + push - 1) / push * push};
}

/* A NaN, an infinity or an overflow anywhere in a transform shows in every output that it has touched. Those that it
 * spoils as written are found first, as they need no sums. `power` is from weir_guard_hear. */
WEIR_SHARED void weir_fft_redo(const weir_sums_job *job, const weir_wide_form *wide, weir_fir_span span, double power,
                               weir_fft_silence before) {
    const size_t push = job->shape.push;
    span = weir_fft_whole_firings(span, push);
    weir_sums_spoil(job, span);
    size_t clean = 0;
    for (size_t cell = span.first; cell < span.end && clean < wide->least * push; cell++)
        clean += job->out[cell] == 0;
    if (clean == wide->least * push) {
        weir_wide_convolve(job, wide, span);
        weir_fft_hush(job, before);
        span = weir_guard_listen(job->out, span, WEIR_WIDE_GAIN * WEIR_GUARD_LOCAL * power).faint;
    }
    if (clean > 0)
        weir_sums_redo(job, span, 0);
}

/* ---- A call ---- */

/* Fills the tables of the stages in `wanted`. They would take far longer to compile than this takes to run. */
WEIR_SHARED void weir_fft_prepare_stages(const weir_sums_job *job, const weir_fft_form *form, uint64_t wanted) {
    weir_fft_made *made = (weir_fft_made *)(job->state + form->made);
    WEIR_ROLLED
    for (size_t i = 0; i < form->stages; i++) {
        const weir_fft_stage *stage = &form->stage[i];
        if (!(wanted >> i & 1))
            continue;
        if (!(made->roots & stage->size))
            weir_fft_prepare(weir_fft_roots_of(job, stage), stage->size);
        made->roots |= stage->size;
        weir_fft_prepare_stage(job, stage);
    }
    made->spectra |= wanted;
}

/* A bit for each stage that the way may use. */
WEIR_INLINE uint64_t weir_fft_stages_of(const weir_fft_form *form, const weir_fft_way *way) {
    const size_t first_tail = way->tail - (way->sweeps == 0 && way->tail > 0);
    return (((uint64_t)1 << way->sweeps) - 1) << way->sweep |
           (((uint64_t)1 << form->tails) - ((uint64_t)1 << first_tail));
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
 * table of weir_sums_output, and `needs` is for weir_fir_claim. */
WEIR_INLINE int weir_fft_begin(weir_fft_call *call, weir_block *block, const weir_fft_form *form, const float *taps,
                               const float *residues, const int32_t *outputs, const int32_t *needs) {
    const weir_fir_rates rates = form->rates;
    block->room = weir_least(block->room, form->most * rates.push);
    call->span = weir_fir_claim(block, rates, needs);
    call->whole = *block;
    call->job = (weir_sums_job){.shape = {rates.pop, rates.push, rates.channels, form->start, form->end},
                                .taps = taps,
                                .residues = residues,
                                .outputs = (const weir_sums_output *)outputs,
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
                          .available = weir_sums_covered(&call->job) - form->head_start,
                          .out = block->out,
                          .room = call->job.firings * rates.push,
                          .state = call->job.state + form->head_state,
                          .scratch = block->scratch};
    return 1;
}

WEIR_SHARED void weir_fft_convolve(const weir_sums_job *job, const weir_fft_form *form, const weir_fft_way *way) {
    weir_fft_state *state = (weir_fft_state *)job->state;
    const uint64_t missing = weir_fft_stages_of(form, way) & ~((weir_fft_made *)(job->state + form->made))->spectra;
    if (missing)
        weir_fft_prepare_stages(job, form, missing);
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
}

WEIR_SHARED void weir_fft_put_right(const weir_sums_job *job, const weir_fft_form *form, double price) {
    weir_fft_state *state = (weir_fft_state *)job->state;
    const weir_fft_silence before = state->silence;
    state->silence = weir_fft_hush(job, before);
    const double power = weir_guard_hear(&state->ledger, (weir_guard){price, form->reach}, job->in,
                                         weir_sums_covered(job), job->firings * job->shape.pop);
    const weir_fir_span wrong =
        weir_guard_judge(&state->ledger, power, job->out, (weir_fir_span){0, job->firings * job->shape.push});
    if (wrong.end > 0)
        weir_fft_redo(job, &form->wide, wrong, power, before);
}

WEIR_INLINE void weir_fft_add_offsets(float *out, size_t cells, const float *offsets, size_t period) {
    WEIR_ROLLED
    for (size_t at = 0; at < cells; at += WEIR_LANES)
        weir_store_f(out + at, weir_load_f(out + at) + weir_load_f(offsets + at % period));
}

/* `price` is as in weir_guard. `offsets` is NULL, or has what to add to the outputs of WEIR_LANES firings. */
WEIR_INLINE void weir_fft_finish(weir_fft_call *call, weir_block *block, const weir_fft_form *form, double price,
                                 weir_outlook outlook, const float *offsets) {
    const weir_sums_job *job = &call->job;
    const weir_fir_span span = call->span;
    const size_t push = form->rates.push;
    *block = call->whole;
    if (job->firings > 0) {
        weir_fft_convolve(job, form, &call->way);
        weir_lookout *lookout = &((weir_fft_state *)job->state)->lookout;
        weir_fft_put_right(job, form,
                           price * weir_guard_foresee(lookout, outlook, job->state, job->out, job->firings * push));
    }
    /* A half-done firing is summed directly. When it is whole it is done again, so that the tails miss no firing. */
    if (form->rates.early && span.end > job->firings * push)
        weir_sums_redo(job, (weir_fir_span){job->firings > 0 ? job->firings * push : span.first, span.end}, 1);
    if (offsets)
        weir_fft_add_offsets(job->out, span.end, offsets, WEIR_LANES * push);
    if (span.first > 0)
        __builtin_memmove(job->out, job->out + span.first, block->produced * sizeof(float));
}

#endif
