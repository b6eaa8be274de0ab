/* pipeline.h: software pipelining of a block that jumps to itself. */
#ifndef WEIR_TTA_PIPELINE_H
#define WEIR_TTA_PIPELINE_H

#include "tta/attempt.h"

/* What no schedule of a trip can be shorter than. */
typedef struct {
    int cycles;
    const char *cause;
} TripBound;

/* The exit that jumps to the block itself and is its last guarded one, or NULL. */
const Exit *loop_exit(const Dataflow *flow);
TripBound trip_bound(Arena *arena, const Problem *problem);
/* The best schedule with overlapping trips that `tries` attempts find, if any has a score below `to_beat`. Its other
 * exits leave everything where it is, and the last has no jump. */
Attempt *pipeline_block(const Problem *problem, double to_beat, int tries, uint32_t seed);

/* For a select, which can do the work of carrying its result round: the register in which `current` comes into a trip,
 * if `next` takes its place for the next trip; else NONE. */
int pipeline_home(const Attempt *attempt, const Value *current, const Value *next);
/* `next` has been written over `home` in cycle `time`. Returns false if that is too early or too late. */
bool pipeline_carried(Attempt *attempt, Stay *home, Value *next, int time);

#endif
