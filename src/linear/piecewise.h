/* piecewise.h: the ints of a trace as functions of one int, each made of a few straight pieces. */
#ifndef WEIR_LINEAR_PIECEWISE_H
#define WEIR_LINEAR_PIECEWISE_H

#include "kernel/trace.h"

enum { MOST_PIECES = 6 };

/* base + slope * x, for x from `first` to `last`. */
typedef struct {
    int64_t first, last, base, slope;
} Piece;

typedef struct {
    int count; /* 0 if the function is not known */
    const Piece *pieces;
} Piecewise;

/* By Value id, for each value of the int scalar `var` from 0 to `size` - 1. The result lives in the trace's arena. */
const Piecewise *piecewise_values(const Trace *trace, const Var *var, int64_t size);
int64_t piece_at(const Piece *piece, int64_t x);

#endif
