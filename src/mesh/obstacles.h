/* obstacles.h: what keeps a program from running in static rounds. Each function returns a clause, or NULL. */
#ifndef WEIR_MESH_OBSTACLES_H
#define WEIR_MESH_OBSTACLES_H

#include "mesh/actors.h"

const char *graph_obstacle(Arena *arena, const Plan *plan);
const char *cast_obstacle(Arena *arena, const Cast *cast);

#endif
