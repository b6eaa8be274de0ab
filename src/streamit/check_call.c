/* check_call.c: works out what a call means: a function, a built-in or a message. */
#include "streamit/checker.h"

#include <string.h>

typedef struct {
    const char *name;
    NodeKind kind;
    guint arguments;
    Op op;
    TypeKind type; /* MATH: the least that its arguments become. READ_ARRAY, READ_LIST: the elements' */
    bool on_complex;
} BuiltIn;

static const BuiltIn built_ins[] = {
    {"abs", NODE_MATH, 1, OP_ABS, TYPE_FLOAT, true},
    {"acos", NODE_MATH, 1, OP_ACOS, TYPE_FLOAT, false},
    {"asin", NODE_MATH, 1, OP_ASIN, TYPE_FLOAT, false},
    {"atan", NODE_MATH, 1, OP_ATAN, TYPE_FLOAT, false},
    {"atan2", NODE_MATH, 2, OP_ATAN2, TYPE_FLOAT, false},
    {"ceil", NODE_MATH, 1, OP_CEIL, TYPE_FLOAT, false},
    {"cos", NODE_MATH, 1, OP_COS, TYPE_FLOAT, true},
    {"cosh", NODE_MATH, 1, OP_COSH, TYPE_FLOAT, false},
    {"csqrt", NODE_MATH, 1, OP_SQRT, TYPE_COMPLEX, true},
    {"exp", NODE_MATH, 1, OP_EXP, TYPE_FLOAT, true},
    {"floor", NODE_MATH, 1, OP_FLOOR, TYPE_FLOAT, false},
    {"log", NODE_MATH, 1, OP_LOG, TYPE_FLOAT, true},
    {"max", NODE_MATH, 2, OP_MAX, TYPE_FLOAT, false},
    {"min", NODE_MATH, 2, OP_MIN, TYPE_FLOAT, false},
    {"pow", NODE_MATH, 2, OP_POW, TYPE_FLOAT, true},
    {"round", NODE_MATH, 1, OP_ROUND, TYPE_FLOAT, false},
    {"sin", NODE_MATH, 1, OP_SIN, TYPE_FLOAT, true},
    {"sinh", NODE_MATH, 1, OP_SINH, TYPE_FLOAT, false},
    {"sqrt", NODE_MATH, 1, OP_SQRT, TYPE_FLOAT, true},
    {"tan", NODE_MATH, 1, OP_TAN, TYPE_FLOAT, false},
    {"tanh", NODE_MATH, 1, OP_TANH, TYPE_FLOAT, false},
    {.name = "arg", .kind = NODE_ARGUMENT, .arguments = 1},
    {.name = "conj", .kind = NODE_CONJUGATE, .arguments = 1},
    {.name = "init_array_1D_float", .kind = NODE_READ_ARRAY, .arguments = 2, .type = TYPE_FLOAT},
    {.name = "init_array_1D_int", .kind = NODE_READ_ARRAY, .arguments = 2, .type = TYPE_INT},
    {.name = "iter", .kind = NODE_ITER},
    {.name = "length", .kind = NODE_LENGTH, .arguments = 1},
    {.name = "peek", .kind = NODE_PEEK, .arguments = 1},
    {.name = "pop", .kind = NODE_POP},
    {.name = "print", .kind = NODE_PRINT, .arguments = 1},
    {.name = "println", .kind = NODE_PRINT, .arguments = 1},
    {.name = "push", .kind = NODE_PUSH, .arguments = 1},
    {.name = "random", .kind = NODE_RANDOM},
    {.name = "read_complex", .kind = NODE_READ_LIST, .arguments = 1, .type = TYPE_COMPLEX},
    {.name = "read_floats", .kind = NODE_READ_LIST, .arguments = 1, .type = TYPE_FLOAT},
    {.name = "require", .kind = NODE_REQUIRE, .arguments = 2},
};

void check_stray_arguments(Checker *checker, Node *call) {
    for (guint i = 0; i < call->list->len; i++)
        check_as(checker, (Node **)&call->list->pdata[i], type_basic(TYPE_ERROR), "");
}

static bool check_count(Checker *checker, Node *call, guint wanted) {
    if (call->list->len == wanted)
        return true;
    check_error(checker, call->loc, "'%s' takes %u argument%s, but is given %u", call->name, wanted,
                wanted == 1 ? "" : "s", call->list->len);
    check_stray_arguments(checker, call);
    return false;
}

void check_arguments(Checker *checker, Node *call, const GPtrArray *parameters) {
    if (!check_count(checker, call, parameters->len))
        return;
    for (guint i = 0; i < parameters->len; i++) {
        const Symbol *parameter = parameters->pdata[i];
        check_as(checker, (Node **)&call->list->pdata[i], parameter->type,
                 arena_printf(checker->arena, "argument '%s' of '%s'", parameter->name, call->name));
    }
}

static const Type *check_math(Checker *checker, Node *node, const BuiltIn *built_in) {
    check_expression(checker, node->a);
    if (node->b)
        check_expression(checker, node->b);
    const Type *type = common_number_type(checker, node, node->a, node->b, built_in->type);
    if (type->kind == TYPE_COMPLEX && !built_in->on_complex)
        return check_error(checker, node->loc, "'%s' cannot take complex", node->name);
    coerce(checker, &node->a, type, "the argument");
    if (node->b)
        coerce(checker, &node->b, type, "the argument");
    node->adaptable = node->a->adaptable && (!node->b || node->b->adaptable);
    return type->kind == TYPE_COMPLEX && node->op == OP_ABS ? type_basic(TYPE_FLOAT) : type;
}

static bool in_filter(const Checker *checker) {
    return checker->context.stream && checker->context.stream->kind == STREAM_FILTER;
}

static bool may_be_firing(const Checker *checker) {
    const Function *function = checker->context.function;
    return in_filter(checker) && function && (function->role == ROLE_WORK || function->role == ROLE_FUNCTION);
}

/* The type of the items on the tape that a pop, a peek or a push uses. */
static const Type *check_tape(Checker *checker, const Node *node) {
    if (!may_be_firing(checker))
        return check_error(checker, node->loc, "'%s' can be used only in a filter's 'work', 'prework' or functions",
                           node->name);
    const StreamDecl *filter = checker->context.stream;
    const Type *item = node->kind == NODE_PUSH ? filter->output : filter->input;
    if (item->kind == TYPE_VOID)
        return check_error(checker, node->loc, "this filter cannot %s, because its %s is void", node->name,
                           node->kind == NODE_PUSH ? "output" : "input");
    return item;
}

static const Type *check_read_array(Checker *checker, Node *node, TypeKind element) {
    check_as(checker, &node->a, type_basic(TYPE_STRING), "the file's name");
    if (node->b)
        check_as(checker, &node->b, type_basic(TYPE_INT), "the count");
    Type *array = type_new(checker->arena, TYPE_ARRAY, node->loc);
    array->element = type_new(checker->arena, element, node->loc);
    return array;
}

static const Type *check_length(Checker *checker, Node *node) {
    const Type *type = check_expression(checker, node->a);
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_ERROR)
        check_error(checker, node->loc, "only an array has a length, but this is %s", type_name(checker->arena, type));
    return type_basic(TYPE_INT);
}

static const Type *check_built_in(Checker *checker, Node *node, const BuiltIn *built_in) {
    node->newline = strcmp(node->name, "println") == 0;
    if (!(node->newline && node->list->len == 0) && !check_count(checker, node, built_in->arguments))
        return type_basic(TYPE_ERROR);
    node->kind = built_in->kind;
    node->op = built_in->op;
    node->a = node->list->len > 0 ? node_item(node, 0) : NULL;
    node->b = node->list->len > 1 ? node_item(node, 1) : NULL;
    node->list = NULL;
    switch (node->kind) {
    case NODE_ARGUMENT:
    case NODE_CONJUGATE:
        check_as(checker, &node->a, type_basic(TYPE_COMPLEX), "the argument");
        return type_basic(node->kind == NODE_ARGUMENT ? TYPE_FLOAT : TYPE_COMPLEX);
    case NODE_READ_ARRAY:
    case NODE_READ_LIST:
        return check_read_array(checker, node, built_in->type);
    case NODE_LENGTH:
        return check_length(checker, node);
    case NODE_REQUIRE:
        check_as(checker, &node->a, type_basic(TYPE_BOOLEAN), "the condition");
        check_as(checker, &node->b, type_basic(TYPE_STRING), "the message");
        return type_basic(TYPE_VOID);
    case NODE_ITER:
        return in_filter(checker) ? type_basic(TYPE_INT)
                                  : check_error(checker, node->loc, "'iter' can be used only in a filter");
    case NODE_PEEK:
        check_as(checker, &node->a, type_basic(TYPE_INT), "the position to peek at");
        return check_tape(checker, node);
    case NODE_POP:
        return check_tape(checker, node);
    case NODE_PUSH:
        check_as(checker, &node->a, check_tape(checker, node), "the item pushed");
        return type_basic(TYPE_VOID);
    case NODE_PRINT:
        if (node->a) {
            check_expression(checker, node->a);
            check_printable(checker, node->a);
        }
        return type_basic(TYPE_VOID);
    case NODE_RANDOM:
        node->symbol = checker->unit->random_state;
        return type_basic(TYPE_FLOAT);
    default:
        return check_math(checker, node, built_in);
    }
}

static void offer_functions(Suggestion *near, const GPtrArray *functions) {
    EACH_IN(Function, function, functions)
        suggestion_offer(near, function->name);
}

static const Type *call_function(Checker *checker, Node *node, Function *function) {
    node->function = function;
    check_arguments(checker, node, function->parameters);
    if (node->kind == NODE_CALL)
        note_references(checker, node);
    return function->result;
}

/* A call to a function of a helper, or to a handler of a filter. */
static const Type *call_member(Checker *checker, Node *node, const Members *members, const char *owner,
                               FunctionRole role) {
    Function *function = g_hash_table_lookup(members->by_name, node->name);
    if (function && function->role == role)
        return call_function(checker, node, function);
    Suggestion near = {.wanted = node->name};
    if (worth_suggesting(checker))
        offer_functions(&near, role == ROLE_HANDLER ? members->handlers : members->functions);
    return check_error(checker, node->loc, "'%s' has no %s '%s'%s", owner,
                       role == ROLE_HANDLER ? "handler" : "function", node->name,
                       suggestion_text(checker->arena, &near));
}

static const Type *check_send(Checker *checker, Node *node) {
    const Type *portal = check_expression(checker, node->a);
    if (portal->kind == TYPE_ERROR)
        return portal;
    if (portal->kind != TYPE_PORTAL)
        return check_error(checker, node->loc, "a message needs a portal, but this is %s",
                           type_name(checker->arena, portal));
    if (!may_be_firing(checker))
        check_error(checker, node->loc, "a message can be sent only from a filter's 'work', 'prework' or functions");
    node->kind = NODE_SEND;
    if (node->b)
        check_as(checker, &node->b, type_basic(TYPE_INT), "a latency");
    if (node->c)
        check_as(checker, &node->c, type_basic(TYPE_INT), "a latency");
    return call_member(checker, node, &portal->receiver->members, portal->name, ROLE_HANDLER);
}

static const Type *check_qualified_call(Checker *checker, Node *node) {
    const Node *owner = node->a;
    if (owner->kind != NODE_NAME || node->has_latency || g_hash_table_contains(checker->symbols, owner->name))
        return check_send(checker, node);
    const Members *helper = check_lookup(checker, checker->helpers, "helper or portal", owner->name, owner->loc);
    node->a = NULL;
    return helper ? call_member(checker, node, helper, helper->name, ROLE_FUNCTION) : type_basic(TYPE_ERROR);
}

static const char *advice_on_call(Checker *checker, const char *name) {
    if (!worth_suggesting(checker))
        return "";
    if (g_hash_table_contains(checker->streams, name))
        return "; it is a stream, so use 'add'";
    EACH_IN(Members, helper, checker->unit->helpers) {
        if (g_hash_table_contains(helper->by_name, name))
            return arena_printf(checker->arena, "; did you mean '%s.%s'?", helper->name, name);
    }
    const char *import = advice_to_import(checker, checker->functions, name);
    if (import)
        return import;
    Suggestion near = {.wanted = name};
    if (checker->context.members)
        offer_functions(&near, checker->context.members->functions);
    suggestion_offer_keys(&near, checker->functions);
    for (size_t i = 0; i < G_N_ELEMENTS(built_ins); i++)
        suggestion_offer(&near, built_ins[i].name);
    return suggestion_text(checker->arena, &near);
}

const Type *check_call(Checker *checker, Node *node) {
    if (node->a)
        return check_qualified_call(checker, node);
    const Members *members = checker->context.members;
    Function *function = members ? g_hash_table_lookup(members->by_name, node->name) : NULL;
    function = function ? function : g_hash_table_lookup(checker->functions, node->name);
    if (function)
        return call_function(checker, node, function);
    for (size_t i = 0; i < G_N_ELEMENTS(built_ins); i++) {
        if (strcmp(built_ins[i].name, node->name) == 0)
            return check_built_in(checker, node, &built_ins[i]);
    }
    check_error(checker, node->loc, "unknown function '%s'%s", node->name, advice_on_call(checker, node->name));
    check_stray_arguments(checker, node);
    return type_basic(TYPE_ERROR);
}
