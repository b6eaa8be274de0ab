/* prerequisites.h: what a program needs before any of its code can run. Both calls return an exit status. */
#ifndef WEIR_HOST_PREREQUISITES_H
#define WEIR_HOST_PREREQUISITES_H

#include "host/host.h"

int host_check_cpu(const weir_program *program);
/* Fills in a value for each of the program's open parameters. */
int host_bind_parameters(const weir_program *program, const weir_host_options *options, double *values);

#endif
