/* hoist.c: moves out of loops what does not change in them.
 *
 * LLVM has done so already, so what is left comes from addresses and expansions. Each value that is moved holds a
 * register for the whole loop, so there is a budget, unless the value takes the place of its input. */
#include "lower/lowering.h"

static bool is_invariant(const SsaLoop *loop, const SsaNode *node) {
    for (int i = 0; i < node->count; i++)
        if (ssa_loop_holds(loop, node->in[i]->block))
            return false;
    return is_pure(node);
}

static bool frees_register(const SsaNode *node) {
    for (int i = 0; i < node->count; i++)
        if (node->in[i]->block && node->in[i]->uses == 1)
            return true;
    return false;
}

/* The side of a sum that does not change in the loop, if just one does not; else NONE. */
static int steady_side(const SsaLoop *loop, const SsaNode *node) {
    if (node->code != OPCODE_ADD)
        return NONE;
    bool first = !ssa_loop_holds(loop, node->in[0]->block), second = !ssa_loop_holds(loop, node->in[1]->block);
    return first == second ? NONE : second;
}

/* Makes (x + a) + b into x + (a + b), where only x changes, so that the inner sum can go. */
static void regroup_sum(const SsaLoop *loop, SsaNode *outer) {
    int outer_side = steady_side(loop, outer);
    SsaNode *inner = outer_side == NONE ? NULL : outer->in[!outer_side];
    int inner_side = inner && inner->uses == 1 && inner->block->loop == loop ? steady_side(loop, inner) : NONE;
    if (inner_side == NONE || (is_constant(inner->in[inner_side]) && is_constant(outer->in[outer_side])))
        return;
    SsaNode *moving = inner->in[!inner_side];
    inner->in[!inner_side] = outer->in[outer_side];
    inner->bits = ANY_BITS;
    outer->in[0] = moving;
    outer->in[1] = inner;
}

static void hoist_from(Ssa *ssa, const SsaLoop *loop, SsaBlock *before) {
    int budget = general_registers(ssa->machine) / 2 - (int)loop->header->phis->len;
    EACH_IN(SsaBlock, block, loop->blocks)
        EACH_IN(SsaNode, node, block->nodes)
            if (block->loop == loop)
                regroup_sum(loop, node);
    EACH_IN(SsaBlock, block, loop->blocks) {
        int kept = 0;
        EACH_IN(SsaNode, node, block->nodes) {
            /* Guard registers are too few to keep a test in, and to move it to one costs as much as to make it. */
            bool is_test = node->operation && node->operation->flags & OP_TESTS;
            if (block->loop == loop && is_invariant(loop, node) &&
                (frees_register(node) || (!is_test && budget-- > 0))) {
                node->block = before;
                g_ptr_array_add(before->nodes, node);
            } else {
                block->nodes->pdata[kept++] = node;
            }
        }
        g_ptr_array_set_size(block->nodes, kept);
    }
}

void ssa_add_preheaders(Ssa *ssa) {
    EACH_IN(SsaLoop, loop, ssa->loops) {
        SsaEdge *entry = ssa_loop_entry(loop);
        if (entry && entry->from->out->len > 1)
            ssa_split_edge(ssa, entry);
    }
    ssa_order(ssa);
    ssa_tidy(ssa);
}

void ssa_hoist(Ssa *ssa) {
    ssa_add_preheaders(ssa);
    EACH_IN(SsaLoop, loop, ssa->loops) {
        SsaEdge *entry = ssa_loop_entry(loop);
        if (entry)
            hoist_from(ssa, loop, entry->from);
    }
    ssa_tidy(ssa);
}
