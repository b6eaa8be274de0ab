/* unit_parts.h: the kinds of logic that units are made of. A part's modes are inputs like any other, so operations that
 * share it get their control signals from the same multiplexers that bring their data. */
#ifndef WEIR_RTL_UNIT_PARTS_H
#define WEIR_RTL_UNIT_PARTS_H

#include "machine/operation.h"

enum { MAX_PART_INPUTS = MAX_OPERATION_INPUTS + 1, MAX_PART_OUTPUTS = 8 };

/* Times are in tenths of a nanosecond, on an ECP5 of speed grade 6, with the wires between. */
enum {
    LUT_TIME = 10,
    MEMORY_TIME = 58,  /* from the clock to the data of a block RAM */
    ARRIVAL_TIME = 60, /* from the clock, through a register file and a bus, to an input port */
    BUS_TIME = 40,     /* from an output port, over a bus, to a register */
    ALU_TIME = 110,    /* the cycle of a core whose ALU has a shifter */
};

typedef enum {
    /* Values that are there at the start of a cycle. */
    PART_PORT,     /* the register of input port `detail` */
    PART_ARRIVING, /* what that is about to become */
    PART_STATE,    /* word `detail` */
    PART_DELAY,    /* another cell's value, a cycle later. With a `detail`, it is taken only in that stage */

    /* A unit has one of these for each `detail`, and it works in a fixed stage. */
    PART_UPDATE,       /* of a word of state */
    PART_EARLY_RESULT, /* for an output port, a cycle before it is due */
    PART_LATE_RESULT,  /* the same, in the very cycle */
    PART_MEMORY,
    PART_SEND, /* `detail` is the opcode */
    PART_RECEIVE,
    PART_OWN, /* `detail` is the operation's index */

    /* As wide as their widest use. */
    PART_ADD,
    PART_LOGIC,
    PART_SELECT,
    PART_EQUAL,

    PART_SHIFT,
    PART_NEGATE,
    PART_MULTIPLY,
    PART_DIVIDE_STEP,
    PART_FLOAT_ORDER,
    PART_FLOAT_ALIGN,
    PART_FLOAT_FACTORS,
    PART_FLOAT_NORMALISE,
    PART_FLOAT_QUOTIENT,
    PART_FLOAT_ROOT,
    PART_FLOAT_UNROUNDED, /* only gathers its inputs, so that one multiplexer serves all the steps of rounding */
    PART_FLOAT_ZEROS,
    PART_FLOAT_LIMIT,
    PART_FLOAT_SCALE,
    PART_FLOAT_ROUND,
    PART_FLOAT_COMPARE,
    PART_FLOAT_TRUNCATE,
    PART_KINDS,
} PartKind;

typedef struct {
    const char *name;
    int bits;      /* of an output; 0 if the use decides */
    bool is_gated; /* of an input: it must be 0 in cycles that do not use it */
    bool quiets;   /* of an input: the value is 0 if all such are */
} PartPort;

typedef struct {
    const char *name;
    const char *module; /* in rtl/; NULL if it is written in place */
    PartPort inputs[MAX_PART_INPUTS];
    PartPort outputs[MAX_PART_OUTPUTS]; /* which make up its value, from the lowest bit */
    int time;
    double logic_luts, carry_luts; /* for each bit, if its width varies */
    int worth;                     /* the LUTs that sharing it goes on to save, in the parts that follow it */
    const char *needs[2];          /* the modules that its own instantiates */
} PartType;

extern const PartType part_types[PART_KINDS];

static inline bool part_is_source(PartKind kind) {
    return kind <= PART_DELAY;
}

static inline bool part_is_logic(PartKind kind) {
    return kind >= PART_ADD;
}

static inline bool part_stretches(PartKind kind) {
    return kind >= PART_ADD && kind <= PART_EQUAL;
}

/* `bits` is the width of its operands. */
static inline int part_time(PartKind kind, int bits) {
    return part_types[kind].time + (kind == PART_ADD || kind == PART_EQUAL ? bits / 3 : 0);
}

#endif
