/* spans.c: takes the optimiser's regions, and looks for runs of linear stages in what they leave. */
#include "report/spans.h"

#include "linear/facts.h"
#include "plan/steps.h"
#include "report/explain.h"
#include "report/sections.h"

typedef struct {
    const Report *report;
    Surveyor surveyor;
    GPtrArray *spans;
    bool *taken; /* by node as written: it is in a span */
    /* Of the filters in the stream last looked at. */
    int first;
    bool any_taken;
} Finder;

static void look_at_filter(void *context, Stream *stream) {
    Finder *finder = context;
    const Node *twin = report_twin(finder->report, stream);
    if (twin) {
        finder->first = MIN(finder->first, twin->index);
        finder->any_taken |= finder->taken[twin->index];
    }
}

static void look_at(Finder *finder, Stream *stream) {
    finder->first = G_MAXINT;
    finder->any_taken = false;
    stream_walk(stream, look_at_filter, finder);
}

static void take_filter(void *context, Stream *stream) {
    Finder *finder = context;
    const Node *twin = report_twin(finder->report, stream);
    if (twin)
        finder->taken[twin->index] = true;
}

static void add_span(Finder *finder, Stream *stream, const LinearRegion *region) {
    look_at(finder, stream);
    const Span span = {stream, region, system_of(&finder->surveyor, stream), report_rate(finder->report, stream),
                       finder->first};
    g_ptr_array_add(finder->spans, CLONE(finder->report->arena, Span, &span));
    stream_walk(stream, take_filter, finder);
}

/* Branches that are dealt their input are mostly channels, and say more apart. */
static bool joins_run(Finder *finder, Stream *stage) {
    look_at(finder, stage);
    return !finder->any_taken && (stage->kind != STREAM_SPLITJOIN || stage->duplicate) &&
           facts_of(&finder->surveyor, stage)->linear && system_of(&finder->surveyor, stage);
}

/* Stages that remember nothing have a flat response, and those that do not combine are shown one by one. */
static void add_run(Finder *finder, const GPtrArray *stages, guint first, guint count) {
    Stream *run = stream_pipeline(finder->report->arena, stages, first, count);
    if (!facts_of(&finder->surveyor, run)->remembers || run->kind == STREAM_WIRE)
        return;
    if (count == 1 || system_of(&finder->surveyor, run)) {
        add_span(finder, run, NULL);
        return;
    }
    for (guint i = 0; i < count; i++)
        add_run(finder, stages, first + i, 1);
}

static void search(Finder *finder, Stream *stream) {
    GPtrArray *stages = arena_list(finder->report->arena);
    stream_list_stages(stream, stages);
    for (guint first = 0, end = 0; first < stages->len; first = end = end + 1) {
        while (end < stages->len && joins_run(finder, stages->pdata[end]))
            end++;
        if (end > first)
            add_run(finder, stages, first, end - first);
        if (end == stages->len)
            break;
        const Stream *other = stages->pdata[end];
        EACH_IN(Stream, child, other->children)
            search(finder, child);
    }
}

static int by_place(const void *a, const void *b) {
    const int first = (*(const Span *const *)a)->place, second = (*(const Span *const *)b)->place;
    return (first > second) - (first < second);
}

/* Spans that are alike can share their axes and their text. */
static char *likeness(Arena *arena, const Span *span) {
    const LinearRegion *region = span->region;
    const Linear *system = span->system;
    const char *shape =
        system ? arena_printf(arena, "%g %g %g", (double)system->pop, (double)system->push, (double)system->states)
               : "";
    const char *form =
        region ? arena_printf(arena, "%s %g %g", region->form, region->flops_before, region->flops_after) : "";
    return arena_printf(arena, "%s\n%s %s\n%s\n%s\n%g", explain_filters(arena, span->stream), span->stream->input.name,
                        span->stream->output.name, shape, form, span->rate);
}

GPtrArray *find_spans(const Report *report) {
    Arena *arena = report->arena;
    const Plan *plan = report->plan;
    Target *target = CLONE(arena, Target, plan->target);
    target->optimise = true;
    Finder finder = {.report = report,
                     .surveyor = {arena, target, algebra_new(arena), arena_table(arena, NULL, NULL)},
                     .spans = arena_list(arena),
                     .taken = NEW_ARRAY(arena, bool, plan->written->nodes->len)};
    EACH_IN(LinearRegion, region, plan->linear_regions)
        add_span(&finder, region->written, region);
    if (may_remember(report->fresh))
        search(&finder, simplify_stream(arena, report->fresh));
    g_ptr_array_sort(finder.spans, by_place);
    GPtrArray *groups = arena_list(arena);
    GHashTable *by_likeness = arena_table(arena, g_str_hash, g_str_equal);
    EACH_IN(Span, span, finder.spans) {
        char *key = likeness(arena, span);
        GPtrArray *group = g_hash_table_lookup(by_likeness, key);
        if (!group) {
            g_ptr_array_add(groups, group = arena_list(arena));
            g_hash_table_insert(by_likeness, key, group);
        }
        g_ptr_array_add(group, span);
    }
    return groups;
}
