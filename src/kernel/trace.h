/* trace.h: one firing as a graph of operations, with its loops unrolled and its branches turned into selects. */
#ifndef WEIR_KERNEL_TRACE_H
#define WEIR_KERNEL_TRACE_H

#include "kernel/kernel.h"

/* The operands of `expr` are Values too, and equal Values are the same Value. A load is of a table, or of an input
 * cell or state as the firing found it. Only tables and the input have indexes that are not constant. */
typedef struct {
    Expr expr;
    int id;           /* its place in the trace's `values` */
    const char *name; /* the first variable that held it, or NULL */
} Value;

static inline Value *as_value(const Expr *expr) {
    return (Value *)expr;
}

typedef struct {
    Var *var;
    int cell;
    const Expr *value;
} Update;

typedef struct {
    const Stmt *check;
    const Expr *holds, *shown;
    int position; /* it comes before the Value with this id */
} Guard;

typedef struct {
    Arena *arena;
    GPtrArray *values; /* Value, operands first. Some may be unused */
    GHashTable *interned;
    const Expr **outputs; /* one for each cell pushed */
    int64_t push;
    GArray *updates; /* Update: the state that changes */
    GArray *guards;  /* Guard: the checks that are left */
} Trace;

typedef struct {
    int64_t steps; /* statements to run before giving up */
    bool exact;    /* keep `x + 0` and `x * 1`, which may change a zero's sign or flush a denormal */
    /* Gives the value of a STATE cell to start from, or returns false to leave it unknown. May be NULL. */
    bool (*known_state)(void *context, const Var *var, int cell, double *value);
    void *context;
} TraceOptions;

/* NULL if a loop or a store depends on the data, if the phase has an effect, or if it takes too many steps. */
Trace *trace_phase(Arena *arena, Kernel *kernel, const Phase *phase, const TraceOptions *options);

/* An empty trace, for passes that make one from another. */
Trace *trace_new(Arena *arena, int64_t push);
/* The Value of any expression. */
const Expr *trace_intern(Trace *trace, const Expr *expr);
/* Copies a Value of another trace. `twins` has, by id there, the copies of its operands, and gets this one. */
void trace_adopt(Trace *trace, const Value *value, const Expr **twins);
/* The load `var[cell]`, or `var` if it is a scalar. */
const Expr *trace_cell(Trace *trace, Var *var, int64_t cell);
/* For each Value, how many outputs, updates, guards and used Values have it as an operand. */
int *trace_uses(const Trace *trace);
/* The operations that are used. */
int64_t trace_size(const Trace *trace);
/* The input cell that `value` is a plain copy of, or -1. */
int64_t value_input_cell(const Expr *value);
/* Straight-line code that does the same, pushing to `output`. */
Block trace_to_block(Arena *arena, const Trace *trace, Var *output, Loc loc);

#endif
