/* workers.h: jobs in forked processes, which see all that the parent has made, and may crash or be killed at no cost.
 */
#ifndef WEIR_EXPLORE_WORKERS_H
#define WEIR_EXPLORE_WORKERS_H

#include "base/arena.h"

#include <jansson.h>

typedef struct Workers Workers;

/* It runs in the child, which has no standard input, output or error. */
typedef json_t *(*Work)(const void *context);

typedef struct {
    void *context;
    json_t *answer;  /* the caller's to free; NULL if the job died */
    bool was_killed; /* as one that uses up its time is */
    double seconds;  /* of CPU time */
} FinishedJob;

/* With `in_order`, jobs are handed back as they were started. Those that are left are killed with the arena. */
Workers *workers_new(Arena *arena, bool in_order);
/* `seconds` limits its CPU time, unless it is 0. Returns false, with the cause in `errno`, if it cannot be started. */
bool workers_start(Workers *workers, Work work, void *context, double seconds);
/* Jobs that have not been handed back. */
int workers_busy(const Workers *workers);
/* Returns false if no job can be handed back within a tenth of a second. */
bool workers_wait(Workers *workers, FinishedJob *finished);
void workers_stop(Workers *workers);

#endif
