/* nest.c: the natural loops of a subroutine, and how they nest. */
#include "code/flow.h"

static int common_dominator(const int *dominator, int a, int b) {
    while (a != b)
        if (a > b)
            a = dominator[a];
        else
            b = dominator[b];
    return a;
}

/* Immediate dominators, with blocks known by their ranks. */
static int *find_dominators(Arena *arena, const BlockFlow *flow) {
    int count = (int)flow->order->len, *dominator = NEW_ARRAY(arena, int, count);
    for (int i = 1; i < count; i++)
        dominator[i] = NONE;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = 1; i < count; i++) {
            int best = NONE;
            Ways into = flow->into[((CodeBlock *)flow->order->pdata[i])->index];
            /* Latest first, so that a long chain of ways in is climbed only once. */
            for (int way = into.count; way-- > 0;) {
                int from = flow->rank[into.ways[way].from->index];
                if (dominator[from] != NONE)
                    best = best == NONE ? from : common_dominator(dominator, best, from);
            }
            changed |= best != dominator[i];
            dominator[i] = best;
        }
    }
    return dominator;
}

static bool dominates(const int *dominator, int above, int below) {
    while (below > above)
        below = dominator[below];
    return below == above;
}

/* Walks back from the blocks in `work` to the header. Inner loops are already known, and are crossed in one stride. */
static void gather(const BlockFlow *flow, CodeLoop **innermost, CodeLoop *loop, GPtrArray *work) {
    innermost[loop->header->index] = loop;
    while (work->len) {
        CodeBlock *block = g_ptr_array_steal_index(work, work->len - 1);
        CodeLoop *inner = innermost[block->index];
        while (inner && inner->parent)
            inner = inner->parent;
        if (inner == loop)
            continue;
        if (inner) {
            inner->parent = loop;
            block = inner->header;
        } else {
            innermost[block->index] = loop;
        }
        EACH_WAY(way, flow->into[block->index])
            g_ptr_array_add(work, way->from);
    }
}

CodeLoop **loops_of_flow(Arena *arena, const Subroutine *subroutine, const BlockFlow *flow) {
    CodeLoop **innermost = NEW_ARRAY(arena, CodeLoop *, subroutine->blocks->len);
    const int *dominator = find_dominators(arena, flow);
    GPtrArray *work = arena_list(arena);
    for (int rank = (int)flow->order->len; rank-- > 0;) {
        CodeBlock *header = flow->order->pdata[rank];
        EACH_WAY(way, flow->into[header->index])
            if (dominates(dominator, rank, flow->rank[way->from->index]))
                g_ptr_array_add(work, way->from);
        if (work->len)
            gather(flow, innermost, CLONE(arena, CodeLoop, (&(CodeLoop){header, NULL, arena_list(arena)})), work);
    }
    EACH_IN(CodeBlock, block, flow->order)
        for (CodeLoop *loop = innermost[block->index]; loop; loop = loop->parent)
            g_ptr_array_add(loop->blocks, block);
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
