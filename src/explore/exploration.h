/* exploration.h: a search as it runs, for the files that start it, drive it and show it. */
#ifndef WEIR_EXPLORE_EXPLORATION_H
#define WEIR_EXPLORE_EXPLORATION_H

#include "explore/explore.h"
#include "explore/mesh_search.h"
#include "explore/results.h"
#include "explore/search.h"
#include "explore/workers.h"

enum { DEFAULT_BUDGET = 60 };

typedef struct {
    Arena *arena;
    Diags *diags;
    const ExploreOptions *options;
    const char *start_name;
    Compilation *machine_compilation; /* that read the starting machine */
    Bench bench;
    Ranking ranking;
    Results *results;
    Workers *workers;
    Search *search;
    MeshSearch *meshes;     /* NULL if none are tried */
    const Mesh *start_mesh; /* if the search starts from one, and then it tries nothing else */
    Point *start;           /* a copy of its own, once it has been tried */
    Point *stand_in;        /* the start with unsized memories, which is shown only until there is another point */
    const char *memories;
    double began, budget; /* INFINITY for none */
    double trial_seconds;
    double written, shown; /* when the folder and the progress last were */
    int started, finished, failed, wrong;
    bool has_news;
} Exploration;

static inline double elapsed(const Exploration *run) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC - run->began;
}

/* ---- explore.c ---- */

/* Whether it is time to close, given that budget. */
bool must_stop(const Exploration *run, double budget);
/* Runs the front end for the machine, if need be. Returns false if that fails, or there is no time for it. */
bool get_ready(Exploration *run, const Machine *machine);
/* Returns false, having reported why. */
bool start_job(Exploration *run, Work work, Point *point, double seconds);
RunVerdict read_job(Point *point, const FinishedJob *job, const char **complaint);

/* ---- start.c ---- */

/* Reads the programs, and runs each as written. Returns the exit status, having reported any error. */
int open_subjects(Exploration *run, const Machine *start);
/* Tries the starting machine, and gives the search its seeds. Returns false, having reported why unless it was
 * interrupted. */
bool start_search(Exploration *run);

/* ---- mesh_share.c ---- */

/* Sets `meshes`, once the programs have been read. */
void open_meshes(Exploration *run);
/* These are as search_next, search_learn and search_points, for lone cores and meshes alike. */
bool next_candidate(Exploration *run, Candidate *candidate);
void learn_from(Exploration *run, const Candidate *candidate, bool succeeded);
GPtrArray *all_points(const Exploration *run, Arena *arena);

/* ---- progress.c ---- */

/* Brings the folder and stderr up to date. `ending` is how the search ended, or NULL while it goes on. Returns false,
 * having reported why. */
bool publish(Exploration *run, const char *ending);
/* `complaint` is NULL if it has figures. */
void describe_trial(const Candidate *candidate, const char *complaint, double seconds);

/* ---- patterns.c ---- */

/* Writes the starting machine with mined operations, and searches for nothing. Returns false, having reported why. */
bool add_patterns(Exploration *run);

#endif
