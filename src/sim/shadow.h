/* shadow.h: a sequential run that trails a core, to tell whether a wild access that the core let pass was a fault.
 *
 * It is not started until there is such a doubt. Till then the host only records what the program is told. */
#ifndef WEIR_SIM_SHADOW_H
#define WEIR_SIM_SHADOW_H

#include "sim/core.h"
#include "sim/rig.h"
#include "sim/sequential.h"

typedef struct {
    bool doubts;
    bool keeps_up; /* from now on, since what is in doubt may have been moved above an exchange */
    SimHost *host; /* NULL if there is no shadow */
    SequentialSim *sim;
    CoreOptions options;
    uint32_t heap_start;
    int buses;
} Shadow;

void shadow_start(Shadow *shadow, const Rig *rig, const Machine *machine, CoreOptions options);

/* Each of these gives the rig the shadow's fault, if it finds one. */

/* Up to the program's next exchange with the host. */
void shadow_catch_up(Shadow *shadow, Rig *rig, uint64_t cycle);
/* About as far as the core, which may be far from its next exchange. */
void shadow_advance(Shadow *shadow, Rig *rig, uint64_t cycle);

/* Once the run has ended. */
void shadow_stop(Shadow *shadow);

#endif
