/* steps.c: appending steps to a block of sequential code. */
#include "lower/steps.h"

Step *write_step(StepWriter *writer, StepKind kind, int inputs, int outputs, int targets) {
    Step *step = step_new(writer->code, kind, inputs, outputs, targets);
    step->line = writer->line;
    g_ptr_array_add(writer->block->steps, step);
    return step;
}

Step *write_operation(StepWriter *writer, Opcode code, int output, Operand a, Operand b) {
    const Operation *operation = &base_operations[code];
    Step *step = write_step(writer, STEP_OPERATE, operation->inputs, operation->outputs, 0);
    step->operation = operation;
    step->inputs[0] = a;
    if (operation->inputs > 1)
        step->inputs[1] = b;
    if (operation->outputs)
        step->outputs[0] = output;
    return step;
}

Operand write_result(StepWriter *writer, Opcode code, Operand a, Operand b) {
    int output = variable_new(writer->subroutine, (Variable){.is_flag = base_operations[code].flags & OP_TESTS});
    write_operation(writer, code, output, a, b);
    return variable_operand(output);
}

void write_copy(StepWriter *writer, int to, Operand from) {
    Step *step = write_step(writer, STEP_COPY, 1, 1, 0);
    step->inputs[0] = from;
    step->outputs[0] = to;
}

Step *write_jump(StepWriter *writer, CodeBlock *target) {
    Step *step = write_step(writer, STEP_JUMP, 0, 0, 1);
    step->targets[0] = target;
    return step;
}
