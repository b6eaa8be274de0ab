/* sums.h: the outputs of any FIR as direct sums in double precision, for those that a faster form has got wrong.
 *
 * Sizes count cells. Outputs are numbered from the first of the firing at which the input starts. */
#ifndef WEIR_SUMS_H
#define WEIR_SUMS_H

#include "fir.h"

typedef struct {
    size_t pop, push, channels;
    size_t start, end; /* of the part of a firing's window that has taps */
} weir_sums_shape;

/* One output item of a firing. */
typedef struct {
    int32_t first, count; /* items of the window */
    int32_t taps;         /* where its taps start in the table */
} weir_sums_output;

/* One call of a filter. */
typedef struct {
    weir_sums_shape shape;
    const float *taps;
    const float *residues; /* what rounding took from each tap; NULL if nothing */
    const weir_sums_output *outputs;
    const float *in;
    float *out, *state, *scratch;
    size_t firings;
} weir_sums_job;

/* The cells of input that the call's firings cover. */
WEIR_INLINE size_t weir_sums_covered(const weir_sums_job *job) {
    return (job->firings - 1) * job->shape.pop + job->shape.end;
}

WEIR_INLINE weir_vd weir_widen(weir_vf cells) {
    return __builtin_convertvector(cells, weir_vd);
}

WEIR_INLINE weir_vi weir_are_finite(weir_vf cells) {
    return ((weir_vi)cells & 0x7f800000) != 0x7f800000;
}

/* Zeros take the place of NaNs and infinities. */
WEIR_INLINE weir_vf weir_finite_part(weir_vf cells) {
    return (weir_vf)((weir_vi)cells & weir_are_finite(cells));
}

enum { WEIR_WIDE_LANES = WEIR_LANES / 2 };
typedef double weir_wide_cell __attribute__((may_alias));

/* Adds `count` cells that are `step` apart, from `at` on. Those from `end` on, which takes in any before the first,
 * count as zeros, and so do those that are not finite. */
WEIR_SHARED void weir_wide_gather(weir_wide_cell *to, size_t count, const float *from, size_t at, size_t step,
                                  size_t end) {
    WEIR_ROLLED
    for (size_t i = 0; i < count;) {
        const size_t last = at + (WEIR_LANES - 1) * step;
        if (at < end && last < end && i + WEIR_LANES <= count) {
            const weir_vf cells = step == 1          ? weir_load_f(from + at)
                                  : step == SIZE_MAX ? weir_reverse_f(weir_load_f(from + last))
                                  : step == 2        ? weir_load_even_f(from + at)
                                                     : weir_gather_f(from + at, WEIR_LANE_NUMBERS * (int32_t)step);
            weir_store_d(to + i, weir_load_d(to + i) + weir_widen(weir_finite_part(cells)));
            i += WEIR_LANES;
            at = last + step;
            continue;
        }
        if (at < end && __builtin_isfinite(from[at]))
            to[i] += from[at];
        i++;
        at += step;
    }
}

/* ---- Dot products ---- */

/* The firings that are summed side by side, sharing each load of the taps. */
enum { WEIR_SUMS_ABREAST = 4 };

/* One output cell's taps, and the input that they meet in each of `firings`. */
typedef struct {
    const float *taps, *residues, *in;
    size_t count, channels, pop, firings;
} weir_sums_row;

WEIR_INLINE weir_sums_row weir_sums_row_of(const weir_sums_job *job, size_t firing, size_t place) {
    const size_t channels = job->shape.channels, pop = job->shape.pop;
    const weir_sums_output *output = &job->outputs[place >> (channels - 1)];
    return (weir_sums_row){.taps = job->taps + output->taps,
                           .residues = job->residues ? job->residues + output->taps : NULL,
                           .in = job->in + firing * pop + (size_t)output->first * channels + (place & (channels - 1)),
                           .count = (size_t)output->count,
                           .channels = channels,
                           .pop = pop};
}

/* A zero tap passes on no NaN, since the filter as written may never have read that item. */
WEIR_INLINE void weir_sums_weigh(weir_vd *parts, weir_sums_row row, size_t k, weir_vi wanted) {
    const weir_vf taps = weir_load_f(row.taps + k);
    const weir_vi used = wanted & (taps != 0);
    weir_vd weights = weir_widen(taps);
    if (row.residues)
        weights += weir_widen(weir_load_f(row.residues + k));
    WEIR_UNROLL
    for (size_t i = 0; i < row.firings; i++) {
        const float *in = row.in + i * row.pop + k * row.channels;
        const weir_vf cells = row.channels == 1 ? weir_load_f(in) : weir_load_even_f(in);
        parts[i] += weights * weir_widen((weir_vf)((weir_vi)cells & used));
    }
}

/* There is at least a vector of taps. The last overlaps the one before, so as to read nothing past the window. */
WEIR_INLINE void weir_sums_dots(double *totals, weir_sums_row row) {
    weir_vd parts[WEIR_SUMS_ABREAST] = {0};
    const size_t last = row.count - WEIR_LANES;
    size_t k = 0;
    WEIR_ROLLED
    for (; k < last; k += WEIR_LANES)
        weir_sums_weigh(parts, row, k, weir_splat_i(-1));
    weir_sums_weigh(parts, row, last, WEIR_LANE_NUMBERS >= (int32_t)(k - last));
    WEIR_UNROLL
    for (size_t i = 0; i < row.firings; i++)
        totals[i] = weir_sum_d(parts[i]);
}

/* Sums the output at `place` in WEIR_SUMS_ABREAST firings from `first` on, or in that one alone. */
WEIR_SHARED void weir_sums_add_up(const weir_sums_job *job, size_t first, size_t place, int alone) {
    weir_sums_row row = weir_sums_row_of(job, first, place);
    double totals[WEIR_SUMS_ABREAST] = {0};
    /* To sum one firing several times over takes less code than a path of its own. */
    row.pop = alone ? 0 : row.pop;
    row.firings = WEIR_SUMS_ABREAST;
    if (row.count < WEIR_LANES) {
        WEIR_ROLLED
        for (size_t n = 0; n < WEIR_SUMS_ABREAST * row.count; n++) {
            const size_t i = n % WEIR_SUMS_ABREAST, k = n / WEIR_SUMS_ABREAST;
            const double weight = (double)row.taps[k] + (row.residues ? row.residues[k] : 0);
            totals[i] += weight != 0 ? weight * row.in[i * row.pop + k * row.channels] : 0;
        }
    } else {
        weir_sums_dots(totals, row);
    }
    WEIR_ROLLED
    for (size_t i = 0, count = alone ? 1 : WEIR_SUMS_ABREAST; i < count; i++)
        job->out[(first + i) * job->shape.push + place] = (float)totals[i];
}

/* ---- Input that is not finite ---- */

/* The first cell from `at` that is not finite, or `end`. */
WEIR_SHARED const float *weir_sums_next_spoilt(const float *at, const float *end) {
    while (end - at >= WEIR_LANES && !weir_any(~weir_are_finite(weir_load_f(at))))
        at += WEIR_LANES;
    while (at < end && __builtin_isfinite(*at))
        at++;
    return at;
}

/* The sum of a row's terms that are not finite. `bad` is the first such cell in its window. */
WEIR_INLINE float weir_sums_spoilt_terms(weir_sums_row row, const float *bad) {
    const float *end = row.in + (row.count - 1) * row.channels + 1;
    float sum = 0;
    for (; bad < end; bad = weir_sums_next_spoilt(bad + 1, end)) {
        const size_t cell = (size_t)(bad - row.in);
        const float tap = row.taps[cell >> (row.channels - 1)];
        sum += tap != 0 && (cell & (row.channels - 1)) == 0 ? tap * *bad : 0;
        if (sum != sum)
            break;
    }
    return sum;
}

/* Whether `bad` is a NaN that the next vector of `outputs` all pass on, in a filter that pops and pushes a cell. */
WEIR_INLINE int weir_sums_spoils_vector(weir_sums_row row, const float *bad, size_t outputs) {
    const size_t tap = (size_t)(bad - row.in);
    return outputs >= WEIR_LANES && tap >= WEIR_LANES - 1 && tap < row.count && *bad != *bad &&
           !weir_any(weir_load_f(row.taps + tap - (WEIR_LANES - 1)) == 0);
}

/* Sets each output in `span`, which is whole firings, to the sum of its terms that are not finite: most often, 0. */
WEIR_SHARED void weir_sums_spoil(const weir_sums_job *job, weir_fir_span span) {
    const size_t push = job->shape.push, first = span.first / push;
    const float *end = job->in + (span.end / push - 1) * job->shape.pop + job->shape.end;
    const float *first_bad = weir_sums_next_spoilt(job->in + first * job->shape.pop + job->shape.start, end);
    __builtin_memset(job->out + span.first, 0, (span.end - span.first) * sizeof(float));
    WEIR_ROLLED
    for (size_t place = 0; place < push; place++) {
        weir_sums_row row = weir_sums_row_of(job, first, place);
        const float *bad = row.count > 0 ? first_bad : end;
        for (size_t cell = span.first + place; cell < span.end && bad < end; cell += push, row.in += row.pop) {
            bad = bad < row.in ? weir_sums_next_spoilt(row.in, end) : bad;
            if (push == 1 && row.pop == 1 && weir_sums_spoils_vector(row, bad, span.end - cell)) {
                weir_store_f(job->out + cell, weir_splat_f(*bad));
                cell += WEIR_LANES - 1;
                row.in += WEIR_LANES - 1;
            } else {
                job->out[cell] = weir_sums_spoilt_terms(row, bad);
            }
        }
    }
}

/* ---- Filters that push an item for each that they pop ----
 *
 * The lanes hold neighbouring outputs, so taps that are a vector apart meet the same vectors of input. */

enum {
    WEIR_SLIDE_VECTORS = 8,
    WEIR_SLIDE_CELLS = WEIR_SLIDE_VECTORS * WEIR_WIDE_LANES,
    WEIR_SLIDE_SHARING = 3,
    WEIR_SLIDE_RUN = 192, /* taps that are widened at a time */
};

/* Adds the products of WEIR_SLIDE_SHARING taps that are `apart`. */
WEIR_INLINE void weir_slide_taps(weir_half *sums, const weir_wide_cell *in, const weir_wide_cell *taps, size_t apart) {
    WEIR_UNROLL
    for (size_t i = 0; i < WEIR_SLIDE_VECTORS + WEIR_SLIDE_SHARING - 1; i++) {
        const weir_half cells = (weir_half)weir_hold(weir_load_f((const float *)(in + i * WEIR_WIDE_LANES)));
        WEIR_UNROLL
        for (size_t k = 0; k < WEIR_SLIDE_SHARING; k++)
            if (k <= i && i - k < WEIR_SLIDE_VECTORS)
                sums[i - k] += cells * taps[k * apart];
    }
}

/* Sums the finite terms of `count` outputs from `first` on, unless they are already marked as not finite. */
WEIR_SHARED void weir_slide_stretch(const weir_sums_job *job, size_t first, size_t count) {
    const weir_sums_row row = weir_sums_row_of(job, 0, 0);
    const size_t apart = WEIR_WIDE_LANES >> (row.channels - 1), start = (size_t)(row.in - job->in) + first;
    weir_half sums[WEIR_SLIDE_VECTORS] = {0};
    _Alignas(weir_vf) double taps[WEIR_SLIDE_RUN], in[2 * WEIR_SLIDE_RUN + WEIR_SLIDE_CELLS];
    WEIR_ROLLED
    for (size_t done = 0; done < row.count; done += WEIR_SLIDE_RUN) {
        const size_t run = weir_least(row.count - done, WEIR_SLIDE_RUN);
        __builtin_memset(taps, 0, sizeof taps);
        __builtin_memset(in, 0, (WEIR_SLIDE_RUN * row.channels + WEIR_SLIDE_CELLS) * sizeof(double));
        weir_wide_gather(taps, run, row.taps, done, 1, row.count);
        if (row.residues)
            weir_wide_gather(taps, run, row.residues, done, 1, row.count);
        weir_wide_gather(in, (run * row.channels + count + WEIR_LANES - 1) / WEIR_LANES * WEIR_LANES, job->in,
                         start + done * row.channels, 1, weir_sums_covered(job));
        WEIR_ROLLED
        for (size_t group = 0; group < run; group += WEIR_SLIDE_SHARING * apart) {
            WEIR_ROLLED
            for (size_t k = group; k < group + apart; k++)
                weir_slide_taps(sums, in + k * row.channels, taps + k, apart);
        }
    }
    __builtin_memcpy(in, sums, sizeof sums);
    WEIR_ROLLED
    for (size_t at = 0; at < count; at += WEIR_LANES) {
        const weir_vf before = weir_load_f(job->out + first + at);
        const weir_vi wanted = weir_are_finite(before) & (WEIR_LANE_NUMBERS < (int32_t)(count - at));
        weir_store_f(job->out + first + at,
                     weir_select_f(wanted, __builtin_convertvector(weir_load_d(in + at), weir_vf), before));
    }
}

/* ---- Any filter ---- */

/* Sums the outputs in `span`. Unless `all`, it may pass over those that are not finite. */
WEIR_SHARED void weir_sums_redo(const weir_sums_job *job, weir_fir_span span, int all) {
    const size_t push = job->shape.push, reach = (WEIR_SUMS_ABREAST - 1) * push;
    if (push == job->shape.channels && job->shape.pop == push && 4 * (span.end - span.first) >= WEIR_SLIDE_CELLS) {
        if (all)
            weir_sums_spoil(job, span);
        WEIR_ROLLED
        for (size_t first = span.first; first < span.end; first += WEIR_SLIDE_CELLS)
            weir_slide_stretch(job, first, weir_least(span.end - first, WEIR_SLIDE_CELLS));
        return;
    }
    WEIR_ROLLED
    for (size_t start = span.first; start < weir_least(span.end, span.first + push); start++) {
        const size_t place = start % push;
        WEIR_ROLLED
        for (size_t cell = start, firing = start / push; cell < span.end; cell += push, firing++) {
            if (!all && !__builtin_isfinite(job->out[cell]))
                continue;
            const int alone = cell + reach >= span.end;
            weir_sums_add_up(job, firing, place, alone);
            cell += alone ? 0 : reach;
            firing += alone ? 0 : WEIR_SUMS_ABREAST - 1;
        }
    }
}

#endif
