/* fold.c: the algebra that simplifies a step. It uses only operations and constants that the machine has. */
#include "code/values.h"

static const Operand nothing = {OPERAND_NONE, 0};

static Operand constant(const BlockValues *values, uint32_t value) {
    return machine_has_immediate(values->shaper->code->machine, value) ? constant_operand(value) : nothing;
}

static bool is(Operand operand, uint32_t value) {
    return same_operand(operand, constant_operand(value));
}

static bool is_flag(const BlockValues *values, Operand value) {
    return value_bits(values, value) <= 1;
}

/* Nothing, if either input is nothing or the machine lacks the operation. */
static Operand operate(BlockValues *values, Opcode code, Operand a, Operand b) {
    if (!a.kind || !b.kind || !shape_has(values->shaper, code))
        return nothing;
    Step *step = step_new(values->shaper->code, STEP_OPERATE, 2, 1, 0);
    step->operation = &base_operations[code];
    step->inputs[0] = a;
    step->inputs[1] = b;
    step->line = values->line;
    Operand folded = value_fold(values, step);
    return folded.kind ? folded : value_intern(values, step, (Variable){0});
}

static Operand opposite(BlockValues *values, Operand flag) {
    return operate(values, OPCODE_XOR, flag, constant(values, 1));
}

/* The step that made `value`, if it has this operation and a constant as its second input. */
static const Step *made_with_constant(const BlockValues *values, Operand value, Opcode code) {
    const Step *maker = value_made_by(values, value, code);
    return maker && is_constant(maker->inputs[1]) ? maker : NULL;
}

static Operand opposite_of(const BlockValues *values, Operand value) {
    const Step *flip = made_with_constant(values, value, OPCODE_XOR);
    return flip && is(flip->inputs[1], 1) && is_flag(values, flip->inputs[0]) ? flip->inputs[0] : nothing;
}

Operand value_as_test(const BlockValues *values, Operand test, bool *inverted) {
    if (opposite_of(values, test).kind) {
        test = opposite_of(values, test);
        *inverted = !*inverted;
    }
    int truth = is_variable(test) ? value_facts(values, test)->truth : NONE;
    return truth == NONE ? test : constant_operand((uint32_t)truth);
}

/* ---- Sums with constants ---- */

/* Whether `value` is another, which it is changed to, plus a constant. */
static bool take_offset(const BlockValues *values, Operand *value, uint32_t *offset) {
    const Step *add = made_with_constant(values, *value, OPCODE_ADD);
    const Step *maker = add ? add : made_with_constant(values, *value, OPCODE_SUB);
    if (maker) {
        *offset = add ? maker->inputs[1].value : -maker->inputs[1].value;
        *value = maker->inputs[0];
    }
    return maker;
}

static Operand plus(BlockValues *values, Operand base, uint32_t offset) {
    const Machine *machine = values->shaper->code->machine;
    if (!is_short_immediate(machine, offset) && is_short_immediate(machine, -offset))
        return operate(values, OPCODE_SUB, base, constant_operand(-offset));
    return operate(values, OPCODE_ADD, base, constant(values, offset));
}

static Operand fold_offset(BlockValues *values, Operand a, uint32_t offset) {
    uint32_t inner = 0;
    if (!offset)
        return a;
    if (take_offset(values, &a, &inner))
        return plus(values, a, inner + offset);
    const Step *shift = made_with_constant(values, a, OPCODE_SHL);
    Operand index = shift ? shift->inputs[0] : nothing;
    if (!take_offset(values, &index, &inner))
        return nothing;
    offset += inner << (shift->inputs[1].value & 31);
    return constant(values, offset).kind ? plus(values, operate(values, OPCODE_SHL, index, shift->inputs[1]), offset)
                                         : nothing;
}

/* (x + c) op b as (x op b) + c * scale, where x op b is there already, as it is after a trip of an unrolled loop. */
static Operand share_base(BlockValues *values, Opcode code, Operand a, Operand b, uint32_t scale) {
    uint32_t offset = 0;
    if (!take_offset(values, &a, &offset))
        return nothing;
    Operand base = value_find(values, code, a, b);
    return base.kind ? plus(values, base, offset * scale) : nothing;
}

static Operand fold_add(BlockValues *values, Operand a, Operand b) {
    if (is_constant(b))
        return fold_offset(values, a, b.value);
    Operand shared = share_base(values, OPCODE_ADD, a, b, 1);
    return shared.kind ? shared : share_base(values, OPCODE_ADD, b, a, 1);
}

static Operand fold_subtract(BlockValues *values, Operand a, Operand b) {
    if (is_constant(b))
        return fold_offset(values, a, -b.value);
    if (same_operand(a, b))
        return constant(values, 0);
    Operand shared = share_base(values, OPCODE_SUB, a, b, 1);
    uint32_t offset = 0;
    if (shared.kind || !take_offset(values, &b, &offset))
        return shared;
    Operand base = value_find(values, OPCODE_SUB, a, b);
    return base.kind ? plus(values, base, -offset) : nothing;
}

static Operand fold_multiply(BlockValues *values, Operand a, Operand b) {
    if (!is_constant(b))
        return nothing;
    if (b.value & (b.value - 1))
        return share_base(values, OPCODE_MUL, a, b, b.value);
    return b.value ? operate(values, OPCODE_SHL, a, constant(values, (uint32_t)__builtin_ctz(b.value))) : b;
}

static Operand fold_shift(BlockValues *values, Opcode code, Operand a, Operand b) {
    if (is(a, 0) || is(b, 0))
        return a;
    if (!is_constant(b) || b.value > 31)
        return nothing;
    const Step *inner = made_with_constant(values, a, code);
    if (inner && inner->inputs[1].value < 32 - b.value)
        return operate(values, code, inner->inputs[0], constant(values, inner->inputs[1].value + b.value));
    return code == OPCODE_SHL ? share_base(values, code, a, b, 1U << b.value) : nothing;
}

/* ---- Logic ---- */

/* Of two flags, one of which is the opposite of another, without computing that opposite. */
static Operand fold_flags(BlockValues *values, Opcode code, Operand a, Operand b) {
    Operand not_a = opposite_of(values, a), not_b = opposite_of(values, b);
    if (!not_a.kind)
        return not_b.kind ? fold_flags(values, code, b, a) : nothing;
    if (code == OPCODE_XOR)
        return opposite(values, operate(values, code, not_a, b));
    if (not_b.kind)
        return opposite(values, operate(values, code == OPCODE_AND ? OPCODE_IOR : OPCODE_AND, not_a, not_b));
    if (code == OPCODE_AND)
        return operate(values, OPCODE_GTU, b, not_a);
    return opposite(values, operate(values, OPCODE_GTU, not_a, b));
}

static Operand fold_logic(BlockValues *values, Opcode code, Operand a, Operand b) {
    if (same_operand(a, b))
        return code == OPCODE_XOR ? constant(values, 0) : a;
    if (!is_constant(b))
        return is_flag(values, a) && is_flag(values, b) ? fold_flags(values, code, a, b) : nothing;
    bool covers = !(value_bits(values, a) & ~b.value);
    if (code == OPCODE_AND ? covers : !b.value)
        return a;
    if (code == OPCODE_IOR && covers)
        return b;
    if (code == OPCODE_AND && !(value_bits(values, a) & b.value))
        return constant(values, 0);
    const Step *inner = made_with_constant(values, a, code);
    if (!inner)
        return nothing;
    return operate(values, code, inner->inputs[0],
                   constant(values, operation_result(code, inner->inputs[1].value, b.value, 0)));
}

static Operand fold_equality(BlockValues *values, Opcode code, Operand a, Operand b) {
    bool equal = code == OPCODE_EQ;
    if (same_operand(a, b))
        return constant(values, equal);
    if (!is_constant(b))
        return nothing;
    if (b.value & ~value_bits(values, a))
        return constant(values, !equal);
    if (is_flag(values, a))
        return b.value == equal ? a : opposite(values, a);
    uint32_t offset = 0;
    if (!take_offset(values, &a, &offset))
        return nothing;
    const Machine *machine = values->shaper->code->machine;
    bool dearer = is_short_immediate(machine, b.value) && !is_short_immediate(machine, b.value - offset);
    return dearer ? nothing : operate(values, code, a, constant(values, b.value - offset));
}

static Operand fold_greater(BlockValues *values, Opcode code, Operand a, Operand b) {
    uint32_t most_a = value_bits(values, a), most_b = value_bits(values, b);
    if (same_operand(a, b))
        return constant(values, 0);
    if (code == OPCODE_GT && (most_a | most_b) > INT32_MAX)
        return nothing;
    if (most_a <= (is_constant(b) ? b.value : 0))
        return constant(values, 0);
    if (is_constant(a) && a.value > most_b)
        return constant(values, 1);
    if (is_variable(a) && is_variable(b) &&
        tests_contradict(value_facts(values, a)->maker, value_facts(values, b)->maker))
        return a;
    if (most_a == 1 && is(b, 0))
        return a;
    return is(a, 1) && most_b == 1 ? opposite(values, b) : nothing;
}

static Operand fold_extension(const BlockValues *values, Opcode code, Operand a) {
    bool is_half = code == OPCODE_SXHW;
    bool is_extended = value_bits(values, a) <= (is_half ? INT16_MAX : INT8_MAX) ||
                       value_made_by(values, a, OPCODE_SXQW) || value_made_by(values, a, OPCODE_LD8) ||
                       (is_half && (value_made_by(values, a, OPCODE_SXHW) || value_made_by(values, a, OPCODE_LD16)));
    return is_extended ? a : nothing;
}

/* ---- Selects ---- */

static Operand chosen_when(const BlockValues *values, Operand value, Operand test, bool holds) {
    const Step *maker = is_variable(value) ? value_facts(values, value)->maker : NULL;
    if (maker && maker->kind == STEP_SELECT && same_operand(maker->inputs[0], test))
        return maker->inputs[holds ? 1 : 2];
    return same_operand(value, test) && is_flag(values, test) ? constant_operand(holds) : value;
}

static Operand select_flag(BlockValues *values, Operand test, Operand yes, Operand no) {
    if (is(no, 0))
        return operate(values, OPCODE_AND, test, yes);
    if (is(yes, 1))
        return operate(values, OPCODE_IOR, test, no);
    if (is(yes, 0))
        return operate(values, OPCODE_AND, opposite(values, test), no);
    return is(no, 1) ? operate(values, OPCODE_IOR, opposite(values, test), yes) : nothing;
}

/* By how much `a` is more than `b`, if that is a constant; else 0. */
static uint32_t excess(const BlockValues *values, Operand a, Operand b) {
    uint32_t offset = 0;
    if (is_constant(a) && is_constant(b))
        return a.value - b.value;
    return take_offset(values, &a, &offset) && same_operand(a, b) ? offset : 0;
}

static Operand fold_select(BlockValues *values, Step *step) {
    bool inverted = false;
    Operand test = value_as_test(values, step->inputs[0], &inverted);
    Operand yes = step->inputs[inverted ? 2 : 1], no = step->inputs[inverted ? 1 : 2];
    if (is_constant(test))
        return test.value ? yes : no;
    step->inputs[0] = test;
    step->inputs[1] = yes = chosen_when(values, yes, test, true);
    step->inputs[2] = no = chosen_when(values, no, test, false);
    if (same_operand(yes, no))
        return yes;
    if (!is_flag(values, test))
        return nothing;
    if (is_flag(values, yes) && is_flag(values, no))
        return select_flag(values, test, yes, no);
    uint32_t change = excess(values, yes, no);
    return change == 1 || change == UINT32_MAX ? operate(values, change == 1 ? OPCODE_ADD : OPCODE_SUB, no, test)
                                               : nothing;
}

/* ---- Constants ---- */

static Operand fold_load(const BlockValues *values, const Step *step) {
    const Sequential *code = values->shaper->code;
    uint32_t address = step->inputs[0].value, bytes = (uint32_t)operation_bytes(step->operation), word = 0;
    if (step->access.memory || address % bytes || address < LOW_MEMORY_END || address >= code->contents[0].size ||
        g_hash_table_contains(values->shaper->code_words, GUINT_TO_POINTER(address & ~3U)))
        return nothing;
    while (bytes-- > 0)
        word = word << 8 | code->contents[0].bytes[address + bytes];
    return constant(values, operation_result(step->operation->code, word, 0, 0));
}

static Operand fold_constants(const BlockValues *values, const Step *step) {
    uint32_t inputs[3] = {0};
    for (int i = 0; i < step->input_count; i++) {
        if (!is_constant(step->inputs[i]))
            return nothing;
        inputs[i] = step->inputs[i].value;
    }
    if (step_has(step, OP_LOADS))
        return fold_load(values, step);
    return constant(values, operation_result(step->operation->code, inputs[0], inputs[1], inputs[2]));
}

Operand value_fold(BlockValues *values, Step *step) {
    if (step->kind == STEP_SELECT)
        return fold_select(values, step);
    Opcode code = step->operation->code;
    if (code == OPCODE_CUSTOM)
        return nothing;
    Operand a = step->inputs[0], b = step->inputs[step->input_count - 1];
    if (!is_variable(a) && !is_variable(b))
        return fold_constants(values, step);
    if (step_has(step, OP_COMMUTES) && is_constant(a)) {
        step->inputs[0] = b;
        step->inputs[1] = a;
        return value_fold(values, step);
    }
    switch (code) {
    case OPCODE_ADD:
        return fold_add(values, a, b);
    case OPCODE_SUB:
        return fold_subtract(values, a, b);
    case OPCODE_MUL:
        return fold_multiply(values, a, b);
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
        return fold_shift(values, code, a, b);
    case OPCODE_SHL1ADD:
    case OPCODE_SHL2ADD:
        return is_constant(a) ? plus(values, b, operation_result(code, a.value, 0, 0))
                              : share_base(values, code, a, b, operation_result(code, 1, 0, 0));
    case OPCODE_AND:
    case OPCODE_IOR:
    case OPCODE_XOR:
        return fold_logic(values, code, a, b);
    case OPCODE_EQ:
    case OPCODE_NE:
        return fold_equality(values, code, a, b);
    case OPCODE_GT:
    case OPCODE_GTU:
        return fold_greater(values, code, a, b);
    case OPCODE_SXQW:
    case OPCODE_SXHW:
        return fold_extension(values, code, a);
    default:
        return nothing;
    }
}
