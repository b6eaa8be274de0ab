/* check.c: `weir check` builds three versions of a program, runs them on one input and has them judged. */
#include "cli/machine.h"

#include "check/judge.h"
#include "check/own_check.h"
#include "driver/loaded.h"

#include <inttypes.h>

enum {
    WRITTEN_STEPS_A_CYCLE = 100, /* that --max-cycles allows a C program as written */
};

static Compilation *compilation_of(const Request *request, Version version) {
    Compilation *compilation = compilation_new(request->arena, request->diags, &request->compile);
    compilation->options.target = version_target(compilation->options.target, version);
    return compilation;
}

static const weir_program *load_on_machine(const Request *request, Compilation *compilation) {
    Cross *cross = cross_new(compilation);
    const Proxy *proxy = cross ? start_proxy(request, cross) : NULL;
    return proxy ? &proxy->program : NULL;
}

/* Returns the compilation that failed, if one did. */
static const Compilation *load_versions(const Request *request, const weir_program **programs) {
    for (Version version = 0; version < VERSION_COUNT; version++) {
        Compilation *compilation = compilation_of(request, version);
        programs[version] = version == VERSION_OPTIMISED && request->compile.machine
                                ? load_on_machine(request, compilation)
                                : compile_and_load(compilation);
        if (!programs[version] || !outputs_spare_sources(request, compilation))
            return compilation;
    }
    return NULL;
}

/* ---- C on a machine ---- */

/* An error in the program as written leaves nothing to compare with. */
static const SimOutcome *run_as_written(const Request *request, Cross *cross, SimHost *host) {
    const Sequential *code = cross_lower(cross, true);
    if (!code || !outputs_spare_sources(request, cross->compilation))
        return NULL;
    show_diagnostics(request->diags);
    const uint64_t limit = request->simulation.max_cycles * WRITTEN_STEPS_A_CYCLE;
    SequentialSim *sim = sequential_sim_new(request->arena, code, host, (SequentialOptions){.step_limit = limit});
    const SimOutcome *outcome = sequential_sim_run(sim, UINT64_MAX);
    if (!sim_report(request->diags, outcome))
        return outcome;
    puts("check failed: the program as written ends with an error");
    return NULL;
}

static int check_c(Request *request) {
    Cross *cross = open_cross(request);
    GString *output = arena_string(request->arena);
    SimHost *host = host_for(request, (SimHostOptions){.output = output, .records = true});
    OwnCheck *own = cross ? own_check_new(cross, host) : NULL;
    const SimOutcome *written = cross ? run_as_written(request, cross, host) : NULL;
    if (!written)
        return WEIR_EXIT_FAILURE;
    const size_t bytes = output->len;
    g_ptr_array_add(request->compile.c.flags, "-w"); /* the warnings have been shown */
    sim_host_rewind(host, true);
    Simulation *simulation = start_simulation(request, cross, host);
    if (!simulation)
        return WEIR_EXIT_FAILURE;
    sim_host_rewind(host, true);
    const SimOutcome *outcome = simulation_finish(simulation);
    const bool faulted = sim_report(request->diags, outcome);
    bool passed =
        !faulted && outcome->state == written->state && outcome->status == written->status && output->len == bytes;
    printf("as written: %zu bytes of output, exit status %d\n", bytes, written->status);
    if (!faulted)
        printf("on %s: %zu bytes of output, exit status %d, in %" PRIu64 " cycles\n", cross->machine->name, output->len,
               outcome->status, core_cycles(simulation->core));
    GString *report = arena_string(request->arena);
    passed &= own_check_modules(own, report);
    fputs(report->str, stdout);
    puts(passed ? "check passed" : "check failed");
    return write_simulation_stats(request, simulation) && passed ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}

/* ---- The command ---- */

static int check(Request *request) {
    if (!request->compile.load.path && request->compile.machine)
        return check_c(request);
    if (!request->compile.load.path)
        return usage_error(request->diags, "'weir check' takes a C program only for a machine, such as --target tta");
    const weir_program *programs[VERSION_COUNT];
    const Compilation *failed = load_versions(request, programs);
    if (failed)
        return failure_status(failed);
    int status = check_inputs(request, programs[VERSION_WRITTEN]);
    if (status != WEIR_EXIT_OK)
        return status;
    Recording *recordings[VERSION_COUNT];
    if (!record_programs(request, programs, VERSION_COUNT, recordings))
        return WEIR_EXIT_FAILURE;
    Verdict verdict = judge_recordings(request->arena, recordings, request->compile.target.exact);
    fputs(verdict.report, stdout);
    if (request->host.stats && !write_stats(request, json_pack("{s:f}", "snr_db", verdict.snr_db)))
        return WEIR_EXIT_FAILURE;
    return verdict.passed ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}

const Command check_command = {
    .name = "check",
    .operands = "PROGRAM...",
    .summary = "compare the optimised program with the program as written",
    .examples = "  weir check low_pass.str\n"
                "  weir check radio.str -i capture.cu8 -n 1000000 --stats figures.json\n",
    .host_options =
        (const char *const[]){"limit", "input", "in-format", "rate", "channels", "in-channels", "stats", NULL},
    .carry_out = check,
};
