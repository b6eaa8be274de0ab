/* lower.h: an optimised LLVM module to sequential code for one machine. */
#ifndef WEIR_LOWER_LOWER_H
#define WEIR_LOWER_LOWER_H

#include "code/code.h"
#include "code/features.h"
#include "ir/front.h"

/* Gives basic blocks, with no frequencies. It leaves the module as it is, and the
 * code does not refer to it. Returns NULL, having reported what cannot be compiled or does not fit. */
Sequential *lower_program(Arena *arena, Diags *diags, CProgram *program, const Machine *machine, Features features);

#endif
