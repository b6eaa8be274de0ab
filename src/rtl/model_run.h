/* model_run.h: runs a program on its Verilated processor, with the simulators' host.
 *
 * The cycle-exact simulator follows on a record of what the host was told and answered. So a fault that hardware does
 * not notice still ends the run, with its line; and if the two differ, in an exchange or by a cycle, the run fails. */
#ifndef WEIR_RTL_MODEL_RUN_H
#define WEIR_RTL_MODEL_RUN_H

#include "rtl/hardware.h"
#include "rtl_model.h"
#include "sim/core.h"

typedef struct ModelRun ModelRun;

/* `model` is of `hardware`, into which it loads the image. */
ModelRun *model_run_new(Arena *arena, const weir_model *model, const Hardware *hardware, const Image *image,
                        SimHost *host, CoreOptions options);
/* Runs for at most `cycles` more, and returns early if a stream makes it wait. */
const SimOutcome *model_run_advance(ModelRun *run, uint64_t cycles);

/* As the Verilog has counted them. */
uint64_t model_run_cycles(const ModelRun *run);
/* The simulator that follows, for the other counts. */
Core *model_run_follower(const ModelRun *run);

#endif
