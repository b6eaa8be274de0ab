/* stage.h: what the harness calls. A contender is a chain of shared objects, each of which defines these two. */
#ifndef BENCH_STAGE_H
#define BENCH_STAGE_H

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* Returns the state of a new stage. `coefficients` outlives it. Nothing is freed, since a process runs one chain. */
void *stage_new(const float *coefficients);

/* Consumes `count` cells and returns how many it wrote. A cell is four bytes; a complex item is two cells. */
size_t stage_process(void *state, const void *in, size_t count, void *out);

/* No buffer holds more cells than this. Pages that are never touched cost nothing. */
enum { MAX_CELLS = 1 << 24 };

enum { CACHE_LINE = 64 };

/* Zeroed memory that starts a cache line. */
static inline void *allocate(size_t bytes) {
    char *memory = calloc(bytes + CACHE_LINE, 1);
    if (!memory)
        abort();
    return memory + (-(size_t)memory & (CACHE_LINE - 1));
}

static inline float *allocate_cells(size_t count) {
    return allocate(count * sizeof(float));
}

#endif
