/* pipeline.h: software pipelining of a block that jumps to itself. */
#ifndef WEIR_TTA_PIPELINE_H
#define WEIR_TTA_PIPELINE_H

#include "tta/attempt.h"

/* The best schedule with overlapping trips that `tries` attempts find, if any has a score below `to_beat`. Its other
 * exits leave everything where it is, and the last has no jump. */
Attempt *pipeline_block(const Problem *problem, double to_beat, int tries, uint32_t seed);

#endif
