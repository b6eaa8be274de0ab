/* edit.c: small changes to sequential code that several passes make. */
#include "code/shaper.h"

#include <string.h>

int shape_temporary(Shaper *shaper) {
    return variable_new(shaper->subroutine, (Variable){0});
}

Step *shape_clone(Shaper *shaper, GPtrArray *steps, const Step *step) {
    Arena *arena = shaper->code->arena;
    Step *clone = CLONE(arena, Step, step);
    clone->inputs = arena_copy(arena, step->inputs, sizeof(Operand) * step->input_count);
    clone->outputs = arena_copy(arena, step->outputs, sizeof(int) * step->output_count);
    clone->targets = arena_copy(arena, step->targets, sizeof(CodeBlock *) * step->target_count);
    g_ptr_array_add(steps, clone);
    return clone;
}

static Step *append(GPtrArray *steps, Step *step, const SourceLine *line) {
    step->line = line;
    g_ptr_array_add(steps, step);
    return step;
}

Step *shape_copy(Shaper *shaper, GPtrArray *steps, int to, Operand from, const SourceLine *line) {
    GPtrArray *spare = shaper->spare_copies;
    Step *copy =
        spare->len ? g_ptr_array_steal_index(spare, spare->len - 1) : step_new(shaper->code, STEP_COPY, 1, 1, 0);
    copy->inputs[0] = from;
    copy->outputs[0] = to;
    return append(steps, copy, line);
}

Operand shape_hold(Shaper *shaper, GPtrArray *steps, Operand value, const SourceLine *line) {
    return variable_operand(shape_copy(shaper, steps, shape_temporary(shaper), value, line)->outputs[0]);
}

Operand shape_operate(Shaper *shaper, GPtrArray *steps, Opcode code, Operand a, Operand b, const SourceLine *line) {
    Step *step = append(steps, step_new(shaper->code, STEP_OPERATE, 2, 1, 0), line);
    step->operation = &base_operations[code];
    step->input_count = step->operation->inputs;
    step->inputs[0] = a;
    step->inputs[1] = b;
    return variable_operand(step->outputs[0] = shape_temporary(shaper));
}

Operand shape_select(Shaper *shaper, GPtrArray *steps, Operand test, Operand yes, Operand no, const SourceLine *line) {
    Step *step = append(steps, step_new(shaper->code, STEP_SELECT, 3, 1, 0), line);
    step->inputs[0] = test;
    step->inputs[1] = yes;
    step->inputs[2] = no;
    return variable_operand(step->outputs[0] = shape_temporary(shaper));
}

Step *shape_jump(Shaper *shaper, GPtrArray *steps, CodeBlock *target, const SourceLine *line) {
    Step *jump = append(steps, step_new(shaper->code, STEP_JUMP, 0, 0, 1), line);
    jump->targets[0] = target;
    return jump;
}

Operand shape_recompute(Shaper *shaper, GPtrArray *steps, const CodeBlock *block, int position, Operand operand) {
    if (!is_variable(operand))
        return operand;
    GHashTable *needed = arena_table(shaper->scratch, NULL, NULL);
    GPtrArray *backwards = arena_list(shaper->scratch);
    g_hash_table_add(needed, GUINT_TO_POINTER(operand.value));
    while (position-- > 0) {
        Step *step = step_at(block, position);
        bool is_needed = false;
        for (int i = 0; i < step->output_count; i++)
            is_needed |= g_hash_table_remove(needed, GINT_TO_POINTER(step->outputs[i]));
        if (!is_needed)
            continue;
        if (!is_function(step))
            return (Operand){0};
        g_ptr_array_add(backwards, step);
        EACH_READ(variable, step)
            g_hash_table_add(needed, GINT_TO_POINTER(variable));
    }
    for (guint i = backwards->len; i-- > 0;) {
        Step *clone = shape_clone(shaper, steps, backwards->pdata[i]);
        clone->speculative = step_may_fault(clone);
    }
    return operand;
}

bool shape_can_recompute(Shaper *shaper, const CodeBlock *block, int position, int slot) {
    return shape_recompute(shaper, arena_list(shaper->scratch), block, position, step_at(block, position)->inputs[slot])
        .kind;
}

void shape_note(Shaper *shaper, CodeBlock *block, const char *note) {
    if (!block->notes || (note && strstr(note, block->notes)))
        block->notes = note;
    else if (note && !strstr(block->notes, note))
        block->notes = arena_printf(shaper->code->arena, "%s, %s", block->notes, note);
}

Step *final_branch(const CodeBlock *block) {
    Step *branch = step_count(block) > 1 ? step_at(block, step_count(block) - 2) : NULL;
    return branch && is_branch(branch) && last_step(block)->kind == STEP_JUMP ? branch : NULL;
}

void swap_final_jumps(CodeBlock *block) {
    Step *branch = step_at(block, step_count(block) - 2), *jump = last_step(block);
    CodeBlock *target = branch->targets[0];
    branch->targets[0] = jump->targets[0];
    jump->targets[0] = target;
    branch->inverted = !branch->inverted;
    branch->probability = 1 - branch->probability;
    branch->excludes = 0;
}

bool is_simple_loop(const CodeBlock *block) {
    const Step *branch = final_branch(block);
    EACH_IN(Step, step, block->steps)
        if (step->kind == STEP_JUMP && (step->targets[0] == block) != (step == branch))
            return false;
    return branch;
}

int first_exit(const CodeBlock *block) {
    int position = 0;
    while (step_at(block, position)->kind < STEP_JUMP)
        position++;
    return position;
}

void count_ways_from(int *ways_in, const CodeBlock *block, int position, int change) {
    for (; position < step_count(block); position++)
        for (int i = 0; i < step_at(block, position)->target_count; i++)
            ways_in[step_at(block, position)->targets[i]->index] += change;
}

int *count_ways_in(Arena *arena, const Subroutine *subroutine) {
    int *ways_in = NEW_ARRAY(arena, int, subroutine->blocks->len);
    EACH_IN(CodeBlock, block, subroutine->blocks)
        count_ways_from(ways_in, block, 0, 1);
    return ways_in;
}

CodeBlock *shape_split(Shaper *shaper, CodeBlock *block, int position) {
    CodeBlock *rest = block_new(shaper->code, shaper->subroutine);
    for (int i = position; i < step_count(block); i++)
        g_ptr_array_add(rest->steps, step_at(block, i));
    g_ptr_array_set_size(block->steps, position);
    shape_jump(shaper, block->steps, rest, step_at(rest, 0)->line);
    return rest;
}

void shape_insert(Shaper *shaper, CodeBlock *block, GPtrArray *const *after) {
    GPtrArray *steps = arena_list(shaper->code->arena);
    for (int position = -1; position < step_count(block); position++) {
        if (position >= 0 && step_at(block, position))
            g_ptr_array_add(steps, step_at(block, position));
        if (after[position])
            g_ptr_array_extend(steps, after[position], NULL, NULL);
    }
    block->steps = steps;
}

GPtrArray **shape_insertions(Shaper *shaper, const CodeBlock *block) {
    return NEW_ARRAY(shaper->scratch, GPtrArray *, step_count(block) + 1) + 1;
}

GPtrArray *shape_after(Shaper *shaper, GPtrArray **after, int position) {
    return after[position] ? after[position] : (after[position] = arena_list(shaper->scratch));
}

CodeBlock *shape_preheader(Shaper *shaper, CodeBlock *block, GPtrArray *steps) {
    CodeBlock *loop = shape_split(shaper, block, 0);
    final_branch(loop)->targets[0] = loop;
    loop->notes = g_steal_pointer(&block->notes);
    g_ptr_array_add(steps, last_step(block));
    g_ptr_array_set_size(block->steps, 0);
    g_ptr_array_extend(block->steps, steps, NULL, NULL);
    return loop;
}

void shape_append_target(Shaper *shaper, CodeBlock *block, bool take) {
    CodeBlock *target = last_step(block)->targets[0];
    g_ptr_array_set_size(block->steps, step_count(block) - 1);
    shape_note(shaper, block, target->notes);
    if (take) {
        g_ptr_array_extend(block->steps, target->steps, NULL, NULL);
        g_ptr_array_set_size(target->steps, 0);
        append(target->steps, step_new(shaper->code, STEP_STOP, 0, 0, 0), NULL);
        return;
    }
    EACH_IN(Step, step, target->steps)
        shape_clone(shaper, block->steps, step);
}

double share_reaching(const CodeBlock *block, int position) {
    double share = 1;
    for (int i = 0; i < position; i++)
        share *= is_branch(step_at(block, i)) ? 1 - step_at(block, i)->probability : 1;
    return share;
}

const LiveSet *shape_live(Shaper *shaper) {
    if (!shaper->live)
        shaper->live = live_at_entries(shaper->scratch, shaper->subroutine);
    return shaper->live;
}

bool *shape_outliving(Shaper *shaper) {
    bool *outlives = NEW_ARRAY(shaper->scratch, bool, shaper->subroutine->variables->len);
    const LiveSet *live = shape_live(shaper);
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        for (int i = 0; i < live[block->index].count; i++)
            outlives[live[block->index].variables[i]] = true;
    return outlives;
}

bool shape_each_loop(Shaper *shaper, double probability, bool (*change)(Shaper *shaper, const SimpleLoop *loop)) {
    const BlockFlow *flow = block_flow(shaper->scratch, shaper->subroutine);
    bool changed = false;
    /* Last first, since where a loop starts is read from the blocks before it. */
    for (guint rank = flow->order->len; rank-- > 0;) {
        CodeBlock *block = flow->order->pdata[rank];
        const Step *branch = final_branch(block);
        if (!is_simple_loop(block) || share_reaching(block, step_count(block) - 2) * branch->probability < probability)
            continue;
        SimpleLoop loop = {block, .sums = block_sums(shaper->scratch, block, flow->into[block->index])};
        loop.has_test =
            find_loop_test(block, loop.sums, step_count(block) - 2, branch->guard, branch->inverted, &loop.test);
        changed |= change(shaper, &loop);
    }
    return changed;
}
