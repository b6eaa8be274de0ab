/* apply.c: makes changes to a copy of a machine. Parts are struck out or appended, so the indices in one change are not
 * upset by another. */
#include "explore/change.h"

#include "explore/parts.h"

typedef struct {
    Arena *arena;
    const Catalogue *catalogue;
    Machine *machine;
} Edit;

static BusSet bus_bit(int bus) {
    return (BusSet)1 << bus;
}

/* ---- Connections ---- */

static void prune(Machine *machine, const GArray *cuts, int first, int count) {
    for (int i = first; i < first + count; i++) {
        const Cut *cut = &g_array_index(cuts, Cut, i);
        if (cut->socket == CUT_GUARDS)
            machine->buses[cut->bus].guard_count = 0;
        else if (cut->socket == CUT_IMMEDIATE)
            machine->buses[cut->bus].immediate_bits = 0;
        else
            machine->sockets[cut->socket].buses &= ~bus_bit(cut->bus);
    }
}

static void loosen(Machine *machine, int first, int count) {
    for (int socket = 0; socket < machine->socket_count; socket++) {
        BusSet *buses = &machine->sockets[socket].buses;
        for (int i = 0, added = 0; i < machine->bus_count && added < count; i++) {
            const BusSet bus = bus_bit((first + socket + i) % machine->bus_count);
            added += !(*buses & bus);
            *buses |= bus;
        }
    }
}

static void inherit_sources(Bus *to, const Bus *from) {
    if (from->immediate_bits > to->immediate_bits)
        to->immediate_bits = MIN(from->immediate_bits, to->bits);
    if (from->guard_count > to->guard_count) {
        to->guards = from->guards;
        to->guard_count = from->guard_count;
    }
}

/* Each bus also gets the best short immediate and guards of any. */
static void refill(Machine *machine) {
    loosen(machine, 0, machine->bus_count);
    for (Bus *to = machine->buses; to < machine->buses + machine->bus_count; to++)
        for (const Bus *from = machine->buses; from < machine->buses + machine->bus_count; from++)
            inherit_sources(to, from);
}

static void drop_bus(const Edit *edit, int bus, int heir) {
    Machine *machine = edit->machine;
    for (int i = 0; i < machine->socket_count && edit->catalogue->may_rewire; i++)
        machine->sockets[i].buses |= (machine->sockets[i].buses >> bus & 1) << heir;
    if (edit->catalogue->may_rewire)
        inherit_sources(&machine->buses[heir], &machine->buses[bus]);
    machine_strike_bus(machine, bus);
}

static void set_immediates(Machine *machine, int only, int bits) {
    for (int i = 0; i < machine->bus_count; i++)
        if (only == NONE ? machine->buses[i].immediate_bits > 0 : i == only)
            machine->buses[i].immediate_bits = MIN(bits, machine->buses[i].bits);
}

static void set_templates(Machine *machine, int last, int count) {
    for (Template *entry = machine->templates; entry < machine->templates + machine->template_count; entry++) {
        entry->buses = 0;
        for (int i = 0; i < count; i++)
            entry->buses |= bus_bit((last + machine->bus_count - i) % machine->bus_count);
    }
}

/* ---- Units ---- */

static bool is_in(const Edit *edit, const UnitOperation *use, OperationSet set) {
    return use->operation && sets_meet(set_of(edit->catalogue, use->operation), set);
}

static void drop_operations(const Edit *edit, int only, OperationSet set) {
    for (int index = 0; index < edit->machine->unit_count; index++) {
        FunctionUnit *unit = &edit->machine->units[index];
        for (int i = 0; i < unit->operation_count && (only == NONE || only == index); i++)
            if (is_in(edit, &unit->operations[i], set))
                unit->operations[i].operation = NULL;
    }
}

/* An operation that is not pipelined takes a number of steps, and only a large change makes a difference. */
static void retime_operation(UnitOperation *use, int cycles) {
    const int step = use->interval == 1 ? cycles : cycles * MAX(use->interval / (cycles > 0 ? 2 : 3), 1);
    for (int i = 0; i < use->operation->outputs; i++)
        use->latencies[i] = CLAMP(use->latencies[i] + step, 1, MAX_LATENCY);
    if (use->interval > 1)
        use->interval = CLAMP(use->interval + step, 1, MAX_LATENCY - 1);
}

static void retime(const Edit *edit, const Change *change) {
    Machine *machine = edit->machine;
    for (FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (int i = 0; i < unit->operation_count; i++)
            if (is_in(edit, &unit->operations[i], change->operations))
                retime_operation(&unit->operations[i], change->value);
    machine->delay_slots = CLAMP(machine->delay_slots + change->part, 0, MAX_DELAY_SLOTS);
    for (RegisterFile *file = machine->files; file < machine->files + machine->file_count; file++)
        if (file->kind == FILE_GENERAL && file->bits == 1)
            file->guard_latency = CLAMP(file->guard_latency + change->other, 1, MAX_GUARD_LATENCY);
}

static int new_unit(const Edit *edit) {
    return add_unit(edit->arena, edit->machine, "new", machine_all_buses(edit->machine));
}

/* As long as it takes on another unit, if there is one. */
static UnitOperation timing_on(const Edit *edit, const Operation *operation) {
    const Machine *machine = edit->machine;
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++)
        for (const UnitOperation *use = unit->operations; use < unit->operations + unit->operation_count; use++)
            if (use->operation && use->operation->code == operation->code &&
                g_str_equal(use->operation->name, operation->name))
                return *use;
    return usual_timing(edit->catalogue, operation);
}

static void add_operations(const Edit *edit, int unit, OperationSet set) {
    EACH_IN(Operation, operation, set_members(edit->arena, edit->catalogue, set))
        add_operation(edit->arena, edit->machine, unit, timing_on(edit, operation));
}

static void move_operations(const Edit *edit, int from, int to, OperationSet set) {
    Machine *machine = edit->machine;
    for (int i = 0; i < machine->units[from].operation_count; i++) {
        const UnitOperation use = machine->units[from].operations[i];
        if (!is_in(edit, &use, set))
            continue;
        if (use.operation->flags & (OP_LOADS | OP_STORES))
            machine->units[to].memory = machine->units[from].memory;
        add_operation(edit->arena, machine, to, use);
    }
    drop_operations(edit, from, set);
}

/* Ports of the same name, such as "in2", are taken to have the same part to play. */
static void merge_units(const Edit *edit, int from, int to) {
    Machine *machine = edit->machine;
    const FunctionUnit *lost = &machine->units[from], *kept = &machine->units[to];
    move_operations(edit, from, to, set_of_unit(edit->catalogue, lost));
    for (const Port *port = lost->ports; port < lost->ports + lost->port_count; port++)
        for (const Port *heir = kept->ports; heir < kept->ports + kept->port_count; heir++)
            if (g_str_equal(port->name, heir->name))
                machine->sockets[heir->socket].buses |= machine->sockets[port->socket].buses;
}

/* ---- Register files ---- */

static void set_registers(const Edit *edit, int index, int size) {
    const RegisterFile model = edit->machine->files[index];
    for (int i = 0; i < edit->machine->file_count; i++) {
        const RegisterFile *file = &edit->machine->files[i];
        if (file->kind == model.kind && file->bits == model.bits && file->size == model.size)
            resize_file(edit->arena, edit->machine, i, size);
    }
}

static void add_file_port(const Edit *edit, RegisterFile *file, bool for_writing) {
    const int socket = add_socket(edit->arena, edit->machine, for_writing, machine_all_buses(edit->machine));
    if (for_writing)
        file->writes[file->write_count++] = socket;
    else
        file->reads[file->read_count++] = socket;
}

/* Each bus that would lose the file goes to the port that has fewest. */
static void inherit_buses(const Edit *edit, int file, bool for_writing, BusSet buses) {
    Socket *sockets = edit->machine->sockets;
    const RegisterFile *heir = &edit->machine->files[file];
    const int *ports = for_writing ? heir->writes : heir->reads;
    for (buses &= ~file_buses(edit->machine, file, for_writing); buses && edit->catalogue->may_rewire;
         buses &= buses - 1) {
        int best = NONE;
        for (int i = 0; i < (for_writing ? heir->write_count : heir->read_count); i++)
            if (best == NONE ||
                __builtin_popcountll(sockets[ports[i]].buses) < __builtin_popcountll(sockets[best].buses))
                best = ports[i];
        if (best != NONE)
            sockets[best].buses |= buses & -buses;
    }
}

static void drop_file_port(const Edit *edit, int index, bool for_writing, int port) {
    RegisterFile *file = &edit->machine->files[index];
    int *ports = for_writing ? file->writes : file->reads,
        *count = for_writing ? &file->write_count : &file->read_count;
    const BusSet buses = edit->machine->sockets[ports[port]].buses;
    memmove(ports + port, ports + port + 1, sizeof(int) * (size_t)(--*count - port));
    inherit_buses(edit, index, for_writing, buses);
}

static void drop_file(const Edit *edit, int index, bool folds) {
    Machine *machine = edit->machine;
    strike_file(machine, index, folds);
    for (int for_writing = 0; for_writing < 2 && holds_words(&machine->files[index]); for_writing++)
        inherit_buses(edit, hub_file(machine), for_writing, file_buses(machine, index, for_writing));
}

/* ---- The whole ---- */

static void apply(const Edit *edit, const GArray *cuts, const Change *change) {
    Machine *machine = edit->machine;
    switch (change->kind) {
    case CHANGE_PRUNE:
        prune(machine, cuts, change->other, change->value);
        break;
    case CHANGE_CONNECT:
        machine->sockets[change->part].buses |= bus_bit(change->other);
        break;
    case CHANGE_LOOSEN:
        loosen(machine, change->other, change->value);
        break;
    case CHANGE_DROP_OPERATIONS:
        drop_operations(edit, change->part, change->operations);
        break;
    case CHANGE_RETIME:
        retime(edit, change);
        break;
    case CHANGE_ADD_OPERATIONS:
        add_operations(edit, change->part == NONE ? new_unit(edit) : change->part, change->operations);
        break;
    case CHANGE_SPLIT_UNIT:
        move_operations(edit, change->part, new_unit(edit), change->operations);
        break;
    case CHANGE_MERGE_UNITS:
        merge_units(edit, change->part, change->other);
        break;
    case CHANGE_COPY_UNIT:
        add_unit_like(edit->arena, machine, machine, change->part, machine_all_buses(machine));
        break;
    case CHANGE_REGISTERS:
        set_registers(edit, change->part, change->value);
        break;
    case CHANGE_ADD_PORT:
        add_file_port(edit, &machine->files[change->part], change->value);
        break;
    case CHANGE_DROP_PORT:
        drop_file_port(edit, change->part, change->value, change->other);
        break;
    case CHANGE_COPY_FILE:
        add_file_like(edit->arena, machine, change->part);
        break;
    case CHANGE_DROP_FILE:
        drop_file(edit, change->part, change->value);
        break;
    case CHANGE_IMMEDIATE:
        set_immediates(machine, change->part, change->value);
        break;
    case CHANGE_TEMPLATE:
        set_templates(machine, change->part, change->value);
        break;
    case CHANGE_ADD_BUS:
        add_bus_like(edit->arena, machine, change->part);
        break;
    case CHANGE_DROP_BUS:
        drop_bus(edit, change->part, change->other);
        break;
    case CHANGE_INSTRUCTIONS:
        machine->instructions = (uint32_t)change->value;
        break;
    }
}

static void keep_a_right_shift(const Edit *edit) {
    const Machine *machine = edit->machine;
    if (set_of_machine(edit->catalogue, machine).codes & (CODE(SHR) | CODE(SHRU) | CODE(SHR1) | CODE(SHRU1)))
        return;
    for (int unit = 0; unit < machine->unit_count; unit++) {
        if (machine_unit_operation(&machine->units[unit], OPCODE_ADD)) {
            add_operations(edit, unit, (OperationSet){CODE(SHR1) | CODE(SHRU1), 0});
            return;
        }
    }
}

/* A template that has lost its buses would need bits of its own in every instruction. */
static void reseat_templates(Machine *machine, const Machine *before, const Renumbering *numbers) {
    for (int i = 0; i < before->template_count && machine->bus_count; i++)
        if (numbers->templates[i] != NONE && before->templates[i].buses &&
            !machine->templates[numbers->templates[i]].buses)
            machine->templates[numbers->templates[i]].buses = bus_bit(machine->bus_count - 1);
}

Machine *changes_apply(Arena *arena, const Catalogue *catalogue, const Machine *machine, const GArray *cuts,
                       const Change *changes, int count) {
    const Edit edit = {arena, catalogue, machine_copy(arena, machine)};
    for (ChangeKind kind = 0; kind <= CHANGE_INSTRUCTIONS; kind++)
        for (int i = 0; i < count; i++)
            if (changes[i].kind == kind)
                apply(&edit, cuts, &changes[i]);
    const Renumbering numbers = machine_sweep(arena, edit.machine);
    for (int i = 0; i < count; i++)
        if (changes[i].refills)
            refill(edit.machine);
    reseat_templates(edit.machine, machine, &numbers);
    if (!catalogue->only_prunes) {
        keep_a_right_shift(&edit);
        tidy_machine(arena, catalogue, edit.machine);
    }
    return edit.machine;
}
