/* balance.c: regroups trees of additions, of one logical operation, or of maxima or minima, so that the operand that is
 * ready last goes in last. In a loop that is usually the one from the trip before, so an unrolled sum waits for one
 * addition a trip. */
#include "code/shaper.h"

enum { MAX_LEAVES = 128, FEW_REGISTERS = 20 };
static const double HEIGHT_SHARE = 0.8;

typedef struct {
    Operand value;
    bool negated;
    int ready;
    int position; /* of the step after which it can be used */
} Leaf;

typedef struct {
    Shaper *shaper;
    int *uses;           /* by variable */
    const Step **makers; /* by variable: the operation that makes it, if it is a temporary */
    int *positions;      /* by variable: one more than the position of the step of this block that has set it, or 0 */
    bool *inner;         /* by variable: it is used only by one step of its own family */
    CodeBlock *block;
    Timing timing;
    GPtrArray **after; /* by position, from -1: Step, the new ones */
    GArray *leaves;    /* Leaf */
    int first;         /* the position of the tree's first step */
} Balancer;

/* The greater or lesser of two values, if a select of what a comparison has compared chooses that. */
static Opcode extreme(const Balancer *balancer, const Step *select) {
    int flag = variable_read(select, 0);
    const Step *test = flag == NONE || balancer->uses[flag] > 1 ? NULL : balancer->makers[flag];
    if (!test || (!step_is(test, OPCODE_GT) && !step_is(test, OPCODE_GTU)))
        return OPCODE_CUSTOM;
    for (int greater = 0; greater < 2; greater++)
        if (same_operand(test->inputs[!greater], select->inputs[1]) &&
            same_operand(test->inputs[greater], select->inputs[2]))
            return step_is(test, OPCODE_GT) ? (greater ? OPCODE_MAX : OPCODE_MIN) : greater ? OPCODE_MAXU : OPCODE_MINU;
    return OPCODE_CUSTOM;
}

/* The associative operation that a step does with its last two inputs, or OPCODE_CUSTOM. */
static Opcode family(const Balancer *balancer, const Step *step) {
    if (!is_function(step))
        return OPCODE_CUSTOM;
    if (step->kind == STEP_SELECT)
        return extreme(balancer, step);
    if (step_is(step, OPCODE_SUB))
        return OPCODE_ADD;
    return step_has(step, OP_COMMUTES) && opcode_of(step) < OPCODE_MUL && !step_has(step, OP_TESTS) ? opcode_of(step)
                                                                                                    : OPCODE_CUSTOM;
}

static Operand join(Shaper *shaper, GPtrArray *steps, Opcode code, Operand a, Operand b, const SourceLine *line) {
    if (shape_has(shaper, code))
        return shape_operate(shaper, steps, code, a, b, line);
    bool is_signed = code == OPCODE_MAX || code == OPCODE_MIN, greater = code == OPCODE_MAX || code == OPCODE_MAXU;
    Operand test = shape_operate(shaper, steps, is_signed ? OPCODE_GT : OPCODE_GTU, a, b, line);
    return shape_select(shaper, steps, test, greater ? a : b, greater ? b : a, line);
}

static int join_latency(const MachineCosts *costs, Opcode code) {
    return costs->latencies[code] ? costs->latencies[code] : costs->latencies[OPCODE_GT] + costs->guard + 1;
}

static void gather(Balancer *balancer, int position, bool negated) {
    const Step *step = step_at(balancer->block, position);
    balancer->first = MIN(balancer->first, position);
    for (int i = step->input_count - 2; i < step->input_count; i++) {
        Leaf leaf = {step->inputs[i], negated != (i && step_is(step, OPCODE_SUB)), 0, NONE};
        if (is_variable(leaf.value)) {
            leaf.ready = ready_time(&balancer->timing, (int)leaf.value.value);
            leaf.position = balancer->positions[leaf.value.value] - 1;
        }
        if (is_variable(leaf.value) && balancer->inner[leaf.value.value])
            gather(balancer, leaf.position, leaf.negated);
        else
            g_array_append_val(balancer->leaves, leaf);
    }
}

static Leaf take_earliest(GArray *leaves) {
    const Leaf *all = (const Leaf *)leaves->data;
    guint best = 0;
    for (guint i = 1; i < leaves->len; i++)
        if (all[i].ready < all[best].ready ||
            (all[i].ready == all[best].ready && is_constant(all[i].value) && !is_constant(all[best].value)))
            best = i;
    Leaf leaf = all[best];
    g_array_remove_index(leaves, best);
    return leaf;
}

/* A variable from outside may be set again before the step that now reads it. */
static Operand lasting(Balancer *balancer, Leaf leaf, const SourceLine *line) {
    if (leaf.position != NONE || !is_variable(leaf.value))
        return leaf.value;
    return shape_hold(balancer->shaper, shape_after(balancer->shaper, balancer->after, NONE), leaf.value, line);
}

/* Joins the two earliest leaves until one is left. It makes the steps only if it is given the root. */
static Leaf combine(Balancer *balancer, Opcode code, const Step *root) {
    GArray *leaves = g_array_copy(balancer->leaves);
    while (leaves->len > 1) {
        Leaf one = take_earliest(leaves), other = take_earliest(leaves);
        Leaf a = one.negated ? other : one, b = one.negated ? one : other;
        bool folds = is_constant(a.value) && is_constant(b.value);
        Leaf both = {folds ? a.value : variable_operand(0), a.negated,
                     folds ? 0 : other.ready + join_latency(&balancer->shaper->costs, code),
                     MAX(MAX(a.position, b.position), balancer->first)};
        if (root)
            both.value = join(balancer->shaper, shape_after(balancer->shaper, balancer->after, both.position),
                              a.negated == b.negated ? code : OPCODE_SUB, lasting(balancer, a, root->line),
                              lasting(balancer, b, root->line), root->line);
        g_array_insert_val(leaves, folds ? 0 : leaves->len, both);
    }
    Leaf result = g_array_index(leaves, Leaf, 0);
    g_array_unref(leaves);
    return result;
}

static bool balance_tree(Balancer *balancer, int position, int done) {
    Step *root = step_at(balancer->block, position);
    g_array_set_size(balancer->leaves, 0);
    balancer->first = position;
    gather(balancer, position, false);
    if (balancer->leaves->len < 3)
        return false;
    int ready = combine(balancer, family(balancer, root), NULL).ready;
    if (ready >= done)
        return false;
    Operand value = combine(balancer, family(balancer, root), root).value;
    shape_copy(balancer->shaper, shape_after(balancer->shaper, balancer->after, position), root->outputs[0], value,
               root->line);
    set_ready_time(&balancer->timing, root->outputs[0], ready);
    return true;
}

static void find_inner(Balancer *balancer) {
    const CodeBlock *block = balancer->block;
    int *leaves = NEW_ARRAY(balancer->shaper->scratch, int, step_count(block));
    for (int position = 0; position < step_count(block); position++) {
        const Step *step = step_at(block, position);
        for (int i = step->input_count - 2; family(balancer, step) != OPCODE_CUSTOM && i < step->input_count; i++) {
            int input = variable_read(step, i), maker = input == NONE ? NONE : balancer->positions[input] - 1;
            bool is_inner = maker != NONE && balancer->uses[input] == 1 + (step->kind == STEP_SELECT) &&
                            family(balancer, step_at(block, maker)) == family(balancer, step) &&
                            leaves[maker] < MAX_LEAVES / 2;
            leaves[position] += is_inner ? leaves[maker] : 1;
            if (is_inner)
                balancer->inner[input] = true;
        }
        for (int i = 0; i < step->output_count; i++)
            balancer->positions[step->outputs[i]] = position + 1;
    }
}

static void forget_positions(Balancer *balancer) {
    EACH_IN(Step, step, balancer->block->steps)
        for (int i = 0; i < step->output_count; i++)
            balancer->positions[step->outputs[i]] = 0;
}

/* Other steps are taken to start no sooner than the machine has time for those before, which keeps a long sum from
 * wanting all its terms at once. A loop is timed once before it is changed, to see what a trip leaves the next. */
static bool time_trees(Balancer *balancer, bool changes) {
    const CodeBlock *block = balancer->block;
    bool changed = false;
    Demand demand = {0};
    for (int position = 0; position < step_count(block); position++) {
        const Step *step = step_at(block, position);
        bool in_tree = family(balancer, step) != OPCODE_CUSTOM;
        int done =
            time_step(&balancer->timing, step, in_tree || step->kind == STEP_COPY ? 0 : (int)demand_cycles(demand));
        demand_add(&balancer->shaper->costs, &demand, step, 1);
        if (changes && in_tree && !balancer->inner[step->outputs[0]])
            changed |= balance_tree(balancer, position, done);
        for (int i = 0; i < step->output_count; i++)
            balancer->positions[step->outputs[i]] = position + 1;
    }
    forget_positions(balancer);
    return changed;
}

/* Regrouping fills registers, so where those are few it is only for blocks that their height bounds. */
static bool is_worth_balancing(Shaper *shaper, const CodeBlock *block) {
    const MachineCosts *costs = &shaper->costs;
    if (costs->registers >= FEW_REGISTERS)
        return true;
    double height =
        is_simple_loop(block) ? recurrence_cycles(shaper->scratch, costs, block) + 1 : block_height(costs, block);
    return height > HEIGHT_SHARE * demand_cycles(block_demand(costs, block));
}

static bool balance_block(Balancer *balancer, CodeBlock *block) {
    balancer->block = block;
    balancer->after = shape_insertions(balancer->shaper, block);
    g_hash_table_remove_all(balancer->timing.ready);
    find_inner(balancer);
    forget_positions(balancer);
    if (is_simple_loop(block))
        time_trees(balancer, false);
    bool changed = time_trees(balancer, true);
    if (changed)
        shape_insert(balancer->shaper, block, balancer->after);
    return changed;
}

bool shape_balance(Shaper *shaper) {
    Arena *arena = shaper->scratch;
    guint count = shaper->subroutine->variables->len;
    if (!shape_may(shaper, FEATURE_REGIONS))
        return false;
    Balancer balancer = {.shaper = shaper,
                         .uses = NEW_ARRAY(arena, int, count),
                         .makers = NEW_ARRAY(arena, const Step *, count),
                         .positions = NEW_ARRAY(arena, int, count),
                         .inner = NEW_ARRAY(arena, bool, count),
                         .timing = timing_new(arena, &shaper->costs),
                         .leaves = arena_array(arena, sizeof(Leaf))};
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        EACH_IN(Step, step, block->steps) {
            EACH_READ(variable, step)
                balancer.uses[variable]++;
            if (step->kind == STEP_OPERATE && step->output_count)
                balancer.makers[step->outputs[0]] = step;
        }
    bool changed = false;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        changed |= is_worth_balancing(shaper, block) && balance_block(&balancer, block);
    return changed;
}
