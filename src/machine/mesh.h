/* mesh.h: a grid of tiles, each a core with its own memories and a switch for each of two static networks.
 *
 * A switch has a queue at each of its five inputs: from its four neighbours, and from its core. The core has one from
 * each switch, and so has each side that is an edge of the mesh. In a cycle a queue can be read if it held a word when
 * the cycle began, and written if it then had room. So a hop takes one cycle, and a link carries a word a cycle.
 *
 * A core reaches network N by the operations `getN` and `putN`, which stall it until they can be done. They are all in
 * one unit, so at most one starts in a cycle. Its `receive` and `send` are a port of its own to the host. */
#ifndef WEIR_MACHINE_MESH_H
#define WEIR_MACHINE_MESH_H

#include "machine/machine.h"

enum { MESH_NETWORKS = 2, MAX_MESH_SIDE = 8, MAX_TILES = MAX_MESH_SIDE * MAX_MESH_SIDE };
enum { MAX_QUEUE_WORDS = 1024, MAX_SWITCH_STEPS = 1 << 20 };

/* Tiles are numbered row by row, from the north-west. */
typedef enum { SIDE_NORTH, SIDE_EAST, SIDE_SOUTH, SIDE_WEST, SIDE_CORE, SIDES } Side;

typedef struct {
    const char *name;
    int width, height;
    const Machine *core;   /* the one that programs are planned for */
    const Machine **cores; /* by tile: `core`, or its own. Tiles with one description share the pointer */
    int queue_words;       /* in each queue; at least 2 */
    int switch_steps;      /* that the program of a switch may have */
} Mesh;

/* Whether `target` is meshWxH, or a machine file that describes a mesh. It reports nothing. */
bool target_is_mesh(Arena *arena, const char *target);
/* Each returns NULL, having reported why. */
const Mesh *mesh_load(Arena *arena, Diags *diags, const char *target);
const Mesh *mesh_parse(Arena *arena, Diags *diags, const Source *source);
/* A description that gives the same mesh. */
const char *mesh_to_json(Arena *arena, const Mesh *mesh);

/* A copy in which every tile has `core`. */
Mesh *mesh_of(Arena *arena, Mesh mesh);
/* With so many bytes in the first memory of every tile. */
const Mesh *mesh_with_memory(Arena *arena, const Mesh *mesh, uint64_t bytes);

static inline int mesh_tiles(const Mesh *mesh) {
    return mesh->width * mesh->height;
}

static inline const char *side_name(Side side) {
    return (const char *[SIDES]){"north", "east", "south", "west", "core"}[side];
}

static inline Side side_opposite(Side side) {
    return (Side)(side ^ 2U);
}

/* The tile beyond one of the four sides, or NONE at an edge. */
static inline int mesh_neighbour(const Mesh *mesh, int tile, Side side) {
    const int x = tile % mesh->width + (side == SIDE_EAST) - (side == SIDE_WEST);
    const int y = tile / mesh->width + (side == SIDE_SOUTH) - (side == SIDE_NORTH);
    return x < 0 || x >= mesh->width || y < 0 || y >= mesh->height ? NONE : y * mesh->width + x;
}

#endif
