/* groups.c: a group is a run of like branches. A run ends at an odd branch, such as one whose gain of 1 has vanished,
 * and where its code would be too long. Slow branches also go in short runs, so that threads can share them out. */
#include "fuse/groups.h"

#include "fuse/bundle.h"

#include <math.h>

/* So many strands hide the latency of a recurrence. */
enum { AMPLE_STRANDS = 4, SLOW_CYCLES_A_CELL = 16 };

static bool are_alike(Fuser *fuser, const Stream *splitjoin, guint a, guint b) {
    return g_str_equal(traits_of(fuser, stream_child(splitjoin, a))->shape,
                       traits_of(fuser, stream_child(splitjoin, b))->shape) &&
           splitjoin->split[a] == splitjoin->split[b] && splitjoin->join[a] == splitjoin->join[b];
}

/* Of the run of like branches from `first`, as many as should go in its first group, with the rest as even as can be.
 */
static guint group_size(Fuser *fuser, const Stream *splitjoin, guint first) {
    guint run = 1;
    while (first + run < splitjoin->children->len && are_alike(fuser, splitjoin, first, first + run))
        run++;
    Stream *branch = stream_child(splitjoin, first);
    const Load load = traits_of(fuser, branch)->load;
    const bool shared = !fuser->target->library && load.cycles > SLOW_CYCLES_A_CELL * fmax(load.pop, load.push);
    const double lanes = fuser->target->lanes, strands = ceil(run / lanes);
    const double groups = ceil(strands / MIN(bundle_most_strands(branch), shared ? AMPLE_STRANDS : INT32_MAX));
    return MIN(run, (guint)(ceil(strands / groups) * lanes));
}

static Stream *empty_like(Arena *arena, const Stream *splitjoin) {
    Stream *copy = CLONE(arena, Stream, splitjoin);
    copy->children = arena_list(arena);
    copy->split = NEW_ARRAY(arena, int64_t, splitjoin->children->len);
    copy->join = NEW_ARRAY(arena, int64_t, splitjoin->children->len);
    return copy;
}

static void add_branch(Stream *splitjoin, Stream *branch, int64_t split, int64_t join) {
    splitjoin->split[splitjoin->children->len] = split;
    splitjoin->join[splitjoin->children->len] = join;
    g_ptr_array_add(splitjoin->children, branch);
}

static Stream *bundle_group(Fuser *fuser, const Stream *splitjoin, guint first, guint count) {
    Stream *group = empty_like(fuser->arena, splitjoin);
    for (guint i = first; i < first + count; i++)
        add_branch(group, stream_child(splitjoin, i), splitjoin->split[i], splitjoin->join[i]);
    const char *obstacle;
    bool flows = splitjoin->split[first] > 0 && splitjoin->join[first] > 0;
    return flows && 4 * (int)count >= fuser->target->lanes && count > 1 ? bundle_branches(fuser, group, 1, &obstacle)
                                                                        : NULL;
}

Stream *bundle_in_groups(Fuser *fuser, Stream *splitjoin) {
    const guint branches = splitjoin->children->len;
    if (group_size(fuser, splitjoin, 0) == branches)
        return NULL;
    Stream *groups = empty_like(fuser->arena, splitjoin);
    guint bundled = 0;
    for (guint first = 0, count; first < branches; first += count) {
        count = group_size(fuser, splitjoin, first);
        Stream *bundle = bundle_group(fuser, splitjoin, first, count);
        if (bundle)
            add_branch(groups, bundle, splitjoin->split[first] * (splitjoin->duplicate ? 1 : count),
                       splitjoin->join[first] * count);
        for (guint i = first; !bundle && i < first + count; i++)
            add_branch(groups, stream_child(splitjoin, i), splitjoin->split[i], splitjoin->join[i]);
        bundled += bundle ? count : 0;
    }
    return 4 * bundled >= 3 * branches ? groups : NULL;
}
