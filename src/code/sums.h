/* sums.h: the values of a block as sums of multiples of unknowns, for addresses and for loop counts. Private. */
#ifndef WEIR_CODE_SUMS_H
#define WEIR_CODE_SUMS_H

#include "code/flow.h"

enum { MAX_ADDENDS = 5 };

/* The least and the greatest that a word can be, modulo 2^32. */
typedef struct {
    int64_t low, high;
} Bounds;

typedef struct {
    Bounds bounds;
    uint32_t unit; /* a power of two that divides it */
    bool varies;   /* from trip to trip, in some other way than by `stride` */
    uint32_t stride;
    Operand holder; /* it has the value after the step at `position`, or at the top for NONE */
    int position;
} Unknown;

typedef struct {
    const Unknown *unknown;
    uint32_t factor;
} Addend;

/* Modulo 2^32. */
typedef struct {
    Addend addends[MAX_ADDENDS];
    int count;
    uint32_t constant;
} Sum;

typedef struct {
    const Sum **inputs[2]; /* by position: the first two inputs of each step, or of the access that it holds */
    const Sum **results;   /* by position: of the steps that add or scale; else NULL */
    const Unknown *trip;   /* how many trips round the block came before this one */
} BlockSums;

/* `into` is all the ways into the block, or none. */
BlockSums block_sums(Arena *arena, const CodeBlock *block, Ways into);
/* Likewise, but it sees through defined operations, so an unknown may have no holder. */
BlockSums address_sums(Arena *arena, const CodeBlock *block, Ways into);
/* Of one pass through it alone, so that each unknown has a holder. */
BlockSums trip_sums(Arena *arena, const CodeBlock *block);
/* a + factor * b, unless that has too many addends. */
bool sum_add(const Sum *a, uint32_t factor, const Sum *b, Sum *result);
/* How much it grows with each trip, unless it varies in another way. */
bool sum_stride(const Sum *sum, uint32_t *stride);

/* The bits that a step's result may have set, given those of its first two inputs. */
uint32_t bits_of_result(const Step *step, uint32_t a, uint32_t b);

/* A jump out of a loop that compares a steadily changing value with another. */
typedef struct {
    int compare;     /* its position */
    uint32_t stride; /* of its first input less its second; never 0 */
    bool leaves_if;  /* the result of the comparison that ends the loop */
    uint32_t trips;  /* if no other jump leaves first; 0 if that is not a constant */
} LoopTest;

/* The loop ends when `guard`, as it stands at `position`, is `leaves_if`. */
bool find_loop_test(const CodeBlock *block, BlockSums sums, int position, int guard, bool leaves_if, LoopTest *test);
/* Whether a step only adds or scales values that change steadily from trip to trip. */
bool step_counts(const CodeBlock *block, BlockSums sums, int position);
/* Whether two steps of a tidy block, which may be NULL, are comparisons that never both hold. */
bool tests_contradict(const Step *a, const Step *b);
/* The position of the step that made what `variable` holds at `position`, looking through copies, or NONE. */
int maker_of(const CodeBlock *block, int position, int variable);

Addresses *addresses_of_sums(Arena *arena, const CodeBlock *block, BlockSums sums);
/* As may_overlap, but whether they are sure to have the same address and size. */
bool must_coincide(const Addresses *addresses, int first, int second, int rounds);

#endif
