/* window.h: a linear system as the scheduler can run it, with its past waiting on the tape before it. */
#ifndef WEIR_LINEAR_WINDOW_H
#define WEIR_LINEAR_WINDOW_H

#include "linear/fir_form.h"
#include "linear/recursive_form.h"
#include "linear/system.h"

/* A tap `at` reads cell `at + lead` of the tape. */
typedef struct {
    const Linear *system;
    int64_t lead, peek;
    const int64_t *need; /* by output: the cells of the tape that it waits for, which never fall */
    bool early;          /* some output waits for less than `peek` */
} Window;

/* Returns false if outputs would be due from two unfinished firings at once. */
bool window_of(Arena *arena, const Linear *system, Window *window);
/* The `lead` cells that start on the tape. */
const double *window_lead(Arena *arena, const Window *window);

/* Each of these returns NULL if it would be too large. A FIR is of a system without states. */
const Fir *window_fir(Arena *arena, const Window *window);
/* With one channel. */
const StateSpace *window_state_space(Arena *arena, const Window *window);
/* The same with two channels, if the even and the odd cells go through like filters; otherwise `whole`. */
const StateSpace *state_space_in_pairs(Arena *arena, const StateSpace *whole);
/* Whether every input that reaches the state reaches a cycle of it that every output depends on. If not, a change of
 * basis might let a NaN spoil outputs that it does not as written. */
bool state_space_is_mixed(const StateSpace *system);

#endif
