/* ring.h: shows that a filter's circular buffers are shift registers in disguise, without running it round them. */
#ifndef WEIR_LINEAR_RING_H
#define WEIR_LINEAR_RING_H

#include "kernel/kernel.h"
#include "linear/system.h"

/* The next firing does to cell k + `cells` of the array, counted round it, what this firing does to cell k. */
typedef struct {
    Var *array;
    int64_t cells;
} Rotation;

/* A Rotation for each array of state that `work` changes, if its only int state is positions in them that step round
 * evenly, together, and decide nothing else. A lone position may count for ever behind a mask. Otherwise NULL. */
GArray *ring_rotations(Algebra *algebra, Arena *arena, Kernel *kernel);

#endif
