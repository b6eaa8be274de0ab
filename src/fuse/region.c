/* region.c: runs one steady state on cells that stand for themselves, each node stepping only when another needs it. */
#include "fuse/region.h"

#include "base/integers.h"
#include "fuse/zones.h"
#include "kernel/walk.h"
#include "stream/rates.h"

enum { MOST_CELLS = 600 * 1000, MOST_NODES = 6000, MOST_CARRIED = 64 };

typedef struct {
    int64_t steps;
    int ready;
    bool busy;
} Progress;

typedef struct {
    Fuser *fuser;
    Arena *arena;
    Region *region;
    GArray **cells;     /* by channel: every Cell that has entered it */
    int64_t *taken;     /* by channel */
    Progress *progress; /* by node */
    int64_t cell_count;
    guint first_needs; /* the firings that the first output waits for, which come first */
    const char *obstacle;
} Simulator;

static bool fail(Simulator *s, const char *obstacle) {
    s->obstacle = s->obstacle ? s->obstacle : obstacle;
    return false;
}

static const Cell *cell_at(const Simulator *s, const Channel *channel, int64_t position) {
    return &g_array_index(s->cells[channel->index], Cell, position);
}

static void push(Simulator *s, const Channel *channel, Cell cell) {
    Progress *progress = &s->progress[channel->from.node->index];
    cell.ready = progress->ready = MAX(progress->ready, cell.ready);
    g_array_append_val(s->cells[channel->index], cell);
    s->cell_count++;
}

static bool step(Simulator *s, const Node *node);

/* Makes `count` cells wait on the channel. */
static bool fill(Simulator *s, const Channel *channel, int64_t count) {
    while (s->cells[channel->index]->len < s->taken[channel->index] + count) {
        if (!step(s, channel->from.node))
            return false;
    }
    return true;
}

static const Channel *branch_in_turn(const Node *router, int64_t position) {
    const GPtrArray *branches = router->kind == NODE_JOIN ? router->inputs : router->outputs;
    EACH_IN(Channel, branch, branches) {
        const End *end = router->kind == NODE_JOIN ? &branch->to : &branch->from;
        if (position < end->offset + end->rate)
            return branch;
    }
    return NULL;
}

static bool step_router(Simulator *s, const Node *router) {
    int64_t position = s->progress[router->index].steps % router->round;
    const Channel *from = router->kind == NODE_JOIN ? branch_in_turn(router, position) : node_input(router);
    if (!fill(s, from, 1))
        return false;
    Cell cell = *cell_at(s, from, s->taken[from->index]++);
    if (router->kind == NODE_DUPLICATE) {
        EACH_IN(Channel, branch, router->outputs)
            push(s, branch, cell);
    } else {
        push(s, router->kind == NODE_JOIN ? node_output(router) : branch_in_turn(router, position), cell);
    }
    return true;
}

static Cell pushed_cell(const Simulator *s, const Firing *firing, int index) {
    if (!firing->traits->moves_only)
        return (Cell){FROM_FIRING, (int)s->region->firings->len, index, 0, 0};
    const Expr *value = firing->traits->trace->outputs[index];
    if (value->op == OP_CONSTANT)
        return (Cell){.origin = FROM_CONSTANT, .value = value->value};
    g_assert(firing->inputs);
    return firing->inputs[value_input_cell(value)];
}

static bool step_filter(Simulator *s, const Node *node) {
    const Phase *work = &node_kernel(node)->work;
    const Channel *input = node_input(node), *output = node_output(node);
    Firing firing = {.node = node, .traits = traits_of(s->fuser, node->stream)};
    if (!firing.traits->moves_only && s->progress[node->index].steps >= node->steady)
        return fail(s, "a filter in it peeks at what another computes");
    if (work->peek > 0) {
        if (!fill(s, input, work->peek))
            return false;
        firing.inputs =
            arena_copy(s->arena, cell_at(s, input, s->taken[input->index]), sizeof(Cell) * (size_t)work->peek);
        firing.ready = firing.inputs[work->peek - 1].ready;
        s->taken[input->index] += work->pop;
        s->cell_count += work->peek;
    }
    const int64_t *need = node->stream->fusion ? node->stream->fusion->need : NULL;
    for (int i = 0; i < work->push; i++) {
        Cell cell = pushed_cell(s, &firing, i);
        cell.ready = !need ? firing.ready : need[i] > 0 && firing.inputs ? firing.inputs[need[i] - 1].ready : 0;
        push(s, output, cell);
    }
    if (!firing.traits->moves_only)
        g_array_append_val(s->region->firings, firing);
    return true;
}

static bool step(Simulator *s, const Node *node) {
    Progress *progress = &s->progress[node->index];
    if (progress->busy)
        return fail(s, "too few items go round its loop");
    if (s->cell_count > MOST_CELLS)
        return fail(s, "its steady state is too long");
    progress->busy = true;
    bool stepped = true;
    if (node->kind == NODE_READER)
        push(s, node_output(node), (Cell){FROM_INPUT, 0, (int)progress->steps, (int)progress->steps + 1, 0});
    else
        stepped = node_is_router(node) ? step_router(s, node) : step_filter(s, node);
    progress->busy = false;
    progress->steps++;
    return stepped;
}

static bool check_shape(Simulator *s) {
    const Graph *graph = s->region->graph;
    if (graph->nodes->len > MOST_NODES || !balance_graph(s->region->graph, NULL))
        return fail(s, "it is too large");
    if (!graph->output)
        return fail(s, "it has no output");
    int64_t carried = 0;
    EACH_IN(Channel, channel, graph->channels) {
        if (!channel_is_fixed(channel) || channel->to.node->group != graph->output->group)
            return fail(s, "a rate in it is zero");
        carried += channel->cell_count;
    }
    EACH_IN(Node, node, graph->nodes) {
        if (node->group != graph->output->group ||
            (node->kind == NODE_FILTER && !node_input(node) && node_kernel(node)->work.peek))
            return fail(s, "a rate in it is zero");
    }
    return carried <= MOST_CARRIED || fail(s, "it holds a long delay");
}

static void lay_channels(Simulator *s) {
    EACH_IN(Channel, channel, s->region->graph->channels) {
        s->cells[channel->index] = arena_array(s->arena, sizeof(Cell));
        for (int i = 0; i < channel->cell_count; i++)
            g_array_append_val(s->cells[channel->index], ((Cell){FROM_CARRIED, (int)s->region->carries->len, i, 0, 0}));
        if (channel->cell_count)
            g_array_append_val(s->region->carries, ((Carry){channel, NULL}));
    }
}

static bool run_steady_state(Simulator *s) {
    Region *region = s->region;
    const Graph *graph = region->graph;
    if (!fill(s, node_input(graph->output), 1))
        return false;
    s->first_needs = region->firings->len;
    EACH_IN(Node, node, graph->nodes) {
        int64_t steps = node->steady * (node == graph->input ? node_output(node)->from.rate : node->round);
        while (node != graph->output && s->progress[node->index].steps < steps) {
            if (!step(s, node))
                return false;
        }
    }
    const Channel *last = node_input(graph->output);
    region->pop = graph->input ? graph->input->steady * node_output(graph->input)->from.rate : 0;
    region->peek = graph->input ? s->progress[graph->input->index].steps : 0;
    region->push = graph->output->steady * last->to.rate;
    region->outputs = cell_at(s, last, 0);
    for (guint i = 0; i < region->carries->len; i++) {
        Carry *carry = &g_array_index(region->carries, Carry, i);
        carry->next = cell_at(s, carry->channel, carry->channel->to.rate * carry->channel->to.node->steady);
    }
    return true;
}

static void mark_cell(Region *region, const Cell *cell) {
    if (cell->origin == FROM_FIRING)
        g_array_index(region->firings, Firing, cell->source).live = true;
}

static void mark_live(Region *region) {
    for (int64_t i = 0; i < region->push; i++)
        mark_cell(region, &region->outputs[i]);
    for (guint i = 0; i < region->carries->len; i++) {
        const Carry *carry = &g_array_index(region->carries, Carry, i);
        for (int64_t k = 0; k < carry->channel->cell_count; k++)
            mark_cell(region, &carry->next[k]);
    }
    for (guint i = region->firings->len; i-- > 0;) {
        Firing *firing = &g_array_index(region->firings, Firing, i);
        firing->live |= firing->traits->stateful || firing->traits->checked;
        for (int64_t k = 0; firing->live && k < node_kernel(firing->node)->work.peek; k++) {
            if (firing_reads(firing, k))
                mark_cell(region, &firing->inputs[k]);
        }
    }
}

/* A failure stops a fused filter before any output of the steady state, and only once all of its input is there. As
 * written it must do the same. A loop that depends on the data needs only to be kept from stale input. */
static bool fails_as_written(const Simulator *s) {
    const Region *region = s->region;
    bool same = region->outputs[0].ready == region->peek, fails = false, has_early_part = false;
    for (guint i = 0; i < region->firings->len; i++) {
        const Firing *firing = &g_array_index(region->firings, Firing, i);
        const Fusion *fusion = firing->node->stream->fusion;
        bool checks = firing->traits->checked && block_find(&node_kernel(firing->node)->work.body, KIND(STMT_CHECK));
        same &= !checks || (firing->ready == region->peek && i < s->first_needs);
        fails |= checks;
        has_early_part |= fusion && fusion->need;
    }
    return same && !(fails && has_early_part);
}

/* A firing that has to wait for the rest of the steady state would miss a change of a parameter in between. */
static bool check_live_firings(Simulator *s, int64_t run) {
    const Region *region = s->region;
    run = greatest_common_divisor(run, region->pop);
    for (guint i = 0; i < region->firings->len; i++) {
        const Firing *firing = &g_array_index(region->firings, Firing, i);
        if (firing->traits->live && round_up(firing->ready, run) < region->peek)
            return fail(s, arena_printf(s->fuser->arena, "'%s' would see a live parameter change at another sample",
                                        firing->node->stream->name));
    }
    return true;
}

/* The scheduler can push the outputs of one unfinished steady state early, but not those of two. */
static bool find_needs(Simulator *s, bool checked) {
    Region *region = s->region;
    int64_t first = region->outputs[0].ready, last = region->outputs[region->push - 1].ready;
    if (checked && !fails_as_written(s))
        return fail(s, "a run-time check in it, or a loop that depends on the data, would run at another moment");
    if (last < region->peek && (first == 0 || region->pop + first < region->peek))
        return fail(s, "its outputs would come late");
    if (first == region->peek)
        return true;
    int64_t *need = NEW_ARRAY(s->fuser->arena, int64_t, region->push);
    for (int64_t i = 0; i < region->push; i++)
        need[i] = region->outputs[i].ready;
    region->need = need;
    return true;
}

const Region *region_of(Fuser *fuser, Arena *scratch, Stream *stream, int64_t run, const char **obstacle) {
    Graph *graph = graph_flatten(scratch, stream);
    Region region = {graph, .firings = arena_array(scratch, sizeof(Firing)),
                     .carries = arena_array(scratch, sizeof(Carry))};
    Simulator s = {.fuser = fuser, .arena = scratch, .region = &region};
    s.cells = NEW_ARRAY(scratch, GArray *, graph->channels->len);
    s.taken = NEW_ARRAY(scratch, int64_t, graph->channels->len);
    s.progress = NEW_ARRAY(scratch, Progress, graph->nodes->len);
    lay_channels(&s);
    bool fusable = check_shape(&s) && run_steady_state(&s);
    fusable =
        fusable && (!obstacle || (check_live_firings(&s, run) && find_needs(&s, traits_of(fuser, stream)->checked)));
    fuser->cell_budget -= s.cell_count + 16 * (int64_t)graph->nodes->len;
    if (obstacle)
        *obstacle = s.obstacle;
    if (!fusable)
        return NULL;
    mark_live(&region);
    return CLONE(scratch, Region, &region);
}

Stream *region_filter(Fuser *fuser, const Region *region, const Stream *stream, Fusion fusion) {
    Arena *arena = fuser->arena;
    Stream *filter = stream_new(arena, STREAM_FILTER, stream->name, stream->loc, stream->input, stream->output);
    Kernel *kernel = filter->kernel = kernel_new(arena, stream->name, stream->loc);
    kernel->input = stream->input.width ? var_new(arena, "in", stream->input.cell, STORAGE_INPUT, 0) : NULL;
    kernel->output = var_new(arena, "out", stream->output.cell, STORAGE_OUTPUT, 0);
    kernel->work = (Phase){.loc = stream->loc, .pop = region->pop, .peek = region->peek, .push = region->push};
    filter->zone = zone_of(stream);
    fusion.need = region->need;
    fusion.filters = stream_filters(stream);
    filter->fusion = CLONE(arena, Fusion, &fusion);
    return filter;
}
