/* fuse.c: chooses what to fuse.
 *
 * Filters without state fuse as far as they can, since the result runs one firing in each lane and only its two ends
 * pay for a transposition. Filters with state stay out of that. They run beside their like in other branches, or fuse
 * into short scalar chains, where the processor overlaps one's recurrence with the next's. */
#include "fuse/fuse.h"

#include "fuse/bundle.h"
#include "fuse/fission.h"
#include "fuse/groups.h"
#include "fuse/isolate.h"
#include "fuse/stages.h"
#include "fuse/zones.h"
#include "kernel/alike.h"
#include "kernel/walk.h"

#include <math.h>

enum {
    CODE_BUDGET = 9000,
    TRACE_BUDGET = 3 * 1000 * 1000,
    CELL_BUDGET = 20 * 1000 * 1000,
    MOST_TAPE_CELLS = 4096, /* at either end of a fused filter; a vector of them should stay in the cache */
    MOST_SCALAR_MODE_CELLS = 64,
    FUSED_BUDGET = 8000, /* a fused filter has its own copy of the code of each part */
    SHORT_CODE = 700,    /* what one may have once that is spent */
    LONGEST_RUN = 512,
    WHOLE_OPERATIONS = 1200, /* a region up to this size becomes straight code */
    PART_OPERATIONS = 560,   /* and so do parts of a larger one, up to this size and this many cells */
    PART_CELLS = 64,
    CHAIN_OPERATIONS = 200,
    LOOSE_LOOP_CELLS = 32,
};

static const char TOO_MUCH_CODE[] = "its code would be too long";

bool loop_is_tight(const Stream *loop) {
    return loop->item_cells < LOOSE_LOOP_CELLS * MAX(loop->join[1], 1);
}

int64_t cells_at_a_time(const Stream *stream) {
    const Kernel *kernel = stream ? stream->kernel : NULL;
    const bool plain =
        kernel && !kernel->prework && !kernel_is_dynamic(kernel) && !(stream->fusion && stream->fusion->need);
    return plain ? MAX(kernel->work.push, 1) : 1;
}

static Stream *with_children(Fuser *fuser, const Stream *composite, GPtrArray *children) {
    if (composite->kind == STREAM_PIPELINE && children->len == 1)
        return children->pdata[0];
    Stream *copy = CLONE(fuser->arena, Stream, composite);
    copy->children = children;
    return copy;
}

static GPtrArray *stages_of(Fuser *fuser, Stream *pipeline) {
    GPtrArray *list = arena_list(fuser->arena);
    stream_list_stages(pipeline, list);
    if (list->len == 0)
        g_ptr_array_add(list, stream_new(fuser->arena, STREAM_WIRE, pipeline->name, pipeline->loc, pipeline->input,
                                         pipeline->output));
    return list;
}

/* ---- Making one filter of a stream ---- */

static bool fits_tapes(const Fuser *fuser, Load load) {
    const Target *target = fuser->target;
    const int most = target->tiles ? target->tile_cells : target->lanes == 1 ? MOST_SCALAR_MODE_CELLS : MOST_TAPE_CELLS;
    return fmax(load.pop, load.push) <= most;
}

static bool is_small_part(Load load) {
    return load.operations <= PART_OPERATIONS && fmax(load.pop, load.push) <= PART_CELLS;
}

static Stream *fuse_parts(Fuser *fuser, Stream *stream);

/* Like filters share their code, so each shape is paid for once. Code with checks also has a scalar twin. */
static bool afford(Fuser *fuser, Kernel *kernel, bool checked) {
    int64_t size = block_size(&kernel->work.body) * (checked ? 2 : 1);
    if (size <= SHORT_CODE)
        return true;
    const char *shape = kernel_shape(fuser->arena, kernel);
    if (!g_hash_table_contains(fuser->charged, shape) && size > fuser->fused_budget)
        return false;
    fuser->fused_budget -= g_hash_table_add(fuser->charged, (char *)shape) ? size : 0;
    return true;
}

static Stream *fuse_region(Fuser *fuser, Arena *scratch, Stream *stream, const char **obstacle) {
    const Region *region = region_of(fuser, scratch, stream, 1, obstacle);
    if (!region)
        return NULL;
    Stream *filter = region_filter(fuser, region, stream, (Fusion){0});
    if (traits_of(fuser, stream)->load.operations > WHOLE_OPERATIONS) {
        const Region *coarser = region_of(fuser, scratch, fuse_parts(fuser, stream), 1, NULL);
        region = coarser && coarser->pop == region->pop && coarser->peek == region->peek ? coarser : region;
    }
    write_stages(fuser, region, filter->kernel);
    *obstacle = TOO_MUCH_CODE;
    return afford(fuser, filter->kernel, traits_of(fuser, stream)->checked) ? filter : NULL;
}

/* NULL if it cannot be done; `obstacle` then says why. */
static Stream *fuse_whole(Fuser *fuser, Stream *stream, const char **obstacle) {
    const Traits *traits = traits_of(fuser, stream);
    *obstacle = traits->obstacle                   ? arena_printf(fuser->arena, "it %s", traits->obstacle)
                : !fits_tapes(fuser, traits->load) ? "its steady state is too long"
                : fuser->cell_budget < 0           ? "the program is too large"
                : traits->stateful && spans_tiles(stream, stream) ? "it has state, and work for several tiles"
                                                                  : NULL;
    if (*obstacle || stream->kind == STREAM_FILTER)
        return *obstacle ? NULL : stream;
    Arena *scratch = arena_new();
    Stream *filter = fuse_region(fuser, scratch, stream, obstacle);
    arena_free(scratch);
    return filter;
}

static Stream *fuse_part(Fuser *fuser, Stream *stream) {
    const Traits *traits = traits_of(fuser, stream);
    if (traits->moves_only || stream->children->len == 0)
        return stream;
    const char *obstacle;
    Stream *filter = is_small_part(traits->load) ? fuse_whole(fuser, stream, &obstacle) : NULL;
    return filter && traits_of(fuser, filter)->trace ? filter : fuse_parts(fuser, stream);
}

/* Fuses the small parts of a large region first, so that their cells stay in registers. */
static Stream *fuse_parts(Fuser *fuser, Stream *stream) {
    GPtrArray *parts = arena_list(fuser->arena);
    bool pipeline = stream->kind == STREAM_PIPELINE;
    const GPtrArray *children = pipeline ? stages_of(fuser, stream) : stream->children;
    for (guint first = 0, count; first < children->len; first += count) {
        const Traits *traits = traits_of(fuser, children->pdata[first]);
        Load load = traits->load;
        for (count = 1; pipeline && !traits->moves_only && first + count < children->len; count++) {
            load = load_in_series(load, traits_of(fuser, children->pdata[first + count])->load);
            if (!is_small_part(load))
                break;
        }
        bool whole = pipeline && count > 1 && count == children->len;
        for (guint i = 0; i < (whole ? count : 1); i++)
            g_ptr_array_add(parts,
                            fuse_part(fuser, stream_pipeline(fuser->arena, children, first + i, whole ? 1 : count)));
    }
    return with_children(fuser, stream, parts);
}

/* ---- Pipelines ---- */

static Stream *optimise_alone(Fuser *fuser, Stream *stream, const Stream *before, bool tight);

/* Whether a stream may join a run, which has `load` with it. */
typedef bool Joins(Fuser *fuser, Stream *stream, Load load);

static bool joins_stateless_run(Fuser *fuser, Stream *stream, Load load) {
    const Traits *traits = traits_of(fuser, stream);
    return !traits->obstacle && !traits->stateful && stream->output.width && fits_tapes(fuser, load);
}

/* A filter that would vectorise joins a scalar chain only if it does next to nothing. */
static bool joins_chain(Fuser *fuser, Stream *stream, Load load) {
    const Traits *traits = traits_of(fuser, stream);
    if (traits->obstacle || !traits->trace || !stream->output.width || load.operations > CHAIN_OPERATIONS ||
        fmax(load.pop, load.push) > PART_CELLS)
        return false;
    return fuser->target->lanes == 1 || traits->recurrent ||
           traits->load.cycles <= 2.5 * fmin(traits->load.pop, traits->load.push);
}

/* How many streams from `first` on look as if they could fuse. Only moves may come before a filter that peeks. */
static guint run_length(Fuser *fuser, const GPtrArray *streams, guint first, Joins *joins) {
    Load load = {0};
    bool computed = false;
    guint count = 0;
    for (; first + count < streams->len && count < LONGEST_RUN; count++) {
        Stream *stream = streams->pdata[first + count];
        const Traits *traits = traits_of(fuser, stream);
        load = count ? load_in_series(load, traits->load) : traits->load;
        if (!joins(fuser, stream, load) || (computed && traits->peeks) ||
            (joins == joins_chain && spans_tiles(streams->pdata[first], stream)))
            break;
        computed |= !traits->moves_only;
    }
    return count;
}

/* Fuses the longest run from `first` that it can find, and sets `count` to its length. NULL if there is none. */
static Stream *fuse_run(Fuser *fuser, const GPtrArray *streams, guint first, Joins *joins, guint *count) {
    enum { CLOSE_TRIES = 4 };
    *count = run_length(fuser, streams, first, joins);
    for (int tries = 0; *count > 1; *count = tries++ < CLOSE_TRIES ? *count - 1 : *count * 2 / 3) {
        Stream *run = stream_pipeline(fuser->arena, streams, first, *count);
        if (joins == joins_chain && !traits_of(fuser, run)->stateful)
            break;
        const char *obstacle;
        Stream *filter = fuse_whole(fuser, run, &obstacle);
        if (filter)
            return filter;
        stream_note(fuser->arena, streams->pdata[first], "not fused with all that follows: %s", obstacle);
        /* Such a try is dear, and one stream fewer would seldom help. */
        if (obstacle == TOO_MUCH_CODE)
            *count = *count / 2 + 1;
    }
    *count = 1;
    return NULL;
}

static void note_boundary(Fuser *fuser, const Stream *before, Stream *stream) {
    const Traits *traits = traits_of(fuser, stream);
    if (stream->kind != STREAM_FILTER || before->kind == STREAM_READER)
        return;
    if (traits->obstacle)
        stream_note(fuser->arena, stream, "not fused: it %s", traits->obstacle);
    else if (traits->peeks)
        stream_note(fuser->arena, stream, "not fused with what precedes it: it peeks");
}

/* Any other stream counts as a pipeline of one. */
static Stream *optimise_pipeline(Fuser *fuser, Stream *pipeline, bool tight) {
    GPtrArray *written = stages_of(fuser, pipeline), *streams = tight ? written : arena_list(fuser->arena);
    for (guint i = 0; !tight && i < written->len; i++)
        isolate_recurrence(fuser, written->pdata[i], streams);
    GPtrArray *vectors = arena_list(fuser->arena), *all = arena_list(fuser->arena);
    for (guint first = 0, count; first < streams->len; first += count) {
        Stream *fused = fuse_run(fuser, streams, first, joins_stateless_run, &count);
        const Stream *before = first > 0 ? streams->pdata[first - 1] : NULL;
        if (before)
            note_boundary(fuser, before, streams->pdata[first]);
        g_ptr_array_add(vectors, fused ? fused : optimise_alone(fuser, streams->pdata[first], before, tight));
    }
    for (guint first = 0, count; first < vectors->len; first += count) {
        Stream *fused = fuse_run(fuser, vectors, first, joins_chain, &count);
        fused = fused ? fused : vectors->pdata[first];
        if (tight || !cut_into_stages(fuser, fused, all))
            g_ptr_array_add(all, fused);
    }
    return stream_pipeline(fuser->arena, all, 0, all->len);
}

/* ---- Split-joins and feedback loops ---- */

static bool lanes_would_pay(const Fuser *fuser, const Stream *splitjoin, Load load) {
    double branches = splitjoin->children->len, lanes = fuser->target->lanes;
    double moves = load.pop + load.push;
    double apart = load.state_cycles + (load.cycles - load.state_cycles) / lanes + moves;
    return lanes > 1 && branches > 1 && load.cycles / branches * ceil(branches / lanes) + moves / 2 < apart;
}

static Stream *fuse_into_lanes(Fuser *fuser, Stream *splitjoin, const Stream *before, const char **obstacle) {
    GPtrArray *branches = arena_list(fuser->arena);
    EACH_IN(Stream, child, splitjoin->children) {
        Stream *branch = fuse_whole(fuser, child, obstacle);
        if (!branch)
            return NULL;
        g_ptr_array_add(branches, branch);
    }
    Stream *fused = with_children(fuser, splitjoin, branches), *groups = bundle_in_groups(fuser, fused);
    return groups ? groups : bundle_branches(fuser, fused, cells_at_a_time(before), obstacle);
}

static Stream *fuse_composite(Fuser *fuser, Stream *stream, const Stream *before) {
    const Traits *traits = traits_of(fuser, stream);
    const char *obstacle = "some of its filters have state, and would keep the rest from being vectorised";
    bool loop = stream->kind == STREAM_FEEDBACK, blocked = traits->obstacle != NULL;
    if (!loop && !blocked && traits->stateful && lanes_would_pay(fuser, stream, traits->load)) {
        const char *unlike;
        Stream *bundle = fuse_into_lanes(fuser, stream, before, &unlike);
        if (bundle)
            return bundle;
        stream_note(fuser->arena, stream, "its branches do not run side by side in lanes: %s", unlike);
    }
    bool scalar_anyway =
        traits->load.operations <= CHAIN_OPERATIONS && traits->load.cycles <= 2 * traits->load.state_cycles + 8;
    bool wanted = blocked || (loop ? loop_is_tight(stream) : !traits->stateful || scalar_anyway);
    Stream *filter = wanted ? fuse_whole(fuser, stream, &obstacle) : NULL;
    if (!filter)
        stream_note(fuser->arena, stream, "not fused whole: %s",
                    loop && !wanted ? "its delay is long enough for its filters to run in batches" : obstacle);
    return filter;
}

static Stream *as_routine(Fuser *fuser, const Stream *filter, const Routine *routine) {
    Stream *stream = CLONE(fuser->arena, Stream, filter);
    stream->kind = STREAM_ROUTINE;
    stream->kernel = NULL;
    stream->routine = routine;
    return stream;
}

/* Anything but a pipeline. `before` is the stage that feeds it, or NULL. */
static Stream *optimise_alone(Fuser *fuser, Stream *stream, const Stream *before, bool tight) {
    const Routine *routine = traits_of(fuser, stream)->routine;
    if (stream->children->len == 0)
        return routine && !tight ? as_routine(fuser, stream, routine) : stream;
    Stream *filter = fuse_composite(fuser, stream, before);
    if (filter)
        return filter;
    GPtrArray *children = arena_list(fuser->arena);
    EACH_IN(Stream, child, stream->children)
        g_ptr_array_add(
            children,
            optimise_pipeline(fuser, child, tight || (stream->kind == STREAM_FEEDBACK && loop_is_tight(stream))));
    return with_children(fuser, stream, children);
}

/* Examining a fused filter is what makes its code straight. */
static void examine(void *fuser, Stream *stream) {
    if (stream->kind == STREAM_FILTER)
        traits_of(fuser, stream);
}

Stream *fuse_stream(Arena *arena, const Target *target, Tuner *tune, Stream *top, Block *setup) {
    Fuser fuser = {arena,
                   target,
                   tune,
                   setup,
                   .code_budget = CODE_BUDGET,
                   .fused_budget = FUSED_BUDGET,
                   .trace_budget = TRACE_BUDGET,
                   .cell_budget = CELL_BUDGET};
    fuser.traits = arena_table(arena, NULL, NULL);
    fuser.charged = arena_table(arena, g_str_hash, g_str_equal);
    if (target->tiles > 1)
        assign_zones(arena, top, target->tiles);
    Stream *fused = optimise_pipeline(&fuser, top, false);
    stream_walk(fused, examine, &fuser);
    return fused;
}
