/* demand.c: drops masks and extensions whose work no user looks at, and chooses how narrow loads and constants extend.
 *
 * Values change in the bits that nothing uses, so known bits must be found again afterwards. */
#include "lower/ssa.h"

typedef struct {
    uint32_t bits;
    bool wants_sign; /* a user extends it with its sign */
} Demand;

static uint32_t up_to_highest(uint32_t bits) {
    return low_mask(32 - leading_zeros(bits));
}

static uint32_t shifted_demand(const SsaNode *node, uint32_t bits) {
    if (!is_constant(node->in[1]))
        return node->code == OPCODE_SHL ? up_to_highest(bits) : ~low_mask(trailing_zeros(bits));
    int by = (int)(node->in[1]->value & 31);
    if (node->code == OPCODE_SHL)
        return bits >> by;
    return bits << by | (node->code == OPCODE_SHR && leading_zeros(bits) < by ? SIGN_BIT : 0);
}

static Demand extended_demand(Demand demand, int bits) {
    uint32_t mask = low_mask(bits);
    return demand.bits & ~mask ? (Demand){(demand.bits & mask) | 1U << (bits - 1), true} : demand;
}

static Demand input_demand(const SsaNode *node, int position, Demand demand) {
    uint32_t bits = demand.bits;
    if (node->kind == SSA_PHI || (node->kind == SSA_SELECT && position > 0))
        return demand;
    switch (node->code) {
    case OPCODE_AND:
        return (Demand){bits & (position == 0 && is_constant(node->in[1]) ? node->in[1]->value : UINT32_MAX), false};
    case OPCODE_IOR:
    case OPCODE_XOR:
        return demand;
    case OPCODE_ADD:
    case OPCODE_SUB:
    case OPCODE_MUL:
        return (Demand){up_to_highest(bits), false};
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
        return (Demand){position ? 31 : shifted_demand(node, bits), false};
    case OPCODE_ROTL:
    case OPCODE_ROTR:
        return (Demand){position ? 31 : UINT32_MAX, false};
    case OPCODE_SXQW:
    case OPCODE_SXHW:
        return extended_demand(demand, node->code == OPCODE_SXQW ? 8 : 16);
    case OPCODE_ST8:
    case OPCODE_ST16:
        return (Demand){position ? low_mask(8 * operation_bytes(node->operation)) : UINT32_MAX, false};
    default:
        return (Demand){UINT32_MAX, false};
    }
}

static void pass_on(Demand *demands, const SsaNode *node, GPtrArray *work) {
    for (int i = 0; i < node->count; i++) {
        if (!node->in[i]->block)
            continue;
        Demand *demand = &demands[node->in[i]->number], more = input_demand(node, i, demands[node->number]);
        if (more.bits & ~demand->bits || more.wants_sign > demand->wants_sign)
            g_ptr_array_add(work, node->in[i]);
        *demand = (Demand){demand->bits | more.bits, demand->wants_sign || more.wants_sign};
    }
}

static Demand *find_demands(Ssa *ssa) {
    Demand *demands = NEW_ARRAY(ssa->arena, Demand, ssa->node_count);
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    EACH_IN(SsaBlock, block, ssa->blocks) {
        g_ptr_array_extend(work, block->nodes, NULL, NULL);
        g_ptr_array_add(work, block->end);
    }
    while (work->len)
        pass_on(demands, g_ptr_array_steal_index_fast(work, work->len - 1), work);
    return demands;
}

static bool has_no_effect(const SsaNode *node, uint32_t bits) {
    if (node->code == OPCODE_SXQW || node->code == OPCODE_SXHW)
        return bits <= (node->code == OPCODE_SXQW ? UINT8_MAX : UINT16_MAX);
    if (is_by_constant(node, OPCODE_AND))
        return !(bits & ~node->in[1]->value);
    return (is_by_constant(node, OPCODE_IOR) || is_by_constant(node, OPCODE_XOR)) && !(bits & node->in[1]->value);
}

static void narrow_constants(Ssa *ssa, SsaNode *node, Demand demand) {
    bool is_mask = node->code == OPCODE_AND;
    for (int i = 0; i < node->count; i++) {
        Demand wanted = input_demand(node, i, demand);
        if (!is_constant(node->in[i]) || wanted.bits == UINT32_MAX || wanted.bits == 0)
            continue;
        int spare = leading_zeros(wanted.bits);
        uint32_t old = node->in[i]->value, with_zeros = old & (is_mask ? wanted.bits : up_to_highest(wanted.bits));
        uint32_t with_sign = (uint32_t)((int32_t)(old << spare) >> spare);
        bool is_arithmetic = node->code == OPCODE_ADD || node->code == OPCODE_SUB || node->code == OPCODE_MUL;
        if (wanted.wants_sign || (is_arithmetic && spare < 24))
            node->in[i] = WORD(with_sign);
        else if (!is_arithmetic &&
                 (has_short_immediate(ssa->machine, with_zeros) || !has_short_immediate(ssa->machine, old)))
            node->in[i] = WORD(with_zeros);
    }
}

static void extend_load(Ssa *ssa, SsaNode *load, Demand demand) {
    Opcode code = load->code == OPCODE_LDU8 ? OPCODE_LD8 : OPCODE_LD16;
    if (demand.wants_sign && demand.bits <= low_mask(8 * operation_bytes(load->operation)) && ssa->latencies[code]) {
        load->code = code;
        load->operation = &base_operations[code];
    }
}

void ssa_drop_unused_bits(Ssa *ssa) {
    const Demand *demands = find_demands(ssa);
    EACH_IN(SsaBlock, block, ssa->blocks) {
        EACH_IN(SsaNode, phi, block->phis)
            narrow_constants(ssa, phi, demands[phi->number]);
        EACH_IN(SsaNode, node, block->nodes) {
            Demand demand = demands[node->number];
            if (has_no_effect(node, demand.bits))
                node->replacement = node->in[0];
            else if (node->code == OPCODE_LDU8 || node->code == OPCODE_LDU16)
                extend_load(ssa, node, demand);
            else
                narrow_constants(ssa, node, demand);
        }
    }
    ssa_tidy(ssa);
}
