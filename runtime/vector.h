/* vector.h: the vector types of generated code, and the operations on them that C has no operator for.
 *
 * Everything is written with the vector extensions of gcc and clang, and is right for any WEIR_LANES on any CPU. Where
 * a vector is exactly one register, a few operations name their instruction, because the intrinsics headers take
 * longer to compile than most programs do. */
#ifndef WEIR_VECTOR_H
#define WEIR_VECTOR_H

#include <stddef.h>
#include <stdint.h>

#ifndef WEIR_LANES
#define WEIR_LANES 4
#endif

/* No vector crosses an external interface, so how it would be passed does not matter. */
#pragma GCC diagnostic ignored "-Wpsabi"

#define WEIR_INLINE static inline __attribute__((always_inline, unused))
/* A function that is large enough for its callers to share. */
#define WEIR_SHARED static __attribute__((noinline, unused))

/* WEIR_UNROLL goes before a loop whose count is a constant once it is inlined; WEIR_ROLLED, one to leave alone. */
#ifdef __clang__
#pragma clang diagnostic ignored "-Wpass-failed"
#define WEIR_UNROLL _Pragma("clang loop unroll(full)")
#define WEIR_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable)")
#else
#define WEIR_UNROLL _Pragma("GCC unroll 128")
#define WEIR_ROLLED _Pragma("GCC unroll 1")
#endif

/* The instruction set in which a vector is one register, if there is one. */
#if defined(__AVX512F__) && WEIR_LANES == 16
#define WEIR_AVX512
#elif defined(__AVX__) && WEIR_LANES <= 8
#define WEIR_AVX
#elif defined(__SSE2__) && WEIR_LANES == 4
#define WEIR_SSE
#elif defined(__aarch64__) && WEIR_LANES == 4
#define WEIR_NEON
#endif

#define WEIR_VECTOR(lanes, bytes) __attribute__((vector_size((lanes) * (bytes)), aligned(WEIR_LANES * 4), may_alias))
typedef int32_t weir_vi WEIR_VECTOR(WEIR_LANES, 4); /* also a mask, with 0 or -1 in each lane */
typedef uint32_t weir_vu WEIR_VECTOR(WEIR_LANES, 4);
typedef float weir_vf WEIR_VECTOR(WEIR_LANES, 4);
typedef double weir_vd WEIR_VECTOR(WEIR_LANES, 8);

/* gcc compares and shuffles a vector that is wider than a register a lane at a time, so doubles go by halves. */
typedef double weir_half WEIR_VECTOR(WEIR_LANES / 2, 8);
typedef int64_t weir_half_mask WEIR_VECTOR(WEIR_LANES / 2, 8);
typedef union {
    weir_vd whole;
    weir_half half[2];
} weir_halves;

/* The list f(0, a), f(1, a)... with an entry for each lane, or for each lane of a half. */
#define WEIR_EACH_2(f, a) f(0, a), f(1, a)
#define WEIR_EACH_4(f, a) WEIR_EACH_2(f, a), f(2, a), f(3, a)
#define WEIR_EACH_8(f, a) WEIR_EACH_4(f, a), f(4, a), f(5, a), f(6, a), f(7, a)
#define WEIR_EACH_16(f, a)                                                                                             \
    WEIR_EACH_8(f, a), f(8, a), f(9, a), f(10, a), f(11, a), f(12, a), f(13, a), f(14, a), f(15, a)
#if WEIR_LANES == 16
#define WEIR_EACH_LANE WEIR_EACH_16
#define WEIR_EACH_HALF_LANE WEIR_EACH_8
#elif WEIR_LANES == 8
#define WEIR_EACH_LANE WEIR_EACH_8
#define WEIR_EACH_HALF_LANE WEIR_EACH_4
#else
#define WEIR_EACH_LANE WEIR_EACH_4
#define WEIR_EACH_HALF_LANE WEIR_EACH_2
#endif

/* Lane i of the result is lane f(i, a) of x and y laid end to end. The macros below are choices of f. */
#define WEIR_SHUFFLE(x, y, f, a) __builtin_shufflevector(x, y, WEIR_EACH_LANE(f, a))
#define WEIR_SAME(i, a) (a)
#define WEIR_UP_FROM(i, first) ((first) + (i))
#define WEIR_FLIP(i, bits) ((i) ^ (bits))
#define WEIR_UNZIP(i, odd) (2 * (i) + (odd))
#define WEIR_ZIP(i, high) ((i) / 2 + (i) % 2 * WEIR_LANES + (high) * (WEIR_LANES / 2))
/* The even cells, where y starts with the last cell of x. */
#define WEIR_UNZIP_OVERLAPPED(i, lanes) (2 * (i) + (2 * (i) >= (lanes)))

#define WEIR_LANE_NUMBERS weir_lane_numbers()
WEIR_INLINE weir_vi weir_lane_numbers(void) {
    const weir_vi numbers = {WEIR_EACH_LANE(WEIR_UP_FROM, 0)};
    return numbers;
}

WEIR_INLINE size_t weir_least(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Keeps a value in a register, where the compiler would load it again for each use or merge it into a shuffle. */
WEIR_INLINE weir_vf weir_hold(weir_vf value) {
#if defined(WEIR_AVX512)
    __asm__("" : "+v"(value));
#elif defined(WEIR_AVX) || defined(WEIR_SSE)
    __asm__("" : "+x"(value));
#elif defined(WEIR_NEON)
    __asm__("" : "+w"(value));
#endif
    return value;
}

/* The same, and each such value is finished before the next: compilers interleave long sums until they spill. */
WEIR_INLINE weir_vf weir_finish(weir_vf value) {
#if defined(WEIR_AVX512)
    __asm__ volatile("" : "+v"(value));
#elif defined(WEIR_AVX) || defined(WEIR_SSE)
    __asm__ volatile("" : "+x"(value));
#elif defined(WEIR_NEON)
    __asm__ volatile("" : "+w"(value));
#endif
    return value;
}

/* ---- Splats, loads and stores ---- */

#define WEIR_DEFINE_MOVES(S, T)                                                                                        \
    typedef weir_v##S weir_unaligned_##S __attribute__((aligned(4), may_alias));                                       \
    typedef T weir_cell_##S;                                                                                           \
    WEIR_INLINE weir_v##S weir_splat_##S(T value) {                                                                    \
        const weir_v##S all = {WEIR_EACH_LANE(WEIR_SAME, value)};                                                      \
        return all;                                                                                                    \
    }                                                                                                                  \
    WEIR_INLINE weir_v##S weir_load_##S(const weir_cell_##S *from) {                                                   \
        return *(const weir_unaligned_##S *)from;                                                                      \
    }                                                                                                                  \
    WEIR_INLINE void weir_store_##S(weir_cell_##S *to, weir_v##S value) {                                              \
        *(weir_unaligned_##S *)to = value;                                                                             \
    }
WEIR_DEFINE_MOVES(i, int32_t)
WEIR_DEFINE_MOVES(f, float)
WEIR_DEFINE_MOVES(d, double)

WEIR_INLINE weir_half weir_half_of(weir_vd value, int high) {
    const weir_halves parts = {value};
    return parts.half[high];
}

WEIR_INLINE weir_vd weir_join_halves(weir_half low, weir_half high) {
    weir_halves parts;
    parts.half[0] = low;
    parts.half[1] = high;
    return parts.whole;
}

WEIR_INLINE weir_vi weir_reverse_i(weir_vi value) {
    return WEIR_SHUFFLE(value, value, WEIR_FLIP, WEIR_LANES - 1);
}

WEIR_INLINE weir_vf weir_reverse_f(weir_vf value) {
    return WEIR_SHUFFLE(value, value, WEIR_FLIP, WEIR_LANES - 1);
}

WEIR_INLINE weir_vd weir_reverse_d(weir_vd value) {
    const weir_half low = weir_half_of(value, 0), high = weir_half_of(value, 1);
    return weir_join_halves(__builtin_shufflevector(high, high, WEIR_EACH_HALF_LANE(WEIR_FLIP, WEIR_LANES / 2 - 1)),
                            __builtin_shufflevector(low, low, WEIR_EACH_HALF_LANE(WEIR_FLIP, WEIR_LANES / 2 - 1)));
}

WEIR_INLINE weir_vi weir_load_even_i(const int32_t *from) {
    return WEIR_SHUFFLE(weir_load_i(from), weir_load_i(from + WEIR_LANES - 1), WEIR_UNZIP_OVERLAPPED, WEIR_LANES);
}

WEIR_INLINE weir_vf weir_load_even_f(const float *from) {
    return (weir_vf)weir_load_even_i((const int32_t *)from);
}

WEIR_INLINE weir_half weir_load_even_half(const double *from) {
    const weir_half x = (weir_half)weir_load_i((const int32_t *)from);
    const weir_half y = (weir_half)weir_load_i((const int32_t *)(from + WEIR_LANES / 2 - 1));
    return __builtin_shufflevector(x, y, WEIR_EACH_HALF_LANE(WEIR_UNZIP_OVERLAPPED, WEIR_LANES / 2));
}

WEIR_INLINE weir_vd weir_load_even_d(const double *from) {
    return weir_join_halves(weir_load_even_half(from), weir_load_even_half(from + WEIR_LANES));
}

/* These take a constant stride, and touch nothing beyond the first and last cells. A store with a stride of 2 goes a
 * lane at a time, since blending it into memory would stall on the store that fills the other cells. */
#define WEIR_STRIDED_CELL(i, from) (from)[(ptrdiff_t)(i) * stride]
#define WEIR_DEFINE_STRIDED(S)                                                                                         \
    WEIR_INLINE weir_v##S weir_load_strided_##S(const weir_cell_##S *from, int stride) {                               \
        if (stride == 1)                                                                                               \
            return weir_load_##S(from);                                                                                \
        if (stride == -1)                                                                                              \
            return weir_reverse_##S(weir_load_##S(from - (WEIR_LANES - 1)));                                           \
        if (stride == 2)                                                                                               \
            return weir_load_even_##S(from);                                                                           \
        const weir_v##S cells = {WEIR_EACH_LANE(WEIR_STRIDED_CELL, from)};                                             \
        return cells;                                                                                                  \
    }                                                                                                                  \
    WEIR_INLINE void weir_store_strided_##S(weir_cell_##S *to, int stride, weir_v##S value) {                          \
        if (stride == 1) {                                                                                             \
            weir_store_##S(to, value);                                                                                 \
        } else if (stride == -1) {                                                                                     \
            weir_store_##S(to - (WEIR_LANES - 1), weir_reverse_##S(value));                                            \
        } else {                                                                                                       \
            WEIR_UNROLL                                                                                                \
            for (int lane = 0; lane < WEIR_LANES; lane++)                                                              \
                WEIR_STRIDED_CELL(lane, to) = value[lane];                                                             \
        }                                                                                                              \
    }
WEIR_DEFINE_STRIDED(i)
WEIR_DEFINE_STRIDED(f)
WEIR_DEFINE_STRIDED(d)

/* ---- Masks ---- */

WEIR_INLINE weir_vi weir_select_i(weir_vi mask, weir_vi yes, weir_vi no) {
    return (mask & yes) | (~mask & no);
}

WEIR_INLINE weir_vf weir_select_f(weir_vi mask, weir_vf yes, weir_vf no) {
    return (weir_vf)weir_select_i(mask, (weir_vi)yes, (weir_vi)no);
}

#define WEIR_TWICE(i, first) ((first) + (i) / 2)
WEIR_INLINE weir_vd weir_select_d(weir_vi mask, weir_vd yes, weir_vd no) {
    const weir_vi low = WEIR_SHUFFLE(mask, mask, WEIR_TWICE, 0);
    const weir_vi high = WEIR_SHUFFLE(mask, mask, WEIR_TWICE, WEIR_LANES / 2);
    return weir_join_halves(
        (weir_half)weir_select_i(low, (weir_vi)weir_half_of(yes, 0), (weir_vi)weir_half_of(no, 0)),
        (weir_half)weir_select_i(high, (weir_vi)weir_half_of(yes, 1), (weir_vi)weir_half_of(no, 1)));
}

/* Comparisons of doubles, which give an ordinary mask. */
#define WEIR_DEFINE_COMPARISON(name, relation)                                                                         \
    WEIR_INLINE weir_vi name(weir_vd a, weir_vd b) {                                                                   \
        return WEIR_SHUFFLE((weir_vi)(weir_half_of(a, 0) relation weir_half_of(b, 0)),                                 \
                            (weir_vi)(weir_half_of(a, 1) relation weir_half_of(b, 1)), WEIR_UNZIP, 0);                 \
    }
WEIR_DEFINE_COMPARISON(weir_less_d, <)
WEIR_DEFINE_COMPARISON(weir_less_equal_d, <=)
WEIR_DEFINE_COMPARISON(weir_equal_d, ==)

/* Leaves in every lane of `value` the combination of all its lanes. A step too wide for the vector is skipped. */
#define WEIR_FOLD_STEP(value, combine, step)                                                                           \
    if ((step) < WEIR_LANES)                                                                                           \
    (value) = (value)combine WEIR_SHUFFLE(value, value, WEIR_FLIP, (step) % WEIR_LANES)
#define WEIR_FOLD(value, combine)                                                                                      \
    WEIR_FOLD_STEP(value, combine, 8);                                                                                 \
    WEIR_FOLD_STEP(value, combine, 4);                                                                                 \
    WEIR_FOLD_STEP(value, combine, 2);                                                                                 \
    WEIR_FOLD_STEP(value, combine, 1)

#ifdef WEIR_AVX512
WEIR_INLINE unsigned short weir_mask_bits(weir_vi mask) {
    return __builtin_ia32_cmpd512_mask(mask, weir_splat_i(0), 4, 0xffff);
}
#endif

WEIR_INLINE int weir_any(weir_vi mask) {
#if defined(WEIR_AVX512)
    return weir_mask_bits(mask) != 0;
#elif defined(WEIR_AVX) && WEIR_LANES == 8
    return __builtin_ia32_movmskps256((weir_vf)mask) != 0;
#elif defined(WEIR_AVX) || defined(WEIR_SSE)
    return __builtin_ia32_movmskps((weir_vf)mask) != 0;
#else
    WEIR_FOLD(mask, |);
    return mask[0] != 0;
#endif
}

WEIR_INLINE int32_t weir_sum_i(weir_vi value) {
    weir_vu wrapping = (weir_vu)value;
    WEIR_FOLD(wrapping, +);
    return (int32_t)wrapping[0];
}

WEIR_INLINE float weir_sum_f(weir_vf value) {
    WEIR_FOLD(value, +);
    return value[0];
}

WEIR_INLINE double weir_sum_d(weir_vd value) {
    weir_half sum = weir_half_of(value, 0) + weir_half_of(value, 1);
    if (WEIR_LANES > 8)
        sum += __builtin_shufflevector(sum, sum, WEIR_EACH_HALF_LANE(WEIR_FLIP, 4 % (WEIR_LANES / 2)));
    if (WEIR_LANES > 4)
        sum += __builtin_shufflevector(sum, sum, WEIR_EACH_HALF_LANE(WEIR_FLIP, 2 % (WEIR_LANES / 2)));
    return sum[0] + sum[1];
}

/* ---- Indexing by lane ---- */

#define WEIR_INDEXED_CELL(i, table) (table)[index[i]]

/* Lane i is lane index[i] of x and y laid end to end, wrapping round. Only AVX-512 does it in one instruction. */
WEIR_INLINE weir_vi weir_permute(weir_vi x, weir_vi y, weir_vi index) {
#if !defined(__clang__)
    return __builtin_shuffle(x, y, index);
#elif defined(WEIR_AVX512)
    return __builtin_ia32_vpermi2vard512(x, index, y);
#elif defined(__AVX2__) && WEIR_LANES == 8
    return weir_select_i((index & WEIR_LANES) == 0, __builtin_ia32_permvarsi256(x, index),
                         __builtin_ia32_permvarsi256(y, index));
#else
    const weir_vi both[] = {x, y};
    index &= 2 * WEIR_LANES - 1;
    const weir_vi cells = {WEIR_EACH_LANE(WEIR_INDEXED_CELL, (const int32_t *)both)};
    return cells;
#endif
}

WEIR_INLINE weir_vi weir_gather_i(const int32_t *table, weir_vi index) {
#ifdef WEIR_AVX512
    return __builtin_ia32_gathersiv16si(weir_splat_i(0), table, index, -1, 4);
#else
    typedef int32_t weir_any_cell __attribute__((may_alias));
    const weir_vi cells = {WEIR_EACH_LANE(WEIR_INDEXED_CELL, (const weir_any_cell *)table)};
    return cells;
#endif
}

WEIR_INLINE weir_vf weir_gather_f(const float *table, weir_vi index) {
    return (weir_vf)weir_gather_i((const int32_t *)table, index);
}

WEIR_INLINE weir_vd weir_gather_d(const double *table, weir_vi index) {
    const weir_vd cells = {WEIR_EACH_LANE(WEIR_INDEXED_CELL, table)};
    return cells;
}

/* The most vectors of a table that permutes search faster than a gather does. */
#if defined(WEIR_AVX512)
#define WEIR_LOOKUP_VECTORS 16
#elif defined(__AVX2__) && WEIR_LANES == 8
#define WEIR_LOOKUP_VECTORS 4
#elif defined(WEIR_NEON) && !defined(__clang__)
#define WEIR_LOOKUP_VECTORS 2
#else
#define WEIR_LOOKUP_VECTORS 0
#endif

/* A gather from a table of constant length, which is padded to whole vectors. */
WEIR_INLINE weir_vi weir_lookup_i(const int32_t *table, int length, weir_vi index) {
    if (length > WEIR_LOOKUP_VECTORS * WEIR_LANES)
        return weir_gather_i(table, index);
    weir_vi cells = index;
    WEIR_UNROLL
    for (int first = 0; first < length; first += 2 * WEIR_LANES) {
        const int second = first + WEIR_LANES < length ? first + WEIR_LANES : first;
        const weir_vi found = weir_permute(weir_load_i(table + first), weir_load_i(table + second), index);
        cells = first == 0 ? found : weir_select_i(index >= first, found, cells);
    }
    return cells;
}

WEIR_INLINE weir_vf weir_lookup_f(const float *table, int length, weir_vi index) {
    return (weir_vf)weir_lookup_i((const int32_t *)table, length, index);
}

WEIR_INLINE weir_vd weir_lookup_d(const double *table, int length, weir_vi index) {
    if (4 * length > WEIR_LOOKUP_VECTORS * WEIR_LANES)
        return weir_gather_d(table, index);
    const int32_t *words = (const int32_t *)table;
    const weir_vi low = 2 * index, high = low + 1;
    return weir_join_halves((weir_half)weir_lookup_i(words, 2 * length, WEIR_SHUFFLE(low, high, WEIR_ZIP, 0)),
                            (weir_half)weir_lookup_i(words, 2 * length, WEIR_SHUFFLE(low, high, WEIR_ZIP, 1)));
}

/* Where lanes share an index, the last one wins. */
#define WEIR_DEFINE_SCATTER(S)                                                                                         \
    WEIR_INLINE void weir_scatter_##S(weir_cell_##S *table, weir_vi index, weir_v##S value, weir_vi mask) {            \
        for (int lane = 0; lane < WEIR_LANES; lane++)                                                                  \
            if (mask[lane])                                                                                            \
                table[index[lane]] = value[lane];                                                                      \
    }
#ifdef WEIR_AVX512
WEIR_INLINE void weir_scatter_i(int32_t *table, weir_vi index, weir_vi value, weir_vi mask) {
    __builtin_ia32_scattersiv16si(table, weir_mask_bits(mask), index, value, 4);
}

WEIR_INLINE void weir_scatter_f(float *table, weir_vi index, weir_vf value, weir_vi mask) {
    __builtin_ia32_scattersiv16sf(table, weir_mask_bits(mask), index, value, 4);
}
#else
WEIR_DEFINE_SCATTER(i)
WEIR_DEFINE_SCATTER(f)
#endif
WEIR_DEFINE_SCATTER(d)

/* ---- Functions that give the same bits as scalar code ---- */

/* Defines name_f and name_d, each on a register at a time. */
#define WEIR_DEFINE_BY_REGISTER(name, on_floats, on_doubles)                                                           \
    WEIR_INLINE weir_vf name##_f(weir_vf a) {                                                                          \
        on_floats;                                                                                                     \
        return a;                                                                                                      \
    }                                                                                                                  \
    WEIR_INLINE weir_half name##_half(weir_half a) {                                                                   \
        on_doubles;                                                                                                    \
        return a;                                                                                                      \
    }                                                                                                                  \
    WEIR_INLINE weir_vd name##_d(weir_vd a) {                                                                          \
        return weir_join_halves(name##_half(weir_half_of(a, 0)), name##_half(weir_half_of(a, 1)));                     \
    }
#define WEIR_DEFINE_BY_LANE(name, function)                                                                            \
    WEIR_DEFINE_BY_REGISTER(name, for (int lane = 0; lane < WEIR_LANES; lane++) a[lane] = function##f(a[lane]),        \
                            for (int lane = 0; lane < WEIR_LANES / 2; lane++) a[lane] = function(a[lane]))
#define WEIR_DEFINE_BY_X86(name, mnemonic, mode, registers)                                                            \
    WEIR_DEFINE_BY_REGISTER(name, __asm__(mnemonic "ps " mode "%1, %0" : "=" registers(a) : registers(a)),             \
                            __asm__(mnemonic "pd " mode "%1, %0" : "=" registers(a) : registers(a)))
#define WEIR_DEFINE_BY_NEON(name, mnemonic)                                                                            \
    WEIR_DEFINE_BY_REGISTER(name, __asm__(mnemonic " %0.4s, %1.4s" : "=w"(a) : "w"(a)),                                \
                            __asm__(mnemonic " %0.2d, %1.2d" : "=w"(a) : "w"(a)))

#if defined(WEIR_AVX512)
WEIR_DEFINE_BY_X86(weir_sqrt, "vsqrt", "", "v")
WEIR_DEFINE_BY_X86(weir_floor, "vrndscale", "$9, ", "v")
#elif defined(WEIR_AVX)
WEIR_DEFINE_BY_X86(weir_sqrt, "vsqrt", "", "x")
WEIR_DEFINE_BY_X86(weir_floor, "vround", "$9, ", "x")
#elif defined(WEIR_SSE)
WEIR_DEFINE_BY_X86(weir_sqrt, "sqrt", "", "x")
WEIR_DEFINE_BY_LANE(weir_floor, __builtin_floor)
#elif defined(WEIR_NEON)
WEIR_DEFINE_BY_NEON(weir_sqrt, "fsqrt")
WEIR_DEFINE_BY_NEON(weir_floor, "frintm")
#else
WEIR_DEFINE_BY_LANE(weir_sqrt, __builtin_sqrt)
WEIR_DEFINE_BY_LANE(weir_floor, __builtin_floor)
#endif
WEIR_DEFINE_BY_REGISTER(weir_fabs, a = (weir_vf)((weir_vi)a & INT32_MAX),
                        a = (weir_half)((weir_half_mask)a & INT64_MAX))

#if defined(WEIR_AVX512) || defined(WEIR_NEON) || (defined(WEIR_AVX) && defined(__FMA__))
#define WEIR_FUSED
#endif

/* a * b + c, rounded once if WEIR_FUSED. Compilers contract the plain expression in some loops and not in others. */
WEIR_INLINE weir_vf weir_multiply_add(weir_vf a, weir_vf b, weir_vf c) {
#if __has_builtin(__builtin_elementwise_fma) && (defined(WEIR_FUSED) || defined(__FMA__) || defined(__aarch64__))
    return __builtin_elementwise_fma(a, b, c);
#elif !defined(WEIR_FUSED)
    return a * b + c;
#elif defined(WEIR_NEON)
    __asm__("fmla %0.4s, %1.4s, %2.4s" : "+w"(c) : "w"(a), "w"(b));
    return c;
#elif WEIR_LANES == 16
    return __builtin_ia32_vfmaddps512_mask(a, b, c, -1, 4);
#elif WEIR_LANES == 8
    return __builtin_ia32_vfmaddps256(a, b, c);
#else
    return __builtin_ia32_vfmaddps(a, b, c);
#endif
}

WEIR_INLINE weir_vi weir_less_f(weir_vf a, weir_vf b) {
    return a < b;
}

WEIR_INLINE weir_vi weir_less_equal_f(weir_vf a, weir_vf b) {
    return a <= b;
}

WEIR_INLINE weir_vi weir_equal_f(weir_vf a, weir_vf b) {
    return a == b;
}

#define WEIR_DEFINE_FUNCTIONS(S)                                                                                       \
    WEIR_INLINE weir_v##S weir_min_##S(weir_v##S a, weir_v##S b) {                                                     \
        return weir_select_##S(weir_less_##S(a, b) | ~weir_equal_##S(a, a), a, b);                                     \
    }                                                                                                                  \
    WEIR_INLINE weir_v##S weir_max_##S(weir_v##S a, weir_v##S b) {                                                     \
        return weir_select_##S(weir_less_##S(b, a) | ~weir_equal_##S(a, a), a, b);                                     \
    }                                                                                                                  \
    WEIR_INLINE weir_v##S weir_ceil_##S(weir_v##S a) {                                                                 \
        return -weir_floor_##S(-a);                                                                                    \
    }                                                                                                                  \
    WEIR_INLINE weir_v##S weir_round_##S(weir_v##S a) {                                                                \
        const weir_v##S below = weir_floor_##S(a);                                                                     \
        return weir_select_##S(weir_less_equal_##S(weir_splat_##S(0.5F), a - below), below + 1, below);                \
    }                                                                                                                  \
    /* Saturates, and gives 0 for NaN. */                                                                              \
    WEIR_INLINE weir_vi weir_truncate_##S(weir_v##S a) {                                                               \
        const weir_v##S limit = weir_splat_##S(2147483648.0F);                                                         \
        const weir_v##S fitting = weir_select_##S(weir_less_##S(weir_fabs_##S(a), limit), a, weir_splat_##S(0));       \
        return __builtin_convertvector(fitting, weir_vi) | (weir_less_equal_##S(limit, a) & INT32_MAX) |               \
               (weir_less_equal_##S(a, -limit) & INT32_MIN);                                                           \
    }
WEIR_DEFINE_FUNCTIONS(f)
WEIR_DEFINE_FUNCTIONS(d)

#endif
