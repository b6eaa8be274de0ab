/* bitwise.c: LLVM's intrinsics on integers. */
#include "lower/translator.h"

LANE_FUNCTION(lane_extreme) {
    Ssa *ssa = t->ssa;
    bool is_signed = detail == OPCODE_MIN || detail == OPCODE_MAX,
         is_most = detail == OPCODE_MAX || detail == OPCODE_MAXU;
    Wide a = wide_cleaned(ssa, operands[0], is_signed), b = wide_cleaned(ssa, operands[1], is_signed);
    if (wide_is_narrow(a, is_signed) && wide_is_narrow(b, is_signed))
        return wide_resized(ssa, wide_word(ssa, ssa_operate(ssa, detail, a.words[0], b.words[0]), 32), bits, is_signed);
    return wide_select(ssa, wide_greater(ssa, a, b, is_signed), operands[!is_most], operands[is_most]);
}

LANE_FUNCTION(lane_absolute) {
    Ssa *ssa = t->ssa;
    if (bits <= 32)
        return wide_word(ssa, OP1(ABS, wide_cleaned(ssa, operands[0], true).words[0]), bits);
    return wide_negated_if(ssa, wide_is_negative(ssa, operands[0]), operands[0]);
}

LANE_FUNCTION(lane_order) {
    Ssa *ssa = t->ssa;
    SsaNode *order = OP2(SUB, wide_greater(ssa, operands[0], operands[1], detail),
                         wide_greater(ssa, operands[1], operands[0], detail));
    return wide_resized(ssa, wide_word(ssa, order, 32), bits, true);
}

LANE_FUNCTION(lane_funnel_shift) {
    Ssa *ssa = t->ssa;
    bool is_left = detail == OPCODE_ROTL;
    if (bits == 32 && operands[0].words[0] == operands[1].words[0])
        return wide_word(ssa, ssa_operate(ssa, detail, operands[0].words[0], operands[2].words[0]), bits);
    Wide count = is_power_of_two(bits) ? wide_word(ssa, OPK(AND, operands[2].words[0], bits - 1), 32)
                                       : wide_divide(ssa, OPCODE_MODU, operands[2], wide_constant(ssa, bits, bits));
    count = wide_resized(ssa, count, 32, false);
    Wide rest = wide_word(ssa, OP2(SUB, WORD(bits - 1), count.words[0]), 32);
    Opcode along = is_left ? OPCODE_SHL : OPCODE_SHRU, back = is_left ? OPCODE_SHRU : OPCODE_SHL;
    Wide crossing = is_constant(rest.words[0]) && count.words[0]->value
                        ? wide_shifted(ssa, back, operands[is_left], bits - (int)count.words[0]->value)
                        : wide_operate(ssa, back, wide_shifted(ssa, back, operands[is_left], 1), rest);
    return wide_operate(ssa, OPCODE_IOR, wide_operate(ssa, along, operands[!is_left], count), crossing);
}

static SsaNode *overflows(Ssa *ssa, Opcode code, bool is_signed, Wide a, Wide b, Wide result) {
    if (code == OPCODE_MUL) {
        Wide exact = wide_operate(ssa, code, wide_resized(ssa, a, 2 * a.bits, is_signed),
                                  wide_resized(ssa, b, 2 * a.bits, is_signed));
        return NOT(wide_equal(ssa, exact, wide_resized(ssa, result, 2 * a.bits, is_signed)));
    }
    if (!is_signed)
        return code == OPCODE_ADD ? wide_greater(ssa, a, result, false) : wide_greater(ssa, b, a, false);
    Wide differs = wide_operate(ssa, OPCODE_XOR, b, code == OPCODE_ADD ? result : a);
    return wide_is_negative(ssa, wide_operate(ssa, OPCODE_AND, wide_operate(ssa, OPCODE_XOR, a, result), differs));
}

SsaNode **with_overflow(Translator *t, LLVMValueRef call, int detail) {
    LLVMTypeRef type = member_type(LLVMTypeOf(call), 0);
    SsaNode **words = new_words(t, LLVMTypeOf(call));
    Opcode code = detail & ~IS_SIGNED;
    for (int lane = 0; lane < (is_vector(type) ? member_count(type) : 1); lane++) {
        Wide a = lane_of(t, LLVMGetOperand(call, 0), lane), b = lane_of(t, LLVMGetOperand(call, 1), lane);
        Wide result = wide_operate(t->ssa, code, a, b);
        copy_words(words + lane * word_count(a), wide_cleaned(t->ssa, result, false).words, word_count(a));
        words[words_in(type) + lane] = overflows(t->ssa, code, detail & IS_SIGNED, a, b, result);
    }
    return words;
}

LANE_FUNCTION(lane_saturating) {
    Ssa *ssa = t->ssa;
    bool is_signed = detail & IS_SIGNED;
    Opcode code = detail & ~IS_SIGNED;
    Wide a = operands[0], b = operands[1];
    if (is_signed && bits < 32) {
        SsaNode *exact =
            ssa_operate(ssa, code, wide_cleaned(ssa, a, true).words[0], wide_cleaned(ssa, b, true).words[0]);
        return wide_word(ssa, OPK(MAX, OPK(MIN, exact, low_mask(bits - 1)), ~low_mask(bits - 1)), bits);
    }
    Wide result = wide_operate(ssa, code, a, b), limit = wide_constant(ssa, -(code == OPCODE_ADD), bits);
    if (is_signed) {
        Wide least = wide_sign_bit(ssa, bits);
        limit = wide_select(ssa, wide_is_negative(ssa, a), least,
                            wide_operate(ssa, OPCODE_XOR, least, wide_constant(ssa, -1, bits)));
    }
    return wide_select(ssa, overflows(ssa, code, is_signed, a, b, result), limit, result);
}

/* The lower of each two neighbouring fields of this many bits. */
static uint32_t alternate_fields(int bits) {
    return UINT32_MAX / ((1U << bits) + 1);
}

LANE_FUNCTION(lane_reversed) {
    Ssa *ssa = t->ssa;
    int count = word_count(operands[0]), span = bits <= 8 ? 8 : bits <= 16 ? 16 : 32;
    Wide result = wide_new(ssa, span * count);
    for (int i = 0; i < count; i++) {
        SsaNode *word = operands[0].words[count - 1 - i];
        for (int field = detail; field < span; field *= 2) {
            uint32_t mask = alternate_fields(field) & low_mask(span);
            word = field == 16
                       ? OPK(ROTL, word, 16)
                       : OP2(IOR, OPK(SHL, OPK(AND, word, mask), field), OPK(AND, OPK(SHRU, word, field), mask));
        }
        result.words[i] = word;
    }
    return (Wide){wide_shifted(ssa, OPCODE_SHRU, result, result.bits - bits).words, bits};
}

static SsaNode *count_ones(Ssa *ssa, SsaNode *word) {
    word = OP2(SUB, word, OPK(AND, OPK(SHRU, word, 1), alternate_fields(1)));
    word = OP2(ADD, OPK(AND, word, alternate_fields(2)), OPK(AND, OPK(SHRU, word, 2), alternate_fields(2)));
    word = OPK(AND, OP2(ADD, word, OPK(SHRU, word, 4)), alternate_fields(4));
    word = OP2(ADD, word, OPK(SHRU, word, 8));
    return OPK(AND, OP2(ADD, word, OPK(SHRU, word, 16)), 63);
}

LANE_FUNCTION(lane_ones) {
    Ssa *ssa = t->ssa;
    Wide a = wide_cleaned(ssa, operands[0], false);
    SsaNode *total = WORD(0);
    for (int i = 0; i < word_count(a); i++)
        total = OP2(ADD, total, count_ones(ssa, a.words[i]));
    return wide_word(ssa, total, bits);
}

/* A binary search, among the words and then within one. */
LANE_FUNCTION(lane_leading_zeros) {
    Ssa *ssa = t->ssa;
    Wide a = wide_cleaned(ssa, operands[0], false);
    SsaNode *word = a.words[0], *count = WORD(bits - 32);
    for (int i = 1; i < word_count(a); i++) {
        SsaNode *is_empty = OPK(EQ, a.words[i], 0);
        word = ssa_select(ssa, is_empty, word, a.words[i]);
        count = ssa_select(ssa, is_empty, count, WORD(bits - 32 * (i + 1)));
    }
    for (int field = 16; field > 1; field /= 2) {
        SsaNode *is_empty = OP2(GTU, WORD(1U << (32 - field)), word);
        word = ssa_select(ssa, is_empty, OPK(SHL, word, field), word);
        count = ssa_select(ssa, is_empty, OPK(ADD, count, field), count);
    }
    return wide_word(ssa, OP2(ADD, OP2(ADD, count, OPK(EQ, word, 0)), OP2(GTU, WORD(SIGN_BIT), word)), bits);
}

LANE_FUNCTION(lane_trailing_zeros) {
    Ssa *ssa = t->ssa;
    Wide all = wide_constant(ssa, -1, bits);
    Wide below = wide_operate(ssa, OPCODE_AND, wide_operate(ssa, OPCODE_ADD, operands[0], all),
                              wide_operate(ssa, OPCODE_XOR, operands[0], all));
    return lane_ones(t, instruction, &below, bits, 0);
}
