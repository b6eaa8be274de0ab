/* load.c: the front end from start to finish: parse, check, choose the top level, give it its parameters, and build it.
 */
#include "streamit/check.h"
#include "streamit/evaluator.h"
#include "streamit/parse.h"
#include "streamit/suggest.h"

#include <string.h>

static StreamDecl *find_named_top(Evaluator *ev, const char *name) {
    Suggestion near = {.wanted = name};
    EACH_IN(StreamDecl, stream, ev->unit->streams) {
        if (strcmp(stream->name, name) == 0)
            return stream;
        suggestion_offer(&near, stream->name);
    }
    eval_fail(ev, (Loc){0}, "--top: '%s' has no stream '%s'%s", ev->unit->source->path, name,
              suggestion_text(ev->arena, &near));
}

static bool is_closed(const StreamDecl *stream) {
    return stream->input && stream->input->kind == TYPE_VOID && stream->output->kind == TYPE_VOID;
}

static StreamDecl *find_default_top(Evaluator *ev) {
    StreamDecl *closed = NULL, *last = NULL;
    EACH_IN(StreamDecl, stream, ev->unit->streams) {
        if (stream->imported || stream->added)
            continue;
        if (closed && is_closed(stream))
            eval_fail(ev, stream->loc, "both '%s' and '%s' are void->void; choose the top level with --top",
                      closed->name, stream->name);
        closed = is_closed(stream) ? stream : closed;
        last = stream;
    }
    EACH_IN(StreamDecl, stream, ev->unit->streams) {
        if (!closed && !stream->imported && is_closed(stream))
            closed = stream;
    }
    if (!closed && !last)
        eval_fail(ev, (Loc){0}, "'%s' has no top-level stream%s", ev->unit->source->path,
                  ev->unit->streams->len ? "; choose one with --top" : "");
    return closed ? closed : last;
}

static const char *setting_name(Evaluator *ev, const char *setting) {
    return arena_printf(ev->arena, "%.*s", (int)strcspn(setting, "="), setting);
}

static void require_parameter(Evaluator *ev, const StreamDecl *top, const char *name) {
    Suggestion near = {.wanted = name};
    EACH_IN(Symbol, parameter, top->parameters) {
        if (strcmp(parameter->name, name) == 0)
            return;
        suggestion_offer(&near, parameter->name);
    }
    eval_fail(ev, top->loc, "--set: '%s' has no parameter '%s'%s", top->name, name, suggestion_text(ev->arena, &near));
}

/* The text of the last setting of `parameter`; or NULL. */
static const char *find_setting(Evaluator *ev, const char *const *settings, const Symbol *parameter) {
    const char *text = NULL;
    for (; settings && *settings; settings++) {
        if (strchr(*settings, '=') && strcmp(setting_name(ev, *settings), parameter->name) == 0)
            text = strchr(*settings, '=') + 1;
    }
    return text;
}

static Node *parse_setting(Evaluator *ev, Checker *checker, const Symbol *parameter, const char *text) {
    Source source = {arena_printf(ev->arena, "--set %s", parameter->name),
                     arena_adopt(ev->arena, g_utf8_make_valid(text, -1), g_free)};
    Loc loc = {CLONE(ev->arena, Source, &source), 1, 1};
    /* The shell has taken the quotes off a string. */
    bool bare = parameter->type->kind == TYPE_STRING && *text != '"';
    Node *value = bare ? node_new(ev->arena, NODE_STRING, loc) : parse_value(ev->loader, loc.source);
    if (bare)
        value->name = text;
    if (!value || !check_value(checker, &value, parameter->type))
        longjmp(*ev->escape, 1);
    return value;
}

/* An argument that reads an OPEN variable. It borrows the parameter's name until the parameter is bound. */
static Node *open_argument(Evaluator *ev, Symbol *parameter) {
    TypeKind kind = parameter->type->kind;
    Parameter open = {.name = parameter->name,
                      .boolean = kind == TYPE_BOOLEAN,
                      .var = var_new(ev->arena, parameter->name, scalar_of(kind), STORAGE_OPEN, 0)};
    g_ptr_array_add(ev->program->parameters, CLONE(ev->arena, Parameter, &open));
    ev->causes = ev->causes ? ev->causes : arena_table(ev->arena, NULL, NULL);
    g_hash_table_insert(ev->causes, open.var, (char *)parameter->name);
    Place place = place_new(ev, ev->basic_shapes[kind], parameter->name);
    place.columns->known = false;
    place.columns->var = open.var;
    scope_bind(ev, parameter, place);
    Node *node = node_new(ev->arena, NODE_NAME, parameter->loc);
    node->symbol = parameter;
    node->type = parameter->type;
    return node;
}

/* The `add` that the command line stands for. */
static Node *top_statement(Evaluator *ev, Checker *checker, const LoadOptions *options, StreamDecl *top) {
    for (const char *const *setting = options->settings; setting && *setting; setting++)
        require_parameter(ev, top, setting_name(ev, *setting));
    Node *add = node_new(ev->arena, NODE_ADD, top->loc);
    add->stream = top;
    add->name = top->name;
    add->list = arena_list(ev->arena);
    EACH_IN(Symbol, parameter, top->parameters) {
        const char *text = find_setting(ev, options->settings, parameter);
        if (parameter->type->kind == TYPE_PORTAL)
            eval_fail(ev, parameter->loc, "'%s' takes a portal, so it cannot be the top level", top->name);
        if (!text && (!options->allow_open || parameter->type->kind > TYPE_DOUBLE))
            eval_fail(ev, parameter->loc, "parameter '%s' of the top-level stream needs a value: --set %s=VALUE",
                      parameter->name, parameter->name);
        g_ptr_array_add(add->list, text ? parse_setting(ev, checker, parameter, text) : open_argument(ev, parameter));
    }
    return add;
}

static void run_statics(Evaluator *ev) {
    bind_random_state(ev);
    EACH_IN(Members, block, ev->unit->statics) {
        EACH_IN(Node, field, block->fields)
            run_declaration(ev, field);
        if (block->init)
            run_function(ev, block->init, NULL);
    }
}

static void build_program(Evaluator *ev, Checker *checker, const LoadOptions *options) {
    StreamDecl *top = options->top ? find_named_top(ev, options->top) : find_default_top(ev);
    run_statics(ev);
    ev->loc = &top->loc;
    ev->setup->loc = ev->setup->work.loc = top->loc;
    Node *add = top_statement(ev, checker, options, top);
    /* Like any phase with fixed rates, the setup starts with its tape counters. */
    emit_local(ev, "popped", SCALAR_INT, 0, expr_int(ev->arena, 0));
    emit_local(ev, "pushed", SCALAR_INT, 0, expr_int(ev->arena, 0));
    bind_arguments(ev, add, top->parameters);
    ev->program->top = build_stream(ev, add).stream;
    ev->program->setup = ev->causes ? ev->setup : NULL;
    connect_portals(ev);
}

static Program *evaluate(Evaluator *ev, Checker *checker, const LoadOptions *options) {
    ev->escape = arena_alloc(ev->arena, sizeof(jmp_buf));
    if (setjmp(*ev->escape))
        return NULL;
    build_program(ev, checker, options);
    return ev->program;
}

Program *streamit_load(Arena *arena, Diags *diags, const LoadOptions *options, GPtrArray *dependencies) {
    Loader loader = {arena, diags, dependencies};
    Unit *unit = parse_program(&loader, options->path);
    Checker *checker = unit ? check_program(arena, diags, unit) : NULL;
    return checker ? evaluate(evaluator_new(&loader, unit), checker, options) : NULL;
}
