/* stages.h: the code of a region, whose size follows the kinds of filter in it and not their number. */
#ifndef WEIR_FUSE_STAGES_H
#define WEIR_FUSE_STAGES_H

#include "fuse/region.h"

/* Gives `kernel`, which has the region's rates and tapes, its body. */
void write_stages(Fuser *fuser, const Region *region, Kernel *kernel);

#endif
