/* flow.h: how many steps of one node go with how many of its neighbour. Counts saturate at ENDLESS. */
#ifndef WEIR_STREAM_FLOW_H
#define WEIR_STREAM_FLOW_H

#include "stream/graph.h"

#define ENDLESS ((int64_t)1 << 60)

/* The cells that a node has pushed or popped at this end after `steps`. */
int64_t cells_moved(const End *end, int64_t steps);
/* The cells that must have reached a consumer for it to take `steps`. */
int64_t cells_needed(const End *end, int64_t steps);
/* The fewest steps of the producer after which `cells` have entered the channel, counting those there at the start. */
int64_t steps_to_push(const Channel *channel, int64_t cells);
/* The most steps that the consumer can take once `cells` have entered the channel. */
int64_t steps_allowed(const Channel *channel, int64_t cells);

/* Returns false, having reported it, if a feedback loop of a balanced graph would deadlock. */
bool check_feedback(const Graph *graph, Diags *diags);

#endif
