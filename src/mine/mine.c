/* mine.c: chooses patterns one at a time.
 *
 * Each candidate is estimated from where it was seen, less what the matches that it would break are gaining. The best
 * few are then tried as the compiler would use them, together with those already chosen, and the best trial wins. */
#include "mine/miner.h"

enum {
    MOST_STEPS = 6000, /* of a program: its hottest */

    MOST_TRIALS = 6, /* for each pattern, unless none has gained */
    MOST_IN_CLASS = 48,
};
/* What is left of a broken match may be matched again, but less well: as if it had lost this much of a step more. */
static const double BREAKING_PRICE = 0.8;
static const double COLD_SHARE = 0.003; /* of a program's operations, in the blocks that are left out */
/* Shares of all operations that a pattern must gain, and each further operation of a class. */
static const double LEAST_GAIN = 2e-4, LEAST_MEMBER_GAIN = 1e-4, LEAST_MEMBER_GAIN_FOR_AREA = 5e-3;
/* Beyond its logic: to choose its results; and a further operation, to steer the circuit of its class. */
static const double PATTERN_LUTS = 50, MEMBER_LUTS = 25;

/* What would come of some more operations. */
typedef struct {
    Arena *arena;
    PatternCandidate *candidate;
    GPtrArray *operations;        /* MinedOperation */
    GPtrArray **matches;          /* by site; NULL where they have none */
    const PatternMatch ***covers; /* likewise */
    double gain, removed, merit;
} Trial;

/* ---- Sites ---- */

static double operations_run(const CodeBlock *block) {
    double reached = block->frequency, operations = 0;
    EACH_IN(Step, step, block->steps) {
        double runs = reached * (step->kind == STEP_JUMP && step->guard != NONE ? step->probability : 1);
        operations += step->kind == STEP_COPY || step->kind == STEP_SELECT ? 0 : runs;
        reached -= step->kind == STEP_JUMP ? runs : 0;
    }
    return operations;
}

static int hotter_first(const void *first, const void *second) {
    double a = (*(CodeBlock *const *)first)->frequency, b = (*(CodeBlock *const *)second)->frequency;
    return (a < b) - (a > b);
}

static void add_sites(Miner *miner, const Sequential *code, double share) {
    GPtrArray *blocks = arena_list(miner->arena);
    EACH_IN(Subroutine, subroutine, code->subroutines)
        g_ptr_array_extend(blocks, subroutine->blocks, NULL, NULL);
    g_ptr_array_sort(blocks, hotter_first);
    double total = 0, taken = 0, least = INFINITY;
    EACH_IN(CodeBlock, block, blocks)
        total += operations_run(block);
    guint steps = 0;
    EACH_IN(CodeBlock, block, blocks) {
        if (steps >= MOST_STEPS || taken >= (1 - COLD_SHARE) * total)
            break;
        taken += operations_run(block);
        steps += block->steps->len;
        least = block->frequency;
    }
    steps = 0;
    EACH_IN(Subroutine, subroutine, code->subroutines) {
        const GPtrArray *graphs = step_graphs(miner->arena, code->machine, subroutine, ALL_FEATURES, least);
        EACH_IN(StepGraph, graph, graphs) {
            if (graph->block->frequency == least && (steps += (guint)graph->node_count) > MOST_STEPS)
                break;
            MiningSite site = {graph,
                               (int)miner->sites->len,
                               share / total,
                               arena_list(miner->arena),
                               NEW_ARRAY(miner->arena, const PatternMatch *, graph->node_count),
                               NEW_ARRAY(miner->arena, int, graph->node_count)};
            g_ptr_array_add(miner->sites, CLONE(miner->arena, MiningSite, &site));
        }
    }
}

/* ---- Estimates ---- */

static double merit_of(const Miner *miner, double gain, double luts, int operations) {
    return miner->options.uses_area ? gain / (PATTERN_LUTS + luts + MEMBER_LUTS * (operations - 1)) : gain;
}

static double loss_by(const Occurrence *occurrence) {
    const PatternMatch *const *cover = occurrence->site->cover;
    double loss = 0;
    for (int i = 0; i < occurrence->size; i++) {
        const PatternMatch *match = cover[occurrence->nodes[i]];
        int taken = 0;
        for (int j = 0; match && j < occurrence->size; j++)
            taken += cover[occurrence->nodes[j]] == match;
        if (match)
            loss += match->gain * fmin((taken + BREAKING_PRICE) / match->size, 1) / taken;
    }
    return loss * occurrence->site->scale;
}

static bool is_marked(const Occurrence *occurrence, int mark) {
    for (int i = 0; i < occurrence->size; i++)
        if (occurrence->site->marks[occurrence->nodes[i]] == mark)
            return true;
    return false;
}

static double estimate(const Miner *miner, const PatternCandidate *candidate, int mark) {
    double gain = 0;
    for (const CandidateUse *use = candidate->uses; use; use = use->next) {
        const Occurrence *occurrence = use->occurrence;
        double net = is_marked(occurrence, mark) ? 0 : use->gain - loss_by(occurrence);
        for (int i = 0; net > 0 && i < occurrence->size; i++)
            occurrence->site->marks[occurrence->nodes[i]] = mark;
        gain += fmax(net, 0);
    }
    return merit_of(miner, gain, candidate->luts, 1);
}

/* Estimates mostly fall as patterns are chosen, so one whose last was too low is not made again. */
static PatternCandidate *most_promising(Miner *miner, int round, double least) {
    PatternCandidate *best = NULL;
    EACH_IN(PatternCandidate, candidate, miner->candidates) {
        if (candidate->estimate * candidate->trust <= least || candidate->tried_in == round)
            continue;
        if (candidate->estimated_in != round)
            candidate->estimate = estimate(miner, candidate, ++miner->mark);
        candidate->estimated_in = round;
        if (candidate->estimate * candidate->trust > least) {
            best = candidate;
            least = candidate->estimate * candidate->trust;
        }
    }
    return best;
}

/* ---- Trials ---- */

static void find_operation(const Miner *miner, MinedOperation *operation) {
    Sketch sketch;
    sketch_occurrence(operation->example, operation->form, &sketch);
    OperationPattern *pattern = pattern_new(miner->arena, sketch_operation(miner->arena, &sketch));
    set_latencies(miner, &sketch, pattern->operation, pattern->where.latencies);
    pattern->where.can_be_guarded = !sketch.outputs;
    operation->pattern = pattern;
    operation->matches = arena_array(miner->arena, sizeof(SiteMatch));
    g_autoptr(GPtrArray) matches = g_ptr_array_new();
    EACH_IN(MiningSite, site, miner->sites) {
        g_ptr_array_set_size(matches, 0);
        find_matches(miner->arena, site->graph, pattern, matches);
        EACH_IN(PatternMatch, match, matches)
            g_array_append_vals(operation->matches, &(SiteMatch){site, match}, 1);
    }
}

static void add_cover(Trial *trial, const MiningSite *site, const PatternMatch *const *cover, double sign) {
    for (int node = 0; node < site->graph->node_count; node++) {
        const PatternMatch *match = cover[node];
        if (!match)
            continue;
        const StepNode *fused = &site->graph->nodes[node];
        trial->gain += sign * site->scale * match->gain / match->size;
        trial->removed += sign * site->scale * fused->runs * ((fused->kind != KIND_SELECT) - 1.0 / match->size);
    }
}

static void run_trial(const Miner *miner, Trial *trial) {
    trial->matches = NEW_ARRAY(trial->arena, GPtrArray *, miner->sites->len);
    trial->covers = NEW_ARRAY(trial->arena, const PatternMatch **, miner->sites->len);
    trial->gain = trial->removed = 0;
    EACH_IN(MinedOperation, operation, trial->operations) {
        if (!operation->pattern)
            find_operation(miner, operation);
        for (guint i = 0; i < operation->matches->len; i++) {
            SiteMatch found = g_array_index(operation->matches, SiteMatch, i);
            GPtrArray **matches = &trial->matches[found.site->index];
            if (!*matches)
                g_ptr_array_extend(*matches = arena_list(trial->arena), found.site->matches, NULL, NULL);
            g_ptr_array_add(*matches, found.match);
        }
    }
    EACH_IN(MiningSite, site, miner->sites) {
        if (!trial->matches[site->index])
            continue;
        trial->covers[site->index] = choose_cover(trial->arena, site->graph, trial->matches[site->index]);
        add_cover(trial, site, trial->covers[site->index], 1);
        add_cover(trial, site, site->cover, -1);
    }
    trial->merit = merit_of(miner, trial->gain, trial->candidate->luts, (int)trial->operations->len);
}

static int by_gain(const void *first, const void *second) {
    double a = (*(MinedOperation *const *)first)->gain, b = (*(MinedOperation *const *)second)->gain;
    return (a < b) - (a > b);
}

/* Returns whether it dropped any. */
static bool drop_poor_operations(const Miner *miner, GPtrArray *operations) {
    double least = miner->options.uses_area ? LEAST_MEMBER_GAIN_FOR_AREA : LEAST_MEMBER_GAIN;
    g_ptr_array_sort(operations, by_gain);
    guint count = operations->len, kept = 1;
    while (kept < MIN(count, (guint)MIN(MOST_IN_CLASS, miner->room)) &&
           ((MinedOperation *)operations->pdata[kept])->gain >= least)
        kept++;
    g_ptr_array_set_size(operations, (int)kept);
    return kept < count;
}

static Trial try_candidate(const Miner *miner, PatternCandidate *candidate) {
    Trial trial = {.arena = arena_new(), .candidate = candidate};
    trial.operations = arena_list(trial.arena);
    for (const CandidateUse *use = candidate->uses; use; use = use->next)
        use->operation->gain = 0;
    for (const CandidateUse *use = candidate->uses; use; use = use->next) {
        if (use->operation->gain == 0)
            g_ptr_array_add(trial.operations, use->operation);
        use->operation->gain += use->gain;
    }
    drop_poor_operations(miner, trial.operations);
    run_trial(miner, &trial);
    return trial;
}

static Trial best_trial(Miner *miner, int round) {
    Trial best = {0};
    for (int trials = 0; trials < MOST_TRIALS || (!best.arena && trials < 16 * MOST_TRIALS); trials++) {
        PatternCandidate *candidate = most_promising(miner, round, best.merit);
        if (!candidate)
            break;
        Trial trial = try_candidate(miner, candidate);
        candidate->tried_in = round;
        candidate->trust = fmin(trial.merit / candidate->estimate, 1);
        bool is_better = trial.merit > best.merit && trial.gain >= LEAST_GAIN;
        Arena *spent = is_better ? best.arena : trial.arena;
        best = is_better ? trial : best;
        if (spent)
            arena_free(spent);
    }
    return best;
}

/* ---- The choice ---- */

static void drop_unused_operations(const Miner *miner, Trial *trial) {
    EACH_IN(MinedOperation, operation, trial->operations) {
        operation->gain = 0;
        for (guint i = 0; i < operation->matches->len; i++) {
            SiteMatch found = g_array_index(operation->matches, SiteMatch, i);
            if (trial->covers[found.site->index][found.match->nodes[0]] == found.match)
                operation->gain += found.match->gain * found.site->scale;
        }
    }
    if (drop_poor_operations(miner, trial->operations))
        run_trial(miner, trial);
}

static void adopt_trial(Miner *miner, const Trial *trial) {
    EACH_IN(MiningSite, site, miner->sites) {
        if (!trial->matches[site->index])
            continue;
        g_ptr_array_set_size(site->matches, 0);
        g_ptr_array_extend(site->matches, trial->matches[site->index], NULL, NULL);
        memcpy((void *)site->cover, (void *)trial->covers[site->index],
               sizeof(void *) * (size_t)site->graph->node_count);
    }
    trial->candidate->trust = 0;
    miner->room -= (int)trial->operations->len;
}

static const char *unique_name(Arena *arena, GHashTable *names, const char *stem) {
    const char *name = stem;
    for (int number = 2; !g_hash_table_add(names, (void *)name); number++)
        name = arena_printf(arena, "%s_%d", stem, number);
    return name;
}

static void release(void *json) {
    json_decref(json);
}

static json_t *list_new(Arena *arena) {
    return arena_adopt(arena, json_array(), release);
}

static MinedPattern *describe_trial(Arena *arena, const Trial *trial, GHashTable *names) {
    MinedPattern pattern = {.operations = list_new(arena), .uses = list_new(arena), .gain = trial->removed};
    Sketch sketch = {0};
    EACH_IN(MinedOperation, operation, trial->operations) {
        sketch_occurrence(operation->example, operation->form, &sketch);
        pattern.name = unique_name(arena, names, sketch_name(arena, &sketch, false));
        json_t *latencies = json_array();
        for (int i = 0; i < sketch.outputs; i++)
            json_array_append_new(latencies, json_integer(operation->pattern->where.latencies[i]));
        json_array_append_new(pattern.operations, sketch_json(&sketch, pattern.name));
        json_array_append_new(pattern.uses, json_pack("{ss so}", "name", pattern.name, "latency", latencies));
        LogicCost cost = operation_cost(operation->pattern->operation);
        pattern.luts = fmax(pattern.luts, cost.luts);
        pattern.nanoseconds = fmax(pattern.nanoseconds, cost.nanoseconds);
        pattern.inputs = MAX(pattern.inputs, sketch.inputs);
        pattern.outputs = MAX(pattern.outputs, sketch.outputs);
    }
    if (trial->operations->len > 1)
        pattern.name = unique_name(arena, names, sketch_name(arena, &sketch, true));
    pattern.luts += MEMBER_LUTS * (trial->operations->len - 1);
    pattern.size = sketch.size;
    pattern.reaches_memory = sketch.reaches_memory;
    return CLONE(arena, MinedPattern, &pattern);
}

static int by_estimate(const void *first, const void *second) {
    double a = (*(PatternCandidate *const *)first)->estimate, b = (*(PatternCandidate *const *)second)->estimate;
    return (a < b) - (a > b);
}

static void rank_candidates(const Miner *miner) {
    int kept = 0;
    EACH_IN(PatternCandidate, candidate, miner->candidates) {
        candidate->estimate = merit_of(miner, candidate->weight, candidate->luts, 1);
        if (candidate->weight >= LEAST_GAIN)
            miner->candidates->pdata[kept++] = candidate;
    }
    g_ptr_array_set_size(miner->candidates, kept);
    g_ptr_array_sort(miner->candidates, by_estimate);
}

GPtrArray *mine_patterns(Arena *arena, const GPtrArray *programs, MiningOptions options) {
    GPtrArray *patterns = arena_list(arena);
    if (!programs->len || options.most_size < 2)
        return patterns;
    options.most_size = MIN(options.most_size, MAX_MINED_SIZE);
    options.most_inputs = MIN(options.most_inputs, MAX_OPERATION_INPUTS);
    options.most_outputs = MIN(options.most_outputs, MAX_OPERATION_OUTPUTS);
    const Machine *machine = ((const Sequential *)programs->pdata[0])->machine;
    Miner miner = {arena_new(), machine, options, .room = MAX_CUSTOM_OPERATIONS - machine->custom_operation_count};
    miner.sites = arena_list(miner.arena);
    miner.candidates = arena_list(miner.arena);
    study_machine(&miner);
    EACH_IN(Sequential, code, programs)
        add_sites(&miner, code, 1.0 / programs->len);
    find_candidates(&miner);
    rank_candidates(&miner);
    GHashTable *names = arena_table(arena, g_str_hash, g_str_equal);
    for (int i = 0; i < machine->custom_operation_count; i++)
        g_hash_table_add(names, (void *)machine->custom_operations[i]->name);
    for (Trial trial; (int)patterns->len < options.count && miner.room > 0 &&
                      (trial = best_trial(&miner, (int)patterns->len + 1)).arena;
         arena_free(trial.arena)) {
        drop_unused_operations(&miner, &trial);
        adopt_trial(&miner, &trial);
        g_ptr_array_add(patterns, describe_trial(arena, &trial, names));
    }
    arena_free(miner.arena);
    return patterns;
}
