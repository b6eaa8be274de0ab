/* trips.h: what one trip of a loop passes to the next, and how short that and the machine let a trip be. */
#ifndef WEIR_TTA_TRIPS_H
#define WEIR_TTA_TRIPS_H

#include "tta/attempt.h"

/* Of a loop that is pipelined. */
enum { MAX_TASKS = 700, MAX_STAGES = 8 };

/* `to`, in a trip `rounds` later, comes at least `latency` cycles after `from`. */
typedef struct {
    Task *from, *to;
    int latency, rounds;
    bool is_memory;
} Recurrence;

typedef struct {
    int cycles;
    const char *cause;
} TripBound;

/* The exit that jumps to the block itself and is its last guarded one, or NULL. */
const Exit *loop_exit(const Dataflow *flow);
/* Recurrence. */
GArray *find_recurrences(Arena *arena, const Dataflow *flow, const Exit *back);

/* Sets the tasks' heights for a trip on its own, and returns the greatest. */
int reset_heights(const Problem *problem);
/* Counts what later trips wait for, too. Returns NONE if a recurrence is longer than the period. */
int set_heights(const Problem *problem, const GArray *recurrences, int period);

/* Before scheduling. `recurrences` may be NULL. */
TripBound find_bound(Arena *arena, const Problem *problem, const GArray *recurrences);
/* Of a schedule whose trips take `moves` turns of a bus. */
TripBound trip_bound(Arena *arena, const Problem *problem, int moves);

#endif
