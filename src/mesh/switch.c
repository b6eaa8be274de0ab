/* switch.c: gives each switch a step for each run that passes it, merges like neighbours, and rolls up repeats. */
#include "mesh/switch.h"

enum { LOOP_CANDIDATES = 2 * MAX_TILES }; /* later steps like the first of a loop that may start its second trip */

static void append_words(GArray *steps, const Stop *stop, int64_t words) {
    while (words) {
        SwitchStep *last = steps->len ? &g_array_index(steps, SwitchStep, steps->len - 1) : NULL;
        if (!last || last->from != stop->from || last->to != stop->to || last->words == UINT32_MAX) {
            g_array_append_vals(steps, &(SwitchStep){.from = stop->from, .to = stop->to}, 1);
            continue;
        }
        const uint32_t added = MIN(words, UINT32_MAX - last->words);
        last->words += added;
        words -= added;
    }
}

static void add_hops(GArray *hops, int tile, int network, const GArray *steps) {
    int64_t words[SIDES][SIDES] = {0};
    for (guint i = 0; i < steps->len; i++) {
        const SwitchStep *step = &g_array_index(steps, SwitchStep, i);
        EACH_BIT(to, step->to)
            words[step->from][to] += step->words;
    }
    for (Side from = 0; from < SIDES; from++)
        for (Side to = 0; to < SIDES; to++)
            if (words[from][to])
                g_array_append_vals(hops, &(Hop){tile, network, from, to, words[from][to]}, 1);
}

static bool same_step(const SwitchStep *a, const SwitchStep *b) {
    return a->words == b->words && a->from == b->from && a->to == b->to;
}

typedef struct {
    int steps, trips;
} Loop;

/* The loop that starts with the first of `count` steps and saves the most; or that step alone. */
static Loop find_loop(const SwitchStep *steps, int count, int longest) {
    Loop best = {1, 1};
    int candidates = 0;
    for (int length = 1; length <= MIN(count / 2, longest) && candidates < LOOP_CANDIDATES; length++) {
        int matched = 0;
        while (length + matched < count && same_step(&steps[matched], &steps[length + matched]))
            matched++;
        candidates += matched > 0;
        if (matched >= length && matched - matched % length > best.steps * (best.trips - 1))
            best = (Loop){length, 1 + matched / length};
    }
    return best;
}

static void roll_up(GArray *program, int longest) {
    SwitchStep *steps = (SwitchStep *)program->data;
    int kept = 0;
    for (int at = 0; at < (int)program->len;) {
        const Loop loop = find_loop(steps + at, (int)program->len - at, kept > longest ? 0 : longest);
        for (int i = 0; i < loop.steps; i++)
            steps[kept++] = steps[at + i];
        if (loop.trips > 1) {
            steps[kept - 1].loop = loop.steps;
            steps[kept - 1].trips = loop.trips;
        }
        at += loop.steps * loop.trips;
    }
    g_array_set_size(program, kept);
}

static void add_transfer(const Rota *rota, int transfer, TileImage *tiles) {
    const Demand *demand = rota->demand;
    const Way way = rota->ways[transfer];
    for (int run = demand->first_run[transfer]; run < demand->first_run[transfer + 1]; run++) {
        const Route *route = run_route(&demand->runs[run], way);
        for (const Stop *stop = route->stops; stop < route->stops + route->stop_count; stop++)
            append_words(tiles[stop->tile].switches[way.network], stop, demand->runs[run].words);
    }
}

int switches_write(Arena *arena, const Rota *rota, Layout *layout) {
    const Mesh *mesh = rota->demand->traffic->mesh;
    layout->switches = NEW_ARRAY(arena, TileImage, mesh_tiles(mesh));
    layout->hops = arena_array(arena, sizeof(Hop));
    for (int tile = 0; tile < mesh_tiles(mesh); tile++)
        for (int network = 0; network < MESH_NETWORKS; network++)
            layout->switches[tile].switches[network] = arena_array(arena, sizeof(SwitchStep));
    for (int i = 0; i < rota->demand->transfer_count; i++)
        add_transfer(rota, rota->order[i], layout->switches);
    int longest = 0;
    for (int tile = 0; tile < mesh_tiles(mesh); tile++) {
        for (int network = 0; network < MESH_NETWORKS; network++) {
            GArray *program = layout->switches[tile].switches[network];
            add_hops(layout->hops, tile, network, program);
            roll_up(program, mesh->switch_steps);
            longest = MAX(longest, (int)program->len);
        }
    }
    return longest;
}
