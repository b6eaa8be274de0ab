/* fir.c: builds FIR routines, feeds them ragged calls, and compares them with sums in double precision.
 *
 * It runs the variant that is chosen for each filter and some of the others; `-m thorough` runs them all. */
#include "linear/fir_variant.h"
#include "routines.h"

#include <math.h>
#include <string.h>

typedef enum {
    SYMMETRIC = 1,
    ANTISYMMETRIC = 2,
    COMPLEX_ITEMS = 4,
    COMPLEX_TAPS = 8,
    OFFSETS = 16,
    OPEN_TAPS = 32,
    SPARSE = 64,
    RESAMPLER = 128, /* windows move along with the outputs, which are due as soon as theirs is full */
    UNEVEN = 256,    /* windows start and end anywhere, and some are empty */
    RAGGED = 512,    /* windows differ in length by a few taps */
} Trait;

typedef struct {
    int pop, push, taps, traits;
} Shape;

static const Shape SHAPES[] = {
    {1, 1, 2, 0},
    {1, 1, 19, OFFSETS | UNEVEN},
    {1, 1, 64, SYMMETRIC},
    {1, 1, 111, SYMMETRIC | SPARSE},
    {1, 1, 77, ANTISYMMETRIC | COMPLEX_ITEMS | OFFSETS},
    {1, 1, 90, OPEN_TAPS},
    {1, 1, 3001, 0},
    {10, 1, 65, SYMMETRIC | COMPLEX_ITEMS},
    {5, 1, 61, SYMMETRIC},
    {2, 1, 301, SYMMETRIC},
    {3, 1, 200, COMPLEX_ITEMS | OPEN_TAPS},
    {12, 1, 5, RESAMPLER},
    {37, 1, 700, 0},
    {300, 1, 45, OPEN_TAPS | RESAMPLER | COMPLEX_ITEMS},
    {160, 147, 32, RESAMPLER},
    {1, 8, 12, RESAMPLER},
    {2, 3, 21, RESAMPLER | COMPLEX_ITEMS | OFFSETS},
    {50, 3, 9, RESAMPLER},
    {7, 5, 70, RESAMPLER | SPARSE | OFFSETS},
    {3, 4, 6, RESAMPLER | RAGGED},
    {5, 4, 37, RESAMPLER | RAGGED | COMPLEX_ITEMS},
    {3, 5, 40, UNEVEN | OFFSETS},
    {1, 1, 33, COMPLEX_ITEMS | COMPLEX_TAPS | OFFSETS},
    {4, 2, 17, COMPLEX_ITEMS | COMPLEX_TAPS | RESAMPLER},
};

typedef struct {
    Fir fir;
    const Routine *routine;
    RoutineCode run;
} Case;

/* ---- Filters ---- */

static double *random_taps(Arena *arena, int64_t count, int traits) {
    double *taps = NEW_ARRAY(arena, double, count + 1);
    for (int64_t k = 0; k < count; k++)
        taps[k] = (traits & SPARSE) && k % 2 == 1 ? 0 : (float)g_test_rand_double_range(-1, 1);
    for (int64_t k = 0; k < count && (traits & (SYMMETRIC | ANTISYMMETRIC)); k++) {
        const int64_t mirror = count - 1 - k;
        taps[mirror] = (traits & SYMMETRIC) ? taps[k] : k == mirror ? 0 : -taps[k];
    }
    return taps;
}

static FirOutput make_output(Arena *arena, const Shape *shape, int index) {
    FirOutput output = {.count = shape->taps};
    if (shape->traits & UNEVEN) {
        output.first = (7 * index + 3) % shape->taps;
        output.count = index == 2 ? 0 : shape->taps - output.first - index;
    }
    if (shape->traits & RAGGED)
        output.count += index;
    if (shape->traits & RESAMPLER) {
        output.first = (index * shape->pop + shape->push - 1) / shape->push;
        output.need = output.first + output.count;
    }
    output.taps = random_taps(arena, output.count, shape->traits);
    if (shape->traits & COMPLEX_TAPS)
        output.imaginary = random_taps(arena, output.count, 0);
    for (int part = 0; part < 2 && (shape->traits & OFFSETS); part++)
        output.offset[part] = index + part + 1;
    return output;
}

static Fir make_fir(Arena *arena, const Shape *shape) {
    FirOutput *outputs = NEW_ARRAY(arena, FirOutput, shape->push);
    Fir fir = {shape->pop, shape->pop, shape->push, (shape->traits & COMPLEX_ITEMS) ? 2 : 1, outputs, NULL, 0};
    for (int i = 0; i < shape->push; i++) {
        outputs[i] = make_output(arena, shape, i);
        fir.peek = MAX(fir.peek, outputs[i].first + outputs[i].count);
    }
    if (shape->traits & OPEN_TAPS) {
        fir.open_taps = var_new(arena, "taps", SCALAR_FLOAT, STORAGE_OPEN, shape->taps);
        fir.open_taps->values = outputs[0].taps;
    }
    return fir;
}

static void *load_cases(GArray *cases, int lanes) {
    g_autoptr(GString) source = g_string_new(NULL);
    for (guint i = 0; i < cases->len; i++)
        print_routine(source, g_array_index(cases, Case, i).routine, i);
    void *library = native_load(source->str, lanes);
    for (guint i = 0; i < cases->len; i++)
        g_array_index(cases, Case, i).run = loaded_routine(library, i);
    return library;
}

/* ---- Running them ---- */

/* The output cells that the filter as described produces from this many input cells. */
static size_t cells_due(const Fir *fir, size_t cells) {
    int64_t item = 0;
    for (;; item++) {
        const int64_t need = fir->outputs[item % fir->push].need;
        if ((item / fir->push * fir->pop + (need ? need : fir->peek)) * fir->channels > (int64_t)cells)
            return (size_t)(item * fir->channels);
    }
}

/* Feeds the input in parts of up to `most` cells. What the routine should not depend on is all NaN. */
static size_t run_case(const Case *test, const float *input, size_t cells, float *output, int most) {
    Feed feed = feed_new(test->routine, test->run, input, output, NAN_BYTE);
    while (feed.arrived < cells) {
        feed_ragged_part(&feed, cells, most);
        g_assert_cmpuint(feed.produced, ==, cells_due(&test->fir, feed.arrived));
    }
    feed_free(&feed);
    return feed.produced;
}

static void check_output(const Fir *fir, const float *input, int64_t cell, float got) {
    const int64_t item = cell / fir->channels, part = cell % fir->channels;
    const FirOutput *output = &fir->outputs[item % fir->push];
    const float *window = input + (item / fir->push * fir->pop + output->first) * fir->channels;
    double sum = output->offset[part], scale = fabs(sum);
    bool covers_bad_cell = false;
    for (int64_t k = 0; k < output->count; k++) {
        const double cell_value = window[k * fir->channels + part];
        const double term = output->taps[k] == 0 ? 0 : output->taps[k] * cell_value;
        const double cross = output->imaginary ? output->imaginary[k] * window[2 * k + 1 - part] : 0;
        covers_bad_cell |= !isfinite(cell_value);
        sum += part == 0 ? term - cross : term + cross;
        scale += fabs(term) + fabs(cross);
    }
    if (!isfinite(sum))
        g_assert_false(isfinite(got));
    else if (isfinite(got) || !covers_bad_cell)
        g_assert_cmpfloat(fabs(got - sum), <=, 1e-6 * scale);
}

static void check_case(const Case *test) {
    const Fir *fir = &test->fir;
    g_test_message("%s", test->routine->call);
    const size_t cells = (size_t)((3 * fir->peek + 700 * fir->pop / MIN(fir->push, fir->pop) + 1500) * fir->channels);
    const size_t due = cells_due(fir, cells);
    g_autofree float *input = g_new(float, cells);
    g_autofree float *output = g_new(float, due + 1);
    g_autofree float *again = g_new(float, due + 1);
    for (size_t i = 0; i < cells; i++)
        input[i] = i > cells / 8 && i < cells / 4 ? 0 : (float)g_test_rand_double_range(-1, 1);
    input[cells - 40] = NAN;
    input[cells / 20] = INFINITY;
    g_assert_cmpuint(run_case(test, input, cells, output, (int)cells), ==, due);
    for (size_t i = 0; i < due; i++)
        check_output(fir, input, (int64_t)i, output[i]);
    g_assert_cmpuint(run_case(test, input, cells, again, 60 + (int)cells / 100), ==, due);
    for (size_t i = 0; i < due; i++)
        check_output(fir, input, (int64_t)i, again[i]);
    /* Only the path for short calls sums in another order. */
    if (!strstr(test->routine->call, "weir_is_few"))
        assert_same_cells(output, again, due);
}

/* ---- The tests ---- */

static Target target_with(int lanes) {
    return (Target){.lanes = lanes, .registers = lanes == 8 ? 16 : 32, .optimise = true, .linear = true};
}

static void test_variants(gconstpointer data) {
    const Target target = target_with(GPOINTER_TO_INT(data));
    Arena *arena = arena_new();
    GArray *cases = arena_array(arena, sizeof(Case));
    for (guint i = 0; i < G_N_ELEMENTS(SHAPES); i++) {
        Case test = {.fir = make_fir(arena, &SHAPES[i])};
        test.routine = fir_routine(arena, &target, &test.fir);
        g_assert_nonnull(test.routine);
        const char *chosen = test.routine->call;
        g_array_append_val(cases, test);
        FirProblem problem;
        const GArray *offers = fir_offers(arena, &target, &test.fir, &problem);
        for (guint j = 0; j < offers->len; j++) {
            test.routine = fir_build(&problem, &g_array_index(offers, FirOffer, j));
            const bool sampled = (i + j + target.lanes) % 11 == 0 || strstr(test.routine->call, "weir_fir_permuted");
            if (strcmp(test.routine->call, chosen) != 0 && (g_test_thorough() || sampled))
                g_array_append_val(cases, test);
        }
    }
    void *library = load_cases(cases, target.lanes);
    for (guint i = 0; i < cases->len; i++)
        check_case(&g_array_index(cases, Case, i));
    dlclose(library);
    arena_free(arena);
}

static void test_declines(void) {
    Arena *arena = arena_new();
    const Fir fir = make_fir(arena, &(Shape){1, 1, 64, 0});
    g_assert_null(fir_routine(arena, &(Target){.lanes = 1}, &fir));
    g_assert_null(fir_routine(arena, &(Target){.lanes = 8, .registers = 16, .exact = true}, &fir));
    g_assert_null(fir_routine(arena, &(Target){.lanes = 8, .registers = 16, .memory_budget = 100}, &fir));
    const Target target = target_with(16);
    const FirOutput infinite = {.count = 2, .taps = (const double[]){1, 1e300}};
    g_assert_null(fir_routine(arena, &target, &(Fir){1, 2, 1, 1, &infinite, NULL, 0}));
    arena_free(arena);
}

static void test_cost_has_no_cliff(void) {
    const Target target = target_with(16);
    for (int pop = 1; pop <= 1000; pop *= 10) {
        for (int taps = 2; taps <= 100000; taps = taps * 5 / 2) {
            Arena *arena = arena_new();
            const Fir fir = make_fir(arena, &(Shape){pop, 1, taps, 0});
            const Routine *routine = fir_routine(arena, &target, &fir);
            g_assert_nonnull(routine);
            g_assert_cmpfloat(routine->cycles, <, 3 + taps / 8.0);
            arena_free(arena);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    native_add_test("/fir/variants", test_variants);
    g_test_add_func("/fir/declines", test_declines);
    g_test_add_func("/fir/cost_has_no_cliff", test_cost_has_no_cliff);
    return g_test_run();
}
