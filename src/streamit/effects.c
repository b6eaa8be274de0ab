/* effects.c: summarises code, so that the evaluator can tell what stays constant while it runs. */
#include "streamit/effects.h"

typedef struct {
    Effects *effects;
    GHashTable *seen;    /* functions called, and symbols that are listed already or are declared inside */
    GHashTable *written; /* likewise */
    bool in_callee;
    int loops;
} Walk;

static void visit(Walk *walk, const Node *node);

static void note_symbol(const Walk *walk, Symbol *symbol, GHashTable *seen, GPtrArray *list) {
    if (!(walk->in_callee && symbol->function) && g_hash_table_add(seen, symbol))
        g_ptr_array_add(list, symbol);
}

static void visit_type(Walk *walk, const Type *type) {
    for (; type->kind == TYPE_ARRAY; type = type->element)
        visit(walk, type->size);
}

static unsigned own_flags(const Walk *walk, NodeKind kind) {
    switch (kind) {
    case NODE_BREAK:
    case NODE_CONTINUE:
        return walk->loops ? 0 : EFFECT_JUMPS;
    case NODE_RETURN:
        return walk->in_callee ? 0 : EFFECT_JUMPS;
    case NODE_POP:
    case NODE_PEEK:
    case NODE_PUSH:
        return EFFECT_TAPES;
    case NODE_ITER:
        return EFFECT_ITER;
    case NODE_PRINT:
    case NODE_SEND:
        return EFFECT_OUTPUT;
    default:
        return kind >= NODE_ADD ? EFFECT_BUILDS : 0;
    }
}

static void note_call(const Walk *walk, const Node *call) {
    if (g_hash_table_add(walk->seen, call->function))
        g_ptr_array_add(walk->effects->calls, call->function);
    for (guint i = 0; i < call->list->len; i++) {
        const Symbol *parameter = call->function->parameters->pdata[i];
        Symbol *root = node_root(node_item(call, i));
        if (root && parameter->assigned && type_is_aggregate(parameter->type))
            note_symbol(walk, root, walk->written, walk->effects->writes);
    }
}

static void visit(Walk *walk, const Node *node) {
    if (!node)
        return;
    Effects *effects = walk->effects;
    effects->nodes++;
    effects->flags |= own_flags(walk, node->kind);
    if (node->kind == NODE_DECLARE) {
        visit_type(walk, node->symbol->type);
        g_hash_table_add(walk->seen, node->symbol);
        g_hash_table_add(walk->written, node->symbol);
    } else if (node->symbol) {
        note_symbol(walk, node->symbol, walk->seen, effects->uses);
    }
    bool assigns = node->kind == NODE_ASSIGN || node->kind == NODE_STEP;
    Symbol *written = assigns ? node_root(node->a) : node->kind == NODE_RANDOM ? node->symbol : NULL;
    if (written)
        note_symbol(walk, written, walk->written, effects->writes);
    if (node->kind == NODE_CALL)
        note_call(walk, node);
    walk->loops += node->kind == NODE_LOOP;
    visit(walk, node->a);
    visit(walk, node->b);
    visit(walk, node->c);
    visit(walk, node->d);
    for (guint i = 0; node->list && i < node->list->len; i++)
        visit(walk, node_item(node, i));
    walk->loops -= node->kind == NODE_LOOP;
}

const Effects *node_effects(Arena *arena, Node *node) {
    if (node->effects)
        return node->effects;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    Effects effects = {.uses = arena_list(arena), .writes = arena_list(arena), .calls = arena_list(arena)};
    Walk walk = {.effects = &effects, .seen = seen, .written = written};
    visit(&walk, node);
    walk.in_callee = true;
    for (guint i = 0; i < effects.calls->len; i++) {
        const Function *callee = effects.calls->pdata[i];
        EACH_IN(Symbol, parameter, callee->parameters)
            visit_type(&walk, parameter->type);
        visit_type(&walk, callee->result);
        visit(&walk, callee->body);
    }
    return node->effects = CLONE(arena, Effects, &effects);
}
