/* region.h: one steady state of a stream, as firings and the cells that pass between them.
 *
 * Splitters, joiners and filters that only move cells are gone from it: they decide which cell goes where. */
#ifndef WEIR_FUSE_REGION_H
#define WEIR_FUSE_REGION_H

#include "fuse/traits.h"
#include "stream/graph.h"

typedef enum { FROM_INPUT, FROM_CONSTANT, FROM_CARRIED, FROM_FIRING } CellOrigin;

typedef struct {
    CellOrigin origin;
    int source;   /* the number of the firing, or of the channel that carried it over */
    int index;    /* its place in the region's input, the firing's output or the carried cells */
    int ready;    /* the region's input cells that it waits for, as written */
    double value; /* FROM_CONSTANT */
} Cell;

typedef struct {
    const Node *node;
    const Traits *traits;
    const Cell *inputs; /* as many as it peeks */
    int ready;
    bool live; /* something depends on it */
} Firing;

/* A channel that has cells on it between steady states. */
typedef struct {
    const Channel *channel;
    const Cell *next; /* what they are after this one */
} Carry;

typedef struct {
    Graph *graph;
    int64_t pop, peek, push;
    GArray *firings; /* Firing, in an order that works */
    GArray *carries; /* Carry */
    const Cell *outputs;
    const int64_t *need; /* as in Fusion */
} Region;

/* NULL if one filter could not behave exactly as the stream does; `obstacle` then says why. Without `obstacle`, the
 * timing of outputs and errors is not examined. The result lives in `scratch`, but for `need`. Its input comes
 * `run` cells at a time. */
const Region *region_of(Fuser *fuser, Arena *scratch, Stream *stream, int64_t run, const char **obstacle);

/* A filter with the region's rates, for the caller to give a body. */
Stream *region_filter(Fuser *fuser, const Region *region, const Stream *stream, Fusion fusion);

static inline bool firing_reads(const Firing *firing, int64_t cell) {
    return !firing->traits->reads || firing->traits->reads[cell];
}

#endif
