/* induction.c: strength reduction in loops of one block. The counted values that the work uses, which are mostly
 * addresses, get variables that step by themselves, and the loop's test moves to one of those. */
#include "code/shaper.h"

/* The share of the registers that the loop's variables may fill, to spare it long immediates. */
static const double ROOMY_SHARE = 0.3;

typedef struct {
    const Sum *sum;
    uint32_t stride;
    int position, slot; /* of its first use */
    bool is_touched;    /* as an address, on every trip, so that it cannot wrap round */
    Operand start, now; /* its variable, and a copy of that at the top of the trip */
} Induction;

typedef struct {
    int position, slot, induction;
    uint32_t offset;
} CountedUse;

typedef struct {
    Shaper *shaper;
    CodeBlock *block;
    BlockSums sums;
    LoopTest test;
    bool has_test;
    GArray *inductions; /* Induction */
    GArray *uses;       /* CountedUse */
    int room;           /* for inductions that are not needed, but spare a long immediate */
} Reducer;

static Induction *induction_at(const Reducer *reducer, int index) {
    return &g_array_index(reducer->inductions, Induction, index);
}

static bool can_add(const Reducer *reducer, uint32_t value) {
    return machine_has_immediate(reducer->shaper->code->machine, value);
}

static CountedUse classify(Reducer *reducer, int position, int slot, uint32_t stride) {
    const Sum *sum = reducer->sums.inputs[slot][position];
    CountedUse far = {.induction = NONE};
    for (int i = 0; i < (int)reducer->inductions->len; i++) {
        Sum gap;
        if (!sum_add(sum, UINT32_MAX, induction_at(reducer, i)->sum, &gap) || gap.count ||
            !can_add(reducer, gap.constant))
            continue;
        far = (CountedUse){position, slot, i, gap.constant};
        if (is_short_immediate(reducer->shaper->code->machine, gap.constant))
            return far;
    }
    if (far.induction != NONE && reducer->room <= 0)
        return far;
    reducer->room--;
    g_array_append_val(reducer->inductions, ((Induction){sum, stride, position, slot, .is_touched = false}));
    return (CountedUse){position, slot, (int)reducer->inductions->len - 1, 0};
}

/* Returns the operations that now go to counting, with a multiplication as two, or 0 if they cannot be replaced. */
static int find_uses(Reducer *reducer) {
    int operations = 0;
    for (int position = 0; position < step_count(reducer->block); position++) {
        const Step *step = step_at(reducer->block, position);
        bool counts = step_counts(reducer->block, reducer->sums, position);
        operations += counts * (1 + step_is(step, OPCODE_MUL));
        if (counts || step->kind == STEP_COPY || (reducer->has_test && position == reducer->test.compare))
            continue;
        for (int slot = 0; slot < MIN(step->input_count, 2); slot++) {
            uint32_t stride = 0;
            if (!sum_stride(reducer->sums.inputs[slot][position], &stride) || !stride)
                continue;
            if (!can_add(reducer, stride))
                return 0;
            CountedUse use = classify(reducer, position, slot, stride);
            g_array_append_val(reducer->uses, use);
            induction_at(reducer, use.induction)->is_touched |=
                step_has(step, OP_LOADS | OP_STORES) && !slot && !step->speculative && step->guard == NONE;
        }
    }
    return operations;
}

static int count_additions(const Reducer *reducer) {
    const CountedUse *uses = (const CountedUse *)reducer->uses->data;
    int count = 0;
    for (guint i = 0; i < reducer->uses->len; i++) {
        guint same = 0;
        while (uses[same].induction != uses[i].induction || uses[same].offset != uses[i].offset)
            same++;
        count += same == i && uses[i].offset != induction_at(reducer, uses[i].induction)->stride;
    }
    return count;
}

/* By how many bits the tested gap must be shifted to be in step with an induction, or NONE. */
static int scale_of(const Reducer *reducer, const Induction *induction) {
    for (int shift = 0; shift < 16 && (!shift || (shape_has(reducer->shaper, OPCODE_SHL) && can_add(reducer, shift)));
         shift++)
        if (reducer->test.stride << shift == induction->stride || reducer->test.stride << shift == -induction->stride)
            return shift;
    return NONE;
}

static bool can_test(const Reducer *reducer, const Induction *induction) {
    const Step *compare = step_at(reducer->block, reducer->test.compare);
    if (reducer->test.trips)
        return (uint64_t)reducer->test.trips * MIN(induction->stride, -induction->stride) <= INT32_MAX &&
               can_add(reducer, (reducer->test.trips - 1) * induction->stride);
    int shift = scale_of(reducer, induction);
    bool cannot_wrap = induction->is_touched && first_exit(reducer->block) == step_count(reducer->block) - 2;
    return (step_is(compare, OPCODE_EQ) || step_is(compare, OPCODE_NE)) && shift != NONE && (!shift || cannot_wrap) &&
           shape_can_recompute(reducer->shaper, reducer->block, reducer->test.compare, 0) &&
           shape_can_recompute(reducer->shaper, reducer->block, reducer->test.compare, 1);
}

static const Induction *choose_tested(const Reducer *reducer) {
    for (int i = 0; reducer->has_test && i < (int)reducer->inductions->len; i++)
        if (can_test(reducer, induction_at(reducer, i)))
            return induction_at(reducer, i);
    return NULL;
}

/* Appends the steps that give the value of an induction on the last trip. */
static Operand last_value(const Reducer *reducer, GPtrArray *before, const Induction *induction) {
    Shaper *shaper = reducer->shaper;
    const Step *compare = step_at(reducer->block, reducer->test.compare);
    if (reducer->test.trips)
        return shape_operate(shaper, before, OPCODE_ADD, induction->start,
                             constant_operand((reducer->test.trips - 1) * induction->stride), compare->line);
    for (int i = 0; i < 2; i++)
        shape_recompute(shaper, before, reducer->block, reducer->test.compare, compare->inputs[i]);
    int shift = scale_of(reducer, induction), ahead = reducer->test.stride << shift == induction->stride;
    Operand span =
        shape_operate(shaper, before, OPCODE_SUB, compare->inputs[ahead], compare->inputs[!ahead], compare->line);
    if (shift)
        span = shape_operate(shaper, before, OPCODE_SHL, span, constant_operand((uint32_t)shift), compare->line);
    return shape_operate(shaper, before, OPCODE_ADD, induction->start, span, compare->line);
}

static void replace(Reducer *reducer, const Induction *tested) {
    Shaper *shaper = reducer->shaper;
    CodeBlock *block = reducer->block;
    GPtrArray *before = arena_list(shaper->scratch), **after = shape_insertions(shaper, block);
    GPtrArray *top = shape_after(shaper, after, NONE), *end = shape_after(shaper, after, step_count(block) - 3);
    Step *branch = final_branch(block);
    for (int i = 0; i < (int)reducer->inductions->len; i++) {
        Induction *induction = induction_at(reducer, i);
        Operand first = step_at(block, induction->position)->inputs[induction->slot];
        induction->start = shape_hold(shaper, before,
                                      shape_recompute(shaper, before, block, induction->position, first), branch->line);
        induction->now = shape_hold(shaper, top, induction->start, branch->line);
        shape_copy(
            shaper, end, (int)induction->start.value,
            shape_operate(shaper, top, OPCODE_ADD, induction->now, constant_operand(induction->stride), branch->line),
            branch->line);
    }
    if (tested) {
        branch->guard =
            (int)shape_operate(shaper, top, OPCODE_EQ, tested->now, last_value(reducer, before, tested), branch->line)
                .value;
        branch->inverted = true;
    }
    for (guint i = 0; i < reducer->uses->len; i++) {
        CountedUse use = g_array_index(reducer->uses, CountedUse, i);
        Step *step = step_at(block, use.position);
        step->inputs[use.slot] =
            shape_operate(shaper, shape_after(shaper, after, use.position - 1), OPCODE_ADD,
                          induction_at(reducer, use.induction)->now, constant_operand(use.offset), step->line);
    }
    shape_insert(shaper, block, after);
    shape_preheader(shaper, block, before);
}

/* Whether a counted value is wanted after the loop, so that the old counting must go on. */
static bool count_outlives(const Reducer *reducer, const LiveSet *live) {
    const CodeBlock *block = reducer->block;
    for (int position = 0; position < step_count(block); position++) {
        const Step *copy = step_at(block, position);
        uint32_t stride = 0;
        if (copy->kind != STEP_COPY || !sum_stride(reducer->sums.inputs[0][position], &stride) || !stride)
            continue;
        EACH_IN(Step, exit, block->steps)
            if (exit->target_count && exit->targets[0] != block &&
                live_set_has(live[exit->targets[0]->index], copy->outputs[0]))
                return true;
    }
    return false;
}

static bool reduce(Shaper *shaper, const SimpleLoop *loop) {
    Arena *arena = shaper->scratch;
    CodeBlock *block = loop->block;
    Reducer reducer = {shaper,
                       block,
                       loop->sums,
                       loop->test,
                       loop->has_test,
                       .inductions = arena_array(arena, sizeof(Induction)),
                       .uses = arena_array(arena, sizeof(CountedUse)),
                       .room = (int)(ROOMY_SHARE * shaper->costs.registers) - count_inputs(arena, block) / 2};
    int old = find_uses(&reducer), inductions = (int)reducer.inductions->len;
    if (!old || !inductions || inductions > MAX(shaper->costs.registers / 3, 2))
        return false;
    for (int i = 0; i < inductions; i++)
        if (!shape_can_recompute(shaper, block, induction_at(&reducer, i)->position, induction_at(&reducer, i)->slot))
            return false;
    const Induction *tested = choose_tested(&reducer);
    bool old_stays = (reducer.has_test && !tested) || count_outlives(&reducer, shape_live(shaper));
    if (count_additions(&reducer) + old_stays >= old)
        return false;
    replace(&reducer, tested);
    return true;
}

bool shape_reduce(Shaper *shaper) {
    return shape_may(shaper, FEATURE_UNROLLING) && shape_live(shaper) && shape_each_loop(shaper, 0.7, reduce);
}
