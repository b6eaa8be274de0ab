/* fission.h: pipeline fission, which cuts a slow filter with state into stages that threads can run at once. */
#ifndef WEIR_FUSE_FISSION_H
#define WEIR_FUSE_FISSION_H

#include "fuse/traits.h"

/* Adds the stages to `streams`. Returns false, having added nothing, if it is not such a filter or cannot be cut. */
bool cut_into_stages(Fuser *fuser, Stream *filter, GPtrArray *streams);

#endif
