/* cost_terms.h: the cost model counts things, and each figure is a weighted sum of the counts. */
#ifndef WEIR_RTL_COST_TERMS_H
#define WEIR_RTL_COST_TERMS_H

#include "rtl/cost.h"

typedef enum { LUTS, FLIP_FLOPS, MULTIPLIERS, BRAMS, NANOSECONDS, PICOJOULES } CostFigure;

typedef enum {
    NO_TERM,
#define TERM(figure, name, guess, fitted) TERM_##name,
#include "rtl/cost_table.def"
#undef TERM
    TERM_COUNT,
} CostTerm;

typedef struct {
    double of[TERM_COUNT];
} Tally;

double tally_total(const Tally *tally, CostFigure figure);
void tally_add(Tally *tally, const Tally *more, double times);

/* Adds the logic of an operation alone, and the longest path through it. */
void tally_operation(Tally *tally, const Operation *operation);
/* Adds the area of a unit. */
void tally_unit(Tally *tally, const Machine *machine, const FunctionUnit *unit);

#endif
