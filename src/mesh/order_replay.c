/* order_replay.c: predicts the period with the queues, which let a sender run ahead by some words.
 *
 * All agents take the words in one order, so each word can be followed to its ends before the next is looked at. The
 * middle of a long run is skipped, since there every agent keeps the same pace. */
#include "mesh/order.h"

#include <math.h>

enum { FEWEST_ROUNDS = 2, MOST_ROUNDS = 48, DEEPEST_QUEUE = 64, TO_CORE = SIDES };

typedef struct {
    double *vacated; /* when each of the last words that it held left room; a ring */
    int oldest;
} Queue;

/* An agent's share in a run. */
typedef struct {
    double *free;
    double cycles; /* a word */
    int parent;    /* or NONE */
    Queue *queue;  /* from the parent */
    double time;   /* of this word */
} Share;

typedef struct {
    const Rota *rota;
    int depth;
    double free[AGENTS];
    Queue queues[MESH_NETWORKS][MAX_TILES][TO_CORE + 1];
    Share shares[2 * MAX_TILES + 1];
    int share_count;
    int64_t effort;
} Replay;

static void add_share(Replay *replay, int agent, int parent, Queue *queue) {
    const double cycles = agent < FIRST_CORE ? 1 : replay->rota->demand->pace;
    replay->shares[replay->share_count++] = (Share){&replay->free[agent], cycles, parent, queue, 0};
}

/* Returns the most queues that a word passes. */
static int find_shares(Replay *replay, const Run *run, Way way) {
    const Route *route = run_route(run, way);
    const int senders = route->stops[0].from == SIDE_CORE;
    int longest = 0;
    replay->share_count = 0;
    if (senders)
        add_share(replay, FIRST_CORE + route->ends[0].part, NONE, NULL);
    for (const Stop *stop = route->stops; stop < route->stops + route->stop_count; stop++) {
        const int parent = stop->parent != NONE ? senders + stop->parent : senders ? 0 : NONE;
        add_share(replay, way.network * MAX_TILES + stop->tile, parent,
                  &replay->queues[way.network][stop->tile][stop->from]);
        longest = MAX(longest, stop->delay + 2);
    }
    for (const RouteEnd *core = route->ends + senders; core < route->ends + route->end_count; core++)
        add_share(replay, FIRST_CORE + core->part, senders + core->stop,
                  &replay->queues[way.network][route->stops[core->stop].tile][TO_CORE]);
    return longest;
}

/* Returns whether every agent kept the pace. */
static bool follow_word(Replay *replay) {
    Share *shares = replay->shares, *end = shares + replay->share_count;
    const double pace = replay->rota->demand->pace;
    shares->time = *shares->free;
    for (Share *share = shares + 1; share < end; share++) {
        share->time = *share->free;
        shares[share->parent].time = MAX(shares[share->parent].time, share->queue->vacated[share->queue->oldest]);
    }
    bool is_steady = true;
    for (Share *share = shares; share < end; share++) {
        if (share != shares) {
            Queue *queue = share->queue;
            share->time = MAX(share->time, shares[share->parent].time + 1);
            queue->vacated[queue->oldest] = share->time + 1;
            queue->oldest = queue->oldest + 1 == replay->depth ? 0 : queue->oldest + 1;
        }
        is_steady &= fabs(share->time + share->cycles - *share->free - pace) < 1e-3;
        *share->free = share->time + share->cycles;
    }
    replay->effort += replay->share_count;
    return is_steady;
}

static void skip_cycles(Replay *replay, double cycles) {
    for (Share *share = replay->shares; share < replay->shares + replay->share_count; share++) {
        *share->free += cycles;
        for (int i = 0; share->parent != NONE && i < replay->depth; i++)
            share->queue->vacated[i] += cycles;
    }
}

static void follow_run(Replay *replay, const Run *run, Way way) {
    const Demand *demand = replay->rota->demand;
    const int64_t settling = (int64_t)(find_shares(replay, run, way) + 1) * replay->depth;
    EACH_BIT(part, run->starts)
        replay->free[FIRST_CORE + part] += demand->traffic->transfer_cycles;
    /* A full queue holds back only the word after those that fill it. */
    int64_t words = 0;
    for (int steady = 0; words < MIN(run->words, settling) && steady <= replay->depth; words++)
        steady = follow_word(replay) ? steady + 1 : 0;
    if (words < run->words)
        skip_cycles(replay, (double)(run->words - words) * demand->pace);
}

static void follow_round(Replay *replay) {
    const Rota *rota = replay->rota;
    const Demand *demand = rota->demand;
    for (const int *transfer = rota->order; transfer < rota->order + demand->transfer_count; transfer++)
        for (int run = demand->first_run[*transfer]; run < demand->first_run[*transfer + 1]; run++)
            follow_run(replay, &demand->runs[run], rota->ways[*transfer]);
    for (int part = 0; part < demand->traffic->part_count; part++)
        replay->free[FIRST_CORE + part] += demand->traffic->cycles[part];
}

/* The cores start with the skews that the rota gives them, which would otherwise take many rounds to build up. */
static Replay *replay_new(Arena *arena, const Rota *rota) {
    const Demand *demand = rota->demand;
    const Mesh *mesh = demand->traffic->mesh;
    Replay *replay = NEW(arena, Replay);
    replay->rota = rota;
    replay->depth = MIN(mesh->queue_words, DEEPEST_QUEUE);
    for (int network = 0; network < MESH_NETWORKS; network++)
        for (int tile = 0; tile < mesh_tiles(mesh); tile++)
            for (int input = 0; input <= TO_CORE; input++)
                replay->queues[network][tile][input].vacated = NEW_ARRAY(arena, double, replay->depth);
    for (int i = demand->transfer_count - 1; i >= 0; i--)
        for (int run = demand->first_run[rota->order[i]]; run < demand->first_run[rota->order[i] + 1]; run++)
            EACH_BIT(part, demand->runs[run].starts)
                replay->free[FIRST_CORE + part] = rota->starts[run];
    return replay;
}

double rota_replay(Arena *arena, const Rota *rota, int64_t effort) {
    const Demand *demand = rota->demand;
    if (rota_is_ideal(rota))
        return rota->period;
    Replay *replay = replay_new(arena, rota);
    int rounds = 0;
    for (; rounds < FEWEST_ROUNDS || (rounds < MOST_ROUNDS && 2 * replay->effort < effort); rounds++)
        follow_round(replay);
    const double *before = arena_copy(arena, replay->free, sizeof replay->free);
    for (int round = 0; round < rounds; round++)
        follow_round(replay);
    double period = demand->shortest;
    for (int core = FIRST_CORE; core < FIRST_CORE + demand->traffic->part_count; core++)
        period = fmax(period, (replay->free[core] - before[core]) / rounds);
    return fmin(period, rota->period);
}
