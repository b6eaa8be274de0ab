/* divide.c: division of integers of any width, which stops the run if the divisor is 0. */
#include "lower/wide.h"
#include "tta/host_calls.h"

void ssa_fail_if(Ssa *ssa, SsaNode *condition, uint32_t error) {
    static const Reach host = {.is_volatile = true};
    if (condition && is_word(condition, 0))
        return;
    SsaBlock *onward = NULL;
    if (condition) {
        SsaBlock *failure = ssa_block(ssa);
        onward = ssa_block(ssa);
        ssa_branch(ssa, condition, failure, onward, FAILURE_PROBABILITY);
        ssa->at = failure;
    }
    ssa_access(ssa, OPCODE_ST32, WORD(HOST_CALL_ADDRESS), WORD(error), &host);
    ssa_end(ssa, SSA_STOP, NULL);
    ssa->at = onward ? onward : ssa_block(ssa);
}

static Wide loop_phis(Ssa *ssa, Wide first) {
    Wide phis = wide_new(ssa, first.bits);
    for (int i = 0; i < word_count(first); i++) {
        phis.words[i] = ssa_phi(ssa, ssa->at, 2);
        phis.words[i]->in[0] = first.words[i];
    }
    return phis;
}

static Wide close_phis(Wide phis, Wide next) {
    for (int i = 0; i < word_count(phis); i++)
        phis.words[i]->in[1] = next.words[i];
    return next;
}

/* A bit a trip. The bits of the quotient come in as those of the dividend go out. */
static Wide long_division(Ssa *ssa, Wide a, Wide b, bool is_remainder) {
    SsaBlock *loop = ssa_block(ssa), *done = ssa_block(ssa);
    ssa_jump(ssa, loop);
    ssa->at = loop;
    Wide left = loop_phis(ssa, wide_constant(ssa, a.bits, 32));
    Wide quotient = loop_phis(ssa, a), remainder = loop_phis(ssa, wide_new(ssa, a.bits));
    Wide longer = wide_operate(ssa, OPCODE_IOR, wide_shifted(ssa, OPCODE_SHL, remainder, 1),
                               wide_word(ssa, wide_is_negative(ssa, quotient), a.bits));
    SsaNode *goes = OP2(IOR, wide_is_negative(ssa, remainder), NOT(wide_greater(ssa, b, longer, false)));
    remainder = close_phis(remainder, wide_select(ssa, goes, wide_operate(ssa, OPCODE_SUB, longer, b), longer));
    quotient = close_phis(quotient, wide_operate(ssa, OPCODE_IOR, wide_shifted(ssa, OPCODE_SHL, quotient, 1),
                                                 wide_word(ssa, goes, a.bits)));
    left = close_phis(left, wide_word(ssa, OPK(SUB, left.words[0], 1), 32));
    ssa_branch(ssa, OPK(EQ, left.words[0], 0), done, loop, 1.0 / a.bits);
    ssa->at = done;
    return is_remainder ? remainder : quotient;
}

/* The exponent of a constant that is a power of two, and is below 2^63; else NONE. */
static int exponent_of(Wide b) {
    if (word_count(b) != 2 || !is_constant(b.words[0]) || !is_constant(b.words[1]))
        return NONE;
    int64_t value = (int64_t)((uint64_t)b.words[1]->value << 32 | b.words[0]->value);
    return value > 0 && !(value & (value - 1)) ? __builtin_ctzll(value) : NONE;
}

static Wide divide_sizes(Ssa *ssa, Wide a, Wide b, bool is_remainder) {
    if (wide_is_narrow(a, false) && wide_is_narrow(b, false))
        return wide_word(ssa, ssa_operate(ssa, is_remainder ? OPCODE_MODU : OPCODE_DIVU, a.words[0], b.words[0]),
                         a.bits);
    int exponent = exponent_of(b);
    if (exponent != NONE)
        return is_remainder ? wide_operate(ssa, OPCODE_AND, a, wide_constant(ssa, ((int64_t)1 << exponent) - 1, a.bits))
                            : wide_shifted(ssa, OPCODE_SHRU, a, exponent);
    if (word_count(a) > 2)
        return long_division(ssa, a, b, is_remainder);
    SsaNode *arguments[] = {a.words[0], a.words[1], b.words[0], b.words[1]};
    return (Wide){ssa_call_helper(ssa, is_remainder ? "modu64" : "divu64", arguments, 4), a.bits};
}

Wide wide_divide(Ssa *ssa, Opcode code, Wide a, Wide b) {
    bool is_signed = code == OPCODE_DIV || code == OPCODE_MOD, is_remainder = code == OPCODE_MOD || code == OPCODE_MODU;
    int bits = a.bits;
    a = wide_cleaned(ssa, a, is_signed);
    b = wide_cleaned(ssa, b, is_signed);
    ssa_fail_if(ssa, wide_equal(ssa, b, wide_new(ssa, b.bits)), HOST_DIVISION_BY_ZERO);
    if (word_count(a) == 1)
        return wide_word(ssa, ssa_operate(ssa, code, a.words[0], b.words[0]), bits);
    SsaNode *a_sign = is_signed ? wide_is_negative(ssa, a) : WORD(0);
    SsaNode *b_sign = is_signed ? wide_is_negative(ssa, b) : WORD(0);
    Wide size = divide_sizes(ssa, wide_negated_if(ssa, a_sign, a), wide_negated_if(ssa, b_sign, b), is_remainder);
    return (Wide){wide_negated_if(ssa, is_remainder ? a_sign : OP2(XOR, a_sign, b_sign), size).words, bits};
}
