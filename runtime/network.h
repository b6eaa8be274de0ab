/* network.h: what the host asks of the processes that share a run. Rank 0 leads, and only main threads call these. */
#ifndef WEIR_NETWORK_H
#define WEIR_NETWORK_H

#include "queue.h"

#include <stdbool.h>

typedef struct weir_network weir_network;

struct weir_network {
    int rank, ranks;
    int cores; /* that every rank has to itself */

    /* Whole messages, between rank 0 and another. `receive` sleeps until one comes, and the caller frees it. */
    void (*send)(weir_network *self, int rank, const void *message, size_t bytes);
    void *(*receive)(weir_network *self, int rank, size_t *bytes);

    /* Makes `queue` one end of a queue whose other end is on `rank`. Two ranks connect theirs in the same order. */
    void (*connect)(weir_network *self, weir_queue *queue, int rank, bool outgoing);
    /* Moves batches and news along without waiting, and returns whether any moved. */
    bool (*carry)(weir_network *self);
    /* Rank 0 announces a number, which `carry` brings to `news` on the others. It is 0 until then. */
    void (*announce)(weir_network *self, int news);
    int news;
    /* A rank calls this whenever all its threads are idle. On rank 0 it is true once all ranks are so, with no batch on
     * its way. If `stalls` count, it is also true if batches have long waited for room. */
    bool (*is_quiet)(weir_network *self, bool stalls);
    /* Every rank calls this to end all its queues. Batches on their way are lost. */
    void (*disconnect)(weir_network *self);
};

/* The `main` of a built program. `network` may be NULL. */
int weir_host_main(int count, char **arguments, weir_network *network);
/* The cores that this process may run on. */
int weir_host_cores(void);

#endif
