/* state.h: one core, between and within calls of core_run().
 *
 * A core may get ahead of its deadline within a run, but only in what no one else can see. An action that reaches
 * outside, and the exit from a run, wait for their own cycle. */
#ifndef WEIR_SIM_STATE_H
#define WEIR_SIM_STATE_H

#include "sim/program.h"
#include "sim/shadow.h"

struct Core {
    /* For accesses to memory 0 of 1, 2 and 4 bytes, from LOW_MEMORY_END. They are 0 if it is shared or has a cache. */
    uint32_t aligned_limits[3];
    uint32_t constant_start, constant_size;
    CoreProgram *program;
    GArray *cells;

    CoreAction *next; /* always one with a `micro`, but at reset */
    int64_t fuel;     /* as it was when the actions stopped */
    bool needs_run;   /* `next` is an exit that is due, to a run that it has not found */
    uint64_t cycles, deadline, cycle_limit;
    uint64_t run_start; /* the cycle of the current run's first instruction, moved on by its stalls */

    uint64_t stall_cycles, stall_end;
    uint64_t *stalls; /* by address */
    uint32_t **tags;  /* for each memory with a cache: for each line, 1 + the number of the line that it holds */
    bool has_cache;
    Shadow shadow;
    Rig rig;
};

static inline uint32_t micro_address(const Micro *micro) {
    return micro->run->start + (uint32_t)micro->offset;
}

static inline uint64_t counter_value(const uint32_t *cells, Cell counter) {
    uint64_t value;
    memcpy(&value, cells + counter, sizeof value);
    return value;
}

/* Carries out an access, a port's operation or a failure, and takes its stalls from `fuel`. Returns false if the run
 * has ended, or the deadline comes first. */
bool core_reach_out(Core *core, const Micro *micro, uint32_t *cells);

#endif
