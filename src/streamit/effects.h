/* effects.h: what a piece of checked code can touch outside itself, through the functions that it calls too. */
#ifndef WEIR_STREAMIT_EFFECTS_H
#define WEIR_STREAMIT_EFFECTS_H

#include "streamit/ast.h"

enum {
    EFFECT_JUMPS = 1 << 0,  /* leaves by `break`, `continue` or `return` */
    EFFECT_BUILDS = 1 << 1, /* adds to the graph */
    EFFECT_TAPES = 1 << 2,
    EFFECT_ITER = 1 << 3,
    EFFECT_OUTPUT = 1 << 4, /* prints or sends */
};

struct Effects {
    unsigned flags;
    GPtrArray *uses;   /* Symbol: declared outside it, and read or assigned */
    GPtrArray *writes; /* Symbol: those that are assigned, by name or through a reference */
    GPtrArray *calls;  /* Function */
    int64_t nodes;     /* that were visited to find all this */
};

/* Computed once for each node. */
const Effects *node_effects(Arena *arena, Node *node);

#endif
