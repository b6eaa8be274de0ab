/* explain.h: what `weir explain` says about a plan. */
#ifndef WEIR_REPORT_EXPLAIN_H
#define WEIR_REPORT_EXPLAIN_H

#include "plan/plan.h"

/* The graph, rates and schedule, what was fused and vectorised, and why not more. */
const char *explain_text(Arena *arena, const Plan *plan);
/* The graph as written and as run, for Graphviz, and then the statements in `more`. */
const char *explain_dot(Arena *arena, const Plan *plan, const char *more);

/* "pop 1 peek 64 push 1", in items. */
const char *explain_rates(Arena *arena, const Node *node);
/* How a node of the plan's graph runs. */
const char *explain_form(Arena *arena, const Plan *plan, const Node *node);
/* "6 times Fir, Sum": the filters in a stream. */
const char *explain_filters(Arena *arena, Stream *stream);
/* Text as a string for Graphviz, with a new line for each "; ". */
const char *dot_quoted(Arena *arena, const char *text);
/* Appends the section on linear regions, if there are any. */
void explain_linear(Arena *arena, const Plan *plan, GString *text);

#endif
