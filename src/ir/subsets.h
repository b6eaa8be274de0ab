/* subsets.h: the least sets of objects that satisfy constraints of the form "this set is within that one". */
#ifndef WEIR_IR_SUBSETS_H
#define WEIR_IR_SUBSETS_H

#include "ir/alias.h"

typedef struct Subsets Subsets;
typedef struct SetNode SetNode;

/* Told once of each object that enters a watched set. It may add nodes and constraints. */
typedef void SetWatcher(void *context, void *subject, int object);

Subsets *subsets_new(Arena *arena, void *context);
SetNode *set_node_new(Subsets *subsets);
void set_add(Subsets *subsets, SetNode *node, int object);
/* Either node may be NULL, which stands for a set that stays empty. */
void set_flow(Subsets *subsets, SetNode *from, SetNode *to);
void set_watch(Subsets *subsets, SetNode *node, SetWatcher *watcher, void *subject);

/* Constraints may be added afterwards, and solved for again. */
void subsets_solve(Subsets *subsets);
/* Gives up, and returns false, after so much effort. A unit takes a nanosecond or two, or half a byte of memory. */
bool subsets_solve_within(Subsets *subsets, int64_t effort);
ObjectSet set_objects(const SetNode *node);

#endif
