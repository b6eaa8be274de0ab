/* coalesce.h: which nodes can share a variable, so that phis need no copies. */
#ifndef WEIR_LOWER_COALESCE_H
#define WEIR_LOWER_COALESCE_H

#include "lower/ssa.h"

/* Nodes whose lives do not overlap. */
typedef struct Web {
    struct Web *merged_into;
    GArray *spans; /* LiveSpan, ascending; NULL for a node that no phi touches */
    bool is_flag;
    int variable; /* or NONE */
} Web;

typedef struct Webs Webs;

/* The code must be tidy. */
Webs *webs_find(Ssa *ssa);
Web *web_of(const Webs *webs, const SsaNode *node);
/* Whether it is live at the top of the block, or set by a phi there. */
bool web_is_live_in(const Webs *webs, const Web *web, const SsaBlock *block);

#endif
