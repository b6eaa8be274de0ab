/* check_stmt.c: checks statements, and that each stands where it may. */
#include "streamit/checker.h"

#include <string.h>

static void check_statements(Checker *checker, const Node *node) {
    EACH_IN(Node, statement, node->list)
        check_statement(checker, statement);
}

static void check_optional(Checker *checker, Node *node) {
    if (node)
        check_statement(checker, node);
}

static void check_assignment(Checker *checker, Node *node) {
    check_target(checker, node->a);
    checker->target = node->a;
    check_as(checker, &node->b, node->a->type, "the value assigned");
}

static void check_if(Checker *checker, Node *node) {
    for (guint i = 0; i < node->list->len; i += 2) {
        check_as(checker, (Node **)&node->list->pdata[i], type_basic(TYPE_BOOLEAN), "the condition");
        check_statement(checker, node_item(node, i + 1));
    }
    check_optional(checker, node->a);
}

static void check_loop(Checker *checker, Node *node) {
    scope_open(checker);
    check_optional(checker, node->a);
    if (node->b)
        check_as(checker, &node->b, type_basic(TYPE_BOOLEAN), "the condition");
    check_optional(checker, node->c);
    checker->context.loops++;
    check_statement(checker, node->d);
    checker->context.loops--;
    scope_close(checker);
}

static void check_return(Checker *checker, Node *node) {
    const Function *function = checker->context.function;
    bool wants_value = function && function->result->kind != TYPE_VOID;
    if (node->a && wants_value)
        check_as(checker, &node->a, function->result, "the result");
    else if (node->a)
        check_error(checker, node->loc, "'%s' returns no value",
                    function ? function->name : checker->context.stream->name);
    else if (wants_value)
        check_error(checker, node->loc, "'%s' must return a value", function->name);
}

/* `kinds` has a bit for each StreamKind in whose body the statement may stand. */
static bool check_position(Checker *checker, const Node *node, unsigned kinds, const char *word, const char *where) {
    const StreamDecl *stream = checker->context.stream;
    if (stream && (kinds & (1U << stream->kind)))
        return true;
    check_error(checker, node->loc, "'%s' can be used only in %s", word, where);
    return false;
}

/* Identity, FileReader and FileWriter get a declaration at each use, since each use gives a type. */
static StreamDecl *declare_built_in(Checker *checker, const Node *node, StreamKind kind) {
    Arena *arena = checker->arena;
    if (!node->written) {
        check_error(checker, node->loc, "'%s' needs the type of its items, as in '%s<float>'", node->name, node->name);
        return NULL;
    }
    check_type(checker, node->written);
    if (node->written->kind == TYPE_VOID)
        check_error(checker, node->written->loc, "the items of '%s' cannot be void", node->name);
    StreamDecl stream = {.kind = kind, .name = node->name, .loc = node->loc, .parameters = arena_list(arena)};
    stream.input = kind == STREAM_READER ? type_new(arena, TYPE_VOID, node->loc) : node->written;
    stream.output = kind == STREAM_WRITER ? type_new(arena, TYPE_VOID, node->loc) : node->written;
    Symbol file = {.name = "file", .type = type_new(arena, TYPE_STRING, node->loc)};
    if (kind != STREAM_WIRE)
        g_ptr_array_add(stream.parameters, CLONE(arena, Symbol, &file));
    return CLONE(arena, StreamDecl, &stream);
}

static StreamDecl *find_stream(Checker *checker, const Node *node) {
    static const char *const built_ins[] = {
        [STREAM_WIRE] = "Identity", [STREAM_READER] = "FileReader", [STREAM_WRITER] = "FileWriter"};
    bool declared = g_hash_table_contains(checker->streams, node->name);
    for (StreamKind kind = STREAM_WIRE; kind <= STREAM_WRITER; kind++) {
        if (strcmp(node->name, built_ins[kind]) == 0 && (node->written || !declared))
            return declare_built_in(checker, node, kind);
    }
    if (declared && node->written)
        check_error(checker, node->written->loc, "'%s' takes no type in angle brackets", node->name);
    return check_lookup(checker, checker->streams, "stream", node->name, node->loc);
}

static void check_registration(Checker *checker, const Node *child, Node *portal) {
    const Type *type = check_expression(checker, portal);
    if (type->kind != TYPE_ERROR && child->stream && (type->kind != TYPE_PORTAL || type->receiver != child->stream))
        check_error(checker, portal->loc, "'%s' can be added only to a portal<%s>, but this is %s", child->stream->name,
                    child->stream->name, type_name(checker->arena, type));
}

static void check_child(Checker *checker, Node *node) {
    if (node->stream) {
        check_stream(checker, node->stream);
    } else if ((node->stream = find_stream(checker, node))) {
        node->stream->added |= node->stream != checker->context.stream;
        check_arguments(checker, node, node->stream->parameters);
    } else {
        check_stray_arguments(checker, node);
    }
    for (guint i = 0; node->b && i < node->b->list->len; i++)
        check_registration(checker, node, node_item(node->b, i));
}

static void check_graph_statement(Checker *checker, Node *node) {
    const unsigned pipeline = 1U << STREAM_PIPELINE, splitjoin = 1U << STREAM_SPLITJOIN, loop = 1U << STREAM_FEEDBACK;
    switch (node->kind) {
    case NODE_ADD:
        if (check_position(checker, node, pipeline | splitjoin, "add", "a pipeline or a splitjoin"))
            check_child(checker, node);
        break;
    case NODE_BODY:
    case NODE_FEEDBACK:
        if (check_position(checker, node, loop, node->kind == NODE_BODY ? "body" : "loop", "a feedbackloop"))
            check_child(checker, node);
        break;
    case NODE_ENQUEUE:
        check_position(checker, node, loop, "enqueue", "a feedbackloop");
        if (check_expression(checker, node->a)->kind == TYPE_VOID)
            check_error(checker, node->a->loc, "this has no value to enqueue");
        break;
    default:
        check_position(checker, node, splitjoin | loop, node->kind == NODE_SPLIT ? "split" : "join",
                       "a splitjoin or a feedbackloop");
        for (guint i = 0; node->list && i < node->list->len; i++)
            check_as(checker, (Node **)&node->list->pdata[i], type_basic(TYPE_INT), "a weight");
    }
}

void check_statement(Checker *checker, Node *node) {
    switch (node->kind) {
    case NODE_DECLARE:
        check_declaration(checker, node, SYMBOL_LOCAL);
        break;
    case NODE_ASSIGN:
        check_assignment(checker, node);
        break;
    case NODE_GROUP:
        check_statements(checker, node);
        break;
    case NODE_BLOCK:
        scope_open(checker);
        check_statements(checker, node);
        scope_close(checker);
        break;
    case NODE_IF:
        check_if(checker, node);
        break;
    case NODE_LOOP:
        check_loop(checker, node);
        break;
    case NODE_BREAK:
    case NODE_CONTINUE:
        if (!checker->context.loops)
            check_error(checker, node->loc, "'%s' is not in a loop", node->kind == NODE_BREAK ? "break" : "continue");
        break;
    case NODE_RETURN:
        check_return(checker, node);
        break;
    default:
        if (node->kind >= NODE_ADD)
            check_graph_statement(checker, node);
        else
            check_expression(checker, node);
    }
}

/* Whether a `break` or a `continue` in the statement belongs to the loop around it. */
static bool has_jump(const Node *node, NodeKind kind) {
    if (node->kind != NODE_BLOCK && node->kind != NODE_IF)
        return node->kind == kind;
    EACH_IN(Node, part, node->list) {
        if (has_jump(part, kind))
            return true;
    }
    return node->a && has_jump(node->a, kind);
}

static bool can_reach_end(const Node *node);

static bool loop_can_end(const Node *loop) {
    bool endless = !loop->b || (loop->b->kind == NODE_NUMBER && loop->b->value != 0);
    bool tested = !loop->postfix || has_jump(loop->d, NODE_CONTINUE) || can_reach_end(loop->d);
    return has_jump(loop->d, NODE_BREAK) || (tested && !endless);
}

static bool can_reach_end(const Node *node) {
    switch (node->kind) {
    case NODE_BLOCK:
        EACH_IN(Node, statement, node->list) {
            if (!can_reach_end(statement))
                return false;
        }
        return true;
    case NODE_IF:
        for (guint i = 1; i < node->list->len; i += 2) {
            if (can_reach_end(node_item(node, i)))
                return true;
        }
        return !node->a || can_reach_end(node->a);
    case NODE_LOOP:
        return loop_can_end(node);
    default:
        return node->kind != NODE_RETURN;
    }
}

void check_function_body(Checker *checker, const Function *function) {
    check_statement(checker, function->body);
    if (function->result->kind > TYPE_VOID && can_reach_end(function->body))
        check_error(checker, function->loc, "'%s' can reach its end without returning a value", function->name);
}
