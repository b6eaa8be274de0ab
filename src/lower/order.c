/* order.c: edges, dominators and loops. */
#include "lower/ssa.h"

#include "base/digraph.h"

void ssa_remove_edge(SsaEdge *edge) {
    SsaBlock *to = edge->to;
    EACH_IN(SsaNode, phi, to->phis)
        phi->in[edge->position] = phi->in[--phi->count];
    edge_at(to->in, (int)to->in->len - 1)->position = edge->position;
    g_ptr_array_remove_index_fast(to->in, edge->position);
    g_ptr_array_remove(edge->from->out, edge);
}

SsaBlock *ssa_split_edge(Ssa *ssa, SsaEdge *edge) {
    SsaBlock *middle = ssa->at = ssa_block(ssa);
    SsaEdge *onward = CLONE(ssa->arena, SsaEdge, edge);
    ssa->line = edge->from->end->line;
    ssa_end(ssa, SSA_JUMP, NULL);
    onward->from = middle;
    onward->to->in->pdata[edge->position] = onward;
    g_ptr_array_add(middle->out, onward);
    edge->to = middle;
    edge->position = 0;
    g_ptr_array_add(middle->in, edge);
    return middle;
}

/* Successors go last first, so that the first comes first in the order. */
static Dominance dominance_of(Ssa *ssa) {
    Digraph graph = digraph_new(ssa->arena, (int)ssa->blocks->len);
    for (int i = 0; i < graph.count; i++)
        ((SsaBlock *)ssa->blocks->pdata[i])->index = i;
    EACH_IN(SsaBlock, block, ssa->blocks)
        for (int i = (int)block->out->len; i-- > 0;)
            digraph_add(&graph, block->index, edge_at(block->out, i)->to->index);
    return digraph_dominance(&graph);
}

/* Outer headers come first, so a loop's parent is there before it. */
static void add_to_loops(Ssa *ssa, SsaBlock *block, const SsaBlock *header, const SsaBlock *outer) {
    if (header == block) {
        SsaLoop *parent = outer ? outer->loop : NULL;
        SsaLoop loop = {.header = block,
                        .parent = parent,
                        .depth = parent ? parent->depth + 1 : 1,
                        .blocks = arena_list(ssa->arena)};
        g_ptr_array_insert(ssa->loops, 0, block->loop = CLONE(ssa->arena, SsaLoop, &loop));
    }
    block->loop = header ? header->loop : NULL;
    for (SsaLoop *loop = block->loop; loop; loop = loop->parent)
        g_ptr_array_add(loop->blocks, block);
}

/* Puts the blocks in preorder of the dominator tree, and drops those that cannot be reached. */
void ssa_order(Ssa *ssa) {
    Dominance found = dominance_of(ssa);
    int count = (int)ssa->blocks->len, *before = NEW_ARRAY(ssa->arena, int, count);
    SsaBlock **blocks = arena_copy(ssa->arena, ssa->blocks->pdata, count * sizeof(SsaBlock *));
    for (int i = 0; i < count; i++) {
        SsaBlock *block = blocks[i];
        block->index = found.first[i];
        while (block->index == NO_VERTEX && block->out->len)
            ssa_remove_edge(block->out->pdata[0]);
        if (block->index == NO_VERTEX)
            continue;
        block->last_dominated = found.last[i];
        block->dominator = blocks[found.dominator[i]];
        ssa->blocks->pdata[block->index] = block;
        before[block->index] = i;
    }
    g_ptr_array_set_size(ssa->blocks, found.order.count);
    ssa->loops = arena_list(ssa->arena);
    EACH_IN(SsaBlock, block, ssa->blocks) {
        int header = found.loop[before[block->index]], outer = found.outer_loop[before[block->index]];
        add_to_loops(ssa, block, header == NO_VERTEX ? NULL : blocks[header],
                     outer == NO_VERTEX ? NULL : blocks[outer]);
    }
    ssa->is_ordered = true;
}

bool ssa_loop_holds(const SsaLoop *loop, const SsaBlock *block) {
    const SsaLoop *inner = block ? block->loop : NULL;
    while (inner && inner->depth > loop->depth)
        inner = inner->parent;
    return inner == loop;
}

SsaEdge *ssa_loop_entry(const SsaLoop *loop) {
    SsaEdge *entry = NULL;
    EACH_IN(SsaEdge, edge, loop->header->in) {
        if (ssa_loop_holds(loop, edge->from))
            continue;
        if (entry)
            return NULL;
        entry = edge;
    }
    return entry;
}
