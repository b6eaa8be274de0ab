/* fuse.h: makes fewer and larger filters of a stream, and leaves notes on it about what stood in the way. */
#ifndef WEIR_FUSE_FUSE_H
#define WEIR_FUSE_FUSE_H

#include "kernel/trace.h"
#include "stream/routine.h"
#include "stream/target.h"

/* The tuned routine for a filter that peeks and has no state, or NULL if it is better fused. */
typedef const Routine *Tuner(Arena *arena, const Target *target, const Trace *trace, const Phase *work);

/* Returns a new tree, which shares leaves with `top` and may change their code. Its rates must balance. `setup` gets
 * code that has to run after the program's own setup. */
Stream *fuse_stream(Arena *arena, const Target *target, Tuner *tune, Stream *top, Block *setup);

/* Whether the loop has so few items going round that its filters cannot fire many times in a row. */
bool loop_is_tight(const Stream *loop);
/* What a stream pushes comes in runs of so many cells, each all at once. `stream` may be NULL. */
int64_t cells_at_a_time(const Stream *stream);

#endif
