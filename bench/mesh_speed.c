/* mesh_speed.c: times the mesh simulator on a pipeline that winds through every tile, beside one core that does a
 * tile's work with no network. */
#include "mesh_sim_programs.h"

#include <stdio.h>
#include <time.h>

enum { SIDE = 4, TILES = SIDE * SIDE, QUEUE_WORDS = 4, LEAST_LOOP = 60, TIMED_CYCLES = 20000000, ROUNDS = 5 };

/* A tile gets `burst` words, works, and puts as many, in `period` cycles for each. */
typedef struct {
    int burst, period;
} Load;

static double cpu_microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

/* Every instruction has an ALU operation and a load or a store, in a pattern that depends on the tile. */
static const Image *tile_image(const Bench *bench, Load load, int tile, bool has_network) {
    GString *text = g_string_assign(arena_string(bench->arena), "512>r.0");
    const int round = load.burst * load.period, length = MAX(1, LEAST_LOOP / round) * round;
    for (int i = 0; i < length; i++) {
        const int at = i % round;
        const char *transfer = at < load.burst ? "0>net.get0" : at >= round - load.burst ? "alu.out1>net.put0" : "";
        g_string_append_printf(text, ";%s>alu.in2, alu.out1>alu.%s, %s, %s, %s",
                               at && at <= load.burst ? "net.out1" : "aux.out1", (at + tile) % 3 ? "add" : "xor",
                               i == length - 3 ? "1>control.jump" : "", has_network ? transfer : "",
                               (at + tile) % 4 == 3 ? "r.0>aux.st32, alu.out1>aux.in2" : "r.0>aux.ld32");
    }
    return image_of(bench, text->str);
}

static const MeshImage *pipeline(const Bench *bench, Load load) {
    MeshImage *image = empty_mesh(bench, SIDE, SIDE, QUEUE_WORDS);
    add_port(image->inputs, 0, 0, SIDE_WEST, 0);
    Side from = SIDE_WEST;
    for (int stage = 0, tile = 0; stage < TILES; stage++) {
        const Side to = stage % SIDE == SIDE - 1 ? SIDE_SOUTH : stage / SIDE % 2 ? SIDE_WEST : SIDE_EAST;
        image->tiles[tile].image = tile_image(bench, load, stage, true);
        add_route(image, tile, 0, from, 1U << SIDE_CORE, (uint32_t)load.burst);
        add_route(image, tile, 0, SIDE_CORE, 1U << to, (uint32_t)load.burst);
        if (stage == TILES - 1)
            add_port(image->outputs, tile, 0, to, 0);
        tile = mesh_neighbour(image->mesh, tile, to);
        from = side_opposite(to);
    }
    return image;
}

static SimPortAnswer drop_word(G_GNUC_UNUSED void *context, G_GNUC_UNUSED int port, G_GNUC_UNUSED uint32_t word,
                               G_GNUC_UNUSED uint64_t cycle) {
    return SIM_PORT_DONE;
}

static double core_rate(Core *core) {
    const double start = cpu_microseconds();
    if (core_run(core, TIMED_CYCLES)->state != SIM_RUNNING)
        g_error("the core has stopped");
    return TIMED_CYCLES / (cpu_microseconds() - start);
}

static double mesh_rate(MeshSim *sim) {
    const double start = cpu_microseconds();
    const uint64_t before = mesh_sim_cycles(sim);
    while (mesh_sim_cycles(sim) < before + TIMED_CYCLES / TILES)
        if (mesh_sim_advance(sim) != MESH_RUNNING)
            g_error("the mesh has stopped");
    return (double)((mesh_sim_cycles(sim) - before) * TILES) / (cpu_microseconds() - start);
}

int main(void) {
    static const Load loads[] = {{32, 100}, {32, 20}, {32, 10}, {8, 10}, {1, 20}, {1, 10}};
    Bench bench;
    tile_bench_set_up(&bench, NULL);
    printf("| Cycles a word | Words a burst | One core | The mesh | Ratio |\n|---|---|---|---|---|\n");
    for (const Load *load = loads; load < loads + G_N_ELEMENTS(loads); load++) {
        CoreProgram *program = core_program_new(bench.arena, tile_image(&bench, *load, 0, false));
        Core *core = core_new(bench.arena, program, bench_host(&bench), (CoreOptions){0});
        const MeshHost host = {give_word, drop_word, .context = NEW(bench.arena, LoggingHost)};
        MeshSim *sim = mesh_sim_new(bench.arena, pipeline(&bench, *load), host, (MeshOptions){0});
        double alone = 0, together = 0;
        for (int round = 0; round < ROUNDS; round++) {
            const double of_core = core_rate(core), of_mesh = mesh_rate(sim);
            alone = MAX(alone, of_core);
            together = MAX(together, of_mesh);
        }
        printf("| %d | %d | %.0f | %.0f | %.2f |\n", load->period, load->burst, alone, together, together / alone);
    }
    bench_tear_down(&bench, NULL);
    return 0;
}
