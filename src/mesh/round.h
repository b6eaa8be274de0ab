/* round.h: one way to run a stream program on a mesh.
 *
 * A round is some steady states. In each, a tile first takes its share in the transfers, and then fires its pieces.
 * What a piece gives to another tile is used in the next round, so all tiles work at once, on different steady states.
 * The steps below fill a Round in, in their order. */
#ifndef WEIR_MESH_ROUND_H
#define WEIR_MESH_ROUND_H

#include "mesh/actors.h"
#include "mesh/layout.h"

/* What the tile's program takes, in cycles. */
enum { STEP_CYCLES = 24, FIRE_CYCLES = 60, ANNOUNCE_CYCLES = 16, WORD_CYCLES = 1, MOVE_CYCLES = 2 };

/* Byte addresses, from the start of a part's buffers. A get has no `from`, and a put no `to`. */
typedef struct {
    uint32_t from, to;
} Copy;

/* A run of an actor's firings in each round. */
typedef struct {
    const Actor *actor;
    int part; /* NONE for a port */
    int64_t start, count;
    int number;
    int time;           /* its place in its part's order, from 1. The transfers are at 0 */
    int64_t first_cell; /* of its outputs, among all that a round gives */
    uint32_t input, output;
    GArray *gathers; /* Copy: input that is not in place */
    GArray *saves;   /* Copy: its earlier outputs that are still needed. Each is read before it is overwritten */
} Piece;

typedef struct {
    GPtrArray *pieces; /* Piece, in order */
    GArray *saves;     /* Copy: as a piece's, for what came by the network */
    GArray *arrivals;  /* Arrival, by rising cell */
    uint32_t buffer_bytes;
    double work; /* cycles in filters, in a round */
} Part;

typedef struct {
    int64_t cell;
    uint32_t address;
} Arrival;

/* A word for a writer. */
typedef struct {
    int part;
    uint32_t address;
} Departure;

/* A part's share in a transfer. */
typedef struct {
    int transfer;
    bool puts;
    GArray *copies; /* Copy, a word each */
} Duty;

typedef struct {
    Arena *arena;
    const Cast *cast;
    int64_t repeats;   /* steady states */
    GPtrArray **spans; /* by actor: its Pieces, by rising start */
    int part_count;
    Part *parts;
    /* round_time */
    GPtrArray *pieces; /* Piece, by number */
    int64_t *offsets;  /* by actor: the first firing of round 0 */
    int64_t cell_count;
    /* round_store */
    GArray **departures; /* by actor: a writer's Departures */
    /* round_route */
    Traffic traffic;
    GPtrArray *ports; /* Actor, as in the traffic */
    GArray **duties;  /* by part: Duty, by rising transfer */
} Round;

/* Where a piece's input cell comes from. */
typedef struct {
    const Piece *piece;
    int64_t cell; /* of its outputs in a round */
    int64_t ago;  /* rounds */
} Supply;

/* Orders each part's pieces, and sets how far each actor runs ahead. Returns false if a feedback loop allows none. */
bool round_time(Round *round);
/* Gives each cell its place in memory. */
void round_store(Round *round);
/* Finds the transfers. The traffic's `cycles` and `allowed` are left to the caller. */
void round_route(Round *round, const Mesh *mesh);

static inline int64_t round_firings(const Round *round, const Actor *actor) {
    return round->repeats * actor->steady;
}

/* The piece's first firing in round 0. */
static inline int64_t piece_first(const Round *round, const Piece *piece) {
    return round->offsets[piece->actor->index] + piece->start;
}

/* `cell` counts from the start of the piece's window. */
Supply round_supply(const Round *round, const Piece *piece, int64_t cell);

#endif
