/* open_parts.h: what the files behind open.h share. */
#ifndef WEIR_LINEAR_OPEN_PARTS_H
#define WEIR_LINEAR_OPEN_PARTS_H

#include "linear/open.h"

typedef struct {
    Arena *arena;
    const Target *target;
    Block *setup;
    GHashTable *firings, *sums; /* by Stream, and NULL where it has none */
    int64_t effort;             /* what the whole program may still spend */
} Opener;

typedef enum {
    ROLE_OTHER,
    ROLE_COEFFICIENT, /* it is the same in every firing, until a parameter changes */
    ROLE_SIGNAL,      /* a sum of input and state, each times a coefficient */
} Role;

/* A firing whose outputs and new state are all signals. */
typedef struct {
    const Trace *trace;
    const Role *roles; /* by Value id */
    const int *uses;
    bool open, live; /* some coefficient is */
} LinearFiring;

/* NULL unless the trace is one. */
const LinearFiring *linear_firing(const Trace *trace);
/* NULL unless the stream is a plain filter with such a firing. */
const LinearFiring *firing_of(Opener *opener, Stream *stream);
Role role_of(const LinearFiring *firing, const Expr *value);

/* Each of these makes one stream of some stages from `first` on, and sets `count` to how many; or returns NULL. */
Stream *combine_open_sums(Opener *opener, const GPtrArray *stages, guint first, guint *count);
Stream *combine_open_sections(Opener *opener, const GPtrArray *stages, guint first, guint *count);

/* A new block of the setup, with a scope of its own. */
Block *begin_setup_step(const Opener *opener, Loc loc);
/* A load of a new int local, for block_repeat to declare. */
const Expr *new_loop_counter(Arena *arena, const char *name);

#endif
