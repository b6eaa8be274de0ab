/* comb.h: recursion through one delay line, which may be far too long to be states: combs, echoes and all-passes. */
#ifndef WEIR_LINEAR_COMB_H
#define WEIR_LINEAR_COMB_H

#include "linear/window.h"

typedef struct {
    /* It pops and pushes one cell. Its one update is what goes into the line, and a term of a state stands for what
     * went in `at` firings ago. */
    Linear system;
    int64_t shortest, length; /* of those delays */
    const double *line;       /* at the start, newest first. NaN where any value will do */
} Comb;

/* Each of these returns NULL if what it is given is no comb. */
/* All the states but one are copies, of the input or of another state. */
const Comb *comb_of_states(Algebra *algebra, const Linear *system);
/* `body` and `back` are the systems of the loop's children. */
const Comb *comb_of_loop(Algebra *algebra, const Stream *loop, const Linear *body, const Linear *back);

/* NULL unless every delay is at least a vector, and the sums are short. `window` is of the comb's system. */
const Routine *comb_routine(Arena *arena, const Target *target, const Comb *comb, const Window *window);
/* On white noise. `as_written` is set if it is no worse than the filters', whose feedback it then has exactly. */
double comb_error_db(const Comb *comb, bool *as_written);

#endif
