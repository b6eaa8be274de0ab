/* rates.h: the steady state, in which every channel ends as full as it began, and the start-up that leads to it. */
#ifndef WEIR_STREAM_RATES_H
#define WEIR_STREAM_RATES_H

#include "stream/graph.h"

/* Sets each node's `group` and `steady`. Returns false if the rates clash, having reported it unless `diags` is NULL.
 */
bool balance_graph(Graph *graph, Diags *diags);

/* Whether the two nodes fire in the ratio of their `steady` counts, whatever the data. */
bool rates_are_tied(const Node *first, const Node *second);

/* By node: the firings or rounds after which every `prework` has run and every filter has its peek. If `local`, each
 * outermost split-join or feedback loop is taken alone. */
int64_t *startup_firings(const Graph *graph, bool local);

/* How many times the steady state of the nodes from `first` to `last` that are in `group` fits in that group's. */
int64_t steady_repeats(const Graph *graph, int first, int last, int group);

int64_t greatest_common_divisor(int64_t a, int64_t b);

#endif
