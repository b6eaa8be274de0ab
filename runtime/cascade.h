/* cascade.h: a recursive filter whose coefficients come at run time, vectorised across time.
 *
 * A block of outputs, and the state after it, are weighted sums of the block's inputs and the state before it. The
 * setup code finds the weights by running the filter. The state is the program's own variables, so it means the same
 * after the weights have changed. Such a basis may be badly conditioned, which is why all of this is in double. */
#ifndef WEIR_CASCADE_H
#define WEIR_CASCADE_H

#include "block.h"
#include "vector.h"

#include <stdbool.h>

enum { WEIR_CASCADE_LANES = WEIR_LANES / 2, WEIR_CASCADE_MOST_VECTORS = 8, WEIR_CASCADE_MOST_BLOCKS = 4 };

/* The results of a block are its outputs and then the state after it. They fill whole vectors, so no lane is idle. */
typedef struct {
    int states, steps; /* `steps` samples make a block */
    int blocks;        /* that go side by side */
    bool direct;       /* an output depends on the input of its own firing */
    bool wide;         /* the tapes carry doubles */
    /* A row of a block's results for each state, and then for each input. */
    const weir_half *results;
    /* For each number of steps from 1: what has become of each state, and then of an input at the first step. A row
     * is like the vectors of the results that hold state. */
    const weir_half *futures;
} weir_cascade;

typedef union {
    weir_half vectors[WEIR_CASCADE_MOST_VECTORS];
    double cells[WEIR_CASCADE_MOST_VECTORS * WEIR_CASCADE_LANES];
} weir_cascade_results;

typedef float weir_cascade_floats __attribute__((vector_size(WEIR_CASCADE_LANES * 4)));

WEIR_INLINE int weir_cascade_vectors(weir_cascade system) {
    return (system.steps + system.states) / WEIR_CASCADE_LANES;
}

/* The first vector of the results that holds state. */
WEIR_INLINE int weir_cascade_state_vector(weir_cascade system) {
    return system.steps / WEIR_CASCADE_LANES;
}

WEIR_INLINE const weir_half *weir_cascade_row(weir_cascade system, int row) {
    return system.results + (size_t)row * (size_t)weir_cascade_vectors(system);
}

WEIR_INLINE void weir_cascade_add_row(weir_half *sums, const weir_half *row, double weight, int first, int end) {
    WEIR_UNROLL
    for (int v = first; v < end; v++)
        sums[v] += row[v] * weight;
}

WEIR_INLINE double weir_cascade_state(weir_cascade system, const weir_half *results, int number) {
    return results[(system.steps + number) / WEIR_CASCADE_LANES][(system.steps + number) % WEIR_CASCADE_LANES];
}

WEIR_INLINE void weir_cascade_keep_state(weir_cascade system, weir_half *to, const weir_half *from) {
    WEIR_UNROLL
    for (int v = weir_cascade_state_vector(system); v < weir_cascade_vectors(system); v++)
        to[v] = from[v];
}

/* A NaN or an infinity in a block would spoil the outputs before it too. It shows in every cell of the new state. */
WEIR_INLINE bool weir_cascade_spoils(weir_cascade system, const weir_half *before, const weir_half *after) {
    return !(weir_cascade_state(system, after, 0) * 0 == 0) && weir_cascade_state(system, before, 0) * 0 == 0;
}

/* ---- Whole blocks ---- */

/* These two move up to a vector of the `count` cells from `at` on. */
WEIR_INLINE weir_half weir_cascade_load(weir_cascade system, const void *tape, int at, int count) {
    const size_t cells = weir_least((size_t)count, WEIR_CASCADE_LANES);
    weir_half doubles = {0};
    weir_cascade_floats floats = {0};
    if (system.wide)
        __builtin_memcpy(&doubles, (const double *)tape + at, cells * sizeof(double));
    else
        __builtin_memcpy(&floats, (const float *)tape + at, cells * sizeof(float));
    return system.wide ? doubles : __builtin_convertvector(floats, weir_half);
}

WEIR_INLINE void weir_cascade_store(weir_cascade system, void *tape, int at, int count, weir_half doubles) {
    const size_t cells = weir_least((size_t)count, WEIR_CASCADE_LANES);
    const weir_cascade_floats floats = __builtin_convertvector(doubles, weir_cascade_floats);
    if (system.wide)
        __builtin_memcpy((double *)tape + at, &doubles, cells * sizeof(double));
    else
        __builtin_memcpy((float *)tape + at, &floats, cells * sizeof(float));
}

/* The blocks share the loads of the weights. */
WEIR_INLINE void weir_cascade_add_inputs(weir_cascade system, weir_half (*sums)[WEIR_CASCADE_MOST_VECTORS], int blocks,
                                         const void *in) {
    union {
        weir_half vectors[WEIR_CASCADE_MOST_BLOCKS * WEIR_CASCADE_MOST_VECTORS];
        double cells[WEIR_CASCADE_MOST_BLOCKS * WEIR_CASCADE_MOST_VECTORS * WEIR_CASCADE_LANES];
    } x;
    WEIR_UNROLL
    for (int at = 0; at < blocks * system.steps; at += WEIR_CASCADE_LANES)
        x.vectors[at / WEIR_CASCADE_LANES] = weir_cascade_load(system, in, at, blocks * system.steps - at);
    /* A load spreads a number over a vector for nothing, where a shuffle would compete with the arithmetic. */
    __asm__("" : "+m"(x));
    WEIR_UNROLL
    for (int j = 0; j < system.steps; j++) {
        WEIR_UNROLL
        for (int b = 0; b < blocks; b++)
            weir_cascade_add_row(sums[b], weir_cascade_row(system, system.states + j), x.cells[b * system.steps + j],
                                 j / WEIR_CASCADE_LANES, weir_cascade_vectors(system));
    }
}

/* The next block waits for this, so a long sum is made in two halves. */
WEIR_INLINE void weir_cascade_add_state(weir_cascade system, weir_half *sums, const weir_half *state) {
    const int vectors = weir_cascade_vectors(system), first = weir_cascade_state_vector(system);
    weir_half odd[WEIR_CASCADE_MOST_VECTORS] = {{0}};
    WEIR_UNROLL
    for (int i = 0; i < system.states; i++) {
        const double value = weir_cascade_state(system, state, i);
        weir_cascade_add_row(i % 2 && system.states > 2 ? odd : sums, weir_cascade_row(system, i), value, first,
                             vectors);
        weir_cascade_add_row(sums, weir_cascade_row(system, i), value, 0, first);
    }
    if (system.states > 2)
        weir_cascade_add_row(sums, odd, 1, first, vectors);
}

/* This and the next return false, having left the state as it was, if the samples must go one at a time. */
WEIR_INLINE bool weir_cascade_whole(weir_cascade system, weir_half *state, int blocks, const void *in, void *out) {
    weir_half sums[WEIR_CASCADE_MOST_BLOCKS][WEIR_CASCADE_MOST_VECTORS] = {{{0}}};
    weir_cascade_add_inputs(system, sums, blocks, in);
    WEIR_UNROLL
    for (int b = 0; b < blocks; b++) {
        weir_cascade_add_state(system, sums[b], b > 0 ? sums[b - 1] : state);
        /* What spills past a block's outputs is overwritten by the next one's. */
        WEIR_UNROLL
        for (int at = 0; at < system.steps; at += WEIR_CASCADE_LANES)
            weir_cascade_store(system, out, b * system.steps + at, (blocks - b) * system.steps - at,
                               sums[b][at / WEIR_CASCADE_LANES]);
    }
    if (weir_cascade_spoils(system, state, sums[blocks - 1]))
        return false;
    weir_cascade_keep_state(system, state, sums[blocks - 1]);
    return true;
}

/* ---- Less than a block ---- */

WEIR_INLINE void weir_cascade_add_future(weir_cascade system, weir_half *next, int steps, int row, double weight) {
    const int first = weir_cascade_state_vector(system), count = weir_cascade_vectors(system) - first;
    weir_cascade_add_row(next + first, system.futures + (size_t)(((steps - 1) * (system.states + 1) + row) * count),
                         weight, 0, count);
}

WEIR_INLINE bool weir_cascade_part(weir_cascade system, weir_half *state, const void *in, void *out, int steps) {
    const int vectors = (system.steps + WEIR_CASCADE_LANES - 1) / WEIR_CASCADE_LANES;
    weir_half sums[WEIR_CASCADE_MOST_VECTORS] = {{0}}, next[WEIR_CASCADE_MOST_VECTORS] = {{0}};
    WEIR_ROLLED
    for (int j = 0; j < steps; j++) {
        const double x = system.wide ? ((const double *)in)[j] : ((const float *)in)[j];
        weir_cascade_add_row(sums, weir_cascade_row(system, system.states + j), system.direct || j < steps - 1 ? x : 0,
                             0, vectors);
        weir_cascade_add_future(system, next, steps - j, system.states, x);
    }
    WEIR_UNROLL
    for (int i = 0; i < system.states; i++) {
        weir_cascade_add_row(sums, weir_cascade_row(system, i), weir_cascade_state(system, state, i), 0, vectors);
        weir_cascade_add_future(system, next, steps, i, weir_cascade_state(system, state, i));
    }
    if (steps > 1 && weir_cascade_spoils(system, state, next))
        return false;
    weir_cascade_keep_state(system, state, next);
    weir_cascade_results y = {{{0}}};
    WEIR_UNROLL
    for (int v = 0; v < vectors; v++) {
        y.vectors[v] = sums[v];
        if ((v + 1) * WEIR_CASCADE_LANES <= steps)
            weir_cascade_store(system, out, v * WEIR_CASCADE_LANES, WEIR_CASCADE_LANES, sums[v]);
    }
    WEIR_ROLLED
    for (int j = steps / WEIR_CASCADE_LANES * WEIR_CASCADE_LANES; j < steps; j++) {
        if (system.wide)
            ((double *)out)[j] = y.cells[j];
        else
            ((float *)out)[j] = (float)y.cells[j];
    }
    return true;
}

WEIR_INLINE void weir_run_cascade(weir_block *block, weir_cascade system) {
    const size_t count = weir_least(block->available, block->room), bytes = system.wide ? 8 : 4;
    const size_t length = (size_t)system.steps, whole = (size_t)system.blocks * length;
    const char *in = block->in;
    char *out = block->out;
    weir_half state[WEIR_CASCADE_MOST_VECTORS] = {{0}};
    weir_cascade_keep_state(system, state, block->state);
    for (size_t done = 0, singly_until = 0; done < count;) {
        while (done >= singly_until && count - done >= whole &&
               weir_cascade_whole(system, state, system.blocks, in + done * bytes, out + done * bytes))
            done += whole;
        while (done >= singly_until && count - done >= length &&
               weir_cascade_whole(system, state, 1, in + done * bytes, out + done * bytes))
            done += length;
        const size_t steps = weir_least(count - done, done < singly_until ? 1 : length);
        if (steps == 0 || weir_cascade_part(system, state, in + done * bytes, out + done * bytes, (int)steps))
            done += steps;
        else
            singly_until = done + steps;
    }
    weir_cascade_keep_state(system, block->state, state);
    block->consumed = block->produced = count;
}

#endif
