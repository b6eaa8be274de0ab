/* plan.h: from a stream program to the nodes, buffers and code that run it. */
#ifndef WEIR_PLAN_PLAN_H
#define WEIR_PLAN_PLAN_H

#include "plan/across.h"
#include "stream/portals.h"
#include "stream/routine.h"

/* The C functions of a filter, which filters that differ only in their numbers share. */
typedef struct {
    Kernel *kernel;         /* NULL for a routine */
    const Routine *routine; /* the first one's */
    GPtrArray *nodes;       /* Node */
    GPtrArray *state;       /* Var */
    Var *instance;          /* which of `nodes` is firing; the function declares it */
    const Across *across;   /* NULL unless it runs one firing in each lane */
    int strands;            /* registers in a vector of the kernel's own code */
    int vector_loops;
    const char *why_scalar; /* why its firings do not run side by side, or NULL */
} Code;

/* A node as the scheduler sees it; runtime/graph.h explains the fields. */
typedef struct {
    Code *code;
    int number;
    GPtrArray *state; /* Var: its own twins of the code's, with the values that they start from */
    int64_t grain;
    int64_t input_slack, output_slack; /* cells that it may touch past the ends of its tapes */
    int component;                     /* -1 if it need never run */
    bool wanted, fed;
    bool paced;      /* a firing may take long, so it must not run far ahead of need */
    int64_t most;    /* firings in a turn; 0 for any number */
    bool cyclic;     /* it is in a feedback loop, or between a sender and its receiver upstream */
    bool tight;      /* and can fire only a few times in a row */
    int cycle_nodes; /* the last node of an outermost cycle: how many there are */
    int transposes;  /* a router that goes through planes: the bytes of a share. Otherwise 0 */
    bool tied, divisible, uneven, wary;
    int64_t quantum;
    double cycles; /* an estimate for one firing, or one round */
} Task;

typedef struct {
    int64_t limit, capacity, slack;
    int64_t cells; /* of memory */
} Buffer;

/* What the gates count, which keep live filters that take no input from running ahead. See gates.c. */
typedef enum { GATING_NONE, GATING_BY_INPUT, GATING_BY_OUTPUT } Gating;

/* runtime/graph.h explains the fields. */
typedef struct {
    int64_t inputs, outputs, warm_up, look_ahead;
} Period;

typedef struct Plan {
    Arena *arena;
    const Program *program;
    const Target *target;
    Graph *written, *graph;    /* as written, and as it runs */
    Task *tasks;               /* by node of `graph` */
    Buffer *buffers;           /* by channel of `graph`, and then by route */
    GPtrArray *codes;          /* Code */
    GPtrArray *routes;         /* Route */
    GPtrArray *linear_regions; /* LinearRegion */
    Code *setup;               /* NULL if there is none */
    Var *changed;              /* the bits of the live parameters that the setup runs for; NULL if none is live */
    Gating gating;
    GPtrArray *inputs, *outputs; /* Node: the ports, the top level's first */
    bool prints;                 /* some code does, and not only ports */
    bool one_way, frugal;
    const char *why_one_thread; /* NULL if it may have more */
    Period period;
    int64_t batch;        /* items that a channel aims to hold */
    int64_t memory;       /* an estimate, in bytes, of state, buffers and tables */
    double flops_written; /* for each output */
    double flops_planned;
} Plan;

/* Returns NULL, having reported why, if the program cannot run. It may change the program's kernels. */
Plan *plan_program(Arena *arena, Diags *diags, Program *program, const Target *wanted);

/* The bit of `changed` for a live parameter, given its place among the program's. A few may share one. */
int live_bit(guint parameter);

#endif
