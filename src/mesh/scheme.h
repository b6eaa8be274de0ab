/* scheme.h: deals a program's work out to the tiles.
 *
 * Actors are grouped into jobs, and the partitioner that threads use finds a tile for each job that stays whole. Large
 * jobs without state are then poured into the time that is left, in whole firings. */
#ifndef WEIR_MESH_SCHEME_H
#define WEIR_MESH_SCHEME_H

#include "mesh/round.h"

/* Which neighbours without state are one job, which each tile does from end to end on its own share of the data. */
typedef enum { GROUP_ALL, GROUP_UNLESS_PEEKING, GROUP_NONE, GROUPINGS } Grouping;

typedef struct Scheme Scheme;

typedef struct {
    Grouping grouping;
    double memory_weight;   /* from 0 to 1: how much it matters to even out bytes, and not cycles */
    const double *handling; /* by actor: more cycles in a steady state, as table_handling gives them; or NULL */
} SchemeOptions;

const Scheme *scheme_new(Arena *arena, const Cast *cast, int tiles, SchemeOptions options);
int scheme_jobs(const Scheme *scheme);
/* The cycles of the busiest tile in a round of so many steady states, if it never waits. */
double scheme_period(const Scheme *scheme, int64_t repeats);
/* With its `spans` and no more. */
Round *scheme_round(Arena *arena, const Scheme *scheme, int64_t repeats);

#endif
