/* optimise.h: whole-program optimisation, tuned for a machine with dear branches and calls. */
#ifndef WEIR_IR_OPTIMISE_H
#define WEIR_IR_OPTIMISE_H

#include "ir/front.h"

/* For the user's code, while LLVM can still tell the library's functions by their names. */
void optimise_program(Arena *arena, const CProgram *program);
/* Once the library is linked. No new call of it appears. */
void optimise_with_library(const CProgram *program);

/* For code whose variables have become values, before any is replaced by an equal one. */
void unrestrict_compared_parameters(Arena *arena, LLVMModuleRef module);

#endif
