/* estimate.c: guesses at the probabilities of jumps, from the loops round them, what they test, and where they lead. */
#include "code/shaper.h"

static const double USER_TRIPS = 24, LIBRARY_TRIPS = 5;  /* of a loop that counts to a bound that is not known */
static const double USER_SEARCH = 8, LIBRARY_SEARCH = 4; /* of a loop that does not count */
static const double NESTED_TRIPS = 7;                    /* if an outer loop changes the count, as in a triangle */
static const double FAILING = 0.001;

typedef struct {
    Arena *arena;
    const Subroutine *subroutine;
    const BlockFlow *flow;
    CodeLoop **innermost;
    bool *doomed; /* by block: the program ends soon after it */
    Setter **setters;
} Estimator;

static void find_doomed(Estimator *estimator) {
    const BlockFlow *flow = estimator->flow;
    for (guint rank = flow->order->len; rank-- > 0;) {
        const CodeBlock *block = flow->order->pdata[rank];
        bool doomed = last_step(block)->kind != STEP_RETURN;
        EACH_WAY(way, flow->out_of[block->index])
            doomed &= estimator->doomed[way_target(way)->index];
        estimator->doomed[block->index] = doomed;
    }
}

/* Where control goes if a guarded jump is not taken, if that is known. */
static const CodeBlock *other_target(const Way *way) {
    return way->step == final_branch(way->from) ? last_step(way->from)->targets[0] : NULL;
}

/* ---- Loops ---- */

/* A trip round a loop as one block, as though it ran all its own blocks. That is good enough for a guess. */
static CodeBlock *straighten(const Estimator *estimator, const CodeLoop *loop, GHashTable *positions) {
    CodeBlock *trip = NEW(estimator->arena, CodeBlock);
    trip->steps = arena_list(estimator->arena);
    EACH_IN(CodeBlock, block, loop->blocks) {
        if (estimator->innermost[block->index] != loop)
            continue;
        EACH_IN(Step, step, block->steps) {
            g_hash_table_insert(positions, step, GINT_TO_POINTER(step_count(trip)));
            g_ptr_array_add(trip->steps, step);
        }
    }
    Step back = {.kind = STEP_JUMP, .target_count = 1, .guard = NONE};
    back.targets = CLONE(estimator->arena, CodeBlock *, &trip);
    g_ptr_array_add(trip->steps, CLONE(estimator->arena, Step, &back));
    return trip;
}

static Ways way_into(const Estimator *estimator, const CodeLoop *loop) {
    return (Ways){estimator->flow->into[loop->header->index].ways, 1};
}

typedef struct {
    Step *branch;
    bool leaves_if_taken, doomed;
    double trips; /* 0 unless it counts */
} LoopExit;

static bool is_set_in(const Estimator *estimator, const CodeLoop *loop, Operand operand) {
    for (const Setter *setter = estimator->setters[operand.value]; setter; setter = setter->next)
        if (estimator->innermost[setter->block->index] == loop)
            return true;
    return false;
}

static double guess_trips(const Estimator *estimator, const CodeLoop *loop, BlockSums sums, int compare) {
    Sum gap = {0};
    sum_add(sums.inputs[0][compare], UINT32_MAX, sums.inputs[1][compare], &gap);
    if (is_library(estimator->subroutine))
        return LIBRARY_TRIPS;
    for (int i = 0; i < gap.count && loop->parent; i++) {
        const Unknown *unknown = gap.addends[i].unknown;
        if (is_variable(unknown->holder) && is_set_in(estimator, loop->parent, unknown->holder))
            return NESTED_TRIPS;
    }
    return USER_TRIPS;
}

static GArray *find_exits(const Estimator *estimator, const CodeLoop *loop) {
    GArray *exits = arena_array(estimator->arena, sizeof(LoopExit));
    GHashTable *positions = arena_table(estimator->arena, NULL, NULL);
    const CodeBlock *trip = straighten(estimator, loop, positions);
    BlockSums sums = block_sums(estimator->arena, trip, way_into(estimator, loop));
    EACH_IN(CodeBlock, block, loop->blocks)
        EACH_WAY(way, estimator->flow->out_of[block->index]) {
            bool taken = is_branch(way->step);
            Step *branch = taken ? way->step : final_branch(block);
            if (!branch || estimator->innermost[block->index] != loop ||
                code_loop_holds(estimator->innermost, loop, way_target(way)))
                continue;
            LoopExit exit = {branch, taken, estimator->doomed[way_target(way)->index], 0};
            LoopTest test;
            int position = GPOINTER_TO_INT(g_hash_table_lookup(positions, branch));
            if (find_loop_test(trip, sums, position, branch->guard, taken != branch->inverted, &test))
                exit.trips = test.trips ? test.trips : guess_trips(estimator, loop, sums, test.compare);
            g_array_append_val(exits, exit);
        }
    return exits;
}

static void estimate_loop(const Estimator *estimator, const CodeLoop *loop) {
    GArray *exits = find_exits(estimator, loop);
    LoopExit *first = (LoopExit *)exits->data;
    double trips = is_library(estimator->subroutine) ? LIBRARY_SEARCH : USER_SEARCH;
    int ordinary = 0;
    for (guint i = 0; i < exits->len; i++) {
        ordinary += first[i].trips > 0 || !first[i].doomed;
        trips = MAX(trips, first[i].trips);
    }
    for (guint i = 0; i < exits->len; i++) {
        const LoopExit *exit = &first[i];
        double leaving = exit->trips > 0 ? 1 / exit->trips : 1 / (trips * (ordinary ? ordinary : (int)exits->len));
        if (exit->trips == 0 && exit->doomed && ordinary)
            leaving = MIN(leaving, FAILING);
        if (exit->branch->probability == 0)
            exit->branch->probability = MAX(exit->leaves_if_taken ? leaving : 1 - leaving, 1e-12);
    }
}

/* ---- Other jumps. Each sign multiplies the odds that it is taken ---- */

static bool is_zero(Operand operand) {
    return same_operand(operand, constant_operand(0));
}

static const Step *made_by(const CodeBlock *block, int position, Operand operand) {
    int maker = is_variable(operand) ? maker_of(block, position, (int)operand.value) : NONE;
    return maker == NONE ? NULL : step_at(block, maker);
}

static double odds_of_equality(const CodeBlock *block, int position, const Step *test) {
    const Step *tested = made_by(block, position, test->inputs[0]);
    return step_is(tested, OPCODE_AND) ? 1 : is_zero(test->inputs[1]) ? 0.55 : 0.35;
}

static double odds_that_test_holds(const Way *way) {
    int position = maker_of(way->from, way->position, way->step->guard);
    const Step *test = position == NONE ? NULL : step_at(way->from, position);
    switch (opcode_of(test)) {
    case OPCODE_EQ:
    case OPCODE_EQF:
        return odds_of_equality(way->from, position, test);
    case OPCODE_NE:
        return 1 / odds_of_equality(way->from, position, test);
    case OPCODE_GT:
        if (is_zero(test->inputs[1]) || same_operand(test->inputs[1], constant_operand(UINT32_MAX)))
            return 1.6;
        return is_zero(test->inputs[0]) || same_operand(test->inputs[0], constant_operand(1)) ? 0.6 : 1;
    default:
        return 1;
    }
}

static bool starts_inner_loop(const Estimator *estimator, const CodeBlock *from, const CodeBlock *block) {
    const CodeLoop *loop = estimator->innermost[block->index];
    return loop && loop->header == block && !code_loop_holds(estimator->innermost, loop, from);
}

static double appeal(const Estimator *estimator, const CodeBlock *from, const CodeBlock *block) {
    if (!block)
        return 1;
    const Step *last = last_step(block);
    if (estimator->doomed[block->index])
        return FAILING;
    if (starts_inner_loop(estimator, from, block))
        return 4;
    if (estimator->flow->into[block->index].count > 1)
        return 1;
    if (last->kind == STEP_SWITCH)
        return 8;
    if (last->kind == STEP_CALL)
        return 0.5;
    return last->kind == STEP_JUMP && !final_branch(block) && starts_inner_loop(estimator, from, last->targets[0]) ? 4
                                                                                                                   : 1;
}

static void estimate_branch(const Estimator *estimator, const Way *way) {
    double odds = way->step->inverted ? 1 / odds_that_test_holds(way) : odds_that_test_holds(way);
    odds *= appeal(estimator, way->from, way_target(way)) / appeal(estimator, way->from, other_target(way));
    way->step->probability = odds / (1 + odds);
}

void estimate_probabilities(Arena *arena, const Subroutine *subroutine) {
    const BlockFlow *flow = block_flow(arena, subroutine);
    Estimator estimator = {arena,
                           subroutine,
                           flow,
                           loops_of_flow(arena, subroutine, flow),
                           NEW_ARRAY(arena, bool, subroutine->blocks->len),
                           find_setters(arena, subroutine)};
    find_doomed(&estimator);
    EACH_IN(CodeBlock, block, flow->order) {
        const CodeLoop *loop = estimator.innermost[block->index];
        if (loop && loop->header == block)
            estimate_loop(&estimator, loop);
        EACH_WAY(way, flow->out_of[block->index])
            if (is_branch(way->step) && way->step->probability == 0)
                estimate_branch(&estimator, way);
    }
}
