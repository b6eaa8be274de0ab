/* plan.c: makes a plan under each set of choices, and keeps the one that the cost model likes best. */
#include "loops/plan.h"

#include "loops/parallelise.h"

enum { STAGE_CYCLES = 6, VALUE_CYCLES = 5, SHARED_BYTES_A_CYCLE = 8, MOST_SHARED_BYTES = 1 << 20 };

/* A guess must promise more, since it may fail; and stages may add only so much work, for the sake of few cores. */
static const double least_speed_up = 1.25, guess_discount = 0.8, buffer_discount = 0.9, most_added_work = 0.5;

LLVMValueRef standard_stream(const Body *body, const char *name) {
    LLVMModuleRef module = LLVMGetGlobalParent(body->function);
    LLVMValueRef holder = LLVMGetNamedGlobal(module, name);
    if (holder && !ir_is_local(holder))
        return holder;
    if (holder)
        LLVMSetValueName2(holder, "", 0);
    return LLVMAddGlobal(module, LLVMPointerTypeInContext(LLVMGetModuleContext(module), 0), name);
}

LLVMValueRef output_stream(const Body *body, LLVMValueRef call) {
    LLVMValueRef stream = effects_of(body->finder, call)->stream;
    if (!stream)
        return standard_stream(body, "stdout");
    LLVMValueRef holder = LLVMIsALoadInst(stream) ? LLVMIsAGlobalVariable(LLVMGetOperand(stream, 0)) : NULL;
    if (holder && LLVMIsDeclaration(holder) && effects_of(body->finder, stream)->accesses->len == 0)
        return holder;
    return body_defines(body, stream) || LLVMIsAGlobalVariable(stream) ? NULL : stream;
}

static bool may_buffer_output(const Body *body) {
    LLVMValueRef stream = NULL;
    EACH_IN(Step, step, body->steps) {
        EACH_VALUE(call, step->instructions) {
            const Effects *effects = effects_of(body->finder, call);
            if (!(effects->traits & EFFECT_OUTPUT))
                continue;
            if (!effects->is_stream_call || !output_can_be_redirected(call) || !output_stream(body, call) ||
                (stream && stream != output_stream(body, call)))
                return false;
            stream = output_stream(body, call);
        }
    }
    return stream != NULL;
}

/* ---- Costs ---- */

static void charge_values(LoopPlan *plan, const Step *step, GHashTable *passed) {
    const int stage = plan_stage(plan, step);
    EACH_VALUE(instruction, step->instructions) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            LLVMValueRef value = LLVMGetOperand(instruction, (unsigned)i);
            const Step *source = body_step(plan->body, value);
            if (!source || source->is_free || plan_stage(plan, source) == stage || !g_hash_table_add(passed, value))
                continue;
            plan->stages[stage].cycles += VALUE_CYCLES;
            plan->stages[plan_stage(plan, source)].cycles += VALUE_CYCLES;
        }
    }
}

static double estimate_speed_up(LoopPlan *plan) {
    g_autoptr(GHashTable) passed = g_hash_table_new(NULL, NULL);
    double before = 0, total = 0, pinned = 0, slowest = 0, shared = 0;
    EACH_IN(Step, step, plan->body->steps) {
        before += step->is_free || step->instructions->len == 0 ? 0 : step->cycles;
        if (!step->is_free)
            charge_values(plan, step, passed);
    }
    EACH_VALUE(local, plan->shared_locals)
        shared += (double)object_bytes(plan->body, local);
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->stage_count; stage++) {
        const double cycles = stage->cycles + (plan->stage_count > 1 ? STAGE_CYCLES : 0);
        total += cycles;
        pinned += stage->is_pinned ? cycles : 0;
        slowest = MAX(slowest, stage->is_parallel ? 0 : cycles);
    }
    if (total > before * (1 + most_added_work) || shared > MOST_SHARED_BYTES || total <= 0)
        return 1;
    /* The first iteration takes its whole time, which matters where there are few. */
    const double trips = loop_trips(plan->body->weights, plan->body->loop);
    return before * trips / (total + (trips - 1) * MAX(MAX(slowest, pinned), total / PLANNED_CORES)) *
           (plan->graph->choices.guesses ? guess_discount : 1) *
           (plan->graph->choices.guesses_ways ? guess_discount : 1) * (plan->buffers_output ? buffer_discount : 1);
}

/* Its speed-up is 0 if it cannot be used. */
static LoopPlan *plan_with(const Memory *memory, Choices choices) {
    Arena *arena = memory->body->arena;
    const LoopGraph *graph = loop_graph_of(memory, choices);
    LoopPlan *plan = CLONE(
        arena, LoopPlan,
        &((LoopPlan){graph, memory, memory->body, NEW_ARRAY(arena, int, graph->knots->len), .copies = arena_list(arena),
                     .shared_locals = arena_list(arena), .logged = arena_table(arena, NULL, NULL),
                     .fenced = arena_list(arena), .watches = NEW_ARRAY(arena, ReadWatch, memory->body->steps->len),
                     .checks = arena_array(arena, sizeof(Check))}));
    if (choices.guesses && !graph->drops_any)
        return plan;
    assign_stages(plan, choices.guesses ? find_late_knots(graph) : NULL);
    if (choices.guesses)
        settle_front(plan);
    choose_copies(plan);
    if ((!choices.guesses || secure_guesses(plan)) && watch_reads(plan))
        plan->speed_up = estimate_speed_up(plan);
    return plan;
}

static Obstacle obstacle_of(const LoopPlan *plan) {
    const Knot *heaviest = NULL;
    EACH_IN(Knot, knot, plan->graph->knots)
        heaviest = knot->carried && (!heaviest || knot->cycles > heaviest->cycles) ? knot : heaviest;
    if (!heaviest)
        return (Obstacle){"it has too few iterations", NULL, NULL};
    Obstacle obstacle = heaviest->carried->reason;
    if (heaviest->cycles * 2 < plan->body->cycles)
        obstacle.why =
            arena_printf(plan->body->arena, "%s, and the rest is too little to hand to another core", obstacle.why);
    return obstacle;
}

LoopPlan *loop_plan_of(const Memory *memory, Obstacle *obstacle) {
    LoopPlan *plain = plan_with(memory, (Choices){.orders_input = true}), *best = plain;
    GPtrArray *steady = find_steady_phis(plain->graph);
    const Choices others[] = {{.orders_input = false},
                              {.buffers_output = true},
                              {.guesses = true},
                              {.guesses = true, .guesses_exits = true},
                              {.guesses = true, .guesses_ways = true, .steady = steady},
                              {.guesses = true, .guesses_exits = true, .guesses_ways = true, .steady = steady}};
    for (const Choices *choices = others; choices < others + G_N_ELEMENTS(others); choices++) {
        if (best->speed_up >= PLANNED_CORES * buffer_discount ||
            (choices->buffers_output && !may_buffer_output(memory->body)))
            continue;
        LoopPlan *plan = plan_with(memory, *choices);
        best = plan->speed_up > best->speed_up ? plan : best;
    }
    *obstacle = best->speed_up < least_speed_up ? obstacle_of(plain) : (Obstacle){0};
    if (obstacle->why)
        return plain;
    gather_checks(best);
    return best;
}
