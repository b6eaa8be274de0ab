/* explore.c: the course of a search. The starting machine is tried while the programs are surveyed; then the workers
 * are kept busy with candidates until time is up, and the folder follows the front as it moves. */
#include "explore/explore.h"

#include "base/integers.h"
#include "base/process.h"
#include "explore/results.h"
#include "explore/search.h"
#include "explore/workers.h"
#include "machine/edit.h"
#include "report/sections.h"

#include <errno.h>
#include <unistd.h>

enum {
    DEFAULT_BUDGET = 60,
    GRACE_SECONDS = 20,      /* for which the first result is awaited, however small the budget */
    LEAST_TRIAL_SECONDS = 5, /* that a trial may take, */
    TRIAL_PATIENCE = 12,     /* or so many times what the starting machine took */
    MOST_SLOWDOWN = 400,     /* in cycles, against that machine */
    PROGRESS_SECONDS = 5,    /* between lines, where stderr is no terminal */
    SPILL_BYTES = 1024,      /* for a machine with fewer registers */
};
static const double WRITING_SECONDS = 0.5; /* between writes of the folder */
static const double CLOSING_SECONDS = 0.15;
static const double PRUNING_ALLOWANCE = 0.05, MEMORY_HEADROOM = 0.25;

typedef struct {
    Arena *arena;
    Diags *diags;
    const ExploreOptions *options;
    const char *start_name;
    Bench bench;
    Ranking ranking;
    Results *results;
    Workers *workers;
    Search *search;
    Point *start;    /* a copy of its own, once it has been tried */
    Point *stand_in; /* the start with unsized memories, which is shown only until there is another point */
    const char *memories;
    double began, budget; /* INFINITY for none */
    double trial_seconds, front_end_seconds;
    double written, shown; /* when the folder and the progress last were */
    int started, finished, failed;
    bool has_news;
} Exploration;

static double elapsed(const Exploration *run) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC - run->began;
}

/* ---- Showing ---- */

static Findings findings_now(const Exploration *run, Arena *arena, const char *state) {
    GString *programs = arena_string(arena);
    EACH_IN(Subject, subject, run->bench.subjects) {
        g_autofree char *name = g_path_get_basename(subject->name);
        g_string_append_printf(programs, "%s%s", programs->len ? ", " : "", name);
    }
    const GPtrArray *points = search_points(run->search);
    const char *failures = run->failed ? arena_printf(arena, ", of which %d failed", run->failed) : "";
    return (Findings){arena,
                      programs->str,
                      run->start_name,
                      &run->ranking,
                      run->start,
                      front_of(arena, &run->ranking, points),
                      points,
                      .progress = arena_printf(arena, "%s %d trial%s%s, in %.0f s.", state, run->finished,
                                               run->finished == 1 ? "" : "s", failures, elapsed(run)),
                      .memories = run->memories};
}

static void clear_progress(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static void show_progress(Exploration *run, const Findings *findings) {
    const bool overwrites = isatty(STDERR_FILENO) && !run->options->search.is_verbose;
    if (!overwrites && run->shown > 0 && elapsed(run) < run->shown + PROGRESS_SECONDS)
        return;
    run->shown = elapsed(run);
    const Point *fastest = findings->front->pdata[0], *best = front_best(&run->ranking, findings->front);
    clear_progress();
    fprintf(stderr, "%3.0f s, %d tried, %u on the front: ", run->shown, run->finished, findings->front->len);
    if (run->ranking.by_connections)
        fprintf(stderr, "down to %d connections", machine_connections(best->machine));
    else
        fprintf(stderr, "fastest %s; %s in %.0f LUTs", with_prefix(findings->arena, point_seconds(fastest), "s"),
                with_prefix(findings->arena, point_seconds(best), "s"), best->luts);
    fputs(overwrites ? "" : "\n", stderr);
}

/* Returns false, having reported why. */
static bool publish(Exploration *run, const char *last_state) {
    Arena *arena = arena_new();
    Findings findings = findings_now(run, arena, last_state ? last_state : "So far");
    const bool written = (!run->has_news && !last_state) || results_write(run->results, &findings);
    run->has_news = false;
    run->written = elapsed(run);
    if (last_state || !written)
        clear_progress();
    if (last_state && written)
        fprintf(stderr, "%s\n\n%s%s\n", findings.progress, findings_text(&findings), run->memories);
    else if (written)
        show_progress(run, &findings);
    arena_free(arena);
    return written;
}

static void describe_trial(const Candidate *candidate, const char *complaint, double seconds) {
    const Point *point = candidate->point;
    fprintf(stderr, "trial %d, %.2f s", point->number, seconds);
    if (candidate->parent != NONE)
        fprintf(stderr, ", from %d", candidate->parent);
    for (int i = 0; i < candidate->change_count; i++)
        fprintf(stderr, "%s%s", i ? "; " : ": ", candidate->changes[i].name);
    if (complaint)
        fprintf(stderr, "\n    failed: %.*s\n", (int)strcspn(complaint, "\n"), complaint);
    else
        fprintf(stderr, "\n    %d buses, %d connections, %.0f cycles, %.1f MHz, %.0f LUTs, %.0f block RAMs\n",
                point->machine->bus_count, machine_connections(point->machine), point->cycles, point->mhz, point->luts,
                point->brams);
}

/* ---- Trials ---- */

/* The front end runs here and not in the worker, so that it runs once. It is not begun if it might overrun. */
static bool get_ready(Exploration *run, const Machine *machine) {
    EACH_IN(Subject, subject, run->bench.subjects)
        if (!subject_is_ready(subject, machine) &&
            ((run->start && elapsed(run) + 2 * run->front_end_seconds > run->budget) ||
             !subject_get_ready(subject, machine)))
            return false;
    return true;
}

static bool start_job(Exploration *run, Work work, Point *point, double seconds) {
    if (workers_start(run->workers, work, point, seconds))
        return true;
    diag_error(run->diags, (Loc){0}, "cannot start a process: %s", g_strerror(errno));
    return false;
}

static RunVerdict read_job(Point *point, const FinishedJob *job, const char **complaint) {
    *complaint = job->was_killed ? "it took too long, or too much memory\n" : "weir crashed\n";
    return job->answer ? trial_read(point, job->answer, complaint) : RUN_UNCOMPILED;
}

static void finish_trial(Exploration *run, Candidate *candidate, const FinishedJob *job) {
    const char *complaint;
    const RunVerdict verdict = read_job(candidate->point, job, &complaint);
    if (run->options->search.is_verbose)
        describe_trial(candidate, complaint, job->seconds);
    run->finished++;
    run->failed += verdict != RUN_RIGHT;
    run->has_news |= verdict == RUN_RIGHT && !is_beaten(&run->ranking, candidate->point, search_points(run->search));
    if (verdict == RUN_RIGHT && run->stand_in) {
        search_forget(run->search, g_steal_pointer(&run->stand_in));
        run->has_news = true;
    }
    search_learn(run->search, candidate, verdict == RUN_RIGHT);
}

static bool may_start(const Exploration *run) {
    const int trials = run->options->search.trials;
    return workers_busy(run->workers) < run->options->threads && (!trials || run->started < trials);
}

static bool must_stop(const Exploration *run, double budget) {
    return interrupt_is_pending() || elapsed(run) > budget - CLOSING_SECONDS;
}

/* `pending` has the Candidate of each Point that a worker has. */
static bool start_trials(Exploration *run, GHashTable *pending) {
    Candidate candidate;
    while (may_start(run) && !must_stop(run, run->budget) && search_next(run->search, &candidate)) {
        if (!get_ready(run, candidate.point->machine)) {
            search_learn(run->search, &candidate, false);
            continue;
        }
        candidate.point->number = run->started++;
        g_hash_table_insert(pending, candidate.point, g_memdup2(&candidate, sizeof candidate));
        if (!start_job(run, trial_run, candidate.point, run->trial_seconds))
            return false;
    }
    return true;
}

static void free_point(void *point) {
    point_free(point);
}

static bool run_trials(Exploration *run) {
    g_autoptr(GHashTable) pending = g_hash_table_new_full(NULL, NULL, free_point, g_free);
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

/* ---- The start ---- */

static bool accept_start(Exploration *run, Point *point, const FinishedJob *job) {
    const char *complaint;
    const RunVerdict verdict = read_job(point, job, &complaint);
    if (verdict != RUN_RIGHT) {
        diag_error(run->diags, (Loc){0},
                   verdict == RUN_WRONG
                       ? "on '%s' the program does not do what it does as written, so no machine can be checked"
                       : "the program cannot be run on '%s'",
                   run->start_name);
        g_string_append(run->diags->text, complaint);
        return false;
    }
    run->start = point;
    run->started = run->finished = 1;
    run->trial_seconds = MAX(LEAST_TRIAL_SECONDS, TRIAL_PATIENCE * job->seconds);
    run->bench.simulation.max_cycles = (uint64_t)fmin(MOST_SLOWDOWN * point->cycles, 0x1p53);
    if (run->ranking.by_connections && !run->ranking.most_cycles)
        run->ranking.most_cycles = floor(point->cycles * (1 + PRUNING_ALLOWANCE));
    Point *copy = point_new(&run->bench, point->machine);
    trial_read(copy, job->answer, &complaint);
    search_learn(run->search, &(Candidate){copy, NONE, .steps_owed = 0}, true);
    run->has_news = true;
    return true;
}

/* Returns false, having reported why unless it was interrupted. */
static bool try_start(Exploration *run) {
    Arena *arena = run->arena;
    Catalogue *catalogue = run->bench.catalogue;
    Point *start = arena_adopt(arena, point_new(&run->bench, catalogue->start), free_point);
    Point *survey = arena_adopt(arena, point_new(&run->bench, survey_machine(arena, catalogue)), free_point);
    start->sizes_memory = !catalogue->only_prunes;
    if (!start_job(run, trial_run, start, 0))
        return false;
    if (!catalogue->only_prunes && survey && get_ready(run, survey->machine) && !start_job(run, survey_run, survey, 0))
        return false;
    json_t *surveyed = NULL;
    bool going = true;
    while (going && workers_busy(run->workers) &&
           !must_stop(run, run->start ? run->budget : MAX(run->budget, GRACE_SECONDS))) {
        FinishedJob job;
        if (!workers_wait(run->workers, &job))
            continue;
        if (job.context == start)
            going = accept_start(run, start, &job) && publish(run, NULL);
        else
            surveyed = json_incref(job.answer);
        json_decref(job.answer);
    }
    workers_stop(run->workers);
    survey_read(catalogue, surveyed);
    json_decref(surveyed);
    if (going && !run->start && !interrupt_is_pending())
        diag_error(run->diags, (Loc){0}, "not even '%s' could be tried in %.0f s; give a larger --budget",
                   run->start_name, elapsed(run));
    return going && run->start;
}

/* A memory that is left open is cut to each program when it is built. That cannot know how much heap and stack a
 * program takes, nor what the other programs of a set do. */
static const Machine *with_sized_memory(Exploration *run) {
    const Machine *start = run->bench.catalogue->start;
    const Point *tried = run->start;
    if (!tried->sizes_memory || start->memories->bytes <= KEPT_BYTES ||
        (!tried->uses_free_memory && run->bench.subjects->len == 1))
        return start;
    double room = (double)tried->memory_need * (1 + MEMORY_HEADROOM) + SPILL_BYTES;
    EACH_IN(Subject, subject, run->bench.subjects)
        room = subject->feeds ? fmax(room, 2 * (double)tried->memory_need) : room;
    const uint64_t bytes = MIN((uint64_t)round_up((int64_t)room, 8192), start->memories->bytes);
    run->memories = arena_printf(
        run->arena, "The data memory has %s bytes, for the %s that were needed and at least %.0f%% more.%s",
        items_text(run->arena, (double)bytes, 0), items_text(run->arena, (double)tried->memory_need, 0),
        100 * MEMORY_HEADROOM,
        bytes > KEPT_BYTES ? " So large a memory is built, and counted, only if --memory gives its size." : "");
    Machine *sized = machine_copy(run->arena, start);
    sized->memories->bytes = bytes;
    run->stand_in = search_points(run->search)->pdata[0];
    return sized;
}

static void sow(Exploration *run, bool has_target) {
    if (run->bench.catalogue->only_prunes)
        return;
    const Machine *start = with_sized_memory(run);
    if (has_target)
        search_add_seed(run->search, start);
    const GPtrArray *seeds = seed_machines(run->arena, run->bench.catalogue, start);
    EACH_IN(Machine, seed, seeds)
        search_add_seed(run->search, seed);
}

static bool is_fully_connected(const Machine *machine) {
    return machine_connections(machine) == machine->socket_count * machine->bus_count;
}

static void show_diagnostics_now(Diags *diags) {
    fputs(diags->text->str, stderr);
    g_string_truncate(diags->text, 0);
}

/* Returns the exit status. */
static int open_subjects(Exploration *run, const Machine *start) {
    for (guint i = 0; i < run->options->subjects->len; i++) {
        bool misused = false;
        const double seconds = isinf(run->budget) ? DEFAULT_BUDGET : MAX(run->budget - elapsed(run), GRACE_SECONDS / 4);
        Subject *subject =
            subject_open(run->arena, run->diags, &g_array_index(run->options->subjects, SubjectOptions, i), start,
                         seconds, &misused);
        if (!subject)
            return misused ? WEIR_EXIT_USAGE : WEIR_EXIT_FAILURE;
        g_ptr_array_add(run->bench.subjects, subject);
        run->front_end_seconds = fmax(run->front_end_seconds, subject->front_end_seconds);
    }
    show_diagnostics_now(run->diags);
    return WEIR_EXIT_OK;
}

int explore(Arena *arena, Diags *diags, const ExploreOptions *options) {
    const SearchOptions *wanted = &options->search;
    CompileOptions compile = g_array_index(options->subjects, SubjectOptions, 0).compile;
    const bool has_target = compile.machine != NULL;
    compile.machine = has_target ? compile.machine : "tta";
    Exploration *run = NEW(arena, Exploration);
    *run = (Exploration){
        arena,
        diags,
        options,
        arena_adopt(arena, g_filename_display_basename(compile.machine), g_free),
        .bench = {arena_list(arena), .simulation = {.profile = options->profile}},
        .ranking = {wanted->most_luts, wanted->most_brams, wanted->most_cycles, wanted->only_prunes},
        .memories =
            "Memories that a machine file leaves large are cut to the program when it is built, and are counted so.",
        .budget = wanted->budget   ? wanted->budget
                  : wanted->trials ? INFINITY
                                   : DEFAULT_BUDGET};
    run->began = elapsed(run);
    const Machine *start = cross_machine(compilation_new(arena, diags, &compile));
    if (!start || !(run->results = results_open(arena, diags, options->output, compile.machine)))
        return WEIR_EXIT_FAILURE;
    const int status = open_subjects(run, start);
    if (status != WEIR_EXIT_OK)
        return status;
    run->bench.catalogue = catalogue_new(arena, start);
    run->bench.catalogue->only_prunes = wanted->only_prunes;
    run->bench.catalogue->may_rewire = !wanted->only_prunes || is_fully_connected(start);
    run->search = search_new(arena, &run->bench, &run->ranking);
    run->workers = workers_new(arena, wanted->trials > 0);
    const sigset_t before = interrupts_hold();
    bool succeeded = try_start(run);
    if (succeeded)
        sow(run, has_target);
    succeeded = succeeded && run_trials(run) && publish(run, interrupt_is_pending() ? "Interrupted after" : "Finished");
    interrupts_release(&before);
    return succeeded ? WEIR_EXIT_OK : WEIR_EXIT_FAILURE;
}
