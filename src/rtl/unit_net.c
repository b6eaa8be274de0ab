/* unit_net.c: builds the net of each operation, base or defined, and leaves out the logic that constants make idle. */
#include "rtl/unit_net.h"

#include "machine/own.h"

#include <string.h>

_Static_assert(OPCODE_CUSTOM <= 64, "Net.mix has a bit for each base operation");

/* ---- Parts ---- */

static int fixed_width(PartKind kind) {
    int width = 0;
    for (int i = 0; i < MAX_PART_OUTPUTS; i++)
        width += part_types[kind].outputs[i].bits;
    return width;
}

static GBytes *describe(const NetNode *node, const Wires *inputs) {
    int head[] = {node->kind, node->detail, node->width};
    GByteArray *bytes = g_byte_array_append(g_byte_array_sized_new(512), (guint8 *)head, sizeof head);
    for (int i = 0; i < node->input_count; i++)
        g_byte_array_append(bytes, (const guint8 *)&inputs[i], offsetof(Wires, at) + inputs[i].width * sizeof(Wire));
    return g_byte_array_free_to_bytes(bytes);
}

Wires net_part(Net *net, PartKind kind, int detail, int width, const Wires *inputs, int input_count) {
    NetNode node = {kind, detail, width ? width : fixed_width(kind), .input_count = input_count};
    GBytes *key = describe(&node, inputs);
    int index = GPOINTER_TO_INT(g_hash_table_lookup(net->known, key)) - 1;
    if (index < 0) {
        index = (int)net->nodes->len;
        node.inputs = input_count ? arena_copy(net->arena, inputs, sizeof(Wires) * (size_t)input_count) : NULL;
        g_ptr_array_add(net->nodes, CLONE(net->arena, NetNode, &node));
    }
    g_hash_table_insert(net->known, key, GINT_TO_POINTER(index + 1));
    return wires_of(index, node.width);
}

static NetNode *newest(const Net *net) {
    return net_node(net, (int)net->nodes->len - 1);
}

Wires net_output(const Net *net, Wires value, const char *name) {
    const PartPort *port = part_types[net_node(net, value.at[0].source)->kind].outputs;
    int low = 0;
    for (; strcmp(port->name, name) != 0; port++)
        low += port->bits;
    return wires_slice(value, low, port->bits);
}

Wires net_add(Net *net, Wires a, Wires b, Wires carry) {
    int width = a.width, low = 0;
    Wires below = a;
    for (; wire_is_zero(carry.at[0]) && low < width && (wire_is_zero(a.at[low]) || wire_is_zero(b.at[low])); low++)
        below.at[low] = wire_is_zero(a.at[low]) ? b.at[low] : a.at[low];
    if (low == width)
        return below;
    int bits = MIN(width, MAX(wires_significant(&a), wires_significant(&b)) + 1);
    Wires sum = NET_PART(net, PART_ADD, 0, bits, wires_slice(a, 0, bits), wires_slice(b, 0, bits), carry);
    return wires_slice(sum, 0, width);
}

/* Gives the bits of `result` that are WIRE_ANY from a part, whose other bits are left to whatever shares it. */
static Wires with_part(Net *net, PartKind kind, Wires result, Wires *inputs, int input_count) {
    int width = 0;
    for (int i = 0; i < result.width; i++) {
        if (result.at[i].source == WIRE_ANY)
            width = i + 1;
        else
            inputs[0].at[i] = inputs[1].at[i] = (Wire){.source = WIRE_ANY};
    }
    if (width == 0)
        return result;
    inputs[0].width = inputs[1].width = width;
    Wires value = net_part(net, kind, 0, width, inputs, input_count);
    for (int i = 0; i < width; i++)
        if (result.at[i].source == WIRE_ANY)
            result.at[i] = value.at[i];
    return result;
}

static Wire logic_with_constant(LogicKind kind, Wire wire, bool constant) {
    if (kind == LOGIC_XOR)
        return constant ? wire_not(wire) : wire;
    return constant == (kind == LOGIC_AND) ? wire : wire_constant(constant);
}

Wires net_logic(Net *net, LogicKind kind, Wires a, Wires b) {
    Wires result = wires_any(a.width);
    for (int i = 0; i < a.width; i++) {
        if (a.at[i].source < 0)
            result.at[i] = logic_with_constant(kind, b.at[i], a.at[i].inverted);
        else if (b.at[i].source < 0)
            result.at[i] = logic_with_constant(kind, a.at[i], b.at[i].inverted);
    }
    return with_part(net, PART_LOGIC, result,
                     (Wires[]){a, b, wires_flag(kind & LOGIC_AND), wires_flag(kind & LOGIC_XOR)}, 4);
}

Wires net_select(Net *net, Wires first, Wires a, Wires b) {
    if (first.at[0].source < 0)
        return first.at[0].inverted ? a : b;
    Wires result = wires_any(a.width);
    for (int i = 0; i < a.width; i++) {
        if (wire_equal(a.at[i], b.at[i]))
            result.at[i] = a.at[i];
        else if (a.at[i].source < 0 && b.at[i].source < 0)
            result.at[i] = a.at[i].inverted ? first.at[0] : wire_not(first.at[0]);
    }
    return with_part(net, PART_SELECT, result, (Wires[]){a, b, first, wires_not(first)}, 4);
}

Wires net_equal(Net *net, Wires a, Wires b) {
    int width = MAX(1, MAX(wires_significant(&a), wires_significant(&b)));
    if (width == 1)
        return wires_not(net_logic(net, LOGIC_XOR, wires_bit(a, 0), wires_bit(b, 0)));
    return NET_PART(net, PART_EQUAL, 0, 1, wires_slice(a, 0, width), wires_slice(b, 0, width));
}

Wires net_negate(Net *net, Wires value, Wires negates) {
    uint32_t constant;
    if (negates.at[0].source < 0 && wires_are_constant(&value, &constant))
        return wires_constant(negates.at[0].inverted ? -constant : constant, 32);
    return NET_PART(net, PART_NEGATE, 0, 0, value, negates);
}

/* Of 18 by 18 signed bits, as a multiplier block takes them. */
static Wires block_product(Net *net, Wires a, Wires b) {
    if (wires_significant(&a) == 0 || wires_significant(&b) == 0)
        return wires_constant(0, 36);
    return NET_PART(net, PART_MULTIPLY, 0, 36, a, b);
}

static bool fits_a_block(Wires word, bool is_signed) {
    for (int i = 18; i < 32; i++)
        if (!wire_equal(word.at[i], word.at[17]))
            return false;
    return is_signed || wire_is_zero(word.at[31]);
}

/* What is left above the lowest 17 bits. How it is extended cannot be seen in the low word of a product. */
static Wires high_factor(Wires word, bool is_signed, int width) {
    Wires extension = width <= 32 ? wires_any(3) : wires_repeat(is_signed ? word.at[31] : wire_constant(false), 3);
    return wires_join(extension, wires_slice(word, 17, 15));
}

Wires net_product(Net *net, Wires a, Wires b, bool is_signed, int width) {
    a = wires_word(a), b = wires_word(b);
    if (fits_a_block(a, is_signed || width <= 32) && fits_a_block(b, is_signed || width <= 32))
        return wires_signed(block_product(net, wires_slice(a, 0, 18), wires_slice(b, 0, 18)), MIN(width, 36), width);
    Wires a_low = wires_slice(wires_slice(a, 0, 17), 0, 18), a_high = high_factor(a, is_signed, width);
    Wires b_low = wires_slice(wires_slice(b, 0, 17), 0, 18), b_high = high_factor(b, is_signed, width);
    Wires low = wires_slice(block_product(net, a_low, b_low), 0, 34);
    int upper = width - 17, bits = MIN(upper, 34);
    Wires left = wires_slice(block_product(net, a_high, b_low), 0, bits);
    Wires right = wires_slice(block_product(net, a_low, b_high), 0, bits);
    Wires middle = wires_signed(net_add(net, left, right, wires_flag(false)), bits, upper);
    Wires outer = width > 34 ? wires_join(block_product(net, a_high, b_high), low) : low;
    return wires_join(net_add(net, wires_slice(outer, 17, upper), middle, wires_flag(false)), wires_slice(low, 0, 17));
}

Wires net_divide_step(Net *net, Wires partial, Wires divisor, Wires carried) {
    net->has_steps = true;
    return NET_PART(net, PART_DIVIDE_STEP, divisor.width, divisor.width + carried.width + 1,
                    wires_slice(partial, 0, divisor.width + 1), divisor, carried);
}

int net_previous_step(const Net *net, const NetNode *node) {
    for (int i = 0; node->kind == PART_DIVIDE_STEP && i < node->source_count; i++)
        if (net_node(net, node->sources[i])->kind == PART_DIVIDE_STEP)
            return node->sources[i];
    return NONE;
}

/* ---- Operations ---- */

static Wires source(Net *net, PartKind kind, int detail, int width) {
    return wires_word(net_part(net, kind, detail, width, NULL, 0));
}

static void give(Net *net, int output, Wires value) {
    int port = net->use->outputs[output];
    NET_PART(net, PART_LATE_RESULT, port, 0, wires_slice(value, 0, net->unit->ports[port].bits));
    newest(net)->due = net->use->latencies[output];
}

static Wires defined_value(Net *net, const DefinedNode *node, const Wires *values, const Wires *inputs) {
    Wires a = values[node->arguments[0]], b = values[node->arguments[1]], c = values[node->arguments[2]];
    switch (node->kind) {
    case DEFINED_INPUT:
        return inputs[node->value];
    case DEFINED_STATE:
        return source(net, PART_STATE, (int)node->value, 32);
    case DEFINED_CONSTANT:
        return wires_constant(node->value, 32);
    case DEFINED_OPERATE:
        return net_operation(net, (Opcode)node->value, a, b, c);
    default:
        return net_select(net, net_equal(net, a, wires_constant(0, 32)), c, b);
    }
}

static void build_defined(Net *net, const Operation *operation, const Wires *inputs) {
    const Definition *definition = operation->definition;
    Wires *values = g_new0(Wires, definition->node_count + 1);
    for (int i = 0; i < definition->node_count; i++)
        values[i] = defined_value(net, &definition->nodes[i], values, inputs);
    for (int i = 0; i < operation->outputs; i++)
        give(net, i, values[definition->outputs[i]]);
    for (int i = 0; i < definition->state_count; i++) {
        const DefinedState *state = &definition->state[i];
        const DefinedNode *next = &definition->nodes[state->next];
        if (next->kind != DEFINED_STATE || (int)next->value != state->word)
            NET_PART(net, PART_UPDATE, state->word, 0, values[state->next], wires_flag(true));
    }
    net->has_state = definition->state_count > 0;
    g_free(values);
}

/* `inputs` follow the start signal. */
static void build_own(Net *net, const Operation *operation, const Wires *inputs) {
    Wires value = net_part(net, PART_OWN, (int)(net->use - net->unit->operations), 32 * operation->outputs, inputs - 1,
                           operation->inputs + 1);
    newest(net)->cycles = own_operation(operation)->latency - 1;
    for (int i = 0; i < operation->outputs; i++)
        give(net, i, wires_slice(value, 32 * i, 32));
}

static void build(Net *net) {
    const Operation *operation = net->use->operation;
    Wires start_and_inputs[MAX_PART_INPUTS] = {wires_flag(true)}, *inputs = start_and_inputs + 1;
    for (int i = 0; i < operation->inputs; i++)
        inputs[i] = source(net, PART_PORT, net->use->inputs[i], net->unit->ports[net->use->inputs[i]].bits);
    if (own_operation(operation)) {
        build_own(net, operation, inputs);
    } else if (operation->definition) {
        build_defined(net, operation, inputs);
    } else {
        Wires value = net_operation(net, operation->code, inputs[0], inputs[1], inputs[2]);
        if (operation->outputs)
            give(net, 0, value);
    }
}

/* ---- Trimming ---- */

static void find_sources(Net *net, NetNode *node, int *needed_bits) {
    int sources[MAX_PART_INPUTS * MAX_WIRES], count = 0;
    for (int i = 0; i < node->input_count; i++) {
        const Wires *input = &node->inputs[i];
        for (const Wire *wire = input->at; wire < input->at + input->width; wire++) {
            if (wire->source < 0)
                continue;
            needed_bits[wire->source] = MAX(needed_bits[wire->source], wire->bit + 1);
            int at = 0;
            while (at < count && sources[at] != wire->source)
                at++;
            if (at == count)
                net_node(net, sources[count++] = wire->source)->readers++;
        }
    }
    node->sources = arena_copy(net->arena, sources, sizeof(int) * (size_t)count);
    node->source_count = count;
}

static int time_of(const Net *net, const NetNode *node) {
    if (node->kind == PART_OWN)
        return (int)(10 * MIN(own_operation(net->use->operation)->nanoseconds, 1000));
    if (node->kind == PART_MEMORY)
        return MEMORY_TIME;
    return part_time(node->kind, node->input_count ? node->inputs[0].width : 0);
}

static void trim(Net *net) {
    g_autofree int *needed_bits = g_new0(int, net->nodes->len);
    for (int i = (int)net->nodes->len - 1; i >= 0; i--) {
        NetNode *node = net_node(net, i);
        if (!needed_bits[i] && (part_is_logic(node->kind) || part_is_source(node->kind))) {
            net->nodes->pdata[i] = NULL;
            continue;
        }
        if (part_stretches(node->kind) && node->kind != PART_EQUAL)
            node->width = node->inputs[0].width = node->inputs[1].width = needed_bits[i];
        node->cycles += node->kind == PART_MEMORY;
        node->time = time_of(net, node);
        find_sources(net, node, needed_bits);
    }
}

static uint64_t mix_of(const Operation *operation) {
    const Definition *definition = operation->definition;
    uint64_t mix = definition ? 0 : (uint64_t)1 << operation->code;
    for (int i = 0; definition && i < definition->node_count; i++)
        if (definition->nodes[i].kind == DEFINED_OPERATE)
            mix |= (uint64_t)1 << definition->nodes[i].value;
    return mix;
}

Net *nets_new(Arena *arena, const FunctionUnit *unit) {
    uint64_t mix = 0;
    for (int i = 0; i < unit->operation_count; i++)
        mix |= mix_of(unit->operations[i].operation);
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    Net *nets = NEW_ARRAY(arena, Net, unit->operation_count);
    for (int i = 0; i < unit->operation_count; i++) {
        nets[i] = (Net){arena, unit, &unit->operations[i], arena_list(arena), known, .mix = mix};
        build(&nets[i]);
        trim(&nets[i]);
        nets[i].known = NULL;
        g_hash_table_remove_all(known);
    }
    return nets;
}
