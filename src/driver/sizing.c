/* sizing.c: finds the memory in which a program runs as it does in all of its machine's. */
#include "driver/sizing.h"

#include "driver/simulation.h"

enum { TRIAL_CYCLES = 100000000 };

/* What a want of memory would change. The output itself may hold addresses. */
typedef struct {
    SimState state;
    int status;
    uint32_t heap_end;
} Trial;

static SimPortAnswer give_nothing(G_GNUC_UNUSED void *context, G_GNUC_UNUSED int channel, uint32_t *item) {
    *item = 0;
    return SIM_PORT_ENDED;
}

static SimPortAnswer take_all(G_GNUC_UNUSED void *context, G_GNUC_UNUSED int channel, G_GNUC_UNUSED uint32_t item) {
    return SIM_PORT_DONE;
}

static Trial try_image(const Cross *cross, const Image *image) {
    Arena *arena = arena_new();
    Cross tried = *cross;
    tried.compilation = compilation_new(arena, diags_new(arena), &cross->compilation->options);
    tried.image = image;
    const SimHostOptions options = {.arguments = (const char *[]){"", NULL},
                                    .output = arena_string(arena),
                                    .streams = {give_nothing, take_all, NULL},
                                    .is_sealed = true};
    Simulation *simulation =
        simulation_new(&tried, (SimulationOptions){.max_cycles = TRIAL_CYCLES}, sim_host_new(arena, options));
    const SimOutcome *outcome = simulation_finish(simulation);
    Trial trial = {outcome->state, outcome->status, core_heap_end(simulation->core)};
    arena_free(arena);
    return trial;
}

/* A run that is cut short may be at another point, since addresses change what a cache holds. */
static bool is_alike(Trial a, Trial b, const Machine *machine) {
    return a.state == b.state && a.status == b.status &&
           ((a.state == SIM_LIMIT && machine_has_cache(machine)) || a.heap_end == b.heap_end);
}

const Hardware *cross_hardware(const Cross *cross) {
    const Compilation *compilation = cross->compilation;
    const int64_t bytes = cross->plan ? 0 : compilation->options.target.memory_budget;
    return hardware_new(compilation->arena, compilation->diags, cross->image, (uint32_t)bytes);
}

const Hardware *cross_tried_hardware(const Cross *cross) {
    const Compilation *compilation = cross->compilation;
    const Machine *machine = cross->image->machine;
    const Hardware *hardware = cross_hardware(cross);
    if (cross->plan || !cross->image->uses_free_memory || hardware->memory_bytes[0] == machine->memories->bytes)
        return hardware;
    const Trial whole = try_image(cross, cross->image);
    /* No memory is enough for a program that faults in the whole. */
    while (whole.state != SIM_FAULT && hardware->memory_bytes[0] < machine->memories->bytes &&
           !is_alike(try_image(cross, hardware->image), whole, machine)) {
        const uint64_t more = hardware_data_bytes((uint64_t)hardware->memory_bytes[0] * 5 / 4);
        hardware = hardware_new(compilation->arena, compilation->diags, cross->image,
                                (uint32_t)MIN(more, machine->memories->bytes));
    }
    return hardware;
}
