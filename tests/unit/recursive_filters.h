/* recursive_filters.h: recursive filters as a textbook writes them, in state-space form, for tests. */
#ifndef WEIR_TESTS_RECURSIVE_FILTERS_H
#define WEIR_TESTS_RECURSIVE_FILTERS_H

#include "linear/recursive_form.h"

#include <math.h>

typedef struct {
    double *a, *b, *c, *d;
} Matrices;

static inline StateSpace system_new(Arena *arena, int64_t states, int64_t pop, int64_t peek, int64_t push,
                                    Matrices *m) {
    *m = (Matrices){NEW_ARRAY(arena, double, (states * states)), NEW_ARRAY(arena, double, (states * peek)),
                    NEW_ARRAY(arena, double, (push * states)), NEW_ARRAY(arena, double, (push * peek))};
    return (StateSpace){states, pop, peek, push, .channels = 1, .a = m->a, .b = m->b, .c = m->c, .d = m->d};
}

/* ---- One item in and one out ---- */

static inline StateSpace one_pole(Arena *arena, double pole, double gain) {
    Matrices m;
    const StateSpace system = system_new(arena, 1, 1, 1, 1, &m);
    m.a[0] = m.c[0] = (float)pole;
    m.b[0] = m.d[0] = (float)gain;
    return system;
}

/* A biquad in direct form I, whose states are the last two inputs and outputs. */
static inline StateSpace section(Arena *arena, double b0, double b1, double b2, double a1, double a2) {
    Matrices m;
    const StateSpace system = system_new(arena, 4, 1, 1, 1, &m);
    const double weights[] = {b1, b2, -a1, -a2};
    for (int j = 0; j < 4; j++)
        m.a[2 * 4 + j] = m.c[j] = (float)weights[j];
    m.b[2] = m.d[0] = (float)b0;
    m.b[0] = m.a[1 * 4 + 0] = m.a[3 * 4 + 2] = 1;
    return system;
}

/* Puts the two filters' A on the diagonal. */
static inline void place_states(const StateSpace *first, const StateSpace *second, double *a) {
    const int64_t n = first->states, states = n + second->states;
    for (int64_t i = 0; i < n * n; i++)
        a[i / n * states + i % n] = first->a[i];
    for (int64_t i = 0; i < second->states * second->states; i++)
        a[(n + i / second->states) * states + n + i % second->states] = second->a[i];
}

static inline StateSpace in_series(Arena *arena, StateSpace first, StateSpace second) {
    const int64_t n = first.states, states = n + second.states;
    Matrices m;
    const StateSpace system = system_new(arena, states, 1, 1, 1, &m);
    place_states(&first, &second, m.a);
    for (int64_t i = 0; i < states; i++) {
        for (int64_t j = 0; i >= n && j < n; j++)
            m.a[i * states + j] = second.b[i - n] * first.c[j];
        m.b[i] = i < n ? first.b[i] : second.b[i - n] * first.d[0];
        m.c[i] = i < n ? second.d[0] * first.c[i] : second.c[i - n];
    }
    m.d[0] = second.d[0] * first.d[0];
    return system;
}

/* The order is even, and the cutoff is a fraction of the sample rate. */
static inline StateSpace butterworth(Arena *arena, int order, double cutoff) {
    StateSpace system = {0};
    for (int i = 0; i < order / 2; i++) {
        const double k = tan(G_PI * cutoff), damping = 2 * k * cos(G_PI * (2 * i + 1) / (2 * order));
        const double a0 = 1 + damping + k * k, b0 = k * k / a0;
        const StateSpace next = section(arena, b0, 2 * b0, b0, 2 * (k * k - 1) / a0, (1 - damping + k * k) / a0);
        system = i == 0 ? next : in_series(arena, system, next);
    }
    return system;
}

/* ---- Other rates ---- */

/* The even items go through one filter, and the odd items through the other. */
static inline StateSpace side_by_side(Arena *arena, StateSpace first, StateSpace second) {
    const int64_t n = first.states, states = n + second.states;
    Matrices m;
    const StateSpace system = system_new(arena, states, 2, 2, 2, &m);
    place_states(&first, &second, m.a);
    for (int64_t i = 0; i < states; i++) {
        m.b[2 * i + (i >= n)] = i < n ? first.b[i] : second.b[i - n];
        m.c[(i >= n) * states + i] = i < n ? first.c[i] : second.c[i - n];
    }
    m.d[0] = first.d[0];
    m.d[3] = second.d[0];
    return system;
}

/* Fills the column for a state or an input of `resampled`. */
static inline void resample_column(const StateSpace *inner, int up, int down, int64_t column, const Matrices *m) {
    const int64_t n = inner->states;
    g_autofree double *x = g_new0(double, 2 * n + 1);
    x[MIN(column, n)] = 1;
    for (int64_t step = 0; step < (int64_t)up * down; step++) {
        const double u = step == (column - n) * up;
        double y = inner->d[0] * u;
        for (int64_t i = 0; i < n; i++) {
            y += inner->c[i] * x[i];
            x[n + i] = inner->b[i] * u;
            for (int64_t j = 0; j < n; j++)
                x[n + i] += inner->a[i * n + j] * x[j];
        }
        for (int64_t i = 0; i < n; i++)
            x[i] = x[n + i];
        if (step % down == 0)
            *(column < n ? &m->c[step / down * n + column] : &m->d[step / down * down + column - n]) = y;
    }
    for (int64_t i = 0; i < n; i++)
        *(column < n ? &m->a[i * n + column] : &m->b[i * down + column - n]) = x[i];
}

/* Puts zeros between the inputs, and keeps some of the outputs. Each is due as soon as its input is there. */
static inline StateSpace resampled(Arena *arena, StateSpace inner, int up, int down) {
    Matrices m;
    StateSpace system = system_new(arena, inner.states, down, down, up, &m);
    for (int64_t column = 0; column < inner.states + down; column++)
        resample_column(&inner, up, down, column, &m);
    int64_t *need = NEW_ARRAY(arena, int64_t, up);
    for (int i = 0; i < up; i++)
        need[i] = i * down / up + 1;
    system.need = need;
    return system;
}

static inline double *fill_randomly(double *cells, int64_t count, double size) {
    for (int64_t i = 0; i < count; i++)
        cells[i] = (float)g_test_rand_double_range(-size, size);
    return cells;
}

static inline StateSpace random_system(Arena *arena, int64_t states, int64_t pop, int64_t peek, int64_t push) {
    Matrices m;
    const StateSpace system = system_new(arena, states, pop, peek, push, &m);
    fill_randomly(m.a, states * states, 1 / (double)states);
    fill_randomly(m.b, states * peek, 1);
    fill_randomly(m.c, push * states, 1);
    fill_randomly(m.d, push * peek, 1);
    return system;
}

/* ---- Variations ---- */

static inline StateSpace on_complex(StateSpace system) {
    system.channels = 2;
    for (int64_t i = 0; system.need && i < system.push; i++)
        ((int64_t *)system.need)[i] *= 2;
    system.pop *= 2;
    system.peek *= 2;
    system.push *= 2;
    return system;
}

static inline double *random_cells(Arena *arena, int64_t count) {
    return fill_randomly(NEW_ARRAY(arena, double, count), count, 0.1);
}

static inline StateSpace started(Arena *arena, StateSpace system) {
    system.initial = random_cells(arena, system.states * system.channels);
    return system;
}

static inline StateSpace offset(Arena *arena, StateSpace system) {
    system.state_offset = random_cells(arena, system.states * system.channels);
    system.output_offset = random_cells(arena, system.push);
    return system;
}

#endif
