/* route.h: when and how a value can get to a place: straight from where it is, from an immediate, or by way of
 * register files and of units that pass it on. */
#ifndef WEIR_TTA_ROUTE_H
#define WEIR_TTA_ROUTE_H

#include "tta/board.h"

enum { MAX_ORIGINS = 64 };

/* Somewhere that the value can be read. */
typedef struct {
    const Place *place;
    Times times;
    Stay *stay;         /* NULL if it would have to be put there, */
    Times writes;       /* by a move in one of these cycles, */
    int feeders;        /* from one of this many origins before it, */
    const Relay *relay; /* perhaps through a unit */
} Origin;

/* All the origins of a value in one window, as the board stands. */
typedef struct {
    Board *board;
    Value *value;
    int base;
    BusSet buses, immediate_buses;
    Times bus_free[MAX_BUSES];
    Origin origins[MAX_ORIGINS];
    int count;
    int dead_ends; /* met in making moves */
    bool has_hops, may_relay;
} Reach;

/* What guards a move. `cell` is NONE for nothing. */
typedef struct {
    int cell;
    bool inverted;
} MoveGuard;

#define UNGUARDED ((MoveGuard){NONE, false})
#define ANY_BUS (~(BusSet)0)

/* Only where the value is, and immediates. Making a move looks further if it has to. */
void reach_near(Reach *reach, Board *board, Value *value, int base);
/* Adds the hops. Returns whether there were any to add. */
bool reach_further(Reach *reach);
/* Both of those. */
void reach_find(Reach *reach, Board *board, Value *value, int base);
/* The cycles in which a move on one of `buses` could take the value to `to`. */
Times reach_moves(const Reach *reach, const Place *to, BusSet buses);
/* The cycles in which the value could be in `cell`, given the cycles of reach_moves to its place. */
Times reach_presence(const Reach *reach, int cell, Times moves);

/* Each of these makes the moves, in the reach's window, and leaves the reach out of date. If it returns NULL, its
 * changes must be undone. */
Transport *route_move(Reach *reach, int cell, int time, MoveGuard guard);
/* The value is in `cell` at `time`, as it is already or by a move. */
Stay *route_presence(Reach *reach, int cell, int time);
/* A stay in a register, written at `time`. */
Stay *route_write(Reach *reach, int cell, int time);

/* The base of the window in which to find routes that end at `time`. */
static inline int window_ending(int time) {
    return MAX(time - (WINDOW - 2), 0);
}

#endif
