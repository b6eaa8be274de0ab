/* outline.h: a plan in the terms of the source. */
#ifndef WEIR_LOOPS_OUTLINE_H
#define WEIR_LOOPS_OUTLINE_H

#include "loops/parallelise.h"
#include "loops/plan.h"

/* With only what every loop has. */
LoopOutline *outline_new(Arena *arena, Weights *weights, const IrLoop *loop, LoopOptions options);
void outline_obstacle(Arena *arena, LoopOutline *outline, Obstacle obstacle, LoopOptions options);
void outline_components(Arena *arena, LoopOutline *outline, const LoopPlan *plan);
void outline_plan(Arena *arena, LoopOutline *outline, const LoopPlan *plan, LoopOptions options);

#endif
