/* floats.c: floating point, with the machine's operations where it has them, and else with the runtime's helpers. */
#include "lower/translator.h"

static const char *suffix_of(Translator *t, int bits) {
    if (bits != 32 && bits != 64)
        refuse(t, "arithmetic on %d-bit floating point: use float or double", bits);
    return bits == 32 ? "f" : "d";
}

/* `b` has no bits for an operation with one input. */
static Wide in_software(Translator *t, const char *name, Wide a, Wide b, int bits) {
    SsaNode *arguments[4];
    if (t->lowering->diags->errors)
        return wide_new(t->ssa, bits);
    copy_words(arguments, a.words, word_count(a));
    copy_words(arguments + word_count(a), b.words, word_count(b));
    SsaNode **results = ssa_call_helper(t->ssa, name, arguments, word_count(a) + word_count(b));
    if (results[0]->kind == SSA_RESULT)
        results[0]->in[0]->counts_as_float = true;
    return (Wide){results, bits};
}

static Wide by_name(Translator *t, const char *stem, Wide a, Wide b, int bits) {
    return in_software(t, arena_printf(t->ssa->arena, "%s%s", stem, suffix_of(t, a.bits)), a, b, bits);
}

Wide float_operate(Translator *t, Opcode code, Wide a, Wide b) {
    static const char *const stems[OPCODE_CUSTOM] = {[OPCODE_ADDF] = "add",
                                                     [OPCODE_SUBF] = "sub",
                                                     [OPCODE_MULF] = "mul",
                                                     [OPCODE_DIVF] = "div",
                                                     [OPCODE_SQRTF] = "sqrt"};
    Ssa *ssa = t->ssa;
    SsaNode *second = b.bits ? b.words[0] : NULL;
    Opcode twin = code == OPCODE_ADDF ? OPCODE_SUBF : code == OPCODE_SUBF ? OPCODE_ADDF : code;
    if (a.bits == 32 && ssa->latencies[code])
        return wide_word(ssa, ssa_operate(ssa, code, a.words[0], second), 32);
    if (a.bits == 32 && ssa->latencies[twin])
        return wide_word(ssa, ssa_operate(ssa, twin, a.words[0], OPK(XOR, second, SIGN_BIT)), 32);
    return by_name(t, stems[code], a, b, a.bits);
}

static SsaNode *test_in_software(Translator *t, const char *stem, Wide a, Wide b) {
    SsaNode *flag = by_name(t, stem, a, b, 1).words[0];
    if (flag->kind == SSA_RESULT)
        flag->bits = FLAG_BITS;
    return flag;
}

static SsaNode *ordered_test(Translator *t, Opcode code, Wide a, Wide b) {
    Ssa *ssa = t->ssa;
    SsaNode *x = a.words[0], *y = b.words[0];
    if (a.bits == 32 && ssa->latencies[code])
        return ssa_operate(ssa, code, x, y);
    if (a.bits == 32 && HAS(GEF))
        return OP2(AND, OP2(GEF, x, y), OPK(XOR, OP2(GEF, y, x), code == OPCODE_GTF));
    if (a.bits == 32 && code == OPCODE_GEF && HAS(GTF) && HAS(EQF))
        return OP2(IOR, OP2(GTF, x, y), OP2(EQF, x, y));
    return test_in_software(t, code == OPCODE_EQF ? "eq" : code == OPCODE_GTF ? "gt" : "ge", a, b);
}

Wide float_size(Ssa *ssa, Wide a) {
    Wide mask = wide_operate(ssa, OPCODE_XOR, wide_sign_bit(ssa, a.bits), wide_constant(ssa, -1, a.bits));
    return wide_operate(ssa, OPCODE_AND, a, mask);
}

static int fraction_bits(Wide a) {
    return a.bits == 32 ? 23 : 52;
}

static Wide infinity(Ssa *ssa, Wide like) {
    return wide_constant(ssa, like.bits == 32 ? 0x7f800000 : 0x7ff0000000000000, like.bits);
}

static SsaNode *is_nan(Ssa *ssa, Wide a) {
    return wide_greater(ssa, float_size(ssa, a), infinity(ssa, a), false);
}

SsaNode *float_compare(Translator *t, LLVMRealPredicate predicate, Wide a, Wide b) {
    Ssa *ssa = t->ssa;
    suffix_of(t, a.bits);
    switch (predicate) {
    case LLVMRealPredicateFalse:
        return WORD(0);
    case LLVMRealOEQ:
        return ordered_test(t, OPCODE_EQF, a, b);
    case LLVMRealOGT:
    case LLVMRealOGE:
        return ordered_test(t, predicate == LLVMRealOGT ? OPCODE_GTF : OPCODE_GEF, a, b);
    case LLVMRealOLT:
    case LLVMRealOLE:
        return ordered_test(t, predicate == LLVMRealOLT ? OPCODE_GTF : OPCODE_GEF, b, a);
    case LLVMRealONE:
        return OP2(AND, float_compare(t, LLVMRealORD, a, b), NOT(ordered_test(t, OPCODE_EQF, a, b)));
    case LLVMRealORD:
        return NOT(OP2(IOR, is_nan(ssa, a), is_nan(ssa, b)));
    default:
        /* A predicate has a bit for each of equal, greater, less and unordered. */
        return NOT(float_compare(t, LLVMRealPredicateTrue - predicate, a, b));
    }
}

static const char *integer_name(Translator *t, int bits, bool is_signed) {
    if (bits > 64)
        refuse(t, "a conversion between floating point and a %d-bit integer", bits);
    return bits > 32 ? (is_signed ? "i64" : "u64") : (is_signed ? "i32" : "u32");
}

Wide float_from_integer(Translator *t, Wide a, int bits, bool is_signed) {
    Ssa *ssa = t->ssa;
    a = wide_cleaned(ssa, a, is_signed);
    a.bits = wide_is_narrow(a, is_signed) ? 32 : a.bits;
    is_signed |= a.bits == 32 && is_non_negative(a.words[0]) && HAS(CIF);
    Opcode code = is_signed ? OPCODE_CIF : OPCODE_CIFU;
    if (a.bits == 32 && bits == 32 && ssa->latencies[code])
        return wide_word(ssa, ssa_operate(ssa, code, a.words[0], NULL), bits);
    const char *name = arena_printf(ssa->arena, "%s_to_%s", integer_name(t, a.bits, is_signed), suffix_of(t, bits));
    return in_software(t, name, a, (Wide){0}, bits);
}

Wide float_to_integer(Translator *t, Wide a, int bits, bool is_signed) {
    Ssa *ssa = t->ssa;
    is_signed |= bits < 32;
    Opcode code = is_signed ? OPCODE_CFI : OPCODE_CFIU;
    if (a.bits == 32 && bits <= 32 && ssa->latencies[code])
        return wide_word(ssa, ssa_operate(ssa, code, a.words[0], NULL), bits);
    const char *name = arena_printf(ssa->arena, "%s_to_%s", suffix_of(t, a.bits), integer_name(t, bits, is_signed));
    return in_software(t, name, a, (Wide){0}, bits);
}

Wide float_resized(Translator *t, Wide a, int bits) {
    return in_software(t, arena_printf(t->ssa->arena, "%s_to_%s", suffix_of(t, a.bits), suffix_of(t, bits)), a,
                       (Wide){0}, bits);
}

/* LLVM's classes are, from bit 0: signalling and quiet NaNs; then negative infinite, normal, subnormal and zero; and
 * the positive ones in the opposite order. */
SsaNode *float_is_in_classes(Translator *t, Wide a, uint32_t classes) {
    Ssa *ssa = t->ssa;
    suffix_of(t, a.bits);
    Wide size = float_size(ssa, a), least_normal = wide_constant(ssa, (int64_t)1 << fraction_bits(a), a.bits);
    Wide quiet = wide_operate(ssa, OPCODE_IOR, infinity(ssa, a), wide_shifted(ssa, OPCODE_SHRU, least_normal, 1));
    SsaNode *zero = wide_equal(ssa, size, wide_new(ssa, a.bits)), *tiny = wide_greater(ssa, least_normal, size, false);
    SsaNode *finite = wide_greater(ssa, infinity(ssa, a), size, false), *negative = wide_is_negative(ssa, a);
    SsaNode *sizes[] = {wide_equal(ssa, size, infinity(ssa, a)), OP2(AND, finite, NOT(tiny)), OP2(AND, tiny, NOT(zero)),
                        zero};
    SsaNode *is_quiet = NOT(wide_greater(ssa, quiet, size, false));
    SsaNode *result = OP2(AND, is_nan(ssa, a), ssa_select(ssa, is_quiet, WORD(classes >> 1 & 1), WORD(classes & 1)));
    for (int i = 0; i < 4; i++) {
        SsaNode *is_wanted = ssa_select(ssa, negative, WORD(classes >> (2 + i) & 1), WORD(classes >> (9 - i) & 1));
        result = OP2(IOR, result, OP2(AND, sizes[i], is_wanted));
    }
    return result;
}
