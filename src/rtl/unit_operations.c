/* unit_operations.c: the circuits that operations.def names. Those of one family give a part the same wires wherever
 * they can, since it is the differences that cost multiplexers. */
#include "rtl/unit_net.h"

enum { UNSIGNED, SIGNED };

static Wires sum(Net *net, Wires a, Wires b) {
    return net_add(net, a, b, wires_flag(false));
}

static Wires difference(Net *net, Wires a, Wires b) {
    return net_add(net, a, wires_not(b), wires_flag(true));
}

/* The carry out of a - b - 1. */
static Wires greater(Net *net, Wires a, Wires b, bool is_signed) {
    int bits = MAX(1, MAX(wires_significant(&a), wires_significant(&b)));
    if (is_signed && bits == 32) {
        a.at[31] = wire_not(a.at[31]);
        b.at[31] = wire_not(b.at[31]);
    }
    Wires inverse = wires_not(wires_slice(b, 0, bits));
    return wires_bit(sum(net, wires_slice(wires_slice(a, 0, bits), 0, bits + 1), wires_slice(inverse, 0, bits + 1)),
                     bits);
}

static Wires negative(Net *net, Wires a) {
    return difference(net, wires_constant(0, 32), a);
}

static Wires moved_left(Wires a, int count) {
    return wires_slice(a, -count, 32);
}

static Wires moved_right(Wires a, int count, bool is_signed) {
    return wires_slice(is_signed ? wires_signed(a, 32, 64) : a, count, 32);
}

static Wires shift_right(Net *net, Wires a, Wires b, bool is_signed) {
    Wires count = wires_slice(b, 0, 5);
    uint32_t constant;
    if (wires_are_constant(&count, &constant))
        return moved_right(a, (int)constant, is_signed);
    return NET_PART(net, PART_SHIFT, 0, 0, a, count, is_signed ? wires_bit(a, 31) : wires_flag(false),
                    wires_flag(false));
}

static Wires rotate_right(Net *net, Wires a, Wires b) {
    Wires count = wires_slice(b, 0, 5);
    uint32_t constant;
    if (wires_are_constant(&count, &constant))
        return wires_slice(wires_join(a, a), (int)constant, 32);
    return NET_PART(net, PART_SHIFT, 0, 0, a, count, wires_any(1), wires_flag(true));
}

static Wires high_product(Net *net, Wires a, Wires b, bool is_signed) {
    return wires_slice(net_product(net, a, b, is_signed, 64), 32, 32);
}

/* Beside signed division, the unsigned goes through the same negations, which is smaller than going round them. */
static Wires negated_if(Net *net, Wires value, Wires negates) {
    bool has_signed = net_mixes(net, OPCODE_DIV) || net_mixes(net, OPCODE_MOD);
    return has_signed ? net_negate(net, value, negates) : value;
}

static Wires divide(Net *net, Wires a, Wires b, bool is_signed, bool gives_remainder) {
    Wires a_sign = is_signed ? wires_bit(a, 31) : wires_flag(false);
    Wires b_sign = is_signed ? wires_bit(b, 31) : wires_flag(false);
    Wires divisor = negated_if(net, b, b_sign), remainder = wires_constant(0, 32), bits = negated_if(net, a, a_sign);
    for (int i = 0; i < 32; i++) {
        Wires step =
            net_divide_step(net, wires_join(remainder, wires_bit(bits, 31)), divisor, wires_slice(bits, 0, 31));
        remainder = wires_word(step);
        bits = wires_slice(step, 32, 32);
    }
    if (gives_remainder)
        return negated_if(net, remainder, a_sign);
    Wires by_zero = net_equal(net, b, wires_constant(0, 32));
    return negated_if(net, bits,
                      net_logic(net, LOGIC_AND, net_logic(net, LOGIC_XOR, a_sign, b_sign), wires_not(by_zero)));
}

/* An address is a multiple of the size, so a wide load can take the path of the narrowest, and have none of its own. */
static Wires load(Net *net, Wires address, int bytes, bool is_signed) {
    bool has_bytes = net_mixes(net, OPCODE_LD8) || net_mixes(net, OPCODE_LDU8);
    bool has_halves = net_mixes(net, OPCODE_LD16) || net_mixes(net, OPCODE_LDU16);
    Wires word = NET_PART(net, PART_MEMORY, 0, 32, address, wires_any(32), wires_constant(0, 4), wires_flag(true));
    for (int half = 16; half >= (has_bytes ? 8 : has_halves ? 16 : 32); half /= 2) {
        Wires low =
            net_select(net, wires_bit(address, half / 16), wires_slice(word, half, half), wires_slice(word, 0, half));
        word = wires_join(wires_slice(word, half, 32 - half), low);
    }
    return is_signed ? wires_signed(word, 8 * bytes, 32) : wires_slice(word, 0, 8 * bytes);
}

static Wires store(Net *net, Wires address, Wires value, int bytes) {
    Wires data = wires_any(32), by_half = wires_constant(15, 4), by_byte = by_half;
    for (int i = 0; i < 32; i++)
        data.at[i] = value.at[i % (8 * bytes)];
    for (int lane = 0; lane < 4; lane++) {
        if (bytes < 4)
            by_half.at[lane] = lane & 2 ? address.at[1] : wire_not(address.at[1]);
        if (bytes < 2)
            by_byte.at[lane] = lane & 1 ? address.at[0] : wire_not(address.at[0]);
    }
    return NET_PART(net, PART_MEMORY, 0, 32, address, data, net_logic(net, LOGIC_AND, by_half, by_byte),
                    wires_flag(false));
}

static Wires give_to_stream(Net *net, Opcode code, Wires item, int bits) {
    return NET_PART(net, PART_SEND, code, 0, wires_slice(item, 0, bits), wires_flag(true));
}

static Wires take_from_stream(Net *net, Opcode code) {
    return NET_PART(net, PART_RECEIVE, code, 0, wires_flag(true));
}

static Wires circuit_of(Net *net, Opcode code, Wires a, Wires b, Wires c) {
    switch (code) {
#define OP(id, name, inputs, outputs, flags, meaning, circuit)                                                         \
    case OPCODE_##id:                                                                                                  \
        return circuit;
#include "machine/operations.def"
#undef OP
    default:
        g_assert_not_reached();
    }
}

Wires net_operation(Net *net, Opcode code, Wires a, Wires b, Wires c) {
    const Operation *operation = &base_operations[code];
    Wires operands[] = {a, b, c};
    uint32_t values[3] = {0};
    bool is_constant = !(operation->flags & (OP_LOADS | OP_STORES | OP_EFFECT));
    for (int i = 0; i < operation->inputs; i++)
        is_constant = is_constant && wires_are_constant(&operands[i], &values[i]);
    if (is_constant)
        return wires_constant(operation_result(code, values[0], values[1], values[2]), 32);
    return wires_word(circuit_of(net, code, a, b, c));
}
