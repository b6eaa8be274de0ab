/* definition.h: the meaning of an operation that a machine file defines, as a graph of base operations on words. */
#ifndef WEIR_MACHINE_DEFINITION_H
#define WEIR_MACHINE_DEFINITION_H

#include "machine/operation.h"

enum { MAX_DEFINITION_NODES = 1024, MAX_STATE_WORDS = 256 };

typedef enum {
    DEFINED_INPUT,    /* input number `value` */
    DEFINED_STATE,    /* word `value` of the unit's state, as it was before the operation */
    DEFINED_CONSTANT, /* `value` */
    DEFINED_OPERATE,  /* the base operation `value`, which has no effects, on `arguments` */
    DEFINED_SELECT,   /* arguments[0] != 0 ? arguments[1] : arguments[2] */
} DefinedKind;

typedef struct {
    DefinedKind kind;
    uint32_t value;
    int arguments[3]; /* earlier nodes; 0 where there is none */
} DefinedNode;

/* A name means the same word in every definition of a machine, and only one unit holds it. */
typedef struct {
    const char *name;
    int word;
    int next; /* the node that it becomes */
} DefinedState;

/* No two nodes are alike, and none is an operation on constants alone. Some may lead to no output or state. */
struct Definition {
    DefinedNode *nodes;
    DefinedState *state;
    int node_count, state_count;
    int outputs[MAX_OPERATION_OUTPUTS]; /* nodes */

    /* As it was written. */
    const char *input_names[MAX_OPERATION_INPUTS], *output_names[MAX_OPERATION_OUTPUTS];
    const char **lines;
    int line_count;
};

#endif
