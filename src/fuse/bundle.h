/* bundle.h: runs the like branches of a split-join side by side, one in each lane. It suits filters with state, whose
 * firings have to come one after another. */
#ifndef WEIR_FUSE_BUNDLE_H
#define WEIR_FUSE_BUNDLE_H

#include "fuse/traits.h"

/* Each branch of `splitjoin` is one filter that can be fused. NULL if it cannot be done; `obstacle` then says why.
 * `run` is as for region_of. */
Stream *bundle_branches(Fuser *fuser, Stream *splitjoin, int64_t run, const char **obstacle);
/* The most vectors of branches like this one, a filter, that a bundle can have. */
int bundle_most_strands(const Stream *branch);

#endif
