/* match.c: finds a pattern in a graph, by binding its parts to nodes one at a time and backing up when one fails. */
#include "code/flow.h"
#include "code/fusion.h"

/* From one first node. Only a large pattern of symmetrical sums comes near these. */
enum { MAX_TRIES = 2000, MAX_MATCHES = 8 };
/* In operations: a move, and a step over which a value is kept longer. */
static const double MOVE_WORTH = 0.05, DISTANCE_PRICE = 0.004;

typedef struct {
    Arena *arena;
    const StepGraph *graph;
    const OperationPattern *pattern;
    GPtrArray *matches;
    int *values;          /* by node of the pattern: what it is bound to, or NONE */
    int nodes[MAX_FUSED]; /* by part */
    int tries;
    guint first_match; /* from the present first node */
} Matcher;

static bool holds(const int *nodes, int count, int node) {
    for (int i = 0; i < count; i++)
        if (nodes[i] == node)
            return true;
    return false;
}

bool is_needed_outside(const StepGraph *graph, const int *nodes, int count, int node) {
    int value = graph->nodes[node].output, reads = 0;
    if (value == NONE)
        return false;
    for (int i = 0; i < count; i++) {
        const StepNode *reader = &graph->nodes[nodes[i]];
        for (int j = 0; j < reader->step->input_count; j++)
            reads += reader->inputs[j] == value;
    }
    return reads < graph->values[value].reads;
}

/* Across an exit, the whole is taken to run as often as its first step. */
double fusion_gain(const StepGraph *graph, const int *nodes, int count, int inputs) {
    double gain = 0;
    int first = nodes[0], last = nodes[0], moves = -inputs;
    for (int i = 0; i < count; i++) {
        const StepNode *node = &graph->nodes[nodes[i]];
        gain += node->worth * node->runs;
        moves += node->step->input_count;
        first = MIN(first, nodes[i]);
        last = MAX(last, nodes[i]);
    }
    return gain - graph->nodes[first].runs +
           graph->nodes[last].runs * (MOVE_WORTH * moves - DISTANCE_PRICE * (last - first));
}

/* ---- A whole binding ---- */

/* An input cannot be something that the operation itself makes. */
static bool take_inputs(const Matcher *matcher, PatternMatch *match) {
    const OperationPattern *pattern = matcher->pattern;
    for (int i = 0; i < MAX_OPERATION_INPUTS; i++)
        match->inputs[i] = NONE;
    for (int i = 0; i < pattern->node_count; i++) {
        int value = matcher->values[i];
        if (pattern->nodes[i].kind != DEFINED_INPUT || value == NONE)
            continue;
        if (holds(matcher->nodes, pattern->size, matcher->graph->values[value].maker))
            return false;
        match->inputs[pattern->nodes[i].value] = value;
    }
    return true;
}

static bool take_outputs(const Matcher *matcher, PatternMatch *match) {
    const OperationPattern *pattern = matcher->pattern;
    for (int i = 0; i < MAX_OPERATION_OUTPUTS; i++)
        match->outputs[i] = NONE;
    for (int part = 0; part < pattern->size; part++) {
        if (!is_needed_outside(matcher->graph, matcher->nodes, pattern->size, matcher->nodes[part]))
            continue;
        int output = 0;
        while (output < pattern->operation->outputs && pattern->outputs[output] != pattern->parts[part])
            output++;
        if (output == pattern->operation->outputs)
            return false;
        match->outputs[output] = matcher->nodes[part];
    }
    return true;
}

static bool is_known(const Matcher *matcher) {
    for (guint i = matcher->first_match; i < matcher->matches->len; i++) {
        const PatternMatch *match = matcher->matches->pdata[i];
        if (memcmp(match->nodes, matcher->nodes, sizeof(int) * (size_t)match->size) == 0)
            return true;
    }
    return false;
}

static void add_match(const Matcher *matcher) {
    const OperationPattern *pattern = matcher->pattern;
    PatternMatch match = {.pattern = pattern, .size = pattern->size};
    if (is_known(matcher) || !take_outputs(matcher, &match) || !take_inputs(matcher, &match))
        return;
    match.gain = fusion_gain(matcher->graph, matcher->nodes, pattern->size, pattern->operation->inputs);
    bool is_one_for_one = pattern->size == 1 && matcher->graph->nodes[matcher->nodes[0]].worth <= 1;
    if (match.gain <= 0 || is_one_for_one)
        return;
    match.nodes = arena_copy(matcher->arena, matcher->nodes, sizeof(int) * (size_t)pattern->size);
    g_ptr_array_add(matcher->matches, CLONE(matcher->arena, PatternMatch, &match));
}

/* ---- The search ---- */

static void find_part(Matcher *matcher, int part);

static bool may_bind(const Matcher *matcher, int index, int value) {
    const DefinedNode *wanted = &matcher->pattern->nodes[index];
    const StepValue *found = &matcher->graph->values[value];
    if (wanted->kind == DEFINED_CONSTANT)
        return same_operand(found->operand, constant_operand(wanted->value));
    if (matcher->values[index] != NONE)
        return matcher->values[index] == value;
    return wanted->kind == DEFINED_INPUT ||
           (found->maker != NONE && matcher->graph->nodes[found->maker].kind == defined_kind(wanted));
}

static void bind_arguments(Matcher *matcher, int part, bool swapped) {
    const DefinedNode *wanted = &matcher->pattern->nodes[matcher->pattern->parts[part]];
    const StepNode *node = &matcher->graph->nodes[matcher->nodes[part]];
    int before[3], bound = 0, count = node->step->input_count;
    for (; bound < count && may_bind(matcher, wanted->arguments[bound], node->inputs[bound ^ swapped]); bound++) {
        before[bound] = matcher->values[wanted->arguments[bound]];
        matcher->values[wanted->arguments[bound]] = node->inputs[bound ^ swapped];
    }
    if (bound == count)
        find_part(matcher, part + 1);
    while (bound-- > 0)
        matcher->values[wanted->arguments[bound]] = before[bound];
}

static void try_node(Matcher *matcher, int part, int index) {
    const OperationPattern *pattern = matcher->pattern;
    const StepNode *node = &matcher->graph->nodes[index];
    if (node->kind != defined_kind(&pattern->nodes[pattern->parts[part]]) || holds(matcher->nodes, part, index) ||
        ++matcher->tries > MAX_TRIES || matcher->matches->len - matcher->first_match >= MAX_MATCHES)
        return;
    if ((node->step->guard != NONE && !pattern->where.can_be_guarded) ||
        (step_has(node->step, OP_LOADS | OP_STORES) && node->step->access.memory != pattern->where.memory))
        return;
    int *value = &matcher->values[pattern->parts[part]], before = *value;
    *value = node->output;
    matcher->nodes[part] = index;
    bind_arguments(matcher, part, false);
    if (step_has(node->step, OP_COMMUTES) && node->inputs[0] != node->inputs[1])
        bind_arguments(matcher, part, true);
    *value = before;
}

/* Of a part's arguments that are bound, the value with fewest readers; or NULL. */
static const StepValue *best_lead(const Matcher *matcher, const DefinedNode *wanted) {
    const StepValue *best = NULL;
    for (int i = 0; i < defined_argument_count(wanted); i++) {
        int value = matcher->values[wanted->arguments[i]];
        if (value != NONE && (!best || matcher->graph->values[value].reader_count < best->reader_count))
            best = &matcher->graph->values[value];
    }
    return best;
}

static void find_part(Matcher *matcher, int part) {
    const StepGraph *graph = matcher->graph;
    if (part == matcher->pattern->size) {
        add_match(matcher);
        return;
    }
    int index = matcher->pattern->parts[part], low = graph->node_count, high = 0;
    for (int i = 0; i < part; i++) {
        low = MIN(low, MAX(matcher->nodes[i] - FUSION_REACH, 0));
        high = MAX(high, MIN(matcher->nodes[i] + FUSION_REACH, graph->node_count - 1));
    }
    if (matcher->values[index] != NONE) {
        try_node(matcher, part, graph->values[matcher->values[index]].maker);
        return;
    }
    const StepValue *lead = best_lead(matcher, &matcher->pattern->nodes[index]);
    for (int node = low; !lead && node <= high; node++)
        try_node(matcher, part, node);
    for (const int *reader = lead ? first_reader_from(lead, low) : NULL;
         lead && reader < lead->readers + lead->reader_count && *reader <= high; reader++)
        try_node(matcher, part, *reader);
}

void find_matches(Arena *arena, const StepGraph *graph, const OperationPattern *pattern, GPtrArray *matches) {
    for (int part = 0; part < pattern->size; part++) {
        int kind = defined_kind(&pattern->nodes[pattern->parts[part]]);
        if (graph->kind_starts[kind] == graph->kind_starts[kind + 1])
            return;
    }
    g_autofree int *values = g_new(int, pattern->node_count);
    for (int i = 0; i < pattern->node_count; i++)
        values[i] = NONE;
    Matcher matcher = {.arena = arena, .graph = graph, .pattern = pattern, .matches = matches, .values = values};
    int kind = defined_kind(&pattern->nodes[pattern->parts[0]]);
    for (int i = graph->kind_starts[kind]; i < graph->kind_starts[kind + 1]; i++) {
        matcher.tries = 0;
        matcher.first_match = matches->len;
        try_node(&matcher, 0, graph->by_kind[i]);
    }
}
