/* run.c: an entry of a parallel loop: its survey, and then spells until it ends. */
#include "loops/batch.h"
#include "loops/pace.h"
#include "loops/survey.h"
#include "loops/system.h"
#include "loops/tally.h"
#include "loops/workers.h"
#include "parallel/pool.h"

#include <alloca.h>

/* Entries to skip when another loop has the workers: enough to hide the call, and few in case that loop ends. */
enum { BUSY_SKIPS = 31, SERIAL_RECORD_BYTES = 16 << 10 };

typedef enum { REFUSED, DECLINED, ADMITTED } Verdict;

typedef struct {
    Entry entry;
    Course course;
    Spell spell;
    Verdict verdict;
} Run;

/* ---- The survey ---- */

/* More threads than a loop has stages help only if one of those is parallel. */
static int useful_threads(const weir_loop *loop, int width) {
    for (int64_t stage = 0; stage < loop->stage_count; stage++)
        if (loop->stages[stage].traits & WEIR_STAGE_PARALLEL)
            return width;
    return (int)lesser(width, loop->stage_count);
}

static void survey(void *context) {
    Run *run = context;
    Entry *entry = &run->entry;
    const weir_loop *loop = entry->loop;
    LoopSize size;
    if (!loop_survey_size(loop->survey, entry->frame->values, &size))
        return;
    entry->trips = loop->traits & WEIR_LOOP_COUNTED ? size.trips : INT64_MAX;
    run->course.cycles = size.cycles > 1 ? size.cycles : 1;
    if (!pace_admits(&run->course)) {
        run->verdict = DECLINED;
    } else if (loop_survey_passes(loop->survey, entry->frame->values, entry->copies)) {
        for (weir_copy *copy = entry->copies; copy < entry->copies + loop->copy_count; copy++)
            *copy = (weir_copy){copy->real, 0, copy->real, copy->bytes};
        run->verdict = ADMITTED;
    }
}

static void survey_safely(void *context) {
    Run *run = context;
    run->course.threads = useful_threads(run->entry.loop, workers_width(pool_seconds()));
    run->course.workers_running = workers_are_running();
    const double start = pool_seconds();
    if (loop_survey_reads_memory(run->entry.loop->survey)) {
        guard_open(false);
        guard_try(survey, run, &(Leash){.modes = &run->entry.modes}, NULL);
        guard_close();
    } else {
        survey(run);
    }
    run->course.survey_seconds = pool_seconds() - start;
}

/* ---- Spells ---- */

static char *align(void *memory) {
    return (char *)whole_lines((int64_t)memory);
}

/* The workers are free meanwhile, for the loops inside this one. */
static void run_serial(Entry *entry, int64_t count) {
    const weir_loop *loop = entry->loop;
    Call call;
    call.batch = NULL;
    call.span.records = call.span.partials = NULL;
    if (!loop->serial) {
        count = loop->record_bytes ? lesser(count, 1 + SERIAL_RECORD_BYTES / loop->record_bytes) : count;
        call.span.records = align(alloca((size_t)(count * loop->record_bytes + CACHE_LINE)));
        call.span.partials = align(alloca((size_t)(loop->partial_bytes + CACHE_LINE)));
    }
    call.span.first = entry->done;
    call.span.count = count;
    call.span.output = entry_output(entry);
    for (int64_t i = 0; i < loop->copy_count; i++)
        call.span.copies[i] = entry->copies[i];
    weir_stage_code *code = loop->serial ? loop->serial : loop->stages[0].code;
    entry->done += ambient_run(code, entry->frame, &call.span, &entry->residue);
    if (!loop->serial && loop->merge)
        ambient_merge(loop, entry->frame, call.span.partials, &entry->residue);
    entry->ended = loop->traits & WEIR_LOOP_COUNTED ? entry->done >= entry->trips : entry->frame->exit != 0;
}

static void run_parallel(void *context) {
    Run *run = context;
    const weir_loop *loop = run->entry.loop;
    Spell *spell = &run->spell;
    spell->threads = workers_start(useful_threads(loop, workers_width(pool_seconds())));
    run->course.threads = spell->threads;
    const double start = pool_seconds();
    if (spell->threads > 1 || system_is_eager())
        (spread_suits(loop) ? spread_run : ring_run)(&run->entry, spell);
    spell->took = pool_seconds() - start;
    if (loop->traits & WEIR_LOOP_TRANSIENT)
        workers_stop();
}

static void run_spell(Run *run) {
    Entry *entry = &run->entry;
    Spell *spell = &run->spell;
    const int64_t first = entry->done;
    *spell = pace_plan(&run->course);
    if (spell->threads > 0) {
        workers_hold(run_parallel, run);
    } else {
        const double start = pool_seconds();
        run_serial(entry, spell->count);
        spell->took = spell->work = pool_seconds() - start;
    }
    spell->ran = entry->done - first;
    pace_record(&run->course, spell);
    tally_add(entry->loop, spell->threads > 0 ? TALLY_PARALLEL : TALLY_SERIAL, spell->ran - spell->redone);
    if (spell->redone > 0)
        tally_add(entry->loop, TALLY_REDONE, spell->redone);
}

/* Its arithmetic must not move into the caller, which has the program's flags in place. */
__attribute__((noinline)) static bool run_loop(Run *run, weir_history *history) {
    run->course = (Course){.entry = &run->entry, .history = history};
    run->verdict = REFUSED;
    tally_add(run->entry.loop, TALLY_ENTRIES, 1);
    if (!workers_hold(survey_safely, run))
        return false;
    if (run->verdict == REFUSED) {
        tally_add(run->entry.loop, TALLY_REFUSED, 1);
        pace_refuse(history);
    }
    if (run->verdict != ADMITTED)
        return false;
    while (!run->entry.ended)
        run_spell(run);
    pace_leave(&run->course);
    return true;
}

bool weir_loop_run(const weir_loop *loop, weir_history *history, weir_frame *frame) {
    Run run;
    Entry *entry = &run.entry;
    /* With a trap enabled, the order of the iterations would show. */
    if (workers_are_held() || (entry->modes = modes_take(), modes_trap(&entry->modes))) {
        history->skips = system_is_eager() ? 0 : BUSY_SKIPS;
        return false;
    }
    entry->loop = loop;
    entry->frame = frame;
    entry->done = 0;
    entry->ended = false;
    entry->residue = residue_take();
    const bool ran = run_loop(&run, history);
    residue_give(entry->residue);
    return ran;
}
