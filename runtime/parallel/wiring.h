/* wiring.h: the parts of a layout that are in this process, with the links that reach them. */
#ifndef WEIR_PARALLEL_WIRING_H
#define WEIR_PARALLEL_WIRING_H

#include "network.h"
#include "parallel/part.h"

typedef struct {
    const Layout *layout;
    weir_network *network; /* NULL in a run of one process */
    Pool *pool;
    int first_part, part_count;
    Part *parts; /* with their instances */
    Bytes owned; /* pointers to all that it has allocated */
} Wiring;

/* Gives the parts their stations and helpers. */
void wiring_connect(Wiring *wiring);
void wiring_free(Wiring *wiring);

#endif
