/* attempt.h: one try at scheduling a block.
 *
 * Tasks are taken in some order, and each goes into the earliest cycle that has room for all its moves, which may be
 * well before those already placed. A result stays in its unit's port, and gets a register only when another result is
 * about to overwrite it or an exit needs it. So bypassing and dropping dead results need no passes of their own. When
 * no register is left, the value whose next use is furthest is stored, by moves that are placed like any others.
 *
 * What is pending at the end of the board depends on the order alone, so there is always a way on. */
#ifndef WEIR_TTA_ATTEMPT_H
#define WEIR_TTA_ATTEMPT_H

#include "tta/dataflow.h"
#include "tta/frame.h"
#include "tta/route.h"

/* The choices that a search varies. */
typedef struct {
    int window;  /* how far the order may stray from the source's, in tasks */
    int surplus; /* live values, beyond the registers, from which the order tries to end some */
    int slack;   /* cycles that a task may run before it is needed */
    int reserve; /* registers to keep free by spilling ahead of need; in a pipeline, ways out that a result must have */
    int jitter;  /* how much chance has to do with choices */
    int patience;        /* cycles that a task may wait for cheaper moves */
    int spare_cycles;    /* in a pipeline: for which a register should be free after its value's last use is due */
    int template_cost;   /* of a move on a bus that long immediates need */
    int crowding;        /* in a pipeline: as in Board */
    const int *urgency;  /* by task: what to add to its height in the order. May be NULL */
    double split_odds;   /* an exit that is likelier than this is served before all that follows it */
    double deliver_odds; /* one that is likelier than this has values put where they are wanted; the rest leave that */
    uint32_t seed;
    const int *jump_times; /* by exit: a cycle in which to keep room for its jump, or NONE. May be NULL */
} Tactics;

/* What is to be scheduled. */
typedef struct {
    const Network *network;
    Features features;
    Frame *frame;
    Dataflow *flow;
    const Spot *entry;    /* for each live variable */
    const int *preferred; /* by variable: the cell that other blocks have it in, or NONE */
} Problem;

/* How an exit came out. */
typedef struct {
    int time;        /* of the next block's first cycle */
    int ideal_jump;  /* the cycle that the jump could have had, given a bus */
    bool has_jump;   /* in cycle time - delay_slots - 1 */
    Spot *spots;     /* for each handover */
    Transport *kept; /* that holds room for the jump */
} Departure;

struct Use {
    int position;
    struct Use *next;
};

typedef struct {
    Arena *arena; /* its own */
    Problem problem;
    Tactics tactics;
    Board *board;
    Task **order;
    int position;
    int finish; /* the cycle in which the block would end, were nothing else delayed */
    GHashTable *slots;
    bool *is_locked;      /* by cell: it holds what the exit being placed wants there */
    Value **wanted_by;    /* by cell: the value that some exit wants there */
    const bool *clobbers; /* by cell: what the call that ends the block may change; or NULL */
    Departure *departures;
    int spills, reloads, evictions;
    int effects_from;     /* the first cycle in which anything may have an effect */
    bool lacks_registers; /* why the last thing failed */
    struct Pipeline *pipeline;
    const Task *failed;
    double score; /* cycles expected */
} Attempt;

/* ---- attempt.c ---- */

/* With the tasks in order, and the values where the block finds them. */
Attempt *attempt_new(const Problem *problem, const Tactics *tactics, int period);
void attempt_free(Attempt *attempt);
/* A whole schedule with no overlap of trips. If it fails, `failed` says on what. */
Attempt *attempt_block(const Problem *problem, const Tactics *tactics);
/* The first cycle that the task's waits allow. */
int task_earliest(const Attempt *attempt, const Task *task);
/* The first cycle in which it is worth placing. */
int task_release(const Attempt *attempt, const Task *task);
void task_placed(Attempt *attempt, const Task *task);
/* A number from 0 to `range`, which depends only on the seed and on `a` and `b`. */
int attempt_chance(const Attempt *attempt, int a, int b, int range);
bool exit_delivers(const Attempt *attempt, const Exit *exit);

/* ---- order.c ---- */

Task **order_tasks(const Attempt *attempt);

/* ---- placing.c ---- */

/* Places an operation, a select or a jump between two cycles, in the registers that are free. Sets its `time`. */
bool place_task(Attempt *attempt, Task *task, int earliest, int latest);
/* The cycles in which a result could still go to a register. */
int ways_out_of_port(Board *board, const Stay *holder);
/* Whether a pipeline has a result with no cycle left in which to get out of its port. */
bool strands_a_result(Board *board);
/* One use of the value has been scheduled. */
void value_used(Attempt *attempt, Value *value);

/* ---- registers.c ---- */

typedef enum {
    REGISTER_ANY,     /* that can hold the value */
    REGISTER_GENERAL, /* and not one that guards need */
    REGISTER_SAFE,    /* and not one that the call changes */
} RegisterNeed;

bool register_suits(const Attempt *attempt, const Value *value, int cell, RegisterNeed need);
/* How bad a home the register is for a value that is written to it in cycle `time`. */
int register_penalty(const Attempt *attempt, const Value *value, int cell, int time);
/* The value's open stay in such a register, or NULL. */
Stay *register_of(const Attempt *attempt, const Value *value, RegisterNeed need);
/* Gives the value an open stay in such a register, or with keep_in in that cell, which must have no open stay. */
Stay *keep(Attempt *attempt, Value *value, RegisterNeed need);
Stay *keep_in(Attempt *attempt, Value *value, int cell);
/* Makes sure that a value which has just lost a stay is still somewhere, if it is needed. */
bool secure(Attempt *attempt, Value *value);
/* How soon the value is next wanted in a register, in tasks. */
int next_use(const Attempt *attempt, Value *value);

/* ---- spilling.c ---- */

Slot *slot_at(Attempt *attempt, uint32_t address);
/* In the registers that are free, on a board that is not a pipeline's. */
bool place_somehow(Attempt *attempt, Task *task, int earliest);
/* Each of these makes room as need be, and fails only if the machine lacks something. They settle the board. */
bool place_surely(Attempt *attempt, Task *task, int earliest);
/* With `cell` NONE, in any register of that `need`. */
Stay *keep_surely(Attempt *attempt, Value *value, int cell, RegisterNeed need);
bool store_surely(Attempt *attempt, Value *value, Slot *slot);
/* Moves the cell's open stay elsewhere. */
bool vacate(Attempt *attempt, int cell);
/* Brings the task's inputs and its guard out of memory, for use at about `time`. */
bool gather_operands(Attempt *attempt, const Task *task, int time);
/* Keeps them from eviction, with a `change` of 1; and with -1 ends that. */
void protect_operands(const Task *task, int change);
bool evict_any(Attempt *attempt);
/* Spills what is not needed soon, until the reserve is free. */
void spill_ahead(Attempt *attempt);
/* Loads a value that is only in its slot, as near to `time` as can be. */
bool reload(Attempt *attempt, Value *value, int time, bool may_evict);
/* Closes the value's open stays that are not locked. */
void release_registers(Attempt *attempt, Value *value);

/* ---- leaving.c ---- */

void keep_room_for_jump(Attempt *attempt, const Exit *exit, int time);
void give_back_room(Attempt *attempt, const Exit *exit);
bool place_exit(Attempt *attempt, Exit *exit);
/* About how many moves it takes to get a value from one spot to the other. */
int spot_distance(Spot from, Spot to);
/* Sets `score`, for a block that is left after the cycles in its departures. */
void score_attempt(Attempt *attempt);

#endif
