/* values.c: the table of the values that a block has computed. */
#include "code/values.h"

static guint hash_step(const void *key) {
    const Step *step = key;
    guint hash = opcode_of(step), scale = 0x9e3779b1;
    for (int i = 0; i < step->input_count; i++) {
        guint input = (step->inputs[i].value * 4 + step->inputs[i].kind) * scale;
        hash += input ^ input >> 15;
        scale += step_has(step, OP_COMMUTES) ? 0 : 0x3c6ef372;
    }
    return hash;
}

static gboolean same_step(const void *first, const void *second) {
    const Step *a = first, *b = second;
    if (a->kind != b->kind || a->access.memory != b->access.memory ||
        (a->kind == STEP_OPERATE && a->operation != b->operation))
        return false;
    if (step_has(a, OP_COMMUTES) && same_operand(a->inputs[0], b->inputs[1]) &&
        same_operand(a->inputs[1], b->inputs[0]))
        return true;
    for (int i = 0; i < a->input_count; i++)
        if (!same_operand(a->inputs[i], b->inputs[i]))
            return false;
    return true;
}

BlockValues block_values_new(Shaper *shaper) {
    Arena *arena = shaper->scratch;
    return (BlockValues){.shaper = shaper,
                         .steps = arena_list(arena),
                         .made = arena_table(arena, hash_step, same_step),
                         .facts = arena_array(arena, sizeof(ValueFacts))};
}

void block_values_reset(BlockValues *values) {
    g_ptr_array_set_size(values->steps, 0);
    g_hash_table_remove_all(values->made);
    g_array_set_size(values->facts, 0);
    values->first = (int)values->shaper->subroutine->variables->len;
}

ValueFacts *value_facts(const BlockValues *values, Operand variable) {
    return &g_array_index(values->facts, ValueFacts, (int)variable.value - values->first);
}

uint32_t value_bits(const BlockValues *values, Operand value) {
    return is_variable(value) ? value_facts(values, value)->bits : is_constant(value) ? value.value : UINT32_MAX;
}

const Step *value_made_by(const BlockValues *values, Operand value, Opcode code) {
    const Step *maker = is_variable(value) ? value_facts(values, value)->maker : NULL;
    return step_is(maker, code) ? maker : NULL;
}

static uint32_t bits_made(const BlockValues *values, const Step *step) {
    if (!step || !step->input_count || step->output_count != 1)
        return UINT32_MAX;
    uint32_t last = value_bits(values, step->inputs[step->input_count - 1]);
    if (step->kind == STEP_SELECT)
        return value_bits(values, step->inputs[1]) | last;
    return bits_of_result(step, value_bits(values, step->inputs[0]), last);
}

Operand value_new(BlockValues *values, const Step *maker, Variable like) {
    ValueFacts facts = {maker, bits_made(values, maker) & (like.is_flag ? 1 : UINT32_MAX), NONE};
    g_array_append_val(values->facts, facts);
    Variable temporary = {.name = like.name, .is_flag = facts.bits <= 1};
    return variable_operand(variable_new(values->shaper->subroutine, temporary));
}

Operand value_intern(BlockValues *values, Step *step, Variable like) {
    const Step *known = g_hash_table_lookup(values->made, step);
    if (known)
        return variable_operand(known->outputs[0]);
    step->outputs[0] = (int)value_new(values, step, like).value;
    g_hash_table_add(values->made, step);
    g_ptr_array_add(values->steps, step);
    return variable_operand(step->outputs[0]);
}

Operand value_find(const BlockValues *values, Opcode code, Operand a, Operand b) {
    Step step = {.operation = &base_operations[code], .inputs = (Operand[]){a, b}, .input_count = 2};
    const Step *known = g_hash_table_lookup(values->made, &step);
    return known ? variable_operand(known->outputs[0]) : (Operand){0};
}
