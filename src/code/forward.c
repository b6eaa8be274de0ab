/* forward.c: gives a load the value that a store or another load of the same address had, a little earlier in its
 * block or in the trip before; and drops stores that are overwritten before anything can read them. */
#include "code/shaper.h"

/* How many accesses back it looks. A value that is carried far would only be spilled. */
enum { LEAST_REACH = 6, MOST_REACH = 64 };
/* The share of the registers that the values that a loop carries may fill. */
static const double CARRIED_SHARE = 0.45;

typedef struct {
    Shaper *shaper;
    CodeBlock *block;
    const Addresses *addresses;
    int *accesses, count; /* the positions of loads, stores, effects and guarded jumps */
    GPtrArray **after;
    bool *gone; /* by position */
} Forwarder;

static Forwarder forwarder_new(Shaper *shaper, CodeBlock *block, BlockSums sums) {
    Arena *arena = shaper->scratch;
    Forwarder forwarder = {shaper,
                           block,
                           addresses_of_sums(arena, block, sums),
                           .accesses = NEW_ARRAY(arena, int, step_count(block)),
                           .after = shape_insertions(shaper, block),
                           .gone = NEW_ARRAY(arena, bool, step_count(block))};
    for (int position = 0; position < step_count(block); position++) {
        const Step *step = step_at(block, position);
        if (step_has(step, OP_LOADS | OP_STORES | OP_EFFECT) || is_branch(step))
            forwarder.accesses[forwarder.count++] = position;
    }
    return forwarder;
}

static bool finish(Forwarder *forwarder) {
    bool changed = false;
    for (int position = 0; position < step_count(forwarder->block); position++)
        if (forwarder->gone[position]) {
            forwarder->block->steps->pdata[position] = NULL;
            changed = true;
        }
    if (changed)
        shape_insert(forwarder->shaper, forwarder->block, forwarder->after);
    return changed;
}

static bool is_plain(const Step *step, unsigned flags) {
    return step_has(step, flags) && opcode_of(step) != OPCODE_CUSTOM && !step->access.is_volatile &&
           !step->counts_as_float;
}

static bool is_barrier(const Step *step) {
    return step_has(step, OP_EFFECT) || (step_has(step, OP_STORES) && !is_plain(step, OP_STORES));
}

/* The position of the access whose value a load would give, `rounds` trips before, or NONE. */
static int find_source(const Forwarder *forwarder, int access, int rounds) {
    int position = forwarder->accesses[access];
    int reach = CLAMP(forwarder->shaper->costs.registers, LEAST_REACH, MOST_REACH);
    if (!is_plain(step_at(forwarder->block, position), OP_LOADS))
        return NONE;
    for (int earlier = access - 1; earlier >= MAX(access - reach, -rounds * forwarder->count); earlier--) {
        int back = earlier < 0, at = forwarder->accesses[earlier + back * forwarder->count];
        const Step *step = step_at(forwarder->block, at);
        if (is_barrier(step))
            return NONE;
        if (is_plain(step, OP_LOADS | OP_STORES) && step->guard == NONE &&
            must_coincide(forwarder->addresses, at, position, back))
            return back == rounds ? at : NONE;
        if (step_has(step, OP_STORES) && may_overlap(forwarder->addresses, at, position, back))
            return NONE;
    }
    return NONE;
}

/* What the load would make of the word that `source` moves, straight after that; or OPERAND_NONE if it is not cheap. */
static Operand keep_value(Forwarder *forwarder, int source, const Step *load) {
    Shaper *shaper = forwarder->shaper;
    const Step *step = step_at(forwarder->block, source);
    GPtrArray *steps = shape_after(shaper, forwarder->after, source);
    Operand value = step_has(step, OP_STORES) ? step->inputs[1] : variable_operand(step->outputs[0]);
    Opcode code = opcode_of(load);
    if (code == OPCODE_LD32 || code == opcode_of(step))
        return shape_hold(shaper, steps, value, load->line);
    Opcode extension = code == OPCODE_LD8 ? OPCODE_SXQW : code == OPCODE_LD16 ? OPCODE_SXHW : OPCODE_AND;
    uint32_t mask = code == OPCODE_LDU8 ? UINT8_MAX : UINT16_MAX;
    if (!shape_has(shaper, extension) ||
        (extension == OPCODE_AND && !machine_has_immediate(shaper->code->machine, mask)))
        return (Operand){0};
    return shape_operate(shaper, steps, extension, value, constant_operand(mask), load->line);
}

static void replace_load(Forwarder *forwarder, int position, Operand value) {
    const Step *load = step_at(forwarder->block, position);
    GPtrArray *steps = arena_list(forwarder->shaper->scratch);
    shape_copy(forwarder->shaper, steps, load->outputs[0], value, load->line);
    g_ptr_array_insert(shape_after(forwarder->shaper, forwarder->after, position), 0, steps->pdata[0]);
    forwarder->gone[position] = true;
}

static bool is_overwritten(const Forwarder *forwarder, int access) {
    int position = forwarder->accesses[access];
    for (int later = access + 1; later < MIN(access + MOST_REACH, forwarder->count); later++) {
        int at = forwarder->accesses[later];
        const Step *step = step_at(forwarder->block, at);
        if (is_branch(step) || is_barrier(step))
            return false;
        if (step_has(step, OP_LOADS) ? !forwarder->gone[at] && may_overlap(forwarder->addresses, position, at, 0)
                                     : step->guard == NONE && must_coincide(forwarder->addresses, position, at, 0))
            return step_has(step, OP_STORES);
    }
    return false;
}

static bool forward_block(Shaper *shaper, CodeBlock *block) {
    int accesses = 0;
    EACH_IN(Step, step, block->steps)
        accesses += step_has(step, OP_LOADS | OP_STORES) && !step->access.is_constant;
    if (accesses < 2)
        return false;
    Forwarder forwarder = forwarder_new(shaper, block, trip_sums(shaper->scratch, block));
    for (int access = 0; access < forwarder.count; access++) {
        int position = forwarder.accesses[access], source = find_source(&forwarder, access, 0);
        Operand value = source == NONE ? (Operand){0} : keep_value(&forwarder, source, step_at(block, position));
        if (value.kind)
            replace_load(&forwarder, position, value);
    }
    for (int access = 0; access < forwarder.count; access++)
        if (is_plain(step_at(block, forwarder.accesses[access]), OP_STORES))
            forwarder.gone[forwarder.accesses[access]] = is_overwritten(&forwarder, access);
    return finish(&forwarder);
}

bool shape_forward(Shaper *shaper) {
    bool changed = false;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        changed |= forward_block(shaper, block);
    return changed;
}

/* ---- From one trip to the next ---- */

/* The load is made once, before the loop, for the first trip. */
static bool carry_load(Forwarder *forwarder, int access, GPtrArray *before, GPtrArray *at_end) {
    Shaper *shaper = forwarder->shaper;
    int position = forwarder->accesses[access], source = find_source(forwarder, access, 1);
    const Step *load = step_at(forwarder->block, position);
    Operand value = source == NONE ? (Operand){0} : keep_value(forwarder, source, load);
    if (!value.kind || !shape_recompute(shaper, before, forwarder->block, position, load->inputs[0]).kind)
        return false;
    Step *first = shape_clone(shaper, before, load);
    first->speculative |= first_exit(forwarder->block) < position;
    first->outputs[0] = shape_temporary(shaper);
    replace_load(forwarder, position, variable_operand(first->outputs[0]));
    shape_copy(shaper, at_end, first->outputs[0], value, load->line);
    return true;
}

static bool carry_loads(Shaper *shaper, const SimpleLoop *loop) {
    CodeBlock *block = loop->block;
    Forwarder forwarder = forwarder_new(shaper, block, loop->sums);
    GPtrArray *before = arena_list(shaper->scratch), *at_end = arena_list(shaper->scratch);
    int room = (int)(CARRIED_SHARE * shaper->costs.registers) - count_inputs(shaper->scratch, block);
    for (int access = 0; access < forwarder.count && room > 0; access++)
        room -= carry_load(&forwarder, access, before, at_end);
    g_ptr_array_extend(shape_after(shaper, forwarder.after, step_count(block) - 3), at_end, NULL, NULL);
    return finish(&forwarder) && shape_preheader(shaper, block, before);
}

bool shape_carry(Shaper *shaper) {
    return shape_may(shaper, FEATURE_PIPELINING) && shape_each_loop(shaper, 0.7, carry_loads);
}
