/* mesh_hardware.h: what is built for a mesh: a processor for each tile with work, and switches cut to their steps. */
#ifndef WEIR_RTL_MESH_HARDWARE_H
#define WEIR_RTL_MESH_HARDWARE_H

#include "mesh/image.h"
#include "rtl/hardware.h"

/* Of the load port, which reaches switches only in hardware that has no image. */
enum { LOAD_FIRST_SWITCH = 24 };

typedef struct {
    unsigned inputs;         /* a bit for each Side that it reads. With none, it is not built */
    unsigned queued_outputs; /* those that it writes, and that lead to no neighbour's queue */
    int address_bits, word_count_bits, trip_count_bits;
} SwitchShape;

typedef struct {
    const Hardware *core; /* or NULL */
    SwitchShape switches[MESH_NETWORKS];
} TileHardware;

typedef struct {
    const Mesh *mesh;
    const MeshImage *image; /* what it holds at the start; NULL if it is to be loaded */
    TileHardware *tiles;
    GArray *inputs, *outputs; /* EdgePort */
} MeshHardware;

/* Returns false, having reported it, if a tile needs a host that its Verilog would not have. */
bool mesh_needs_no_host(Diags *diags, const MeshImage *image);

/* For an FPGA. */
const MeshHardware *mesh_hardware_new(Arena *arena, const MeshImage *image);
/* For a simulation. It has every core, link and edge, with no leads, so that one model serves all the programs of a
 * mesh whose cores are not frozen. */
const MeshHardware *mesh_hardware_as_described(Arena *arena, const MeshImage *image);

/* A tile's image, with its own contents. */
const Image *mesh_tile_image(Arena *arena, const TileImage *tile);
/* The index of the port at that place, or NONE. */
int edge_port_at(const GArray *ports, int tile, int network, Side side);

/* ---- mesh_steps.c: a switch's program, as rtl/weir_switch.v reads it ---- */

/* The least that holds the steps. */
SwitchShape switch_shape_for(const GArray *steps, unsigned queued_sides);
int switch_step_bits(const SwitchShape *shape);
size_t switch_step_bytes(const SwitchShape *shape);
/* Each step in whole bytes, with its lowest bit first. */
const uint8_t *switch_encode(Arena *arena, const SwitchShape *shape, const GArray *steps);
/* For $readmemh, with each step in words beside it. */
const char *switch_file(Arena *arena, const SwitchShape *shape, const GArray *steps);

#endif
