/* partition.h: spreads a weighted graph of jobs over parts that run at once, so that the busiest does least.
 *
 * It knows nothing of streams. Work and the cost of a byte are in any one unit of time. */
#ifndef WEIR_PARALLEL_PARTITION_H
#define WEIR_PARALLEL_PARTITION_H

#include <stdbool.h>

typedef enum { PIN_NONE, PIN_FIRST_SITE, PIN_FIRST_PART } Pin;

typedef struct {
    double work;
    bool tied;      /* it must be in the same part as the job before it */
    bool divisible; /* other parts may do shares of it. Such a job is tied to none */
    double overlap; /* how much more input than its share a share needs: 0.25 for a quarter */
    Pin pin;
} Job;

typedef struct {
    int from, to;
    double bytes;
} Flow;

/* A site is a machine, whose parts share memory. A flow between two parts costs each of them `near` or `far` a byte. */
typedef struct {
    int sites, parts_per_site;
    double near, far;
} Cluster;

typedef struct {
    const Job *jobs; /* producers first */
    const Flow *flows;
    int job_count, flow_count;
    Cluster cluster;
    bool direct; /* a share takes its input from its producers, and not through its job's home */
} Workload;

typedef struct {
    int job, part;
    double fraction;
} Share;

typedef struct {
    int parts;     /* one more than the last that has anything to do */
    int *home;     /* by job: its part, which also hands out its shares */
    Share *shares; /* that parts other than the home do, in order of job */
    int share_count;
    double *loads;   /* by part */
    double speed_up; /* over one part */
} Partition;

/* It uses no more parts than help. */
Partition partition_workload(const Workload *workload);
void partition_free(Partition *partition);

#endif
