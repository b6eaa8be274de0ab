/* scale.c: multiplying and dividing by constants without the slow units. */
#include "lower/ssa.h"

enum { MAX_TERMS = 17, FAST_DIVISION = 8 };

typedef struct {
    SsaNode *node;
    bool is_negative;
} SignedTerm;

/* The fewest cycles between two multiplications on a unit. */
static int multiplier_interval(const Machine *machine) {
    int least = MAX_LATENCY;
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->operation_count; i++)
            if (unit->operations[i].operation->code == OPCODE_MUL)
                least = MIN(least, unit->operations[i].interval);
    return least;
}

/* Writes `factor` as the fewest powers of two, added and subtracted: each is 1 + its exponent, with its sign. */
static int signed_digits(uint32_t factor, int *digits) {
    int count = 0;
    while (factor) {
        int exponent = trailing_zeros(factor);
        bool is_negative = (factor >> exponent & 3) == 3 && factor >> exponent != 3;
        digits[count++] = is_negative ? -1 - exponent : 1 + exponent;
        factor += is_negative ? 1U << exponent : -(1U << exponent);
    }
    return count;
}

static SignedTerm sum_of_shifts(Ssa *ssa, SsaNode *a, const int *digits, int count) {
    if (count == 1)
        return (SignedTerm){OPK(SHL, a, ABS(digits[0]) - 1), digits[0] < 0};
    SignedTerm x = sum_of_shifts(ssa, a, digits, count / 2);
    SignedTerm y = sum_of_shifts(ssa, a, digits + count / 2, count - count / 2);
    if (x.is_negative == y.is_negative)
        return (SignedTerm){OP2(ADD, x.node, y.node), x.is_negative};
    return (SignedTerm){x.is_negative ? OP2(SUB, y.node, x.node) : OP2(SUB, x.node, y.node), false};
}

static bool shifts_are_quicker(const Ssa *ssa, const int *digits, int count) {
    if (!HAS(MUL))
        return true;
    if (!HAS(SHL))
        return count == 1 && ABS(digits[0]) <= 3;
    bool needs_negation = true;
    for (int i = 0; i < count; i++)
        needs_negation &= digits[i] < 0;
    int operations = 2 * count - 1 - (ABS(digits[0]) == 1) + needs_negation;
    int cycles = ssa->latencies[OPCODE_SHL] + ((count > 1) + (count > 2) + needs_negation) * ssa->latencies[OPCODE_ADD];
    int interval = multiplier_interval(ssa->machine);
    return operations <= 1 || (operations <= interval + 1 && cycles <= ssa->latencies[OPCODE_MUL] + interval - 1);
}

SsaNode *multiply_by_constant(Ssa *ssa, SsaNode *a, uint32_t factor) {
    int digits[MAX_TERMS + 1] = {0}, count = signed_digits(factor, digits);
    if (count == 0 || !shifts_are_quicker(ssa, digits, count))
        return NULL;
    SignedTerm product = sum_of_shifts(ssa, a, digits, count);
    return product.is_negative ? OP2(SUB, WORD(0), product.node) : product.node;
}

/* floor(x / divisor) is x * factor >> shift for every x up to `most`. */
typedef struct {
    uint64_t factor;
    int shift;
} Reciprocal;

static Reciprocal reciprocal_of(uint32_t divisor, uint32_t most, int least_shift) {
    for (int shift = least_shift;; shift++) {
        __uint128_t power = (__uint128_t)1 << shift, factor = power / divisor + 1;
        if ((factor * divisor - power) * most < power)
            return (Reciprocal){(uint64_t)factor, shift};
    }
}

static SsaNode *unsigned_quotient(Ssa *ssa, SsaNode *a, uint32_t divisor) {
    uint32_t most = ~a->bits.zeros;
    if (divisor > most / 2)
        return OPK(GTU, a, divisor - 1);
    Reciprocal small = reciprocal_of(divisor, most, 0);
    if (small.shift < 32 && small.factor * most <= UINT32_MAX)
        return OPK(SHRU, OPK(MUL, a, (uint32_t)small.factor), small.shift);
    if (!HAS(MUL))
        return NULL;
    Reciprocal reciprocal = reciprocal_of(divisor, most, 32);
    SsaNode *high = OPK(MULHIU, a, (uint32_t)reciprocal.factor);
    if (reciprocal.factor <= UINT32_MAX)
        return OPK(SHRU, high, reciprocal.shift - 32);
    return OPK(SHRU, OP2(ADD, OPK(SHRU, OP2(SUB, a, high), 1), high), reciprocal.shift - 33);
}

static SsaNode *signed_quotient(Ssa *ssa, SsaNode *a, uint32_t divisor) {
    if (is_power_of_two(divisor)) {
        SsaNode *rounded = ssa_select(ssa, OP2(GT, WORD(0), a), OPK(ADD, a, divisor - 1), a);
        return OPK(SHR, rounded, trailing_zeros(divisor));
    }
    uint32_t most = 1U << (32 - a->bits.sign_bits);
    Reciprocal small = reciprocal_of(divisor, most, 0);
    if (small.shift < 32 && small.factor * most <= INT32_MAX)
        return OP2(ADD, OPK(SHR, OPK(MUL, a, (uint32_t)small.factor), small.shift), OP2(GT, WORD(0), a));
    Reciprocal reciprocal = reciprocal_of(divisor, most, 32);
    if (!HAS(MUL) || reciprocal.factor > UINT32_MAX)
        return NULL;
    SsaNode *high = OPK(MULHI, a, (uint32_t)reciprocal.factor);
    if (reciprocal.factor > INT32_MAX)
        high = OP2(ADD, high, a);
    return OP2(ADD, OPK(SHR, high, reciprocal.shift - 32), OP2(GT, WORD(0), a));
}

SsaNode *divide_by_constant(Ssa *ssa, Opcode code, SsaNode *a, uint32_t divisor) {
    bool is_signed = code == OPCODE_DIV || code == OPCODE_MOD, is_remainder = code == OPCODE_MOD || code == OPCODE_MODU;
    bool is_negative = is_signed && divisor & SIGN_BIT;
    uint32_t size = is_negative ? -divisor : divisor;
    if (!is_signed && is_power_of_two(size))
        return is_remainder ? OPK(AND, a, size - 1) : OPK(SHRU, a, trailing_zeros(size));
    int latency = ssa->latencies[code];
    if (size == 0 || (!is_power_of_two(size) && latency && latency <= FAST_DIVISION))
        return NULL;
    SsaNode *quotient = is_signed ? signed_quotient(ssa, a, size) : unsigned_quotient(ssa, a, size);
    if (!quotient)
        return NULL;
    if (is_remainder)
        return OP2(SUB, a, OPK(MUL, quotient, size));
    return is_negative ? OP2(SUB, WORD(0), quotient) : quotient;
}
