/* explore.c: keeps the workers busy with candidates until time is up, while the folder follows the front. */
#include "explore/exploration.h"

#include "base/process.h"
#include "machine/edit.h"

#include <errno.h>

static const double WRITING_SECONDS = 0.5; /* between writes of the folder */
static const double CLOSING_SECONDS = 0.15;

/* The front end runs here and not in the worker, so that it runs once. It is not begun if it might overrun. */
bool get_ready(Exploration *run, const Machine *machine) {
    EACH_IN(Subject, subject, run->bench.subjects)
        if (!subject_is_ready(subject, machine) &&
            ((run->start && elapsed(run) + 2 * subject->front_end_seconds > run->budget) ||
             !subject_get_ready(subject, machine)))
            return false;
    return true;
}

bool start_job(Exploration *run, Work work, Point *point, double seconds) {
    if (workers_start(run->workers, work, point, seconds))
        return true;
    diag_error(run->diags, (Loc){0}, "cannot start a process: %s", g_strerror(errno));
    return false;
}

RunVerdict read_job(Point *point, const FinishedJob *job, const char **complaint) {
    *complaint = job->was_killed ? "it took too long, or too much memory\n" : "weir crashed\n";
    return job->answer ? trial_read(point, job->answer, complaint) : RUN_FAILED;
}

static void finish_trial(Exploration *run, Candidate *candidate, const FinishedJob *job) {
    const char *complaint;
    const RunVerdict verdict = read_job(candidate->point, job, &complaint);
    if (run->options->search.is_verbose)
        describe_trial(candidate, complaint, job->seconds);
    run->finished++;
    run->wrong += verdict == RUN_WRONG;
    run->failed += verdict != RUN_RIGHT;
    run->has_news |= verdict == RUN_RIGHT && !is_beaten(&run->ranking, candidate->point, search_points(run->search));
    if (verdict == RUN_RIGHT && run->stand_in && !candidate->point->mesh) {
        search_forget(run->search, g_steal_pointer(&run->stand_in));
        run->has_news = true;
    }
    learn_from(run, candidate, verdict == RUN_RIGHT);
}

static bool may_start(const Exploration *run) {
    const int trials = run->options->search.trials;
    return workers_busy(run->workers) < run->options->threads && (!trials || run->started < trials);
}

bool must_stop(const Exploration *run, double budget) {
    return interrupt_is_pending() || elapsed(run) > budget - CLOSING_SECONDS;
}

/* `pending` has the Candidate of each Point that a worker has. */
static bool start_trials(Exploration *run, GHashTable *pending) {
    Candidate candidate;
    while (may_start(run) && !must_stop(run, run->budget) && next_candidate(run, &candidate)) {
        const Mesh *mesh = candidate.point->mesh;
        if (!mesh && !get_ready(run, candidate.point->machine)) {
            search_learn(run->search, &candidate, false);
            continue;
        }
        candidate.point->number = run->started++;
        g_hash_table_insert(pending, candidate.point, g_memdup2(&candidate, sizeof candidate));
        if (!start_job(run, trial_run, candidate.point, run->trial_seconds * (mesh ? 1 + mesh_tiles(mesh) : 1)))
            return false;
    }
    return true;
}

static bool run_trials(Exploration *run) {
    g_autoptr(GHashTable) pending = g_hash_table_new_full(NULL, NULL, point_free, g_free);
    bool going = publish(run, NULL) && start_trials(run, pending);
    while (going && workers_busy(run->workers) && !must_stop(run, run->budget)) {
        FinishedJob job;
        if (workers_wait(run->workers, &job)) {
            g_autofree Candidate *candidate = g_hash_table_lookup(pending, job.context);
            g_hash_table_steal(pending, job.context);
            finish_trial(run, candidate, &job);
            json_decref(job.answer);
            going = start_trials(run, pending);
        }
        if (going && elapsed(run) > run->written + WRITING_SECONDS)
            going = publish(run, NULL);
    }
    workers_stop(run->workers);
    return going;
}

/* Returns false, having reported why. Interrupts wait until the folder is complete. */
static bool search(Exploration *run) {
    const SearchOptions *wanted = &run->options->search;
    Catalogue *catalogue = run->bench.catalogue;
    const Machine *start = catalogue->start;
    catalogue->only_prunes = wanted->only_prunes;
    catalogue->may_rewire =
        !wanted->only_prunes || machine_connections(start) == start->socket_count * start->bus_count;
    run->ranking = (Ranking){wanted->most_luts, wanted->most_brams, wanted->most_cycles, wanted->only_prunes};
    run->memories = "Each memory is counted at the size that is built for the program.";
    run->search = search_new(run->arena, &run->bench, &run->ranking);
    open_meshes(run);
    run->workers = workers_new(run->arena, wanted->trials > 0);
    const sigset_t before = interrupts_hold();
    const bool succeeded =
        start_search(run) && run_trials(run) && publish(run, interrupt_is_pending() ? "Interrupted after" : "Finished");
    interrupts_release(&before);
    return succeeded;
}

/* For a mesh, its core. Returns NULL, having reported why. */
static const Machine *read_start(Exploration *run) {
    Compilation *compilation = run->machine_compilation;
    if (!target_is_mesh(run->arena, compilation->options.machine))
        return cross_machine(compilation);
    for (guint i = 0; i < run->options->subjects->len && compilation->options.load.path; i++)
        compilation->options.load.path = g_array_index(run->options->subjects, SubjectOptions, i).compile.load.path;
    run->start_mesh = cross_mesh(compilation);
    return run->start_mesh ? run->start_mesh->core : NULL;
}

int explore(Arena *arena, Diags *diags, const ExploreOptions *options) {
    const SearchOptions *wanted = &options->search;
    CompileOptions compile = g_array_index(options->subjects, SubjectOptions, 0).compile;
    compile.machine = compile.machine ? compile.machine : "tta";
    Exploration *run = NEW(arena, Exploration);
    *run = (Exploration){arena,
                         diags,
                         options,
                         arena_adopt(arena, g_filename_display_basename(compile.machine), g_free),
                         compilation_new(arena, diags, &compile),
                         .bench = {arena_list(arena), .simulation = {.profile = options->profile}},
                         .budget = wanted->budget   ? wanted->budget
                                   : wanted->trials ? INFINITY
                                                    : DEFAULT_BUDGET};
    run->began = elapsed(run);
    const Machine *start = read_start(run);
    if (!start || (!wanted->patterns && !(run->results = results_open(arena, diags, options->output, compile.machine))))
        return WEIR_EXIT_FAILURE;
    const int status = open_subjects(run, run->start_mesh ? NULL : start);
    if (status != WEIR_EXIT_OK)
        return status;
    run->bench.catalogue = catalogue_new(arena, start);
    return (wanted->patterns ? add_patterns(run) : search(run)) ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}
