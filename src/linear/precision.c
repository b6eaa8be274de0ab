/* precision.c: a model for sums, and a trial for recursive filters, whose error depends too much on their basis. */
#include "linear/precision.h"

#include <math.h>
#include <string.h>

enum { LEAST_FIRINGS = 1024, MOST_FIRINGS = 1 << 16, SEED = 1 };

/* The power of the error in one rounding. */
#define FLOAT_ROUNDING_DB (-151.5)
#define DOUBLE_ROUNDING_DB (-326.0)
#define FORGOTTEN 1e-4

double sum_error_db(const Linear *system, Scalar type) {
    /* The partial sums have half the power of the whole, on average. The taps and the products are rounded too. */
    const double roundings = (double)linear_terms(system) / (double)system->push / 2 + 2;
    return (type == SCALAR_FLOAT ? FLOAT_ROUNDING_DB : DOUBLE_ROUNDING_DB) + 10 * log10(roundings);
}

typedef struct {
    const Linear *system;
    bool rounds;
    double states[LINEAR_MOST_STATES];
} Machine;

static double rounded(const Machine *machine, double value) {
    return machine->rounds ? (float)value : value;
}

static double add_products(const Machine *machine, double sum, Terms terms, const double *values) {
    EACH_TERM(term, terms)
        sum = rounded(machine, sum + rounded(machine, rounded(machine, term->weight) * values[term->at]));
    return sum;
}

static double row_value(const Machine *machine, const Row *row, const double *input) {
    const double of_input = add_products(machine, rounded(machine, row->offset), row->taps, input);
    return add_products(machine, of_input, row->states, machine->states);
}

static void advance(Machine *machine, const double *input) {
    double next[LINEAR_MOST_STATES];
    for (int64_t s = 0; s < machine->system->states; s++)
        next[s] = row_value(machine, &machine->system->updates[s], input);
    memcpy(machine->states, next, sizeof *next * (size_t)machine->system->states);
}

static Machine machine_new(const Linear *system, bool rounds) {
    Machine machine = {system, rounds, {0}};
    for (int64_t s = 0; s < system->states; s++)
        machine.states[s] = rounded(&machine, system->initial[s]);
    return machine;
}

/* The firings in which a state dies away with no input; 0 if they are too many. */
static int64_t memory_firings(const Linear *system, GRand *random) {
    Machine machine = {system, false, {0}};
    for (int64_t s = 0; s < system->states; s++)
        machine.states[s] = g_rand_double_range(random, 0.5, 1);
    for (int64_t firings = 1; firings <= MOST_FIRINGS; firings++) {
        double next[LINEAR_MOST_STATES] = {0}, size = 0;
        for (int64_t s = 0; s < system->states; s++) {
            next[s] = add_products(&machine, 0, system->updates[s].states, machine.states);
            size += fabs(next[s]);
        }
        if (!isfinite(size) || size < FORGOTTEN)
            return isfinite(size) ? firings : 0;
        memcpy(machine.states, next, sizeof next);
    }
    return 0;
}

static double trial_db(const Linear *reference, const Linear *candidate, const double *input, int64_t firings) {
    Machine exact = machine_new(reference, false), tried = machine_new(candidate, true);
    double signal = 0, error = 0;
    for (int64_t firing = 0; firing < firings; firing++, input += reference->pop) {
        for (int64_t i = 0; i < reference->push; i++) {
            const double wanted = row_value(&exact, &reference->outputs[i], input);
            const double miss = row_value(&tried, &candidate->outputs[i], input) - wanted;
            signal += wanted * wanted;
            error += miss * miss;
        }
        advance(&exact, input);
        advance(&tried, input);
    }
    return error == 0 ? FLOAT_ROUNDING_DB : isfinite(error / signal) ? 10 * log10(error / signal) : INFINITY;
}

double simulated_error_db(Algebra *algebra, const Linear *reference, const Linear *candidate) {
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    const int64_t terms = linear_terms(reference) + linear_terms(candidate) + reference->pop;
    const int64_t memory = memory_firings(reference, random), firings = MAX(2 * memory, LEAST_FIRINGS);
    if (!algebra_spend(algebra, (memory ? 4 * firings : MOST_FIRINGS) * terms) || memory == 0)
        return INFINITY;
    const int64_t cells = reference->history + firings * reference->pop + linear_reach(reference);
    double *input = g_new(double, (size_t)cells);
    double worst = -INFINITY;
    /* Noise, and then noise on a steady level, since rounding errors pile up there in a narrow filter. */
    for (int level = 0; level <= 4; level += 4) {
        for (int64_t i = 0; i < cells; i++)
            input[i] = (float)(level + g_rand_double_range(random, -1, 1));
        worst = fmax(worst, trial_db(reference, candidate, input + reference->history, firings));
    }
    g_free(input);
    return worst;
}
