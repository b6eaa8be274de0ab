/* check_reference.c: a function takes arrays and structs by reference, so what it assigns, its callers assign too. */
#include "streamit/checker.h"

typedef struct Reference Reference;
struct Reference {
    const Node *call, *argument;
    const Symbol *parameter;
    const char *obstacle; /* why the function may not assign the argument, or NULL */
    Reference *sibling;   /* another for the same parameter */
};

static const char *obstacle_to(const Checker *checker, const Node *argument) {
    while (argument->kind == NODE_INDEX || argument->kind == NODE_FIELD)
        argument = argument->a;
    if (argument->kind == NODE_CHOICE)
        return "'?:' gives a copy; choose with 'if'";
    const Symbol *root = node_root(argument);
    return root ? why_read_only(&checker->context, root) : NULL;
}

void note_references(Checker *checker, const Node *call) {
    const GPtrArray *parameters = call->function->parameters;
    for (guint i = 0; i < MIN(parameters->len, call->list->len); i++) {
        Reference reference = {.call = call, .argument = node_item(call, i), .parameter = parameters->pdata[i]};
        if (!type_is_aggregate(reference.parameter->type) || !type_is_aggregate(reference.argument->type))
            continue;
        reference.obstacle = obstacle_to(checker, reference.argument);
        g_ptr_array_add(checker->references, CLONE(checker->arena, Reference, &reference));
    }
}

static void spread_assignments(const GPtrArray *references) {
    g_autoptr(GHashTable) by_parameter = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    EACH_IN(Reference, reference, references) {
        reference->sibling = g_hash_table_lookup(by_parameter, reference->parameter);
        g_hash_table_insert(by_parameter, (void *)reference->parameter, reference);
        if (!reference->sibling && reference->parameter->assigned)
            g_ptr_array_add(pending, (void *)reference->parameter);
    }
    while (pending->len) {
        const Reference *reference =
            g_hash_table_lookup(by_parameter, g_ptr_array_remove_index(pending, pending->len - 1));
        for (; reference; reference = reference->sibling) {
            Symbol *root = node_root(reference->argument);
            if (!root || root->assigned)
                continue;
            root->assigned = true;
            g_ptr_array_add(pending, root);
        }
    }
}

void check_references(Checker *checker) {
    spread_assignments(checker->references);
    EACH_IN(Reference, reference, checker->references) {
        if (!reference->obstacle || !reference->parameter->assigned)
            continue;
        const Symbol *root = node_root(reference->argument);
        check_error(checker, reference->argument->loc, "cannot pass %s to '%s', which assigns its parameter '%s': %s",
                    root ? arena_printf(checker->arena, "'%s'", root->name) : "this", reference->call->name,
                    reference->parameter->name, reference->obstacle);
    }
    g_ptr_array_set_size(checker->references, 0);
}
