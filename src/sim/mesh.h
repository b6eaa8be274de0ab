/* mesh.h: runs a mesh, with the results of running every core, switch and port cycle by cycle. */
#ifndef WEIR_SIM_MESH_H
#define WEIR_SIM_MESH_H

#include "mesh/image.h"
#include "sim/core.h"

/* The host is always ready, and time stands still while it is not: after SIM_PORT_NOT_YET the run goes as far as it can
 * without that word, and returns. SIM_PORT_ENDED ends the run, with the cycle of that call if it has one.
 *
 * `write` and `send` are called in the order of their cycles, which count from 0; within a cycle, tiles come before
 * ports. A tile's `receive` follows all the calls of earlier cycles. `read` may be called early.
 *
 * What can be done without a word that is not there yet includes calls. So a pipeline drains, and the calls that the
 * word leads to may then have earlier cycles than some of other ports and tiles that have been made. A `read` that says
 * SIM_PORT_ENDED drains nothing: the run ends with the cycle in which the word would have entered. */
typedef struct {
    SimPortAnswer (*read)(void *context, int port, uint32_t *word);
    SimPortAnswer (*write)(void *context, int port, uint32_t word, uint64_t cycle);
    SimPortAnswer (*receive)(void *context, int tile, uint32_t *word);
    SimPortAnswer (*send)(void *context, int tile, uint32_t word, uint64_t cycle);
    void *context;
} MeshHost;

typedef enum {
    MESH_RUNNING,
    MESH_WAITING, /* for a word that the host did not have yet */
    MESH_ENDED,   /* by the host; or every program has exited, and no word can move */
    MESH_FAULT,   /* a core's, the cycle limit, or a deadlock */
} MeshState;

typedef enum { TILE_EXECUTING, TILE_BLOCKED, TILE_STALLED } TileDoing; /* blocked on the network; stalled on a cache */

typedef struct {
    uint64_t start, end;
    TileDoing doing;
} TileSpan;

typedef struct {
    uint64_t cycle_limit; /* 0 for none */
    bool keeps_timeline;  /* of the latest few thousand spans of each tile */
} MeshOptions;

typedef struct {
    CoreCounts core; /* its stalls include `blocked_cycles`. All 0 for a tile with no image */
    uint64_t blocked_cycles;
    uint64_t switch_words[MESH_NETWORKS];
    GArray *timeline; /* TileSpan, in order; or NULL */
} TileCounts;

typedef struct MeshSim MeshSim;

MeshSim *mesh_sim_new(Arena *arena, const MeshImage *image, MeshHost host, MeshOptions options);
/* Runs for a millisecond or so. */
MeshState mesh_sim_advance(MeshSim *sim);
/* After MESH_FAULT. For a deadlock it says who waits for whom. */
void mesh_sim_report(const MeshSim *sim, Diags *diags);

uint64_t mesh_sim_cycles(const MeshSim *sim);
/* By tile, for the run so far. */
TileCounts *mesh_sim_counts(Arena *arena, const MeshSim *sim);

#endif
