/* parallel.h: runs an instance on as many threads and processes as help it. */
#ifndef WEIR_PARALLEL_PARALLEL_H
#define WEIR_PARALLEL_PARALLEL_H

#include "host/ports.h"
#include "network.h"
#include "parallel/pool.h"

typedef struct {
    int threads;           /* the most in each process */
    weir_network *network; /* or NULL */
    bool eager;            /* for tests: split whether or not it helps, and join up again often */
    bool eager_to_slice;   /* and do so by slices of the input, where that is possible */
    int parts;             /* the answer: the most parts that ran at once */
} Parallelism;

/* As the program's own `run`, with the same outputs. `io->read` may be called from another thread than the rest of
 * `io`. */
weir_status parallel_run(Ports *ports, void *instance, const weir_io *io, Parallelism *parallelism);

#endif
