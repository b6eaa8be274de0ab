/* safeguards.c: the copies, the watches on input and the checks at entry that a loop's stages need. */
#include "loops/plan.h"

/* ---- Copies ---- */

int plan_copy(const LoopPlan *plan, const Copy *copy) {
    guint index = 0;
    return copy && g_ptr_array_find(plan->copies, copy, &index) ? (int)index : -1;
}

static bool is_one_stage(unsigned stages) {
    return (stages & (stages - 1)) == 0;
}

static unsigned stage_bit(const LoopPlan *plan, const Step *step) {
    return step && !step->is_free ? 1U << plan_stage(plan, step) : 0;
}

static unsigned stages_of_local(const LoopPlan *plan, LLVMValueRef local) {
    const int object = alias_object_of(effect_aliases(plan->body->finder), local);
    const GPtrArray *users = pointer_users(plan->body, local);
    unsigned stages = 0;
    EACH_VALUE(user, users)
        stages |= stage_bit(plan, body_step(plan->body, user));
    EACH_IN(Touch, touch, plan->memory->touches)
        if (!LLVMIsAAllocaInst(touch->root) && object_set_has(touch->access.objects, object))
            stages |= stage_bit(plan, touch->step);
    return stages;
}

void choose_copies(LoopPlan *plan) {
    EACH_IN(Copy, copy, plan->memory->copies) {
        unsigned stages = stage_bit(plan, copy->taker);
        EACH_IN(Touch, touch, copy->touches)
            stages |= stage_bit(plan, touch->step);
        const Stage *first = &plan->stages[__builtin_ctz(stages)];
        if (is_one_stage(stages) && (copy->taker || (!first->is_parallel && !first->guesses)))
            continue;
        const bool is_wide = !is_one_stage(stages) || plan->graph->choices.guesses;
        plan->copy_traits[plan->copies->len] =
            (is_wide ? WEIR_COPY_EACH_ITERATION : 0) | (copy->taker ? 0 : WEIR_COPY_BACK);
        g_ptr_array_add(plan->copies, copy);
    }
    EACH_VALUE(local, plan->memory->locals)
        if (!is_one_stage(stages_of_local(plan, local)))
            g_ptr_array_add(plan->shared_locals, local);
}

/* ---- Input ---- */

/* Whether the later stages need nothing that comes after the step. */
static bool ends_iteration(const LoopPlan *plan, const Step *read) {
    const Body *body = plan->body;
    EACH_IN(Step, step, body->steps) {
        if (plan_stage(plan, step) <= 0 || step->instructions->len == 0)
            continue;
        const Step *last =
            step->is_state ? body_step(body, phi_input(body, body->loop, step->instruction, true)) : step;
        const bool is_harmless = !last || (last->is_free && last->place->controllers->len == 0) ||
                                 (last->instruction && LLVMIsATerminatorInst(last->instruction));
        if (!is_harmless && last->index >= read->index)
            return false;
    }
    return true;
}

static bool only_calls_streams(const Body *body, const Step *step) {
    EACH_VALUE(instruction, step->instructions) {
        const Effects *effects = effects_of(body->finder, instruction);
        if ((effects->traits & EFFECT_INPUT) && !effects->is_stream_call)
            return false;
    }
    return true;
}

bool watch_reads(LoopPlan *plan) {
    const Step *output = NULL;
    EACH_IN(Step, step, plan->body->steps)
        output = !output && (step->traits & EFFECT_OUTPUT) ? step : output;
    EACH_IN(Step, step, plan->body->steps) {
        if (!output || !(step->traits & EFFECT_INPUT) || plan_stage(plan, step) == plan_stage(plan, output))
            continue;
        if (plan_stage(plan, step) != 0 || plan->stages[0].guesses || !only_calls_streams(plan->body, step) ||
            (step->index > output->index && !ends_iteration(plan, step)))
            return false;
        plan->watches[step->index] = step->index < output->index ? READ_STARTS_ITERATION : READ_ENDS_ITERATION;
    }
    return true;
}

/* ---- Checks ---- */

static void check_pair(const LoopPlan *plan, CheckKind kind, const Touch *first, const Touch *second) {
    g_array_append_vals(plan->checks, &(Check){kind, first->reach, second->reach, 0, 0, 0}, 1);
}

/* Within a stage an iteration keeps its order, unless a copy or a log takes one of the two elsewhere. */
static void check_conflict(const LoopPlan *plan, const Conflict *conflict) {
    const int stage = plan_stage(plan, conflict->first->step);
    const bool is_plain = stage == plan_stage(plan, conflict->second->step) && !plan->stages[stage].guesses &&
                          plan_copy(plan, conflict->first->copy) < 0 && plan_copy(plan, conflict->second->copy) < 0;
    if (conflict->is_checked && (!is_plain || plan->stages[stage].is_parallel))
        check_pair(plan, is_plain || conflict->within ? CHECK_UNCARRIED : CHECK_APART, conflict->first,
                   conflict->second);
}

static void check_stays_the_same(const LoopPlan *plan, LLVMValueRef load) {
    EACH_IN(Touch, read, plan->memory->touches)
        EACH_IN(Touch, other, plan->memory->touches)
            if (read->instruction == load && touches_may_meet(read, other))
                check_pair(plan, CHECK_APART, read, other);
}

/* Each check has grounds, which need checks in their turn. */
static void check_grounds(LoopPlan *plan, Grounds *grounds) {
    const Space *space = plan->memory->space;
    if (plan->memory->is_counted)
        grounds_add_level(grounds, space, 0);
    for (guint checks = 0, premises = 0, loads = 0;;) {
        if (checks < plan->checks->len) {
            const Check check = g_array_index(plan->checks, Check, checks++);
            grounds_add(grounds, space, check.first.address);
            grounds_add(grounds, space, check.second.address);
            if (check.kind == CHECK_UNCARRIED)
                grounds_add_level(grounds, space, 0);
        } else if (premises < grounds->premises->len) {
            const Check check = premise_check(grounds->premises->pdata[premises++]);
            g_array_append_val(plan->checks, check);
        } else if (loads < grounds->loads->len) {
            check_stays_the_same(plan, ((Symbol *)grounds->loads->pdata[loads++])->value);
        } else {
            break;
        }
    }
    plan->reads_memory = grounds->loads->len > 0;
}

void gather_checks(LoopPlan *plan) {
    Grounds grounds = grounds_new(plan->body->arena);
    EACH_IN(Copy, copy, plan->copies) {
        for (guint i = 0; i < copy->checks->len; i++) {
            Check check = g_array_index(copy->checks, Check, i);
            check.copy = plan_copy(plan, copy);
            g_array_append_val(plan->checks, check);
        }
        EACH_IN(Affine, guard, copy->guards)
            grounds_add(&grounds, plan->memory->space, guard);
    }
    EACH_IN(Affine, form, plan->memory->assumed)
        grounds_add(&grounds, plan->memory->space, form);
    EACH_IN(Conflict, conflict, plan->memory->conflicts)
        check_conflict(plan, conflict);
    check_grounds(plan, &grounds);
}
