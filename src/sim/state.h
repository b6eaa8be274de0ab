/* state.h: one core, between and within calls of core_run().
 *
 * A core may get ahead of its deadline within a run, but only in what no one else can see. An action that reaches
 * outside, and the exit from a run, wait for their own cycle. */
#ifndef WEIR_SIM_STATE_H
#define WEIR_SIM_STATE_H

#include "sim/actor.h"
#include "sim/program.h"
#include "sim/queue.h"
#include "sim/shadow.h"

enum { LOGGED_STALLS = 2048, QUEUE_ENDS = OPCODE_PUT1 - OPCODE_GET0 + 1 };

typedef struct {
    uint64_t start, cycles;
    bool is_miss; /* or else a wait for a network */
} LoggedStall;

/* A ring of the latest. */
typedef struct {
    LoggedStall stalls[LOGGED_STALLS];
    uint64_t count;
} StallLog;

struct Core {
    /* For accesses to memory 0 of 1, 2 and 4 bytes, from LOW_MEMORY_END. They are 0 if it is shared or has a cache. */
    uint32_t aligned_limits[3];
    uint32_t constant_start, constant_size;
    CoreProgram *program;
    GArray *cells;

    CoreAction *next; /* always one with a `micro`, but at reset */
    int64_t fuel;     /* as it was when the actions stopped */
    bool needs_run;   /* `next` is an exit that is due, to a run that it has not found */
    uint64_t cycles, deadline, cycle_limit;
    uint64_t run_start; /* the cycle of the current run's first instruction, moved on by its stalls */

    /* Only the tile of a mesh has these. It does not stall cycle by cycle, but stops, and says what it waits for. */
    QueueSlot *queue_ends[QUEUE_ENDS]; /* by opcode */
    Actor *switches[MESH_NETWORKS];
    const uint64_t *awaited;
    uint64_t waits_since;
    uint64_t blocked_cycles; /* which are not in `stall_cycles` */
    StallLog *stall_log;     /* or NULL */

    uint64_t stall_cycles, stall_end;
    uint64_t *stalls; /* by address */
    uint32_t **tags;  /* for each memory with a cache: for each line, 1 + the number of the line that it holds */
    bool has_cache;
    Shadow shadow;
    Rig rig;
};

static inline uint32_t micro_address(const Micro *micro) {
    return micro->run->start + (uint32_t)micro->offset;
}

static inline uint64_t counter_value(const uint32_t *cells, Cell counter) {
    uint64_t value;
    memcpy(&value, cells + counter, sizeof value);
    return value;
}

static inline void log_stall(StallLog *log, LoggedStall stall) {
    if (log)
        log->stalls[log->count++ % LOGGED_STALLS] = stall;
}

/* Any core of the program may have decoded runs, which need cells of their own. */
uint32_t *core_updated_cells(Core *core);
/* When `needs_run`. */
void core_find_next_run(Core *core);
/* Gives the failure in `rig`, which is the core's own or a copy, the line that the core has stopped at. */
void core_locate(const Core *core, Rig *rig);

/* Carries out an access, a port's operation or a failure, and takes its stalls from `fuel`. Returns false if the run
 * has ended, or the deadline comes first. */
bool core_reach_out(Core *core, const Micro *micro, uint32_t *cells);

#endif
