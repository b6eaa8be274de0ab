/* graph.c: dependences through values, branches, memory and the world outside. */
#include "loops/graph.h"

#include "base/digraph.h"

enum {
    STREAMS = EFFECT_INPUT | EFFECT_OUTPUT,
    PINNED = STREAMS | EFFECT_ENDS | EFFECT_WORLD | EFFECT_HEAP | EFFECT_THREAD | EFFECT_USES_ERRNO,
    ERRNO = EFFECT_SETS_ERRNO | EFFECT_USES_ERRNO,
    STEADY_DEPTH = 4,
};

/* A store that runs in fewer of the iterations may be a rare one. */
static const double rare_share = 0.6;

static void depend(const LoopGraph *graph, const Step *from, const Step *to, Obstacle reason) {
    const Dependence dependence = {from, to, reason.why != NULL, reason};
    if (from && !from->is_free && !to->is_free && (from != to || reason.why))
        g_ptr_array_add(graph->dependences, CLONE(graph->memory->body->arena, Dependence, &dependence));
}

static void follow(const LoopGraph *graph, const Step *from, const Step *to) {
    depend(graph, from, to, (Obstacle){0});
}

static void tie(const LoopGraph *graph, const Step *first, const Step *second, Obstacle reason) {
    depend(graph, first, second, reason);
    depend(graph, second, first, reason);
}

/* ---- Guessed ways ---- */

unsigned step_traits(const LoopGraph *graph, const Step *step) {
    return graph->choices.guesses_ways ? step->usual_traits : step->traits;
}

bool is_guessed_away(const LoopGraph *graph, LLVMValueRef instruction) {
    return graph->choices.guesses_ways && is_detour(graph->memory->body, instruction);
}

bool is_guessed_steady(const LoopGraph *graph, const Step *step) {
    return graph->choices.guesses_ways && g_ptr_array_find(graph->choices.steady, step, NULL);
}

static bool may_be(LLVMValueRef value, LLVMValueRef phi, int depth) {
    const bool chooses = LLVMIsAPHINode(value) || LLVMIsASelectInst(value) || calls_intrinsic(value, "llvm.smax.") ||
                         calls_intrinsic(value, "llvm.smin.") || calls_intrinsic(value, "llvm.umax.") ||
                         calls_intrinsic(value, "llvm.umin.");
    for (int i = 0; value != phi && chooses && depth > 0 && i < MIN(LLVMGetNumOperands(value), STEADY_DEPTH); i++)
        if (may_be(LLVMGetOperand(value, (unsigned)i), phi, depth - 1))
            return true;
    return value == phi;
}

GPtrArray *find_steady_phis(const LoopGraph *graph) {
    const Body *body = graph->memory->body;
    GPtrArray *steady = arena_list(body->arena);
    EACH_IN(Step, step, body->steps) {
        LLVMValueRef phi = step->instruction;
        if (step->is_state && graph->knot_of[step->index]->cycles * 2 >= body->cycles && fits_log(LLVMTypeOf(phi)) &&
            may_be(phi_input(body, body->loop, phi, true), phi, STEADY_DEPTH))
            g_ptr_array_add(steady, step);
    }
    return steady;
}

/* ---- Values and branches ---- */

static void add_state(const LoopGraph *graph, const Step *step) {
    const Body *body = graph->memory->body;
    EACH_IN(Reduction, reduction, graph->reductions)
        if (reduction->phi == step->instruction)
            return;
    LLVMValueRef next = phi_input(body, body->loop, step->instruction, true), user = NULL;
    EACH_USE(use, step->instruction)
        user = body_step(body, LLVMGetUser(use)) ? LLVMGetUser(use) : user;
    const bool is_float = LLVMGetTypeKind(LLVMTypeOf(next)) == LLVMFloatTypeKind ||
                          LLVMGetTypeKind(LLVMTypeOf(next)) == LLVMDoubleTypeKind;
    depend(graph, step, step,
           (Obstacle){is_float ? "each iteration needs a float from the one before, and their order is kept"
                               : "each iteration needs a value from the one before",
                      LLVMIsAInstruction(next), user});
}

static void add_controllers(const LoopGraph *graph, const Place *place, const Step *step) {
    EACH_IN(Place, controller, place->controllers)
        follow(graph, controller->branch, step);
}

static void add_sources(const LoopGraph *graph, const Step *step) {
    const Body *body = graph->memory->body;
    add_controllers(graph, step->place, step);
    EACH_VALUE(instruction, step->instructions) {
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            const Step *source = body_step(body, LLVMGetOperand(instruction, (unsigned)i));
            if (!is_guessed_steady(graph, source))
                follow(graph, source, step);
        }
        for (unsigned i = 0; LLVMIsAPHINode(instruction) && !step->is_state && i < LLVMCountIncoming(instruction);
             i++) {
            const Place *from = body_place(body, ir_block(body->loops, LLVMGetIncomingBlock(instruction, i)));
            if (from && place_chooses(body, from))
                follow(graph, from->branch, step);
            else if (from)
                add_controllers(graph, from, step);
        }
    }
    if (step->is_state)
        add_state(graph, step);
}

static LLVMValueRef instruction_with(const Body *body, const Step *step, unsigned traits) {
    EACH_VALUE(instruction, step->instructions)
        if (effects_of(body->finder, instruction)->traits & traits)
            return instruction;
    return step->instruction;
}

static void add_exit(LoopGraph *graph, const Step *exit) {
    const Body *body = graph->memory->body;
    LLVMValueRef branch = instruction_with(body, exit, EFFECT_ENDS);
    EACH_WAY(way, exit->place->ways)
        if (exit->is_exit && !body_place(body, way->to))
            branch = LLVMGetBasicBlockTerminator(way->from->block);
    graph->drops_any |= graph->choices.guesses_exits;
    EACH_IN(Step, step, body->steps)
        if (!graph->choices.guesses_exits)
            depend(graph, exit, step, (Obstacle){"whether it goes on depends on the iteration's work", branch, NULL});
}

/* ---- Memory ---- */

bool fits_log(LLVMTypeRef type) {
    const LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMIntegerTypeKind
               ? LLVMGetIntTypeWidth(type) <= 64
               : kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind || kind == LLVMPointerTypeKind;
}

bool touch_can_be_logged(const Touch *touch) {
    LLVMValueRef access = touch->instruction;
    return (LLVMIsALoadInst(access) || LLVMIsAStoreInst(access)) && touch->access.pointer && !LLVMGetVolatile(access) &&
           fits_log(LLVMTypeOf(LLVMIsALoadInst(access) ? access : LLVMGetOperand(access, 0)));
}

/* Whether its address depends on data. */
static bool is_scattered(const Space *space, const Touch *touch) {
    for (guint i = 0; touch->start && i < space->levels->len; i++)
        if ((affine_counters(touch->start) >> i & 1) && !((Level *)space->levels->pdata[i])->loop)
            return true;
    return !touch->start || space_has_rows(space, touch->start);
}

static bool may_be_guessed(const Memory *memory, const Touch *write, const Touch *other) {
    const bool is_rare = is_scattered(memory->space, write) || is_scattered(memory->space, other) ||
                         body_runs(memory->body, write->instruction) < rare_share;
    return other->access.writes || (touch_can_be_logged(other) && is_rare);
}

static void add_conflict(LoopGraph *graph, const Conflict *conflict) {
    const Touch *write = conflict->first->access.writes ? conflict->first : conflict->second;
    const Touch *other = write == conflict->first ? conflict->second : conflict->first;
    if (conflict->within)
        follow(graph, conflict->first->step, conflict->second->step);
    const bool is_detoured = is_guessed_away(graph, other->instruction);
    if (conflict->across && graph->choices.guesses && (is_detoured || may_be_guessed(graph->memory, write, other)))
        graph->drops_any = true;
    else if (conflict->across)
        tie(graph, write->step, other->step,
            (Obstacle){other->access.writes ? "iterations may write the same memory"
                                            : "an iteration may read memory that another writes",
                       write->instruction, other->instruction});
}

static void add_copy(LoopGraph *graph, const Copy *copy) {
    if (copy->taker)
        follow(graph, copy->taker, copy->reader);
    if (copy->strays->len == 0)
        return;
    const Touch *stray = copy->strays->pdata[0];
    graph->drops_any = true;
    EACH_IN(Touch, touch, copy->touches)
        if (!graph->choices.guesses)
            tie(graph, touch->step, stray->step,
                (Obstacle){"an iteration may use more of a buffer than it fills", touch->instruction,
                           stray->instruction});
}

/* ---- Effects ---- */

static bool uses_errno(const Body *body) {
    EACH_IN(Step, step, body->steps)
        if (step->traits & EFFECT_USES_ERRNO)
            return true;
    return false;
}

bool step_is_pinned(const LoopGraph *graph, const Step *step) {
    const unsigned traits = step_traits(graph, step) & ~(graph->choices.buffers_output ? EFFECT_OUTPUT : 0U);
    return (traits & PINNED) || ((traits & ERRNO) && uses_errno(graph->memory->body));
}

/* Ties together all the steps that have one of `traits`, if any has one of `needed`. */
static void keep_order(const LoopGraph *graph, unsigned needed, unsigned traits, const char *why) {
    const Body *body = graph->memory->body;
    const Step *first = NULL;
    EACH_IN(Step, step, body->steps)
        first = !first && (step_traits(graph, step) & needed) ? step : first;
    EACH_IN(Step, step, body->steps)
        if (first && (step_traits(graph, step) & traits))
            tie(graph, first, step,
                (Obstacle){why, instruction_with(body, first, needed), instruction_with(body, step, traits)});
}

static void add_effects(const LoopGraph *graph) {
    const unsigned output = graph->choices.orders_input ? STREAMS : EFFECT_OUTPUT;
    keep_order(graph, EFFECT_OUTPUT, output, graph->choices.buffers_output ? NULL : "its output keeps its order");
    keep_order(graph, EFFECT_INPUT, EFFECT_INPUT, "its input is read in order");
    keep_order(graph, EFFECT_WORLD, STREAMS | EFFECT_WORLD | EFFECT_ENDS,
               "its system calls and volatile accesses keep their order");
    keep_order(graph, EFFECT_ENDS, EFFECT_OUTPUT | EFFECT_ENDS, "it may end the program");
    keep_order(graph, EFFECT_RANDOM, EFFECT_RANDOM, "the C library keeps state from one call to the next");
    keep_order(graph, EFFECT_HEAP, EFFECT_HEAP, "it allocates memory that outlives the iteration");
    keep_order(graph, EFFECT_THREAD, EFFECT_THREAD, "it uses a thread-local variable");
    keep_order(graph, EFFECT_USES_ERRNO, ERRNO, "it uses errno");
}

/* ---- Components ---- */

static void find_knots(LoopGraph *graph) {
    const Body *body = graph->memory->body;
    Digraph digraph = digraph_new(body->arena, (int)body->steps->len);
    EACH_IN(Dependence, dependence, graph->dependences)
        digraph_add(&digraph, dependence->to->index, dependence->from->index);
    const Components found = digraph_components(&digraph);
    Knot *knot = NULL;
    for (int i = 0; i < digraph.count; i++) {
        Step *step = body->steps->pdata[found.nodes[i]];
        if (step->is_free)
            continue;
        if (!knot || !found.cycle[step->index] || found.cycle[step->index] != found.cycle[found.nodes[i - 1]]) {
            const Knot fresh = {arena_list(body->arena), arena_list(body->arena), arena_list(body->arena), NULL, 0,
                                (int)graph->knots->len};
            g_ptr_array_add(graph->knots, knot = CLONE(body->arena, Knot, &fresh));
        }
        g_ptr_array_add(knot->steps, step);
        knot->cycles += step->cycles;
        graph->knot_of[step->index] = knot;
    }
}

/* A dependence with two lines says most, and one of heavy steps matters most. */
static double telling(const Dependence *dependence) {
    return (1 + dependence->from->cycles + dependence->to->cycles) * (dependence->reason.to ? 1 : 0.5) *
           (dependence->reason.from == dependence->reason.to ? 0.9 : 1);
}

static void join_knots(const LoopGraph *graph) {
    EACH_IN(Dependence, dependence, graph->dependences) {
        Knot *from = graph->knot_of[dependence->from->index], *to = graph->knot_of[dependence->to->index];
        if (from == to && dependence->across && (!from->carried || telling(dependence) > telling(from->carried)))
            from->carried = dependence;
        if (from != to && !g_ptr_array_find(to->sources, from, NULL)) {
            g_ptr_array_add(to->sources, from);
            g_ptr_array_add(from->targets, to);
        }
    }
}

LoopGraph *loop_graph_of(const Memory *memory, Choices choices) {
    const Body *body = memory->body;
    Arena *arena = body->arena;
    LoopGraph *graph = CLONE(
        arena, LoopGraph,
        &((LoopGraph){memory, choices, arena_list(arena), choices.guesses ? arena_list(arena) : find_reductions(body),
                      arena_list(arena), NEW_ARRAY(arena, Knot *, body->steps->len), false}));
    EACH_IN(Step, step, body->steps) {
        add_sources(graph, step);
        graph->drops_any |= is_guessed_steady(graph, step) || step_traits(graph, step) != step->traits;
        if ((step->is_exit && !memory->is_counted) || (step->traits & EFFECT_ENDS))
            add_exit(graph, step);
    }
    EACH_IN(Conflict, conflict, memory->conflicts)
        add_conflict(graph, conflict);
    EACH_IN(Copy, copy, memory->copies)
        add_copy(graph, copy);
    add_effects(graph);
    find_knots(graph);
    join_knots(graph);
    return graph;
}
