/* guard.h: runs code that may fault or never end, and gets control back. */
#ifndef WEIR_LOOPS_GUARD_H
#define WEIR_LOOPS_GUARD_H

#include "loops/ambient.h"

#include <stdatomic.h>

typedef enum { GUARD_FINISHED, GUARD_FAILED, GUARD_OVERRAN } Ending;

/* What the guesses of a spell share. */
typedef struct {
    const Modes *modes;
    atomic_bool dropped;      /* none of them is wanted any more */
    _Atomic int64_t patience; /* the microseconds of its thread's time that an iteration may take, as a try begins */
} Leash;

/* The holder of the workers puts the handlers in place; `guessing` is false for code that can only make wild loads.
 * Closing also does `guard_leave(0)`, and may be done twice. */
void guard_open(bool guessing);
void guard_close(void);

/* A member that is to guess needs a timer and a stack for signals. Returns false if they are refused. */
bool guard_enter(int member);
void guard_leave(int member);
void guard_free(void);

/* `progress` changes with each iteration. It is NULL for code that is sure to end. Code that is abandoned leaves
 * errno and the floating-point flags as far as it got. */
Ending guard_try(void (*act)(void *context), void *context, const Leash *leash, const volatile int64_t *progress);
/* Makes a member that has entered look at its leash now. */
void guard_tug(int member);

#endif
