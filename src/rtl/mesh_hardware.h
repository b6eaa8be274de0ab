/* mesh_hardware.h: what is built for a mesh: a processor for each tile with work, and switches cut to their steps. */
#ifndef WEIR_RTL_MESH_HARDWARE_H
#define WEIR_RTL_MESH_HARDWARE_H

#include "mesh/image.h"
#include "rtl/hardware.h"

/* Of the load port, which reaches switches only in hardware that has no image. */
enum { LOAD_FIRST_SWITCH = 24 };

typedef struct {
    unsigned inputs, outputs; /* a bit for each Side that it uses. With no input, it is not built */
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

/* Each returns NULL, having reported why. The first is for an FPGA. */
const MeshHardware *mesh_hardware_new(Arena *arena, Diags *diags, const MeshImage *image);
/* For a simulation. It has every core, link and edge, with no leads, so that one model serves all the programs of a
 * mesh whose cores are not frozen. */
const MeshHardware *mesh_hardware_as_described(Arena *arena, Diags *diags, const MeshImage *image);

/* A tile's image, with its own contents. */
const Image *mesh_tile_image(Arena *arena, const TileImage *tile);
/* The index of the port at that place, or NONE. */
int edge_port_at(const GArray *ports, int tile, int network, Side side);

/* ---- mesh_steps.c: a switch's program, as rtl/weir_switch.v reads it ---- */

/* The least that holds the steps. */
SwitchShape switch_shape_for(const GArray *steps);
size_t switch_step_bytes(const SwitchShape *shape);
/* Each step in whole bytes, with its lowest bit first. */
const uint8_t *switch_encode(Arena *arena, const SwitchShape *shape, const GArray *steps);
/* For $readmemh, with each step in words beside it. */
const char *switch_file(Arena *arena, const SwitchShape *shape, const GArray *steps);

#endif
