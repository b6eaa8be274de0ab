/* system.h: a linear stream as sparse rows over its input cells and a few states.
 *
 * Firing f sees the input from cell f * pop on. A tap may lie before that: cells before the very first have the values
 * in `past`. So a delay line of any length is taps and not states, and only recursion needs those. */
#ifndef WEIR_LINEAR_SYSTEM_H
#define WEIR_LINEAR_SYSTEM_H

#include "base/arena.h"

enum { LINEAR_MOST_STATES = 64, LINEAR_MOST_CELLS = 1 << 21 };

typedef struct {
    int64_t at; /* an input cell or a state */
    double weight;
} Term;

/* In ascending order, and none has a weight of zero. */
typedef struct {
    const Term *terms;
    int64_t count;
} Terms;

#define EACH_TERM(term, list)                                                                                          \
    for (const Term *term = (list).terms; (list).count && term != (list).terms + (list).count; term++)

typedef struct {
    Terms taps, states;
    double offset;
    /* Of an output: the input cells, from the firing's first, that it waits for as written. It also waits for the
     * outputs before it. Behind a delay this may be zero or less. */
    int64_t need;
} Row;

typedef struct {
    int64_t pop, push, states;
    int input_width, output_width; /* cells an item */
    const Row *outputs, *updates;
    const double *initial;
    int64_t history;    /* no tap lies further back */
    const double *past; /* cell -1 comes first. NaN where any value will do */
    bool cancels;       /* as written, it takes exact differences of its input; see cancel.h */
    bool levels_off;    /* or of its own earlier and later results, so a steady input gives exact zeros */
    /* On input that it stops, its rows in floats err by this many dB more than its filters do as written, since there
     * the later ones attenuate the errors of the earlier. */
    double leak_db;
} Linear;

typedef struct {
    double sum, size;
} Slot;

typedef struct {
    GArray *slots;   /* Slot, for 0, -1, 1, -2... */
    GArray *touched; /* int64_t */
} Tally;

/* Builds one row at a time, and keeps account of the work. */
typedef struct {
    Arena *arena;
    Tally taps, states;
    double offset;
    int64_t budget, floor; /* the work left to the whole program, and the level at which this task gives up */
    const char *obstacle;  /* why the last task failed, as a clause for `weir explain` */
} Algebra;

Algebra algebra_new(Arena *arena);
/* Starts a task, which gets a share of the work that is left. */
void algebra_begin(Algebra *algebra);
/* Limits the task to the first part of the program's budget, as what it is about to try is dear and seldom pays. */
void algebra_skimp(Algebra *algebra);
/* Returns false, having set the obstacle, once the task has had its share. */
bool algebra_spend(Algebra *algebra, int64_t work);
/* Sets the obstacle, and returns NULL. */
const Linear *algebra_fail(Algebra *algebra, const char *obstacle);

void add_tap(Algebra *algebra, int64_t cell, double weight);
void add_state(Algebra *algebra, int64_t state, double weight);
/* Adds a multiple of `row`, with its taps `shift` cells later. */
void add_row(Algebra *algebra, const Row *row, double weight, int64_t shift);
/* The sum of all that was added since the last call. */
Row take_row(Algebra *algebra, int64_t need);

/* The outputs, and then the updates. */
const Row *linear_row(const Linear *system, int64_t index);
int64_t linear_rows(const Linear *system);
int64_t linear_terms(const Linear *system);
/* The cells, from a firing's first, up to its last tap; at least `pop`. */
int64_t linear_reach(const Linear *system);
/* The power of an output that comes straight from input of white noise, on average, over that of the input. */
double linear_tap_power(const Linear *system);
/* Whether each output is a copy of an input cell, or a constant. */
bool linear_only_moves(const Linear *system);

/* A past in which no cell has a value yet. */
double *past_new(Arena *arena, int64_t history);
/* Gives a cell of it a value. Returns false if it has another. */
bool past_settle(double *past, int64_t cell, double value);

int64_t floor_divide(int64_t a, int64_t b);

#endif
