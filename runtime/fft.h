/* fft.h: a transform of real cells that serves for convolution, and for nothing else.
 *
 * 2n real cells are a polynomial modulo x^2n + 1. With the second half as the imaginary parts of the first, that is a
 * complex polynomial modulo x^n - i, so real input needs no step of its own. Products wrap around with a change of
 * sign, which overlap-save never sees. Each pass splits every modulus into factors, with one root of unity for a whole
 * block. A block of four vectors is a "leaf": it is twisted so that its modulus is x^m - 1, and split across its
 * vectors and then across their lanes.
 * The spectrum stays in the order in which it falls.
 *
 * `size` is n, a power of two and at least a leaf. */
#ifndef WEIR_FFT_H
#define WEIR_FFT_H

#include "transpose.h"

enum { WEIR_FFT_LEAF = 4 * WEIR_LANES };

typedef struct {
    weir_vf re, im;
} weir_vc;

/* What a size needs. It ends with a twist for each vector, and then six floats for each block that a pass splits. */
typedef struct {
    weir_vc lanes[3], pieces[3]; /* the twists inside every leaf */
    weir_vc twists[];
} weir_fft_roots;

/* ---- Complex vectors ---- */

WEIR_INLINE weir_vc weir_vc_load(const float *from, size_t size) {
    return (weir_vc){weir_load_f(from), weir_load_f(from + size)};
}

WEIR_INLINE void weir_vc_store(float *to, size_t size, weir_vc value) {
    weir_store_f(to, value.re);
    weir_store_f(to + size, value.im);
}

WEIR_INLINE weir_vc weir_vc_splat(const float *parts) {
    return (weir_vc){weir_splat_f(parts[0]), weir_splat_f(parts[1])};
}

/* a * w, or a / w for a root of unity if `back`. */
WEIR_INLINE weir_vc weir_vc_turn(weir_vc a, weir_vc w, int back) {
    if (back)
        return (weir_vc){weir_multiply_add(a.re, w.re, a.im * w.im), weir_multiply_add(a.im, w.re, -(a.re * w.im))};
    return (weir_vc){weir_multiply_add(a.re, w.re, -(a.im * w.im)), weir_multiply_add(a.im, w.re, a.re * w.im)};
}

WEIR_INLINE void weir_fft_butterfly(weir_vc *a, weir_vc *b) {
    const weir_vc sum = {a->re + b->re, a->im + b->im};
    *b = (weir_vc){a->re - b->re, a->im - b->im};
    *a = sum;
}

/* A cubic's values at 1, -1, i and -i; or, if `back`, four times the cubic with those values. */
WEIR_INLINE void weir_fft_four(weir_vc *v, int back) {
    weir_fft_butterfly(&v[0], &v[back ? 1 : 2]);
    weir_fft_butterfly(&v[back ? 2 : 1], &v[3]);
    v[3] = back ? (weir_vc){v[3].im, -v[3].re} : (weir_vc){-v[3].im, v[3].re};
    weir_fft_butterfly(&v[0], &v[back ? 2 : 1]);
    weir_fft_butterfly(&v[back ? 1 : 2], &v[3]);
}

WEIR_INLINE void weir_fft_turn_all(weir_vc *v, const weir_vc *roots, int count, int back) {
    WEIR_UNROLL
    for (int i = 0; i < count; i++)
        v[i] = weir_vc_turn(v[i], roots[i], back);
}

/* ---- Leaves ---- */

#define WEIR_FFT_PIECES(i, odd) ((i) / 4 * 8 + (i) % 4 + 4 * (odd))
WEIR_INLINE void weir_fft_unzip(weir_vc *a, weir_vc *b) {
    const weir_vc x = *a, y = *b;
    *a = (weir_vc){WEIR_SHUFFLE(x.re, y.re, WEIR_FFT_PIECES, 0), WEIR_SHUFFLE(x.im, y.im, WEIR_FFT_PIECES, 0)};
    *b = (weir_vc){WEIR_SHUFFLE(x.re, y.re, WEIR_FFT_PIECES, 1), WEIR_SHUFFLE(x.im, y.im, WEIR_FFT_PIECES, 1)};
}

/* Transposes the pieces of four lanes, among as many vectors as a vector has pieces. */
WEIR_INLINE void weir_fft_swap_pieces(weir_vc *v) {
    if (WEIR_LANES > 4) {
        weir_fft_unzip(&v[0], &v[1]);
        weir_fft_unzip(&v[2], &v[3]);
    }
    if (WEIR_LANES == 16) {
        weir_fft_unzip(&v[0], &v[2]);
        weir_fft_unzip(&v[1], &v[3]);
    }
}

WEIR_INLINE void weir_fft_swap_lanes(weir_vc *v) {
    weir_vf re[] = {v[0].re, v[1].re, v[2].re, v[3].re}, im[] = {v[0].im, v[1].im, v[2].im, v[3].im};
    weir_transpose_pieces(re, 1);
    weir_transpose_pieces(im, 1);
    WEIR_UNROLL
    for (int i = 0; i < 4; i++)
        v[i] = (weir_vc){re[i], im[i]};
}

WEIR_INLINE void weir_fft_across_pieces(weir_vc *v, int back) {
    if (WEIR_LANES == 16) {
        weir_fft_four(v, back);
    } else if (WEIR_LANES == 8) {
        weir_fft_butterfly(&v[0], &v[1]);
        weir_fft_butterfly(&v[2], &v[3]);
    }
}

WEIR_INLINE void weir_fft_twist_pieces(weir_vc *v, const weir_fft_roots *roots, int back) {
    weir_fft_turn_all(v + 1, roots->pieces, WEIR_LANES / 4 - 1, back);
    if (WEIR_LANES == 8)
        weir_fft_turn_all(v + 3, roots->pieces, 1, back);
}

/* `at` is the leaf's first cell. */
WEIR_INLINE void weir_fft_outer_leaf(weir_vc *v, const weir_fft_roots *roots, size_t at, int back) {
    const weir_vc *twists = roots->twists + at / WEIR_LANES;
    if (back) {
        weir_fft_swap_pieces(v);
        weir_fft_turn_all(v + 1, roots->lanes, 3, 1);
        weir_fft_four(v, 1);
        weir_fft_turn_all(v, twists, 4, 1);
    } else {
        weir_fft_turn_all(v, twists, 4, 0);
        weir_fft_four(v, 0);
        weir_fft_turn_all(v + 1, roots->lanes, 3, 0);
        weir_fft_swap_pieces(v);
    }
}

WEIR_INLINE void weir_fft_inner_leaf(weir_vc *v, const weir_fft_roots *roots, int back) {
    if (back) {
        weir_fft_four(v, 1);
        weir_fft_swap_lanes(v);
        weir_fft_twist_pieces(v, roots, 1);
        weir_fft_across_pieces(v, 1);
    } else {
        weir_fft_across_pieces(v, 0);
        weir_fft_twist_pieces(v, roots, 0);
        weir_fft_swap_lanes(v);
        weir_fft_four(v, 0);
    }
}

WEIR_INLINE void weir_fft_load(weir_vc *v, int count, const float *from, size_t step, size_t size) {
    WEIR_UNROLL
    for (int i = 0; i < count; i++) {
        const weir_vc value = weir_vc_load(from + (size_t)i * step, size);
        v[i] = (weir_vc){weir_hold(value.re), weir_hold(value.im)};
    }
}

WEIR_INLINE void weir_fft_store(float *to, size_t step, size_t size, const weir_vc *v, int count) {
    WEIR_UNROLL
    for (int i = 0; i < count; i++)
        weir_vc_store(to + (size_t)i * step, size, v[i]);
}

/* ---- Passes ---- */

/* Three powers of the fourth root of the modulus of the first of `blocks`. Those of the others follow. */
WEIR_INLINE const float *weir_fft_block_roots(const weir_fft_roots *roots, size_t size, size_t blocks) {
    return (const float *)(roots->twists + size / WEIR_LANES) + 6 * blocks;
}

/* Splits each of `blocks` in four, or puts it together again. */
WEIR_INLINE void weir_fft_pass(float *to, const float *from, size_t size, const weir_fft_roots *roots, size_t blocks,
                               int back) {
    const size_t step = size / 4 >> __builtin_ctzl(blocks);
    const float *root = weir_fft_block_roots(roots, size, blocks);
    WEIR_ROLLED
    for (size_t first = 0; first < size; first += 4 * step, root += 6) {
        const weir_vc powers[] = {weir_vc_splat(root), weir_vc_splat(root + 2), weir_vc_splat(root + 4)};
        WEIR_ROLLED
        for (size_t at = first; at < first + step; at += WEIR_LANES) {
            weir_vc v[4];
            weir_fft_load(v, 4, from + at, step, size);
            if (back)
                weir_fft_four(v, 1);
            weir_fft_turn_all(v + 1, powers, 3, back);
            if (!back)
                weir_fft_four(v, 0);
            weir_fft_store(to + at, step, size, v, 4);
        }
    }
}

/* The pass that splits the whole in two, for sizes that fours do not bring down to leaves. */
WEIR_INLINE void weir_fft_halve(float *to, const float *from, size_t size, const weir_fft_roots *roots, int back) {
    const weir_vc root = weir_vc_splat(weir_fft_block_roots(roots, size, 1) + 2);
    WEIR_ROLLED
    for (size_t at = 0; at < size / 2; at += WEIR_LANES) {
        weir_vc v[2];
        weir_fft_load(v, 2, from + at, size / 2, size);
        if (back)
            weir_fft_butterfly(&v[0], &v[1]);
        v[1] = weir_vc_turn(v[1], root, back);
        if (!back)
            weir_fft_butterfly(&v[0], &v[1]);
        weir_fft_store(to + at, size / 2, size, v, 2);
    }
}

WEIR_INLINE int weir_fft_halves(size_t size) {
    return __builtin_ctzl(size / WEIR_FFT_LEAF) % 2;
}

/* A whole leaf is too long a chain of steps to keep a core busy, so its halves are passes of their own. */
WEIR_INLINE void weir_fft_leaves(float *to, const float *from, size_t size, const weir_fft_roots *roots, int inner,
                                 int back) {
    WEIR_ROLLED
    for (size_t at = 0; at < size; at += WEIR_FFT_LEAF) {
        weir_vc v[4];
        weir_fft_load(v, 4, from + at, WEIR_LANES, size);
        if (inner)
            weir_fft_inner_leaf(v, roots, back);
        else
            weir_fft_outer_leaf(v, roots, at, back);
        weir_fft_store(to + at, WEIR_LANES, size, v, 4);
    }
}

/* ---- Transforms ---- */

/* `from` may be `to`. */
WEIR_SHARED void weir_fft_forward(float *to, const float *from, size_t size, const weir_fft_roots *roots) {
    size_t blocks = 1;
    if (weir_fft_halves(size)) {
        weir_fft_halve(to, from, size, roots, 0);
        from = to;
        blocks = 2;
    }
    for (; blocks < size / WEIR_FFT_LEAF; blocks *= 4, from = to)
        weir_fft_pass(to, from, size, roots, blocks, 0);
    weir_fft_leaves(to, from, size, roots, 0, 0);
    weir_fft_leaves(to, to, size, roots, 1, 0);
}

/* Leaves `size` times the cells whose spectrum was there. */
WEIR_SHARED void weir_fft_back(float *cells, size_t size, const weir_fft_roots *roots) {
    weir_fft_leaves(cells, cells, size, roots, 1, 1);
    weir_fft_leaves(cells, cells, size, roots, 0, 1);
    for (size_t blocks = size / WEIR_FFT_LEAF / 4; blocks > 0; blocks /= 4)
        weir_fft_pass(cells, cells, size, roots, blocks, 1);
    if (weir_fft_halves(size))
        weir_fft_halve(cells, cells, size, roots, 1);
}

/* Sets `sum` to the sum of the products of `count` spectra at `a` with as many at `b`; or adds that, if `add`. */
WEIR_SHARED void weir_fft_multiply(float *sum, int add, const float *a, const float *b, size_t count, size_t size) {
    WEIR_ROLLED
    for (size_t at = 0; at < size; at += WEIR_FFT_LEAF) {
        weir_vc v[4] = {0};
        if (add)
            weir_fft_load(v, 4, sum + at, WEIR_LANES, size);
        WEIR_ROLLED
        for (size_t term = at; term < 2 * size * count; term += 2 * size) {
            WEIR_UNROLL
            for (size_t i = 0; i < 4; i++) {
                weir_vc x, y;
                weir_fft_load(&x, 1, a + term + i * WEIR_LANES, 0, size);
                weir_fft_load(&y, 1, b + term + i * WEIR_LANES, 0, size);
                v[i] = (weir_vc){weir_multiply_add(-x.im, y.im, weir_multiply_add(x.re, y.re, v[i].re)),
                                 weir_multiply_add(x.im, y.re, weir_multiply_add(x.re, y.im, v[i].im))};
            }
        }
        weir_fft_store(sum + at, WEIR_LANES, size, v, 4);
    }
}

/* ---- Roots of unity ---- */

WEIR_SHARED void weir_fft_set_root(float *re, size_t to_im, double turns) {
    const double angle = 6.283185307179586476925 * turns;
    re[0] = (float)__builtin_cos(angle);
    re[to_im] = (float)__builtin_sin(angle);
}

/* Lane j gets the root at first + step * (j % period) turns. */
WEIR_SHARED void weir_fft_set_twist(weir_vc *twist, double first, double step, size_t period) {
    WEIR_ROLLED
    for (size_t lane = 0; lane < WEIR_LANES; lane++)
        weir_fft_set_root((float *)twist + lane, WEIR_LANES, first + step * (double)(lane % period));
}

/* Block `index` of `blocks` has the modulus x^m - r. This is the angle of r, in turns. */
WEIR_SHARED double weir_fft_modulus(size_t index, size_t blocks) {
    size_t reversed = 0;
    WEIR_ROLLED
    for (size_t bit = 1; bit < blocks; bit *= 2)
        reversed = 2 * reversed + ((index & bit) != 0);
    return (0.25 + (double)reversed) / (double)blocks;
}

/* `roots` has room for 12 vectors and 2.5 * size floats. */
WEIR_SHARED void weir_fft_prepare(weir_fft_roots *roots, size_t size) {
    const size_t leaves = size / WEIR_FFT_LEAF;
    WEIR_ROLLED
    for (size_t i = 0; i < 3; i++) {
        const double quarters = i == 0 ? 2 : i == 1 ? 1 : 3;
        weir_fft_set_twist(&roots->lanes[i], 0, quarters / WEIR_FFT_LEAF, WEIR_LANES);
        weir_fft_set_twist(&roots->pieces[i], 0, quarters / 16, 4);
    }
    WEIR_ROLLED
    for (size_t i = 0; i < 4 * leaves; i++) {
        const double step = weir_fft_modulus(i / 4, leaves) / WEIR_FFT_LEAF;
        weir_fft_set_twist(&roots->twists[i], step * (double)(i % 4 * WEIR_LANES), step, WEIR_LANES);
    }
    for (size_t blocks = 1; blocks < leaves; blocks *= 2) {
        float *powers = (float *)weir_fft_block_roots(roots, size, blocks);
        WEIR_ROLLED
        for (size_t i = 0; i < 3 * blocks; i++)
            weir_fft_set_root(powers + 2 * i, 1, weir_fft_modulus(i / 3, blocks) / 4 * (double)(i % 3 + 1));
    }
}

#endif
