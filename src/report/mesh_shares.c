/* mesh_shares.c: sums pieces by their kind, and tiles by what they hold. */
#include "report/mesh_shares.h"

#include "base/integers.h"
#include "report/boxes.h"
#include "report/sections.h"

#include <inttypes.h>
#include <math.h>

/* So few tiles are shown one by one. */
enum { FEW_TILES = 4 };

/* A kind with less of a tile's work does not make it unlike another. */
static const double least_telling_share = 0.1;

/* ---- Filters ---- */

int64_t actor_stage(const Round *round, const Actor *actor) {
    return divide_up(MAX(-round->offsets[actor->index], 0), round_firings(round, actor));
}

TileSet every_part(const Round *round) {
    return UINT64_MAX >> (MAX_TILES - round->part_count);
}

TileSet parts_with(const Round *round, const Actor *actor) {
    TileSet parts = 0;
    EACH_IN(Piece, piece, round->spans[actor->index])
        parts |= piece->part == NONE ? 0 : 1ULL << piece->part;
    return parts;
}

const char *why_whole(const Actor *actor) {
    return actor->divisible          ? NULL
           : actor->loop != NONE     ? "is in a feedback loop"
           : actor->prints           ? "prints"
           : actor->task->state->len ? "keeps state"
                                     : "has a prework function";
}

/* Filters of one name that are added in many places are still alike. */
static char *kind_of(Arena *arena, const Actor *actor) {
    return arena_printf(arena, "%s\n%s\n", node_name(actor->node), actor->divisible ? "" : why_whole(actor));
}

bool is_same_kind(const Actor *one, const Actor *other) {
    return g_str_equal(node_name(one->node), node_name(other->node)) && !g_strcmp0(why_whole(one), why_whole(other));
}

static void add_actor(Holding *share, const Round *round, const Actor *actor, TileSet parts) {
    int64_t firings = 0;
    EACH_IN(Piece, piece, round->spans[actor->index])
        firings += parts >> piece->part & 1 ? piece->count : 0;
    share->filters++;
    share->divided += set_size(parts_with(round, actor)) > 1;
    share->amount += (double)firings / (double)round_firings(round, actor);
    share->work += (double)firings * actor->cycles;
    share->parts |= parts & parts_with(round, actor);
}

static int dearest_first(const void *first, const void *second) {
    const Holding *a = *(Holding *const *)first, *b = *(Holding *const *)second;
    return (a->work < b->work) - (a->work > b->work);
}

GPtrArray *shares_of(Arena *arena, const Round *round, TileSet parts) {
    GPtrArray *shares = arena_list(arena);
    g_autoptr(GHashTable) kinds = g_hash_table_new(g_str_hash, g_str_equal);
    EACH_IN(Actor, actor, round->cast->actors) {
        if (!(parts_with(round, actor) & parts))
            continue;
        char *kind = kind_of(arena, actor);
        Holding *share = g_hash_table_lookup(kinds, kind);
        if (!share) {
            g_ptr_array_add(shares, share = CLONE(arena, Holding, &((Holding){.first = actor})));
            g_hash_table_insert(kinds, kind, share);
        }
        add_actor(share, round, actor, parts);
    }
    g_ptr_array_sort(shares, dearest_first);
    return shares;
}

double shares_work(const GPtrArray *shares, guint first) {
    double work = 0;
    for (guint i = first; i < shares->len; i++)
        work += ((const Holding *)shares->pdata[i])->work;
    return work;
}

/* ---- Tiles ---- */

typedef enum { BY_KINDS_AND_STAGE, BY_KIND_AND_STAGE, BY_KINDS, BY_KIND, BY_NEIGHBOURS } Likeness;

/* The rounds by which the part's dearest piece follows the start of the graph. */
static int64_t stage_of(const Round *round, const Part *part) {
    int64_t stage = 0;
    double most = 0;
    EACH_IN(Piece, piece, part->pieces) {
        const double work = (double)piece->count * piece->actor->cycles;
        if (work > most)
            stage = actor_stage(round, piece->actor);
        most = fmax(most, work);
    }
    return stage;
}

static int by_text(const void *first, const void *second) {
    return strcmp(*(char *const *)first, *(char *const *)second);
}

static char *looks_of(Arena *arena, const Round *round, int part, Likeness likeness) {
    const bool tells_by_one = likeness == BY_KIND || likeness == BY_KIND_AND_STAGE;
    GPtrArray *kinds = arena_list(arena);
    const GPtrArray *shares = shares_of(arena, round, 1ULL << part);
    EACH_IN(Holding, share, shares) {
        if (kinds->len == 0 || (!tells_by_one && share->work >= least_telling_share * round->parts[part].work))
            g_ptr_array_add(kinds, kind_of(arena, share->first));
    }
    g_ptr_array_sort(kinds, by_text);
    GString *looks = arena_string(arena);
    EACH_IN(char, kind, kinds)
        g_string_append(looks, kind);
    if (likeness <= BY_KIND_AND_STAGE)
        g_string_append_printf(looks, "%" PRId64, stage_of(round, &round->parts[part]));
    return looks->str;
}

static Teams *gather(Arena *arena, const Round *round, Likeness likeness, guint most) {
    Teams *teams = CLONE(arena, Teams, &((Teams){.list = arena_list(arena)}));
    g_autoptr(GHashTable) by_looks = g_hash_table_new(g_str_hash, g_str_equal);
    for (int part = 0; part < round->part_count; part++) {
        char *looks = likeness == BY_NEIGHBOURS ? arena_printf(arena, "%d", part * (int)most / round->part_count)
                                                : looks_of(arena, round, part, likeness);
        Team *team = g_hash_table_lookup(by_looks, looks);
        if (!team) {
            g_ptr_array_add(teams->list, team = CLONE(arena, Team, &((Team){.index = (int)teams->list->len})));
            g_hash_table_insert(by_looks, looks, team);
        }
        team->parts |= 1ULL << part;
        teams->of_part[part] = team;
    }
    return teams;
}

const Teams *teams_of(Arena *arena, const Round *round, guint most) {
    Likeness likeness = round->part_count <= FEW_TILES ? BY_NEIGHBOURS : BY_KINDS_AND_STAGE;
    Teams *teams = gather(arena, round, likeness, most);
    while (teams->list->len > most)
        teams = gather(arena, round, ++likeness, most);
    EACH_IN(Team, team, teams->list)
        team->shares = shares_of(arena, round, team->parts);
    return teams;
}

/* ---- Words ---- */

const char *counted(Arena *arena, double count, const char *noun) {
    return arena_printf(arena, "%s %s%s", items_text(arena, round(count), 0), noun, round(count) == 1 ? "" : "s");
}

const char *shortened(Arena *arena, const char *text, int most) {
    if (g_utf8_strlen(text, -1) <= most)
        return text;
    return arena_printf(arena, "%.*s…", (int)(g_utf8_offset_to_pointer(text, most - 1) - text), text);
}

const char *share_text(Arena *arena, const Holding *share) {
    const double percent = 100 * share->amount / share->filters;
    return arena_printf(arena, "%s%s%s",
                        share->amount < share->filters ? arena_printf(arena, "%.0f%% of ", CLAMP(percent, 1, 99)) : "",
                        share->filters > 1 ? arena_printf(arena, "%s × ", items_text(arena, share->filters, 0)) : "",
                        node_name(share->first->node));
}

static const char *division_text(Arena *arena, const Holding *share) {
    const char *tiles = counted(arena, set_size(share->parts), "tile");
    if (!share->first->divisible)
        return arena_printf(arena, "on %s; whole, as %s %s", tiles, share->filters > 1 ? "each" : "it",
                            why_whole(share->first));
    if (share->divided == share->filters)
        return arena_printf(arena, "divided among %s", tiles);
    return share->divided ? arena_printf(arena, "on %s; %d of them divided", tiles, share->divided)
                          : arena_printf(arena, "on %s; not divided", tiles);
}

const char *share_division(Arena *arena, const Holding *share) {
    const Fusion *fusion = share->first->node->stream->fusion;
    if (share->filters > 1 || !fusion || fusion->filters < 2)
        return division_text(arena, share);
    return arena_printf(arena, "%d filters fused, %s", fusion->filters, division_text(arena, share));
}

const char *tile_text(Arena *arena, const Mesh *mesh, int tile) {
    return arena_printf(arena, "(%d, %d)", tile % mesh->width, tile / mesh->width);
}

const char *team_title(Arena *arena, const Mapping *mapping, const Team *team) {
    if (set_size(team->parts) > 1)
        return counted(arena, set_size(team->parts), "tile");
    const int tile = mapping->layout->tiles[__builtin_ctzll(team->parts)];
    return arena_printf(arena, "tile %s", tile_text(arena, mapping->round->traffic.mesh, tile));
}
