/* analysis.h: facts about sequential code, for its passes and for the scheduler. They hold until the code changes. */
#ifndef WEIR_CODE_ANALYSIS_H
#define WEIR_CODE_ANALYSIS_H

#include "code/code.h"

/* ---- liveness.c ---- */

typedef struct {
    int *variables; /* ascending */
    int count;
} LiveSet;

/* By block index: the variables that are live at its top. The entry may have some that nothing has set, whose values
 * do not matter. */
LiveSet *live_at_entries(Arena *arena, const Subroutine *subroutine);
bool live_set_has(LiveSet set, int variable);

/* ---- nest.c ---- */

typedef struct CodeLoop {
    CodeBlock *header;
    struct CodeLoop *parent;
    GPtrArray *blocks; /* CodeBlock, with those of inner loops */
} CodeLoop;

/* By block index: the innermost natural loop that holds it, or NULL. */
CodeLoop **innermost_loops(Arena *arena, const Subroutine *subroutine);

/* ---- calls.c ---- */

/* Subroutine: each after all that it may call, directly or through a pointer, except where they are in a cycle. */
GPtrArray *subroutines_callees_first(Arena *arena, const Sequential *code);

/* ---- overlap.c ---- */

typedef struct Addresses Addresses;

/* What is known of the addresses in a block, and of how they move if it jumps to itself. */
Addresses *block_addresses(Arena *arena, const Subroutine *subroutine, const CodeBlock *block);
/* Whether two loads or stores, given by their positions in the block, may touch the same byte when `second` runs
 * `rounds` trips round the block later than `first`. */
bool may_overlap(const Addresses *addresses, int first, int second, int rounds);

#endif
