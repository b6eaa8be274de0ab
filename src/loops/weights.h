/* weights.h: where a program's time is likely to go, from branch weights where it has them and by guesses elsewhere. */
#ifndef WEIR_LOOPS_WEIGHTS_H
#define WEIR_LOOPS_WEIGHTS_H

#include "ir/loops.h"

typedef struct Weights Weights;

/* The answers hold for the module as it stood. */
Weights *weights_find(Arena *arena, LLVMModuleRef module);

const IrLoops *weights_loops(Weights *weights, LLVMValueRef function);
/* Whether it seems to call itself, even through others. */
bool weights_is_recursive(Weights *weights, LLVMValueRef function);
/* The times that a block runs in a run of the program. It is above 0. */
double block_runs(Weights *weights, LLVMBasicBlockRef block);
/* The cycles of one run of an instruction, with all that it calls. */
double instruction_cycles(Weights *weights, LLVMValueRef instruction);
/* The runs of the header for each entry. */
double loop_trips(Weights *weights, const IrLoop *loop);
/* The cycles in the loop, in a run of the program. */
double loop_cycles(Weights *weights, const IrLoop *loop);
double program_cycles(Weights *weights);

#endif
