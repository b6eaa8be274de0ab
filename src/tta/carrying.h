/* carrying.h: the variables of a software pipeline. Each has a register to itself, where a trip reads it within one
 * period and then writes the next trip's value. */
#ifndef WEIR_TTA_CARRYING_H
#define WEIR_TTA_CARRYING_H

#include "tta/trips.h"

/* A variable that changes from trip to trip. */
typedef struct {
    Value *current, *next;
    int cell;
    int exit_uses; /* of `current` */
    bool is_done;  /* in this attempt */
    int floor;     /* the first cycle in which a trip may read it */
    Stay *home;    /* in this attempt */
} Carried;

typedef struct Pipeline {
    const Problem *problem;
    const Exit *back;
    GArray *carried, *recurrences;
    int period, length;
    int needed;            /* the length that this attempt has shown a trip to need */
    bool is_spoiled;       /* this attempt goes on only to learn more */
    int *floors, *urgency; /* by task */
} Pipeline;

#define EACH_CARRIED(item, pipeline)                                                                                   \
    for (Carried *item = (Carried *)(pipeline)->carried->data;                                                         \
         item < (Carried *)(pipeline)->carried->data + (pipeline)->carried->len; item++)

/* Returns false if a variable that changes is not in a register alone. */
bool find_carried(Pipeline *pipeline);
/* Starts an attempt, with the loop's variables in their registers. */
void fix_registers(Attempt *attempt);
/* Carries each variable whose next value is made and, unless `all`, whose readers are placed. */
void carry_those_ready(Attempt *attempt, bool all);
/* A task that found no room goes earlier in the next order, with all that it waits for. */
void hurry(Pipeline *pipeline, const Task *late);

/* For a select, which can do the work of carrying its result round: the register in which `current` comes into a trip,
 * if `next` takes its place for the next trip; else NONE. */
int pipeline_home(const Attempt *attempt, const Value *current, const Value *next);
/* `next` has been written over `home` in cycle `time`. Returns false if that is too early or too late. */
bool pipeline_carried(Attempt *attempt, Stay *home, Value *next, int time);

#endif
