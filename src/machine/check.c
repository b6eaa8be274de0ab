/* check.c: refuses a machine whose parts could not run C, or would run it wrongly. check_paths.c sees to the wires. */
#include "machine/reader.h"

#include "machine/definition.h"

int operand_bits(const Operation *operation, int operand, int address_bits) {
    if (!operation->definition && operation->flags & (OP_LOADS | OP_STORES | OP_CONTROL) && operand == 0)
        return address_bits;
    if (operation->flags & OP_TESTS && operand == operation->inputs)
        return 1;
    switch (operation->code) {
    case OPCODE_ST8:
    case OPCODE_ST16:
    case OPCODE_LDU8:
    case OPCODE_LDU16:
        return 8 * operation_bytes(operation);
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
    case OPCODE_ROTL:
    case OPCODE_ROTR:
        return operand == 1 ? 5 : 32;
    case OPCODE_SXQW:
    case OPCODE_STDOUT:
        return operand == 0 ? 8 : 32;
    case OPCODE_SXHW:
        return operand == 0 ? 16 : 32;
    default:
        return 32;
    }
}

static void check_port_widths(Document *document, const Machine *machine, const FunctionUnit *unit) {
    uint64_t addresses = unit->memory == NONE ? machine->instructions : machine->memories[unit->memory].bytes;
    for (int i = 0; i < unit->operation_count; i++) {
        const UnitOperation *use = &unit->operations[i];
        const Operation *operation = use->operation;
        for (int operand = 0; operand < operation->inputs + operation->outputs; operand++) {
            const Port *port = &unit->ports[operand < operation->inputs ? use->inputs[operand]
                                                                        : use->outputs[operand - operation->inputs]];
            int bits = operand_bits(operation, operand, (int)g_bit_storage(addresses - 1));
            if (port->bits < bits)
                document_fail(document, document_loc(document, port->name),
                              "the port '%s.%s' has %d bits, but '%s' needs %d there", unit->name, port->name,
                              port->bits, operation->name, bits);
        }
    }
}

static void check_registers(Document *document, const Machine *machine) {
    int registers = 0;
    for (int i = 0; i < machine->file_count; i++) {
        const RegisterFile *file = &machine->files[i];
        Loc loc = document_loc(document, file->name);
        if ((registers += file->size) > MAX_REGISTERS)
            document_fail(document, loc, "there are too many registers: the limit is %d in all files together",
                          MAX_REGISTERS);
        if (file->kind == FILE_RETURN_ADDRESS && file->bits < (int)g_bit_storage(machine->instructions - 1))
            document_fail(document, loc, "'%s' has %d bits, too few for the addresses of %u instructions", file->name,
                          file->bits, machine->instructions);
    }
}

static void check_operations(Document *document, const Machine *machine) {
    static const Opcode needed[] = {OPCODE_ADD, OPCODE_SUB, OPCODE_AND, OPCODE_IOR,  OPCODE_XOR,
                                    OPCODE_EQ,  OPCODE_GT,  OPCODE_GTU, OPCODE_JUMP, OPCODE_CALL};
    GString *missing = arena_string(document->arena);
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!machine_latency(machine, needed[i]))
            g_string_append_printf(missing, ", '%s'", base_operations[needed[i]].name);
    if (!machine_latency(machine, OPCODE_SHR) && !machine_latency(machine, OPCODE_SHRU) &&
        !machine_latency(machine, OPCODE_SHR1) && !machine_latency(machine, OPCODE_SHRU1))
        g_string_append(missing, ", a right shift ('shr', 'shru', 'shr1' or 'shru1')");
    if (missing->len)
        document_fail(document, document_loc(document, machine->units[0].name),
                      "the machine cannot run C, since no unit has %s", missing->str + 2);

    const FunctionUnit *control = &machine->units[machine->control];
    if (control->operation_count != 2 || control->operations[0].interval != 1 || control->operations[1].interval != 1)
        document_fail(document, document_loc(document, control->name),
                      "the unit '%s' must have only 'jump' and 'call', with an interval of 1", control->name);
}

static void check_memory(Document *document, const Machine *machine, int memory) {
    const char *name = machine->memories[memory].name;
    Opcode missing = machine_memory_has(machine, memory, OPCODE_LD32) ? OPCODE_ST32 : OPCODE_LD32;
    if (!machine_memory_has(machine, memory, missing))
        document_fail(document, document_loc(document, name), "no unit has '%s' for the memory '%s'",
                      base_operations[missing].name, name);
}

/* The compiler may give an operation to any unit that has it, so state in two would be split between them. */
static void check_state(Document *document, const Machine *machine) {
    const FunctionUnit *holders[MAX_STATE_WORDS] = {0};
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        for (int i = 0; i < unit->operation_count; i++) {
            const Definition *definition = unit->operations[i].operation->definition;
            for (int j = 0; definition && j < definition->state_count; j++) {
                const DefinedState *state = &definition->state[j];
                if (holders[state->word] && holders[state->word] != unit)
                    document_fail(document, document_loc(document, unit->name),
                                  "the state '%s' can be in only one unit, but operations of '%s' and '%s' use it",
                                  state->name, holders[state->word]->name, unit->name);
                holders[state->word] = unit;
            }
        }
    }
}

/* Likewise, it cannot be told which channel is meant. */
static void check_channel(Document *document, const Machine *machine, Opcode code) {
    const FunctionUnit *first = NULL;
    for (const FunctionUnit *unit = machine->units; unit < machine->units + machine->unit_count; unit++) {
        if (!machine_unit_operation(unit, code))
            continue;
        if (first && first->channel != unit->channel)
            document_fail(document, document_loc(document, unit->name),
                          "'%s' and '%s' have '%s' on different channels, and a program cannot choose between them",
                          first->name, unit->name, base_operations[code].name);
        first = unit;
    }
}

/* With one unit for them all, a core waits for one queue at a time. */
static void check_network(Document *document, const Machine *machine) {
    const FunctionUnit *first = network_unit(machine);
    for (Opcode code = OPCODE_GET0; first && code <= OPCODE_PUT1; code++) {
        const char *name = base_operations[code].name;
        for (const FunctionUnit *unit = first + 1; unit < machine->units + machine->unit_count; unit++)
            if (machine_unit_operation(unit, code))
                document_fail(document, document_loc(document, unit->name),
                              "'%s' has '%s', but only one unit may reach the networks, and '%s' does", unit->name,
                              name, first->name);
        for (int i = 0; i < machine->custom_operation_count; i++)
            if (g_str_equal(machine->custom_operations[i]->name, name))
                document_fail(document, document_loc(document, machine->custom_operations[i]->name),
                              "'%s' reaches a network of the mesh, and cannot be defined anew", name);
    }
}

void check_machine(Document *document, const Machine *machine) {
    check_operations(document, machine);
    check_registers(document, machine);
    for (int i = 0; i < machine->memory_count; i++)
        check_memory(document, machine, i);
    for (int i = 0; i < machine->unit_count; i++)
        check_port_widths(document, machine, &machine->units[i]);
    check_state(document, machine);
    check_network(document, machine);
    check_channel(document, machine, OPCODE_SEND);
    check_channel(document, machine, OPCODE_RECEIVE);
}
