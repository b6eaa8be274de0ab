/* frequency.c: one pass in reverse postorder. Leaving a loop takes nothing from its trips. */
#include "ir/frequency.h"

static double odds_of(FlowGuess guess, const IrBlock *block, unsigned edge) {
    return guess.odds ? guess.odds(guess.context, block, edge) : 1;
}

static void pass_on(FlowGuess guess, const IrBlock *block, double *runs) {
    const IrLoop *loop = block->loop;
    double staying = 0;
    for (unsigned edge = 0; edge < block->successors->len; edge++)
        if (!loop || ir_loop_contains(loop, block->successors->pdata[edge]))
            staying += odds_of(guess, block, edge);
    for (unsigned edge = 0; edge < block->successors->len; edge++) {
        const IrBlock *next = block->successors->pdata[edge];
        double share = runs[block->index] * odds_of(guess, block, edge);
        const IrLoop *left = loop;
        for (; left && !ir_loop_contains(left, next); left = left->parent)
            share /= guess.trips(guess.context, left);
        if (next->index > block->index)
            runs[next->index] += left == loop ? share / staying : share;
    }
}

double *ir_block_runs(Arena *arena, const IrLoops *loops, FlowGuess guess) {
    double *runs = NEW_ARRAY(arena, double, loops->blocks->len);
    runs[0] = 1;
    EACH_IN(IrBlock, block, loops->blocks) {
        /* A loop with several exits seems to be left more often than it is entered. */
        const IrBlock *above = block->dominator;
        if (above && (!above->loop || ir_loop_contains(above->loop, block)))
            runs[block->index] = MIN(runs[block->index], runs[above->index]);
        if (block->loop && block->loop->header == block)
            runs[block->index] *= guess.trips(guess.context, block->loop);
        pass_on(guess, block, runs);
    }
    return runs;
}
