/* parse.c: parses declarations and whole files, and follows imports. */
#include "streamit/parser.h"

#include <string.h>
#include <sys/stat.h>

/* `live` is not reserved: it marks a parameter only if a type and a name follow. */
static Symbol *parse_parameter(Parser *parser) {
    const Token *token = parser->token;
    bool live = token->kind == TOKEN_NAME && g_str_equal(token->text, "live") && !token_is(token + 1, "[") &&
                token[1].kind != TOKEN_END && !token_is(token + 2, ",") && !token_is(token + 2, ")");
    parser->token += live;
    Symbol *symbol = parse_symbol(parser, parse_type(parser));
    symbol->live = live;
    return symbol;
}

static GPtrArray *parse_parameters(Parser *parser) {
    GPtrArray *parameters = arena_list(parser->arena);
    if (!parser_accept(parser, "(") || parser_accept(parser, ")"))
        return parameters;
    do
        g_ptr_array_add(parameters, parse_parameter(parser));
    while (parser_accept(parser, ","));
    parser_expect(parser, ")");
    return parameters;
}

static Node *parse_bound(Parser *parser) {
    return parser_accept(parser, "*") ? NULL : parse_expression(parser);
}

static void parse_rate(Parser *parser, Rate *rate) {
    const Token *word = parser->token++;
    if (rate->given)
        parser_fail(parser, word->loc, "the %s rate is given twice", word->text);
    if (parser_sees(parser, "{"))
        parser_expected(parser, "a rate");
    *rate = (Rate){.loc = word->loc, .given = true, .range = parser_sees(parser, "*") || parser_sees(parser, "[")};
    if (!parser_accept(parser, "[")) {
        rate->max = parse_bound(parser);
        return;
    }
    rate->min = parse_bound(parser);
    parser_expect(parser, ",");
    rate->max = parse_bound(parser);
    if (parser_accept(parser, ",")) {
        rate->average = rate->max;
        rate->max = parse_bound(parser);
    }
    parser_expect(parser, "]");
}

static Rate *next_rate(const Parser *parser, Function *function) {
    return parser_sees(parser, "pop")    ? &function->pop
           : parser_sees(parser, "peek") ? &function->peek
           : parser_sees(parser, "push") ? &function->push
                                         : NULL;
}

/* All that follows a function's name. */
static Function *parse_function(Parser *parser, FunctionRole role, Type *result, const Token *name) {
    Function *function = CLONE(parser->arena, Function, &((Function){.name = name->text, .loc = name->loc}));
    function->role = role;
    function->result = result ? result : type_new(parser->arena, TYPE_VOID, name->loc);
    function->parameters = parse_parameters(parser);
    if (function->parameters->len && (role == ROLE_INIT || role == ROLE_WORK))
        parser_fail(parser, name->loc, "'%s' takes no parameters", name->text);
    for (Rate *rate; (role == ROLE_WORK || role == ROLE_FUNCTION) && (rate = next_rate(parser, function));)
        parse_rate(parser, rate);
    function->body = parse_block(parser);
    return function;
}

static void parse_special(Parser *parser, FunctionRole role, Function **slot) {
    const Token *name = parser->token++;
    if (*slot)
        parser_fail(parser, name->loc, "there is already a '%s' here, on line %d", name->text, (*slot)->loc.line);
    *slot = parse_function(parser, role, NULL, name);
}

static bool sees_function_name(const Parser *parser) {
    return parser->token->kind != TOKEN_END && token_is(parser->token + 1, "(");
}

static void parse_field_or_function(Parser *parser, Members *members) {
    const Token *after = parser_after_type(parser);
    if (!parser_sees(parser, "portal") && (!after || (parser->token->kind == TOKEN_NAME && after->kind != TOKEN_NAME)))
        parser_expected(parser, "a field, a function, 'init' or 'work'");
    Type *type = parse_type(parser);
    if (sees_function_name(parser)) {
        g_ptr_array_add(members->functions, parse_function(parser, ROLE_FUNCTION, type, parser_name(parser, "a name")));
        return;
    }
    parse_declarators(parser, type, members->fields);
    parser_expect(parser, ";");
}

static Members parse_members(Parser *parser) {
    Arena *arena = parser->arena;
    Members members = {.loc = parser->token->loc,
                       .fields = arena_list(arena),
                       .functions = arena_list(arena),
                       .handlers = arena_list(arena)};
    parser_expect(parser, "{");
    while (!parser_closes(parser, members.loc)) {
        if (parser_sees(parser, "init"))
            parse_special(parser, ROLE_INIT, &members.init);
        else if (parser_sees(parser, "work"))
            parse_special(parser, ROLE_WORK, &members.work);
        else if (parser_sees(parser, "prework"))
            parse_special(parser, ROLE_WORK, &members.prework);
        else if (parser_accept(parser, "handler"))
            g_ptr_array_add(members.handlers,
                            parse_function(parser, ROLE_HANDLER, NULL, parser_name(parser, "a name")));
        else if (!parser_accept(parser, ";"))
            parse_field_or_function(parser, &members);
    }
    return members;
}

static bool sees_stream_kind(const Parser *parser, StreamKind *kind) {
    static const StreamKind kinds[] = {STREAM_FILTER, STREAM_PIPELINE, STREAM_SPLITJOIN, STREAM_FEEDBACK};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        *kind = kinds[i];
        if (parser_sees(parser, stream_kind_name(*kind)))
            return true;
    }
    return false;
}

static bool sees_stream_types(const Parser *parser) {
    const Token *after = parser_after_type(parser);
    return after && token_is(after, "->");
}

bool parser_sees_stream(const Parser *parser) {
    StreamKind kind;
    return sees_stream_types(parser) || parser_sees(parser, "stateful") || sees_stream_kind(parser, &kind);
}

StreamDecl *parse_stream(Parser *parser, bool named) {
    StreamDecl *stream = NEW(parser->arena, StreamDecl);
    parser_accept(parser, "stateful");
    if (sees_stream_types(parser)) {
        stream->input = parse_type(parser);
        parser_expect(parser, "->");
        stream->output = parse_type(parser);
    }
    parser_accept(parser, "stateful");
    if (!sees_stream_kind(parser, &stream->kind))
        parser_expected(parser, "'filter', 'pipeline', 'splitjoin' or 'feedbackloop'");
    const Token *name = parser->token++;
    if (stream->kind == STREAM_FILTER && !stream->input)
        parser_fail(parser, name->loc, "a filter needs its input and output types, as in 'float->float filter'");
    if (named)
        name = parser_name(parser, "the stream's name");
    stream->name = name->text;
    stream->loc = name->loc;
    stream->parameters = named ? parse_parameters(parser) : arena_list(parser->arena);
    if (stream->kind == STREAM_FILTER)
        stream->members = parse_members(parser);
    else
        stream->body = parse_block(parser);
    return stream;
}

static StructDecl *parse_struct(Parser *parser) {
    const Token *name = parser_name(parser, "the struct's name");
    StructDecl record = {name->text, name->loc, arena_list(parser->arena)};
    Loc opening = parser->token->loc;
    parser_expect(parser, "{");
    while (!parser_closes(parser, opening)) {
        Type *type = parse_type(parser);
        do
            g_ptr_array_add(record.fields, parse_symbol(parser, type));
        while (parser_accept(parser, ","));
        parser_expect(parser, ";");
        if (record.fields->len > MAX_STRUCT_LEAVES)
            parser_fail(parser, name->loc, "struct '%s' has more than %d fields", name->text, MAX_STRUCT_LEAVES);
    }
    return CLONE(parser->arena, StructDecl, &record);
}

/* A `helper` if it has a name, and otherwise a `static` block. */
static Members *parse_globals(Parser *parser, const Token *name) {
    Members members = parse_members(parser);
    if (members.work || members.prework || members.handlers->len)
        parser_fail(parser, members.loc, "only a filter can have 'work', 'prework' or a handler");
    if (name && (members.init || members.fields->len))
        parser_fail(parser, name->loc, "a helper holds only functions; variables and 'init' go in a 'static' block");
    if (name) {
        members.name = name->text;
        members.loc = name->loc;
    }
    return CLONE(parser->arena, Members, &members);
}

static Function *parse_global_function(Parser *parser) {
    const Token *after = parser_after_type(parser);
    if (!after || after->kind != TOKEN_NAME)
        parser_expected(parser, "a declaration, such as 'float->float filter Name {...}'");
    if (keyword_in_any_case(parser->token->text) && parser->token->kind == TOKEN_NAME)
        parser_expected(parser, "a declaration");
    Type *result = parse_type(parser);
    if (!sees_function_name(parser))
        parser_fail(parser, result->loc, "a global variable goes in a 'static { ... }' block");
    return parse_function(parser, ROLE_FUNCTION, result, parser_name(parser, "a name"));
}

static void parse_file(Parser *parser, const char *path, Loc loc);
static Unit *parse_library_from(const Loader *loader, int first_symbol);

static void import_library(Parser *parser) {
    Unit *unit = parser->unit;
    if (unit->library)
        return;
    if (!(unit->library = parse_library_from(parser->loader, unit->symbol_count)))
        longjmp(parser->escape, 1);
    unit->symbol_count = unit->library->symbol_count;
}

static void parse_import(Parser *parser) {
    const Token *name = parser->token;
    if (name->kind != TOKEN_STRING && !token_is(name, "weir"))
        parser_expected(parser, "a file name in quotes, or 'weir' for the standard library");
    parser->token++;
    parser_expect(parser, ";");
    if (name->kind != TOKEN_STRING) {
        import_library(parser);
        return;
    }
    const char *importer = name->loc.source->path, *slash = strrchr(importer, '/');
    int folder_length = slash && !g_path_is_absolute(name->text) ? (int)(slash + 1 - importer) : 0;
    const Token *first = parser->first, *next = parser->token;
    parser_descend(parser);
    parse_file(parser, arena_printf(parser->arena, "%.*s%s", folder_length, importer, name->text), name->loc);
    parser->depth--;
    parser->first = first;
    parser->token = next;
}

static void parse_declaration(Parser *parser) {
    Unit *unit = parser->unit;
    if (parser_accept(parser, "import")) {
        parse_import(parser);
    } else if (parser_accept(parser, "struct")) {
        g_ptr_array_add(unit->structs, parse_struct(parser));
    } else if (parser_accept(parser, "static")) {
        g_ptr_array_add(unit->statics, parse_globals(parser, NULL));
    } else if (parser_accept(parser, "helper")) {
        g_ptr_array_add(unit->helpers, parse_globals(parser, parser_name(parser, "the helper's name")));
    } else if (parser_sees(parser, "native")) {
        parser_fail(parser, parser->token->loc, "'native' functions are not supported; write them in a 'helper'");
    } else if (parser_sees_stream(parser)) {
        StreamDecl *stream = parse_stream(parser, true);
        stream->imported = stream->loc.source != unit->source;
        g_ptr_array_add(unit->streams, stream);
    } else if (!parser_accept(parser, ";")) {
        g_ptr_array_add(unit->functions, parse_global_function(parser));
    }
}

/* Files are told apart by inode, since many paths can lead to one. */
static bool is_new_file(Parser *parser, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return true;
    return g_hash_table_add(parser->files,
                            arena_printf(parser->arena, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino));
}

static void start_source(Parser *parser, const Source *source) {
    parser->first = parser->token = source ? lex(parser->arena, parser->loader->diags, source) : NULL;
    if (!parser->token)
        longjmp(parser->escape, 1);
}

static void parse_source(Parser *parser, const Source *source) {
    start_source(parser, source);
    while (parser->token->kind != TOKEN_END)
        parse_declaration(parser);
}

static void parse_file(Parser *parser, const char *path, Loc loc) {
    if (!is_new_file(parser, path))
        return;
    const Source *source = source_read(parser->loader, path, MAX_SOURCE_BYTES, loc);
    parser->source_bytes += source ? strlen(source->text) : 0;
    if (parser->source_bytes > MAX_SOURCE_BYTES)
        parser_fail(parser, loc, "the program is too large: the limit is %d MB", MAX_SOURCE_BYTES >> 20);
    if (!parser->unit->source)
        parser->unit->source = source;
    parse_source(parser, source);
}

static Parser *parser_new(const Loader *loader) {
    Arena *arena = loader->arena;
    Unit unit = {.structs = arena_list(arena),
                 .statics = arena_list(arena),
                 .helpers = arena_list(arena),
                 .functions = arena_list(arena),
                 .streams = arena_list(arena)};
    Parser *parser = NEW(arena, Parser);
    parser->arena = arena;
    parser->loader = loader;
    parser->unit = CLONE(arena, Unit, &unit);
    parser->files = arena_table(arena, g_str_hash, g_str_equal);
    return parser;
}

Unit *parse_program(const Loader *loader, const char *path) {
    Parser *parser = parser_new(loader);
    if (setjmp(parser->escape))
        return NULL;
    parse_file(parser, path, (Loc){0});
    return parser->unit;
}

static Unit *parse_library_from(const Loader *loader, int first_symbol) {
    Parser *parser = parser_new(loader);
    parser->unit->symbol_count = first_symbol;
    if (setjmp(parser->escape))
        return NULL;
    size_t cursor = 0;
    for (const Source *source; (source = source_of_library(loader->arena, &cursor));)
        parse_source(parser, source);
    return parser->unit;
}

Unit *parse_library(const Loader *loader) {
    return parse_library_from(loader, 0);
}

Node *parse_value(const Loader *loader, const Source *source) {
    Parser *parser = parser_new(loader);
    if (setjmp(parser->escape))
        return NULL;
    start_source(parser, source);
    Node *value = parse_expression(parser);
    if (parser->token->kind != TOKEN_END)
        parser_expected(parser, "the end of the value");
    return value;
}
