/* unit_floats.c: joins the steps in rtl/weir_float_*.v into IEEE operations. All that round end in the same four. */
#include "rtl/unit_net.h"

enum { QUOTIENT_BITS = 26, ROOT_BITS = 25 };

/* `significand` stands at the top of 48 bits. `head` is a part that tells of infinities and NaNs, or has no bits. */
static Wires rounded(Net *net, Wires significand, Wires room, Wires sign, Wires head) {
    Wires specials = head.width ? wires_join(net_output(net, head, "is_nan"), net_output(net, head, "is_infinite"))
                                : wires_constant(0, 2);
    Wires raw = NET_PART(net, PART_FLOAT_UNROUNDED, 0, 0, wires_slice(significand, significand.width - 48, 48),
                         wires_slice(room, 0, 10), wires_join(specials, sign));
    Wires bits = net_output(net, raw, "significand"), flags = net_output(net, raw, "flags");
    Wires count = NET_PART(net, PART_FLOAT_ZEROS, 0, 0, bits);
    Wires limit = NET_PART(net, PART_FLOAT_LIMIT, 0, 0, net_output(net, count, "zeros"),
                           net_output(net, count, "is_zero"), net_output(net, raw, "room"));
    Wires scale = NET_PART(net, PART_FLOAT_SCALE, 0, 0, bits, net_output(net, limit, "shift"));
    return NET_PART(net, PART_FLOAT_ROUND, 0, 0, net_output(net, scale, "scaled"), net_output(net, scale, "lost"),
                    net_output(net, limit, "exponent"), net_output(net, limit, "overflows"), wires_bit(flags, 0),
                    wires_bit(flags, 1), wires_bit(flags, 2));
}

Wires net_float_sum(Net *net, Wires a, Wires b, bool subtracts) {
    b.at[31] = subtracts ? wire_not(b.at[31]) : b.at[31];
    Wires order = NET_PART(net, PART_FLOAT_ORDER, 0, 0, a, b);
    Wires carry = net_output(net, order, "subtracts");
    Wires aligned = NET_PART(net, PART_FLOAT_ALIGN, 0, 0, net_output(net, order, "smaller"),
                             net_output(net, order, "distance"), carry);
    Wires sum = net_add(net, wires_slice(net_output(net, order, "larger"), -3, 28), aligned, carry);
    return rounded(net, sum, net_output(net, order, "exponent"), net_output(net, order, "sign"), order);
}

Wires net_float_product(Net *net, Wires a, Wires b) {
    Wires factors = NET_PART(net, PART_FLOAT_FACTORS, 0, 0, a, b);
    Wires product = net_product(net, net_output(net, factors, "a_significand"),
                                net_output(net, factors, "b_significand"), false, 48);
    return rounded(net, product, net_output(net, factors, "room"), net_output(net, factors, "sign"), factors);
}

static Wires normalised(Net *net, Wires a) {
    return NET_PART(net, PART_FLOAT_NORMALISE, 0, 0, wires_slice(a, 0, 31));
}

/* The bits of a quotient or a root, and after them one that says whether there are more. */
static Wires with_rest(Net *net, Wires bits, Wires remainder) {
    return wires_join(bits, wires_not(net_equal(net, remainder, wires_constant(0, remainder.width))));
}

Wires net_float_quotient(Net *net, Wires a, Wires b) {
    Wires above = normalised(net, a), below = normalised(net, b);
    Wires head =
        NET_PART(net, PART_FLOAT_QUOTIENT, 0, 0, net_output(net, above, "exponent"), net_output(net, above, "kind"),
                 net_output(net, below, "exponent"), net_output(net, below, "kind"));
    Wires divisor = net_output(net, below, "significand"), partial = net_output(net, above, "significand");
    Wires quotient = wires_any(QUOTIENT_BITS);
    for (int i = 0; i < QUOTIENT_BITS; i++) {
        Wires step = net_divide_step(net, partial, divisor, wires_slice(quotient, 0, QUOTIENT_BITS - 1));
        partial = wires_slice(step, -1, divisor.width + 1);
        quotient = wires_slice(step, divisor.width, QUOTIENT_BITS);
    }
    return rounded(net, with_rest(net, quotient, wires_slice(partial, 1, divisor.width)), net_output(net, head, "room"),
                   net_logic(net, LOGIC_XOR, wires_bit(a, 31), wires_bit(b, 31)), head);
}

Wires net_float_root(Net *net, Wires a) {
    Wires operand = normalised(net, a);
    Wires head = NET_PART(net, PART_FLOAT_ROOT, 0, 0, net_output(net, operand, "significand"),
                          net_output(net, operand, "exponent"), net_output(net, operand, "kind"), wires_bit(a, 31));
    Wires radicand = net_output(net, head, "radicand");
    Wires root = wires_constant(0, ROOT_BITS), remainder = wires_constant(0, ROOT_BITS + 1);
    int rest = radicand.width - 2;
    for (int i = 0; i < ROOT_BITS; i++) {
        Wires so_far = wires_slice(root, 0, ROOT_BITS - 1);
        Wires step = net_divide_step(net, wires_join(remainder, wires_slice(radicand, rest, 2)),
                                     wires_join(so_far, wires_constant(1, 2)),
                                     wires_join(wires_slice(radicand, 0, rest), so_far));
        remainder = wires_slice(step, 0, remainder.width);
        root = wires_slice(step, remainder.width, ROOT_BITS);
        radicand = wires_join(wires_slice(step, remainder.width + ROOT_BITS, rest), wires_constant(0, 2));
    }
    return rounded(net, with_rest(net, wires_slice(root, -1, QUOTIENT_BITS), remainder), net_output(net, head, "room"),
                   wires_bit(a, 31), head);
}

Wires net_float_test(Net *net, Wires a, Wires b, bool if_greater, bool if_equal) {
    return NET_PART(net, PART_FLOAT_COMPARE, 0, 0, a, b, wires_flag(if_greater), wires_flag(if_equal));
}

Wires net_float_of(Net *net, Wires word, bool is_signed) {
    Wires sign = is_signed ? wires_bit(word, 31) : wires_flag(false);
    Wires magnitude = net_mixes(net, OPCODE_CIF) ? net_negate(net, word, sign) : word;
    return rounded(net, magnitude, wires_constant(127 + 31 - 1, 10), sign, wires_any(0));
}

Wires net_float_to_word(Net *net, Wires a, bool is_signed) {
    Wires whole = NET_PART(net, PART_FLOAT_TRUNCATE, 0, 0, a, wires_flag(is_signed));
    Wires magnitude = net_output(net, whole, "magnitude");
    return net_mixes(net, OPCODE_CFI) ? net_negate(net, magnitude, net_output(net, whole, "negates")) : magnitude;
}
