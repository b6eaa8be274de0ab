/* spread.h: compiling a stream program for a mesh. */
#ifndef WEIR_DRIVER_SPREAD_H
#define WEIR_DRIVER_SPREAD_H

#include "driver/cross.h"
#include "mesh/mapping.h"

/* A program that runs in static rounds. */
struct Spread {
    const Cast *cast;
    Mapping mapping;
    const MeshImage *image;
    const CoreSource **sources; /* by tile; NULL for one with nothing to do */
};

/* For a stream program. The result has a `spread`; or else it is for one tile's core, and `why_one_tile` says why.
 * Returns NULL, having reported why. */
Cross *cross_for_mesh(Compilation *compilation, const Mesh *mesh);

/* The C of a stream program; for a mesh, that of each different tile program. */
const char *cross_c_text(const Cross *cross);

#endif
