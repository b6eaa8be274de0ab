/* front.c: the Pareto front, less the points that add least to it. */
#include "explore/front.h"

enum { AXES = 3 };

static double over(double measure, double limit) {
    return limit > 0 ? fmax(measure - log(limit), 0) : 0;
}

double ranking_excess(const Ranking *ranking, const Measures *measures) {
    return over(measures->of[LUT_COUNT], ranking->most_luts) + over(measures->of[CYCLES], ranking->most_cycles) +
           over(measures->of[BRAM_COUNT], ranking->most_brams ? ranking->most_brams + 1 : 0);
}

bool meets_limits(const Ranking *ranking, const Point *point) {
    return ranking_excess(ranking, &point->measures) == 0;
}

static double along(const Ranking *ranking, const Point *point, int axis) {
    static const Measure wiring[AXES] = {CYCLES, CONNECTIONS, PORTS};
    if (ranking->by_connections)
        return point->measures.of[wiring[axis]];
    return axis == 0 ? log(point_seconds(point)) : point->measures.of[axis == 1 ? LUT_COUNT : BRAM_COUNT];
}

/* The most by which `rival` is worse in anything. */
static double lead_over(const Ranking *ranking, const Point *point, const Point *rival, double last_weight) {
    double lead = -INFINITY;
    for (int axis = 0; axis < AXES; axis++)
        lead = fmax(lead,
                    (along(ranking, rival, axis) - along(ranking, point, axis)) * (axis == AXES - 1 ? last_weight : 1));
    return lead;
}

bool is_beaten(const Ranking *ranking, const Point *point, const GPtrArray *points) {
    const double excess = ranking_excess(ranking, &point->measures);
    EACH_IN(Point, rival, points)
        if (lead_over(ranking, point, rival, 1) <= 0 && ranking_excess(ranking, &rival->measures) <= excess &&
            (lead_over(ranking, rival, point, 1) > 0 || rival->number < point->number))
            return true;
    return false;
}

const Point *front_best(const Ranking *ranking, const GPtrArray *front) {
    const Point *best = NULL;
    double least = INFINITY;
    EACH_IN(Point, point, front) {
        const double product = along(ranking, point, 1) + along(ranking, point, ranking->by_connections ? 2 : 0);
        best = product < least ? point : best;
        least = fmin(least, product);
    }
    return best;
}

/* How much the front would lose with it. Those at its ends always stay. */
static double worth_of(const Ranking *ranking, const GPtrArray *front, const Point *point) {
    static const double LAST_AXIS_WEIGHT = 0.3;
    double least = INFINITY;
    for (int axis = 0; axis < AXES; axis++) {
        bool is_end = true;
        EACH_IN(Point, rival, front)
            is_end &= rival == point || along(ranking, rival, axis) > along(ranking, point, axis);
        if (is_end)
            return INFINITY;
    }
    EACH_IN(Point, rival, front)
        least = rival == point ? least : fmin(least, lead_over(ranking, point, rival, LAST_AXIS_WEIGHT));
    return point == front_best(ranking, front) ? INFINITY : least;
}

static void thin(const Ranking *ranking, GPtrArray *front) {
    while (front->len > MOST_SHOWN) {
        Point *idlest = NULL;
        double least = INFINITY;
        EACH_IN(Point, point, front) {
            const double worth = worth_of(ranking, front, point);
            idlest = worth < least ? point : idlest;
            least = fmin(least, worth);
        }
        g_ptr_array_remove(front, idlest);
    }
}

static int fastest_first(const void *first, const void *second, void *ranking) {
    const Point *a = *(Point *const *)first, *b = *(Point *const *)second;
    for (int axis = 0; axis < AXES; axis++)
        if (along(ranking, a, axis) != along(ranking, b, axis))
            return along(ranking, a, axis) < along(ranking, b, axis) ? -1 : 1;
    return 0;
}

GPtrArray *front_of(Arena *arena, const Ranking *ranking, const GPtrArray *points) {
    GPtrArray *front = arena_list(arena);
    double least = INFINITY;
    EACH_IN(Point, point, points)
        least = fmin(least, ranking_excess(ranking, &point->measures));
    EACH_IN(Point, point, points)
        if (ranking_excess(ranking, &point->measures) == least && !is_beaten(ranking, point, points))
            g_ptr_array_add(front, point);
    g_ptr_array_sort_with_data(front, fastest_first, (void *)ranking);
    if (least > 0 && front->len)
        g_ptr_array_set_size(front, 1);
    thin(ranking, front);
    return front;
}
