/* layout.c: orders blocks so that the busiest jumps lead to the next block, where they cost nothing.
 *
 * Blocks are joined into chains along those jumps, busiest first, after Pettis and Hansen. */
#include "code/shaper.h"

typedef struct {
    CodeBlock *from, *to;
    double weight;
} Link;

static void find_links(GArray *links, const BlockFlow *flow, CodeBlock *block) {
    const Step *branch = final_branch(block);
    double reached = 1;
    EACH_WAY(way, flow->out_of[block->index]) {
        Link link = {block, way_target(way), block->frequency * way_share(way, &reached)};
        bool can_fall = way->step == last_step(block) ? way->step->kind != STEP_SWITCH : way->step == branch;
        if (can_fall && link.to != block)
            g_array_append_val(links, link);
    }
}

static int busier_first(const void *first, const void *second) {
    const Link *a = first, *b = second;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

/* By block index: the block that follows it in its chain, or NULL. */
static CodeBlock **make_chains(Arena *arena, const Subroutine *subroutine, bool *follows) {
    const BlockFlow *flow = block_flow(arena, subroutine);
    GArray *links = arena_array(arena, sizeof(Link));
    CodeBlock **next = NEW_ARRAY(arena, CodeBlock *, subroutine->blocks->len);
    int *other_end = NEW_ARRAY(arena, int, subroutine->blocks->len);
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        other_end[block->index] = block->index;
        find_links(links, flow, block);
    }
    g_array_sort(links, busier_first);
    for (guint i = 0; i < links->len; i++) {
        Link link = g_array_index(links, Link, i);
        int head = other_end[link.from->index], tail = other_end[link.to->index];
        if (next[link.from->index] || follows[link.to->index] || head == link.to->index)
            continue;
        next[link.from->index] = link.to;
        follows[link.to->index] = true;
        other_end[head] = tail;
        other_end[tail] = head;
    }
    return next;
}

/* The last jump should be the one to the next block, or failing that the less likely. */
static void orient(CodeBlock *block, const CodeBlock *next) {
    const Step *branch = final_branch(block);
    if (!branch || branch->targets[0] == block || last_step(block)->targets[0] == next)
        return;
    if (branch->targets[0] == next || branch->probability < 0.5)
        swap_final_jumps(block);
}

void shape_layout(Shaper *shaper) {
    GPtrArray *blocks = shaper->subroutine->blocks, *order = arena_list(shaper->scratch);
    bool *follows = NEW_ARRAY(shaper->scratch, bool, blocks->len);
    CodeBlock **next = make_chains(shaper->scratch, shaper->subroutine, follows);
    EACH_IN(CodeBlock, head, blocks)
        for (CodeBlock *block = head; block && !follows[head->index]; block = next[block->index])
            g_ptr_array_add(order, block);
    for (guint i = 0; i < order->len; i++) {
        CodeBlock *block = blocks->pdata[i] = order->pdata[i];
        block->index = (int)i;
        orient(block, i + 1 < order->len ? order->pdata[i + 1] : NULL);
    }
}
