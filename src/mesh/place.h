/* place.h: which tile each part has, and which edge each port. */
#ifndef WEIR_MESH_PLACE_H
#define WEIR_MESH_PLACE_H

#include "mesh/route.h"

typedef enum { SITES_TILES, SITES_INPUTS, SITES_OUTPUTS, SITE_KINDS } SiteKind;

typedef struct {
    const Demand *demand;
    Site *all; /* by kind; the tiles are first, in order */
    int first[SITE_KINDS + 1];
    const Site **sites; /* by node; NULL for a port that is a part */
    int *holders;       /* by site: a node, or NONE */
} Placement;

/* One that is allowed, with the parts in a winding line. Returns NULL, and sets `obstacle`, if there is none. */
Placement *placement_new(Arena *arena, const Demand *demand, const char **obstacle);

/* Returns a site of the node's kind with whose holder it may change places, or NULL if the one drawn is not such. */
const Site *placement_draw(const Placement *placement, GRand *random, int node);
/* The holder of `site`, which is returned, gets the node's old site. Routes are left as they were. */
int placement_move(Placement *placement, int node, const Site *site);

typedef struct {
    int node; /* NONE if nothing moved */
    const Site *home;
    int64_t effort; /* to make it and to undo it */
} Relocation;

/* Moves a node at random, if it can, and its routes with it. A port keeps its network. */
Relocation placement_try(Placement *placement, GRand *random, int node);
void placement_undo(Placement *placement, Relocation move);

/* Shortens the routes and spreads them out. `effort` is about how many it may measure. */
void placement_anneal(Arena *arena, Placement *placement, GRand *random, int64_t effort);

#endif
