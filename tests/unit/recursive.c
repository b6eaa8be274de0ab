/* recursive.c: builds recursive routines, feeds them ragged calls, and compares them with the filter as written, in
 * double precision. */
#include "recursive_filters.h"
#include "routines.h"

#include <string.h>

typedef struct {
    const char *name;
    StateSpace system;
    double most_db;
    const Routine *routine;
    RecursiveVerdict verdict;
    RoutineCode run;
} Case;

/* ---- The cases ---- */

static void add_case(GArray *cases, const char *name, StateSpace system, double most_db) {
    const Case test = {.name = name, .system = system, .most_db = most_db};
    g_array_append_val(cases, test);
}

static void add_poles(Arena *arena, GArray *cases) {
    add_case(cases, "one pole", one_pole(arena, 0.946, 0.054), -130);
    add_case(cases, "slow complex pole", started(arena, on_complex(one_pole(arena, 0.9999, 1e-4))), -110);
    add_case(cases, "negative pole", section(arena, 0, 1, 0, 0.9, 0), -130);
    add_case(cases, "DC blocker", section(arena, 1, -1, 0, -0.995, 0), -130);
    add_case(cases, "integrator", one_pole(arena, 1, 1), -105);
    add_case(cases, "offset pole", offset(arena, one_pole(arena, 0.5, 1)), -130);
}

static void add_cascades(Arena *arena, GArray *cases) {
    add_case(cases, "order 2", butterworth(arena, 2, 0.1), -130);
    add_case(cases, "order 8", butterworth(arena, 8, 0.025), -128);
    add_case(cases, "narrow", butterworth(arena, 8, 0.002), -128);
    add_case(cases, "near Nyquist", butterworth(arena, 6, 0.495), -120);
    add_case(cases, "order 20", butterworth(arena, 20, 0.05), -120);
    add_case(cases, "complex", started(arena, offset(arena, on_complex(butterworth(arena, 10, 0.1)))), -120);
    StateSpace repeated = one_pole(arena, 0.99, 0.01);
    for (int i = 1; i < 7; i++)
        repeated = in_series(arena, repeated, one_pole(arena, 0.99, 0.01));
    add_case(cases, "repeated pole", repeated, -120);
    add_case(cases, "sharp resonance", section(arena, 1, 0, 0, -2 * 0.99999 * cos(0.7), 0.99999 * 0.99999), -116);
    add_case(cases, "no poles", section(arena, 1, 2, 3, 0, 0), -130);
    StateSpace local = on_complex(butterworth(arena, 8, 0.002));
    local.wants_local = true;
    add_case(cases, "local", local, -120);
}

static void add_rates(Arena *arena, GArray *cases) {
    add_case(cases, "decimator", resampled(arena, butterworth(arena, 8, 0.025), 1, 16), -128);
    add_case(cases, "complex decimator", on_complex(resampled(arena, butterworth(arena, 4, 0.1), 1, 3)), -128);
    add_case(cases, "interpolator", resampled(arena, butterworth(arena, 6, 0.08), 5, 1), -125);
    add_case(cases, "resampler", resampled(arena, butterworth(arena, 4, 0.05), 3, 7), -125);
    add_case(cases, "two channels", side_by_side(arena, butterworth(arena, 2, 0.1), section(arena, 0, 1, 1, 0, 0)),
             -125);
    add_case(cases, "peeking", offset(arena, random_system(arena, 5, 2, 7, 3)), -120);
    add_case(cases, "wide", started(arena, random_system(arena, 3, 37, 40, 21)), -120);
}

static void *load_cases(Arena *arena, GArray *cases, const Target *target) {
    GString *source = g_string_append(arena_string(arena), "#define WEIR_SAME_BITS\n");
    for (guint i = 0; i < cases->len; i++) {
        Case *test = &g_array_index(cases, Case, i);
        test->routine = recursive_routine(arena, target, &test->system, &test->verdict);
        g_assert_cmpstr(test->verdict.reason, ==, NULL);
        print_routine(source, test->routine, i);
    }
    void *library = native_load(source->str, target->lanes);
    for (guint i = 0; i < cases->len; i++)
        g_array_index(cases, Case, i).run = loaded_routine(library, i);
    return library;
}

/* ---- Running them ---- */

enum { CELLS = 12000 };

/* The output cells that this many input cells allow, given that `items` outputs are due at least. */
static size_t cells_due(const StateSpace *system, size_t cells, int64_t items) {
    const int64_t outputs = system->push / system->channels;
    while (items / outputs * system->pop + (system->need ? system->need[items % outputs] : system->peek) <=
           (int64_t)cells)
        items++;
    return (size_t)(items * system->channels);
}

/* Feeds the input in parts of up to `most` cells. What the routine should not depend on is all NaN. */
static void run_case(const Case *test, const float *input, float *output, int most) {
    Feed feed = feed_new(test->routine, test->run, input, output, NAN_BYTE);
    for (size_t due = 0; feed.arrived < CELLS;) {
        feed_ragged_part(&feed, CELLS, most);
        due = cells_due(&test->system, feed.arrived, (int64_t)due / test->system.channels);
        g_assert_cmpuint(feed.produced, ==, due);
    }
    feed_free(&feed);
}

/* As written, a term whose weight is zero is not there at all. */
static double written_row(const double *on_states, const double *on_inputs, const StateSpace *system,
                          const double *state, const float *input) {
    double sum = 0;
    for (int64_t j = 0; j < system->states; j++)
        sum += on_states[j] == 0 ? 0 : on_states[j] * state[j];
    for (int64_t j = 0; j < system->peek / system->channels; j++)
        sum += on_inputs[j] == 0 ? 0 : on_inputs[j] * input[j * system->channels];
    return sum;
}

static double cell_of(const double *cells, const StateSpace *system, int64_t item, int channel) {
    return cells ? cells[item * system->channels + channel] : 0;
}

static void run_as_written(const StateSpace *system, const float *input, double *output, int channel) {
    const int64_t states = system->states, inputs = system->peek / system->channels;
    g_autofree double *state = g_new0(double, 2 * states);
    for (int64_t i = 0; i < states; i++)
        state[i] = cell_of(system->initial, system, i, channel);
    for (int64_t at = channel; at < CELLS; at += system->pop, output += system->push) {
        for (int64_t i = 0; i < system->push / system->channels; i++)
            output[i * system->channels + channel] =
                written_row(system->c + i * states, system->d + i * inputs, system, state, input + at) +
                cell_of(system->output_offset, system, i, channel);
        for (int64_t i = 0; i < states; i++)
            state[states + i] = written_row(system->a + i * states, system->b + i * inputs, system, state, input + at) +
                                cell_of(system->state_offset, system, i, channel);
        memcpy(state, state + states, (size_t)states * sizeof(double));
    }
}

/* Noise after silence. Near the end an infinity and a NaN go into even cells, which leaves a second channel clean. */
static float *make_input(Arena *arena, const StateSpace *system) {
    float *input = NEW_ARRAY(arena, float, CELLS + system->peek + 1);
    for (int i = g_test_rand_int_range(200, 264); i < CELLS; i++)
        input[i] = (float)g_test_rand_double_range(-1, 1);
    input[CELLS - 2 * g_test_rand_int_range(400, 464)] = INFINITY;
    input[CELLS - 2 * g_test_rand_int_range(200, 264)] = NAN;
    return input;
}

static void check_outputs(const Case *test, const float *output, const double *expected, size_t due) {
    double signal = 0, error = 0, peak = 0;
    for (size_t i = 0; i < due; i++) {
        g_assert_cmpint(!isfinite(output[i]), ==, !isfinite(expected[i]));
        if (!isfinite(expected[i]))
            continue;
        signal += expected[i] * expected[i];
        error += (output[i] - expected[i]) * (output[i] - expected[i]);
        peak = fmax(peak, fabs(expected[i]));
        if (test->verdict.local)
            g_assert_cmpfloat(fabs(output[i] - expected[i]), <=, 1e-3 * peak);
        else if (peak == 0 && expected[i + 16] == 0)
            g_assert_cmpfloat(output[i], ==, 0);
    }
    const double error_db = 10 * log10(error / signal);
    g_test_message("%s: %.1f dB, predicted %.1f%s", test->name, error_db, test->verdict.error_db,
                   test->verdict.local ? ", local" : "");
    g_assert_cmpfloat(error_db, <, test->most_db);
    g_assert_cmpfloat(error_db, <, test->verdict.error_db + 20);
}

/* A tone that swells smoothly out of silence, so that there is no click for a filter to pass. Later noise takes over.
 */
static float *make_tone(Arena *arena, const StateSpace *system, double step, int noise_from) {
    float *input = NEW_ARRAY(arena, float, CELLS + system->peek + 1);
    for (int i = 0; i < CELLS; i++) {
        const double swell = (1 + erf((i - 3000) / 400.0)) / 2, phase = step * floor((double)i / system->channels);
        input[i] = (float)(i < noise_from ? swell * sin(phase) : g_test_rand_double_range(-1, 1));
    }
    return input;
}

static double *expected_outputs(Arena *arena, const StateSpace *system, const float *input) {
    double *expected = NEW_ARRAY(arena, double, (CELLS / system->pop + 1) * system->push + 16);
    for (int channel = 0; channel < system->channels; channel++)
        run_as_written(system, input, expected, channel);
    return expected;
}

/* Returns the outputs, having seen that calls of any size give the same bits. */
static const float *run_every_way(Arena *arena, const Case *test, const float *input, size_t due) {
    float *output = NEW_ARRAY(arena, float, due), *again = NEW_ARRAY(arena, float, due);
    g_assert_false(test->routine->fickle);
    run_case(test, input, output, CELLS / 2);
    for (int most = 3; most < 1000; most *= 8) {
        run_case(test, input, again, most);
        assert_same_cells(output, again, due);
    }
    return output;
}

static void check_stopped_tone(Arena *arena, const Case *test) {
    const StateSpace *system = &test->system;
    const size_t due = cells_due(system, CELLS, 0), faint = cells_due(system, 2 * CELLS / 3, 0);
    const float *input = make_tone(arena, system, 1.3, 2 * CELLS / 3);
    const float *output = run_every_way(arena, test, input, due);
    const double *expected = expected_outputs(arena, system, input);
    double signal = 0, error = 0;
    for (size_t i = 0; i < faint; i++) {
        signal += expected[i] * expected[i];
        error += pow(output[i] - expected[i], 2);
    }
    /* A single pole has no guard, and stops little. The balanced basis drops states 180 dB below the input. */
    g_assert_cmpfloat(error, <, signal * (system->states == 1 ? 1e-9 : 1e-10) + 1e-19 * (double)faint);
}

static void check_case(Arena *arena, const Case *test) {
    const StateSpace *system = &test->system;
    const size_t due = cells_due(system, CELLS, 0);
    const float *input = make_input(arena, system);
    check_outputs(test, run_every_way(arena, test, input, due), expected_outputs(arena, system, input), due);
    g_assert_true(test->verdict.local || !system->wants_local);
    check_stopped_tone(arena, test);
}

/* ---- The tests ---- */

static Target target_with(int lanes) {
    return (Target){.lanes = lanes, .registers = lanes == 8 ? 16 : 32, .optimise = true, .linear = true};
}

static void test_filters(gconstpointer data) {
    const Target target = target_with(GPOINTER_TO_INT(data));
    Arena *arena = arena_new();
    GArray *cases = arena_array(arena, sizeof(Case));
    add_poles(arena, cases);
    add_cascades(arena, cases);
    add_rates(arena, cases);
    void *library = load_cases(arena, cases, &target);
    for (guint i = 0; i < cases->len; i++)
        check_case(arena, &g_array_index(cases, Case, i));
    dlclose(library);
    arena_free(arena);
}

static void assert_declined(Arena *arena, Target target, StateSpace system) {
    RecursiveVerdict verdict;
    g_assert_null(recursive_routine(arena, &target, &system, &verdict));
    g_assert_nonnull(verdict.reason);
}

static void test_declines(void) {
    Arena *arena = arena_new();
    const StateSpace plain = butterworth(arena, 4, 0.1), integrator = one_pole(arena, 1, 1);
    assert_declined(arena, (Target){.lanes = 1}, plain);
    assert_declined(arena, (Target){.lanes = 8, .exact = true}, plain);
    assert_declined(arena, (Target){.lanes = 8, .memory_budget = 100}, plain);
    assert_declined(arena, target_with(16), one_pole(arena, 1.0001, 1));
    assert_declined(arena, target_with(16), one_pole(arena, 0.5, NAN));
    assert_declined(arena, target_with(16), section(arena, 1, 0, 0, -2 * cos(0.1), 1));
    assert_declined(arena, target_with(16), in_series(arena, integrator, integrator));
    arena_free(arena);
}

static void test_order_has_no_cliff(void) {
    const Target target = target_with(16);
    for (int order = 2; order <= 40; order += 2) {
        Arena *arena = arena_new();
        const StateSpace system = butterworth(arena, order, 0.02);
        RecursiveVerdict verdict;
        const Routine *routine = recursive_routine(arena, &target, &system, &verdict);
        g_assert_nonnull(routine);
        g_assert_cmpfloat(routine->cycles, <, 1.5 + order / 4.0);
        g_assert_cmpfloat(verdict.error_db, <, -120);
        arena_free(arena);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    native_add_test("/recursive/filters", test_filters);
    g_test_add_func("/recursive/declines", test_declines);
    g_test_add_func("/recursive/order_has_no_cliff", test_order_has_no_cliff);
    return g_test_run();
}
