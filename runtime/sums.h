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

/* Sums the outputs in `span`. Unless `all`, it may pass over those that are not finite. */
WEIR_SHARED void weir_sums_redo(const weir_sums_job *job, weir_fir_span span, int all) {
    const size_t push = job->shape.push, reach = (WEIR_SUMS_ABREAST - 1) * push;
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
            job->out[cell] = weir_sums_spoilt_terms(row, bad);
        }
    }
}

#endif
