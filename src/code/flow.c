/* flow.c: the ways between blocks, and an order in which each comes before its successors, loops apart. */
#include "code/flow.h"

static Ways ways_out(Arena *arena, CodeBlock *block) {
    int count = 0;
    EACH_IN(Step, step, block->steps)
        count += step->target_count;
    Ways out = {NEW_ARRAY(arena, Way, count), 0};
    for (int position = 0; position < step_count(block); position++)
        for (int slot = 0; slot < step_at(block, position)->target_count; slot++)
            out.ways[out.count++] = (Way){block, step_at(block, position), position, slot};
    return out;
}

static void order_blocks(const Subroutine *subroutine, BlockFlow *flow) {
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_WAY(way, flow->out_of[block->index])
            digraph_add(&flow->graph, block->index, way_target(way)->index);
    DigraphOrder order = digraph_order(&flow->graph);
    flow->rank = order.rank;
    for (int i = 0; i < order.count; i++)
        g_ptr_array_add(flow->order, block_at(subroutine, order.nodes[i]));
}

BlockFlow *block_flow(Arena *arena, const Subroutine *subroutine) {
    guint count = subroutine->blocks->len;
    BlockFlow flow = {NEW_ARRAY(arena, Ways, count), NEW_ARRAY(arena, Ways, count), arena_list(arena), NULL,
                      digraph_new(arena, (int)count)};
    EACH_IN(CodeBlock, block, subroutine->blocks)
        flow.out_of[block->index] = ways_out(arena, block);
    order_blocks(subroutine, &flow);
    EACH_IN(CodeBlock, block, flow.order)
        EACH_WAY(way, flow.out_of[block->index])
            flow.into[way_target(way)->index].count++;
    for (guint i = 0; i < count; i++)
        flow.into[i] = (Ways){NEW_ARRAY(arena, Way, flow.into[i].count), 0};
    EACH_IN(CodeBlock, block, flow.order)
        EACH_WAY(way, flow.out_of[block->index]) {
            Ways *into = &flow.into[way_target(way)->index];
            into->ways[into->count++] = *way;
        }
    return CLONE(arena, BlockFlow, &flow);
}
