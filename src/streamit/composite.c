/* composite.c: builds the stream tree by running the bodies of composites, and checks that the pieces fit together. */
#include "streamit/evaluator.h"

/* A `split` or a `join`. */
typedef struct {
    const Node *node;
    const int *weights; /* in items, as they were written */
} Junction;

typedef struct {
    const Node *node;
    const Shape *shape;
} Enqueued;

/* What the body of a composite has said so far. */
struct Composite {
    Built built;      /* its shapes are NULL while they are left to the children */
    GArray *children; /* Built */
    Built body, loop; /* a feedback loop's */
    Junction split, join;
    GArray *enqueued; /* Enqueued */
    GArray *cells;    /* double: the numbers in what was enqueued */
};

static bool is_void(const Shape *shape) {
    return shape->kind == TYPE_VOID;
}

static bool is_whole(const Shape *shape) {
    return shape->kind == TYPE_BIT || shape->kind == TYPE_INT;
}

/* A bit is an int that is never masked, so the two can share a tape. */
static bool fits(const Shape *a, const Shape *b) {
    if (a->kind == TYPE_ARRAY && b->kind == TYPE_ARRAY)
        return a->length == b->length && fits(a->element, b->element);
    return a == b || (is_whole(a) && is_whole(b));
}

/* "'Name'", or "the pipeline" for an anonymous one. */
static const char *title(Evaluator *ev, const Built *built) {
    const Stream *stream = built->stream;
    bool anonymous = g_str_equal(stream->name, stream_kind_name(stream->kind));
    return arena_printf(ev->arena, anonymous ? "the %s" : "'%s'", stream->name);
}

static void require_link(Evaluator *ev, const Built *from, const Built *to, Loc loc) {
    if (!fits(from->output, to->input))
        eval_fail(ev, loc, "%s takes %s, but %s before it gives %s", title(ev, to), to->input->name, title(ev, from),
                  from->output->name);
}

/* Settles one end of the composite as that of `child`, if it is not yet settled. */
static void require_end(Evaluator *ev, Built *whole, const Built *child, bool input) {
    const Shape **own = input ? &whole->input : &whole->output, *shape = input ? child->input : child->output;
    const char *verb = input ? "takes" : "gives";
    if (!*own)
        *own = shape;
    if (!fits(*own, shape))
        eval_fail(ev, child->stream->loc, "%s %s %s, but %s around it %s %s", title(ev, child), verb, shape->name,
                  title(ev, whole), verb, (*own)->name);
}

static Built *child_at(const Composite *composite, guint index) {
    return &g_array_index(composite->children, Built, index);
}

static void finish_pipeline(Evaluator *ev, Composite *composite) {
    guint count = composite->children->len;
    require_end(ev, &composite->built, child_at(composite, 0), true);
    for (guint i = 1; i < count; i++)
        require_link(ev, child_at(composite, i - 1), child_at(composite, i), child_at(composite, i)->stream->loc);
    require_end(ev, &composite->built, child_at(composite, count - 1), false);
}

static void require_weight_count(Evaluator *ev, const Junction *junction, guint branches) {
    const Node *node = junction->node;
    if (node->list && node->list->len > 1 && node->list->len != branches)
        eval_fail(ev, node->loc, "this '%s' has %u weights, but there %s %u branch%s",
                  node->kind == NODE_SPLIT ? "split" : "join", node->list->len, branches == 1 ? "is" : "are", branches,
                  branches == 1 ? "" : "es");
}

static int written_weight(const Junction *junction, guint branch) {
    const GPtrArray *list = junction->node->list;
    return !list || !list->len ? 1 : junction->weights[list->len == 1 ? 0 : branch];
}

/* In cells. A weight that is meant for every branch passes over those that are void. */
static int64_t weight_of(Evaluator *ev, const Junction *junction, guint branch, const Shape *item, const Built *owner) {
    const Node *node = junction->node;
    int weight = written_weight(junction, branch);
    if (is_void(item) && weight != 0 && node->list && node->list->len > 1)
        eval_fail(ev, node_item(node, branch)->loc, "%s is void at this end, so its weight must be 0, not %d",
                  title(ev, owner), weight);
    if ((int64_t)weight * item->cells > MAX_RATE_CELLS)
        eval_fail(ev, node->loc, "a weight of %d is too large: the limit is %d numbers", weight, MAX_RATE_CELLS);
    return (int64_t)weight * item->cells;
}

static int64_t *splitjoin_weights(Evaluator *ev, Composite *composite, bool input) {
    const Junction *junction = input ? &composite->split : &composite->join;
    require_weight_count(ev, junction, composite->children->len);
    int64_t *weights = NEW_ARRAY(ev->arena, int64_t, composite->children->len);
    const Shape **own = input ? &composite->built.input : &composite->built.output;
    /* A bare `split roundrobin` has nothing to deal out if the splitjoin is declared to take void. */
    bool idle = input && *own && is_void(*own) && junction->node->list && !junction->node->list->len;
    for (guint i = 0; i < composite->children->len && !idle; i++) {
        const Built *child = child_at(composite, i);
        weights[i] = weight_of(ev, junction, i, input ? child->input : child->output, child);
        if (weights[i])
            require_end(ev, &composite->built, child, input);
    }
    *own = *own ? *own : ev->basic_shapes[TYPE_VOID];
    return weights;
}

static void finish_splitjoin(Evaluator *ev, Composite *composite) {
    composite->built.stream->split = splitjoin_weights(ev, composite, true);
    composite->built.stream->join = splitjoin_weights(ev, composite, false);
}

/* The weights of the junction where the loop's input, or its output, meets the outside. */
static int64_t *feedback_weights(Evaluator *ev, Composite *composite, bool input) {
    const Junction *junction = input ? &composite->join : &composite->split;
    const Built *body = &composite->body, *loop = &composite->loop;
    const Shape **own = input ? &composite->built.input : &composite->built.output;
    require_weight_count(ev, junction, 2);
    if (!*own)
        *own = written_weight(junction, 0) == 0 ? ev->basic_shapes[TYPE_VOID] : input ? body->input : body->output;
    int64_t *weights = NEW_ARRAY(ev->arena, int64_t, 2);
    weights[0] = weight_of(ev, junction, 0, *own, &composite->built);
    weights[1] = weight_of(ev, junction, 1, input ? loop->output : loop->input, loop);
    if (weights[0])
        require_end(ev, &composite->built, body, input);
    if (weights[1])
        require_link(ev, input ? loop : body, input ? body : loop, loop->stream->loc);
    return weights;
}

static void finish_enqueued(Evaluator *ev, const Composite *composite) {
    const Shape *item = is_void(composite->loop.output) ? composite->body.input : composite->loop.output;
    Stream *stream = composite->built.stream;
    stream->item_cells = (int64_t)composite->enqueued->len * item->cells;
    double *cells = NEW_ARRAY(ev->arena, double, MIN(stream->item_cells, 2 * (int64_t)composite->cells->len));
    stream->items = cells;
    for (guint i = 0, from = 0; i < composite->enqueued->len; i++, cells += item->cells) {
        const Enqueued *enqueued = &g_array_index(composite->enqueued, Enqueued, i);
        TypeKind kind = enqueued->shape->kind;
        bool widens = kind >= TYPE_BIT && kind < item->kind && item->kind <= TYPE_COMPLEX;
        if (!widens && !fits(enqueued->shape, item))
            eval_fail(ev, enqueued->node->loc, "this is %s, but the loop carries %s", enqueued->shape->name,
                      item->name);
        for (int cell = 0; cell < enqueued->shape->cells; cell++)
            cells[cell] = convert_constant(item->item_cell, g_array_index(composite->cells, double, from++));
    }
}

static void finish_feedback(Evaluator *ev, Composite *composite) {
    g_array_append_val(composite->children, composite->body);
    g_array_append_val(composite->children, composite->loop);
    composite->built.stream->join = feedback_weights(ev, composite, true);
    composite->built.stream->split = feedback_weights(ev, composite, false);
    finish_enqueued(ev, composite);
}

/* The first statement that the composite needs and lacks; or NULL. */
static const char *missing_statement(const Composite *composite) {
    StreamKind kind = composite->built.stream->kind;
    if (kind != STREAM_PIPELINE && (!composite->split.node || !composite->join.node))
        return composite->split.node ? "join" : "split";
    if (kind == STREAM_FEEDBACK)
        return !composite->body.stream ? "body" : !composite->loop.stream ? "loop" : NULL;
    return composite->children->len ? NULL : "add";
}

static void finish_composite(Evaluator *ev, Composite *composite, const StreamDecl *declaration) {
    Built *built = &composite->built;
    Stream *stream = built->stream;
    /* A pipeline of no stages is the natural end of a recursion. */
    if (stream->kind == STREAM_PIPELINE && !composite->children->len && built->input && !is_void(built->input) &&
        fits(built->input, built->output)) {
        stream->kind = STREAM_WIRE;
        return;
    }
    const char *missing = missing_statement(composite);
    if (missing)
        eval_fail(ev, declaration->loc, "%s runs no '%s' statement", title(ev, built), missing);
    (stream->kind == STREAM_PIPELINE    ? finish_pipeline
     : stream->kind == STREAM_SPLITJOIN ? finish_splitjoin
                                        : finish_feedback)(ev, composite);
    for (guint i = 0; i < composite->children->len; i++)
        g_ptr_array_add(stream->children, child_at(composite, i)->stream);
    if (stream->kind != STREAM_PIPELINE) {
        stream->duplicate = !composite->split.node->list;
        stream->split_loc = composite->split.node->loc;
        stream->join_loc = composite->join.node->loc;
    }
}

static Built build_composite(Evaluator *ev, const StreamDecl *declaration, Built built) {
    Composite composite = {.built = built, .children = arena_array(ev->arena, sizeof(Built))};
    if (declaration->kind == STREAM_FEEDBACK) {
        composite.enqueued = arena_array(ev->arena, sizeof(Enqueued));
        composite.cells = arena_array(ev->arena, sizeof(double));
    }
    ev->at.composite = &composite;
    run_body(ev, declaration->body, NULL);
    ev->at.composite = NULL;
    finish_composite(ev, &composite, declaration);
    return composite.built;
}

static const char *eval_file_name(Evaluator *ev, const Node *child) {
    const char *path = eval_string(ev, node_item(child, 0));
    if (!*path)
        eval_fail(ev, node_item(child, 0)->loc, "the file's name is empty");
    return path;
}

/* A filter that is private to the standard library goes by the name of the block that the program added. */
static const char *visible_name(const Evaluator *ev, const StreamDecl *declaration) {
    const bool is_private = declaration->kind == STREAM_FILTER && ev->at.entry && declaration->name[0] == '_';
    return is_private ? ev->at.entry->name : declaration->name;
}

Built build_stream(Evaluator *ev, const Node *child) {
    const StreamDecl *declaration = child->stream;
    Standing outer = ev->at;
    if (++ev->stream_count > MAX_STREAMS)
        eval_fail(ev, child->loc, "the graph is too large: the limit is %d streams", MAX_STREAMS);
    if (++ev->at.streams > MAX_STREAM_DEPTH)
        eval_fail(ev, child->loc, "streams are nested more than %d deep; does '%s' ever stop adding itself?",
                  MAX_STREAM_DEPTH, declaration->name);
    ev->at.stream = declaration;
    ev->at.added = child;
    note_entry(ev, child, declaration->loc);
    const char *kind = stream_kind_name(declaration->kind);
    ev->at.title = child->name ? arena_printf(ev->arena, "%s '%s'", kind, child->name)
                               : arena_printf(ev->arena, "the anonymous %s", kind);
    Built built = {.stream = stream_new(ev->arena, declaration->kind, visible_name(ev, declaration),
                                        visible_loc(ev, child->loc), (ItemType){0}, (ItemType){0})};
    if (declaration->input) {
        built.input = shape_of_item(ev, declaration->input);
        built.output = shape_of_item(ev, declaration->output);
    }
    if (declaration->kind == STREAM_FILTER)
        built.stream->kernel = build_kernel(ev, declaration, &built, child->b != NULL);
    else if (declaration->body)
        built = build_composite(ev, declaration, built);
    else if (declaration->kind != STREAM_WIRE)
        built.stream->path = eval_file_name(ev, child);
    g_assert(built.input && built.output);
    built.stream->input = shape_item_type(built.input);
    built.stream->output = shape_item_type(built.output);
    ev->at = outer;
    return built;
}

static Built run_child(Evaluator *ev, Node *node) {
    Scope scope = ev->scope;
    if (node->stream->body || node->stream->kind == STREAM_FILTER)
        bind_arguments(ev, node, node->stream->parameters);
    Built built = build_stream(ev, node);
    scope_end(ev, scope);
    for (guint i = 0; node->b && i < node->b->list->len; i++)
        register_receiver(ev, node_item(node->b, i), built.stream->kernel);
    return built;
}

static Junction run_junction(Evaluator *ev, const Node *node) {
    guint count = node->list ? node->list->len : 0;
    int *weights = NEW_ARRAY(ev->arena, int, count);
    for (guint i = 0; i < count; i++) {
        weights[i] = eval_known_int(ev, node_item(node, i), "a weight");
        if (weights[i] < 0)
            eval_fail(ev, node_item(node, i)->loc, "a weight cannot be negative, but this is %d", weights[i]);
    }
    return (Junction){node, weights};
}

static void enqueue_cells(Evaluator *ev, GArray *cells, Place place, Loc loc) {
    spend_steps(ev, 4);
    for (int i = 0; i < place.shape->length; i++)
        enqueue_cells(ev, cells, place_element(ev, place, known(i)), loc);
    for (int i = 0; i < place.shape->field_count; i++)
        enqueue_cells(ev, cells, place_field(ev, place, i), loc);
    if (place.shape->element || place.shape->fields)
        return;
    double cell = require_known(ev, place_load(ev, &place), loc, "what is enqueued");
    if (g_array_append_val(cells, cell)->len > MAX_ENQUEUED_CELLS)
        eval_fail(ev, loc, "too much is enqueued: the limit is %d numbers", MAX_ENQUEUED_CELLS);
}

static void run_enqueue(Evaluator *ev, const Composite *composite, Node *item) {
    Scope scope = ev->scope;
    Value value = eval_value(ev, item);
    Enqueued enqueued = {item, value.shape};
    spend_memory(ev, (int64_t)sizeof enqueued + 3 * (int64_t)sizeof(double) * value.shape->cells);
    enqueue_cells(ev, composite->cells, place_holding(ev, &value, "item"), item->loc);
    g_array_append_val(composite->enqueued, enqueued);
    scope_end(ev, scope);
}

static void require_first(Evaluator *ev, const Node *node, const void *earlier, const char *word) {
    if (earlier)
        eval_fail(ev, node->loc, "this is a second '%s'; a %s has just one", word,
                  stream_kind_name(ev->at.stream->kind));
}

void run_graph_statement(Evaluator *ev, Node *node) {
    Composite *composite = ev->at.composite;
    switch (node->kind) {
    case NODE_ADD: {
        Built child = run_child(ev, node);
        g_array_append_val(composite->children, child);
        break;
    }
    case NODE_BODY:
        require_first(ev, node, composite->body.stream, "body");
        composite->body = run_child(ev, node);
        break;
    case NODE_FEEDBACK:
        require_first(ev, node, composite->loop.stream, "loop");
        composite->loop = run_child(ev, node);
        break;
    case NODE_SPLIT:
        require_first(ev, node, composite->split.node, "split");
        composite->split = run_junction(ev, node);
        break;
    case NODE_JOIN:
        require_first(ev, node, composite->join.node, "join");
        composite->join = run_junction(ev, node);
        break;
    default:
        run_enqueue(ev, composite, node->a);
    }
}
