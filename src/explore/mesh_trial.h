/* mesh_trial.h: a mesh as a point, and what its trial learns of its tiles. */
#ifndef WEIR_EXPLORE_MESH_TRIAL_H
#define WEIR_EXPLORE_MESH_TRIAL_H

#include "driver/spread.h"
#include "explore/trial.h"

/* Tiles with one core that run the same filters. They are trimmed together, so their program is compiled once. */
typedef struct {
    TileSet tiles;
    const Machine *core;
    GArray *busy;           /* double, by program: the cycles in which its busiest tile did not wait */
    uint64_t bytes;         /* of data, in its fullest tile */
    double expense;         /* of one tile */
    GArray *changes, *cuts; /* as a Point's */
} TileGroup;

/* NULL if a reader would refuse the mesh. */
Point *mesh_point_new(const Bench *bench, const Mesh *mesh);
/* As trial_run. A program that cannot be spread over the mesh fails. */
json_t *mesh_trial_run(const Point *point);
/* Sets the point's groups. */
void mesh_trial_read(Point *point, json_t *answer);

/* ---- mesh_trim.c ---- */

/* What trimming is to lessen. */
static inline double tile_expense(const Measures *measures) {
    return measures->of[LUT_COUNT] + 0.3 * measures->of[BRAM_COUNT] - 0.5 * measures->of[MHZ];
}

/* For changes to the tiles of a mesh with that core. */
const Catalogue *tile_catalogue(Arena *arena, const Machine *core);
/* A copy of the group's core with less hardware, for a guess of at most `allowance` more in the logarithm of its
 * cycles. Its changes are marked as tried, and are less likely to be made again. */
Machine *tile_trim(Arena *arena, const Catalogue *catalogue, const TileGroup *group, double allowance);

/* ---- mesh_drawing.c ---- */

/* HTML: the grid, with what each tile has and does in this run. */
const char *mesh_drawing(Arena *arena, const MeshTrial *trial);

static inline double busy_cycles(const TileCounts *counts) {
    return (double)(counts->core.cycles - counts->blocked_cycles);
}

/* The part that the tile runs, or NULL. */
static inline const Part *part_on(const Mapping *mapping, int tile) {
    for (int part = 0; part < mapping->round->part_count; part++)
        if (mapping->layout->tiles[part] == tile)
            return &mapping->round->parts[part];
    return NULL;
}

#endif
