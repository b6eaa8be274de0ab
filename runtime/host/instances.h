/* instances.h: the running copies of a program: one, or one for each channel of its input. */
#ifndef WEIR_HOST_INSTANCES_H
#define WEIR_HOST_INSTANCES_H

#include "host/ports.h"
#include "parallel/parallel.h"

typedef struct Instances Instances;

/* Runs `init`. Returns NULL, having reported why. */
Instances *host_instances_new(Ports *ports, const double *parameters);
/* Returns the message of the run-time error that ended the run, or NULL. It lasts as long as the instances. */
const char *host_instances_run(Instances *instances, Parallelism *parallelism);
void host_instances_free(Instances *instances);

#endif
