/* subroutine.c: gives a subroutine its frame and its way of being called, and tells its callers what it changes. */
#include "tta/joiner.h"

static void raise_end(FrameEnd *end, FrameEnd other) {
    *end = (FrameEnd){MAX(end->low, other.low), MAX(end->high, other.high)};
}

static void add_callees(Joiner *joiner, Convention *convention) {
    EACH_IN(CodeBlock, block, joiner->subroutine->blocks) {
        if (last_step(block)->kind != STEP_CALL)
            continue;
        const Convention *callee = convention_of_call(&joiner->survey, last_step(block));
        raise_end(&joiner->survey.frame.end, callee->end);
        for (int cell = 0; cell < joiner->scheduling->network->cell_count; cell++)
            convention->clobbers[cell] |= callee->clobbers[cell];
    }
}

static void enter(Joiner *joiner, Convention *convention) {
    const Subroutine *subroutine = joiner->subroutine;
    const Convention *open = subroutine->is_open ? &joiner->scheduling->open : NULL;
    const LiveSet *live = joiner->survey.live;
    Spot *entry = spots_for_entry(&joiner->survey);
    for (int i = 0; i < subroutine->parameter_count; i++) {
        int position = live_position(live, subroutine->parameters[i]);
        if (open && position != NONE)
            entry[position] = open->parameters[i];
        convention->parameters[i] = position == NONE ? NOWHERE : entry[position];
    }
    int position = live_position(live, subroutine->return_address);
    if (position != NONE)
        entry[position] = (Spot){.cell = joiner->scheduling->network->return_cell};
    set_entry(joiner, 0, entry);
    joiner->states[joiner->caller].entry = open ? open->results : NULL;
}

static void add_spot_cells(const Spot *spots, int count, bool *cells) {
    for (int i = 0; spots && i < count; i++)
        if (spots[i].cell != NONE)
            cells[spots[i].cell] = true;
}

static void publish(Joiner *joiner, Convention convention) {
    Scheduling *scheduling = joiner->scheduling;
    const Subroutine *subroutine = joiner->subroutine;
    const Spot *results = joiner->states[joiner->caller].entry;
    if (subroutine->is_open) {
        raise_end(&scheduling->open.end, joiner->survey.frame.end);
        return;
    }
    convention.results =
        results ? arena_copy(scheduling->arena, results, subroutine->result_count * sizeof(Spot)) : NULL;
    convention.end = joiner->survey.frame.end;
    add_spot_cells(convention.parameters, subroutine->parameter_count, convention.clobbers);
    add_spot_cells(convention.results, subroutine->result_count, convention.clobbers);
    EACH_IN(Piece, piece, scheduling->layouts[subroutine->index])
        piece_add_writes(piece, scheduling->network, convention.clobbers);
    convention.clobbers[scheduling->network->return_cell] = true;
    if (!(scheduling->features & FEATURE_CALL_REGISTERS))
        convention.clobbers = scheduling->open.clobbers;
    scheduling->conventions[subroutine->index] = convention;
}

static Joiner *joiner_new(Arena *arena, Scheduling *scheduling, const Subroutine *subroutine) {
    Joiner *joiner = NEW(arena, Joiner);
    *joiner =
        (Joiner){scheduling,
                 arena,
                 subroutine,
                 .survey = {arena, scheduling->network, subroutine, scheduling->conventions, .open = &scheduling->open},
                 .states = NEW_ARRAY(arena, BlockState, subroutine->blocks->len + 1),
                 .pieces = scheduling->pieces[subroutine->index],
                 .ready = arena_adopt(arena, g_sequence_new(NULL), (GDestroyNotify)g_sequence_free),
                 .waiting = arena_adopt(arena, g_sequence_new(NULL), (GDestroyNotify)g_sequence_free),
                 .stubs = arena_list(arena),
                 .caller = (int)subroutine->blocks->len};
    survey_subroutine(&joiner->survey);
    joiner->survey.frame.end = scheduling->frames_start;
    joiner->survey.frame.busy_weight = scheduling->busy_weight;
    joiner->context = (FlowContext){arena,
                                    scheduling->arena,
                                    scheduling->network,
                                    subroutine,
                                    joiner->survey.live,
                                    scheduling->entry_labels,
                                    scheduling->label_limit,
                                    NEW_ARRAY(arena, Value *, subroutine->variables->len)};
    for (int block = 0; block <= joiner->caller; block++)
        joiner->states[block].arrivals = arena_list(arena);
    return joiner;
}

bool schedule_subroutine(Scheduling *scheduling, const Subroutine *subroutine) {
    Arena *arena = arena_new();
    Joiner *joiner = joiner_new(arena, scheduling, subroutine);
    Convention convention = {.parameters = NEW_ARRAY(scheduling->arena, Spot, subroutine->parameter_count),
                             .clobbers = NEW_ARRAY(scheduling->arena, bool, scheduling->network->cell_count)};
    add_callees(joiner, &convention);
    enter(joiner, &convention);
    bool scheduled = schedule_blocks(joiner) && join_blocks(joiner);
    if (scheduled) {
        scheduling->layouts[subroutine->index] = lay_out(joiner);
        publish(joiner, convention);
        raise_end(&scheduling->frames_end, joiner->survey.frame.end);
    }
    arena_free(arena);
    return scheduled;
}
