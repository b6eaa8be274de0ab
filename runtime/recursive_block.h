/* recursive_block.h: a recursive filter, a block of firings at a time.
 *
 * Over a block with inputs u, the state x moves to F x + K u and the outputs are O x + H u. Only the product with F has
 * to wait for the block before; the others are ordinary matrix products, which fill the lanes. Sizes count cells. */
#ifndef WEIR_RECURSIVE_BLOCK_H
#define WEIR_RECURSIVE_BLOCK_H

#include "fir.h"

/* How a matrix lies in vectors. Each row has `group` neighbouring lanes, which take that many columns at once and are
 * added up at the end, so that few rows still fill a vector. A band is the rows of one vector: its table holds their
 * constant terms, and then a vector for each group of columns. */
typedef struct {
    size_t group, bands;
} weir_matrix_layout;

typedef struct {
    size_t pop, peek, push, channels;
    size_t need;           /* the input that a firing's last output waits for */
    size_t firings;        /* in a block */
    size_t span;           /* a block's input, rounded up to whole groups */
    size_t states, stride; /* the state, and the same padded with zeros to whole vectors */
    size_t written_states; /* of one channel of the filter as written */
    size_t tile;           /* blocks that share each load of a coefficient */
    size_t period;         /* groups of columns between a tile's steps of the state */
    weir_matrix_layout k, oh;
    int refined; /* F's diagonals are followed by what rounding took from them, which would detune a sharp resonance */
} weir_recursive_shape;

typedef struct {
    const float *k, *oh;
    /* For each vector of the state: 1 where F has had 1 taken off its diagonal, since a slow pole would otherwise lose
     * its digits in rounding; then F's diagonals if the state is one vector, and its columns if it is more. */
    const float *f;
    const float *initial;
    const int32_t *needs;   /* the input that each output item of a firing waits for; NULL if they all wait alike */
    const int32_t *sources; /* see weir_is_spoilt */
} weir_recursive_tables;

enum { WEIR_MOST_TILE = 8, WEIR_PARTIAL_SUMS = 4 };

WEIR_INLINE size_t weir_groups(weir_matrix_layout layout, size_t cells) {
    return (cells + layout.group - 1) / layout.group;
}

WEIR_INLINE size_t weir_band_cells(weir_matrix_layout layout, size_t channels) {
    return WEIR_LANES / layout.group * channels;
}

WEIR_INLINE const float *weir_k_band(weir_recursive_shape shape, const float *k, size_t band) {
    return k + band * (1 + shape.span / shape.k.group) * WEIR_LANES;
}

WEIR_INLINE const float *weir_oh_band(weir_recursive_shape shape, const float *oh, size_t band) {
    return oh + band * (1 + weir_groups(shape.oh, shape.states) + shape.span / shape.oh.group) * WEIR_LANES;
}

WEIR_INLINE weir_vi weir_is_finite(weir_vf value) {
    return ((weir_vi)value & 0x7f800000) != 0x7f800000;
}

/* ---- From one block's state to the next ---- */

/* A vector of K u. Nothing was stored in its padding. */
WEIR_INLINE weir_vf weir_load_drive(weir_recursive_shape shape, const float *drive, size_t first) {
    return (weir_vf)((weir_vi)weir_load_f(drive + first) & (WEIR_LANE_NUMBERS + (int)first < (int)shape.states));
}

WEIR_INLINE weir_vf weir_turn_state(weir_recursive_shape shape, weir_vf state, size_t diagonal) {
    const weir_vi lanes = (WEIR_LANE_NUMBERS + (int)(diagonal * shape.channels)) % (int)shape.states;
    return diagonal == 0 ? state : (weir_vf)weir_permute((weir_vi)state, (weir_vi)state, lanes);
}

/* A state of one vector stays in its register, and is rotated to meet each diagonal of F. */
WEIR_INLINE weir_vf weir_advance_short(weir_recursive_shape shape, const float *f, weir_vf state, float *next) {
    const size_t order = shape.states / shape.channels, parts = order <= 2 ? 1 : order <= 4 ? 2 : WEIR_PARTIAL_SUMS;
    const size_t residues = shape.refined ? order : 0;
    weir_vf sums[WEIR_PARTIAL_SUMS] = {weir_load_drive(shape, next, 0)};
    WEIR_UNROLL
    for (size_t i = 0; i < residues; i++)
        sums[0] =
            weir_multiply_add(weir_load_f(f + (1 + order + i) * WEIR_LANES), weir_turn_state(shape, state, i), sums[0]);
    WEIR_UNROLL
    for (size_t i = 0; i < order; i++)
        sums[i % parts] =
            weir_multiply_add(weir_load_f(f + (1 + i) * WEIR_LANES), weir_turn_state(shape, state, i), sums[i % parts]);
    const weir_vf kept = (weir_vf)((weir_vi)state & (weir_load_f(f) != 0));
    if (parts > 1)
        sums[0] += sums[1];
    if (parts > 2)
        sums[0] += sums[2] + sums[3];
    state = kept + sums[0];
    weir_store_f(next, state);
    return state;
}

WEIR_INLINE void weir_advance_long(weir_recursive_shape shape, const float *f, const float *state, float *next) {
    WEIR_ROLLED
    for (size_t first = 0; first < shape.stride; first += WEIR_LANES) {
        const weir_vf kept = (weir_vf)((weir_vi)weir_load_f(state + first) & (weir_load_f(f) != 0));
        weir_vf sums[WEIR_PARTIAL_SUMS] = {weir_load_drive(shape, next, first)};
        f += WEIR_LANES;
        WEIR_ROLLED
        for (size_t cell = 0; cell < shape.states; cell += WEIR_PARTIAL_SUMS * shape.channels) {
            WEIR_UNROLL
            for (size_t i = 0; i < WEIR_PARTIAL_SUMS; i++, f += WEIR_LANES)
                sums[i] = weir_multiply_add(weir_load_f(f),
                                            weir_repeat(state + cell + i * shape.channels, shape.channels), sums[i]);
        }
        weir_store_f(next + first, kept + ((sums[0] + sums[1]) + (sums[2] + sums[3])));
    }
}

WEIR_INLINE void weir_copy_state(weir_recursive_shape shape, float *to, const float *from) {
    for (size_t first = 0; first < shape.stride; first += WEIR_LANES)
        weir_store_f(to + first, weir_load_f(from + first));
}

/* A state, and after it K u for some blocks, each of which is to become the state after its block. */
typedef struct {
    const float *f;
    float *state, *last;
    weir_vf head; /* the state, if it is one vector */
    size_t wait;  /* groups of columns to multiply before the next step */
} weir_chain;

WEIR_INLINE void weir_advance(weir_recursive_shape shape, weir_chain *chain) {
    if (shape.stride == WEIR_LANES)
        chain->head = weir_advance_short(shape, chain->f, chain->head, chain->state + shape.stride);
    else
        weir_advance_long(shape, chain->f, chain->state, chain->state + shape.stride);
    chain->state += shape.stride;
}

/* Each step waits for the last, and a core cannot look far enough past several of them to find other work. So they are
 * spread out among the products. */
WEIR_INLINE void weir_tick(weir_recursive_shape shape, weir_chain *chain) {
    if (--chain->wait > 0)
        return;
    weir_advance(shape, chain);
    chain->wait = chain->state == chain->last ? SIZE_MAX : shape.period;
}

/* ---- Products ---- */

/* Adds a band's product with each of `count` columns of cells, which are `pitch` apart. `chain` may be NULL. */
WEIR_INLINE void weir_add_products(weir_recursive_shape shape, weir_chain *chain, weir_vf *sums, size_t count,
                                   const float *table, const float *cells, size_t pitch, size_t group, size_t groups) {
    WEIR_ROLLED
    for (const float *end = cells + groups * group; cells != end; cells += group, table += WEIR_LANES) {
        const weir_vf weights = weir_hold(weir_load_f(table));
        WEIR_UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = weir_multiply_add(weights, weir_repeat(cells + i * pitch, group), sums[i]);
        if (chain && count > 1)
            weir_tick(shape, chain);
    }
}

#define WEIR_FOLD_GROUP(step)                                                                                          \
    if ((step) >= channels && (step) < layout.group)                                                                   \
    sum += WEIR_SHUFFLE(sum, sum, WEIR_FLIP, (step) % WEIR_LANES)

/* Adds up the lanes of each row, and stores the rows side by side. */
WEIR_INLINE void weir_store_band(float *to, weir_vf sum, weir_matrix_layout layout, size_t channels) {
    WEIR_FOLD_GROUP(8);
    WEIR_FOLD_GROUP(4);
    WEIR_FOLD_GROUP(2);
    WEIR_FOLD_GROUP(1);
    if (layout.group > channels) {
        const weir_vi lanes = WEIR_LANE_NUMBERS / (int)channels * (int)layout.group + WEIR_LANE_NUMBERS % (int)channels;
        sum = (weir_vf)weir_permute((weir_vi)sum, (weir_vi)sum, lanes & (WEIR_LANES - 1));
    }
    __builtin_memcpy(to, &sum, weir_band_cells(layout, channels) * sizeof(float));
}

/* ---- Whole blocks ---- */

/* Stores K u for `count` blocks. */
WEIR_INLINE void weir_drive_tile(weir_recursive_shape shape, weir_chain *chain, const float *k, const float *in,
                                 float *drives, size_t count) {
    WEIR_ROLLED
    for (size_t band = 0; band < shape.k.bands; band++) {
        const float *table = weir_k_band(shape, k, band);
        weir_vf sums[WEIR_MOST_TILE];
        WEIR_UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = weir_load_f(table);
        weir_add_products(shape, chain, sums, count, table + WEIR_LANES, in, shape.firings * shape.pop, shape.k.group,
                          shape.span / shape.k.group);
        WEIR_UNROLL
        for (size_t i = 0; i < count; i++)
            weir_store_band(drives + i * shape.stride + band * weir_band_cells(shape.k, shape.channels), sums[i],
                            shape.k, shape.channels);
    }
}

/* The last band goes first, because it may spill into the next block. Adding 0 keeps the sign of a zero from depending
 * on later inputs, whose weights are 0. */
WEIR_INLINE void weir_output_tile(weir_recursive_shape shape, weir_chain *chain, const float *oh, const float *states,
                                  const float *in, float *out, size_t count) {
    const size_t cells = weir_band_cells(shape.oh, shape.channels), state_groups = weir_groups(shape.oh, shape.states);
    WEIR_ROLLED
    for (size_t band = shape.oh.bands; band-- > 0;) {
        const size_t last_firing = weir_least(((band + 1) * cells - 1) / shape.push, shape.firings - 1);
        const float *table = weir_oh_band(shape, oh, band);
        weir_vf sums[WEIR_MOST_TILE];
        WEIR_UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = weir_load_f(table);
        weir_add_products(shape, chain, sums, count, table + WEIR_LANES, states, shape.stride, shape.oh.group,
                          state_groups);
        weir_add_products(shape, chain, sums, count, table + (1 + state_groups) * WEIR_LANES, in,
                          shape.firings * shape.pop, shape.oh.group,
                          weir_groups(shape.oh, last_firing * shape.pop + shape.need));
        WEIR_UNROLL
        for (size_t i = 0; i < count; i++)
            weir_store_band(out + i * shape.firings * shape.push + band * cells, sums[i] + 0.0F, shape.oh,
                            shape.channels);
    }
}

/* The firing at which a tile starts. The second goes back over `overlap` blocks of the first. */
WEIR_INLINE size_t weir_tile_start(weir_recursive_shape shape, size_t tile, size_t count, size_t overlap) {
    return (tile * count - (tile > 0 ? overlap : 0)) * shape.firings;
}

/* Runs at least `count` blocks in tiles of that many, as a pipeline: K u for one tile, the states for the tile before,
 * and the outputs for the one before that. */
WEIR_INLINE void weir_run_tiles(weir_recursive_shape shape, weir_recursive_tables tables, float *state, float *scratch,
                                const float *in, float *out, size_t blocks, size_t count) {
    const size_t tiles = (blocks + count - 1) / count, overlap = tiles * count - blocks;
    const size_t buffer = (count + 1) * shape.stride;
    float *driven = scratch, *advancing = scratch + buffer, *known = scratch + 2 * buffer;
    weir_chain chain = {tables.f, state, state, weir_load_f(state), SIZE_MAX};
    WEIR_ROLLED
    for (size_t tile = 0; tile < tiles + 2; tile++) {
        chain.wait = SIZE_MAX;
        if (tile > 0 && tile <= tiles) {
            if (tile == 2 && overlap > 0) {
                chain.state -= overlap * shape.stride;
                chain.head = weir_load_f(chain.state);
            }
            weir_copy_state(shape, advancing, chain.state);
            chain = (weir_chain){tables.f, advancing, advancing + count * shape.stride, chain.head, 1};
        }
        if (tile < tiles)
            weir_drive_tile(shape, &chain, tables.k, in + weir_tile_start(shape, tile, count, overlap) * shape.pop,
                            driven + shape.stride, count);
        if (tile > 1) {
            const size_t start = weir_tile_start(shape, tile - 2, count, overlap);
            weir_output_tile(shape, &chain, tables.oh, known, in + start * shape.pop, out + start * shape.push, count);
        }
        WEIR_ROLLED
        while (chain.state != chain.last)
            weir_advance(shape, &chain);
        float *const spent = known;
        known = advancing;
        advancing = driven;
        driven = spent;
    }
    weir_copy_state(shape, state, chain.state);
}

/* Returns 0, and leaves the state alone, if the input is not all finite. Every cell that is read is multiplied into the
 * state, if only by 0, so it is enough to look there at the end. */
WEIR_INLINE int weir_run_blocks(weir_recursive_shape shape, weir_recursive_tables tables, float *state, float *scratch,
                                const float *in, float *out, size_t blocks) {
    /* A block on its own costs about a third of a tile. */
    const size_t alone = blocks < shape.tile || 3 * (blocks % shape.tile) < shape.tile ? blocks % shape.tile : 0;
    const size_t done = (blocks - alone) * shape.firings;
    float *const trial = scratch;
    scratch += shape.stride;
    weir_copy_state(shape, trial, state);
    if (blocks > alone)
        weir_run_tiles(shape, tables, trial, scratch, in, out, blocks - alone, shape.tile);
    if (alone > 0)
        weir_run_tiles(shape, tables, trial, scratch, in + done * shape.pop, out + done * shape.push, alone, 1);
    if (weir_any(~weir_is_finite(weir_load_f(trial))))
        return 0;
    weir_copy_state(shape, state, trial);
    return 1;
}

#endif
