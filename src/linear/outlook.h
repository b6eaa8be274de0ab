/* outlook.h: what the linear filters after a place make of the cells there, in a form that a guard can afford to run.
 */
#ifndef WEIR_LINEAR_OUTLOOK_H
#define WEIR_LINEAR_OUTLOOK_H

#include "linear/system.h"
#include "stream/routine.h"

enum { OUTLOOK_ROWS = 4 }; /* WEIR_OUTLOOK_ROWS */

/* Each row has a weight for each cell of a window, and gives a sum of the last filter's outputs, with random signs. So
 * the square of that sum is, on average, their energy. */
typedef struct {
    int64_t length, period; /* the window starts and ends at multiples of the period */
    double *rows[OUTLOOK_ROWS];
} Outlook;

/* What a region's errors must survive. */
typedef struct {
    const Outlook *outlook; /* NULL if no filter that is known can stop the signal and pass the errors */
    bool unforeseen;        /* one that is not known may */
} Sequel;

/* The sequel of a system's input, from that of its output. `system` is NULL if it is not known. `effort` is the work
 * that the whole program may still spend. */
Sequel sequel_before(Arena *arena, Sequel after, const Linear *system, int64_t *effort);
/* The sequel of a branch's output, from that of its split-join's. */
Sequel sequel_of_branch(Arena *arena, Sequel after, const Stream *splitjoin, guint branch);

/* Adds the table, and a window at the end of the state. Returns a weir_outlook for the call. `outlook` may be NULL. */
const char *outlook_argument(Arena *arena, const Outlook *outlook, Routine *routine);

#endif
