/* parameters.c: gives the top-level stream its parameters, each of which is fixed by --set, open or live. */
#include "streamit/parameters.h"

#include "base/suggest.h"
#include "streamit/parse.h"

#include <string.h>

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

static bool is_array(const Symbol *parameter) {
    return parameter->type->kind == TYPE_ARRAY;
}

static bool holds_plain_numbers(const Type *type) {
    return type->kind == TYPE_ARRAY ? holds_plain_numbers(type->element) : type->kind <= TYPE_DOUBLE;
}

static void require_usable(Evaluator *ev, const LoadOptions *options, const StreamDecl *top, const Symbol *parameter) {
    if (parameter->type->kind == TYPE_PORTAL)
        eval_fail(ev, parameter->loc, "'%s' takes a portal, so it cannot be the top level", top->name);
    if (parameter->live && !holds_plain_numbers(parameter->type))
        eval_fail(ev, parameter->loc,
                  "'%s' cannot be live: only a boolean, a bit, an int, a float, a double or an array of them can",
                  parameter->name);
    bool may_wait = is_array(parameter) ? parameter->live : options->allow_open && holds_plain_numbers(parameter->type);
    if (!may_wait && !find_setting(ev, options->settings, parameter))
        eval_fail(ev, parameter->loc, "parameter '%s' of the top-level stream needs a value: --set %s=VALUE",
                  parameter->name, parameter->name);
}

/* Moves a bound parameter to an OPEN variable. What it held becomes its first value. */
static Parameter *open_parameter(Evaluator *ev, const Symbol *symbol, bool live, bool preset) {
    const Place *place = &ev->bindings[symbol->id]->place;
    Column *column = place->columns;
    if (place->shape->cells == 0)
        eval_fail(ev, symbol->loc, "'%s' cannot be live, as it has no elements", symbol->name);
    Var *var = var_new(ev->arena, symbol->name, scalar_of(column->leaf->kind), STORAGE_OPEN,
                       is_array(symbol) ? place->shape->cells : 0);
    var->live = live;
    if (var->length)
        var->values = arena_copy(ev->arena, column->values, sizeof(double) * (size_t)var->length);
    Parameter parameter = {symbol->name, column->leaf->kind == TYPE_BOOLEAN, var, live, preset, column->values[0]};
    ev->causes = ev->causes ? ev->causes : arena_table(ev->arena, NULL, NULL);
    g_hash_table_insert(ev->causes, var, (char *)symbol->name);
    column->known = false;
    column->frozen = true;
    column->var = var;
    return CLONE(ev->arena, Parameter, &parameter);
}

/* `setting` may be NULL. Returns NULL if the parameter is fixed. */
static Parameter *bind_parameter(Evaluator *ev, const LoadOptions *options, const Symbol *symbol, Node *setting) {
    bool live = symbol->live && options->allow_live;
    Value value = setting ? eval_value(ev, setting) : (Value){0};
    if (setting && !live) {
        scope_bind(ev, symbol, place_holding(ev, &value, symbol->name));
        return NULL;
    }
    Place place = place_new(ev, shape_of(ev, symbol->type), symbol->name);
    scope_bind(ev, symbol, place);
    if (setting) {
        require_shape(ev, value.shape, place.shape, setting->loc);
        place_write(ev, place, &value);
        if (!place_is_known(&place))
            eval_fail(ev, setting->loc, "the first value of '%s' must be known at compile time", symbol->name);
    }
    return live || !is_array(symbol) ? open_parameter(ev, symbol, live, setting || is_array(symbol)) : NULL;
}

void bind_top_parameters(Evaluator *ev, Checker *checker, const LoadOptions *options, const StreamDecl *top) {
    for (const char *const *setting = options->settings; setting && *setting; setting++)
        require_parameter(ev, top, setting_name(ev, *setting));
    const guint count = top->parameters->len;
    Symbol **symbols = (Symbol **)top->parameters->pdata;
    Node **settings = NEW_ARRAY(ev->arena, Node *, count);
    GPtrArray *open = ev->program->parameters;
    g_ptr_array_set_size(open, (int)count);
    for (guint i = 0; i < count; i++) {
        require_usable(ev, options, top, symbols[i]);
        const char *text = find_setting(ev, options->settings, symbols[i]);
        settings[i] = text ? parse_setting(ev, checker, symbols[i], text) : NULL;
    }
    /* Live arrays come last, since their sizes may use any other parameter. */
    for (int late = 0; late <= 1; late++) {
        for (guint i = 0; i < count; i++) {
            if ((symbols[i]->live && is_array(symbols[i])) == late)
                open->pdata[i] = bind_parameter(ev, options, symbols[i], settings[i]);
        }
    }
    for (guint i = count; i-- > 0;) {
        if (!open->pdata[i])
            g_ptr_array_remove_index(open, i);
    }
    for (guint i = 0; i < count; i++) {
        if (settings[i] && is_array(symbols[i]))
            require_shape(ev, ev->bindings[symbols[i]->id]->place.shape, shape_of(ev, symbols[i]->type),
                          settings[i]->loc);
    }
}
