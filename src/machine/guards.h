/* guards.h: the guards that compiled code uses, and the moves that they can guard. */
#ifndef WEIR_MACHINE_GUARDS_H
#define WEIR_MACHINE_GUARDS_H

#include "machine/machine.h"

/* Registers of one file, each of which can guard a jump in both senses. */
typedef struct {
    int file, count;
    bool usable[MAX_REGISTERS]; /* by index in the file */
    BusSet buses[2];            /* that all of those can guard, by whether the guard is inverted */
    BusSet word_buses;          /* of those, the ones that take both senses and any value from a register */
} GuardSet;

/* Its `count` is 0 if the machine cannot branch. */
GuardSet machine_guards(const Machine *machine);
/* Whether a guard can hold back the operation, on every unit that has it for that memory. */
bool guards_hold_back(const Machine *machine, const GuardSet *guards, const Operation *operation, int memory);
/* Whether a guarded move can copy one register to another, in a file with room for both choices and the test. */
bool guards_select(const Machine *machine, const GuardSet *guards);

#endif
