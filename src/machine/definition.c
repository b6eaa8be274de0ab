/* definition.c: runs an operation that a machine file defines. */
#include "machine/definition.h"

#include <stddef.h>

const Operation *operation_access(const Operation *operation) {
    if (!operation_bytes(operation))
        return NULL;
    const Definition *definition = operation->definition;
    return definition ? &base_operations[definition->nodes[definition->access].value] : operation;
}

int operation_floats(const Operation *operation) {
    const Definition *definition = operation->definition;
    int count = operation->flags & OP_FLOAT ? 1 : 0;
    for (int i = 0; definition && i < definition->node_count; i++)
        if (definition->nodes[i].kind == DEFINED_OPERATE)
            count += operation_floats(&base_operations[definition->nodes[i].value]);
    return count;
}

bool operation_run_on(const Operation *operation, const uint32_t *inputs, uint32_t *outputs, uint32_t *state,
                      DefinedMemory memory) {
    const Definition *definition = operation->definition;
    uint32_t values[MAX_DEFINITION_NODES];
    values[0] = 0;
    for (int i = 0; i < definition->node_count; i++) {
        const DefinedNode *node = &definition->nodes[i];
        uint32_t a = values[node->arguments[0]], b = values[node->arguments[1]], c = values[node->arguments[2]];
        switch (node->kind) {
        case DEFINED_INPUT:
            values[i] = inputs[node->value];
            break;
        case DEFINED_STATE:
            values[i] = state[node->value];
            break;
        case DEFINED_CONSTANT:
            values[i] = node->value;
            break;
        case DEFINED_OPERATE:
            values[i] = b;
            if (!operation_bytes(&base_operations[node->value]))
                values[i] = operation_result((Opcode)node->value, a, b, c);
            else if (!memory.make || !memory.make(memory.context, &base_operations[node->value], a, &values[i]))
                return false;
            break;
        case DEFINED_SELECT:
            values[i] = a ? b : c;
            break;
        }
    }
    for (int i = 0; i < operation->outputs; i++)
        outputs[i] = values[definition->outputs[i]];
    for (int i = 0; i < definition->state_count; i++)
        state[definition->state[i].word] = values[definition->state[i].next];
    return true;
}

void operation_run(const Operation *operation, const uint32_t *inputs, uint32_t *outputs, uint32_t *state) {
    operation_run_on(operation, inputs, outputs, state, (DefinedMemory){0});
}
