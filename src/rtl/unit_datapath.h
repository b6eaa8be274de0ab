/* unit_datapath.h: the hardware of a unit: cells that its operations share, and the multiplexers in front of them. */
#ifndef WEIR_RTL_UNIT_DATAPATH_H
#define WEIR_RTL_UNIT_DATAPATH_H

#include "rtl/unit.h"
#include "rtl/unit_net.h"

/* An operation of the unit, in one of its stages. */
typedef struct {
    int operation, stage;
} CellUse;

/* A bit for each operation of a unit. */
typedef struct {
    uint64_t words[(OPCODE_CUSTOM + MAX_CUSTOM_OPERATIONS + 63) / 64];
} OperationSet;

/* A shift register, whose bit s says that one of some operations is in stage s. */
typedef struct {
    OperationSet operations;
    int index, depth;
    bool is_exact; /* else it does not look at the trigger, and tells only which operation it is, if there is one */
} Tracker;

typedef struct {
    Tracker *tracker;
    int first, last; /* stages */
} Tap;

/* True if any of its taps is. */
typedef struct {
    GArray *taps; /* Tap */
    bool is_exact;
} Condition;

/* What some uses give to an input. Its wires come from cells. */
typedef struct {
    Wires wires;
    GArray *uses;         /* CellUse */
    Condition *condition; /* of a way: NULL if it needs none */
} Feed;

/* Bits of an input that choose alike. With `is_sum` it is the OR of its ways, each under its condition. Else there is
 * one way, or two of which the first has the condition. */
typedef struct {
    int low, width;
    GPtrArray *ways; /* Feed */
    bool is_sum;
} Span;

typedef struct {
    int width;
    GPtrArray *feeds; /* Feed */
    GPtrArray *spans; /* Span, from the lowest bit */
} CellInput;

typedef struct Cell Cell;
struct Cell {
    PartKind kind;
    int index, detail, width;
    int time, cycles; /* as a NetNode's */
    CellInput inputs[MAX_PART_INPUTS];
    int input_count;
    GArray *uses;       /* CellUse */
    GPtrArray *sources; /* Cell: those that its inputs come from */
    Cell *delayed;      /* of a PART_DELAY */
    int place;          /* of a step of division, among those of its cycle */
    bool is_read[MAX_WIRES];
    bool rests_at_zero; /* its modes are gated, so that its value need not be */
    /* When a PART_DELAY takes its value, or NULL for always. The cycle before a PART_LATE_RESULT comes. */
    Condition *condition;

    int arrival, departure; /* the longest paths to its value, and on from there */
    int visit;
};

typedef struct {
    Arena *arena;
    const FunctionUnit *unit;
    GPtrArray *cells;    /* Cell */
    GHashTable *singles; /* the cells that are not logic */
    GPtrArray *trackers; /* Tracker */
    GHashTable *tracker_table;
    int visits;
} Datapath;

Datapath *datapath_new(Arena *arena, const FunctionUnit *unit, int access_stage);

/* Of a cell that is not logic; NULL if there is none. */
Cell *datapath_find(const Datapath *datapath, PartKind kind, int detail);

/* The steps of datapath_new, after the cells are made: conditions and spans, and then `arrival` and `departure`. */
void datapath_connect(Datapath *datapath);
void datapath_time(Datapath *datapath);

UnitCost datapath_cost(const Datapath *datapath);
/* Of the choices in front of its inputs. */
int cell_multiplexer_time(const Cell *cell);

/* LUTs of one part, whose first input is `operand`. */
double part_luts(PartKind kind, const Wires *operand, double *carry_luts);

static inline Cell *datapath_cell(const Datapath *datapath, int index) {
    return datapath->cells->pdata[index];
}

static inline CellUse cell_use(const GArray *uses, guint index) {
    return g_array_index(uses, CellUse, index);
}

/* A comparison must not see the bits that a narrow use leaves. */
static inline Wire padded_wire(PartKind kind, const Wires *wires, int bit) {
    return bit < wires->width ? wires->at[bit] : (Wire){.source = kind == PART_EQUAL ? WIRE_CONSTANT : WIRE_ANY};
}

static inline bool operation_set_has(const OperationSet *set, int operation) {
    return set->words[operation / 64] >> operation % 64 & 1;
}

/* The bits from the lowest that is read to the highest. Returns their number, which may be 0. */
int cell_read_range(const Cell *cell, int *low);

#endif
