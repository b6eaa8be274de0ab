/* machine.c: what a machine can do. */
#include "machine/machine.h"

const char *const file_kind_names[3] = {
    [FILE_GENERAL] = "general", [FILE_IMMEDIATE] = "immediate", [FILE_RETURN_ADDRESS] = "return_address"};

const UnitOperation *machine_unit_operation(const FunctionUnit *unit, Opcode code) {
    for (int i = 0; i < unit->operation_count; i++)
        if (unit->operations[i].operation->code == code)
            return &unit->operations[i];
    return NULL;
}

int machine_latency(const Machine *machine, Opcode code) {
    int least = 0;
    for (int i = 0; i < machine->unit_count; i++) {
        const UnitOperation *use = machine_unit_operation(&machine->units[i], code);
        if (!use)
            continue;
        int latency = use->operation->outputs ? use->latencies[0] : 1;
        least = least ? MIN(least, latency) : latency;
    }
    return least;
}

bool machine_memory_has(const Machine *machine, int memory, Opcode code) {
    for (int i = 0; i < machine->unit_count; i++)
        if (machine->units[i].memory == memory && machine_unit_operation(&machine->units[i], code))
            return true;
    return false;
}

static bool template_gives(const Machine *machine, const Template *template, uint32_t value) {
    const RegisterFile *file = &machine->files[template->file];
    if (!immediate_fits(value, template->bits, file->is_signed) || !immediate_fits(value, file->bits, false))
        return false;
    for (int i = 0; i < file->read_count; i++)
        if (machine->sockets[file->reads[i]].buses & ~machine->isolated_buses)
            return true;
    return false;
}

bool machine_has_long_immediate(const Machine *machine, uint32_t value) {
    for (int i = 0; i < machine->template_count; i++)
        if (template_gives(machine, &machine->templates[i], value))
            return true;
    return false;
}

bool machine_has_immediate(const Machine *machine, uint32_t value) {
    for (int i = 0; i < machine->bus_count; i++) {
        const Bus *bus = &machine->buses[i];
        if (!(machine->isolated_buses >> i & 1) && immediate_fits(value, bus->immediate_bits, bus->immediate_signed))
            return true;
    }
    return machine_has_long_immediate(machine, value);
}

const FunctionUnit *network_unit(const Machine *machine) {
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (Opcode code = OPCODE_GET0; code <= OPCODE_PUT1; code++)
            if (machine_unit_operation(unit, code))
                return unit;
    return NULL;
}

bool machine_has_cache(const Machine *machine) {
    for (int i = 0; i < machine->memory_count; i++)
        if (machine->memories[i].cache.lines)
            return true;
    return false;
}

const Machine *machine_with_memory(Arena *arena, const Machine *machine, uint64_t bytes) {
    Machine *resized = CLONE(arena, Machine, machine);
    resized->memories = arena_copy(arena, machine->memories, sizeof(Memory) * (size_t)machine->memory_count);
    resized->memories->bytes = bytes;
    return resized;
}
