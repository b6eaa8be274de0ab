/* frequency.h: how often each block of a function runs, from guesses about its loops and branches. */
#ifndef WEIR_IR_FREQUENCY_H
#define WEIR_IR_FREQUENCY_H

#include "ir/loops.h"

typedef struct {
    double (*trips)(void *context, const IrLoop *loop);
    /* Above 0: the weight of an edge among those that stay in the block's loop; or, for one that leaves it, the chance
     * that this is the way out. Without it, all are 1. */
    double (*odds)(void *context, const IrBlock *block, unsigned edge);
    void *context;
} FlowGuess;

/* By the block's index, for one call of the function. */
double *ir_block_runs(Arena *arena, const IrLoops *loops, FlowGuess guess);

#endif
