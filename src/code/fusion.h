/* fusion.h: finding defined operations in sequential code. The pass that uses them and the miner that proposes them
 * both work through this, so what one predicts the other does. */
#ifndef WEIR_CODE_FUSION_H
#define WEIR_CODE_FUSION_H

#include "code/code.h"
#include "code/features.h"
#include "machine/definition.h"

enum {
    MAX_FUSED = 64,              /* steps in one match */
    FUSION_REACH = 40,           /* steps between two that are joined. Further apart they would tie up registers */
    KIND_SELECT = OPCODE_CUSTOM, /* the kind of any other step that can be fused is its Opcode */
    KIND_COUNT,
    /* Times are in ticks. Each edge takes one more than its cycles, so that a cycle of edges cannot be timed. */
    CYCLE_TICKS = 1 << 12,
};

/* ---- graph.c ---- */

/* A constant, or what a variable holds between two assignments. */
typedef struct {
    Operand operand;
    int maker;    /* a node, or NONE */
    int *readers; /* ascending: the nodes that can be fused and have it as an input, once for each time */
    int reader_count;
    int reads; /* by any step, in any way */
} StepValue;

/* `to` must stay after `from`. One of negative ticks is a value that goes round a loop, and is only for timing. */
typedef struct StepEdge {
    int from, to, ticks;
    bool awaits_result; /* so that the latency of `from` counts too */
    const struct StepEdge *next_in, *next_out;
} StepEdge;

typedef struct {
    Step *step;
    int kind;              /* NONE if it cannot be fused */
    int inputs[3], output; /* values, if it can. A store's output is NONE */
    const StepEdge *in, *out;
    double runs;
    double worth; /* of being rid of it: 1 for an operation, and less for a select, which is only moves */
    int latency;
    int opening;        /* before which it cannot start, whatever its edges */
    int time, deadline; /* the soonest that it can start, and the latest that costs nothing */
} StepNode;

/* The steps of a block, or of a part of a long one, in order. */
typedef struct {
    const Machine *machine;
    CodeBlock *block;
    StepNode *nodes;
    StepValue *values;
    int node_count, value_count;
    int *by_kind, kind_starts[KIND_COUNT + 1]; /* the nodes of each kind */
    bool is_pipelined;
    double cycles; /* that a run of it is thought to take */
} StepGraph;

/* StepGraph, for those of its blocks that are entered at least so often. It must be tidy. */
GPtrArray *step_graphs(Arena *arena, const Machine *machine, const Subroutine *subroutine, Features features,
                       double least_frequency);

static inline int edge_ticks(const StepEdge *edge, int latency) {
    return edge->ticks + (edge->awaits_result ? latency * CYCLE_TICKS : 0);
}

/* The first of a value's readers that is not before `node`. */
const int *first_reader_from(const StepValue *value, int node);

/* ---- pattern.c ---- */

/* How a machine carries out an operation. */
typedef struct {
    uint64_t units; /* that have it; 0 if it is not to be held back by a lack of them */
    int latencies[MAX_OPERATION_OUTPUTS], interval, memory;
    bool can_be_guarded;
} PatternUnits;

/* One form of a defined operation. */
typedef struct {
    const Operation *operation;
    DefinedNode *nodes;
    int node_count;
    int outputs[MAX_OPERATION_OUTPUTS];
    int parts[MAX_FUSED], size; /* the nodes that are operations or selects, in the order that they are looked for */
    PatternUnits where;
} OperationPattern;

/* The caller fills in `where`. NULL if the operation has effects or state, or is too large. */
OperationPattern *pattern_new(Arena *arena, const Operation *operation);
/* OperationPattern, for the operations of its units. */
GPtrArray *machine_patterns(Arena *arena, const Machine *machine);

static inline int defined_kind(const DefinedNode *node) {
    return node->kind == DEFINED_SELECT ? KIND_SELECT : node->kind == DEFINED_OPERATE ? (int)node->value : NONE;
}

/* ---- match.c ---- */

typedef struct {
    const OperationPattern *pattern;
    int size;
    int *nodes;                         /* for each part */
    int inputs[MAX_OPERATION_INPUTS];   /* values; NONE for one that is not used */
    int outputs[MAX_OPERATION_OUTPUTS]; /* the nodes that make them, or NONE */
    double gain;
} PatternMatch;

/* Appends a PatternMatch for each set of nodes that computes what the pattern does, and needs no other outputs. */
void find_matches(Arena *arena, const StepGraph *graph, const OperationPattern *pattern, GPtrArray *matches);
/* Whether the value of one of some nodes is needed apart from them. */
bool is_needed_outside(const StepGraph *graph, const int *nodes, int count, int node);
/* What is won by one operation, with so many inputs, in place of these nodes. It is about the operations saved. */
double fusion_gain(const StepGraph *graph, const int *nodes, int count, int inputs);

/* ---- timetable.c ---- */

/* Times for the nodes of a graph that meet its edges and deadlines, while nodes are joined into groups. */
typedef struct Timetable Timetable;

Timetable *timetable_new(Arena *arena, const StepGraph *graph);
/* Whether some nodes that are in no group can be one, whose results have these latencies: no path may leave it and come
 * back, and no exit or recurrence may be held up. If so, and with `keeps`, they become one. */
bool timetable_join(Timetable *timetable, const int *nodes, const int *latencies, int count, bool keeps);

/* ---- cover.c ---- */

/* By node: the match that takes its place, or NULL. The chosen matches can all be used together. */
const PatternMatch **choose_cover(Arena *arena, const StepGraph *graph, const GPtrArray *matches);

#endif
