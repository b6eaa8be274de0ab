/* search.h: the best of several attempts at a block. */
#ifndef WEIR_TTA_SEARCH_H
#define WEIR_TTA_SEARCH_H

#include "tta/attempt.h"

/* If no attempt succeeds, it returns one that has `failed`. The result depends on nothing but its arguments. */
Attempt *search_block(const Problem *problem, int tries);

#endif
