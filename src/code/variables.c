/* variables.c: what can be told of variables without regard to the order of steps: those that only ever hold one
 * constant, those that nothing useful depends on, and those that are no longer named at all. */
#include "code/shaper.h"

Setter **find_setters(Arena *arena, const Subroutine *subroutine) {
    Setter **setters = NEW_ARRAY(arena, Setter *, subroutine->variables->len);
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_IN(Step, step, block->steps)
            for (int i = 0; i < step->output_count; i++)
                setters[step->outputs[i]] = CLONE(arena, Setter, (&(Setter){step, block, setters[step->outputs[i]]}));
    return setters;
}

static Operand only_constant(const Setter *setters) {
    for (const Setter *setter = setters; setter; setter = setter->next)
        if (setter->step->kind != STEP_COPY || !is_constant(setter->step->inputs[0]) ||
            setter->step->inputs[0].value != setters->step->inputs[0].value)
            return (Operand){0};
    return setters ? setters->step->inputs[0] : (Operand){0};
}

static void spread_constants(Arena *arena, const Subroutine *subroutine, Setter *const *setters) {
    Operand *constants = NEW_ARRAY(arena, Operand, subroutine->variables->len);
    for (int variable = 0; variable < (int)subroutine->variables->len; variable++)
        if (!variable_at(subroutine, variable)->home && variable != subroutine->return_address)
            constants[variable] = only_constant(setters[variable]);
    for (int i = 0; i < subroutine->parameter_count; i++)
        constants[subroutine->parameters[i]] = (Operand){0};
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_IN(Step, step, block->steps)
            for (int i = 0; i < step->input_count; i++)
                if (is_variable(step->inputs[i]) && is_constant(constants[step->inputs[i].value]))
                    step->inputs[i] = constants[step->inputs[i].value];
}

static void need_inputs(const Step *step, bool *needed, int *work, int *count) {
    EACH_READ(variable, step)
        if (!needed[variable]) {
            needed[variable] = true;
            work[(*count)++] = variable;
        }
}

static void drop_useless(Arena *arena, const Subroutine *subroutine, Setter *const *setters) {
    bool *needed = NEW_ARRAY(arena, bool, subroutine->variables->len);
    int *work = NEW_ARRAY(arena, int, subroutine->variables->len), count = 0;
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_IN(Step, step, block->steps)
            if (!is_harmless(step))
                need_inputs(step, needed, work, &count);
    while (count)
        for (const Setter *setter = setters[work[--count]]; setter; setter = setter->next)
            need_inputs(setter->step, needed, work, &count);
    EACH_IN(CodeBlock, block, subroutine->blocks) {
        int kept = 0;
        EACH_IN(Step, step, block->steps) {
            bool keep = !is_harmless(step);
            for (int i = 0; i < step->output_count; i++)
                keep |= needed[step->outputs[i]];
            if (keep)
                block->steps->pdata[kept++] = step;
        }
        g_ptr_array_set_size(block->steps, kept);
    }
}

void shape_prune_variables(Shaper *shaper) {
    Setter **setters = find_setters(shaper->scratch, shaper->subroutine);
    spread_constants(shaper->scratch, shaper->subroutine, setters);
    drop_useless(shaper->scratch, shaper->subroutine, setters);
}

typedef struct {
    const Variable *old;
    int *numbers; /* one more than the new index, or 0 */
    Subroutine *subroutine;
} Renumbering;

static int renumbered(Renumbering *renumbering, int variable) {
    if (!renumbering->numbers[variable])
        renumbering->numbers[variable] = 1 + variable_new(renumbering->subroutine, renumbering->old[variable]);
    return renumbering->numbers[variable] - 1;
}

void shape_renumber_variables(Shaper *shaper) {
    Subroutine *subroutine = shaper->subroutine;
    GArray *variables = subroutine->variables;
    Renumbering renumbering = {arena_copy(shaper->scratch, variables->data, sizeof(Variable) * variables->len),
                               NEW_ARRAY(shaper->scratch, int, variables->len), subroutine};
    g_array_set_size(variables, 0);
    subroutine->return_address = renumbered(&renumbering, subroutine->return_address);
    for (int i = 0; i < subroutine->parameter_count; i++)
        subroutine->parameters[i] = renumbered(&renumbering, subroutine->parameters[i]);
    EACH_IN(CodeBlock, block, subroutine->blocks)
        EACH_IN(Step, step, block->steps) {
            EACH_READ(variable, step)
                set_variable_read(step, variable_slot, renumbered(&renumbering, variable));
            for (int i = 0; i < step->output_count; i++)
                step->outputs[i] = renumbered(&renumbering, step->outputs[i]);
        }
}
