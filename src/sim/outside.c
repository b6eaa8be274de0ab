/* outside.c: what a core does that can be seen from outside it, or that can stall or fail. */
#include "sim/service.h"
#include "sim/state.h"

static uint64_t cycle_of(const Core *core, const Micro *micro) {
    return core->deadline - (uint64_t)core->fuel + (uint64_t)micro->offset;
}

static void stall(Core *core, const Micro *micro, int cycles) {
    core->fuel -= cycles;
    core->stall_cycles += (uint64_t)cycles;
    core->stalls[micro_address(micro)] += (uint64_t)cycles;
}

/* Stores fetch their lines as loads do. */
static void use_cache(Core *core, const Micro *micro, RigAccess access) {
    const MemoryCache *cache = &core->program->machine->memories[access.memory].cache;
    if (!cache->lines)
        return;
    uint32_t line = access.address / (uint32_t)cache->line_bytes;
    uint32_t *tag = &core->tags[access.memory][line % (uint32_t)cache->lines];
    if (*tag == line + 1)
        return;
    *tag = line + 1;
    log_stall(core->stall_log, (LoggedStall){cycle_of(core, micro) + 1, (uint64_t)cache->miss_cycles, true});
    stall(core, micro, cache->miss_cycles);
    core->stall_end = cycle_of(core, micro) + 1;
}

static bool may_exchange(Core *core, const Micro *micro) {
    shadow_catch_up(&core->shadow, &core->rig, cycle_of(core, micro));
    return rig_is_running(&core->rig);
}

/* Hardware cannot tell all wild loads from others, and where there is a cache, what they do shows in the stalls. So
 * there one gives what hardware gives: 0 outside the memory and below HEAP_START_ADDRESS, and else what is there. */
static uint8_t *reach_as_hardware(const Core *core, RigAccess access) {
    access.address &= -access.size;
    access.reaches_low = access.address >= HEAP_START_ADDRESS;
    return core->has_cache ? rig_reach(&core->rig, access) : NULL;
}

static bool access_memory(Core *core, const Micro *micro, uint32_t *cells) {
    const Operation *operation = micro->operation;
    RigAccess access = {core->program->machine->units[micro->unit].memory, cells[micro->reads[0]],
                        (uint32_t)operation_bytes(operation), operation->flags & OP_STORES, micro->low_is_meant};
    if (access_calls_host(access))
        return may_exchange(core, micro) && host_call(&core->rig, cells[micro->reads[1]], cycle_of(core, micro));
    if (access_is_of_bounds(access) && !access.reaches_low) {
        /* Its address may be a constant that came through a register, or a null pointer. */
        access.reaches_low = true;
        core->shadow.doubts |= line_is_users(micro->note.line);
    }
    uint8_t *at = rig_reach(&core->rig, access);
    if (!at && (access.stores || !micro->note.speculative)) {
        rig_fail_access(&core->rig, access);
        return false;
    }
    core->shadow.doubts |= !at;
    at = at ? at : reach_as_hardware(core, access);
    if (access.stores)
        store_bytes(at, access.size, cells[micro->reads[1]]);
    else
        cells[micro->writes[0]] = at ? operation_result(operation->code, load_bytes(at, access.size), 0, 0) : 0;
    if (at)
        use_cache(core, micro, access);
    return true;
}

static bool use_port(Core *core, const Micro *micro, uint32_t *cells) {
    uint32_t item = cells[micro->reads[0]];
    int channel = core->program->machine->units[micro->unit].channel;
    if (!may_exchange(core, micro) || !host_port(&core->rig, micro->operation->code, channel, &item))
        return false;
    if (micro->operation->outputs)
        cells[micro->writes[0]] = item;
    return true;
}

static bool attempt(Core *core, const Micro *micro, uint32_t *cells) {
    if (micro->kind == MICRO_ACCESS)
        return access_memory(core, micro, cells);
    if (micro->kind == MICRO_PORT)
        return use_port(core, micro, cells);
    if (micro->failure.cause)
        core->rig.outcome = micro->failure;
    else
        rig_fail_stop(&core->rig);
    return false;
}

bool core_reach_out(Core *core, const Micro *micro, uint32_t *cells) {
    while (micro->offset < core->fuel) {
        if (attempt(core, micro, cells))
            return true;
        if (!rig_is_running(&core->rig) || core->awaited)
            break;
        stall(core, micro, 1);
    }
    return false;
}
