/* rules.c: the machine's rules within one instruction. What a bus cannot reach or carry has no encoding at all. */
#include "sim/program.h"

static int socket_of(const Machine *machine, Terminal terminal) {
    return terminal.kind == TERMINAL_PORT       ? machine->units[terminal.owner].ports[terminal.index].socket
           : terminal.kind == TERMINAL_REGISTER ? terminal.socket
                                                : NONE;
}

static bool same_place(Terminal a, Terminal b) {
    return a.kind == b.kind && a.owner == b.owner && a.index == b.index;
}

static const char *written_twice(Arena *arena, const Machine *machine, Terminal written) {
    return arena_printf(arena, "register %d of '%s' is written twice", written.index,
                        machine->files[written.owner].name);
}

static const char *clash(Arena *arena, const Machine *machine, const Move *a, const Move *b) {
    int input = socket_of(machine, a->to), output = socket_of(machine, a->from);
    if (input == socket_of(machine, b->to))
        return arena_printf(arena, "the socket '%s' takes two moves", machine->sockets[input].name);
    if (output != NONE && output == socket_of(machine, b->from) && !same_place(a->from, b->from))
        return arena_printf(arena, "the socket '%s' carries two sources", machine->sockets[output].name);
    return a->to.kind == TERMINAL_REGISTER && same_place(a->to, b->to) ? written_twice(arena, machine, a->to) : NULL;
}

static bool writes(const Instruction *instruction, Terminal place) {
    for (int i = 0; i < instruction->move_count; i++)
        if (same_place(instruction->moves[i].to, place))
            return true;
    return false;
}

const char *broken_rule(Arena *arena, const Machine *machine, const Instruction *instruction) {
    Terminal return_address = {.kind = TERMINAL_REGISTER, .owner = machine->return_address};
    for (int i = 0; i < instruction->move_count; i++) {
        const UnitOperation *triggered = triggered_by(machine, &instruction->moves[i]);
        if (triggered && triggered->operation->code == OPCODE_CALL && writes(instruction, return_address))
            return written_twice(arena, machine, return_address);
        for (int j = 0; j < i; j++) {
            const char *rule = clash(arena, machine, &instruction->moves[i], &instruction->moves[j]);
            if (rule)
                return rule;
        }
    }
    return NULL;
}
