/* mesh_state.h: a mesh while it is simulated.
 *
 * Cores, switches and ports are actors, each with a clock of its own. What one does, and when, depends only on the
 * words and times that it finds in its queues, so they may run in any order. Each in turn runs until it meets a slot
 * whose time is not known, or reaches the horizon. When none can go on, every cycle before the horizon is complete, and
 * the calls that were held back go to the host in order.
 *
 * By the time that one of those ends the run, the actors are past it. They are put back to a checkpoint, and run again
 * on the same input with the horizon at the end. */
#ifndef WEIR_SIM_MESH_STATE_H
#define WEIR_SIM_MESH_STATE_H

#include "sim/actor.h"
#include "sim/checkpoint.h"
#include "sim/mesh.h"
#include "sim/queue.h"

typedef struct {
    Actor *reader, *writer; /* NULL at an edge with no port */
    Side side;              /* of that edge */
} Queue;

typedef enum { CALL_SEND, CALL_RECEIVE, CALL_WRITE, CALL_FAULT, CALL_INPUT_ENDED } HeldCallKind;

typedef struct {
    uint64_t cycle;
    HeldCallKind kind;
    uint32_t word;
} HeldCall;

/* What passes between the host and one core or port. */
typedef struct {
    Actor *actor;
    GArray *calls; /* HeldCall */
    guint calls_made;
    GArray *words; /* uint32_t: what the host has given it since the checkpoint */
    guint words_taken;
    bool is_starved; /* the host has said "not yet" in this advance */
} Caller;

typedef struct {
    Actor actor;
    Core *core;
    uint32_t *cells; /* the core's, which move when they grow */
    uint8_t *memory;
    Caller *caller;
    GString *printed; /* which is dropped */
} Tile;

typedef struct Route Route;

typedef struct {
    Actor actor;
    const Route *route;
    uint32_t words_left, trips_made;
    uint64_t words_begun;                      /* those of all its steps so far, and of this one */
    QueueSlot *inputs[SIDES], *outputs[SIDES]; /* NULL if they are not used */
} Switch;

struct MeshSim {
    Arena *arena;
    const MeshImage *image;
    MeshHost host;
    MeshOptions options;
    Tile *tiles;
    Switch *switches;   /* by tile and network */
    GPtrArray *actors;  /* those that were started */
    GPtrArray *callers; /* in the order that they have within a cycle */
    GPtrArray *calling; /* scratch: those with calls to make */

    GArray *queues;    /* Queue */
    QueueSlot *slots;  /* those of each queue in turn */
    int *queue_places; /* 1 + its number, or 0; see mesh_queue_end() */

    Checkpoint *checkpoint;
    uint64_t checkpoint_cycles;
    bool is_replaying;

    MeshState state;
    uint64_t cycles, horizon;
    bool was_refused;   /* a word, by the host */
    bool has_ring;      /* of waits, at the last horizon */
    SimOutcome failure; /* unless it is a deadlock */
    int failed_tile;    /* or NONE */
};

extern const uint64_t mesh_never;

static inline bool actor_is_stopped(const Actor *actor) {
    return actor->awaited == &mesh_never;
}

static inline void actor_wake(Actor *actor) {
    actor->awaited = &actor->time;
}

static inline Switch *mesh_switch(const MeshSim *sim, int tile, int network) {
    return &sim->switches[tile * MESH_NETWORKS + network];
}

/* ---- mesh_network.c ---- */

void mesh_start_queues(MeshSim *sim);
/* Makes `actor` the reader or the writer of the queue that leads into or out of one side of a switch. */
QueueSlot *mesh_queue_end(Actor *actor, int network, Side side, bool leads_in, bool reads);
void mesh_start_switch(MeshSim *sim, int tile, int network);
void mesh_start_port(MeshSim *sim, ActorKind kind, int number);
uint64_t switch_words(const Switch *actor);
int switch_step(const Switch *actor);

/* ---- mesh_tile.c ---- */

void mesh_start_tile(MeshSim *sim, int number);
/* After their cells may have grown or shrunk. */
void mesh_refresh_tiles(MeshSim *sim);
const SimOutcome *tile_outcome(const Tile *tile);
/* The user's line of the operation that it waits at, or NULL. */
const SourceLine *tile_waiting_line(const Tile *tile);

/* ---- mesh_calls.c ---- */

Caller *caller_new(Actor *actor);
void caller_hold(Caller *caller, HeldCallKind kind, uint64_t cycle, uint32_t word);
/* The next word that the host has given it, if there is one. */
bool caller_take(Caller *caller, uint32_t *word);

typedef enum {
    CALLS_DONE,    /* but for those that are starved */
    CALLS_WOKE,    /* a core has received a word, and may make calls that come before the rest */
    CALLS_REFUSED, /* the host has no room */
    CALLS_ENDED,   /* the state says how */
} CallsResult;

/* Once no actor can go on. If the run ends, `*last_cycle` is when. */
CallsResult mesh_make_calls(MeshSim *sim, uint64_t *last_cycle);

/* ---- mesh_deadlock.c ---- */

/* One whose waits lead into a ring of actors that wait for each other, or NULL. */
const Actor *mesh_find_ring(const MeshSim *sim);
/* One that would make it a deadlock if nothing can move, or NULL. */
const Actor *mesh_find_waiter(const MeshSim *sim);

#endif
