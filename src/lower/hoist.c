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

static void hoist_from(Ssa *ssa, const SsaLoop *loop, SsaBlock *before) {
    int budget = general_registers(ssa->machine) / 2 - (int)loop->header->phis->len;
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

/* Gives each loop with one way in a block that leads only there. */
static void add_preheaders(Ssa *ssa) {
    EACH_IN(SsaLoop, loop, ssa->loops) {
        SsaEdge *entry = ssa_loop_entry(loop);
        if (entry && entry->from->out->len > 1)
            ssa_split_edge(ssa, entry);
    }
    ssa_order(ssa);
    ssa_tidy(ssa);
}

void ssa_hoist(Ssa *ssa) {
    add_preheaders(ssa);
    EACH_IN(SsaLoop, loop, ssa->loops) {
        SsaEdge *entry = ssa_loop_entry(loop);
        if (entry)
            hoist_from(ssa, loop, entry->from);
    }
    ssa_tidy(ssa);
}
