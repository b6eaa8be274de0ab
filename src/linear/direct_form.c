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

/* A machine's adder takes several cycles, in which a long row can go on with other sums. */
enum { CORE_SUMS = 4, LEAST_SHARED_TERMS = 16 };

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

/* The loops over a row. A folded one adds the cells at its two ends first, and has a tap for each such pair. */
typedef struct {
    Arena *arena;
    const Window *window;
    const Kernel *kernel;
    bool folded;
    int sums; /* partial ones, of which each takes one term in a trip */
    Var *taps, *offsets;
    Var *starts;                      /* by row, and one more: its place in `taps` */
    Var *firsts, *lasts;              /* by row: its first and last input cells */
    const Expr *start, *first, *last; /* of the row at hand */
} Looper;

static bool rows_are_symmetric(Arena *arena, const Linear *system) {
    for (int64_t i = 0; i < system->push; i++) {
        const Terms terms = system->outputs[i].taps;
        double *taps = NEW_ARRAY(arena, double, terms.count);
        for (int64_t k = 0; k < terms.count; k++)
            taps[k] = terms.terms[k].weight;
        if (!fir_is_symmetric(&(FirOutput){.count = terms.count, .taps = taps}, 1))
            return false;
    }
    return true;
}

static int64_t row_length(const Looper *looper, int64_t row) {
    const int64_t count = looper->window->system->outputs[row].taps.count;
    return looper->folded ? (count + 1) / 2 : count;
}

/* The middle cell of a folded row is paired with itself. */
static double tap_at(const Looper *looper, Terms taps, int64_t k) {
    const int64_t mirror = taps.count - 1 - k;
    return looper->folded ? (taps.terms[k].weight + taps.terms[mirror].weight) / (k == mirror ? 4 : 2)
                          : taps.terms[k].weight;
}

static double *add_table(Arena *arena, Var **table, const char *name, Scalar type, int64_t length) {
    double *values = NEW_ARRAY(arena, double, length);
    *table = var_new(arena, name, type, STORAGE_TABLE, (int)length);
    (*table)->values = values;
    return values;
}

static void make_tables(Looper *looper) {
    Arena *arena = looper->arena;
    const Linear *system = looper->window->system;
    const Scalar type = looper->kernel->input->type;
    int64_t length = 0;
    for (int64_t i = 0; i < system->push; i++)
        length += row_length(looper, i);
    double *taps = add_table(arena, &looper->taps, "taps", type, length);
    double *offsets = add_table(arena, &looper->offsets, "offsets", type, system->push);
    double *starts = add_table(arena, &looper->starts, "starts", SCALAR_INT, system->push + 1);
    double *firsts = add_table(arena, &looper->firsts, "firsts", SCALAR_INT, system->push);
    double *lasts = add_table(arena, &looper->lasts, "lasts", SCALAR_INT, system->push);
    for (int64_t i = 0, count = 0; i < system->push; i++) {
        const Row *row = &system->outputs[i];
        for (int64_t k = 0; k < row_length(looper, i); k++)
            taps[count++] = convert_constant(type, tap_at(looper, row->taps, k));
        offsets[i] = convert_constant(type, row->offset);
        starts[i + 1] = (double)count;
        firsts[i] = row->taps.count ? (double)(row->taps.terms->at + looper->window->lead) : 0;
        lasts[i] = row->taps.count ? (double)(row->taps.terms[row->taps.count - 1].at + looper->window->lead) : 0;
    }
}

static void add_term(const Looper *looper, Block *block, const Expr *sum, const Expr *k) {
    Arena *arena = looper->arena;
    Var *input = looper->kernel->input;
    const int64_t spacing = tap_spacing(looper->window->system);
    const Expr *tap = expr_load(arena, looper->taps, expr_binary(arena, OP_ADD, looper->start, k));
    const Expr *cell = expr_load(arena, input, expr_scale_add(arena, k, spacing, looper->first));
    if (looper->folded)
        cell =
            expr_binary(arena, OP_ADD, cell, expr_load(arena, input, expr_scale_add(arena, k, -spacing, looper->last)));
    block_assign(arena, block, looper->kernel->loc, sum->var, NULL,
                 expr_binary(arena, OP_ADD, sum, expr_binary(arena, OP_MUL, tap, cell)))
        ->cannot_wrap = true;
}

/* Adds `trips` times `count` terms to as many sums, from the term `from`. All the rows take `all_trips` together. */
static void add_loop(const Looper *looper, Block *block, const Expr *const *sums, int count, const Expr *from,
                     const Expr *trips, int64_t all_trips) {
    if (all_trips == 0)
        return;
    Arena *arena = looper->arena;
    Var *counter = var_new(arena, "k", SCALAR_INT, STORAGE_LOCAL, 0);
    const Expr *k = expr_load(arena, counter, NULL);
    Block turn = {0};
    for (int i = 0; i < count; i++)
        add_term(looper, &turn, sums[i], expr_scale_add(arena, k, count, from ? from : expr_int(arena, i)));
    Stmt *loop = block_repeat(arena, block, looper->kernel->loc, counter, 1, turn);
    loop->value = expr_binary(arena, OP_LT, k, trips);
    loop->trips = (double)all_trips / (double)looper->window->system->push;
}

static Block looped_row(Looper *looper, const Expr *row) {
    Arena *arena = looper->arena;
    const Loc loc = looper->kernel->loc;
    Block block = {0};
    looper->start = block_let(arena, &block, loc, "start", expr_load(arena, looper->starts, row));
    const Expr *end = expr_load(arena, looper->starts, expr_binary(arena, OP_ADD, row, expr_int(arena, 1)));
    const Expr *count = block_let(arena, &block, loc, "count", expr_binary(arena, OP_SUB, end, looper->start));
    looper->first = block_let(arena, &block, loc, "first", expr_load(arena, looper->firsts, row));
    if (looper->folded)
        looper->last = block_let(arena, &block, loc, "last", expr_load(arena, looper->lasts, row));
    const Expr *sums[CORE_SUMS] = {block_let(arena, &block, loc, "sum", expr_load(arena, looper->offsets, row))};
    for (int i = 1; i < looper->sums; i++)
        sums[i] = block_let(arena, &block, loc, "sum", expr_constant(arena, looper->taps->type, 0));
    int64_t whole_trips = 0, odd_terms = 0;
    for (int64_t i = 0; i < looper->window->system->push; i++) {
        whole_trips += row_length(looper, i) / looper->sums;
        odd_terms += row_length(looper, i) % looper->sums;
    }
    const Expr *step = expr_int(arena, looper->sums);
    const Expr *trips = looper->sums > 1 ? expr_binary(arena, OP_DIV, count, step) : count;
    const Expr *done = expr_binary(arena, OP_MUL, trips, step), *total = sums[0];
    add_loop(looper, &block, sums, looper->sums, NULL, trips, whole_trips);
    add_loop(looper, &block, sums, 1, done, expr_binary(arena, OP_SUB, count, done), odd_terms);
    for (int i = 1; i < looper->sums; i++)
        total = expr_binary(arena, OP_ADD, total, sums[i]);
    block_assign(arena, &block, loc, looper->kernel->output, row, total);
    return block;
}

bool write_looped(Arena *arena, const Target *target, const Window *window, Kernel *kernel) {
    const Linear *system = window->system;
    if (system->states || linear_terms(system) == 0 || tap_spacing(system) == 0)
        return false;
    const bool reorders = target->on_core && kernel->input->type == SCALAR_FLOAT;
    const bool waits = reorders && !target->soft_floats && target->goal == COST_TIME &&
                       linear_terms(system) >= LEAST_SHARED_TERMS * system->push;
    Looper looper = {arena, window, kernel, reorders && rows_are_symmetric(arena, system),
                     .sums = waits ? CORE_SUMS : 1};
    make_tables(&looper);
    Var *row = var_new(arena, "row", SCALAR_INT, STORAGE_LOCAL, 0);
    block_repeat(arena, &kernel->work.body, kernel->loc, row, system->push,
                 looped_row(&looper, expr_load(arena, row, NULL)));
    return true;
}
