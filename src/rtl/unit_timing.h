/* unit_timing.h: cuts the nets of a unit into stages, so that its slowest is as fast as the latencies allow.
 *
 * Stage s of an operation is the cycle s after its trigger. The buses take most of stage 0, so nothing is done there
 * but for an access to memory. They also take the end of the stage in which a result is read. */
#ifndef WEIR_RTL_UNIT_TIMING_H
#define WEIR_RTL_UNIT_TIMING_H

#include "rtl/unit_net.h"

typedef struct {
    int stage, time;
} Moment;

typedef struct {
    int period;
    int state_stage; /* in which all operations read and write the state, so that they see each other in order */
    int access_stage;
} UnitTiming;

/* The room that one net has. */
typedef struct {
    const Net *net;
    UnitTiming timing;
    int step_time;     /* that is allowed for a step of division: more than it needs, to spread them over the cycles */
    bool aligns_steps; /* the first step of a division begins a cycle */
    Moment *latest;    /* by node: its last start */
    Moment *ready;     /* by node: when its value is there, for those that have been placed */
} Staging;

UnitTiming unit_timing(const Net *nets, int count, int access_stage);
Staging staging_new(const Net *net, UnitTiming timing);

/* The first start of a node, once its sources are placed. */
Moment staging_earliest(const Staging *staging, int index);
/* `stage` is from the earliest to the latest. */
void staging_place(Staging *staging, int index, int stage);

/* The longest path of the net, if it had no registers. */
int net_time(const Net *net);

#endif
