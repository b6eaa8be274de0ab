/* ssa.c: making nodes and blocks. Pure nodes are simplified and shared as they are made. */
#include "lower/ssa.h"

#include <string.h>

static guint hash_node(gconstpointer key) {
    const SsaNode *node = key;
    guint hash = node->code;
    for (int i = 0; i < node->count; i++)
        hash = hash * 1000003 + (guint)((uintptr_t)node->in[i] >> 4);
    return hash;
}

static gboolean same_node(gconstpointer first, gconstpointer second) {
    const SsaNode *a = first, *b = second;
    return a->code == b->code && a->count == b->count && memcmp(a->in, b->in, a->count * sizeof *a->in) == 0;
}

Ssa *ssa_new(Arena *arena, Lowering *lowering, const Machine *machine) {
    Ssa *ssa = NEW(arena, Ssa);
    *ssa = (Ssa){.arena = arena,
                 .lowering = lowering,
                 .machine = machine,
                 .blocks = arena_list(arena),
                 .parameters = arena_list(arena),
                 .constants = arena_table(arena, NULL, NULL),
                 .known = arena_table(arena, hash_node, same_node)};
    for (int code = 0; code < OPCODE_CUSTOM; code++)
        ssa->latencies[code] = machine_latency(machine, code);
    ssa->at = ssa_block(ssa);
    ssa_parameter(ssa);
    return ssa;
}

SsaNode *ssa_node(Ssa *ssa, SsaKind kind, int count) {
    SsaNode *node = arena_alloc(ssa->arena, sizeof(SsaNode) + count * sizeof(SsaNode *));
    *node = (SsaNode){.kind = kind,
                      .code = OPCODE_CUSTOM,
                      .in = (SsaNode **)(node + 1),
                      .count = count,
                      .bits = ANY_BITS,
                      .line = ssa->line,
                      .number = NONE};
    return node;
}

SsaNode *ssa_append(Ssa *ssa, SsaNode *node) {
    node->block = ssa->at;
    g_ptr_array_add(ssa->at->nodes, node);
    return node;
}

SsaNode *ssa_constant(Ssa *ssa, uint32_t value) {
    SsaNode *node = g_hash_table_lookup(ssa->constants, GUINT_TO_POINTER(value));
    if (!node) {
        node = ssa_node(ssa, SSA_CONSTANT, 0);
        node->value = value;
        node->bits = constant_bits(value);
        g_hash_table_insert(ssa->constants, GUINT_TO_POINTER(value), node);
    }
    return node;
}

SsaNode *ssa_subroutine(Ssa *ssa, const Subroutine *subroutine) {
    SsaNode *node = ssa_node(ssa, SSA_SUBROUTINE, 0);
    node->value = (uint32_t)subroutine->index;
    return node;
}

SsaNode *ssa_parameter(Ssa *ssa) {
    SsaNode *node = ssa_node(ssa, SSA_PARAMETER, 0);
    node->block = ssa->blocks->pdata[0];
    g_ptr_array_add(ssa->parameters, node);
    return node;
}

SsaNode *ssa_phi(Ssa *ssa, SsaBlock *block, int count) {
    SsaNode *phi = ssa_node(ssa, SSA_PHI, count);
    phi->block = block;
    g_ptr_array_add(block->phis, phi);
    return phi;
}

SsaNode *ssa_exactly(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b, SsaNode *c) {
    SsaNode *inputs[] = {a, b, c};
    SsaNode key = {.code = code, .in = inputs, .count = 1 + (b != NULL) + (c != NULL)};
    SsaNode *node = g_hash_table_lookup(ssa->known, &key);
    if (node && (node->block == ssa->at || (ssa->is_ordered && ssa_dominates(node->block, ssa->at))))
        return node;
    node = ssa_node(ssa, code == OPCODE_CUSTOM ? SSA_SELECT : SSA_OPERATE, key.count);
    node->code = code;
    node->operation = code == OPCODE_CUSTOM ? NULL : &base_operations[code];
    node->bits = operation_bits(code, a, b, c);
    memcpy(node->in, inputs, key.count * sizeof *inputs);
    g_hash_table_add(ssa->known, node);
    return ssa_append(ssa, node);
}

SsaNode *ssa_operate(Ssa *ssa, Opcode code, SsaNode *a, SsaNode *b) {
    if (base_operations[code].flags & OP_COMMUTES && is_constant(a) && !is_constant(b))
        return ssa_operate(ssa, code, b, a);
    SsaNode *equal = fold_operation(ssa, code, a, b);
    if (!equal)
        equal = ssa->fits ? expand_operation(ssa, code, a, b) : reshape_operation(ssa, code, a, b);
    return equal ? equal : ssa_exactly(ssa, code, a, b, NULL);
}

SsaNode *ssa_select(Ssa *ssa, SsaNode *condition, SsaNode *if_set, SsaNode *if_clear) {
    if (is_constant(condition) || if_set == if_clear)
        return is_word(condition, 0) ? if_clear : if_set;
    if (is_negation(condition))
        return ssa_select(ssa, condition->in[0], if_clear, if_set);
    SsaNode *equal = ssa->fits ? NULL : reshape_select(ssa, condition, if_set, if_clear);
    return equal ? equal : ssa_exactly(ssa, OPCODE_CUSTOM, condition, if_set, if_clear);
}

SsaNode *ssa_access(Ssa *ssa, Opcode code, SsaNode *address, SsaNode *value, const Reach *reach) {
    SsaNode *node = ssa->fits ? expand_access(ssa, code, address, value, reach) : NULL;
    if (node)
        return node;
    node = ssa_node(ssa, SSA_OPERATE, value ? 2 : 1);
    node->code = code;
    node->operation = &base_operations[code];
    node->bits = operation_bits(code, address, NULL, NULL);
    node->reach = reach;
    node->in[0] = address;
    if (value)
        node->in[1] = value;
    return ssa_append(ssa, node);
}

SsaNode **ssa_results(Ssa *ssa, SsaNode *node, int count) {
    SsaNode **results = NEW_ARRAY(ssa->arena, SsaNode *, count);
    ssa_append(ssa, node)->value = (uint32_t)count;
    for (int i = 0; i < count; i++) {
        results[i] = ssa_append(ssa, ssa_node(ssa, SSA_RESULT, 1));
        results[i]->in[0] = node;
        results[i]->value = (uint32_t)i;
    }
    return results;
}

SsaNode *ssa_call(Ssa *ssa, SsaNode *callee, SsaNode *const *arguments, int count) {
    SsaNode *call = ssa_node(ssa, SSA_CALL, 1 + count);
    call->in[0] = callee;
    for (int i = 0; i < count; i++)
        call->in[1 + i] = arguments[i];
    return call;
}

SsaBlock *ssa_block(Ssa *ssa) {
    SsaBlock *block = NEW(ssa->arena, SsaBlock);
    *block = (SsaBlock){.phis = arena_list(ssa->arena),
                        .nodes = arena_list(ssa->arena),
                        .in = arena_list(ssa->arena),
                        .out = arena_list(ssa->arena),
                        .origin = ssa->at ? ssa->at->origin : NULL};
    g_ptr_array_add(ssa->blocks, block);
    ssa->is_ordered = false;
    return block;
}

SsaEdge *ssa_edge(Ssa *ssa, SsaBlock *from, SsaBlock *to) {
    SsaEdge *edge = NEW(ssa->arena, SsaEdge);
    *edge = (SsaEdge){.from = from, .to = to, .position = (int)to->in->len};
    g_ptr_array_add(from->out, edge);
    g_ptr_array_add(to->in, edge);
    return edge;
}

SsaNode *ssa_end(Ssa *ssa, SsaKind kind, SsaNode *input) {
    SsaNode *end = ssa->at->end = ssa_node(ssa, kind, input != NULL);
    end->block = ssa->at;
    if (input)
        end->in[0] = input;
    return end;
}

void ssa_jump(Ssa *ssa, SsaBlock *to) {
    ssa_end(ssa, SSA_JUMP, NULL);
    ssa_edge(ssa, ssa->at, to);
}

void ssa_branch(Ssa *ssa, SsaNode *condition, SsaBlock *if_set, SsaBlock *if_clear, double probability) {
    ssa_end(ssa, SSA_BRANCH, condition);
    ssa_edge(ssa, ssa->at, if_set)->probability = probability;
    ssa_edge(ssa, ssa->at, if_clear)->probability = probability > 0 ? 1 - probability : 0;
}
