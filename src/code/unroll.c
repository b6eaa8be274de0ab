/* unroll.c: unrolls loops of one block that count their trips, in part or in full, with no tests between the copies.
 *
 * The copies are only strung together here. The rewriter then makes each induction a base plus a constant. */
#include "code/shaper.h"

#include <math.h>

enum { MAX_FACTOR = 8, MAX_UNROLLED_SIZE = 160, SPARE_REGISTERS = 3 };
/* A greater factor must be this much faster than a smaller; and than none, if the trips are a guess. */
static const double LEAST_GAIN = 0.96, GUESSED_GAIN = 0.85;
/* How far a pipelined trip stays above its bound, besides a cycle. */
static const double LOOP_SLACK = 1.15;

typedef struct {
    Shaper *shaper;
    CodeBlock *block;
    BlockSums sums;
    LoopTest test;
    double trips, entries;
    double recurrence, height;
    Demand work;     /* of the steps that do more than count */
    Demand counting; /* of the others */
    int work_size;
    int offsets; /* the counted values that the work uses, each of which takes an addition in each copy */
} CountedLoop;

static void measure(CountedLoop *loop) {
    const MachineCosts *costs = &loop->shaper->costs;
    GHashTable *used = arena_table(loop->shaper->scratch, NULL, NULL);
    for (int position = 0; position < step_count(loop->block) - 1; position++) {
        const Step *step = step_at(loop->block, position);
        bool works = step->kind != STEP_COPY && !step_counts(loop->block, loop->sums, position) &&
                     position != loop->test.compare && step != final_branch(loop->block);
        demand_add(costs, works ? &loop->work : &loop->counting, step, 1);
        loop->work_size += works;
        uint32_t stride = 0;
        for (int i = 0; works && i < MIN(step->input_count, 2); i++)
            if (sum_stride(loop->sums.inputs[i][position], &stride) && stride)
                loop->offsets += g_hash_table_add(used, GUINT_TO_POINTER(step->inputs[i].value));
    }
    loop->recurrence = recurrence_cycles(loop->shaper->scratch, costs, loop->block);
    loop->height = block_cycles(costs, loop->block);
}

static const CountedLoop *read_loop(Shaper *shaper, const SimpleLoop *simple) {
    CodeBlock *block = simple->block;
    CountedLoop *loop =
        CLONE(shaper->scratch, CountedLoop, (&(CountedLoop){shaper, block, simple->sums, .test = simple->test}));
    double staying = share_reaching(block, step_count(block) - 2) * final_branch(block)->probability;
    loop->trips = 1 / MAX(1 - staying, 1e-9);
    loop->entries = block->frequency / loop->trips;
    if (loop->test.trips && (loop->trips > loop->test.trips || first_exit(block) == step_count(block) - 2))
        loop->trips = loop->test.trips;
    measure(loop);
    return loop;
}

/* The cycles for each of the old trips. One of the new pays a cycle for its values to pass through registers. */
static double trip_cycles(const CountedLoop *loop, int factor) {
    const Shaper *shaper = loop->shaper;
    Demand demand = loop->counting;
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        demand.cycles[limit] += factor * loop->work.cycles[limit];
    demand_add_arithmetic(&shaper->costs, &demand, (factor - 1) * loop->offsets);
    double cycles = MAX(MAX(demand_cycles(demand), shaper->costs.jump), factor * loop->recurrence + 1);
    cycles = cycles * LOOP_SLACK + 1;
    if (!shape_may(shaper, FEATURE_PIPELINING))
        cycles += loop->height;
    return cycles / factor;
}

/* Appends copies of a trip, without the jumps that end it. */
static void repeat(Shaper *shaper, GPtrArray *steps, const GPtrArray *trip, uint32_t times) {
    for (uint32_t time = 0; time < times; time++)
        for (guint i = 0; i < trip->len - 2; i++)
            shape_clone(shaper, steps, trip->pdata[i]);
}

/* Empties the block, and returns what it held. */
static GPtrArray *take_steps(Shaper *shaper, CodeBlock *block) {
    GPtrArray *steps = block->steps;
    block->steps = arena_list(shaper->code->arena);
    return steps;
}

static CodeBlock *make_main_loop(const CountedLoop *loop, const GPtrArray *trip, int factor) {
    Shaper *shaper = loop->shaper;
    CodeBlock *block = block_new(shaper->code, shaper->subroutine);
    repeat(shaper, block->steps, trip, (uint32_t)factor);
    Step *branch = shape_clone(shaper, block->steps, trip->pdata[trip->len - 2]);
    shape_clone(shaper, block->steps, trip->pdata[trip->len - 1]);
    branch->targets[0] = block;
    uint32_t new_trips = loop->test.trips / (uint32_t)factor;
    branch->probability = new_trips ? 1 - 1.0 / new_trips : MAX(1 - factor * (1 - branch->probability), 0.1);
    block->notes = loop->block->notes;
    loop->block->notes = NULL;
    shape_note(shaper, block, arena_printf(shaper->code->arena, "unrolled %d times", factor));
    return block;
}

/* The trips that are left over run first. */
static void unroll_known(const CountedLoop *loop, int factor) {
    const GPtrArray *trip = take_steps(loop->shaper, loop->block);
    CodeBlock *main_loop = make_main_loop(loop, trip, factor);
    repeat(loop->shaper, loop->block->steps, trip, loop->test.trips % (uint32_t)factor);
    shape_jump(loop->shaper, loop->block->steps, main_loop, last_step(main_loop)->line);
}

/* The bits of the gap between the compared values that are 0 when a multiple of `factor` trips remain after this. */
static uint32_t remainder_mask(const CountedLoop *loop, int factor) {
    return (loop->test.stride & -loop->test.stride) * (uint32_t)factor - 1;
}

static bool can_find_remainder(const CountedLoop *loop, int factor) {
    Shaper *shaper = loop->shaper;
    const Step *compare = step_at(loop->block, loop->test.compare);
    uint32_t mask = remainder_mask(loop, factor);
    return (step_is(compare, OPCODE_EQ) || step_is(compare, OPCODE_NE)) && !(factor & (factor - 1)) &&
           (loop->test.stride & UINT16_MAX) && machine_has_immediate(shaper->code->machine, mask) &&
           machine_has_immediate(shaper->code->machine, loop->test.stride & mask) &&
           shape_can_recompute(shaper, loop->block, loop->test.compare, 0) &&
           shape_can_recompute(shaper, loop->block, loop->test.compare, 1);
}

/* Ends a block with a jump to `equal` if the gap that `compare` tests, under the mask, is `expected`. */
static Step *test_gap(Shaper *shaper, CodeBlock *block, const Step *compare, uint32_t mask, uint32_t expected,
                      CodeBlock *equal, CodeBlock *other) {
    GPtrArray *steps = block->steps;
    Operand gap = shape_operate(shaper, steps, OPCODE_SUB, compare->inputs[0], compare->inputs[1], compare->line);
    Operand rest = shape_operate(shaper, steps, OPCODE_AND, gap, constant_operand(mask), compare->line);
    Operand test = shape_operate(shaper, steps, OPCODE_EQ, rest, constant_operand(expected), compare->line);
    Step *branch = shape_jump(shaper, steps, equal, compare->line);
    branch->guard = (int)test.value;
    shape_jump(shaper, steps, other, compare->line);
    return branch;
}

/* A loop of single trips runs first, until a multiple of `factor` remain. */
static void unroll_unknown(const CountedLoop *loop, int factor) {
    Shaper *shaper = loop->shaper;
    CodeBlock old = *loop->block, *start = loop->block;
    const GPtrArray *trip = take_steps(shaper, start);
    CodeBlock *main_loop = make_main_loop(loop, trip, factor);
    CodeBlock *singles = block_new(shaper->code, shaper->subroutine);
    CodeBlock *between = block_new(shaper->code, shaper->subroutine);
    Step *compare = shape_clone(shaper, arena_list(shaper->scratch), step_at(&old, loop->test.compare));
    uint32_t mask = remainder_mask(loop, factor);

    for (int i = 0; i < 2; i++)
        shape_recompute(shaper, start->steps, &old, loop->test.compare, compare->inputs[i]);
    test_gap(shaper, start, compare, mask, loop->test.stride & mask, main_loop, singles)->probability = 0.6;

    for (int i = 0; i < 2; i++) {
        Operand input = shape_recompute(shaper, singles->steps, &old, loop->test.compare, compare->inputs[i]);
        compare->inputs[i] = shape_hold(shaper, singles->steps, input, compare->line);
    }
    repeat(shaper, singles->steps, trip, 1);
    test_gap(shaper, singles, compare, mask, 0, between, singles)->probability = MIN(2.0 / factor, 0.9);
    if (factor == 2) {
        g_ptr_array_set_size(singles->steps, step_count(singles) - 2);
        shape_jump(shaper, singles->steps, between, compare->line);
    }
    shape_note(shaper, singles, "the odd trips of an unrolled loop");

    Step *again = shape_clone(shaper, between->steps, final_branch(&old));
    again->targets[0] = main_loop;
    shape_clone(shaper, between->steps, last_step(&old));
}

static double entry_cycles(const CountedLoop *loop, int factor) {
    double single = trip_cycles(loop, 1);
    if (loop->test.trips) {
        uint32_t odd = loop->test.trips % (uint32_t)factor;
        return (loop->trips - odd) * trip_cycles(loop, factor) + odd * single + (odd ? loop->height / 2 : 0);
    }
    const MachineCosts *costs = &loop->shaper->costs;
    double test = costs->jump + 3 * costs->latencies[OPCODE_ADD] + 8 * costs->move;
    double odd = (factor - 1) / 2.0 * single + (loop->height + test) / 2;
    return loop->trips * trip_cycles(loop, factor) + (factor > 1 ? test + odd : 0);
}

static int added_steps(const CountedLoop *loop, int factor) {
    int odd = loop->test.trips ? (int)(loop->test.trips % (uint32_t)factor) : 2;
    return (factor - 1 + odd) * (loop->work_size + loop->offsets);
}

static int choose_factor(const CountedLoop *loop) {
    int best = 1;
    bool is_guess = !loop->test.trips && !loop->shaper->options->profile;
    for (int factor = 2; factor <= MAX_FACTOR && 2 * factor <= loop->trips; factor++) {
        double saved = entry_cycles(loop, best) - entry_cycles(loop, factor);
        int added = added_steps(loop, factor) - (best > 1 ? added_steps(loop, best) : 0);
        if (factor * (loop->work_size + loop->offsets) <= MAX_UNROLLED_SIZE &&
            entry_cycles(loop, factor) <
                (best == 1 && is_guess ? GUESSED_GAIN : LEAST_GAIN) * entry_cycles(loop, best) &&
            shape_is_worth(loop->shaper, loop->entries, saved, added) &&
            (loop->test.trips || can_find_remainder(loop, factor)))
            best = factor;
    }
    return best;
}

static bool unroll(Shaper *shaper, const SimpleLoop *simple) {
    if (!simple->has_test)
        return false;
    const CountedLoop *loop = read_loop(shaper, simple);
    int factor = choose_factor(loop);
    if (factor == 1 || added_steps(loop, factor) > loop->shaper->room)
        return false;
    loop->shaper->room -= added_steps(loop, factor);
    (loop->test.trips ? unroll_known : unroll_unknown)(loop, factor);
    return true;
}

/* In full. Counted values that start as constants all become constants. */
static bool flatten(Shaper *shaper, const SimpleLoop *simple) {
    if (!simple->has_test || !simple->test.trips)
        return false;
    const CountedLoop *loop = read_loop(shaper, simple);
    const MachineCosts *costs = &shaper->costs;
    uint32_t trips = loop->test.trips;
    int size = MAX(loop->work_size + loop->offsets / 2, 1);
    if (trips > (uint32_t)(MAX_BLOCK_SIZE / size))
        return false;
    Demand demand = loop->work;
    demand_add_arithmetic(costs, &demand, loop->offsets / 2.0);
    double flat = loop->trips * MAX(demand_cycles(demand), loop->recurrence - costs->latencies[OPCODE_ADD]);
    double saved = entry_cycles(loop, choose_factor(loop)) + costs->jump + loop->height / 2 - flat;
    if (trips > 1 && !shape_afford(shaper, loop->entries, saved, (int)trips * size - work_steps(loop->block)))
        return false;
    const GPtrArray *trip = take_steps(shaper, loop->block);
    repeat(shaper, loop->block->steps, trip, trips);
    shape_clone(shaper, loop->block->steps, trip->pdata[trip->len - 1]);
    shape_note(shaper, loop->block, "unrolled in full");
    return true;
}

bool shape_unroll(Shaper *shaper) {
    return shape_may(shaper, FEATURE_UNROLLING) && shape_each_loop(shaper, 0, unroll);
}

bool shape_flatten_loops(Shaper *shaper) {
    return shape_may(shaper, FEATURE_UNROLLING) && shape_each_loop(shaper, 0, flatten);
}
