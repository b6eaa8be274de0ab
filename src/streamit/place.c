/* place.c: variables and their parts. A variable holds its numbers itself for as long as they are known, and after that
 * leaves them to a Var of the kernel IR. */
#include "streamit/evaluator.h"

#include <string.h>

enum { UNROLLED_CELLS = 2 };

static size_t bytes_of(int cells) {
    return sizeof(double) * (size_t)MAX(cells, 1);
}

static guint hash_table(const void *key) {
    const Var *table = key;
    guint64 hash = (guint64)table->length, bits;
    for (int i = 0; i < table->length; i++) {
        memcpy(&bits, &table->values[i], sizeof bits);
        hash = (hash ^ bits ^ (bits >> 32)) * 0x9E3779B97F4A7C15U;
    }
    return (guint)(hash >> 32);
}

static gboolean same_table(const void *left, const void *right) {
    const Var *a = left, *b = right;
    return a->type == b->type && a->length == b->length && memcmp(a->values, b->values, bytes_of(a->length)) == 0;
}

void tables_start(Evaluator *ev) {
    ev->tables = arena_table(ev->arena, hash_table, same_table);
}

static Var *column_var(Evaluator *ev, const Column *column, Storage storage) {
    const Leaf *leaf = column->leaf;
    const char *name = *leaf->suffix ? arena_printf(ev->arena, "%s%s", column->name, leaf->suffix) : column->name;
    return var_new(ev->arena, name, scalar_of(leaf->kind), storage, leaf->array ? MAX(leaf->cells, 1) : 0);
}

static bool all_zero(Evaluator *ev, const Column *column) {
    static const double zero = 0;
    spend_steps(ev, column->leaf->cells / 4);
    const char *bytes = (const char *)column->values;
    return memcmp(bytes, (const char *)&zero, sizeof zero) == 0 &&
           memcmp(bytes, bytes + sizeof zero, bytes_of(column->leaf->cells) - sizeof zero) == 0;
}

static const double *keep_values(Evaluator *ev, const Column *column) {
    spend_memory(ev, (int64_t)bytes_of(column->leaf->cells));
    return arena_copy(ev->arena, column->values, bytes_of(column->leaf->cells));
}

/* A known array, for code to read. */
static Var *column_table(Evaluator *ev, Column *column) {
    if (column->var)
        return column->var;
    Var *table = column_var(ev, column, STORAGE_TABLE);
    table->values = column->values;
    spend_steps(ev, table->length);
    if ((column->var = g_hash_table_lookup(ev->tables, table)))
        return column->var;
    table->values = keep_values(ev, column);
    g_hash_table_add(ev->tables, table);
    return column->var = table;
}

/* Starts a loop of `count` turns and returns its counter. */
static Var *begin_repeat(Evaluator *ev, int count) {
    Var *counter = emit_local(ev, "element", SCALAR_INT, 0, expr_int(ev->arena, 0));
    enter_block(ev, &emit(ev, STMT_WHILE, int_apply(ev, OP_LT, number_in(ev, counter), known(count)).code)->body);
    return counter;
}

static void copy_var(Evaluator *ev, Var *to, Var *from) {
    if (to->length == 0) {
        emit_assign(ev, to, NULL, expr_load(ev->arena, from, NULL));
        return;
    }
    Standing outer = ev->at;
    Var *counter = begin_repeat(ev, to->length);
    const Expr *cell = number_in(ev, counter).code;
    emit_assign(ev, to, cell, expr_load(ev->arena, from, cell));
    emit_increment(ev, counter, 1);
    ev->at = outer;
}

static void exchange_cells(Evaluator *ev, Var *a, Var *b, const Expr *cell) {
    Var *held = emit_local(ev, "held", a->type, 0, expr_load(ev->arena, a, cell));
    emit_assign(ev, a, cell, expr_load(ev->arena, b, cell));
    emit_assign(ev, b, cell, number_in(ev, held).code);
}

void exchange_vars(Evaluator *ev, Var *a, Var *b) {
    if (a->length == 0) {
        exchange_cells(ev, a, b, NULL);
        return;
    }
    Standing outer = ev->at;
    Var *counter = begin_repeat(ev, a->length);
    exchange_cells(ev, a, b, number_in(ev, counter).code);
    emit_increment(ev, counter, 1);
    ev->at = outer;
}

/* Gives the column a new Var: a local in code that may not run, and otherwise one that kernels can read too. */
static void column_move(Evaluator *ev, Column *column, const Expr *value) {
    Var *var = column_var(ev, column, ev->at.depth ? STORAGE_LOCAL : STORAGE_OPEN);
    if (ev->at.depth)
        emit(ev, STMT_DECLARE, value)->var = var;
    else if (value)
        emit_assign(ev, var, NULL, value);
    note_cause(ev, var, value);
    column->var = var;
    column->known = column->frozen = false;
}

static void column_unsettle(Evaluator *ev, Column *column) {
    Column before = *column;
    if (column->frozen) {
        column_move(ev, column, NULL);
        copy_var(ev, column->var, before.var);
    } else if (column->known && !column->leaf->array) {
        column_move(ev, column, expr_constant(ev->arena, scalar_of(column->leaf->kind), column->values[0]));
    } else if (column->known) {
        column_move(ev, column, NULL);
        if (all_zero(ev, column))
            return;
        if (ev->at.depth)
            copy_var(ev, column->var, column_table(ev, &before));
        else
            column->var->values = keep_values(ev, column);
    }
}

Var *column_as_var(Evaluator *ev, Column *column, bool assigned) {
    if (!column->known) {
        column->frozen |= ev->at.firing && column->var->storage == STORAGE_OPEN;
        return column->var;
    }
    if (column->leaf->array && !assigned)
        return column_table(ev, column);
    Column copy = *column;
    column_unsettle(ev, &copy);
    return copy.var;
}

void place_unsettle(Evaluator *ev, const Place *place) {
    for (int i = 0; !place->packed && i < place->shape->leaf_count; i++)
        column_unsettle(ev, &place->columns[i]);
}

void place_make_state(Evaluator *ev, const Place *place) {
    for (int i = 0; i < place->shape->leaf_count; i++) {
        Column *column = &place->columns[i];
        if (!column->known && column->var->storage == STORAGE_STATE)
            continue;
        Var *state = column_var(ev, column, STORAGE_STATE);
        state->origin = column->known ? NULL : column->var;
        state->values = column->known && !all_zero(ev, column) ? keep_values(ev, column) : NULL;
        column->var = state;
        column->known = column->frozen = false;
    }
}

Place place_new(Evaluator *ev, const Shape *shape, const char *name) {
    Column *columns = scope_alloc(ev, sizeof(Column) * (size_t)shape->leaf_count);
    for (int i = 0; i < shape->leaf_count; i++) {
        const Leaf *leaf = &shape->leaves[i];
        columns[i] = (Column){name, leaf, scope_alloc(ev, bytes_of(leaf->cells)), .known = true};
    }
    return (Place){shape, columns, .fresh = true};
}

Place place_holding(Evaluator *ev, const Value *value, const char *name) {
    if (value->place.fresh) {
        for (int i = 0; i < value->shape->leaf_count; i++)
            value->place.columns[i].name = name;
        return value->place;
    }
    Place place = place_new(ev, value->shape, name);
    place_write(ev, place, value);
    return place;
}

Place place_packed(const Shape *shape, Column *column, Number offset) {
    return (Place){shape, column, offset, .packed = true};
}

Place place_element(Evaluator *ev, Place array, Number index) {
    const Shape *element = array.shape->element;
    Number offset;
    if (array.packed)
        offset = int_apply(ev, OP_ADD, array.offset, int_apply(ev, OP_MUL, index, known(element->cells)));
    else if (array.offset.code || index.code)
        offset = int_apply(ev, OP_ADD, int_apply(ev, OP_MUL, array.offset, known(array.shape->length)), index);
    else
        offset = known(array.offset.constant * array.shape->length + index.constant);
    return (Place){element, array.columns, offset, array.packed, false};
}

Place place_field(Evaluator *ev, Place whole, int field) {
    const ShapeField *part = &whole.shape->fields[field];
    if (whole.packed)
        return place_packed(part->shape, whole.columns, int_apply(ev, OP_ADD, whole.offset, known(part->first_cell)));
    return (Place){part->shape, whole.columns + part->first_leaf, whole.offset, false, false};
}

bool place_is_known(const Place *place) {
    bool is_known = !place->packed && !place->offset.code;
    for (int i = 0; is_known && i < place->shape->leaf_count; i++)
        is_known = place->columns[i].known;
    return is_known;
}

static const Expr *index_code(Evaluator *ev, const Place *place) {
    return place->packed || place->columns->leaf->array ? number_code(ev, SCALAR_INT, place->offset) : NULL;
}

Number place_load(Evaluator *ev, const Place *place) {
    Column *column = place->columns;
    if (column->known && !place->offset.code)
        return known(column->values[(size_t)place->offset.constant]);
    Var *var = column->known ? column_table(ev, column) : column->var;
    column->frozen |= ev->at.firing && var->storage == STORAGE_OPEN;
    Number cell = number_of(expr_load(ev->arena, var, index_code(ev, place)));
    return number_convert(ev, scalar_of(place->shape->kind), cell);
}

void place_store(Evaluator *ev, const Place *place, Number number) {
    Column *column = place->columns;
    /* Outside code that may not run, a scalar that is given a known value is known again. */
    bool replaced = !place->packed && !column->leaf->array && (column->known || ev->at.depth == 0);
    if (!number.code && !place->offset.code && (column->known || replaced)) {
        column->values[(size_t)place->offset.constant] = number.constant;
        column->var = NULL;
        column->known = true;
        column->frozen = false;
    } else if (replaced) {
        column_move(ev, column, number.code);
    } else {
        column_unsettle(ev, column);
        Scalar type = column->var->type;
        emit_assign(ev, column->var, index_code(ev, place), number_code(ev, type, number_convert(ev, type, number)));
    }
}

static void copy_known(Evaluator *ev, const Place *to, const Place *from) {
    spend_steps(ev, to->shape->leaf_count + to->shape->cells / 4);
    for (int i = 0; i < to->shape->leaf_count; i++) {
        size_t cells = (size_t)to->shape->leaves[i].cells;
        memmove(to->columns[i].values + (size_t)to->offset.constant * cells,
                from->columns[i].values + (size_t)from->offset.constant * cells, cells * sizeof(double));
        to->columns[i].var = NULL;
    }
}

static void copy_cells(Evaluator *ev, Place to, Place from) {
    const Shape *shape = to.shape;
    spend_steps(ev, 1);
    if (shape->cells == 0)
        return;
    if (shape->kind == TYPE_ARRAY && shape->cells > UNROLLED_CELLS) {
        place_unsettle(ev, &to);
        Standing outer = ev->at;
        Var *counter = begin_repeat(ev, shape->length);
        copy_cells(ev, place_element(ev, to, number_in(ev, counter)), place_element(ev, from, number_in(ev, counter)));
        emit_increment(ev, counter, 1);
        ev->at = outer;
    } else if (shape->kind == TYPE_ARRAY) {
        for (int i = 0; i < shape->length; i++)
            copy_cells(ev, place_element(ev, to, known(i)), place_element(ev, from, known(i)));
    } else if (shape->fields) {
        for (int i = 0; i < shape->field_count; i++)
            copy_cells(ev, place_field(ev, to, i), place_field(ev, from, i));
    } else {
        place_store(ev, &to, place_load(ev, &from));
    }
}

/* In `p = list[p.next]`, the copy must not move its own source. */
static Number steady_offset(Evaluator *ev, Number offset, const Place *written) {
    for (int i = 0; offset.code && !written->packed && i < written->shape->leaf_count; i++) {
        if (written->columns[i].var && expr_reads(offset.code, written->columns[i].var))
            return number_let(ev, "index", SCALAR_INT, offset);
    }
    return offset;
}

Value place_read(Evaluator *ev, Place place) {
    Value value = {.shape = place.shape};
    if (shape_is_aggregate(place.shape)) {
        value.place = place;
    } else if (place.shape->kind == TYPE_COMPLEX) {
        Place real = place_field(ev, place, 0), imag = place_field(ev, place, 1);
        value.number = (Complex){place_load(ev, &real), place_load(ev, &imag)};
    } else if (place.shape->kind != TYPE_VOID) {
        value.number.real = place_load(ev, &place);
    }
    return value;
}

void place_write(Evaluator *ev, Place place, const Value *value) {
    if (!place.shape->fields && place.shape->kind != TYPE_ARRAY) {
        place_store(ev, &place, value->number.real);
        return;
    }
    place.offset = steady_offset(ev, place.offset, &place);
    if (place.shape->kind == TYPE_COMPLEX) {
        Mark mark = mark_here(ev);
        Place real = place_field(ev, place, 0), imag = place_field(ev, place, 1);
        place_store(ev, &real, value->number.real);
        place_store(ev, &imag, number_since(ev, mark, "imag", value->number.imag));
    } else if (place_is_known(&place) && place_is_known(&value->place)) {
        copy_known(ev, &place, &value->place);
    } else {
        Place from = value->place;
        from.offset = steady_offset(ev, from.offset, &place);
        copy_cells(ev, place, from);
    }
}
