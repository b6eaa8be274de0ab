/* mesh_verilog.c: the Verilog of a mesh against its simulator, on seeded random traffic. Each tile has another core.
 *
 * For test_rtl_mesh.py, `unit_mesh_verilog SEED CYCLES` writes a design into the current folder, and prints the
 * simulator's log. With an odd seed, the cores are frozen. */
#include "mesh_traffic.h"

#include "driver/verilator.h"
#include "rtl/mesh_design.h"
#include "tta/freeze.h"

#include <stdio.h>

enum { SEEDS = 40, CYCLES = 1500, WIDTH = 2, HEIGHT = 2, QUEUE_WORDS = 3, SWITCH_STEPS = 64 };

static MeshImage *random_image(const Bench *bench, guint32 seed, int width, int queue_words) {
    Arena *arena = bench->arena;
    MeshImage *image = empty_mesh(bench, width, HEIGHT, queue_words);
    Mesh *mesh = CLONE(arena, Mesh, image->mesh);
    mesh->switch_steps = SWITCH_STEPS;
    mesh->cores = NEW_ARRAY(arena, const Machine *, mesh_tiles(mesh));
    for (int tile = 0; tile < mesh_tiles(mesh); tile++)
        mesh->cores[tile] = tile % 2 ? bench->machine : tile_machine(arena, tile * 3 / 2);
    image->mesh = mesh;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    add_traffic(bench, image, random, false);
    return image;
}

static LoggingHost logging_host(Arena *arena) {
    return (LoggingHost){arena_string(arena), .past_end = SIM_PORT_NOT_YET};
}

static uint64_t words_logged(const LoggingHost *host) {
    uint64_t count = 0;
    for (const char *at = host->log->str; *at; at++)
        count += *at == '@';
    return count;
}

static MeshRun *must_verilate(Arena *arena, const MeshImage *image, LoggingHost *host) {
    Diags *diags = diags_new(arena);
    MeshRun *run = verilate_mesh(arena, diags, image, host_of(host));
    g_assert_cmpstr(diags->text->str, ==, "");
    return run;
}

/* Input runs dry again and again, and the pipeline drains each time. After a few such waits it may stay dry. */
static void run_with(Arena *arena, const MeshImage *image, MeshHost through, LoggingHost *host, int waits) {
    MeshSim *sim = mesh_sim_new(arena, image, through, (MeshOptions){.cycle_limit = CYCLES});
    while (run_mesh(sim) == MESH_WAITING && waits-- > 0)
        host->input_words += host->input_words ? 7 : 0;
}

BENCH_TEST(words_and_cycles_agree) {
    uint64_t compared = 0;
    for (guint32 seed = 0; seed < (g_test_thorough() ? 20 * SEEDS : SEEDS); seed++) {
        Arena *arena = arena_new();
        const MeshImage *image = random_image(&(Bench){arena, .machine = bench->machine}, seed, WIDTH, QUEUE_WORDS);
        g_autoptr(GRand) refusals = g_rand_new_with_seed(seed);
        LoggingHost host = logging_host(arena);
        host.input_words = seed % 2 ? 0 : 10;
        host.calls_left = seed % 3 ? 0 : 1 + seed;
        host.refusals = seed % 5 ? NULL : refusals;
        MeshRun *run = must_verilate(arena, image, &host);
        run_with(arena, image, mesh_run_host(run), &host, seed % 4 ? CYCLES : 5);
        Diags *diags = diags_new(arena);
        mesh_run_finish(run, diags);
        g_assert_cmpstr(diags->text->str, ==, "");
        g_assert_cmpuint(mesh_run_compared(run), >=, words_logged(&host));
        compared += mesh_run_compared(run);
        arena_free(arena);
    }
    g_test_message("%" PRIu64 " words compared", compared);
    g_assert_cmpuint(compared, >, 50ULL * SEEDS);
}

/* Tile 1 takes a word from its east, adds the one at address 300, and gives the sum back. */
static MeshImage *adder(const Bench *bench, const char *delay, uint8_t addend, Side exit) {
    MeshImage *image = empty_mesh(bench, WIDTH, HEIGHT, QUEUE_WORDS);
    image->mesh = random_image(bench, 0, WIDTH, QUEUE_WORDS)->mesh;
    TileImage *tile = &image->tiles[1];
    tile->image = image_of(bench, arena_printf(bench->arena,
                                               "300>aux.ld32; 0>net.get0; aux.out1>alu.in2, net.out1>alu.add,"
                                               "1>control.jump; %s alu.out1>net.put0 %s",
                                               delay, *delay ? "" : ";"));
    tile->contents = arena_copy(bench->arena, tile->image->contents, 2 * sizeof(Contents));
    tile->contents->bytes = arena_copy(bench->arena, tile->contents->bytes, tile->contents->size);
    tile->contents->bytes[300] = addend;
    add_route(image, 1, 0, SIDE_EAST, 1U << SIDE_CORE, 1);
    add_route(image, 1, 0, SIDE_CORE, 1U << exit, 1);
    add_port(image->inputs, 1, 0, SIDE_EAST, 0);
    add_port(image->outputs, 1, 0, SIDE_EAST, 0);
    return image;
}

/* Returns what is reported if the Verilog runs one image, and the simulator another. */
static const char *difference(const Bench *bench, const MeshImage *built, const MeshImage *simulated, uint32_t words) {
    LoggingHost host = logging_host(bench->arena);
    host.input_words = words;
    MeshRun *run = must_verilate(bench->arena, built, &host);
    run_with(bench->arena, simulated, mesh_run_host(run), &host, 0);
    Diags *diags = diags_new(bench->arena);
    const bool agrees = mesh_run_finish(run, diags);
    g_assert_cmpint(agrees, ==, !diags->errors);
    return agrees ? host.log->str : strstr(diags->text->str, "disagree");
}

BENCH_TEST(a_difference_is_reported) {
    const MeshImage *image = adder(bench, "", 20, SIDE_EAST);
    g_assert_cmpstr(difference(bench, image, image, 2), ==, "w0=21@6 w0=22@11 ");
    /* With one word, all that the simulator gives has drained past the want of the next. */
    for (uint32_t words = 0; words < 2; words++) {
        g_assert_cmpstr(difference(bench, adder(bench, "", 30, SIDE_EAST), image, words), ==,
                        "disagree: port 0 gives 0x0000001f in cycle 6 in the Verilog, and 0x00000015 in cycle 6 in "
                        "the simulator\n");
        g_assert_cmpstr(difference(bench, image, adder(bench, ";", 20, SIDE_EAST), words), ==,
                        "disagree: port 0 gives 0x00000015 in cycle 6 in the Verilog, and 0x00000015 in cycle 7 in "
                        "the simulator\n");
        g_assert_cmpstr(difference(bench, adder(bench, "", 20, SIDE_NORTH), image, words), ==,
                        "disagree: port 0 gives no word by then in the Verilog, and 0x00000015 in cycle 6 in the "
                        "simulator\n");
    }
}

BENCH_TEST(host_calls_cannot_stand_in_for_streams) {
    MeshImage *image = adder(bench, "", 0, SIDE_EAST);
    Image *calling = CLONE(bench->arena, Image, image_freeze(bench->arena, image->tiles[1].image));
    calling->calls_host = true;
    image->tiles[1].image = calling;
    Diags *diags = diags_new(bench->arena);
    g_assert_null(mesh_design_new(bench->arena, diags, mesh_hardware_new(bench->arena, image), NULL));
    g_assert_nonnull(strstr(diags->text->str, "tile (1, 0) needs a unit with 'receive' and 'send'"));
}

/* ---- A design for other tools ---- */

/* A bench can copy this, since it does not depend on the order of tiles. */
static SimPortAnswer receive_own_count(void *context, int tile, uint32_t *word) {
    return give_word(context, MOST_LOGGED_PORTS - 1 - tile, word);
}

static void write_design(const Bench *bench, guint32 seed, uint64_t cycles) {
    Arena *arena = bench->arena;
    MeshImage *image = random_image(bench, seed, 1 + (int)(seed % 3 > 0), 2 + (int)seed % 4);
    for (TileImage *tile = image->tiles; seed % 2 && tile < image->tiles + mesh_tiles(image->mesh); tile++)
        tile->image = tile->image ? image_freeze(arena, tile->image) : NULL;
    Diags *diags = diags_new(arena);
    const Design *design = mesh_design_new(arena, diags, mesh_hardware_new(arena, image), NULL);
    g_assert_cmpint(g_mkdir_with_parents("sim", 0700), ==, 0);
    EACH_IN(Source, file, design->files)
        g_assert_true(g_file_set_contents_full(file->path, file->text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    LoggingHost host = logging_host(arena);
    MeshHost calls = host_of(&host);
    calls.receive = receive_own_count;
    run_mesh(mesh_sim_new(arena, image, calls, (MeshOptions){.cycle_limit = cycles}));
    puts(host.log->str);
}

int main(int argc, char **argv) {
    if (argc == 3 && argv[1][0] != '-') {
        Bench bench;
        tile_bench_set_up(&bench, NULL);
        write_design(&bench, (guint32)g_ascii_strtoull(argv[1], NULL, 10), g_ascii_strtoull(argv[2], NULL, 10));
        bench_tear_down(&bench, NULL);
        return 0;
    }
    g_test_init(&argc, &argv, NULL);
    ADD_MESH_TEST(words_and_cycles_agree);
    ADD_MESH_TEST(a_difference_is_reported);
    ADD_MESH_TEST(host_calls_cannot_stand_in_for_streams);
    return g_test_run();
}
