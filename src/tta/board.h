/* board.h: what the moves of one block occupy, cycle by cycle, with every change undoable.
 *
 * Each bus, socket and cell has a row of bits. Rows are read 64 cycles at a time, so that a few operations on words
 * give every cycle in which a move is possible. In a software pipeline the rows wrap round at the period. */
#ifndef WEIR_TTA_BOARD_H
#define WEIR_TTA_BOARD_H

#include "code/features.h"
#include "tta/assembly.h"
#include "tta/network.h"

/* Bit i stands for the cycle base + i, for some base. */
typedef uint64_t Times;
enum { WINDOW = 64, NEVER = 1 << 29 };

typedef struct Stay Stay;
typedef struct Value Value;

/* An address of code, known only when everything is laid out. */
typedef struct {
    uint32_t address;
} Label;

/* A move, or the writing of a long immediate. */
typedef struct Transport {
    int time;
    BusSet buses;   /* that it has now */
    BusSet choices; /* any one of which would do; 0 if it must have all of `buses` */
    int template;   /* NONE for a move */
    Stay *from;     /* NULL for an immediate */
    const Tap *read, *write;
    int to;            /* a cell */
    uint32_t constant; /* an immediate, unless there is a label */
    const Label *label;
    int guard_cell; /* or NONE */
    bool inverted;
    const Way *way;          /* that it triggers, or NULL */
    const struct Task *task; /* that it serves; NULL in none */
    bool is_task;            /* it triggers that task itself */
    bool is_dropped;
    struct Transport *next, *next_reader, *next_in_cycle;
} Transport;

/* A value in a cell, readable from `start` to `end`. It can last longer for as long as nothing else takes the cell. */
struct Stay {
    Value *value;
    int cell, start, end;
    int needed_until; /* by a guard, an operation or an exit, which are not among `readers`; else NONE */
    bool is_open;     /* the cell is kept for it from `start` on, for uses that are not scheduled yet */
    bool is_fixed;    /* its register is its own throughout a software pipeline */
    bool is_elastic;  /* fixed, and the write that ends it is not placed yet, so its span follows its readers */
    bool is_dropped;
    Transport *writer, *readers;
    Stay *next;
};

/* A word of memory where the scheduler keeps a value. */
typedef struct {
    uint32_t address;
    Value *content;
    int written, needed_until; /* the last store's cycle, and the first in which another may come */
} Slot;

/* Something computed once in a block, or given to it. */
struct Value {
    bool is_constant, is_flag;
    bool is_guard;     /* of some step */
    uint32_t constant; /* or with a label, the most that it can be */
    const Label *label;
    struct Task *producer;
    int latency;

    /* What follows belongs to one attempt at a schedule. */
    struct Whereabouts {
        Stay *stays, *operand_stays; /* the newest first */
        Slot *slot;                  /* that holds it, or NULL */
        int pending;                 /* uses not yet scheduled */
        int open_stays;
        int hint;      /* the cell that an exit would like it in, or NONE */
        int variable;  /* whose slot suits it, or NONE */
        bool is_fixed; /* it has a fixed stay */
        bool crosses_call;
        int protection;     /* from eviction */
        struct Use *uses;   /* those that want it in a register, the next first */
        int distance_after; /* to its first such use after the block */
        int least_height;   /* of its users */
    } now;
};

struct Undo {
    void *field;
    uint64_t before;
    size_t bytes;
};

enum { ROW_TEMPLATE, ROW_EXIT, ROW_UNSETTLED, ROW_FIRST_BUS };

typedef struct {
    Arena *arena;
    const Network *network;
    Features features;
    int period;          /* of a software pipeline, or 0 */
    Times comb;          /* a bit in each period, by which to multiply what repeats */
    int first_taken_row; /* by bus, for those of `joint_template_buses`: a move has it, even one that could give way */
    int first_socket_row, first_cell_row, rows, words;
    Times *bits;
    Stay **holders; /* by cell: its open stay */
    int *last_busy; /* by cell: the last cycle in which it is taken, or NONE. Not kept in a pipeline */
    Transport *transports;
    Transport **cycles; /* by cycle, or by cycle of the period: a list of its transports */
    int horizon;        /* the first cycle after everything */
    int cost;           /* of the transports */
    bool is_wary;       /* routes take no more than they must: closed stays end where they are, and hops are late */
    int *loads;         /* of a pipeline: the buses taken in each cycle of the period */
    int crowding;       /* what a move costs besides, in a cycle of that whose other buses are all taken */
    int bus_costs[MAX_BUSES];
    Value *zero;
    const struct Task *task; /* that is being placed */
    struct Undo *trail;
    int trail_length, trail_room;
} Board;

Board *board_new(Arena *arena, const Network *network, Features features, int period);
/* Makes all changes so far final. */
void board_settle(Board *board);
/* Takes back the changes made since `trail_length` was `mark`. */
void board_undo(Board *board, int mark);
void board_widen_trail(Board *board);

static inline void board_remember(Board *board, void *field, size_t bytes) {
    if (board->trail_length == board->trail_room)
        board_widen_trail(board);
    struct Undo *undo = &board->trail[board->trail_length++];
    *undo = (struct Undo){field, 0, bytes};
    memcpy(&undo->before, field, bytes);
}

#define SET(board, field, value) (board_remember(board, &(field), sizeof(field)), (field) = (value))

static inline Times board_busy(const Board *board, int row, int base) {
    unsigned at = (unsigned)(board->period ? base % board->period : base), shift = at % WINDOW;
    const Times *word = &board->bits[at / WINDOW * board->rows + row];
    return word[0] >> shift | word[board->rows] << 1 << (WINDOW - 1 - shift);
}

static inline bool board_is_busy(const Board *board, int row, int time) {
    return board_busy(board, row, time) & 1;
}

/* The cycles from `first` to `last`. */
static inline Times times_between(int base, int first, int last) {
    int before = MAX(first - base, 0), after = MAX(base + WINDOW - 1 - last, 0);
    return before < WINDOW && after < WINDOW ? ~(Times)0 << before & ~(Times)0 >> after : 0;
}

static inline int first_time(int base, Times times) {
    return base + __builtin_ctzll(times);
}

static inline int last_time(int base, Times times) {
    return base + WINDOW - 1 - __builtin_clzll(times);
}

/* The cycles of `free` that an unbroken run of them joins to an earlier seed. */
static inline Times times_onward(Times seeds, Times free) {
    seeds &= free;
    return (((free + seeds) ^ free) | seeds) & free;
}

void board_mark(Board *board, int row, int first, int last, bool busy);
/* The cycles in which nothing has the cell, nor keeps it. */
static inline Times cell_free(const Board *board, int cell, int base) {
    const Stay *holder = board->holders[cell];
    Times free = ~board_busy(board, board->first_cell_row + cell, base);
    if (!holder)
        return free;
    return board->period ? 0 : free & times_between(base, 0, holder->start - 1);
}

/* How many cycles from `time` on the cell is not taken, up to `most`. */
int cell_free_run(const Board *board, int cell, int time, int most);

/* The cell must be free for that long. */
Stay *stay_new(Board *board, Value *value, int cell, int start, int end);
/* The cycles in which it holds its value, or could be made to. */
Times stay_times(const Board *board, const Stay *stay, int base);
/* Makes it last until `time`, which must be among its times. */
void stay_extend(Board *board, Stay *stay, int time);
/* As stay_extend, for what is no move. */
void stay_need(Board *board, Stay *stay, int time);
void stay_open(Board *board, Stay *stay);
void stay_close(Board *board, Stay *stay);
/* Takes out the moves that put the value where nothing reads it. */
void value_prune(Board *board, Value *value);

/* Takes what a copy of `transport` needs, which must be free. */
Transport *transport_add(Board *board, const Transport *transport);
void transport_drop(Board *board, Transport *transport);
/* The cycles in which `stay` is read through `tap` already. */
Times stay_reads(const Stay *stay, const Tap *tap, int base);

/* The cycles in which the unit could start the operation, its inputs and any open results aside. */
Times way_times(const Board *board, const Way *way, int base);
/* Takes the unit for an operation that is triggered at `time`. Returns false if it is not free. */
bool way_claim(Board *board, const Way *way, int time);

/* ---- seating.c ---- */

int cheapest_bus(const Board *board, BusSet buses);
/* Gives it its buses, perhaps by moving others of its cycle. The rows must allow it. */
void transport_seat(Board *board, Transport *transport);
/* Drops it, and frees them. */
void transport_unseat(Board *board, Transport *transport);
/* Takes the buses that are left, for nothing. */
void board_close_cycle(Board *board, int time);

#endif
