/* cost_units.c: counts the logic of operations, and of the units in which they share it. */
#include "rtl/cost_terms.h"

#include "machine/own.h"

/* The operations of a unit that have the same `logic` share it. */
typedef struct {
    CostTerm logic, delay;
    int products;
} Circuit;

static Circuit circuit_of(Opcode code) {
    switch (code) {
    case OPCODE_AND:
    case OPCODE_IOR:
    case OPCODE_XOR:
        return (Circuit){TERM_LOGIC, TERM_LOGIC_DELAY, 0};
    case OPCODE_ADD:
    case OPCODE_SUB:
    case OPCODE_NEG:
    case OPCODE_ABS:
    case OPCODE_SHL1ADD:
    case OPCODE_SHL2ADD:
        return (Circuit){TERM_ADDER, TERM_CARRY_DELAY, 0};
    case OPCODE_EQ:
    case OPCODE_NE:
        return (Circuit){TERM_EQUALITY, TERM_CARRY_DELAY, 0};
    case OPCODE_GT:
    case OPCODE_GTU:
        return (Circuit){TERM_COMPARATOR, TERM_CARRY_DELAY, 0};
    case OPCODE_MIN:
    case OPCODE_MAX:
    case OPCODE_MINU:
    case OPCODE_MAXU:
        return (Circuit){TERM_CHOOSER, TERM_SHIFT_DELAY, 0};
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
    case OPCODE_ROTL:
    case OPCODE_ROTR:
        return (Circuit){TERM_SHIFTER, TERM_SHIFT_DELAY, 0};
    case OPCODE_MUL:
    case OPCODE_MAC:
        return (Circuit){TERM_LOW_PRODUCT, TERM_PRODUCT_DELAY, 3};
    case OPCODE_MULHI:
    case OPCODE_MULHIU:
        return (Circuit){TERM_HIGH_PRODUCT, TERM_PRODUCT_DELAY, 4};
    case OPCODE_DIV:
    case OPCODE_DIVU:
    case OPCODE_MOD:
    case OPCODE_MODU:
        return (Circuit){TERM_DIVIDER, TERM_QUOTIENT_DELAY, 0};
    case OPCODE_ADDF:
    case OPCODE_SUBF:
        return (Circuit){TERM_FLOAT_ADDER, TERM_FLOAT_DELAY, 0};
    case OPCODE_MULF:
        return (Circuit){TERM_FLOAT_MULTIPLIER, TERM_FLOAT_DELAY, 4};
    case OPCODE_DIVF:
        return (Circuit){TERM_FLOAT_DIVIDER, TERM_QUOTIENT_DELAY, 0};
    case OPCODE_SQRTF:
        return (Circuit){TERM_FLOAT_ROOT, TERM_QUOTIENT_DELAY, 0};
    case OPCODE_EQF:
    case OPCODE_GTF:
    case OPCODE_GEF:
        return (Circuit){TERM_FLOAT_TEST, TERM_SHIFT_DELAY, 0};
    case OPCODE_CIF:
    case OPCODE_CIFU:
        return (Circuit){TERM_TO_FLOAT, TERM_FLOAT_DELAY, 0};
    case OPCODE_CFI:
    case OPCODE_CFIU:
        return (Circuit){TERM_FROM_FLOAT, TERM_FLOAT_DELAY, 0};
    case OPCODE_LD32:
        return (Circuit){TERM_WORD_ACCESS, TERM_MEMORY_DELAY, 0};
    case OPCODE_ST32:
        return (Circuit){TERM_WORD_ACCESS, NO_TERM, 0};
    case OPCODE_LD8:
    case OPCODE_LDU8:
    case OPCODE_LD16:
    case OPCODE_LDU16:
        return (Circuit){TERM_PART_ACCESS, TERM_MEMORY_DELAY, 0};
    case OPCODE_ST8:
    case OPCODE_ST16:
        return (Circuit){TERM_PART_ACCESS, TERM_LOGIC_DELAY, 0};
    case OPCODE_STDOUT:
    case OPCODE_RECEIVE:
    case OPCODE_SEND:
        return (Circuit){TERM_STREAM, NO_TERM, 0};
    default:
        return (Circuit){0};
    }
}

static bool is_constant(const Definition *definition, const DefinedNode *node, int argument) {
    return definition->nodes[node->arguments[argument]].kind == DEFINED_CONSTANT;
}

static int argument_count(const DefinedNode *node) {
    return node->kind == DEFINED_SELECT ? 3 : node->kind == DEFINED_OPERATE ? base_operations[node->value].inputs : 0;
}

/* Shifts and masks by constants are only wires. */
static Circuit node_circuit(const Definition *definition, const DefinedNode *node) {
    if (node->kind == DEFINED_SELECT)
        return (Circuit){TERM_LOGIC, TERM_LOGIC_DELAY, 0};
    if (node->kind != DEFINED_OPERATE)
        return (Circuit){0};
    const Circuit circuit = circuit_of((Opcode)node->value);
    const bool wires =
        circuit.logic == TERM_SHIFTER
            ? is_constant(definition, node, 1)
            : circuit.logic == TERM_LOGIC && (is_constant(definition, node, 0) || is_constant(definition, node, 1));
    return wires ? (Circuit){0} : circuit;
}

static void tally_definition(Tally *tally, const Definition *definition) {
    g_autofree Tally *paths = g_new0(Tally, definition->node_count + 1);
    Tally *longest = &paths[definition->node_count];
    for (int i = 0; i < definition->node_count; i++) {
        const DefinedNode *node = &definition->nodes[i];
        for (int argument = 0; argument < argument_count(node); argument++) {
            if (tally_total(&paths[node->arguments[argument]], NANOSECONDS) > tally_total(&paths[i], NANOSECONDS))
                paths[i] = paths[node->arguments[argument]];
        }
        const Circuit circuit = node_circuit(definition, node);
        paths[i].of[circuit.delay]++;
        tally->of[circuit.logic]++;
        tally->of[TERM_PARTIAL_PRODUCTS] += circuit.products;
        if (tally_total(&paths[i], NANOSECONDS) > tally_total(longest, NANOSECONDS))
            *longest = paths[i];
    }
    tally_add(tally, longest, 1);
    tally->of[TERM_REGISTER_BITS] += 32 * definition->state_count;
}

void tally_operation(Tally *tally, const Operation *operation) {
    if (operation->definition) {
        tally_definition(tally, operation->definition);
        return;
    }
    const Circuit circuit = circuit_of(operation->code);
    tally->of[circuit.logic]++;
    tally->of[circuit.delay]++;
    tally->of[TERM_PARTIAL_PRODUCTS] += circuit.products;
}

LogicCost operation_cost(const Operation *operation) {
    const OwnOperation *own = own_operation(operation);
    if (own)
        return (LogicCost){own->luts, own->multipliers, own->nanoseconds * own->latency};
    Tally tally = {0};
    tally_operation(&tally, operation);
    return (LogicCost){tally_total(&tally, LUTS), tally_total(&tally, MULTIPLIERS), tally_total(&tally, NANOSECONDS)};
}

void tally_unit(Tally *tally, const Machine *machine, const FunctionUnit *unit) {
    bool built[TERM_COUNT] = {0};
    int products[2] = {0}, stages = 0;
    for (const UnitOperation *bound = unit->operations; bound < unit->operations + unit->operation_count; bound++) {
        const Operation *operation = bound->operation;
        const Circuit circuit = circuit_of(operation->code);
        if (operation->code == OPCODE_CUSTOM)
            tally_operation(tally, operation);
        if (!built[circuit.logic] || !circuit.logic)
            tally->of[TERM_RESULT_INPUT_BITS] += operation->outputs * (operation->flags & OP_TESTS ? 1 : 32);
        tally->of[circuit.logic] += !built[circuit.logic];
        built[circuit.logic] = true;
        int *most = &products[(operation->flags & OP_FLOAT) != 0];
        *most = MAX(*most, circuit.products);
        if (operation->outputs && bound->interval == 1)
            stages = MAX(stages, bound->latencies[0] - 1);
    }
    tally->of[TERM_PARTIAL_PRODUCTS] += products[0] + products[1];
    tally->of[TERM_STAGE_BITS] += 32 * stages;
    for (int port = 0; port < unit->port_count; port++) {
        tally->of[TERM_PORT_BITS] += unit->ports[port].bits;
        if (port != unit->trigger && machine->sockets[unit->ports[port].socket].is_input)
            tally->of[TERM_OPERAND_BITS] += unit->ports[port].bits;
    }
}
