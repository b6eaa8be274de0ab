/* counting.c: drops loops that only count, and gives a test for equality to those that count up or down to a bound, so
 * that their trips can be worked out before they start. */
#include "code/shaper.h"

static bool is_idle(const CodeBlock *block, LiveSet after) {
    for (int position = 0; position < step_count(block) - 2; position++) {
        const Step *step = step_at(block, position);
        if (!is_harmless(step) || (step->kind == STEP_COPY && live_set_has(after, step->outputs[0])))
            return false;
    }
    return true;
}

static bool drop_if_idle(Shaper *shaper, const SimpleLoop *loop) {
    CodeBlock *block = loop->block;
    if (!loop->has_test || !is_idle(block, shape_live(shaper)[last_step(block)->targets[0]->index]))
        return false;
    g_ptr_array_remove_range(block->steps, 0, block->steps->len - 1);
    return true;
}

bool shape_drop_idle_loops(Shaper *shaper) {
    return shape_each_loop(shaper, 0, drop_if_idle);
}

/* The constant that a count by one reaches as it passes `bound`, unless that would wrap round. */
static Operand one_past(const Shaper *shaper, Opcode code, Operand bound, uint32_t stride) {
    uint32_t past = bound.value + stride, rises = stride == 1;
    bool wraps = operation_result(code, rises ? bound.value : past, rises ? past : bound.value, 0);
    return is_constant(bound) && !wraps && machine_has_immediate(shaper->code->machine, past) ? constant_operand(past)
                                                                                              : (Operand){0};
}

static bool test_for_equality(Shaper *shaper, const SimpleLoop *loop) {
    CodeBlock *block = loop->block;
    LoopTest test = loop->test;
    if (!loop->has_test || test.trips || test.stride != (test.leaves_if ? 1 : UINT32_MAX))
        return false;
    const Step *compare = step_at(block, test.compare);
    uint32_t strides[2];
    for (int i = 0; i < 2; i++)
        if (!sum_stride(loop->sums.inputs[i][test.compare], &strides[i]) ||
            !shape_can_recompute(shaper, block, test.compare, i))
            return false;
    int moving = strides[1] != 0;
    Operand count = compare->inputs[moving], bound = compare->inputs[!moving];
    if (test.leaves_if)
        bound = one_past(shaper, opcode_of(compare), bound, strides[moving]);
    if (strides[!moving] || !bound.kind || !(step_is(compare, OPCODE_GT) || step_is(compare, OPCODE_GTU)))
        return false;

    GPtrArray *before = arena_list(shaper->scratch), **after = shape_insertions(shaper, block);
    Operand first = shape_recompute(shaper, before, block, test.compare + 1, variable_operand(compare->outputs[0]));
    Operand last = shape_select(shaper, before, first, test.leaves_if ? count : bound, test.leaves_if ? bound : count,
                                compare->line);
    GPtrArray *steps = shape_after(shaper, after, test.compare);
    final_branch(block)->guard = (int)shape_operate(shaper, steps, OPCODE_EQ, count, last, compare->line).value;
    final_branch(block)->inverted = true;
    shape_insert(shaper, block, after);
    return shape_preheader(shaper, block, before);
}

bool shape_test_equality(Shaper *shaper) {
    return shape_may(shaper, FEATURE_UNROLLING) && shaper->costs.can_select &&
           shape_each_loop(shaper, 0.9, test_for_equality);
}
