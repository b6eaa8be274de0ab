/* sequential.h: runs sequential code step by step, as the reference and for profiles. */
#ifndef WEIR_SIM_SEQUENTIAL_H
#define WEIR_SIM_SEQUENTIAL_H

#include "code/profile.h"
#include "sim/host.h"

typedef struct SequentialSim SequentialSim;

/* Any of these may be left 0. */
typedef struct {
    uint64_t step_limit;
    uint32_t heap_start; /* to put the heap where an image has it */
} SequentialOptions;

typedef struct {
    uint64_t operations; /* STEP_OPERATE, with a guard that held or none */
    uint64_t float_operations;
} SequentialCounts;

/* The code must not change while the simulator is in use. */
SequentialSim *sequential_sim_new(Arena *arena, const Sequential *code, SimHost *host, SequentialOptions options);

/* Runs to the end, or returns SIM_RUNNING when a stream says "not yet" or after about `steps` more steps. */
const SimOutcome *sequential_sim_run(SequentialSim *sim, uint64_t steps);

/* Goes back to the start with an empty stack, however the run stands. The rest of memory stays as it is. */
void sequential_sim_restart(SequentialSim *sim);

uint64_t sequential_sim_steps(const SequentialSim *sim);
/* Where it would go on. */
const SourceLine *sequential_sim_line(const SequentialSim *sim);
/* Of the run so far, however it ended. */
Profile *sequential_sim_profile(const SequentialSim *sim);
SequentialCounts sequential_sim_counts(const SequentialSim *sim);

#endif
