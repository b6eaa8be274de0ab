/* sequential.c: the sequential simulator and the host, on code built by hand. tests/c has whole programs. */
#include "base/files.h"
#include "base/process.h"
#include "sim_programs.h"

enum { CALLS = 288, TEXT = 512, BUFFER = 720 };
enum { NEWLIB_CREATE = 0x200, NEWLIB_EXCLUSIVE = 0x800, NEWLIB_EEXIST = 17, NEWLIB_EBADF = 9, NEWLIB_ENOENT = 2 };

static const SimOutcome *run(const Bench *bench, const Sequential *code, SimHost *host) {
    return sequential_sim_run(sequential_sim_new(bench->arena, code, host, (SequentialOptions){.step_limit = 1000}),
                              UINT64_MAX);
}

static void expect_sent(const Bench *bench, const Sequential *code, SimHost *host, const char *expected) {
    const SimOutcome *outcome = run(bench, code, host);
    g_assert_cmpstr(outcome->cause, ==, NULL);
    const char *sent = take_sent(bench);
    g_assert_cmpstr(sent, ==, expected);
}

static void add_send(Sequential *code, CodeBlock *block, Operand item) {
    add_operation(code, block, OPCODE_SEND, item, (Operand){0}, NONE);
}

static Operand subroutine_operand(const Subroutine *subroutine) {
    return (Operand){OPERAND_SUBROUTINE, (uint32_t)subroutine->index};
}

static void give_parameter(Sequential *code, Subroutine *subroutine, int variable) {
    subroutine->parameters = CLONE(code->arena, int, &variable);
    subroutine->parameter_count = 1;
}

BENCH_TEST(a_profile_counts_entries_and_exits) {
    Sequential *code = empty_code(bench);
    Subroutine *start = subroutine_new(code, "start");
    CodeBlock *entry = block_new(code, start), *loop = block_new(code, start), *end = block_new(code, start);
    int i = variable_new(start, (Variable){0}), done = variable_new(start, (Variable){0});
    add_step(code, entry, STEP_JUMP, 0, NULL, NONE, loop);
    add_operation(code, loop, OPCODE_ADD, variable_operand(i), constant_operand(1), i);
    add_operation(code, loop, OPCODE_EQ, variable_operand(i), constant_operand(3), done);
    add_send(code, loop, variable_operand(i));
    last_step(loop)->guard = done;
    last_step(loop)->inverted = true;
    add_step(code, loop, STEP_JUMP, 0, NULL, NONE, end)->guard = done;
    add_operation(code, loop, OPCODE_CIF, variable_operand(i), (Operand){0}, done);
    add_step(code, loop, STEP_JUMP, 0, NULL, NONE, loop);
    add_exit(code, end);

    SequentialSim *sim = sequential_sim_new(bench->arena, code, bench_host(bench), (SequentialOptions){0});
    while (sequential_sim_run(sim, 1)->state == SIM_RUNNING)
        continue;
    const char *sent = take_sent(bench);
    g_assert_cmpstr(sent, ==, "1 2");
    BlockCounts counts = sequential_sim_profile(sim)->blocks[0][loop->index];
    g_assert_true(counts.entries == 3 && counts.exits[0] == 1 && counts.exits[1] == 2);
    g_assert_cmpuint(sequential_sim_counts(sim).operations, ==, 3 + 3 + 2 + 2 + 1);
    g_assert_cmpuint(sequential_sim_counts(sim).float_operations, ==, 2);
}

/* `outer` hands its return address to `inner`, which returns there. Each call has a parameter or a result too many. */
BENCH_TEST(a_return_may_skip_a_call) {
    Sequential *code = empty_code(bench);
    Subroutine *start = subroutine_new(code, "start"), *outer = subroutine_new(code, "outer"),
               *inner = subroutine_new(code, "inner");
    CodeBlock *entry = block_new(code, start), *end = block_new(code, start);
    int result = variable_new(start, (Variable){0}), back = variable_new(inner, (Variable){0});
    give_parameter(code, inner, back);
    add_step(code, entry, STEP_CALL, 2, (Operand[]){subroutine_operand(outer), constant_operand(1)}, result, end);
    add_send(code, end, variable_operand(result));
    add_exit(code, end);
    add_step(code, block_new(code, outer), STEP_CALL, 2,
             (Operand[]){subroutine_operand(inner), variable_operand(outer->return_address)}, NONE, NULL);
    add_step(code, block_new(code, inner), STEP_RETURN, 3,
             (Operand[]){variable_operand(back), constant_operand(42), constant_operand(43)}, NONE, NULL);
    expect_sent(bench, code, bench_host(bench), "42");
}

BENCH_TEST(endless_and_wild_code_is_stopped) {
    Sequential *code = empty_code(bench);
    Subroutine *start = subroutine_new(code, "start");
    CodeBlock *entry = block_new(code, start), *loop = block_new(code, start);
    add_step(code, loop, STEP_JUMP, 0, NULL, NONE, loop);
    Step *call = add_step(code, entry, STEP_CALL, 1, (Operand[]){constant_operand(0)}, NONE, loop);
    g_assert_cmpstr(run(bench, code, bench_host(bench))->cause, ==, "a call through a null pointer");
    call->kind = STEP_SWITCH;
    call->inputs[0] = subroutine_operand(start);
    g_assert_cmpstr(run(bench, code, bench_host(bench))->cause, ==, "a jump to 0x1, where there is no code");
    call->kind = STEP_JUMP;
    g_assert_cmpint(run(bench, code, bench_host(bench))->state, ==, SIM_LIMIT);
}

/* It makes the calls in turn, sends each one's result, and then the word at BUFFER. `text` is at TEXT. */
static Sequential *calling(const Bench *bench, const char *text, const HostCall *calls) {
    Sequential *code = empty_code(bench);
    Subroutine *start = subroutine_new(code, "start");
    CodeBlock *block = block_new(code, start);
    int word = variable_new(start, (Variable){0});
    g_strlcpy((char *)code->contents->bytes + TEXT, text, BUFFER - TEXT);
    for (uint32_t at = CALLS; calls->number; calls++, at += sizeof *calls) {
        memcpy(code->contents->bytes + at, calls, sizeof *calls);
        add_host_call(code, block, at);
        add_operation(code, block, OPCODE_LD32, constant_operand(at + offsetof(HostCall, result)), (Operand){0}, word);
        add_send(code, block, variable_operand(word));
    }
    add_operation(code, block, OPCODE_LD32, constant_operand(BUFFER), (Operand){0}, word);
    add_send(code, block, variable_operand(word));
    add_exit(code, block);
    return code;
}

#define CALL(name, ...) {HOST_##name, {__VA_ARGS__}, 0}
#define CALLING(text, ...) calling(bench, text, (HostCall[]){__VA_ARGS__, {0}})

BENCH_TEST(files_have_newlibs_flags_and_errors) {
    Workspace *workspace = workspace_open(bench->arena, diags_new(bench->arena));
    uint32_t flags = 2 | NEWLIB_CREATE | NEWLIB_EXCLUSIVE;
    Sequential *code =
        CALLING(workspace_path(workspace, "made"), CALL(OPEN, TEXT, flags, 0600), CALL(OPEN, TEXT, flags, 0600),
                CALL(WRITE, 3, LOW_MEMORY_END, 8), CALL(LSEEK, 3, 4, 0), CALL(READ, 3, BUFFER, 16), CALL(CLOSE, 3),
                CALL(WRITE, 3, TEXT, 1), CALL(UNLINK, TEXT), CALL(STAT, TEXT, BUFFER + 4));
    expect_sent(bench, code, bench_host(bench),
                arena_printf(bench->arena, "3 %d 8 4 4 0 %d 0 %d 7", -NEWLIB_EEXIST, -NEWLIB_EBADF, -NEWLIB_ENOENT));
    workspace_close(workspace);
}

BENCH_TEST(arguments_say_how_much_room_they_need) {
    SimHostOptions options = bench_host_options(bench);
    options.arguments = (const char *const[]){"name", "x", NULL};
    expect_sent(bench, CALLING("", CALL(ARGUMENTS, BUFFER, 22)), sim_host_new(bench->arena, options), "23 0");
    expect_sent(bench, CALLING("", CALL(ARGUMENTS, BUFFER, 23)), sim_host_new(bench->arena, options), "23 2");
}

BENCH_TEST(wild_pointers_do_not_reach_the_host) {
    const Sequential *codes[] = {CALLING("", CALL(WRITE, 1, 0, 1)), CALLING("", CALL(WRITE, 1, TEXT, UINT32_MAX)),
                                 CALLING("", CALL(READ, 0, CONSTANTS_START - 1, 2)), CALLING("", CALL(UNLINK, 4096)),
                                 CALLING("", CALL(CLOCK, 4092))};
    for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
        g_assert_cmpint(run(bench, codes[i], bench_host(bench))->state, ==, SIM_FAULT);
    g_assert_cmpstr(bench->printed->str, ==, "");
}

BENCH_TEST(a_replay_has_no_effects_and_is_checked) {
    Workspace *workspace = workspace_open(bench->arena, diags_new(bench->arena));
    const char *path = workspace_path(workspace, "input");
    g_assert_true(g_file_set_contents(path, "A", 1, NULL));
    SimHostOptions options = bench_host_options(bench);
    options.records = true;
    SimHost *host = sim_host_new(bench->arena, options);
    Sequential *code =
        CALLING(path, CALL(OPEN, TEXT), CALL(READ, 3, BUFFER, 4), CALL(UNLINK, TEXT), CALL(WRITE, 1, BUFFER, 2));
    expect_sent(bench, code, host, "3 1 0 2 65");
    sim_host_rewind(host, true);
    expect_sent(bench, code, host, "");

    HostCall *calls = (HostCall *)(code->contents->bytes + CALLS);
    calls[3].arguments[1] = TEXT;
    sim_host_rewind(host, true);
    g_assert_cmpstr(run(bench, code, host)->cause, ==, "this run gives 'write' other values than the run before it");
    sim_host_rewind(host, false);
    expect_sent(bench, code, host, "");
    calls[1].number = HOST_CLOSE;
    sim_host_rewind(host, false);
    g_assert_cmpint(run(bench, code, host)->state, ==, SIM_DIVERGED);
    g_assert_cmpmem(bench->printed->str, bench->printed->len, "A", 2);
    workspace_close(workspace);
}

BENCH_TEST(a_replay_goes_on_past_its_record) {
    SimHostOptions options = bench_host_options(bench);
    options.records = true;
    SimHost *host = sim_host_new(bench->arena, options);
    Sequential *code = CALLING("ab", CALL(WRITE, 1, TEXT, 1), CALL(ABORT, 0), CALL(WRITE, 1, TEXT + 1, 1));
    g_assert_cmpstr(run(bench, code, host)->cause, ==, "the program aborted");
    ((HostCall *)(code->contents->bytes + CALLS))[1] = (HostCall)CALL(SEND, 0, 9);
    sim_host_rewind(host, true);
    expect_sent(bench, code, host, "1 9 0 1 0");
    g_assert_cmpstr(bench->printed->str, ==, "ab");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD_BENCH_TEST(a_profile_counts_entries_and_exits);
    ADD_BENCH_TEST(a_return_may_skip_a_call);
    ADD_BENCH_TEST(endless_and_wild_code_is_stopped);
    ADD_BENCH_TEST(files_have_newlibs_flags_and_errors);
    ADD_BENCH_TEST(arguments_say_how_much_room_they_need);
    ADD_BENCH_TEST(wild_pointers_do_not_reach_the_host);
    ADD_BENCH_TEST(a_replay_has_no_effects_and_is_checked);
    ADD_BENCH_TEST(a_replay_goes_on_past_its_record);
    return g_test_run();
}
