/* fft_double.h: convolution by transforms in double precision, for outputs that those in floats have got wrong.
 *
 * It seldom runs, so it is small and keeps no spectra. The polynomials are those of fft.h, but they are split only down
 * to a vector of coefficients, and multiplied there. `size` is the number of complex points. */
#ifndef WEIR_FFT_DOUBLE_H
#define WEIR_FFT_DOUBLE_H

#include "fft.h"
#include "sums.h"

typedef struct {
    size_t size;
    size_t taps, parts; /* the delays in a part, and how many parts there are */
    size_t least;       /* firings for which it beats direct sums */
    size_t moduli;      /* where they are in the state, in floats */
} weir_wide_form;

typedef struct {
    weir_half re, im;
} weir_wide;

/* ---- Transforms ---- */

/* Block k has the modulus x^m - r, and splits into blocks 2k and 2k + 1. The whole is block 1. */
typedef struct {
    double re, im;
} __attribute__((may_alias)) weir_wide_modulus;

WEIR_SHARED void weir_wide_prepare(weir_wide_modulus *moduli, size_t size) {
    for (size_t blocks = 1; blocks <= size / WEIR_WIDE_LANES; blocks *= 2) {
        WEIR_ROLLED
        for (size_t i = 0; i < blocks; i++) {
            const double angle = 6.283185307179586476925 * weir_fft_modulus(i, blocks);
            moduli[blocks + i] = (weir_wide_modulus){__builtin_cos(angle), __builtin_sin(angle)};
        }
    }
}

WEIR_INLINE weir_wide weir_wide_turn(weir_wide a, double re, double im) {
    return (weir_wide){a.re * re - a.im * im, a.im * re + a.re * im};
}

WEIR_INLINE void weir_wide_pass(weir_half *cells, size_t vectors, const weir_wide_modulus *moduli, size_t blocks,
                                int back) {
    const size_t step = vectors / 2 >> __builtin_ctzl(blocks);
    WEIR_ROLLED
    for (size_t block = 0; block < blocks; block++) {
        const weir_wide_modulus root = moduli[2 * (blocks + block)];
        WEIR_ROLLED
        for (weir_half *at = cells + 2 * step * block, *end = at + step; at < end; at++) {
            const weir_wide a = {at[0], at[vectors]};
            weir_wide b = {at[step], at[step + vectors]};
            b = back ? b : weir_wide_turn(b, root.re, root.im);
            at[0] = a.re + b.re;
            at[vectors] = a.im + b.im;
            b = (weir_wide){a.re - b.re, a.im - b.im};
            b = back ? weir_wide_turn(b, root.re, -root.im) : b;
            at[step] = b.re;
            at[step + vectors] = b.im;
        }
    }
}

WEIR_SHARED void weir_wide_forward(weir_half *cells, size_t vectors, const weir_wide_modulus *moduli) {
    WEIR_ROLLED
    for (size_t blocks = 1; blocks < vectors; blocks *= 2)
        weir_wide_pass(cells, vectors, moduli, blocks, 0);
}

/* Leaves `vectors` times the cells whose spectrum was there. */
WEIR_SHARED void weir_wide_back(weir_half *cells, size_t vectors, const weir_wide_modulus *moduli) {
    WEIR_ROLLED
    for (size_t blocks = vectors / 2; blocks > 0; blocks /= 2)
        weir_wide_pass(cells, vectors, moduli, blocks, 1);
}

/* The last lane of `before`, and then all but the last of `value`. */
WEIR_INLINE weir_wide weir_wide_shift(weir_wide before, weir_wide value) {
    return (weir_wide){
        __builtin_shufflevector(before.re, value.re, WEIR_EACH_HALF_LANE(WEIR_UP_FROM, WEIR_WIDE_LANES - 1)),
        __builtin_shufflevector(before.im, value.im, WEIR_EACH_HALF_LANE(WEIR_UP_FROM, WEIR_WIDE_LANES - 1))};
}

/* Adds the product of two spectra. A coefficient that a power of x moves out of its vector comes back times r. */
WEIR_SHARED void weir_wide_multiply(weir_half *sum, const weir_half *a, const weir_half *b, size_t vectors,
                                    const weir_wide_modulus *moduli) {
    WEIR_ROLLED
    for (size_t i = 0; i < vectors; i++) {
        weir_wide total = {sum[i], sum[vectors + i]}, moved = {b[i], b[vectors + i]};
        weir_wide wrapped = weir_wide_turn(moved, moduli[vectors + i].re, moduli[vectors + i].im);
        WEIR_UNROLL
        for (size_t k = 0; k < WEIR_WIDE_LANES; k++) {
            const weir_wide term = weir_wide_turn(moved, a[i][k], a[vectors + i][k]);
            total = (weir_wide){total.re + term.re, total.im + term.im};
            moved = weir_wide_shift(wrapped, moved);
            wrapped = weir_wide_shift(wrapped, wrapped);
        }
        sum[i] = total.re;
        sum[vectors + i] = total.im;
    }
}

/* ---- Convolution ---- */

/* Adds to the output at `place` in `count` firings from `first` on. The scratch holds three spectra. */
WEIR_SHARED void weir_wide_block(const weir_sums_job *job, const weir_wide_form *form, size_t first, size_t count,
                                 size_t place) {
    const size_t channels = job->shape.channels, pop = job->shape.pop, inputs = pop / channels;
    const size_t vectors = form->size / WEIR_WIDE_LANES, bytes = 2 * form->size * sizeof(double);
    const weir_wide_modulus *moduli = (const weir_wide_modulus *)(job->state + form->moduli);
    const weir_sums_row row = weir_sums_row_of(job, 0, place);
    weir_half *sum = (weir_half *)job->scratch, *taps = sum + 2 * vectors, *in = taps + 2 * vectors;
    __builtin_memset(sum, 0, bytes);
    WEIR_ROLLED
    for (size_t term = 0; term < form->parts * inputs; term++) {
        /* The cell of a window that has the part's least delay. */
        const size_t cell =
            job->shape.end - (term / inputs * form->taps + 1) * pop + term % inputs * channels + place % channels;
        const size_t tap = (size_t)(((ptrdiff_t)cell - (row.in - job->in)) / (ptrdiff_t)channels);
        __builtin_memset(taps, 0, 2 * bytes);
        weir_wide_gather((weir_wide_cell *)taps, form->taps, row.taps, tap, -inputs, row.count);
        if (row.residues)
            weir_wide_gather((weir_wide_cell *)taps, form->taps, row.residues, tap, -inputs, row.count);
        weir_wide_gather((weir_wide_cell *)in, form->taps - 1 + count, job->in, cell + (first + 1 - form->taps) * pop,
                         pop, weir_sums_covered(job));
        weir_wide_forward(taps, vectors, moduli);
        weir_wide_forward(in, vectors, moduli);
        weir_wide_multiply(sum, taps, in, vectors, moduli);
    }
    weir_wide_back(sum, vectors, moduli);
    const weir_wide_cell *results = (const weir_wide_cell *)sum + form->taps - 1;
    const double scale = 1 / (double)vectors;
    float *out = job->out + first * job->shape.push + place;
    size_t i = 0;
    WEIR_ROLLED
    for (const size_t dense = job->shape.push == 1 ? count : 0; i + WEIR_LANES <= dense; i += WEIR_LANES)
        weir_store_f(out + i,
                     weir_load_f(out + i) + __builtin_convertvector(weir_load_d(results + i) * scale, weir_vf));
    WEIR_ROLLED
    for (; i < count; i++)
        out[i * job->shape.push] += (float)(results[i] * scale);
}

/* Adds the sums of their finite terms to the outputs in `span`, which is whole firings. */
WEIR_INLINE void weir_wide_convolve(const weir_sums_job *job, const weir_wide_form *form, weir_fir_span span) {
    const size_t push = job->shape.push, hop = 2 * form->size - form->taps + 1, end = span.end / push;
    weir_wide_modulus *moduli = (weir_wide_modulus *)(job->state + form->moduli);
    if (moduli[1].im == 0)
        weir_wide_prepare(moduli, form->size);
    WEIR_ROLLED
    for (size_t first = span.first / push; first < end; first += hop) {
        WEIR_ROLLED
        for (size_t place = 0; place < push; place++)
            weir_wide_block(job, form, first, weir_least(hop, end - first), place);
    }
}

#endif
