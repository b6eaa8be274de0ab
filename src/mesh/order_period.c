/* order_period.c: the period of a rota, and the cycle of waits that sets it.
 *
 * Each run waits for the last one of each of its agents, in this round or the one before, so the period is the greatest
 * ratio of cycles to rounds of any cycle of waits. We suppose a period and delay runs until they fit it, as Bellman and
 * Ford would. If it is too short the waits close into a cycle, whose ratio is the next to try. */
#include "mesh/order.h"

#include <math.h>
#include <string.h>

static const double TOLERANCE = 1e-8, NEARLY = 1 - 1e-5, IDEAL = 1.001; /* of a period */

Rota *rota_new(Arena *arena, Placement *placement) {
    const Demand *demand = placement->demand;
    Rota *rota = NEW(arena, Rota);
    *rota = (Rota){.demand = demand,
                   .placement = placement,
                   .order = NEW_ARRAY(arena, int, demand->transfer_count + 1),
                   .ways = NEW_ARRAY(arena, Way, demand->transfer_count + 1),
                   .starts = NEW_ARRAY(arena, double, demand->run_count + 1),
                   .period = INFINITY};
    return rota;
}

void rota_copy(Rota *to, const Rota *from) {
    memcpy(to->order, from->order, sizeof(int) * from->demand->transfer_count);
    memcpy(to->ways, from->ways, sizeof(Way) * from->demand->transfer_count);
    memcpy(to->starts, from->starts, sizeof(double) * from->demand->run_count);
    to->period = from->period;
}

bool rota_is_ideal(const Rota *rota) {
    return rota->period <= rota->demand->shortest * IDEAL;
}

Timer *timer_new(Arena *arena, const Demand *demand) {
    Timer *timer = NEW(arena, Timer);
    timer->waits = NEW_ARRAY(arena, Wait, demand->run_count);
    timer->marks = NEW_ARRAY(arena, int, demand->run_count);
    timer->critical = arena_array(arena, sizeof(Wait));
    return timer;
}

typedef struct {
    Rota *rota;
    Timer *timer;
    double period;
    Agents agents;
    /* The last run of each agent in the round before, and how long after its start the agent was free. */
    int carried[AGENTS];
    double spans[AGENTS];
} Fitting;

static Wait wait_for(const Fitting *fitting, int agent, double start) {
    const int run = fitting->agents.last[agent];
    if (run != NONE)
        return (Wait){run, agent, start - fitting->rota->starts[run], false};
    return (Wait){fitting->carried[agent], agent, start - fitting->agents.free[agent] + fitting->spans[agent], true};
}

/* Returns whether any run was delayed. */
static bool fit_round(Fitting *fitting) {
    Rota *rota = fitting->rota;
    const Demand *demand = rota->demand;
    const double tolerance = fitting->period * TOLERANCE;
    bool has_changed = false;
    int64_t effort = AGENTS / 4;
    for (int i = 0; i < demand->transfer_count; i++) {
        const int transfer = rota->order[i];
        const Way way = rota->ways[transfer];
        for (int run = demand->first_run[transfer]; run < demand->first_run[transfer + 1]; run++) {
            int agent;
            const double start = run_earliest(demand, &demand->runs[run], way, fitting->agents.free, &agent);
            if (start > rota->starts[run] + tolerance) {
                fitting->timer->waits[run] = wait_for(fitting, agent, start);
                rota->starts[run] = start;
                has_changed = true;
            }
            run_occupy(demand, run, way, rota->starts[run], &fitting->agents);
            const Route *route = run_route(&demand->runs[run], way);
            effort += 2 + route->stop_count + route->end_count;
        }
    }
    fitting->timer->effort += effort;
    return has_changed;
}

static void carry_over(Fitting *fitting) {
    const Traffic *traffic = fitting->rota->demand->traffic;
    Agents *agents = &fitting->agents;
    for (int agent = 0; agent < FIRST_CORE + traffic->part_count; agent++) {
        if (agents->last[agent] == NONE)
            continue;
        const double free = agents->free[agent] + (agent < FIRST_CORE ? 0 : traffic->cycles[agent - FIRST_CORE]);
        fitting->carried[agent] = agents->last[agent];
        fitting->spans[agent] = free - fitting->rota->starts[agents->last[agent]];
        agents->free[agent] = free - fitting->period;
        agents->last[agent] = NONE;
    }
}

static double cycle_ratio(const Wait *waits, int first) {
    double cycles = 0;
    int rounds = 0, run = first;
    do {
        cycles += waits[run].cycles;
        rounds += waits[run].is_behind;
        run = waits[run].run;
    } while (run != first);
    return cycles / rounds;
}

/* If a cycle of waits needs a longer period, it becomes the critical one. */
static void find_cycle(Fitting *fitting) {
    Timer *timer = fitting->timer;
    const int count = fitting->rota->demand->run_count;
    int slowest = NONE;
    memset(timer->marks, 0, sizeof(int) * count);
    for (int first = 0; first < count; first++) {
        int run = first;
        for (; run != NONE && !timer->marks[run]; run = timer->waits[run].run)
            timer->marks[run] = first + 1;
        const double ratio = run != NONE && timer->marks[run] == first + 1 ? cycle_ratio(timer->waits, run) : 0;
        if (ratio > fitting->period * (1 + TOLERANCE)) {
            fitting->period = ratio;
            slowest = run;
        }
    }
    if (slowest == NONE)
        return;
    g_array_set_size(timer->critical, 0);
    for (int run = slowest; run != slowest || !timer->critical->len; run = timer->waits[run].run)
        g_array_append_val(timer->critical, timer->waits[run]);
}

/* Returns the least period that fits and is no shorter than `least`, or else one that is over `limit`. */
static double fit(Rota *rota, Timer *timer, double least, double limit) {
    Fitting fitting = {.rota = rota, .timer = timer, .period = least};
    for (int agent = 0; agent < AGENTS; agent++) {
        fitting.agents.free[agent] = -G_MAXFLOAT;
        fitting.agents.last[agent] = NONE;
    }
    for (int run = 0; run < rota->demand->run_count; run++)
        timer->waits[run].run = NONE;
    g_array_set_size(timer->critical, 0);
    fit_round(&fitting);
    /* A path of waits crosses from round to round at most once for each agent. The bound is against rounding. */
    for (int round = 0; round < 4 * AGENTS && fitting.period <= limit; round++) {
        carry_over(&fitting);
        if (!fit_round(&fitting))
            break;
        find_cycle(&fitting);
    }
    return fitting.period;
}

bool rota_time(Rota *rota, Timer *timer, double guess, double limit) {
    const double shortest = rota->demand->shortest;
    limit *= 1 + 2 * TOLERANCE;
    double period = fit(rota, timer, fmax(guess, shortest) * NEARLY, limit);
    if (!timer->critical->len && guess > shortest)
        period = fit(rota, timer, shortest * NEARLY, limit);
    rota->period = fmax(period, shortest);
    return period <= limit;
}
