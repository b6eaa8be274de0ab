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

static void order_blocks(Arena *arena, const Subroutine *subroutine, BlockFlow *flow) {
    int count = (int)subroutine->blocks->len, depth = 0, finished = count;
    int *stack = NEW_ARRAY(arena, int, count), *followed = NEW_ARRAY(arena, int, count);
    int *reversed = NEW_ARRAY(arena, int, count);
    for (int i = 1; i < count; i++)
        flow->rank[i] = NONE;
    stack[depth++] = 0;
    while (depth) {
        int top = stack[depth - 1];
        if (followed[top] == flow->out_of[top].count) {
            reversed[--finished] = stack[--depth];
            continue;
        }
        int next = way_target(&flow->out_of[top].ways[followed[top]++])->index;
        if (flow->rank[next] == NONE) {
            flow->rank[next] = 0;
            stack[depth++] = next;
        }
    }
    for (int i = finished; i < count; i++) {
        flow->rank[reversed[i]] = i - finished;
        g_ptr_array_add(flow->order, block_at(subroutine, reversed[i]));
    }
}

BlockFlow *block_flow(Arena *arena, const Subroutine *subroutine) {
    guint count = subroutine->blocks->len;
    BlockFlow flow = {NEW_ARRAY(arena, Ways, count), NEW_ARRAY(arena, Ways, count), arena_list(arena),
                      NEW_ARRAY(arena, int, count)};
    EACH_IN(CodeBlock, block, subroutine->blocks)
        flow.out_of[block->index] = ways_out(arena, block);
    order_blocks(arena, subroutine, &flow);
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
