/* operation.c: the table of base operations. */
#include "machine/operation.h"

#include <stddef.h>

const Operation base_operations[OPCODE_CUSTOM] = {
#define OP(id, name, inputs, outputs, flags, ...) {name, OPCODE_##id, inputs, outputs, flags, NULL},
#include "machine/operations.def"
#undef OP
};
