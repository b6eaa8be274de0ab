/* outlook.h: tells a guard how much of its routine's output the linear filters after it will pass.
 *
 * They pass a part of the errors too, and if they stop the signal then little else is left. Now and then a window of
 * output is kept, and a few weighted sums of it stand for those filters. Windows are at fixed places in the stream, so
 * the sizes of calls do not matter. Sizes count cells. */
#ifndef WEIR_OUTLOOK_H
#define WEIR_OUTLOOK_H

#include "block.h"
#include "vector.h"

enum { WEIR_OUTLOOK_ROWS = 4, WEIR_OUTLOOK_REST = 31 /* windows that are skipped while all is well */ };

typedef struct {
    /* Rows of `capacity` weights, with an energy of 1 in all, and then the window's length. NULL if nothing follows. */
    const float *table;
    size_t capacity;
    size_t window; /* where it is in the routine's state, in bytes */
} weir_outlook;

typedef struct {
    uint32_t kept, rest; /* cells in the window, and to skip before it starts */
    double heard;        /* the power of the last window */
    float share, before; /* what is passed of it, and of the one before, beside what would be of white noise */
} weir_lookout;

WEIR_INLINE uint32_t weir_outlook_length(weir_outlook outlook) {
    return (uint32_t)outlook.table[WEIR_OUTLOOK_ROWS * outlook.capacity];
}

/* What output of this power is worth, from 0 to 1. One window may hold a click, so it takes two to show any worth.
 * Errors are not quite white, so the worth falls faster once 20 dB is stopped. */
WEIR_INLINE double weir_outlook_worth(const weir_lookout *lookout, double power) {
    const double least = lookout->share < lookout->before ? lookout->share : lookout->before;
    const double share = power > lookout->heard ? least * lookout->heard / power : least;
    return share > 1 ? 1 : share > 0.01 ? share : 100 * share * share;
}

/* Output that has grown louder may be another signal, so the rest ends. */
WEIR_INLINE void weir_outlook_alert(weir_lookout *lookout, weir_outlook outlook, double power) {
    if (power > 16 * lookout->heard)
        lookout->rest %= weir_outlook_length(outlook);
}

WEIR_SHARED void weir_outlook_weigh(weir_lookout *lookout, weir_outlook outlook, const float *window) {
    const uint32_t length = weir_outlook_length(outlook);
    weir_vf sums[WEIR_OUTLOOK_ROWS] = {0};
    weir_vd squares = {0};
    WEIR_ROLLED
    for (size_t at = 0; at < length; at += WEIR_LANES) {
        const weir_vf cells = weir_load_f(window + at);
        const weir_vd wide = __builtin_convertvector(cells, weir_vd);
        squares += wide * wide;
        WEIR_UNROLL
        for (size_t row = 0; row < WEIR_OUTLOOK_ROWS; row++)
            sums[row] += cells * weir_load_f(outlook.table + row * outlook.capacity + at);
    }
    double passed = 0;
    WEIR_UNROLL
    for (size_t row = 0; row < WEIR_OUTLOOK_ROWS; row++) {
        const double sum = weir_sum_f(sums[row]);
        passed += sum * sum;
    }
    const double heard = weir_sum_d(squares) / length;
    const int sound = heard > 0 && __builtin_isfinite(heard + passed);
    const float share = sound ? (float)(passed / heard) : 0, before = lookout->share;
    const uint32_t rest = share > 16 * before ? 0 : share < 0.01F || 16 * share < before ? 3 : WEIR_OUTLOOK_REST;
    *lookout = (weir_lookout){0, rest * length, sound ? heard : 0, share, before};
}

WEIR_SHARED void weir_outlook_keep(weir_lookout *lookout, weir_outlook outlook, float *window, const float *out,
                                   size_t count) {
    const uint32_t length = weir_outlook_length(outlook);
    while (count > lookout->rest) {
        const size_t skipped = lookout->rest, taken = weir_least(count - skipped, length - lookout->kept);
        __builtin_memcpy(window + lookout->kept, out + skipped, taken * sizeof(float));
        out += skipped + taken;
        count -= skipped + taken;
        lookout->rest = 0;
        lookout->kept += (uint32_t)taken;
        if (lookout->kept == length)
            weir_outlook_weigh(lookout, outlook, window);
    }
    lookout->rest -= (uint32_t)count;
}

/* Takes in the routine's next outputs. */
WEIR_INLINE void weir_outlook_follow(weir_lookout *lookout, weir_outlook outlook, void *state, const float *out,
                                     size_t count) {
    if (count <= lookout->rest)
        lookout->rest -= (uint32_t)count;
    else
        weir_outlook_keep(lookout, outlook, (float *)((char *)state + outlook.window), out, count);
}

#endif
