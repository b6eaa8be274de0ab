/* mesh_layout.c: layouts are run on a model of the switches, cycle by cycle. Every word must reach the right cores in
 * order, round after round, in about the period that was predicted.
 *
 * By hand: `unit_mesh_layout table` prints the periods and the times of the layouts for each pattern of traffic. */
#include "switch_model.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum { SEEDS = 300 };

/* ---- Traffic ---- */

static Traffic *traffic_new(Arena *arena, int width, int height, int parts, double work) {
    const Mesh mesh = {.width = width, .height = height, .queue_words = 4, .switch_steps = 1024};
    double *cycles = NEW_ARRAY(arena, double, parts);
    for (int part = 0; part < parts; part++)
        cycles[part] = work;
    const Traffic traffic = {.mesh = CLONE(arena, Mesh, &mesh),
                             .part_count = parts,
                             .cycles = cycles,
                             .word_cycles = 1,
                             .transfer_cycles = 3,
                             .transfers = arena_array(arena, sizeof(Transfer)),
                             .ports = arena_array(arena, sizeof(TrafficPort))};
    return CLONE(arena, Traffic, &traffic);
}

static int add_port(Traffic *traffic, bool is_input, int part) {
    g_array_append_vals(traffic->ports, &(TrafficPort){is_input, part}, 1);
    return (int)traffic->ports->len - 1;
}

static GArray *add_transfer(Arena *arena, Traffic *traffic, int port) {
    const Transfer transfer = {arena_array(arena, sizeof(Burst)), port};
    g_array_append_val(traffic->transfers, transfer);
    return transfer.bursts;
}

static void add_burst(GArray *bursts, int from, TileSet to, int64_t words) {
    g_array_append_vals(bursts, &(Burst){from, to, words}, 1);
}

static void add_message(Arena *arena, Traffic *traffic, int from, int to, int64_t words) {
    add_burst(add_transfer(arena, traffic, NONE), from, only(to), words);
}

/* A new port deals to `count` parts or collects from them, `turns` times over. */
static void add_dealing(Arena *arena, Traffic *traffic, bool is_input, int first, int count, int words, int turns) {
    GArray *bursts = add_transfer(arena, traffic, add_port(traffic, is_input, NONE));
    for (int i = 0; i < count * turns; i++)
        add_burst(bursts, is_input ? NONE : first + i % count, is_input ? only(first + i % count) : 0, words);
}

static void add_random_transfer(Arena *arena, Traffic *traffic, GRand *random, int talkers) {
    const int ports = (int)traffic->ports->len;
    const bool has_port = talkers < 2 || !g_rand_int_range(random, 0, 4);
    const int port = has_port ? g_rand_int_range(random, 0, ports) : NONE;
    const bool is_input = has_port && g_array_index(traffic->ports, TrafficPort, port).is_input;
    GArray *bursts = add_transfer(arena, traffic, port);
    for (int i = g_rand_boolean(random) ? 1 : g_rand_int_range(random, 0, 5); i > 0; i--) {
        const int from = is_input ? NONE : g_rand_int_range(random, 0, talkers);
        TileSet to = 0;
        while ((!has_port || is_input) && (!to || !g_rand_int_range(random, 0, 4)))
            to |= only(g_rand_int_range(random, 0, talkers)) & ~(is_input ? 0 : only(from));
        add_burst(bursts, from, to, g_rand_int_range(random, 0, g_rand_int_range(random, 0, 5) ? 6 : 60));
    }
    const guint once = bursts->len;
    for (guint i = 0, copies = g_rand_int_range(random, 0, 6) ? 0 : 3 * once; i < copies; i++) {
        const Burst burst = g_array_index(bursts, Burst, i);
        g_array_append_val(bursts, burst);
    }
}

static Traffic *random_traffic(Arena *arena, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const int side = seed % 8 ? 5 : MAX_MESH_SIDE;
    const int width = g_rand_int_range(random, 1, side + 1), height = g_rand_int_range(random, 1, side + 1);
    const int tiles = width * height, parts = g_rand_boolean(random) ? tiles : g_rand_int_range(random, 1, tiles + 1);
    Traffic *traffic = traffic_new(arena, width, height, parts, 0);
    ((Mesh *)traffic->mesh)->queue_words = g_rand_int_range(random, 2, MOST_QUEUED + 1);
    traffic->word_cycles = g_rand_int_range(random, 1, 4);
    traffic->transfer_cycles = g_rand_int_range(random, 0, 6);
    TileSet *allowed = NEW_ARRAY(arena, TileSet, parts);
    for (int part = 0; part < parts; part++) {
        ((double *)traffic->cycles)[part] = g_rand_int_range(random, 1, 200);
        allowed[part] = only(tiles - 1 - part) | (g_rand_int(random) & (UINT64_MAX >> (MAX_TILES - tiles)));
    }
    traffic->allowed = seed % 3 ? NULL : allowed;
    int talkers = parts;
    for (int i = g_rand_int_range(random, 1, seed % 5 ? 4 : 4 * (width + height) + 1); i > 0; i--) {
        const bool is_part = talkers > 1 && !g_rand_int_range(random, 0, 4);
        add_port(traffic, g_rand_int_range(random, 0, 4), is_part ? --talkers : NONE);
    }
    for (int i = g_rand_int_range(random, 0, 2 * parts + 8); i > 0; i--)
        add_random_transfer(arena, traffic, random, talkers);
    return traffic;
}

/* ---- Checks ---- */

static void check_ports(const Traffic *traffic, const Layout *layout) {
    bool is_taken[2][MESH_NETWORKS][MAX_TILES][SIDES] = {0};
    for (int number = 0; number < (int)traffic->ports->len; number++) {
        const TrafficPort *port = &g_array_index(traffic->ports, TrafficPort, number);
        const EdgePort *edge = &layout->ports[number];
        g_assert_true((port->part != NONE) == (edge->side == SIDE_CORE));
        if (port->part == NONE)
            g_assert_cmpint(mesh_neighbour(traffic->mesh, edge->tile, edge->side), ==, NONE);
        else
            g_assert_cmpint(edge->tile, ==, layout->tiles[port->part]);
        g_assert_false(is_taken[port->is_input][edge->network][edge->tile][edge->side]);
        is_taken[port->is_input][edge->network][edge->tile][edge->side] = true;
        for (int i = 0, last = NONE; i < (int)traffic->transfers->len; i++) {
            if (g_array_index(traffic->transfers, Transfer, layout->order[i]).port != number)
                continue;
            g_assert_cmpint(layout->order[i], >, last);
            last = layout->order[i];
            g_assert_cmpint(layout->networks[last], ==, edge->network);
        }
    }
}

static void check_program(const Mesh *mesh, const GArray *steps) {
    g_assert_cmpint(steps->len, <=, mesh->switch_steps);
    for (guint i = 0, unlooped = 1; i < steps->len; i++, unlooped++) {
        const SwitchStep *step = &g_array_index(steps, SwitchStep, i);
        g_assert_true(step->words && step->to && !(step->to >> step->from & 1U));
        g_assert_true(!step->loop || (step->loop <= unlooped && step->trips >= 2));
        unlooped = step->loop ? 0 : unlooped;
    }
}

static const Layout *lay_out(Arena *arena, const Traffic *traffic, LayoutEffort effort) {
    const char *obstacle = NULL;
    const Layout *layout = mesh_lay_out(arena, traffic, effort, &obstacle);
    if (!layout)
        g_error("%s", obstacle);
    TileSet taken = 0;
    for (int part = 0; part < traffic->part_count; part++) {
        g_assert_true(only(layout->tiles[part]) & ~taken & (traffic->allowed ? traffic->allowed[part] : UINT64_MAX));
        taken |= only(layout->tiles[part]);
    }
    bool *is_ordered = NEW_ARRAY(arena, bool, traffic->transfers->len);
    for (guint i = 0; i < traffic->transfers->len; i++) {
        g_assert_false(is_ordered[layout->order[i]]);
        is_ordered[layout->order[i]] = true;
    }
    check_ports(traffic, layout);
    for (int tile = 0; tile < mesh_tiles(traffic->mesh); tile++)
        for (int network = 0; network < MESH_NETWORKS; network++)
            check_program(traffic->mesh, layout->switches[tile].switches[network]);
    return layout;
}

static void check_period(Arena *arena, const Traffic *traffic, const Layout *layout) {
    g_assert_cmpfloat_with_epsilon(run_model(arena, traffic, layout), layout->period, 0.02 * layout->period);
}

static void check_same(const Traffic *traffic, const Layout *one, const Layout *other) {
    const size_t parts = sizeof(int) * traffic->part_count, transfers = sizeof(int) * traffic->transfers->len;
    g_assert_cmpfloat(one->period, ==, other->period);
    g_assert_cmpmem(one->tiles, parts, other->tiles, parts);
    g_assert_cmpmem(one->order, transfers, other->order, transfers);
    g_assert_cmpmem(one->hops->data, one->hops->len * sizeof(Hop), other->hops->data, other->hops->len * sizeof(Hop));
}

static void test_random(void) {
    for (guint32 seed = 1; seed <= SEEDS; seed++) {
        Arena *arena = arena_new();
        g_test_message("seed %u", seed);
        const Traffic *traffic = random_traffic(arena, seed);
        const Layout *layout = lay_out(arena, traffic, LAYOUT_QUICK);
        check_period(arena, traffic, layout);
        if (seed % 4 == 0)
            check_same(traffic, layout, lay_out(arena, traffic, LAYOUT_QUICK));
        if (seed == SEEDS - 1) {
            const Layout *thorough = lay_out(arena, traffic, LAYOUT_THOROUGH);
            check_period(arena, traffic, thorough);
            g_assert_cmpfloat(thorough->period, <=, layout->period);
        }
        arena_free(arena);
    }
}

/* ---- Patterns ---- */

/* The parts are not numbered along it. */
static void add_chain(Arena *arena, Traffic *traffic) {
    const int parts = traffic->part_count;
    add_dealing(arena, traffic, true, 0, 1, 50, 1);
    for (int i = 0; i + 1 < parts; i++)
        add_message(arena, traffic, i * 7 % parts, (i + 1) * 7 % parts, 50);
    add_dealing(arena, traffic, false, (parts - 1) * 7 % parts, 1, 50, 1);
}

static void add_farm(Arena *arena, Traffic *traffic) {
    add_dealing(arena, traffic, true, 0, traffic->part_count, 640 / traffic->part_count, 1);
    add_dealing(arena, traffic, false, 0, traffic->part_count, 320 / traffic->part_count, 1);
}

static void add_halos(Arena *arena, Traffic *traffic) {
    add_farm(arena, traffic);
    for (int part = 0; part + 1 < traffic->part_count; part++) {
        add_message(arena, traffic, part, part + 1, 30);
        add_message(arena, traffic, part + 1, part, 30);
    }
}

/* Each of four stages sends to all of the next. */
static void add_stages(Arena *arena, Traffic *traffic) {
    const int width = traffic->part_count / 4;
    add_dealing(arena, traffic, true, 0, width, 96 / width * width / 2, 1);
    for (int from = 0; from < 3 * width; from++)
        for (int i = 0; i < width; i++)
            add_message(arena, traffic, from, (from / width + 1) * width + i, 96 / width);
    add_dealing(arena, traffic, false, 3 * width, width, 96 / width * width / 2, 1);
}

/* Stages of four parts, each of which sends to two of the next. */
static void add_butterflies(Arena *arena, Traffic *traffic) {
    add_dealing(arena, traffic, true, 0, 4, 64, 1);
    for (int from = 0; from + 4 < traffic->part_count; from++) {
        add_message(arena, traffic, from, from + 4, 32);
        add_message(arena, traffic, from, (from + 4) ^ (1 << from / 4 % 2), 32);
    }
    add_dealing(arena, traffic, false, traffic->part_count - 4, 4, 64, 1);
}

static void add_hypercube(Arena *arena, Traffic *traffic) {
    for (int bit = 1; bit < traffic->part_count; bit *= 2)
        for (int from = 0; from < traffic->part_count; from++)
            if ((from ^ bit) < traffic->part_count)
                add_message(arena, traffic, from, from ^ bit, 24);
}

static void add_exchange(Arena *arena, Traffic *traffic) {
    for (int from = 0; from < traffic->part_count; from++)
        for (int to = 0; to < traffic->part_count; to++)
            if (from != to)
                add_message(arena, traffic, from, to, 12);
}

static void add_scattered(Arena *arena, Traffic *traffic) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const int parts = traffic->part_count;
    for (int i = 0; i < 6 * parts; i++) {
        const int to = (i + g_rand_int_range(random, 1, parts)) % parts;
        add_message(arena, traffic, i % parts, to, g_rand_int_range(random, 1, 60));
    }
}

typedef struct {
    const char *name;
    void (*add)(Arena *arena, Traffic *traffic);
    double excess; /* the most that a quick layout on 4x4 tiles may add to the busiest part's cycles, as a share */
} Pattern;

static const Pattern PATTERNS[] = {
    {"chain", add_chain, 0.001},
    {"farm", add_farm, 0.001},
    {"halos", add_halos, 0.13},
    {"stages", add_stages, 0.05},
    {"butterflies", add_butterflies, 0.04},
    {"hypercube", add_hypercube, 0.04},
    {"exchange", add_exchange, 0.11},
    {"scattered", add_scattered, 0.02},
};

static Traffic *pattern_traffic(Arena *arena, const Pattern *pattern, int side) {
    Traffic *traffic = traffic_new(arena, side, side, side * side, 800);
    pattern->add(arena, traffic);
    return traffic;
}

/* The period if no part ever waited. */
static double busiest(Arena *arena, const Traffic *traffic, const Layout *layout) {
    const Model *model = model_new(arena, traffic, layout);
    double most = 0;
    for (const Talker *talker = model->talkers; talker < model->talkers + traffic->part_count; talker++) {
        double cycles = talker->work;
        for (guint i = 0; i < talker->duties->len; i++)
            cycles += talker->word_cycles + g_array_index(talker->duties, Duty, i).pause;
        most = fmax(most, cycles);
    }
    return most;
}

static void test_pattern(const void *data) {
    const Pattern *pattern = data;
    Arena *arena = arena_new();
    const Traffic *traffic = pattern_traffic(arena, pattern, 4);
    const Layout *layout = lay_out(arena, traffic, LAYOUT_QUICK);
    check_period(arena, traffic, layout);
    g_assert_cmpfloat(layout->period, <=, busiest(arena, traffic, layout) * (1 + pattern->excess));
    arena_free(arena);
}

static void print_table(void) {
    puts("pattern      mesh transfers  ideal |  quick  model     ms | thorough  model     ms");
    for (const Pattern *pattern = PATTERNS; pattern < PATTERNS + G_N_ELEMENTS(PATTERNS); pattern++) {
        for (int side = 4; side <= MAX_MESH_SIDE; side += 2) {
            Arena *arena = arena_new();
            const Traffic *traffic = pattern_traffic(arena, pattern, side);
            for (LayoutEffort effort = LAYOUT_QUICK; effort <= LAYOUT_THOROUGH; effort++) {
                const clock_t start = clock();
                const Layout *layout = lay_out(arena, traffic, effort);
                const double milliseconds = 1e3 * (double)(clock() - start) / CLOCKS_PER_SEC;
                if (effort == LAYOUT_QUICK)
                    printf("%-12s %dx%d %10u %6.0f", pattern->name, side, side, traffic->transfers->len,
                           busiest(arena, traffic, layout));
                printf(" | %6.0f %6.0f %6.1f", layout->period, run_model(arena, traffic, layout), milliseconds);
            }
            putchar('\n');
            arena_free(arena);
        }
    }
}

/* ---- Limits ---- */

static void test_loops(void) {
    Arena *arena = arena_new();
    Traffic *traffic = traffic_new(arena, 3, 3, 9, 10);
    ((Mesh *)traffic->mesh)->switch_steps = 24;
    add_dealing(arena, traffic, true, 0, 9, 1, 100);
    add_dealing(arena, traffic, false, 0, 9, 2, 50);
    check_period(arena, traffic, lay_out(arena, traffic, LAYOUT_QUICK));
    arena_free(arena);
}

static void test_long_burst(void) {
    Arena *arena = arena_new();
    Traffic *traffic = traffic_new(arena, 2, 1, 2, 0);
    const int64_t words = 3 * (int64_t)UINT32_MAX + 5;
    add_message(arena, traffic, 0, 1, words);
    const Layout *layout = lay_out(arena, traffic, LAYOUT_QUICK);
    const GArray *program = layout->switches[0].switches[layout->networks[0]];
    const SwitchStep *steps = (const SwitchStep *)program->data;
    g_assert_cmpint(program->len, ==, 2);
    g_assert_cmpint((int64_t)steps[0].words * steps[0].trips + steps[1].words, ==, words);
    g_assert_cmpfloat_with_epsilon(layout->period, (double)words + 3, 1);
    arena_free(arena);
}

/* While the switch serves one part, the other fills its queue and then waits. */
static void test_full_queue(void) {
    Arena *arena = arena_new();
    Traffic *traffic = traffic_new(arena, 2, 1, 2, 100);
    traffic->allowed = (const TileSet[]){1, 2};
    GArray *bursts = add_transfer(arena, traffic, add_port(traffic, false, NONE));
    for (int i = 0; i < 8; i++)
        add_burst(bursts, i % 2, 0, 30);
    const Layout *layout = lay_out(arena, traffic, LAYOUT_QUICK);
    g_assert_cmpfloat_with_epsilon(run_model(arena, traffic, layout), layout->period, 0.01);
    arena_free(arena);
}

static void check_refused(Arena *arena, const Traffic *traffic, const char *expected) {
    const char *obstacle = NULL;
    g_assert_null(mesh_lay_out(arena, traffic, LAYOUT_QUICK, &obstacle));
    g_assert_cmpstr(obstacle, ==, expected);
}

static void test_obstacles(void) {
    Arena *arena = arena_new();
    Traffic *traffic = traffic_new(arena, 2, 2, 3, 10);
    traffic->allowed = (const TileSet[]){3, 3, 2};
    check_refused(arena, traffic, "there are too few tiles that can run its parts");
    traffic = traffic_new(arena, 1, 1, 1, 10);
    for (int i = 0; i < 4 * MESH_NETWORKS; i++)
        add_dealing(arena, traffic, true, 0, 1, 1, 1);
    check_period(arena, traffic, lay_out(arena, traffic, LAYOUT_QUICK));
    ((Mesh *)traffic->mesh)->switch_steps = 3;
    check_refused(arena, traffic, "a switch needs a program of 4 steps, and has room for 3");
    add_port(traffic, true, NONE);
    check_refused(arena, traffic, "the edges of the mesh have too few ports");
    arena_free(arena);
}

int main(int count, char **arguments) {
    if (count == 2 && !strcmp(arguments[1], "table")) {
        print_table();
        return 0;
    }
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/layout/loops", test_loops);
    g_test_add_func("/layout/long-burst", test_long_burst);
    g_test_add_func("/layout/full-queue", test_full_queue);
    g_test_add_func("/layout/obstacles", test_obstacles);
    g_test_add_func("/layout/random", test_random);
    for (size_t i = 0; i < G_N_ELEMENTS(PATTERNS); i++) {
        g_autofree char *path = g_strconcat("/layout/", PATTERNS[i].name, NULL);
        g_test_add_data_func(path, &PATTERNS[i], test_pattern);
    }
    return g_test_run();
}
