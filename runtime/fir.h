/* fir.h: what the FIR routines share, chiefly the reckoning of which outputs are due.
 *
 * Each routine adds up an output's terms in one order, wherever in a call the output falls, so that its bits do not
 * depend on how the input arrives. Only a library, through `weir_is_few`, changes routine with the size of a call.
 * Sizes count cells. */
#ifndef WEIR_FIR_H
#define WEIR_FIR_H

#include "block.h"
#include "vector.h"

typedef struct {
    size_t pop, push;
    size_t channels; /* cells in an item */
    size_t need;     /* the input that a firing's last output waits for */
    int early;       /* a firing may be left half done; the state then opens with a count of its outputs so far */
} weir_fir_rates;

/* Outputs, counted from the first of the firing at which the input starts. */
typedef struct {
    size_t first, end;
} weir_fir_span;

/* How many of the ascending `needs` are at most `available`, given that the last is not. */
WEIR_INLINE size_t weir_fir_count_ready(const int32_t *needs, size_t count, size_t available) {
    size_t ready = 0;
    for (; count > 1; count -= count / 2)
        ready += (size_t)needs[ready + count / 2 - 1] <= available ? count / 2 : 0;
    return ready;
}

/* Fills in the block's answer, and returns the outputs to produce. `needs` has the input that each output item of a
 * firing waits for; it is NULL if they all wait alike. */
WEIR_INLINE weir_fir_span weir_fir_claim(weir_block *block, weir_fir_rates rates, const int32_t *needs) {
    const size_t available = block->available;
    size_t firings = available < rates.need ? 0 : (available - rates.need) / rates.pop + 1;
    weir_fir_span span = {0, 0};
    if (rates.early) {
        size_t *phase = (size_t *)block->state;
        size_t ready = firings * rates.push;
        if (needs && available >= firings * rates.pop)
            ready += rates.channels *
                     weir_fir_count_ready(needs, rates.push / rates.channels, available - firings * rates.pop);
        span.first = *phase;
        span.end = weir_least(ready > *phase ? ready : *phase, *phase + block->room - block->room % rates.channels);
        firings = weir_least(span.end / rates.push, available / rates.pop);
        *phase = span.end - firings * rates.push;
    } else {
        firings = weir_least(firings, block->room / rates.push);
        span.end = firings * rates.push;
    }
    block->consumed = firings * rates.pop;
    block->produced = span.end - span.first;
    return span;
}

/* The same for a filter that pushes one item. Returns the input of the first output that is due. */
WEIR_INLINE const float *weir_fir_claim_items(weir_block *block, weir_fir_rates rates) {
    return (const float *)block->in + weir_fir_claim(block, rates, NULL).first / rates.push * rates.pop;
}

/* The `count` cells at `from`, repeated to fill a vector. `count` is a constant power of two. */
WEIR_INLINE weir_vf weir_repeat(const float *from, size_t count) {
    if (count == 1)
        return weir_splat_f(*from);
    if (count == WEIR_LANES)
        return weir_load_f(from);
    if (count == 2) {
        int64_t pair;
        __builtin_memcpy(&pair, from, sizeof pair);
        const weir_half_mask pairs = {WEIR_EACH_HALF_LANE(WEIR_SAME, pair)};
        return (weir_vf)pairs;
    }
    /* gcc does not find these loads by itself. */
    typedef struct {
        float cells[4];
    } weir_four_cells;
    weir_vf repeated;
#if defined(WEIR_AVX512)
    if (count == 4)
        __asm__("vbroadcastf32x4 %1, %0" : "=v"(repeated) : "m"(*(const weir_four_cells *)from));
    else
        __asm__("vbroadcastf64x4 %1, %0" : "=v"(repeated) : "m"(*(const weir_four_cells(*)[2])from));
#elif defined(WEIR_AVX) && WEIR_LANES == 8
    __asm__("vbroadcastf128 %1, %0" : "=x"(repeated) : "m"(*(const weir_four_cells *)from));
#else
    for (size_t i = 0; i < WEIR_LANES / 4; i++)
        __builtin_memcpy((weir_four_cells *)&repeated + i, from + 4 * i % count, sizeof(weir_four_cells));
#endif
    return repeated;
}

/* `offset` is an item, or NULL for zero. */
WEIR_INLINE weir_vf weir_fir_offsets(const float *offset, size_t channels) {
    return offset ? weir_repeat(offset, channels) : weir_splat_f(0);
}

#endif
