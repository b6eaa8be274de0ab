/* core.c: starting a core, running it to a deadline, and adding up its counts. */
#include "sim/service.h"
#include "sim/state.h"

enum { SHADOW_INTERVAL = 8 * POLL_INTERVAL };

uint32_t *core_updated_cells(Core *core) {
    const GArray *initial = core->program->initial;
    guint have = core->cells->len;
    if (have < initial->len)
        g_array_append_vals(core->cells, &g_array_index(initial, uint32_t, have), initial->len - have);
    return (uint32_t *)core->cells->data;
}

static void start_memories(Core *core, uint8_t *const *supplied) {
    const Image *image = core->program->image;
    const Machine *machine = image->machine;
    rig_protect(&core->rig, image->constants_start, image->constants_end);
    core->constant_start = core->rig.memories->constant_start;
    core->constant_size = core->rig.memories->constant_size;
    core->has_cache = machine_has_cache(machine);
    core->tags = NEW_ARRAY(core->rig.arena, uint32_t *, machine->memory_count);
    for (int i = 0; i < machine->memory_count; i++)
        core->tags[i] = NEW_ARRAY(core->rig.arena, uint32_t, machine->memories[i].cache.lines);
    if (!machine->memories->cache.lines && !(supplied && supplied[0]))
        for (uint32_t size = 1; size <= 4; size *= 2)
            core->aligned_limits[size / 2] = aligned_limit(machine->memories->bytes, LOW_MEMORY_END, size);
}

Core *core_new(Arena *arena, CoreProgram *program, SimHost *host, CoreOptions options) {
    Core *core = NEW(arena, Core);
    core->program = program;
    core->cells = arena_array(arena, sizeof(uint32_t));
    core->cycle_limit = options.cycle_limit ? options.cycle_limit : UINT64_MAX;
    core->stalls = NEW_ARRAY(arena, uint64_t, program->image->instruction_count);
    rig_start(&core->rig, arena, host, program->machine, options.contents ? options.contents : program->image->contents,
              options.memories);
    start_memories(core, options.memories);
    shadow_start(&core->shadow, &core->rig, program->machine, options);
    core->next = program_run(program, 0, program_intern(program, NULL, 0))->actions;
    return core;
}

void core_find_next_run(Core *core) {
    const Micro *exit = core->next->micro;
    uint32_t target = exit->kind == MICRO_EXIT ? exit->target : g_array_index(core->cells, uint32_t, exit->reads[0]);
    core->needs_run = false;
    if (exit->operation && !program_has_target(core->program, target))
        rig_fail_jump(&core->rig, target, exit->operation->code == OPCODE_CALL);
    else
        core->next->next = program_run(core->program, target, exit->in_flight)->actions;
}

static void run_to(Core *core, uint64_t deadline) {
    core->deadline = deadline;
    for (;;) {
        core->next->run(core->next, core_updated_cells(core), core, core->rig.memories->bytes,
                        (int64_t)(deadline - core->run_start));
        core->run_start = deadline - (uint64_t)core->fuel;
        bool was_due = core->needs_run;
        if (was_due)
            core_find_next_run(core);
        if (!was_due || !rig_is_running(&core->rig))
            break;
    }
    core->cycles = rig_is_running(&core->rig) ? deadline : core->run_start + (uint64_t)core->next->micro->offset + 1;
}

void core_locate(const Core *core, Rig *rig) {
    const Micro *micro = core->next->micro;
    bool is_between_actions = rig->outcome.state == SIM_LIMIT;
    uint32_t address = is_between_actions ? micro->run->start + (uint32_t)MAX(core->fuel, 0) : micro_address(micro);
    /* A call's delay slots may hold the first moves of its subroutine. */
    for (uint32_t back = 1; back <= (uint32_t)core->program->machine->delay_slots; back++) {
        const SourceLine *call = program_line_of(core->program, address - back, &base_operations[OPCODE_CALL]);
        if (call)
            rig_enter(rig, 0, call);
    }
    rig_locate(rig,
               micro->note.line && !is_between_actions ? micro->note.line : program_line_near(core->program, address));
}

static void finish(Core *core) {
    Rig *rig = &core->rig;
    core_locate(core, rig);
    /* A wild load that gave 0 may be what led here. */
    if (rig->outcome.state == SIM_LIMIT)
        shadow_advance(&core->shadow, rig, core->cycles);
    else if (rig->outcome.state != SIM_INTERRUPTED && core->shadow.doubts)
        shadow_catch_up(&core->shadow, rig, core->cycles);
    shadow_stop(&core->shadow);
}

const SimOutcome *core_run(Core *core, uint64_t cycles) {
    Rig *rig = &core->rig;
    uint64_t end = core->cycles + MIN(cycles, core->cycle_limit - core->cycles);
    while (rig_is_running(rig) && core->cycles < end) {
        run_to(core, MIN(end, (core->cycles | (POLL_INTERVAL - 1)) + 1));
        if (core->cycles == core->cycle_limit)
            rig_fail_limit(rig, core->cycles);
        host_poll(rig);
        if (rig_is_running(rig) && core->cycles % SHADOW_INTERVAL == 0)
            shadow_advance(&core->shadow, rig, core->cycles);
        if (!rig_is_running(rig))
            finish(core);
    }
    return &rig->outcome;
}

uint64_t core_cycles(const Core *core) {
    return core->cycles;
}

uint32_t core_heap_end(const Core *core) {
    const uint8_t *bytes = core->rig.memories->bytes;
    return bytes ? load_bytes(bytes + HEAP_START_ADDRESS, sizeof(uint32_t)) : 0;
}

/* ---- Counts ---- */

/* 0 for a counter that the core has not met. */
static uint64_t count_of(const Core *core, Cell counter) {
    return counter && counter < core->cells->len ? counter_value((const uint32_t *)core->cells->data, counter) : 0;
}

static void count_runs(const Core *core, CoreCounts *counts) {
    uint64_t unfinished = counts->cycles - counts->stall_cycles;
    uint32_t end = core->program->image->instruction_count;
    EACH_IN(Run, run, core->program->all_runs) {
        uint64_t times = count_of(core, run->exit_counters[0]) + count_of(core, run->exit_counters[1]);
        for (uint32_t i = 0; times && i < run->length; i++)
            counts->instructions[run->start + i].runs += times;
        unfinished -= times * run->length;
    }
    for (uint32_t i = 0; i < unfinished && core->next->micro->run->start + i < end; i++)
        counts->instructions[core->next->micro->run->start + i].runs++;
}

static void count_moves(CoreCounts *counts, CountedMove move, uint64_t times) {
    counts->float_operations += (uint64_t)move.floats * times;
    if (move.unit != NONE) {
        counts->operations += times;
        counts->instructions[move.address].operations += times;
        counts->unit_operations[move.unit] += times;
    }
}

static void count_unguarded(const Image *image, uint32_t address, CoreCounts *counts) {
    uint64_t times = counts->instructions[address].runs;
    Move moves[MAX_BUSES];
    Instruction instruction = {.moves = moves};
    if (!times || !image_decode(image, address, &instruction))
        return;
    for (const Move *move = moves; move < moves + instruction.move_count; move++) {
        counts->bus_moves[move->bus] += times;
        int unit = move->operation == NONE ? NONE : move->to.owner;
        if (move->guard == NONE)
            count_moves(counts, (CountedMove){0, address, unit, move_floats(image->machine, move)}, times);
    }
}

CoreCounts core_counts(Arena *arena, const Core *core) {
    const Image *image = core->program->image;
    CoreCounts counts = {.cycles = core->cycles,
                         .stall_cycles = core->stall_cycles + core->blocked_cycles -
                                         (MAX(core->stall_end, core->cycles) - core->cycles),
                         .instructions = NEW_ARRAY(arena, InstructionCounts, image->instruction_count),
                         .bus_moves = NEW_ARRAY(arena, uint64_t, image->machine->bus_count),
                         .unit_operations = NEW_ARRAY(arena, uint64_t, image->machine->unit_count)};
    count_runs(core, &counts);
    for (uint32_t address = 0; address < image->instruction_count; address++) {
        counts.instructions[address].stall_cycles = core->stalls[address];
        count_unguarded(image, address, &counts);
    }
    for (guint i = 0; i < core->program->counted->len; i++) {
        CountedMove move = g_array_index(core->program->counted, CountedMove, i);
        count_moves(&counts, move, count_of(core, move.counter));
    }
    return counts;
}
