/* eval_choice.c: `?:`, `&&` and `||`. They stay expressions if the operands that may be skipped are plain expressions
 * themselves, and become an `if` where those have effects or checks. */
#include "streamit/evaluator.h"

typedef struct {
    Block block;
    Value value;
} Arm;

static Arm write_arm(Evaluator *ev, Node *whole, Number condition, Node *operand) {
    Standing outer = ev->at;
    Arm arm = {0};
    begin_code(ev, whole, condition.code);
    ev->at.block = &arm.block;
    arm.value = eval_value(ev, operand);
    ev->at = outer;
    return arm;
}

static Value branch(Evaluator *ev, Number condition, const Arm arms[2]) {
    Standing outer = ev->at;
    Place result = place_new(ev, arms[0].value.shape, "choice");
    place_unsettle(ev, &result);
    Stmt *choice = emit(ev, STMT_IF, condition.code);
    for (int i = 0; i < 2; i++) {
        enter_block(ev, i ? &choice->otherwise : &choice->body);
        block_splice(ev->at.block, arms[i].block);
        place_write(ev, result, &arms[i].value);
        ev->at = outer;
    }
    for (int i = 0; i < result.shape->leaf_count; i++)
        note_cause(ev, result.columns[i].var, condition.code);
    return place_read(ev, result);
}

static Value choose(Evaluator *ev, Node *node, Number condition) {
    Arm arms[2];
    arms[0] = write_arm(ev, node, condition, node->b);
    arms[1] = write_arm(ev, node, condition, node->c);
    Value value = arms[0].value;
    require_shape(ev, arms[1].value.shape, value.shape, node->c->loc);
    if (arms[0].block.first || arms[1].block.first || shape_is_aggregate(value.shape))
        return branch(ev, condition, arms);
    Scalar type = scalar_of(node->type->kind);
    if (value.shape->kind == TYPE_COMPLEX) {
        condition = number_share(ev, "condition", condition);
        value.number.imag = number_select(ev, type, condition, value.number.imag, arms[1].value.number.imag);
    }
    value.number.real = number_select(ev, type, condition, value.number.real, arms[1].value.number.real);
    return value;
}

Value eval_choice(Evaluator *ev, Node *node) {
    Number condition = eval_number(ev, node->a);
    if (condition.code)
        return choose(ev, node, condition);
    Value value = eval_value(ev, condition.constant != 0 ? node->b : node->c);
    /* A copy, as it is when the condition is not known. */
    return shape_is_aggregate(value.shape) ? place_read(ev, place_holding(ev, &value, "choice")) : value;
}

static Number short_circuit(Evaluator *ev, Node *node, Number a) {
    bool both = node->op == OP_AND;
    Arm evaluated = write_arm(ev, node, a, node->b);
    if (!evaluated.block.first)
        return int_apply(ev, node->op, a, evaluated.value.number.real);
    Arm skipped = {.value = {.shape = ev->basic_shapes[TYPE_BOOLEAN], .number.real = known(!both)}};
    return branch(ev, a, (Arm[]){both ? evaluated : skipped, both ? skipped : evaluated}).number.real;
}

Number eval_logic(Evaluator *ev, Node *node) {
    Number a = eval_number(ev, node->a);
    if (a.code)
        return short_circuit(ev, node, a);
    return (a.constant != 0) == (node->op == OP_OR) ? a : eval_number(ev, node->b);
}
