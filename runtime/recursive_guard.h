/* recursive_guard.h: redoes a recursive filter's outputs in double precision while they are too faint beside its input.
 *
 * A block's rounded matrices leak a little of any input, even of one that the filter stops. So there is a ledger as in
 * guard.h, but this one must give the same verdicts however the input arrives. It measures a short "sample" at a fixed
 * place in the stream, and then lets the filter run unwatched for as long as its credit pays for, or until a probe of
 * the input finds it louder. If there is no credit, a shadow in doubles follows the filter through the next sample and
 * overwrites its outputs. Sizes count cells. */
#ifndef WEIR_RECURSIVE_GUARD_H
#define WEIR_RECURSIVE_GUARD_H

#include "outlook.h"
#include "recursive.h"

enum {
    WEIR_MOST_UNWATCHED = 255, /* in lengths of a sample */
    WEIR_PROBE_CELLS = 251,    /* a prime, so as to keep in step with few tones */
    WEIR_SHADOW_BAND = 2 * WEIR_LANES,
};

typedef struct {
    /* The credit that an input of energy 1 uses up. Then, for each band of the block's next states and outputs, a
     * column for each channel's offsets, for each state and for each input. */
    const double *table;
    size_t start;  /* of the filter's own state, in bytes */
    size_t blocks; /* in a sample */
    weir_outlook outlook;
} weir_recursive_guard;

/* The state opens with this. The shadow's sums follow, and then the filter's state. A "run" is a sample, or the time
 * between two. */
typedef struct {
    size_t to_pop, to_push; /* before the run ends */
    size_t probe;           /* from the input's first cell; past the run's end in a sample */
    float loudest;          /* the square of a probe that the credit allows for */
    uint8_t started, sampling, shadowed;
    uint32_t fed, given, popped; /* the shadow's progress through its block */
    double credit, in_energy, out_energy;
    weir_lookout lookout;
} weir_recursive_ledger;
enum { WEIR_RECURSIVE_LEDGER_BYTES = 128 };
_Static_assert(sizeof(weir_recursive_ledger) <= WEIR_RECURSIVE_LEDGER_BYTES,
               "the compiler lays out the state to match");

/* What the guard needs of a weir_recursive_shape. Its code is shared by all filters, so this is not a constant. */
typedef struct {
    size_t pop, push, reach; /* of a block */
    size_t channels, order;
    const double *table;
    weir_recursive_ledger *ledger;
    const float *state; /* the filter's, at the start of its block */
} weir_shadow;

/* ---- The shadow ---- */

typedef double weir_shadow_cell __attribute__((may_alias));

WEIR_INLINE size_t weir_shadow_rows(const weir_shadow *shadow) {
    const size_t rows = shadow->order + (shadow->push >> (shadow->channels - 1));
    return (rows + WEIR_SHADOW_BAND - 1) / WEIR_SHADOW_BAND * WEIR_SHADOW_BAND;
}

WEIR_INLINE weir_shadow_cell *weir_shadow_sums(const weir_shadow *shadow, size_t channel) {
    return (weir_shadow_cell *)((char *)shadow->ledger + WEIR_RECURSIVE_LEDGER_BYTES) +
           channel * weir_shadow_rows(shadow);
}

/* Adds `count` columns from `first` on, times `values`, to a channel's sums. If `first` is the first state's, they
 * start again from the offsets. */
WEIR_SHARED void weir_shadow_add(const weir_shadow *shadow, size_t channel, size_t first,
                                 const weir_shadow_cell *values, size_t count) {
    const size_t columns = shadow->channels + shadow->order + (shadow->reach >> (shadow->channels - 1));
    weir_shadow_cell *sums = weir_shadow_sums(shadow, channel);
    WEIR_ROLLED
    for (size_t row = 0, rows = weir_shadow_rows(shadow); row < rows; row += WEIR_SHADOW_BAND) {
        const double *band = shadow->table + 1 + row * columns, *weights = band + first * WEIR_SHADOW_BAND;
        const weir_shadow_cell *from = first == shadow->channels ? band + channel * WEIR_SHADOW_BAND : sums + row;
        weir_vd low = weir_load_d(from), high = weir_load_d(from + WEIR_LANES);
        WEIR_ROLLED
        for (size_t i = 0; i < count; i++, weights += WEIR_SHADOW_BAND) {
            low += weir_load_d(weights) * values[i];
            high += weir_load_d(weights + WEIR_LANES) * values[i];
        }
        weir_store_d(sums + row, low);
        weir_store_d(sums + row + WEIR_LANES, high);
    }
}

/* Starts a block, from the filter's state or else from the shadow's own. */
WEIR_SHARED void weir_shadow_open(const weir_shadow *shadow, weir_shadow_cell *scratch, const float *state) {
    WEIR_ROLLED
    for (size_t channel = 0; channel < shadow->channels; channel++) {
        const weir_shadow_cell *sums = weir_shadow_sums(shadow, channel);
        WEIR_ROLLED
        for (size_t i = 0; i < shadow->order; i++)
            scratch[i] = state ? state[i * shadow->channels + channel] : sums[i];
        weir_shadow_add(shadow, channel, shadow->channels, scratch, shadow->order);
    }
    shadow->ledger->fed = shadow->ledger->given = shadow->ledger->popped = 0;
}

/* Takes in the block's input up to `end`. As in the filter, what is not finite goes in as 0. */
WEIR_INLINE void weir_shadow_feed(const weir_shadow *shadow, weir_shadow_cell *scratch, const float *in, size_t end) {
    const size_t fed = shadow->ledger->fed, shift = shadow->channels - 1, count = (end - fed) >> shift;
    WEIR_ROLLED
    for (size_t channel = 0; channel <= shift; channel++) {
        size_t i = 0;
        WEIR_ROLLED
        for (const size_t dense = shift ? 0 : count; i + WEIR_LANES <= dense; i += WEIR_LANES) {
            const weir_vf cells = weir_load_f(in + i);
            weir_store_d(scratch + i,
                         __builtin_convertvector((weir_vf)((weir_vi)cells & weir_is_finite(cells)), weir_vd));
        }
        WEIR_ROLLED
        for (; i < count; i++) {
            const float cell = in[(i << shift) + channel];
            scratch[i] = __builtin_isfinite(cell) ? cell : 0;
        }
        weir_shadow_add(shadow, channel, shadow->channels + shadow->order + (fed >> shift), scratch, count);
    }
    shadow->ledger->fed = (uint32_t)end;
}

/* Overwrites the block's next `count` outputs, unless the filter has found them spoilt. */
WEIR_INLINE void weir_shadow_give(const weir_shadow *shadow, float *out, size_t count) {
    const size_t shift = shadow->channels - 1;
    WEIR_ROLLED
    for (size_t channel = 0; channel <= shift; channel++) {
        const weir_shadow_cell *sums = weir_shadow_sums(shadow, channel) + shadow->order;
        size_t i = channel, row = shadow->ledger->given >> shift;
        WEIR_ROLLED
        for (const size_t dense = shift ? 0 : count; i + WEIR_LANES <= dense; i += WEIR_LANES, row += WEIR_LANES) {
            const weir_vf before = weir_load_f(out + i),
                          better = __builtin_convertvector(weir_load_d(sums + row), weir_vf);
            weir_store_f(out + i, weir_select_f(weir_is_finite(before), better + 0.0F, before));
        }
        WEIR_ROLLED
        for (; i < count; i += shadow->channels, row++)
            if (__builtin_isfinite(out[i]))
                out[i] = (float)sums[row] + 0.0F;
    }
    shadow->ledger->given += (uint32_t)count;
}

/* Goes as far as the filter has just gone in `part`. */
WEIR_INLINE void weir_shadow_follow(const weir_shadow *shadow, const weir_block *part) {
    weir_recursive_ledger *ledger = shadow->ledger;
    const size_t available = part->available & -shadow->channels;
    for (size_t consumed = 0, produced = 0;;) {
        const size_t end = weir_least(ledger->popped + available - consumed, shadow->reach);
        if (end > ledger->fed)
            weir_shadow_feed(shadow, (weir_shadow_cell *)part->scratch,
                             (const float *)part->in + consumed + (ledger->fed - ledger->popped), end);
        const size_t given = weir_least(part->produced - produced, shadow->push - ledger->given);
        const size_t popped = weir_least(part->consumed - consumed, shadow->pop - ledger->popped);
        weir_shadow_give(shadow, (float *)part->out + produced, given);
        produced += given;
        consumed += popped;
        ledger->popped += (uint32_t)popped;
        if (ledger->popped < shadow->pop)
            return;
        weir_shadow_open(shadow, (weir_shadow_cell *)part->scratch, NULL);
    }
}

/* ---- The ledger ---- */

WEIR_SHARED void weir_take_sample(const weir_shadow *shadow, const weir_block *part) {
    weir_recursive_ledger *ledger = shadow->ledger;
    if (ledger->shadowed)
        weir_shadow_follow(shadow, part);
    /* In order, so that they are the same for any calls; and side by side, since each sum waits for the last. */
    const float *in = (const float *)part->in, *out = (const float *)part->out;
    double in_energy = ledger->in_energy, out_energy = ledger->out_energy;
    WEIR_ROLLED
    for (size_t i = 0, count = part->consumed > part->produced ? part->consumed : part->produced; i < count; i++) {
        if (i < part->consumed)
            in_energy += (double)in[i] * in[i];
        if (i < part->produced)
            out_energy += (double)out[i] * out[i];
    }
    ledger->in_energy = in_energy;
    ledger->out_energy = out_energy;
}

/* Leaves of a sample's output, of `cells`, only the energy that later filters will pass. */
WEIR_SHARED void weir_discount_sample(weir_recursive_ledger *ledger, weir_outlook outlook, size_t cells) {
    const double power = ledger->out_energy / (double)cells;
    weir_outlook_alert(&ledger->lookout, outlook, power);
    ledger->out_energy *= weir_outlook_worth(&ledger->lookout, power);
}

/* Books a sample of `cells`. Returns how many such lengths may go unwatched; or -1 if the next needs the shadow. */
WEIR_INLINE int weir_book_sample(weir_recursive_ledger *ledger, double price, size_t cells) {
    const double cost = price * ledger->in_energy;
    ledger->credit = ledger->credit * (1 - 1.0 / 256) + ledger->out_energy - (ledger->shadowed ? 0 : cost);
    if (!__builtin_isfinite(ledger->credit + cost)) {
        ledger->credit = 0;
        return 0;
    }
    /* The shadow starts with the filter's errors in its state, so it is not given up lightly. */
    if (ledger->credit < cost * (ledger->shadowed ? 32 : 1)) {
        ledger->credit = ledger->credit > 0 ? ledger->credit : 0;
        return -1;
    }
    /* Up to half the credit is spent, on input of four times the power. A probe's square may be thrice that again. */
    const double each = 4 * cost;
    const int lengths =
        ledger->credit >= 2 * each * WEIR_MOST_UNWATCHED ? WEIR_MOST_UNWATCHED : (int)(ledger->credit / (2 * each));
    ledger->credit -= each * lengths;
    ledger->loudest = (float)(12 * ledger->in_energy / (double)cells);
    return lengths;
}

/* The first sample has no credit to go on, and so is shadowed. */
WEIR_SHARED void weir_start_run(const weir_shadow *shadow, size_t blocks, void *scratch) {
    weir_recursive_ledger *ledger = shadow->ledger;
    const int lengths = ledger->sampling  ? weir_book_sample(ledger, shadow->table[0], blocks * shadow->pop)
                        : ledger->started ? 0
                                          : -1;
    if (lengths < 0 && !ledger->shadowed)
        weir_shadow_open(shadow, (weir_shadow_cell *)scratch, shadow->state);
    ledger->started = 1;
    ledger->shadowed = lengths < 0;
    ledger->sampling = lengths <= 0;
    ledger->to_pop = blocks * shadow->pop * (size_t)(lengths > 0 ? lengths : 1);
    ledger->to_push = blocks * shadow->push * (size_t)(lengths > 0 ? lengths : 1);
    ledger->probe = ledger->sampling ? ledger->to_pop : WEIR_PROBE_CELLS;
    ledger->in_energy = ledger->out_energy = 0;
}

/* A loud probe ends the run with its block. */
WEIR_INLINE void weir_probe(weir_recursive_ledger *ledger, weir_recursive_shape shape, const weir_block *part) {
    const float *in = (const float *)part->in;
    size_t at = ledger->probe;
    WEIR_ROLLED
    for (; at < weir_least(part->available, ledger->to_pop); at += WEIR_PROBE_CELLS) {
        if (__builtin_expect(in[at] * in[at] > ledger->loudest, 0)) {
            const size_t firings = (ledger->to_pop - at - 1) / (shape.firings * shape.pop) * shape.firings;
            ledger->to_pop -= firings * shape.pop;
            ledger->to_push -= firings * shape.push;
        }
    }
    ledger->probe = at;
}

/* ---- The routine ---- */

WEIR_INLINE void weir_guarded_recursive(weir_block *block, weir_recursive_shape shape, weir_recursive_tables tables,
                                        weir_recursive_guard guard) {
    weir_recursive_ledger *ledger = (weir_recursive_ledger *)block->state;
    float *state = (float *)((char *)block->state + guard.start);
#define WEIR_SHADOW                                                                                                    \
    (&(weir_shadow){shape.firings * shape.pop, shape.firings * shape.push,                                             \
                    (shape.firings - 1) * shape.pop + shape.peek, shape.channels, shape.states / shape.channels,       \
                    guard.table, ledger, state})
    do {
        if (__builtin_expect(ledger->to_pop == 0, 0)) {
            if (tables.initial && !ledger->started)
                weir_copy_state(shape, state, tables.initial);
            if (guard.outlook.table && ledger->sampling)
                weir_discount_sample(ledger, guard.outlook, guard.blocks * shape.firings * shape.push);
            weir_start_run(WEIR_SHADOW, guard.blocks, block->scratch);
        }
        weir_block part = {.in = (const float *)block->in + block->consumed,
                           .available = block->available - block->consumed,
                           .out = (float *)block->out + block->produced,
                           .state = state,
                           .scratch = block->scratch};
        weir_probe(ledger, shape, &part);
        part.room = weir_least(block->room - block->produced, ledger->to_push);
        weir_recursive(&part, shape, tables);
        if (__builtin_expect(ledger->sampling, 0)) {
            const weir_block done = part;
            weir_take_sample(WEIR_SHADOW, &done);
        }
        if (guard.outlook.table)
            weir_outlook_follow(&ledger->lookout, guard.outlook, ledger, (const float *)part.out, part.produced);
        ledger->to_pop -= part.consumed;
        ledger->to_push -= part.produced;
        ledger->probe -= part.consumed;
        block->consumed += part.consumed;
        block->produced += part.produced;
    } while (ledger->to_pop == 0);
#undef WEIR_SHADOW
}

#endif
