/* inline.h: chooses the calls to inline by how often the whole program is likely to make them. */
#ifndef WEIR_IR_INLINE_H
#define WEIR_IR_INLINE_H

#include "ir/ir.h"

/* Some of LLVM's passes take quadratic time, so they skip a function of more blocks, and inlining makes none. */
enum { MAX_OPTIMISED_BLOCKS = 1500 };

/* Marks calls `alwaysinline`, so that the program has at most about `limit` operations once they are. LLVM, which does
 * not know what is hot, adds the callees that are small or called once. */
void mark_hot_calls(Arena *arena, LLVMModuleRef module, double limit);

#endif
