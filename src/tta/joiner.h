/* joiner.h: the state of a subroutine whose blocks are being scheduled. */
#ifndef WEIR_TTA_JOINER_H
#define WEIR_TTA_JOINER_H

#include "tta/subroutine.h"

/* A way from one block into another. */
typedef struct {
    const CodeBlock *from;
    int to;
    Spot *spots; /* for what is live there */
    double frequency;
    Label *label; /* of its jump; NULL if it goes on to whatever follows `from` */
    const SourceLine *line;
} Arrival;

typedef struct {
    Spot *entry; /* once it is settled */
    GPtrArray *arrivals;
    Piece *before, *after; /* stubs that fall into it, and that it falls into */
    bool falls_on;         /* into the next block */
} BlockState;

typedef struct {
    Scheduling *scheduling;
    Arena *arena; /* for this subroutine */
    const Subroutine *subroutine;
    Survey survey;
    FlowContext context;
    BlockState *states; /* with one more for the caller */
    Piece **pieces;
    GSequence *ready, *waiting; /* CodeBlock: those with an entry, and those with only arrivals */
    GPtrArray *stubs;           /* that stand at the end */
    int caller;
} Joiner;

/* ---- blocks.c ---- */

/* Settles where the block finds its variables, which makes it ready. */
void set_entry(Joiner *joiner, int block, Spot *entry);
/* All that can be reached from those that are ready. Returns false, having reported why. */
bool schedule_blocks(Joiner *joiner);

Problem problem_for(Joiner *joiner, Dataflow *flow, const Spot *entry);
int tries_for(const Joiner *joiner, const CodeBlock *block);
void set_wishes(Exit *exit, const LiveSet *live, const Spot *entry);
void add_link(const Joiner *joiner, Label *label, Piece *const *piece, bool is_loop);
/* About how many moves it takes. */
int distance_between(const Spot *from, const Spot *to, int count);
/* Frees the attempt, and returns false. */
bool report_failure(const Joiner *joiner, Attempt *attempt);

/* ---- stubs.c ---- */

/* Gives every arrival its link, and its stub if it needs one. Returns false, having reported why. */
bool join_blocks(Joiner *joiner);
/* Piece. */
GPtrArray *lay_out(const Joiner *joiner);

#endif
