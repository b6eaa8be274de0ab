/* one_tile.h: what becomes of a program that cannot be spread over its mesh. */
#ifndef WEIR_DRIVER_ONE_TILE_H
#define WEIR_DRIVER_ONE_TILE_H

#include "driver/cross.h"
#include "mesh/mapping.h"

/* Of the memory that a tile's program is compiled for, before it is known what it needs. */
enum { ROOMY_BYTES = 64 << 20 };

/* The program for one tile, with the scheduler of a lone core. That takes any graph, and needs no room for a whole
 * steady state. Returns NULL, having said what would fit. `nearest` is the mapping that failed. */
Cross *cross_on_one_tile(const Cross *cross, const Mapping *nearest);

#endif
