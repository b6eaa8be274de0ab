/* mesh_design.h: all the files of a mesh in Verilog. */
#ifndef WEIR_RTL_MESH_DESIGN_H
#define WEIR_RTL_MESH_DESIGN_H

#include "rtl/design.h"
#include "rtl/mesh_hardware.h"

/* A host drives the top module itself, so that is also the design's `processor`. With an image, there are the contents
 * of the memories and the switches, and a test bench in sim/. `streams` may be NULL. Returns NULL, having reported why.
 */
const Design *mesh_design_new(Arena *arena, Diags *diags, const MeshHardware *hardware, const StreamLayout *streams);

#endif
