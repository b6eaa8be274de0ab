/* mesh_shares.h: a mapping in few words. Like filters are of one kind, and like tiles are in one team. */
#ifndef WEIR_REPORT_MESH_SHARES_H
#define WEIR_REPORT_MESH_SHARES_H

#include "mesh/mapping.h"

enum { MOST_DRAWN_TEAMS = 16 };

/* What some parts do of one kind of filter. */
typedef struct {
    const Actor *first;
    int filters;   /* that they have pieces of */
    int divided;   /* those of them that are on several tiles */
    double amount; /* in whole filters */
    double work;   /* cycles in a round */
    TileSet parts;
} Holding;

typedef struct {
    int index;
    TileSet parts;
    GPtrArray *shares; /* Holding, dearest first */
} Team;

typedef struct {
    GPtrArray *list; /* Team, in the order of the graph */
    const Team *of_part[MAX_TILES];
} Teams;

/* Dearest first. */
GPtrArray *shares_of(Arena *arena, const Round *round, TileSet parts);
/* It asks less and less of their likeness, until there are at most so many. */
const Teams *teams_of(Arena *arena, const Round *round, guint most);

/* Of all the shares from `first` on. */
double shares_work(const GPtrArray *shares, guint first);

bool is_same_kind(const Actor *one, const Actor *other);
/* The rounds that pass before its first firing. */
int64_t actor_stage(const Round *round, const Actor *actor);
TileSet every_part(const Round *round);
TileSet parts_with(const Round *round, const Actor *actor);
/* "keeps state", or NULL if it may be divided. */
const char *why_whole(const Actor *actor);

/* "Fir", "12 × Fir", "40% of 2 × Fir". */
const char *share_text(Arena *arena, const Holding *share);
/* "divided among 9 tiles", "whole: it keeps state". */
const char *share_division(Arena *arena, const Holding *share);
/* "(2, 0)". */
const char *tile_text(Arena *arena, const Mesh *mesh, int tile);
/* "tile (2, 0)", "9 tiles". */
const char *team_title(Arena *arena, const Mapping *mapping, const Team *team);
/* "1 tile", "1,024 words". */
const char *counted(Arena *arena, double count, const char *noun);
/* Cut to so many characters, with an ellipsis. */
const char *shortened(Arena *arena, const char *text, int most);

static inline int set_size(TileSet set) {
    return __builtin_popcountll(set);
}

#endif
