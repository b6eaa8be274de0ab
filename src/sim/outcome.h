/* outcome.h: how a simulated run stands, and how it ended. */
#ifndef WEIR_SIM_OUTCOME_H
#define WEIR_SIM_OUTCOME_H

#include "code/code.h"

typedef enum {
    SIM_RUNNING,      /* it can go on */
    SIM_EXITED,       /* with `status` */
    SIM_STREAM_ENDED, /* a clean end, too */
    SIM_INTERRUPTED,
    /* These have a `cause`. */
    SIM_FAULT,       /* the program's */
    SIM_LIMIT,       /* it used up its cycles or steps */
    SIM_DIVERGED,    /* it did not make the calls of the run that it replays */
    SIM_BROKEN_RULE, /* the image breaks a rule of the machine */
} SimState;

typedef struct {
    SimState state;
    int status;
    const char *cause;      /* "a load of 4 bytes at 0x0, through a null pointer" */
    const SourceLine *line; /* the user's line, or where there is none, the library's. May be NULL */
    const char *within;     /* the library function that `line` calls, if it happened in there; else NULL */
} SimOutcome;

SimOutcome sim_limit_outcome(Arena *arena, uint64_t cycles);

/* If the outcome has a cause, reports it with its line and returns true. */
bool sim_report(Diags *diags, const SimOutcome *outcome);

#endif
