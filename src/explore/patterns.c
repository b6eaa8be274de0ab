/* patterns.c: `weir explore --patterns`, which only mines. The machine is run before it is written, like any other. */
#include "explore/exploration.h"

#include "base/files.h"
#include "machine/edit.h"
#include "mine/mine.h"
#include "report/sections.h"

enum { USUAL_PATTERN_SIZE = 2 };

typedef struct {
    double cycles, operations;
} Totals;

/* Returns false, having reported why. */
static bool run_all(Exploration *run, const Machine *machine, Totals *totals) {
    EACH_IN(Subject, subject, run->bench.subjects) {
        const SubjectRun result = subject_run(subject, machine, run->bench.simulation);
        if (result.verdict != RUN_RIGHT) {
            diag_error(run->diags, (Loc){0}, "'%s' does not run on '%s' as it does as written", subject->name,
                       machine->name);
            g_string_append(run->diags->text, result.complaint);
            return false;
        }
        const CoreCounts counts = simulation_counts(result.simulation);
        totals->cycles += (double)counts.cycles;
        totals->operations += (double)counts.operations;
    }
    return true;
}

static MiningOptions mining_options(const SearchOptions *wanted) {
    const int size = wanted->pattern_size ? wanted->pattern_size : USUAL_PATTERN_SIZE;
    return (MiningOptions){.count = wanted->patterns,
                           .most_size = size,
                           .most_inputs = MIN(size + 2, MAX_OPERATION_INPUTS),
                           .most_outputs = MIN(size, MAX_OPERATION_OUTPUTS),
                           .classes = !wanted->has_no_classes};
}

static int count_adders(const Machine *machine) {
    int count = 0;
    for (int i = 0; i < machine->unit_count; i++)
        count += machine_unit_operation(&machine->units[i], OPCODE_ADD) != NULL;
    return count;
}

static void show_change(Arena *arena, const char *noun, double before, double after) {
    fprintf(stderr, "%s %s, from %s: %+.1f%%\n", items_text(arena, after, 0), noun, items_text(arena, before, 0),
            100 * (after / MAX(before, 1) - 1));
}

static bool spares_sources(const Exploration *run) {
    EACH_IN(Subject, subject, run->bench.subjects)
        if (!compilation_spares(subject->compilation, run->options->output))
            return false;
    return compilation_spares(run->machine_compilation, run->options->output);
}

bool add_patterns(Exploration *run) {
    Arena *arena = run->arena;
    const Machine *start = run->bench.catalogue->start;
    Totals before = {0}, after = {0};
    if (!spares_sources(run) || !run_all(run, start, &before))
        return false;
    const GPtrArray *programs = profiled_programs(arena, &run->bench, start);
    const GPtrArray *patterns = programs ? mine_patterns(arena, programs, mining_options(&run->options->search)) : NULL;
    const Machine *mined =
        patterns ? mined_machine(arena, start, patterns, (int)patterns->len, count_adders(start)) : NULL;
    const char *text;
    if (!mined || !(mined = machine_reread(arena, mined, &text))) {
        diag_error(run->diags, (Loc){0}, "'%s' has no room for so many patterns", run->start_name);
        return false;
    }
    if (!run_all(run, mined, &after) ||
        !file_write(run->diags, run->options->output, text, strlen(text), FILE_MODE_DATA))
        return false;
    EACH_IN(MinedPattern, pattern, patterns)
        fprintf(stderr, "%5.1f%% of operations  %6.0f LUTs  %s\n", 100 * pattern->gain, pattern->luts, pattern->name);
    show_change(arena, "operations", before.operations, after.operations);
    show_change(arena, "cycles", before.cycles, after.cycles);
    return true;
}
