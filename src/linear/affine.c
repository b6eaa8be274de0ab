/* affine.c: sends a weight of 1 back from a value to the loads, visiting only what the value depends on. */
#include "linear/affine.h"

#include <math.h>

enum { VISIT_WORK = 6 };

static int one_share(Share *shares, const Expr *operand, double weight) {
    shares[0] = (Share){operand, weight};
    return operand->type != SCALAR_INT;
}

int affine_shares(const Expr *value, Share shares[2]) {
    const Expr *a = value->a, *b = value->b;
    if (value->type == SCALAR_INT)
        return 0;
    if (value->op == OP_NEG || value->op == OP_CONVERT)
        return one_share(shares, a, value->op == OP_NEG ? -1 : 1);
    if ((value->op == OP_MUL || value->op == OP_DIV) && b->op == OP_CONSTANT)
        return one_share(shares, a, value->op == OP_MUL ? b->value : 1 / b->value);
    if (value->op == OP_MUL && a->op == OP_CONSTANT)
        return one_share(shares, b, a->value);
    if (value->op != OP_ADD && value->op != OP_SUB)
        return 0;
    shares[0] = (Share){a, 1};
    shares[1] = (Share){b, value->op == OP_ADD ? 1 : -1};
    return 2;
}

GHashTable *next_values(Trace *trace) {
    GHashTable *next = arena_table(trace->arena, NULL, NULL);
    for (guint i = 0; i < trace->updates->len; i++) {
        const Update *update = &g_array_index(trace->updates, Update, i);
        g_hash_table_insert(next, as_value(trace_cell(trace, update->var, update->cell)), as_value(update->value));
    }
    return next;
}

double first_value(const Expr *load) {
    return var_initial(load->var, load->a ? (int)load->a->value : 0);
}

AffineReader affine_reader(Algebra *algebra, Trace *trace) {
    Arena *arena = trace->arena;
    GHashTable *next = next_values(trace);
    return (AffineReader){algebra,
                          next,
                          NEW_ARRAY(arena, double, trace->values->len),
                          NEW_ARRAY(arena, int, trace->values->len),
                          arena_list(arena),
                          arena_list(arena)};
}

static int id_at(const GPtrArray *heap, guint place) {
    return ((const Value *)heap->pdata[place])->id;
}

/* A value may be in the heap twice, if its weight passed through zero. It has none left the second time. */
static void give_weight(AffineReader *reader, const Expr *value, double weight) {
    GPtrArray *heap = reader->heap;
    const int id = as_value(value)->id;
    if (reader->weights[id] == 0 && weight != 0) {
        guint place = heap->len;
        g_ptr_array_add(heap, NULL);
        for (; place > 0 && id_at(heap, (place - 1) / 2) < id; place = (place - 1) / 2)
            heap->pdata[place] = heap->pdata[(place - 1) / 2];
        heap->pdata[place] = as_value(value);
    }
    reader->weights[id] += weight;
}

static const Value *take_latest(GPtrArray *heap) {
    const Value *latest = heap->pdata[0];
    Value *last = g_ptr_array_steal_index_fast(heap, heap->len - 1);
    guint place = 0;
    for (guint child = 1; child < heap->len; place = child, child = 2 * place + 1) {
        child += child + 1 < heap->len && id_at(heap, child + 1) > id_at(heap, child);
        if (id_at(heap, child) <= last->id)
            break;
        heap->pdata[place] = heap->pdata[child];
    }
    if (heap->len)
        heap->pdata[place] = last;
    return latest;
}

static bool is_open(const Expr *value) {
    return value && value->op == OP_LOAD && value->var->storage == STORAGE_OPEN;
}

static const char *why_not_linear(Arena *arena, const Expr *value) {
    if (is_open(value) || is_open(value->a) || is_open(value->b))
        return "its coefficients are not known until run time";
    if (value->op == OP_MUL || value->op == OP_DIV)
        return value->op == OP_MUL ? "it multiplies values that both vary" : "it divides by a value that varies";
    if (value->op == OP_SELECT || value->op == OP_LOAD)
        return "it makes choices that depend on its data";
    return value->op == OP_CONVERT ? "it computes with ints"
                                   : arena_printf(arena, "it uses '%s'", op_info(value->op)->spelling);
}

static bool pass_weight(AffineReader *reader, const Value *value, double weight) {
    const Expr *expr = &value->expr;
    const bool is_state = expr->op == OP_LOAD && expr->var->storage == STORAGE_STATE;
    Share shares[2];
    const int count = affine_shares(expr, shares);
    for (int i = 0; i < count; i++)
        give_weight(reader, shares[i].operand, weight * shares[i].weight);
    if (expr->op == OP_CONSTANT) {
        reader->algebra->offset += weight * expr->value;
    } else if (value_input_cell(expr) >= 0) {
        add_tap(reader->algebra, value_input_cell(expr), weight);
    } else if (is_state && !expr->var->origin && !g_hash_table_contains(reader->next, expr)) {
        reader->algebra->offset += weight * first_value(expr);
    } else if (is_state) {
        if (reader->numbers[value->id] == 0) {
            g_ptr_array_add(reader->leaves, as_value(expr));
            reader->numbers[value->id] = (int)reader->leaves->len;
        }
        add_state(reader->algebra, reader->numbers[value->id] - 1, weight);
    } else if (count == 0) {
        return algebra_fail(reader->algebra, why_not_linear(reader->algebra->arena, expr));
    }
    return (isfinite(weight) && isfinite(reader->algebra->offset)) ||
           algebra_fail(reader->algebra, "a coefficient is not finite");
}

bool affine_read(AffineReader *reader, const Expr *value, Row *row) {
    bool linear = true;
    give_weight(reader, value, 1);
    while (reader->heap->len) {
        const Value *latest = take_latest(reader->heap);
        const double weight = reader->weights[latest->id];
        reader->weights[latest->id] = 0;
        if (linear && weight != 0)
            linear = algebra_spend(reader->algebra, VISIT_WORK) && pass_weight(reader, latest, weight);
    }
    *row = take_row(reader->algebra, 0);
    return linear;
}
