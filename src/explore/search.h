/* search.h: which machine to try next. */
#ifndef WEIR_EXPLORE_SEARCH_H
#define WEIR_EXPLORE_SEARCH_H

#include "explore/front.h"

enum { MOST_CHANGES = 8 };

typedef struct Search Search;

/* A point that is being tried, and where it came from. */
typedef struct {
    Point *point;
    int parent;      /* its number, or NONE */
    Measures before; /* the parent's */
    Change changes[MOST_CHANGES];
    int change_count;
    int goal;
    int steps_owed; /* that are to be taken from it, however badly it does */
    bool is_owed;   /* it is such a step itself */
} Candidate;

/* It owns the points that it is given, and frees those that it has no more use for. */
Search *search_new(Arena *arena, const Bench *bench, const Ranking *ranking);
/* To be tried before any change. The machine must last. */
void search_add_seed(Search *search, const Machine *machine);
/* Returns false if nothing new can be made of the points so far. */
bool search_next(Search *search, Candidate *candidate);
/* `succeeded` says whether its point has figures. */
void search_learn(Search *search, const Candidate *candidate, bool succeeded);
void search_forget(Search *search, Point *point);
/* Point: among them, all that no other beats. */
const GPtrArray *search_points(const Search *search);

#endif
