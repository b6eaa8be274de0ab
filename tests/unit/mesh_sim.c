/* mesh_sim.c: the mesh simulator on programs of a few moves: timing, waits for the host, faults and deadlocks. */
#include "mesh_sim_programs.h"

enum { TO_CORE = 1 << SIDE_CORE, TO_EAST = 1 << SIDE_EAST, TO_WEST = 1 << SIDE_WEST };

#define SPIN ";1>control.jump;;"
#define ECHO ";0>net.get0, 1>control.jump; net.out1>net.put0;"

typedef struct {
    LoggingHost host;
    MeshSim *sim;
} Trial;

static Trial *start(const Bench *bench, const MeshImage *image, uint64_t cycle_limit) {
    Trial *trial = NEW(bench->arena, Trial);
    trial->host.log = arena_string(bench->arena);
    trial->sim = mesh_sim_new(bench->arena, image, host_of(&trial->host), (MeshOptions){.cycle_limit = cycle_limit});
    return trial;
}

static Trial *expect_end(const Bench *bench, const MeshImage *image, const char *log, uint64_t cycles) {
    Trial *trial = start(bench, image, 0);
    g_assert_cmpint(run_mesh(trial->sim), ==, MESH_ENDED);
    g_assert_cmpstr(trial->host.log->str, ==, log);
    g_assert_cmpuint(mesh_sim_cycles(trial->sim), ==, cycles);
    return trial;
}

static Trial *expect_fault(const Bench *bench, const MeshImage *image, uint64_t cycle_limit, const char *report) {
    Trial *trial = start(bench, image, cycle_limit);
    g_assert_cmpint(run_mesh(trial->sim), ==, MESH_FAULT);
    const char *made = mesh_report(bench, trial->sim);
    g_assert_cmpstr(made, ==, report);
    return trial;
}

/* The first two tiles of a row run these, and network 0 leads from the first to the second. */
static MeshImage *pair(const Bench *bench, int width, const char *west, const char *east) {
    MeshImage *image = empty_mesh(bench, width, 1, 2);
    image->tiles[0].image = image_of(bench, west);
    image->tiles[1].image = image_of(bench, east);
    add_route(image, 0, 0, SIDE_CORE, TO_EAST, 1);
    add_route(image, 1, 0, SIDE_WEST, TO_CORE, 1);
    return image;
}

BENCH_TEST(a_hop_takes_a_cycle) {
    const MeshImage *image = pair(bench, 2, "42>net.put0;" EXIT_MOVES, "0>net.get0; net.out1>host.send;" EXIT_MOVES);
    const TileCounts *counts = mesh_sim_counts(bench->arena, expect_end(bench, image, "s1=42@4 ", 6)->sim);
    g_assert_true(counts[0].core.cycles == 2 && counts[0].blocked_cycles == 0);
    g_assert_true(counts[1].core.cycles == 6 && counts[1].blocked_cycles == 3);
}

BENCH_TEST(tiles_share_an_image_but_not_its_data) {
    MeshImage *image = empty_mesh(bench, 2, 1, 2);
    image->tiles[0].image = image->tiles[1].image = image_of(bench, "512>aux.ld32; aux.out1>host.send;" EXIT_MOVES);
    Contents *contents = image->tiles[1].contents = empty_code(bench)->contents;
    contents->bytes[512] = 9;
    expect_end(bench, image, "s0=0@1 s1=9@1 ", 3);
    contents->size = 5000;
    expect_fault(bench, image, 0,
                 "weir: error: the program's data takes 5000 bytes, and the memory 'data' has 4096\n"
                 "weir: note: this was on tile (1, 0)\n");
}

static MeshImage *echoing_row(const Bench *bench) {
    MeshImage *image = empty_mesh(bench, 3, 1, 2);
    for (int tile = 0; tile < 3; tile++) {
        image->tiles[tile].image = tile ? image->tiles[0].image : image_of(bench, ECHO);
        add_route(image, tile, 0, SIDE_WEST, TO_CORE, 1);
        add_route(image, tile, 0, SIDE_CORE, TO_EAST, 1);
    }
    add_port(image->inputs, 0, 0, SIDE_WEST, 2);
    add_port(image->outputs, 2, 0, SIDE_EAST, 2);
    return image;
}

/* It is long enough for checkpoints to be made while the mesh waits. */
BENCH_TEST(time_stands_still_for_input_and_the_mesh_drains) {
    enum { WORDS = 50000, CHUNK = 7 };
    const MeshImage *image = echoing_row(bench);
    Trial *whole = start(bench, image, 0), *fed = start(bench, image, 0);
    whole->host.calls_left = fed->host.calls_left = WORDS;
    g_assert_cmpint(run_mesh(whole->sim), ==, MESH_ENDED);
    fed->host.past_end = SIM_PORT_NOT_YET;
    for (fed->host.input_words = CHUNK; run_mesh(fed->sim) == MESH_WAITING; fed->host.input_words += CHUNK)
        g_assert_cmpuint(WORDS - fed->host.calls_left, ==, fed->host.input_words);
    g_assert_true(g_string_equal(fed->host.log, whole->host.log));
    g_assert_cmpuint(mesh_sim_cycles(fed->sim), ==, mesh_sim_cycles(whole->sim));
    g_assert_cmpuint(mesh_sim_counts(bench->arena, fed->sim)[2].blocked_cycles, ==,
                     mesh_sim_counts(bench->arena, whole->sim)[2].blocked_cycles);
}

static SimPortAnswer receive_if_allowed(void *context, int tile, uint32_t *word) {
    const LoggingHost *host = context;
    return host->receives < host->input_words ? log_receive(context, tile, word) : SIM_PORT_NOT_YET;
}

BENCH_TEST(time_stands_still_for_a_receive) {
    const MeshImage *image = pair(bench, 2, ";0>host.receive, 1>control.jump; host.out1>net.put0;",
                                  ";0>net.get0, 1>control.jump; net.out1>host.send;");
    LoggingHost host = {.log = arena_string(bench->arena)};
    MeshSim *sim =
        mesh_sim_new(bench->arena, image, (MeshHost){.receive = receive_if_allowed, .send = log_send, .context = &host},
                     (MeshOptions){0});
    for (; host.input_words < 3; host.input_words++)
        g_assert_cmpint(run_mesh(sim), ==, MESH_WAITING);
    g_assert_cmpstr(host.log->str, ==, "r0 s1=1@6 r0 s1=2@9 ");
}

BENCH_TEST(the_earliest_fault_is_reported) {
    const MeshImage *image = pair(bench, 2, ";1>host.send;;2>host.send;stop", ";;0>aux.ld32;");
    const Trial *trial = expect_fault(bench, image, 0,
                                      "weir: error: test.c:2: a load of 4 bytes at 0x0, through a null pointer\n"
                                      "weir: note: this was on tile (1, 0)\n");
    g_assert_cmpstr(trial->host.log->str, ==, "s0=1@1 ");
    g_assert_cmpuint(mesh_sim_cycles(trial->sim), ==, 3);
}

BENCH_TEST(the_cycle_limit_is_a_fault) {
    expect_fault(bench, pair(bench, 2, SPIN, SPIN), 1000,
                 "weir: error: the program is still running after 1000 cycles\n");
}

/* Each of the pair wants the other's word first. */
static MeshImage *stubborn_pair(const Bench *bench) {
    MeshImage *image = pair(bench, 3, ";0>net.get1; 1>net.put0", ";;0>net.get0; 2>net.put1");
    add_route(image, 1, 1, SIDE_CORE, TO_WEST, 1);
    add_route(image, 0, 1, SIDE_EAST, TO_CORE, 1);
    return image;
}

#define STUBBORN_WAITS                                                                                                 \
    "weir: note: the core of tile (0, 0), at test.c:1, waits for a word from switch 1 of tile (0, 0)\n"                \
    "weir: note: switch 1 of tile (0, 0), at step 0, waits for a word from switch 1 of tile (1, 0)\n"                  \
    "weir: note: switch 1 of tile (1, 0), at step 0, waits for a word from the core of tile (1, 0)\n"                  \
    "weir: note: the core of tile (1, 0), at test.c:2, waits for a word from switch 0 of tile (1, 0)\n"                \
    "weir: note: switch 0 of tile (1, 0), at step 0, waits for a word from switch 0 of tile (0, 0)\n"                  \
    "weir: note: switch 0 of tile (0, 0), at step 0, waits for a word from the core of tile (0, 0)\n"

BENCH_TEST(a_deadlock_says_who_waits_for_whom) {
    MeshImage *image = stubborn_pair(bench);
    image->tiles[2].image = image_of(bench, ECHO);
    expect_fault(bench, image, 0,
                 "weir: error: the mesh is deadlocked after 2 cycles\n" STUBBORN_WAITS
                 "weir: note: 1 more core waits too\n");
}

BENCH_TEST(a_busy_tile_does_not_hide_a_deadlock) {
    MeshImage *image = stubborn_pair(bench);
    image->tiles[2].image = image_of(bench, SPIN);
    const Trial *trial = start(bench, image, 1000000);
    g_assert_cmpint(run_mesh(trial->sim), ==, MESH_FAULT);
    const char *report = mesh_report(bench, trial->sim);
    g_assert_true(g_str_has_suffix(report, STUBBORN_WAITS));
}

BENCH_TEST(a_deadlock_names_what_will_never_act) {
    expect_fault(bench, pair(bench, 2, ";1>net.put0, 1>control.jump;;", EXIT_MOVES), 0,
                 "weir: error: the mesh is deadlocked after 19 cycles\n"
                 "weir: note: the core of tile (0, 0), at test.c:1, waits to give a word to switch 0 of tile (0, 0)\n"
                 "weir: note: switch 0 of tile (0, 0), at step 0, waits to give a word to switch 0 of tile (1, 0)\n"
                 "weir: note: switch 0 of tile (1, 0), at step 0, waits to give a word to the core of tile (1, 0), "
                 "which has stopped\n");
    expect_fault(bench, pair(bench, 2, ";0>net.get1", EXIT_MOVES), 0,
                 "weir: error: the mesh is deadlocked after 1 cycle\n"
                 "weir: note: the core of tile (0, 0), at test.c:1, waits for a word from switch 1 of tile (0, 0), "
                 "which has no program\n");
    MeshImage *image = empty_mesh(bench, 1, 1, 2);
    add_route(image, 0, 0, SIDE_NORTH, TO_EAST, 1);
    expect_fault(bench, image, 0,
                 "weir: error: the mesh is deadlocked after 0 cycles\n"
                 "weir: note: switch 0 of tile (0, 0), at step 0, waits for a word from the north edge, which has no "
                 "port\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD_MESH_TEST(a_hop_takes_a_cycle);
    ADD_MESH_TEST(tiles_share_an_image_but_not_its_data);
    ADD_MESH_TEST(time_stands_still_for_input_and_the_mesh_drains);
    ADD_MESH_TEST(time_stands_still_for_a_receive);
    ADD_MESH_TEST(the_earliest_fault_is_reported);
    ADD_MESH_TEST(the_cycle_limit_is_a_fault);
    ADD_MESH_TEST(a_deadlock_says_who_waits_for_whom);
    ADD_MESH_TEST(a_busy_tile_does_not_hide_a_deadlock);
    ADD_MESH_TEST(a_deadlock_names_what_will_never_act);
    return g_test_run();
}
