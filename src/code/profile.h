/* profile.h: how often each block runs and each jump is taken, as counted in a run or as guessed from the code. */
#ifndef WEIR_CODE_PROFILE_H
#define WEIR_CODE_PROFILE_H

#include "code/code.h"

typedef struct {
    uint64_t entries;
    /* For each target of each of its steps, in order: how often control left that way. Only those of guarded jumps and
     * of switches need be counted. */
    uint64_t *exits;
} BlockCounts;

/* It belongs to the code as it stood when the profile was made. */
typedef struct {
    BlockCounts **blocks; /* by subroutine index, and then block index */
} Profile;

/* With every count 0. */
Profile *profile_new(Arena *arena, const Sequential *code);

/* Sets every `frequency`, `probability` and `odds`. What `profile` leaves open is estimated, as everything is if it is
 * NULL. A `probability` other than 0 that is already there is taken as a hint. */
void code_set_frequencies(Sequential *code, const Profile *profile);

#endif
