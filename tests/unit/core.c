/* core.c: the cycle-exact simulator on programs of a few moves: timing, rules, faults, stalls and counts. */
#include "sim_programs.h"

static Core *core_of(const Bench *bench, const char *text, CoreOptions options) {
    return core_new(bench->arena, program_of(bench, assemble(bench, text)), bench_host(bench), options);
}

/* Runs it to its exit, at once and then cycle by cycle. */
static CoreCounts expect_sent(const Bench *bench, const char *moves, const char *sent) {
    const char *text = arena_printf(bench->arena, "%s;" EXIT_MOVES, moves);
    Core *whole = core_of(bench, text, (CoreOptions){0}), *stepped = core_of(bench, text, (CoreOptions){0});
    const SimOutcome *outcome = core_run(whole, 1000);
    g_assert_cmpstr(outcome->cause, ==, NULL);
    g_assert_true(outcome->state == SIM_EXITED && outcome->status == 7);
    const char *at_once = take_sent(bench);
    g_assert_cmpstr(at_once, ==, sent);
    for (uint64_t cycle = 1; core_run(stepped, 1)->state == SIM_RUNNING; cycle++)
        g_assert_cmpuint(core_cycles(stepped), ==, cycle);
    const char *in_steps = take_sent(bench);
    g_assert_cmpstr(in_steps, ==, sent);
    g_assert_cmpuint(core_cycles(stepped), ==, core_cycles(whole));
    return core_counts(bench->arena, whole);
}

static const SimOutcome *expect_failure(const Bench *bench, const char *text, SimState state, const char *cause,
                                        int line) {
    const SimOutcome *outcome = core_run(core_of(bench, text, (CoreOptions){.cycle_limit = 100}), UINT64_MAX);
    g_assert_nonnull(outcome->cause);
    if (!strstr(outcome->cause, cause))
        g_assert_cmpstr(outcome->cause, ==, cause);
    g_assert_cmpint(outcome->state, ==, state);
    g_assert_cmpint(outcome->line->line, ==, line);
    return outcome;
}

BENCH_TEST(moves_read_before_they_write) {
    expect_sent(bench, "1>r.0, 2>r.1, 3>r.2; r.0>r.1, r.1>r.2, r.2>r.0, r.0>out.send; r.0>out.send; r.1>out.send",
                "1 3 1");
}

BENCH_TEST(results_come_after_their_latency_and_stay) {
    expect_sent(bench,
                "6>mul.in2, 7>mul.mul; 2>mul.mul, mul.out1>out.send; mul.out1>out.send; mul.out1>out.send;"
                "mul.out1>out.send; mul.out1>out.send",
                "0 0 42 12 12");
}

BENCH_TEST(results_land_across_jumps) {
    expect_sent(bench,
                "5>control.jump, 3>mul.in2; 4>mul.mul; 5>mul.mul; stop; stop;; mul.out1>out.send;"
                "mul.out1>out.send",
                "12 15");
}

BENCH_TEST(values_are_cut_to_buses_and_registers) {
    expect_sent(bench, "0x1234>r.0, 6>flag.0, 7>flag.1;,,,,r.0>out.send; flag.0>out.send; flag.1>out.send", "52 0 1");
}

BENCH_TEST(long_immediates_come_a_cycle_later) {
    expect_sent(bench, "long.0>out.send, =123456; long.0>out.send", "0 123456");
}

BENCH_TEST(guards_lag_by_their_latency) {
    expect_sent(bench, "1>flag.0, ?flag.0 1>out.send; ?flag.0 2>out.send; !flag.0 3>out.send", "2");
    expect_sent(bench, "1>slow.0; slow.0>out.send; ?slow.0 2>out.send; ?slow.0 3>out.send", "1 3");
}

BENCH_TEST(a_squashed_trigger_gives_no_result) {
    expect_sent(bench, "5>mul.in2, 1>mul.mul; ?flag.0 2>mul.mul;;;; mul.out1>out.send", "5");
}

BENCH_TEST(calls_return_past_their_delay_slots) {
    expect_sent(bench,
                "6>control.call; ra.0>out.send; 1>out.send; 9>control.jump; 4>out.send;;"
                "ra.0>control.jump; 2>out.send; 5>out.send",
                "3 1 2 5 4");
}

BENCH_TEST(jumps_may_share_delay_slots) {
    const char *rest = "?flag.0 5>control.jump; !flag.0 6>control.jump; 1>out.send; 2>out.send; 3>out.send";
    expect_sent(bench, arena_printf(bench->arena, "1>flag.0; %s", rest), "1 3");
    expect_sent(bench, arena_printf(bench->arena, "0>flag.0; %s", rest), "1 2");
}

BENCH_TEST(loads_go_before_stores) {
    expect_sent(bench,
                "-2>aux.in2, 512>aux.st16, 512>lsu.ld32; 512>lsu.ld16; lsu.out1>out.send, 513>lsu.ldu8;"
                "lsu.out1>out.send; lsu.out1>out.send",
                "0 -2 255");
}

BENCH_TEST(custom_operations_keep_state) {
    expect_sent(bench, "5>sfu.tally; 6>sfu.tally, sfu.out2>out.send; sfu.out1>out.send; sfu.out2>out.send", "0 5 11");
}

BENCH_TEST(cache_misses_stall_unseen) {
    CoreCounts counts = expect_sent(
        bench,
        "9>far.in2, 0>far.st32; 12>far.ld32; 16>far.ld32, 3>mul.in2, 3>mul.mul; 32>far.ld32, mul.out1>out.send;"
        "0>far.ld32; far.out1>out.send",
        "0 9");
    g_assert_cmpuint(counts.stall_cycles, ==, 4 * MISS_CYCLES);
    g_assert_cmpuint(counts.cycles, ==, 7 + 4 * MISS_CYCLES);
    g_assert_cmpuint(counts.instructions[1].stall_cycles, ==, 0);
    g_assert_cmpuint(counts.instructions[2].stall_cycles, ==, MISS_CYCLES);
}

BENCH_TEST(only_triggers_whose_guards_hold_are_operations) {
    CoreCounts counts = expect_sent(bench,
                                    "3>r.0; 1>alu.in2, r.0>alu.sub; alu.out1>r.0, alu.out1>alu.gt; alu.out1>flag.0;"
                                    "?flag.0 1>control.jump, !flag.0 0>alu.addf; 0>r.1 float; ?flag.0 r.0>out.send",
                                    "2");
    g_assert_cmpuint(counts.cycles, ==, 14);
    g_assert_cmpuint(counts.operations, ==, 8);
    g_assert_cmpuint(counts.float_operations, ==, 3);
    g_assert_cmpuint(counts.instructions[4].runs, ==, 2);
    g_assert_cmpuint(counts.instructions[6].operations, ==, 1);
    g_assert_cmpuint(counts.unit_operations[0], ==, 5);
    g_assert_cmpuint(counts.bus_moves[1], ==, 7);
}

BENCH_TEST(broken_rules_are_named) {
    static const struct {
        const char *text, *cause;
        int address;
    } cases[] = {
        {";?flag.0 1>alu.in2, !flag.0 2>alu.in2", "takes two moves", 1},
        {"1>r.0.0, 2>r.1.0", "takes two moves", 0},
        {"r.0.0>r.2, r.1.0>r.3", "carries two sources", 0},
        {"1>r.3, 2>r.3", "register 3 of 'r' is written twice", 0},
        {"1>ra.0, 1>control.call", "'ra' is written twice", 0},
        {"1>mul.mul;; ?flag.0 1>mul.neg", "two results reach the port 'out1' of 'mul'", 2},
        {"1>mul.divu;; 1>mul.in2", "'mul' is written while it is busy", 2},
        {"4>control.jump;; 1>mul.divu; stop; 1>mul.in2", "'mul' is written while it is busy", 4},
        {"1>control.jump;; !flag.0 1>control.jump", "delay slots of a taken jump", 2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_failure(bench, cases[i].text, SIM_BROKEN_RULE, cases[i].cause, cases[i].address);
    expect_sent(bench, "r.0.0>r.2, r.0.0>r.3; 3>mul.in2, 7>mul.divu;;; 1>mul.in2; mul.out1>out.send", "2");
}

BENCH_TEST(faults_have_their_lines) {
    static const struct {
        const char *text, *cause;
        int line;
    } cases[] = {
        {";0>lsu.ld32; 1>r.0", "a load of 4 bytes at 0x0, through a null pointer", 1},
        {"4>lsu.ld32", "null pointer", 0},
        {"1>lsu.in2, 4>lsu.st32", "a store of 4 bytes at 0x4, through a null pointer", 0},
        {"255>lsu.st8", "null pointer", 0},
        {"4096>lsu.ld8", "outside the memory", 0},
        {"-4>lsu.ld32 slot", "outside the memory", 0},
        {"256>far.st32", "of address space 1, outside the memory", 0},
        {"514>lsu.ld32", "misaligned", 0},
        {"1023>lsu.st8", "constant data", 0},
        {";r.0>control.call; 1>r.0; 1>r.0", "a call through a null pointer", 1},
        {"99>control.jump;;", "a jump to 0x63", 0},
        {"1>r.0; stop", "undefined behaviour", 0},
        {"1>r.0", "off the end", 0},
        {"0x7743>lsu.in2; 4>lsu.st32", "stack overflow", 1},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_failure(bench, cases[i].text, SIM_FAULT, cases[i].cause, cases[i].line);
    expect_failure(bench, "; 1>control.jump; 1>r.0; 1>r.1", SIM_LIMIT, "after 100 cycles", 1);
    expect_sent(bench,
                "5>lsu.in2, 16>lsu.st32 slot; 16>aux.ld32 slot, 8>lsu.ld32; aux.out1>out.send, 4092>aux.ld32;"
                "lsu.out1>out.send, 0>aux.ld32 speculative; aux.out1>out.send, 1024>aux.st8",
                "5 1024 0");
}

BENCH_TEST(a_fault_in_the_library_names_the_users_call) {
    const SimOutcome *outcome = expect_failure(bench,
                                               "7>control.call;;; 10>control.call;;; stop; ra.0>control.jump library;;;"
                                               "13>control.call library;;; 0>lsu.ld8 library",
                                               SIM_FAULT, "null pointer", 3);
    g_assert_cmpstr(outcome->within, ==, "helper");
    expect_failure(bench, "; 4>control.call;; 0>lsu.ld8 library; stop", SIM_FAULT, "null pointer", 1);
}

BENCH_TEST(an_interrupt_ends_a_run) {
    static const volatile sig_atomic_t interrupted = 1;
    SimHost *host = sim_host_new(bench->arena, (SimHostOptions){.interrupted = &interrupted});
    Core *core =
        core_new(bench->arena, program_of(bench, assemble(bench, ";1>control.jump;;")), host, (CoreOptions){0});
    g_assert_cmpint(core_run(core, UINT64_MAX)->state, ==, SIM_INTERRUPTED);
}

/* ---- Two cores ---- */

typedef struct {
    bool is_full;
    uint32_t item;
    GArray *sent;
} Fifo;

static SimPortAnswer push(void *context, G_GNUC_UNUSED int channel, uint32_t item) {
    Fifo *fifo = context;
    if (fifo->is_full)
        return SIM_PORT_NOT_YET;
    *fifo = (Fifo){true, item, fifo->sent};
    return SIM_PORT_DONE;
}

static SimPortAnswer pop(void *context, G_GNUC_UNUSED int channel, uint32_t *item) {
    Fifo *fifo = context;
    if (!fifo->is_full)
        return SIM_PORT_NOT_YET;
    fifo->is_full = false;
    *item = fifo->item;
    return SIM_PORT_DONE;
}

static SimPortAnswer pass_on(void *context, int channel, uint32_t item) {
    GArray *sent = ((Fifo *)context)->sent;
    return sent->len == 4 ? SIM_PORT_ENDED : keep_item(sent, channel, item);
}

/* They share a program, and a memory of their own tells the fast writer from the slow reader. */
BENCH_TEST(two_cores_meet_at_a_fifo) {
    CoreProgram *program =
        program_of(bench, assemble(bench, "512>aux.ld32; aux.out1>flag.0; ?flag.0 8>control.jump, 10>alu.in2;;;"
                                          "5>control.jump, alu.out1>alu.add; alu.out1>out.send;;"
                                          "0>in.receive; in.out1>out.send;; 8>control.jump;;"));
    Fifo fifo = {.sent = bench->sent};
    uint8_t *memories[] = {arena_alloc(bench->arena, bench->machine->memories->bytes), NULL};
    memories[0][512] = 1;
    Core *writer =
        core_new(bench->arena, program, sim_host_new(bench->arena, (SimHostOptions){.streams = {NULL, push, &fifo}}),
                 (CoreOptions){0});
    Core *reader =
        core_new(bench->arena, program, sim_host_new(bench->arena, (SimHostOptions){.streams = {pop, pass_on, &fifo}}),
                 (CoreOptions){.memories = memories});
    const SimOutcome *outcome;
    do
        core_run(writer, 1);
    while ((outcome = core_run(reader, 1))->state == SIM_RUNNING);
    g_assert_cmpint(outcome->state, ==, SIM_STREAM_ENDED);
    const char *sent = take_sent(bench);
    g_assert_cmpstr(sent, ==, "10 20 30 40");
    /* The first item is sent in cycle 6, a cycle after the reader wants it. Then one is read every 6 cycles. */
    g_assert_cmpuint(core_cycles(reader), ==, 6 + 4 * 6 + 2);
    g_assert_cmpuint(core_counts(bench->arena, reader).stall_cycles, ==, 1);
    g_assert_cmpuint(core_counts(bench->arena, writer).stall_cycles, ==, 1 + 3 + 3 + 3);
}

/* ---- The shadow ---- */

typedef struct {
    Sequential *code;
    int requests;
} Reference;

static const Sequential *give_reference(void *context) {
    Reference *reference = context;
    reference->requests++;
    return reference->code;
}

static SimPortAnswer give_zero(G_GNUC_UNUSED void *context, G_GNUC_UNUSED int channel, uint32_t *item) {
    *item = 0;
    return SIM_PORT_DONE;
}

/* The reference sends 1, loads from `offset` past an item that it receives, and sends 2. */
static const SimOutcome *run_with_shadow(Bench *bench, const char *moves, uint32_t offset, int requests) {
    Reference reference = {empty_code(bench), 0};
    Sequential *code = reference.code;
    Subroutine *start = subroutine_new(code, "start");
    CodeBlock *block = block_new(code, start);
    int x = variable_new(start, (Variable){0});
    add_operation(code, block, OPCODE_SEND, constant_operand(1), (Operand){0}, NONE);
    add_operation(code, block, OPCODE_RECEIVE, (Operand){0}, (Operand){0}, x);
    add_operation(code, block, OPCODE_ADD, variable_operand(x), constant_operand(offset), x);
    add_operation(code, block, OPCODE_LD32, variable_operand(x), (Operand){0}, x)->line =
        numbered_line(bench, 99, false);
    add_operation(code, block, OPCODE_SEND, constant_operand(2), (Operand){0}, NONE);
    add_exit(code, block);
    SimHostOptions host = bench_host_options(bench);
    host.streams.receive = give_zero;
    const char *text = arena_printf(bench->arena, "1>out.send; 0>in.receive; %s; 2>out.send;" EXIT_MOVES, moves);
    Core *core = core_new(bench->arena, program_of(bench, assemble(bench, text)), sim_host_new(bench->arena, host),
                          (CoreOptions){.reference = give_reference, .context = &reference});
    const SimOutcome *outcome = core_run(core, 20000000);
    g_assert_cmpint(reference.requests, ==, requests);
    const char *sent = take_sent(bench);
    g_assert_cmpstr(sent, ==, outcome->state == SIM_EXITED ? "1 2" : "1");
    return outcome;
}

BENCH_TEST(the_shadow_judges_wild_speculative_loads) {
    g_assert_cmpint(run_with_shadow(bench, "512>lsu.ld32 speculative", 512, 0)->state, ==, SIM_EXITED);
    g_assert_cmpint(run_with_shadow(bench, "0>lsu.ld32 speculative", 512, 1)->state, ==, SIM_EXITED);
    g_assert_cmpint(run_with_shadow(bench, "0>lsu.ld32 speculative", 0, 1)->line->line, ==, 99);
    g_assert_cmpint(run_with_shadow(bench, "0>lsu.ld32 speculative; stop", 0, 1)->line->line, ==, 99);
    g_assert_cmpint(run_with_shadow(bench, "0>lsu.ld32 speculative; 3>control.jump;;", 0, 1)->line->line, ==, 99);
    g_assert_cmpint(run_with_shadow(bench, "8>alu.in2, in.out1>alu.add; alu.out1>lsu.ld32", 8, 1)->line->line, ==, 99);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD_BENCH_TEST(moves_read_before_they_write);
    ADD_BENCH_TEST(results_come_after_their_latency_and_stay);
    ADD_BENCH_TEST(results_land_across_jumps);
    ADD_BENCH_TEST(values_are_cut_to_buses_and_registers);
    ADD_BENCH_TEST(long_immediates_come_a_cycle_later);
    ADD_BENCH_TEST(guards_lag_by_their_latency);
    ADD_BENCH_TEST(a_squashed_trigger_gives_no_result);
    ADD_BENCH_TEST(calls_return_past_their_delay_slots);
    ADD_BENCH_TEST(jumps_may_share_delay_slots);
    ADD_BENCH_TEST(loads_go_before_stores);
    ADD_BENCH_TEST(custom_operations_keep_state);
    ADD_BENCH_TEST(cache_misses_stall_unseen);
    ADD_BENCH_TEST(only_triggers_whose_guards_hold_are_operations);
    ADD_BENCH_TEST(broken_rules_are_named);
    ADD_BENCH_TEST(faults_have_their_lines);
    ADD_BENCH_TEST(a_fault_in_the_library_names_the_users_call);
    ADD_BENCH_TEST(an_interrupt_ends_a_run);
    ADD_BENCH_TEST(two_cores_meet_at_a_fifo);
    ADD_BENCH_TEST(the_shadow_judges_wild_speculative_loads);
    return g_test_run();
}
