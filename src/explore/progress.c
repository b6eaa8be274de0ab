/* progress.c: what a search says while it runs, and when it ends. */
#include "explore/exploration.h"

#include "machine/edit.h"
#include "report/sections.h"

#include <unistd.h>

enum { PROGRESS_SECONDS = 5 }; /* between lines, where stderr is no terminal */

/* The figures hold only with the options that they were measured with. */
static const char *next_step(const Exploration *run, Arena *arena) {
    const CompileOptions *compile = &g_array_index(run->options->subjects, SubjectOptions, 0).compile;
    return arena_printf(arena, "For Verilog: weir build PROGRAM... --target MACHINE%s%s --emit verilog -o FOLDER",
                        run->options->profile ? " --profile" : "", compile->frozen ? " --frozen" : "");
}

static Findings findings_now(const Exploration *run, Arena *arena, const char *state) {
    GString *programs = arena_string(arena);
    EACH_IN(Subject, subject, run->bench.subjects) {
        g_autofree char *name = g_path_get_basename(subject->name);
        g_string_append_printf(programs, "%s%s", programs->len ? ", " : "", name);
    }
    const GPtrArray *points = all_points(run, arena);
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
                      .memories = run->memories,
                      .next_step = next_step(run, arena)};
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

bool publish(Exploration *run, const char *ending) {
    Arena *arena = arena_new();
    Findings findings = findings_now(run, arena, ending ? ending : "So far");
    const bool written = (!run->has_news && !ending) || results_write(run->results, &findings);
    run->has_news = false;
    run->written = elapsed(run);
    if (ending || !written)
        clear_progress();
    if (ending && written)
        fprintf(stderr, "%s\n\n%s%s\n%s\n", findings.progress, findings_text(&findings), run->memories,
                findings.next_step);
    if (ending && run->wrong)
        fprintf(
            stderr,
            "weir: warning: the program went wrong on %d of the machines, which were left out; --verbose says how\n",
            run->wrong);
    if (!ending && written)
        show_progress(run, &findings);
    arena_free(arena);
    return written;
}

void describe_trial(const Candidate *candidate, const char *complaint, double seconds) {
    const Point *point = candidate->point;
    fprintf(stderr, "trial %d, %.2f s", point->number, seconds);
    if (point->mesh)
        fprintf(stderr, ", a mesh of %d by %d", point->mesh->width, point->mesh->height);
    if (candidate->parent != NONE)
        fprintf(stderr, ", from %d", candidate->parent);
    for (int i = 0; i < candidate->change_count; i++)
        fprintf(stderr, "%s%s", i ? "; " : ": ", candidate->changes[i].name);
    if (complaint)
        fprintf(stderr, "\n    failed: %.*s\n", (int)strcspn(complaint, "\n"), complaint);
    else
        fprintf(stderr, "\n    %.0f buses, %.0f connections, %.0f cycles, %.1f MHz, %.0f LUTs, %.0f block RAMs\n",
                point_figure(point, "buses"), point_figure(point, "connections"), point->cycles, point->mhz,
                point->luts, point->brams);
}
