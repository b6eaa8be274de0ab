/* dataflow.h: one block as a graph of tasks, in which each value is computed once and copies are gone. */
#ifndef WEIR_TTA_DATAFLOW_H
#define WEIR_TTA_DATAFLOW_H

#include "code/analysis.h"
#include "tta/board.h"

/* Where a variable is, between blocks: in a register, in a slot, in both, or known to be a constant. With none of
 * those, it is nowhere, and its value does not matter. */
typedef struct {
    int cell;      /* or NONE */
    uint32_t slot; /* an address, or 0 */
    bool is_constant;
    uint32_t constant;
    const Label *label;
} Spot;

#define NOWHERE ((Spot){.cell = NONE})

/* A value that goes on past an exit. */
typedef struct {
    int variable; /* NONE for a parameter of a call */
    Value *value;
    Spot wanted;  /* if the exit `has_wishes`, or this is a parameter */
    int distance; /* to its next use, from the exit */
} Handover;

typedef struct Task Task;

typedef struct {
    const Step *step;
    Task *task;
    Handover *handovers; /* the parameters, and then the variables in ascending order */
    int count;
    double chance; /* that the block is left here */
    double odds;   /* likewise, once this is reached */
    Label *label;  /* where a jump goes */

    bool has_wishes;      /* the next block has settled where it wants its variables */
    bool falls_through;   /* the next block follows this one */
    const bool *clobbers; /* by cell: what a call may change */
} Exit;

#define EACH_HANDOVER(handover, exit)                                                                                  \
    for (const Handover *handover = (exit)->handovers; handover < (exit)->handovers + (exit)->count; handover++)

typedef struct {
    Task *task;
    int latency;
    bool is_control; /* from an exit, to what must not happen if that is taken */
} Wait;

typedef enum { TASK_OPERATE, TASK_SELECT, TASK_EXIT } TaskKind;

struct Task {
    TaskKind kind;
    const Step *step;   /* NULL for a spill or a reload */
    const Step *served; /* by one of those */
    int index;          /* among the tasks */
    int position;       /* among the block's steps */
    const Operation *operation;
    Value *inputs[MAX_OPERATION_INPUTS], *outputs[MAX_OPERATION_OUTPUTS]; /* a select's are its two choices */
    int input_count, output_count;
    Value *guard; /* or NULL. A select takes its first choice if this holds */
    bool inverted;
    bool has_effect;
    int exits_before;
    Exit *exit;
    Wait *waits; /* for earlier tasks */
    int wait_count;
    GPtrArray *followers; /* Task: those that wait for it */
    int height;           /* cycles from it to the end of the block, with resources to spare */
    int time;             /* in the latest attempt */
};

typedef struct {
    const Subroutine *subroutine;
    const CodeBlock *block;
    const Addresses *addresses;
    const LiveSet *live;
    Value **entries; /* for each live variable */
    GPtrArray *values, *tasks;
    Exit *exits;
    int exit_count;
} Dataflow;

/* What the blocks of one subroutine share. */
typedef struct {
    Arena *arena, *label_arena;
    const Network *network;
    const Subroutine *subroutine;
    const LiveSet *live;
    Label *entry_labels;  /* by subroutine */
    uint32_t label_limit; /* that no address of code is above */
    Value **scratch;      /* by variable; all NULL between calls */
} FlowContext;

/* Variables that `entry` has in one spot are one value. It may be NULL if none are, and none is a constant. */
Dataflow *dataflow_new(const FlowContext *context, const CodeBlock *block, const LiveSet *live, const Spot *entry);
/* A result, as a variable of the RETURN that hands it over. */
static inline int result_variable(const Subroutine *subroutine, int result) {
    return (int)subroutine->variables->len + result;
}
/* Raises the heights of tasks to suit those that wait for them. Returns the greatest. */
int dataflow_raise_heights(const Dataflow *flow);

static inline bool task_has(const Task *task, unsigned flags) {
    return task->kind == TASK_OPERATE && (task->operation->flags & flags);
}

#endif
