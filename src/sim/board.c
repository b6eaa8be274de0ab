/* board.c: memories, and the wording and placing of faults. */
#include "sim/board.h"

static void start_memory(Board *board, BoardMemory *memory, const Memory *described, const Contents *contents) {
    if (contents->size > described->bytes) {
        board_fail(board, SIM_FAULT, "the program's data takes %u bytes, and the memory '%s' has %" G_GUINT64_FORMAT,
                   contents->size, described->name, described->bytes);
        return;
    }
    /* Pages that are never touched cost nothing. */
    memory->bytes = g_try_malloc0(described->bytes);
    if (!memory->bytes) {
        board_fail(board, SIM_FAULT, "there is no room to simulate the memory '%s'", described->name);
        return;
    }
    arena_adopt(board->arena, memory->bytes, g_free);
    if (contents->size)
        memcpy(memory->bytes, contents->bytes, contents->size);
}

void board_start(Board *board, Arena *arena, SimHost *host, const Machine *machine, const Contents *contents,
                 uint8_t *const *supplied) {
    *board = (Board){.arena = arena, .host = host, .memories = NEW_ARRAY(arena, BoardMemory, machine->memory_count)};
    for (int i = 0; i < machine->memory_count; i++) {
        board->memories[i] = (BoardMemory){supplied ? supplied[i] : NULL, machine->memories[i].bytes, 0, 0};
        if (!board->memories[i].bytes)
            start_memory(board, &board->memories[i], &machine->memories[i], &contents[i]);
    }
}

void board_end(Board *board, SimState state) {
    if (board_is_running(board))
        board->outcome.state = state;
}

void board_fail(Board *board, SimState state, const char *format, ...) {
    if (!board_is_running(board))
        return;
    va_list values;
    va_start(values, format);
    char *cause = arena_adopt(board->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    board->outcome = (SimOutcome){.state = state, .cause = cause};
}

/* NULL if nothing is. */
static const char *why_wild(const Board *board, BoardAccess access) {
    const BoardMemory *memory = &board->memories[access.memory];
    uint64_t end = (uint64_t)access.address + access.size;
    if (access.memory == 0 && access.address < LOW_MEMORY_END && !access.reaches_low)
        return "through a null pointer";
    if (end > memory->size)
        return "outside the memory";
    if (access.stores && memory->constant_size && end > memory->constant_start &&
        access.address < memory->constant_start + memory->constant_size)
        return "which holds constant data";
    return NULL;
}

uint8_t *board_reach_bytes(const Board *board, BoardAccess access) {
    return why_wild(board, access) ? NULL : board->memories[access.memory].bytes + access.address;
}

uint8_t *board_reach(const Board *board, BoardAccess access) {
    return access.address & (access.size - 1) ? NULL : board_reach_bytes(board, access);
}

void board_fail_access(Board *board, BoardAccess access) {
    const char *why = why_wild(board, access);
    const char *space = access.memory ? arena_printf(board->arena, " of address space %d", access.memory) : "";
    board_fail(board, SIM_FAULT, "a %s of %u byte%s at 0x%x%s, %s", access.stores ? "store" : "load", access.size,
               access.size == 1 ? "" : "s", access.address, space, why ? why : "which is misaligned");
}

void board_fail_jump(Board *board, uint32_t target, bool is_call) {
    if (target == 0 && is_call)
        board_fail(board, SIM_FAULT, "a call through a null pointer");
    else
        board_fail(board, SIM_FAULT, "a %s to 0x%x, where there is no %s", is_call ? "call" : "jump", target,
                   is_call ? "function" : "code");
}

void board_fail_stop(Board *board) {
    board_fail(board, SIM_FAULT, "the program reached a point that only undefined behaviour leads to");
}

/* Walks out of the library, and notes the last of its functions on the way. */
static const SourceLine *users_line(const SourceLine *line, const char **within) {
    for (; line && !line_is_users(line); line = line->inlined_at)
        if (line->in_library && line->function)
            *within = line->function;
    return line;
}

void board_locate(Board *board, const SourceLine *line) {
    SimOutcome *outcome = &board->outcome;
    if (!outcome->cause || outcome->line)
        return;
    const char *within = NULL;
    const SourceLine *found = users_line(line, &within);
    for (unsigned i = 0; !found && i < MIN(board->depth, BOARD_FRAMES); i++)
        found = users_line(board->frames[(board->depth - i) % BOARD_FRAMES].line, &within);
    outcome->line = found ? found : line;
    outcome->within = found ? within : NULL;
}
