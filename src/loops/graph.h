/* graph.h: a loop's dependence graph under some choices, and its strongly connected components. */
#ifndef WEIR_LOOPS_GRAPH_H
#define WEIR_LOOPS_GRAPH_H

#include "loops/memory.h"

typedef struct {
    bool orders_input;   /* with the output, in place of watching for reads that would wait */
    bool buffers_output; /* so that a parallel stage may print */
    bool guesses;        /* that accesses at unknown addresses do not meet */
    bool guesses_exits;  /* too: that the loop goes on */
    bool guesses_ways;   /* too: that no detour is taken, and that the `steady` phis keep their values */
    GPtrArray *steady;   /* Step */
} Choices;

/* A sum, product, least or greatest that may be taken in any order. */
typedef struct {
    LLVMValueRef phi;
    LLVMValueRef sample; /* one of its operations */
    GPtrArray *chain;    /* all the instructions that hold its value */
} Reduction;

typedef struct {
    const Step *from, *to;
    bool across;     /* iterations */
    Obstacle reason; /* if so */
} Dependence;

typedef struct {
    GPtrArray *steps;
    GPtrArray *sources, *targets; /* Knot */
    const Dependence *carried;    /* the one that best shows why it is sequential; or NULL */
    double cycles;
    int index;
} Knot;

typedef struct {
    const Memory *memory;
    Choices choices;
    GPtrArray *dependences;
    GPtrArray *reductions;
    GPtrArray *knots; /* each before its targets; a free step is in none */
    Knot **knot_of;   /* by step */
    bool drops_any;   /* the guesses have removed a dependence */
} LoopGraph;

LoopGraph *loop_graph_of(const Memory *memory, Choices choices);
/* Those that the guesses leave. */
unsigned step_traits(const LoopGraph *graph, const Step *step);
bool is_guessed_away(const LoopGraph *graph, LLVMValueRef instruction);
bool is_guessed_steady(const LoopGraph *graph, const Step *step);
/* The phis of heavy knots that an iteration may leave as they are. */
GPtrArray *find_steady_phis(const LoopGraph *graph);
/* Whether only the thread that entered the loop may run it. */
bool step_is_pinned(const LoopGraph *graph, const Step *step);
/* Whether it is a load or a store that a log can hold. */
bool touch_can_be_logged(const Touch *touch);

/* Whether a log can hold a value of this type. */
bool fits_log(LLVMTypeRef type);

/* ---- reductions.c ---- */

GPtrArray *find_reductions(const Body *body);
LLVMValueRef reduction_identity(const Reduction *reduction);
LLVMValueRef reduction_combine(LLVMBuilderRef builder, const Reduction *reduction, LLVMValueRef first,
                               LLVMValueRef second);

#endif
