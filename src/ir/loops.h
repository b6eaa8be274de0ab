/* loops.h: a function's dominators, natural loops and induction variables, as it stood when they were found. */
#ifndef WEIR_IR_LOOPS_H
#define WEIR_IR_LOOPS_H

#include "ir/ir.h"

typedef struct IrLoop IrLoop;

typedef struct IrBlock {
    LLVMBasicBlockRef block;
    int index;                            /* in reverse postorder */
    GPtrArray *predecessors, *successors; /* IrBlock, once for each edge */
    struct IrBlock *dominator;            /* the immediate one; NULL for the entry */
    IrLoop *loop;                         /* the innermost, or NULL */
    int first, last;                      /* the numbers of its subtree of the dominator tree, in preorder */
} IrBlock;

/* A phi of a loop's header that is `start` on entry, and grows by `step` on every trip. */
typedef struct {
    LLVMValueRef phi, start, next; /* `next` is its value for the next trip */
    int64_t step;                  /* in bytes, for a pointer */
} IrInduction;

/* A cycle with several entries is not a loop. */
struct IrLoop {
    IrBlock *header;
    IrLoop *parent;
    int depth;          /* 1 for an outermost loop */
    GPtrArray *blocks;  /* IrBlock, in reverse postorder, with those of inner loops */
    GPtrArray *latches; /* IrBlock: those that jump back to the header */
    GArray *inductions; /* IrInduction */
    uint64_t trips;     /* the most times that the header runs for each entry, if a counter shows it; else 0 */
};

typedef struct {
    GPtrArray *blocks; /* IrBlock: those that can be reached, in reverse postorder */
    GPtrArray *loops;  /* IrLoop, each before those inside it */
    GHashTable *by_block;
} IrLoops;

/* `function` must have a body. */
IrLoops *ir_loops_find(Arena *arena, LLVMValueRef function);
/* NULL if it cannot be reached. */
IrBlock *ir_block(const IrLoops *loops, LLVMBasicBlockRef block);
bool ir_loop_contains(const IrLoop *loop, const IrBlock *block);

/* A block dominates itself. */
static inline bool ir_dominates(const IrBlock *above, const IrBlock *below) {
    return above->first <= below->first && below->first <= above->last;
}

#endif
