/* cancel.h: finds subtractions that keep a small signal on a large level from being lost.
 *
 * `peek(1) - peek(0)` and `pop() - 2048` round nothing when the result is small. Multiplied out into taps, they would
 * round at the size of the level. */
#ifndef WEIR_LINEAR_CANCEL_H
#define WEIR_LINEAR_CANCEL_H

#include "kernel/trace.h"
#include "linear/system.h"

/* Whether the firing pushes or scales such a difference; or if the filter is `recursive`, uses one in any way. */
bool trace_cancels(const Trace *trace, bool recursive);
/* Whether no product in the system rounds, so that its rows are as exact as any such difference in them. */
bool linear_is_exact(const Linear *system);
/* Of either sign. */
bool is_power_of_two(double weight);

#endif
