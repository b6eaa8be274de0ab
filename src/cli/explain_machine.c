/* explain_machine.c: `weir explain` for a machine runs the program, and says where the cycles went. */
#include "cli/machine.h"

#include "base/files.h"
#include "code/generated.h"
#include "mine/mine.h"
#include "report/explain.h"
#include "report/usage.h"

#include <inttypes.h>

typedef struct {
    const Simulation *simulation; /* NULL if there was no run */
    const char *ending;
    uint64_t outputs;
    int status;
} Trial;

static int dump_code(const Request *request, Cross *cross) {
    const Sequential *code = cross_sequential(cross, NULL);
    if (!code)
        return WEIR_EXIT_FAILURE;
    GString *text = arena_string(request->arena);
    code_print(text, code);
    fputs(text->str, stdout);
    return WEIR_EXIT_OK;
}

/* The cycle limit is how a program that never ends is explained. */
static Trial try_c(const Request *request, Cross *cross) {
    Simulation *simulation =
        start_simulation(request, cross, host_for(request, (SimHostOptions){.output = arena_string(request->arena)}));
    if (!simulation)
        return (Trial){.status = WEIR_EXIT_FAILURE};
    const SimOutcome *outcome = simulation_finish(simulation);
    if (outcome->state == SIM_LIMIT)
        return (Trial){simulation, "stopped by --max-cycles", 0, WEIR_EXIT_OK};
    if (sim_report(request->diags, outcome))
        return (Trial){simulation, "stopped by an error", 0, WEIR_EXIT_FAILURE};
    const char *ending = outcome->state == SIM_EXITED ? arena_printf(request->arena, "exit status %d", outcome->status)
                                                      : "to the end of its input";
    return (Trial){simulation, ending, 0, WEIR_EXIT_OK};
}

static Trial try_stream(const Request *request, Cross *cross) {
    const Proxy *proxy = start_proxy(request, cross);
    const weir_program *program = proxy ? &proxy->program : NULL;
    const int status = program ? check_inputs(request, program) : WEIR_EXIT_FAILURE;
    Recording *recording;
    if (status != WEIR_EXIT_OK || !record_programs(request, &program, 1, &recording))
        return (Trial){.status = status != WEIR_EXIT_OK ? status : WEIR_EXIT_FAILURE};
    if (recording->error)
        g_string_append_printf(request->diags->text, "%s\n", recording->error);
    const Simulation *simulation = proxy->simulations->len ? proxy->simulations->pdata[0] : NULL;
    GString *ending = arena_string(request->arena);
    g_string_printf(ending, "%" PRIu64 " outputs", recording->outputs);
    if (simulation && recording->outputs)
        g_string_append_printf(ending, ", at %.1f cycles each",
                               (double)simulation_counts(simulation).cycles / (double)recording->outputs);
    return (Trial){simulation, ending->str, recording->outputs, recording->error ? WEIR_EXIT_FAILURE : WEIR_EXIT_OK};
}

static bool write_figures(const Request *request, const Cross *cross, const Trial *trial) {
    json_t *figures = cross->plan ? plan_figures(cross->plan) : json_object();
    json_object_set_new(figures, "outputs", json_integer((json_int_t)trial->outputs));
    simulation_figures(trial->simulation, figures);
    return write_stats(request, figures);
}

static GPtrArray *best_patterns(Arena *arena, const Simulation *simulation) {
    GPtrArray *programs = arena_list(arena);
    const Sequential *code = simulation_profiled(simulation);
    if (code)
        g_ptr_array_add(programs, (void *)code);
    return mine_patterns(arena, programs,
                         (MiningOptions){.count = 8, .most_size = 4, .most_inputs = 4, .most_outputs = 2});
}

static bool show_usage(const Request *request, const Cross *cross, const Trial *trial) {
    Arena *arena = request->arena;
    Usage *usage = usage_measure(arena, cross->image, simulation_counts(trial->simulation), CORE_SOURCE_NAME);
    usage->patterns = best_patterns(arena, trial->simulation);
    usage->hardware = cross_hardware(cross);
    const char *name = cross->plan ? cross->plan->program->top->name : request->compile.c.sources->pdata[0];
    const char *plan = cross->plan ? explain_text(arena, cross->plan) : NULL;
    Heading heading = {name, cross->machine->name, .ending = trial->ending};
    if (cross->why_one_tile)
        heading.notice =
            arena_printf(arena, "On %s it all runs on one tile, since %s.", cross->mesh->name, cross->why_one_tile);
    if (!request->html) {
        /* The plan may be long, so the notice is also above it. */
        if (heading.notice)
            printf("%s\n\n", heading.notice);
        printf("%s%s%s", plan ? plan : "", plan ? "\n" : "", usage_text(usage, heading));
        return true;
    }
    const char *page = usage_page(usage, heading, plan);
    return compilation_spares(cross->compilation, request->html) &&
           file_write(request->diags, request->html, page, strlen(page), FILE_MODE_DATA);
}

int explain_on_machine(const Request *request, Cross *cross) {
    if (request->dump)
        return dump_code(request, cross);
    Request recording = *request;
    recording.simulation.records = true;
    const Trial trial = cross->plan ? try_stream(&recording, cross) : try_c(&recording, cross);
    if (!trial.simulation)
        return trial.status;
    return show_usage(request, cross, &trial) && (!request->host.stats || write_figures(request, cross, &trial))
               ? trial.status
               : WEIR_EXIT_FAILURE;
}
