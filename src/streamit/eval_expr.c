/* eval_expr.c: evaluates expressions from left to right. The checker has made every conversion explicit. */
#include "streamit/evaluator.h"

static const Place *variable(Evaluator *ev, const Node *node) {
    const Binding *binding = ev->bindings[node->symbol->id];
    if (!binding)
        eval_fail(ev, node->loc, "'%s' is used here before it has a value", node->name);
    return &binding->place;
}

/* Where a run-time error happens, for the end of its message. */
static const char *whereabouts(Evaluator *ev) {
    return ev->at.title ? arena_printf(ev->arena, " in %s", ev->at.title) : "";
}

static Number check_index(Evaluator *ev, const Node *node, const Shape *array, Number index) {
    index = number_share(ev, "index", index);
    Number inside =
        int_apply(ev, OP_AND, int_apply(ev, OP_GE, index, known(0)), int_apply(ev, OP_LT, index, known(array->length)));
    const Symbol *root = node_root(node);
    const char *name = node->a->kind == NODE_FIELD ? node->a->name : root ? root->name : NULL;
    emit_check(ev, node->b->loc, inside, index, "index {} is out of range for %s (size %d)%s",
               name ? arena_printf(ev->arena, "'%s'", name) : "this array", array->length, whereabouts(ev));
    /* A known index is here only because it fails, and nothing must be read at it now. */
    return index.code ? index : number_let(ev, "index", SCALAR_INT, known(0));
}

static bool may_change_things(Evaluator *ev, Node *node) {
    const Effects *effects = effects_in(ev, node);
    return (effects->flags & EFFECT_TAPES) || effects->writes->len;
}

static Place eval_element(Evaluator *ev, Node *node) {
    Place array = node->a->kind == NODE_NAME ? *variable(ev, node->a) : eval_place(ev, node->a);
    if (array.packed && may_change_things(ev, node->b))
        array = place_holding(ev, &(Value){.shape = array.shape, .place = array}, "item");
    Mark mark = {ev->at.block, ev->at.block->last};
    Number index = eval_number(ev, node->b);
    array.offset = number_since(ev, mark, "index", array.offset);
    if (index.code || index.constant < 0 || index.constant >= array.shape->length)
        index = check_index(ev, node, array.shape, index);
    return place_element(ev, array, index);
}

static Place eval_list(Evaluator *ev, const Node *node) {
    Place list = {0};
    for (guint i = 0; i < node->list->len; i++) {
        Value element = eval_value(ev, node_item(node, i));
        if (i == 0) {
            const Type *type = node->type->element;
            const Shape *shape = type_is_aggregate(type) ? element.shape : ev->basic_shapes[type->kind];
            list = place_new(ev, shape_array(ev, shape, (int)node->list->len, node->loc), "list");
        }
        require_shape(ev, element.shape, list.shape->element, node_item(node, i)->loc);
        place_write(ev, place_element(ev, list, known(i)), &element);
    }
    return list;
}

Place eval_place(Evaluator *ev, Node *node) {
    spend_steps(ev, 1);
    switch (node->kind) {
    case NODE_NAME:
        return *variable(ev, node);
    case NODE_INDEX:
        return eval_element(ev, node);
    case NODE_FIELD:
        return place_field(ev, eval_place(ev, node->a), node->field);
    case NODE_TARGET:
        return *ev->target;
    case NODE_PEEK:
        return eval_peek(ev, node);
    case NODE_LIST:
        return eval_list(ev, node);
    case NODE_READ_ARRAY:
        return eval_read_array(ev, node);
    case NODE_READ_LIST:
        return eval_read_list(ev, node);
    default: {
        Value value = eval_value(ev, node);
        return shape_is_aggregate(value.shape) ? value.place : place_holding(ev, &value, "value");
    }
    }
}

static Number eval_operation(Evaluator *ev, Node *node) {
    if (node->a->type->kind == TYPE_COMPLEX)
        return eval_complex_measure(ev, node);
    Scalar type = scalar_of(node->a->type->kind);
    Number a = eval_number(ev, node->a);
    if (!node->b)
        return number_apply(ev, node->op, type, a, known(0));
    Mark mark = {ev->at.block, ev->at.block->last};
    Number b = eval_number(ev, node->b);
    a = number_since(ev, mark, "left", a);
    if (type == SCALAR_INT && (node->op == OP_DIV || node->op == OP_REM) && (b.code || b.constant == 0)) {
        b = number_share(ev, "divisor", b);
        emit_check(ev, node->loc, int_apply(ev, OP_NE, b, known(0)), known(0), "division by zero%s", whereabouts(ev));
    }
    return number_apply(ev, node->op, type, a, b);
}

static Number eval_cast(Evaluator *ev, Node *node) {
    Number a = eval_number(ev, node->a);
    if (node->type->kind == TYPE_BOOLEAN)
        return number_apply(ev, OP_NE, scalar_of(node->a->type->kind), a, known(0));
    return number_convert(ev, scalar_of(node->type->kind), a);
}

static Number eval_step(Evaluator *ev, Node *node, bool wanted) {
    Place place = eval_place(ev, node->a);
    Number before = place_load(ev, &place);
    Number after = number_apply(ev, node->op, scalar_of(node->type->kind), before, known(1));
    Mark mark = {ev->at.block, ev->at.block->last};
    place_store(ev, &place, after);
    return wanted ? number_since(ev, mark, node_root(node->a)->name, node->postfix ? before : after) : known(0);
}

static Number eval_stored(Evaluator *ev, Node *node) {
    Place place = node->kind == NODE_INDEX ? eval_element(ev, node) : eval_place(ev, node);
    return place_load(ev, &place);
}

static Number eval_compound(Evaluator *ev, Node *node) {
    return eval_value(ev, node).number.real;
}

static Number eval_length(Evaluator *ev, Node *array) {
    const Shape *shape = eval_place(ev, array).shape;
    g_assert(shape);
    return known(shape->length);
}

Number eval_number(Evaluator *ev, Node *node) {
    spend_steps(ev, 1);
    switch (node->kind) {
    case NODE_NUMBER:
        return known(node->type->kind == TYPE_FLOAT ? (float)node->value : node->value);
    case NODE_STRING:
        return string_number(ev, node->name);
    case NODE_NAME: {
        const Place *place = variable(ev, node);
        return place->columns->known ? known(place->columns->values[0]) : place_load(ev, place);
    }
    case NODE_TARGET:
        return place_load(ev, ev->target);
    case NODE_INDEX:
    case NODE_FIELD:
    case NODE_PEEK:
        return eval_stored(ev, node);
    case NODE_BINARY:
        if (node->op == OP_AND || node->op == OP_OR)
            return eval_logic(ev, node);
        return node->type->kind == TYPE_STRING ? string_number(ev, eval_string(ev, node)) : eval_operation(ev, node);
    case NODE_UNARY:
    case NODE_MATH:
    case NODE_ARGUMENT:
        return eval_operation(ev, node);
    case NODE_CAST:
        return eval_cast(ev, node);
    case NODE_STEP:
        return eval_step(ev, node, true);
    case NODE_LENGTH:
        return eval_length(ev, node->a);
    case NODE_ITER:
        return eval_iter(ev);
    case NODE_RANDOM:
        return eval_random(ev);
    default:
        return eval_compound(ev, node);
    }
}

Value eval_value(Evaluator *ev, Node *node) {
    if (node->kind == NODE_CALL)
        return eval_call(ev, node);
    if (node->kind == NODE_CHOICE)
        return eval_choice(ev, node);
    if (node->kind == NODE_POP)
        return eval_pop(ev, node, true);
    if (type_is_aggregate(node->type))
        return place_read(ev, eval_place(ev, node));
    const Shape *shape = ev->basic_shapes[node->type->kind];
    if (shape->kind == TYPE_COMPLEX)
        return (Value){.shape = shape, .number = eval_complex(ev, node)};
    return (Value){.shape = shape, .number.real = eval_number(ev, node)};
}

void eval_effects(Evaluator *ev, Node *node) {
    switch (node->kind) {
    case NODE_STEP:
        eval_step(ev, node, false);
        break;
    case NODE_POP:
        eval_pop(ev, node, false);
        break;
    case NODE_PUSH:
        eval_push(ev, node);
        break;
    case NODE_PRINT:
        eval_print(ev, node);
        break;
    case NODE_REQUIRE:
        eval_require(ev, node);
        break;
    case NODE_SEND:
        eval_send(ev, node);
        break;
    default:
        eval_value(ev, node);
    }
}

void eval_assignment(Evaluator *ev, Node *node) {
    Place place = eval_place(ev, node->a);
    Mark mark = {ev->at.block, ev->at.block->last};
    /* NODE_TARGET is the first thing that the right side evaluates, so no other assignment comes between. */
    ev->target = &place;
    if (type_is_aggregate(node->a->type) || node->a->type->kind == TYPE_COMPLEX) {
        Value value = eval_value(ev, node->b);
        place.offset = number_since(ev, mark, "index", place.offset);
        require_shape(ev, value.shape, place.shape, node->b->loc);
        place_write(ev, place, &value);
    } else {
        Number number = eval_number(ev, node->b);
        place.offset = number_since(ev, mark, "index", place.offset);
        place_store(ev, &place, number);
    }
    ev->target = NULL;
}
