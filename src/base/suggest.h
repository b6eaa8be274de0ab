/* suggest.h: finds the name that a misspelt one was meant to be. */
#ifndef WEIR_BASE_SUGGEST_H
#define WEIR_BASE_SUGGEST_H

#include "base/arena.h"

/* Start with only `wanted` set. */
typedef struct {
    const char *wanted, *best;
    int distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);
/* Offers each key of a table whose keys are strings. */
void suggestion_offer_keys(Suggestion *suggestion, GHashTable *table);
/* "; did you mean 'x'?", or "" if nothing came near. */
const char *suggestion_text(Arena *arena, const Suggestion *suggestion);

#endif
