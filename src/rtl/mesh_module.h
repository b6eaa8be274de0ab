/* mesh_module.h: the top module of a mesh. */
#ifndef WEIR_RTL_MESH_MODULE_H
#define WEIR_RTL_MESH_MODULE_H

#include "rtl/mesh_hardware.h"

/* `processors` has the name of each tile's module, or NULL. Without an image there is one more input, `runs`, with a
 * bit for each tile that is to leave reset. `remarks` are more lines for its comment. */
const char *mesh_module(Arena *arena, const MeshHardware *hardware, const char *name, const char *const *processors,
                        const char *remarks);

/* What comes before the names of the files that fill a tile's memories. */
const char *tile_file_prefix(Arena *arena, int tile);
const char *switch_file_name(Arena *arena, int tile, int network);

#endif
