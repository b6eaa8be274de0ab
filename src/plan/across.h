/* across.h: runs consecutive firings of a filter without state side by side, one in each lane. */
#ifndef WEIR_PLAN_ACROSS_H
#define WEIR_PLAN_ACROSS_H

#include "kernel/kernel.h"
#include "stream/target.h"

/* State that goes up by the same amount at every firing, so each lane can work out its own. */
typedef struct {
    Var *var;
    int64_t amount;
} Counter;

/* Firings go in chunks. A tape with several cells a firing is transposed to or from planes: one row for each cell of
 * a firing, and one column for each firing of the chunk. */
typedef struct {
    Block block; /* `lanes` firings, from number `lane` of the chunk */
    Var *lane;
    int lanes, strands;
    int64_t chunk;
    Var *input_planes, *output_planes; /* NULL where the block uses the tape itself */
    int64_t rows;                      /* of the input planes that it reads */
    int64_t lookahead;                 /* columns past the chunk's that it peeks at */
    bool careful;                      /* no lane may hold junk, and a failed check goes back to the scalar code */
    GArray *counters;                  /* Counter */
    /* For other state with a closed form: the STATE that it adds, and what the scalar code must do first. */
    GPtrArray *more_state;
    Block catch_up;
} Across;

/* NULL if it cannot be done or would not pay; `obstacle` then says why. */
const Across *vectorise_across(Arena *arena, const Target *target, Kernel *kernel, const char **obstacle);

#endif
