/* survey.h: runs a graph on one thread for a while, and times each of its nodes. */
#ifndef WEIR_PARALLEL_SURVEY_H
#define WEIR_PARALLEL_SURVEY_H

#include "graph.h"

typedef struct {
    double seconds;
    double *work;    /* by node, in seconds. Nodes that are tied are timed as one, under the first */
    double *firings; /* by node; routers count none */
    double *cells;   /* pushed, by channel */
} Survey;

Survey survey_new(const weir_graph *graph);
void survey_free(Survey *survey);

/* Runs for at least `seconds`, and for enough rounds to be typical. Returns false if the graph stalled or stopped
 * before that, which leaves the figures so far. The instance must have been run before. */
bool survey_take(Survey *survey, const weir_program *program, weir_instance *self, const weir_io *io, double seconds);

/* The last of the nodes that are tied to `first`. */
int last_tied_node(const weir_graph *graph, int first);

#endif
