/* unit_wires.h: values as bundles of single wires, so that whatever only rearranges bits takes no logic. */
#ifndef WEIR_RTL_UNIT_WIRES_H
#define WEIR_RTL_UNIT_WIRES_H

#include "base/arena.h"

enum { MAX_WIRES = 128 };

enum {
    WIRE_CONSTANT = -1, /* 0, or 1 if it is inverted */
    WIRE_ANY = -2,      /* whatever is cheapest */
};

typedef struct {
    int source : 24; /* a node or a cell, or one of the above */
    unsigned bit : 7;
    unsigned inverted : 1;
} Wire;

/* From the lowest bit. */
typedef struct {
    int width;
    Wire at[MAX_WIRES];
} Wires;

static inline bool wire_equal(Wire a, Wire b) {
    return a.source == b.source && a.bit == b.bit && a.inverted == b.inverted;
}

static inline Wire wire_constant(bool value) {
    return (Wire){WIRE_CONSTANT, 0, value};
}

/* Whether it is 0, or may be. */
static inline bool wire_is_zero(Wire wire) {
    return wire.source < 0 && !wire.inverted;
}

static inline Wire wire_not(Wire wire) {
    wire.inverted ^= wire.source != WIRE_ANY;
    return wire;
}

Wires wires_repeat(Wire wire, int width);
Wires wires_constant(uint32_t value, int width);
Wires wires_any(int width);
Wires wires_of(int source, int width);

/* Zeros stand in for the bits that `wires` lacks, on either side. */
Wires wires_slice(Wires wires, int low, int width);
Wires wires_join(Wires high, Wires low);
Wires wires_not(Wires wires);
Wires wires_reversed(Wires wires);
/* The lowest `bits`, extended by their sign to `width`. */
Wires wires_signed(Wires wires, int bits, int width);

static inline Wires wires_bit(Wires wires, int bit) {
    return wires_slice(wires, bit, 1);
}

static inline Wires wires_word(Wires wires) {
    return wires_slice(wires, 0, 32);
}

/* Its width without the zeros at the top. */
int wires_significant(const Wires *wires);
/* `value`, if not NULL, gets the lowest 32 bits. */
bool wires_are_constant(const Wires *wires, uint32_t *value);

#endif
