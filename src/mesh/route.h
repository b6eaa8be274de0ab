/* route.h: the traffic in the form that is searched, and the trees of switches that its words follow. */
#ifndef WEIR_MESH_ROUTE_H
#define WEIR_MESH_ROUTE_H

#include "base/bits.h"
#include "mesh/layout.h"

static inline TileSet set_of(int member) {
    g_assert(member >= 0);
    return (TileSet)1 << member;
}

/* Whether words go along a row or along a column first. */
typedef enum { BEND_ROW_FIRST, BEND_COLUMN_FIRST, BENDS } Bend;

/* A switch on a route. Delays are cycles after the first switch, if nothing waits. */
typedef struct {
    uint8_t tile, from, to; /* as in a SwitchStep */
    uint8_t delay;
    int8_t parent; /* an earlier stop, or NONE */
} Stop;

/* A core on a route. */
typedef struct {
    uint8_t part;
    int8_t delay; /* negative for the sender */
    uint8_t stop;
} RouteEnd;

typedef struct {
    Stop *stops;
    RouteEnd *ends; /* the sender, if it is a core, is first */
    int stop_count, end_count;
    TileSet tiles;
} Route;

/* All the bursts that have the same ends. A node is a part, or else port `node - part_count` at an edge. */
typedef struct {
    int from;      /* a node */
    TileSet to;    /* parts */
    int exit;      /* the node that takes the words if `to` is empty */
    TileSet parts; /* at either end */
    double load;   /* cycles a round */
    Route routes[BENDS];
} Flow;

/* A burst that has words. */
typedef struct {
    Flow *flow;
    int transfer;
    int64_t words;
    double cycles;  /* that each of its cores spends on its words */
    TileSet starts; /* the parts for which it starts the transfer */
} Run;

typedef struct {
    const Traffic *traffic;
    int node_count, transfer_count, run_count;
    GPtrArray *flows;     /* Flow */
    GPtrArray **flows_of; /* by node */
    Run *runs;
    int *first_run;  /* by transfer, and one more */
    double pace;     /* cycles a word */
    double *busy;    /* by part: its work and its own transfers */
    double shortest; /* no period is shorter */
} Demand;

static inline int transfer_port(const Demand *demand, int transfer) {
    return g_array_index(demand->traffic->transfers, Transfer, transfer).port;
}

static inline const TrafficPort *traffic_port(const Traffic *traffic, int port) {
    return &g_array_index(traffic->ports, TrafficPort, port);
}

/* The node that gives or takes a port's words. */
static inline int port_node(const Traffic *traffic, int port) {
    const int part = traffic_port(traffic, port)->part;
    return part == NONE ? traffic->part_count + port : part;
}

Demand *demand_new(Arena *arena, const Traffic *traffic);

/* Where a node may be. */
typedef struct {
    int tile;
    Side side;
    int network; /* or NONE for either */
} Site;

/* Finds the routes of a flow, given the site of each node. */
void route_flow(const Demand *demand, const Site *const *sites, Flow *flow);

#endif
