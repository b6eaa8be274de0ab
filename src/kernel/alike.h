/* alike.h: finds kernels that differ only in their numbers, and makes one kernel serve them all. */
#ifndef WEIR_KERNEL_ALIKE_H
#define WEIR_KERNEL_ALIKE_H

#include "kernel/kernel.h"

/* Two kernels are alike if their shapes are equal strings. */
const char *kernel_shape(Arena *arena, Kernel *kernel);

typedef enum {
    MERGE_SHARED,  /* one instance at a time, whose state the caller keeps apart: STATE is the first kernel's */
    MERGE_IN_TURN, /* one instance at a time, with STATE for all of them end to end */
    MERGE_IN_LANES /* all at once. Numbers that differ lie side by side; STATE that starts alike is the first's */
} MergeLayout;

typedef struct {
    MergeLayout layout;
    const Expr *instance; /* which of the kernels the merged one acts as */
    Block *setup;         /* gets the code that gathers OPEN variables */
} Merge;

/* A kernel with locals of its own and the first one's tapes. `kernels` must be alike, and may repeat. */
Kernel *merge_kernels(Arena *arena, const GPtrArray *kernels, const Merge *merge);

#endif
