/* linear.h: the linear optimiser, which rewrites the mathematics of runs of linear filters. See docs/linear.md. */
#ifndef WEIR_LINEAR_LINEAR_H
#define WEIR_LINEAR_LINEAR_H

#include "stream/stream.h"
#include "stream/target.h"

/* Streams that were replaced by one filter. */
typedef struct {
    Stream *written;
    const char *form;
    int64_t states_before, states_after, delay; /* in cells; `delay` is what starts on the tape */
    double flops_before, flops_after;           /* for an item out */
    double error_db;
} LinearRegion;

/* Returns a new tree, which gives the same number of outputs after each input and shares the leaves that it keeps.
 * `top` must have balanced rates. It gets notes, and `regions` gets a LinearRegion for each replacement. */
Stream *optimise_linear(Arena *arena, const Target *target, Stream *top, GPtrArray *regions);

#endif
