/* recursive_error.c: predicts a block form's error, by running it in floats beside the filter as written in doubles.
 *
 * Noise gives the overall error. Impulses out of silence show whether it is local: a basis that mixes the states also
 * mixes their rounding errors, which then swamp an output that should still be zero, or nearly so. */
#include "linear/recursive_parts.h"

#include <math.h>
#include <string.h>

enum { LEAST_BLOCKS = 64, IMPULSE_BLOCKS = 24, MOST_IMPULSES = 12 };
#define MOST_PRODUCTS 2e6 /* that a run on noise may take */
#define SETTLED 8.0       /* errors have built up once this fraction of the memory has passed */
#define LOCAL_ERROR 1e-4  /* against the recent peak of the same output */
#define UNDERFLOW 1e-25   /* below which floats may have been flushed to zero */
#define NO_ERROR_DB (-200.0)

typedef struct {
    const Recurrence *filter;
    const Lifted *lifted;
    int constant; /* the channel whose offsets and initial state apply, or -1 */
    double *written;
    float *state, *next;
    double *inputs;
    double *expected, *got; /* the last block's outputs */
} Trial;

static Trial trial_new(Arena *arena, const Recurrence *filter, const Lifted *lifted, int constant) {
    const Trial trial = {.filter = filter,
                         .lifted = lifted,
                         .constant = constant,
                         .written = NEW_ARRAY(arena, double, 2 * filter->states + filter->push),
                         .state = NEW_ARRAY(arena, float, lifted->f.rows),
                         .next = NEW_ARRAY(arena, float, lifted->f.rows),
                         .inputs = NEW_ARRAY(arena, double, lifted->h.columns),
                         .expected = NEW_ARRAY(arena, double, lifted->h.rows),
                         .got = NEW_ARRAY(arena, double, lifted->h.rows)};
    for (int64_t i = 0; constant >= 0 && i < filter->states; i++)
        trial.written[i] = *dense_at(filter->initial, i, constant);
    for (int64_t i = 0; constant >= 0 && i < lifted->f.rows; i++)
        trial.state[i] = (float)*dense_at(lifted->initial, i, constant);
    return trial;
}

/* As a fused multiply-add rounds it, near enough, and without a call. */
static float multiply_add(double weight, double value, float sum) {
    return (float)((double)(float)weight * value + sum);
}

static float offset_of(const Trial *trial, Dense offsets, int64_t row) {
    return trial->constant < 0 ? 0 : (float)*dense_at(offsets, row, trial->constant);
}

static float add_inputs(const Trial *trial, Dense matrix, int64_t row, float sum) {
    for (int64_t j = 0; j < matrix.columns; j++)
        if (*dense_at(matrix, row, j) != 0)
            sum = multiply_add(*dense_at(matrix, row, j), trial->inputs[j], sum);
    return sum;
}

static void run_rounded(const Trial *trial) {
    const Lifted *lifted = trial->lifted;
    const int64_t states = lifted->f.rows;
    for (int64_t i = 0; i < lifted->o.rows; i++) {
        float sum = offset_of(trial, lifted->output_offset, i);
        for (int64_t j = 0; j < states; j++)
            sum = multiply_add(*dense_at(lifted->o, i, j), trial->state[j], sum);
        trial->got[i] = add_inputs(trial, lifted->h, i, sum);
    }
    for (int64_t i = 0; i < states; i++) {
        const bool slow = is_slow_pole(*dense_at(lifted->f, i, i));
        float sum = add_inputs(trial, lifted->k, i, offset_of(trial, lifted->state_offset, i));
        for (int residue = lifted->refined; residue >= 0; residue--)
            for (int64_t j = 0; j < states; j++)
                sum = multiply_add(stored_transition(lifted->f, i, j, residue), trial->state[j], sum);
        trial->next[i] = slow ? trial->state[i] + sum : sum;
    }
    memcpy(trial->state, trial->next, (size_t)states * sizeof(float));
}

/* Runs a block both ways, and slides the inputs along. Returns how many are kept; the rest are left as zeros. */
static int64_t run_block(const Trial *trial) {
    const Recurrence *filter = trial->filter;
    for (int64_t firing = 0; firing < trial->lifted->firings; firing++)
        memcpy(trial->expected + firing * filter->push,
               recurrence_fire(filter, trial->written, trial->inputs + firing * filter->pop, trial->constant),
               (size_t)filter->push * sizeof(double));
    run_rounded(trial);
    const int64_t popped = trial->lifted->firings * filter->pop, kept = filter->peek - filter->pop;
    memmove(trial->inputs, trial->inputs + popped, (size_t)kept * sizeof(double));
    memset(trial->inputs + kept, 0, (size_t)popped * sizeof(double));
    return kept;
}

/* ---- Noise ---- */

static int64_t noise_blocks(const Recurrence *filter, const Lifted *lifted, double memory) {
    const int64_t products = (lifted->f.rows + lifted->h.rows) * (lifted->f.rows + lifted->h.columns) +
                             lifted->firings * filter->starts[filter->states + filter->push];
    return (int64_t)fmax(LEAST_BLOCKS, fmin(2 * memory / (double)lifted->firings, MOST_PRODUCTS / (double)products));
}

/* Uniform from -1 to 1, and the same in every run. */
static void fill_with_noise(GRand *random, double *cells, int64_t first, int64_t end) {
    for (int64_t j = first; j < end; j++)
        cells[j] = (float)g_rand_double_range(random, -1, 1);
}

/* The error's power over the signal's, for the worst of a firing's outputs. */
static double noise_error(Arena *arena, const Recurrence *filter, const Lifted *lifted, int channel, int64_t blocks) {
    const Trial trial = trial_new(arena, filter, lifted, channel);
    double *signal = NEW_ARRAY(arena, double, filter->push), *error = NEW_ARRAY(arena, double, filter->push);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int64_t block = 0, kept = 0; block < blocks; block++) {
        fill_with_noise(random, trial.inputs, kept, lifted->h.columns);
        kept = run_block(&trial);
        for (int64_t i = 0; i < lifted->h.rows; i++) {
            signal[i % filter->push] += trial.expected[i] * trial.expected[i];
            error[i % filter->push] += (trial.got[i] - trial.expected[i]) * (trial.got[i] - trial.expected[i]);
        }
    }
    double worst = 0;
    for (int64_t i = 0; i < filter->push; i++)
        if (error[i] != 0)
            worst = isfinite(error[i]) ? fmax(worst, error[i] / signal[i]) : INFINITY;
    return worst;
}

/* How many times too short a run is for errors to have built up. An integrator's do so for ever, as they do as written,
 * and its figure is for the run alone. */
static double shortfall_of(double memory, int64_t firings) {
    return isfinite(memory) ? memory / SETTLED / (double)firings : 0;
}

static double error_db(Arena *arena, const Recurrence *filter, const Lifted *lifted, double memory) {
    const int64_t blocks = noise_blocks(filter, lifted, memory);
    double worst = 0;
    for (int channel = 0; channel < filter->channels; channel++)
        worst = fmax(worst, noise_error(arena, filter, lifted, channel, blocks));
    /* Errors go on adding up as a random walk, or in step if a rounded coefficient detunes a resonance. */
    const double shortfall = shortfall_of(memory, blocks * lifted->firings);
    worst *= fmax(1, lifted->f.rows == 1 || lifted->refined ? shortfall : shortfall * fmax(1, shortfall / 4));
    return fmax(10 * log10(worst), NO_ERROR_DB);
}

/* However its sums are written, the filter rounds its state to floats after each firing. That alone is counted. */
static void measure_as_written(Arena *arena, const Recurrence *filter, int64_t firings, double memory,
                               RecursiveVerdict *verdict) {
    double *exact = NEW_ARRAY(arena, double, 2 * filter->states + filter->push);
    double *rounded = NEW_ARRAY(arena, double, 2 * filter->states + filter->push);
    const int64_t cells = firings * filter->pop + filter->peek;
    double *inputs = NEW_ARRAY(arena, double, cells), signal = 0, error = 0;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    fill_with_noise(random, inputs, 0, cells);
    for (int64_t firing = 0; firing < firings; firing++, inputs += filter->pop) {
        const double *wanted = recurrence_fire(filter, exact, inputs, -1);
        const double *got = recurrence_fire(filter, rounded, inputs, -1);
        for (int64_t i = 0; i < filter->states; i++)
            rounded[i] = (float)rounded[i];
        for (int64_t i = 0; i < filter->push; i++) {
            signal += wanted[i] * wanted[i];
            error += (got[i] - wanted[i]) * (got[i] - wanted[i]);
        }
    }
    verdict->gain = 3 * signal / (double)(firings * filter->pop);
    error *= fmax(1, shortfall_of(memory, firings));
    verdict->written_db = error > 0 ? 10 * log10(error / signal) : NO_ERROR_DB;
}

/* ---- Impulses ---- */

static bool impulse_is_local(Arena *arena, const Recurrence *filter, const Lifted *lifted, double memory,
                             int64_t input) {
    const Trial trial = trial_new(arena, filter, lifted, -1);
    double *recent = NEW_ARRAY(arena, double, filter->push);
    /* The peak fades about as fast as the filter's slowest mode, but outlasts a zero crossing. */
    const double fade = exp(-30 / fmax(memory, 32));
    trial.inputs[input] = 1;
    for (int block = 0; block < IMPULSE_BLOCKS; block++) {
        run_block(&trial);
        for (int64_t i = 0; i < lifted->h.rows; i++) {
            double *peak = &recent[i % filter->push];
            *peak = fmax(*peak * fade, fabs(trial.expected[i]));
            if (!(fabs(trial.got[i] - trial.expected[i]) <= LOCAL_ERROR * *peak + UNDERFLOW))
                return false;
        }
    }
    return true;
}

/* The last inputs of a block are the hardest, since all of their response comes through the state. */
static bool is_local(Arena *arena, const Recurrence *filter, const Lifted *lifted, double memory) {
    const int64_t last = lifted->h.columns - 1, impulses = MIN(MAX(filter->peek, 2), MOST_IMPULSES);
    for (int64_t input = last; input >= 0 && input > last - impulses; input--)
        if (!impulse_is_local(arena, filter, lifted, memory, input))
            return false;
    return impulse_is_local(arena, filter, lifted, memory, filter->peek - filter->pop);
}

RecursiveVerdict recursive_measure(Arena *arena, const Recurrence *filter, const Lifted *lifted, double memory) {
    RecursiveVerdict verdict = {.error_db = error_db(arena, filter, lifted, memory),
                                .local = is_local(arena, filter, lifted, memory)};
    measure_as_written(arena, filter, noise_blocks(filter, lifted, memory) * lifted->firings, memory, &verdict);
    return verdict;
}
