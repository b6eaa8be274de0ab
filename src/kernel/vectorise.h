/* vectorise.h: runs many copies of a block at once, one in each lane. */
#ifndef WEIR_KERNEL_VECTORISE_H
#define WEIR_KERNEL_VECTORISE_H

#include "kernel/kernel.h"

/* The copies differ only through `lane`, which is one more in each lane than in the last, and through vector
 * variables. They must not store to the same cell, or read what another stores. */
typedef struct {
    Var *lane;
    int lanes;
    bool private_state; /* each copy has STATE of its own, which gets a cell a lane once it differs between them */
    Block *setup;       /* with `private_state`: gets the code that spreads OPEN origins over the lanes */
} Lanes;

typedef struct {
    Block block;
    bool careful;     /* it has checks or loops that depend on the data, so no lane may hold junk */
    bool masked_span; /* a lane that is switched off may still touch its cell of an array */
} VectorCode;

/* `block` has no effects. A check in the result fails if it would in any lane, and has no message of use. */
VectorCode vectorise_block(Arena *arena, const Block *block, const Lanes *lanes);

/* Vectorises the innermost loops that add up floats or call functions, `width` lanes a register, where that pays.
 * Sums are reordered. Returns how many it changed, and sets `strands` to the registers that a vector then takes. */
int vectorise_loops(Arena *arena, Block *block, int width, int *strands);

#endif
