/* mesh_link.c: feeds a mesh its input, and then padding until the last output is through.
 *
 * The padding repeats the last item, which the program has been seen to take. Zeros can keep a loop going for ever. */
#include "driver/mesh_link.h"

#include "driver/outlet.h"
#include "driver/verilator.h"
#include "rtl/mesh_cost.h"

/* Ctrl-C ends a waiting input. What has been read then gets so many advances, or about a second, to come out. */
enum { BLOCK_WORDS = 4096, DRAINING_ADVANCES = 500 };

typedef struct {
    GArray *words;      /* uint32_t */
    uint32_t *last;     /* item; zeros before the first */
    guint width, taken; /* in words */
    bool ended;
} Inlet;

/* One instance of the program. */
typedef struct {
    const Proxy *proxy;
    const weir_io *io;
    MeshTrial *trial;
    Outlet *outlet;
    Inlet *inlets;
    int starved; /* the port that last had nothing */
    int grace;   /* the advances for which an interrupt is put off */
    const char *error;
} MeshLink;

static Inlet inlet_new(Arena *arena, const Cast *cast, int port) {
    const guint width = (guint)actor_item_words(cast->of_node[((Node *)cast->plan->inputs->pdata[port])->index]);
    return (Inlet){arena_array(arena, sizeof(uint32_t)), NEW_ARRAY(arena, uint32_t, width), .width = width};
}

static size_t fetch(MeshLink *link, int port, bool wait) {
    Inlet *inlet = &link->inlets[port];
    const size_t width = inlet->width;
    const size_t asked = BLOCK_WORDS / width + 1;
    void *cells = g_array_set_size(inlet->words, (guint)(asked * width))->data;
    const size_t items = link->io->read(link->io->context, port, cells, asked, wait);
    g_array_set_size(inlet->words, (guint)(items * width));
    inlet->taken = 0;
    if (items > 0) {
        memcpy(inlet->last, (uint32_t *)cells + (items - 1) * width, width * sizeof(uint32_t));
        outlet_note_input(link->outlet, port, items);
    }
    return items;
}

static SimPortAnswer on_read(void *context, int port, uint32_t *word) {
    MeshLink *link = context;
    Inlet *inlet = &link->inlets[port];
    if (inlet->taken == inlet->words->len && !inlet->ended && fetch(link, port, false) == 0) {
        link->starved = port;
        return SIM_PORT_NOT_YET;
    }
    *word = inlet->ended ? inlet->last[inlet->taken] : g_array_index(inlet->words, uint32_t, inlet->taken);
    inlet->taken = inlet->ended ? (inlet->taken + 1) % inlet->width : inlet->taken + 1;
    return SIM_PORT_DONE;
}

static SimPortAnswer on_write(void *context, int port, uint32_t word, G_GNUC_UNUSED uint64_t cycle) {
    const MeshLink *link = context;
    outlet_take_output(link->outlet, port, word);
    return outlet_ending(link->outlet) ? SIM_PORT_ENDED : SIM_PORT_DONE;
}

static SimPortAnswer on_send(void *context, int tile, uint32_t word, G_GNUC_UNUSED uint64_t cycle) {
    const MeshLink *link = context;
    outlet_take_saying(link->outlet, tile, word);
    return outlet_ending(link->outlet) ? SIM_PORT_ENDED : SIM_PORT_DONE;
}

static void *init(const weir_program *program, void *memory, G_GNUC_UNUSED const double *parameters) {
    const Proxy *proxy = (const Proxy *)program;
    const Cross *cross = proxy->cross;
    Arena *arena = cross->compilation->arena;
    MeshLink *link = memory;
    *link = (MeshLink){proxy, .outlet = outlet_new(arena, cross->spread, proxy->options.max_rounds),
                       .inlets = NEW_ARRAY(arena, Inlet, program->input_count)};
    for (int port = 0; port < program->input_count; port++)
        link->inlets[port] = inlet_new(arena, cross->spread->cast, port);
    return link;
}

static void start(MeshLink *link) {
    const Proxy *proxy = link->proxy;
    Arena *arena = proxy->cross->compilation->arena;
    const MeshHost host = {on_read, on_write, NULL, on_send, link};
    const MeshOptions options = {proxy->options.max_cycles, proxy->options.keeps_timeline};
    const MeshImage *image = proxy->cross->spread->image;
    Diags *diags = diags_new(arena);
    MeshRun *verilog = proxy->options.rtl ? verilate_mesh(arena, diags, image, host) : NULL;
    if (proxy->options.rtl && !verilog) {
        link->error = proxy_fault(proxy, diags);
        return;
    }
    MeshSim *sim = mesh_sim_new(arena, image, verilog ? mesh_run_host(verilog) : host, options);
    link->trial = CLONE(arena, MeshTrial, &((MeshTrial){proxy->cross, sim, .verilog = verilog}));
    g_ptr_array_add(proxy->meshes, link->trial);
}

/* Once the mesh has stopped. Verilog that differs is reported in place of a fault. */
static void look_for_faults(MeshLink *link, MeshState state) {
    Diags *diags = diags_new(link->proxy->cross->compilation->arena);
    const bool agrees = !link->trial->verilog || mesh_run_finish(link->trial->verilog, diags);
    if (agrees && state == MESH_FAULT && !outlet_ending(link->outlet))
        mesh_sim_report(link->trial->sim, diags);
    if (diags->errors)
        link->error = proxy_fault(link->proxy, diags);
}

static MeshState advance(const MeshLink *link) {
    const gint64 start = g_get_monotonic_time();
    const MeshState state = mesh_sim_advance(link->trial->sim);
    link->trial->seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    link->trial->rounds = outlet_rounds(link->outlet);
    outlet_release(link->outlet);
    return state;
}

/* Returns false if the rest of the input comes in a later run. */
static bool await_input(MeshLink *link) {
    if (fetch(link, link->starved, true) > 0)
        return true;
    if (link->io->goes_on)
        return false;
    link->inlets[link->starved].ended = true;
    link->grace = DRAINING_ADVANCES;
    outlet_note_input(link->outlet, link->starved, 0);
    outlet_release(link->outlet);
    return true;
}

static weir_status run(void *instance, const weir_io *io) {
    MeshLink *link = instance;
    link->io = io;
    outlet_connect(link->outlet, io);
    if (!link->trial && !link->error)
        start(link);
    while (!outlet_ending(link->outlet) && !link->error) {
        if (io->interrupted && io->interrupted(io->context) && link->grace-- <= 0)
            return WEIR_STOPPED;
        const MeshState state = advance(link);
        if (state == MESH_WAITING && !outlet_ending(link->outlet) && !await_input(link))
            return WEIR_DRAINED;
        if (state == MESH_ENDED || state == MESH_FAULT || outlet_ending(link->outlet))
            look_for_faults(link, state);
    }
    if (link->error)
        return WEIR_FAILED;
    link->error = outlet_ending(link->outlet)->error;
    return outlet_ending(link->outlet)->status;
}

static const char *error_of(const void *instance) {
    return ((const MeshLink *)instance)->error;
}

void mesh_link_install(weir_program *program) {
    program->size = sizeof(MeshLink);
    program->init = init;
    program->run = run;
    program->error = error_of;
}

/* The energy is that of the cores. */
static void add_hardware_figures(Arena *arena, const MeshImage *image, const TileCounts *counts, json_t *figures) {
    const MeshHardware *hardware = mesh_hardware_new(arena, image);
    double joules = 0;
    for (int tile = 0; tile < mesh_tiles(image->mesh); tile++) {
        const Hardware *core = hardware->tiles[tile].core;
        joules += core ? hardware_joules(core, activity_of(core->machine, &counts[tile].core)) : 0;
    }
    cost_figures(mesh_cost(hardware, unit_costs_new(arena)), joules, figures);
}

void mesh_trial_figures(const MeshTrial *trial, json_t *figures) {
    const Cross *cross = trial->cross;
    const TileCounts *counts = mesh_sim_counts(cross->compilation->arena, trial->sim);
    figures_add(figures, "cycles", mesh_sim_cycles(trial->sim));
    for (int tile = 0; tile < mesh_tiles(cross->mesh); tile++) {
        figures_add(figures, "operations", counts[tile].core.operations);
        figures_add(figures, "float_operations", counts[tile].core.float_operations);
        figures_add(figures, "blocked_cycles", counts[tile].blocked_cycles);
    }
    if (trial->verilog)
        figures_add(figures, "compared_words", mesh_run_compared(trial->verilog));
    add_hardware_figures(cross->compilation->arena, cross->spread->image, counts, figures);
    const double before = json_real_value(json_object_get(figures, "simulation_seconds"));
    json_object_update_new(figures,
                           json_pack("{s:i,s:f,s:f}", "tiles", cross->spread->mapping.round->part_count,
                                     "compile_seconds", cross->seconds, "simulation_seconds", before + trial->seconds));
}
