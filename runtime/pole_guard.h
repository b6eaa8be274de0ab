/* pole_guard.h: runs a filter with one pole in double precision, an item at a time, while later filters stop its
 * output.
 *
 * The errors of prefix sums are small, but fall at other frequencies than those of the code as written, where a later
 * filter may pass them. The choice is made at fixed places in the stream. Sizes count cells. */
#ifndef WEIR_POLE_GUARD_H
#define WEIR_POLE_GUARD_H

#include "outlook.h"
#include "recursive_pole.h"

enum { WEIR_POLE_STRETCH = 2048 };

typedef struct {
    double pole, gain, direct; /* as in weir_pole_output */
    double price;              /* the least worth of output that hides the errors */
} weir_pole_exact;

/* The state opens with this, and the filter's own follows. */
typedef struct {
    weir_lookout lookout;
    double value[2]; /* the filter's state, unless it is trusted with that */
    uint32_t done;   /* of the stretch */
    uint32_t trusted;
} weir_pole_ledger;
enum { WEIR_POLE_LEDGER_BYTES = 64 };
_Static_assert(sizeof(weir_pole_ledger) <= WEIR_POLE_LEDGER_BYTES, "the compiler lays out the state to match");

WEIR_INLINE void weir_pole_in_doubles(weir_block *part, weir_pole_shape shape, weir_pole_exact exact, double *values) {
    const size_t cells = weir_least(part->available, part->room) / shape.channels * shape.channels;
    for (size_t channel = 0; channel < shape.channels; channel++) {
        double value = values[channel];
        WEIR_ROLLED
        for (size_t i = channel; i < cells; i += shape.channels) {
            const double item = ((const float *)part->in)[i], fresh = exact.gain * item;
            const double before = shape.output == WEIR_POLE_MIXED ? value + exact.direct * item : value;
            value = exact.pole * value + fresh;
            ((float *)part->out)[i] = (float)(shape.output == WEIR_POLE_AFTER ? value : before);
        }
        values[channel] = value;
    }
    part->consumed = part->produced = cells;
}

/* Between two stretches. `last` is the latest output, which stands for their level. */
WEIR_SHARED void weir_pole_choose(weir_pole_ledger *ledger, weir_pole_memory *memory, size_t channels,
                                  weir_outlook outlook, double price, double last) {
    const double power = last * last / 2;
    weir_outlook_alert(&ledger->lookout, outlook, power);
    const uint32_t trusted = power + ledger->lookout.heard == 0 || weir_outlook_worth(&ledger->lookout, power) > price;
    if (trusted && !ledger->trusted) {
        WEIR_ROLLED
        for (size_t lane = 0; lane < WEIR_LANES; lane++)
            memory->state.value[lane] = (float)ledger->value[lane % channels];
    } else if (ledger->trusted) {
        ledger->value[0] = memory->state.value[0];
        ledger->value[1] = memory->state.value[1];
    }
    ledger->trusted = trusted;
    ledger->done = 0;
}

WEIR_INLINE void weir_guarded_pole(weir_block *block, weir_pole_shape shape, const float *numbers,
                                   const weir_pole_exact *exact, weir_outlook outlook) {
    weir_pole_ledger *ledger = (weir_pole_ledger *)block->state;
    weir_pole_memory *memory = (weir_pole_memory *)((char *)block->state + WEIR_POLE_LEDGER_BYTES);
    if (!memory->started) {
        ledger->value[0] = ((const weir_pole_table *)numbers)->initial[0];
        ledger->value[1] = ((const weir_pole_table *)numbers)->initial[1];
        memory->started = 1;
    }
    for (;;) {
        /* A stretch goes on to the end of a vector. */
        const size_t left =
            ledger->done < WEIR_POLE_STRETCH ? WEIR_POLE_STRETCH - ledger->done : WEIR_LANES - memory->filled;
        float *out = (float *)block->out + block->produced;
        weir_block part = {.in = (const float *)block->in + block->consumed,
                           .available = block->available - block->consumed,
                           .out = out,
                           .room = weir_least(block->room - block->produced, left),
                           .state = memory};
        if (ledger->trusted)
            weir_recursive_pole(&part, shape, numbers);
        else
            weir_pole_in_doubles(&part, shape, *exact, ledger->value);
        weir_outlook_follow(&ledger->lookout, outlook, ledger, out, part.produced);
        block->consumed = block->produced += part.produced;
        ledger->done += (uint32_t)part.produced;
        if (part.produced < left)
            return;
        if (memory->filled == 0)
            weir_pole_choose(ledger, memory, shape.channels, outlook, exact->price, out[left - 1]);
    }
}

#endif
