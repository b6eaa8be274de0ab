/* guards.c: buses may each have their own guards. The compiler keeps to those that the buses of jumps share. */
#include "machine/guards.h"

enum { REGISTERS_TO_SELECT = 4 };

static BusSet buses_guarded_by(const Machine *machine, BusGuard wanted) {
    BusSet buses = 0;
    for (int i = 0; i < machine->bus_count; i++)
        for (int j = 0; j < machine->buses[i].guard_count; j++) {
            BusGuard guard = machine->buses[i].guards[j];
            if (guard.file == wanted.file && guard.index == wanted.index && guard.inverted == wanted.inverted)
                buses |= (BusSet)1 << i;
        }
    return buses;
}

static BusSet trigger_buses(const Machine *machine, const FunctionUnit *unit) {
    return machine->sockets[unit->ports[unit->trigger].socket].buses;
}

static BusSet buses_of(const Machine *machine, const int *sockets, int count) {
    BusSet buses = 0;
    for (int i = 0; i < count; i++)
        buses |= machine->sockets[sockets[i]].buses;
    return buses;
}

static GuardSet guards_in(const Machine *machine, int file) {
    BusSet to_jump = trigger_buses(machine, &machine->units[machine->control]);
    GuardSet guards = {.file = file, .buses = {UINT64_MAX, UINT64_MAX}};
    for (int i = 0; i < machine->files[file].size && machine->files[file].kind == FILE_GENERAL; i++) {
        BusSet plain = guards.buses[0] & buses_guarded_by(machine, (BusGuard){file, i, false});
        BusSet inverse = guards.buses[1] & buses_guarded_by(machine, (BusGuard){file, i, true});
        if (!(plain & to_jump) || !(inverse & to_jump))
            continue;
        guards.buses[0] = plain;
        guards.buses[1] = inverse;
        guards.usable[i] = true;
        guards.count++;
    }
    return guards;
}

static bool holds_words(const RegisterFile *file) {
    return file->kind == FILE_GENERAL && file->bits >= 32;
}

GuardSet machine_guards(const Machine *machine) {
    GuardSet best = {0};
    BusSet from_registers = 0;
    for (int file = 0, most = 0; file < machine->file_count; file++) {
        const RegisterFile *registers = &machine->files[file];
        GuardSet guards = guards_in(machine, file);
        int merit = guards.count && registers->write_count ? guards.count + !holds_words(registers) * MAX_REGISTERS : 0;
        if (merit > most) {
            best = guards;
            most = merit;
        }
        from_registers |= holds_words(registers) ? buses_of(machine, registers->reads, registers->read_count) : 0;
    }
    for (int bus = 0; bus < machine->bus_count; bus++)
        best.word_buses |= (BusSet)(machine->buses[bus].bits >= 32) << bus;
    best.word_buses &= best.buses[0] & best.buses[1] & from_registers;
    return best;
}

bool guards_hold_back(const Machine *machine, const GuardSet *guards, const Operation *operation, int memory) {
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->operation_count; i++)
            if (unit->operations[i].operation == operation &&
                (!(operation->flags & (OP_LOADS | OP_STORES)) || unit->memory == memory) &&
                !(trigger_buses(machine, unit) & guards->word_buses))
                return false;
    return true;
}

bool guards_select(const Machine *machine, const GuardSet *guards) {
    for (const RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++)
        if (holds_words(file) && file->size >= REGISTERS_TO_SELECT &&
            (buses_of(machine, file->reads, file->read_count) & buses_of(machine, file->writes, file->write_count) &
             guards->word_buses))
            return true;
    return false;
}
