/* spans.h: the linear parts of a program, whether or not the optimiser rewrote them. */
#ifndef WEIR_REPORT_SPANS_H
#define WEIR_REPORT_SPANS_H

#include "linear/linear.h"
#include "linear/system.h"
#include "report/page.h"

typedef struct {
    Stream *stream;
    const LinearRegion *region; /* NULL if it runs as written */
    const Linear *system;       /* NULL if it is too large */
    double rate;                /* items a second into it, or 0 */
    int place;                  /* the index of its first filter's node, as written */
} Span;

/* Lists of like Spans, in the order of the program. */
GPtrArray *find_spans(const Report *report);

#endif
