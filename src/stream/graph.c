/* graph.c: flattens a stream tree. Each stream takes the channel that leads to it and gives the one that leaves it. */
#include "stream/graph.h"

#include "stream/routine.h"

#include <string.h>

typedef struct {
    Graph *graph;
    Stream *outermost;
} Flattener;

Node *graph_node(const Graph *graph, guint index) {
    return g_ptr_array_index(graph->nodes, index);
}

bool node_is_router(const Node *node) {
    return node->kind >= NODE_DUPLICATE;
}

Channel *node_input(const Node *node) {
    return node->inputs->len && node->kind != NODE_JOIN ? node->inputs->pdata[0] : NULL;
}

Channel *node_output(const Node *node) {
    return node->outputs->len && node->kind != NODE_SPLIT && node->kind != NODE_DUPLICATE ? node->outputs->pdata[0]
                                                                                          : NULL;
}

Kernel *node_kernel(const Node *node) {
    return node->kind == NODE_FILTER ? node->stream->kernel : NULL;
}

const char *node_description(Arena *arena, const Node *node) {
    if (!node->stream)
        return node->kind == NODE_READER ? "the input" : "the output";
    const char *role = !node_is_router(node) ? "filter" : node->kind == NODE_JOIN ? "the joiner of" : "the splitter of";
    return arena_printf(arena, "%s '%s' at line %d", role, node->stream->name, node->stream->loc.line);
}

bool channel_is_fixed(const Channel *channel) {
    return !channel->from.dynamic && !channel->to.dynamic && channel->from.rate > 0 && channel->to.rate > 0;
}

static Node *add_node(Flattener *f, NodeKind kind, Stream *stream, Loc loc) {
    Arena *arena = f->graph->arena;
    Node node = {kind, (int)f->graph->nodes->len, stream, loc, arena_list(arena), arena_list(arena), .round = 1};
    node.outermost = f->outermost;
    g_ptr_array_add(f->graph->nodes, CLONE(arena, Node, &node));
    return graph_node(f->graph, f->graph->nodes->len - 1);
}

static End plain_end(Node *node, int64_t rate, int64_t offset) {
    return (End){node, rate, rate, rate, rate, offset, false};
}

/* A channel that has no consumer yet. With no `from.node`, nothing ever pushes to it. */
static Channel *open_channel(Flattener *f, End from, ItemType type) {
    Channel *channel = CLONE(f->graph->arena, Channel, &((Channel){.from = from, .type = type}));
    channel->outermost = f->outermost;
    if (from.node)
        g_ptr_array_add(from.node->outputs, channel);
    return channel;
}

static void close_channel(Flattener *f, Channel *channel, End to) {
    channel->index = (int)f->graph->channels->len;
    channel->to = to;
    g_ptr_array_add(to.node->inputs, channel);
    g_ptr_array_add(f->graph->channels, channel);
}

/* Cells added further downstream are taken first. */
static void preload(Flattener *f, Channel *channel, const Stream *stream) {
    if (stream->item_cells == 0)
        return;
    double *cells = NEW_ARRAY(f->graph->arena, double, stream->item_cells + channel->cell_count);
    memcpy(cells, stream->items, sizeof *cells * (size_t)stream->item_cells);
    if (channel->cell_count)
        memcpy(cells + stream->item_cells, channel->cells, sizeof *cells * (size_t)channel->cell_count);
    channel->cells = cells;
    channel->cell_count += stream->item_cells;
}

static void filter_ends(const Kernel *kernel, End *in, End *out) {
    const Phase *work = &kernel->work, *first = kernel->prework ? kernel->prework : work;
    *in = (End){NULL, work->pop, work->peek, first->pop, first->peek, 0, work->dynamic_input || first->dynamic_input};
    *out = (End){NULL, work->push, 0, first->push, 0, 0, work->dynamic_output || first->dynamic_output};
}

static Channel *add_leaf(Flattener *f, Stream *stream, Channel *input) {
    static const NodeKind kinds[] = {[STREAM_FILTER] = NODE_FILTER,
                                     [STREAM_ROUTINE] = NODE_ROUTINE,
                                     [STREAM_READER] = NODE_READER,
                                     [STREAM_WRITER] = NODE_WRITER};
    End in = plain_end(NULL, stream->input.width, 0), out = plain_end(NULL, stream->output.width, 0);
    if (stream->kind == STREAM_FILTER) {
        filter_ends(stream->kernel, &in, &out);
    } else if (stream->kind == STREAM_ROUTINE) {
        in = plain_end(NULL, stream->routine->pop, 0);
        in.peek = in.first_peek = stream->routine->peek;
        out = plain_end(NULL, stream->routine->push, 0);
    }
    in.node = out.node = add_node(f, kinds[stream->kind], stream, stream->loc);
    if (stream->kernel && (stream->kernel->sends->len || stream->kernel->handlers->len))
        g_hash_table_insert(f->graph->messengers, stream->kernel, in.node);
    if (input && stream->input.width)
        close_channel(f, input, in);
    return stream->output.width ? open_channel(f, out, stream->output) : NULL;
}

static Node *add_router(Flattener *f, Stream *stream, bool joins, int width) {
    NodeKind kind = joins ? NODE_JOIN : stream->duplicate ? NODE_DUPLICATE : NODE_SPLIT;
    Node *router = add_node(f, kind, stream, joins ? stream->join_loc : stream->split_loc);
    int64_t total = total_weight(joins ? stream->join : stream->split, stream->children->len);
    router->round = kind == NODE_DUPLICATE && total ? width : total;
    return router;
}

static End branch_end(Node *router, guint branch, int64_t *offset) {
    int64_t weight = (router->kind == NODE_JOIN ? router->stream->join : router->stream->split)[branch];
    End end = plain_end(router, weight, router->kind == NODE_DUPLICATE ? 0 : *offset);
    *offset += weight;
    return end;
}

static Channel *add_stream(Flattener *f, Stream *stream, Channel *input);

static void enter(Flattener *f, Stream *stream) {
    f->outermost = f->outermost ? f->outermost : stream;
}

/* The channel from a router to a stream, or NULL if the stream takes nothing. */
static Channel *feed(Flattener *f, End from, const Stream *stream) {
    return stream->input.width ? open_channel(f, from, stream->input) : NULL;
}

static Channel *add_splitjoin(Flattener outer, Stream *stream, Channel *input) {
    Flattener f = outer;
    enter(&f, stream);
    Node *splitter = input ? add_router(&f, stream, false, input->type.width) : NULL;
    if (splitter)
        close_channel(&f, input, plain_end(splitter, splitter->round, 0));
    guint count = stream->children->len;
    Channel **ends = NEW_ARRAY(f.graph->arena, Channel *, count);
    int64_t offset = 0;
    bool joins = false;
    for (guint i = 0; i < count; i++) {
        Stream *child = stream_child(stream, i);
        End from = splitter ? branch_end(splitter, i, &offset) : (End){0};
        ends[i] = add_stream(&f, child, splitter ? feed(&f, from, child) : NULL);
        joins |= ends[i] != NULL;
    }
    if (!joins && !stream->output.width)
        return NULL;
    Node *joiner = add_router(&f, stream, true, 0);
    offset = 0;
    for (guint i = 0; i < count; i++) {
        End to = branch_end(joiner, i, &offset);
        if (ends[i])
            close_channel(&f, ends[i], to);
    }
    return stream->output.width ? open_channel(&outer, plain_end(joiner, joiner->round, 0), stream->output) : NULL;
}

static Channel *add_feedback(Flattener outer, Stream *stream, Channel *input) {
    Flattener f = outer;
    enter(&f, stream);
    Stream *body = stream_child(stream, 0), *loop = stream_child(stream, 1);
    int64_t joined = 0, split = 0;
    Node *joiner = add_router(&f, stream, true, 0);
    End outside = branch_end(joiner, 0, &joined);
    if (input)
        close_channel(&f, input, outside);
    Channel *trunk = add_stream(&f, body, feed(&f, plain_end(joiner, joiner->round, 0), body));
    Node *splitter = add_router(&f, stream, false, body->output.width);
    if (trunk)
        close_channel(&f, trunk, plain_end(splitter, splitter->round, 0));
    else
        splitter->round = 0;
    End leaving = branch_end(splitter, 0, &split);
    Channel *output = stream->output.width ? open_channel(&outer, leaving, stream->output) : NULL;
    Channel *back = add_stream(&f, loop, feed(&f, branch_end(splitter, 1, &split), loop));
    if (back) {
        preload(&f, back, stream);
        back->back = true;
        close_channel(&f, back, branch_end(joiner, 1, &joined));
    }
    return output;
}

static Channel *add_stream(Flattener *f, Stream *stream, Channel *input) {
    switch (stream->kind) {
    case STREAM_WIRE:
        if (input)
            preload(f, input, stream);
        return input;
    case STREAM_PIPELINE:
        EACH_IN(Stream, child, stream->children)
            input = add_stream(f, child, input);
        return input;
    case STREAM_SPLITJOIN:
        return add_splitjoin(*f, stream, input);
    case STREAM_FEEDBACK:
        return add_feedback(*f, stream, input);
    default:
        return add_leaf(f, stream, input);
    }
}

Graph *graph_flatten(Arena *arena, Stream *stream) {
    Graph *graph =
        CLONE(arena, Graph,
              &((Graph){arena, arena_list(arena), arena_list(arena), NULL, NULL, arena_table(arena, NULL, NULL)}));
    Flattener f = {graph, NULL};
    Channel *channel = NULL;
    if (stream->input.width) {
        graph->input = add_node(&f, NODE_READER, NULL, stream->loc);
        channel = open_channel(&f, plain_end(graph->input, stream->input.width, 0), stream->input);
    }
    channel = add_stream(&f, stream, channel);
    if (channel) {
        graph->output = add_node(&f, NODE_WRITER, NULL, stream->loc);
        close_channel(&f, channel, plain_end(graph->output, channel->type.width, 0));
    }
    return graph;
}
