/* mesh_sim_programs.h: meshes of small cores, and a host that writes down its calls. */
#ifndef WEIR_TESTS_MESH_SIM_PROGRAMS_H
#define WEIR_TESTS_MESH_SIM_PROGRAMS_H

#include "sim/mesh.h"
#include "sim_programs.h"

#include <inttypes.h>

static inline const Machine *tile_machine(Arena *arena, int delay_slots) {
    char description[] =
        " 'version': 1, 'instructions': 4096, 'buses': [{'name': 'b', 'count': 6}],"
        " 'register_files': [{'name': 'r', 'registers': 8, 'reads': 6, 'writes': 6},"
        "   {'name': 'flag', 'registers': 2, 'bits': 1}],"
        " 'units': ["
        "   {'name': 'alu', 'operations': ['@basic', '@shifts']},"
        "   {'name': 'aux', 'operations': ['@loads', '@stores'], 'memory': 'data'},"
        "   {'name': 'far', 'operations': ['ld32', 'st32'], 'memory': 'cached'},"
        "   {'name': 'host', 'operations': ['receive', 'send']},"
        "   {'name': 'net', 'operations': ['get0', 'put0', 'get1', 'put1']}],"
        " 'memories': [{'name': 'data', 'bytes': 4096},"
        "   {'name': 'cached', 'bytes': 256, 'cache': {'lines': 1, 'line_bytes': 16, 'miss_cycles': 5}}]}";
    const char *text = arena_printf(arena, "{\"delay_slots\": %d,%s", delay_slots, g_strdelimit(description, "'", '"'));
    return machine_parse(arena, diags_new(arena), &(Source){"tile.json", text});
}

static inline void tile_bench_set_up(Bench *bench, G_GNUC_UNUSED const void *data) {
    Arena *arena = arena_new();
    *bench = (Bench){arena, .machine = tile_machine(arena, 2)};
    g_assert_nonnull(bench->machine);
}

#define ADD_MESH_TEST(name) g_test_add("/" #name, Bench, NULL, tile_bench_set_up, name, bench_tear_down)

static inline MeshImage *empty_mesh(const Bench *bench, int width, int height, int queue_words) {
    Arena *arena = bench->arena;
    const Mesh mesh = {"test", width, height, bench->machine, .queue_words = queue_words};
    MeshImage image = {CLONE(arena, Mesh, &mesh), NEW_ARRAY(arena, TileImage, width * height),
                       arena_array(arena, sizeof(EdgePort)), arena_array(arena, sizeof(EdgePort)), 0};
    for (int tile = 0; tile < width * height; tile++)
        for (int network = 0; network < MESH_NETWORKS; network++)
            image.tiles[tile].switches[network] = arena_array(arena, sizeof(SwitchStep));
    return CLONE(arena, MeshImage, &image);
}

static inline const Image *image_of(const Bench *bench, const char *text) {
    return image_encode(bench->arena, diags_new(bench->arena), assemble(bench, text));
}

static inline void add_route(MeshImage *image, int tile, int network, Side from, unsigned to, uint32_t words) {
    g_array_append_vals(image->tiles[tile].switches[network], &(SwitchStep){from, to, .words = words}, 1);
}

static inline void add_port(GArray *ports, int tile, int network, Side side, uint64_t lead) {
    g_array_append_vals(ports, &(EdgePort){tile, network, side, lead}, 1);
}

enum { MOST_LOGGED_PORTS = 8 };

/* Port p gives the words 1000 p + 1, 1000 p + 2 and so on. Tiles receive from one count, which shows their order. */
typedef struct {
    GString *log;
    uint32_t reads[MOST_LOGGED_PORTS], receives;
    uint32_t input_words;   /* of each port; or 0 for no end */
    SimPortAnswer past_end; /* what it says then */
    uint64_t calls_left;    /* other than reads, the last of which ends the run; or 0 for no end */
    GRand *refusals;        /* if it is there, the host often has no room */
} LoggingHost;

static inline SimPortAnswer give_word(void *context, int port, uint32_t *word) {
    LoggingHost *host = context;
    if (host->input_words && host->reads[port] == host->input_words)
        return host->past_end;
    *word = 1000U * (uint32_t)port + ++host->reads[port];
    return SIM_PORT_DONE;
}

static inline SimPortAnswer count_call(LoggingHost *host) {
    if (!host->calls_left)
        return SIM_PORT_DONE;
    return --host->calls_left ? SIM_PORT_DONE : SIM_PORT_ENDED;
}

static inline SimPortAnswer log_word(LoggingHost *host, char kind, int place, uint32_t word, uint64_t cycle) {
    if (host->refusals && !g_rand_int_range(host->refusals, 0, 4))
        return SIM_PORT_NOT_YET;
    g_string_append_printf(host->log, "%c%d=%u@%" PRIu64 " ", kind, place, word, cycle);
    return count_call(host);
}

static inline SimPortAnswer log_write(void *context, int port, uint32_t word, uint64_t cycle) {
    return log_word(context, 'w', port, word, cycle);
}

static inline SimPortAnswer log_send(void *context, int tile, uint32_t word, uint64_t cycle) {
    return log_word(context, 's', tile, word, cycle);
}

static inline SimPortAnswer log_receive(void *context, int tile, uint32_t *word) {
    LoggingHost *host = context;
    *word = ++host->receives;
    g_string_append_printf(host->log, "r%d ", tile);
    return count_call(host);
}

static inline MeshHost host_of(LoggingHost *host) {
    return (MeshHost){give_word, log_write, log_receive, log_send, host};
}

static inline MeshState run_mesh(MeshSim *sim) {
    MeshState state = MESH_RUNNING;
    while (state == MESH_RUNNING)
        state = mesh_sim_advance(sim);
    return state;
}

static inline const char *mesh_report(const Bench *bench, const MeshSim *sim) {
    Diags *diags = diags_new(bench->arena);
    mesh_sim_report(sim, diags);
    return diags->text->str;
}

#endif
