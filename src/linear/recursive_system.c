/* recursive_system.c: a recursive filter as written, and the matrices that take it over a block of firings.
 *
 * The block's matrices come from firing the filter as written, and only then change basis. So H, which needs no basis,
 * has exact zeros where the filter has delays. */
#include "linear/recursive_parts.h"

#include <string.h>

/* ---- Dense matrices ---- */

Dense dense_new(Arena *arena, int64_t rows, int64_t columns) {
    return (Dense){rows, columns, NEW_ARRAY(arena, double, rows *columns + 1)};
}

Dense dense_identity(Arena *arena, int64_t size) {
    const Dense identity = dense_new(arena, size, size);
    for (int64_t i = 0; i < size; i++)
        *dense_at(identity, i, i) = 1;
    return identity;
}

Dense dense_transpose(Arena *arena, Dense matrix) {
    const Dense turned = dense_new(arena, matrix.columns, matrix.rows);
    for (int64_t i = 0; i < matrix.rows; i++)
        for (int64_t j = 0; j < matrix.columns; j++)
            *dense_at(turned, j, i) = *dense_at(matrix, i, j);
    return turned;
}

Dense dense_product(Arena *arena, Dense left, Dense right) {
    const Dense product = dense_new(arena, left.rows, right.columns);
    for (int64_t i = 0; i < left.rows; i++) {
        for (int64_t k = 0; k < left.columns; k++) {
            const double weight = *dense_at(left, i, k);
            for (int64_t j = 0; weight != 0 && j < right.columns; j++)
                *dense_at(product, i, j) += weight * *dense_at(right, k, j);
        }
    }
    return product;
}

static Dense dense_part(Arena *arena, Dense matrix, int64_t first_column, int64_t columns) {
    const Dense part = dense_new(arena, matrix.rows, columns);
    for (int64_t i = 0; i < matrix.rows; i++)
        memcpy(dense_at(part, i, 0), dense_at(matrix, i, first_column), (size_t)columns * sizeof(double));
    return part;
}

/* ---- The filter as written ---- */

static const int64_t *ascending_needs(Arena *arena, const StateSpace *system) {
    const int64_t outputs = system->push / system->channels;
    int64_t *need = NEW_ARRAY(arena, int64_t, outputs);
    for (int64_t i = 0; i < outputs; i++) {
        const int64_t cells = system->need && system->need[i] ? system->need[i] : system->peek;
        need[i] = MAX((cells + system->channels - 1) / system->channels, i > 0 ? need[i - 1] : 0);
    }
    return need;
}

static int64_t inputs_in_use(const StateSpace *system, int64_t least) {
    const int64_t inputs = system->peek / system->channels;
    for (int64_t i = 0; i < system->states * inputs; i++)
        if (system->b[i] != 0)
            least = MAX(least, i % inputs + 1);
    return least;
}

static double weight_as_written(const StateSpace *system, const Recurrence *filter, int64_t row, int64_t column) {
    const int64_t states = system->states, inputs = system->peek / system->channels;
    const bool output = row >= states;
    row -= output ? states : 0;
    if (column < states)
        return (output ? system->c : system->a)[row * states + column];
    if (column < states + filter->peek)
        return (output ? system->d : system->b)[row * inputs + column - states];
    const double *offsets = output ? system->output_offset : system->state_offset;
    return offsets ? offsets[row * system->channels + column - states - filter->peek] : 0;
}

static void gather_terms(Arena *arena, const StateSpace *system, Recurrence *filter) {
    GArray *columns = arena_array(arena, sizeof(int64_t)), *weights = arena_array(arena, sizeof(double));
    filter->starts = NEW_ARRAY(arena, int64_t, filter->states + filter->push + 1);
    for (int64_t row = 0; row < filter->states + filter->push; row++) {
        for (int64_t column = 0; column < filter->states + filter->peek + filter->channels; column++) {
            const double weight = weight_as_written(system, filter, row, column);
            if (weight != 0) {
                g_array_append_val(columns, column);
                g_array_append_val(weights, weight);
            }
        }
        filter->starts[row + 1] = columns->len;
    }
    filter->columns = (int64_t *)(void *)columns->data;
    filter->weights = (double *)(void *)weights->data;
}

Recurrence recurrence_new(Arena *arena, const StateSpace *system) {
    Recurrence filter = {.states = system->states,
                         .pop = system->pop / system->channels,
                         .push = system->push / system->channels,
                         .channels = system->channels,
                         .need = ascending_needs(arena, system),
                         .initial = dense_new(arena, system->states, system->channels)};
    filter.peek = inputs_in_use(system, MAX(filter.pop, filter.need[filter.push - 1]));
    gather_terms(arena, system, &filter);
    if (system->initial)
        memcpy(filter.initial.cells, system->initial, (size_t)(system->states * system->channels) * sizeof(double));
    return filter;
}

const double *recurrence_fire(const Recurrence *filter, double *values, const double *inputs, int constant) {
    const int64_t states = filter->states, constants = states + filter->peek;
    for (int64_t row = 0; row < states + filter->push; row++) {
        double sum = 0;
        for (int64_t i = filter->starts[row]; i < filter->starts[row + 1]; i++) {
            const int64_t column = filter->columns[i];
            sum += filter->weights[i] * (column < states      ? values[column]
                                         : column < constants ? inputs[column - states]
                                                              : column - constants == constant);
        }
        values[states + row] = sum;
    }
    memcpy(values, values + states, (size_t)states * sizeof(double));
    return values + 2 * states;
}

/* ---- Over a block ---- */

/* Fills a column of `next` and of `outputs` with the response to a 1 in that state, input or constant. */
static void respond(Arena *arena, const Recurrence *filter, int64_t firings, int64_t column, Dense next,
                    Dense outputs) {
    const int64_t states = filter->states, constants = next.columns - filter->channels;
    double *values = NEW_ARRAY(arena, double, 2 * states + filter->push);
    double *inputs = NEW_ARRAY(arena, double, constants - states);
    if (column < states)
        values[column] = 1;
    else if (column < constants)
        inputs[column - states] = 1;
    for (int64_t firing = 0; firing < firings; firing++) {
        const double *pushed =
            recurrence_fire(filter, values, inputs + firing * filter->pop, (int)MAX(column - constants, -1));
        for (int64_t i = 0; i < filter->push; i++)
            *dense_at(outputs, firing * filter->push + i, column) = pushed[i];
    }
    for (int64_t i = 0; i < states; i++)
        *dense_at(next, i, column) = values[i];
}

Lifted recurrence_lift(Arena *arena, const Recurrence *filter, const Basis *basis, int64_t firings) {
    const int64_t states = filter->states, inputs = (firings - 1) * filter->pop + filter->peek;
    Dense next = dense_new(arena, states, states + inputs + filter->channels);
    const Dense outputs = dense_new(arena, firings * filter->push, next.columns);
    for (int64_t column = 0; column < next.columns; column++)
        respond(arena, filter, firings, column, next, outputs);
    next = dense_product(arena, basis->to, next);
    return (Lifted){.firings = firings,
                    .f = dense_product(arena, dense_part(arena, next, 0, states), basis->from),
                    .k = dense_part(arena, next, states, inputs),
                    .o = dense_product(arena, dense_part(arena, outputs, 0, states), basis->from),
                    .h = dense_part(arena, outputs, states, inputs),
                    .state_offset = dense_part(arena, next, states + inputs, filter->channels),
                    .output_offset = dense_part(arena, outputs, states + inputs, filter->channels),
                    .initial = dense_product(arena, basis->to, filter->initial)};
}

bool is_slow_pole(double pole) {
    return pole > 0.75 && pole < 1.25;
}

double stored_transition(Dense f, int64_t row, int64_t column, bool residue) {
    const double weight = *dense_at(f, row, column), stored = weight - (row == column && is_slow_pole(weight));
    return residue ? stored - (float)stored : stored;
}
