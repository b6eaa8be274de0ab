/* zones.h: keeps fusion from making a filter with state that is too much for one tile. What has none can be divided. */
#ifndef WEIR_FUSE_ZONES_H
#define WEIR_FUSE_ZONES_H

#include "stream/stream.h"

/* Sets the `zone` of each filter. */
void assign_zones(Arena *arena, Stream *top, int tiles);
/* Of any stream. It is all zeros if no filter in it has one. */
Zone zone_of(const Stream *stream);
/* Whether the filters from one stream to a later one, or in one, belong to more than one tile. */
bool spans_tiles(const Stream *first, const Stream *last);

#endif
