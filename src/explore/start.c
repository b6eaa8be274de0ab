/* start.c: the starting machine is tried while the programs are surveyed. Between them they say what the seeds need. */
#include "explore/exploration.h"

#include "base/process.h"
#include "explore/mesh_trial.h"
#include "machine/edit.h"
#include "report/sections.h"

enum {
    GRACE_SECONDS = 20,      /* for which the first result is awaited, however small the budget */
    LEAST_TRIAL_SECONDS = 5, /* that a trial may take, */
    TRIAL_PATIENCE = 12,     /* or so many times what the starting machine took */
    MOST_SLOWDOWN = 400,     /* in cycles, against that machine */
    SPILL_BYTES = 1024,      /* for a machine with fewer registers */
    FIRST_PRUNINGS = 3,      /* of the start itself, in case it cannot spare the ports that the seeds lack */
};
static const double PRUNING_ALLOWANCE = 0.05, MEMORY_HEADROOM = 0.25;
static const double SURVEY_SHARE = 0.3; /* of the budget, at most */

static Point *start_point(const Exploration *run) {
    return run->start_mesh ? mesh_point_new(&run->bench, run->start_mesh)
                           : point_new(&run->bench, run->bench.catalogue->start);
}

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
    Point *copy = start_point(run);
    trial_read(copy, job->answer, &complaint);
    const int steps = run->ranking.by_connections ? FIRST_PRUNINGS : 0;
    learn_from(run, &(Candidate){copy, NONE, .steps_owed = steps}, true);
    run->has_news = true;
    return true;
}

static bool try_start(Exploration *run) {
    Arena *arena = run->arena;
    Catalogue *catalogue = run->bench.catalogue;
    Point *start = arena_adopt(arena, start_point(run), point_free);
    Point *survey = arena_adopt(arena, point_new(&run->bench, survey_machine(arena, catalogue)), point_free);
    start->sizes_memory = !catalogue->only_prunes;
    if (!start_job(run, trial_run, start, 0))
        return false;
    if (!catalogue->only_prunes && !run->start_mesh && survey && get_ready(run, survey->machine) &&
        !start_job(run, survey_run, survey, isinf(run->budget) ? 0 : SURVEY_SHARE * run->budget))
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
    if (!tried->sizes_memory || start->memories->bytes <= MOST_KEPT_BYTES ||
        (!tried->uses_free_memory && run->bench.subjects->len == 1))
        return start;
    double room = (double)tried->memory_need * (1 + MEMORY_HEADROOM) + SPILL_BYTES;
    EACH_IN(Subject, subject, run->bench.subjects)
        room = subject->feeds ? fmax(room, 2 * (double)tried->memory_need) : room;
    const uint64_t bytes = MIN(hardware_data_bytes((uint64_t)room), start->memories->bytes);
    run->memories = arena_printf(
        run->arena, "The data memory has %s bytes, for the %s that were needed and at least %.0f%% more.%s",
        items_text(run->arena, (double)bytes, 0), items_text(run->arena, (double)tried->memory_need, 0),
        100 * MEMORY_HEADROOM,
        bytes > MOST_KEPT_BYTES ? " So large a memory is built, and counted, only if --memory gives its size." : "");
    Machine *sized = machine_copy(run->arena, start);
    sized->memories->bytes = bytes;
    run->stand_in = search_points(run->search)->pdata[0];
    return sized;
}

bool start_search(Exploration *run) {
    if (!try_start(run))
        return false;
    const Catalogue *catalogue = run->bench.catalogue;
    if (run->start_mesh || (catalogue->only_prunes && !catalogue->may_rewire))
        return true;
    const Machine *start = with_sized_memory(run);
    if (g_array_index(run->options->subjects, SubjectOptions, 0).compile.machine)
        search_add_seed(run->search, start);
    const GPtrArray *seeds =
        catalogue->only_prunes ? halved_machines(run->arena, start) : seed_machines(run->arena, catalogue, start);
    EACH_IN(Machine, seed, seeds)
        search_add_seed(run->search, seed);
    return true;
}

int open_subjects(Exploration *run, const Machine *start) {
    for (guint i = 0; i < run->options->subjects->len; i++) {
        bool misused = false;
        const double seconds =
            isinf(run->budget) ? DEFAULT_BUDGET : MAX(run->budget - elapsed(run), LEAST_TRIAL_SECONDS);
        Subject *subject =
            subject_open(run->arena, run->diags, &g_array_index(run->options->subjects, SubjectOptions, i), start,
                         seconds, &misused);
        if (!subject)
            return misused ? WEIR_EXIT_USAGE : WEIR_EXIT_FAILURE;
        g_ptr_array_add(run->bench.subjects, subject);
    }
    fputs(run->diags->text->str, stderr);
    g_string_truncate(run->diags->text, 0);
    return WEIR_EXIT_OK;
}
