/* recursive_pole.h: a filter with one pole, a vector at a time.
 *
 * The response to a vector's own input is a prefix sum, which takes log2(lanes) steps. Each moves cells only toward
 * later lanes, so a NaN reaches nothing earlier, and stale cells after the input do no harm. Vectors start at fixed
 * places in the stream, so that an output's bits do not depend on how the input arrives, but for a library's shortest
 * calls. Sizes count cells. */
#ifndef WEIR_RECURSIVE_POLE_H
#define WEIR_RECURSIVE_POLE_H

#include "fir_few.h"

enum { WEIR_POLE_STEPS = WEIR_LANES == 16 ? 4 : WEIR_LANES == 8 ? 3 : 2 };

/* An item u moves the state x to pole * x + gain * u. Its output is x before that, or after, or x before plus
 * direct * u. */
typedef enum { WEIR_POLE_BEFORE, WEIR_POLE_AFTER, WEIR_POLE_MIXED } weir_pole_output;

/* The arrays hold, for each lane, the pole to the power of the items between it and where a value comes from. */
typedef struct {
    float powers[WEIR_LANES]; /* for the state */
    float carries[WEIR_POLE_STEPS][WEIR_LANES];
    float decay; /* for the state over a whole vector; less 1 if the pole is slow */
    float gain, direct;
    float initial[2];
} weir_pole_table;

typedef struct {
    size_t channels;
    int slow; /* the decay would lose its digits in rounding, being close to 1 */
    weir_pole_output output;
    /* The pole remembers for so long that roundings would pile up, so each lane keeps its share of the state in a
     * double. `exact` then has the shares' weights, their decay over a vector, and their first values. */
    int precise;
    const double *exact;
} weir_pole_shape;

/* The state is worked out afresh from the shares after this many vectors. */
enum { WEIR_POLE_REFRESH = 16 };

/* Before the current vector. */
typedef struct {
    weir_vd shares;
    weir_vf value; /* in every lane */
    uint32_t vectors;
} weir_pole_state;

typedef struct {
    weir_pole_state state;
    weir_vf pending; /* that vector's input so far */
    uint32_t filled, started;
} weir_pole_memory;

/* The zeros are held out of clang's sight, or it would use an expansion, which is many times slower. */
#define WEIR_DELAY(value, cells) WEIR_SHUFFLE(weir_hold(weir_splat_f(0)), value, WEIR_UP_FROM, WEIR_LANES - (cells))
#define WEIR_LAST_ITEM(i, channels) (WEIR_LANES - (channels) + (i) % (channels))
/* In each odd run of `cells` lanes, the last item of the run before; and zeros in the even runs. */
#define WEIR_CARRY(i, cells, channels)                                                                                 \
    ((i) / (cells) % 2 ? (i) / (cells) * (cells) - (channels) + (i) % (channels) : WEIR_LANES + (i))
#define WEIR_REAL_CARRY(i, cells) WEIR_CARRY(i, cells, 1)
#define WEIR_COMPLEX_CARRY(i, cells) WEIR_CARRY(i, cells, 2)
#define WEIR_CARRY_CASE(pattern, channels, step)                                                                       \
    case 4 * (channels) + (step):                                                                                      \
        return WEIR_SHUFFLE(sums, weir_splat_f(0), pattern, 1 << (step))

WEIR_INLINE weir_vf weir_pole_carry(weir_vf sums, size_t channels, size_t step) {
    switch (4 * channels + step) {
        WEIR_CARRY_CASE(WEIR_REAL_CARRY, 1, 0);
        WEIR_CARRY_CASE(WEIR_REAL_CARRY, 1, 1);
        WEIR_CARRY_CASE(WEIR_REAL_CARRY, 1, 2);
        WEIR_CARRY_CASE(WEIR_REAL_CARRY, 1, 3);
        WEIR_CARRY_CASE(WEIR_COMPLEX_CARRY, 2, 1);
        WEIR_CARRY_CASE(WEIR_COMPLEX_CARRY, 2, 2);
        WEIR_CARRY_CASE(WEIR_COMPLEX_CARRY, 2, 3);
    }
    return sums;
}

/* It is rounded, where a compiler would fuse it with a sum in some calls and not in others. */
WEIR_INLINE weir_vd weir_pole_product(weir_vd a, weir_vd b) {
    return weir_join_halves((weir_half)weir_hold((weir_vf)weir_half_of(a * b, 0)),
                            (weir_half)weir_hold((weir_vf)weir_half_of(a * b, 1)));
}

WEIR_INLINE void weir_pole_refresh(weir_pole_shape shape, weir_pole_state *state, weir_vf cells) {
    state->shares = weir_pole_product(state->shares, weir_splat_d(shape.exact[WEIR_LANES])) +
                    __builtin_convertvector(cells, weir_vd);
    if (++state->vectors % WEIR_POLE_REFRESH != 0)
        return;
    const weir_vd parts = weir_pole_product(state->shares, weir_load_d(shape.exact));
    const weir_vi odd = -(WEIR_LANE_NUMBERS & (int)(shape.channels - 1));
    const float sums[] = {(float)weir_sum_d(weir_select_d(odd, weir_splat_d(0), parts)),
                          (float)weir_sum_d(weir_select_d(odd, parts, weir_splat_d(0)))};
    state->value = weir_repeat(sums, shape.channels);
}

/* Each step waits for the last, so several vectors take it side by side. */
enum { WEIR_POLE_VECTORS = WEIR_LANES == 16 ? 8 : 4 };

/* Turns `count` vectors of input into output, and moves the state past them. */
WEIR_INLINE void weir_pole_vectors(weir_pole_shape shape, const weir_pole_table *table, weir_pole_state *state,
                                   const float *in, float *out, size_t count) {
    weir_vf sums[WEIR_POLE_VECTORS];
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++)
        sums[i] = weir_finish(weir_splat_f(table->gain) * weir_load_f(in + i * WEIR_LANES));
    WEIR_UNROLL
    for (size_t step = shape.channels - 1; step < WEIR_POLE_STEPS; step++) {
        const weir_vf weights = weir_load_f(table->carries[step]);
        WEIR_UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] = weir_finish(weir_multiply_add(weights, weir_pole_carry(sums[i], shape.channels, step), sums[i]));
    }
    WEIR_UNROLL
    for (size_t i = 0; i < count; i++) {
        weir_vf outputs = WEIR_DELAY(sums[i], 1), last = WEIR_SHUFFLE(sums[i], sums[i], WEIR_LAST_ITEM, 1);
        if (shape.channels == 2) {
            outputs = WEIR_DELAY(sums[i], 2);
            last = WEIR_SHUFFLE(sums[i], sums[i], WEIR_LAST_ITEM, 2);
        }
        if (shape.output == WEIR_POLE_AFTER)
            outputs = sums[i];
        else if (shape.output == WEIR_POLE_MIXED)
            outputs = weir_multiply_add(weir_splat_f(table->direct), weir_load_f(in + i * WEIR_LANES), outputs);
        weir_store_f(out + i * WEIR_LANES, weir_multiply_add(weir_load_f(table->powers), state->value, outputs));
        const weir_vf next = weir_multiply_add(weir_splat_f(table->decay), state->value, last);
        if (shape.slow)
            state->value += next;
        else
            state->value = next;
        if (shape.precise)
            weir_pole_refresh(shape, state, weir_load_f(in + i * WEIR_LANES));
    }
}

/* A pole that has no shares does not move them about. */
WEIR_INLINE void weir_pole_copy(weir_pole_shape shape, weir_pole_state *to, const weir_pole_state *from) {
    if (shape.precise)
        *to = *from;
    else
        to->value = from->value;
}

/* Runs `cells` that do not go past the end of the current vector. */
WEIR_INLINE void weir_pole_part(weir_pole_shape shape, const weir_pole_table *table, weir_pole_memory *memory,
                                const float *in, float *out, size_t cells) {
    const int filled = (int)memory->filled;
    /* A lone item has probably just been stored, and a wider load of it would stall. */
    weir_vi fresh = (weir_vi)weir_repeat(in, shape.channels);
    if (cells > shape.channels) {
        fresh = (weir_vi)weir_load_f(in);
        fresh = weir_permute(fresh, fresh, WEIR_LANE_NUMBERS - filled);
    }
    memory->pending = weir_select_f(WEIR_LANE_NUMBERS >= filled, (weir_vf)fresh, memory->pending);
    weir_vf outputs;
    weir_pole_state state;
    weir_pole_copy(shape, &state, &memory->state);
    weir_pole_vectors(shape, table, &state, (const float *)&memory->pending, (float *)&outputs, 1);
    weir_store_f(out, (weir_vf)weir_permute((weir_vi)outputs, (weir_vi)outputs, WEIR_LANE_NUMBERS + filled));
    memory->filled = (uint32_t)(((size_t)filled + cells) % WEIR_LANES);
    if (memory->filled == 0)
        weir_pole_copy(shape, &memory->state, &state);
}

WEIR_INLINE void weir_pole_whole(weir_pole_shape shape, const weir_pole_table *table, weir_pole_memory *memory,
                                 const float *in, float *out, size_t cells) {
    const weir_pole_table constants = *table; /* which no store can change, so they stay in registers */
    weir_pole_state state;
    weir_pole_copy(shape, &state, &memory->state);
    size_t done = 0;
    WEIR_ROLLED
    for (; done + WEIR_POLE_VECTORS * WEIR_LANES <= cells; done += WEIR_POLE_VECTORS * WEIR_LANES)
        weir_pole_vectors(shape, &constants, &state, in + done, out + done, WEIR_POLE_VECTORS);
    WEIR_ROLLED
    for (; done < cells; done += WEIR_LANES)
        weir_pole_vectors(shape, &constants, &state, in + done, out + done, 1);
    weir_pole_copy(shape, &memory->state, &state);
}

/* A few items in turn take less time than one prefix sum. Only a pole well inside the circle rounds as little so. */
WEIR_INLINE int weir_pole_in_turn(weir_pole_shape shape, const weir_pole_table *table, weir_pole_memory *memory,
                                  const weir_block *block, size_t cells) {
    const float pole = table->powers[shape.output == WEIR_POLE_AFTER ? 0 : 1];
    if (shape.channels != 1 || shape.slow || shape.precise || !(pole * pole < 0.95F) || memory->filled > 0 ||
        !weir_is_few(block, WEIR_LANES * 3 / 4))
        return 0;
    float state = memory->state.value[0];
    WEIR_ROLLED
    for (size_t i = 0; i < cells; i++) {
        const float item = ((const float *)block->in)[i];
        float output = shape.output == WEIR_POLE_MIXED ? state + table->direct * item : state;
        state = pole * state + table->gain * item;
        ((float *)block->out)[i] = shape.output == WEIR_POLE_AFTER ? state : output;
    }
    memory->state.value = weir_splat_f(state);
    return 1;
}

WEIR_INLINE void weir_recursive_pole(weir_block *block, weir_pole_shape shape, const float *numbers) {
    const weir_pole_table *table = (const weir_pole_table *)numbers;
    weir_pole_memory *memory = (weir_pole_memory *)block->state;
    const float *in = (const float *)block->in;
    float *out = (float *)block->out;
    const size_t cells = weir_least(block->available, block->room) / shape.channels * shape.channels;
    if (!memory->started) {
        memory->state.value = weir_repeat(table->initial, shape.channels);
        if (shape.precise)
            memory->state.shares = weir_load_d(shape.exact + WEIR_LANES + 1);
        memory->started = 1;
    }
    for (size_t done = weir_pole_in_turn(shape, table, memory, block, cells) ? cells : 0, part; done < cells;
         done += part) {
        if (memory->filled == 0 && cells - done >= WEIR_LANES) {
            part = (cells - done) / WEIR_LANES * WEIR_LANES;
            weir_pole_whole(shape, table, memory, in + done, out + done, part);
        } else {
            part = weir_least(cells - done, WEIR_LANES - memory->filled);
            weir_pole_part(shape, table, memory, in + done, out + done, part);
        }
    }
    block->consumed = block->produced = cells;
}

#endif
