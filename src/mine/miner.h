/* miner.h: what the stages of mining share. Private to this folder. */
#ifndef WEIR_MINE_MINER_H
#define WEIR_MINE_MINER_H

#include "code/fusion.h"
#include "mine/mine.h"
#include "rtl/cost.h"

/* A hot block, and what the patterns that are chosen so far do to it. */
typedef struct {
    const StepGraph *graph;
    int index;
    double scale;       /* from its runs to a share of all operations */
    GPtrArray *matches; /* PatternMatch */
    const PatternMatch **cover;
    int *marks; /* by node: the latest estimate that took it */
} MiningSite;

/* Nodes that could be one operation. */
typedef struct {
    MiningSite *site;
    int size, nodes[MAX_MINED_SIZE]; /* ascending */
    double merit;                    /* as a seed of larger ones: the weight of the best candidate that it is in */
} Occurrence;

/* Ways to make an operation of the same nodes. */
typedef enum {
    FORM_PLAIN,     /* constants are inputs, and only what is needed comes out */
    FORM_OPEN,      /* every value comes out, and no input is shared without need */
    FORM_WIRED,     /* the counts of shifts are built in */
    FORM_CONSTANTS, /* every constant is */
    FORM_COUNT,
} OperationForm;

typedef enum { ARGUMENT_PART, ARGUMENT_INPUT, ARGUMENT_CONSTANT } ArgumentKind;

typedef struct {
    int kind, argument_count;
    ArgumentKind kinds[3];
    uint32_t arguments[3]; /* an earlier part, an input, or a constant */
    bool is_output;
} SketchPart;

/* An operation, before it has a Definition. */
typedef struct {
    SketchPart parts[MAX_MINED_SIZE];
    int size, inputs, outputs;
    bool reaches_memory;
} Sketch;

typedef struct PatternCandidate PatternCandidate;

/* One operation that a machine could have. */
typedef struct {
    const Occurrence *example;
    OperationForm form;
    PatternCandidate *candidate;
    double gain;               /* in the latest estimate or trial */
    OperationPattern *pattern; /* these two, once it has been tried */
    GArray *matches;           /* SiteMatch */
} MinedOperation;

typedef struct {
    MiningSite *site;
    PatternMatch *match;
} SiteMatch;

typedef struct CandidateUse {
    Occurrence *occurrence;
    MinedOperation *operation;
    double gain;
    struct CandidateUse *next;
} CandidateUse;

/* A pattern that might be chosen: one operation, or a class of them. */
struct PatternCandidate {
    CandidateUse *uses;
    double weight;              /* the gain of all its uses, though they may overlap */
    double luts;                /* of its largest operation */
    double estimate;            /* its latest: the gain, or the gain for area */
    double trust;               /* the share of that which its latest trial bore out */
    int estimated_in, tried_in; /* rounds, from 1 */
};

typedef struct {
    Arena *arena;
    const Machine *machine;
    MiningOptions options;
    GPtrArray *sites;      /* MiningSite */
    GPtrArray *candidates; /* PatternCandidate */
    LogicCost costs[KIND_COUNT];
    int latencies[KIND_COUNT]; /* 0 for a kind that is not mined */
    double cycle;              /* nanoseconds of logic that leave the machine's clock about as it is */
    int room;                  /* for more operations in a description */
    int mark;                  /* of the latest estimate */
} Miner;

/* ---- grow.c ---- */

void find_candidates(Miner *miner);

/* ---- sketch.c ---- */

/* Returns false if the form is the same as an earlier one, or leaves the parts with nothing in common. */
bool sketch_occurrence(const Occurrence *occurrence, OperationForm form, Sketch *sketch);
/* The same for sketches that differ only in the order of their parts and inputs; or, with `by_class`, in like
 * operations, the values of constants, and which values come out. */
uint64_t sketch_key(const Sketch *sketch, bool by_class);
/* It has no name. */
const Operation *sketch_operation(Arena *arena, const Sketch *sketch);
/* Of its parts, or of their classes: "add_ld32", "sum_load". */
const char *sketch_name(Arena *arena, const Sketch *sketch, bool by_class);
/* An entry for a description's "operations". */
json_t *sketch_json(const Sketch *sketch, const char *name);

/* ---- hardware.c ---- */

void study_machine(Miner *miner);

typedef struct {
    double luts;
    int latencies[MAX_MINED_SIZE]; /* by part */
    int floors[MAX_MINED_SIZE];    /* likewise: what the machine gives the slowest operation that leads to it */
} SketchCost;

/* A quick estimate. Returns false if too much comes before its access, which must be made at once. */
bool sketch_cost(const Miner *miner, const Sketch *sketch, SketchCost *cost);

/* Of the outputs of the sketch's operation, checked against the datapath that would be built for it. */
void set_latencies(const Miner *miner, const Sketch *sketch, const Operation *operation, int *latencies);

static inline uint64_t mix_key(uint64_t key, uint64_t more) {
    key = (key ^ key >> 31 ^ more) * 0x9e3779b97f4a7c15 + 0x632be59bd9b4e019;
    return key ^ key >> 29;
}

#endif
