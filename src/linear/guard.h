/* guard.h: the tables and the call with which runtime/guard.h watches a FIR, and redoes outputs that are too faint. */
#ifndef WEIR_LINEAR_GUARD_H
#define WEIR_LINEAR_GUARD_H

#include "linear/fir_variant.h"
#include "linear/outlook.h"

/* Items of a firing's window: those that have taps. */
typedef struct {
    int64_t start, end;
} TapSpan;

TapSpan tap_span(const Fir *fir);

/* How a call names them. The price is in a table so that filters with different taps can share their code.
 * With open taps it is yet to be multiplied by their energy. */
typedef struct {
    const char *taps, *residues, *outputs, *price;
} GuardTables;

/* The least power of output that hides a form's errors, over that of the output for white noise as loud as the input.
 * `error_db` is the form's error on white noise. */
double guard_price(double error_db, Sequel sequel);
GuardTables guard_add_tables(const FirProblem *problem, Routine *routine, double error_db, Sequel sequel);
/* Adds what a guard asks of its routine: time, slack, and bits that depend on the sizes of calls. */
void guard_routine_costs(const Target *target, Routine *routine, Sequel sequel);

/* `direct`, which is a routine for the filter, with a guard round it. NULL if there is no memory for one. */
const Routine *guarded_routine(Arena *arena, const Target *target, const Fir *fir, const Routine *direct,
                               Sequel sequel);

#endif
