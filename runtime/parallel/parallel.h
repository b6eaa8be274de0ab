/* parallel.h: runs an instance on as many threads and processes as help it. */
#ifndef WEIR_PARALLEL_PARALLEL_H
#define WEIR_PARALLEL_PARALLEL_H

#include "host/ports.h"
#include "network.h"
#include "parallel/pool.h"

/* For tests: split whether or not it helps, and join up again often; into parts, or into slices where it can. */
typedef enum { EAGER_NOT, EAGER_FOR_PARTS, EAGER_FOR_SLICES } Eagerness;

typedef struct {
    int threads;           /* the most in each process */
    weir_network *network; /* or NULL */
    Eagerness eager;
    int parts; /* the answer: the most parts that ran at once */
} Parallelism;

/* As the program's own `run`, with the same outputs. `io->read` may be called from another thread than the rest of
 * `io`. */
weir_status parallel_run(Ports *ports, void *instance, const weir_io *io, Parallelism *parallelism);

#endif
