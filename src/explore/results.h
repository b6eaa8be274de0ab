/* results.h: the folder that a search fills. Whenever it is looked at, pareto.json is whole and its files are there. */
#ifndef WEIR_EXPLORE_RESULTS_H
#define WEIR_EXPLORE_RESULTS_H

#include "explore/front.h"

/* It is in the page's text, so that weir knows a page of its own. */
#define PAGE_MARK "<meta name=generator content=\"weir explore\">"

/* What there is to show. */
typedef struct {
    Arena *arena; /* for what is made in showing it */
    const char *programs, *start_name;
    const Ranking *ranking;
    const Point *start;
    const GPtrArray *front, *points;
    const char **files;                          /* for each point of the front */
    const char *progress, *memories, *next_step; /* sentences */
} Findings;

typedef struct Results Results;

/* Makes the folder, and keeps other searches out of it. `spared` is a file that is never removed. Returns NULL, having
 * reported why; as it does if the folder has a pareto.json or an index.html that no search wrote. */
Results *results_open(Arena *arena, Diags *diags, const char *folder, const char *spared);
/* Sets `findings->files`. Returns false, having reported why. */
bool results_write(Results *results, Findings *findings);

/* ---- page.c ---- */

const char *findings_page(const Findings *findings);
/* A table of the front, and what stands out in it. */
const char *findings_text(const Findings *findings);

#endif
