/* transpose.h: moves a tape to and from planes, so that each firing of a kernel has a lane.
 *
 * A column is one firing's `width` cells, and plane r holds cell r of every column. Inside, sizes count 4-byte words,
 * and `unit` is the words in a cell. There are three methods. Any CPU can load 16-byte pieces of several columns into
 * one vector and transpose within the pieces. AVX-512 can also pick freely from two vectors, which makes a network of
 * log2(width) steps cheaper. Columns of three or five cells need little more than blends. */
#ifndef WEIR_TRANSPOSE_H
#define WEIR_TRANSPOSE_H

#include "vector.h"

/* ---- By pieces: four words of each of a vector's worth of columns ---- */

typedef float weir_piece __attribute__((vector_size(16), aligned(4), may_alias));

WEIR_INLINE weir_vf weir_load_pieces(const float *from, size_t step) {
#define WEIR_PIECE(i) (*(const weir_piece *)(from + (i) * step))
#define WEIR_TWO_PIECES(i) __builtin_shufflevector(WEIR_PIECE(i), WEIR_PIECE((i) + 1), WEIR_EACH_8(WEIR_UP_FROM, 0))
#if WEIR_LANES == 16
    return WEIR_SHUFFLE(WEIR_TWO_PIECES(0), WEIR_TWO_PIECES(2), WEIR_UP_FROM, 0);
#elif WEIR_LANES == 8
    return WEIR_TWO_PIECES(0);
#else
    (void)step;
    return WEIR_PIECE(0);
#endif
}

WEIR_INLINE void weir_store_piece(float *to, weir_vf value, int piece) {
#define WEIR_PIECE_OF(i) __builtin_shufflevector(value, value, WEIR_EACH_4(WEIR_UP_FROM, 4 * (i) % WEIR_LANES))
    *(weir_piece *)to = piece == 0   ? WEIR_PIECE_OF(0)
                        : piece == 1 ? WEIR_PIECE_OF(1)
                        : piece == 2 ? WEIR_PIECE_OF(2)
                                     : WEIR_PIECE_OF(3);
}

/* Within each piece, these interleave the words, or the pairs of words, of one half of it. */
#define WEIR_ZIP_WORDS(i, high) ((i) / 4 * 4 + (i) % 4 / 2 + 2 * (high) + (i) % 2 * WEIR_LANES)
#define WEIR_ZIP_PAIRS(i, high) ((i) / 4 * 4 + (i) % 2 + 2 * (high) + (i) % 4 / 2 * WEIR_LANES)

/* Transposes, piece by piece, the 4 / unit vectors of `tile`. */
WEIR_INLINE void weir_transpose_pieces(weir_vf *tile, size_t unit) {
    const weir_vf a = tile[0], b = tile[1];
    if (unit == 2) {
        tile[0] = WEIR_SHUFFLE(a, b, WEIR_ZIP_PAIRS, 0);
        tile[1] = WEIR_SHUFFLE(a, b, WEIR_ZIP_PAIRS, 1);
        return;
    }
    const weir_vf ab_low = WEIR_SHUFFLE(a, b, WEIR_ZIP_WORDS, 0), ab_high = WEIR_SHUFFLE(a, b, WEIR_ZIP_WORDS, 1);
    const weir_vf cd_low = WEIR_SHUFFLE(tile[2], tile[3], WEIR_ZIP_WORDS, 0);
    const weir_vf cd_high = WEIR_SHUFFLE(tile[2], tile[3], WEIR_ZIP_WORDS, 1);
    tile[0] = WEIR_SHUFFLE(ab_low, cd_low, WEIR_ZIP_PAIRS, 0);
    tile[1] = WEIR_SHUFFLE(ab_low, cd_low, WEIR_ZIP_PAIRS, 1);
    tile[2] = WEIR_SHUFFLE(ab_high, cd_high, WEIR_ZIP_PAIRS, 0);
    tile[3] = WEIR_SHUFFLE(ab_high, cd_high, WEIR_ZIP_PAIRS, 1);
}

/* Each of the functions that deal or collect a tile moves the first `words` of WEIR_LANES / unit columns. */
WEIR_INLINE void weir_deal_pieces(float *planes, size_t pitch, const float *in, size_t width, size_t words,
                                  size_t unit) {
    weir_vf tile[4];
    WEIR_UNROLL
    for (size_t i = 0; i < 4 / unit; i++)
        tile[i] = weir_load_pieces(in + i * width, 4 / unit * width);
    weir_transpose_pieces(tile, unit);
    WEIR_UNROLL
    for (size_t i = 0; i < words / unit; i++)
        weir_store_f(planes + i * pitch, tile[i]);
}

/* Columns are written in order, so that each covers what a narrow one before it spilled. */
WEIR_INLINE void weir_collect_pieces(float *out, const float *planes, size_t pitch, size_t width, size_t words,
                                     size_t unit) {
    weir_vf tile[4];
    WEIR_UNROLL
    for (size_t i = 0; i < 4 / unit; i++)
        tile[i] = weir_load_f(planes + (i * unit < words ? i : 0) * pitch);
    weir_transpose_pieces(tile, unit);
    WEIR_UNROLL
    for (size_t column = 0; column < WEIR_LANES / unit; column++)
        weir_store_piece(out + column * width, tile[column % (4 / unit)], (int)(column * unit / 4));
}

/* ---- By blends ----
 *
 * When the cells in a column are odd in number, a plane's cells all fall in different lanes of the tape's vectors. So
 * blending those vectors gathers the plane, and one shuffle puts it in order. */

WEIR_INLINE int weir_suits_blends(size_t width, size_t unit) {
    return WEIR_LANES >= 8 && (width == 3 * unit || width == 5 * unit);
}

/* Takes each lane from the one of `count` vectors that the constant `choice` names. */
WEIR_INLINE weir_vi weir_blend(const weir_vf *vectors, int count, weir_vi choice) {
    weir_vi blend = (weir_vi)vectors[0];
    WEIR_UNROLL
    for (int i = 1; i < count; i++)
        blend = weir_permute(blend, (weir_vi)vectors[i], WEIR_LANE_NUMBERS + ((choice == i) & WEIR_LANES));
    return (weir_vi)weir_hold((weir_vf)blend);
}

/* Which word of the tape each word of a plane is. */
WEIR_INLINE weir_vi weir_tape_places(int plane, int count, int unit) {
    return (WEIR_LANE_NUMBERS / unit * count + plane) * unit + WEIR_LANE_NUMBERS % unit;
}

/* For each lane, which column has its cell of `plane` there. 11 * 3 and 13 * 5 are 1 modulo the lanes. */
WEIR_INLINE weir_vi weir_columns_by_lane(int plane, int count, int unit) {
    return (WEIR_LANE_NUMBERS / unit - plane) * (count == 3 ? 11 : 13) & (WEIR_LANES / unit - 1);
}

WEIR_INLINE void weir_deal_blends(float *planes, size_t pitch, const float *in, int count, int rows, int unit) {
    weir_vf tape[5];
    WEIR_UNROLL
    for (int i = 0; i < count; i++)
        tape[i] = weir_hold(weir_load_f(in + i * WEIR_LANES));
    WEIR_UNROLL
    for (int plane = 0; plane < rows; plane++) {
        const weir_vi cells = weir_columns_by_lane(plane, count, unit) * count + plane;
        const weir_vi blend = weir_blend(tape, count, cells * unit / WEIR_LANES);
        const weir_vi lanes = weir_tape_places(plane, count, unit) % WEIR_LANES;
        weir_store_f(planes + (size_t)plane * pitch, (weir_vf)weir_permute(blend, blend, lanes));
    }
}

WEIR_INLINE void weir_collect_blends(float *out, const float *planes, size_t pitch, int count, int unit) {
    weir_vf placed[5];
    WEIR_UNROLL
    for (int plane = 0; plane < count; plane++) {
        const weir_vi cells = (weir_vi)weir_load_f(planes + (size_t)plane * pitch);
        const weir_vi lanes = weir_columns_by_lane(plane, count, unit) * unit + WEIR_LANE_NUMBERS % unit;
        placed[plane] = weir_hold((weir_vf)weir_permute(cells, cells, lanes));
    }
    WEIR_UNROLL
    for (int i = 0; i < count; i++)
        weir_store_i((int32_t *)out + i * WEIR_LANES,
                     weir_blend(placed, count, (WEIR_LANE_NUMBERS + i * WEIR_LANES) / unit % count));
}

/* ---- By a network ----
 *
 * A vector holds `span` words of each of WEIR_LANES / span columns, which are `stride` apart. A step of dealing turns
 * two such vectors into two with half the span and twice the columns; a step of collecting does the reverse. */

#ifdef WEIR_AVX512
#define WEIR_TILE_WORDS 16

WEIR_INLINE int weir_network_span(size_t words) {
    return words <= 2 ? 2 : words <= 4 ? 4 : words <= 8 ? 8 : 16;
}

/* `from` has `count` vectors, in runs that each cover all the columns. */
WEIR_INLINE void weir_deal_step(weir_vi *to, const weir_vi *from, int count, int span, int stride, int unit) {
    const int half = span / 2, run = span / unit, columns = WEIR_LANES / span;
    const weir_vi column = WEIR_LANE_NUMBERS / half;
    const weir_vi index = column / columns * WEIR_LANES + column % columns * stride + WEIR_LANE_NUMBERS % half;
    WEIR_UNROLL
    for (int i = 0; i < count; i += 2) {
        const int low = i / run * run + i % run / 2;
        to[low] = weir_permute(from[i], from[i + 1], index);
        to[low + run / 2] = weir_permute(from[i], from[i + 1], index + half);
    }
}

WEIR_INLINE void weir_collect_step(weir_vi *to, const weir_vi *from, int count, int span, int stride, int unit) {
    const int half = span / 2, run = span / unit;
    const weir_vi word = WEIR_LANE_NUMBERS % stride;
    const weir_vi index = word / half * WEIR_LANES + WEIR_LANE_NUMBERS / stride * half + word % half;
    WEIR_UNROLL
    for (int i = 0; i < count; i += 2) {
        const int low = i / run * run + i % run / 2;
        to[i] = weir_permute(from[low], from[low + run / 2], index);
        to[i + 1] = weir_permute(from[low], from[low + run / 2], index + WEIR_LANES / 2);
    }
}

/* Deals into registers. Unless the tile is more than half a vector wide, `words` must be `width`. */
WEIR_INLINE void weir_deal_network(weir_vi *rows, const float *in, size_t width, size_t words, size_t unit) {
    const int span = weir_network_span(words), count = span / (int)unit;
    weir_vi stages[5][WEIR_LANES];
    WEIR_UNROLL
    for (int i = 0; i < count; i++)
        stages[0][i] = (weir_vi)weir_hold(weir_load_f(in + (size_t)(i * (WEIR_LANES / span)) * width));
    const int steps = __builtin_ctz((unsigned)count);
    WEIR_UNROLL
    for (int step = 0; step < steps; step++)
        weir_deal_step(stages[step + 1], stages[step], count, span >> step, step == 0 ? (int)words : span >> step,
                       (int)unit);
    WEIR_UNROLL
    for (size_t i = 0; i < words / unit; i++)
        rows[i] = stages[steps][i];
}

/* A square tile is its own inverse, and needs only shuffles with fixed patterns, which are quicker. */
#define WEIR_UNZIP_PIECES(i, odd) ((i) / 4 * 8 + (i) % 4 + 4 * (odd))
WEIR_INLINE void weir_transpose_square(float *to, size_t to_pitch, const float *from, size_t from_pitch, size_t unit) {
    const size_t quarter = 4 / unit;
    weir_vf stages[3][WEIR_LANES];
    WEIR_UNROLL
    for (size_t i = 0; i < 4 * quarter; i++)
        stages[0][i] = weir_hold(weir_load_f(from + i * from_pitch));
    WEIR_UNROLL
    for (size_t i = 0; i < 4 * quarter; i++) {
        const size_t step = i / (2 * quarter), low = i % (2 * quarter), first = low + low / quarter * quarter;
        const weir_vf a = stages[step][first], b = stages[step][first + quarter];
        stages[step + 1][low] = weir_hold(WEIR_SHUFFLE(a, b, WEIR_UNZIP_PIECES, 0));
        stages[step + 1][low + 2 * quarter] = weir_hold(WEIR_SHUFFLE(a, b, WEIR_UNZIP_PIECES, 1));
    }
    WEIR_UNROLL
    for (size_t i = 0; i < 4 * quarter; i++) {
        if (i % quarter == 0)
            weir_transpose_pieces(stages[2] + i, unit);
        weir_store_f(to + i * to_pitch, stages[2][i]);
    }
}

WEIR_INLINE void weir_deal_tile(float *planes, size_t pitch, const float *in, size_t width, size_t words, size_t unit) {
    if (words == WEIR_LANES) {
        weir_transpose_square(planes, pitch, in, width, unit);
        return;
    }
    weir_vi rows[WEIR_LANES];
    weir_deal_network(rows, in, width, words, unit);
    WEIR_UNROLL
    for (size_t i = 0; i < words / unit; i++)
        weir_store_f(planes + i * pitch, (weir_vf)rows[i]);
}

WEIR_INLINE void weir_collect_tile(float *out, const float *planes, size_t pitch, size_t width, size_t words,
                                   size_t unit) {
    if (words == WEIR_LANES) {
        weir_transpose_square(out, width, planes, pitch, unit);
        return;
    }
    const int span = weir_network_span(words), count = span / (int)unit, steps = __builtin_ctz((unsigned)count);
    weir_vi stages[5][WEIR_LANES];
    WEIR_UNROLL
    for (int i = 0; i < count; i++)
        stages[steps][i] = (weir_vi)weir_load_f(planes + ((size_t)i * unit < words ? (size_t)i : 0) * pitch);
    WEIR_UNROLL
    for (int step = steps - 1; step >= 0; step--)
        weir_collect_step(stages[step], stages[step + 1], count, span >> step, step == 0 ? (int)words : span >> step,
                          (int)unit);
    WEIR_UNROLL
    for (int i = 0; i < count; i++)
        weir_store_f(out + (size_t)(i * (WEIR_LANES / span)) * width, (weir_vf)stages[0][i]);
}
#else
#define WEIR_TILE_WORDS 4

WEIR_INLINE void weir_deal_tile(float *planes, size_t pitch, const float *in, size_t width, size_t words, size_t unit) {
    if (width == 2) {
        const weir_vf low = weir_load_f(in), high = weir_load_f(in + WEIR_LANES);
        weir_store_f(planes, WEIR_SHUFFLE(low, high, WEIR_UNZIP, 0));
        weir_store_f(planes + pitch, WEIR_SHUFFLE(low, high, WEIR_UNZIP, 1));
    } else {
        weir_deal_pieces(planes, pitch, in, width, words, unit);
    }
}

WEIR_INLINE void weir_collect_tile(float *out, const float *planes, size_t pitch, size_t width, size_t words,
                                   size_t unit) {
    if (width == 2) {
        const weir_vf even = weir_load_f(planes), odd = weir_load_f(planes + pitch);
        weir_store_f(out, WEIR_SHUFFLE(even, odd, WEIR_ZIP, 0));
        weir_store_f(out + WEIR_LANES, WEIR_SHUFFLE(even, odd, WEIR_ZIP, 1));
    } else {
        weir_collect_pieces(out, planes, pitch, width, words, unit);
    }
}
#endif

/* ---- Whole columns ---- */

/* These move the first `words` of a vector's worth of wide columns, in whole tiles. The last may overlap the one
 * before it. */
#define WEIR_DEFINE_WIDE(unit)                                                                                         \
    WEIR_SHARED void weir_deal_wide##unit(float *planes, size_t pitch, const float *in, size_t width, size_t words) {  \
        WEIR_ROLLED                                                                                                    \
        for (size_t next = 0; next < words; next += WEIR_TILE_WORDS) {                                                 \
            const size_t at = next + WEIR_TILE_WORDS <= words ? next : words - WEIR_TILE_WORDS;                        \
            weir_deal_tile(planes + at / (unit) * pitch, pitch, in + at, width, WEIR_TILE_WORDS, unit);                \
        }                                                                                                              \
    }                                                                                                                  \
    WEIR_SHARED void weir_collect_wide##unit(float *out, const float *planes, size_t pitch, size_t width,              \
                                             size_t words) {                                                           \
        WEIR_ROLLED                                                                                                    \
        for (size_t next = 0; next < words; next += WEIR_TILE_WORDS) {                                                 \
            const size_t at = next + WEIR_TILE_WORDS <= words ? next : words - WEIR_TILE_WORDS;                        \
            weir_collect_tile(out + at, planes + at / (unit) * pitch, pitch, width, WEIR_TILE_WORDS, unit);            \
        }                                                                                                              \
    }
WEIR_DEFINE_WIDE(1)
WEIR_DEFINE_WIDE(2)

/* How many of a wide column's first `words` go by the shared function, leaving at most four pieces. */
WEIR_INLINE size_t weir_wide_words(size_t words) {
    if (words < 16)
        return 0;
    return words % WEIR_TILE_WORDS > 8 ? words : words - words % WEIR_TILE_WORDS;
}

/* Deals WEIR_LANES / unit columns in line, all but their first `skipped` words. */
WEIR_INLINE void weir_deal_columns(float *planes, size_t pitch, const float *in, size_t width, size_t skipped,
                                   size_t words, size_t unit) {
    if (width == unit) {
        weir_store_f(planes, weir_load_f(in));
    } else if (weir_suits_blends(width, unit)) {
        weir_deal_blends(planes, pitch, in, (int)(width / unit), (int)(words / unit), (int)unit);
    } else if (width <= WEIR_TILE_WORDS && width <= 8) {
        weir_deal_tile(planes, pitch, in, width, width, unit);
    } else {
        const size_t tiled = WEIR_TILE_WORDS == 16 ? skipped + (words - skipped + 7) / 16 * 16 : skipped;
        WEIR_UNROLL
        for (size_t at = skipped; at < tiled; at += 16)
            weir_deal_tile(planes + at / unit * pitch, pitch, in + at, width, weir_least(words - at, 16), unit);
        WEIR_UNROLL
        for (size_t at = tiled; at < words; at += 4)
            weir_deal_pieces(planes + at / unit * pitch, pitch, in + at, width, weir_least(words - at, 4), unit);
    }
}

WEIR_INLINE void weir_deal(float *planes, size_t pitch, const float *in, size_t width, size_t words, size_t columns,
                           size_t unit) {
    const size_t wide = weir_wide_words(words);
    WEIR_ROLLED
    for (size_t done = 0; done < columns; done += WEIR_LANES / unit) {
        if (wide > 0)
            (unit == 1 ? weir_deal_wide1 : weir_deal_wide2)(planes, pitch, in, width, wide);
        weir_deal_columns(planes, pitch, in, width, wide, words, unit);
        planes += WEIR_LANES;
        in += WEIR_LANES / unit * width;
    }
}

WEIR_INLINE void weir_collect(float *out, const float *planes, size_t pitch, size_t width, size_t columns,
                              size_t unit) {
    const size_t wide = weir_wide_words(width);
    WEIR_ROLLED
    for (size_t done = 0; done < columns; done += WEIR_LANES / unit) {
        if (width == unit) {
            weir_store_f(out, weir_load_f(planes));
        } else if (weir_suits_blends(width, unit)) {
            weir_collect_blends(out, planes, pitch, (int)(width / unit), (int)unit);
        } else if (width <= WEIR_TILE_WORDS) {
            weir_collect_tile(out, planes, pitch, width, width, unit);
        } else {
            if (wide > 0)
                (unit == 1 ? weir_collect_wide1 : weir_collect_wide2)(out, planes, pitch, width, wide);
            WEIR_UNROLL
            for (size_t next = wide; next < width; next += 4) {
                const size_t at = next + 4 <= width ? next : width - 4;
                weir_collect_pieces(out + at, planes + at / unit * pitch, pitch, width, 4, unit);
            }
        }
        planes += WEIR_LANES;
        out += WEIR_LANES / unit * width;
    }
}

/* planes[r * pitch + c] = in[c * width + r] for r < rows and c < columns, on cells of 4 or 8 bytes. `columns` is a
 * multiple of WEIR_LANES, and the other sizes are constants. It may read WEIR_LANES cells past the end of `in`, and
 * fill planes up to the next multiple of WEIR_LANES. */
WEIR_INLINE void weir_deal4(void *planes, size_t pitch, const void *in, size_t width, size_t rows, size_t columns) {
    weir_deal((float *)planes, pitch, (const float *)in, width, rows, columns, 1);
}

WEIR_INLINE void weir_deal8(void *planes, size_t pitch, const void *in, size_t width, size_t rows, size_t columns) {
    weir_deal((float *)planes, 2 * pitch, (const float *)in, 2 * width, 2 * rows, columns, 2);
}

/* The reverse, on `width` planes. It may write WEIR_LANES cells past the end of `out`. */
WEIR_INLINE void weir_collect4(void *out, const void *planes, size_t pitch, size_t width, size_t columns) {
    weir_collect((float *)out, (const float *)planes, pitch, width, columns, 1);
}

WEIR_INLINE void weir_collect8(void *out, const void *planes, size_t pitch, size_t width, size_t columns) {
    weir_collect((float *)out, (const float *)planes, 2 * pitch, 2 * width, columns, 2);
}

#endif
