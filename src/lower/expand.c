/* expand.c: each operation in terms of those that the machine has, and in the form that suits its immediates. */
#include "lower/lowering.h"

bool has_short_immediate(const Machine *machine, uint32_t value) {
    for (int i = 0; i < machine->bus_count; i++)
        if (immediate_fits(value, machine->buses[i].immediate_bits, machine->buses[i].immediate_signed))
            return true;
    return false;
}

static SsaNode *helper(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    return ssa_call_helper(ssa, base_operations[code].name, (SsaNode *[]){a, b}, 2)[0];
}

static SsaNode *inverse_test(Ssa *ssa, SsaNode *test) {
    if (test->code != OPCODE_EQ && test->code != OPCODE_GT && test->code != OPCODE_GTU)
        return NULL;
    SsaNode *a = test->in[0], *b = test->in[1];
    if (test->code == OPCODE_EQ)
        return is_word(b, 0) ? OP2(GTU, a, b) : HAS(NE) ? OP2(NE, a, b) : NULL;
    if (is_constant(a))
        return ssa_operate(ssa, test->code, b, WORD(a->value - 1));
    return is_constant(b) ? ssa_operate(ssa, test->code, WORD(b->value + 1), a) : NULL;
}

/* A better way, even if the machine has the operation. */
static SsaNode *improve(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (!b || !is_constant(b))
        return NULL;
    switch (code) {
    case OPCODE_ADD:
        if (!has_short_immediate(ssa->machine, b->value) && has_short_immediate(ssa->machine, -b->value))
            return OPK(SUB, a, -b->value);
        return NULL;
    case OPCODE_XOR:
        return b->value == 1 ? inverse_test(ssa, a) : NULL;
    case OPCODE_MUL:
        return multiply_by_constant(ssa, a, b->value);
    case OPCODE_DIV:
    case OPCODE_DIVU:
    case OPCODE_MOD:
    case OPCODE_MODU:
        return divide_by_constant(ssa, code, a, b->value);
    default:
        return NULL;
    }
}

static SsaNode *extend_sign(Ssa *ssa, SsaNode *a, int bits) {
    if (HAS(SHL) && HAS(SHR))
        return OPK(SHR, OPK(SHL, a, 32 - bits), 32 - bits);
    return OPK(SUB, OPK(XOR, OPK(AND, a, low_mask(bits)), 1U << (bits - 1)), 1U << (bits - 1));
}

/* Where shifts go a bit at a time, a store and a load move whole bytes sooner. Each kind of store has a word of its
 * own, whose other bytes stay 0. Gives NULL if the machine lacks either. */
static SsaNode *through_memory(Ssa *ssa, SsaNode *a, Opcode store, uint32_t to, Opcode load, uint32_t from) {
    static const int own_object = NONE;
    static const Reach reach = {.objects = {&own_object, 1}};
    if (!machine_memory_has(ssa->machine, 0, store) || !machine_memory_has(ssa->machine, 0, load))
        return NULL;
    if (!ssa->lowering->shifting_words)
        ssa->lowering->shifting_words = reserve_data(ssa->lowering, "room for shifting", 12, false);
    uint32_t base = ssa->lowering->shifting_words;
    ssa_access(ssa, store, WORD(base + to), a, &reach);
    return ssa_access(ssa, load, WORD(base + from), NULL, &reach);
}

static SsaNode *shift_left(Ssa *ssa, SsaNode *a, int by) {
    if (HAS(MUL) && by > 2)
        return ssa_exactly(ssa, OPCODE_MUL, a, WORD(1U << by), NULL);
    if (HAS(ROTL) || HAS(ROTR))
        return OPK(AND, OPK(ROTL, a, by), UINT32_MAX << by);
    if (by > 4 && (is_flag(a) || by == 31))
        return ssa_select(ssa, OPK(AND, a, 1), WORD(1U << by), WORD(0));
    SsaNode *moved = by >= 24   ? through_memory(ssa, a, OPCODE_ST8, 7, OPCODE_LD32, 4)
                     : by >= 16 ? through_memory(ssa, a, OPCODE_ST16, 10, OPCODE_LD32, 8)
                                : NULL;
    if (moved)
        return OPK(SHL, moved, by % 8);
    for (int i = 0; i < by; i++)
        a = OP2(ADD, a, a);
    return a;
}

/* Gathers the top few bits by testing each. */
static SsaNode *top_bits(Ssa *ssa, SsaNode *a, int count, bool is_signed) {
    SsaNode *result = OP2(GT, WORD(0), a);
    if (is_signed)
        result = OP2(SUB, WORD(0), result);
    for (int i = 1; i < count; i++) {
        a = OP2(ADD, a, a);
        result = OP2(ADD, OP2(ADD, result, result), OP2(GT, WORD(0), a));
    }
    return result;
}

static SsaNode *shift_right(Ssa *ssa, Opcode code, SsaNode *a, int by) {
    bool is_signed = code == OPCODE_SHR && !is_non_negative(a);
    if (!is_signed && HAS(SHRU))
        return OPK(SHRU, a, by);
    if (!is_signed && (HAS(SHR) || HAS(ROTL) || HAS(ROTR)))
        return OPK(AND, HAS(SHR) ? OPK(SHR, a, by) : OPK(ROTR, a, by), UINT32_MAX >> by);
    if (by == 31 || (by == 30 && !HAS(SHRU)))
        return top_bits(ssa, a, 32 - by, is_signed);
    if (is_signed && (HAS(SHRU) || HAS(ROTL) || HAS(ROTR) || !HAS(SHR1)))
        return OPK(SUB, OPK(SHRU, OPK(XOR, a, SIGN_BIT), by), SIGN_BIT >> by);
    Opcode load = by >= 24 ? (is_signed ? OPCODE_LD8 : OPCODE_LDU8) : (is_signed ? OPCODE_LD16 : OPCODE_LDU16);
    SsaNode *moved = by >= 16 ? through_memory(ssa, a, OPCODE_ST32, 0, load, by / 8) : NULL;
    if (moved)
        return ssa_operate(ssa, code, moved, WORD(by % 8));
    Opcode step = is_signed || !HAS(SHRU1) ? OPCODE_SHR1 : OPCODE_SHRU1;
    for (int i = 0; i < by; i++)
        a = ssa_operate(ssa, step, a, NULL);
    return is_signed ? a : OPK(AND, a, UINT32_MAX >> by);
}

static SsaNode *expand_shift(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (is_constant(b))
        return code == OPCODE_SHL ? shift_left(ssa, a, (int)b->value & 31)
                                  : shift_right(ssa, code, a, (int)b->value & 31);
    if (code == OPCODE_SHR && HAS(SHRU)) {
        SsaNode *sign = OPK(SHR, a, 31);
        return OP2(XOR, OP2(SHRU, OP2(XOR, a, sign), b), sign);
    }
    return helper(ssa, code, a, b);
}

static SsaNode *expand_rotation(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    SsaNode *back = is_constant(b) ? WORD(-b->value & 31) : OP2(SUB, WORD(0), b);
    Opcode other = code == OPCODE_ROTL ? OPCODE_ROTR : OPCODE_ROTL;
    if (ssa->latencies[other])
        return ssa_operate(ssa, other, a, back);
    return OP2(IOR, OP2(SHL, a, code == OPCODE_ROTL ? b : back), OP2(SHRU, a, code == OPCODE_ROTL ? back : b));
}

/* From the products of halves. Folding drops those that are known to be 0. */
static SsaNode *high_product_in_halves(Ssa *ssa, Opcode shift, SsaNode *a, SsaNode *b) {
    SsaNode *a_low = OPK(AND, a, UINT16_MAX), *a_high = ssa_operate(ssa, shift, a, WORD(16));
    SsaNode *b_low = OPK(AND, b, UINT16_MAX), *b_high = ssa_operate(ssa, shift, b, WORD(16));
    if (shift == OPCODE_SHR && a->bits.sign_bits > 16 && b->bits.sign_bits <= 16)
        return high_product_in_halves(ssa, shift, b, a);
    if (shift == OPCODE_SHR && b->bits.sign_bits > 16)
        return OPK(SHR, OP2(ADD, OP2(MUL, a_high, b), OPK(SHR, OP2(MUL, a_low, b), 16)), 16);
    SsaNode *first = OP2(ADD, OP2(MUL, a_high, b_low), OPK(SHRU, OP2(MUL, a_low, b_low), 16));
    SsaNode *second = OP2(ADD, OP2(MUL, a_low, b_high), OPK(AND, first, UINT16_MAX));
    SsaNode *high = OP2(ADD, OP2(MUL, a_high, b_high), ssa_operate(ssa, shift, first, WORD(16)));
    return OP2(ADD, high, ssa_operate(ssa, shift, second, WORD(16)));
}

static SsaNode *expand_high_product(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    bool is_signed = code == OPCODE_MULHI;
    if (HAS(MUL) && !HAS(MULHI) && !HAS(MULHIU))
        return high_product_in_halves(ssa, is_signed ? OPCODE_SHR : OPCODE_SHRU, a, b);
    if (!is_signed && !HAS(MULHI))
        return ssa_call_helper(ssa, "mul_wide", (SsaNode *[]){a, b}, 2)[1];
    SsaNode *difference = OP2(ADD, OP2(AND, OPK(SHR, a, 31), b), OP2(AND, OPK(SHR, b, 31), a));
    return is_signed ? OP2(SUB, OP2(MULHIU, a, b), difference) : OP2(ADD, OP2(MULHI, a, b), difference);
}

static SsaNode *expand_remainder(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    Opcode division = code == OPCODE_MOD ? OPCODE_DIV : OPCODE_DIVU;
    if (!ssa->latencies[division] || !HAS(MUL))
        return helper(ssa, code, a, b);
    return OP2(SUB, a, OP2(MUL, ssa_operate(ssa, division, a, b), b));
}

static SsaNode *expand_extreme(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    SsaNode *greater = code == OPCODE_MIN || code == OPCODE_MAX ? OP2(GT, a, b) : OP2(GTU, a, b);
    return code == OPCODE_MAX || code == OPCODE_MAXU ? ssa_select(ssa, greater, a, b) : ssa_select(ssa, greater, b, a);
}

static SsaNode *substitute(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    switch (code) {
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
        return expand_shift(ssa, code, a, b);
    case OPCODE_ROTL:
    case OPCODE_ROTR:
        return expand_rotation(ssa, code, a, b);
    case OPCODE_SXQW:
    case OPCODE_SXHW:
        return extend_sign(ssa, a, code == OPCODE_SXQW ? 8 : 16);
    case OPCODE_ABS:
        return ssa_select(ssa, OP2(GT, WORD(0), a), OP2(SUB, WORD(0), a), a);
    case OPCODE_MIN:
    case OPCODE_MAX:
    case OPCODE_MINU:
    case OPCODE_MAXU:
        return expand_extreme(ssa, code, a, b);
    case OPCODE_MULHI:
    case OPCODE_MULHIU:
        return expand_high_product(ssa, code, a, b);
    case OPCODE_MOD:
    case OPCODE_MODU:
        return expand_remainder(ssa, code, a, b);
    default:
        return helper(ssa, code, a, b);
    }
}

SsaNode *expand_operation(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    SsaNode *equal = improve(ssa, code, a, b);
    return equal || ssa->latencies[code] ? equal : substitute(ssa, code, a, b);
}

/* How far up its word the byte at this address is. */
static SsaNode *place_in_word(Ssa *ssa, SsaNode *address) {
    return OPK(SHL, OPK(AND, address, 3), 3);
}

/* It writes its neighbours' bytes back, and they may belong to any object. */
static SsaNode *store_in_word(Ssa *ssa, SsaNode *address, SsaNode *value, uint32_t mask, const Reach *reach) {
    Reach *word = CLONE(ssa->arena, Reach, reach);
    word->objects.count = word->base = 0;
    SsaNode *aligned = OPK(AND, address, ~3U), *place = place_in_word(ssa, address);
    SsaNode *old = ssa_access(ssa, OPCODE_LD32, aligned, NULL, word);
    SsaNode *change = OP2(AND, OP2(XOR, old, OP2(SHL, value, place)), OP2(SHL, WORD(mask), place));
    return ssa_access(ssa, OPCODE_ST32, aligned, OP2(XOR, old, change), word);
}

static SsaNode *load_otherwise(Ssa *ssa, Opcode code, SsaNode *address, const Reach *reach) {
    bool is_byte = code == OPCODE_LD8 || code == OPCODE_LDU8, is_signed = code == OPCODE_LD8 || code == OPCODE_LD16;
    Opcode twin = is_byte ? (is_signed ? OPCODE_LDU8 : OPCODE_LD8) : (is_signed ? OPCODE_LDU16 : OPCODE_LD16);
    SsaNode *raw;
    if (machine_memory_has(ssa->machine, reach->memory, twin))
        raw = ssa_access(ssa, twin, address, NULL, reach);
    else
        raw = OP2(SHRU, ssa_access(ssa, OPCODE_LD32, OPK(AND, address, ~3U), NULL, reach), place_in_word(ssa, address));
    if (is_signed)
        return is_byte ? OP1(SXQW, raw) : OP1(SXHW, raw);
    return OPK(AND, raw, is_byte ? UINT8_MAX : UINT16_MAX);
}

SsaNode *expand_access(Ssa *ssa, Opcode code, SsaNode *address, SsaNode *value, const Reach *reach) {
    if (machine_memory_has(ssa->machine, reach->memory, code))
        return NULL;
    int bytes = operation_bytes(&base_operations[code]);
    return value ? store_in_word(ssa, address, value, low_mask(8 * bytes), reach)
                 : load_otherwise(ssa, code, address, reach);
}
