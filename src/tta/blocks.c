/* blocks.c: takes the blocks hottest first. A block with one way in finds its variables wherever that left them. Where
 * paths meet, the first hot one decides, and the others put their values there before they jump; or, if they are
 * unlikely, go by way of a stub that does. */
#include "tta/joiner.h"

#include "tta/search.h"
#include "tta/trips.h"

enum { MAX_TRIES = 64, TRIES_A_RUN = 4, MAX_LOOP_CHOICES = 8 };

static const CodeBlock *block_at(const Joiner *joiner, int index) {
    return joiner->subroutine->blocks->pdata[index];
}

static int hotter_first(const void *a, const void *b, G_GNUC_UNUSED void *context) {
    const CodeBlock *first = a, *second = b;
    int order = (first->frequency < second->frequency) - (first->frequency > second->frequency);
    return order ? order : first->index - second->index;
}

void set_entry(Joiner *joiner, int block, Spot *entry) {
    joiner->states[block].entry = entry;
    if (block != joiner->caller)
        g_sequence_insert_sorted(joiner->ready, (void *)block_at(joiner, block), hotter_first, NULL);
}

int tries_for(const Joiner *joiner, const CodeBlock *block) {
    /* However small the program, a block that runs once has few cycles to save. */
    double most = MIN(2 + TRIES_A_RUN * block->frequency, MAX_TRIES);
    return (int)CLAMP(joiner->scheduling->effort * search_weight(block) / block->steps->len, 1, most);
}

/* ---- Exits ---- */

/* The block that a jump or a return goes to, or that speaks for all the targets of a shared switch; or NONE. */
static int direct_target(const Joiner *joiner, const Exit *exit) {
    const Step *step = exit->step;
    if (step->kind == STEP_JUMP || is_shared_switch(&joiner->survey, step))
        return step->targets[0]->index;
    return step->kind == STEP_RETURN ? joiner->caller : NONE;
}

void set_wishes(Exit *exit, const LiveSet *live, const Spot *entry) {
    exit->has_wishes = true;
    for (int i = 0; i < exit->count; i++)
        exit->handovers[i].wanted = i < live->count ? entry[i] : NOWHERE;
}

static void set_distances(const Joiner *joiner, Exit *exit) {
    const Survey *survey = &joiner->survey;
    for (Handover *handover = exit->handovers; handover < exit->handovers + exit->count; handover++) {
        handover->distance = exit->step->target_count ? NEVER / 1024 : 0;
        for (int i = 0; i < exit->step->target_count; i++) {
            int target = exit->step->targets[i]->index,
                position = live_position(&survey->live[target], handover->variable);
            if (position != NONE)
                handover->distance = MIN(handover->distance, survey->distances[target][position]);
        }
    }
}

static void prepare_exit(const Joiner *joiner, const Dataflow *flow, Exit *exit) {
    int target = direct_target(joiner, exit);
    bool is_last = exit == &flow->exits[flow->exit_count - 1], is_jump = exit->step->kind == STEP_JUMP;
    set_distances(joiner, exit);
    if (exit->step->kind == STEP_CALL) {
        const Convention *callee = convention_of_call(&joiner->survey, exit->step);
        exit->clobbers = callee->clobbers;
        for (int i = 1; i < exit->step->input_count; i++)
            exit->handovers[i - 1].wanted = callee->parameters[i - 1];
    }
    /* A loop may be pipelined, so the way out of it is left to a stub. */
    exit->falls_through = is_last && is_jump && (loop_exit(flow) || target == flow->block->index + 1);
    if (target != NONE && joiner->states[target].entry && !(exit->falls_through && loop_exit(flow)))
        set_wishes(exit, &joiner->survey.live[target], joiner->states[target].entry);
}

static Spot spot_after(const Joiner *joiner, const Exit *exit, const Departure *departure, int variable, int *next) {
    const Step *step = exit->step;
    for (int i = 0; i < step->output_count; i++)
        if (step->outputs[i] == variable) {
            const Spot *results = convention_of_call(&joiner->survey, step)->results;
            return results ? results[i] : NOWHERE;
        }
    while (exit->handovers[*next].variable != variable)
        ++*next;
    return departure->spots[*next];
}

static Arrival *arrival_by(const Joiner *joiner, const Attempt *attempt, int index, int to) {
    const Dataflow *flow = attempt->problem.flow;
    const Exit *exit = &flow->exits[index];
    const Departure *departure = &attempt->departures[index];
    const LiveSet *live = &joiner->survey.live[to];
    Arrival arrival = {flow->block,
                       to,
                       NEW_ARRAY(joiner->arena, Spot, live->count),
                       flow->block->frequency * exit->chance,
                       departure->has_jump && exit->step->kind != STEP_CALL ? exit->label : NULL,
                       exit->step->line};
    for (int i = 0, next = 0; i < live->count; i++)
        arrival.spots[i] = spot_after(joiner, exit, departure, live->variables[i], &next);
    return CLONE(joiner->arena, Arrival, &arrival);
}

void add_link(const Joiner *joiner, Label *label, Piece *const *piece, bool is_loop) {
    g_array_append_vals(joiner->scheduling->links, &(Link){label, piece, is_loop}, 1);
}

static void arrive(Joiner *joiner, Arrival *arrival) {
    BlockState *state = &joiner->states[arrival->to];
    g_ptr_array_add(state->arrivals, arrival);
    if (state->entry)
        return;
    if (joiner->survey.ways_in[arrival->to] == 1)
        set_entry(joiner, arrival->to, arrival->spots);
    else
        g_sequence_insert_sorted(joiner->waiting, (void *)block_at(joiner, arrival->to), hotter_first, NULL);
}

static void follow_exit(Joiner *joiner, const Attempt *attempt, int index) {
    const Dataflow *flow = attempt->problem.flow;
    const Exit *exit = &flow->exits[index];
    const Step *step = exit->step;
    if (step->kind == STEP_CALL && step->inputs[0].kind == OPERAND_SUBROUTINE)
        add_link(joiner, exit->label, joiner->scheduling->pieces[step->inputs[0].value], false);
    if (attempt->board->period && exit == loop_exit(flow)) {
        add_link(joiner, exit->label, &joiner->pieces[flow->block->index], true);
        return;
    }
    for (int i = 0; i < step->target_count; i++) {
        int target = step->targets[i]->index;
        if (step->kind != STEP_SWITCH)
            arrive(joiner, arrival_by(joiner, attempt, index, target));
        else if (!joiner->states[target].entry)
            set_entry(joiner, target,
                      exit->has_wishes ? joiner->states[step->targets[0]->index].entry
                                       : arrival_by(joiner, attempt, index, target)->spots);
    }
}

/* ---- Blocks ---- */

Problem problem_for(Joiner *joiner, Dataflow *flow, const Spot *entry) {
    return (Problem){joiner->scheduling->network, joiner->scheduling->features, &joiner->survey.frame, flow, entry,
                     joiner->survey.preferred};
}

static Attempt *search_prepared(Joiner *joiner, Dataflow *flow, int tries) {
    for (int i = 0; i < flow->exit_count; i++)
        prepare_exit(joiner, flow, &flow->exits[i]);
    Problem problem = problem_for(joiner, flow, joiner->states[flow->block->index].entry);
    return search_block(&problem, tries);
}

bool report_failure(const Joiner *joiner, Attempt *attempt) {
    const Task *task = attempt->failed;
    const SourceLine *line = task->step->line;
    const char *what = task->kind == TASK_SELECT ? "a guarded move" : task->operation->name;
    const Machine *machine = joiner->scheduling->network->machine;
    const uint32_t last_slot = joiner->survey.frame.end.high - sizeof(uint32_t);
    if (!machine_has_immediate(machine, last_slot))
        diag_error(joiner->scheduling->diags, (Loc){0},
                   "'%s' keeps values at addresses up to %u, which no immediate of machine '%s' can give",
                   joiner->subroutine->name, last_slot, machine->name);
    else
        diag_error(joiner->scheduling->diags, (Loc){0},
                   "machine '%s' lacks the connections or the registers to bring its operands to '%s'%s, in '%s'%s",
                   machine->name, what, task->guard ? " under a guard" : "", joiner->subroutine->name,
                   line && line->file ? arena_printf(joiner->arena, " (%s:%d)", line->file, line->line) : "");
    attempt_free(attempt);
    return false;
}

static bool accept(Joiner *joiner, Attempt *attempt) {
    if (attempt->failed)
        return report_failure(joiner, attempt);
    const Dataflow *flow = attempt->problem.flow;
    joiner->pieces[flow->block->index] = piece_new(joiner->scheduling->arena, attempt);
    for (int i = 0; i < flow->exit_count; i++)
        follow_exit(joiner, attempt, i);
    attempt_free(attempt);
    return true;
}

int distance_between(const Spot *from, const Spot *to, int count) {
    int moves = 0;
    for (int i = 0; i < count; i++)
        moves += spot_distance(from[i], to[i]);
    return moves;
}

static bool is_new_choice(const GPtrArray *tried, const Spot *spots, int count) {
    EACH_IN(Spot, other, tried)
        if (!distance_between(other, spots, count) && !distance_between(spots, other, count))
            return false;
    return true;
}

static GPtrArray *loop_choices(Joiner *joiner, int block, const Arrival *arrival, int most) {
    const Network *network = joiner->scheduling->network;
    GPtrArray *choices = arena_list(joiner->arena);
    int word_files = 0, third = network->registers / 3;
    EACH_IN(Place, file, network->files)
        word_files += !file->is_narrow;
    const int reserves[] = {NONE, third + 1, 2, third + third / 2 + 1, 3, 2 * third};
    for (guint i = 0; i < 2 * G_N_ELEMENTS(reserves) && (int)choices->len < most; i++) {
        LoopChoice choice = {reserves[i % G_N_ELEMENTS(reserves)], word_files > 1 && i % 2 ? i : 0};
        Spot *spots = spots_for_loop(&joiner->survey, block, arrival->spots, choice);
        if (is_new_choice(choices, spots, joiner->survey.live[block].count))
            g_ptr_array_add(choices, spots);
    }
    return choices;
}

/* A loop of one block is scheduled as soon as it is reached, with several choices of registers. */
static bool schedule_loop(Joiner *joiner, const CodeBlock *block, const Arrival *arrival) {
    const LiveSet *live = &joiner->survey.live[block->index];
    BlockState *state = &joiner->states[block->index];
    Dataflow *flow = dataflow_new(&joiner->context, block, live, NULL);
    int tries = tries_for(joiner, block);
    bool searches = joiner->scheduling->features & FEATURE_SEARCH;
    GPtrArray *choices =
        loop_choices(joiner, block->index, arrival, searches ? CLAMP(tries / 3, 1, MAX_LOOP_CHOICES) : 1);
    double entries = MIN(arrival->frequency / MAX(block->frequency, 1e-9), 1), least = INFINITY;
    Attempt *best = NULL;
    EACH_IN(Spot, spots, choices) {
        state->entry = spots;
        Attempt *attempt = search_prepared(joiner, flow, choices->len > 1 ? MAX(tries / (int)choices->len, 2) : tries);
        double score = attempt->failed
                           ? NEVER
                           : attempt->score + entries * distance_between(arrival->spots, spots, live->count) / 2;
        attempt_free(score < least ? best : attempt);
        best = score < least ? attempt : best;
        least = MIN(least, score);
    }
    g_assert(best);
    state->entry = (Spot *)best->problem.entry;
    if (choices->len > 1 && !best->failed) {
        Attempt *attempt = search_prepared(joiner, flow, tries);
        bool wins = !attempt->failed && attempt->score < best->score;
        attempt_free(wins ? best : attempt);
        best = wins ? attempt : best;
    }
    spots_adopt(&joiner->survey, block->index, state->entry);
    return accept(joiner, best);
}

/* From `arrival`, or a hotter way in that is known. */
static bool settle_entry(Joiner *joiner, int block, const Arrival *arrival) {
    Survey *survey = &joiner->survey;
    EACH_IN(Arrival, other, joiner->states[block].arrivals)
        arrival = other->frequency > arrival->frequency ? other : arrival;
    const CodeLoop *loop = block == joiner->caller ? NULL : survey->loops[block];
    bool is_header = loop && loop->header->index == block;
    if (is_header && loop->blocks->len == 1 && last_step(loop->header)->kind != STEP_SWITCH)
        return schedule_loop(joiner, loop->header, arrival);
    set_entry(joiner, block,
              is_header ? spots_for_loop(survey, block, arrival->spots, (LoopChoice){NONE, 0})
                        : spots_for_join(survey, block, arrival->spots));
    spots_adopt(survey, block, joiner->states[block].entry);
    return true;
}

/* Whether the exit is the one to say where the block after it finds its variables. */
static bool decides(const Joiner *joiner, const Dataflow *flow, const Exit *exit) {
    int target = direct_target(joiner, exit);
    if (target == NONE || joiner->states[target].entry || joiner->survey.ways_in[target] == 1)
        return false;
    if (!exit->task->guard)
        return true;
    const CodeLoop *loop = joiner->survey.loops[target];
    return exit->odds > 0.3 && ((loop && loop->header->index == target) ||
                                flow->block->frequency * exit->chance > 0.3 * block_at(joiner, target)->frequency);
}

static bool schedule_block(Joiner *joiner, const CodeBlock *block) {
    Dataflow *flow =
        dataflow_new(&joiner->context, block, &joiner->survey.live[block->index], joiner->states[block->index].entry);
    bool has_decisions = false;
    for (int i = 0; i < flow->exit_count; i++)
        has_decisions |= decides(joiner, flow, &flow->exits[i]);
    int tries = tries_for(joiner, block);
    if (has_decisions) {
        /* A first try shows where values come to be. */
        Attempt *first = search_prepared(joiner, flow, MAX(tries / 4, 1));
        bool settled = !first->failed || report_failure(joiner, first);
        for (int i = flow->exit_count; settled && i-- > 0;) {
            int target = direct_target(joiner, &flow->exits[i]);
            settled = !decides(joiner, flow, &flow->exits[i]) ||
                      settle_entry(joiner, target, arrival_by(joiner, first, i, target));
        }
        attempt_free(joiner->scheduling->diags->errors ? NULL : first);
        if (!settled)
            return false;
    }
    return accept(joiner, search_prepared(joiner, flow, tries));
}

static const CodeBlock *take_hottest(GSequence *blocks) {
    GSequenceIter *first = g_sequence_get_begin_iter(blocks);
    const CodeBlock *block = g_sequence_get(first);
    g_sequence_remove(first);
    return block;
}

bool schedule_blocks(Joiner *joiner) {
    bool going = true;
    while (going && !(g_sequence_is_empty(joiner->ready) && g_sequence_is_empty(joiner->waiting))) {
        bool is_ready = !g_sequence_is_empty(joiner->ready);
        const CodeBlock *block = take_hottest(is_ready ? joiner->ready : joiner->waiting);
        if (is_ready)
            going = schedule_block(joiner, block);
        else if (!joiner->states[block->index].entry)
            going = settle_entry(joiner, block->index, joiner->states[block->index].arrivals->pdata[0]);
    }
    return going;
}
