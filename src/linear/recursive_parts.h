/* recursive_parts.h: the steps from a StateSpace to a routine. Private to recursive_*.c.
 *
 * Everything here describes one channel, and counts items. */
#ifndef WEIR_LINEAR_RECURSIVE_PARTS_H
#define WEIR_LINEAR_RECURSIVE_PARTS_H

#include "linear/recursive_form.h"

/* ---- recursive_system.c: the filter as written, and as seen over a block ---- */

typedef struct {
    int64_t rows, columns;
    double *cells; /* row-major */
} Dense;

Dense dense_new(Arena *arena, int64_t rows, int64_t columns);
Dense dense_identity(Arena *arena, int64_t size);
Dense dense_transpose(Arena *arena, Dense matrix);
Dense dense_product(Arena *arena, Dense left, Dense right);

static inline double *dense_at(Dense matrix, int64_t row, int64_t column) {
    return &matrix.cells[row * matrix.columns + column];
}

/* A firing, as a sparse matrix. Its rows are the next states and then the outputs. Its columns are the states, the
 * inputs, and a constant for each channel. */
typedef struct {
    int64_t states, pop, peek, push; /* `peek` leaves out the last inputs if nothing uses them or waits for them */
    int channels;
    const int64_t *need; /* filled in, and ascending */
    int64_t *starts;     /* of each row's terms, and the end of the last */
    int64_t *columns;
    double *weights;
    Dense initial; /* states x channels */
} Recurrence;

Recurrence recurrence_new(Arena *arena, const StateSpace *system);
/* Fires once, in place. `constant` is the channel whose offsets to add, or -1. `values` has the states, and then room
 * for as many again and the outputs. Returns the outputs. */
const double *recurrence_fire(const Recurrence *filter, double *values, const double *inputs, int constant);

/* The new states are `to` times the old, and the old are `from` times the new as far as any output can tell. */
typedef struct {
    Dense to, from;
} Basis;

/* Some firings as one: the state x moves to F x + K u + state_offset, and the outputs are O x + H u + output_offset. */
typedef struct {
    int64_t firings;
    Dense f, k, o, h;
    Dense state_offset, output_offset, initial; /* with a column for each channel */
    bool refined;                               /* F is kept as a float and a residue */
} Lifted;

Lifted recurrence_lift(Arena *arena, const Recurrence *filter, const Basis *basis, int64_t firings);
/* Whether a number on F's diagonal is better stored less 1. */
bool is_slow_pole(double pole);
/* A cell of F as it is stored, or what rounding that to a float takes from it. */
double stored_transition(Dense f, int64_t row, int64_t column, bool residue);

/* ---- recursive_basis.c ---- */

/* About how many firings the filter takes to forget its state; infinite if it never does. */
double recurrence_memory(Arena *arena, const Recurrence *filter);
/* The basis in which rounding matters least, without the states that have no effect. The memory must be finite.
 * False if the decompositions fail. */
bool recurrence_balance(Arena *arena, const Recurrence *filter, double memory, Basis *basis);
/* The same for a basis that mixes only states that feed each other, and drops none. */
bool recurrence_whiten_loops(Arena *arena, const Recurrence *filter, double memory, Basis *basis);

/* ---- recursive_error.c ---- */

/* Runs the blocks in floats against the filter as written in doubles. */
RecursiveVerdict recursive_measure(Arena *arena, const Recurrence *filter, const Lifted *lifted, double memory);

/* ---- recursive_layout.c and recursive_tables.c: runtime/recursive.h ---- */

enum { PARTIAL_SUMS = 4 }; /* WEIR_PARTIAL_SUMS */

/* These two follow weir_matrix_layout and weir_recursive_shape, and so count cells. */
typedef struct {
    int64_t group, bands;
} MatrixLayout;

typedef struct {
    int64_t firings, span, states, stride, tile, period;
    MatrixLayout k, oh;
    double cycles; /* for a firing */
    int64_t bytes; /* of tables */
} BlockLayout;

/* The fastest layout for the filter with this many states. False if none is small enough. */
bool recursive_choose_layout(const Target *target, const Recurrence *filter, int64_t states, BlockLayout *layout);
/* `price` is the energy of output that hides the errors from input of energy 1. */
Routine *recursive_block_routine(Arena *arena, const Target *target, const Recurrence *filter, const Lifted *lifted,
                                 const BlockLayout *layout, double price, const Outlook *outlook);

/* ---- recursive_pole.c: runtime/recursive_pole.h ---- */

/* `firing` is the filter lifted over one firing. NULL unless it is a single pole, one item in and one out. If
 * `precise`, its roundings do not pile up. It has a guard if it has an outlook. */
Routine *recursive_pole_routine(Arena *arena, const Target *target, const Recurrence *filter, const Lifted *firing,
                                bool precise, const Outlook *outlook);

#endif
