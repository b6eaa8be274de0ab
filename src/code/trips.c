/* trips.c: the test that ends a loop, and how many trips it allows. */
#include "code/sums.h"

int maker_of(const CodeBlock *block, int position, int variable) {
    while (position-- > 0) {
        const Step *step = step_at(block, position);
        for (int i = 0; i < step->output_count; i++) {
            if (step->outputs[i] != variable)
                continue;
            if (step->kind != STEP_COPY || !is_variable(step->inputs[0]))
                return position;
            variable = (int)step->inputs[0].value;
        }
    }
    return NONE;
}

static bool depends_on_trip_alone(const Sum *sum, BlockSums sums) {
    return sum->count == 0 || (sum->count == 1 && sum->addends[0].unknown == sums.trip);
}

/* Until `start + trip * stride` is 0, without wrapping round. */
static uint32_t trips_to_zero(int32_t start, int32_t stride) {
    int64_t distance = -(int64_t)start;
    return distance % stride || distance / stride < 0 ? 0 : (uint32_t)(distance / stride + 1);
}

/* Until `a > b` is `leaves_if`, without either wrapping round. */
static uint32_t trips_to_cross(const Sum *a, const Sum *b, bool is_signed, bool leaves_if) {
    uint32_t bias = is_signed ? 1U << 31 : 0, strides[2];
    sum_stride(a, &strides[0]);
    sum_stride(b, &strides[1]);
    int64_t starts[2] = {a->constant + bias, b->constant + bias};
    int64_t gap = starts[0] - starts[1], growth = (int64_t)(int32_t)strides[0] - (int32_t)strides[1];
    int64_t left = leaves_if ? 1 - gap : gap, closing = leaves_if ? growth : -growth;
    if (left <= 0)
        return 1;
    if (closing <= 0)
        return 0;
    int64_t last = (left + closing - 1) / closing;
    if (last > INT32_MAX)
        return 0;
    for (int i = 0; i < 2; i++)
        if ((uint64_t)(starts[i] + last * (int32_t)strides[i]) > UINT32_MAX)
            return 0;
    return (uint32_t)last + 1;
}

static bool is_equality(Opcode code) {
    return code == OPCODE_EQ || code == OPCODE_NE;
}

bool find_loop_test(const CodeBlock *block, BlockSums sums, int position, int guard, bool leaves_if, LoopTest *test) {
    int compare = maker_of(block, position, guard);
    Opcode code = compare == NONE ? OPCODE_CUSTOM : opcode_of(step_at(block, compare));
    if (!is_equality(code) && code != OPCODE_GT && code != OPCODE_GTU)
        return false;
    const Sum *a = sums.inputs[0][compare], *b = sums.inputs[1][compare];
    Sum gap;
    *test = (LoopTest){.compare = compare, .leaves_if = leaves_if};
    if (!sum_add(a, UINT32_MAX, b, &gap) || !sum_stride(&gap, &test->stride) || !test->stride)
        return false;
    if (is_equality(code)) {
        if (depends_on_trip_alone(&gap, sums))
            test->trips = trips_to_zero((int32_t)gap.constant, (int32_t)test->stride);
        return leaves_if == (code == OPCODE_EQ);
    }
    if (depends_on_trip_alone(a, sums) && depends_on_trip_alone(b, sums))
        test->trips = trips_to_cross(a, b, code == OPCODE_GT, leaves_if);
    return true;
}

bool step_counts(const CodeBlock *block, BlockSums sums, int position) {
    const Step *step = step_at(block, position);
    Opcode code = opcode_of(step);
    bool scales = (code == OPCODE_SHL || code == OPCODE_MUL) && is_constant(step->inputs[1]);
    if (!scales && code != OPCODE_ADD && code != OPCODE_SUB && code != OPCODE_SHL1ADD && code != OPCODE_SHL2ADD)
        return false;
    uint32_t a = 0, b = 0;
    return sum_stride(sums.inputs[0][position], &a) && sum_stride(sums.inputs[1][position], &b) && (a || b);
}

static bool rules_out(const Step *a, const Step *b) {
    bool a_orders = step_is(a, OPCODE_GT) || step_is(a, OPCODE_GTU), a_equates = step_is(a, OPCODE_EQ);
    if (!(a_orders || a_equates) || !(step_is(b, OPCODE_EQ) || step_is(b, opcode_of(a))))
        return false;
    bool swapped = same_operand(a->inputs[0], b->inputs[1]) && same_operand(a->inputs[1], b->inputs[0]);
    bool same_first = same_operand(a->inputs[0], b->inputs[0]), same_second = same_operand(a->inputs[1], b->inputs[1]);
    if (a_equates)
        return same_first && is_constant(a->inputs[1]) && is_constant(b->inputs[1]) && !same_second;
    return swapped || (step_is(b, OPCODE_EQ) && same_first && same_second);
}

bool tests_contradict(const Step *a, const Step *b) {
    return rules_out(a, b) || rules_out(b, a);
}
