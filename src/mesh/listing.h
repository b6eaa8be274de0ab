/* listing.h: a mesh's image, as text for people to read. */
#ifndef WEIR_MESH_LISTING_H
#define WEIR_MESH_LISTING_H

#include "mesh/image.h"

/* "3: 8 from west to east, core; a loop from 2, of 4 trips", with no line end. */
void listing_append_step(GString *text, const GArray *steps, guint index);
/* The ports, and each tile's switches and program, for `--emit asm`. */
void listing_append_mesh(GString *text, const MeshImage *image);

#endif
