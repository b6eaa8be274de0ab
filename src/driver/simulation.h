/* simulation.h: one run of a program on its machine, on either simulator and with or without a profile. */
#ifndef WEIR_DRIVER_SIMULATION_H
#define WEIR_DRIVER_SIMULATION_H

#include "driver/sizing.h"
#include "rtl/cost.h"
#include "rtl/model_run.h"
#include "sim/core.h"
#include "sim/sequential.h"

#include <jansson.h>

typedef struct {
    bool sequential;
    bool rtl;            /* on the generated Verilog, under Verilator */
    bool profile;        /* a sequential run comes first, and the real one replays it */
    bool records;        /* so that simulation_profiled can follow */
    bool cost_terms;     /* its figures include what the cost model counted */
    bool keeps_timeline; /* of a mesh */
    int64_t max_rounds;  /* of a mesh's output; 0 for no limit */
    uint64_t max_cycles; /* or steps, if it is sequential; 0 for no limit */
} SimulationOptions;

typedef struct {
    Cross *cross;
    SimulationOptions options;
    SimHost *host;
    Core *core; /* one of these two */
    SequentialSim *steps;
    ModelRun *verilog;    /* with `rtl`; then `core` is its follower */
    uint64_t idle_cycles; /* that it spent waiting to be run again, and that do not count */
    double seconds;       /* spent in its simulator */
} Simulation;

/* Compiles the program, unless that has been done. The host must record if there is to be a profile. Returns NULL,
 * having reported why. */
Simulation *simulation_new(Cross *cross, SimulationOptions options, SimHost *host);
/* Runs for a millisecond or so. */
const SimOutcome *simulation_advance(Simulation *simulation);
const SimOutcome *simulation_finish(Simulation *simulation);

/* The program compiled again, with a profile from a replay of the run so far; or NULL. The host must record. */
const Sequential *simulation_profiled(const Simulation *simulation);

/* Of a cycle-exact run, less its idle cycles. */
CoreCounts simulation_counts(const Simulation *simulation);
Activity activity_of(const Machine *machine, const CoreCounts *counts);
/* Adds to a count in a JSON object, or starts it. */
void figures_add(json_t *figures, const char *name, uint64_t count);
/* Adds the figures of `--stats` to a JSON object. Counts are added to those that it has from other simulations. */
void simulation_figures(const Simulation *simulation, json_t *figures);

#endif
