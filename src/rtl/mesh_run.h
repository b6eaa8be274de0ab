/* mesh_run.h: runs a mesh's image on its Verilated hardware, between the simulator and the host.
 *
 * The simulator sets the pace, since it can drain a pipeline while time stands still, and hardware cannot. The Verilog
 * gets the same words, and must give the same ones in the same cycles. Each is compared before the host sees it; but
 * what drains past a word that the host did not have yet is compared when that comes, or at the end. */
#ifndef WEIR_RTL_MESH_RUN_H
#define WEIR_RTL_MESH_RUN_H

#include "rtl/mesh_hardware.h"
#include "rtl_mesh_model.h"
#include "sim/mesh.h"

typedef struct MeshRun MeshRun;

/* `model` is of `hardware`, into which it loads the image. */
MeshRun *mesh_run_new(Arena *arena, const weir_mesh_model *model, const MeshHardware *hardware, const MeshImage *image,
                      MeshHost host);
/* For mesh_sim_new, in place of that host. At a difference it ends the simulation. */
MeshHost mesh_run_host(MeshRun *run);
/* When the simulation is over, however it ended. Returns false, having reported how the two differ. */
bool mesh_run_finish(MeshRun *run, Diags *diags);
/* The words that both have given. */
uint64_t mesh_run_compared(const MeshRun *run);

#endif
