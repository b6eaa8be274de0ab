/* reshape.c: rewrites operations to fewer or more regular ones, before the machine's are chosen.
 *
 * Constants stand second and are added, not subtracted. A negated flag is `xor 1`, and negations move outwards, since
 * jumps and selects take them for nothing. */
#include "lower/ssa.h"

static uint32_t constant_of(const SsaNode *node) {
    return node->in[1]->value;
}

static bool is_minus(const SsaNode *node) {
    return node->code == OPCODE_SUB && is_word(node->in[0], 0);
}

static SsaNode *reshape_add(Ssa *ssa, SsaNode *a, SsaNode *b) {
    if (is_minus(b))
        return OP2(SUB, a, b->in[1]);
    if (is_minus(a))
        return OP2(SUB, b, a->in[1]);
    if (!is_constant(b))
        return NULL;
    if (a->code == OPCODE_SUB && is_constant(a->in[0]))
        return OP2(SUB, WORD(a->in[0]->value + b->value), a->in[1]);
    /* In a later block, a counter's old value would have to be kept beside its new one. */
    if (is_by_constant(a, OPCODE_ADD) && (a->block == ssa->at || a->in[0]->kind != SSA_PHI))
        return OPK(ADD, a->in[0], constant_of(a) + b->value);
    return NULL;
}

static SsaNode *reshape_subtract(Ssa *ssa, SsaNode *a, SsaNode *b) {
    if (is_constant(b))
        return OPK(ADD, a, -b->value);
    if (is_minus(b))
        return OP2(ADD, a, b->in[1]);
    if (is_constant(a) && is_by_constant(b, OPCODE_ADD) && b->uses <= 1)
        return OP2(SUB, WORD(a->value - constant_of(b)), b->in[0]);
    return NULL;
}

static SsaNode *reshape_logic(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (is_constant(b) && is_by_constant(a, code))
        return ssa_operate(ssa, code, a->in[0], WORD(operation_result(code, constant_of(a), b->value, 0)));
    if (!is_flag(a) || !is_flag(b) || is_constant(b) || (!is_negation(a) && !is_negation(b)))
        return NULL;
    if (!is_negation(b))
        return reshape_logic(ssa, code, b, a);
    if (code == OPCODE_XOR)
        return NOT(OP2(XOR, a, b->in[0]));
    if (is_negation(a))
        return NOT(ssa_operate(ssa, code == OPCODE_AND ? OPCODE_IOR : OPCODE_AND, a->in[0], b->in[0]));
    return code == OPCODE_AND ? OP2(GTU, a, b->in[0]) : NOT(OP2(GTU, b->in[0], a));
}

static SsaNode *reshape_left_shift(Ssa *ssa, SsaNode *a, uint32_t by) {
    if (is_by_constant(a, OPCODE_SHL))
        return constant_of(a) + by > 31 ? WORD(0) : OPK(SHL, a->in[0], constant_of(a) + by);
    if (is_by_constant(a, OPCODE_MUL) && a->uses <= 1)
        return OPK(MUL, a->in[0], constant_of(a) << by);
    bool is_masked = is_by_constant(a, OPCODE_AND) && a->uses <= 1;
    SsaNode *field = is_masked ? a->in[0] : a;
    uint32_t mask = (is_masked ? constant_of(a) : UINT32_MAX) << by;
    if (!is_by_constant(field, OPCODE_SHR) && !is_by_constant(field, OPCODE_SHRU))
        return NULL;
    if (constant_of(field) == by || (constant_of(field) > by && is_masked && field->uses <= 1))
        return OPK(AND, ssa_operate(ssa, field->code, field->in[0], WORD(constant_of(field) - by)), mask);
    return NULL;
}

static SsaNode *reshape_right_shift(Ssa *ssa, Opcode code, SsaNode *a, uint32_t by) {
    if (is_by_constant(a, code)) {
        uint32_t total = constant_of(a) + by;
        return total > 31 && code == OPCODE_SHRU ? WORD(0) : ssa_operate(ssa, code, a->in[0], WORD(MIN(total, 31)));
    }
    if (!is_by_constant(a, OPCODE_SHL))
        return NULL;
    SsaNode *inner = a->in[0];
    uint32_t up = constant_of(a);
    int spare_bits = code == OPCODE_SHR ? inner->bits.sign_bits - 1 : leading_zeros(~inner->bits.zeros);
    if (spare_bits >= (int)up)
        return up > by ? OPK(SHL, inner, up - by) : ssa_operate(ssa, code, inner, WORD(by - up));
    if (up != by)
        return NULL;
    if (code == OPCODE_SHRU)
        return OPK(AND, inner, UINT32_MAX >> by);
    return by == 16 ? OP1(SXHW, inner) : by == 24 ? OP1(SXQW, inner) : NULL;
}

static SsaNode *reshape_shift(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (code == OPCODE_SHR && is_non_negative(a))
        return OP2(SHRU, a, b);
    if (!is_constant(b))
        return NULL;
    if (b->value > 31)
        return ssa_operate(ssa, code, a, WORD(b->value & 31));
    return code == OPCODE_SHL ? reshape_left_shift(ssa, a, b->value) : reshape_right_shift(ssa, code, a, b->value);
}

/* The value that extends to `node` with zeros from the bits of `mask`, if it is extended with its sign already. */
static SsaNode *signed_twin(Ssa *ssa, SsaNode *node, uint32_t mask) {
    int spare = leading_zeros(mask);
    if (is_constant(node))
        return WORD((uint32_t)((int32_t)(node->value << spare) >> spare));
    bool is_masked = node->code == OPCODE_AND && is_word(node->in[1], mask);
    return is_masked && node->in[0]->bits.sign_bits > spare ? node->in[0] : NULL;
}

/* Narrow values compare the same, unsigned, with either extension. */
static SsaNode *compare_unmasked(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    SsaNode *masked = is_constant(a) ? b : a;
    uint32_t mask = is_by_constant(masked, OPCODE_AND) ? constant_of(masked) : 0;
    if ((mask != UINT8_MAX && mask != UINT16_MAX) || (~a->bits.zeros | ~b->bits.zeros) > mask)
        return NULL;
    SsaNode *x = signed_twin(ssa, a, mask), *y = signed_twin(ssa, b, mask);
    return x && y ? ssa_operate(ssa, code, x, y) : NULL;
}

static SsaNode *reshape_equal(Ssa *ssa, SsaNode *a, SsaNode *b) {
    if (is_word(b, 0) && is_flag(a))
        return NOT(a);
    if (is_word(b, 0) && (a->code == OPCODE_XOR || a->code == OPCODE_SUB) && a->uses <= 1)
        return OP2(EQ, a->in[0], a->in[1]);
    return compare_unmasked(ssa, OPCODE_EQ, a, b);
}

/* Turns a comparison round if that makes its constant short. Neither constant is at the end of its range. */
static SsaNode *reshape_greater(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (code == OPCODE_GTU && (is_word(b, 0) || is_word(a, 1)))
        return is_word(b, 0) ? NOT(OPK(EQ, a, 0)) : OPK(EQ, b, 0);
    const Machine *machine = ssa->machine;
    if (is_constant(b) && !has_short_immediate(machine, b->value) && has_short_immediate(machine, b->value + 1))
        return NOT(ssa_operate(ssa, code, WORD(b->value + 1), a));
    if (is_constant(a) && !has_short_immediate(machine, a->value) && has_short_immediate(machine, a->value - 1))
        return NOT(ssa_operate(ssa, code, b, WORD(a->value - 1)));
    return code == OPCODE_GTU ? compare_unmasked(ssa, code, a, b) : NULL;
}

static SsaNode *reshape_multiply(Ssa *ssa, SsaNode *a, SsaNode *b) {
    if (!is_constant(b))
        return NULL;
    if (is_power_of_two(b->value))
        return OPK(SHL, a, trailing_zeros(b->value));
    if (is_by_constant(a, OPCODE_MUL) && a->uses <= 1)
        return OPK(MUL, a->in[0], constant_of(a) * b->value);
    return NULL;
}

static SsaNode *reshape_high_product(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (code == OPCODE_MULHI && a->bits.sign_bits + b->bits.sign_bits > 33)
        return OPK(SHR, OP2(MUL, a, b), 31);
    if (code == OPCODE_MULHI && is_non_negative(a) && is_non_negative(b))
        return OP2(MULHIU, a, b);
    if (is_constant(b) && is_power_of_two(b->value) && b->value > 1 && b->value < SIGN_BIT)
        return ssa_operate(ssa, code == OPCODE_MULHI ? OPCODE_SHR : OPCODE_SHRU, a,
                           WORD(32 - trailing_zeros(b->value)));
    return NULL;
}

SsaNode *reshape_operation(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    switch (code) {
    case OPCODE_ADD:
        return reshape_add(ssa, a, b);
    case OPCODE_SUB:
        return reshape_subtract(ssa, a, b);
    case OPCODE_AND:
    case OPCODE_IOR:
    case OPCODE_XOR:
        return reshape_logic(ssa, code, a, b);
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
        return reshape_shift(ssa, code, a, b);
    case OPCODE_EQ:
        return reshape_equal(ssa, a, b);
    case OPCODE_GT:
    case OPCODE_GTU:
        return reshape_greater(ssa, code, a, b);
    case OPCODE_MUL:
        return reshape_multiply(ssa, a, b);
    case OPCODE_MULHI:
    case OPCODE_MULHIU:
        return reshape_high_product(ssa, code, a, b);
    case OPCODE_DIV:
    case OPCODE_MOD:
        if (is_non_negative(a) && is_non_negative(b))
            return ssa_operate(ssa, code == OPCODE_DIV ? OPCODE_DIVU : OPCODE_MODU, a, b);
        return NULL;
    default:
        return NULL;
    }
}

SsaNode *reshape_select(Ssa *ssa, SsaNode *condition, SsaNode *if_set, SsaNode *if_clear) {
    if (if_set->kind == SSA_SELECT && if_set->in[0] == condition)
        return ssa_select(ssa, condition, if_set->in[1], if_clear);
    if (if_clear->kind == SSA_SELECT && if_clear->in[0] == condition)
        return ssa_select(ssa, condition, if_set, if_clear->in[2]);
    if (!is_flag(condition) || !is_flag(if_set) || !is_flag(if_clear))
        return NULL;
    if (is_constant(if_clear))
        return if_clear->value ? OP2(IOR, NOT(condition), if_set) : OP2(AND, condition, if_set);
    if (is_constant(if_set))
        return if_set->value ? OP2(IOR, condition, if_clear) : OP2(AND, NOT(condition), if_clear);
    return NULL;
}
