/* bundle.c: merges the branches into one kernel, and vectorises it over the branch's number.
 *
 * Lanes beyond the last branch repeat it, on whatever cells lie where their input would be. */
#include "fuse/bundle.h"

#include "fuse/region.h"
#include "kernel/alike.h"
#include "kernel/vectorise.h"
#include "kernel/walk.h"

enum { MOST_VECTOR_OPERATIONS = 4000, MOST_STRANDS = 512 };

typedef struct {
    Arena *arena;
    const Stream *splitjoin;
    const Kernel *merged;
    Kernel *kernel;
    int branches, lanes;
    const Expr *branch, *firing;
    Var *results; /* a run of lanes for each cell that a branch pushes; the output itself if that is its layout */
} Bundler;

/* Where a round-robin puts cell number `cell` of a branch. */
static const Expr *dealt_index(const Bundler *b, const Expr *cell, const Expr *branch, int64_t weight, int64_t cells) {
    Arena *arena = b->arena;
    if (cells <= weight)
        return expr_scale_add(arena, branch, weight, cell);
    const Expr *round = expr_binary(arena, OP_DIV, cell, expr_int(arena, weight));
    const Expr *within = expr_binary(arena, OP_REM, cell, expr_int(arena, weight));
    return expr_scale_add(arena, branch, weight, expr_scale_add(arena, round, weight * b->branches, within));
}

static void place_tapes(Rewriter *rewriter, Var **var, const Expr **index) {
    const Bundler *b = rewriter->context;
    const Phase *work = &b->merged->work;
    if (*var == b->merged->input) {
        const Expr *cell = expr_scale_add(b->arena, b->firing, work->pop, *index);
        int64_t cells = b->kernel->work.pop / b->branches + work->peek - work->pop;
        *var = b->kernel->input;
        *index = b->splitjoin->duplicate ? cell : dealt_index(b, cell, b->branch, b->splitjoin->split[0], cells);
    } else if (*var == b->merged->output) {
        *var = b->results;
        *index = expr_scale_add(b->arena, expr_scale_add(b->arena, b->firing, work->push, *index), b->lanes, b->branch);
    }
}

static const Expr *new_counter(Arena *arena, const char *name) {
    return expr_load(arena, var_new(arena, name, SCALAR_INT, STORAGE_LOCAL, 0), NULL);
}

static void join_results(const Bundler *b, Block *block, Loc loc) {
    Arena *arena = b->arena;
    int64_t cells = b->kernel->work.push / b->branches;
    const Expr *cell = new_counter(arena, "cell"), *branch = new_counter(arena, "branch");
    Block copy = {0}, branches = {0};
    block_assign(arena, &copy, loc, b->kernel->output, dealt_index(b, cell, branch, b->splitjoin->join[0], cells),
                 expr_load(arena, b->results, expr_scale_add(arena, cell, b->lanes, branch)))
        ->cannot_wrap = true;
    block_repeat(arena, &branches, loc, branch->var, b->branches, copy);
    block_repeat(arena, block, loc, cell->var, cells, branches);
}

static void write_body(Bundler *b, Block *setup) {
    Arena *arena = b->arena;
    Loc loc = b->kernel->loc;
    Block *body = &b->kernel->work.body;
    int64_t cells = b->kernel->work.push / b->branches, firings = cells / b->merged->work.push;
    bool direct = b->branches == b->lanes && b->splitjoin->join[0] == 1;
    b->results = direct ? b->kernel->output
                        : var_new(arena, "results", b->kernel->output->type, STORAGE_LOCAL, (int)cells * b->lanes);
    b->firing = firings == 1 ? expr_int(arena, 0) : new_counter(arena, "turn");
    Block turn = rewrite_block(&(Rewriter){.arena = arena, .context = b, .place = place_tapes}, &b->merged->work.body);
    turn = vectorise_block(arena, &turn, &(Lanes){b->branch->var, b->lanes, true, setup}).block;
    block_declare(arena, body, loc, b->branch->var, expr_int(arena, 0));
    if (!direct)
        block_declare(arena, body, loc, b->results, NULL)->unset = true;
    if (firings == 1)
        block_splice(body, turn);
    else
        block_repeat(arena, body, loc, b->firing->var, firings, turn);
    if (!direct)
        join_results(b, body, loc);
}

int bundle_most_strands(const Stream *branch) {
    return (int)CLAMP(MOST_VECTOR_OPERATIONS / MAX(block_size(&branch->kernel->work.body), 1), 1, MOST_STRANDS);
}

static const char *find_obstacle(Fuser *fuser, Stream *splitjoin, int strands) {
    Stream *first = stream_child(splitjoin, 0);
    for (guint i = 0; i < splitjoin->children->len; i++) {
        const Traits *traits = traits_of(fuser, stream_child(splitjoin, i));
        if (!g_str_equal(traits->shape, traits_of(fuser, first)->shape))
            return "its branches differ in more than their numbers";
        if (splitjoin->split[i] != splitjoin->split[0] || splitjoin->join[i] != splitjoin->join[0])
            return "its weights are unequal";
    }
    if (traits_of(fuser, first)->checked)
        return "its branches have run-time checks, or loops that depend on the data";
    if (strands > bundle_most_strands(first))
        return "it has too many branches";
    return NULL;
}

static Stream *bundle_region(Fuser *fuser, Stream *splitjoin, const Region *region, int strands) {
    Arena *arena = fuser->arena;
    Bundler b = {arena, splitjoin, .branches = (int)splitjoin->children->len, .lanes = strands * fuser->target->lanes};
    Fusion fusion = {.branches = b.branches, .strands = strands, .slack = b.lanes * splitjoin->split[0]};
    Stream *filter = region_filter(fuser, region, splitjoin, fusion);
    GPtrArray *kernels = arena_list(arena);
    for (int lane = 0; lane < b.lanes; lane++)
        g_ptr_array_add(kernels, stream_child(splitjoin, (guint)MIN(lane, b.branches - 1))->kernel);
    b.kernel = filter->kernel;
    b.branch = new_counter(arena, "branch");
    b.merged = merge_kernels(arena, kernels, &(Merge){MERGE_IN_LANES, b.branch, fuser->setup});
    write_body(&b, fuser->setup);
    return filter;
}

Stream *bundle_branches(Fuser *fuser, Stream *splitjoin, int64_t run, const char **obstacle) {
    int strands = ((int)splitjoin->children->len - 1) / fuser->target->lanes + 1;
    *obstacle = find_obstacle(fuser, splitjoin, strands);
    Arena *scratch = arena_new();
    const Region *region = *obstacle ? NULL : region_of(fuser, scratch, splitjoin, run, obstacle);
    Stream *filter = region ? bundle_region(fuser, splitjoin, region, strands) : NULL;
    arena_free(scratch);
    return filter;
}
