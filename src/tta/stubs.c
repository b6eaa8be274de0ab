/* stubs.c: where a block leaves its variables otherwise than the next one wants them, a stub between moves them. */
#include "tta/joiner.h"

#include "tta/search.h"

static Piece *stub_for(Joiner *joiner, const Arrival *arrival, bool falls_through) {
    CodeBlock *target = joiner->subroutine->blocks->pdata[arrival->to];
    Step jump = {STEP_JUMP, .targets = &target, .target_count = 1, .guard = NONE, .line = arrival->line};
    CodeBlock block = {NONE, arena_list(joiner->arena), arrival->frequency, NULL};
    g_ptr_array_add(block.steps, &jump);
    const LiveSet *live = &joiner->survey.live[arrival->to];
    Dataflow *flow = dataflow_new(&joiner->context, &block, live, arrival->spots);
    set_wishes(flow->exits, live, joiner->states[arrival->to].entry);
    flow->exits->falls_through = falls_through;
    Problem problem = problem_for(joiner, flow, arrival->spots);
    Attempt *attempt = search_block(&problem, MIN(tries_for(joiner, &block), 2));
    if (attempt->failed) {
        report_failure(joiner, attempt);
        return NULL;
    }
    Piece *piece = piece_new(joiner->scheduling->arena, attempt);
    piece->stretch.block = NULL;
    add_link(joiner, flow->exits->label, &joiner->pieces[arrival->to], false);
    attempt_free(attempt);
    return piece;
}

static bool needs_stub(const Joiner *joiner, const Arrival *arrival) {
    return distance_between(arrival->spots, joiner->states[arrival->to].entry, joiner->survey.live[arrival->to].count);
}

static bool join_without_jump(Joiner *joiner, const Arrival *arrival) {
    BlockState *from = &joiner->states[arrival->from->index];
    from->falls_on = arrival->to == arrival->from->index + 1;
    return (from->falls_on && !needs_stub(joiner, arrival)) ||
           (from->after = stub_for(joiner, arrival, from->falls_on));
}

/* The hottest stub stands just before its block, if nothing else falls into that. */
static bool join_by_jump(Joiner *joiner, const Arrival *arrival) {
    BlockState *to = &joiner->states[arrival->to];
    if (!needs_stub(joiner, arrival)) {
        add_link(joiner, arrival->label, &joiner->pieces[arrival->to], false);
        return true;
    }
    bool goes_before = !to->before && !to[-1].falls_on;
    Piece *stub = stub_for(joiner, arrival, goes_before);
    if (goes_before)
        to->before = stub;
    else
        g_ptr_array_add(joiner->stubs, stub);
    add_link(joiner, arrival->label, CLONE(joiner->scheduling->arena, Piece *, &stub), false);
    return stub;
}

static int more_frequent_first(const void *a, const void *b) {
    const Arrival *first = *(const Arrival *const *)a, *second = *(const Arrival *const *)b;
    return (first->frequency < second->frequency) - (first->frequency > second->frequency);
}

bool join_blocks(Joiner *joiner) {
    for (int block = 0; block < joiner->caller; block++) {
        GPtrArray *arrivals = joiner->states[block].arrivals;
        g_ptr_array_sort(arrivals, more_frequent_first);
        EACH_IN(Arrival, arrival, arrivals)
            if (!arrival->label && !join_without_jump(joiner, arrival))
                return false;
        EACH_IN(Arrival, arrival, arrivals)
            if (arrival->label && !join_by_jump(joiner, arrival))
                return false;
    }
    return true;
}

GPtrArray *lay_out(const Joiner *joiner) {
    GPtrArray *layout = arena_list(joiner->scheduling->arena);
    for (int block = 0; block < joiner->caller; block++) {
        Piece *pieces[] = {joiner->states[block].before, joiner->pieces[block], joiner->states[block].after};
        for (size_t i = 0; i < G_N_ELEMENTS(pieces); i++)
            if (pieces[i])
                g_ptr_array_add(layout, pieces[i]);
    }
    g_ptr_array_extend(layout, joiner->stubs, NULL, NULL);
    return layout;
}
