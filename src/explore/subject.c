/* subject.c: C is checked by replaying its host calls, and StreamIt by the judge of `weir check`. */
#include "explore/subject.h"

#include "check/spool.h"
#include "driver/loaded.h"
#include "driver/own_functions.h"
#include "driver/spread.h"
#include "machine/edit.h"
#include "rtl/hardware.h"

enum { SLICE_STEPS = 1 << 20, LEAST_FREE_BYTES = 512 };

static Compilation *quiet_compilation(Arena *arena, const Subject *subject) {
    return compilation_new(arena, diags_new(arena), &subject->options.compile);
}

static Cross *retarget(Arena *arena, const Subject *subject, const Machine *machine) {
    Compilation *compilation = quiet_compilation(arena, subject);
    EACH_IN(Cross, model, subject->models) {
        Cross *cross = cross_retarget(model, compilation, machine);
        if (cross)
            return cross;
    }
    return NULL;
}

bool subject_is_ready(const Subject *subject, const Machine *machine) {
    Arena *arena = arena_new();
    const bool is_ready = retarget(arena, subject, machine) != NULL;
    arena_free(arena);
    return is_ready;
}

bool subject_get_ready(Subject *subject, const Machine *machine) {
    if (subject_is_ready(subject, machine))
        return true;
    const char *text;
    const Machine *lasting = machine_reread(subject->arena, machine, &text);
    Cross *model = lasting ? cross_model(quiet_compilation(subject->arena, subject), lasting) : NULL;
    if (model)
        g_ptr_array_add(subject->models, model);
    return model != NULL;
}

/* ---- As written ---- */

static bool record_c(Subject *subject, Diags *diags, double seconds) {
    Arena *arena = subject->arena;
    Cross written = *(Cross *)subject->models->pdata[0];
    written.compilation = quiet_compilation(arena, subject);
    const Sequential *code = cross_lower(&written, true);
    if (!code) {
        g_string_append(diags->text, written.compilation->diags->text->str);
        diags->errors++;
        return false;
    }
    subject->host = sim_host_new(
        arena,
        (SimHostOptions){.arguments = subject->options.arguments, .output = arena_string(arena), .records = true});
    own_functions_serve(own_functions_new(arena, own_function_options(&written, OWN_AS_WRITTEN)), subject->host);
    SequentialSim *sim = sequential_sim_new(arena, code, subject->host, (SequentialOptions){0});
    const double deadline = (double)g_get_monotonic_time() + seconds * G_USEC_PER_SEC;
    do
        subject->ending = *sequential_sim_run(sim, SLICE_STEPS);
    while (subject->ending.state == SIM_RUNNING && (double)g_get_monotonic_time() < deadline);
    if (subject->ending.state != SIM_RUNNING)
        return !sim_report(diags, &subject->ending);
    diag_error(diags, (Loc){0}, "'%s' has not ended after %g s of simulation; give it less work, or a larger --budget",
               subject->name, seconds);
    return false;
}

static bool open_feeds(Subject *subject, Diags *diags, const weir_program *program) {
    subject->feeds = arena_list(subject->arena);
    if (subject->options.host.input && (program->input_count == 0 || program->inputs[0].role != WEIR_PORT_TOP)) {
        diag_error(diags, (Loc){0}, "%s takes no input, so -i has no use", program->name);
        subject->compilation->misused = true;
        return false;
    }
    for (int i = 0; i < program->input_count; i++) {
        Feed *feed = feed_open(subject->arena, diags, &program->inputs[i], &subject->options.host);
        if (!feed)
            return false;
        g_ptr_array_add(subject->feeds, feed);
    }
    return true;
}

static bool record_stream(Subject *subject, Diags *diags) {
    Arena *arena = subject->arena;
    const weir_program *programs[VERSION_OPTIMISED];
    for (Version version = 0; version < VERSION_OPTIMISED; version++) {
        Compilation *compilation = compilation_new(arena, diags, &subject->options.compile);
        compilation->options.target = version_target(compilation->options.target, version);
        if (!(programs[version] = compile_and_load(compilation)))
            return false;
    }
    bool good = open_feeds(subject, diags, programs[VERSION_REFERENCE]);
    for (Version version = 0; version < VERSION_OPTIMISED && good; version++)
        good = (subject->recordings[version] = record_program(arena, diags, programs[version], subject->feeds,
                                                              subject->options.host.limit)) != NULL;
    EACH_IN(Feed, feed, subject->feeds)
        good = feed_seal(feed) && good;
    const Recording *written = subject->recordings[VERSION_WRITTEN];
    if (good && written->ending == END_FAILED)
        g_string_append_printf(diags->text, "%s\n", written->error);
    if (good && written->ending == END_SILENT)
        diag_error(diags, (Loc){0},
                   "'%s' goes on without output after %" G_GUINT64_FORMAT " outputs; give -n at most that many",
                   subject->name, written->outputs);
    return good && written->ending != END_FAILED && written->ending != END_SILENT;
}

Subject *subject_open(Arena *arena, Diags *diags, const SubjectOptions *options, const Machine *machine, double seconds,
                      bool *misused) {
    const char *path = options->compile.load.path ? options->compile.load.path : options->compile.c.sources->pdata[0];
    Subject *subject = NEW(arena, Subject);
    *subject = (Subject){arena, *options, arena_adopt(arena, g_filename_display_name(path), g_free),
                         compilation_new(arena, diags, &options->compile), .models = arena_list(arena)};
    const gint64 start = g_get_monotonic_time();
    Cross *model = machine ? cross_model(subject->compilation, machine) : NULL;
    subject->front_end_seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (model)
        g_ptr_array_add(subject->models, model);
    const bool opened = (model || !machine) && (options->compile.load.path ? record_stream(subject, diags)
                                                                           : record_c(subject, diags, seconds));
    *misused = subject->compilation->misused;
    return opened ? subject : NULL;
}

/* ---- On a machine ---- */

static bool ends_alike(const Subject *subject, const SimOutcome *outcome) {
    return outcome->state == subject->ending.state && outcome->status == subject->ending.status;
}

static SubjectRun run_c(const Subject *subject, Cross *cross, SimulationOptions options) {
    Diags *diags = cross->compilation->diags;
    sim_host_rewind(subject->host, true);
    Simulation *simulation = simulation_new(cross, options, subject->host);
    if (!simulation)
        return (SubjectRun){RUN_FAILED, diags->text->str, .simulation = NULL};
    if (options.sequential)
        return (SubjectRun){RUN_RIGHT, NULL, .simulation = simulation};
    sim_host_rewind(subject->host, true);
    const SimOutcome *outcome = simulation_finish(simulation);
    if (!sim_report(diags, outcome) && !ends_alike(subject, outcome))
        diag_error(diags, (Loc){0}, "the program does not end as it does when it is run as written");
    return (SubjectRun){outcome->state == SIM_LIMIT ? RUN_FAILED
                        : diags->errors             ? RUN_WRONG
                                                    : RUN_RIGHT,
                        diags->text->str, .simulation = simulation};
}

static bool unshare_files(const Subject *subject, Diags *diags) {
    bool unshared = true;
    EACH_IN(Feed, feed, subject->feeds)
        unshared &= feed_unshare(feed);
    for (Version version = 0; version < VERSION_OPTIMISED; version++)
        EACH_IN(Track, track, subject->recordings[version]->tracks)
            unshared &= spool_unshare(track->samples) && spool_rewind(diags, track->samples);
    return unshared;
}

static SubjectRun run_stream(const Subject *subject, Cross *cross, SimulationOptions options) {
    Arena *arena = cross->compilation->arena;
    Diags *diags = cross->compilation->diags;
    if (!unshare_files(subject, diags))
        return (SubjectRun){RUN_FAILED, "weir: error: cannot open a temporary file again through /proc\n",
                            .simulation = NULL};
    const Proxy *proxy = proxy_new(cross, options);
    Recording *recordings[VERSION_COUNT] = {
        [VERSION_WRITTEN] = subject->recordings[VERSION_WRITTEN],
        [VERSION_REFERENCE] = subject->recordings[VERSION_REFERENCE],
        [VERSION_OPTIMISED] =
            proxy ? record_program(arena, diags, &proxy->program, subject->feeds, subject->options.host.limit) : NULL};
    const Recording *recording = recordings[VERSION_OPTIMISED];
    if (!recording || !(proxy->simulations->len || proxy->meshes->len))
        return (SubjectRun){RUN_FAILED, recording && recording->error ? recording->error : diags->text->str,
                            .simulation = NULL};
    const Verdict verdict = judge_recordings(arena, recordings, subject->options.compile.target.exact);
    const Simulation *simulation = cross->spread ? NULL : proxy->simulations->pdata[0];
    const MeshTrial *mesh = cross->spread ? proxy->meshes->pdata[0] : NULL;
    const bool gave_up = recording->ending == END_SILENT ||
                         (simulation && simulation->core && core_cycles(simulation->core) == options.max_cycles) ||
                         (mesh && options.max_cycles && mesh_sim_cycles(mesh->sim) >= options.max_cycles);
    return (SubjectRun){verdict.passed ? RUN_RIGHT
                        : gave_up      ? RUN_FAILED
                                       : RUN_WRONG,
                        verdict.report, simulation, mesh};
}

SubjectRun subject_run_on_mesh(const Subject *subject, const Mesh *mesh, SimulationOptions options) {
    Compilation *compilation = quiet_compilation(subject->arena, subject);
    compilation->options.machine = compilation->options.machine ? compilation->options.machine : USUAL_MESH;
    compilation->options.target.memory_budget = 0; /* the tiles have it already */
    Cross *cross = cross_for_mesh(compilation, mesh);
    if (cross && cross->spread)
        return run_stream(subject, cross, options);
    if (cross)
        diag_error(compilation->diags, (Loc){0}, "'%s' runs on only one tile, since %s; leave out --target",
                   subject->name, cross->why_one_tile);
    return (SubjectRun){RUN_FAILED, compilation->diags->text->str, .simulation = NULL};
}

SubjectRun subject_run(const Subject *subject, const Machine *machine, SimulationOptions options) {
    Cross *cross = retarget(subject->arena, subject, machine);
    return cross->plan ? run_stream(subject, cross, options) : run_c(subject, cross, options);
}

static bool runs_in(const Subject *subject, const Image *image, uint64_t bytes) {
    Arena *arena = arena_new();
    const Hardware *hardware = hardware_new(arena, diags_new(arena), image, (uint32_t)bytes);
    sim_host_rewind(subject->host, true);
    Core *core = core_new(arena, core_program_new(arena, hardware->image), subject->host, (CoreOptions){0});
    const bool runs = ends_alike(subject, core_run(core, UINT64_MAX));
    arena_free(arena);
    return runs;
}

/* A run in too little memory soon fails, so it is cheapest to work upwards. */
uint64_t subject_memory_need(const Subject *subject, const SubjectRun *run) {
    const Image *image = run->simulation->cross->image;
    const uint64_t fixed = image->contents->size, most = image->machine->memories->bytes;
    if (!image->uses_free_memory)
        return fixed;
    for (uint64_t free = LEAST_FREE_BYTES; subject->host && fixed + free < most; free += free / 64 * MEMORY_GRAIN)
        if (runs_in(subject, image, fixed + free))
            return fixed + free;
    return most;
}
