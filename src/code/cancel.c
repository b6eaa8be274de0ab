/* cancel.c: works out again the sums in which something cancels, as the row does in the address of a[i / 16][i % 16].
 */
#include "code/shaper.h"

static bool mentions(const Sum *sum, const Unknown *unknown) {
    for (int i = 0; i < sum->count; i++)
        if (sum->addends[i].unknown == unknown)
            return true;
    return false;
}

static bool cancels(const Sum *input, const Sum *result) {
    for (int i = 0; i < input->count; i++)
        if (!mentions(result, input->addends[i].unknown))
            return true;
    return false;
}

/* Whether it is at most one shift and one addition. */
static bool is_cheap(const Shaper *shaper, const Sum *sum) {
    const Machine *machine = shaper->code->machine;
    uint32_t factor = sum->count ? sum->addends[0].factor : 1;
    if (sum->count > 1 || factor & (factor - 1) || !machine_has_immediate(machine, sum->constant))
        return false;
    return factor == 1 || (shape_has(shaper, OPCODE_SHL) && machine_has_immediate(machine, __builtin_ctz(factor)));
}

static Operand work_out(Shaper *shaper, GPtrArray **after, int position, const Sum *sum, const SourceLine *line) {
    if (!sum->count)
        return constant_operand(sum->constant);
    const Unknown *unknown = sum->addends[0].unknown;
    GPtrArray *steps = shape_after(shaper, after, position);
    Operand value = shape_hold(shaper, shape_after(shaper, after, unknown->position), unknown->holder, line);
    if (sum->addends[0].factor > 1)
        value = shape_operate(shaper, steps, OPCODE_SHL, value, constant_operand(__builtin_ctz(sum->addends[0].factor)),
                              line);
    return shape_operate(shaper, steps, OPCODE_ADD, value, constant_operand(sum->constant), line);
}

static bool cancel_block(Shaper *shaper, CodeBlock *block) {
    bool subtracts = false, changed = false;
    EACH_IN(Step, step, block->steps)
        subtracts |= step_is(step, OPCODE_SUB) && is_variable(step->inputs[1]);
    if (!subtracts)
        return false;
    BlockSums sums = trip_sums(shaper->scratch, block);
    GPtrArray **after = shape_insertions(shaper, block);
    for (int position = 0; position < step_count(block); position++) {
        const Step *step = step_at(block, position);
        const Sum *result = sums.results[position];
        if (!result || step->kind != STEP_OPERATE || !is_function(step) || !is_cheap(shaper, result) ||
            !(cancels(sums.inputs[0][position], result) || cancels(sums.inputs[1][position], result)))
            continue;
        Operand value = work_out(shaper, after, position, result, step->line);
        shape_copy(shaper, shape_after(shaper, after, position), step->outputs[0], value, step->line);
        changed = true;
    }
    if (changed)
        shape_insert(shaper, block, after);
    return changed;
}

bool shape_cancel(Shaper *shaper) {
    bool changed = false;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        changed |= cancel_block(shaper, block);
    return changed;
}
