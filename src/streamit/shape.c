/* shape.c: evaluates the sizes in types, and lays values out in columns and on tapes. */
#include "streamit/evaluator.h"

#include <string.h>

enum { STEPS_A_SHAPE = 200 };

static guint hash_array(const void *key) {
    const Shape *shape = key;
    return g_direct_hash(shape->element) * 31 + (guint)shape->length;
}

static gboolean same_array(const void *left, const void *right) {
    const Shape *a = left, *b = right;
    return a->element == b->element && a->length == b->length;
}

static const Shape *scalar_shape(Arena *arena, TypeKind kind) {
    Shape shape = {.kind = kind, .name = kind == TYPE_PORTAL ? "portal" : type_basic(kind)->name};
    shape.cells = shape.leaf_count = kind != TYPE_VOID;
    shape.leaves = CLONE(arena, Leaf, &((Leaf){kind, 1, false, ""}));
    shape.item_kind = kind == TYPE_BIT ? ITEM_BIT : kind == TYPE_BOOLEAN ? ITEM_BOOLEAN : ITEM_NUMBER;
    shape.item_cell = scalar_of(kind);
    return CLONE(arena, Shape, &shape);
}

static const Shape *complex_shape(Arena *arena, const Shape *part) {
    static const Leaf leaves[] = {{TYPE_FLOAT, 1, false, "_real"}, {TYPE_FLOAT, 1, false, "_imag"}};
    const ShapeField fields[] = {{part, 0, 0}, {part, 1, 1}};
    Shape shape = {.kind = TYPE_COMPLEX, .name = "complex", .leaves = leaves, .item_kind = ITEM_COMPLEX};
    shape.cells = shape.field_count = shape.leaf_count = 2;
    shape.fields = arena_copy(arena, fields, sizeof fields);
    shape.item_cell = SCALAR_FLOAT;
    return CLONE(arena, Shape, &shape);
}

void shapes_start(Evaluator *ev) {
    for (TypeKind kind = TYPE_VOID; kind <= TYPE_PORTAL; kind++) {
        ev->basic_shapes[kind] = kind == TYPE_COMPLEX ? complex_shape(ev->arena, ev->basic_shapes[TYPE_FLOAT])
                                                      : scalar_shape(ev->arena, kind);
    }
    ev->array_shapes = arena_table(ev->arena, hash_array, same_array);
    ev->struct_shapes = arena_table(ev->arena, NULL, NULL);
}

static void require_modest(Evaluator *ev, const Shape *shape, int64_t cells, Loc loc) {
    if (cells > MAX_ARRAY_CELLS)
        eval_fail(ev, loc, "%s is too large: the limit is %d numbers", shape->name, MAX_ARRAY_CELLS);
    if (shape->nesting > MAX_NESTING)
        eval_fail(ev, loc, "this type is nested too deeply: the limit is %d levels", MAX_NESTING);
}

const Shape *shape_array(Evaluator *ev, const Shape *element, int length, Loc loc) {
    Shape shape = {.kind = TYPE_ARRAY, .element = element, .length = length};
    const Shape *seen = g_hash_table_lookup(ev->array_shapes, &shape);
    if (seen)
        return seen;
    if (length < 0)
        eval_fail(ev, loc, "an array's size cannot be negative, but this is %d", length);
    spend_steps(ev, STEPS_A_SHAPE + element->leaf_count * 8);
    int base = (int)strcspn(element->name, "[");
    shape.name = arena_printf(ev->arena, "%.*s[%d]%s", base, element->name, length, element->name + base);
    shape.nesting = element->nesting + 1;
    require_modest(ev, &shape, (int64_t)length * MAX(element->cells, 1), loc);
    shape.cells = length * element->cells;
    shape.leaf_count = element->leaf_count;
    Leaf *leaves = arena_copy(ev->arena, element->leaves, sizeof(Leaf) * (size_t)shape.leaf_count);
    for (int i = 0; i < shape.leaf_count; i++) {
        leaves[i].cells *= length;
        leaves[i].array = true;
    }
    shape.leaves = leaves;
    shape.item_kind = element->item_kind;
    shape.item_cell = element->item_cell;
    Shape *made = CLONE(ev->arena, Shape, &shape);
    g_hash_table_add(ev->array_shapes, made);
    return made;
}

static void add_item_kind(Shape *whole, const Shape *part, bool first) {
    if (first) {
        whole->item_kind = part->item_kind;
        whole->item_cell = part->item_cell;
    } else if (whole->item_cell != part->item_cell || whole->item_kind == ITEM_MIXED || part->item_kind == ITEM_MIXED) {
        whole->item_kind = ITEM_MIXED;
        whole->item_cell = SCALAR_DOUBLE;
    } else if (whole->item_kind != part->item_kind) {
        whole->item_kind = ITEM_NUMBER;
    }
}

static const Leaf *struct_leaves(Evaluator *ev, const Shape *shape, const StructDecl *record) {
    Leaf *leaves = NEW_ARRAY(ev->arena, Leaf, shape->leaf_count), *leaf = leaves;
    spend_steps(ev, (int64_t)STEPS_A_SHAPE * shape->leaf_count);
    for (int i = 0; i < shape->field_count; i++) {
        const Symbol *field = record->fields->pdata[i];
        for (int j = 0; j < shape->fields[i].shape->leaf_count; j++, leaf++) {
            *leaf = shape->fields[i].shape->leaves[j];
            leaf->suffix = arena_printf(ev->arena, "_%.40s%.80s", field->name, leaf->suffix);
        }
    }
    return leaves;
}

static const Shape *struct_shape(Evaluator *ev, const StructDecl *record) {
    void *seen;
    if (g_hash_table_lookup_extended(ev->struct_shapes, record, NULL, &seen)) {
        if (!seen)
            eval_fail(ev, record->loc, "struct '%s' contains itself", record->name);
        return seen;
    }
    g_hash_table_insert(ev->struct_shapes, (void *)record, NULL);
    ShapeField *fields = NEW_ARRAY(ev->arena, ShapeField, record->fields->len);
    Shape *shape = CLONE(ev->arena, Shape, &((Shape){.kind = TYPE_STRUCT, .name = record->name, .fields = fields}));
    EACH_IN(Symbol, field, record->fields) {
        const Shape *part = shape_of(ev, field->type);
        add_item_kind(shape, part, shape->field_count == 0);
        fields[shape->field_count++] = (ShapeField){part, shape->leaf_count, shape->cells};
        shape->leaf_count += part->leaf_count;
        shape->cells += part->cells;
        shape->nesting = MAX(shape->nesting, part->nesting + 1);
        require_modest(ev, shape, shape->cells, field->loc);
        if (shape->leaf_count > MAX_STRUCT_LEAVES)
            eval_fail(ev, field->loc, "struct '%s' has more than %d fields, counting those of the structs in it",
                      record->name, MAX_STRUCT_LEAVES);
    }
    shape->leaves = struct_leaves(ev, shape, record);
    g_hash_table_insert(ev->struct_shapes, (void *)record, shape);
    return shape;
}

const Shape *shape_of(Evaluator *ev, const Type *type) {
    if (type->kind <= TYPE_PORTAL)
        return ev->basic_shapes[type->kind];
    spend_steps(ev, 4);
    if (type->kind == TYPE_STRUCT)
        return struct_shape(ev, type->record);
    int length = eval_known_int(ev, type->size, "an array's size");
    return shape_array(ev, shape_of(ev, type->element), length, type->size->loc);
}

void require_shape(Evaluator *ev, const Shape *found, const Shape *wanted, Loc loc) {
    if (wanted->kind == TYPE_ARRAY && found != wanted)
        eval_fail(ev, loc, "this must be %s, but it is %s", wanted->name, found->name);
}

const Shape *shape_of_item(Evaluator *ev, const Type *type) {
    const Shape *shape = shape_of(ev, type);
    for (int i = 0; i < shape->leaf_count; i++) {
        if (shape->leaves[i].kind > TYPE_COMPLEX)
            eval_fail(ev, type->loc, "strings and portals cannot travel on a tape");
    }
    if (shape->kind != TYPE_VOID && shape->cells == 0)
        eval_fail(ev, type->loc, "%s holds nothing, so it cannot travel on a tape", shape->name);
    return shape;
}

ItemType shape_item_type(const Shape *shape) {
    return (ItemType){shape->name, shape->item_kind, shape->item_cell, shape->cells};
}
