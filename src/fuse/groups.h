/* groups.h: makes several bundles of a wide split-join, where one would not do. */
#ifndef WEIR_FUSE_GROUPS_H
#define WEIR_FUSE_GROUPS_H

#include "fuse/traits.h"

/* Each branch is one filter. Returns a split-join of bundles and odd branches; or NULL if one bundle would be better,
 * or too few branches are like their neighbours. */
Stream *bundle_in_groups(Fuser *fuser, Stream *splitjoin);

#endif
