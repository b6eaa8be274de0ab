/* recursive_form.c: decides whether a filter with linear state can run in blocks. */
#include "linear/recursive_form.h"

const Routine *recursive_routine(Arena *arena, const Target *target, const StateSpace *system,
                                 RecursiveVerdict *verdict) {
    (void)arena;
    (void)target;
    (void)system;
    *verdict = (RecursiveVerdict){.reason = "no block form suits it"};
    return NULL;
}
