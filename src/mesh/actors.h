/* actors.h: a stream graph without its splitters and joiners. Each input cell comes straight from an output cell.
 *
 * Firings of `work` count from 0, and cells from the first that it pops or pushes. The pattern of a steady state goes
 * on below 0, where a filter's firings stand for what is on its channel at the start, and for what `prework` pushes. */
#ifndef WEIR_MESH_ACTORS_H
#define WEIR_MESH_ACTORS_H

#include "machine/machine.h"
#include "plan/plan.h"

enum { CELL_WORD_BYTES = 4 };

typedef struct Actor Actor;

typedef struct {
    Actor *actor;
    int64_t cell;
} Origin;

typedef struct {
    Actor *from, *to;
    int index;
    int64_t words; /* in a steady state */
} Edge;

/* A filter, a reader or a writer. The firing of a port is an item. */
struct Actor {
    int index;
    const Node *node;
    const Task *task;
    int64_t steady; /* firings */
    int64_t pop, push;
    int64_t back, reach;           /* firing f needs the cells from f * pop - back up to f * pop + reach */
    int input_words, output_words; /* a cell */
    int64_t prework_firing;        /* in whose place `prework` runs; 0 if there is none */
    int64_t earliest;              /* the first firing that anything depends on; at most 0 */
    Origin *origins;               /* by input cell of the first steady state */
    GPtrArray *inputs, *outputs;   /* Edge */
    int loop;                      /* the first actor of the outermost feedback loop around it, or NONE */
    bool may_fail, prints, divisible;
    GByteArray *state; /* a filter's, at the start */
    int64_t table_bytes;
    double cycles; /* a firing: an estimate, until it has been measured */
};

typedef struct {
    const Plan *plan;
    GPtrArray *actors; /* Actor: producers first, but for feedback */
    GPtrArray *edges;  /* Edge */
    Actor **of_node;   /* NULL for a router, and for what never runs */
} Cast;

/* Returns NULL if the program cannot run in static rounds; `obstacle` then says why, as a clause. */
Cast *cast_of(Arena *arena, const Plan *plan, const char **obstacle);
Origin origin_of(const Actor *actor, int64_t cell);

static inline bool actor_is_port(const Actor *actor) {
    return actor->node->kind != NODE_FILTER;
}

/* That a firing pops and pushes. */
static inline int64_t actor_item_words(const Actor *actor) {
    return actor->pop * actor->input_words + actor->push * actor->output_words;
}

/* Whether the host must know how far it has got. */
static inline bool actor_is_watched(const Actor *actor) {
    return actor->may_fail || actor->prints;
}

/* The cells that a run of firings needs. */
static inline int64_t actor_window(const Actor *actor, int64_t firings) {
    return actor->pop ? (firings - 1) * actor->pop + actor->back + actor->reach : 0;
}

#endif
