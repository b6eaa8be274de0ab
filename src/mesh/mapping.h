/* mapping.h: searches for the quickest round that fits the tiles. */
#ifndef WEIR_MESH_MAPPING_H
#define WEIR_MESH_MAPPING_H

#include "mesh/scheme.h"
#include "mesh/table.h"

/* What a tile's program takes of its memory. */
typedef struct {
    int64_t bytes;
    bool has_own_tables;    /* and then the constants of the tile's filters come on top */
    bool heeds_small_tiles; /* if not, a tile is taken to have at least the memory of the mesh's `core` */
} Overhead;

static inline int64_t tile_room(const Mesh *mesh, int tile, Overhead overhead) {
    return (int64_t)MAX(mesh->cores[tile]->memories->bytes,
                        overhead.heeds_small_tiles ? 0 : mesh->core->memories->bytes);
}

typedef struct {
    Round *round;         /* NULL if there is none */
    const Layout *layout; /* NULL if it does not fit; it is then the round that comes nearest */
    int64_t *bytes;       /* by part */
    double *cycles;       /* by part: in a round, with no waiting */
    const char *obstacle; /* a clause, if it is not memory that is lacking */
} Mapping;

Mapping mapping_search(Arena *arena, const Cast *cast, const Mesh *mesh, Overhead overhead);
/* One candidate. Its layout is a quick one. */
Mapping mapping_try(Arena *arena, const Scheme *scheme, int64_t repeats, const Mesh *mesh, Overhead overhead);
/* The part that needs most memory. */
int mapping_fullest(const Mapping *mapping);
/* The tiles have no images yet. */
MeshImage *mapping_image(Arena *arena, const Mapping *mapping);

static inline double mapping_steady_cycles(const Mapping *mapping) {
    return mapping->layout->period / (double)mapping->round->repeats;
}

#endif
