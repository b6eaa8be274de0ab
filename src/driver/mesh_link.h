/* mesh_link.h: the host of a simulated mesh. */
#ifndef WEIR_DRIVER_MESH_LINK_H
#define WEIR_DRIVER_MESH_LINK_H

#include "driver/proxy.h"
#include "rtl/mesh_run.h"

/* One run of a mesh. */
typedef struct {
    const Cross *cross;
    MeshSim *sim;
    double seconds;   /* spent in the simulator */
    int64_t rounds;   /* whole ones, of output */
    MeshRun *verilog; /* with --rtl; else NULL */
} MeshTrial;

/* Makes a Proxy's program run on its mesh. */
void mesh_link_install(weir_program *program);
/* As simulation_figures. */
void mesh_trial_figures(const MeshTrial *trial, json_t *figures);

#endif
