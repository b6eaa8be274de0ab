/* loan.c: lets a recursive function reach the arrays and structs that it is given by reference.
 *
 * A procedure cannot see its caller's locals. So a local changes places with a slot of STATE for the length of the
 * call, and changes back after it. That also keeps what the slot held for any call further out. A local that is passed
 * twice has one slot. Fields, tables and slots are used where they are. */
#include "streamit/evaluator.h"

typedef struct {
    Var *local, *slot;
} Loan;

/* Binds the parameter to columns of its own, which name Vars, and adds those to `columns`. */
static void rebind(Evaluator *ev, const Symbol *parameter, GPtrArray *columns) {
    Place place = ev->bindings[parameter->id]->place;
    Column *own = scope_alloc(ev, sizeof(Column) * (size_t)place.shape->leaf_count);
    for (int i = 0; i < place.shape->leaf_count; i++) {
        Column *given = &place.columns[i];
        own[i] = (Column){given->name, given->leaf, .var = column_as_var(ev, given, parameter->assigned)};
        g_ptr_array_add(columns, &own[i]);
    }
    place.columns = own;
    scope_bind(ev, parameter, place);
}

static bool is_among(Evaluator *ev, const Var *var, const GPtrArray *columns) {
    spend_steps(ev, columns->len);
    EACH_IN(Column, column, columns) {
        if (column->var == var)
            return true;
    }
    return false;
}

/* The first slot that fits and that this call is not using, so that a function needs only a few. */
static Var *find_slot(Evaluator *ev, const Var *local, const GPtrArray *columns) {
    if (!ev->outlines.slots)
        ev->outlines.slots = arena_list(ev->arena);
    spend_steps(ev, ev->outlines.slots->len);
    EACH_IN(Var, slot, ev->outlines.slots) {
        if (slot->type == local->type && slot->length == local->length && !is_among(ev, slot, columns))
            return slot;
    }
    Var *slot = var_new(ev->arena, "lent", local->type, STORAGE_STATE, local->length);
    g_ptr_array_add(ev->outlines.slots, slot);
    return slot;
}

GArray *arrange_loans(Evaluator *ev, const Function *function) {
    GPtrArray *columns = arena_list(ev->arena);
    EACH_IN(Symbol, parameter, function->parameters) {
        if (type_is_aggregate(parameter->type))
            rebind(ev, parameter, columns);
    }
    GArray *loans = arena_array(ev->arena, sizeof(Loan));
    EACH_IN(Column, column, columns) {
        if (column->var->storage != STORAGE_LOCAL)
            continue;
        Loan loan = {column->var, find_slot(ev, column->var, columns)};
        g_array_append_val(loans, loan);
        spend_steps(ev, columns->len);
        EACH_IN(Column, other, columns)
            other->var = other->var == loan.local ? loan.slot : other->var;
    }
    return loans;
}

void exchange_loans(Evaluator *ev, const GArray *loans) {
    for (guint i = 0; i < loans->len; i++) {
        const Loan *loan = &g_array_index(loans, Loan, i);
        exchange_vars(ev, loan->local, loan->slot);
    }
}
