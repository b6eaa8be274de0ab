/* gates.c: keeps live filters that take none of the program's input from running ahead, as they otherwise would.
 *
 * Such a filter fires only as often as it is needed: by the firings that the input so far allows, or in a generator by
 * the outputs asked for so far. That is counted on the program as written, item by item, until it repeats. A gate
 * before the filter then lets through just the input for so many firings, or for a source one token for each. */
#include "plan/steps.h"

#include "stream/flow.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_ITEMS = 1 << 19, MOST_ENTRIES = 1 << 21, MOST_VISITS = 100 * 1000 * 1000, SURELY_STEADY = 2 };

typedef struct {
    Node *node;
    GArray *due; /* double: the cells that may have passed, by items counted */
} Gate;

typedef struct {
    Arena *arena;
    const Graph *graph;
    Node *clock; /* the graph's input or its output */
    /* By node: the input reaches it; a gate's filter serves it; its steps as far as the input allows, and as needed. */
    bool *fed, *served;
    int64_t *allowed, *needed;
    GPtrArray *gates; /* Gate */
    GHashTable *by_stream;
    int64_t visits;
} Tally;

static bool carries_items(const Channel *channel) {
    return (channel->from.rate > 0 || channel->from.dynamic) && (channel->to.rate > 0 || channel->to.dynamic);
}

static void find_fed(Tally *c) {
    EACH_IN(Node, node, c->graph->nodes) {
        c->fed[node->index] = node == c->graph->input;
        EACH_IN(Channel, channel, node->inputs)
            c->fed[node->index] |= c->fed[channel->from.node->index] && carries_items(channel);
    }
    c->clock = c->fed[c->graph->output->index] ? c->graph->input : c->graph->output;
}

/* Whether it fires whenever it can, and so decides what the filters without input must give. */
static bool sets_pace(const Tally *c, const Node *node) {
    return node == c->graph->output || (c->clock == c->graph->input && c->fed[node->index] && !node_is_router(node));
}

/* Marks the nodes that lead to one that sets the pace, and of those the ones that a dynamic rate parts from it. */
static void find_paths(const Tally *c, bool *useful, bool *uneven) {
    for (bool grew = true; grew;) {
        grew = false;
        for (guint i = c->graph->nodes->len; i-- > 0;) {
            const Node *node = graph_node(c->graph, i);
            const bool pacer = sets_pace(c, node);
            bool leads = pacer, irregular = pacer && c->fed[i] && node->erratic;
            EACH_IN(Channel, channel, node->outputs) {
                const int next = channel->to.node->index;
                if (!pacer && carries_items(channel) && useful[next]) {
                    leads = true;
                    irregular |= uneven[next] || !channel_is_fixed(channel);
                }
            }
            grew |= leads != useful[i] || irregular != uneven[i];
            useful[i] = leads;
            uneven[i] = irregular;
        }
    }
}

static void mark_served(Tally *c, const bool *useful) {
    EACH_IN(Node, node, c->graph->nodes) {
        EACH_IN(Channel, channel, node->inputs) {
            const Node *from = channel->from.node;
            c->served[node->index] |= useful[node->index] && c->served[from->index] && !sets_pace(c, from);
        }
    }
}

static bool refuse(Diags *diags, const Node *node, const char *why) {
    diag_error(diags, node->loc,
               "filter '%s' uses a live parameter and takes none of the program's input, so a change needs its "
               "firings to be counted in advance, but %s",
               node->stream->name, why);
    return false;
}

static bool find_gates(Tally *c, const Plan *plan, Diags *diags) {
    bool *useful = NEW_ARRAY(c->arena, bool, c->graph->nodes->len);
    bool *uneven = NEW_ARRAY(c->arena, bool, c->graph->nodes->len);
    find_paths(c, useful, uneven);
    EACH_IN(Node, node, c->graph->nodes) {
        Kernel *kernel = node_kernel(node);
        if (!kernel || c->fed[node->index] || !useful[node->index] || !kernel_is_live(kernel))
            continue;
        if (uneven[node->index] || kernel_is_dynamic(kernel))
            return refuse(diags, node, "they depend on a dynamic rate");
        if (plan->routes->len)
            return refuse(diags, node, "the program sends messages");
        if (kernel->work.pop == 0 && (kernel->work.peek || (kernel->prework && kernel->prework->peek)))
            return refuse(diags, node, "it reads items that its `work` never pops");
        Gate *gate = CLONE(c->arena, Gate, &((Gate){node, arena_array(c->arena, sizeof(double))}));
        g_ptr_array_add(c->gates, gate);
        g_hash_table_insert(c->by_stream, node->stream, gate);
        c->served[node->index] = true;
    }
    mark_served(c, useful);
    return true;
}

/* ---- Counting ---- */

/* Channels from nodes that the input does not reach count as endless. */
static bool allow_more(Tally *c) {
    bool grew = false;
    EACH_IN(Node, node, c->graph->nodes) {
        if (!c->fed[node->index] || node->erratic || node == c->clock)
            continue;
        int64_t steps = ENDLESS;
        EACH_IN(Channel, channel, node->inputs) {
            const int from = channel->from.node->index;
            if (c->fed[from] && carries_items(channel))
                steps = MIN(
                    steps, steps_allowed(channel, cells_moved(&channel->from, c->allowed[from]) + channel->cell_count));
        }
        grew |= steps > c->allowed[node->index];
        c->allowed[node->index] = steps;
    }
    return grew;
}

static bool need_more(Tally *c) {
    bool grew = false;
    for (guint i = c->graph->nodes->len; i-- > 0;) {
        const Node *node = graph_node(c->graph, i);
        int64_t steps = sets_pace(c, node) ? c->allowed[i] : 0;
        EACH_IN(Channel, channel, node->outputs) {
            if (!sets_pace(c, node) && channel_is_fixed(channel))
                steps =
                    MAX(steps, steps_to_push(channel, cells_needed(&channel->to, c->needed[channel->to.node->index])));
        }
        grew |= steps > c->needed[i];
        c->needed[i] = steps;
    }
    return grew;
}

static void count_item(Tally *c, int64_t items) {
    c->allowed[c->clock->index] = items;
    for (bool grew = c->clock == c->graph->input; grew && c->visits < MOST_VISITS; c->visits += c->graph->nodes->len)
        grew = allow_more(c);
    for (bool grew = true; grew && c->visits < MOST_VISITS; c->visits += c->graph->nodes->len)
        grew = need_more(c);
    EACH_IN(Gate, gate, c->gates) {
        const int64_t firings = c->needed[gate->node->index];
        const double cells =
            (double)(node_kernel(gate->node)->work.pop ? cells_needed(&node_input(gate->node)->to, firings) : firings);
        g_array_append_val(gate->due, cells);
    }
}

/* Whether each node that counts was past its start a period ago, and has since done one steady state. */
static bool repeats(const Tally *c, int64_t *before) {
    bool same = true;
    EACH_IN(Node, node, c->graph->nodes) {
        const int i = node->index;
        const bool by_input = c->clock == c->graph->input && c->fed[i] && !node->erratic;
        const int64_t counts[] = {c->allowed[i], c->needed[i]};
        for (int k = 0; k < 2; k++, before++) {
            const bool steady = *before >= SURELY_STEADY && counts[k] - *before == node->steady * node->round;
            same &= steady || !(k ? c->served[i] : by_input);
            *before = counts[k];
        }
    }
    return same;
}

static bool count_until_it_repeats(Tally *c) {
    int64_t *before = NEW_ARRAY(c->arena, int64_t, 2 * c->graph->nodes->len);
    const int64_t most = MIN(MOST_ITEMS, MOST_ENTRIES / c->gates->len);
    for (int64_t items = 0; items < most; items++) {
        count_item(c, items);
        if (c->visits >= MOST_VISITS)
            return false;
        if (items % c->clock->steady == 0 && repeats(c, before))
            return true;
    }
    return false;
}

/* ---- The new tree ---- */

static const ItemType TOKEN = {"int", ITEM_NUMBER, SCALAR_INT, 1};

static const Routine *gate_routine(const Tally *c, const Gate *gate, int64_t pop, int cell_bytes) {
    Routine *routine = NEW(c->arena, Routine);
    Var *due = var_new(c->arena, "due", SCALAR_DOUBLE, STORAGE_TABLE, (int)gate->due->len);
    due->values = (const double *)(void *)gate->due->data;
    routine->tables = arena_list(c->arena);
    g_ptr_array_add(routine->tables, due);
    routine->form = "a gate, which keeps a live filter from running ahead of need";
    routine->runtime_file = "gate.h";
    routine->call = arena_printf(
        c->arena, "weir_gate_turn(call, WEIR_LIVE(call->self), (weir_gate){$0, %d, %" PRId64 ", %" PRId64 ", %d, %d});",
        due->length, c->clock->steady, gate->node->steady * MAX(pop, 1), pop ? cell_bytes : 0,
        c->clock == c->graph->input);
    routine->push = pop ? gate->node->stream->input.width : 1;
    routine->pop = routine->peek = pop ? routine->push : 0;
    routine->batch = 1;
    routine->state_bytes = sizeof(uint64_t);
    return routine;
}

/* A source that pops a token for each firing, and never looks at it. */
static Stream *taking_tokens(Arena *arena, const Stream *source) {
    Stream *filter = CLONE(arena, Stream, source);
    Kernel *kernel = filter->kernel = CLONE(arena, Kernel, source->kernel);
    filter->input = TOKEN;
    kernel->input = var_new(arena, "tokens", TOKEN.cell, STORAGE_INPUT, 0);
    kernel->work.pop = kernel->work.peek = 1;
    if (kernel->prework) {
        kernel->prework = CLONE(arena, Phase, kernel->prework);
        kernel->prework->pop = kernel->prework->peek = 1;
    }
    return filter;
}

/* `stream` starts with the gate's filter, and takes tokens if that is a source. */
static Stream *behind_gate(const Tally *c, const Gate *gate, Stream *stream) {
    const Stream *filter = gate->node->stream;
    Stream *door = stream_new(c->arena, STREAM_ROUTINE, arena_printf(c->arena, "%s (gate)", filter->name), filter->loc,
                              filter->input, stream->input);
    door->routine = gate_routine(c, gate, filter->kernel->work.pop, scalar_bytes(filter->input.cell));
    GPtrArray *both = arena_list(c->arena);
    g_ptr_array_add(both, door);
    g_ptr_array_add(both, stream);
    return stream_pipeline(c->arena, both, 0, 2);
}

/* After a filter that fires only when needed, one that takes all of a firing's output at once does the same. */
static bool follows_closely(const Stream *before, const Stream *stage) {
    return before && stage->kernel && !kernel_is_dynamic(stage->kernel) && !stage->kernel->prework &&
           !before->kernel->prework && before->kernel->work.push <= stage->kernel->work.pop;
}

/* The gate of the source that a stream starts with, or NULL. */
static const Gate *first_gate(const Tally *c, Stream *stream) {
    g_autoptr(GPtrArray) stages = g_ptr_array_new();
    stream_list_stages(stream, stages);
    return stages->len && stream->input.width == 0 ? g_hash_table_lookup(c->by_stream, stages->pdata[0]) : NULL;
}

/* Sources side by side that fire alike can share one gate, and so can still be fused. Returns it, or NULL. */
static const Gate *shared_gate(const Tally *c, const Stream *splitjoin) {
    const Gate *first = first_gate(c, stream_child(splitjoin, 0));
    EACH_IN(Stream, branch, splitjoin->children) {
        const Gate *gate = first_gate(c, branch);
        if (!first || !gate || splitjoin->input.width || gate->node->steady != first->node->steady ||
            memcmp(gate->due->data, first->due->data, first->due->len * sizeof(double)) != 0)
            return NULL;
    }
    return first;
}

static Stream *with_gates(const Tally *c, Stream *stream, bool gets_tokens);

static Stream *composite_with_gates(const Tally *c, const Stream *composite) {
    const Gate *shared = composite->kind == STREAM_SPLITJOIN ? shared_gate(c, composite) : NULL;
    Stream *copy = CLONE(c->arena, Stream, composite);
    copy->children = arena_list(c->arena);
    EACH_IN(Stream, child, composite->children)
        g_ptr_array_add(copy->children, with_gates(c, child, shared != NULL));
    if (!shared)
        return copy;
    copy->input = TOKEN;
    copy->duplicate = true;
    copy->split = NEW_ARRAY(c->arena, int64_t, copy->children->len);
    for (guint i = 0; i < copy->children->len; i++)
        copy->split[i] = 1;
    return behind_gate(c, shared, copy);
}

static Stream *stage_with_gates(const Tally *c, Stream *stage) {
    const Gate *gate = g_hash_table_lookup(c->by_stream, stage);
    if (gate)
        return behind_gate(c, gate, stage->kernel->work.pop ? stage : taking_tokens(c->arena, stage));
    return stage->children->len ? composite_with_gates(c, stage) : stage;
}

/* If it `gets_tokens`, the source that it starts with has its gate further out. */
static Stream *with_gates(const Tally *c, Stream *stream, bool gets_tokens) {
    GPtrArray *stages = arena_list(c->arena), *gated = arena_list(c->arena);
    stream_list_stages(stream, stages);
    const Stream *restrained = NULL;
    EACH_IN(Stream, stage, stages) {
        const bool follows = follows_closely(restrained, stage);
        g_ptr_array_add(gated, gets_tokens && gated->len == 0 ? taking_tokens(c->arena, stage)
                               : follows                      ? stage
                                                              : stage_with_gates(c, stage));
        restrained = follows || g_hash_table_contains(c->by_stream, stage) ? stage : NULL;
    }
    return gated->len ? stream_pipeline(c->arena, gated, 0, gated->len) : stream;
}

Stream *add_gates(Plan *plan, Diags *diags, Stream *top) {
    Arena *arena = plan->arena;
    const Graph *graph = plan->written;
    if (!graph->output)
        return top;
    Tally c = {arena, graph, .gates = arena_list(arena), .by_stream = arena_table(arena, NULL, NULL)};
    c.fed = NEW_ARRAY(arena, bool, graph->nodes->len);
    c.served = NEW_ARRAY(arena, bool, graph->nodes->len);
    c.allowed = NEW_ARRAY(arena, int64_t, graph->nodes->len);
    c.needed = NEW_ARRAY(arena, int64_t, graph->nodes->len);
    find_fed(&c);
    if (!find_gates(&c, plan, diags))
        return NULL;
    if (c.gates->len == 0)
        return top;
    if (!count_until_it_repeats(&c)) {
        refuse(diags, ((Gate *)c.gates->pdata[0])->node,
               "the program's start-up and steady state are too long for that");
        return NULL;
    }
    plan->gating = c.clock == graph->input ? GATING_BY_INPUT : GATING_BY_OUTPUT;
    return with_gates(&c, top, false);
}
