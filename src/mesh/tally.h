/* tally.h: how far a graph gets when its input ends or a filter fails.
 *
 * A mesh goes on regardless, on padding. This tells its host which outputs the program would have given. */
#ifndef WEIR_MESH_TALLY_H
#define WEIR_MESH_TALLY_H

#include "stream/flow.h"

/* All are by node, in the steps of stream/flow.h. */
typedef struct {
    const Graph *graph;
    int64_t *stops;   /* set by the caller: the most that it takes, or ENDLESS */
    int64_t *allowed; /* by its input */
} Tally;

/* With no stops. */
Tally tally_new(Arena *arena, const Graph *graph);
void tally_update(const Tally *tally);
/* The node whose stop holds this one up. */
const Node *tally_cause(const Tally *tally, const Node *node);

static inline int64_t tally_steps(const Tally *tally, const Node *node) {
    return MIN(tally->stops[node->index], tally->allowed[node->index]);
}

#endif
