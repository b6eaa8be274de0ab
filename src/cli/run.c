/* run.c: `weir run`. A stream program gets the same host that a built executable has, wherever it runs. */
#include "cli/machine.h"

#include "driver/loaded.h"

static int run_native_stream(const Request *request) {
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    const weir_program *program = compile_and_load(compilation);
    if (!program || !outputs_spare_sources(request, compilation))
        return failure_status(compilation);
    return weir_host_run(program, &request->host);
}

static int run_native_c(const Request *request) {
    if (request->host.stats)
        return usage_error(request->diags, "a C program has figures for --stats only on a machine");
    GBytes *executable =
        c_program_build(compilation_new(request->arena, request->diags, &request->compile), NULL, NULL);
    if (request->host.threads)
        g_setenv("WEIR_THREADS", arena_printf(request->arena, "%d", request->host.threads), TRUE);
    show_diagnostics(request->diags);
    if (executable)
        become_executable(request->arena, request->diags, executable, program_arguments(request));
    return WEIR_EXIT_FAILURE;
}

static int run_stream_on_machine(const Request *request, Cross *cross) {
    const Proxy *proxy = start_proxy(request, cross);
    if (!proxy)
        return WEIR_EXIT_FAILURE;
    weir_host_options host = request->host;
    host.add_figures = proxy_figures;
    const int status = weir_host_run(&proxy->program, &host);
    /* After a profile has given every output that is wanted, the host listens no more. */
    return status == WEIR_EXIT_OK && report_faults(request, proxy) ? WEIR_EXIT_FAILURE : status;
}

static int run_on_machine(const Request *request) {
    if (request->simulation.rtl && request->simulation.sequential)
        return usage_error(request->diags, "--rtl and --sequential are two ways to run a program; choose one");
    Cross *cross = open_cross(request);
    if (cross && cross->plan)
        return run_stream_on_machine(request, cross);
    Simulation *simulation = cross ? start_simulation(request, cross, host_for(request, (SimHostOptions){0})) : NULL;
    if (!simulation)
        return WEIR_EXIT_FAILURE;
    const int status = ending_status(request, simulation_finish(simulation));
    return write_simulation_stats(request, simulation) ? status : WEIR_EXIT_FAILURE;
}

static int run(Request *request) {
    if (request->compile.machine)
        return run_on_machine(request);
    return request->compile.load.path ? run_native_stream(request) : run_native_c(request);
}

const Command run_command = {
    .name = "run",
    .operands = "PROGRAM... [-- ARGUMENT...]",
    .summary = "compile a program, or take it from the cache, and run it",
    .examples = "  weir run count.str -n 10\n"
                "  weir run low_pass.str --set cutoff=0.1 -i speech.wav -o quiet.wav\n"
                "  weir run radio.str --in-format cu8 --out-format s16 < capture > sound\n"
                "  weir run main.c crc.c -DROUNDS=8 --target tta --stats figures.json -- input.bin\n",
    .carry_out = run,
};
