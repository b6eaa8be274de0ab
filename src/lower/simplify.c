/* simplify.c: makes every node again with what is now known, merges blocks, and removes what is dead. */
#include "lower/ssa.h"

static SsaNode *resolved(SsaNode *node) {
    while (node->replacement)
        node = node->replacement;
    return node;
}

static void resolve_inputs(SsaNode *node) {
    for (int i = 0; i < node->count; i++)
        node->in[i] = resolved(node->in[i]);
}

static bool has_effect(const SsaNode *node) {
    if (node->kind == SSA_CALL)
        return !node->is_pure_call;
    return node->kind == SSA_OPERATE &&
           (node->operation->flags & (OP_STORES | OP_EFFECT) || (node->reach && node->reach->is_volatile));
}

static void count_uses(SsaNode *root, GPtrArray *work) {
    g_ptr_array_add(work, root);
    while (work->len) {
        SsaNode *node = g_ptr_array_steal_index_fast(work, work->len - 1);
        resolve_inputs(node);
        for (int i = 0; i < node->count; i++)
            if (node->in[i]->uses++ == 0 && !has_effect(node->in[i]))
                g_ptr_array_add(work, node->in[i]);
    }
}

static void keep_live(Ssa *ssa, GPtrArray *nodes) {
    int kept = 0;
    EACH_IN(SsaNode, node, nodes)
        if (node->uses || has_effect(node)) {
            nodes->pdata[kept++] = node;
            node->number = ssa->node_count++;
        }
    g_ptr_array_set_size(nodes, kept);
}

static void clear_uses(const GPtrArray *nodes) {
    EACH_IN(SsaNode, node, nodes)
        node->uses = 0;
}

void ssa_count_uses(Ssa *ssa) {
    g_autoptr(GPtrArray) work = g_ptr_array_new();
    clear_uses(ssa->parameters);
    EACH_IN(SsaBlock, block, ssa->blocks) {
        clear_uses(block->phis);
        clear_uses(block->nodes);
    }
    EACH_IN(SsaBlock, block, ssa->blocks) {
        EACH_IN(SsaNode, node, block->nodes)
            if (has_effect(node))
                count_uses(node, work);
        count_uses(block->end, work);
    }
}

void ssa_tidy(Ssa *ssa) {
    g_hash_table_remove_all(ssa->known);
    ssa_count_uses(ssa);
    ssa->node_count = 0;
    EACH_IN(SsaNode, parameter, ssa->parameters)
        parameter->number = ssa->node_count++;
    EACH_IN(SsaBlock, block, ssa->blocks) {
        keep_live(ssa, block->phis);
        keep_live(ssa, block->nodes);
        block->end->number = ssa->node_count++;
    }
}

/* The one value that a phi can have, if there is one. */
static SsaNode *sole_value(Ssa *ssa, SsaNode *phi) {
    if ((phi->bits.zeros | phi->bits.ones) == UINT32_MAX)
        return WORD(phi->bits.ones);
    SsaNode *value = NULL;
    for (int i = 0; i < phi->count; i++) {
        SsaNode *input = resolved(phi->in[i]);
        if (input != phi && value && input != value)
            return NULL;
        value = input == phi ? value : input;
    }
    return value;
}

static SsaNode *made_again(Ssa *ssa, SsaNode *node) {
    SsaNode *second = node->count > 1 ? node->in[1] : NULL;
    if (node->kind == SSA_SELECT)
        return ssa_select(ssa, node->in[0], second, node->in[2]);
    if (node->reach)
        return ssa_access(ssa, node->code, node->in[0], second, node->reach);
    if (!is_pure(node))
        return ssa_append(ssa, node);
    if (node->count > 2)
        return ssa_exactly(ssa, node->code, node->in[0], second, node->in[2]);
    return ssa_operate(ssa, node->code, node->in[0], second);
}

static void simplify_branch(SsaBlock *block) {
    SsaNode *branch = block->end;
    for (; is_negation(branch->in[0]); branch->in[0] = branch->in[0]->in[0])
        g_ptr_array_add(block->out, g_ptr_array_steal_index(block->out, 0));
    if (is_constant(branch->in[0])) {
        ssa_remove_edge(block->out->pdata[branch->in[0]->value != 0]);
        branch->kind = SSA_JUMP;
        branch->count = 0;
    }
}

static void rebuild_block(Ssa *ssa, SsaBlock *block, SsaNode *(*remake)(Ssa *ssa, SsaNode *node)) {
    EACH_IN(SsaNode, phi, block->phis)
        phi->replacement = sole_value(ssa, phi);
    GPtrArray *nodes = block->nodes;
    block->nodes = arena_list(ssa->arena);
    ssa->at = block;
    EACH_IN(SsaNode, node, nodes) {
        ssa->line = node->line;
        resolve_inputs(node);
        SsaNode *equal = remake ? remake(ssa, node) : NULL;
        equal = equal ? equal : made_again(ssa, node);
        if (equal != node) {
            node->replacement = equal;
            equal->uses += is_constant(equal) ? 0 : node->uses;
        }
    }
    resolve_inputs(block->end);
}

/* Takes in the block that it jumps to, if nothing else leads there. */
static bool absorb_successor(SsaBlock *block) {
    SsaBlock *next = block->out->len == 1 && block->end->kind == SSA_JUMP ? edge_at(block->out, 0)->to : NULL;
    if (!next || next->in->len > 1)
        return false;
    EACH_IN(SsaNode, phi, next->phis)
        phi->replacement = phi->replacement ? phi->replacement : phi->in[0];
    EACH_IN(SsaNode, node, next->nodes) {
        node->block = block;
        g_ptr_array_add(block->nodes, node);
    }
    block->end = next->end;
    block->end->block = block;
    g_ptr_array_set_size(block->out, 0);
    EACH_IN(SsaEdge, edge, next->out) {
        edge->from = block;
        g_ptr_array_add(block->out, edge);
    }
    g_ptr_array_set_size(next->out, 0);
    return true;
}

void ssa_rebuild(Ssa *ssa, SsaNode *(*remake)(Ssa *ssa, SsaNode *node)) {
    EACH_IN(SsaBlock, block, ssa->blocks)
        rebuild_block(ssa, block, remake);
    EACH_IN(SsaBlock, block, ssa->blocks)
        if (block->end->kind == SSA_BRANCH)
            simplify_branch(block);
    ssa_order(ssa);
    EACH_IN(SsaBlock, block, ssa->blocks)
        while (absorb_successor(block))
            continue;
    ssa_order(ssa);
    ssa_tidy(ssa);
}

void ssa_simplify(Ssa *ssa) {
    ssa_find_bits(ssa);
    ssa_rebuild(ssa, NULL);
}
