/* workers.h: the threads and memory that the loops share. One thread at a time holds them, and is member 0. */
#ifndef WEIR_LOOPS_WORKERS_H
#define WEIR_LOOPS_WORKERS_H

#include "loops/entry.h"

typedef void Action(void *context);
typedef void Work(void *context, int member);
typedef bool Condition(void *context);

/* Does `act` as the holder; or returns false if there is one already, be it the caller. */
bool workers_hold(Action *act, void *context);
bool workers_are_held(void);

/* ---- For the holder ---- */

/* The threads that a spell should have, with the holder's. */
int workers_width(double now);
bool workers_are_running(void);
/* Returns how many of `threads` there are, which is fewer if the system refuses some. */
int workers_start(int threads);
void workers_stop(void);
/* Memory for one spell, aligned and not cleared; or NULL. */
char *workers_memory(int64_t bytes);

/* Offers `work` to the other members below `threads`. Any of them may come late or never, so the holder must be able to
 * do it all. If a signal handler jumps out of the holder, `halt` must make each `work` return soon. */
void workers_open(Work *work, Action *halt, void *context, int threads, const Modes *modes);
/* Returns when all who came have left. */
void workers_close(void);

/* ---- For members ---- */

/* Returns when `met` holds. Whoever makes it so must then wake the member. */
void workers_await(int member, Condition *met, void *context);
/* Returns whether the member was asleep. */
bool workers_wake(int member);

#endif
