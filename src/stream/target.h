/* target.h: what the optimiser may do, and the machine that it does it for. */
#ifndef WEIR_STREAM_TARGET_H
#define WEIR_STREAM_TARGET_H

#include <stdbool.h>
#include <stdint.h>

typedef enum { COST_TIME, COST_FLOPS } CostGoal;

typedef struct {
    int lanes;             /* floats in a vector register: 4, 8 or 16. 1 asks for scalar ISO C */
    int registers;         /* vector registers: 16 or 32 */
    int64_t memory_budget; /* bytes that state, buffers and tables may take; 0 for no limit */
    bool optimise;         /* false for -O0 */
    bool linear;           /* false for --no-linear */
    bool exact;            /* every bit as at -O0 */
    bool reference;        /* floats in `work` and on tapes are doubles; implies -O0 */
    bool library;          /* it runs on one thread, in calls of its user's choosing */
    bool on_core;          /* it runs on a transport-triggered machine */
    bool soft_floats;      /* which has no unit for them */
    int routine_lanes;     /* and there an FFT may use vectors of so many, a lane at a time; 0 for no FFT */
    int tiles;             /* of a mesh that runs it in static rounds; otherwise 0 */
    int tile_cells;        /* and the most cells at either end of a filter that is fused for it */
    CostGoal goal;
    int threads; /* the most that a built program uses by default; 0 for the cores that it finds */
} Target;

/* The most floats in any vector of the generated code. */
static inline int widest_lanes(const Target *target) {
    return target->routine_lanes > target->lanes ? target->routine_lanes : target->lanes;
}

#endif
