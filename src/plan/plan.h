/* plan.h: from a stream program to the nodes, buffers and code that run it. */
#ifndef WEIR_PLAN_PLAN_H
#define WEIR_PLAN_PLAN_H

#include "stream/stream.h"
#include "stream/target.h"

typedef struct Plan Plan;

/* Returns NULL, having reported why, if the program cannot run. It may change the program's kernels. */
Plan *plan_program(Arena *arena, Diags *diags, Program *program, const Target *target);

#endif
