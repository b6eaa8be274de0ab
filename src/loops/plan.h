/* plan.h: the stages of a loop, and all that running them rests on. */
#ifndef WEIR_LOOPS_PLAN_H
#define WEIR_LOOPS_PLAN_H

#include "loops/graph.h"

typedef struct {
    bool is_parallel, is_pinned, guesses;
    double cycles; /* an iteration, with the cost of passing values on */
} Stage;

typedef enum { READ_UNWATCHED, READ_STARTS_ITERATION, READ_ENDS_ITERATION } ReadWatch;

typedef struct {
    const LoopGraph *graph;
    const Memory *memory;
    const Body *body;
    int *stage_of; /* by knot */
    Stage stages[WEIR_MOST_STAGES];
    int stage_count;
    GPtrArray *copies; /* those of the memory's that are needed */
    int64_t copy_traits[WEIR_MOST_COPIES];
    GPtrArray *shared_locals; /* allocas that several stages use */
    GHashTable *logged;       /* loads and stores */
    GPtrArray *fenced;        /* Touch: private stores of a guess, whose addresses must be tested */
    ReadWatch *watches;       /* by step */
    bool buffers_output;
    GArray *checks; /* Check */
    bool reads_memory;
    double speed_up;
} LoopPlan;

/* The best plan. It gains nothing if `obstacle` gets a cause. */
LoopPlan *loop_plan_of(const Memory *memory, Obstacle *obstacle);

/* -1 for a free step. */
static inline int plan_stage(const LoopPlan *plan, const Step *step) {
    return step->is_free ? -1 : plan->stage_of[plan->graph->knot_of[step->index]->index];
}

/* Whether the loop guesses, but not in its first stage. */
static inline bool has_sure_front(const LoopPlan *plan) {
    return plan->graph->choices.guesses && !plan->stages[0].guesses;
}

/* Its index among the plan's copies, or -1. */
int plan_copy(const LoopPlan *plan, const Copy *copy);
/* The C library's variable of that name, declared if need be. */
LLVMValueRef standard_stream(const Body *body, const char *name);
/* What a call writes to, as a value from outside the loop or the global that holds it; NULL if it is neither. */
LLVMValueRef output_stream(const Body *body, LLVMValueRef call);

/* ---- stages.c ---- */

/* Fills in `stage_of` and the kinds of the stages. `is_late` is by knot, for a plan that guesses. */
void assign_stages(LoopPlan *plan, const bool *is_late);

/* ---- speculation.c ---- */

/* By knot: those that cannot be undone. */
const bool *find_late_knots(const LoopGraph *graph);
/* Decides whether the first stage guesses. */
void settle_front(LoopPlan *plan);
/* Fills in `logged` and `fenced`. Returns false if some guess could not be undone or checked. */
bool secure_guesses(LoopPlan *plan);

/* ---- safeguards.c ---- */

void choose_copies(LoopPlan *plan);
/* Returns false if a read could hold back earlier output. */
bool watch_reads(LoopPlan *plan);
void gather_checks(LoopPlan *plan);

#endif
