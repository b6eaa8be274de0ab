/* mining.c: random sequential programs must do the same on machines that are mined for them, step by step and cycle by
 * cycle, and run as many fewer operations as the miner says.
 *
 * By hand: unit_mining FIRST COUNT TARGET... tries those seeds on those machines. */
#include "code/passes.h"
#include "mine/mine.h"
#include "random_code.h"
#include "sim/core.h"
#include "tta/schedule.h"

enum { SEEDS = 12 };

static Sequential *optimised(Arena *arena, const Machine *machine, guint32 seed, Features features, bool is_profiled) {
    Sequential *code = random_program(arena, machine, seed);
    Profile *profile = NULL;
    if (is_profiled)
        run(code, &profile);
    code_optimise(code, &(PassOptions){.features = features, .profile = profile});
    code_verify(code);
    return code;
}

static GPtrArray *mine(Arena *arena, const Sequential *code, MiningOptions options) {
    GPtrArray *programs = arena_list(arena);
    g_ptr_array_add(programs, (void *)code);
    return mine_patterns(arena, programs, options);
}

static int count_fused(const Sequential *code) {
    int count = 0;
    EACH_IN(Subroutine, subroutine, code->subroutines)
        EACH_IN(CodeBlock, block, subroutine->blocks)
            EACH_IN(Step, step, block->steps)
                count += step->kind == STEP_OPERATE && step->operation->definition;
    return count;
}

static const char *run_cycles(Arena *arena, const Sequential *code, Features features) {
    Diags *diags = diags_new(arena);
    const Assembly *assembly = schedule_code(arena, diags, code, features);
    const Image *image = assembly ? image_encode(arena, diags, assembly) : NULL;
    if (!image)
        g_error("%s", diags->text->str);
    GString *output = arena_string(arena);
    SimHost *host = sim_host_new(arena, (SimHostOptions){.output = output});
    Core *core = core_new(arena, core_program_new(arena, image), host, (CoreOptions){.cycle_limit = 100000000});
    g_string_append_printf(output, "state %d", core_run(core, UINT64_MAX)->state);
    return arena_adopt(arena, g_base64_encode((guchar *)output->str, output->len), g_free);
}

static const char *run_steps(const Sequential *code) {
    const GString *output = run(code, NULL);
    return arena_adopt(code->arena, g_base64_encode((guchar *)output->str, output->len), g_free);
}

/* Returns the steps that were fused. */
static int try_seed(const char *target, guint32 seed) {
    Arena *arena = arena_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const Machine *plain = machine_load(arena, diags_new(arena), target);
    g_assert_nonnull(plain);
    MiningOptions options = {.count = 30, .classes = seed % 2, .uses_area = seed % 5 == 0};
    options.most_size = g_rand_int_range(random, 2, 9);
    options.most_inputs = g_rand_int_range(random, 2, MAX_OPERATION_INPUTS + 1);
    options.most_outputs = g_rand_int_range(random, 1, MAX_OPERATION_OUTPUTS + 1);
    const GPtrArray *patterns = mine(arena, optimised(arena, plain, seed, ALL_FEATURES, seed % 4), options);
    EACH_IN(MinedPattern, pattern, patterns)
        g_assert_true(pattern->size <= options.most_size && pattern->inputs <= options.most_inputs &&
                      pattern->outputs <= options.most_outputs);
    const Machine *machine = mined_machine(arena, plain, patterns, options.count, g_rand_int_range(random, 1, 3));
    g_assert_nonnull(machine);

    guint32 left_out = seed % 3 ? 0 : g_rand_int(random);
    Features features = (ALL_FEATURES & ~(left_out & left_out >> 16) & ~FEATURE_SEARCH) | FEATURE_FUSION;
    const char *expected = run_steps(random_program(arena, plain, seed));
    const Sequential *code = optimised(arena, machine, seed, features, seed % 4);
    if (!g_str_equal(run_steps(code), expected) || !g_str_equal(run_cycles(arena, code, features), expected))
        g_test_fail_printf("%s, seed %u: the fused program is wrong", target, seed);
    int fused = count_fused(code);
    arena_free(arena);
    return fused;
}

static void try_seeds(const char *target, guint32 first, guint32 count) {
    int fused = 0;
    for (guint32 seed = first; seed < first + count; seed++)
        fused += try_seed(target, seed);
    g_test_message("%s: %d fused steps", target, fused);
    g_assert_cmpint(fused, >, count);
}

static void test_machine(const void *target) {
    try_seeds(target, 0, SEEDS);
}

static double operations_run(const Sequential *code) {
    SimHost *host = sim_host_new(code->arena, (SimHostOptions){.output = arena_string(code->arena)});
    SequentialSim *sim = sequential_sim_new(code->arena, code, host, (SequentialOptions){0});
    sequential_sim_run(sim, UINT64_MAX);
    return (double)sequential_sim_counts(sim).operations;
}

/* The simulator does not count jumps, which are a tenth or so of what the miner counts. */
static void test_gains_are_real(void) {
    Arena *arena = arena_new();
    const Machine *plain = machine_load(arena, diags_new(arena), "tta");
    double predicted = 0, real = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        const Sequential *code = optimised(arena, plain, seed, ALL_FEATURES, true);
        const GPtrArray *patterns = mine(arena, code, (MiningOptions){10, 3, 4, 2, true, false});
        EACH_IN(MinedPattern, pattern, patterns)
            predicted += pattern->gain / SEEDS;
        const Machine *machine = mined_machine(arena, plain, patterns, 10, 2);
        real +=
            (1 - operations_run(optimised(arena, machine, seed, ALL_FEATURES, true)) / operations_run(code)) / SEEDS;
        g_assert_cmpint(count_fused(optimised(arena, machine, seed, ALL_FEATURES & ~FEATURE_FUSION, true)), ==, 0);
    }
    g_assert_cmpfloat(predicted, >, 0.25);
    g_assert_cmpfloat_with_epsilon(real, predicted, 0.15 * predicted);
    arena_free(arena);
}

/* A sum's first step reads a variable, which is then set for an exit that comes before its second step. */
static Sequential *program_with_exit(Arena *arena, const Machine *machine) {
    Sequential *code = random_program(arena, machine, 0);
    g_ptr_array_set_size(code->subroutines, 0);
    Writer writer = {.code = code};
    begin(&writer, subroutine_new(code, "main"));
    CodeBlock *top = block_new(code, writer.subroutine);
    Operand kept = variable_operand(writer.words[0]), count = variable_operand(writer.words[1]);
    assign(&writer, writer.words[1], constant_operand(0));
    jump(&writer, top, top);
    Operand first = operate(&writer, OPCODE_XOR, kept, constant_operand(99));
    assign(&writer, writer.words[0], operate(&writer, OPCODE_MUL, kept, kept));
    assign(&writer, writer.words[1], operate(&writer, OPCODE_ADD, count, constant_operand(1)));
    Operand is_last = operate(&writer, OPCODE_EQ, count, constant_operand(200));
    Step *exit = put(&writer, STEP_JUMP, 0, 0, 1);
    CodeBlock *out = exit->targets[0] = block_new(code, writer.subroutine);
    exit->guard = (int)is_last.value;
    operate(&writer, OPCODE_STDOUT, operate(&writer, OPCODE_ADD, first, count), count);
    jump(&writer, top, out);
    write_end(&writer);
    return code;
}

static void test_reads_stay_before_assignments(void) {
    Arena *arena = arena_new();
    const Machine *plain = machine_load(arena, diags_new(arena), "tta");
    MinedPattern mix = {.inputs = 3, .outputs = 1, .uses = json_pack("[s]", "mix")};
    mix.operations = json_pack("[{ss s[sss] s[s] ss}]", "name", "mix", "inputs", "a", "b", "c", "outputs", "x", "body",
                               "x = (a ^ b) + c");
    GPtrArray *patterns = arena_list(arena);
    g_ptr_array_add(patterns, &mix);
    Sequential *code = program_with_exit(arena, mined_machine(arena, plain, patterns, 1, 1));
    const char *expected = run_steps(code);
    code_optimise(code, &(PassOptions){.features = FEATURE_FUSION | FEATURE_SPECULATION});
    g_assert_cmpint(count_fused(code), ==, 1);
    g_assert_cmpstr(run_steps(code), ==, expected);
    json_decref(mix.uses);
    json_decref(mix.operations);
    arena_free(arena);
}

static void test_by_hand(const void *words) {
    char *const *arguments = words;
    for (char *const *target = arguments + 2; *target; target++)
        try_seeds(*target, g_ascii_strtoull(arguments[0], NULL, 10), g_ascii_strtoull(arguments[1], NULL, 10));
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    if (count > 3) {
        g_test_add_data_func("/mining/by-hand", arguments + 1, test_by_hand);
        return g_test_run();
    }
    g_test_add_data_func("/mining/tiny", "tiny", test_machine);
    g_test_add_data_func("/mining/tta", "tta", test_machine);
    g_test_add_data_func("/mining/wide", "wide", test_machine);
    g_test_add_func("/mining/assignments", test_reads_stay_before_assignments);
    g_test_add_func("/mining/gains", test_gains_are_real);
    return g_test_run();
}
