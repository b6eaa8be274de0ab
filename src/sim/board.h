/* board.h: what both simulators have round them: memories, the host, and the calls that say where a fault is. */
#ifndef WEIR_SIM_BOARD_H
#define WEIR_SIM_BOARD_H

#include "sim/host.h"

#include <string.h>

enum { BOARD_FRAMES = 256 };

typedef struct {
    uint8_t *bytes;
    uint64_t size;
    uint32_t constant_start, constant_size; /* what nothing may write */
} BoardMemory;

typedef struct {
    uint32_t back; /* where it returns to */
    const SourceLine *line;
} BoardFrame;

typedef struct {
    Arena *arena;
    SimHost *host;
    BoardMemory *memories;
    SimOutcome outcome;
    /* The latest calls, in a ring. A longjmp leaves stale ones, but below all that are made afterwards. */
    BoardFrame frames[BOARD_FRAMES];
    unsigned depth;
} Board;

typedef struct {
    int memory;
    uint32_t address, size;
    bool stores;
    bool reaches_low; /* it may be below LOW_MEMORY_END */
} BoardAccess;

/* `supplied` is as in CoreOptions. */
void board_start(Board *board, Arena *arena, SimHost *host, const Machine *machine, const Contents *contents,
                 uint8_t *const *supplied);

/* Each of these ends the run, unless it has ended. */
void board_end(Board *board, SimState state);
void board_fail(Board *board, SimState state, const char *format, ...) G_GNUC_PRINTF(3, 4);
void board_fail_access(Board *board, BoardAccess access);
void board_fail_jump(Board *board, uint32_t target, bool is_call);
void board_fail_stop(Board *board);

/* Gives a failure the user's line, from the line that it happened on. */
void board_locate(Board *board, const SourceLine *line);

/* The bytes of a load or a store, or NULL if it is wild or misaligned. */
uint8_t *board_reach(const Board *board, BoardAccess access);
/* Likewise, for bytes of any alignment. */
uint8_t *board_reach_bytes(const Board *board, BoardAccess access);

static inline bool board_is_running(const Board *board) {
    return board->outcome.state == SIM_RUNNING;
}

static inline bool access_calls_host(BoardAccess access) {
    return access.stores && access.memory == 0 && access.address == HOST_CALL_ADDRESS && access.size == 4;
}

/* The words that say where the heap ends and the stack begins. A null pointer can lead to them too. */
static inline bool access_is_of_bounds(BoardAccess access) {
    return access.memory == 0 && access.size == 4 &&
           (access.address == HEAP_START_ADDRESS || access.address == STACK_POINTER_ADDRESS);
}

static inline bool line_is_users(const SourceLine *line) {
    return line && line->file && !line->in_library;
}

static inline void board_protect(Board *board, uint32_t start, uint32_t end) {
    board->memories->constant_start = start;
    board->memories->constant_size = end - start;
}

static inline void board_enter(Board *board, uint32_t back, const SourceLine *line) {
    board->frames[++board->depth % BOARD_FRAMES] = (BoardFrame){back, line};
}

/* For any jump to an address that was computed. */
static inline void board_leave(Board *board, uint32_t target) {
    board->depth -= board->frames[board->depth % BOARD_FRAMES].back == target;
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
