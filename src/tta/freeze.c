/* freeze.c: starts from a copy of the machine with everything struck out, and puts back what each move uses. */
#include "tta/freeze.h"

#include "machine/edit.h"
#include "tta/encoding.h"

typedef struct {
    const Machine *whole;
    Machine *kept;
    int **registers;               /* by file and old index: the new index plus 1, or 0 while it is unused */
    int (*immediate_bits)[2];      /* by bus: enough for its values if they are extended by zeros, and by the sign */
    bool (*file_ports)[MAX_FILES]; /* by socket and file */
} Freezer;

static void strike_everything(Machine *machine) {
    for (int i = 0; i < machine->bus_count; i++) {
        machine_strike_bus(machine, i);
        for (int guard = 0; guard < machine->buses[i].guard_count; guard++)
            machine->buses[i].guards[guard].file = NONE;
    }
    for (int i = 0; i < machine->unit_count; i++)
        machine_strike_unit(machine, i);
    for (int i = 0; i < machine->file_count; i++)
        machine->files[i].size = i == machine->return_address;
    for (int i = 0; i < machine->template_count; i++)
        machine->templates[i] = (Template){machine->templates[i].name, NONE, 1, machine->templates[i].buses};
}

/* Registers are numbered again in the order of their first use. */
static int keep_register(Freezer *freezer, int file, int index) {
    if (file == freezer->whole->return_address)
        return index;
    int *number = &freezer->registers[file][index];
    if (!*number)
        *number = ++freezer->kept->files[file].size;
    return *number - 1;
}

static int bits_to_hold(uint32_t value, bool is_signed, int least) {
    while (!immediate_fits(value, least, is_signed))
        least++;
    return least;
}

static void keep_terminal(Freezer *freezer, int bus, Terminal *terminal) {
    if (terminal->kind == TERMINAL_IMMEDIATE) {
        int *bits = freezer->immediate_bits[bus];
        for (int is_signed = 0; is_signed < 2; is_signed++)
            bits[is_signed] = bits_to_hold(terminal->value, is_signed, bits[is_signed]);
        return;
    }
    freezer->kept->sockets[terminal->socket].buses |= (BusSet)1 << bus;
    if (terminal->kind == TERMINAL_REGISTER) {
        freezer->file_ports[terminal->socket][terminal->owner] = true;
        terminal->index = keep_register(freezer, terminal->owner, terminal->index);
    }
}

static void keep_move(Freezer *freezer, Move *move) {
    keep_terminal(freezer, move->bus, &move->from);
    keep_terminal(freezer, move->bus, &move->to);
    if (move->operation != NONE)
        freezer->kept->units[move->to.owner].operations[move->operation] =
            freezer->whole->units[move->to.owner].operations[move->operation];
    if (move->guard != NONE) {
        BusGuard guard = freezer->whole->buses[move->bus].guards[move->guard];
        guard.index = keep_register(freezer, guard.file, guard.index);
        freezer->kept->buses[move->bus].guards[move->guard] = guard;
    }
}

static void keep_instruction(Freezer *freezer, Instruction *instruction) {
    for (int i = 0; i < instruction->move_count; i++)
        keep_move(freezer, &instruction->moves[i]);
    if (instruction->template == NONE)
        return;
    Template *template = &freezer->kept->templates[instruction->template];
    template->file = freezer->whole->templates[instruction->template].file;
    template->bits =
        bits_to_hold(instruction->immediate, freezer->whole->files[template->file].is_signed, template->bits);
    instruction->immediate_register = keep_register(freezer, template->file, instruction->immediate_register);
}

/* A socket that others use stays, so the sweep would not see that this file has no need of it. */
static void keep_file_ports(const Freezer *freezer, int file, int *sockets, int *count) {
    int kept = 0;
    for (int i = 0; i < *count; i++)
        if (freezer->file_ports[sockets[i]][file])
            sockets[kept++] = sockets[i];
    *count = kept;
}

static Renumbering sweep(Arena *arena, Freezer *freezer) {
    Machine *machine = freezer->kept;
    for (int i = 0; i < machine->bus_count; i++) {
        const int *bits = freezer->immediate_bits[i];
        machine->buses[i].immediate_signed = bits[true] < bits[false];
        machine->buses[i].immediate_bits = MIN(bits[true], bits[false]);
    }
    for (int i = 0; i < machine->file_count; i++) {
        keep_file_ports(freezer, i, machine->files[i].reads, &machine->files[i].read_count);
        keep_file_ports(freezer, i, machine->files[i].writes, &machine->files[i].write_count);
    }
    return machine_sweep(arena, machine);
}

/* Returns false if it has gone. */
static bool renumber_terminal(const Renumbering *map, Terminal *terminal) {
    if (terminal->kind == TERMINAL_IMMEDIATE)
        return true;
    if (terminal->kind == TERMINAL_PORT)
        terminal->index = map->ports[terminal->owner][terminal->index];
    terminal->owner = (terminal->kind == TERMINAL_PORT ? map->units : map->files)[terminal->owner];
    terminal->socket = map->sockets[terminal->socket];
    return terminal->owner != NONE && terminal->index != NONE;
}

/* Nothing reads what has gone, so a move to there goes too. */
static void renumber_instruction(const Renumbering *map, Instruction *instruction) {
    int count = 0;
    for (int i = 0; i < instruction->move_count; i++) {
        Move move = instruction->moves[i];
        if (move.operation != NONE)
            move.operation = map->operations[move.to.owner][move.operation];
        if (move.guard != NONE)
            move.guard = map->guards[move.bus][move.guard];
        move.bus = map->buses[move.bus];
        renumber_terminal(map, &move.from);
        if (renumber_terminal(map, &move.to))
            instruction->moves[count++] = move;
    }
    instruction->move_count = count;
    if (instruction->template != NONE)
        instruction->template = map->templates[instruction->template];
}

static Freezer freezer_new(Arena *arena, const Machine *machine) {
    Freezer freezer = {.whole = machine, .kept = machine_copy(arena, machine)};
    freezer.registers = NEW_ARRAY(arena, int *, machine->file_count);
    for (int i = 0; i < machine->file_count; i++)
        freezer.registers[i] = NEW_ARRAY(arena, int, machine->files[i].size);
    freezer.immediate_bits = arena_alloc(arena, sizeof *freezer.immediate_bits * (size_t)machine->bus_count);
    freezer.file_ports = arena_alloc(arena, sizeof *freezer.file_ports * (size_t)machine->socket_count);
    strike_everything(freezer.kept);
    return freezer;
}

const Image *image_freeze(Arena *arena, const Image *image) {
    Freezer freezer = freezer_new(arena, image->machine);
    Instruction *instructions = NEW_ARRAY(arena, Instruction, image->instruction_count);
    for (uint32_t i = 0; i < image->instruction_count; i++) {
        instructions[i].moves = NEW_ARRAY(arena, Move, image->machine->bus_count);
        image_decode(image, i, &instructions[i]);
        keep_instruction(&freezer, &instructions[i]);
    }
    const Renumbering map = sweep(arena, &freezer);
    for (uint32_t i = 0; i < image->instruction_count; i++)
        renumber_instruction(&map, &instructions[i]);
    Image *frozen = CLONE(arena, Image, image);
    frozen->machine = freezer.kept;
    frozen->is_frozen = true;
    image_set_instructions(arena, frozen, instructions);
    return frozen;
}
