/* partition.h: how a plan would be spread over threads or ranks, going by estimates or by measurements. */
#ifndef WEIR_REPORT_PARTITION_H
#define WEIR_REPORT_PARTITION_H

#include "parallel/partition.h"
#include "plan/plan.h"

/* Seconds by node and bytes by channel, over one and the same stretch of a run. */
typedef struct {
    const double *seconds, *bytes;
} Costs;

typedef struct {
    Partition partition;    /* of the graph's nodes */
    double sliced_speed_up; /* if each part ran the whole program on slices of a file; 0 if they cannot */
} Prediction;

Costs estimate_costs(Arena *arena, const Plan *plan);
/* The threads that a run here would be allowed. */
int threads_allowed(const Plan *plan);
/* The arena owns the result. */
const Prediction *predict(Arena *arena, const Plan *plan, Costs costs, int ranks, int threads);
/* How much of a job a part does, from 0 to 1. */
double fraction_in_part(const Partition *partition, int job, int part);
/* "filter 'Fir' at line 3, 40% of filter 'Mix' at line 9": what a part runs. */
const char *describe_part(Arena *arena, const Plan *plan, const Partition *partition, int part);

/* The section of `weir explain`. */
void explain_threads(Arena *arena, const Plan *plan, Costs costs, GString *text);

#endif
