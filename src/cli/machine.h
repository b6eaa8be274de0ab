/* machine.h: the steps that the commands share when the target is a machine. */
#ifndef WEIR_CLI_MACHINE_H
#define WEIR_CLI_MACHINE_H

#include "cli/request.h"
#include "driver/proxy.h"
#include "driver/spread.h"

/* Returns NULL, having reported why. */
Cross *open_cross(const Request *request);
/* A host that gives a C program its arguments. */
SimHost *host_for(const Request *request, SimHostOptions options);
/* Compiles a C program and readies its run. Returns NULL, having reported why. */
Simulation *start_simulation(const Request *request, Cross *cross, SimHost *host);
/* Likewise for a stream program. */
Proxy *start_proxy(const Request *request, Cross *cross);
/* Returns whether a simulation of a stream program went wrong, having reported it. */
bool report_faults(const Request *request, const Proxy *proxy);
/* Reports a fault, and returns the exit status of a run that has ended. */
int ending_status(const Request *request, const SimOutcome *outcome);
/* Writes the figures of a C program's run, if --stats asks for them. Returns false, having reported why. */
bool write_simulation_stats(const Request *request, const Simulation *simulation);

/* Returns the exit status. */
int explain_on_machine(const Request *request, Cross *cross);
int explain_on_mesh(const Request *request, Cross *cross);

#endif
