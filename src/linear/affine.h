/* affine.h: reads weighted sums out of a trace. */
#ifndef WEIR_LINEAR_AFFINE_H
#define WEIR_LINEAR_AFFINE_H

#include "kernel/trace.h"
#include "linear/system.h"

typedef struct {
    const Expr *operand;
    double weight;
} Share;

/* The operands that a float is a weighted sum of, and how many they are; 0 if it is not such a sum. */
int affine_shares(const Expr *value, Share shares[2]);

typedef struct {
    Algebra *algebra;
    GHashTable *next;  /* from each load of state that the firing changes, to its next value */
    double *weights;   /* by Value id */
    int *numbers;      /* by Value id: one more than its place in `leaves` */
    GPtrArray *heap;   /* Value: those that have a weight to pass on */
    GPtrArray *leaves; /* Expr: the loads of state that have been met, which rows call by their places here */
} AffineReader;

/* A table like a reader's `next`, in the trace's arena. Of two updates of a cell, the later counts. */
GHashTable *next_values(Trace *trace);
/* The cell that a load of state reads, as it starts. */
double first_value(const Expr *load);

AffineReader affine_reader(Algebra *algebra, Trace *trace);
/* Returns false, having set the algebra's obstacle, unless `value` is a weighted sum of input, state and constants. */
bool affine_read(AffineReader *reader, const Expr *value, Row *row);

#endif
