/* isolate.h: takes the work that does not depend on a filter's recurrence out of it, where it can be vectorised. An
 * oscillator keeps only the sum of its phase, and its sines go to a filter with no state. */
#ifndef WEIR_FUSE_ISOLATE_H
#define WEIR_FUSE_ISOLATE_H

#include "fuse/traits.h"

/* Adds to `streams` the two or three filters that do what `filter` does, or `filter` itself if that would not pay. */
void isolate_recurrence(Fuser *fuser, Stream *filter, GPtrArray *streams);

#endif
