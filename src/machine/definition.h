/* definition.h: the meaning of an operation that a machine file defines, as a graph of base operations on words. */
#ifndef WEIR_MACHINE_DEFINITION_H
#define WEIR_MACHINE_DEFINITION_H

#include "machine/operation.h"

enum { MAX_DEFINITION_NODES = 1024, MAX_STATE_WORDS = 256 };

typedef enum {
    DEFINED_INPUT,    /* input number `value` */
    DEFINED_STATE,    /* word `value` of the unit's state, as it was before the operation */
    DEFINED_CONSTANT, /* `value` */
    DEFINED_OPERATE,  /* the base operation `value` on `arguments`. It only computes, unless it is the `access` */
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
    /* The node of its one load or store, if the operation has OP_LOADS or OP_STORES. Then it has no state. The access
     * is made when a base load or store with the same trigger would be, even if nothing uses its value. */
    int access;

    /* As it was written. */
    const char *input_names[MAX_OPERATION_INPUTS], *output_names[MAX_OPERATION_OUTPUTS];
    const char **lines;
    int line_count;
};

/* The base load or store that an operation is or holds; else NULL. */
const Operation *operation_access(const Operation *operation);

/* How many base operations on floats it is or holds. */
int operation_floats(const Operation *operation);

static inline int defined_argument_count(const DefinedNode *node) {
    return node->kind == DEFINED_SELECT ? 3 : node->kind == DEFINED_OPERATE ? base_operations[node->value].inputs : 0;
}

/* Makes a load or a store. `word` is what is stored, or gets the load's result. Returns false if it could not. */
typedef struct {
    bool (*make)(void *context, const Operation *access, uint32_t address, uint32_t *word);
    void *context;
} DefinedMemory;

/* As operation_run, for one that may reach memory. Returns false, with no outputs, if its access failed. */
bool operation_run_on(const Operation *operation, const uint32_t *inputs, uint32_t *outputs, uint32_t *state,
                      DefinedMemory memory);

#endif
