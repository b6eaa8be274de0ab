/* roles.c: a function runs its stages' steps, works out the free ones, follows the branches that those depend on, and
 * receives the rest. */
#include "loops/code.h"

typedef struct {
    const LoopPlan *plan;
    Role *role;
    GPtrArray *waiting; /* Step: kept, but not yet looked into */
} Needs;

const Step *value_step(const Body *body, LLVMValueRef value) {
    if (!LLVMValueIsBasicBlock(value))
        return body_step(body, value);
    return body_place(body, ir_block(body->loops, LLVMValueAsBasicBlock(value)))->branch;
}

static bool is_plain_branch(const Step *step) {
    return step->instruction && LLVMIsATerminatorInst(step->instruction);
}

bool role_owns(const LoopPlan *plan, const Role *role, const Step *step) {
    const int stage = plan_stage(plan, step);
    return (stage >= role->first && stage <= role->last) || (role->holds_all_state && step->is_state);
}

int result_stage(const LoopPlan *plan, LLVMValueRef value) {
    const int stage = plan_stage(plan, body_step(plan->body, value)), last = plan->stage_count - 1;
    if (plan->graph->choices.guesses)
        return has_sure_front(plan) && (stage == 0 || (stage < 0 && !plan->memory->is_counted)) ? 0 : last;
    return stage >= 0 ? stage : plan->memory->is_counted ? last : 0;
}

const Reduction *parallel_reduction(const LoopPlan *plan, LLVMValueRef value) {
    const Body *body = plan->body;
    EACH_IN(Reduction, reduction, plan->graph->reductions) {
        if ((value == reduction->phi || value == phi_input(body, body->loop, reduction->phi, true)) &&
            plan->stages[plan_stage(plan, body_step(body, value))].is_parallel)
            return reduction;
    }
    return NULL;
}

static void keep(const Needs *needs, const Step *step) {
    if (!needs->role->keeps[step->index])
        g_ptr_array_add(needs->waiting, (void *)step);
    needs->role->keeps[step->index] = true;
}

static void need_value(const Needs *needs, LLVMValueRef value) {
    const Step *step = value_step(needs->plan->body, value);
    if (step && (step->is_free || role_owns(needs->plan, needs->role, step)))
        keep(needs, step);
    else if (step && !g_ptr_array_find(needs->role->received, value, NULL))
        g_ptr_array_add(needs->role->received, value);
}

static void need_place(const Needs *needs, const Place *place) {
    EACH_IN(Place, controller, place->controllers)
        keep(needs, controller->branch);
}

static void need_sources(const Needs *needs, LLVMValueRef instruction) {
    const Body *body = needs->plan->body;
    const bool is_phi = LLVMIsAPHINode(instruction), is_of_header = body_block(body, instruction) == body->loop->header;
    if (is_phi && body_step(body, instruction)->is_free)
        return;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(instruction); i++) {
        if (!LLVMValueIsBasicBlock(LLVMGetOperand(instruction, i)))
            need_value(needs, LLVMGetOperand(instruction, i));
        const Place *from = is_phi && !is_of_header
                                ? body_place(body, ir_block(body->loops, LLVMGetIncomingBlock(instruction, i)))
                                : NULL;
        if (from && place_chooses(body, from))
            keep(needs, from->branch);
        else if (from)
            need_place(needs, from);
    }
}

static void follow_needs(const Needs *needs) {
    while (needs->waiting->len) {
        const Step *step = g_ptr_array_steal_index_fast(needs->waiting, needs->waiting->len - 1);
        need_place(needs, step->place);
        if (step == step->place->branch && step->place->inner && !role_owns(needs->plan, needs->role, step)) {
            need_value(needs, LLVMBasicBlockAsValue(step->place->block->block));
            continue;
        }
        EACH_VALUE(instruction, step->instructions)
            need_sources(needs, instruction);
    }
}

/* An exit matters to whoever reports it, and to whoever has work after it. */
static void need_exits(const Needs *needs) {
    const LoopPlan *plan = needs->plan;
    const Role *role = needs->role;
    bool matters = role->sets_exit || (role->guesses && !role->is_parallel);
    for (guint i = plan->body->steps->len; !plan->memory->is_counted && i-- > 0;) {
        const Step *step = plan->body->steps->pdata[i];
        if (matters && step->is_exit && plan_stage(plan, step) <= role->last)
            keep(needs, step);
        matters |= role->keeps[i] && !step->is_free;
        follow_needs(needs);
    }
}

static Role with_needs(const LoopPlan *plan, Role role) {
    Arena *arena = plan->body->arena;
    role.keeps = NEW_ARRAY(arena, bool, plan->body->steps->len);
    role.received = arena_list(arena);
    role.sets_exit &= !plan->memory->is_counted;
    const Needs needs = {plan, &role, arena_list(arena)};
    EACH_IN(Step, step, plan->body->steps)
        if (role_owns(plan, &role, step) && !is_plain_branch(step) && step->instructions->len)
            keep(&needs, step);
    EACH_IN(Copy, copy, plan->copies)
        if (copy->taker && !role.is_serial && role_owns(plan, &role, copy->taker))
            keep(&needs, copy->taker);
    EACH_VALUE(result, plan->body->results)
        if (result_stage(plan, result) >= role.first && result_stage(plan, result) <= role.last)
            need_value(&needs, result);
    follow_needs(&needs);
    need_exits(&needs);
    return role;
}

Role stage_role(const LoopPlan *plan, int stage) {
    const bool commits = plan->graph->choices.guesses && stage == plan->stage_count - 1;
    const bool follows_guess = plan->graph->choices.guesses && !has_sure_front(plan);
    return with_needs(plan, (Role){stage, stage, .is_parallel = plan->stages[stage].is_parallel,
                                   .guesses = plan->stages[stage].guesses, .commits = commits,
                                   .sets_exit = follows_guess ? commits : stage == 0,
                                   .holds_all_state = follows_guess && commits});
}

Role serial_role(const LoopPlan *plan) {
    return with_needs(plan, (Role){0, plan->stage_count - 1, .is_serial = true, .sets_exit = true});
}

Role redo_role(const LoopPlan *plan) {
    return with_needs(plan, (Role){.first = 1, .last = plan->stage_count - 1});
}
