/* wide.c: sums, products, shifts and comparisons of integers of any width. */
#include "lower/wide.h"

Wide wide_new(Ssa *ssa, int bits) {
    Wide result = {NEW_ARRAY(ssa->arena, SsaNode *, (bits + 31) / 32), bits};
    for (int i = 0; i < word_count(result); i++)
        result.words[i] = WORD(0);
    return result;
}

Wide wide_word(Ssa *ssa, SsaNode *word, int bits) {
    Wide result = wide_new(ssa, bits);
    result.words[0] = word;
    return result;
}

Wide wide_constant(Ssa *ssa, int64_t value, int bits) {
    Wide result = wide_new(ssa, bits);
    for (int i = 0; i < word_count(result); i++, value >>= 32)
        result.words[i] = WORD((uint32_t)value);
    return result;
}

Wide wide_sign_bit(Ssa *ssa, int bits) {
    Wide result = wide_new(ssa, bits);
    result.words[(bits - 1) / 32] = WORD(UINT32_MAX << (bits - 1) % 32);
    return result;
}

static SsaNode *extended(Ssa *ssa, SsaNode *word, int bits, bool is_signed) {
    if (!is_signed)
        return OPK(AND, word, low_mask(bits));
    if (bits == 1)
        return OP2(SUB, WORD(0), OPK(AND, word, 1));
    return bits == 8 ? OP1(SXQW, word) : bits == 16 ? OP1(SXHW, word) : OPK(SHR, OPK(SHL, word, 32 - bits), 32 - bits);
}

Wide wide_resized(Ssa *ssa, Wide a, int bits, bool is_signed) {
    if (bits <= a.bits)
        return (Wide){a.words, bits};
    Wide result = wide_new(ssa, bits);
    int top = word_count(a) - 1;
    for (int i = 0; i < top; i++)
        result.words[i] = a.words[i];
    result.words[top] = extended(ssa, a.words[top], a.bits - 32 * top, is_signed);
    for (int i = top + 1; is_signed && i < word_count(result); i++)
        result.words[i] = OPK(SHR, result.words[top], 31);
    return result;
}

Wide wide_cleaned(Ssa *ssa, Wide a, bool is_signed) {
    return wide_resized(ssa, a, 32 * word_count(a), is_signed);
}

static const SsaNode *source_of_sign(const SsaNode *node) {
    while (is_by_constant(node, OPCODE_SHR))
        node = node->in[0];
    return node;
}

static bool is_sign_of(const SsaNode *high, const SsaNode *low) {
    if (is_constant(high))
        return (high->value == 0 && is_non_negative(low)) || (high->value == UINT32_MAX && low->bits.ones & SIGN_BIT);
    return high->bits.sign_bits == 32 && source_of_sign(high) == source_of_sign(low);
}

bool wide_is_narrow(Wide a, bool is_signed) {
    for (int i = 1; i < word_count(a); i++)
        if (is_signed ? !is_sign_of(a.words[i], a.words[0]) : !is_word(a.words[i], 0))
            return false;
    return true;
}

/* The carry out of x + y, or the borrow out of x - y. */
static SsaNode *carry_of(Ssa *ssa, Opcode code, SsaNode *x, SsaNode *y, SsaNode *result) {
    if (code == OPCODE_SUB)
        return OP2(GTU, y, x);
    if ((uint64_t)~x->bits.zeros + ~y->bits.zeros <= UINT32_MAX)
        return WORD(0);
    return is_constant(y) ? OPK(GTU, x, ~y->value) : OP2(GTU, x, result);
}

static Wide sum(Ssa *ssa, Opcode code, Wide a, Wide b) {
    Wide result = wide_new(ssa, a.bits);
    SsaNode *carry = WORD(0);
    for (int i = 0; i < word_count(a); i++) {
        SsaNode *partial = ssa_operate(ssa, code, a.words[i], b.words[i]);
        result.words[i] = ssa_operate(ssa, code, partial, carry);
        if (i + 1 < word_count(a))
            carry = OP2(IOR, carry_of(ssa, code, a.words[i], b.words[i], partial),
                        carry_of(ssa, code, partial, carry, result.words[i]));
    }
    return result;
}

static Wide product(Ssa *ssa, Wide a, Wide b) {
    int count = word_count(a);
    Wide total = wide_new(ssa, a.bits);
    if (count == 2 && wide_is_narrow(a, true) && wide_is_narrow(b, true)) {
        total.words[0] = OP2(MUL, a.words[0], b.words[0]);
        total.words[1] = OP2(MULHI, a.words[0], b.words[0]);
        return total;
    }
    for (int i = 0; i < count; i++) {
        Wide lows = wide_new(ssa, a.bits), highs = wide_new(ssa, a.bits);
        for (int j = 0; i + j < count; j++) {
            lows.words[i + j] = OP2(MUL, a.words[i], b.words[j]);
            if (i + j + 1 < count)
                highs.words[i + j + 1] = OP2(MULHIU, a.words[i], b.words[j]);
        }
        total = sum(ssa, OPCODE_ADD, sum(ssa, OPCODE_ADD, total, lows), highs);
    }
    return total;
}

/* Shifts by a constant number of whole words. */
static Wide moved_words(Ssa *ssa, Opcode code, Wide a, int by) {
    int count = word_count(a);
    Wide result = wide_new(ssa, a.bits);
    for (int i = 0; i < count; i++) {
        int from = code == OPCODE_SHL ? i - by : i + by;
        if (from >= 0 && from < count)
            result.words[i] = a.words[from];
        else if (code == OPCODE_SHR)
            result.words[i] = OPK(SHR, a.words[count - 1], 31);
    }
    return result;
}

/* Shifts by `by` modulo 32. The bits that cross go in two steps, since a shift by 32 would do nothing. */
static Wide moved_bits(Ssa *ssa, Opcode code, Wide a, SsaNode *by) {
    int count = word_count(a);
    bool is_left = code == OPCODE_SHL;
    Opcode along = is_left ? OPCODE_SHL : OPCODE_SHRU, back = is_left ? OPCODE_SHRU : OPCODE_SHL;
    Wide result = wide_new(ssa, a.bits);
    for (int i = 0; i < count; i++) {
        int from = is_left ? i - 1 : i + 1;
        if (from < 0 || from == count) {
            result.words[i] = ssa_operate(ssa, code, a.words[i], by);
        } else if (code == OPCODE_SHR && is_sign_of(a.words[from], a.words[i])) {
            result.words[i] = OP2(SHR, a.words[i], by);
        } else {
            SsaNode *crossing =
                ssa_operate(ssa, back, ssa_operate(ssa, back, a.words[from], WORD(1)), OPK(XOR, by, 31));
            result.words[i] = OP2(IOR, ssa_operate(ssa, along, a.words[i], by), crossing);
        }
    }
    return result;
}

static Wide shift(Ssa *ssa, Opcode code, Wide a, SsaNode *by) {
    Wide result = moved_bits(ssa, code, code == OPCODE_SHL ? a : wide_cleaned(ssa, a, code == OPCODE_SHR), by);
    for (int words = 1; words < word_count(a); words *= 2) {
        SsaNode *field = 2 * words < word_count(a) ? OPK(AND, by, 32 * words) : by;
        result = wide_select(ssa, OPK(GTU, field, 32 * words - 1), moved_words(ssa, code, result, words), result);
    }
    return (Wide){result.words, a.bits};
}

Wide wide_shifted(Ssa *ssa, Opcode code, Wide a, int count) {
    return shift(ssa, code, a, WORD((uint32_t)count));
}

Wide wide_operate(Ssa *ssa, Opcode code, Wide a, Wide b) {
    if (code == OPCODE_ADD || code == OPCODE_SUB)
        return sum(ssa, code, a, b);
    if (code == OPCODE_MUL)
        return product(ssa, a, b);
    if (code == OPCODE_SHL || code == OPCODE_SHR || code == OPCODE_SHRU)
        return shift(ssa, code, a, wide_resized(ssa, b, 32, false).words[0]);
    Wide result = wide_new(ssa, a.bits);
    for (int i = 0; i < word_count(a); i++)
        result.words[i] = ssa_operate(ssa, code, a.words[i], b.words[i]);
    return result;
}

Wide wide_select(Ssa *ssa, SsaNode *condition, Wide if_set, Wide if_clear) {
    Wide result = wide_new(ssa, if_set.bits);
    for (int i = 0; i < word_count(result); i++)
        result.words[i] = ssa_select(ssa, condition, if_set.words[i], if_clear.words[i]);
    return result;
}

SsaNode *wide_equal(Ssa *ssa, Wide a, Wide b) {
    a = wide_cleaned(ssa, a, false);
    b = wide_cleaned(ssa, b, false);
    if (wide_is_narrow(a, true) && wide_is_narrow(b, true))
        return OP2(EQ, a.words[0], b.words[0]);
    SsaNode *difference = WORD(0);
    for (int i = 0; i < word_count(a); i++)
        difference = OP2(IOR, difference, OP2(XOR, a.words[i], b.words[i]));
    return OPK(EQ, difference, 0);
}

SsaNode *wide_greater(Ssa *ssa, Wide a, Wide b, bool is_signed) {
    a = wide_cleaned(ssa, a, is_signed);
    b = wide_cleaned(ssa, b, is_signed);
    int count = wide_is_narrow(a, true) && wide_is_narrow(b, true) ? 1 : word_count(a);
    SsaNode *greater = WORD(0);
    for (int i = 0; i < count; i++) {
        Opcode code = is_signed && i == count - 1 ? OPCODE_GT : OPCODE_GTU;
        SsaNode *x = a.words[i], *y = b.words[i];
        if (is_word(y, 0) && code == OPCODE_GTU && i > 0)
            greater = OP2(IOR, OP2(GTU, x, y), greater);
        else
            greater = OP2(IOR, ssa_operate(ssa, code, x, y), OP2(AND, OP2(EQ, x, y), greater));
    }
    return greater;
}

SsaNode *wide_is_negative(Ssa *ssa, Wide a) {
    return OP2(GT, WORD(0), wide_cleaned(ssa, a, true).words[word_count(a) - 1]);
}

Wide wide_negated_if(Ssa *ssa, SsaNode *condition, Wide a) {
    return wide_select(ssa, condition, sum(ssa, OPCODE_SUB, wide_new(ssa, a.bits), a), a);
}
