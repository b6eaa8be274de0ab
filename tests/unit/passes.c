/* passes.c: random sequential programs must do the same after the passes as before, on each shipped machine.
 * tests/test_tta_passes.py checks that each pass does what it is for. */
#include "code/passes.h"
#include "random_code.h"

enum { PROGRAMS = 120 };

typedef struct {
    const GString *expected;
    GString *before; /* the code before this pass */
    guint32 seed;
} Check;

static void check_pass(const Sequential *code, const char *pass, void *context) {
    Check *check = context;
    code_verify(code);
    if (!check->before)
        return;
    bool same = g_string_equal(run(code, NULL), check->expected);
    if (same)
        g_string_truncate(check->before, 0);
    code_print(check->before, code);
    if (!same) {
        g_printerr("%s", check->before->str);
        g_error("program %u was changed by %s", check->seed, pass);
    }
}

/* With `in_detail`, it runs the program after each pass, and shows the one that is at fault. */
static bool survives(const Machine *machine, guint32 seed, bool in_detail) {
    Arena *arena = arena_new();
    Sequential *code = random_program(arena, machine, seed);
    code_verify(code);
    Profile *profile = NULL;
    Check check = {run(code, &profile), in_detail ? arena_string(arena) : NULL, seed};
    code_optimise(code, &(PassOptions){ALL_FEATURES, seed % 3 ? NULL : profile, check_pass, &check});
    bool same = g_string_equal(run(code, NULL), check.expected);
    arena_free(arena);
    return same;
}

static void test_random_programs(const void *target) {
    Arena *arena = arena_new();
    const Machine *machine = machine_load(arena, diags_new(arena), target);
    for (guint32 seed = 0; seed < (g_test_thorough() ? 30 * PROGRAMS : PROGRAMS); seed++)
        g_assert_true(survives(machine, seed, false) || survives(machine, seed, true));
    arena_free(arena);
}

static void test_profile_gives_frequencies(void) {
    Arena *arena = arena_new();
    const Machine *machine = machine_load(arena, diags_new(arena), "tta");
    for (guint32 seed = 0; seed < PROGRAMS / 4; seed++) {
        Sequential *code = random_program(arena, machine, seed);
        Profile *profile = NULL;
        run(code, &profile);
        code_set_frequencies(code, profile);
        EACH_IN(Subroutine, subroutine, code->subroutines)
            EACH_IN(CodeBlock, block, subroutine->blocks) {
                double entries = (double)profile->blocks[subroutine->index][block->index].entries;
                g_assert_cmpfloat_with_epsilon(block->frequency, entries, entries ? entries / 50 : 5);
            }
    }
    arena_free(arena);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/passes/random/tiny", "tiny", test_random_programs);
    g_test_add_data_func("/passes/random/tta", "tta", test_random_programs);
    g_test_add_data_func("/passes/random/wide", "wide", test_random_programs);
    g_test_add_func("/passes/profile", test_profile_gives_frequencies);
    return g_test_run();
}
