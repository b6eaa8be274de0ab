/* front.h: which points are worth showing. */
#ifndef WEIR_EXPLORE_FRONT_H
#define WEIR_EXPLORE_FRONT_H

#include "explore/trial.h"

enum { MOST_SHOWN = 24 };

typedef struct {
    double most_luts, most_brams, most_cycles; /* each is 0 for no limit */
    bool by_connections; /* by cycles, connections and register ports; and not by time, LUTs and block RAM */
} Ranking;

/* By how much the measures pass the limits, as a sum of logarithms. */
double ranking_excess(const Ranking *ranking, const Measures *measures);
bool meets_limits(const Ranking *ranking, const Point *point);
/* Whether one of `points` is no worse in anything, and better in something or older. One that meets the limits is
 * never beaten by one that does not. */
bool is_beaten(const Ranking *ranking, const Point *point, const GPtrArray *points);
/* Point, fastest first: those that meet the limits and are not beaten, thinned to MOST_SHOWN. If none meets them, it is
 * the one that comes nearest. */
GPtrArray *front_of(Arena *arena, const Ranking *ranking, const GPtrArray *points);
/* That with the least time × LUTs; or by connections, with the fewest. */
const Point *front_best(const Ranking *ranking, const GPtrArray *front);

#endif
