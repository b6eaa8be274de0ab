/* open_sums.c: makes one FIR of stages without state, such as a bank of bands with open gains, and writes the setup
 * code that adds up its taps.
 *
 * Each tap is a sum of terms, and each term a constant times a few coefficients. Stages combine only if every live one
 * fires at the same moment as the whole, so a change of the taps is exactly the change as written. */
#include "linear/open_parts.h"

#include "linear/cancel.h"
#include "linear/facts.h"
#include "linear/fir_find.h"

enum {
    MOST_FACTORS = 4,
    MOST_TERMS = 1 << 16,
    MOST_LOOPS = 256,      /* in the setup code, one for each kind of term */
    MOST_FACTOR_SIZE = 32, /* in operations */
    LEAST_TAPS = 8,
    TAPS_A_LANE = 12, /* a fixed FIR costs at most as much as a direct sum of so many, since it may use the FFT */
};

typedef struct {
    int64_t cell;
    double constant;
    int factor_count;
    const Expr *factors[MOST_FACTORS];
} Product;

typedef struct {
    int64_t pop, peek, push;
    GArray **outputs; /* Product */
    int64_t products;
    int firs;      /* filters in it that sum several cells and peek */
    bool open_fir; /* one of them has open taps */
    bool live;
    bool cancels; /* it takes an exact difference of its input, which taps would round */
} Sums;

static Sums *sums_new(Arena *arena, int64_t pop, int64_t peek, int64_t push) {
    Sums *sums = CLONE(arena, Sums, &((Sums){pop, peek, push, .outputs = NEW_ARRAY(arena, GArray *, push)}));
    for (int64_t i = 0; i < push; i++)
        sums->outputs[i] = arena_array(arena, sizeof(Product));
    return sums;
}

static const Product *product_at(const GArray *products, guint number) {
    return &g_array_index(products, Product, number);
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

/* ---- Reading ---- */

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
    if (value->op == OP_LOAD)
        return false;
    visit_later(visits, a, visit.weight, value->op == OP_NEG ? -1 : 1);
    if (b)
        visit_later(visits, b, visit.weight, value->op == OP_SUB ? -1 : 1);
    return true;
}

static bool read_output(Opener *opener, const LinearFiring *firing, Sums *sums, int64_t output) {
    g_autoptr(GArray) visits = g_array_new(FALSE, FALSE, sizeof(Visit));
    visit_later(visits, firing->trace->outputs[output], (Product){.constant = 1}, 1);
    while (visits->len) {
        Visit visit = g_array_index(visits, Visit, visits->len - 1);
        g_array_set_size(visits, visits->len - 1);
        visit.weight.cell = value_input_cell(visit.value);
        if (visit.weight.cell >= 0 ? !add_product(opener, sums, output, visit.weight)
                                   : !pass_on(opener->arena, firing, visits, visit))
            return false;
    }
    return true;
}

static const Sums *filter_sums(Opener *opener, Stream *filter) {
    const LinearFiring *firing = firing_of(opener, filter);
    if (!firing || firing->trace->updates->len || works_in_more_precision(filter))
        return NULL;
    const Phase *work = &filter->kernel->work;
    Sums *sums = sums_new(opener->arena, work->pop, work->peek, work->push);
    for (int64_t i = 0; i < work->push; i++) {
        if (!read_output(opener, firing, sums, i))
            return NULL;
    }
    sums->firs = work->peek > work->pop && sums->outputs[0]->len >= LEAST_TAPS / 2;
    sums->open_fir = sums->firs && firing->open;
    sums->live = firing->live;
    sums->cancels = trace_cancels(firing->trace, false);
    return sums;
}

/* ---- Combining ---- */

static void take_traits(Sums *whole, const Sums *part, bool reads_input) {
    whole->firs += part->firs;
    whole->open_fir |= part->open_fir;
    whole->live |= part->live;
    whole->cancels |= part->cancels && reads_input;
}

/* NULL unless `b` fires once on each firing of `a`. */
static const Sums *in_series(Opener *opener, const Sums *a, const Sums *b) {
    if (!a || !b || b->pop != a->push || b->peek != a->push)
        return NULL;
    Sums *both = sums_new(opener->arena, a->pop, a->peek, b->push);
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

static const Sums *sums_of(Opener *opener, Stream *stream);

/* Only a later stage that waits for all of its outputs makes this the same as the split-join, whose first branches may
 * push early. */
static const Sums *splitjoin_sums(Opener *opener, Stream *splitjoin) {
    const guint count = splitjoin->children->len;
    const Sums **parts = NEW_ARRAY(opener->arena, const Sums *, count);
    int64_t peek = 0;
    for (guint i = 0; i < count; i++) {
        parts[i] = splitjoin->duplicate ? sums_of(opener, stream_child(splitjoin, i)) : NULL;
        if (!parts[i] || parts[i]->pop != parts[0]->pop || parts[i]->push != splitjoin->join[i])
            return NULL;
        peek = MAX(peek, parts[i]->peek);
    }
    Sums *sums = sums_new(opener->arena, parts[0]->pop, peek, total_weight(splitjoin->join, count));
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

static const Sums *wire_sums(Opener *opener, int width) {
    Sums *sums = sums_new(opener->arena, width, width, width);
    for (int cell = 0; cell < width; cell++)
        add_product(opener, sums, cell, (Product){.cell = cell, .constant = 1});
    return sums;
}

static const Sums *find_sums(Opener *opener, Stream *stream) {
    if (stream->input.cell != SCALAR_FLOAT || stream->input.width == 0 || stream->item_cells || opener->effort < 0)
        return NULL;
    if (stream->kind == STREAM_FILTER || stream->kind == STREAM_SPLITJOIN)
        return (stream->kernel ? filter_sums : splitjoin_sums)(opener, stream);
    if (stream->kind != STREAM_PIPELINE && stream->kind != STREAM_WIRE)
        return NULL;
    GPtrArray *stages = arena_list(opener->arena);
    stream_list_stages(stream, stages);
    const Sums *sums = stages->len ? sums_of(opener, stages->pdata[0]) : wire_sums(opener, stream->input.width);
    for (guint i = 1; sums && i < stages->len; i++)
        sums = in_series(opener, sums, sums_of(opener, stages->pdata[i]));
    return sums;
}

static const Sums *sums_of(Opener *opener, Stream *stream) {
    if (!g_hash_table_contains(opener->sums, stream))
        g_hash_table_insert(opener->sums, stream, (void *)find_sums(opener, stream));
    return g_hash_table_lookup(opener->sums, stream);
}

/* ---- One FIR ---- */

/* The taps for one output. Tap k goes with cell first + k * stride. */
typedef struct {
    int64_t first, count;
    int stride;
    GPtrArray *loops; /* each a GArray of the Products that differ only in numbers */
} Taps;

static bool is_element(const Expr *factor) {
    return factor->op == OP_LOAD && factor->a && factor->a->op == OP_CONSTANT;
}

static bool same_factors(const Product *a, const Product *b, bool but_for_indexes) {
    bool same = a->factor_count == b->factor_count;
    for (int f = 0; same && f < a->factor_count; f++) {
        const Expr *x = a->factors[f], *y = b->factors[f];
        same = but_for_indexes && is_element(x) && is_element(y) ? x->var == y->var : expr_equal(x, y);
    }
    return same;
}

static bool sort_into_loops(Arena *arena, const GArray *products, GPtrArray *loops) {
    for (guint i = 0; i < products->len; i++) {
        guint loop = loops->len;
        while (loop > 0 && !same_factors(product_at(products, i), product_at(loops->pdata[loop - 1], 0), true))
            loop--;
        if (loop == 0)
            g_ptr_array_add(loops, arena_array(arena, sizeof(Product)));
        g_array_append_vals(loops->pdata[(loop ? loop : loops->len) - 1], product_at(products, i), 1);
        if (loops->len > MOST_LOOPS)
            return false;
    }
    return true;
}

/* Returns false if there are too few, or a gap, where a tap of zero would pass on a NaN that the program never read. */
static bool find_taps(Arena *arena, const GArray *products, int stride, Taps *taps) {
    int64_t first = INT64_MAX, last = 0, read = 0;
    for (guint i = 0; i < products->len; i++) {
        first = MIN(first, product_at(products, i)->cell);
        last = MAX(last, product_at(products, i)->cell);
    }
    *taps = (Taps){first, (last - first) / stride + 1, stride, arena_list(arena)};
    if (taps->count < LEAST_TAPS || taps->count > products->len)
        return false;
    bool *seen = NEW_ARRAY(arena, bool, taps->count);
    for (guint i = 0; i < products->len; i++) {
        const int64_t place = product_at(products, i)->cell - first;
        if (place % stride)
            return false;
        read += !seen[place / stride];
        seen[place / stride] = true;
    }
    return read == taps->count && sort_into_loops(arena, products, taps->loops);
}

/* Whether the second output is the first, a cell later, as for real taps on complex items. */
static bool is_paired(const Sums *sums) {
    bool paired = sums->push == 2 && sums->outputs[0]->len == sums->outputs[1]->len;
    for (guint i = 0; paired && i < sums->outputs[0]->len; i++) {
        const Product *a = product_at(sums->outputs[0], i), *b = product_at(sums->outputs[1], i);
        paired = a->cell % 2 == 0 && b->cell == a->cell + 1 && a->constant == b->constant && same_factors(a, b, false);
    }
    return paired;
}

/* With one gain for all of its taps, a FIR is better left to the forms for fixed ones. */
static bool pays(const Opener *opener, const Sums *sums, const Taps *taps) {
    const GArray *products = sums->outputs[0];
    bool several = false;
    for (guint i = 1; i < products->len && !several; i++)
        several = !same_factors(product_at(products, 0), product_at(products, i), false);
    return several && (sums->open_fir || taps->count <= (int64_t)sums->firs * TAPS_A_LANE * opener->target->lanes);
}

/* Number `term` of some numbers, as a formula if they go in even steps. */
static const Expr *listed(Arena *arena, Scalar type, const double *numbers, guint count, const Expr *term) {
    const double step = type == SCALAR_INT && count > 1 ? numbers[1] - numbers[0] : 0;
    bool even = true;
    for (guint i = 0; i < count; i++)
        even &= numbers[i] == numbers[0] + step * i;
    const Expr *first = expr_constant(arena, type, numbers[0]);
    if (even)
        return step == 0 ? first : expr_scale_add(arena, term, (int64_t)step, first);
    Var *table = var_new(arena, type == SCALAR_INT ? "places" : "weights", type, STORAGE_TABLE, (int)count);
    table->values = numbers;
    return expr_load(arena, table, term);
}

static const Expr *factor_of_term(Arena *arena, const GArray *loop, int number, const Expr *term) {
    const Expr *factor = product_at(loop, 0)->factors[number];
    if (!is_element(factor))
        return factor;
    double *indexes = NEW_ARRAY(arena, double, loop->len);
    for (guint i = 0; i < loop->len; i++)
        indexes[i] = product_at(loop, i)->factors[number]->a->value;
    return expr_load(arena, factor->var, listed(arena, SCALAR_INT, indexes, loop->len, term));
}

static void write_loop(Arena *arena, Block *block, Loc loc, const Taps *taps, const GArray *loop, Var *totals) {
    double *places = NEW_ARRAY(arena, double, loop->len), *constants = NEW_ARRAY(arena, double, loop->len);
    for (guint i = 0; i < loop->len; i++) {
        const int64_t place = (product_at(loop, i)->cell - taps->first) / taps->stride;
        places[i] = (double)place;
        constants[i] = product_at(loop, i)->constant;
    }
    const Expr *term = new_loop_counter(arena, "term"), *place = listed(arena, SCALAR_INT, places, loop->len, term);
    const Expr *value = listed(arena, SCALAR_DOUBLE, constants, loop->len, term);
    for (int f = 0; f < product_at(loop, 0)->factor_count; f++)
        value =
            expr_binary(arena, OP_MUL, value, expr_convert(arena, SCALAR_DOUBLE, factor_of_term(arena, loop, f, term)));
    Block body = {0};
    block_assign(arena, &body, loc, totals, place, expr_binary(arena, OP_ADD, expr_load(arena, totals, place), value));
    block_repeat(arena, block, loc, term->var, loop->len, body);
}

/* Returns the OPEN array that the setup fills. */
static Var *write_setup(const Opener *opener, Loc loc, const Taps *taps, bool live) {
    Arena *arena = opener->arena;
    Block *block = begin_setup_step(opener, loc), round = {0};
    Var *totals = var_new(arena, "totals", SCALAR_DOUBLE, STORAGE_LOCAL, (int)taps->count);
    Var *rounded = var_new(arena, "taps", SCALAR_FLOAT, STORAGE_OPEN, (int)taps->count);
    rounded->live = live;
    block_declare(arena, block, loc, totals, NULL);
    EACH_IN(GArray, loop, taps->loops)
        write_loop(arena, block, loc, taps, loop, totals);
    const Expr *tap = new_loop_counter(arena, "tap");
    block_assign(arena, &round, loc, rounded, tap, expr_convert(arena, SCALAR_FLOAT, expr_load(arena, totals, tap)));
    block_repeat(arena, block, loc, tap->var, taps->count, round);
    return rounded;
}

/* A plain filter, which the tuned routines then recognise. It pushes a cell for each cell of its stride. */
static Stream *fir_filter(const Opener *opener, const Stream *span, ItemType output, const Sums *sums,
                          const Taps *taps) {
    Arena *arena = opener->arena;
    const Loc loc = span->loc;
    Var *weights = write_setup(opener, loc, taps, sums->live);
    Stream *filter = stream_new(arena, STREAM_FILTER, span->name, loc, span->input, output);
    Kernel *kernel = filter->kernel = kernel_new(arena, span->name, loc);
    kernel->input = var_new(arena, "in", SCALAR_FLOAT, STORAGE_INPUT, 0);
    kernel->output = var_new(arena, "out", SCALAR_FLOAT, STORAGE_OUTPUT, 0);
    kernel->work = (Phase){.loc = loc, .pop = sums->pop, .peek = sums->peek, .push = taps->stride};
    Block *body = &kernel->work.body;
    for (int part = 0; part < taps->stride; part++) {
        const Expr *tap = new_loop_counter(arena, "tap");
        const Expr *sum = block_let(arena, body, loc, "sum", expr_constant(arena, SCALAR_FLOAT, 0));
        const Expr *cell = expr_scale_add(arena, tap, taps->stride, expr_int(arena, taps->first + part));
        const Expr *product =
            expr_binary(arena, OP_MUL, expr_load(arena, weights, tap), expr_load(arena, kernel->input, cell));
        Block step = {0};
        block_assign(arena, &step, loc, sum->var, NULL, expr_binary(arena, OP_ADD, sum, product))->cannot_wrap = true;
        block_repeat(arena, body, loc, tap->var, taps->count, step);
        block_assign(arena, body, loc, kernel->output, expr_int(arena, part), sum);
    }
    return filter;
}

/* Complex taps make two real FIRs on the cells of the input. */
static Stream *fir_for_each_part(const Opener *opener, const Stream *span, const Sums *sums, const Taps *taps) {
    static const ItemType real = {"float", ITEM_NUMBER, SCALAR_FLOAT, 1};
    Arena *arena = opener->arena;
    Stream *both = stream_new(arena, STREAM_SPLITJOIN, span->name, span->loc, span->input, span->output);
    both->duplicate = true;
    both->split = NEW_ARRAY(arena, int64_t, 2);
    both->join = NEW_ARRAY(arena, int64_t, 2);
    for (int part = 0; part < 2; part++) {
        both->split[part] = span->input.width;
        both->join[part] = 1;
        g_ptr_array_add(both->children, fir_filter(opener, span, real, sums, &taps[part]));
    }
    return both;
}

static bool is_tuned_already(Opener *opener, Stream *span) {
    return span->kernel && tune_fir(opener->arena, opener->target, firing_of(opener, span)->trace, &span->kernel->work);
}

static Stream *as_one_fir(Opener *opener, Stream *span, const Sums *sums) {
    if (sums->push != span->output.width || sums->push > 2 || sums->cancels || sums->firs == 0 ||
        span->kind == STREAM_SPLITJOIN)
        return NULL;
    const bool paired = is_paired(sums), apart = sums->push == 2 && !paired;
    Taps taps[2];
    if (!find_taps(opener->arena, sums->outputs[0], paired ? 2 : 1, &taps[0]) || !pays(opener, sums, &taps[0]) ||
        (apart && !find_taps(opener->arena, sums->outputs[1], 1, &taps[1])) ||
        (span->kernel && (opener->target->lanes == 1 || is_tuned_already(opener, span))))
        return NULL;
    stream_note(opener->arena, span->kind == STREAM_PIPELINE ? stream_child(span, 0) : span,
                "%s a FIR of %d taps, which the setup code works out",
                span->kernel ? "rewritten as"
                             : arena_printf(opener->arena, "combined up to '%s' into",
                                            stream_child(span, span->children->len - 1)->name),
                (int)taps[0].count);
    return apart ? fir_for_each_part(opener, span, sums, taps) : fir_filter(opener, span, span->output, sums, taps);
}

Stream *combine_open_sums(Opener *opener, const GPtrArray *stages, guint first, guint *count) {
    GPtrArray *runs = arena_list(opener->arena);
    for (const Sums *sums = sums_of(opener, stages->pdata[first]); sums && (runs->len || sums->firs);) {
        g_ptr_array_add(runs, (void *)sums);
        const guint next = first + runs->len;
        sums = next < stages->len ? in_series(opener, sums, sums_of(opener, stages->pdata[next])) : NULL;
    }
    for (*count = runs->len; *count > 0; --*count) {
        Stream *made =
            as_one_fir(opener, stream_pipeline(opener->arena, stages, first, *count), runs->pdata[*count - 1]);
        if (made)
            return made;
    }
    return NULL;
}
