/* boxes.h: a graph in few boxes, each of which stands for the nodes at one place in like branches. */
#ifndef WEIR_REPORT_BOXES_H
#define WEIR_REPORT_BOXES_H

#include "plan/plan.h"

enum { MOST_DRAWN_BOXES = 120 };

typedef struct {
    guint index;
    const Node *first;
    GPtrArray *nodes;   /* Node */
    const char *detail; /* the rates and form of its nodes, with "; " between lines */
} Box;

typedef struct {
    GPtrArray *list; /* Box, producers first */
    Box **of_node;
} Boxes;

/* `graph` is one of the plan's two. */
Boxes boxes_of(Arena *arena, const Plan *plan, const Graph *graph);
/* "Fir", "split", "input". */
const char *node_name(const Node *node);
/* It reads, writes or only prints. */
bool node_is_port(const Node *node);

#endif
