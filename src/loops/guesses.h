/* guesses.h: the trips of loops and the odds of branches, from a profile, from constants, or from nothing. */
#ifndef WEIR_LOOPS_GUESSES_H
#define WEIR_LOOPS_GUESSES_H

#include "ir/frequency.h"

enum { ASSUMED_TRIPS = 100 };

typedef struct Guesses Guesses;

Guesses *guesses_new(Arena *arena);
/* It holds until this is next called. */
FlowGuess guess_flow(Guesses *guesses, const IrLoops *loops);
/* For a loop of a function that has been through `guess_flow`. */
double guess_trips(const Guesses *guesses, const IrLoop *loop);
/* Returns false, and leaves `calls`, if no profile has counted them. */
bool profiled_calls(LLVMValueRef function, double *calls);

#endif
