/* drawing.h: graphs on a page, laid out by Graphviz and coloured by the page's own style. */
#ifndef WEIR_REPORT_DRAWING_H
#define WEIR_REPORT_DRAWING_H

#include "plan/plan.h"

/* The start of a graph, which the caller fills and closes. */
GString *dot_begin(Arena *arena, const char *id);
/* The program as written, with like branches in one box. */
const char *dot_as_written(Arena *arena, const Plan *plan);
/* Returns false, having reported why, if Graphviz fails. */
bool write_drawing(Arena *arena, Diags *diags, GString *page, const char *dot);

#endif
