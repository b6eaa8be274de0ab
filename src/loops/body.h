/* body.h: one iteration of a loop, as steps on a graph without cycles.
 *
 * A place is a block of the loop's own, or a whole inner loop. A step is one instruction or a whole inner loop, so no
 * value passes between stages more than once an iteration. */
#ifndef WEIR_LOOPS_BODY_H
#define WEIR_LOOPS_BODY_H

#include "ir/effects.h"
#include "loops/weights.h"

enum { UNDOABLE_TRAITS = EFFECT_SETS_ERRNO };

typedef struct Step Step;

typedef struct {
    const IrBlock *from, *to;
} Way;

typedef struct {
    const IrBlock *block;   /* an inner loop's header */
    const IrLoop *inner;    /* or NULL */
    int index;              /* each stands before those that it leads to */
    GArray *ways;           /* Way: the edges out of it, each once */
    Step *branch;           /* which chooses among them */
    GPtrArray *controllers; /* Place: whose choices decide whether it runs, in an iteration that gets so far */
} Place;

struct Step {
    int index; /* in the order of the places, and of their instructions */
    Place *place;
    LLVMValueRef instruction; /* NULL for an inner loop, and for the snapshots that the next step reads */
    GPtrArray *instructions;  /* all of them */
    double cycles;            /* in an iteration */
    unsigned traits;          /* EffectTrait */
    unsigned usual_traits;    /* without those of its detours */
    bool is_free;             /* it follows cheaply from the iteration's number, so each stage works it out */
    bool is_exit;             /* it may choose to leave the loop */
    bool is_state;            /* a phi of the header that is not free */
};

typedef struct {
    Arena *arena;
    Weights *weights;
    EffectFinder *finder;
    LLVMValueRef function;
    const IrLoops *loops;
    const IrLoop *loop;
    const IrBlock *preheader, *latch;
    GPtrArray *places, *steps;
    GArray *exits;        /* Way */
    GPtrArray *results;   /* the instructions that are used after the loop */
    GHashTable *step_of;  /* by instruction */
    GHashTable *place_of; /* by IrBlock */
    double cycles;
} Body;

/* Why something cannot be done. */
typedef struct {
    const char *why;
    LLVMValueRef from, to;
} Obstacle;

/* Returns NULL, with the obstacle, if the loop has a shape or a step that rules out every plan. */
Body *body_of(Arena *arena, Weights *weights, EffectFinder *finder, const IrLoop *loop, Obstacle *obstacle);

/* NULL for a value from outside the loop, and for an instruction that is only a hint. */
static inline Step *body_step(const Body *body, LLVMValueRef value) {
    return g_hash_table_lookup(body->step_of, value);
}

static inline Place *body_place(const Body *body, const IrBlock *block) {
    return g_hash_table_lookup(body->place_of, block);
}

/* Whether it has several ways on within the iteration. */
bool place_chooses(const Body *body, const Place *place);
const IrBlock *body_block(const Body *body, LLVMValueRef instruction);
bool body_defines(const Body *body, LLVMValueRef value);
/* The times that an instruction runs in an iteration. */
double body_runs(const Body *body, LLVMValueRef instruction);
/* What a phi of a loop's header gets from the latch, or from outside. NULL if that is not one value. */
LLVMValueRef phi_input(const Body *body, const IrLoop *loop, LLVMValueRef phi, bool from_latch);
/* The `add` or `getelementptr` by which such a phi moves on, if its other operand is from outside the body; or NULL. */
LLVMValueRef induction_move(const Body *body, const IrLoop *loop, LLVMValueRef phi);
LLVMValueRef induction_stride(LLVMValueRef move, LLVMValueRef phi);
/* Whether it is a call in an inner loop that cannot be undone, and that a trip need not make. */
bool is_detour(const Body *body, LLVMValueRef instruction);
bool calls_intrinsic(LLVMValueRef instruction, const char *prefix);

#define EACH_WAY(way, list)                                                                                            \
    for (const Way *way = (const Way *)(void *)(list)->data; way != (const Way *)(void *)(list)->data + (list)->len;   \
         way++)

#endif
