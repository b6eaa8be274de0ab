/* part.h: the nodes that one thread runs, and a round of their turns. */
#ifndef WEIR_PARALLEL_PART_H
#define WEIR_PARALLEL_PART_H

#include "parallel/link.h"

/* The stages of a spell of work in parallel, in order. */
typedef enum {
    STAGE_RUNNING,
    STAGE_DRAINING, /* sources rest, so that the links empty */
    STAGE_SPILLING, /* all nodes rest, and what is still in the links goes to the backlogs */
    STAGE_DONE,
    STAGE_ABANDONED /* nothing more is wanted of the run */
} Stage;

/* One node, or several that are tied, with the ends of their links. */
typedef struct {
    int first, last;
    bool source;
    int inlet_count, outlet_count;
    Inlet *inlets;
    Outlet *outlets;
    Dealer *dealer; /* NULL unless it is divided */
} Station;

typedef struct {
    const weir_program *program;
    weir_instance *self;
    Station **stations;
    Helper *helpers;
    int station_count, helper_count;
    Backlog *backlogs; /* by channel */
    uint64_t rounds;
} Part;

/* Returns whether anything moved. A settling round also does what is not efficient. */
bool part_play_round(Part *part, Stage stage, bool settling);

#endif
