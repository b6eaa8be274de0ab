/* values.c: types as rows of words, and the words of each LLVM value. */
#include "lower/translator.h"

Translator *translator_new(Arena *arena, Lowering *lowering, const FunctionPlan *plan) {
    Translator t = {.lowering = lowering,
                    .ssa = ssa_new(arena, lowering, lowering->code->machine),
                    .plan = plan,
                    .values = arena_table(arena, NULL, NULL),
                    .blocks = arena_table(arena, NULL, NULL)};
    return CLONE(arena, Translator, &t);
}

void refuse(Translator *t, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *what = g_strdup_vprintf(format, values);
    va_end(values);
    if (t->lowering->diags->errors == 0)
        diag_error(t->lowering->diags, ir_loc(t->lowering->scratch, t->place), "weir cannot compile %s", what);
}

bool is_aggregate(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind || LLVMGetTypeKind(type) == LLVMArrayTypeKind;
}

bool is_vector(LLVMTypeRef type) {
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

int member_count(LLVMTypeRef type) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return (int)LLVMCountStructElementTypes(type);
    return is_vector(type) ? (int)LLVMGetVectorSize(type) : (int)LLVMGetArrayLength2(type);
}

LLVMTypeRef member_type(LLVMTypeRef type, int index) {
    return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
                                                       : LLVMGetElementType(type);
}

uint32_t member_offset(const Translator *t, LLVMTypeRef type, int index) {
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
        return (uint32_t)LLVMOffsetOfElement(t->lowering->layout, type, index);
    return (uint32_t)(index * LLVMABISizeOfType(t->lowering->layout, LLVMGetElementType(type)));
}

int member_position(LLVMTypeRef type, int index) {
    if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
        return index * words_in(LLVMGetElementType(type));
    int position = 0;
    for (int i = 0; i < index; i++)
        position += words_in(member_type(type, i));
    return position;
}

int words_in(LLVMTypeRef type) {
    return is_aggregate(type) || is_vector(type) ? member_position(type, member_count(type))
                                                 : (lane_bits(type) + 31) / 32;
}

int lane_bits(LLVMTypeRef type) {
    switch (LLVMGetTypeKind(type)) {
    case LLVMIntegerTypeKind:
        return (int)LLVMGetIntTypeWidth(type);
    case LLVMHalfTypeKind:
    case LLVMBFloatTypeKind:
        return 16;
    case LLVMFloatTypeKind:
    case LLVMPointerTypeKind:
        return 32;
    case LLVMDoubleTypeKind:
        return 64;
    case LLVMFP128TypeKind:
        return 128;
    case LLVMVectorTypeKind:
        return lane_bits(LLVMGetElementType(type));
    default:
        return 0;
    }
}

SsaNode **new_words(Translator *t, LLVMTypeRef type) {
    return wide_new(t->ssa, 32 * MAX(words_in(type), 1)).words;
}

void copy_words(SsaNode **to, SsaNode *const *from, int count) {
    for (int i = 0; i < count; i++)
        to[i] = from[i];
}

/* The C API gives only 64 bits of a constant, so LLVM's folder brings down the rest. */
static SsaNode **integer_words(Translator *t, LLVMValueRef constant) {
    LLVMTypeRef type = LLVMTypeOf(constant), word = LLVMInt32TypeInContext(LLVMGetTypeContext(type));
    int bits = lane_bits(type);
    if (bits <= 64)
        return wide_constant(t->ssa, bits == 1 ? !LLVMIsNull(constant) : LLVMConstIntGetSExtValue(constant), bits)
            .words;
    SsaNode **words = new_words(t, type);
    for (int i = 0; i < words_in(type); i++) {
        LLVMValueRef rest = LLVMBuildLShr(t->lowering->folder, constant, LLVMConstInt(type, 32 * i, false), "");
        words[i] = ssa_constant(t->ssa, (uint32_t)LLVMConstIntGetZExtValue(LLVMConstTrunc(rest, word)));
    }
    return words;
}

static SsaNode *address_of(Translator *t, LLVMValueRef global) {
    if (LLVMIsDeclaration(global) && !is_setjmp(global) && !is_longjmp(global)) {
        if (LLVMGetLinkage(global) != LLVMExternalWeakLinkage)
            refuse(t, "a use of '%s', which nothing defines", ir_name(global));
        return ssa_constant(t->ssa, 0);
    }
    if (!LLVMIsAFunction(global))
        return ssa_constant(t->ssa, global_address(t->lowering, global));
    if (is_setjmp(global))
        refuse(t, "a pointer to setjmp");
    Subroutine *subroutine = subroutine_of(t->lowering, global);
    subroutine->is_open = true;
    return ssa_subroutine(t->ssa, subroutine);
}

SsaNode *label_code(Translator *t, LLVMBasicBlockRef block) {
    GHashTable *codes = t->lowering->label_codes;
    if (!g_hash_table_contains(codes, block))
        g_hash_table_insert(codes, block, GUINT_TO_POINTER(g_hash_table_size(codes) + 1));
    return ssa_constant(t->ssa, GPOINTER_TO_UINT(g_hash_table_lookup(codes, block)));
}

static SsaNode **constant_words(Translator *t, LLVMValueRef constant) {
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (LLVMIsAConstantInt(constant))
        return integer_words(t, constant);
    if (LLVMIsAConstantFP(constant))
        return integer_words(
            t, LLVMConstBitCast(constant, LLVMIntTypeInContext(LLVMGetTypeContext(type), lane_bits(type))));
    if (LLVMIsAConstantExpr(constant))
        return compute_value(t, constant, LLVMGetConstOpcode(constant));
    if (LLVMIsAGlobalAlias(constant))
        return value_of(t, LLVMAliasGetAliasee(constant));
    SsaNode **words = new_words(t, type);
    if (LLVMIsAGlobalVariable(constant) || LLVMIsAFunction(constant))
        words[0] = address_of(t, constant);
    else if (LLVMIsABlockAddress(constant))
        words[0] = label_code(t, LLVMGetBlockAddressBasicBlock(constant));
    else if (LLVMIsUndef(constant) || LLVMIsNull(constant))
        return words;
    else if (is_aggregate(type) || is_vector(type))
        for (int i = 0; i < member_count(type); i++)
            copy_words(words + member_position(type, i), value_of(t, LLVMGetAggregateElement(constant, i)),
                       words_in(member_type(type, i)));
    else
        refuse(t, "this kind of constant");
    return words;
}

SsaNode **value_of(Translator *t, LLVMValueRef value) {
    return LLVMIsConstant(value) ? constant_words(t, value) : g_hash_table_lookup(t->values, value);
}

Wide lane_of(Translator *t, LLVMValueRef value, int lane) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (is_vector(type) && LLVMIsConstant(value) && !LLVMIsAConstantExpr(value))
        return lane_of(t, LLVMGetAggregateElement(value, lane), 0);
    return (Wide){value_of(t, value) + (is_vector(type) ? member_position(type, lane) : 0), lane_bits(type)};
}

SsaNode *word_of(Translator *t, LLVMValueRef value, bool is_signed) {
    return wide_resized(t->ssa, lane_of(t, value, 0), 32, is_signed).words[0];
}

/* Adds `count` bits of one row of words to another, where they are 0 so far. */
static void move_bits(Ssa *ssa, SsaNode **to, int to_bit, SsaNode *const *from, int from_bit, int count) {
    for (int piece; count > 0; count -= piece, to_bit += piece, from_bit += piece) {
        piece = MIN(count, 32 - MAX(to_bit % 32, from_bit % 32));
        SsaNode *field = OPK(AND, OPK(SHRU, from[from_bit / 32], from_bit % 32), low_mask(piece));
        to[to_bit / 32] = OP2(IOR, to[to_bit / 32], OPK(SHL, field, to_bit % 32));
    }
}

Wide packed_value(Translator *t, LLVMTypeRef type, SsaNode **words) {
    int bits = lane_bits(type);
    if (!is_vector(type))
        return (Wide){words, bits};
    Wide packed = wide_new(t->ssa, bits * member_count(type));
    for (int i = 0; i < member_count(type); i++)
        move_bits(t->ssa, packed.words, i * bits, words + member_position(type, i), 0, bits);
    return packed;
}

SsaNode **unpacked_value(Translator *t, LLVMTypeRef type, Wide packed) {
    int bits = lane_bits(type);
    if (!is_vector(type))
        return bits == 1 ? wide_cleaned(t->ssa, (Wide){packed.words, 1}, false).words : packed.words;
    SsaNode **words = new_words(t, type);
    for (int i = 0; i < member_count(type); i++)
        move_bits(t->ssa, words + member_position(type, i), 0, packed.words, i * bits, bits);
    return words;
}

SsaNode **by_lanes(Translator *t, LLVMValueRef instruction, int operand_count, LaneFunction *function, int detail) {
    LLVMTypeRef type = LLVMTypeOf(instruction);
    SsaNode **words = new_words(t, type);
    int bits = lane_bits(type), lanes = is_vector(type) ? member_count(type) : 1;
    for (int lane = 0; lane < lanes; lane++) {
        Wide operands[MAX_LANE_OPERANDS] = {0};
        for (int i = 0; i < operand_count; i++)
            operands[i] = lane_of(t, LLVMGetOperand(instruction, i), lane);
        Wide result = function(t, instruction, operands, bits, detail);
        result = bits == 1 ? wide_cleaned(t->ssa, result, false) : result;
        copy_words(words + lane * word_count(result), result.words, word_count(result));
    }
    return words;
}
