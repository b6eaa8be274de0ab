/* encoding.h: where each thing is in the instructions of a machine. It follows from the machine alone.
 *
 * From the lowest bit: the template, a slot for each bus, and spare bits for long immediates. A slot is a guard, a
 * source and a destination. An instruction of zeros does nothing. */
#ifndef WEIR_TTA_ENCODING_H
#define WEIR_TTA_ENCODING_H

#include "tta/image.h"

enum { GUARD_NO_MOVE, GUARD_ALWAYS, GUARD_FIRST }; /* the codes of a guard field; the bus's guards follow in order */

typedef struct {
    int start, bits;
} BitField;

/* The codes of one port of a file or a unit, or of a short immediate. `first` is a multiple of a power of two that is
 * at least `count`, so the high bits of a code pick the port, and the low ones the register, operation or value. */
typedef struct {
    Terminal terminal;
    uint64_t first, count;
    bool triggers;
} CodeRange;

typedef struct {
    BitField field;
    CodeRange *ranges; /* ascending */
    int range_count;
} TerminalField;

typedef struct {
    BitField whole, guard;
    TerminalField source, destination;
} MoveSlot;

/* A template's value, and then its register, fill the slots of its buses in order, and then the spare bits. */
struct Encoding {
    int bits;
    BitField template; /* 0 for none, or else its index plus 1 */
    BitField spare;
    MoveSlot *slots;
};

const Encoding *encoding_new(Arena *arena, const Machine *machine);

static inline size_t encoding_bytes(const Encoding *encoding) {
    return ((size_t)encoding->bits + 7) / 8;
}

static inline uint64_t low_bits(uint64_t value, int bits) {
    return value & (((uint64_t)1 << bits) - 1);
}

/* Of an instruction's bytes. No field has more than 56 bits. */
uint64_t encoding_get(const uint8_t *word, BitField field);

/* The fields that hold the long immediate of a template, from its lowest bits. Returns their number. */
int encoding_immediate_fields(const Machine *machine, const Encoding *encoding, int template,
                              BitField fields[MAX_BUSES + 1]);

#endif
