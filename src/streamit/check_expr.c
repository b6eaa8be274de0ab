/* check_expr.c: the types of expressions, and the conversions between them. */
#include "streamit/checker.h"

#include <string.h>

static bool is_number(TypeKind kind) {
    return kind >= TYPE_BIT && kind <= TYPE_COMPLEX;
}

static bool is_whole(TypeKind kind) {
    return kind == TYPE_BIT || kind == TYPE_INT;
}

static bool in_error(const Node *node) {
    return node->type->kind == TYPE_ERROR;
}

static const char *name_of(const Checker *checker, const Node *node) {
    return type_name(checker->arena, node->type);
}

static bool same_type(const Type *a, const Type *b) {
    if (a->kind == TYPE_ERROR || b->kind == TYPE_ERROR)
        return true;
    if (a->kind == TYPE_ARRAY && b->kind == TYPE_ARRAY)
        return same_type(a->element, b->element);
    return a->kind == b->kind && a->record == b->record && a->receiver == b->receiver;
}

/* Makes a float expression compute in double, from the full precision of its literals. */
static void widen(Node *node) {
    if (node->type->kind != TYPE_FLOAT)
        return;
    node->type = type_basic(TYPE_DOUBLE);
    Node *operands[] = {node->a, node->b, node->c};
    for (size_t i = 0; i < G_N_ELEMENTS(operands); i++) {
        if (operands[i])
            widen(operands[i]);
    }
}

static void adapt(Node *node, const Type *type) {
    if (type->kind == TYPE_DOUBLE && node->adaptable)
        widen(node);
}

static bool converts(const Node *node, TypeKind to) {
    TypeKind from = node->type->kind;
    if (from == TYPE_INT && to == TYPE_BIT)
        return node->adaptable;
    return is_number(from) && is_number(to) && from < to && from != TYPE_DOUBLE;
}

static const char *conversion_advice(const Checker *checker, TypeKind from, TypeKind to) {
    if (from == TYPE_COMPLEX && is_number(to))
        return "; take '.real', '.imag' or 'abs'";
    if (is_number(from) && is_number(to))
        return arena_printf(checker->arena, "; convert it with '(%s)'", type_basic(to)->name);
    return is_number(from) && to == TYPE_BOOLEAN ? "; compare it, as in 'x != 0'" : "";
}

void coerce(Checker *checker, Node **node, const Type *type, const char *what) {
    Node *value = *node;
    adapt(value, type);
    if (same_type(value->type, type))
        return;
    if (!converts(value, type->kind)) {
        check_error(checker, value->loc, "%s must be %s, but this is %s%s", what, type_name(checker->arena, type),
                    name_of(checker, value), conversion_advice(checker, value->type->kind, type->kind));
        return;
    }
    if (is_whole(type->kind))
        return;
    Node *cast = node_new(checker->arena, NODE_CAST, value->loc);
    cast->a = value;
    cast->type = type;
    cast->adaptable = type->kind == TYPE_FLOAT;
    *node = cast;
}

static void check_list(Checker *checker, Node *list, const Type *type) {
    list->type = type;
    if (!list->list->len)
        check_error(checker, list->loc, "a list needs at least one element");
    for (guint i = 0; i < list->list->len; i++)
        check_as(checker, (Node **)&list->list->pdata[i], type->kind == TYPE_ARRAY ? type->element : type,
                 "an element");
}

void check_as(Checker *checker, Node **node, const Type *type, const char *what) {
    if ((*node)->kind == NODE_LIST && (type->kind == TYPE_ARRAY || type->kind == TYPE_ERROR)) {
        check_list(checker, *node, type);
        return;
    }
    check_expression(checker, *node);
    coerce(checker, node, type, what);
}

static const Type *reject_operands(Checker *checker, const Node *user, const Node *a, const Node *b) {
    if (!b)
        return check_error(checker, user->loc, "'%s' cannot take %s", user->name, name_of(checker, a));
    bool compares = b->type->kind == TYPE_BOOLEAN && op_info(user->op)->class == CLASS_BITS;
    return check_error(checker, user->loc, "'%s' cannot take %s and %s%s", user->name, name_of(checker, a),
                       name_of(checker, b), compares ? "; a comparison binds tighter, so add brackets" : "");
}

/* An int literal beside a bit is a bit, so that `b ^ 1` is one. */
static TypeKind kind_beside(const Node *node, const Node *other) {
    return node->type->kind == TYPE_INT && node->adaptable && other->type->kind == TYPE_BIT ? TYPE_BIT
                                                                                            : node->type->kind;
}

const Type *common_number_type(Checker *checker, const Node *user, const Node *a, const Node *b, TypeKind least) {
    if (in_error(a) || (b && in_error(b)))
        return type_basic(TYPE_ERROR);
    TypeKind left = b ? kind_beside(a, b) : a->type->kind, right = b ? kind_beside(b, a) : left;
    if (!is_number(left) || !is_number(right))
        return reject_operands(checker, user, a, b);
    return type_basic(MAX(least, MAX(left, right)));
}

void check_printable(Checker *checker, const Node *node) {
    if (node->type->kind == TYPE_VOID || node->type->kind > TYPE_STRING)
        check_error(checker, node->loc, "only numbers, booleans and strings can be printed, but this is %s",
                    name_of(checker, node));
}

static bool takes(Op op, TypeKind kind) {
    if (op == OP_REM || op == OP_SHL || op == OP_SHR || op_info(op)->class == CLASS_BITS)
        return is_whole(kind);
    return kind != TYPE_COMPLEX || op_info(op)->class != CLASS_COMPARE || op == OP_EQ || op == OP_NE;
}

static const Type *check_arithmetic(Checker *checker, Node *node) {
    const Type *type = common_number_type(checker, node, node->a, node->b, TYPE_BIT);
    if (type->kind == TYPE_ERROR)
        return type;
    if (!takes(node->op, type->kind))
        return reject_operands(checker, node, node->a, node->b);
    coerce(checker, &node->a, type, "the operand");
    if (node->b)
        coerce(checker, &node->b, type, "the operand");
    if (op_info(node->op)->class == CLASS_COMPARE)
        return type_basic(TYPE_BOOLEAN);
    node->adaptable = node->a->adaptable && (!node->b || node->b->adaptable);
    return type;
}

static const Type *check_operator(Checker *checker, Node *node) {
    const Type *boolean = type_basic(TYPE_BOOLEAN);
    OpClass class = op_info(node->op)->class;
    TypeKind left = check_expression(checker, node->a)->kind;
    TypeKind right = node->b ? check_expression(checker, node->b)->kind : TYPE_VOID;
    if (class == CLASS_LOGIC) {
        coerce(checker, &node->a, boolean, "the operand");
        if (node->b)
            coerce(checker, &node->b, boolean, "the operand");
        return boolean;
    }
    if (node->op == OP_ADD && node->b && (left == TYPE_STRING || right == TYPE_STRING)) {
        check_printable(checker, node->a);
        check_printable(checker, node->b);
        return type_basic(TYPE_STRING);
    }
    if (left == TYPE_BOOLEAN && right == TYPE_BOOLEAN &&
        (class == CLASS_BITS || node->op == OP_EQ || node->op == OP_NE))
        return boolean;
    if (left == TYPE_STRING && right == TYPE_STRING && (node->op == OP_EQ || node->op == OP_NE))
        return boolean;
    return check_arithmetic(checker, node);
}

static const Type *check_choice(Checker *checker, Node *node) {
    check_as(checker, &node->a, type_basic(TYPE_BOOLEAN), "the condition");
    const Type *type = check_expression(checker, node->b);
    check_expression(checker, node->c);
    if (is_number(node->b->type->kind) && is_number(node->c->type->kind))
        type = common_number_type(checker, node, node->b, node->c, TYPE_BIT);
    if (type->kind == TYPE_VOID)
        return check_error(checker, node->b->loc, "this has no value to choose");
    coerce(checker, &node->b, type, "each choice");
    coerce(checker, &node->c, type, "each choice");
    node->adaptable = node->b->adaptable && node->c->adaptable;
    return type;
}

static const Type *check_cast(Checker *checker, Node *node) {
    TypeKind from = check_expression(checker, node->a)->kind, to = node->written->kind;
    bool plain = from >= TYPE_BOOLEAN && from <= TYPE_COMPLEX && to >= TYPE_BOOLEAN && to <= TYPE_COMPLEX;
    if (from != TYPE_ERROR && (!plain || (from == TYPE_COMPLEX && to != TYPE_COMPLEX)))
        return check_error(checker, node->loc, "%s cannot be cast to %s%s", name_of(checker, node->a),
                           type_name(checker->arena, node->written), conversion_advice(checker, from, to));
    adapt(node->a, node->written);
    return node->written;
}

static const Type *check_name(Checker *checker, Node *node) {
    node->symbol = check_lookup(checker, checker->symbols, "variable", node->name, node->loc);
    if (!node->symbol)
        return type_basic(TYPE_ERROR);
    node->symbol->gives_size |= checker->context.in_size;
    return node->symbol->type;
}

static const Type *check_index(Checker *checker, Node *node) {
    const Type *array = check_expression(checker, node->a);
    check_as(checker, &node->b, type_basic(TYPE_INT), "an index");
    if (array->kind == TYPE_ARRAY)
        return array->element;
    if (array->kind == TYPE_ERROR)
        return array;
    return check_error(checker, node->loc, "only an array takes an index, but this is %s", name_of(checker, node->a));
}

static const Type *check_struct_field(Checker *checker, Node *node, const StructDecl *record) {
    node->field = 0;
    EACH_IN(Symbol, field, record->fields) {
        if (strcmp(node->name, field->name) == 0)
            return field->type;
        node->field++;
    }
    Suggestion near = {.wanted = node->name};
    for (guint i = 0; worth_suggesting(checker) && i < record->fields->len; i++)
        suggestion_offer(&near, ((const Symbol *)record->fields->pdata[i])->name);
    return check_error(checker, node->loc, "%s has no field '%s'%s", record->name, node->name,
                       suggestion_text(checker->arena, &near));
}

static const Type *check_field(Checker *checker, Node *node) {
    const Type *whole = check_expression(checker, node->a);
    if (whole->kind == TYPE_ERROR)
        return whole;
    if (whole->kind == TYPE_STRUCT)
        return check_struct_field(checker, node, whole->record);
    node->field = strcmp(node->name, "imag") == 0;
    if (whole->kind == TYPE_COMPLEX && (node->field || strcmp(node->name, "real") == 0))
        return type_basic(TYPE_FLOAT);
    return check_error(checker, node->loc, "%s has no field '%s'%s", name_of(checker, node->a), node->name,
                       whole->kind == TYPE_COMPLEX ? "; it has 'real' and 'imag'" : "");
}

const char *why_read_only(const Context *context, const Symbol *symbol) {
    if (symbol->kind == SYMBOL_STREAM_PARAMETER)
        return "it is a stream's parameter; copy it to a variable";
    if (symbol->kind == SYMBOL_STATIC)
        return context->sets_statics ? NULL : "it is static, and only a static block's 'init' may set it";
    return symbol->stream == context->stream ? NULL : "it belongs to the enclosing stream";
}

void check_target(Checker *checker, Node *target) {
    if (check_expression(checker, target)->kind == TYPE_ERROR)
        return;
    Symbol *symbol = node_root(target);
    if (!symbol) {
        target->type = check_error(checker, target->loc, "only a variable, or a part of one, can be assigned");
        return;
    }
    const char *reason = why_read_only(&checker->context, symbol);
    if (reason)
        check_error(checker, target->loc, "cannot assign to '%s': %s", symbol->name, reason);
    symbol->assigned = true;
}

static const Type *check_step(Checker *checker, Node *node) {
    check_target(checker, node->a);
    const Type *type = common_number_type(checker, node, node->a, NULL, TYPE_BIT);
    return type->kind == TYPE_COMPLEX ? reject_operands(checker, node, node->a, NULL) : type;
}

static const Type *type_of(Checker *checker, Node *node) {
    switch (node->kind) {
    case NODE_NUMBER:
        return node->type;
    case NODE_STRING:
        return type_basic(TYPE_STRING);
    case NODE_NAME:
        return check_name(checker, node);
    case NODE_INDEX:
        return check_index(checker, node);
    case NODE_FIELD:
        return check_field(checker, node);
    case NODE_LIST:
        return check_error(checker, node->loc, "a list in braces can stand only where an array is wanted");
    case NODE_UNARY:
    case NODE_BINARY:
        return check_operator(checker, node);
    case NODE_CHOICE:
        return check_choice(checker, node);
    case NODE_CAST:
        return check_cast(checker, node);
    case NODE_STEP:
        return check_step(checker, node);
    case NODE_TARGET:
        node->symbol = node_root(checker->target);
        return checker->target->type;
    default:
        return check_call(checker, node);
    }
}

const Type *check_expression(Checker *checker, Node *node) {
    return node->type = type_of(checker, node);
}
