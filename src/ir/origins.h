/* origins.h: the values from which an address is derived by offsets, within its function. */
#ifndef WEIR_IR_ORIGINS_H
#define WEIR_IR_ORIGINS_H

#include "ir/ir.h"

enum { MOST_ORIGINS = 32 };

typedef struct {
    LLVMValueRef values[MOST_ORIGINS];
    int count;
} Origins;

/* Looks through offsets, phis and selects, and leaves out null. If they are too many, the pointer is its own origin. */
Origins origins_of(LLVMValueRef pointer);
/* Strips constant offsets from a pointer, and gives their sum. */
LLVMValueRef strip_constant_offsets(LLVMTargetDataRef layout, LLVMValueRef pointer, int64_t *offset);
/* The place of a parameter among those of its function. */
unsigned parameter_index(LLVMValueRef parameter);

#endif
