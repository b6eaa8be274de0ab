/* recursive_comb.h: a recursive filter whose feedback is delayed by a vector or more, such as a comb or an echo.
 *
 * No lane then waits for another, so the sums are those of the filter as written, a vector at a time. */
#ifndef WEIR_RECURSIVE_COMB_H
#define WEIR_RECURSIVE_COMB_H

#include "block.h"
#include "vector.h"

/* The numbers of terms in a sum. */
typedef struct {
    size_t inputs, echoes;
} weir_comb_sum;

typedef struct {
    weir_comb_sum fed;    /* into the delay line */
    weir_comb_sum output; /* unless it is the same */
    int same;
} weir_comb_shape;

/* Lengths are in a table, so that combs with different delays share their code. */
typedef struct {
    int32_t peek;
    int32_t length, spare; /* of the line, and of the room after it in which it grows until it is moved back */
    int32_t places[];      /* for each term: its cell of the window, or its place from the line's end */
} weir_comb_table;

typedef struct {
    uint32_t started, grown;
    _Alignas(weir_vf) float line[];
} weir_comb_memory;

enum { WEIR_COMB_MOST_TERMS = 16 };

/* A sum's numbers, where no store can change them. */
typedef struct {
    weir_vf offset, weights[WEIR_COMB_MOST_TERMS];
    ptrdiff_t places[WEIR_COMB_MOST_TERMS];
} weir_comb_terms;

/* `weights` starts with the offset. */
WEIR_INLINE void weir_comb_load(weir_comb_terms *terms, weir_comb_sum sum, const int32_t *places,
                                const float *weights) {
    terms->offset = weir_splat_f(weights[0]);
    WEIR_UNROLL
    for (size_t i = 0; i < sum.inputs + sum.echoes; i++) {
        terms->weights[i] = weir_splat_f(weights[1 + i]);
        terms->places[i] = places[i];
    }
}

WEIR_INLINE weir_vf weir_comb_add_up(const weir_comb_terms *terms, weir_comb_sum sum, const float *in,
                                     const float *end) {
    weir_vf total = terms->offset;
    WEIR_UNROLL
    for (size_t i = 0; i < sum.inputs + sum.echoes; i++)
        total =
            weir_multiply_add(terms->weights[i], weir_load_f((i < sum.inputs ? in : end) + terms->places[i]), total);
    return total;
}

/* `initial` is the line, oldest first; or NULL for zeros. */
WEIR_INLINE void weir_recursive_comb(weir_block *block, weir_comb_shape shape, const int32_t *numbers,
                                     const float *weights, const float *initial) {
    const weir_comb_table *table = (const weir_comb_table *)numbers;
    weir_comb_memory *memory = (weir_comb_memory *)block->state;
    const size_t peek = (size_t)table->peek, length = (size_t)table->length, spare = (size_t)table->spare;
    const size_t cells = block->available < peek ? 0 : weir_least(block->available - peek + 1, block->room);
    const size_t fed_terms = shape.fed.inputs + shape.fed.echoes;
    weir_comb_terms fed, output;
    weir_comb_load(&fed, shape.fed, table->places, weights);
    if (!shape.same)
        weir_comb_load(&output, shape.output, table->places + fed_terms, weights + 1 + fed_terms);
    if (initial && !memory->started) {
        __builtin_memcpy(memory->line, initial, length * sizeof(float));
        memory->started = 1;
    }
    for (size_t done = 0, part; done < cells; done += part) {
        const float *in = (const float *)block->in + done;
        float *out = (float *)block->out + done, *end = memory->line + length + memory->grown;
        part = weir_least(cells - done, spare - memory->grown);
        WEIR_ROLLED
        for (size_t at = 0; at < part; at += WEIR_LANES) {
            const weir_vf next = weir_comb_add_up(&fed, shape.fed, in + at, end + at);
            weir_store_f(out + at, shape.same ? next : weir_comb_add_up(&output, shape.output, in + at, end + at));
            weir_store_f(end + at, next);
        }
        memory->grown += (uint32_t)part;
        if (memory->grown == spare) {
            __builtin_memcpy(memory->line, memory->line + spare, length * sizeof(float));
            memory->grown = 0;
        }
    }
    block->consumed = block->produced = cells;
}

#endif
