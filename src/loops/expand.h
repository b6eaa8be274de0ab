/* expand.h: inlines the calls that would hide from the analysis of a loop what it needs to see. */
#ifndef WEIR_LOOPS_EXPAND_H
#define WEIR_LOOPS_EXPAND_H

#include "loops/weights.h"

/* It holds for the module as `weights` has it. */
typedef struct Expander Expander;

Expander *expander_new(Arena *arena, Weights *weights);
/* In instructions. */
int function_size(Expander *expander, LLVMValueRef function);
/* Whether it is optnone, calls setjmp or has computed gotos. */
bool function_is_off_limits(Expander *expander, LLVMValueRef function);
/* Whether a good share of its trips call unknown code. */
bool loop_is_blocked(Expander *expander, const IrLoop *loop);

/* These mark calls `alwaysinline`, take their sizes from `budget`, and return whether there were any. */
bool mark_hiding_calls(Expander *expander, const IrLoop *loop, int *budget);
/* All the blocks that come from one call of malloc are one object to the analysis, so its wrappers must go. */
bool mark_allocator_calls(Expander *expander, LLVMModuleRef module, int *budget);

#endif
