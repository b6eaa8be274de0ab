/* candidates.h: the loops that are worth the time to analyse, made ready for it. */
#ifndef WEIR_LOOPS_CANDIDATES_H
#define WEIR_LOOPS_CANDIDATES_H

#include "loops/weights.h"

/* Picks the hot loops that could gain, within a budget of compile time. It inlines the calls in them that would hide
 * something, and simplifies the functions that changed. Every function with a candidate is left in loop-simplify and
 * LCSSA form, with its loops rotated and its counters widened. Returns false, with the module unchanged, if there is no
 * candidate. */
bool candidates_prepare(Arena *arena, LLVMModuleRef module);

/* IrLoop, as `weights` has them, the hottest first. Loops may lie within each other. */
GPtrArray *candidates_list(Arena *arena, LLVMModuleRef module, Weights *weights);

/* Whether it has the pragma. */
bool loop_is_marked_independent(const IrLoop *loop);

/* What has this attribute is new or changed, and is simplified by `simplify_marked`, which takes it off. */
#define UNSIMPLIFIED_ATTRIBUTE "weir-unsimplified"
void simplify_marked(LLVMModuleRef module);

#endif
