/* fuse.c: puts the machine's defined operations in place of the steps that they do the work of.
 *
 * A fused step stands where the last of its steps stood, unless something needs it sooner. Then it is brought forward,
 * with all that it needs in turn. The code is not tidy afterwards, so this is the last pass. */
#include "code/fusion.h"
#include "code/shaper.h"

typedef struct {
    Shaper *shaper;
    const StepGraph *graph;
    const PatternMatch **cover;
    bool *is_written;
    GPtrArray *steps;
    int next_exit; /* the first node of an exit that is not written yet */
    /* Guarded jumps since a fused store gave results. It may be held back by a guard, and then they are stale. */
    int trusted_jumps;
} Fuser;

static Step *fused_step(const Fuser *fuser, const PatternMatch *match) {
    const StepGraph *graph = fuser->graph;
    const Operation *operation = match->pattern->operation;
    Step *fused = step_new(fuser->shaper->code, STEP_OPERATE, operation->inputs, operation->outputs, 0);
    fused->operation = operation;
    for (int i = 0; i < operation->inputs; i++)
        fused->inputs[i] = match->inputs[i] == NONE ? constant_operand(0) : graph->values[match->inputs[i]].operand;
    for (int i = 0; i < operation->outputs; i++)
        fused->outputs[i] = match->outputs[i] == NONE ? shape_temporary(fuser->shaper)
                                                      : graph->nodes[match->outputs[i]].step->outputs[0];
    fused->line = graph->nodes[match->nodes[0]].step->line;
    for (int i = 0; i < match->size; i++) {
        const Step *step = graph->nodes[match->nodes[i]].step;
        if (!step_has(step, OP_LOADS | OP_STORES))
            continue;
        fused->access = step->access;
        fused->speculative = step->speculative;
        fused->guard = step->guard;
        fused->inverted = step->inverted;
        fused->line = step->line;
    }
    return fused;
}

static void find_next_exit(Fuser *fuser, int from) {
    while (from < fuser->graph->node_count && fuser->graph->nodes[from].step->kind < STEP_JUMP)
        from++;
    fuser->next_exit = from;
}

static void write_node(Fuser *fuser, int index) {
    const StepNode *nodes = fuser->graph->nodes;
    const PatternMatch *match = fuser->cover[index];
    const int *members = match ? match->nodes : &index, count = match ? match->size : 1;
    if (fuser->is_written[index])
        return;
    for (int i = 0; i < count; i++)
        fuser->is_written[members[i]] = true;
    for (int i = 0; i < count; i++)
        for (const StepEdge *edge = nodes[members[i]].in; edge; edge = edge->next_in)
            if (edge->ticks > 0)
                write_node(fuser, edge->from);
    for (int i = 0; i < count; i++)
        nodes[members[i]].step->speculative |=
            step_has(nodes[members[i]].step, OP_LOADS) && members[i] > fuser->next_exit;
    Step *step = match ? fused_step(fuser, match) : nodes[index].step;
    g_ptr_array_add(fuser->steps, step);
    if (match && step_has(step, OP_STORES) && step->output_count)
        fuser->trusted_jumps = 0;
    if (step->kind >= STEP_JUMP) {
        step->excludes = MIN(step->excludes, fuser->trusted_jumps);
        fuser->trusted_jumps++;
        find_next_exit(fuser, index + 1);
    }
}

static bool is_last_of(const PatternMatch *match, int node) {
    for (int i = 0; match && i < match->size; i++)
        if (match->nodes[i] > node)
            return false;
    return true;
}

static void fuse_graph(Fuser *fuser, const StepGraph *graph) {
    Arena *arena = arena_new();
    GPtrArray *matches = arena_list(arena);
    EACH_IN(OperationPattern, pattern, fuser->shaper->patterns)
        find_matches(arena, graph, pattern, matches);
    fuser->graph = graph;
    fuser->cover = choose_cover(arena, graph, matches);
    fuser->is_written = NEW_ARRAY(arena, bool, graph->node_count);
    find_next_exit(fuser, 0);
    for (int index = 0; index < graph->node_count; index++)
        if (is_last_of(fuser->cover[index], index))
            write_node(fuser, index);
    arena_free(arena);
}

bool shape_fuse(Shaper *shaper) {
    if (!shape_may(shaper, FEATURE_FUSION) || !shaper->patterns->len)
        return false;
    Fuser fuser = {.shaper = shaper};
    const GPtrArray *graphs =
        step_graphs(shaper->scratch, shaper->code->machine, shaper->subroutine, shaper->options->features, 0);
    EACH_IN(StepGraph, graph, graphs) {
        if (fuser.steps != graph->block->steps) {
            fuser.steps = graph->block->steps = arena_list(shaper->code->arena);
            fuser.trusted_jumps = MAX_DELAY_SLOTS + 1;
        }
        fuse_graph(&fuser, graph);
    }
    return false;
}
