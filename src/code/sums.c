/* sums.c: the values of a block as sums of multiples of unknowns.
 *
 * A block that jumps to itself is read twice. The first reading finds the variables that grow by a constant, or not at
 * all. The second starts each of those from what the way in gave it, plus a multiple of the trip number, so that two
 * pointers into one array can be compared. */
#include "code/sums.h"

#include "machine/definition.h"

#define WHOLE_WORD ((int64_t)1 << 32)

typedef struct {
    Arena *arena;
    GHashTable *values; /* variable -> Sum */
    bool in_loop;
    bool sees_through; /* defined operations */
} Reading;

/* From here, variables stand for the nodes of a definition. */
enum { FIRST_NODE_VARIABLE = 1 << 30 };

static const Bounds any_word = {0, WHOLE_WORD - 1};

bool sum_add(const Sum *a, uint32_t factor, const Sum *b, Sum *result) {
    Sum sum = *a;
    sum.constant += factor * b->constant;
    for (int i = 0; i < b->count; i++) {
        int at = 0;
        while (at < sum.count && sum.addends[at].unknown != b->addends[i].unknown)
            at++;
        if (at == MAX_ADDENDS)
            return false;
        if (at == sum.count)
            sum.addends[sum.count++] = (Addend){b->addends[i].unknown, 0};
        sum.addends[at].factor += factor * b->addends[i].factor;
        if (!sum.addends[at].factor)
            sum.addends[at] = sum.addends[--sum.count];
    }
    *result = sum;
    return true;
}

bool sum_stride(const Sum *sum, uint32_t *stride) {
    *stride = 0;
    for (int i = 0; i < sum->count; i++) {
        if (sum->addends[i].unknown->varies)
            return false;
        *stride += sum->addends[i].factor * sum->addends[i].unknown->stride;
    }
    return true;
}

static const Sum *unknown_sum(Arena *arena, Unknown unknown) {
    return CLONE(arena, Sum, (&(Sum){{{CLONE(arena, Unknown, &unknown), 1}}, 1, 0}));
}

static const Sum *value_of(Reading *reading, Operand operand) {
    if (is_constant(operand))
        return CLONE(reading->arena, Sum, &(Sum){.constant = operand.value});
    const Sum *sum =
        is_variable(operand) ? g_hash_table_lookup(reading->values, GUINT_TO_POINTER(operand.value)) : NULL;
    if (!sum)
        sum =
            unknown_sum(reading->arena, (Unknown){.bounds = any_word, .unit = 1, .holder = operand, .position = NONE});
    if (is_variable(operand))
        g_hash_table_insert(reading->values, GUINT_TO_POINTER(operand.value), (void *)sum);
    return sum;
}

/* As an unsigned word. */
static uint32_t greatest(const Sum *sum) {
    uint64_t most = sum->constant;
    for (int i = 0; i < sum->count && most <= UINT32_MAX; i++) {
        Bounds bounds = sum->addends[i].unknown->bounds;
        most = bounds.low < 0 ? UINT64_MAX : most + (uint64_t)bounds.high * sum->addends[i].factor;
    }
    return (uint32_t)MIN(most, UINT32_MAX);
}

static uint32_t bits_up_to(uint32_t most) {
    return most ? UINT32_MAX >> __builtin_clz(most) : 0;
}

/* The bits that may be set. */
static uint32_t possible_bits(const Sum *sum) {
    if (!sum->count)
        return sum->constant;
    uint32_t lowest = sum->constant;
    for (int i = 0; i < sum->count; i++)
        lowest |= sum->addends[i].factor * sum->addends[i].unknown->unit;
    return bits_up_to(greatest(sum)) & (lowest | -lowest);
}

uint32_t bits_of_result(const Step *step, uint32_t a, uint32_t b) {
    if (step_has(step, OP_TESTS))
        return 1;
    bool by_constant = step->input_count == 2 && is_constant(step->inputs[1]);
    switch (opcode_of(step)) {
    case OPCODE_AND:
        return a & b;
    case OPCODE_IOR:
    case OPCODE_XOR:
        return a | b;
    case OPCODE_ADD:
        return (uint64_t)a + b > UINT32_MAX ? (a | b) | -(a | b) : bits_up_to(a + b) & ((a | b) | -(a | b));
    case OPCODE_SHL:
    case OPCODE_SHR:
    case OPCODE_SHRU:
        return by_constant ? operation_result(opcode_of(step), a, b, 0) : UINT32_MAX;
    case OPCODE_LDU8:
        return UINT8_MAX;
    case OPCODE_LDU16:
        return UINT16_MAX;
    default:
        return UINT32_MAX;
    }
}

static Unknown opaque_result(const Step *step, const Sum *a, const Sum *b) {
    if (step_is(step, OPCODE_LD8) || step_is(step, OPCODE_SXQW))
        return (Unknown){.bounds = {INT8_MIN, INT8_MAX}, .unit = 1};
    uint32_t bits = bits_of_result(step, possible_bits(a), possible_bits(b));
    return (Unknown){.bounds = {0, bits}, .unit = bits ? bits & -bits : 1};
}

static bool linear_result(const Step *step, const Sum *a, const Sum *b, Sum *result) {
    const Sum zero = {0};
    switch (opcode_of(step)) {
    case OPCODE_IOR:
        return !(possible_bits(a) & possible_bits(b)) && sum_add(a, 1, b, result);
    case OPCODE_ADD:
        return sum_add(a, 1, b, result);
    case OPCODE_SUB:
        return sum_add(a, UINT32_MAX, b, result);
    case OPCODE_NEG:
        return sum_add(&zero, UINT32_MAX, a, result);
    case OPCODE_SHL:
        return !b->count && sum_add(&zero, 1U << (b->constant & 31), a, result);
    case OPCODE_SHL1ADD:
        return sum_add(b, 2, a, result);
    case OPCODE_SHL2ADD:
        return sum_add(b, 4, a, result);
    case OPCODE_MUL:
        return b->count ? !a->count && sum_add(&zero, a->constant, b, result) : sum_add(&zero, b->constant, a, result);
    default:
        return false;
    }
}

static bool result_varies(Reading *reading, const Step *step) {
    if (!reading->in_loop)
        return false;
    uint32_t stride = 0;
    for (int i = 0; i < step->input_count; i++)
        if (!sum_stride(value_of(reading, step->inputs[i]), &stride) || stride)
            return true;
    return !is_function(step);
}

static const Sum *read_step(Reading *reading, const Step *step, int position, const Sum **a, const Sum **b);

static Operand node_operand(const Step *step, int index) {
    const DefinedNode *node = &step->operation->definition->nodes[index];
    return node->kind == DEFINED_INPUT      ? step->inputs[node->value]
           : node->kind == DEFINED_CONSTANT ? constant_operand(node->value)
                                            : variable_operand(FIRST_NODE_VARIABLE + index);
}

/* Reads each node as a step of its own. `a` and `b` get the inputs of the access, if there is one. */
static void read_nodes(Reading *reading, const Step *step, int position, const Sum **a, const Sum **b) {
    const Definition *definition = step->operation->definition;
    for (int i = 0; i < definition->node_count; i++) {
        const DefinedNode *node = &definition->nodes[i];
        if (!defined_argument_count(node))
            continue;
        Operand inputs[3];
        Step part = {.kind = node->kind == DEFINED_SELECT ? STEP_SELECT : STEP_OPERATE,
                     .operation = node->kind == DEFINED_OPERATE ? &base_operations[node->value] : NULL,
                     .inputs = inputs,
                     .outputs = &(int){FIRST_NODE_VARIABLE + i},
                     .input_count = defined_argument_count(node),
                     .output_count = 1};
        for (int j = 0; j < part.input_count; j++)
            inputs[j] = node_operand(step, node->arguments[j]);
        const Sum *first = NULL, *second = NULL;
        bool is_access = step_has(&part, OP_LOADS | OP_STORES);
        part.access = is_access ? step->access : part.access;
        read_step(reading, &part, position, is_access ? a : &first, is_access ? b : &second);
    }
}

static void take_outputs(Reading *reading, const Step *step) {
    const Sum *outputs[MAX_OPERATION_OUTPUTS];
    for (int i = 0; i < step->output_count; i++)
        outputs[i] = value_of(reading, node_operand(step, step->operation->definition->outputs[i]));
    for (int i = 0; i < step->output_count; i++)
        g_hash_table_insert(reading->values, GINT_TO_POINTER(step->outputs[i]), (void *)outputs[i]);
}

/* Returns its result, if it adds or scales. */
static const Sum *read_step(Reading *reading, const Step *step, int position, const Sum **a, const Sum **b) {
    *a = value_of(reading, step->input_count > 0 ? step->inputs[0] : constant_operand(0));
    *b = step->input_count > 1 ? value_of(reading, step->inputs[1]) : *a;
    const Definition *definition = step->kind == STEP_OPERATE ? step->operation->definition : NULL;
    if (definition && definition->node_count && !definition->state_count) {
        read_nodes(reading, step, position, a, b);
        if (reading->sees_through) {
            take_outputs(reading, step);
            return NULL;
        }
    }
    Sum sum;
    if (step->kind == STEP_COPY || linear_result(step, *a, *b, &sum)) {
        const Sum *result = step->kind == STEP_COPY ? *a : CLONE(reading->arena, Sum, &sum);
        g_hash_table_insert(reading->values, GINT_TO_POINTER(step->outputs[0]), (void *)result);
        return result;
    }
    bool varies = step->output_count && result_varies(reading, step);
    for (int i = 0; i < step->output_count; i++) {
        Unknown unknown = opaque_result(step, *a, *b);
        unknown.varies = varies;
        unknown.holder = variable_operand(step->outputs[i]);
        unknown.position = position;
        g_hash_table_insert(reading->values, GINT_TO_POINTER(step->outputs[i]),
                            (void *)unknown_sum(reading->arena, unknown));
    }
    return NULL;
}

static void read_steps(Reading *reading, const CodeBlock *block, int count) {
    const Sum *a = NULL, *b = NULL;
    for (int i = 0; i < count; i++)
        read_step(reading, step_at(block, i), i, &a, &b);
}

/* The number of steps up to the last way back to its top, and the number of such ways. */
static int trip_length(const CodeBlock *block, int *ways_back) {
    int length = 0;
    for (int i = 0; i < step_count(block); i++)
        for (int slot = 0; slot < step_at(block, i)->target_count; slot++)
            if (step_at(block, i)->targets[slot] == block) {
                length = i + 1;
                ++*ways_back;
            }
    return length;
}

/* Gives each variable that a trip assigns its value at the top of any trip, in place of that at the first. */
static void start_trip(Reading *reading, const CodeBlock *block, const Sum *trip, int length, bool one_way_back) {
    Arena *arena = reading->arena;
    Reading first = {arena, arena_table(arena, NULL, NULL), false, reading->sees_through};
    GHashTable *before = arena_table(arena, NULL, NULL);
    for (int i = 0; i < length; i++)
        for (int j = 0; j < step_at(block, i)->output_count; j++) {
            int variable = step_at(block, i)->outputs[j];
            g_hash_table_insert(before, GINT_TO_POINTER(variable),
                                (void *)value_of(&first, variable_operand(variable)));
        }
    read_steps(&first, block, length);
    GHashTableIter each;
    g_hash_table_iter_init(&each, before);
    for (void *key = NULL, *old = NULL; g_hash_table_iter_next(&each, &key, &old);) {
        Operand variable = variable_operand(GPOINTER_TO_INT(key));
        Sum growth = {0}, start;
        bool steady = one_way_back && sum_add(value_of(&first, variable), UINT32_MAX, old, &growth) && !growth.count;
        const Sum *value = steady && sum_add(value_of(reading, variable), growth.constant, trip, &start)
                               ? CLONE(arena, Sum, &start)
                               : unknown_sum(arena, (Unknown){any_word, 1, !steady, .stride = growth.constant});
        g_hash_table_insert(reading->values, key, (void *)value);
    }
}

static gboolean is_unlike(void *variable, void *value, void *others) {
    const Sum *sum = value, *other = g_hash_table_lookup(others, variable);
    return !other || sum->count || other->count || sum->constant != other->constant;
}

/* One way in gives all its sums. Several give the constants that they agree on. */
static void read_entries(Reading *reading, const CodeBlock *block, Ways into) {
    bool is_first = true;
    EACH_WAY(way, into) {
        if (way->from == block || (!is_first && !g_hash_table_size(reading->values)))
            continue;
        Reading other = {reading->arena, is_first ? reading->values : arena_table(reading->arena, NULL, NULL), false,
                         reading->sees_through};
        read_steps(&other, way->from, way->position + 1);
        if (!is_first)
            g_hash_table_foreach_remove(reading->values, is_unlike, other.values);
        is_first = false;
    }
}

static BlockSums read_block(Reading *reading, const CodeBlock *block) {
    BlockSums sums = {.results = NEW_ARRAY(reading->arena, const Sum *, step_count(block))};
    for (int i = 0; i < 2; i++)
        sums.inputs[i] = NEW_ARRAY(reading->arena, const Sum *, step_count(block));
    for (int i = 0; i < step_count(block); i++)
        sums.results[i] = read_step(reading, step_at(block, i), i, &sums.inputs[0][i], &sums.inputs[1][i]);
    return sums;
}

BlockSums trip_sums(Arena *arena, const CodeBlock *block) {
    return read_block(&(Reading){arena, arena_table(arena, NULL, NULL), false, false}, block);
}

static BlockSums read_trips(Arena *arena, const CodeBlock *block, Ways into, bool sees_through) {
    Reading reading = {arena, arena_table(arena, NULL, NULL), false, sees_through};
    const Sum *trip = unknown_sum(arena, (Unknown){any_word, 1, .stride = 1});
    int ways_back = 0, length = trip_length(block, &ways_back);
    read_entries(&reading, block, into);
    if (ways_back)
        start_trip(&reading, block, trip, length, ways_back == 1);
    reading.in_loop = ways_back;
    BlockSums sums = read_block(&reading, block);
    sums.trip = trip->addends[0].unknown;
    return sums;
}

BlockSums block_sums(Arena *arena, const CodeBlock *block, Ways into) {
    return read_trips(arena, block, into, false);
}

BlockSums address_sums(Arena *arena, const CodeBlock *block, Ways into) {
    return read_trips(arena, block, into, true);
}
