/* mesh_sim_random.c: the mesh simulator against a lockstep model, on seeded random traffic. */
#include "mesh_traffic.h"

enum { SEEDS = 600, LONG_SEEDS = 6, LONG_CYCLES = 200000, SHORT_CYCLES = 1500 };

static Model *random_model(const Bench *bench, GRand *random, bool is_spoilt) {
    const int width = g_rand_int_range(random, 1, 5), height = g_rand_int_range(random, 1, 5);
    return add_traffic(bench, empty_mesh(bench, width, height, g_rand_int_range(random, 2, 6)), random, is_spoilt);
}

/* ---- Comparing ---- */

static void compare_timeline(const GArray *timeline, const GString *doings) {
    const TileSpan *spans = (const TileSpan *)timeline->data;
    g_assert_true(timeline->len > 1000 || spans[0].start == 0);
    g_assert_cmpuint(spans[timeline->len - 1].end, ==, doings->len);
    for (guint i = 0; i < timeline->len; i++) {
        g_assert_true(!i || (spans[i].start == spans[i - 1].end && spans[i].doing != spans[i - 1].doing));
        for (uint64_t cycle = spans[i].start; cycle < spans[i].end; cycle++)
            g_assert_cmpint(doings->str[cycle], ==, spans[i].doing);
    }
}

static void compare_tile(const ModelTile *tile, const TileCounts *counts) {
    for (int network = 0; network < MESH_NETWORKS; network++)
        g_assert_cmpuint(counts->switch_words[network], ==, tile->switches[network].moved);
    g_assert_cmpuint(counts->core.cycles, ==, tile->orders ? tile->doings->len : 0);
    if (!tile->orders)
        return;
    uint64_t cycles[TILE_STALLED + 1] = {0};
    for (gsize i = 0; i < tile->doings->len; i++)
        cycles[(int)tile->doings->str[i]]++;
    g_assert_cmpuint(counts->blocked_cycles, ==, cycles[TILE_BLOCKED]);
    g_assert_cmpuint(counts->core.stall_cycles, ==, cycles[TILE_BLOCKED] + cycles[TILE_STALLED]);
    for (guint i = 0; i < tile->orders->len; i++) {
        g_assert_cmpuint(counts->core.instructions[i].runs, ==, tile->runs[i]);
        if (g_array_index(tile->orders, Order, i).deed != DO_LOAD)
            g_assert_cmpuint(counts->core.instructions[i].stall_cycles, ==, tile->waits[i]);
    }
    compare_timeline(counts->timeline, tile->doings);
}

typedef enum { END_BY_HOST, END_BY_LIMIT, END_BY_FAULT, END_BY_STANDSTILL, ENDINGS } Ending;

/* The model must act in every cycle that the simulator counts, and must have a reason to stop where that does. */
static Ending follow(Model *model, uint64_t cycles, uint64_t limit) {
    while (model->cycles < cycles) {
        g_assert_cmpint(model->state, ==, MESH_RUNNING);
        model_cycle(model);
        g_assert_true(model->has_acted);
    }
    return model->state == MESH_ENDED   ? END_BY_HOST
           : model->state == MESH_FAULT ? END_BY_FAULT
           : cycles == limit            ? END_BY_LIMIT
                                        : END_BY_STANDSTILL;
}

static Ending try_seed(const Bench *shared, guint32 seed, uint64_t limit) {
    const Bench bench = {arena_new(), .machine = shared->machine};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const bool is_short = limit == SHORT_CYCLES;
    Model *model = random_model(&bench, random, is_short && seed % 3 == 0);
    LoggingHost host = {arena_string(bench.arena), .past_end = SIM_PORT_ENDED};
    host.calls_left = seed % 2 ? (uint64_t)g_rand_int_range(random, 1, (int)limit / 8) : 0;
    host.input_words = seed % 5 ? 0 : (uint32_t)g_rand_int_range(random, 1, (int)limit / 8);
    model->host = host;
    model->host.log = arena_string(bench.arena);
    host.refusals = seed % 7 ? NULL : random;
    MeshSim *sim = mesh_sim_new(bench.arena, model->image, host_of(&host), (MeshOptions){limit, true});
    MeshState state = MESH_WAITING;
    while (state == MESH_WAITING)
        state = run_mesh(sim);
    const Ending ending = follow(model, mesh_sim_cycles(sim), limit);
    g_assert_cmpstr(host.log->str, ==, model->host.log->str);
    const TileCounts *counts = mesh_sim_counts(bench.arena, sim);
    for (int tile = 0; tile < mesh_tiles(model->image->mesh); tile++)
        compare_tile(&model->tiles[tile], &counts[tile]);
    if (ending == END_BY_STANDSTILL) {
        model_cycle(model);
        g_assert_false(model->has_acted);
    } else {
        g_assert_cmpint(state, ==, ending == END_BY_HOST ? MESH_ENDED : MESH_FAULT);
    }
    arena_free(bench.arena);
    return ending;
}

BENCH_TEST(short_runs_match_lockstep) {
    int endings[ENDINGS] = {0};
    for (guint32 seed = 0; seed < (g_test_thorough() ? 20 * SEEDS : SEEDS); seed++)
        endings[try_seed(bench, seed, SHORT_CYCLES)]++;
    for (Ending ending = 0; ending < ENDINGS; ending++)
        g_assert_cmpint(endings[ending], >=, 20);
}

/* These pass several horizons and checkpoints. */
BENCH_TEST(long_runs_match_lockstep) {
    for (guint32 seed = 0; seed < (g_test_thorough() ? 20 * LONG_SEEDS : LONG_SEEDS); seed++)
        g_assert_cmpint(try_seed(bench, 5 * seed + seed / 2, LONG_CYCLES), <=, END_BY_LIMIT);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD_MESH_TEST(short_runs_match_lockstep);
    ADD_MESH_TEST(long_runs_match_lockstep);
    return g_test_run();
}
