/* load.c: the front end from start to finish: parse, check, choose the top level, give it its parameters, and build it.
 */
#include "base/suggest.h"
#include "streamit/check.h"
#include "streamit/parameters.h"
#include "streamit/parse.h"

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
    Node *add = node_new(ev->arena, NODE_ADD, top->loc);
    add->stream = top;
    add->name = top->name;
    /* Like any phase with fixed rates, the setup starts with its tape counters. */
    emit_local(ev, "popped", SCALAR_INT, 0, expr_int(ev->arena, 0));
    emit_local(ev, "pushed", SCALAR_INT, 0, expr_int(ev->arena, 0));
    bind_top_parameters(ev, checker, options, top);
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
