/* exclude.c: finds guarded jumps that are never taken together, so that one may stand in the delay slots of another.
 *
 * Each guard is a truth table over a few tests. */
#include "code/shaper.h"

enum { MAX_TESTS = 6, MAX_DEPTH = 4 };

/* Bit i says whether it holds when the tests have the values of the bits of i. */
typedef uint64_t Truth;

typedef struct {
    const Subroutine *subroutine;
    const CodeBlock *block;
    int tests[MAX_TESTS], test_count; /* variables */
    const Step *makers[MAX_TESTS];
    Truth possible;
} Logic;

static Truth truth_of_test(int test) {
    Truth truth = 0;
    for (int row = 0; row < 1 << MAX_TESTS; row++)
        truth |= (Truth)(row >> test & 1) << row;
    return truth;
}

static bool as_test(Logic *logic, int variable, const Step *maker, Truth *truth) {
    int test = 0;
    while (test < logic->test_count && logic->tests[test] != variable)
        test++;
    if (test == MAX_TESTS)
        return false;
    *truth = truth_of_test(test);
    if (test < logic->test_count)
        return true;
    for (int other = 0; other < test; other++)
        if (tests_contradict(maker, logic->makers[other]))
            logic->possible &= ~(*truth & truth_of_test(other));
    logic->tests[test] = variable;
    logic->makers[logic->test_count++] = maker;
    return true;
}

/* False unless the operand is sure to be 0 or 1, even when an earlier jump is being taken. */
static bool truth_of(Logic *logic, int position, Operand operand, int depth, Truth *truth) {
    *truth = operand.value ? UINT64_MAX : 0;
    if (!is_variable(operand))
        return is_constant(operand) && operand.value <= 1;
    int variable = (int)operand.value, made_at = maker_of(logic->block, position, variable);
    if (made_at == NONE)
        return variable_at(logic->subroutine, variable)->is_flag && as_test(logic, variable, NULL, truth);
    const Step *maker = step_at(logic->block, made_at);
    Opcode code = opcode_of(maker);
    bool is_logic = code == OPCODE_AND || code == OPCODE_IOR || code == OPCODE_XOR || code == OPCODE_GTU;
    Truth a = 0, b = 0;
    if (is_logic && depth < MAX_DEPTH && truth_of(logic, made_at, maker->inputs[0], depth + 1, &a) &&
        truth_of(logic, made_at, maker->inputs[1], depth + 1, &b)) {
        *truth = code == OPCODE_AND ? a & b : code == OPCODE_IOR ? a | b : code == OPCODE_XOR ? a ^ b : a & ~b;
        return true;
    }
    bool is_bit = code == OPCODE_AND && same_operand(maker->inputs[1], constant_operand(1));
    return (step_has(maker, OP_TESTS) || is_bit) && as_test(logic, variable, maker, truth);
}

static bool truth_of_jump(Logic *logic, int position, Truth *truth) {
    const Step *jump = step_at(logic->block, position);
    bool known = truth_of(logic, position, variable_operand(jump->guard), 0, truth);
    *truth = jump->inverted ? ~*truth : *truth;
    return known;
}

/* How many of the guarded jumps before `position` it excludes, or NONE if not even their guards are understood. */
static int count_excluded(const Shaper *shaper, const CodeBlock *block, int position) {
    int count = 0;
    for (int earlier = position; earlier-- > 0 && count < shaper->costs.jump;) {
        if (!is_branch(step_at(block, earlier)))
            continue;
        Logic logic = {shaper->subroutine, block, .possible = UINT64_MAX};
        Truth first = 0, second = 0;
        if (!truth_of_jump(&logic, position, &second) || !truth_of_jump(&logic, earlier, &first))
            return count ? count : NONE;
        if (first & second & logic.possible)
            break;
        count++;
    }
    return count;
}

void shape_exclude(Shaper *shaper) {
    if (!shape_may(shaper, FEATURE_REGIONS) || shaper->costs.jump == 1)
        return;
    EACH_IN(CodeBlock, block, shaper->subroutine->blocks)
        for (int position = first_exit(block) + 1; position < step_count(block); position++)
            if (is_branch(step_at(block, position))) {
                int count = count_excluded(shaper, block, position);
                step_at(block, position)->excludes = MAX(count, 0);
            }
}
