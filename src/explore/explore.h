/* explore.h: searching for the machines that trade speed against area best, for some programs. */
#ifndef WEIR_EXPLORE_EXPLORE_H
#define WEIR_EXPLORE_EXPLORE_H

#include "explore/subject.h"

/* Any of these may be left 0. */
typedef struct {
    double budget; /* in seconds; by default 60, or with `trials` none */
    int trials;    /* so many and no more, taken in an order that does not depend on their times */
    double most_luts, most_brams, most_cycles;
    bool only_prunes;
    bool is_verbose;
    /* Mining with no search: */
    int patterns, pattern_size;
    bool has_no_classes;
} SearchOptions;

typedef struct {
    SearchOptions search;
    const char *output;
    GArray *subjects; /* SubjectOptions, which name the same machine; or none, for `tta` */
    int threads;
    bool profile;
} ExploreOptions;

/* Fills the folder `output`, and says how it goes on stderr. Returns the exit status, having reported any error. After
 * Ctrl-C it completes the folder, and then dies by that signal. */
int explore(Arena *arena, Diags *diags, const ExploreOptions *options);

#endif
