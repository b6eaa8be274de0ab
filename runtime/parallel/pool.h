/* pool.h: threads that work side by side, and sleep until another has something for them. Member 0 is the caller. */
#ifndef WEIR_PARALLEL_POOL_H
#define WEIR_PARALLEL_POOL_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_THREADS = 256 };

typedef struct Pool Pool;
typedef void PoolWork(void *context, int member);

/* Returns NULL if memory is refused. */
Pool *pool_new(int members);
void pool_free(Pool *pool);
/* For the child of a fork, which has none of the threads. `pool` may be NULL. */
void pool_abandon(Pool *pool);
/* Before `pool_start`, for stacks larger than the usual. */
void pool_widen_stacks(Pool *pool, size_t bytes);

/* Starts `work` for each member but 0, with signals blocked. If the system refuses a thread, it starts none and
 * returns false. */
bool pool_start(Pool *pool, PoolWork *work, void *context);
/* Waits for `work` to return everywhere, for ever if `seconds` is 0. Returns false if it has not; the pool, and all
 * that `work` touches, must then stay as they are. */
bool pool_join(Pool *pool, double seconds);

/* A steady clock. */
double pool_seconds(void);
/* For a member with nothing to do since `*since`, which is 0 at first. For a short while it lets other threads have
 * the core and returns true; after that the member should sleep. */
bool pool_spin(double *since);
/* A member that means to sleep first says so, then looks for work once more, and then sleeps or stays up. */
void pool_get_drowsy(Pool *pool, int member);
void pool_stay_up(Pool *pool, int member);
/* Returns at once if the member was woken since it got drowsy. `seconds` may be 0, for no limit. */
void pool_sleep(Pool *pool, int member, double seconds);
/* Returns whether the member was drowsy. */
bool pool_wake(Pool *pool, int member);
/* A cheaper wake, which may miss a member that is just getting drowsy. It is made good when the caller gets drowsy. */
void pool_nudge(Pool *pool, int caller, int member);
void pool_wake_all(Pool *pool);
/* For member 0, when it is drowsy: whether nobody has anything to do. The last of the others to sleep wakes it. */
bool pool_is_idle(Pool *pool);

#endif
