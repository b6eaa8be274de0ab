/* own_check.h: compares the Verilog of operations by hand with their C functions. */
#ifndef WEIR_CHECK_OWN_CHECK_H
#define WEIR_CHECK_OWN_CHECK_H

#include "driver/own_functions.h"

typedef struct OwnCheck OwnCheck;

/* Gives the host the functions as they are written, and keeps the calls that its next run makes. */
OwnCheck *own_check_new(const Cross *cross, SimHost *host);
/* Adds a line or more to `report` for each operation. Returns false if a module differs; or, having reported why, if
 * one cannot be compared. */
bool own_check_modules(OwnCheck *check, GString *report);

/* ---- Between own_check.c and own_trials.c ---- */

typedef struct {
    OwnCall call;
    bool follows_reset;
    size_t cycle; /* the running cycle of its start, in the last run of the bench */
} OwnTrial;

/* Appends to `trials`, which holds the run's, calls of `operations` on seeded edge and random operands. Those for which
 * the functions have no value are left out. */
void own_add_random_trials(OwnFunctions *functions, const GPtrArray *operations, GArray *trials);

#endif
