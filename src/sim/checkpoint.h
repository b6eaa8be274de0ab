/* checkpoint.h: a copy of some stretches of memory, to which they can all be put back. */
#ifndef WEIR_SIM_CHECKPOINT_H
#define WEIR_SIM_CHECKPOINT_H

#include "base/arena.h"

typedef struct Checkpoint Checkpoint;

Checkpoint *checkpoint_new(Arena *arena);
void checkpoint_cover(Checkpoint *checkpoint, void *bytes, size_t size);
/* Its length, too. */
void checkpoint_cover_array(Checkpoint *checkpoint, GArray *array);
/* Of all that it covers, but for arrays. */
size_t checkpoint_bytes(const Checkpoint *checkpoint);

void checkpoint_save(Checkpoint *checkpoint);
void checkpoint_restore(const Checkpoint *checkpoint);

#endif
