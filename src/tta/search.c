/* search.c: climbs from plain tactics, a change or two at a time, and then tries to pipeline a loop. */
#include "tta/search.h"

#include "tta/pipeline.h"
#include "tta/trips.h"

static const Tactics plain = {
    .window = 48, .slack = 12, .reserve = 1, .template_cost = 4, .split_odds = 0.3, .deliver_odds = 0.2};

#define PICK(random, ...)                                                                                              \
    ((const int[]){__VA_ARGS__}[g_rand_int_range(random, 0, G_N_ELEMENTS(((int[]){__VA_ARGS__})))])

static void vary(Tactics *tactics, GRand *random) {
    switch (g_rand_int_range(random, 0, 10)) {
    case 0:
    case 1:
        tactics->window = PICK(random, 1, 4, 8, 16, 32, 64, 128, 300);
        break;
    case 2:
        tactics->surplus = PICK(random, -6, -4, -2, -1, 0, 1, 2, 4, 8);
        break;
    case 3:
        tactics->slack = PICK(random, 0, 1, 2, 4, 8, 16, 40, 200);
        break;
    case 4:
        tactics->reserve = PICK(random, 0, 1, 2, 3, 4);
        break;
    case 5:
        tactics->patience = PICK(random, 0, 0, 1, 2);
        break;
    case 6:
        tactics->split_odds = PICK(random, -1, 10, 30, 200) / 100.0;
        break;
    case 7:
        tactics->deliver_odds = PICK(random, 0, 5, 20, 45) / 100.0;
        break;
    case 8:
        tactics->template_cost = PICK(random, 0, 2, 8, 20);
        break;
    default:
        tactics->jitter = PICK(random, 0, 1, 1, 2, 4);
    }
}

/* Cycles in which to keep room for the jumps that came late in `best`, or NULL if none did. */
static const int *jump_times_after(Arena *arena, const Attempt *best, int shift) {
    const Dataflow *flow = best->problem.flow;
    int *times = NEW_ARRAY(arena, int, flow->exit_count);
    bool any = false;
    for (int i = 0; i < flow->exit_count; i++) {
        const Departure *departure = &best->departures[i];
        int time = departure->time - best->problem.network->machine->delay_slots - 1;
        bool was_kept = best->tactics.jump_times && best->tactics.jump_times[i] == time;
        times[i] = departure->has_jump && (time > departure->ideal_jump || was_kept)
                       ? MIN(departure->ideal_jump + shift, time)
                       : NONE;
        any |= times[i] != NONE;
    }
    return any ? times : NULL;
}

static Attempt *better_of(Attempt *best, Attempt *other) {
    bool wins = other && !other->failed && (best->failed || other->score <= best->score);
    attempt_free(wins ? best : other);
    return wins ? other : best;
}

static Attempt *hurry_jumps(Arena *arena, Attempt *best, int shift) {
    Tactics tactics = best->tactics;
    tactics.jump_times = best->failed ? NULL : jump_times_after(arena, best, shift);
    return tactics.jump_times ? better_of(best, attempt_block(&best->problem, &tactics)) : best;
}

Attempt *search_block(const Problem *problem, int tries) {
    enum { TRIES_AFTER_FAILURE = 12 };
    Arena *arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(problem->flow->tasks->len + tries);
    const Machine *machine = problem->network->machine;
    bool pipelines = loop_exit(problem->flow) && (problem->features & FEATURE_PIPELINING) && tries > 1;
    bool fills = problem->features & FEATURE_DELAY_SLOTS;
    int flat_tries = !(problem->features & FEATURE_SEARCH) ? 1 : pipelines ? MAX(tries / 4, 1) : tries;
    Attempt *best = attempt_block(problem, &plain);
    for (int i = 1; i < flat_tries || (best->failed && i < TRIES_AFTER_FAILURE); i++) {
        if (i % 6 == 0 && fills)
            best = hurry_jumps(arena, best, g_rand_int_range(random, 0, 2));
        Tactics tactics = best->tactics;
        for (int changes = g_rand_int_range(random, 1, 4); changes--;)
            vary(&tactics, random);
        tactics.seed = g_rand_int(random);
        tactics.jump_times = NULL;
        best = better_of(best, attempt_block(problem, &tactics));
    }
    if (fills && machine->delay_slots && (tries > 1 || machine->bus_count <= 2))
        best = hurry_jumps(arena, best, machine->bus_count == 1);
    best->tactics.jump_times = NULL;
    if (pipelines && fills && !best->failed && (problem->features & FEATURE_SPECULATION))
        best = better_of(best, pipeline_block(problem, best->score, 2 * tries + 8, g_rand_int(random)));
    arena_free(arena);
    return best;
}
