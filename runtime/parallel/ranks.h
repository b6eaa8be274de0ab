/* ranks.h: what rank 0 orders, and how the other ranks follow. A run of one process is rank 0 with no network. */
#ifndef WEIR_PARALLEL_RANKS_H
#define WEIR_PARALLEL_RANKS_H

#include "parallel/crew.h"

/* Hands the instance out in parts, runs a spell on every rank, and takes it back if it has moved and is still wanted.
 */
SpellEnd ranks_run_spell(Yard *yard, weir_instance *self, const Layout *layout, double seconds, Overflow *overflow);
/* Returns whether every rank has made a slicer of the description, for which it must see the input's file. */
bool ranks_offer_slices(weir_network *network, const Bytes *description);
/* Returns only if every rank is alive. If one is not, the launcher ends this process. */
void ranks_confirm(weir_network *network);
void ranks_dismiss(weir_network *network);

/* For the other ranks: carries out orders until it is dismissed. Returns an exit status. */
int ranks_follow(const weir_program *program, weir_network *network);

#endif
