/* piece.h: the finished moves of one block, before they have addresses; and the joining of pieces into a program. */
#ifndef WEIR_TTA_PIECE_H
#define WEIR_TTA_PIECE_H

#include "tta/attempt.h"

/* A move, or a long immediate, which then has `move.to` and `move.from` as its register and its value. */
typedef struct {
    int time, template;
    Move move;
    const Label *label; /* that its immediate stands for, or NULL */
    bool is_jump;
} PieceMove;

typedef struct Piece {
    GArray *moves; /* PieceMove */
    Stretch stretch;
    bool ends_in_stop;
    /* If it ends in a jump or a call to a label, with nothing left to do in its last delay slots: */
    const Label *last_jump;
    int idle_slots;
} Piece;

Piece *piece_new(Arena *arena, const Attempt *attempt);
/* Sets the cells that it writes. */
void piece_add_writes(const Piece *piece, const Network *network, bool *cells);

/* A label stands for a piece, which may not have been made yet; or for its loop. */
typedef struct {
    Label *label;
    Piece *const *piece;
    bool is_loop;
} Link;

/* Lays the pieces out in order, fills idle delay slots from where their jumps go, and gives each label its address. */
void link_pieces(Arena *arena, GPtrArray *pieces, const GArray *links, Features features, Assembly *assembly);

#endif
