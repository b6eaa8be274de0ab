/* rewrite.c: puts blocks in the tidy form that shaper.h describes, and on the way propagates copies, numbers values,
 * folds what it can, and drops dead steps. */
#include "code/values.h"

/* What is known of a variable of the old code. It is void unless `block` is the one at hand. */
typedef struct {
    const CodeBlock *block;
    Operand value;   /* that the old code has given it */
    Operand initial; /* the temporary that holds what it had at the top */
    Operand held;    /* what the new code has copied to it */
    bool is_set;     /* so far, while the new steps are reread */
    bool read_late;  /* `initial` is read after that */
} Tracked;

typedef struct {
    BlockValues values;
    const LiveSet *live;
    const int *merged;
    Tracked *tracked;
    CodeBlock *block;
    GPtrArray *top; /* Step: the copies that give each `initial` */
    bool freed_variable;
} Rewriter;

static Tracked *track(Rewriter *rewriter, int variable) {
    Tracked *tracked = &rewriter->tracked[variable];
    if (tracked->block != rewriter->block)
        *tracked = (Tracked){.block = rewriter->block};
    return tracked;
}

static int keeper(const Rewriter *rewriter, int variable) {
    return rewriter->merged ? rewriter->merged[variable] : variable;
}

static Variable described(const Rewriter *rewriter, int variable) {
    return *variable_at(rewriter->values.shaper->subroutine, variable);
}

static Operand initial_value(Rewriter *rewriter, int variable) {
    Tracked *tracked = track(rewriter, variable);
    if (!tracked->initial.kind) {
        tracked->initial = value_new(&rewriter->values, NULL, described(rewriter, variable));
        shape_copy(rewriter->values.shaper, rewriter->top, (int)tracked->initial.value, variable_operand(variable),
                   rewriter->values.line);
    }
    return tracked->initial;
}

static Operand current_value(Rewriter *rewriter, int variable) {
    Operand value = track(rewriter, variable)->value;
    return value.kind ? value : initial_value(rewriter, keeper(rewriter, variable));
}

/* Makes the variable itself hold its value. */
static void commit(Rewriter *rewriter, int variable) {
    int kept_in = keeper(rewriter, variable);
    Tracked *place = track(rewriter, kept_in);
    if (!place->held.kind && !track(rewriter, variable)->value.kind)
        return;
    Operand value = current_value(rewriter, variable);
    if (same_operand(value, place->held.kind ? place->held : place->initial))
        return;
    place->held = value;
    shape_copy(rewriter->values.shaper, rewriter->values.steps, kept_in, value, rewriter->values.line);
}

static bool is_output(const Step *step, int variable) {
    for (int i = 0; i < step->output_count; i++)
        if (step->outputs[i] == variable)
            return true;
    return false;
}

static void commit_for(Rewriter *rewriter, const Step *exit) {
    for (int slot = 0; slot < exit->target_count; slot++) {
        LiveSet live = rewriter->live[exit->targets[slot]->index];
        for (int i = 0; i < live.count; i++)
            if (!is_output(exit, live.variables[i]))
                commit(rewriter, live.variables[i]);
    }
}

static void read_inputs(Rewriter *rewriter, Step *step) {
    for (int i = 0; i < step->input_count; i++) {
        if (!is_variable(step->inputs[i]))
            continue;
        int variable = (int)step->inputs[i].value;
        if (step->kind >= STEP_CALL && described(rewriter, variable).home)
            commit(rewriter, variable);
        else
            step->inputs[i] = current_value(rewriter, variable);
    }
}

/* Returns false if the step never runs. */
static bool read_guard(Rewriter *rewriter, Step *step) {
    if (step->guard == NONE)
        return true;
    Operand test = value_as_test(&rewriter->values, current_value(rewriter, step->guard), &step->inverted);
    if (is_variable(test)) {
        step->guard = (int)test.value;
        return true;
    }
    bool runs = (test.value != 0) != step->inverted;
    rewriter->freed_variable |= step->kind == STEP_JUMP;
    step->guard = NONE;
    step->inverted = false;
    step->probability = 0;
    return runs;
}

static void rewrite_computation(Rewriter *rewriter, Step *step) {
    BlockValues *values = &rewriter->values;
    if (!read_guard(rewriter, step))
        return;
    read_inputs(rewriter, step);
    if (is_function(step) && step->output_count == 1) {
        int variable = step->outputs[0];
        Operand value = step->kind == STEP_COPY ? step->inputs[0] : value_fold(values, step);
        track(rewriter, variable)->value =
            value.kind ? value : value_intern(values, step, described(rewriter, variable));
        if (step->kind == STEP_COPY)
            g_ptr_array_add(values->shaper->spare_copies, step);
        return;
    }
    for (int i = 0; i < step->output_count; i++) {
        Operand value = value_new(values, step, described(rewriter, step->outputs[i]));
        track(rewriter, step->outputs[i])->value = value;
        step->outputs[i] = (int)value.value;
    }
    g_ptr_array_add(values->steps, step);
}

static void name_results(Rewriter *rewriter, Step *call) {
    for (int i = 0; i < call->output_count; i++) {
        int variable = call->outputs[i];
        bool is_used = call->target_count && live_set_has(rewriter->live[call->targets[0]->index], variable);
        call->outputs[i] = is_used || described(rewriter, variable).home
                               ? keeper(rewriter, variable)
                               : (int)value_new(&rewriter->values, NULL, (Variable){0}).value;
    }
}

/* Rewrites the exits that stand together from `position`, and returns the position of the next step that can run. */
static int rewrite_exits(Rewriter *rewriter, int position) {
    const CodeBlock *block = rewriter->block;
    void **exits = &block->steps->pdata[position];
    int count = 0;
    while (position < step_count(block) && step_at(block, position)->kind >= STEP_JUMP) {
        Step *exit = step_at(block, position++);
        if (exit->kind != STEP_JUMP && count) {
            position--;
            break;
        }
        if (!read_guard(rewriter, exit))
            continue;
        read_inputs(rewriter, exit);
        commit_for(rewriter, exit);
        name_results(rewriter, exit);
        exits[count++] = exit;
        if (exit->guard == NONE)
            position = step_count(block);
        else if (value_bits(&rewriter->values, variable_operand(exit->guard)) <= 1)
            value_facts(&rewriter->values, variable_operand(exit->guard))->truth = exit->inverted;
    }
    for (int i = 0; i < count; i++)
        g_ptr_array_add(rewriter->values.steps, exits[i]);
    return position;
}

/* Leaves NULL in place of the steps that are not needed, and returns which temporaries are. */
static bool *drop_dead(Rewriter *rewriter) {
    const BlockValues *values = &rewriter->values;
    bool *needed = NEW_ARRAY(values->shaper->scratch, bool, values->facts->len);
    for (guint i = values->steps->len; i-- > 0;) {
        const Step *step = values->steps->pdata[i];
        bool keep = !is_harmless(step);
        for (int j = 0; j < step->output_count; j++)
            keep |= step->outputs[j] < values->first || needed[step->outputs[j] - values->first];
        if (!keep) {
            values->steps->pdata[i] = NULL;
            continue;
        }
        EACH_READ(variable, step)
            if (variable >= values->first)
                needed[variable - values->first] = true;
    }
    return needed;
}

/* By temporary: the variable whose initial value it is, or NONE. Notes which are read after that variable is set. */
static int *find_origins(Rewriter *rewriter) {
    const BlockValues *values = &rewriter->values;
    int *origins = NEW_ARRAY(values->shaper->scratch, int, values->facts->len);
    for (guint i = 0; i < values->facts->len; i++)
        origins[i] = NONE;
    EACH_IN(Step, copy, rewriter->top)
        origins[copy->outputs[0] - values->first] = (int)copy->inputs[0].value;
    EACH_IN(Step, step, values->steps) {
        if (!step)
            continue;
        EACH_READ(variable, step)
            if (variable >= values->first && origins[variable - values->first] != NONE) {
                Tracked *tracked = track(rewriter, origins[variable - values->first]);
                tracked->read_late |= tracked->is_set;
            }
        if (step->kind == STEP_COPY && step->outputs[0] < values->first)
            track(rewriter, step->outputs[0])->is_set = true;
    }
    return origins;
}

static void finish_block(Rewriter *rewriter) {
    const BlockValues *values = &rewriter->values;
    const bool *needed = drop_dead(rewriter);
    int *origins = find_origins(rewriter);
    GPtrArray *steps = rewriter->block->steps;
    g_ptr_array_set_size(steps, 0);
    EACH_IN(Step, copy, rewriter->top) {
        int temporary = copy->outputs[0] - values->first;
        bool keep = needed[temporary] && track(rewriter, origins[temporary])->read_late;
        g_ptr_array_add(keep ? steps : values->shaper->spare_copies, copy);
        rewriter->freed_variable |= !needed[temporary];
        if (keep)
            origins[temporary] = NONE;
    }
    EACH_IN(Step, step, values->steps) {
        if (!step)
            continue;
        EACH_READ(variable, step)
            if (variable >= values->first && origins[variable - values->first] != NONE)
                set_variable_read(step, variable_slot, origins[variable - values->first]);
        g_ptr_array_add(steps, step);
    }
}

static void rewrite_block(Rewriter *rewriter, CodeBlock *block) {
    rewriter->block = block;
    block_values_reset(&rewriter->values);
    g_ptr_array_set_size(rewriter->top, 0);
    for (int position = 0; position < step_count(block);) {
        Step *step = step_at(block, position);
        rewriter->values.line = step->line;
        if (step->kind >= STEP_JUMP) {
            position = rewrite_exits(rewriter, position);
        } else {
            rewrite_computation(rewriter, step);
            position++;
        }
    }
    finish_block(rewriter);
}

bool shape_rewrite(Shaper *shaper, const LiveSet *live, const int *merged) {
    Subroutine *subroutine = shaper->subroutine;
    Rewriter rewriter = {.values = block_values_new(shaper),
                         .live = live,
                         .merged = merged,
                         .tracked = NEW_ARRAY(shaper->scratch, Tracked, subroutine->variables->len),
                         .top = arena_list(shaper->scratch)};
    for (int i = 0; i < subroutine->parameter_count; i++)
        subroutine->parameters[i] = keeper(&rewriter, subroutine->parameters[i]);
    EACH_IN(CodeBlock, block, subroutine->blocks)
        rewrite_block(&rewriter, block);
    return rewriter.freed_variable;
}
