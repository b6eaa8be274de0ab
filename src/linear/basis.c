/* basis.c: the canonical forms of Ackermann and Bucy, from chains of vectors v, Av, AAv... that are independent. */
#include "linear/basis.h"

#include <math.h>

enum { N = LINEAR_MOST_STATES };

/* A vector depends on others if this little of it is left beside them. Coefficients come as floats. */
#define DEPENDENT 1e-9

typedef struct {
    double at[N];
} Vector;

/* The chosen vectors are `axes` times the triangle `along`, which grows by a column with each. */
typedef struct {
    const Linear *system;
    bool transposed; /* vectors are rows, which A multiplies from the right */
    int64_t count;
    Vector chosen[N], axes[N], along[N];
    Vector next[N]; /* the coordinates of A times each chosen vector */
} Basis;

static double dot(const Basis *basis, const Vector *a, const Vector *b) {
    double sum = 0;
    for (int64_t s = 0; s < basis->system->states; s++)
        sum += a->at[s] * b->at[s];
    return sum;
}

static Vector times_a(const Basis *basis, const Vector *vector) {
    Vector product = {0};
    for (int64_t s = 0; s < basis->system->states; s++)
        EACH_TERM(term, basis->system->updates[s].states)
            product.at[basis->transposed ? term->at : s] += term->weight * vector->at[basis->transposed ? s : term->at];
    return product;
}

/* Takes from `rest` its parts along the axes, and returns them. The second pass removes the rounding of the first. */
static Vector project(const Basis *basis, Vector *rest) {
    Vector parts = {0};
    for (int64_t k = 0; k < 2 * basis->count; k++) {
        const Vector *axis = &basis->axes[k % basis->count];
        const double part = dot(basis, axis, rest);
        parts.at[k % basis->count] += part;
        for (int64_t s = 0; s < basis->system->states; s++)
            rest->at[s] -= part * axis->at[s];
    }
    return parts;
}

/* The vector in terms of the chosen ones, which it joins if it is independent of them. */
static Vector coordinates(Basis *basis, const Vector *vector) {
    Vector rest = *vector, parts = project(basis, &rest);
    const double left = sqrt(dot(basis, &rest, &rest)), negligible = DEPENDENT * sqrt(dot(basis, vector, vector));
    if (left > negligible && basis->count < basis->system->states) {
        const int64_t k = basis->count++;
        parts.at[k] = left;
        basis->chosen[k] = *vector;
        basis->along[k] = parts;
        for (int64_t s = 0; s < basis->system->states; s++)
            basis->axes[k].at[s] = rest.at[s] / left;
    }
    for (int64_t k = basis->count; k-- > 0;) {
        parts.at[k] = fabs(parts.at[k]) > negligible ? parts.at[k] / basis->along[k].at[k] : 0;
        for (int64_t j = 0; j < k; j++)
            parts.at[j] -= parts.at[k] * basis->along[k].at[j];
    }
    return parts;
}

/* The same, and then the rest of its chain joins too. */
static Vector follow(Basis *basis, const Vector *vector) {
    int64_t k = basis->count;
    const Vector result = coordinates(basis, vector);
    for (; k < basis->count; k++) {
        const Vector next = times_a(basis, &basis->chosen[k]);
        basis->next[k] = coordinates(basis, &next);
    }
    return result;
}

static Vector dense_states(const Row *row) {
    Vector vector = {0};
    EACH_TERM(term, row->states)
        vector.at[term->at] = term->weight;
    return vector;
}

static Vector initial_states(const Linear *system) {
    Vector vector = {0};
    for (int64_t s = 0; s < system->states; s++)
        vector.at[s] = system->initial[s];
    return vector;
}

/* The row made of all but the states of `row`, and these weights of the new states. */
static Row with_states(Algebra *algebra, const Basis *basis, const Row *row, const Vector *weights) {
    add_row(algebra, &(Row){.taps = row->taps, .offset = row->offset}, 1, 0);
    for (int64_t k = 0; k < basis->count; k++)
        add_state(algebra, k, weights->at[k]);
    return take_row(algebra, row->need);
}

static Basis *basis_new(Algebra *algebra, const Linear *system, bool transposed) {
    const int64_t vectors = linear_rows(system) + linear_reach(system) + system->history;
    if (!algebra_spend(algebra, 2 * (int64_t)sizeof(Basis) + 8 * vectors * (N + system->states * system->states)))
        return NULL;
    Basis *basis = NEW(algebra->arena, Basis);
    basis->system = system;
    basis->transposed = transposed;
    return basis;
}

static const Linear *in_basis(Arena *arena, const Basis *basis, const Row *rows, const Vector *initial) {
    Linear *result = CLONE(arena, Linear, basis->system);
    result->states = basis->count;
    result->outputs = rows;
    result->updates = rows + result->push;
    result->initial = CLONE(arena, Vector, initial)->at;
    return result;
}

const Linear *observer_form(Algebra *algebra, const Linear *system) {
    Basis *basis = basis_new(algebra, system, true);
    if (!basis)
        return NULL;
    Row *rows = NEW_ARRAY(algebra->arena, Row, linear_rows(system));
    for (int64_t i = 0; i < system->push; i++) {
        const Vector shown = dense_states(&system->outputs[i]), weights = follow(basis, &shown);
        rows[i] = with_states(algebra, basis, &system->outputs[i], &weights);
    }
    const Vector start = initial_states(system);
    Vector initial = {0};
    for (int64_t k = 0; k < basis->count; k++) {
        for (int64_t s = 0; s < system->states; s++)
            add_row(algebra, &system->updates[s], basis->chosen[k].at[s], 0);
        const Row update = take_row(algebra, 0);
        rows[system->push + k] = with_states(algebra, basis, &update, &basis->next[k]);
        initial.at[k] = dot(basis, &basis->chosen[k], &start);
    }
    return in_basis(algebra->arena, basis, rows, &initial);
}

/* What each input cell adds to the states, from the furthest back on, and then what the offsets add. */
static Vector *input_columns(Arena *arena, const Linear *system, int64_t cells) {
    Vector *columns = NEW_ARRAY(arena, Vector, cells + 1);
    for (int64_t s = 0; s < system->states; s++) {
        EACH_TERM(term, system->updates[s].taps)
            columns[system->history + term->at].at[s] = term->weight;
        columns[cells].at[s] = system->updates[s].offset;
    }
    return columns;
}

const Linear *controller_form(Algebra *algebra, const Linear *system) {
    Basis *basis = basis_new(algebra, system, false);
    if (!basis)
        return NULL;
    const int64_t cells = system->history + linear_reach(system);
    Vector *columns = input_columns(algebra->arena, system, cells);
    for (int64_t i = 0; i <= cells; i++)
        columns[i] = follow(basis, &columns[i]);
    const Vector start = initial_states(system), initial = follow(basis, &start);
    Row *rows = NEW_ARRAY(algebra->arena, Row, linear_rows(system));
    for (int64_t i = 0; i < system->push; i++) {
        const Vector shown = dense_states(&system->outputs[i]);
        Vector weights = {0};
        for (int64_t k = 0; k < basis->count; k++)
            weights.at[k] = dot(basis, &shown, &basis->chosen[k]);
        rows[i] = with_states(algebra, basis, &system->outputs[i], &weights);
    }
    for (int64_t k = 0; k < basis->count; k++) {
        for (int64_t i = 0; i < cells; i++)
            add_tap(algebra, i - system->history, columns[i].at[k]);
        for (int64_t j = 0; j < basis->count; j++)
            add_state(algebra, j, basis->next[j].at[k]);
        algebra->offset = columns[cells].at[k];
        rows[system->push + k] = take_row(algebra, 0);
    }
    return in_basis(algebra->arena, basis, rows, &initial);
}
