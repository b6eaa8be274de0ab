/* rig.h: what both simulators have round them: memories, the host, and the calls that say where a fault is. */
#ifndef WEIR_SIM_RIG_H
#define WEIR_SIM_RIG_H

#include "sim/host.h"

#include <string.h>

#define TAIL __attribute__((musttail)) return

enum { RIG_FRAMES = 256 };

typedef struct {
    uint8_t *bytes;
    uint64_t size;
    uint32_t constant_start, constant_size; /* what nothing may write */
} RigMemory;

typedef struct {
    uint32_t back; /* where it returns to */
    const SourceLine *line;
} RigFrame;

typedef struct {
    int memory;
    uint32_t address, size;
    bool stores;
    bool reaches_low; /* it may be below LOW_MEMORY_END */
} RigAccess;

/* For a core whose first memory is elsewhere. `copy` fetches bytes from there, or if the access stores, puts them. */
typedef struct {
    void (*copy)(void *context, RigAccess access);
    void *context;
} RigRemote;

typedef struct {
    Arena *arena;
    SimHost *host;
    RigMemory *memories;
    RigRemote remote;
    SimOutcome outcome;
    /* The latest calls, in a ring. A longjmp leaves stale ones, but below all that are made afterwards. */
    RigFrame frames[RIG_FRAMES];
    unsigned depth;
} Rig;

/* `supplied` is as in CoreOptions. */
void rig_start(Rig *rig, Arena *arena, SimHost *host, const Machine *machine, const Contents *contents,
               uint8_t *const *supplied);

/* Each of these ends the run, unless it has ended. */
void rig_end(Rig *rig, SimState state);
void rig_fail(Rig *rig, SimState state, const char *format, ...) G_GNUC_PRINTF(3, 4);
void rig_fail_access(Rig *rig, RigAccess access);
void rig_fail_jump(Rig *rig, uint32_t target, bool is_call);
void rig_fail_stop(Rig *rig);
void rig_fail_limit(Rig *rig, uint64_t cycles);

/* Gives a failure the user's line, from the line that it happened on. */
void rig_locate(Rig *rig, const SourceLine *line);

/* The bytes of a load or a store, or NULL if it is wild or misaligned. */
uint8_t *rig_reach(const Rig *rig, RigAccess access);
/* Likewise, for bytes of any alignment. */
uint8_t *rig_reach_bytes(const Rig *rig, RigAccess access);

static inline bool rig_is_running(const Rig *rig) {
    return rig->outcome.state == SIM_RUNNING;
}

static inline bool access_calls_host(RigAccess access) {
    return access.stores && access.memory == 0 && access.address == HOST_CALL_ADDRESS && access.size == 4;
}

/* The words that say where the heap ends and the stack begins. A null pointer can lead to them too. */
static inline bool access_is_of_bounds(RigAccess access) {
    return access.memory == 0 && access.size == 4 &&
           (access.address == HEAP_START_ADDRESS || access.address == STACK_POINTER_ADDRESS);
}

static inline bool line_is_users(const SourceLine *line) {
    return line && line->file && !line->in_library;
}

static inline void rig_protect(Rig *rig, uint32_t start, uint32_t end) {
    rig->memories->constant_start = start;
    rig->memories->constant_size = end - start;
}

static inline void rig_enter(Rig *rig, uint32_t back, const SourceLine *line) {
    rig->frames[++rig->depth % RIG_FRAMES] = (RigFrame){back, line};
}

/* For any jump to an address that was computed. */
static inline void rig_leave(Rig *rig, uint32_t target) {
    rig->depth -= rig->frames[rig->depth % RIG_FRAMES].back == target;
}

/* Accesses from `start` are in a memory of `size` bytes if aligned_index() is below this. */
static inline uint32_t aligned_limit(uint64_t size, uint32_t start, uint32_t bytes) {
    return size < start ? 0 : (uint32_t)MIN((size - start) / bytes, UINT32_MAX);
}

/* Rotating makes a misaligned offset huge, so that one comparison checks both. `bytes` is 1, 2 or 4. */
static inline uint32_t aligned_index(uint32_t offset, uint32_t bytes) {
    return operation_result(OPCODE_ROTR, offset, bytes / 2, 0);
}

static inline uint32_t load_bytes(const uint8_t *at, uint32_t size) {
    uint32_t word = 0;
    memcpy(&word, at, size);
    return GUINT32_FROM_LE(word);
}

static inline void store_bytes(uint8_t *at, uint32_t size, uint32_t value) {
    uint32_t word = GUINT32_TO_LE(value);
    memcpy(at, &word, size);
}

#endif
