/* fold.c: operations whose value is a constant, or one of their inputs. */
#include "lower/ssa.h"

typedef struct {
    int64_t least, most;
} Span;

static Span span_of(const SsaNode *node, bool is_signed) {
    Bits bits = node->bits;
    if (!is_signed)
        return (Span){bits.ones, ~bits.zeros};
    if ((bits.zeros | bits.ones) & SIGN_BIT)
        return (Span){(int32_t)bits.ones, (int32_t)~bits.zeros};
    int64_t limit = (int64_t)1 << (32 - bits.sign_bits);
    return (Span){-limit, limit - 1};
}

static bool never_greater(const SsaNode *a, const SsaNode *b, bool is_signed) {
    return a == b || span_of(a, is_signed).most <= span_of(b, is_signed).least;
}

static SsaNode *fold_greater(Ssa *ssa, SsaNode *a, SsaNode *b, bool is_signed) {
    if (never_greater(a, b, is_signed))
        return WORD(0);
    if (span_of(a, is_signed).least > span_of(b, is_signed).most)
        return WORD(1);
    return is_flag(a) && is_word(b, 0) ? a : NULL;
}

static SsaNode *fold_extreme(Opcode code, SsaNode *a, SsaNode *b) {
    bool is_signed = code == OPCODE_MIN || code == OPCODE_MAX, is_least = code == OPCODE_MIN || code == OPCODE_MINU;
    if (never_greater(a, b, is_signed))
        return is_least ? a : b;
    if (never_greater(b, a, is_signed))
        return is_least ? b : a;
    return NULL;
}

static SsaNode *fold_equal(Ssa *ssa, SsaNode *a, SsaNode *b) {
    if (a == b || (a->bits.ones & b->bits.zeros) || (a->bits.zeros & b->bits.ones))
        return WORD(a == b);
    return is_flag(a) && is_word(b, 1) ? a : NULL;
}

/* Whether every bit that `a` may have, `b` has. */
static bool is_within(const SsaNode *a, const SsaNode *b) {
    return a == b || (a->bits.zeros | b->bits.ones) == UINT32_MAX;
}

static SsaNode *fold_identity(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    switch (code) {
    case OPCODE_ADD:
        return is_word(b, 0) ? a : NULL;
    case OPCODE_SUB:
    case OPCODE_XOR:
        return is_word(b, 0) ? a : a == b ? WORD(0) : NULL;
    case OPCODE_AND:
        return is_within(a, b) ? a : is_within(b, a) ? b : NULL;
    case OPCODE_IOR:
        return is_within(a, b) ? b : is_within(b, a) ? a : NULL;
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
    case OPCODE_ROTL:
    case OPCODE_ROTR:
        return (b->bits.zeros & 31) == 31 || (code == OPCODE_SHR && a->bits.sign_bits == 32) ? a : NULL;
    case OPCODE_EQ:
        return fold_equal(ssa, a, b);
    case OPCODE_GT:
    case OPCODE_GTU:
        return fold_greater(ssa, a, b, code == OPCODE_GT);
    case OPCODE_MIN:
    case OPCODE_MAX:
    case OPCODE_MINU:
    case OPCODE_MAXU:
        return fold_extreme(code, a, b);
    case OPCODE_MUL:
    case OPCODE_DIV:
    case OPCODE_DIVU:
        return is_word(b, 1) ? a : NULL;
    default:
        return NULL;
    }
}

static bool leaves_unchanged(Opcode code, const SsaNode *a) {
    return (code == OPCODE_SXQW && a->bits.sign_bits >= 25) || (code == OPCODE_SXHW && a->bits.sign_bits >= 17) ||
           (code == OPCODE_ABS && is_non_negative(a));
}

SsaNode *fold_operation(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (is_constant(a) && (!b || is_constant(b)))
        return WORD(operation_result(code, a->value, b ? b->value : 0, 0));
    Bits bits = operation_bits(code, a, b, NULL);
    if ((bits.zeros | bits.ones) == UINT32_MAX)
        return WORD(bits.ones);
    if (!b)
        return leaves_unchanged(code, a) ? a : NULL;
    return fold_identity(ssa, code, a, b);
}
