/* pace.h: decides, from what a thread has measured of a loop, which of its iterations run in parallel. */
#ifndef WEIR_LOOPS_PACE_H
#define WEIR_LOOPS_PACE_H

#include "loops/entry.h"

/* One entry, as it is paced. */
typedef struct {
    const Entry *entry;
    weir_history *history;
    double cycles; /* the survey's, for an iteration */
    int threads;
    bool workers_running;
    double survey_seconds;
    double work; /* so far */
} Course;

/* Each of these three may set the entries to skip. The first returns false if the loop should run as written. */
bool pace_admits(const Course *course);
void pace_refuse(weir_history *history);
void pace_leave(const Course *course);

Spell pace_plan(const Course *course);
/* A parallel spell that could not be had is recorded as having run nothing. */
void pace_record(Course *course, const Spell *spell);

#endif
