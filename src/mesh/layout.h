/* layout.h: places the parts of a program on tiles, and schedules the words that pass between them.
 *
 * It knows nothing of streams. A program goes in rounds. In each, a part first takes its share in the transfers and
 * then works. Every core, switch and port follows one order of all the transfers, so the earliest word that has not
 * arrived can always move, and there is no deadlock. Nothing else keeps them in step. */
#ifndef WEIR_MESH_LAYOUT_H
#define WEIR_MESH_LAYOUT_H

#include "mesh/image.h"

typedef uint64_t TileSet; /* bit i is tile i, or part i */

typedef struct {
    int from;   /* a part, or NONE for the transfer's port */
    TileSet to; /* other parts, or 0 for the transfer's port */
    int64_t words;
} Burst;

/* Its bursts go in order, on one network, with nothing else between them at any core or switch. */
typedef struct {
    GArray *bursts; /* Burst */
    int port;       /* or NONE. The transfers of a port keep their order, and are all on one network */
} Transfer;

typedef struct {
    bool is_input;
    int part; /* NONE for an edge of the mesh; or a part that stands for it, and has no other share in the traffic */
} TrafficPort;

typedef struct {
    const Mesh *mesh;
    int part_count;         /* at most the tiles */
    const double *cycles;   /* by part: its work in a round, between the transfers */
    const TileSet *allowed; /* by part: where it may go. NULL for anywhere */
    double word_cycles;     /* that a core takes to give or take a word */
    double transfer_cycles; /* and to start on a transfer */
    GArray *transfers;      /* Transfer */
    GArray *ports;          /* TrafficPort */
} Traffic;

typedef struct {
    int tile, network;
    Side from, to;
    int64_t words; /* in a round */
} Hop;

typedef struct {
    int *tiles;          /* by part */
    EdgePort *ports;     /* by port, with no lead. One that is a part has SIDE_CORE */
    int *order;          /* the transfers, by number */
    int *networks;       /* by transfer */
    TileImage *switches; /* by tile, with no images */
    GArray *hops;        /* Hop: each way through a switch that is used */
    double period;       /* predicted cycles a round */
} Layout;

typedef enum { LAYOUT_QUICK, LAYOUT_THOROUGH } LayoutEffort;

/* The result depends on nothing but the arguments. Returns NULL if no placement is allowed, the edges have too few
 * ports, or the program of a switch would be too long; `obstacle` then says which. */
const Layout *mesh_lay_out(Arena *arena, const Traffic *traffic, LayoutEffort effort, const char **obstacle);

#endif
