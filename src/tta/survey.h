/* survey.h: what is known of a subroutine before it is scheduled, and the choice of spots where its blocks meet. */
#ifndef WEIR_TTA_SURVEY_H
#define WEIR_TTA_SURVEY_H

#include "tta/dataflow.h"
#include "tta/frame.h"

/* How a subroutine is called. Each is settled before its callers are scheduled, so they can keep values in whatever
 * registers it leaves alone. */
typedef struct {
    Spot *parameters, *results;
    bool *clobbers; /* by cell */
    FrameEnd end;   /* of its frame, and of those of all that it calls */
} Convention;

/* Arrays by block have one more entry, for the caller, whose live variables are the results. */
typedef struct {
    Arena *arena;
    const Network *network;
    const Subroutine *subroutine;
    const Convention *conventions, *open; /* by subroutine; and that of the open ones */
    LiveSet *live;
    int **distances; /* for each live variable: about how many steps until it is used */
    int *ways_in;
    CodeLoop **loops;
    bool makes_calls;
    Frame frame;
    int *definitions;    /* by variable: how many it has */
    int *preferred;      /* by variable: the cell that it was last given, or NONE */
    bool *stays_in_slot; /* by variable: a loop that does not change it keeps it in its slot as well */
} Survey;

/* Fills in all after `open`, but for the frame's `end` and `busy_weight`. */
void survey_subroutine(Survey *survey);
const Convention *convention_of_call(const Survey *survey, const Step *call);
/* The position of a variable in a set that has it; or NONE. */
/* Whether other switches lead to its targets too. */
bool is_shared_switch(const Survey *survey, const Step *step);
int live_position(const LiveSet *live, int variable);

/* ---- spots.c: each gives a spot for every variable that is live at the top of the block ---- */

typedef struct {
    int reserve;   /* registers to leave for values within the loop; NONE for a guess */
    uint32_t seed; /* unless it is 0, variables are dealt out afresh among the register files */
} LoopChoice;

/* As like `arriving` as makes sense. */
Spot *spots_for_join(Survey *survey, int block, const Spot *arriving);
Spot *spots_for_loop(Survey *survey, int block, const Spot *arriving, LoopChoice choice);
Spot *spots_for_entry(Survey *survey);
/* Lets later choices follow this one. */
void spots_adopt(Survey *survey, int block, const Spot *spots);

#endif
