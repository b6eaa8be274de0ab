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

enum {
    WEIR_CASCADE_LANES = WEIR_LANES / 2,
    WEIR_CASCADE_STEPS = WEIR_LANES > 4 ? 16 : 8, /* samples in a block */
    WEIR_CASCADE_BLOCKS = 2,                      /* that go side by side */
    WEIR_CASCADE_OUTPUT_VECTORS = WEIR_CASCADE_STEPS / WEIR_CASCADE_LANES,
    WEIR_CASCADE_STATE_VECTORS = 4 /* at most */
};

typedef struct {
    int states, vectors; /* `vectors` hold them */
    bool direct;         /* an output depends on the input of its own firing */
    bool wide;           /* the tapes carry doubles */
    /* A row of a block's outputs for each state, and then for each input. */
    const weir_half *outputs;
    /* For each number of steps from 1: what has become of each state, and then of an input at the first step. */
    const weir_half *futures;
} weir_cascade;

typedef union {
    weir_half vectors[WEIR_CASCADE_OUTPUT_VECTORS];
    double cells[WEIR_CASCADE_STEPS];
} weir_cascade_samples;

typedef union {
    weir_half vectors[WEIR_CASCADE_STATE_VECTORS];
    double cells[WEIR_CASCADE_STATE_VECTORS * WEIR_CASCADE_LANES];
} weir_cascade_state;

typedef float weir_cascade_floats __attribute__((vector_size(WEIR_CASCADE_LANES * 4), aligned(4), may_alias));
typedef double weir_cascade_doubles __attribute__((vector_size(WEIR_CASCADE_LANES * 8), aligned(8), may_alias));

WEIR_INLINE void weir_cascade_add_row(weir_half *sums, const weir_half *row, double weight, int first, int end) {
    WEIR_UNROLL
    for (int v = first; v < end; v++)
        sums[v] += row[v] * weight;
}

WEIR_INLINE const weir_half *weir_cascade_future(weir_cascade system, int steps, int row) {
    return system.futures + (size_t)(((steps - 1) * (system.states + 1) + row) * system.vectors);
}

/* Adds what the state before a block of `steps` makes of its outputs and of the state after it. */
WEIR_INLINE void weir_cascade_add_state(weir_cascade system, const weir_cascade_state *state, int steps, weir_half *y,
                                        weir_half *next) {
    weir_half odd[WEIR_CASCADE_STATE_VECTORS] = {{0}};
    WEIR_UNROLL
    for (int i = 0; i < system.states; i++) {
        weir_cascade_add_row(y, system.outputs + (size_t)i * WEIR_CASCADE_OUTPUT_VECTORS, state->cells[i], 0,
                             WEIR_CASCADE_OUTPUT_VECTORS);
        weir_cascade_add_row(i % 2 && system.states > 2 ? odd : next, weir_cascade_future(system, steps, i),
                             state->cells[i], 0, system.vectors);
    }
    if (system.states > 2)
        weir_cascade_add_row(next, odd, 1, 0, system.vectors);
}

/* A NaN or an infinity in a block would spoil the outputs before it too. It shows in every cell of the new state. */
WEIR_INLINE bool weir_cascade_spoils(const weir_cascade_state *state, const weir_half *next) {
    return !(next[0][0] * 0 == 0) && state->cells[0] * 0 == 0;
}

WEIR_INLINE void weir_cascade_keep_state(weir_cascade system, weir_cascade_state *state, const weir_half *next) {
    WEIR_UNROLL
    for (int v = 0; v < system.vectors; v++)
        state->vectors[v] = next[v];
}

/* What the inputs of some whole blocks make of each one's outputs and of the state after it. */
typedef struct {
    weir_half y[WEIR_CASCADE_BLOCKS][WEIR_CASCADE_OUTPUT_VECTORS],
        next[WEIR_CASCADE_BLOCKS][WEIR_CASCADE_STATE_VECTORS];
} weir_cascade_sums;

/* Loads are the limit, so the blocks share those of the weights. */
WEIR_INLINE void weir_cascade_add_inputs(weir_cascade system, weir_cascade_sums *sums, const void *in) {
    weir_cascade_samples x[WEIR_CASCADE_BLOCKS];
    WEIR_UNROLL
    for (int v = 0; v < WEIR_CASCADE_BLOCKS * WEIR_CASCADE_OUTPUT_VECTORS; v++) {
        weir_half *cells = &x[v / WEIR_CASCADE_OUTPUT_VECTORS].vectors[v % WEIR_CASCADE_OUTPUT_VECTORS];
        if (system.wide)
            *cells = ((const weir_cascade_doubles *)in)[v];
        else
            *cells = __builtin_convertvector(((const weir_cascade_floats *)in)[v], weir_half);
    }
    /* A load spreads a number over a vector for nothing, where a shuffle would compete with the arithmetic. */
    __asm__("" : "+m"(x));
    WEIR_UNROLL
    for (int j = 0; j < WEIR_CASCADE_STEPS; j++) {
        WEIR_UNROLL
        for (int b = 0; b < WEIR_CASCADE_BLOCKS; b++) {
            weir_cascade_add_row(sums->y[b], system.outputs + (size_t)(system.states + j) * WEIR_CASCADE_OUTPUT_VECTORS,
                                 x[b].cells[j], j / WEIR_CASCADE_LANES, WEIR_CASCADE_OUTPUT_VECTORS);
            weir_cascade_add_row(sums->next[b], weir_cascade_future(system, WEIR_CASCADE_STEPS - j, system.states),
                                 x[b].cells[j], 0, system.vectors);
        }
    }
}

/* This and the next return false, having left the state as it was, if the samples must go one at a time. */
WEIR_INLINE bool weir_cascade_whole(weir_cascade system, weir_cascade_state *state, const void *in, void *out) {
    weir_cascade_sums sums = {{{{0}}}, {{{0}}}};
    weir_cascade_state moving = *state;
    weir_cascade_add_inputs(system, &sums, in);
    WEIR_UNROLL
    for (int b = 0; b < WEIR_CASCADE_BLOCKS; b++) {
        weir_cascade_add_state(system, &moving, WEIR_CASCADE_STEPS, sums.y[b], sums.next[b]);
        weir_cascade_keep_state(system, &moving, sums.next[b]);
    }
    WEIR_UNROLL
    for (int v = 0; v < WEIR_CASCADE_BLOCKS * WEIR_CASCADE_OUTPUT_VECTORS; v++) {
        const weir_half y = sums.y[v / WEIR_CASCADE_OUTPUT_VECTORS][v % WEIR_CASCADE_OUTPUT_VECTORS];
        if (system.wide)
            ((weir_cascade_doubles *)out)[v] = y;
        else
            ((weir_cascade_floats *)out)[v] = __builtin_convertvector(y, weir_cascade_floats);
    }
    if (weir_cascade_spoils(state, moving.vectors))
        return false;
    weir_cascade_keep_state(system, state, moving.vectors);
    return true;
}

WEIR_INLINE bool weir_cascade_part(weir_cascade system, weir_cascade_state *state, const void *in, void *out,
                                   int steps) {
    weir_cascade_samples y = {{{0}}};
    weir_half next[WEIR_CASCADE_STATE_VECTORS] = {{0}};
    WEIR_ROLLED
    for (int j = 0; j < steps; j++) {
        const double x = system.wide ? ((const double *)in)[j] : ((const float *)in)[j];
        weir_cascade_add_row(y.vectors, system.outputs + (size_t)(system.states + j) * WEIR_CASCADE_OUTPUT_VECTORS,
                             system.direct || j < steps - 1 ? x : 0, 0, WEIR_CASCADE_OUTPUT_VECTORS);
        weir_cascade_add_row(next, weir_cascade_future(system, steps - j, system.states), x, 0, system.vectors);
    }
    weir_cascade_add_state(system, state, steps, y.vectors, next);
    if (steps > 1 && weir_cascade_spoils(state, next))
        return false;
    weir_cascade_keep_state(system, state, next);
    WEIR_ROLLED
    for (int j = 0; j < steps; j++) {
        if (system.wide)
            ((double *)out)[j] = y.cells[j];
        else
            ((float *)out)[j] = (float)y.cells[j];
    }
    return true;
}

WEIR_INLINE void weir_run_cascade(weir_block *block, weir_cascade system) {
    const size_t count = weir_least(block->available, block->room), bytes = system.wide ? 8 : 4;
    const size_t whole = (size_t)WEIR_CASCADE_BLOCKS * WEIR_CASCADE_STEPS;
    const char *in = block->in;
    char *out = block->out;
    weir_cascade_state state = {{{0}}};
    weir_cascade_keep_state(system, &state, block->state);
    for (size_t done = 0, singly_until = 0; done < count;) {
        while (done >= singly_until && count - done >= whole &&
               weir_cascade_whole(system, &state, in + done * bytes, out + done * bytes))
            done += whole;
        const size_t steps = weir_least(count - done, done < singly_until ? 1 : WEIR_CASCADE_STEPS);
        if (steps == 0 || weir_cascade_part(system, &state, in + done * bytes, out + done * bytes, (int)steps))
            done += steps;
        else
            singly_until = done + steps;
    }
    weir_cascade_keep_state(system, block->state, state.vectors);
    block->consumed = block->produced = count;
}

#endif
