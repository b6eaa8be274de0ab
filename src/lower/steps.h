/* steps.h: appending steps to a block of sequential code. */
#ifndef WEIR_LOWER_STEPS_H
#define WEIR_LOWER_STEPS_H

#include "code/code.h"

typedef struct {
    Sequential *code;
    Subroutine *subroutine;
    CodeBlock *block;
    const SourceLine *line;
} StepWriter;

Step *write_step(StepWriter *writer, StepKind kind, int inputs, int outputs, int targets);
/* A base operation. `b` is left out if it takes one input, and `output` if it gives nothing. */
Step *write_operation(StepWriter *writer, Opcode code, int output, Operand a, Operand b);
/* The same, into a new variable. */
Operand write_result(StepWriter *writer, Opcode code, Operand a, Operand b);
void write_copy(StepWriter *writer, int to, Operand from);
Step *write_jump(StepWriter *writer, CodeBlock *target);

#endif
