/* proxy.h: a stream program on a simulated machine, in the shape of a native one, so that any host can run it. */
#ifndef WEIR_DRIVER_PROXY_H
#define WEIR_DRIVER_PROXY_H

#include "driver/simulation.h"
#include "program.h"
#include "rtl/design.h"

typedef struct {
    weir_program program;
    Cross *cross;
    SimulationOptions options;
    GPtrArray *simulations; /* Simulation: a core for each instance that has run */
    GPtrArray *faults;      /* char: errors of the simulations themselves, which end a run as the program's own do */
    GPtrArray *meshes;      /* MeshTrial: in place of the simulations, for a program that is spread over a mesh */
} Proxy;

/* Compiles the program, unless that needs a profile. Returns NULL, having reported why. */
Proxy *proxy_new(Cross *cross, SimulationOptions options);
/* The ports of a stream program, for hardware that has no host. A mesh's prints are not among them. */
const StreamLayout *proxy_layout(const Cross *cross);
/* Makes a fault of what has been reported to `diags`, and returns its text. */
const char *proxy_fault(const Proxy *proxy, Diags *diags);
/* For `weir_host_options.add_figures`. */
void proxy_figures(const weir_program *program, void *figures);

#endif
