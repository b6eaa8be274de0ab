/* outline.c: stages and components by their lines, and notes on what the plan rests on. */
#include "loops/outline.h"

#include <llvm-c/DebugInfo.h>

/* A phi has no line, so it takes that of an operand. */
static Loc loc_of(Arena *arena, LLVMValueRef value) {
    for (int hops = 0; hops < 4 && LLVMIsAPHINode(value) && !LLVMGetDebugLocLine(value); hops++) {
        LLVMValueRef phi = value;
        for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
            value = LLVMIsAInstruction(LLVMGetIncomingValue(phi, i)) ? LLVMGetIncomingValue(phi, i) : value;
    }
    return value ? ir_loc(arena, value) : (Loc){0};
}

/* The loop's own metadata has where its statement starts. */
static Loc loop_loc(Arena *arena, const IrLoop *loop) {
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(((IrBlock *)loop->latches->pdata[0])->block);
    Loc loc = loc_of(arena, LLVMGetDebugLocLine(jump) ? jump : LLVMGetBasicBlockTerminator(loop->header->block));
    LLVMValueRef hints = ir_metadata(jump, "llvm.loop");
    LLVMMetadataRef start =
        hints && LLVMGetNumOperands(hints) > 1 ? LLVMValueAsMetadata(LLVMGetOperand(hints, 1)) : NULL;
    if (start && loc.source && LLVMGetMetadataKind(start) == LLVMDILocationMetadataKind)
        loc = (Loc){loc.source, (int)LLVMDILocationGetLine(start), MAX((int)LLVMDILocationGetColumn(start), 1)};
    return loc;
}

LoopOutline *outline_new(Arena *arena, Weights *weights, const IrLoop *loop, LoopOptions options) {
    const LoopOutline outline = {arena_printf(arena, "%s", ir_name(LLVMGetBasicBlockParent(loop->header->block))),
                                 options.explains ? loop_loc(arena, loop) : (Loc){0},
                                 MIN(loop_cycles(weights, loop) / program_cycles(weights), 1),
                                 FORM_SERIAL,
                                 1,
                                 arena_list(arena),
                                 arena_list(arena),
                                 arena_list(arena),
                                 .why = NULL};
    return CLONE(arena, LoopOutline, &outline);
}

void outline_obstacle(Arena *arena, LoopOutline *outline, Obstacle obstacle, LoopOptions options) {
    outline->why = arena_printf(arena, "%s", obstacle.why);
    if (!options.explains)
        return;
    outline->from = loc_of(arena, obstacle.from ? obstacle.from : obstacle.to);
    outline->to = obstacle.from ? loc_of(arena, obstacle.to) : (Loc){0};
}

/* ---- Lines ---- */

static int by_line(const void *first, const void *second) {
    const Loc *a = first, *b = second;
    const int order = strcmp(a->source->path, b->source->path);
    return order ? order : a->line - b->line;
}

static void add_lines(Arena *arena, GArray *lines, const Knot *knot) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    EACH_IN(Step, step, knot->steps) {
        EACH_VALUE(instruction, step->instructions) {
            const bool only_jumps = LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction);
            if (only_jumps || !LLVMGetDebugLocLine(instruction) ||
                !g_hash_table_add(seen, GUINT_TO_POINTER(LLVMGetDebugLocLine(instruction))))
                continue;
            const Loc loc = ir_loc(arena, instruction);
            if (loc.source && !g_array_binary_search(lines, &loc, by_line, NULL))
                g_array_sort(g_array_append_val(lines, loc), by_line);
        }
    }
}

void outline_components(Arena *arena, LoopOutline *outline, const LoopPlan *plan) {
    EACH_IN(Knot, knot, plan->graph->knots) {
        const ComponentOutline component = {plan->stage_of[knot->index], knot->carried != NULL,
                                            knot->cycles / plan->body->cycles, arena_array(arena, sizeof(Loc)),
                                            arena_array(arena, sizeof(int))};
        add_lines(arena, component.lines, knot);
        EACH_IN(Knot, target, knot->targets)
            g_array_append_val(component.successors, target->index);
        g_ptr_array_add(outline->components, CLONE(arena, ComponentOutline, &component));
    }
}

/* ---- Plans ---- */

static LoopForm form_of(const LoopPlan *plan) {
    int parallel = 0;
    for (int i = 0; i < plan->stage_count; i++)
        parallel += plan->stages[i].is_parallel;
    return plan->stage_count == 1                        ? FORM_DOALL
           : !parallel                                   ? FORM_DSWP
           : parallel > 1 || plan->stages[0].is_parallel ? FORM_DOACROSS
                                                         : FORM_PS_DSWP;
}

static void add_note(Arena *arena, const LoopOutline *outline, guint count, const char *one, const char *many) {
    if (count)
        g_ptr_array_add(outline->notes, count == 1 ? (char *)one : arena_printf(arena, "%u %s", count, many));
}

static void add_notes(Arena *arena, const LoopOutline *outline, const LoopPlan *plan) {
    guint reductions = 0, snapshots = 0;
    EACH_IN(Reduction, reduction, plan->graph->reductions)
        reductions += plan->stages[plan_stage(plan, body_step(plan->body, reduction->phi))].is_parallel;
    EACH_IN(Copy, copy, plan->copies)
        snapshots += copy->taker != NULL;
    add_note(arena, outline, plan->memory->is_asserted, "the pragma asserts that its iterations share no memory", NULL);
    add_note(arena, outline, reductions, "a reduction is taken in batches", "reductions are taken in batches");
    add_note(arena, outline, plan->copies->len - snapshots, "a scratch buffer is private",
             "scratch buffers are private");
    add_note(arena, outline, snapshots, "a buffer is copied for a later stage", "buffers are copied for later stages");
    add_note(arena, outline, plan->buffers_output, "its output is buffered, and written in order", NULL);
    add_note(arena, outline, plan->checks->len > 0, "its addresses are checked as it is entered", NULL);
    add_note(arena, outline, plan->graph->choices.guesses_exits && !plan->memory->is_counted,
             "it guesses that the loop goes on", NULL);
    add_note(arena, outline, plan->graph->choices.guesses_ways, "it guesses that its rare branches are not taken",
             NULL);
    add_note(arena, outline, g_hash_table_size(plan->logged), "an access is logged, and committed in order",
             "accesses are logged, and committed in order");
}

void outline_plan(Arena *arena, LoopOutline *outline, const LoopPlan *plan, LoopOptions options) {
    outline->form = form_of(plan);
    outline->speed_up = plan->speed_up;
    double total = 0;
    for (int i = 0; i < plan->stage_count; i++)
        total += plan->stages[i].cycles;
    for (int i = 0; i < plan->stage_count; i++) {
        const Stage *stage = &plan->stages[i];
        const StageOutline own = {stage->is_parallel, stage->is_pinned, stage->guesses, stage->cycles / total,
                                  arena_array(arena, sizeof(Loc))};
        EACH_IN(Knot, knot, plan->graph->knots)
            if (options.explains && plan->stage_of[knot->index] == i)
                add_lines(arena, own.lines, knot);
        g_ptr_array_add(outline->stages, CLONE(arena, StageOutline, &own));
    }
    add_notes(arena, outline, plan);
}
