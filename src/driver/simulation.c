/* simulation.c: joins the compiler to the simulators. */
#include "driver/simulation.h"

#include "driver/own_functions.h"
#include "driver/verilator.h"

enum {
    SLICE = 1 << 16, /* cycles or steps */
    MOST_PROFILE_STEPS = 1 << 28,
    STEPS_A_CYCLE = 4, /* more than most programs reach */
};

/* What is left of a long run, the real one does for the first time. */
static const Profile *count_profile(void *context, const Sequential *code) {
    const Simulation *simulation = context;
    const uint64_t cycles = simulation->options.max_cycles;
    SequentialSim *sim =
        sequential_sim_new(simulation->cross->compilation->arena, code, simulation->host, (SequentialOptions){0});
    sequential_sim_run(sim, cycles ? MIN(cycles * STEPS_A_CYCLE, MOST_PROFILE_STEPS) : MOST_PROFILE_STEPS);
    sim_host_rewind(simulation->host, false);
    return sequential_sim_profile(sim);
}

/* Its warnings have been given already. */
static Cross quiet_copy(const Cross *cross) {
    Cross quiet = *cross;
    Arena *arena = quiet.compilation->arena;
    quiet.compilation = compilation_new(arena, diags_new(arena), &quiet.compilation->options);
    quiet.code = NULL;
    return quiet;
}

static const Sequential *lower_again(void *context) {
    Cross quiet = quiet_copy(context);
    return cross_lower(&quiet, false);
}

static bool start_verilog(Simulation *simulation, const Image *image, CoreOptions options) {
    const Compilation *compilation = simulation->cross->compilation;
    const Hardware *hardware = hardware_as_described(compilation->arena, image);
    const weir_model *model = verilate(compilation->arena, compilation->diags, hardware);
    if (!model)
        return false;
    simulation->verilog = model_run_new(compilation->arena, model, hardware, image, simulation->host, options);
    simulation->core = model_run_follower(simulation->verilog);
    return true;
}

const Sequential *simulation_profiled(const Simulation *simulation) {
    Cross quiet = quiet_copy(simulation->cross);
    Simulation replay = *simulation;
    replay.host = sim_host_replay(quiet.compilation->arena, simulation->host);
    return cross_sequential(&quiet, &(Profiler){count_profile, &replay});
}

Simulation *simulation_new(Cross *cross, SimulationOptions options, SimHost *host) {
    Arena *arena = cross->compilation->arena;
    Simulation *simulation = CLONE(arena, Simulation, &((Simulation){cross, options, .host = host}));
    own_functions_attach(cross, host);
    const Profiler counter = {count_profile, simulation}, *profiler = options.profile ? &counter : NULL;
    if (options.sequential) {
        const Sequential *code = cross_sequential(cross, profiler);
        if (!code)
            return NULL;
        simulation->steps =
            sequential_sim_new(arena, code, host, (SequentialOptions){.step_limit = options.max_cycles});
        return simulation;
    }
    const Image *image = cross_image(cross, profiler);
    if (!image)
        return NULL;
    const CoreOptions core = {.cycle_limit = options.max_cycles, .reference = lower_again, .context = cross};
    if (options.rtl)
        return start_verilog(simulation, image, core) ? simulation : NULL;
    simulation->core = core_new(arena, core_program_new(arena, image), host, core);
    return simulation;
}

const SimOutcome *simulation_advance(Simulation *simulation) {
    const gint64 start = g_get_monotonic_time();
    const SimOutcome *outcome = simulation->verilog ? model_run_advance(simulation->verilog, SLICE)
                                : simulation->core  ? core_run(simulation->core, SLICE)
                                                    : sequential_sim_run(simulation->steps, SLICE);
    simulation->seconds += (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    return outcome;
}

const SimOutcome *simulation_finish(Simulation *simulation) {
    for (;;) {
        const SimOutcome *outcome = simulation_advance(simulation);
        if (outcome->state != SIM_RUNNING)
            return outcome;
    }
}

CoreCounts simulation_counts(const Simulation *simulation) {
    CoreCounts counts = core_counts(simulation->cross->compilation->arena, simulation->core);
    if (simulation->verilog)
        counts.cycles = model_run_cycles(simulation->verilog);
    counts.cycles -= simulation->idle_cycles;
    counts.stall_cycles -= simulation->idle_cycles;
    for (uint32_t i = 0; i < simulation->cross->image->instruction_count && simulation->idle_cycles; i++) {
        if (counts.instructions[i].stall_cycles >= simulation->idle_cycles) {
            counts.instructions[i].stall_cycles -= simulation->idle_cycles;
            break;
        }
    }
    return counts;
}

void figures_add(json_t *figures, const char *name, uint64_t count) {
    json_object_set_new(figures, name,
                        json_integer(json_integer_value(json_object_get(figures, name)) + (json_int_t)count));
}

Activity activity_of(const Machine *machine, const CoreCounts *counts) {
    Activity activity = {(double)counts->cycles, 0, (double)counts->operations};
    for (int bus = 0; bus < machine->bus_count; bus++)
        activity.moves += (double)counts->bus_moves[bus];
    return activity;
}

void simulation_figures(const Simulation *simulation, json_t *figures) {
    const Cross *cross = simulation->cross;
    if (simulation->core) {
        const CoreCounts counts = simulation_counts(simulation);
        const Activity activity = activity_of(cross->image->machine, &counts);
        figures_add(figures, "cycles", counts.cycles);
        figures_add(figures, "stall_cycles", counts.stall_cycles);
        figures_add(figures, "moves", (uint64_t)activity.moves);
        figures_add(figures, "operations", counts.operations);
        figures_add(figures, "float_operations", counts.float_operations);
        const Hardware *hardware = cross_hardware(cross);
        hardware_figures(hardware, activity, figures);
        if (simulation->options.cost_terms)
            hardware_cost_terms(hardware, activity, figures);
        const Image *image = cross->image;
        json_object_update_new(figures, json_pack("{s:I,s:i,s:I}", "instructions", (json_int_t)image->instruction_count,
                                                  "instruction_bits", image->instruction_bits, "data_bytes",
                                                  (json_int_t)image->contents[0].size));
    } else {
        const SequentialCounts counts = sequential_sim_counts(simulation->steps);
        figures_add(figures, "operations", counts.operations);
        figures_add(figures, "float_operations", counts.float_operations);
    }
    if (cross->why_one_tile)
        json_object_update_new(figures, json_pack("{s:i,s:i}", "tiles", 1, "blocked_cycles", 0));
    const double before = json_real_value(json_object_get(figures, "simulation_seconds"));
    json_object_update_new(figures, json_pack("{s:f,s:f}", "compile_seconds", cross->seconds, "simulation_seconds",
                                              before + simulation->seconds));
}
