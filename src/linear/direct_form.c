/* direct_form.c: writes the rows of a system as sums. */
#include "linear/direct_form.h"

#include "kernel/trace.h"
#include "linear/fir_variant.h"

#include <math.h>

Kernel *direct_kernel(Arena *arena, const Window *window, const Stream *like) {
    Kernel *kernel = kernel_new(arena, like->name, like->loc);
    kernel->input = var_new(arena, "in", like->input.cell, STORAGE_INPUT, 0);
    kernel->output = var_new(arena, "out", like->output.cell, STORAGE_OUTPUT, 0);
    kernel->work =
        (Phase){.loc = like->loc, .pop = window->system->pop, .peek = window->peek, .push = window->system->push};
    return kernel;
}

/* ---- Straight code ---- */

typedef struct {
    Trace *trace;
    const Window *window;
    Var *input;
    Var **states;
} Writer;

typedef struct {
    const Expr *value; /* NULL for an empty sum */
    double weight;
} Product;

static const Expr *constant(Writer *writer, double value) {
    const Scalar type = writer->input->type;
    return trace_intern(writer->trace, expr_constant(writer->trace->arena, type, convert_constant(type, value)));
}

static const Expr *operate(Writer *writer, Op op, const Expr *a, const Expr *b) {
    return trace_intern(writer->trace, &(Expr){.op = op, .type = a->type, .a = a, .b = b});
}

/* Adds a product to one whose weight has the same size. The positive one leads, so that equal values leave +0. */
static void gather(Writer *writer, Product *sum, Product next) {
    if (!sum->value)
        *sum = next;
    else if (sum->weight < next.weight)
        *sum = (Product){operate(writer, OP_SUB, next.value, sum->value), next.weight};
    else
        sum->value = operate(writer, sum->weight == next.weight ? OP_ADD : OP_SUB, sum->value, next.value);
}

static void list_product(Writer *writer, GArray *products, const Expr *value, double weight) {
    const Product product = {value, convert_constant(writer->input->type, weight)};
    if (product.weight == 0)
        return;
    for (guint i = 0; i < products->len; i++) {
        Product *like = &g_array_index(products, Product, i);
        if (fabs(like->weight) == fabs(product.weight)) {
            gather(writer, like, product);
            return;
        }
    }
    g_array_append_val(products, product);
}

static void list_taps(Writer *writer, GArray *products, Terms taps) {
    g_autofree double *weights = g_new(double, (size_t)taps.count);
    for (int64_t k = 0; k < taps.count; k++)
        weights[k] = taps.terms[k].weight;
    const FirOutput output = {.count = taps.count, .taps = weights};
    const double *evened = weights;
    for (int sign = -1; sign <= 1 && writer->input->type == SCALAR_FLOAT; sign += 2)
        if (fir_is_symmetric(&output, sign))
            evened = fir_evened_taps(writer->trace->arena, &output, sign);
    for (int64_t k = 0; k < taps.count; k++)
        list_product(writer, products,
                     trace_cell(writer->trace, writer->input, taps.terms[k].at + writer->window->lead), evened[k]);
}

/* Lists the taps so that each takes back what it can of those before it. On a steady level, the sum then stays small
 * enough to be exact. */
static void list_differences(Writer *writer, GArray *products, Terms taps) {
    bool *listed = NEW_ARRAY(writer->trace->arena, bool, taps.count);
    double level = 0;
    while (products->len < taps.count) {
        int64_t best = -1;
        for (int64_t k = taps.count; k-- > 0;)
            if (!listed[k] && (best < 0 || (level * taps.terms[best].weight >= 0 && level * taps.terms[k].weight < 0)))
                best = k;
        const Term *term = &taps.terms[best];
        const Product product = {trace_cell(writer->trace, writer->input, term->at + writer->window->lead),
                                 term->weight};
        g_array_append_val(products, product);
        listed[best] = true;
        level += term->weight;
    }
}

/* The states come last, so that the next firing waits on as few additions as may be. */
static const Expr *write_row(Writer *writer, const Row *row) {
    g_autoptr(GArray) products = g_array_new(FALSE, FALSE, sizeof(Product));
    (writer->window->system->cancels ? list_differences : list_taps)(writer, products, row->taps);
    EACH_TERM(term, row->states)
        list_product(writer, products, trace_cell(writer->trace, writer->states[term->at], 0), term->weight);
    Product sum = {row->offset != 0 || products->len == 0 ? constant(writer, row->offset) : NULL, 1};
    for (guint i = 0; i < products->len; i++) {
        Product product = g_array_index(products, Product, i);
        if (fabs(product.weight) != 1)
            product = (Product){operate(writer, OP_MUL, constant(writer, product.weight), product.value), 1};
        gather(writer, &sum, product);
    }
    return sum.weight < 0 ? operate(writer, OP_NEG, sum.value, NULL) : sum.value;
}

void write_straight(Arena *arena, const Window *window, Kernel *kernel) {
    const Linear *system = window->system;
    const Scalar type = kernel->input->type;
    Writer writer = {trace_new(arena, system->push), window, kernel->input, NEW_ARRAY(arena, Var *, system->states)};
    for (int64_t s = 0; s < system->states; s++) {
        const double initial = convert_constant(type, system->initial[s]);
        writer.states[s] = var_new(arena, "state", type, STORAGE_STATE, 0);
        writer.states[s]->values = CLONE(arena, double, &initial);
    }
    for (int64_t i = 0; i < system->push; i++)
        writer.trace->outputs[i] = write_row(&writer, &system->outputs[i]);
    for (int64_t s = 0; s < system->states; s++)
        g_array_append_val(writer.trace->updates,
                           ((Update){writer.states[s], 0, write_row(&writer, &system->updates[s])}));
    kernel->work.body = trace_to_block(arena, writer.trace, kernel->output, kernel->loc);
}

/* ---- Loops ---- */

/* The distance from each tap to the next; 0 unless it is always the same. */
static int64_t tap_spacing(const Linear *system) {
    int64_t spacing = 0;
    for (int64_t i = 0; i < system->push; i++) {
        const Terms taps = system->outputs[i].taps;
        for (int64_t k = 1; k < taps.count; k++) {
            const int64_t gap = taps.terms[k].at - taps.terms[k - 1].at;
            if (spacing && gap != spacing)
                return 0;
            spacing = gap;
        }
    }
    return MAX(spacing, 1);
}

typedef struct {
    Var *taps, *offsets;
    Var *starts; /* by row, and one more: its place in `taps` */
    Var *firsts; /* by row: its first input cell */
} Tables;

static double *add_table(Arena *arena, Var **table, const char *name, Scalar type, int64_t length) {
    double *values = NEW_ARRAY(arena, double, length);
    *table = var_new(arena, name, type, STORAGE_TABLE, (int)length);
    (*table)->values = values;
    return values;
}

static Tables make_tables(Arena *arena, const Window *window, Scalar type) {
    const Linear *system = window->system;
    Tables tables;
    double *taps = add_table(arena, &tables.taps, "taps", type, linear_terms(system));
    double *offsets = add_table(arena, &tables.offsets, "offsets", type, system->push);
    double *starts = add_table(arena, &tables.starts, "starts", SCALAR_INT, system->push + 1);
    double *firsts = add_table(arena, &tables.firsts, "firsts", SCALAR_INT, system->push);
    for (int64_t i = 0, count = 0; i < system->push; i++) {
        const Row *row = &system->outputs[i];
        EACH_TERM(term, row->taps)
            taps[count++] = convert_constant(type, term->weight);
        offsets[i] = convert_constant(type, row->offset);
        starts[i + 1] = (double)count;
        firsts[i] = row->taps.count ? (double)(row->taps.terms->at + window->lead) : 0;
    }
    return tables;
}

static Block looped_row(Arena *arena, const Window *window, const Kernel *kernel, const Expr *row) {
    const Loc loc = kernel->loc;
    const Tables tables = make_tables(arena, window, kernel->input->type);
    Block block = {0}, turn = {0};
    const Expr *start = block_let(arena, &block, loc, "start", expr_load(arena, tables.starts, row));
    const Expr *end = expr_load(arena, tables.starts, expr_binary(arena, OP_ADD, row, expr_int(arena, 1)));
    const Expr *count = block_let(arena, &block, loc, "count", expr_binary(arena, OP_SUB, end, start));
    const Expr *first = block_let(arena, &block, loc, "first", expr_load(arena, tables.firsts, row));
    const Expr *sum = block_let(arena, &block, loc, "sum", expr_load(arena, tables.offsets, row));
    Var *counter = var_new(arena, "k", SCALAR_INT, STORAGE_LOCAL, 0);
    const Expr *k = expr_load(arena, counter, NULL);
    const Expr *tap = expr_load(arena, tables.taps, expr_binary(arena, OP_ADD, start, k));
    const Expr *cell = expr_load(arena, kernel->input, expr_scale_add(arena, k, tap_spacing(window->system), first));
    block_assign(arena, &turn, loc, sum->var, NULL,
                 expr_binary(arena, OP_ADD, sum, expr_binary(arena, OP_MUL, tap, cell)))
        ->cannot_wrap = true;
    Stmt *loop = block_repeat(arena, &block, loc, counter, 1, turn);
    loop->value = expr_binary(arena, OP_LT, k, count);
    loop->trips = (double)tables.taps->length / (double)window->system->push;
    block_assign(arena, &block, loc, kernel->output, row, sum);
    return block;
}

bool write_looped(Arena *arena, const Window *window, Kernel *kernel) {
    const Linear *system = window->system;
    if (system->states || linear_terms(system) == 0 || tap_spacing(system) == 0)
        return false;
    Var *row = var_new(arena, "row", SCALAR_INT, STORAGE_LOCAL, 0);
    block_repeat(arena, &kernel->work.body, kernel->loc, row, system->push,
                 looped_row(arena, window, kernel, expr_load(arena, row, NULL)));
    return true;
}
