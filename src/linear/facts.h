/* facts.h: what the linear optimiser needs to know about a stream, found once and remembered. */
#ifndef WEIR_LINEAR_FACTS_H
#define WEIR_LINEAR_FACTS_H

#include "linear/comb.h"
#include "stream/stream.h"
#include "stream/target.h"

typedef struct {
    Arena *arena; /* the plan's. Systems live in the algebra's, which goes sooner */
    const Target *target;
    Algebra algebra;
    GHashTable *facts; /* Stream to Facts */
} Surveyor;

typedef struct {
    bool linear;
    bool harmless;    /* it is linear or only writes its items out, so it cannot magnify a small error */
    bool remembers;   /* something in it peeks, delays or has state */
    bool serial;      /* a filter in it has state and is not linear */
    bool brief;       /* it is such a filter, with so little to do that its recurrence would hide a neighbour's work */
    const Comb *comb; /* if it is one; it is then `linear` only if its delay is short */
    int64_t combed;   /* the delays of the combs in it that are one filter, added up */
    /* Of a linear stream, or a comb. */
    bool recurses;
    double gain;    /* cells out for a cell in */
    double flops;   /* as written, for a cell in */
    int64_t states; /* cells of state as written */
    /* Of a linear filter, or a feedback loop that fuses into one, for a cell in. */
    double unrolled_flops, scalar_cycles;
    double chained_cycles; /* what it adds to a scalar loop that already waits on a recurrence */
    const Linear *system;  /* see system_of */
    bool combined;
} Facts;

const Facts *facts_of(Surveyor *surveyor, Stream *stream);
/* The system of a linear stream, or NULL if its parts do not combine. */
const Linear *system_of(Surveyor *surveyor, Stream *stream);
/* The part of a split-join's input that goes to a branch. */
double branch_share(const Stream *splitjoin, guint branch);
/* Whether a filter on floats computes with doubles, as its author does to keep a long sum from drifting. */
bool works_in_more_precision(const Stream *filter);
/* Whether something in it peeks, delays or has state, and works on reals. This takes no tracing. */
bool may_remember(Stream *stream);

#endif
