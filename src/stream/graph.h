/* graph.h: a stream as a flat graph of nodes and channels.
 *
 * A node takes steps. A filter's step is a firing, a reader's or writer's is an item, and a splitter's or joiner's is
 * one cell, since they pass items on one at a time. Identity filters and void ends leave no trace. */
#ifndef WEIR_STREAM_GRAPH_H
#define WEIR_STREAM_GRAPH_H

#include "stream/stream.h"

typedef enum { NODE_FILTER, NODE_ROUTINE, NODE_READER, NODE_WRITER, NODE_DUPLICATE, NODE_SPLIT, NODE_JOIN } NodeKind;

typedef struct Node Node;

/* Where a channel meets a node. */
typedef struct {
    Node *node;
    int64_t rate, peek;             /* cells a firing, or a round of a router. `peek` is for a consumer */
    int64_t first_rate, first_peek; /* those of the first firing */
    int64_t offset;                 /* of a branch's share in its router's round */
    bool dynamic;
} End;

typedef struct {
    int index;
    End from, to;
    ItemType type;
    const double *cells; /* there at the start */
    int64_t cell_count;
    bool back;         /* it closes a feedback loop */
    Stream *outermost; /* the largest split-join or feedback loop that it is in. NULL if it is the only way through */
} Channel;

struct Node {
    NodeKind kind;
    int index;
    Stream *stream; /* a router's split-join or feedback loop. NULL for an end of the whole graph */
    Loc loc;
    GPtrArray *inputs, *outputs; /* Channel */
    int64_t round;               /* the steps in a router's round; 1 for the rest */
    Stream *outermost;           /* the largest split-join or feedback loop around it */
    /* Set by balance_graph. */
    int group;      /* nodes whose rates are tied together share it */
    bool erratic;   /* a dynamic rate lies upstream, so that `steady` need not say how often it fires */
    int64_t steady; /* firings or rounds in its group's minimal steady state */
};

typedef struct {
    Arena *arena;
    GPtrArray *nodes;       /* Node: producers first, but for feedback. A composite's nodes are consecutive */
    GPtrArray *channels;    /* Channel */
    Node *input, *output;   /* the reader and writer that stand for the stream's own ends; NULL where it is void */
    GHashTable *messengers; /* Kernel to Node, for filters that send or receive messages */
} Graph;

Graph *graph_flatten(Arena *arena, Stream *stream);

Node *graph_node(const Graph *graph, guint index);
bool node_is_router(const Node *node);
/* The only one, or a router's trunk, or NULL. */
Channel *node_input(const Node *node);
Channel *node_output(const Node *node);
Kernel *node_kernel(const Node *node);
/* "filter 'Fir'", "the joiner of 'Bank'". */
const char *node_description(Arena *arena, const Node *node);
/* Whether it ties the rates of its two nodes together. */
bool channel_is_fixed(const Channel *channel);

#endif
