/* bits.c: which bits of each word are known, and how many copies of its sign it starts with. */
#include "lower/ssa.h"

static uint32_t high_mask(int bits) {
    return bits <= 0 ? 0 : ~low_mask(32 - MIN(bits, 32));
}

/* Lets the two kinds of knowledge teach each other. */
static Bits settled(uint32_t zeros, uint32_t ones, int sign_bits) {
    uint32_t top = high_mask(sign_bits);
    zeros |= zeros & top ? top : 0;
    ones |= ones & top ? top : 0;
    int known = MAX(leading_zeros(~zeros), leading_zeros(~ones));
    return (Bits){zeros, ones, CLAMP(MAX(sign_bits, known), 1, 32)};
}

Bits constant_bits(uint32_t value) {
    return settled(~value, value, 1);
}

static Bits either(Bits a, Bits b) {
    return (Bits){a.zeros & b.zeros, a.ones & b.ones, MIN(a.sign_bits, b.sign_bits)};
}

static Bits at_most(uint64_t most) {
    return most >> 32 ? ANY_BITS : settled(high_mask(leading_zeros((uint32_t)most)), 0, 1);
}

/* A carry is known where the least sum and the greatest agree on it. */
static Bits sum_bits(Bits a, Bits b, uint32_t carry) {
    uint32_t most = ~a.zeros + ~b.zeros + carry, least = a.ones + b.ones + carry;
    uint32_t carries_known = ~(most ^ a.zeros ^ b.zeros) | (least ^ a.ones ^ b.ones);
    uint32_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & carries_known;
    return settled(~most & known, least & known, MIN(a.sign_bits, b.sign_bits) - 1);
}

static Bits product_bits(Bits a, Bits b) {
    uint32_t low_zeros = low_mask(trailing_zeros(~a.zeros) + trailing_zeros(~b.zeros));
    return settled(at_most((uint64_t)~a.zeros * ~b.zeros).zeros | low_zeros, 0, a.sign_bits + b.sign_bits - 33);
}

static Bits shift_bits(Opcode code, Bits a, const SsaNode *count) {
    if (!is_constant(count)) {
        if (code == OPCODE_SHL)
            return settled(low_mask(trailing_zeros(~a.zeros)), 0, 1);
        return settled(at_most(~a.zeros).zeros, 0, code == OPCODE_SHR ? a.sign_bits : 1);
    }
    int by = (int)(count->value & 31);
    uint32_t zeros = operation_result(code, a.zeros, by, 0), ones = operation_result(code, a.ones, by, 0);
    if (code == OPCODE_SHL)
        return settled(zeros | low_mask(by), ones, a.sign_bits - by);
    return code == OPCODE_SHR ? settled(zeros, ones, a.sign_bits + by) : settled(zeros | high_mask(by), ones, 1);
}

static Bits extension_bits(Opcode code, Bits a, int sign_bits) {
    if (a.sign_bits >= sign_bits)
        return a;
    return settled(operation_result(code, a.zeros, 0, 0), operation_result(code, a.ones, 0, 0), sign_bits);
}

/* A divisor of 0 never gets this far. */
static Bits division_bits(Opcode code, Bits a, Bits b) {
    bool is_signed = (code == OPCODE_DIV || code == OPCODE_MOD) && !(a.zeros & b.zeros & SIGN_BIT);
    if (code == OPCODE_DIV || code == OPCODE_DIVU)
        return is_signed ? settled(0, 0, a.sign_bits - 1) : at_most(~a.zeros / MAX(b.ones, 1));
    return is_signed ? settled(0, 0, MAX(a.sign_bits, b.sign_bits)) : at_most(MIN(~a.zeros, ~b.zeros - 1));
}

static Bits extreme_bits(Opcode code, Bits a, Bits b) {
    Bits bits = either(a, b);
    if (code == OPCODE_MAX)
        bits.zeros |= (a.zeros | b.zeros) & SIGN_BIT;
    if (code == OPCODE_MINU || (code == OPCODE_MIN && bits.zeros & SIGN_BIT))
        bits.zeros |= at_most(MIN(~a.zeros, ~b.zeros)).zeros;
    return settled(bits.zeros, bits.ones, bits.sign_bits);
}

/* min(max(x, low), high), or the other way round, lies between its constants. */
static bool is_clamp(Opcode code, const SsaNode *a, const SsaNode *b) {
    return is_constant(b) && is_by_constant(a, code == OPCODE_MIN ? OPCODE_MAX : OPCODE_MIN);
}

static Bits clamp_bits(Bits low, Bits high) {
    return settled(low.zeros & high.zeros & SIGN_BIT, 0, MIN(low.sign_bits, high.sign_bits));
}

Bits operation_bits(Opcode code, const SsaNode *a, const SsaNode *b, const SsaNode *c) {
    Bits x = a->bits, y = b ? b->bits : ANY_BITS;
    int sign_bits = MIN(x.sign_bits, y.sign_bits);
    switch (code) {
    case OPCODE_CUSTOM:
        return either(y, c ? c->bits : ANY_BITS);
    case OPCODE_ADD:
        return sum_bits(x, y, 0);
    case OPCODE_SUB:
        return sum_bits(x, (Bits){y.ones, y.zeros, y.sign_bits}, 1);
    case OPCODE_AND:
        return settled(x.zeros | y.zeros, x.ones & y.ones, sign_bits);
    case OPCODE_IOR:
        return settled(x.zeros & y.zeros, x.ones | y.ones, sign_bits);
    case OPCODE_XOR:
        return settled((x.zeros & y.zeros) | (x.ones & y.ones), (x.zeros & y.ones) | (x.ones & y.zeros), sign_bits);
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
        return b ? shift_bits(code, x, b) : ANY_BITS;
    case OPCODE_SHR1:
    case OPCODE_SHRU1:
        return shift_bits(code == OPCODE_SHR1 ? OPCODE_SHR : OPCODE_SHRU, x, &(SsaNode){SSA_CONSTANT, .value = 1});
    case OPCODE_SXQW:
        return extension_bits(code, x, 25);
    case OPCODE_SXHW:
        return extension_bits(code, x, 17);
    case OPCODE_ABS:
        return at_most(1ULL << (32 - x.sign_bits));
    case OPCODE_MIN:
    case OPCODE_MAX:
        return b && is_clamp(code, a, b) ? clamp_bits(a->in[1]->bits, y) : extreme_bits(code, x, y);
    case OPCODE_MINU:
    case OPCODE_MAXU:
        return extreme_bits(code, x, y);
    case OPCODE_MUL:
        return product_bits(x, y);
    case OPCODE_MULHIU:
        return at_most((uint64_t)~x.zeros * ~y.zeros >> 32);
    case OPCODE_MULHI:
        return settled(0, 0, x.sign_bits + y.sign_bits - 1);
    case OPCODE_DIV:
    case OPCODE_DIVU:
    case OPCODE_MOD:
    case OPCODE_MODU:
        return division_bits(code, x, y);
    case OPCODE_LD8:
        return settled(0, 0, 25);
    case OPCODE_LD16:
        return settled(0, 0, 17);
    case OPCODE_LDU8:
        return at_most(UINT8_MAX);
    case OPCODE_LDU16:
        return at_most(UINT16_MAX);
    default:
        return base_operations[code].flags & OP_TESTS ? FLAG_BITS : ANY_BITS;
    }
}

static int greatest_not_above(const int *steps, int value) {
    while (*steps > 0 && *steps > value)
        steps++;
    return *steps;
}

/* A counter would lose one bit a round, so what changes falls to the next width that is worth knowing. */
static Bits widened(Bits old, Bits bits) {
    int high = leading_zeros(~bits.zeros), low = trailing_zeros(~bits.zeros), sign_bits = bits.sign_bits;
    if (high < leading_zeros(~old.zeros))
        high = greatest_not_above((int[]){31, 24, 16, 1, 0}, high);
    if (low < trailing_zeros(~old.zeros))
        low = greatest_not_above((int[]){2, 1, 0}, low);
    if (sign_bits < old.sign_bits)
        sign_bits = greatest_not_above((int[]){31, 25, 24, 17, 16, 0}, sign_bits);
    return settled(high_mask(high) | low_mask(low), 0, sign_bits);
}

/* On the first round, only the edges from earlier blocks count. Returns whether it has changed. */
static bool update_phi(SsaNode *phi, bool is_first_round) {
    Bits old = phi->bits, bits = is_first_round ? (Bits){UINT32_MAX, UINT32_MAX, 32} : old;
    bool has_back_edge = false;
    EACH_IN(SsaEdge, edge, phi->block->in) {
        bool is_back = edge->from->index >= phi->block->index;
        if (!is_first_round || !is_back)
            bits = either(bits, phi->in[edge->position]->bits);
        has_back_edge |= is_back;
    }
    bool changed = bits.zeros != old.zeros || bits.ones != old.ones || bits.sign_bits != old.sign_bits;
    phi->bits = changed && has_back_edge && !is_first_round ? widened(old, bits) : bits;
    return is_first_round ? has_back_edge : changed;
}

void ssa_find_bits(Ssa *ssa) {
    for (bool changed = true, is_first_round = true; changed; is_first_round = false) {
        changed = false;
        EACH_IN(SsaBlock, block, ssa->blocks) {
            EACH_IN(SsaNode, phi, block->phis)
                changed |= update_phi(phi, is_first_round);
            EACH_IN(SsaNode, node, block->nodes)
                if (is_pure(node) || node->reach)
                    node->bits = operation_bits(node->code, node->in[0], node->count > 1 ? node->in[1] : NULL,
                                                node->count > 2 ? node->in[2] : NULL);
        }
    }
}
