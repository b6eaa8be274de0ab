/* fuse.h: makes fewer and larger filters of a stream, and leaves notes on it about what stood in the way. */
#ifndef WEIR_FUSE_FUSE_H
#define WEIR_FUSE_FUSE_H

#include "stream/stream.h"
#include "stream/target.h"

/* Returns a new tree, which shares leaves with `top` and may change their code. Its rates must balance. `setup` gets
 * code that has to run after the program's own setup. */
Stream *fuse_stream(Arena *arena, const Target *target, Stream *top, Block *setup);

/* Whether the loop has so few items going round that its filters cannot fire many times in a row. */
bool loop_is_tight(const Stream *loop);

#endif
