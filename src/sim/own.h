/* own.h: the meaning of operations by hand. Their C functions are a program apart, on a sequential simulator. */
#ifndef WEIR_SIM_OWN_H
#define WEIR_SIM_OWN_H

#include "machine/own.h"
#include "sim/rig.h"

typedef struct OwnFunctions OwnFunctions;

typedef struct {
    const Operation *operation;
    uint32_t inputs[MAX_OPERATION_INPUTS]; /* cut to their ports' bits; 0 past the last */
    uint32_t outputs[MAX_OPERATION_OUTPUTS];
} OwnCall;

typedef struct {
    const GPtrArray *operations; /* Operation, as in FrontRequest.own */
    /* Gives the server that ir/own.h describes, or NULL having reported why. It is called at the first need,
     * and adds to `defined` the operations whose functions the program has. */
    const Sequential *(*compile)(void *context, Diags *diags, GPtrArray *defined);
    void *context;
    bool is_unoptimised; /* so a call may take more steps */
    /* If not NULL, it is told of each call that returns. */
    void (*observe)(void *observer, const OwnCall *call);
    void *observer;
} OwnFunctionOptions;

OwnFunctions *own_functions_new(Arena *arena, OwnFunctionOptions options);
/* For all runs on this host from now on. */
void own_functions_serve(OwnFunctions *functions, SimHost *host);

/* Operation: those that may be called. Returns NULL, having reported why, if the functions cannot be compiled. */
GPtrArray *own_functions_defined(OwnFunctions *functions, Diags *diags);
/* That all calls have taken. */
uint64_t own_functions_steps(const OwnFunctions *functions);

/* Fills in the outputs. If the function faults or does not return, they are 0, and the result says why until the next
 * call; else it is NULL. `state` is the module's word of state: 0 at reset, and unused if the operation has none. */
const SimOutcome *own_call(OwnFunctions *functions, OwnCall *call, uint32_t *state);
/* Frees the state that a word stands for, and makes it 0 again. */
void own_reset(OwnFunctions *functions, uint32_t *state);

/* As operation_run(), for an operation by hand. Returns false if it failed. That ends the run, unless it `may_be_moot`
 * and has no state: then it may have been speculated. */
bool own_operate(Rig *rig, const Operation *operation, const uint32_t *inputs, uint32_t *outputs, uint32_t *state,
                 bool may_be_moot);

/* "crc = 0x1234, data = 0x5", for the words of those ports. */
void own_print_ports(GString *text, const OwnPort *ports, int count, const uint32_t *words);

#endif
