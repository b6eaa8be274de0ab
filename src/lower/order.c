/* order.c: edges, dominators and loops. */
#include "lower/ssa.h"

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

typedef struct {
    SsaBlock *block;
    int edges_left;
} Visit;

/* Numbers the blocks in reverse postorder, and leaves NONE in those that cannot be reached. */
static GPtrArray *reverse_postorder(Ssa *ssa) {
    GPtrArray *order = arena_list(ssa->arena);
    Visit *stack = NEW_ARRAY(ssa->arena, Visit, ssa->blocks->len);
    EACH_IN(SsaBlock, block, ssa->blocks)
        block->index = NONE;
    SsaBlock *entry = ssa->blocks->pdata[0];
    entry->index = 0;
    stack[0] = (Visit){entry, (int)entry->out->len};
    for (int top = 0; top >= 0;) {
        if (stack[top].edges_left == 0) {
            g_ptr_array_add(order, stack[top--].block);
            continue;
        }
        SsaBlock *next = edge_at(stack[top].block->out, --stack[top].edges_left)->to;
        if (next->index == NONE)
            stack[++top] = (Visit){next, (int)next->out->len};
        next->index = 0;
    }
    GPtrArray *reversed = arena_list(ssa->arena);
    for (int i = (int)order->len - 1; i >= 0; i--) {
        ((SsaBlock *)order->pdata[i])->index = (int)reversed->len;
        g_ptr_array_add(reversed, order->pdata[i]);
    }
    return reversed;
}

/* What has the stamp is known to be under `so_far`, so that a block with many ways in climbs each path once. */
static SsaBlock *common_dominator(SsaBlock *so_far, SsaBlock *other, int *stamps, int stamp) {
    while (other != so_far && stamps[other->index] != stamp) {
        SsaBlock **later = other->index > so_far->index ? &other : &so_far;
        stamps[(*later)->index] = stamp;
        *later = (*later)->dominator;
    }
    return so_far;
}

/* By the iteration of Cooper, Harvey and Kennedy. The entry is its own dominator. */
static void find_dominators(Arena *arena, const GPtrArray *blocks) {
    int *stamps = NEW_ARRAY(arena, int, blocks->len), stamp = 0;
    EACH_IN(SsaBlock, block, blocks)
        block->dominator = block->index ? NULL : block;
    for (bool changed = true; changed;) {
        changed = false;
        EACH_IN(SsaBlock, block, blocks) {
            SsaBlock *dominator = block->dominator;
            stamp++;
            EACH_IN(SsaEdge, edge, block->in)
                if (edge->from->dominator)
                    dominator = dominator ? common_dominator(dominator, edge->from, stamps, stamp) : edge->from;
            changed |= dominator != block->dominator;
            block->dominator = dominator;
        }
    }
}

/* Puts the blocks in preorder of the dominator tree. Siblings keep their order, so forward edges stay so. */
static void number_dominator_tree(Ssa *ssa, const GPtrArray *blocks) {
    int count = (int)blocks->len, *sizes = NEW_ARRAY(ssa->arena, int, count);
    for (int i = count - 1; i > 0; i--)
        sizes[((SsaBlock *)blocks->pdata[i])->dominator->index] += ++sizes[i];
    g_ptr_array_set_size(ssa->blocks, count);
    for (int i = 0; i < count; i++) {
        SsaBlock *block = blocks->pdata[i];
        if (i > 0) {
            block->index = block->dominator->last_dominated + 1;
            block->dominator->last_dominated += sizes[i];
        }
        block->last_dominated = block->index;
        block->loop = NULL;
        ssa->blocks->pdata[block->index] = block;
    }
}

static void push_predecessors(GPtrArray *work, const SsaBlock *block, const SsaBlock *header) {
    EACH_IN(SsaEdge, edge, block->in)
        if (ssa_dominates(header, edge->from))
            g_ptr_array_add(work, edge->from);
}

/* Inner loops have been found already. */
static void find_loop(Ssa *ssa, SsaBlock *header, GPtrArray *work) {
    push_predecessors(work, header, header);
    if (work->len == 0)
        return;
    SsaLoop *loop = header->loop = NEW(ssa->arena, SsaLoop);
    *loop = (SsaLoop){.header = header, .blocks = arena_list(ssa->arena)};
    g_ptr_array_add(ssa->loops, loop);
    while (work->len) {
        SsaBlock *block = g_ptr_array_steal_index_fast(work, work->len - 1);
        SsaLoop *inner = block->loop;
        while (inner && inner->parent)
            inner = inner->parent;
        if (inner == loop)
            continue;
        *(inner ? &inner->parent : &block->loop) = loop;
        push_predecessors(work, inner ? inner->header : block, header);
    }
}

static void find_loops(Ssa *ssa) {
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    ssa->loops = arena_list(ssa->arena);
    for (int i = (int)ssa->blocks->len - 1; i >= 0; i--)
        find_loop(ssa, ssa->blocks->pdata[i], work);
    EACH_IN(SsaBlock, block, ssa->blocks) {
        if (block->loop && block->loop->header == block)
            block->loop->depth = block->loop->parent ? block->loop->parent->depth + 1 : 1;
        for (SsaLoop *loop = block->loop; loop; loop = loop->parent)
            g_ptr_array_add(loop->blocks, block);
    }
}

void ssa_order(Ssa *ssa) {
    GPtrArray *reached = reverse_postorder(ssa);
    EACH_IN(SsaBlock, block, ssa->blocks)
        while (block->index == NONE && block->out->len)
            ssa_remove_edge(block->out->pdata[0]);
    find_dominators(ssa->arena, reached);
    number_dominator_tree(ssa, reached);
    find_loops(ssa);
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
