/* mesh_sim_random.c: the mesh simulator against a lockstep model, on seeded random traffic. */
#include "mesh_sim_lockstep.h"

enum { SEEDS = 600, LONG_SEEDS = 6, LONG_CYCLES = 200000, SHORT_CYCLES = 1500, LEAST_ORDERS = 4 };

typedef struct {
    const Bench *bench;
    GRand *random;
    MeshImage *image;
    GArray *orders[MOST_MODEL_TILES]; /* Order */
    int most_work;                    /* between two words */
} Maker;

static int below(const Maker *maker, int limit) {
    return g_rand_int_range(maker->random, 0, limit);
}

static void add_order(Maker *maker, int tile, Deed deed, int detail) {
    const Order order = {deed, detail, below(maker, 2) ? TERM_GOT : below(maker, 50) + TERM_RECEIVED};
    g_array_append_val(maker->orders[tile], order);
}

static void add_work(Maker *maker, int tile) {
    static const Deed deeds[] = {DO_SEND, DO_SEND, DO_RECEIVE, DO_LOAD};
    for (int i = below(maker, 3) ? 0 : below(maker, maker->most_work + 1); i > 0; i--)
        add_order(maker, tile, below(maker, 12) ? DO_NOTHING : deeds[below(maker, G_N_ELEMENTS(deeds))],
                  below(maker, 2));
}

static void add_words(Maker *maker, int tile, Deed deed, int network, uint32_t words) {
    for (uint32_t i = 0; i < words; i++) {
        add_work(maker, tile);
        add_order(maker, tile, deed, network);
    }
}

/* Half of the time, a port of that network if there is one; else a core. */
static EdgePort some_end(const Maker *maker, const GArray *ports, int network) {
    const EdgePort *port = ports->len ? &g_array_index(ports, EdgePort, below(maker, (int)ports->len)) : NULL;
    if (port && port->network == network && below(maker, 2))
        return *port;
    return (EdgePort){below(maker, mesh_tiles(maker->image->mesh)), network, SIDE_CORE, 0};
}

static Side side_towards(const Mesh *mesh, int tile, int goal) {
    const int east = goal % mesh->width - tile % mesh->width;
    return east > 0 ? SIDE_EAST : east < 0 ? SIDE_WEST : goal > tile ? SIDE_SOUTH : SIDE_NORTH;
}

/* From one end to a few others, along a tree. */
static void add_transfer(Maker *maker, int network) {
    const Mesh *mesh = maker->image->mesh;
    const EdgePort source = some_end(maker, maker->image->inputs, network);
    SwitchStep steps[MOST_MODEL_TILES] = {0};
    steps[source.tile].from = source.side;
    for (int i = below(maker, 4) ? 1 : 3; i > 0; i--) {
        const EdgePort goal = some_end(maker, maker->image->outputs, network);
        for (int tile = source.tile; tile != goal.tile;) {
            const Side side = side_towards(mesh, tile, goal.tile);
            steps[tile].to |= 1U << side;
            tile = mesh_neighbour(mesh, tile, side);
            steps[tile].from = side_opposite(side);
        }
        steps[goal.tile].to |= 1U << (goal.side == steps[goal.tile].from ? SIDE_CORE : goal.side);
    }
    const bool comes_back = source.side == SIDE_CORE && steps[source.tile].to >> SIDE_CORE;
    const uint32_t words = 1 + (uint32_t)below(maker, comes_back ? mesh->queue_words : below(maker, 2) ? 2 : 12);
    if (source.side == SIDE_CORE)
        add_words(maker, source.tile, DO_PUT, network, words);
    for (int tile = 0; tile < mesh_tiles(mesh); tile++) {
        if (steps[tile].to)
            add_route(maker->image, tile, network, steps[tile].from, steps[tile].to, words);
        if (steps[tile].to >> SIDE_CORE)
            add_words(maker, tile, DO_GET, network, words);
    }
}

/* A few transfers, made several times: by a loop in the switches, and written out in the cores. */
static void add_group(Maker *maker) {
    const int tiles = mesh_tiles(maker->image->mesh), network = below(maker, MESH_NETWORKS);
    const uint32_t trips = 1 + (uint32_t)below(maker, 3);
    guint orders_before[MOST_MODEL_TILES] = {0}, steps_before[MOST_MODEL_TILES] = {0};
    for (int tile = 0; tile < tiles; tile++) {
        orders_before[tile] = maker->orders[tile]->len;
        steps_before[tile] = maker->image->tiles[tile].switches[network]->len;
    }
    for (int i = below(maker, 3); i >= 0; i--)
        add_transfer(maker, network);
    for (int tile = 0; tile < tiles && trips > 1; tile++) {
        GArray *orders = maker->orders[tile], *steps = maker->image->tiles[tile].switches[network];
        for (guint i = 0, more = (trips - 1) * (orders->len - orders_before[tile]); i < more; i++) {
            const Order order = g_array_index(orders, Order, orders_before[tile] + i);
            g_array_append_val(orders, order);
        }
        if (steps->len > steps_before[tile]) {
            g_array_index(steps, SwitchStep, steps->len - 1).loop = steps->len - steps_before[tile];
            g_array_index(steps, SwitchStep, steps->len - 1).trips = trips;
        }
    }
}

static void add_ports(Maker *maker, GArray *ports) {
    const Mesh *mesh = maker->image->mesh;
    for (Side side = 0; side < SIDE_CORE; side++) {
        const int tile = below(maker, mesh_tiles(mesh));
        if (mesh_neighbour(mesh, tile, side) == NONE)
            add_port(ports, tile, below(maker, MESH_NETWORKS), side, (uint64_t)below(maker, 7));
    }
}

static const char *text_of(Arena *arena, const GArray *orders) {
    static const char *const formats[] = {
        "",         "0>net.get%d", "alu.out1>net.put%d", "alu.out1>host.send", "0>host.receive", "%d>far.ld32",
        EXIT_MOVES, "0>aux.ld32"};
    GString *text = arena_string(arena);
    for (guint i = 0; i < orders->len; i++) {
        const Order order = g_array_index(orders, Order, i);
        const char *term = order.term == TERM_GOT        ? "net.out1"
                           : order.term == TERM_RECEIVED ? "host.out1"
                                                         : arena_printf(arena, "%d", order.term);
        g_string_append_printf(text, "%s%s>alu.in2, alu.out1>alu.add, %s,", i ? ";" : "", term,
                               i + 3 == orders->len ? "1>control.jump" : "");
        g_string_append_printf(text, formats[order.deed], order.detail * (order.deed == DO_LOAD ? 16 : 1));
    }
    return text->str;
}

/* An order that is not in the plan may stop a core, or lead to a deadlock. */
static void spoil(Maker *maker) {
    static const Deed deeds[] = {DO_EXIT, DO_FAULT, DO_GET, DO_PUT};
    GArray *orders = maker->orders[below(maker, mesh_tiles(maker->image->mesh))];
    const Order order = {deeds[below(maker, G_N_ELEMENTS(deeds))], below(maker, MESH_NETWORKS), 0};
    g_array_insert_val(orders, 1 + (guint)below(maker, (int)orders->len), order);
}

static Model *random_model(const Bench *bench, GRand *random, bool is_spoilt) {
    Arena *arena = bench->arena;
    Maker *maker = &(Maker){bench, .random = random};
    const int width = 1 + below(maker, 4), height = 1 + below(maker, 4);
    maker->image = empty_mesh(bench, width, height, 2 + below(maker, 4));
    maker->most_work = below(maker, 2) ? 3 : 40;
    for (int tile = 0; tile < width * height; tile++)
        maker->orders[tile] = g_array_set_size(arena_array(arena, sizeof(Order)), 1);
    add_ports(maker, maker->image->inputs);
    add_ports(maker, maker->image->outputs);
    for (int i = below(maker, 6); i >= 0; i--)
        add_group(maker);
    if (is_spoilt)
        spoil(maker);
    Model *model = CLONE(arena, Model, &(Model){.image = maker->image});
    for (int tile = 0; tile < width * height; tile++) {
        GArray *orders = maker->orders[tile];
        if (orders->len == 1)
            continue;
        g_array_set_size(orders, MAX(orders->len, LEAST_ORDERS));
        maker->image->tiles[tile].image = image_of(bench, text_of(arena, orders));
        model->tiles[tile] = (ModelTile){orders, .cached_line = NONE, .doings = arena_string(arena),
                                         .runs = NEW_ARRAY(arena, uint64_t, orders->len),
                                         .waits = NEW_ARRAY(arena, uint64_t, orders->len)};
    }
    return model;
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
