/* fit.c: chooses the machine's operations: the richer ones that it has, and expansions of those that it lacks. */
#include "lower/ssa.h"

static bool is_only_use(const Ssa *ssa, const SsaNode *node) {
    return node->uses == 1 && node->block == ssa->at;
}

static SsaNode *fused_sum(Ssa *ssa, SsaNode *term, SsaNode *rest) {
    if (is_by_constant(term, OPCODE_SHL) && term->block == ssa->at) {
        uint32_t by = term->in[1]->value;
        if ((by == 1 && HAS(SHL1ADD)) || (by == 2 && HAS(SHL2ADD)))
            return ssa_exactly(ssa, by == 1 ? OPCODE_SHL1ADD : OPCODE_SHL2ADD, term->in[0], rest, NULL);
    }
    /* A sum of products waits for each in turn, so a slow multiply-add is worse than its parts. */
    if (term->code == OPCODE_MUL && is_only_use(ssa, term) && HAS(MAC) &&
        ssa->latencies[OPCODE_MAC] <= ssa->latencies[OPCODE_ADD] + 2)
        return ssa_exactly(ssa, OPCODE_MAC, rest, term->in[0], term->in[1]);
    return NULL;
}

static SsaNode *choose(Ssa *ssa, SsaNode *node) {
    if (node->code == OPCODE_SUB && is_word(node->in[0], 0) && HAS(NEG))
        return ssa_exactly(ssa, OPCODE_NEG, node->in[1], NULL, NULL);
    if (node->code != OPCODE_ADD)
        return NULL;
    SsaNode *fused = fused_sum(ssa, node->in[1], node->in[0]);
    return fused ? fused : fused_sum(ssa, node->in[0], node->in[1]);
}

void ssa_fit_machine(Ssa *ssa) {
    ssa->fits = true;
    ssa_find_bits(ssa);
    ssa_rebuild(ssa, choose);
}
