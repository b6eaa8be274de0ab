/* recursive_basis.c: finds bases in which a stable filter loses little to rounding.
 *
 * In a balanced basis, white noise at the input leaves the states uncorrelated, and each state's effect on the output
 * is orthogonal to the others'. No output is then a small difference of large numbers, and A shrinks every state, so
 * rounding errors never grow. A basis of rotations is as good for a few well-spaced poles, but is ill-conditioned for
 * repeated poles and high orders. It would save little, since a block multiplies by A only once.
 *
 * This is the square-root method. The factors of the two Gramians come from repeated squaring of A, which keeps a
 * cascade's triangular shape exactly, where an eigenvalue solver would scatter its repeated poles. */
#include "linear/recursive_parts.h"

#include <lapacke.h>
#include <math.h>
#include <string.h>

/* A filter that remembers for more than 2 to this power of firings is taken never to forget. */
enum { MOST_SQUARINGS = 28 };
#define FORGOTTEN 1e-12
/* A state whose Hankel singular value is this far below the largest is lost in the rounding of floats. */
#define NEGLIGIBLE 1e-9

/* Part of a firing's matrix. */
static Dense written_part(Arena *arena, const Recurrence *filter, int64_t first_row, int64_t rows, int64_t first_column,
                          int64_t columns) {
    const Dense part = dense_new(arena, rows, columns);
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t i = filter->starts[first_row + row]; i < filter->starts[first_row + row + 1]; i++) {
            const int64_t column = filter->columns[i] - first_column;
            if (column >= 0 && column < columns)
                *dense_at(part, row, column) = filter->weights[i];
        }
    }
    return part;
}

static Dense written_a(Arena *arena, const Recurrence *filter) {
    return written_part(arena, filter, 0, filter->states, 0, filter->states);
}

static bool is_forgotten(Dense power) {
    for (int64_t i = 0; i < power.rows * power.columns; i++)
        if (!(fabs(power.cells[i]) < FORGOTTEN))
            return false;
    return true;
}

double recurrence_memory(Arena *arena, const Recurrence *filter) {
    Dense power = written_a(arena, filter);
    for (int squarings = 0; squarings <= MOST_SQUARINGS; squarings++) {
        if (is_forgotten(power))
            return ldexp(1, squarings);
        power = dense_product(arena, power, power);
    }
    return INFINITY;
}

static Dense stack(Arena *arena, Dense top, Dense bottom) {
    const Dense both = dense_new(arena, top.rows + bottom.rows, top.columns);
    memcpy(both.cells, top.cells, (size_t)(top.rows * top.columns) * sizeof(double));
    memcpy(dense_at(both, top.rows, 0), bottom.cells, (size_t)(bottom.rows * bottom.columns) * sizeof(double));
    return both;
}

/* Replaces M by a matrix R with no more rows than columns, for which R'R = M'M. */
static bool compress(Arena *arena, Dense *matrix) {
    const lapack_int rows = (lapack_int)matrix->rows, columns = (lapack_int)matrix->columns;
    if (rows <= columns)
        return true;
    if (LAPACKE_dgeqrf(LAPACK_ROW_MAJOR, rows, columns, matrix->cells, columns, NEW_ARRAY(arena, double, columns)) != 0)
        return false;
    matrix->rows = columns;
    for (int64_t i = 1; i < columns; i++)
        memset(dense_at(*matrix, i, 0), 0, (size_t)i * sizeof(double));
    return true;
}

/* Replaces C by a factor R of the sum over all k of (C A^k)'(C A^k). */
static bool factor_gramian(Arena *arena, Dense a, double memory, Dense *factor) {
    for (int squarings = 0; squarings <= ilogb(memory); squarings++) {
        *factor = stack(arena, *factor, dense_product(arena, *factor, a));
        if (!compress(arena, factor))
            return false;
        a = dense_product(arena, a, a);
    }
    return true;
}

/* B', with the offsets and the initial state as further inputs, so that what only they reach is kept. */
static Dense drivers(Arena *arena, const Recurrence *filter) {
    const Dense b = written_part(arena, filter, 0, filter->states, filter->states, filter->peek + filter->channels);
    return stack(arena, dense_transpose(arena, b), dense_transpose(arena, filter->initial));
}

/* ---- The whole filter at once ---- */

bool recurrence_balance(Arena *arena, const Recurrence *filter, double memory, Basis *basis) {
    const Dense a = written_a(arena, filter);
    Dense seen = written_part(arena, filter, filter->states, filter->push, 0, filter->states);
    Dense reached = drivers(arena, filter);
    if (!factor_gramian(arena, a, memory, &seen) || !factor_gramian(arena, dense_transpose(arena, a), memory, &reached))
        return false;
    const Dense hankel = dense_product(arena, seen, dense_transpose(arena, reached));
    const lapack_int rows = (lapack_int)hankel.rows, columns = (lapack_int)hankel.columns, rank = MIN(rows, columns);
    Dense left = dense_new(arena, rows, rank), right = dense_new(arena, rank, columns);
    double *values = NEW_ARRAY(arena, double, rank);
    if (LAPACKE_dgesvd(LAPACK_ROW_MAJOR, 'S', 'S', rows, columns, hankel.cells, columns, values, left.cells, rank,
                       right.cells, columns, NEW_ARRAY(arena, double, rank)) != 0)
        return false;
    int64_t order = 0;
    while (order < rank && values[order] > NEGLIGIBLE * values[0])
        order++;
    left = dense_transpose(arena, left);
    left.rows = right.rows = order;
    /* All of the scale goes on this side, which makes each state about as large as the input. */
    for (int64_t i = 0; i < order * rows; i++)
        left.cells[i] /= values[i / rows];
    *basis = (Basis){dense_product(arena, left, seen), dense_transpose(arena, dense_product(arena, right, reached))};
    return true;
}

/* ---- Loop by loop ---- */

/* A matrix that is not zero where the column's state affects the row's, in any number of firings. */
static Dense influences(Arena *arena, Dense a) {
    const Dense reach = dense_identity(arena, a.rows);
    for (int64_t i = 0; i < a.rows * a.rows; i++)
        reach.cells[i] += a.cells[i] != 0;
    for (int64_t via = 0; via < a.rows; via++)
        for (int64_t i = 0; i < a.rows; i++)
            for (int64_t j = 0; *dense_at(reach, i, via) != 0 && j < a.rows; j++)
                *dense_at(reach, i, j) = *dense_at(reach, i, j) != 0 || *dense_at(reach, via, j) != 0;
    return reach;
}

/* Makes these states uncorrelated under white noise, unless they are not independent. */
static void whiten(Arena *arena, Dense reached, const int64_t *states, int64_t count, const Basis *basis) {
    Dense factor = dense_new(arena, MAX(reached.rows, count + 1), count);
    for (int64_t i = 0; i < reached.rows; i++)
        for (int64_t j = 0; j < count; j++)
            *dense_at(factor, i, j) = *dense_at(reached, i, states[j]);
    if (!compress(arena, &factor))
        return;
    const lapack_int size = (lapack_int)count;
    const Dense inverse = {count, count, arena_copy(arena, factor.cells, (size_t)(count * count) * sizeof(double))};
    double conditioning = 0;
    if (LAPACKE_dtrcon(LAPACK_ROW_MAJOR, '1', 'U', 'N', size, factor.cells, size, &conditioning) != 0 ||
        conditioning < NEGLIGIBLE || LAPACKE_dtrtri(LAPACK_ROW_MAJOR, 'U', 'N', size, inverse.cells, size) != 0)
        return;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < count; j++) {
            *dense_at(basis->to, states[i], states[j]) = *dense_at(inverse, j, i);
            *dense_at(basis->from, states[i], states[j]) = *dense_at(factor, j, i);
        }
    }
}

bool recurrence_whiten_loops(Arena *arena, const Recurrence *filter, double memory, Basis *basis) {
    const Dense a = written_a(arena, filter), reach = influences(arena, a);
    Dense reached = drivers(arena, filter);
    if (!factor_gramian(arena, dense_transpose(arena, a), memory, &reached))
        return false;
    *basis = (Basis){dense_identity(arena, a.rows), dense_identity(arena, a.rows)};
    int64_t *loop = NEW_ARRAY(arena, int64_t, a.rows);
    for (int64_t first = 0; first < a.rows; first++) {
        int64_t count = 0;
        for (int64_t i = 0; i < a.rows; i++)
            if (*dense_at(reach, first, i) != 0 && *dense_at(reach, i, first) != 0)
                loop[count++] = i;
        if (count > 1 && loop[0] == first)
            whiten(arena, reached, loop, count, basis);
    }
    return true;
}
