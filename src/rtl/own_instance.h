/* own_instance.h: the user's Verilog modules, wired to the words of their operations. */
#ifndef WEIR_RTL_OWN_INSTANCE_H
#define WEIR_RTL_OWN_INSTANCE_H

#include "machine/own.h"

/* An operation for which own_operation() is not NULL, as Verilog expressions. */
typedef struct {
    const Operation *operation;
    const char *start;                          /* one bit: it begins in this cycle, if `run` is 1 */
    const char *inputs[MAX_OPERATION_INPUTS];   /* 32 bits each, which matter only then */
    const char *outputs[MAX_OPERATION_OUTPUTS]; /* filled in: 32-bit wires, valid as machine/own.h says */
} OwnUse;

/* Appends an instance of each module that the uses name, for the body of a module that has `clk`, `reset` and `run`. It
 * reads all that it is given, those three included, so that none is left unused. Its names begin with "own_". */
void own_instances_write(Arena *arena, GString *text, OwnUse *uses, int count);

#endif
