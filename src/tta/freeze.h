/* freeze.h: a machine cut down to one program. */
#ifndef WEIR_TTA_FREEZE_H
#define WEIR_TTA_FREEZE_H

#include "tta/image.h"

/* The same moves in the same cycles, for a machine that has only the connections, operations, registers, guards and
 * immediate bits that they use. No other program can be compiled for that machine. */
const Image *image_freeze(Arena *arena, const Image *image);

#endif
