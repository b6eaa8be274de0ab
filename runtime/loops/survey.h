/* survey.h: what is worked out about a loop as it is entered, from a table that the compiler made. */
#ifndef WEIR_LOOPS_SURVEY_H
#define WEIR_LOOPS_SURVEY_H

#include "loops/loop.h"

typedef struct {
    int64_t trips; /* of a counted loop: at least 1 */
    double cycles; /* a rough estimate for an iteration */
} LoopSize;

/* Whether the two functions below read the program's memory. They may then fault, which counts as false. A jump out of
 * either leaks nothing. */
bool loop_survey_reads_memory(const int64_t *table);
/* It takes some tens of nanoseconds. Returns false if the loop must run as written. */
bool loop_survey_size(const int64_t *table, const int64_t *values, LoopSize *size);
/* Whether all that the plan assumes of the loop's addresses holds. It sets `real` and `bytes` of each copy. It takes
 * from a microsecond up, and at most one thread may be in it at a time. */
bool loop_survey_passes(const int64_t *table, const int64_t *values, weir_copy *copies);

#endif
