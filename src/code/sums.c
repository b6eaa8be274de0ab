/* sums.c: the values of a block as sums of multiples of unknowns.
 *
 * A block that jumps to itself is read twice. The first reading finds the variables that grow by a constant, or not at
 * all. The second starts each of those from what the way in gave it, plus a multiple of the trip number, so that two
 * pointers into one array can be compared. */
#include "code/sums.h"

#define WHOLE_WORD ((int64_t)1 << 32)

typedef struct {
    Arena *arena;
    GHashTable *values; /* variable -> Sum */
    bool in_loop;
} Reading;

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
        sum = unknown_sum(reading->arena, (Unknown){.bounds = any_word, .unit = 1});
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

static void read_step(Reading *reading, const Step *step, const Sum **a, const Sum **b) {
    *a = value_of(reading, step->input_count > 0 ? step->inputs[0] : constant_operand(0));
    *b = step->input_count > 1 ? value_of(reading, step->inputs[1]) : *a;
    bool varies = step->output_count && result_varies(reading, step);
    for (int i = 0; i < step->output_count; i++) {
        const Sum *result = *a;
        Sum sum;
        if (linear_result(step, *a, *b, &sum)) {
            result = CLONE(reading->arena, Sum, &sum);
        } else if (step->kind != STEP_COPY) {
            Unknown unknown = opaque_result(step, *a, *b);
            unknown.varies = varies;
            result = unknown_sum(reading->arena, unknown);
        }
        g_hash_table_insert(reading->values, GINT_TO_POINTER(step->outputs[i]), (void *)result);
    }
}

static void read_steps(Reading *reading, const CodeBlock *block, int count) {
    const Sum *a = NULL, *b = NULL;
    for (int i = 0; i < count; i++)
        read_step(reading, step_at(block, i), &a, &b);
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
    Reading first = {arena, arena_table(arena, NULL, NULL), false};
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
                               : unknown_sum(arena, (Unknown){any_word, 1, !steady, growth.constant});
        g_hash_table_insert(reading->values, key, (void *)value);
    }
}

BlockSums block_sums(Arena *arena, const CodeBlock *block, const Way *entry) {
    Reading reading = {arena, arena_table(arena, NULL, NULL), false};
    const Sum *trip = unknown_sum(arena, (Unknown){any_word, 1, false, 1});
    int ways_back = 0, length = trip_length(block, &ways_back), count = step_count(block);
    if (entry)
        read_steps(&reading, entry->from, entry->position + 1);
    if (ways_back)
        start_trip(&reading, block, trip, length, ways_back == 1);
    reading.in_loop = ways_back;
    BlockSums sums = {{NEW_ARRAY(arena, const Sum *, count), NEW_ARRAY(arena, const Sum *, count)},
                      trip->addends[0].unknown};
    for (int i = 0; i < count; i++)
        read_step(&reading, step_at(block, i), &sums.inputs[0][i], &sums.inputs[1][i]);
    return sums;
}

const Way *only_entry(const BlockFlow *flow, const CodeBlock *block) {
    const Way *entry = NULL;
    EACH_WAY(way, flow->into[block->index])
        if (way->from != block) {
            if (entry)
                return NULL;
            entry = way;
        }
    return entry;
}
