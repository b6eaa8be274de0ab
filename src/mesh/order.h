/* order.h: the order of the transfers, the way that each goes, and the period that results.
 *
 * The search takes a run to be rigid: once it starts, each switch and core on its route meets its words at a fixed
 * delay, and nothing waits in a queue. A mesh can always do as well as that. */
#ifndef WEIR_MESH_ORDER_H
#define WEIR_MESH_ORDER_H

#include "mesh/place.h"

/* What does one thing at a time: the switches by network and tile, and then the cores by part. */
enum { FIRST_CORE = MESH_NETWORKS * MAX_TILES, AGENTS = FIRST_CORE + MAX_TILES };

typedef struct {
    uint8_t network, bend;
} Way;

typedef struct {
    const Demand *demand;
    Placement *placement;
    int *order;
    Way *ways;      /* by transfer */
    double *starts; /* by run: times that could repeat with the period */
    double period;
} Rota;

static inline const Route *run_route(const Run *run, Way way) {
    return &run->flow->routes[way.bend];
}

/* The cycles that a core spends before the run's first word. */
static inline double run_lead(const Demand *demand, const Run *run, int part) {
    return (double)(run->starts >> part & 1U) * demand->traffic->transfer_cycles;
}

/* The earliest start of a run, given when each agent is free. `agent` gets the one that it waits for. */
static inline double run_earliest(const Demand *demand, const Run *run, Way way, const double *free, int *agent) {
    const Route *route = run_route(run, way);
    const int switches = way.network * MAX_TILES;
    double start = -G_MAXDOUBLE;
    int latest = NONE;
    for (const RouteEnd *core = route->ends; core < route->ends + route->end_count; core++) {
        const double time = free[FIRST_CORE + core->part] + run_lead(demand, run, core->part) - core->delay;
        latest = time > start ? FIRST_CORE + core->part : latest;
        start = time > start ? time : start;
    }
    for (const Stop *stop = route->stops; stop < route->stops + route->stop_count; stop++) {
        const double time = free[switches + stop->tile] - stop->delay;
        latest = time > start ? switches + stop->tile : latest;
        start = time > start ? time : start;
    }
    *agent = latest;
    return start;
}

/* When each agent is next free, and the last run that it had. */
typedef struct {
    double free[AGENTS];
    int last[AGENTS];
} Agents;

static inline void run_occupy(const Demand *demand, int number, Way way, double start, Agents *agents) {
    const Run *run = &demand->runs[number];
    const Route *route = run_route(run, way);
    const int switches = way.network * MAX_TILES;
    const double end = start + run->cycles, last_word = end - demand->pace;
    for (const RouteEnd *core = route->ends; core < route->ends + route->end_count; core++) {
        agents->free[FIRST_CORE + core->part] = end + core->delay;
        agents->last[FIRST_CORE + core->part] = number;
    }
    for (const Stop *stop = route->stops; stop < route->stops + route->stop_count; stop++) {
        agents->free[switches + stop->tile] = last_word + 1 + stop->delay;
        agents->last[switches + stop->tile] = number;
    }
}

Rota *rota_new(Arena *arena, Placement *placement);
/* All but the placement. */
void rota_copy(Rota *to, const Rota *from);
/* Whether no search could gain enough to matter. */
bool rota_is_ideal(const Rota *rota);

/* Why a run starts no sooner. */
typedef struct {
    int run; /* or NONE */
    int agent;
    double cycles;  /* from the start of that run */
    bool is_behind; /* that run is in the round before */
} Wait;

typedef struct {
    Wait *waits; /* by run */
    int *marks;
    GArray *critical; /* Wait: the cycle that sets the period. Each one's run has the next for its wait */
    int64_t effort;   /* spent so far: the runs that were timed, and their stops */
} Timer;

Timer *timer_new(Arena *arena, const Demand *demand);
/* Sets the period and the starts. It is quickest if the period is `guess` and the starts are nearly right. Returns
 * false as soon as the period is known to exceed `limit`. */
bool rota_time(Rota *rota, Timer *timer, double guess, double limit);

/* Makes several orders, and keeps the best. The flows must have routes. */
void rota_draft(Arena *arena, Rota *rota, GRand *random, int64_t effort);
/* Drafts it again and again from its own skews, at times with a port moved. */
void rota_redraft(Arena *arena, Rota *rota, GRand *random, int64_t effort);
/* Changes the order, the ways and the placement where that shortens the period. */
void rota_improve(Arena *arena, Rota *rota, GRand *random, int64_t effort);
/* The period with the queues, found by following each word for some rounds. */
double rota_replay(Arena *arena, const Rota *rota, int64_t effort);

#endif
