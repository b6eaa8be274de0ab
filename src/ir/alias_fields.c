/* alias_fields.c: loads and stores. All those of one field through one pointer share a node, and so do those of one
 * field in one object. An object with too many fields treats the further ones as untyped. */
#include "ir/pointing.h"
#include "ir/tbaa.h"

enum { MOST_PARTS = 24 };

static const Field *field_for(Aliases *aliases, Held held, LLVMValueRef tag) {
    Field *field = g_hash_table_lookup(aliases->fields[held], tag);
    if (field)
        return field;
    field = NEW(aliases->arena, Field);
    *field = (Field){held, tag, arena_table(aliases->arena, NULL, NULL), arena_table(aliases->arena, NULL, NULL)};
    g_hash_table_insert(aliases->fields[held], tag, field);
    return field;
}

static bool fields_meet(const Field *first, const Field *second) {
    return (first->held == second->held || first->held == HELD_ANY || second->held == HELD_ANY) &&
           !tbaa_are_other_members(first->tag, second->tag);
}

static SetNode *part_of(Aliases *aliases, Object *object, const Field *field, bool is_store) {
    Part **list = is_store ? &object->stores : &object->loads;
    int count = 0;
    for (const Part *part = *list; part; part = part->next, count++)
        if (part->field == field)
            return part->node;
    if (count == MOST_PARTS || object->is_constant || (field->held == HELD_ANY && !field->tag))
        return is_store ? object->contents : object->whole;
    SetNode *node = set_node_new(aliases->subsets);
    *list = CLONE(aliases->arena, Part, &((Part){field, node, *list}));
    flow(aliases, is_store ? node : object->contents, is_store ? object->whole : node);
    for (const Part *other = is_store ? object->loads : object->stores; other; other = other->next)
        if (fields_meet(field, other->field))
            flow(aliases, is_store ? node : other->node, is_store ? other->node : node);
    return node;
}

static void load_from(void *aliases, void *subject, int number) {
    const Part *load = subject;
    flow(aliases, part_of(aliases, object_at(aliases, number), load->field, false), load->node);
}

static void store_to(void *context, void *subject, int number) {
    Aliases *aliases = context;
    const Part *store = subject;
    Object *object = object_at(aliases, number);
    if (aliases->is_hosted && number == OBJECT_ELSEWHERE)
        flow(aliases, store->node, aliases->escaped);
    else if (!object->is_constant)
        flow(aliases, store->node, part_of(aliases, object, store->field, true));
}

static SetNode *through(Aliases *aliases, const Field *field, SetNode *pointer, bool is_store) {
    GHashTable *table = is_store ? field->stored : field->loaded;
    SetNode *node = g_hash_table_lookup(table, pointer);
    if (node || !pointer)
        return node;
    node = set_node_new(aliases->subsets);
    g_hash_table_insert(table, pointer, node);
    set_watch(aliases->subsets, pointer, is_store ? store_to : load_from,
              CLONE(aliases->arena, Part, &((Part){field, node, NULL})));
    return node;
}

SetNode *pointing_load(Aliases *aliases, SetNode *pointer, Held held, LLVMValueRef tag) {
    return through(aliases, field_for(aliases, held, tag), pointer, false);
}

void pointing_store(Aliases *aliases, SetNode *pointer, SetNode *value, Held held, LLVMValueRef tag) {
    if (value)
        flow(aliases, value, through(aliases, field_for(aliases, held, tag), pointer, true));
}
