/* check.c: checks declarations, and keeps track of the names in scope.
 *
 * The standard library is checked first and by itself, so no program can change what its names mean. The program then
 * gets those of them that it does not declare, except the ones that start with an underscore. */
#include "streamit/checker.h"
#include "streamit/parse.h"

#include <string.h>

const Type *check_error(Checker *checker, Loc loc, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    diag_error(checker->diags, loc, "%s", message);
    return type_basic(TYPE_ERROR);
}

bool worth_suggesting(const Checker *checker) {
    enum { SHOWN_ERRORS = 20 };
    return checker->diags->errors < SHOWN_ERRORS;
}

static void offer_built_ins(const Checker *checker, const GHashTable *table, Suggestion *near) {
    static const char *const streams[] = {"Identity", "FileReader", "FileWriter"};
    static const char *const constants[] = {"pi", "true", "false"};
    for (size_t i = 0; table == checker->streams && i < G_N_ELEMENTS(streams); i++)
        suggestion_offer(near, streams[i]);
    for (size_t i = 0; table == checker->symbols && i < G_N_ELEMENTS(constants); i++)
        suggestion_offer(near, constants[i]);
    for (TypeKind kind = TYPE_VOID; table == checker->structs && kind <= TYPE_STRING; kind++)
        suggestion_offer(near, type_basic(kind)->name);
}

static bool is_public(const char *name) {
    return name[0] != '_';
}

/* The library's counterpart of one of the program's tables; or NULL. */
static GHashTable *library_table(const Checker *checker, const GHashTable *table) {
    const Checker *library = checker->library;
    return !library                      ? NULL
           : table == checker->structs   ? library->structs
           : table == checker->streams   ? library->streams
           : table == checker->functions ? library->functions
                                         : NULL;
}

const char *advice_to_import(Checker *checker, const GHashTable *table, const char *name) {
    if (!checker->library && checker->unit->source) {
        Unit *library = parse_library(&(Loader){.arena = checker->arena, .diags = checker->diags});
        checker->library = library ? check_program(checker->arena, checker->diags, library) : NULL;
    }
    GHashTable *offered = library_table(checker, table);
    bool there = offered && is_public(name) && g_hash_table_contains(offered, name);
    return there ? "; it is in the standard library, so write 'import weir;'" : NULL;
}

void *check_lookup(Checker *checker, GHashTable *table, const char *what, const char *name, Loc loc) {
    void *meaning = g_hash_table_lookup(table, name);
    if (meaning)
        return meaning;
    Suggestion near = {.wanted = name};
    offer_built_ins(checker, table, &near);
    if (worth_suggesting(checker))
        suggestion_offer_keys(&near, table);
    if (table == checker->structs && strcmp(name, "bool") == 0)
        near.best = "boolean";
    const char *advice = advice_to_import(checker, table, name);
    check_error(checker, loc, "unknown %s '%s'%s", what, name,
                advice ? advice : suggestion_text(checker->arena, &near));
    return NULL;
}

static void report_repeat(Checker *checker, const char *name, Loc loc, Loc first) {
    check_error(checker, loc, "'%s' is declared twice", name);
    diag_note(checker->diags, first, "the first is here");
}

void scope_open(Checker *checker) {
    checker->scope++;
}

void scope_close(Checker *checker) {
    GPtrArray *declared = checker->declared;
    while (declared->len && ((Symbol *)declared->pdata[declared->len - 1])->scope == checker->scope) {
        const Symbol *symbol = g_ptr_array_remove_index(declared, declared->len - 1);
        if (symbol->shadowed)
            g_hash_table_insert(checker->symbols, (char *)symbol->name, symbol->shadowed);
        else
            g_hash_table_remove(checker->symbols, symbol->name);
    }
    checker->scope--;
}

static void declare(Checker *checker, Symbol *symbol, SymbolKind kind) {
    symbol->shadowed = g_hash_table_lookup(checker->symbols, symbol->name);
    if (symbol->shadowed && symbol->shadowed->scope == checker->scope)
        report_repeat(checker, symbol->name, symbol->loc, symbol->shadowed->loc);
    symbol->kind = kind;
    symbol->scope = checker->scope;
    symbol->stream = checker->context.stream;
    symbol->function = checker->context.function;
    g_hash_table_insert(checker->symbols, (char *)symbol->name, symbol);
    g_ptr_array_add(checker->declared, symbol);
}

static void resolve_struct(Checker *checker, Type *type) {
    if (!g_hash_table_contains(checker->structs, type->name) && g_ascii_strcasecmp(type->name, "string") == 0)
        type->kind = TYPE_STRING;
    else if (!(type->record = check_lookup(checker, checker->structs, "type", type->name, type->loc)))
        type->kind = TYPE_ERROR;
}

static void resolve_portal(Checker *checker, Type *type) {
    type->receiver = check_lookup(checker, checker->streams, "filter", type->name, type->loc);
    if (type->receiver && type->receiver->kind != STREAM_FILTER)
        check_error(checker, type->loc, "only a filter can receive messages, and '%s' is a %s", type->name,
                    stream_kind_name(type->receiver->kind));
    if (!type->receiver || type->receiver->kind != STREAM_FILTER)
        type->kind = TYPE_ERROR;
}

/* Resolves the names of types, which are global. Sizes wait until the names that they mention are in scope. */
static void resolve_type(Checker *checker, Type *type) {
    bool array = type->kind == TYPE_ARRAY;
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    if (type->kind == TYPE_STRUCT && !type->record)
        resolve_struct(checker, type);
    else if (type->kind == TYPE_PORTAL && !type->receiver)
        resolve_portal(checker, type);
    else if (type->kind == TYPE_VOID && array)
        type->kind = check_error(checker, type->loc, "an array cannot hold void")->kind;
}

void check_type(Checker *checker, Type *type) {
    resolve_type(checker, type);
    checker->context.in_size = true;
    for (; type->kind == TYPE_ARRAY && !type->checked; type = type->element) {
        type->checked = true;
        check_as(checker, &type->size, type_basic(TYPE_INT), "an array's size");
    }
    checker->context.in_size = false;
}

static void check_symbol_type(Checker *checker, const Symbol *symbol) {
    check_type(checker, symbol->type);
    if (symbol->type->kind == TYPE_VOID)
        symbol->type->kind = check_error(checker, symbol->loc, "'%s' cannot be void", symbol->name)->kind;
}

void check_declaration(Checker *checker, Node *node, SymbolKind kind) {
    Symbol *symbol = node->symbol;
    check_symbol_type(checker, symbol);
    /* MIT's compiler lets an int start a bit, and programs rely on it. */
    const Type *type = symbol->type->kind == TYPE_BIT ? type_basic(TYPE_INT) : symbol->type;
    if (node->a)
        check_as(checker, &node->a, type, arena_printf(checker->arena, "the value of '%s'", symbol->name));
    declare(checker, symbol, kind);
}

/* A parameter's size may mention any other parameter. */
static void check_parameters(Checker *checker, const GPtrArray *parameters, SymbolKind kind) {
    EACH_IN(Symbol, parameter, parameters)
        declare(checker, parameter, kind);
    EACH_IN(Symbol, parameter, parameters)
        check_symbol_type(checker, parameter);
}

static void check_rate(Checker *checker, Rate *rate) {
    Node **bounds[] = {&rate->min, &rate->average, &rate->max};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        if (*bounds[i])
            check_as(checker, bounds[i], type_basic(TYPE_INT), "a rate");
    }
}

static void check_function(Checker *checker, Function *function) {
    if (!function)
        return;
    checker->context.function = function;
    scope_open(checker);
    check_parameters(checker, function->parameters, SYMBOL_LOCAL);
    check_type(checker, function->result);
    check_rate(checker, &function->pop);
    check_rate(checker, &function->peek);
    check_rate(checker, &function->push);
    check_function_body(checker, function);
    scope_close(checker);
    checker->context.function = NULL;
}

static void check_functions(Checker *checker, const GPtrArray *functions) {
    EACH_IN(Function, function, functions)
        check_function(checker, function);
}

static void resolve_parameters(Checker *checker, const GPtrArray *parameters) {
    EACH_IN(Symbol, parameter, parameters)
        resolve_type(checker, parameter->type);
}

/* Makes functions ready to be called, and enters them in `table`, where no name may come twice. */
static void enter_functions(Checker *checker, const GPtrArray *functions, GHashTable *table) {
    EACH_IN(Function, function, functions) {
        const Function *first = g_hash_table_lookup(table, function->name);
        if (first)
            report_repeat(checker, function->name, function->loc, first->loc);
        g_hash_table_insert(table, (char *)function->name, function);
        resolve_type(checker, function->result);
        resolve_parameters(checker, function->parameters);
    }
}

static void enter_members(Checker *checker, Members *members) {
    members->by_name = arena_table(checker->arena, g_str_hash, g_str_equal);
    enter_functions(checker, members->functions, members->by_name);
    enter_functions(checker, members->handlers, members->by_name);
}

static void check_filter(Checker *checker, const StreamDecl *filter) {
    const Members *members = &filter->members;
    checker->context.members = members;
    if (!members->work)
        check_error(checker, filter->loc, "filter '%s' has no 'work'", filter->name);
    EACH_IN(Node, field, members->fields)
        check_declaration(checker, field, SYMBOL_FIELD);
    check_function(checker, members->init);
    check_function(checker, members->prework);
    check_function(checker, members->work);
    check_functions(checker, members->functions);
    check_functions(checker, members->handlers);
}

void check_stream(Checker *checker, StreamDecl *stream) {
    Context outer = checker->context;
    checker->context = (Context){.stream = stream};
    if (outer.stream && stream->kind == STREAM_FILTER)
        enter_members(checker, &stream->members);
    scope_open(checker);
    check_parameters(checker, stream->parameters, SYMBOL_STREAM_PARAMETER);
    if (stream->input) {
        check_type(checker, stream->input);
        check_type(checker, stream->output);
    }
    scope_open(checker);
    if (stream->kind == STREAM_FILTER)
        check_filter(checker, stream);
    else
        check_statement(checker, stream->body);
    scope_close(checker);
    scope_close(checker);
    checker->context = outer;
}

static void check_struct(Checker *checker, const StructDecl *record) {
    if (!record->fields->len)
        check_error(checker, record->loc, "struct '%s' has no fields", record->name);
    EACH_IN(Symbol, field, record->fields)
        check_symbol_type(checker, field);
    scope_open(checker);
    EACH_IN(Symbol, field, record->fields)
        declare(checker, field, SYMBOL_FIELD);
    scope_close(checker);
}

#define ENTER_BY_NAME(checker, Declaration, list, table)                                                               \
    EACH_IN(Declaration, declaration, list) {                                                                          \
        const Declaration *first = g_hash_table_lookup(table, declaration->name);                                      \
        if (first)                                                                                                     \
            report_repeat(checker, declaration->name, declaration->loc, first->loc);                                   \
        else                                                                                                           \
            g_hash_table_insert(table, (char *)declaration->name, declaration);                                        \
    }

/* Comes after the program's own names have been entered in `table`. */
static void enter_library_names(const Checker *checker, GHashTable *table) {
    if (!checker->unit->library)
        return;
    GHashTableIter entries;
    void *name, *meaning;
    g_hash_table_iter_init(&entries, library_table(checker, table));
    while (g_hash_table_iter_next(&entries, &name, &meaning)) {
        if (is_public(name) && !g_hash_table_contains(table, name))
            g_hash_table_insert(table, name, meaning);
    }
}

static void enter_names(Checker *checker, const Unit *unit) {
    ENTER_BY_NAME(checker, StructDecl, unit->structs, checker->structs)
    ENTER_BY_NAME(checker, StreamDecl, unit->streams, checker->streams)
    ENTER_BY_NAME(checker, Members, unit->helpers, checker->helpers)
    enter_library_names(checker, checker->structs);
    enter_library_names(checker, checker->streams);
}

/* Declarations come in any order, so all that one can see of another is settled first. */
static void enter_signatures(Checker *checker, const Unit *unit) {
    enter_functions(checker, unit->functions, checker->functions);
    EACH_IN(Members, block, unit->statics)
        enter_functions(checker, block->functions, checker->functions);
    enter_library_names(checker, checker->functions);
    EACH_IN(Members, helper, unit->helpers)
        enter_members(checker, helper);
    EACH_IN(StructDecl, record, unit->structs)
        resolve_parameters(checker, record->fields);
    EACH_IN(StreamDecl, stream, unit->streams) {
        resolve_parameters(checker, stream->parameters);
        if (stream->kind == STREAM_FILTER)
            enter_members(checker, &stream->members);
    }
}

static void check_statics(Checker *checker, const Unit *unit) {
    EACH_IN(Members, block, unit->statics) {
        EACH_IN(Node, field, block->fields)
            check_declaration(checker, field, SYMBOL_STATIC);
    }
    EACH_IN(Members, block, unit->statics) {
        checker->context.sets_statics = true;
        check_function(checker, block->init);
        checker->context.sets_statics = false;
        check_functions(checker, block->functions);
    }
}

Checker *check_program(Arena *arena, Diags *diags, Unit *unit) {
    Checker *checker = CLONE(arena, Checker, &((Checker){.arena = arena, .diags = diags, .unit = unit}));
    GHashTable **tables[] = {&checker->structs, &checker->streams, &checker->helpers, &checker->functions,
                             &checker->symbols};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        *tables[i] = arena_table(arena, g_str_hash, g_str_equal);
    checker->declared = arena_list(arena);
    checker->references = arena_list(arena);
    Symbol random = {.name = "random", .type = type_new(arena, TYPE_INT, (Loc){0}), .id = unit->symbol_count++};
    random.kind = SYMBOL_FIELD;
    unit->random_state = CLONE(arena, Symbol, &random);

    int errors = diags->errors;
    if (unit->library && !(checker->library = check_program(arena, diags, unit->library)))
        return NULL;
    enter_names(checker, unit);
    enter_signatures(checker, unit);
    check_statics(checker, unit);
    EACH_IN(StructDecl, record, unit->structs)
        check_struct(checker, record);
    check_functions(checker, unit->functions);
    EACH_IN(Members, helper, unit->helpers) {
        checker->context.members = helper;
        check_functions(checker, helper->functions);
    }
    checker->context = (Context){0};
    EACH_IN(StreamDecl, stream, unit->streams)
        check_stream(checker, stream);
    check_references(checker);
    return diags->errors == errors ? checker : NULL;
}

bool check_value(Checker *checker, Node **value, const Type *type) {
    int errors = checker->diags->errors;
    check_as(checker, value, type, "the value");
    check_references(checker);
    return checker->diags->errors == errors;
}
