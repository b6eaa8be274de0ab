/* block.h: what a tuned routine is given each time that the scheduler turns to it. */
#ifndef WEIR_BLOCK_H
#define WEIR_BLOCK_H

#include <stddef.h>

/* Counts are in cells. `in` and `out` never overlap, and are aligned only as a cell is. Cells past `available` hold
 * stale numbers, which may be NaN. */
typedef struct {
    const void *in;
    size_t available;
    void *out;
    size_t room;
    void *state, *scratch;
    size_t consumed, produced; /* zero on entry; the routine's answer */
} weir_block;

#endif
