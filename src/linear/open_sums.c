/* open_sums.c: reads sums out of filters, and multiplies them out through pipelines and split-joins. */
#include "linear/open_sums.h"

#include "base/integers.h"
#include "linear/affine.h"
#include "linear/cancel.h"
#include "linear/facts.h"

enum {
    MOST_TERMS = 1 << 16,
    MOST_FACTOR_SIZE = 32, /* in operations */
    LEAST_FIR_TERMS = 4,
};

static Sums *sums_new(Arena *arena, int64_t pop, int64_t peek, int64_t push) {
    Sums *sums = CLONE(arena, Sums, &((Sums){pop, peek, push, .outputs = NEW_ARRAY(arena, GArray *, push)}));
    for (int64_t i = 0; i < push; i++)
        sums->outputs[i] = arena_array(arena, sizeof(Product));
    return sums;
}

static bool add_product(Opener *opener, Sums *sums, int64_t output, Product product) {
    g_array_append_val(sums->outputs[output], product);
    return ++sums->products <= MOST_TERMS && --opener->effort >= 0;
}

/* What is left of `budget` after the operations of `expr`. */
static int size_within(const Expr *expr, int budget) {
    return !expr || budget < 0 ? budget : size_within(expr->c, size_within(expr->b, size_within(expr->a, budget - 1)));
}

static bool multiply(Product *product, const Expr *factor) {
    if (factor->op == OP_CONSTANT) {
        product->constant *= factor->value;
        return true;
    }
    if (size_within(factor, MOST_FACTOR_SIZE) < 0)
        return false;
    if (factor->op == OP_MUL && factor->type != SCALAR_INT)
        return multiply(product, factor->a) && multiply(product, factor->b);
    if (product->factor_count == MOST_FACTORS)
        return false;
    product->factors[product->factor_count++] = factor;
    return true;
}

static GArray *shifted(Arena *arena, const GArray *products, int64_t cells) {
    GArray *copy = g_array_append_vals(arena_array(arena, sizeof(Product)), products->data, products->len);
    for (guint i = 0; i < copy->len; i++)
        g_array_index(copy, Product, i).cell += cells;
    return copy;
}

/* The same filter, on an input with more zeros before it, which it skips. */
static Sums *padded(Opener *opener, const Sums *sums, int64_t zeros) {
    Sums *copy = CLONE(opener->arena, Sums, sums);
    copy->outputs = NEW_ARRAY(opener->arena, GArray *, sums->push);
    for (int64_t i = 0; i < sums->push; i++)
        copy->outputs[i] = shifted(opener->arena, sums->outputs[i], zeros);
    copy->delay += zeros;
    copy->peek += zeros;
    opener->effort -= sums->products;
    return copy;
}

/* ---- Reading ---- */

/* By Value id, the input cell that a load holds, which is negative for a shift register. NULL if it has other state. */
static const int64_t *loaded_cells(const LinearFiring *firing, int64_t pop) {
    Trace *trace = (Trace *)firing->trace;
    const guint count = trace->values->len;
    GHashTable *next = next_values(trace);
    int64_t *cells = NEW_ARRAY(trace->arena, int64_t, count);
    g_autoptr(GPtrArray) chain = g_ptr_array_new();
    for (guint id = 0; id < count; id++) {
        const Expr *load = trace->values->pdata[id];
        if (!firing->uses[id] || load->op != OP_LOAD || role_of(firing, load) != ROLE_SIGNAL)
            continue;
        for (; value_input_cell(load) < 0 && cells[as_value(load)->id] == 0;) {
            g_ptr_array_add(chain, (void *)load);
            const bool at_rest = !load->var->origin && first_value(load) == 0;
            load = g_hash_table_lookup(next, load);
            if (!at_rest || !load || load->op != OP_LOAD || value_input_cell(load) >= pop || chain->len > count)
                return NULL;
        }
        int64_t cell = value_input_cell(load) >= 0 ? value_input_cell(load) : cells[as_value(load)->id];
        cells[as_value(load)->id] = cell;
        while (chain->len)
            cells[as_value(g_ptr_array_steal_index(chain, chain->len - 1))->id] = cell -= pop;
    }
    return cells;
}

typedef struct {
    const Expr *value;
    Product weight;
} Visit;

static void visit_later(GArray *visits, const Expr *value, Product weight, double sign) {
    weight.constant *= sign;
    if (value->op != OP_CONSTANT)
        g_array_append_val(visits, ((Visit){value, weight}));
}

static const Expr *reciprocal(Arena *arena, const Expr *value) {
    return expr_binary(arena, OP_DIV, expr_constant(arena, SCALAR_DOUBLE, 1),
                       expr_convert(arena, SCALAR_DOUBLE, value));
}

static bool pass_on(Arena *arena, const LinearFiring *firing, GArray *visits, Visit visit) {
    const Expr *value = visit.value, *a = value->a, *b = value->b;
    if (value->op == OP_MUL || value->op == OP_DIV) {
        const bool left = role_of(firing, a) == ROLE_SIGNAL;
        if (!multiply(&visit.weight, value->op == OP_DIV ? reciprocal(arena, b) : left ? b : a))
            return false;
        visit_later(visits, left ? a : b, visit.weight, 1);
        return true;
    }
    visit_later(visits, a, visit.weight, value->op == OP_NEG ? -1 : 1);
    if (b)
        visit_later(visits, b, visit.weight, value->op == OP_SUB ? -1 : 1);
    return true;
}

static bool read_output(Opener *opener, const LinearFiring *firing, const int64_t *cells, Sums *sums, int64_t output) {
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(Visit));
    visit_later(visits, firing->trace->outputs[output], (Product){.constant = 1}, 1);
    while (visits->len) {
        Visit visit = g_array_index(visits, Visit, visits->len - 1);
        g_array_set_size(visits, visits->len - 1);
        visit.weight.cell = cells[as_value(visit.value)->id];
        if (--opener->effort < 0)
            return false;
        if (visit.value->op == OP_LOAD ? !add_product(opener, sums, output, visit.weight)
                                       : !pass_on(opener->arena, firing, visits, visit))
            return false;
    }
    return true;
}

static const Sums *filter_sums(Opener *opener, Stream *filter) {
    const LinearFiring *firing = firing_of(opener, filter);
    if (!firing || works_in_more_precision(filter))
        return NULL;
    const Phase *work = &filter->kernel->work;
    const guint count = firing->trace->values->len;
    const bool cancels = trace_cancels(firing->trace, false);
    const int64_t *cells = loaded_cells(firing, work->pop);
    if (!cells)
        return NULL;
    int64_t oldest = 0;
    for (guint id = 0; id < count; id++)
        oldest = MIN(oldest, cells[id]);
    Sums *sums = sums_new(opener->arena, work->pop, work->peek, work->push);
    for (int64_t i = 0; i < work->push; i++) {
        if (!read_output(opener, firing, cells, sums, i))
            return NULL;
    }
    sums->firs = work->peek - oldest > work->pop && sums->outputs[0]->len >= LEAST_FIR_TERMS;
    sums->open_fir = sums->firs && firing->open;
    sums->live = firing->live;
    sums->cancels = cancels;
    return oldest ? padded(opener, sums, round_up(-oldest, filter->input.width)) : sums;
}

/* ---- Combining ---- */

static void take_traits(Sums *whole, const Sums *part, bool reads_input) {
    whole->firs += part->firs;
    whole->open_fir |= part->open_fir;
    whole->live |= part->live;
    whole->cancels |= part->cancels && reads_input;
}

static bool only_copies(const Sums *sums) {
    bool copies = sums->pop == sums->push && sums->peek == sums->push && sums->products == sums->push;
    for (int64_t i = 0; copies && i < sums->push; i++) {
        const Product *product = product_at(sums->outputs[i], 0);
        copies = product->cell == i && product->constant == 1 && product->factor_count == 0;
    }
    return copies;
}

/* Unless `a` is a delay, `b` must fire once on each of its firings. */
const Sums *sums_in_series(Opener *opener, const Sums *a, const Sums *b) {
    if (a && b && only_copies(a) && b->pop % a->push == 0 && b->peek % a->push == 0) {
        Sums *delayed = CLONE(opener->arena, Sums, b);
        delayed->delay += a->delay;
        return delayed;
    }
    if (!a || !b || b->pop != a->push || b->peek != a->push || b->delay)
        return NULL;
    Sums *both = sums_new(opener->arena, a->pop, a->peek, b->push);
    both->delay = a->delay;
    take_traits(both, a, true);
    bool copies = false;
    for (int64_t i = 0; i < a->push; i++)
        copies |= i > 0 && a->outputs[i]->len == 1 && a->outputs[i - 1]->len == 1;
    take_traits(both, b, copies);
    for (int64_t i = 0; i < b->push; i++) {
        for (guint k = 0; k < b->outputs[i]->len; k++) {
            const Product *outer = product_at(b->outputs[i], k);
            for (guint m = 0; m < a->outputs[outer->cell]->len; m++) {
                Product product = *product_at(a->outputs[outer->cell], m);
                product.constant *= outer->constant;
                bool fits = true;
                for (int f = 0; f < outer->factor_count; f++)
                    fits &= multiply(&product, outer->factors[f]);
                if (!fits || !add_product(opener, both, i, product))
                    return NULL;
            }
        }
    }
    return both;
}

/* Only a later stage that waits for all of its outputs makes this the same as the split-join, whose first branches may
 * push early. */
static const Sums *splitjoin_sums(Opener *opener, Stream *splitjoin) {
    const guint count = splitjoin->children->len;
    const Sums **parts = NEW_ARRAY(opener->arena, const Sums *, count);
    int64_t peek = 0, delay = 0;
    for (guint i = 0; i < count; i++) {
        parts[i] = splitjoin->duplicate ? sums_of(opener, stream_child(splitjoin, i)) : NULL;
        if (!parts[i] || parts[i]->pop != parts[0]->pop || parts[i]->push != splitjoin->join[i])
            return NULL;
        delay = MAX(delay, parts[i]->delay);
    }
    for (guint i = 0; i < count; i++) {
        parts[i] = padded(opener, parts[i], delay - parts[i]->delay);
        peek = MAX(peek, parts[i]->peek);
    }
    Sums *sums = sums_new(opener->arena, parts[0]->pop, peek, total_weight(splitjoin->join, count));
    sums->delay = delay;
    for (int64_t i = 0, output = 0; i < count; i++) {
        if (parts[i]->live && parts[i]->peek < peek) {
            stream_note(opener->arena, splitjoin, "not made one FIR: its shorter branches see a live parameter sooner");
            return NULL;
        }
        take_traits(sums, parts[i], true);
        sums->products += parts[i]->products;
        for (int64_t k = 0; k < parts[i]->push; k++)
            sums->outputs[output++] = parts[i]->outputs[k];
    }
    return sums;
}

static const Sums *wire_sums(Opener *opener, const Stream *wire) {
    for (int64_t i = 0; i < wire->item_cells; i++) {
        if (wire->items[i] != 0)
            return NULL;
    }
    const int width = wire->input.width;
    Sums *sums = sums_new(opener->arena, width, width, width);
    sums->delay = wire->item_cells;
    for (int cell = 0; cell < width; cell++)
        add_product(opener, sums, cell, (Product){.cell = cell, .constant = 1});
    return sums;
}

static const Sums *find_sums(Opener *opener, Stream *stream) {
    if (stream->input.cell != SCALAR_FLOAT || stream->input.width == 0 || opener->effort < 0)
        return NULL;
    if (stream->kind == STREAM_FILTER || stream->kind == STREAM_SPLITJOIN)
        return (stream->kernel ? filter_sums : splitjoin_sums)(opener, stream);
    if (stream->kind != STREAM_PIPELINE)
        return stream->kind == STREAM_WIRE ? wire_sums(opener, stream) : NULL;
    GPtrArray *stages = arena_list(opener->arena);
    stream_list_stages(stream, stages);
    const Sums *sums = stages->len ? sums_of(opener, stages->pdata[0]) : wire_sums(opener, stream);
    for (guint i = 1; sums && i < stages->len; i++)
        sums = sums_in_series(opener, sums, sums_of(opener, stages->pdata[i]));
    return sums;
}

const Sums *sums_of(Opener *opener, Stream *stream) {
    if (!g_hash_table_contains(opener->sums, stream))
        g_hash_table_insert(opener->sums, stream, (void *)find_sums(opener, stream));
    return g_hash_table_lookup(opener->sums, stream);
}
