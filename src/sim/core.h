/* core.h: runs an encoded image cycle by cycle, and checks that it keeps the machine's rules. */
#ifndef WEIR_SIM_CORE_H
#define WEIR_SIM_CORE_H

#include "sim/host.h"
#include "tta/image.h"

typedef struct CoreProgram CoreProgram;
typedef struct Core Core;

/* Any of these may be left 0. */
typedef struct {
    uint64_t cycle_limit;
    /* For each memory, NULL or all of its bytes, which the caller has filled and may share between cores. */
    uint8_t *const *memories;
    /* Gives the program as it was before any load was made speculative, or NULL. It is called at most once, and only if
     * it takes a sequential run to tell whether a wild load was the program's own. The core must then be the only user
     * of its host and memories. */
    const Sequential *(*reference)(void *context);
    void *context;
    const Contents *contents; /* for each memory, in place of the image's */
} CoreOptions;

typedef struct {
    uint64_t runs;
    uint64_t stall_cycles;
    uint64_t operations; /* triggers whose guards held, jumps among them */
} InstructionCounts;

typedef struct {
    uint64_t cycles, stall_cycles; /* `cycles` includes the stalls */
    uint64_t operations, float_operations;
    InstructionCounts *instructions; /* by address */
    uint64_t *bus_moves;             /* by bus, whether their guards held or not */
    uint64_t *unit_operations;       /* by unit */
} CoreCounts;

/* Instructions are decoded when a core first reaches them, so the cores of one program must run on one thread. */
CoreProgram *core_program_new(Arena *arena, const Image *image);

/* A core at reset. */
Core *core_new(Arena *arena, CoreProgram *program, SimHost *host, CoreOptions options);

/* Runs for exactly `cycles` more cycles, stalls included, or to the end if that comes first. */
const SimOutcome *core_run(Core *core, uint64_t cycles);

uint64_t core_cycles(const Core *core);
/* The first address past the heap, or 0 if the core has no memory. */
uint32_t core_heap_end(const Core *core);
/* Of the run so far. Unless the program has ended it, guarded moves are counted only to within 64 instructions. */
CoreCounts core_counts(Arena *arena, const Core *core);

#endif
