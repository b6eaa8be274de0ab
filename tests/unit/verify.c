/* verify.c: every kernel that the planner makes of the test programs keeps the rules of the IR. */
#include "plan/plan.h"
#include "streamit/streamit.h"

static const Target TARGETS[] = {
    {.lanes = 8, .registers = 16},
    {.lanes = 8, .registers = 16, .optimise = true, .linear = true},
    {.lanes = 1, .registers = 16, .optimise = true, .linear = true},
};

static void verify_code(Arena *arena, const char *path, const Code *code) {
    const char *fault = code && code->kernel ? kernel_verify(arena, code->kernel, code->instance) : NULL;
    if (fault)
        g_test_fail_printf("%s: %s", path, fault);
}

/* Returns false for a program that needs settings, or is meant to be refused. */
static bool verify_program(const char *path, const Target *target) {
    Arena *arena = arena_new();
    Diags *diags = diags_new(arena);
    const LoadOptions options = {.path = path, .allow_open = true, .allow_live = true};
    Program *program = streamit_load(arena, diags, &options, arena_list(arena));
    const Plan *plan = program ? plan_program(arena, diags, program, target) : NULL;
    if (plan) {
        verify_code(arena, path, plan->setup);
        EACH_IN(Code, code, plan->codes)
            verify_code(arena, path, code);
    }
    arena_free(arena);
    return plan != NULL;
}

static void test_folder(const void *folder) {
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    g_assert_nonnull(listing);
    int planned = 0;
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(TARGETS) && g_str_has_suffix(name, ".str"); i++)
            planned += verify_program(path, &TARGETS[i]);
    }
    g_assert_cmpint(planned, >, 0);
}

static void test_a_broken_kernel(void) {
    Arena *arena = arena_new();
    Kernel *kernel = kernel_new(arena, "broken", (Loc){0});
    Var *undeclared = var_new(arena, "undeclared", SCALAR_INT, STORAGE_LOCAL, 0);
    block_assign(arena, &kernel->work.body, kernel->loc, undeclared, NULL, expr_int(arena, 1));
    g_assert_nonnull(kernel_verify(arena, kernel, NULL));
    g_assert_null(kernel_verify(arena, kernel, undeclared));
    arena_free(arena);
}

int main(int count, char **words) {
    g_test_init(&count, &words, NULL);
    g_test_add_func("/verify/broken", test_a_broken_kernel);
    g_test_add_data_func("/verify/language", "programs/language", test_folder);
    g_test_add_data_func("/verify/linear", "programs/linear", test_folder);
    g_test_add_data_func("/verify/portals", "programs/portals", test_folder);
    g_test_add_data_func("/verify/runtime_errors", "programs/runtime_errors", test_folder);
    g_test_add_data_func("/verify/schedules", "programs/schedules", test_folder);
    g_test_add_data_func("/verify/live", "../bench/live_workloads", test_folder);
    return g_test_run();
}
