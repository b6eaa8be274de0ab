/* page.h: `weir explain --html`, one page that needs nothing beside it. */
#ifndef WEIR_REPORT_PAGE_H
#define WEIR_REPORT_PAGE_H

#include "plan/plan.h"

#include <jansson.h>

/* What a short run on one thread showed. */
typedef struct {
    /* By node and by channel of the plan's graph, as in parallel/survey.h. NULL if the program was not timed. */
    const double *seconds, *cells;
    const char *remark; /* sentences: what it was timed on and what befell it, or why it was not timed */
    double rate;        /* in Hz, of the first input, or of the output if there is no input; 0 if it is not known */
} Timing;

typedef struct Report Report;

/* `fresh` is the plan's program loaded once more, since planning changes kernels. */
Report *report_new(Arena *arena, Diags *diags, const Plan *plan, Program *fresh, Timing timing);
/* Returns NULL, having reported why, if Graphviz fails. */
const char *report_page(const Report *report);
/* Adds the shares, the latency and the predictions to a JSON object. */
void report_figures(const Report *report, json_t *figures);

#endif
