/* linear.c: the timing of combined systems, and piecewise ints against plain evaluation. */
#include "linear/combine.h"
#include "linear/piecewise.h"

enum { TRIALS = 3000, INPUTS = 60, POSITIONS = 37 };

static int64_t between(int low, int high) {
    return g_test_rand_int_range(low, high + 1);
}

/* A filter that peeks, or a delay of zeros. */
static const Linear *random_stage(Algebra *algebra) {
    static const double zeros[8] = {0};
    if (between(0, 2) == 0) {
        const Stream wire = {.input = {.width = 1}, .items = zeros, .item_cells = between(1, G_N_ELEMENTS(zeros))};
        return linear_wire(algebra, &wire);
    }
    Linear system = {.pop = between(1, 4), .push = between(1, 4), .input_width = 1, .output_width = 1};
    const int64_t peek = system.pop + between(0, 3);
    Row *rows = NEW_ARRAY(algebra->arena, Row, system.push);
    for (int64_t i = 0; i < system.push; i++) {
        for (int64_t cell = 0; cell < peek; cell++)
            add_tap(algebra, cell, (double)between(-2, 2));
        rows[i] = take_row(algebra, peek);
    }
    system.outputs = rows;
    return CLONE(algebra->arena, Linear, &system);
}

/* Every output that is due from the input. */
static GArray *run(Arena *arena, const Linear *system, const GArray *input) {
    GArray *outputs = arena_array(arena, sizeof(double));
    double *states =
        arena_copy(arena, system->initial ? system->initial : &(double){0}, sizeof(double) * system->states);
    for (int64_t start = 0;; start += system->pop) {
        double *next = NEW_ARRAY(arena, double, system->states);
        for (int64_t i = 0; i < linear_rows(system); i++) {
            const Row *row = linear_row(system, i);
            if (i < system->push && start + row->need > input->len)
                return outputs;
            double sum = row->offset;
            EACH_TERM(term, row->taps) {
                const int64_t cell = start + term->at;
                sum += cell >= 0 && cell < input->len ? term->weight * g_array_index(input, double, cell) : 0;
            }
            EACH_TERM(term, row->states)
                sum += term->weight * states[term->at];
            if (i < system->push)
                g_array_append_val(outputs, sum);
            else
                next[i - system->push] = sum;
        }
        states = next;
    }
}

static void assert_same_as_stages(Arena *arena, const Linear *whole, const Linear *const *stages, int count) {
    GArray *input = arena_array(arena, sizeof(double));
    while (input->len < INPUTS) {
        const GArray *expected = input, *got = run(arena, whole, input);
        for (int i = 0; i < count; i++)
            expected = run(arena, stages[i], expected);
        g_assert_cmpuint(got->len, ==, expected->len);
        for (guint i = 0; i < got->len; i++)
            g_assert_cmpfloat(g_array_index(got, double, i), ==, g_array_index(expected, double, i));
        const double item = (double)between(-9, 9);
        g_array_append_val(input, item);
    }
}

static void test_series_gives_each_output_on_time(void) {
    int combined = 0;
    for (int trial = 0; trial < TRIALS / 10; trial++) {
        Arena *arena = arena_new();
        Algebra algebra = algebra_new(arena);
        const Linear *stages[] = {random_stage(&algebra), random_stage(&algebra), random_stage(&algebra)};
        const bool leftward = between(0, 1);
        const Linear *pair = linear_series(&algebra, stages[!leftward], stages[1 + !leftward]);
        const Linear *whole = !pair      ? NULL
                              : leftward ? linear_series(&algebra, pair, stages[2])
                                         : linear_series(&algebra, stages[0], pair);
        if (whole)
            assert_same_as_stages(arena, whole, stages, G_N_ELEMENTS(stages));
        combined += whole != NULL;
        arena_free(arena);
    }
    g_assert_cmpint(combined, >, TRIALS / 30);
}

static const Expr *random_int(Arena *arena, Var *position, int depth) {
    static const Op ops[] = {OP_ADD, OP_SUB, OP_MUL, OP_REM, OP_BIT_AND, OP_LT, OP_GE, OP_EQ, OP_SELECT};
    if (depth == 0)
        return between(0, 1) ? expr_load(arena, position, NULL) : expr_int(arena, between(-3, POSITIONS));
    const Op op = ops[between(0, G_N_ELEMENTS(ops) - 1)];
    const Expr *a = random_int(arena, position, depth - 1),
               *b = random_int(arena, position, (int)between(0, depth - 1));
    return op == OP_SELECT ? expr_select(arena, expr_binary(arena, OP_LT, a, b), a, b) : expr_binary(arena, op, a, b);
}

static double evaluate(const Expr *expr, int64_t position) {
    if (expr->op == OP_CONSTANT || expr->op == OP_LOAD)
        return expr->op == OP_LOAD ? (double)position : expr->value;
    if (expr->op == OP_SELECT)
        return evaluate(evaluate(expr->a, position) != 0 ? expr->b : expr->c, position);
    return op_fold(expr->op, SCALAR_INT, evaluate(expr->a, position), expr->b ? evaluate(expr->b, position) : 0);
}

static void test_pieces_match_every_position(void) {
    int known = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Arena *arena = arena_new();
        Var *position = var_new(arena, "position", SCALAR_INT, STORAGE_STATE, 0);
        Trace *trace = trace_new(arena, 0);
        const Expr *expr = trace_intern(trace, random_int(arena, position, 3));
        const Piecewise *function = &piecewise_values(trace, position, POSITIONS)[as_value(expr)->id];
        for (int64_t x = 0, i = 0; function->count && x < POSITIONS; x++) {
            i += function->pieces[i].last < x;
            g_assert_cmpint(piece_at(&function->pieces[i], x), ==, (int64_t)evaluate(expr, x));
        }
        known += function->count > 1;
        arena_free(arena);
    }
    g_assert_cmpint(known, >, TRIALS / 20);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/linear/series gives each output on time", test_series_gives_each_output_on_time);
    g_test_add_func("/linear/pieces match every position", test_pieces_match_every_position);
    return g_test_run();
}
