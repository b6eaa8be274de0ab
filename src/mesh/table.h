/* table.h: what a tile holds past its program's static data: its buffers, its filters' state, and its steps. */
#ifndef WEIR_MESH_TABLE_H
#define WEIR_MESH_TABLE_H

#include "emit/emit.h"
#include "mesh/round.h"

typedef struct {
    int64_t bytes;
    double cycles; /* of a round, with no waiting */
} TableCost;

typedef struct {
    const Image *image;
    const TileEntry *entries; /* by node */
    bool is_timed;            /* it says when each piece starts and ends */
} TileProgram;

TableCost table_cost(const Round *round, int part);
/* By actor: the cycles in a steady state that go on gathering its input, and on transfers with uneven addresses. */
const double *table_handling(Arena *arena, const Round *round);
/* The first address past a program's own data. */
uint32_t image_static_bytes(const Image *image);
/* For each memory of the tile, at reset. They may be more than the first one holds. */
Contents *table_contents(Arena *arena, const Round *round, const Layout *layout, int part, const TileProgram *program);

#endif
