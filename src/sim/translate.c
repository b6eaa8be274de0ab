/* translate.c: plays a run of instructions on names of values, by the timing in machine.h, and notes what is computed.
 */
#include "sim/program.h"
#include "sim/rig.h"

enum { MAX_RUN_INSTRUCTIONS = 64, MAX_RUN_MICROS = 256, WORD_BITS = 32 };

typedef struct Known {
    Cell cell;
    int bits; /* the others are 0 */
    bool is_constant;
} Known;

typedef struct {
    Cell cell;
    bool inverted;
} Condition;

typedef enum { FLIGHT_RESULT, FLIGHT_BUSY, FLIGHT_JUMP, FLIGHT_CALL } FlightKind;

/* Something under way. These bytes identify it between runs, so there is no padding. */
typedef struct {
    uint8_t kind;
    uint8_t cycles; /* it arrives at the end of the last of them */
    bool is_guarded, inverted;
    uint32_t place; /* the holder of a result, or the busy unit */
} FlightKey;

typedef struct {
    FlightKey key;
    Known value;
    Cell guard;
} Flight;

typedef struct {
    CoreProgram *program;
    const Machine *machine;
    Run *run;
    Draft draft;
    GArray *changed;         /* Cell: the holders whose `known` is set */
    GArray *flights, *jumps; /* Flight */
    int offset;
    const char *broken; /* a rule */
} Translator;

/* A move, once it has read its guard and its source. */
typedef struct {
    const Move *move;
    Condition guard;
    Known value;
} Transport;

static uint32_t address_of(const Translator *t) {
    return t->run->start + (uint32_t)t->offset;
}

static const Holder *holder_at(const Translator *t, Cell cell) {
    return &g_array_index(t->program->holders, Holder, cell);
}

static Cell cell_of(const Translator *t, Terminal terminal) {
    const Cell *first = terminal.kind == TERMINAL_PORT ? t->program->first_port : t->program->first_register;
    return first[terminal.owner] + (Cell)terminal.index;
}

/* ---- Values ---- */

static Micro *add_micro(Translator *t, GArray *list, MicroKind kind, Condition guard) {
    Micro micro = {
        .kind = kind, .reads[MICRO_GUARD] = guard.cell, .inverted = guard.inverted, .run = t->run, .offset = t->offset};
    g_array_append_val(list, micro);
    return &g_array_index(list, Micro, list->len - 1);
}

static Known add_output(Translator *t, Micro *micro, int output, int bits) {
    return (Known){micro->writes[output] = TEMPORARY | t->draft.temporaries++, bits, false};
}

static Known constant(const Translator *t, uint32_t value) {
    return (Known){program_constant(t->program, value), (int)g_bit_storage(value), true};
}

static uint32_t constant_value(const Translator *t, Known known) {
    return g_array_index(t->program->initial, uint32_t, known.cell);
}

static Known cut(Translator *t, Known value, int bits) {
    if (value.bits <= bits)
        return value;
    uint32_t mask = operation_result(OPCODE_SHL, 1, (uint32_t)bits, 0) - 1;
    if (value.is_constant)
        return constant(t, constant_value(t, value) & mask);
    Micro *micro = add_micro(t, t->draft.body, MICRO_PURE, (Condition){0});
    micro->operation = &base_operations[OPCODE_AND];
    micro->reads[0] = value.cell;
    micro->reads[1] = constant(t, mask).cell;
    return add_output(t, micro, 0, bits);
}

static Known held_in(const Translator *t, Cell cell) {
    Known known = t->program->known[cell];
    return known.bits ? known : (Known){cell, holder_at(t, cell)->bits, false};
}

static void launch(GArray *list, FlightKind kind, int cycles, uint32_t place, Known value, Condition guard) {
    Flight flight = {{kind, (uint8_t)cycles, guard.cell != ALWAYS, guard.inverted, place}, value, guard.cell};
    g_array_append_val(list, flight);
}

static void put(Translator *t, Cell cell, Known value, Condition guard) {
    const Holder *holder = holder_at(t, cell);
    value = cut(t, value, holder->bits);
    if (guard.cell != ALWAYS) {
        Known old = held_in(t, cell);
        Micro *micro = add_micro(t, t->draft.body, MICRO_SELECT, guard);
        micro->reads[0] = value.cell;
        micro->reads[1] = old.cell;
        value = add_output(t, micro, 0, MAX(value.bits, old.bits));
    }
    if (!t->program->known[cell].bits)
        g_array_append_val(t->changed, cell);
    t->program->known[cell] = value;
    if (holder->guard_view != cell)
        launch(t->flights, FLIGHT_RESULT, holder->guard_latency, holder->guard_view, value, (Condition){0});
}

/* ---- One instruction ---- */

static bool is_in_flight(const Translator *t, FlightKind kind, uint32_t place, int cycles) {
    for (guint i = 0; i < t->flights->len; i++) {
        FlightKey key = g_array_index(t->flights, Flight, i).key;
        if (key.kind == kind && key.place == place && (cycles == NONE || key.cycles == cycles))
            return true;
    }
    return false;
}

static Transport start_move(Translator *t, const Move *move) {
    const Bus *bus = &t->machine->buses[move->bus];
    Transport transport = {.move = move};
    if (move->guard != NONE) {
        const BusGuard *guard = &bus->guards[move->guard];
        Cell tested = t->program->first_register[guard->file] + (Cell)guard->index;
        transport.guard = (Condition){held_in(t, holder_at(t, tested)->guard_view).cell, guard->inverted};
    }
    Known source =
        move->from.kind == TERMINAL_IMMEDIATE ? constant(t, move->from.value) : held_in(t, cell_of(t, move->from));
    transport.value = cut(t, source, MIN(bus->bits, holder_at(t, cell_of(t, move->to))->bits));
    if (move->to.kind == TERMINAL_PORT && is_in_flight(t, FLIGHT_BUSY, (uint32_t)move->to.owner, NONE))
        t->broken = arena_printf(t->program->arena, "the unit '%s' is written while it is busy",
                                 t->machine->units[move->to.owner].name);
    return transport;
}

static Cell count_move(const Translator *t, uint32_t address, int unit, int floats) {
    CountedMove counted = {program_counter(t->program), address, unit, floats};
    g_array_append_val(t->program->counted, counted);
    return counted.counter;
}

/* Counts a guarded move that has no effect to count it by. */
static void count_apart(Translator *t, const Transport *transport, int unit) {
    int floats = move_floats(t->machine, transport->move);
    if (transport->guard.cell != ALWAYS && (unit != NONE || floats))
        add_micro(t, t->draft.body, MICRO_COUNT, transport->guard)->counter =
            count_move(t, address_of(t), unit, floats);
}

/* A trigger port is not kept, since nothing reads it but the operation that the move starts. */
static Known input_of(const Translator *t, const Transport *transport, int input) {
    int unit = transport->move->to.owner, port = triggered_by(t->machine, transport->move)->inputs[input];
    return port == t->machine->units[unit].trigger ? transport->value
                                                   : held_in(t, t->program->first_port[unit] + (Cell)port);
}

static MicroKind kind_of(const Operation *operation) {
    return operation->code == OPCODE_CUSTOM ? MICRO_CUSTOM
           : operation_bytes(operation)     ? MICRO_ACCESS
           : operation->flags & OP_EFFECT   ? MICRO_PORT
                                            : MICRO_PURE;
}

static bool is_constant(const Translator *t, Known value, uint32_t wanted) {
    return value.is_constant && constant_value(t, value) == wanted;
}

/* A micro of the operation that a move triggers, or of a part of it. One that has effects also counts the move. */
static Micro *add_operation(Translator *t, const Transport *transport, const Operation *operation, const Known *inputs,
                            Known *results) {
    const Move *move = transport->move;
    MicroKind kind = kind_of(operation);
    Micro *micro = add_micro(t, t->draft.body, kind, kind == MICRO_PURE ? (Condition){0} : transport->guard);
    micro->operation = operation;
    micro->unit = move->to.owner;
    micro->note = move->note;
    if (micro->reads[MICRO_GUARD] != ALWAYS)
        micro->counter = count_move(t, address_of(t), micro->unit, move_floats(t->machine, move));
    for (int i = 0; i < operation->inputs; i++)
        micro->reads[i] = inputs[i].cell;
    for (int i = 0; i < operation->outputs; i++)
        results[i] = add_output(t, micro, i, kind == MICRO_PURE && operation->flags & OP_TESTS ? 1 : WORD_BITS);
    micro->low_is_meant = kind == MICRO_ACCESS && (is_constant(t, inputs[0], HEAP_START_ADDRESS) ||
                                                   is_constant(t, inputs[0], STACK_POINTER_ADDRESS));
    return micro;
}

static Known add_choice(Translator *t, const Transport *transport, const Known *inputs) {
    Known test = inputs[0];
    if (test.bits > 1)
        add_operation(t, transport, &base_operations[OPCODE_NE], (Known[]){test, constant(t, 0)}, &test);
    Micro *micro = add_micro(t, t->draft.body, MICRO_SELECT, (Condition){test.cell, false});
    micro->reads[0] = inputs[1].cell;
    micro->reads[1] = inputs[2].cell;
    return add_output(t, micro, 0, MAX(inputs[1].bits, inputs[2].bits));
}

/* A definition with no state runs as its base operations would, and as fast. */
static void add_definition(Translator *t, const Transport *transport, const Operation *operation, const Known *inputs,
                           Known *results) {
    const Definition *definition = operation->definition;
    g_autofree Known *values = g_new0(Known, definition->node_count);
    for (int i = 0; i < definition->node_count; i++) {
        const DefinedNode *node = &definition->nodes[i];
        Known arguments[] = {values[node->arguments[0]], values[node->arguments[1]], values[node->arguments[2]]};
        if (node->kind == DEFINED_OPERATE)
            add_operation(t, transport, &base_operations[node->value], arguments, &values[i]);
        else if (node->kind == DEFINED_SELECT)
            values[i] = add_choice(t, transport, arguments);
        else
            values[i] = node->kind == DEFINED_INPUT ? inputs[node->value] : constant(t, node->value);
    }
    for (int i = 0; i < operation->outputs; i++)
        results[i] = values[definition->outputs[i]];
}

static void operate(Translator *t, const Transport *transport, Known *results) {
    const Move *move = transport->move;
    const Operation *operation = triggered_by(t->machine, move)->operation;
    const Definition *definition = operation->definition;
    bool expands = definition && definition->node_count && !definition->state_count;
    Known inputs[MAX_OPERATION_INPUTS] = {0};
    for (int i = 0; i < operation->inputs; i++)
        inputs[i] = input_of(t, transport, i);
    if (expands ? !operation_bytes(operation) : kind_of(operation) == MICRO_PURE)
        count_apart(t, transport, move->to.owner);
    if (expands)
        add_definition(t, transport, operation, inputs, results);
    else
        add_operation(t, transport, operation, inputs, results)->low_is_meant |= move->note.is_slot;
}

static void transfer(Translator *t, const Transport *transport, bool is_call) {
    int cycles = t->machine->delay_slots + 1;
    count_apart(t, transport, NONE);
    launch(t->jumps, is_call ? FLIGHT_CALL : FLIGHT_JUMP, cycles, 0, input_of(t, transport, 0), transport->guard);
    if (is_call)
        put(t, t->program->first_register[t->machine->return_address], constant(t, address_of(t) + (uint32_t)cycles),
            transport->guard);
}

static void trigger(Translator *t, const Transport *transport) {
    const UnitOperation *triggered = triggered_by(t->machine, transport->move);
    int unit = transport->move->to.owner;
    if (triggered->interval > 1)
        launch(t->flights, FLIGHT_BUSY, triggered->interval, (uint32_t)unit, (Known){0}, (Condition){0});
    if (triggered->operation->flags & OP_CONTROL) {
        transfer(t, transport, triggered->operation->code == OPCODE_CALL);
        return;
    }
    Known results[MAX_OPERATION_OUTPUTS] = {0};
    operate(t, transport, results);
    for (int i = 0; i < triggered->operation->outputs; i++) {
        const FunctionUnit *owner = &t->machine->units[unit];
        Cell port = t->program->first_port[unit] + (Cell)triggered->outputs[i];
        if (is_in_flight(t, FLIGHT_RESULT, port, triggered->latencies[i]))
            t->broken = arena_printf(t->program->arena, "two results reach the port '%s' of '%s' together",
                                     owner->ports[triggered->outputs[i]].name, owner->name);
        launch(t->flights, FLIGHT_RESULT, triggered->latencies[i], port, cut(t, results[i], holder_at(t, port)->bits),
               transport->guard);
    }
}

/* What may wait goes first, and a send before a receive, so that two cores can swap items. A cache miss comes after
 * any wait, as in hardware. The host sees all stores. */
typedef enum { TURN_SEND, TURN_RECEIVE, TURN_NETWORK, TURN_OTHERS, TURN_STORE, TURN_HOST, NO_TURN } Turn;

static bool calls_host(const Translator *t, const Transport *store, const Definition *definition) {
    DefinedNode address = {.kind = DEFINED_INPUT};
    if (definition)
        address = definition->nodes[definition->nodes[definition->access].arguments[0]];
    return address.kind == DEFINED_INPUT ? is_constant(t, input_of(t, store, (int)address.value), HOST_CALL_ADDRESS)
                                         : address.kind == DEFINED_CONSTANT && address.value == HOST_CALL_ADDRESS;
}

static Turn turn_of(const Translator *t, const Transport *transport) {
    const UnitOperation *triggered = triggered_by(t->machine, transport->move);
    if (!triggered)
        return NO_TURN;
    if (triggered->operation->flags & OP_STORES)
        return calls_host(t, transport, triggered->operation->definition) ? TURN_HOST : TURN_STORE;
    Opcode code = triggered->operation->code;
    if (opcode_uses_network(code))
        return TURN_NETWORK;
    return code == OPCODE_SEND ? TURN_SEND : code == OPCODE_RECEIVE ? TURN_RECEIVE : TURN_OTHERS;
}

static int by_destination(const void *a, const void *b) {
    return ((const Transport *)a)->move->to.owner - ((const Transport *)b)->move->to.owner;
}

static void play(Translator *t, const Instruction *instruction) {
    Transport transports[MAX_BUSES];
    int count = instruction->move_count;
    for (int i = 0; i < count; i++)
        transports[i] = start_move(t, &instruction->moves[i]);
    for (int i = 0; i < count; i++) {
        if (instruction->moves[i].operation != NONE)
            continue;
        put(t, cell_of(t, instruction->moves[i].to), transports[i].value, transports[i].guard);
        count_apart(t, &transports[i], NONE);
    }
    if (instruction->template != NONE) {
        Cell first = t->program->first_register[t->machine->templates[instruction->template].file];
        put(t, first + (Cell)instruction->immediate_register, constant(t, instruction->immediate), (Condition){0});
    }
    /* Within a turn, a cache sees accesses in the order of their units, as it does in hardware. */
    if (machine_has_cache(t->machine))
        qsort(transports, (size_t)count, sizeof *transports, by_destination);
    for (Turn turn = 0; turn < NO_TURN; turn++)
        for (int i = 0; i < count; i++)
            if (turn_of(t, &transports[i]) == turn)
                trigger(t, &transports[i]);
}

static Condition condition_of(const Flight *flight) {
    return (Condition){flight->guard, flight->key.inverted};
}

static void end_cycle(Translator *t) {
    guint kept = 0;
    for (guint i = 0; i < t->flights->len; i++) {
        Flight flight = g_array_index(t->flights, Flight, i);
        if (--flight.key.cycles)
            g_array_index(t->flights, Flight, kept++) = flight;
        else if (flight.key.kind == FLIGHT_RESULT)
            put(t, flight.key.place, flight.value, condition_of(&flight));
    }
    g_array_set_size(t->flights, kept);
    for (guint i = 0; i < t->jumps->len; i++)
        g_array_index(t->jumps, Flight, i).key.cycles--;
}

static Micro *add_failure(Translator *t, GArray *list, Condition guard, SimState state, const char *cause) {
    Micro *micro = add_micro(t, list, MICRO_FAIL, guard);
    micro->failure = (SimOutcome){.state = state, .cause = cause};
    return micro;
}

static const char *rule_cause(const Translator *t, uint32_t address, const char *rule) {
    return arena_printf(t->program->arena, "instruction %u breaks a rule of the machine: %s", address, rule);
}

/* Returns false if the run fails here. */
static bool translate_instruction(Translator *t) {
    const Image *image = t->program->image;
    Move moves[MAX_BUSES];
    Instruction instruction = {.moves = moves};
    guint before = t->draft.body->len;
    if (address_of(t) >= image->instruction_count) {
        add_failure(t, t->draft.body, (Condition){0}, SIM_FAULT, "the program ran off the end of its code");
        return false;
    }
    t->broken = image_decode(image, address_of(t), &instruction)
                    ? broken_rule(t->program->arena, t->machine, &instruction)
                    : "its bits mean nothing";
    if (!t->broken && instruction.is_stop) {
        add_failure(t, t->draft.body, (Condition){0}, SIM_FAULT, NULL);
        return false;
    }
    if (!t->broken)
        play(t, &instruction);
    if (t->broken) {
        g_array_set_size(t->draft.body, before);
        add_failure(t, t->draft.body, (Condition){0}, SIM_BROKEN_RULE, rule_cause(t, address_of(t), t->broken));
        return false;
    }
    end_cycle(t);
    return true;
}

/* ---- The ends of a run. Flight number i has its value in slot 2i, and its guard in the next ---- */

static Cell slot_of(const Translator *t, guint flight, bool is_guard) {
    return program_pooled(t->program, t->program->slots, 2 * flight + is_guard);
}

static void take_over_flights(Translator *t) {
    gsize size;
    const FlightKey *keys = g_bytes_get_data(t->run->in_flight, &size);
    for (guint i = 0; i < size / sizeof *keys; i++) {
        FlightKey key = keys[i];
        Known value = {slot_of(t, i, false), key.kind == FLIGHT_RESULT ? holder_at(t, key.place)->bits : WORD_BITS,
                       false};
        launch(key.kind >= FLIGHT_JUMP ? t->jumps : t->flights, key.kind, key.cycles, key.place, value,
               (Condition){key.is_guarded ? slot_of(t, i, true) : ALWAYS, key.inverted});
    }
}

static void add_copy(Translator *t, Cell to, Cell from) {
    CellCopy copy = {to, from};
    if (to != from)
        g_array_append_val(t->draft.copies, copy);
}

/* Fills `keys` with all that is in flight, the jumps last. */
static void hand_over(Translator *t, GArray *keys) {
    for (guint i = 0; i < t->changed->len; i++) {
        Cell cell = g_array_index(t->changed, Cell, i);
        add_copy(t, cell, held_in(t, cell).cell);
    }
    for (guint i = 0; i < t->flights->len + t->jumps->len; i++) {
        const Flight *flight = i < t->flights->len ? &g_array_index(t->flights, Flight, i)
                                                   : &g_array_index(t->jumps, Flight, i - t->flights->len);
        g_array_append_val(keys, flight->key);
        if (flight->key.kind != FLIGHT_BUSY)
            add_copy(t, slot_of(t, i, false), flight->value.cell);
        if (flight->key.is_guarded)
            add_copy(t, slot_of(t, i, true), flight->guard);
    }
}

/* The jumps in its delay slots must not be taken, so they are no longer in flight. */
static void add_taken_exit(Translator *t, const Flight *jump, const GArray *keys) {
    uint32_t from = address_of(t) - (uint32_t)t->machine->delay_slots;
    for (guint i = 0; i < t->jumps->len; i++) {
        const Flight *other = &g_array_index(t->jumps, Flight, i);
        const char *cause = rule_cause(t, from + other->key.cycles, "it jumps in the delay slots of a taken jump");
        add_failure(t, t->draft.exits, condition_of(other), SIM_BROKEN_RULE, cause)->counter =
            program_counter(t->program);
    }
    bool is_call = jump->key.kind == FLIGHT_CALL;
    Micro *exit = add_micro(t, t->draft.exits, jump->value.is_constant && !is_call ? MICRO_EXIT : MICRO_COMPUTED_EXIT,
                            (Condition){0});
    exit->operation = &base_operations[is_call ? OPCODE_CALL : OPCODE_JUMP];
    exit->reads[0] = jump->value.cell;
    exit->target = jump->value.is_constant ? constant_value(t, jump->value) : 0;
    exit->in_flight = program_intern(t->program, keys->data, t->flights->len * sizeof(FlightKey));
    exit->note.line = program_line_of(t->program, from, exit->operation);
    exit->counter = t->run->exit_counters[1] =
        jump->key.is_guarded ? count_move(t, from, t->machine->control, 0) : program_counter(t->program);
}

static bool jump_arrives(const Translator *t) {
    return t->jumps->len && g_array_index(t->jumps, Flight, 0).key.cycles == 0;
}

static void add_exits(Translator *t) {
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(FlightKey));
    bool jumps = jump_arrives(t);
    Flight jump = {0};
    if (jumps) {
        jump = g_array_index(t->jumps, Flight, 0);
        g_array_remove_index(t->jumps, 0);
    }
    hand_over(t, keys);
    if (!jumps || jump.key.is_guarded) {
        Micro *exit = add_micro(t, t->draft.exits, MICRO_EXIT, (Condition){jump.guard, jumps && !jump.key.inverted});
        exit->target = address_of(t) + 1;
        exit->in_flight = program_intern(t->program, keys->data, keys->len * sizeof(FlightKey));
        exit->counter = t->run->exit_counters[0] = program_counter(t->program);
    }
    if (jumps)
        add_taken_exit(t, &jump, keys);
}

void translate_run(CoreProgram *program, Run *run) {
    g_autoptr(GArray) body = g_array_new(false, false, sizeof(Micro));
    g_autoptr(GArray) exits = g_array_new(false, false, sizeof(Micro));
    g_autoptr(GArray) copies = g_array_new(false, false, sizeof(CellCopy));
    g_autoptr(GArray) changed = g_array_new(false, false, sizeof(Cell));
    g_autoptr(GArray) flights = g_array_new(false, false, sizeof(Flight));
    g_autoptr(GArray) jumps = g_array_new(false, false, sizeof(Flight));
    Translator t = {program, program->machine, run, {body, exits, copies, 0}, changed, flights, jumps, 0, NULL};
    if (!program->known)
        program->known = NEW_ARRAY(program->arena, Known, program->holders->len);
    take_over_flights(&t);
    for (; translate_instruction(&t); t.offset++) {
        if (jump_arrives(&t) || t.offset + 1 == MAX_RUN_INSTRUCTIONS || body->len >= MAX_RUN_MICROS) {
            add_exits(&t);
            break;
        }
    }
    for (guint i = 0; i < changed->len; i++)
        program->known[g_array_index(changed, Cell, i)] = (Known){0};
    run->length = (uint32_t)t.offset + 1;
    draft_settle(program, &t.draft);
    run->actions = actions_new(program, body);
}
