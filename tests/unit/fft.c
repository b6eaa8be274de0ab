/* fft.c: builds FFT convolutions and guarded direct routines, feeds them calls of every length, and compares them with
 * sums in double precision. */
#include "linear/fft_form.h"
#include "linear/guard.h"
#include "routines.h"

#include <math.h>

typedef enum {
    COMPLEX_ITEMS = 1,
    COMPLEX_TAPS = 2,
    OFFSETS = 4,
    COMBINED = 8,   /* the taps are not floats */
    RESAMPLER = 16, /* windows move along with the outputs, which are due as soon as theirs is full */
    UNEVEN = 32,    /* windows start and end anywhere, and one is empty */
    FOR_FLOPS = 64,
    GAPS = 128, /* some taps are zero, and must pass no NaN on */
    DIRECT = 256,
} Trait;

typedef struct {
    int pop, push, taps, traits;
} Shape;

static const Shape SHAPES[] = {
    {1, 1, 40, FOR_FLOPS},
    {1, 1, 257, UNEVEN | OFFSETS},
    {1, 1, 1024, 0},
    {1, 1, 900, COMBINED | UNEVEN},
    {1, 1, 20000, 0},
    {1, 1, 500, GAPS},
    {1, 1, 500, GAPS | COMPLEX_ITEMS},
    {2, 1, 900, GAPS},
    {1, 1, 700, COMPLEX_ITEMS | OFFSETS},
    {1, 1, 600, COMPLEX_ITEMS | COMPLEX_TAPS},
    {5, 1, 3001, RESAMPLER},
    {3, 1, 1500, COMPLEX_ITEMS | COMBINED},
    {1, 6, 650, UNEVEN},
    {2, 3, 1300, RESAMPLER | OFFSETS},
    {3, 2, 800, RESAMPLER | COMPLEX_ITEMS},
    {1, 1, 9, DIRECT | COMBINED | COMPLEX_ITEMS},
    {4, 1, 90, DIRECT | COMBINED | GAPS},
    {7, 5, 40, DIRECT | COMBINED | RESAMPLER | OFFSETS},
};

typedef struct {
    Fir fir;
    const Routine *routine;
    double error_db;
    RoutineCode run;
} Case;

/* ---- Filters ---- */

/* They add up to nearly 0, so as to stop a steady level. */
static double *random_taps(Arena *arena, int64_t count) {
    double *taps = NEW_ARRAY(arena, double, count + 1);
    double power = 0, mean = 0;
    for (int64_t k = 0; k < count; k++) {
        taps[k] = g_test_rand_double_range(-1, 1);
        mean += taps[k] / (double)count;
    }
    for (int64_t k = 0; k < count; k++)
        power += pow(taps[k] - mean, 2);
    for (int64_t k = 0; k < count; k++)
        taps[k] = (float)((taps[k] - mean) / sqrt(power));
    return taps;
}

static FirOutput make_output(Arena *arena, const Shape *shape, int index) {
    FirOutput output = {.count = shape->taps};
    if (shape->traits & UNEVEN) {
        output.first = 7 * index + 3;
        output.count = index == 2 ? 0 : shape->taps - output.first - 20 * index;
    }
    if (shape->traits & RESAMPLER) {
        output.first = (index * shape->pop + shape->push - 1) / shape->push;
        output.need = output.first + output.count;
    }
    double *taps = random_taps(arena, output.count);
    for (int64_t k = 20; (shape->traits & GAPS) && k < output.count; k += 157) {
        taps[k - 1] = (float)(taps[k - 1] + taps[k]);
        taps[k] = 0;
    }
    for (int64_t k = 0; (shape->traits & COMBINED) && k < output.count; k++)
        taps[k] *= 0.9;
    output.taps = taps;
    if (shape->traits & COMPLEX_TAPS)
        output.imaginary = random_taps(arena, output.count);
    for (int part = 0; part < 2 && (shape->traits & OFFSETS); part++)
        output.offset[part] = (index + part + 1) / 8.0;
    return output;
}

static Fir make_fir(Arena *arena, const Shape *shape) {
    FirOutput *outputs = NEW_ARRAY(arena, FirOutput, shape->push);
    Fir fir = {shape->pop, shape->pop, shape->push, (shape->traits & COMPLEX_ITEMS) ? 2 : 1, outputs, NULL, 0};
    for (int i = 0; i < shape->push; i++) {
        outputs[i] = make_output(arena, shape, i);
        fir.peek = MAX(fir.peek, outputs[i].first + outputs[i].count + 2);
    }
    return fir;
}

/* ---- Running them ---- */

/* The output cells that the filter as described produces from this many input cells. */
static size_t cells_due(const Fir *fir, size_t cells) {
    int64_t due = 0;
    for (int64_t i = 0; i < fir->push; i++) {
        const int64_t spare =
            (int64_t)cells / fir->channels - (fir->outputs[i].need ? fir->outputs[i].need : fir->peek);
        due += spare < 0 ? 0 : spare / fir->pop + 1;
    }
    return (size_t)(due * fir->channels);
}

/* Calls come in runs, either ragged or all of one power of two firings, with lengths from one firing to `most`. */
typedef struct {
    int most, scale, calls;
    bool even;
} Pace;

static size_t next_part(Pace *pace, const Routine *routine) {
    if (pace->calls-- == 0) {
        pace->scale = MAX(1, pace->most >> g_test_rand_int_range(0, 8));
        pace->calls = g_test_rand_int_range(0, 2 + 2048 / pace->scale);
        pace->even = g_test_rand_bit();
    }
    const int cells = pace->scale * (int)routine->pop;
    return (size_t)(pace->even ? cells : g_test_rand_int_range(1, cells + 1));
}

static size_t next_room(const Pace *pace, const Routine *routine) {
    const int half_firings = pace->even ? 2 * pace->scale : g_test_rand_int_range(2, 2 * pace->scale + 2);
    return (size_t)(routine->push * half_firings / 2);
}

/* Scratch and slack are full of `stale` bytes. */
static void run_case(const Case *test, const float *input, size_t cells, float *output, int most, int stale) {
    const Routine *routine = test->routine;
    Feed feed = feed_new(routine, test->run, input, output, stale);
    feed.arrived = (size_t)routine->peek / 2;
    for (Pace pace = {.most = most}; feed.arrived < cells;) {
        const size_t part = next_part(&pace, routine);
        feed.arrived = MIN(cells, feed.arrived + part);
        while (feed_call(&feed, next_room(&pace, routine)))
            continue;
        g_assert_cmpuint(feed.produced, ==, cells_due(&test->fir, feed.arrived));
    }
    feed_free(&feed);
}

/* ---- Judging them ---- */

static double reference(const Fir *fir, const float *input, int64_t cell) {
    const int64_t item = cell / fir->channels, part = cell % fir->channels;
    const FirOutput *output = &fir->outputs[item % fir->push];
    const float *window = input + (item / fir->push * fir->pop + output->first) * fir->channels;
    double sum = output->offset[part];
    for (int64_t k = 0; k < output->count; k++)
        sum += output->taps[k] != 0 ? output->taps[k] * window[k * fir->channels + part] : 0;
    for (int64_t k = 0; output->imaginary && k < output->count; k++)
        sum += (part == 0 ? -1 : 1) * output->imaginary[k] * window[2 * k + 1 - part];
    return sum;
}

typedef enum { NOISE, BURSTS, SPOILED, HUGE_LEVEL, STOPPED, STEPS, SIGNALS } Signal;

static const float HUGE_CELL = 3e37F;

static void make_signal(float *input, size_t cells, size_t window, Signal signal) {
    for (size_t i = 0; i < cells; i++)
        input[i] = (float)g_test_rand_double_range(-1, 1) * (signal == HUGE_LEVEL ? HUGE_CELL : 1);
    for (size_t at = window / 3; signal == BURSTS && at < cells; at += (size_t)g_test_rand_int_range(1, 300))
        for (size_t end = at + window - 20 + (size_t)g_test_rand_int_range(0, 700); at < MIN(end, cells); at++)
            input[at] = 0;
    if (signal == SPOILED) {
        input[window / 2] = INFINITY;
        input[cells - window / 3] = input[cells / 2] = NAN;
        input[cells / 4] = input[cells / 4 + 6] = -INFINITY;
    }
    for (size_t i = 0; signal == STOPPED && i < cells; i++)
        input[i] = 1 + 1e-5F * input[i];
    for (size_t i = 0; signal == STEPS && i < cells; i++)
        input[i] *= i < cells / 8 ? 1e15F : i < cells / 2 || i > cells - cells / 8 ? 1e-5F : 1;
}

/* Whether every tap of the firing that has this output meets a zero. */
static bool is_silent(const Fir *fir, const float *input, size_t cell) {
    const float *window = input + (int64_t)cell / fir->channels / fir->push * fir->pop * fir->channels;
    for (const FirOutput *output = fir->outputs; output < fir->outputs + fir->push; output++)
        for (int64_t k = output->first * fir->channels; k < (output->first + output->count) * fir->channels; k++)
            if (window[k] != 0)
                return false;
    return true;
}

/* The longest filters are checked at a sample of their outputs. */
static size_t sample_step(const Fir *fir, size_t due) {
    return (size_t)((double)due * (double)fir->peek / 4e6) | 1;
}

static void check_outputs(const Case *test, const float *input, const float *output, size_t due, double level) {
    const Fir *fir = &test->fir;
    double error = 0, count = 0;
    for (size_t cell = 0; cell < due; cell += sample_step(fir, due), count++) {
        const double wanted = reference(fir, input, (int64_t)cell);
        g_assert_cmpint(!isfinite(output[cell]), ==, !isfinite(wanted));
        if (cell + (size_t)test->routine->push < due && is_silent(fir, input, cell))
            g_assert_cmpfloat(output[cell], ==, (float)wanted);
        error += isfinite(wanted) ? pow((output[cell] - wanted) / level, 2) : 0;
    }
    g_assert_cmpfloat(10 * log10(error / count), <, test->error_db + 3);
}

/* Against the output, and not the input: as a whole, and for each cell against the loudest within a guard's stretch. */
static void check_faint_outputs(const Case *test, const float *input, const float *output, size_t due) {
    enum { STRETCH = 512 };
    double error = 0, signal = 0;
    for (size_t cell = 0; cell < due; cell += sample_step(&test->fir, due)) {
        const double wanted = reference(&test->fir, input, (int64_t)cell);
        float nearby = 0;
        for (size_t i = cell - MIN(cell, STRETCH); i < MIN(cell + STRETCH, due); i += 11)
            nearby = MAX(nearby, fabsf(output[i]));
        g_assert_cmpfloat(fabs(output[cell] - wanted), <=, 1e-3 * nearby);
        error += pow(output[cell] - wanted, 2);
        signal += wanted * wanted;
    }
    g_assert_cmpfloat(10 * log10(error / signal), <, -100);
}

/* Runs one call of a batch from `firing`, with exactly its window. */
static void run_batch(Feed *feed, size_t firing) {
    const Routine *routine = feed->routine;
    memset(feed->state, 0, (size_t)routine->progress_bytes);
    feed->consumed = firing * (size_t)routine->pop;
    feed->produced = 0;
    feed->arrived = feed->consumed + (size_t)((routine->batch - 1) * routine->pop + routine->peek);
    feed_call(feed, (size_t)(routine->batch * routine->push));
    g_assert_cmpuint(feed->produced, ==, routine->batch * routine->push);
}

/* A state that has had other calls, and one that has had none, give the same bits. */
static void check_windowed(const Case *test, const float *input, size_t cells) {
    const Routine *routine = test->routine;
    const size_t due = cells_due(&test->fir, cells), batch = (size_t)(routine->batch * routine->push);
    g_assert(due > 0 && batch > 0);
    g_autofree float *output = g_new(float, due);
    g_autofree float *again = g_new(float, batch);
    Feed used = feed_new(routine, test->run, input, output, NAN_BYTE);
    while (used.arrived < cells / 2)
        feed_ragged_part(&used, cells, 300);
    for (size_t firing = 0; firing <= 6000; firing += 3000) {
        Feed fresh = feed_new(routine, test->run, input, again, 0x4f);
        run_batch(&used, firing);
        run_batch(&fresh, firing);
        assert_same_cells(output, again, fresh.produced);
        feed_free(&fresh);
    }
    feed_free(&used);
}

static void check_case(const Case *test) {
    const Fir *fir = &test->fir;
    g_test_message("%s", test->routine->call);
    const size_t window = (size_t)test->routine->peek, cells = 3 * window + 16000 * (size_t)test->routine->pop;
    const size_t due = cells_due(fir, cells);
    g_autofree float *input = g_new(float, cells);
    g_autofree float *output = g_new0(float, due);
    for (Signal signal = NOISE; signal < SIGNALS; signal++) {
        make_signal(input, cells, window, signal);
        /* A stale NaN that leaked would be repaired, so a large number is the better witness. */
        for (int most = 512; most <= 8192; most *= 16) {
            run_case(test, input, cells, output, most, signal == SPOILED ? NAN_BYTE : 0x4f);
            if (signal >= STOPPED)
                check_faint_outputs(test, input, output, due);
            else
                check_outputs(test, input, output, due,
                              (signal == HUGE_LEVEL ? HUGE_CELL : 1) * sqrt(fir->channels / 3.0));
        }
        if (test->routine->windowed && (signal == BURSTS || signal == STEPS))
            check_windowed(test, input, cells);
    }
}

/* ---- The tests ---- */

static Target target_with(int lanes, CostGoal goal) {
    return (Target){.lanes = lanes, .registers = lanes == 8 ? 16 : 32, .optimise = true, .linear = true, .goal = goal};
}

static void test_shapes(gconstpointer data) {
    const int lanes = GPOINTER_TO_INT(data);
    Arena *arena = arena_new();
    GString *source = arena_string(arena);
    Case cases[G_N_ELEMENTS(SHAPES)];
    for (guint i = 0; i < G_N_ELEMENTS(SHAPES); i++) {
        const Target target = target_with(lanes, (SHAPES[i].traits & FOR_FLOPS) ? COST_FLOPS : COST_TIME);
        cases[i].fir = make_fir(arena, &SHAPES[i]);
        cases[i].routine = fft_routine(arena, &target, &cases[i].fir, (Sequel){0}, &cases[i].error_db);
        if (SHAPES[i].traits & DIRECT) {
            const Routine *direct = fir_routine(arena, &target, &cases[i].fir);
            cases[i].routine = guarded_routine(arena, &target, &cases[i].fir, direct, (Sequel){0});
            cases[i].error_db = -130;
        }
        g_assert_nonnull(cases[i].routine);
        g_assert_true(cases[i].routine->fickle);
        g_assert_true(cases[i].routine->windowed || SHAPES[i].taps != 1024);
        g_assert_cmpfloat(cases[i].error_db, <, -125);
        print_routine(source, cases[i].routine, i);
    }
    void *library = native_load(source->str, lanes);
    for (guint i = 0; i < G_N_ELEMENTS(SHAPES); i++) {
        cases[i].run = loaded_routine(library, i);
        check_case(&cases[i]);
    }
    dlclose(library);
    arena_free(arena);
}

static void test_declines(void) {
    Arena *arena = arena_new();
    double error_db = 0;
    const Fir fir = make_fir(arena, &(Shape){1, 1, 1000, 0}), brief = make_fir(arena, &(Shape){1, 1, 3, 0});
    g_assert_null(fft_routine(arena, &(Target){.lanes = 1}, &fir, (Sequel){0}, &error_db));
    g_assert_null(
        fft_routine(arena, &(Target){.lanes = 8, .registers = 16, .exact = true}, &fir, (Sequel){0}, &error_db));
    g_assert_null(fft_routine(arena, &(Target){.lanes = 8, .registers = 16, .memory_budget = 9000}, &fir, (Sequel){0},
                              &error_db));
    g_assert_null(fft_routine(arena, &(Target){.lanes = 8, .registers = 16}, &brief, (Sequel){0}, &error_db));
    arena_free(arena);
}

static void test_cost_has_no_cliff(void) {
    const Target target = target_with(16, COST_TIME);
    for (int pop = 1; pop <= 64; pop *= 8) {
        double cycles = INFINITY, error_db = 0;
        for (int taps = 150 * pop; taps <= 200000; taps = taps * 3 / 2) {
            Arena *arena = arena_new();
            const Fir fir = make_fir(arena, &(Shape){pop, 1, taps, 0});
            const Routine *routine = fft_routine(arena, &target, &fir, (Sequel){0}, &error_db);
            g_assert_nonnull(routine);
            g_assert_cmpfloat(routine->cycles, <, MIN(1.7 * cycles, 25 * pop));
            cycles = routine->cycles;
            arena_free(arena);
        }
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    native_add_test("/fft/shapes", test_shapes);
    g_test_add_func("/fft/declines", test_declines);
    g_test_add_func("/fft/cost_has_no_cliff", test_cost_has_no_cliff);
    return g_test_run();
}
