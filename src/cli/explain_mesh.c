/* explain_mesh.c: `weir explain` for a mesh runs the program, and says what each tile did in the steady state.
 *
 * The simulator counts from reset, and a run is repeatable. So a second run stops where the start-up ends, and the
 * difference of the two is a whole number of steady rounds. */
#include "cli/machine.h"

#include "base/files.h"
#include "driver/mesh_link.h"
#include "report/mesh.h"

#include <inttypes.h>

/* Short rounds are measured for longer, in case their time depends on the data. */
enum { SETTLING_ROUNDS = 4, LEAST_ROUNDS = 3, USUAL_ROUNDS = 8, USUAL_CYCLES = 100000 };

typedef struct {
    const Request *request;
    Proxy *proxy;
    const GPtrArray *feeds;
    const Mapping *mapping;
} Bench;

typedef struct {
    const Recording *recording; /* NULL if it could not run */
    const MeshTrial *trial;
    MeshMoment end;
} Run;

/* `rounds` is 0 for no limit. */
static Run run_until(const Bench *bench, uint64_t outputs, int64_t rounds) {
    Arena *arena = bench->request->arena;
    Proxy *proxy = bench->proxy;
    proxy->options.max_rounds = rounds;
    const Recording *recording = record_program(arena, bench->request->diags, &proxy->program, bench->feeds, outputs);
    if (!recording)
        return (Run){0};
    const MeshTrial *trial = proxy->meshes->pdata[proxy->meshes->len - 1];
    return (Run){recording,
                 trial,
                 {mesh_sim_counts(arena, trial->sim), mesh_sim_cycles(trial->sim), recording->outputs, trial->rounds}};
}

static const char *why_unsteady(const Bench *bench, const Run *run, int64_t needed) {
    static const char *const causes[] = {[END_LIMIT] = "-n is too small for a steady state",
                                         [END_DRAINED] = "The input is too short for a steady state",
                                         [END_FAILED] = "An error stopped the run before a steady state",
                                         [END_SILENT] = "The run gave no output for seconds, and was stopped"};
    return arena_printf(bench->request->arena,
                        "%s: there were %" PRId64 " whole rounds of output, and it takes %" PRId64
                        ". The figures include the start-up, and the bottleneck is as predicted.%s",
                        causes[run->recording->ending], run->end.rounds, needed,
                        run->recording->ending == END_LIMIT ? " Without -n it runs long enough." : "");
}

/* Returns false, having reported why. */
static bool measure(const Bench *bench, Run *whole, MeshWindow *window) {
    const weir_host_options *host = &bench->request->host;
    const int64_t fill = rounds_to_fill(bench->mapping->round);
    const int64_t first = SETTLING_ROUNDS + rounds_to_settle(bench->mapping->round);
    const int64_t usual = first + MAX(USUAL_ROUNDS, (int64_t)(USUAL_CYCLES / MAX(bench->mapping->layout->period, 1)));
    *whole = host->limited ? run_until(bench, host->limit, 0) : run_until(bench, UINT64_MAX, usual);
    if (!whole->recording)
        return false;
    /* Once the input has ended or a filter has failed, the first stages work on zeros. */
    const int64_t spoilt = whole->recording->ending == END_DRAINED || whole->recording->ending == END_FAILED ? fill : 0;
    const int64_t last = whole->end.rounds - spoilt;
    if (last < first + LEAST_ROUNDS) {
        *window = (MeshWindow){.end = whole->end, why_unsteady(bench, whole, first + LEAST_ROUNDS + spoilt)};
        return true;
    }
    const Run end = !host->limited && last == usual ? *whole : run_until(bench, UINT64_MAX, last);
    bench->proxy->options.keeps_timeline = false;
    const Run start = end.recording ? run_until(bench, UINT64_MAX, first) : end;
    *window = (MeshWindow){start.end, end.end, NULL};
    return start.recording != NULL;
}

static bool show_report(const Request *request, const MeshReport *report) {
    if (!request->html)
        return fputs(mesh_report_text(report), stdout) != EOF;
    const char *page = mesh_report_page(report, request->diags);
    return page && file_write(request->diags, request->html, page, strlen(page), FILE_MODE_DATA);
}

static bool write_figures(const Request *request, const Run *whole, const MeshReport *report) {
    json_t *figures = plan_figures(whole->trial->cross->plan);
    figures_add(figures, "outputs", whole->end.outputs);
    mesh_trial_figures(whole->trial, figures);
    json_object_set_new(figures, "mesh", mesh_report_figures(report));
    return write_stats(request, figures);
}

int explain_on_mesh(const Request *request, Cross *cross) {
    if (request->dump)
        return usage_error(request->diags, "--dump prints one core's code, and this program is spread over a mesh; "
                                           "--dump-c prints the tiles' C");
    Proxy *proxy = start_proxy(request, cross);
    const int status = proxy ? check_inputs(request, &proxy->program) : WEIR_EXIT_FAILURE;
    if (status != WEIR_EXIT_OK)
        return status;
    proxy->options.keeps_timeline = request->html != NULL;
    const Bench bench = {request, proxy, open_feeds(request, &proxy->program), &cross->spread->mapping};
    Run whole;
    MeshWindow window;
    const bool measured = bench.feeds && measure(&bench, &whole, &window);
    if (!bench.feeds || !close_feeds(bench.feeds) || !measured)
        return WEIR_EXIT_FAILURE;
    if (whole.recording->error)
        g_string_append_printf(request->diags->text, "%s\n", whole.recording->error);
    const MeshReport *report = mesh_report_new(request->arena, bench.mapping, cross->spread->image, window);
    const bool shown = show_report(request, report) && (!request->host.stats || write_figures(request, &whole, report));
    return shown && !whole.recording->error ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}
