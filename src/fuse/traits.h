/* traits.h: what fusion needs to know about a stream, found once and remembered. */
#ifndef WEIR_FUSE_TRAITS_H
#define WEIR_FUSE_TRAITS_H

#include "fuse/fuse.h"

typedef struct {
    Arena *arena;
    const Target *target;
    Tuner *tune;
    Block *setup;
    GHashTable *traits;  /* Stream to Traits */
    GHashTable *charged; /* the shapes of code that a budget has paid for */
    /* What the whole program may still spend, so that it compiles quickly however large it is. */
    int64_t code_budget, fused_budget, trace_budget, cell_budget;
} Fuser;

/* A stream's share of its own minimal steady state. */
typedef struct {
    double pop, push;
    double operations;           /* with every loop unrolled; infinite if they cannot be */
    double cycles, state_cycles; /* as scalar code: in all, and in filters that have state */
} Load;

typedef struct {
    const char *obstacle; /* why it cannot be fused with anything, or NULL */
    bool stateful;
    bool checked; /* it may fail, or loop for as long as its data says */
    bool peeks;
    bool live;       /* it reads what a live parameter may change */
    bool moves_only; /* each output is a copy of an input, or a constant */
    Load load;
    /* Of a filter. */
    bool recurrent;         /* it has state with no closed form */
    const Trace *trace;     /* NULL unless its code is straight or only moves cells */
    const Routine *routine; /* a tuned form of it, or NULL */
    const bool *reads;      /* by input cell; NULL if it may read any */
    const char *shape;
} Traits;

/* A filter's code is made straight on the way, where that pays. */
const Traits *traits_of(Fuser *fuser, Stream *stream);
/* The load of two streams in a pipeline. */
Load load_in_series(Load a, Load b);

#endif
