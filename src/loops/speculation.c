/* speculation.c: a stage that guesses leaves no trace. Its stores go to a log or to private memory, and those of its
 * loads that another iteration might change are logged, to be compared when its turn comes. */
#include "loops/plan.h"

enum {
    MOST_LOGGED_RUNS = 32,
    LOG_CYCLES = 12,

};

static bool is_private(const Touch *touch) {
    return touch->is_local || touch->copy;
}

static bool can_be_fenced(const Touch *touch) {
    return touch->access.bytes &&
           (touch->copy || (touch->whole.address && touch->is_local && LLVMIsAAllocaInst(touch->root)));
}

const bool *find_late_knots(const LoopGraph *graph) {
    const Body *body = graph->memory->body;
    bool *is_late = NEW_ARRAY(body->arena, bool, graph->knots->len);
    EACH_IN(Step, step, body->steps)
        if ((step_traits(graph, step) & ~UNDOABLE_TRAITS) || is_guessed_steady(graph, step))
            is_late[graph->knot_of[step->index]->index] = true;
    EACH_IN(Touch, touch, graph->memory->touches) {
        const bool can_wait = !graph->choices.guesses_exits && touch_can_be_logged(touch) && !touch->may_be_local &&
                              body_runs(body, touch->instruction) <= MOST_LOGGED_RUNS;
        if (touch->access.writes && !is_guessed_away(graph, touch->instruction) &&
            !(is_private(touch) ? can_be_fenced(touch) : can_wait))
            is_late[graph->knot_of[touch->step->index]->index] = true;
    }
    return is_late;
}

void settle_front(LoopPlan *plan) {
    if (plan->stages[0].is_parallel)
        return;
    plan->stages[0].guesses = plan->graph->choices.guesses_exits;
    EACH_IN(Conflict, conflict, plan->memory->conflicts)
        plan->stages[0].guesses |= conflict->across && (plan_stage(plan, conflict->first->step) == 0) !=
                                                           (plan_stage(plan, conflict->second->step) == 0);
}

static bool guesses(const LoopPlan *plan, const Touch *touch) {
    const bool is_skipped = touch->step->instructions->len && is_guessed_away(plan->graph, touch->instruction);
    return plan->stages[plan_stage(plan, touch->step)].guesses && !is_skipped;
}

static bool log_touch(LoopPlan *plan, const Touch *touch) {
    const double runs = body_runs(plan->body, touch->instruction);
    if (g_hash_table_add(plan->logged, touch->instruction)) {
        plan->stages[plan_stage(plan, touch->step)].cycles += runs * LOG_CYCLES;
        plan->stages[plan->stage_count - 1].cycles += runs * LOG_CYCLES / 2;
    }
    return touch_can_be_logged(touch) && runs <= MOST_LOGGED_RUNS && !is_private(touch);
}

/* A load must also be logged to see the logged stores of its own iteration. */
static bool log_if_exposed(LoopPlan *plan, const Conflict *conflict, const Touch *read, const Touch *write) {
    const bool is_exposed = conflict->across || (conflict->within && guesses(plan, write) && !is_private(write));
    return read->access.writes || !guesses(plan, read) || !is_exposed || log_touch(plan, read);
}

/* Past a guessed exit, an address that follows the iteration's number can be anywhere. */
static bool keeps_to_its_form(const LoopPlan *plan, const Touch *touch) {
    Grounds grounds = grounds_new(plan->body->arena);
    grounds_add(&grounds, plan->memory->space, touch->reach.address);
    return touch->start && (plan->memory->is_counted || !(grounds.levels & 1));
}

static void fence_if_wild(LoopPlan *plan, const Touch *touch) {
    if (keeps_to_its_form(plan, touch) && touch->copy)
        return;
    const Affine *offset = affine_sum(plan->body->arena, touch->reach.address, -1, touch->whole.address);
    const Check check = {CHECK_FITS, {offset, 0}, .most = touch->whole.bytes - touch->reach.bytes};
    if (keeps_to_its_form(plan, touch) && offset && table_expects(plan->memory->table, &check, 1))
        g_array_append_val(plan->checks, check);
    else
        g_ptr_array_add(plan->fenced, (void *)touch);
}

/* An iteration is redone on the record as the front left it. */
static bool spoils_record(const LoopPlan *plan, const Conflict *conflict) {
    return !plan->stages[0].is_parallel && !plan->stages[0].guesses && plan_stage(plan, conflict->first->step) == 0 &&
           guesses(plan, conflict->second) && conflict->second->access.writes && is_private(conflict->second);
}

static bool secure_store(LoopPlan *plan, const Touch *touch) {
    if (!is_private(touch))
        return plan->stages[plan_stage(plan, touch->step)].is_parallel && log_touch(plan, touch);
    /* The copy that goes back must not hold what was guessed past the exit. */
    EACH_IN(Step, exit, plan->body->steps)
        if (touch->copy && exit->is_exit && exit->index < touch->step->index &&
            plan_stage(plan, exit) > plan_stage(plan, touch->step))
            return false;
    fence_if_wild(plan, touch);
    return true;
}

/* A detour happens when its iteration is redone, and a steady phi is real only in the last stage. So a front that is
 * not redone may have nothing to do with either. */
static bool ways_can_be_guessed(const LoopPlan *plan) {
    const Body *body = plan->body;
    unsigned detoured = 0, in_front = 0;
    EACH_IN(Step, step, body->steps) {
        const bool is_in_front = plan_stage(plan, step) == 0 && !plan->stages[0].is_parallel;
        if (is_guessed_steady(plan->graph, step) && plan_stage(plan, step) != plan->stage_count - 1)
            return false;
        detoured |= is_in_front || step->traits == step_traits(plan->graph, step) ? 0 : step->traits;
        in_front |= is_in_front && !plan->stages[0].guesses ? step->traits : 0;
        EACH_VALUE(instruction, step->instructions)
            for (int i = 0; is_in_front && i < LLVMGetNumOperands(instruction); i++)
                if (is_guessed_steady(plan->graph, body_step(body, LLVMGetOperand(instruction, (unsigned)i))))
                    return false;
    }
    return !(detoured & ~UNDOABLE_TRAITS) || !(in_front & ~UNDOABLE_TRAITS);
}

/* An iteration that strays from its copy is run again on the real memory, which `redo` would not use. */
static bool fence_strays(LoopPlan *plan) {
    EACH_IN(Copy, copy, plan->copies) {
        EACH_IN(Touch, stray, copy->strays) {
            if (!plan->stages[plan_stage(plan, stray->step)].guesses || has_sure_front(plan))
                return false;
            g_ptr_array_add(plan->fenced, stray);
        }
    }
    return true;
}

bool secure_guesses(LoopPlan *plan) {
    if (!ways_can_be_guessed(plan) || !fence_strays(plan))
        return false;
    const bool *is_late = find_late_knots(plan->graph);
    EACH_IN(Knot, knot, plan->graph->knots)
        if (is_late[knot->index] && plan->stages[plan->stage_of[knot->index]].guesses)
            return false;
    EACH_IN(Touch, touch, plan->memory->touches)
        if (touch->access.writes && guesses(plan, touch) && !secure_store(plan, touch))
            return false;
    EACH_IN(Conflict, conflict, plan->memory->conflicts)
        if (spoils_record(plan, conflict) || !log_if_exposed(plan, conflict, conflict->first, conflict->second) ||
            !log_if_exposed(plan, conflict, conflict->second, conflict->first))
            return false;
    return true;
}
