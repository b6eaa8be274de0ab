/* ast.c: making syntax trees, and naming their types. */
#include "streamit/ast.h"

Node *node_new(Arena *arena, NodeKind kind, Loc loc) {
    return CLONE(arena, Node, &((Node){.kind = kind, .loc = loc, .type = type_basic(TYPE_VOID)}));
}

Node *node_item(const Node *node, guint index) {
    return g_ptr_array_index(node->list, index);
}

Symbol *node_root(const Node *node) {
    while (node->kind == NODE_INDEX || node->kind == NODE_FIELD)
        node = node->a;
    return node->kind == NODE_NAME ? node->symbol : NULL;
}

const Type *type_basic(TypeKind kind) {
    static const Type types[] = {
        {.kind = TYPE_ERROR, .name = "?"},         {.kind = TYPE_VOID, .name = "void"},
        {.kind = TYPE_BOOLEAN, .name = "boolean"}, {.kind = TYPE_BIT, .name = "bit"},
        {.kind = TYPE_INT, .name = "int"},         {.kind = TYPE_FLOAT, .name = "float"},
        {.kind = TYPE_DOUBLE, .name = "double"},   {.kind = TYPE_COMPLEX, .name = "complex"},
        {.kind = TYPE_STRING, .name = "string"},
    };
    g_assert(kind < G_N_ELEMENTS(types));
    return &types[kind];
}

Type *type_new(Arena *arena, TypeKind kind, Loc loc) {
    return CLONE(arena, Type, &((Type){.kind = kind, .loc = loc}));
}

const char *type_name(Arena *arena, const Type *type) {
    if (type->kind == TYPE_ARRAY)
        return arena_printf(arena, "%s[]", type_name(arena, type->element));
    if (type->kind == TYPE_PORTAL)
        return arena_printf(arena, "portal<%s>", type->name);
    return type->kind == TYPE_STRUCT ? type->name : type_basic(type->kind)->name;
}

const char *stream_kind_name(StreamKind kind) {
    return kind == STREAM_PIPELINE    ? "pipeline"
           : kind == STREAM_SPLITJOIN ? "splitjoin"
           : kind == STREAM_FEEDBACK  ? "feedbackloop"
                                      : "filter";
}
