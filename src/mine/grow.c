/* grow.c: finds the candidates, from small to large.
 *
 * Two steps occur together if one reads the other's result, or both read one operand. A larger occurrence is one of the
 * size before, fused with a pair that overlaps it. Only the best few round each step are grown, so the work is linear.
 */
#include "mine/miner.h"

enum {
    NEAR_READERS = 2, /* of a value, on each side of a step */
    SEEDS_A_STEP = 3,
    SPARE_PORTS = 1, /* that a seed may have too many, since growing can take in a value's last reader */
};

typedef struct {
    Miner *miner;
    GHashTable *seen;                    /* the keys of sets of nodes */
    GHashTable *operations, *candidates; /* by key */
    GPtrArray *grown;                    /* Occurrence: of the size at hand */
    GPtrArray *plain;                    /* PatternCandidate, for each of those; or NULL */
    Timetable **timetables;              /* by site */
} Grower;

static bool is_mined(const Miner *miner, const StepNode *node) {
    return node->kind != NONE && miner->latencies[node->kind] && node->step->access.memory == 0;
}

static bool has_room(const Sketch *sketch, const MiningOptions *options, int spare) {
    return sketch->inputs <= options->most_inputs + spare && sketch->outputs <= options->most_outputs + spare;
}

/* A guarded step has none. */
static bool may_give_outputs(const Occurrence *occurrence) {
    const StepGraph *graph = occurrence->site->graph;
    for (int i = 0; i < occurrence->size; i++) {
        const StepNode *node = &graph->nodes[occurrence->nodes[i]];
        if (node->step->guard != NONE)
            return false;
    }
    return true;
}

static PatternCandidate *add_use(const Grower *grower, Occurrence *occurrence, OperationForm form, const Sketch *sketch,
                                 double luts) {
    Miner *miner = grower->miner;
    double gain = fusion_gain(occurrence->site->graph, occurrence->nodes, occurrence->size, sketch->inputs);
    if (gain <= 0)
        return NULL;
    void *key = GSIZE_TO_POINTER(sketch_key(sketch, false));
    MinedOperation *operation = g_hash_table_lookup(grower->operations, key);
    if (!operation) {
        operation = CLONE(miner->arena, MinedOperation, (&(MinedOperation){.example = occurrence, .form = form}));
        g_hash_table_insert(grower->operations, key, operation);
        key = miner->options.classes ? GSIZE_TO_POINTER(sketch_key(sketch, true)) : key;
        if (!(operation->candidate = g_hash_table_lookup(grower->candidates, key))) {
            operation->candidate = CLONE(miner->arena, PatternCandidate, &(PatternCandidate){.trust = 1});
            g_hash_table_insert(grower->candidates, key, operation->candidate);
            g_ptr_array_add(miner->candidates, operation->candidate);
        }
    }
    PatternCandidate *candidate = operation->candidate;
    CandidateUse use = {occurrence, operation, gain * occurrence->site->scale, candidate->uses};
    candidate->uses = CLONE(miner->arena, CandidateUse, &use);
    candidate->weight += use.gain;
    candidate->luts = fmax(candidate->luts, luts);
    return candidate;
}

static void add_occurrence(const Grower *grower, const Occurrence *found) {
    Miner *miner = grower->miner;
    Timetable *timetable = grower->timetables[found->site->index];
    Occurrence *occurrence = NULL;
    PatternCandidate *first = NULL;
    bool is_timed = false;
    for (OperationForm form = 0; form < FORM_COUNT; form++) {
        Sketch sketch;
        SketchCost cost;
        if (!sketch_occurrence(found, form, &sketch))
            continue;
        if (form == FORM_PLAIN && sketch.outputs > miner->options.most_outputs + SPARE_PORTS)
            return;
        if (!has_room(&sketch, &miner->options, SPARE_PORTS) || !sketch_cost(miner, &sketch, &cost) ||
            (!is_timed && !timetable_join(timetable, found->nodes, cost.latencies, found->size, false)))
            continue;
        is_timed = true;
        occurrence = occurrence ? occurrence : CLONE(miner->arena, Occurrence, found);
        if (has_room(&sketch, &miner->options, 0) && (!sketch.outputs || may_give_outputs(found))) {
            PatternCandidate *candidate = add_use(grower, occurrence, form, &sketch, cost.luts);
            first = first ? first : candidate;
        }
    }
    if (occurrence) {
        g_ptr_array_add(grower->grown, occurrence);
        g_ptr_array_add(grower->plain, first);
    }
}

static void extend(const Grower *grower, const Occurrence *seed, int added) {
    const StepNode *nodes = seed->site->graph->nodes;
    if (added == NONE || !is_mined(grower->miner, &nodes[added]))
        return;
    Occurrence larger = *seed;
    int at = larger.size++, accesses = 0;
    for (; at > 0 && larger.nodes[at - 1] >= added; at--) {
        if (larger.nodes[at - 1] == added)
            return;
        larger.nodes[at] = larger.nodes[at - 1];
    }
    larger.nodes[at] = added;
    uint64_t key = mix_key(0, (uint64_t)seed->site->index);
    for (int i = 0; i < larger.size; i++) {
        key = mix_key(key, (uint64_t)larger.nodes[i]);
        accesses += nodes[larger.nodes[i]].kind >= OPCODE_LD8 && nodes[larger.nodes[i]].kind <= OPCODE_ST32;
    }
    if (accesses <= 1 && g_hash_table_add(grower->seen, GSIZE_TO_POINTER(key)))
        add_occurrence(grower, &larger);
}

static void extend_by_readers(const Grower *grower, const Occurrence *seed, int node, const StepValue *value) {
    const int *at = first_reader_from(value, node), *end = value->readers + value->reader_count;
    for (const int *reader = at - MIN(at - value->readers, NEAR_READERS); reader < end && reader <= at + NEAR_READERS;
         reader++)
        if (abs(*reader - node) <= FUSION_REACH || value->maker == node)
            extend(grower, seed, *reader);
}

/* Steps with only a constant in common make a pair, but nothing larger. */
static void grow(const Grower *grower, const Occurrence *seed) {
    const StepGraph *graph = seed->site->graph;
    for (int i = 0; i < seed->size; i++) {
        const StepNode *node = &graph->nodes[seed->nodes[i]];
        for (int slot = 0; slot < node->step->input_count; slot++) {
            const StepValue *value = &graph->values[node->inputs[slot]];
            extend(grower, seed, value->maker);
            if (seed->size == 1 || value->operand.kind == OPERAND_VARIABLE)
                extend_by_readers(grower, seed, seed->nodes[i], value);
        }
        if (node->output != NONE)
            extend_by_readers(grower, seed, seed->nodes[i], &graph->values[node->output]);
    }
}

static int by_merit(const void *first, const void *second) {
    double a = (*(Occurrence *const *)first)->merit, b = (*(Occurrence *const *)second)->merit;
    return (a < b) - (a > b);
}

static GPtrArray *choose_seeds(Arena *arena, const Grower *grower) {
    for (guint i = 0; i < grower->grown->len; i++) {
        const PatternCandidate *candidate = grower->plain->pdata[i];
        ((Occurrence *)grower->grown->pdata[i])->merit = candidate ? candidate->weight : 0;
    }
    g_ptr_array_sort(grower->grown, by_merit);
    GPtrArray *seeds = arena_list(arena);
    EACH_IN(Occurrence, occurrence, grower->grown) {
        int *marks = occurrence->site->marks, least = SEEDS_A_STEP;
        for (int i = 0; i < occurrence->size; i++)
            least = MIN(least, marks[occurrence->nodes[i]]);
        for (int i = 0; least < SEEDS_A_STEP && i < occurrence->size; i++)
            marks[occurrence->nodes[i]]++;
        if (least < SEEDS_A_STEP)
            g_ptr_array_add(seeds, occurrence);
    }
    EACH_IN(MiningSite, site, grower->miner->sites)
        memset(site->marks, 0, sizeof(int) * (size_t)site->graph->node_count);
    return seeds;
}

void find_candidates(Miner *miner) {
    Arena *arena = arena_new();
    Grower grower = {miner,
                     arena_table(arena, NULL, NULL),
                     arena_table(arena, NULL, NULL),
                     arena_table(arena, NULL, NULL),
                     arena_list(arena),
                     arena_list(arena),
                     NEW_ARRAY(arena, Timetable *, miner->sites->len)};
    EACH_IN(MiningSite, site, miner->sites) {
        grower.timetables[site->index] = timetable_new(arena, site->graph);
        for (int node = 0; node < site->graph->node_count; node++)
            if (is_mined(miner, &site->graph->nodes[node]))
                grow(&grower, &(Occurrence){.site = site, .size = 1, .nodes = {node}});
    }
    for (int size = 3; size <= miner->options.most_size; size++) {
        const GPtrArray *seeds = choose_seeds(arena, &grower);
        g_ptr_array_set_size(grower.grown, 0);
        g_ptr_array_set_size(grower.plain, 0);
        g_hash_table_remove_all(grower.seen);
        EACH_IN(Occurrence, seed, seeds)
            grow(&grower, seed);
    }
    arena_free(arena);
}
