/* subroutine.h: schedules the blocks of one subroutine, and joins them up. */
#ifndef WEIR_TTA_SUBROUTINE_H
#define WEIR_TTA_SUBROUTINE_H

#include "tta/piece.h"
#include "tta/survey.h"

/* What the subroutines of a program share. */
typedef struct {
    Arena *arena;
    Diags *diags;
    const Network *network;
    Features features;
    uint32_t label_limit;
    double busy_weight;
    double effort; /* steps that the search may schedule, for each unit of search_weight */
    FrameEnd frames_start, frames_end;
    Convention *conventions; /* by subroutine. An open one has none of its own */
    Convention open;
    Label *entry_labels; /* by subroutine */
    Piece ***pieces;     /* by subroutine and block */
    GPtrArray **layouts; /* by subroutine: all its Pieces in order */
    GArray *links;
} Scheduling;

/* A block's share of the search. It grows slowly with the time spent there, which may be only a guess. */
static inline double search_weight(const CodeBlock *block) {
    return pow(block->frequency * block->steps->len, 0.4);
}

/* What it calls must have been scheduled, unless that is open. Returns false, having reported why. */
bool schedule_subroutine(Scheduling *scheduling, const Subroutine *subroutine);

#endif
