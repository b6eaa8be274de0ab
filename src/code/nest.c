/* nest.c: the natural loops of a subroutine, and how they nest. */
#include "code/flow.h"

CodeLoop **loops_of_flow(Arena *arena, const Subroutine *subroutine, const BlockFlow *flow) {
    CodeLoop **innermost = NEW_ARRAY(arena, CodeLoop *, subroutine->blocks->len);
    Digraph graph = {arena, flow->graph.count, flow->graph.edges};
    Dominance found = digraph_dominance(&graph);
    EACH_IN(CodeBlock, block, flow->order) {
        int header = found.loop[block->index], outer = found.outer_loop[block->index];
        if (header == block->index)
            innermost[header] = CLONE(
                arena, CodeLoop, (&(CodeLoop){block, outer == NO_VERTEX ? NULL : innermost[outer], arena_list(arena)}));
        innermost[block->index] = header == NO_VERTEX ? NULL : innermost[header];
        for (CodeLoop *loop = innermost[block->index]; loop; loop = loop->parent)
            g_ptr_array_add(loop->blocks, block);
    }
    return innermost;
}

CodeLoop **innermost_loops(Arena *arena, const Subroutine *subroutine) {
    return loops_of_flow(arena, subroutine, block_flow(arena, subroutine));
}

bool code_loop_holds(CodeLoop *const *innermost, const CodeLoop *loop, const CodeBlock *block) {
    const CodeLoop *around = innermost[block->index];
    while (around && around != loop)
        around = around->parent;
    return around == loop;
}
