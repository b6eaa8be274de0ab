/* guard.h: sees when a FIR's output is too faint beside its input for a fast form to have got it right.
 *
 * The errors of a transform, or of taps that were combined and then rounded, follow the level of the input, even where
 * the filter stops it. The guard keeps a ledger: output earns credit, and input runs up errors that the credit must pay
 * for. What cannot be paid for is redone in double precision. Sizes count cells. */
#ifndef WEIR_GUARD_H
#define WEIR_GUARD_H

#include "outlook.h"
#include "sums.h"
/* The routine that is guarded, or that is the head of an FFT, may be any of these. */
#include "fir_banded.h"
#include "fir_few.h"
#include "fir_permuted.h"
#include "fir_sliding.h"
#include "fir_transposed.h"

enum {
    WEIR_GUARD_STRETCH = 256,    /* outputs that are judged together */
    WEIR_GUARD_MEMORY = 1 << 16, /* outputs over which credit fades */
};

/* A stretch may be this much fainter than the output as a whole has to be. */
#define WEIR_GUARD_LOCAL 5e-4
/* Output that is worth no more than this cannot pay for its errors. */
#define WEIR_GUARD_LEAST_WORTH 1e-6

typedef struct {
    double price; /* the least power of output that hides the errors from input of power 1 */
    size_t reach; /* how long an input goes on causing errors */
} weir_guard;

typedef struct {
    double credit;
    double recent, earlier; /* the energy of the input, in two runs that together span the reach */
    size_t recent_cells, earlier_cells;
    size_t seen; /* the cells of the window that have been counted */
} weir_ledger;

typedef struct {
    double energy; /* of the cells that are finite */
    int spoilt;    /* some are not */
} weir_level;

/* ---- Levels ---- */

/* The cells from `at` that come before `count`, and then zeros. */
WEIR_INLINE weir_vf weir_load_before(const float *cells, size_t at, size_t count) {
    const int32_t left = (int32_t)weir_least(count - at, WEIR_LANES);
    return (weir_vf)((weir_vi)weir_load_f(cells + at) & (WEIR_LANE_NUMBERS < left));
}

WEIR_SHARED weir_level weir_level_in_doubles(const float *cells, size_t count) {
    weir_vd sum = {0};
    weir_vi finite = weir_splat_i(-1);
    WEIR_ROLLED
    for (size_t at = 0; at < count; at += WEIR_LANES) {
        const weir_vf some = weir_load_before(cells, at, count);
        const weir_vd wide = weir_widen(weir_finite_part(some));
        finite &= weir_are_finite(some);
        sum += wide * wide;
    }
    return (weir_level){weir_sum_d(sum), weir_any(~finite)};
}

/* It reads up to a vector past the end. */
WEIR_INLINE weir_level weir_level_of(const float *cells, size_t count) {
    weir_vf sums[4] = {0};
    size_t at = 0;
    WEIR_ROLLED
    for (; at + 4 * WEIR_LANES <= count; at += 4 * WEIR_LANES) {
        WEIR_UNROLL
        for (size_t i = 0; i < 4; i++) {
            const weir_vf some = weir_load_f(cells + at + i * WEIR_LANES);
            sums[i] = weir_multiply_add(some, some, sums[i]);
        }
    }
    WEIR_ROLLED
    for (; at < count; at += WEIR_LANES) {
        const weir_vf some = weir_load_before(cells, at, count);
        sums[0] = weir_multiply_add(some, some, sums[0]);
    }
    const float energy = weir_sum_f((sums[0] + sums[1]) + (sums[2] + sums[3]));
    /* Squares soon leave the range of a float. */
    return energy > 1e-28F && energy < 1e38F ? (weir_level){energy, 0} : weir_level_in_doubles(cells, count);
}

/* ---- The ledger ---- */

/* Counts the input up to `covered`, and returns the power of output that would hide its errors. */
WEIR_SHARED double weir_guard_hear(weir_ledger *ledger, weir_guard guard, const float *in, size_t covered,
                                   size_t consumed) {
    const size_t fresh = covered - weir_least(ledger->seen, covered);
    const double energy = fresh > 0 ? weir_level_of(in + ledger->seen, fresh).energy : 0;
    ledger->seen += fresh - weir_least(consumed, ledger->seen + fresh);
    if (ledger->recent_cells >= guard.reach)
        *ledger = (weir_ledger){ledger->credit, 0, ledger->recent, 0, ledger->recent_cells, ledger->seen};
    ledger->recent += energy;
    ledger->recent_cells += fresh;
    const double mean = (ledger->recent + ledger->earlier) / (double)(ledger->recent_cells + ledger->earlier_cells + 1);
    const double latest = energy / (double)(fresh + 1);
    return guard.price * (latest > mean ? latest : mean);
}

typedef struct {
    double energy;
    weir_fir_span faint; /* from the first stretch that is too faint to the last */
    weir_fir_span wrong; /* the same, but also for those that are not finite */
} weir_guard_survey;

WEIR_INLINE weir_fir_span weir_guard_extend(weir_fir_span span, size_t first, size_t end) {
    return (weir_fir_span){span.end > 0 ? span.first : first, end};
}

/* A stretch of zeros is silence, and no rounding error. */
WEIR_SHARED weir_guard_survey weir_guard_listen(const float *out, weir_fir_span span, double least_power) {
    weir_guard_survey survey = {0};
    WEIR_ROLLED
    for (size_t first = span.first, end; first < span.end; first = end) {
        end = first + 2 * WEIR_GUARD_STRETCH > span.end ? span.end : first + WEIR_GUARD_STRETCH;
        const weir_level level = weir_level_of(out + first, end - first);
        const int faint = level.energy < least_power * (double)(end - first) && level.energy > 0;
        survey.energy += level.energy;
        if (faint)
            survey.faint = weir_guard_extend(survey.faint, first, end);
        if (faint || level.spoilt)
            survey.wrong = weir_guard_extend(survey.wrong, first, end);
    }
    return survey;
}

/* Returns the outputs to redo. `power` is from weir_guard_hear. Credit only ever fades, so over any run from the start
 * the errors that are let through stay below what all the output would pay for. */
WEIR_INLINE weir_fir_span weir_guard_judge(weir_ledger *ledger, double power, const float *out, weir_fir_span span) {
    const weir_guard_survey survey = weir_guard_listen(out, span, WEIR_GUARD_LOCAL * power);
    const size_t cells = span.end - span.first;
    const double kept = 1 - (double)weir_least(cells, WEIR_GUARD_MEMORY) / WEIR_GUARD_MEMORY;
    const double credit = ledger->credit * kept + survey.energy, cost = power * (double)cells;
    ledger->credit = credit < cost ? credit : credit - cost;
    return credit < cost ? span : survey.wrong;
}

/* What to multiply weir_guard_hear's power by, since later filters stop some of these `count` outputs. */
WEIR_INLINE double weir_guard_foresee(weir_lookout *lookout, weir_outlook outlook, void *state, const float *out,
                                      size_t count) {
    if (!outlook.table)
        return 1;
    const double power = weir_level_of(out, count).energy / (double)count;
    weir_outlook_alert(lookout, outlook, power);
    weir_outlook_follow(lookout, outlook, state, out, count);
    return 1 / (weir_outlook_worth(lookout, power) + WEIR_GUARD_LEAST_WORTH);
}

/* ---- Round a direct routine ---- */

/* The state opens with this, and the routine's own follows. */
typedef struct {
    weir_ledger ledger;
    weir_lookout lookout;
    size_t phase; /* outputs so far, from the firing at which the input starts */
} weir_guard_state;
enum { WEIR_GUARD_STATE_BYTES = 128 };
_Static_assert(sizeof(weir_guard_state) <= WEIR_GUARD_STATE_BYTES, "the compiler lays out the state to match");

WEIR_INLINE void weir_guard_begin(weir_block *block) {
    block->state = (char *)block->state + WEIR_GUARD_STATE_BYTES;
}

WEIR_SHARED void weir_guard_redo(const weir_sums_job *job, weir_fir_span span, const float *offsets) {
    weir_sums_redo(job, span, 1);
    if (!offsets)
        return;
    WEIR_ROLLED
    for (size_t cell = span.first; cell < span.end; cell++)
        job->out[cell] += offsets[cell % job->shape.push];
}

/* `job` has the shape and the tables. `offsets` is NULL, or has what to add to a firing's outputs. */
WEIR_INLINE void weir_guard_finish(weir_block *block, weir_sums_job job, weir_guard guard, weir_outlook outlook,
                                   const float *offsets) {
    block->state = (char *)block->state - WEIR_GUARD_STATE_BYTES;
    weir_guard_state *state = (weir_guard_state *)block->state;
    const weir_fir_span span = {state->phase, state->phase + block->produced};
    state->phase = span.end - block->consumed / job.shape.pop * job.shape.push;
    if (block->produced == 0) {
        state->ledger.seen -= weir_least(state->ledger.seen, block->consumed);
        return;
    }
    job.in = (const float *)block->in;
    job.out = (float *)block->out - span.first;
    job.firings = (span.end - 1) / job.shape.push + 1;
    const size_t covered = weir_least(weir_sums_covered(&job), block->available);
    const double power =
        weir_guard_hear(&state->ledger, guard, job.in, covered, block->consumed) *
        weir_guard_foresee(&state->lookout, outlook, state, (const float *)block->out, block->produced);
    const weir_fir_span wrong = weir_guard_judge(&state->ledger, power, job.out, span);
    if (wrong.end > 0) {
        const weir_sums_job stored = job;
        weir_guard_redo(&stored, wrong, offsets);
    }
}

#endif
