/* compute.c: instructions and constant expressions that only work out a value. */
#include "lower/translator.h"

static Wide lane_integer(Translator *t, LLVMValueRef instruction, const Wide *operands, int bits, int code) {
    /* LLVM writes a sum that cannot carry as an `or`, which would hide an offset or a stride. */
    if (code == OPCODE_IOR && bits == 32 && is_constant(operands[1].words[0]) && LLVMIsAInstruction(instruction) &&
        LLVMGetIsDisjoint(instruction))
        code = OPCODE_ADD;
    return wide_operate(t->ssa, code, operands[0], operands[1]);
}

static Wide lane_divide(Translator *t, LLVMValueRef instruction, const Wide *operands, int bits, int code) {
    Ssa *ssa = t->ssa;
    SsaNode *divisor = operands[1].words[0];
    if (code != OPCODE_DIV || bits != 32 || !LLVMGetExact(instruction) || !is_constant(divisor) || !divisor->value)
        return wide_divide(ssa, code, operands[0], operands[1]);
    /* A difference of pointers: an odd number has an inverse, which Newton's method finds. */
    int twos = trailing_zeros(divisor->value);
    uint32_t odd = (uint32_t)((int32_t)divisor->value >> twos), inverse = odd;
    while (odd * inverse != 1)
        inverse *= 2 - odd * inverse;
    return wide_word(ssa, OPK(MUL, OPK(SHR, operands[0].words[0], twos), inverse), bits);
}

static SsaNode *integer_compare(Ssa *ssa, LLVMIntPredicate predicate, Wide a, Wide b) {
    bool is_signed = predicate >= LLVMIntSGT;
    switch (predicate) {
    case LLVMIntEQ:
        return wide_equal(ssa, a, b);
    case LLVMIntNE:
        return NOT(wide_equal(ssa, a, b));
    case LLVMIntUGT:
    case LLVMIntSGT:
        return wide_greater(ssa, a, b, is_signed);
    case LLVMIntULT:
    case LLVMIntSLT:
        return wide_greater(ssa, b, a, is_signed);
    case LLVMIntUGE:
    case LLVMIntSGE:
        return NOT(wide_greater(ssa, b, a, is_signed));
    default:
        return NOT(wide_greater(ssa, a, b, is_signed));
    }
}

static Wide lane_compare(Translator *t, LLVMValueRef instruction, const Wide *operands, int bits, int opcode) {
    SsaNode *flag = opcode == LLVMICmp
                        ? integer_compare(t->ssa, LLVMGetICmpPredicate(instruction), operands[0], operands[1])
                        : float_compare(t, LLVMGetFCmpPredicate(instruction), operands[0], operands[1]);
    return wide_word(t->ssa, flag, bits);
}

static Wide lane_float(Translator *t, LLVMValueRef instruction G_GNUC_UNUSED, const Wide *operands, int bits,
                       int code) {
    if (code == OPCODE_NEG)
        return wide_operate(t->ssa, OPCODE_XOR, operands[0], wide_sign_bit(t->ssa, bits));
    return float_operate(t, code, operands[0], operands[1]);
}

/* A value that is known not to be negative extends either way, and one way may be free. */
static bool extends_with_sign(LLVMValueRef instruction, LLVMOpcode opcode, Wide a) {
    if (opcode == LLVMZExt && LLVMIsAInstruction(instruction) && LLVMGetNNeg(instruction))
        return a.bits > 1 && a.bits < 32 && a.words[0]->bits.sign_bits > 32 - a.bits;
    return opcode == LLVMSExt;
}

static Wide lane_convert(Translator *t, LLVMValueRef instruction, const Wide *operands, int bits, int opcode) {
    switch (opcode) {
    case LLVMFPToSI:
    case LLVMFPToUI:
        return float_to_integer(t, operands[0], bits, opcode == LLVMFPToSI);
    case LLVMSIToFP:
    case LLVMUIToFP:
        return float_from_integer(t, operands[0], bits, opcode == LLVMSIToFP);
    case LLVMFPExt:
    case LLVMFPTrunc:
        return float_resized(t, operands[0], bits);
    default:
        return wide_resized(t->ssa, operands[0], bits,
                            bits <= 32 ? extends_with_sign(instruction, opcode, operands[0]) : opcode == LLVMSExt);
    }
}

/* Takes a constant out of a sum. */
static SsaNode *without_offset(SsaNode *node, uint32_t scale, uint32_t *offset) {
    bool is_sum = is_by_constant(node, OPCODE_ADD) && node->in[0]->kind != SSA_PHI;
    if (is_constant(node) || is_sum)
        *offset += scale * (is_sum ? node->in[1] : node)->value;
    return is_constant(node) ? NULL : is_sum ? node->in[0] : node;
}

/* The constants are added last, so that neighbouring elements share the rest. */
static SsaNode *element_address(Translator *t, LLVMValueRef instruction, int lane) {
    Ssa *ssa = t->ssa;
    LLVMTypeRef type = LLVMGetGEPSourceElementType(instruction);
    SsaNode *base = lane_of(t, LLVMGetOperand(instruction, 0), lane).words[0], *sum = WORD(0);
    uint32_t offset = 0;
    for (int i = 1; i < LLVMGetNumOperands(instruction); i++) {
        SsaNode *index = wide_resized(ssa, lane_of(t, LLVMGetOperand(instruction, i), lane), 32, true).words[0];
        if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
            offset += member_offset(t, type, (int)index->value);
            type = member_type(type, (int)index->value);
            continue;
        }
        type = i > 1 ? LLVMGetElementType(type) : type;
        uint32_t scale = (uint32_t)LLVMABISizeOfType(t->lowering->layout, type);
        if (is_constant(base) && is_by_constant(index, OPCODE_ADD) && index->block == ssa->at) {
            offset += scale * index->in[1]->value;
            index = index->in[0];
        }
        index = without_offset(index, scale, &offset);
        sum = index ? OP2(ADD, sum, OPK(MUL, index, scale)) : sum;
    }
    base = offset || is_constant(base) ? without_offset(base, 1, &offset) : base;
    return OPK(ADD, base ? OP2(ADD, base, sum) : sum, offset);
}

static SsaNode **element_addresses(Translator *t, LLVMValueRef instruction) {
    SsaNode **words = new_words(t, LLVMTypeOf(instruction));
    for (int lane = 0; lane < words_in(LLVMTypeOf(instruction)); lane++)
        words[lane] = element_address(t, instruction, lane);
    return words;
}

static SsaNode **select_value(Translator *t, LLVMValueRef instruction) {
    LLVMValueRef condition = LLVMGetOperand(instruction, 0);
    LLVMTypeRef type = LLVMTypeOf(instruction);
    SsaNode **flags = value_of(t, condition), **words = new_words(t, type);
    SsaNode **if_set = value_of(t, LLVMGetOperand(instruction, 1)),
            **if_clear = value_of(t, LLVMGetOperand(instruction, 2));
    int count = words_in(type), flag_count = words_in(LLVMTypeOf(condition));
    for (int i = 0; i < count; i++)
        words[i] = ssa_select(t->ssa, flags[i / (count / flag_count)], if_set[i], if_clear[i]);
    return words;
}

static SsaNode **access_member(Translator *t, LLVMValueRef instruction, bool inserts) {
    LLVMValueRef whole = LLVMGetOperand(instruction, 0);
    LLVMTypeRef type = LLVMTypeOf(whole);
    int position = 0;
    for (unsigned i = 0; i < LLVMGetNumIndices(instruction); i++) {
        position += member_position(type, (int)LLVMGetIndices(instruction)[i]);
        type = member_type(type, (int)LLVMGetIndices(instruction)[i]);
    }
    if (!inserts)
        return value_of(t, whole) + position;
    SsaNode **words = new_words(t, LLVMTypeOf(whole));
    copy_words(words, value_of(t, whole), words_in(LLVMTypeOf(whole)));
    copy_words(words + position, value_of(t, LLVMGetOperand(instruction, 1)), words_in(type));
    return words;
}

static SsaNode **access_lane(Translator *t, LLVMValueRef instruction, bool inserts) {
    Ssa *ssa = t->ssa;
    LLVMValueRef vector = LLVMGetOperand(instruction, 0);
    SsaNode *index = word_of(t, LLVMGetOperand(instruction, inserts ? 2 : 1), false);
    SsaNode **words = new_words(t, LLVMTypeOf(instruction));
    for (int i = 0; i < member_count(LLVMTypeOf(vector)); i++) {
        Wide lane = lane_of(t, vector, i);
        SsaNode *is_chosen = OPK(EQ, index, i);
        Wide result = inserts ? wide_select(ssa, is_chosen, lane_of(t, LLVMGetOperand(instruction, 1), 0), lane)
                              : wide_select(ssa, is_chosen, lane, (Wide){words, lane.bits});
        copy_words(words + (inserts ? i * word_count(lane) : 0), result.words, word_count(lane));
    }
    return words;
}

static SsaNode **shuffle(Translator *t, LLVMValueRef instruction) {
    SsaNode **words = new_words(t, LLVMTypeOf(instruction));
    int lanes = member_count(LLVMTypeOf(LLVMGetOperand(instruction, 0)));
    for (int i = 0; i < (int)LLVMGetNumMaskElements(instruction); i++) {
        int source = MAX(LLVMGetMaskValue(instruction, i), 0);
        Wide lane = lane_of(t, LLVMGetOperand(instruction, source / lanes), source % lanes);
        copy_words(words + i * word_count(lane), lane.words, word_count(lane));
    }
    return words;
}

static const struct {
    LaneFunction *function;
    int operands, detail;
} lane_instructions[LLVMFreeze] = {
    [LLVMAdd] = {lane_integer, 2, OPCODE_ADD},  [LLVMSub] = {lane_integer, 2, OPCODE_SUB},
    [LLVMMul] = {lane_integer, 2, OPCODE_MUL},  [LLVMAnd] = {lane_integer, 2, OPCODE_AND},
    [LLVMOr] = {lane_integer, 2, OPCODE_IOR},   [LLVMXor] = {lane_integer, 2, OPCODE_XOR},
    [LLVMShl] = {lane_integer, 2, OPCODE_SHL},  [LLVMLShr] = {lane_integer, 2, OPCODE_SHRU},
    [LLVMAShr] = {lane_integer, 2, OPCODE_SHR}, [LLVMSDiv] = {lane_divide, 2, OPCODE_DIV},
    [LLVMUDiv] = {lane_divide, 2, OPCODE_DIVU}, [LLVMSRem] = {lane_divide, 2, OPCODE_MOD},
    [LLVMURem] = {lane_divide, 2, OPCODE_MODU}, [LLVMFAdd] = {lane_float, 2, OPCODE_ADDF},
    [LLVMFSub] = {lane_float, 2, OPCODE_SUBF},  [LLVMFMul] = {lane_float, 2, OPCODE_MULF},
    [LLVMFDiv] = {lane_float, 2, OPCODE_DIVF},  [LLVMFNeg] = {lane_float, 1, OPCODE_NEG},
    [LLVMICmp] = {lane_compare, 2, LLVMICmp},   [LLVMFCmp] = {lane_compare, 2, LLVMFCmp},
};

SsaNode **compute_value(Translator *t, LLVMValueRef instruction, LLVMOpcode opcode) {
    if (opcode < LLVMFreeze && lane_instructions[opcode].function)
        return by_lanes(t, instruction, lane_instructions[opcode].operands, lane_instructions[opcode].function,
                        lane_instructions[opcode].detail);
    if ((opcode >= LLVMTrunc && opcode <= LLVMIntToPtr) || opcode == LLVMAddrSpaceCast)
        return by_lanes(t, instruction, 1, lane_convert, opcode);
    LLVMValueRef first = LLVMGetNumOperands(instruction) ? LLVMGetOperand(instruction, 0) : NULL;
    switch (opcode) {
    case LLVMBitCast:
        return unpacked_value(t, LLVMTypeOf(instruction), packed_value(t, LLVMTypeOf(first), value_of(t, first)));
    case LLVMFreeze:
        return value_of(t, first);
    case LLVMGetElementPtr:
        return element_addresses(t, instruction);
    case LLVMSelect:
        return select_value(t, instruction);
    case LLVMExtractValue:
    case LLVMInsertValue:
        return access_member(t, instruction, opcode == LLVMInsertValue);
    case LLVMExtractElement:
    case LLVMInsertElement:
        return access_lane(t, instruction, opcode == LLVMInsertElement);
    case LLVMShuffleVector:
        return shuffle(t, instruction);
    default: {
        char *text = LLVMPrintValueToString(instruction);
        refuse(t, "this, which LLVM writes as '%s'", g_strstrip(text));
        LLVMDisposeMessage(text);
        return new_words(t, LLVMTypeOf(instruction));
    }
    }
}
