/* actor.h: a core, a switch or a port of a simulated mesh, with a clock of its own. mesh_state.h has the design. */
#ifndef WEIR_SIM_ACTOR_H
#define WEIR_SIM_ACTOR_H

#include "sim/mesh.h"

typedef struct Actor Actor;
typedef enum { ACTOR_CORE, ACTOR_SWITCH, ACTOR_INPUT, ACTOR_OUTPUT } ActorKind;

struct Actor {
    /* It can do nothing before this cycle: its own `time`, one in a slot, or a NEVER that stays so. */
    const uint64_t *awaited;
    uint64_t time;                               /* the first cycle that it has not finished */
    void (*run)(Actor *actor, uint64_t horizon); /* NULL if it has no program */
    MeshSim *sim;
    ActorKind kind;
    int tile, network;
    int port;
};

#endif
