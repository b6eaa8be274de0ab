/* forward.c: gives a load the value that a store or another load of the same address had, a little earlier in its
 * block; and drops stores that are overwritten before anything can read them. */
#include "code/shaper.h"

/* How many accesses back it looks. A value that is carried far would only be spilled. */
enum { LEAST_REACH = 6, MOST_REACH = 64 };

typedef struct {
    Shaper *shaper;
    CodeBlock *block;
    const Addresses *addresses;
    GArray *accesses; /* int: positions */
    int reach;
} Forwarder;

static bool is_plain(const Step *step) {
    return opcode_of(step) != OPCODE_CUSTOM && !step->access.is_volatile && !step->counts_as_float;
}

static int position_of(const Forwarder *forwarder, int access) {
    return g_array_index(forwarder->accesses, int, access);
}

static bool is_barrier(const Step *step) {
    return step_has(step, OP_EFFECT) || (step_has(step, OP_STORES) && !is_plain(step));
}

/* The position of the access whose value a load would give, or NONE. */
static int find_source(const Forwarder *forwarder, int access) {
    int position = position_of(forwarder, access);
    for (int earlier = access - 1; earlier >= MAX(access - forwarder->reach, 0); earlier--) {
        int at = position_of(forwarder, earlier);
        const Step *step = step_at(forwarder->block, at);
        if (is_barrier(step))
            return NONE;
        if (is_plain(step) && step->guard == NONE && must_coincide(forwarder->addresses, at, position, 0))
            return at;
        if (step_has(step, OP_STORES) && may_overlap(forwarder->addresses, at, position, 0))
            return NONE;
    }
    return NONE;
}

/* Appends what makes a load's result from the word that was stored or loaded, if the machine can. */
static bool extend(Shaper *shaper, GPtrArray *steps, const Step *load, Operand value) {
    Opcode code = load->operation->code;
    Opcode extension = code == OPCODE_LD8 ? OPCODE_SXQW : code == OPCODE_LD16 ? OPCODE_SXHW : OPCODE_AND;
    uint32_t mask = code == OPCODE_LDU8 ? UINT8_MAX : UINT16_MAX;
    if (code != OPCODE_LD32) {
        if (!shape_has(shaper, extension) ||
            (extension == OPCODE_AND && !machine_has_immediate(shaper->code->machine, mask)))
            return false;
        value = shape_operate(shaper, steps, extension, value, constant_operand(mask), load->line);
    }
    shape_copy(shaper, steps, load->outputs[0], value, load->line);
    return true;
}

static Operand value_moved(const Step *access) {
    return step_has(access, OP_STORES) ? access->inputs[1] : variable_operand(access->outputs[0]);
}

static bool is_overwritten(const Forwarder *forwarder, int access, const bool *gone) {
    int position = position_of(forwarder, access);
    for (int later = access + 1; later < MIN(access + MOST_REACH, (int)forwarder->accesses->len); later++) {
        int at = position_of(forwarder, later);
        const Step *step = step_at(forwarder->block, at);
        if (step->kind != STEP_OPERATE || is_barrier(step))
            return false;
        if (step_has(step, OP_LOADS) ? !gone[at] && may_overlap(forwarder->addresses, position, at, 0)
                                     : step->guard == NONE && must_coincide(forwarder->addresses, position, at, 0))
            return step_has(step, OP_STORES);
    }
    return false;
}

static bool forward_block(Shaper *shaper, CodeBlock *block) {
    Arena *arena = shaper->scratch;
    Forwarder forwarder = {shaper, block, NULL, arena_array(arena, sizeof(int)),
                           CLAMP(shaper->costs.registers, LEAST_REACH, MOST_REACH)};
    for (int position = 0; position < step_count(block); position++)
        if (step_has(step_at(block, position), OP_LOADS | OP_STORES | OP_EFFECT) || is_branch(step_at(block, position)))
            g_array_append_val(forwarder.accesses, position);
    if (forwarder.accesses->len < 2)
        return false;
    forwarder.addresses = addresses_of_sums(arena, block, block_sums(arena, block, NULL));

    /* By position: what stands in place of the step, and the variable that keeps its value for a later load. */
    GPtrArray **instead = NEW_ARRAY(arena, GPtrArray *, step_count(block));
    Operand *kept = NEW_ARRAY(arena, Operand, step_count(block));
    bool *gone = NEW_ARRAY(arena, bool, step_count(block)), changed = false;
    for (int access = 0; access < (int)forwarder.accesses->len; access++) {
        int position = position_of(&forwarder, access);
        const Step *step = step_at(block, position);
        int source = step_has(step, OP_LOADS) && is_plain(step) ? find_source(&forwarder, access) : NONE;
        if (source == NONE)
            continue;
        if (!kept[source].kind)
            kept[source] = variable_operand(shape_temporary(shaper));
        instead[position] = arena_list(arena);
        if (step_at(block, source)->operation == step->operation)
            gone[position] = shape_copy(shaper, instead[position], step->outputs[0], kept[source], step->line);
        else
            gone[position] = extend(shaper, instead[position], step, kept[source]);
    }
    for (int access = 0; access < (int)forwarder.accesses->len; access++) {
        int position = position_of(&forwarder, access);
        if (step_has(step_at(block, position), OP_STORES) && is_plain(step_at(block, position)))
            gone[position] = is_overwritten(&forwarder, access, gone);
    }

    GPtrArray *steps = arena_list(shaper->code->arena);
    for (int position = 0; position < step_count(block); position++) {
        Step *step = step_at(block, position);
        if (!gone[position])
            g_ptr_array_add(steps, step);
        else if (instead[position])
            g_ptr_array_extend(steps, instead[position], NULL, NULL);
        if (kept[position].kind)
            shape_copy(shaper, steps, (int)kept[position].value, value_moved(step), step->line);
        changed |= gone[position];
    }
    block->steps = steps;
    return changed;
}

bool shape_forward(Shaper *shaper) {
    bool changed = false;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        changed |= forward_block(shaper, block);
    return changed;
}
