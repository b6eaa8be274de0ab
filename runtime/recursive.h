/* recursive.h: runs a recursive filter on calls of any size.
 *
 * Blocks start at fixed places in the stream. One that a call holds only part of keeps its sums in the state, and takes
 * its input as it comes, in the same order as a whole block does. So no output waits, and its bits do not depend on how
 * the input arrives.
 *
 * A matrix product would spread a NaN or an infinity everywhere. Such an input therefore goes in as 0, which is right
 * for every output that does not depend on it, and the others are found by following it through the filter as
 * written. */
#ifndef WEIR_RECURSIVE_H
#define WEIR_RECURSIVE_H

#include "recursive_block.h"

/* Counts are from the start of the block. They are volatile because gcc would load two at once, which stalls when they
 * have just been stored singly. */
typedef struct {
    volatile uint32_t fed, given, fired; /* input cells in the sums, output cells pushed, and firings popped */
    uint8_t wary;                        /* some of the state or of the block's input is not finite */
} weir_recursive_progress;

/* The parts of the routine's state, in the order in which they lie. */
typedef struct {
    float *state, *k_sums, *oh_sums;
    weir_recursive_progress *progress;
    uint8_t *spoilt; /* for each cell of the state as written; and as much again to work in */
} weir_recursive_memory;

WEIR_INLINE weir_recursive_memory weir_recursive_memory_at(void *state, weir_recursive_shape shape) {
    weir_recursive_memory memory;
    memory.state = (float *)state;
    memory.k_sums = memory.state + shape.stride;
    memory.oh_sums = memory.k_sums + shape.k.bands * WEIR_LANES;
    memory.progress = (weir_recursive_progress *)(memory.oh_sums + shape.oh.bands * WEIR_LANES);
    memory.spoilt = (uint8_t *)(memory.progress + 1);
    return memory;
}

/* ---- Inputs that are not finite ---- */

/* Rows are the states and then the outputs of one channel, as written. Row r depends on the columns that are listed
 * from sources[sources[r]] up to sources[sources[r + 1]], and those are the states and then the inputs. */
WEIR_INLINE int weir_is_spoilt(const int32_t *sources, size_t states, size_t channels, const uint8_t *spoilt,
                               const float *in, size_t cell) {
    const size_t row = cell / channels;
    for (int32_t i = sources[row]; i < sources[row + 1]; i++) {
        const size_t source = (size_t)sources[i] * channels + cell % channels;
        if (source < states ? spoilt[source] : !__builtin_isfinite(in[source - states]))
            return 1;
    }
    return 0;
}

/* Puts NaN in those of a firing's outputs from `first` to `end` that as written are not finite. `out` is the first. */
WEIR_SHARED void weir_spoil_outputs(const int32_t *sources, size_t states, size_t channels, const uint8_t *spoilt,
                                    const float *in, float *out, size_t first, size_t end) {
    for (size_t cell = first; cell < end; cell++)
        if (weir_is_spoilt(sources, states, channels, spoilt, in, states + cell))
            out[cell - first] = __builtin_nanf("");
}

/* Follows a firing, and returns whether any state is left spoilt. */
WEIR_SHARED int weir_spoil_states(const int32_t *sources, size_t states, size_t channels, uint8_t *spoilt,
                                  const float *in) {
    int any = 0;
    for (size_t cell = 0; cell < states; cell++)
        any |= spoilt[states + cell] = (uint8_t)weir_is_spoilt(sources, states, channels, spoilt, in, cell);
    __builtin_memcpy(spoilt, spoilt + states, states);
    return any;
}

/* Follows the block from its progress so far up to `given` and `fired`. `in` and `out` are where it stands. */
WEIR_INLINE void weir_follow_spoilt(weir_recursive_shape shape, const int32_t *sources, weir_recursive_memory memory,
                                    const float *in, float *out, size_t given, size_t fired) {
    const size_t states = shape.written_states * shape.channels;
    weir_recursive_progress *progress = memory.progress;
    size_t cell = progress->given;
    WEIR_ROLLED
    for (size_t firing = progress->fired; firing < fired || cell < given; firing++, in += shape.pop) {
        const size_t start = firing * shape.push, end = weir_least(given, start + shape.push);
        weir_spoil_outputs(sources, states, shape.channels, memory.spoilt, in, out + (cell - progress->given),
                           cell - start, end - start);
        cell = end;
        if (firing < fired && !weir_spoil_states(sources, states, shape.channels, memory.spoilt, in))
            progress->wary = firing + 1 < shape.firings;
        if (firing >= fired)
            break;
    }
}

/* ---- Part of a block ---- */

WEIR_INLINE void weir_open_sums(weir_recursive_shape shape, weir_recursive_tables tables,
                                weir_recursive_memory memory) {
    WEIR_ROLLED
    for (size_t band = 0; band < shape.k.bands; band++)
        weir_store_f(memory.k_sums + band * WEIR_LANES, weir_load_f(weir_k_band(shape, tables.k, band)));
    WEIR_ROLLED
    for (size_t band = 0; band < shape.oh.bands; band++) {
        const float *table = weir_oh_band(shape, tables.oh, band);
        weir_vf sum = weir_load_f(table);
        weir_add_products(shape, NULL, &sum, 1, table + WEIR_LANES, memory.state, 0, shape.oh.group,
                          weir_groups(shape.oh, shape.states));
        weir_store_f(memory.oh_sums + band * WEIR_LANES, sum);
    }
}

/* Adds the columns from `cell` to `end` to a band's sum. `in` is the first. Returns the lanes that stayed finite. */
WEIR_INLINE weir_vi weir_feed_band(float *sums, const float *table, size_t group, size_t channels, const float *in,
                                   size_t cell, size_t end) {
    weir_vf sum = weir_load_f(sums);
    weir_vi all_finite = weir_splat_i(-1);
    WEIR_ROLLED
    while (cell < end) {
        const int whole = cell % group == 0 && (group == channels || cell + group <= end);
        const weir_vi own = (WEIR_LANE_NUMBERS & (int)(group - channels)) == (int)(cell % group);
        const weir_vf cells = whole ? weir_repeat(in, group) : (weir_vf)((weir_vi)weir_repeat(in, channels) & own);
        const weir_vi finite = weir_is_finite(cells);
        sum =
            weir_multiply_add(weir_load_f(table + cell / group * WEIR_LANES), (weir_vf)((weir_vi)cells & finite), sum);
        all_finite &= finite;
        in += whole ? group : channels;
        cell += whole ? group : channels;
    }
    weir_store_f(sums, sum);
    return all_finite;
}

/* Takes in the block's input up to `end`. `in` is the first cell that is new. */
WEIR_INLINE void weir_feed(weir_recursive_shape shape, weir_recursive_tables tables, weir_recursive_memory memory,
                           const float *in, size_t end) {
    const size_t fed = memory.progress->fed, h_start = (1 + weir_groups(shape.oh, shape.states)) * WEIR_LANES;
    if (fed == 0)
        weir_open_sums(shape, tables, memory);
    weir_vi finite = weir_splat_i(-1);
    WEIR_ROLLED
    for (size_t band = 0; band < shape.k.bands; band++)
        finite = weir_feed_band(memory.k_sums + band * WEIR_LANES, weir_k_band(shape, tables.k, band) + WEIR_LANES,
                                shape.k.group, shape.channels, in, fed, end);
    WEIR_ROLLED
    for (size_t band = 0; band < shape.oh.bands; band++)
        weir_feed_band(memory.oh_sums + band * WEIR_LANES, weir_oh_band(shape, tables.oh, band) + h_start,
                       shape.oh.group, shape.channels, in, fed, end);
    if (weir_any(~finite))
        memory.progress->wary = 1;
    memory.progress->fed = (uint32_t)end;
}

/* Pushes the block's outputs from `cell` to `end`. */
WEIR_INLINE void weir_give(weir_recursive_shape shape, const float *sums, float *scratch, float *out, size_t cell,
                           size_t end) {
    if (shape.oh.group > shape.channels) {
        const size_t cells = weir_band_cells(shape.oh, shape.channels);
        WEIR_ROLLED
        for (size_t band = cell / cells; band * cells < end; band++)
            weir_store_band(scratch + band * cells, weir_load_f(sums + band * WEIR_LANES), shape.oh, shape.channels);
        sums = scratch;
    }
    WEIR_ROLLED
    for (; cell < end; cell++)
        *out++ = sums[cell] + 0.0F;
}

WEIR_INLINE void weir_close_sums(weir_recursive_shape shape, const float *f, weir_recursive_memory memory,
                                 float *scratch) {
    weir_copy_state(shape, scratch, memory.state);
    WEIR_ROLLED
    for (size_t band = 0; band < shape.k.bands; band++)
        weir_store_band(scratch + shape.stride + band * weir_band_cells(shape.k, shape.channels),
                        weir_load_f(memory.k_sums + band * WEIR_LANES), shape.k, shape.channels);
    weir_chain chain = {f, scratch, scratch + shape.stride, weir_load_f(memory.state), 0};
    weir_advance(shape, &chain);
    weir_copy_state(shape, memory.state, scratch + shape.stride);
    memory.progress->fed = 0;
    memory.progress->given = 0;
    memory.progress->fired = 0;
}

WEIR_INLINE size_t weir_windows_in(size_t cells, size_t width, size_t step) {
    return cells < width ? 0 : (cells - width) / step + 1;
}

/* The outputs of a block that its first `cells` of input allow. */
WEIR_INLINE size_t weir_outputs_due(weir_recursive_shape shape, const int32_t *needs, size_t cells) {
    const size_t firings = weir_least(weir_windows_in(cells, shape.need, shape.pop), shape.firings);
    size_t items = 0;
    if (needs && firings < shape.firings && cells >= firings * shape.pop)
        items = weir_fir_count_ready(needs, shape.push / shape.channels, cells - firings * shape.pop);
    return firings * shape.push + items * shape.channels;
}

/* Goes as far through one block as the input and the room allow, and returns whether that was all of it. */
WEIR_INLINE int weir_run_part(weir_block *block, weir_recursive_shape shape, weir_recursive_tables tables,
                              weir_recursive_memory memory) {
    weir_recursive_progress *progress = memory.progress;
    const float *in = (const float *)block->in + block->consumed;
    float *out = (float *)block->out + block->produced;
    const size_t available = (block->available - block->consumed) / shape.channels * shape.channels;
    const size_t room = (block->room - block->produced) / shape.channels * shape.channels;
    const size_t was_fired = progress->fired, was_given = progress->given, popped = was_fired * shape.pop;
    const size_t cells = weir_least(popped + available, (shape.firings - 1) * shape.pop + shape.peek);
    if (cells > progress->fed)
        weir_feed(shape, tables, memory, in + (progress->fed - popped), cells);
    const size_t due = weir_outputs_due(shape, tables.needs, cells);
    const size_t given = due > was_given ? weir_least(due, was_given + room) : was_given;
    const size_t ready = weir_least(given / shape.push, weir_windows_in(cells, shape.peek, shape.pop));
    const size_t fired = ready > was_fired ? ready : was_fired;
    if (given > was_given)
        weir_give(shape, memory.oh_sums, (float *)block->scratch, out, was_given, given);
    if (__builtin_expect(progress->wary, 0))
        weir_follow_spoilt(shape, tables.sources, memory, in, out, given, fired);
    block->consumed += (fired - was_fired) * shape.pop;
    block->produced += given - was_given;
    progress->given = (uint32_t)given;
    progress->fired = (uint32_t)fired;
    return fired == shape.firings;
}

/* ---- The routine ---- */

/* Runs the whole blocks that there are, and returns 0 if it could not because their input is not all finite. */
WEIR_INLINE int weir_run_whole(weir_block *block, weir_recursive_shape shape, weir_recursive_tables tables,
                               float *state) {
    const size_t pop = shape.firings * shape.pop, push = shape.firings * shape.push;
    const size_t blocks = weir_least(weir_windows_in(block->available - block->consumed, shape.span, pop),
                                     (block->room - block->produced) / push);
    if (blocks == 0)
        return 1;
    if (!weir_run_blocks(shape, tables, state, (float *)block->scratch, (const float *)block->in + block->consumed,
                         (float *)block->out + block->produced, blocks))
        return 0;
    block->consumed += blocks * pop;
    block->produced += blocks * push;
    return 1;
}

/* The caller has put the initial state in place. */
WEIR_INLINE void weir_recursive(weir_block *block, weir_recursive_shape shape, weir_recursive_tables tables) {
    const weir_recursive_memory memory = weir_recursive_memory_at(block->state, shape);
    /* Kept out of the loop, so that a short call does not pay for what compilers hoist from it. */
    int ended = memory.progress->fed > 0;
    if (ended && !weir_run_part(block, shape, tables, memory))
        return;
    int finite = 1;
    do {
        if (ended)
            weir_close_sums(shape, tables.f, memory, (float *)block->scratch);
        if (!memory.progress->wary && finite)
            finite = weir_run_whole(block, shape, tables, memory.state);
        ended = block->consumed < block->available && weir_run_part(block, shape, tables, memory);
    } while (ended);
}

#endif
