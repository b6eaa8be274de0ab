/* own.h: an operation whose meaning is a C function of the program, and whose hardware is the user's Verilog module.
 *
 * The module sees an operation's inputs in the cycle of its start, and gives its outputs `latency` - 1 running cycles
 * later. Both are valid in just that cycle. So a combinational module has a latency of 1. */
#ifndef WEIR_MACHINE_OWN_H
#define WEIR_MACHINE_OWN_H

#include "machine/definition.h"
#include "machine/machine.h"

enum { DEFAULT_OWN_LUTS = 200 };
#define DEFAULT_OWN_NANOSECONDS 5.0

/* A port of the module, and an argument or result of the function. It takes a word of the operation, or two with the
 * low one first. An output is extended by zeros. */
typedef struct {
    const char *name;
    int bits; /* 1, 8, 16, 32 or 64 */
    int word; /* its first, among the operation's inputs or outputs */
} OwnPort;

/* A unit has one instance, for all its operations that name the module. */
typedef struct {
    const char *name;
    GPtrArray *files; /* Source: its Verilog, and that of what it instantiates. No two of a machine share a base name */
    GPtrArray *operations; /* OwnOperation: all that name it */
    bool has_clock, has_reset, has_enable;
} OwnModule;

typedef struct {
    Definition definition; /* with no nodes. One with state has a word of it, which is named after the module */
    const char *name, *function;
    Loc loc;
    const OwnModule *module;
    const char *start; /* the module's port, or NULL if it has none */
    OwnPort inputs[MAX_OPERATION_INPUTS], outputs[MAX_OPERATION_OUTPUTS];
    int input_count, output_count; /* of ports */
    int latency, interval;         /* of the module. Those of a unit are no less, and may be more */
    int luts, multipliers;         /* that this operation adds */
    double nanoseconds;            /* of the module's slowest stage */
} OwnOperation;

/* NULL for a base operation, or one with a body. */
static inline const OwnOperation *own_operation(const Operation *operation) {
    return operation->definition && !operation->definition->nodes ? (const OwnOperation *)operation->definition : NULL;
}

static inline bool own_has_state(const OwnOperation *own) {
    return own->definition.state_count > 0;
}

static inline int own_port_words(const OwnPort *port) {
    return (port->bits + 31) / 32;
}

/* Operation: those that some unit has, in the order of their definitions. */
GPtrArray *own_operations(Arena *arena, const Machine *machine);
/* Source: the Verilog of those, each file once. */
GPtrArray *own_files(Arena *arena, const Machine *machine);

#endif
