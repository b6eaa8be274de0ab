/* rig.c: memories, and the wording and placing of faults. */
#include "sim/rig.h"

#include "code/generated.h"

static void start_memory(Rig *rig, RigMemory *memory, const Memory *described, const Contents *contents) {
    if (contents->size > described->bytes) {
        rig_fail(rig, SIM_FAULT, "the program's data takes %u bytes, and the memory '%s' has %" G_GUINT64_FORMAT,
                 contents->size, described->name, described->bytes);
        return;
    }
    /* Pages that are never touched cost nothing. */
    memory->bytes = g_try_malloc0(described->bytes);
    if (!memory->bytes) {
        rig_fail(rig, SIM_FAULT, "there is no room to simulate the memory '%s'", described->name);
        return;
    }
    arena_adopt(rig->arena, memory->bytes, g_free);
    if (contents->size)
        memcpy(memory->bytes, contents->bytes, contents->size);
}

void rig_start(Rig *rig, Arena *arena, SimHost *host, const Machine *machine, const Contents *contents,
               uint8_t *const *supplied) {
    *rig = (Rig){.arena = arena, .host = host, .memories = NEW_ARRAY(arena, RigMemory, machine->memory_count)};
    for (int i = 0; i < machine->memory_count; i++) {
        rig->memories[i] = (RigMemory){supplied ? supplied[i] : NULL, machine->memories[i].bytes, 0, 0};
        if (!rig->memories[i].bytes)
            start_memory(rig, &rig->memories[i], &machine->memories[i], &contents[i]);
    }
}

void rig_end(Rig *rig, SimState state) {
    if (rig_is_running(rig))
        rig->outcome.state = state;
}

void rig_fail(Rig *rig, SimState state, const char *format, ...) {
    if (!rig_is_running(rig))
        return;
    va_list values;
    va_start(values, format);
    char *cause = arena_adopt(rig->arena, g_strdup_vprintf(format, values), g_free);
    va_end(values);
    rig->outcome = (SimOutcome){.state = state, .cause = cause};
}

/* NULL if nothing is. */
static const char *why_wild(const Rig *rig, RigAccess access) {
    const RigMemory *memory = &rig->memories[access.memory];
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

uint8_t *rig_reach_bytes(const Rig *rig, RigAccess access) {
    return why_wild(rig, access) ? NULL : rig->memories[access.memory].bytes + access.address;
}

uint8_t *rig_reach(const Rig *rig, RigAccess access) {
    return access.address & (access.size - 1) ? NULL : rig_reach_bytes(rig, access);
}

void rig_fail_access(Rig *rig, RigAccess access) {
    const char *why = why_wild(rig, access);
    const char *space = access.memory ? arena_printf(rig->arena, " of address space %d", access.memory) : "";
    rig_fail(rig, SIM_FAULT, "a %s of %u byte%s at 0x%x%s, %s", access.stores ? "store" : "load", access.size,
             access.size == 1 ? "" : "s", access.address, space, why ? why : "which is misaligned");
}

void rig_fail_jump(Rig *rig, uint32_t target, bool is_call) {
    if (target == 0 && is_call)
        rig_fail(rig, SIM_FAULT, "a call through a null pointer");
    else
        rig_fail(rig, SIM_FAULT, "a %s to 0x%x, where there is no %s", is_call ? "call" : "jump", target,
                 is_call ? "function" : "code");
}

void rig_fail_stop(Rig *rig) {
    rig_fail(rig, SIM_FAULT, "the program reached a point that only undefined behaviour leads to");
}

void rig_fail_limit(Rig *rig, uint64_t cycles) {
    if (rig_is_running(rig))
        rig->outcome = sim_limit_outcome(rig->arena, cycles);
}

/* Walks out of the library, and notes the last of its functions on the way. */
static const SourceLine *users_line(const SourceLine *line, const char **within) {
    for (; line && (!line_is_users(line) || line_is_generated(line)); line = line->inlined_at)
        if (line->in_library && line->function)
            *within = line->function;
    return line;
}

void rig_locate(Rig *rig, const SourceLine *line) {
    SimOutcome *outcome = &rig->outcome;
    if (!outcome->cause || outcome->line)
        return;
    const char *within = NULL;
    const SourceLine *found = users_line(line, &within);
    for (unsigned i = 0; !found && i < MIN(rig->depth, RIG_FRAMES); i++)
        found = users_line(rig->frames[(rig->depth - i) % RIG_FRAMES].line, &within);
    outcome->line = found ? found : line;
    outcome->within = found ? within : NULL;
}
