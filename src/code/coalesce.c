/* coalesce.c: gives one variable to values that are copied to one another between blocks.
 *
 * The rewriter sorts out any clash inside a block, so two variables conflict only if both are wanted at some jump, with
 * values that may differ. Two that came into the block in one class are taken to be equal, which holds by induction. */
#include "code/shaper.h"

/* A variable's value where it is wanted: a temporary, a constant, or what some variable held at the block's top. */
typedef struct {
    int point;
    Operand value;
} Wanted;

typedef struct {
    int a, b;
    double weight;
} Affinity;

typedef struct {
    Shaper *shaper;
    const LiveSet *live;
    int *leader;
    GArray **wanted;    /* by leader: Wanted, in order of point. NULL for a variable with no affinity */
    GArray *affinities; /* Affinity */
    bool *outlives;     /* by variable: it is live at the top of some block */
    int *last_given;    /* by temporary: one more than the last variable that it was copied to, or 0 */
    GHashTable *copied; /* in the block at hand: variable -> the Operand that it was last given */
    int points;
} Coalescer;

static int leader_of(const Coalescer *coalescer, int variable) {
    while (coalescer->leader[variable] != variable)
        variable = coalescer->leader[variable] = coalescer->leader[coalescer->leader[variable]];
    return variable;
}

static Operand traced(const Coalescer *coalescer, Operand operand) {
    const Operand *source =
        is_variable(operand) ? g_hash_table_lookup(coalescer->copied, GUINT_TO_POINTER(operand.value)) : NULL;
    return source ? *source : operand;
}

static void note_copy(Coalescer *coalescer, const Step *copy) {
    Operand source = traced(coalescer, copy->inputs[0]);
    g_hash_table_insert(coalescer->copied, GINT_TO_POINTER(copy->outputs[0]),
                        CLONE(coalescer->shaper->scratch, Operand, &source));
}

static bool is_free(const Subroutine *subroutine, int variable) {
    return !variable_at(subroutine, variable)->home && variable != subroutine->return_address;
}

static void add_affinity(Coalescer *coalescer, int a, int b, double weight) {
    const Subroutine *subroutine = coalescer->shaper->subroutine;
    if (a == b || !is_free(subroutine, a) || !is_free(subroutine, b) ||
        variable_at(subroutine, a)->is_flag != variable_at(subroutine, b)->is_flag)
        return;
    g_array_append_val(coalescer->affinities, ((Affinity){a, b, weight}));
    for (int i = 0, variable = a; i < 2; i++, variable = b)
        if (!coalescer->wanted[variable])
            coalescer->wanted[variable] = arena_array(coalescer->shaper->scratch, sizeof(Wanted));
}

static void find_affinities(Coalescer *coalescer, const CodeBlock *block) {
    g_hash_table_remove_all(coalescer->copied);
    EACH_IN(Step, step, block->steps) {
        if (step->kind != STEP_COPY)
            continue;
        Operand source = traced(coalescer, step->inputs[0]);
        int to = step->outputs[0], from = (int)source.value;
        note_copy(coalescer, step);
        if (!is_variable(source) || !coalescer->outlives[to])
            continue;
        if (coalescer->outlives[from])
            add_affinity(coalescer, to, from, block->frequency);
        else if (coalescer->last_given[from])
            add_affinity(coalescer, to, coalescer->last_given[from] - 1, block->frequency);
        coalescer->last_given[from] = to + 1;
    }
}

static void want(Coalescer *coalescer, int variable, Operand value) {
    GArray *wanted = coalescer->wanted[variable];
    if (wanted && (!wanted->len || g_array_index(wanted, Wanted, wanted->len - 1).point != coalescer->points))
        g_array_append_val(wanted, ((Wanted){coalescer->points, value}));
}

/* A value that is equal to no other. */
static Operand unique(int number) {
    return (Operand){OPERAND_NONE, (uint32_t)number};
}

static void find_wants(Coalescer *coalescer, const CodeBlock *block) {
    g_hash_table_remove_all(coalescer->copied);
    const Step *previous = NULL;
    EACH_IN(Step, step, block->steps) {
        if (step->kind == STEP_COPY)
            note_copy(coalescer, step);
        coalescer->points += !(previous && previous->kind == STEP_JUMP && step->kind == STEP_JUMP);
        previous = step;
        for (int i = 0; step->kind == STEP_CALL && i < step->output_count; i++)
            want(coalescer, step->outputs[i], unique(i));
        for (int slot = 0; slot < step->target_count; slot++) {
            LiveSet live = coalescer->live[step->targets[slot]->index];
            for (const int *variable = live.variables; variable < live.variables + live.count; variable++)
                if (coalescer->wanted[*variable])
                    want(coalescer, *variable, traced(coalescer, variable_operand(*variable)));
        }
    }
}

/* Whether they would be equal, if the class led by `lost` were part of that led by `kept`. */
static bool agree(const Coalescer *coalescer, int kept, int lost, Operand a, Operand b) {
    if (!is_variable(a) || !is_variable(b))
        return same_operand(a, b);
    int one = leader_of(coalescer, (int)a.value), other = leader_of(coalescer, (int)b.value);
    return (one == lost ? kept : one) == (other == lost ? kept : other);
}

/* The wants of two classes together, or NULL if they conflict. */
static GArray *join_wants(const Coalescer *coalescer, int kept, int lost, GArray *both) {
    const GArray *a = coalescer->wanted[kept], *b = coalescer->wanted[lost];
    const Wanted *from_a = (const Wanted *)a->data, *from_b = (const Wanted *)b->data;
    guint i = 0, j = 0, count = 0;
    g_array_set_size(both, a->len + b->len);
    while (i < a->len || j < b->len) {
        int order = i == a->len ? 1 : j == b->len ? -1 : from_a[i].point - from_b[j].point;
        if (!order && !agree(coalescer, kept, lost, from_a[i].value, from_b[j].value))
            return NULL;
        g_array_index(both, Wanted, count++) = order <= 0 ? from_a[i] : from_b[j];
        i += order <= 0;
        j += order >= 0;
    }
    return g_array_set_size(both, count);
}

static int heavier_first(const void *first, const void *second) {
    const Affinity *a = first, *b = second;
    return (a->weight < b->weight) - (a->weight > b->weight);
}

static bool merge_classes(Coalescer *coalescer) {
    GArray *spare = arena_array(coalescer->shaper->scratch, sizeof(Wanted));
    bool merged = false;
    g_array_sort(coalescer->affinities, heavier_first);
    for (guint i = 0; i < coalescer->affinities->len; i++) {
        Affinity affinity = g_array_index(coalescer->affinities, Affinity, i);
        int one = leader_of(coalescer, affinity.a), other = leader_of(coalescer, affinity.b);
        int a = MIN(one, other), b = MAX(one, other);
        GArray *both = a == b ? NULL : join_wants(coalescer, a, b, spare);
        if (!both)
            continue;
        coalescer->leader[b] = a;
        spare = coalescer->wanted[a];
        coalescer->wanted[a] = both;
        merged = true;
    }
    return merged;
}

bool shape_coalesce(Shaper *shaper) {
    Arena *arena = shaper->scratch;
    const Subroutine *subroutine = shaper->subroutine;
    int count = (int)subroutine->variables->len;
    Coalescer coalescer = {.shaper = shaper,
                           .live = shape_live(shaper),
                           .leader = NEW_ARRAY(arena, int, count),
                           .wanted = NEW_ARRAY(arena, GArray *, count),
                           .affinities = arena_array(arena, sizeof(Affinity)),
                           .outlives = shape_outliving(shaper),
                           .last_given = NEW_ARRAY(arena, int, count),
                           .copied = arena_table(arena, NULL, NULL)};
    for (int i = 0; i < count; i++)
        coalescer.leader[i] = i;
    EACH_IN(CodeBlock, block, subroutine->blocks)
        find_affinities(&coalescer, block);
    for (int i = 0; i < subroutine->parameter_count; i++)
        want(&coalescer, subroutine->parameters[i], unique(i));
    EACH_IN(CodeBlock, block, subroutine->blocks)
        find_wants(&coalescer, block);
    if (!merge_classes(&coalescer))
        return false;
    for (int i = 0; i < count; i++)
        coalescer.leader[i] = leader_of(&coalescer, i);
    shape_rewrite(shaper, coalescer.live, coalescer.leader);
    return true;
}
