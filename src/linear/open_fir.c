/* open_fir.c: makes one FIR of stages that are sums, such as a bank of bands with open gains, and writes the setup code
 * that adds up its taps. */
#include "linear/open_sums.h"

#include "linear/fir_find.h"

enum {
    MOST_LOOPS = 256, /* in the setup code, one for each kind of term */
    LEAST_TAPS = 8,
    TAPS_A_LANE = 12, /* a fixed FIR costs at most as much as a direct sum of so many, since it may use the FFT */
};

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

static Stream *after_zeros(Arena *arena, Stream *fir, int64_t zeros) {
    Stream *wire = stream_new(arena, STREAM_WIRE, fir->name, fir->loc, fir->input, fir->input);
    wire->items = NEW_ARRAY(arena, double, zeros);
    wire->item_cells = zeros;
    GPtrArray *both = arena_list(arena);
    g_ptr_array_add(both, wire);
    g_ptr_array_add(both, fir);
    return zeros ? stream_pipeline(arena, both, 0, 2) : fir;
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
    Stream *fir =
        apart ? fir_for_each_part(opener, span, sums, taps) : fir_filter(opener, span, span->output, sums, taps);
    return after_zeros(opener->arena, fir, sums->delay);
}

Stream *combine_open_sums(Opener *opener, const GPtrArray *stages, guint first, guint *count) {
    GPtrArray *runs = arena_list(opener->arena);
    for (const Sums *sums = sums_of(opener, stages->pdata[first]); sums && (runs->len || sums->firs);) {
        g_ptr_array_add(runs, (void *)sums);
        const guint next = first + runs->len;
        sums = next < stages->len ? sums_in_series(opener, sums, sums_of(opener, stages->pdata[next])) : NULL;
    }
    for (*count = runs->len; *count > 0; --*count) {
        Stream *made =
            as_one_fir(opener, stream_pipeline(opener->arena, stages, first, *count), runs->pdata[*count - 1]);
        if (made)
            return made;
    }
    return NULL;
}
