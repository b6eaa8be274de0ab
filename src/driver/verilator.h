/* verilator.h: a processor's Verilog as code in this process, from the cache if it has been built before. */
#ifndef WEIR_DRIVER_VERILATOR_H
#define WEIR_DRIVER_VERILATOR_H

#include "rtl/mesh_run.h"
#include "rtl_model.h"

/* The hardware has no image. Returns NULL, having reported why. */
const weir_model *verilate(Arena *arena, Diags *diags, const Hardware *hardware);
/* Likewise for a mesh, with the image loaded. */
MeshRun *verilate_mesh(Arena *arena, Diags *diags, const MeshImage *image, MeshHost host);

#endif
