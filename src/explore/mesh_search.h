/* mesh_search.h: which mesh to try next. */
#ifndef WEIR_EXPLORE_MESH_SEARCH_H
#define WEIR_EXPLORE_MESH_SEARCH_H

#include "explore/search.h"

typedef struct MeshSearch MeshSearch;

/* For meshes of `largest`'s core, from `fewest_tiles` up to `largest` itself, which must last. It owns its points. */
MeshSearch *mesh_search_new(Arena *arena, const Bench *bench, const Mesh *largest, int fewest_tiles);
/* Returns false if there is nothing to try until a trial ends. */
bool mesh_search_next(MeshSearch *search, Candidate *candidate);
/* `succeeded` says whether the point has figures. */
void mesh_search_learn(MeshSearch *search, Point *point, bool succeeded);
/* Point: all that succeeded. */
const GPtrArray *mesh_search_points(const MeshSearch *search);
/* About how many programs have been compiled for its trials. */
int mesh_search_effort(const MeshSearch *search);

#endif
