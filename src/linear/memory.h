/* memory.h: other ways to write the same linear system, with its memory in taps or in states. */
#ifndef WEIR_LINEAR_MEMORY_H
#define WEIR_LINEAR_MEMORY_H

#include "linear/system.h"

/* A system with no history, without its states. NULL if they feed back, or start as no past could have left them. */
const Linear *states_as_past(Algebra *algebra, const Linear *system);
/* The system with a state for each cell of its history. */
const Linear *past_as_states(Algebra *algebra, const Linear *system);
/* The system with the shortest firing that repeats to give this one's. */
const Linear *shortest_period(Arena *arena, const Linear *system);

#endif
