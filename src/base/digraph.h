/* digraph.h: orders, dominators, loops and cycles of a directed graph whose nodes are numbers. */
#ifndef WEIR_BASE_DIGRAPH_H
#define WEIR_BASE_DIGRAPH_H

#include "base/arena.h"

enum { NO_VERTEX = -1 };

typedef struct {
    Arena *arena;
    int count;
    GArray *edges;
} Digraph;

Digraph digraph_new(Arena *arena, int count);
/* Searches follow a node's edges in the order that they were added. */
void digraph_add(Digraph *graph, int from, int to);

typedef struct {
    int *nodes, count; /* those that node 0 leads to, in reverse postorder */
    int *rank;         /* by node: its place among them, or NO_VERTEX */
} DigraphOrder;

DigraphOrder digraph_order(const Digraph *graph);

/* By node. A loop is known by its header, and a cycle with several entries is no loop. */
typedef struct {
    DigraphOrder order;
    int *dominator;    /* the immediate one. Node 0 is its own */
    int *first, *last; /* the numbers of its subtree of the dominator tree, in a preorder that keeps forward edges so */
    int *loop;         /* the innermost that holds it, or NO_VERTEX */
    int *outer_loop;   /* of a header: the loop round its own, or NO_VERTEX */
} Dominance;

Dominance digraph_dominance(const Digraph *graph);

typedef struct {
    int *nodes; /* each after all that it leads to, except that the members of a cycle stand together */
    int *cycle; /* by node: a number that the members of its cycle share, or 0 if it does not lead back to itself */
} Components;

Components digraph_components(const Digraph *graph);

#endif
