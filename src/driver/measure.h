/* measure.h: times each filter's scheduled code, by running the whole program on one tile with noise for input. */
#ifndef WEIR_DRIVER_MEASURE_H
#define WEIR_DRIVER_MEASURE_H

#include "mesh/mapping.h"

/* Sets the actors' `cycles`. One that fails, or is not reached in time, keeps its estimate. */
void measure_actors(const Cast *cast, const Mesh *mesh, const TileProgram *program, const CoreSource *source);

#endif
