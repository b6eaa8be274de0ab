/* vector.c: builds the checks of runtime/vector.h and runtime/transpose.h for each number of lanes, and runs them. */
#include "native.h"

/* The header's `first_failure` describes the first check that fails, or is NULL. */
static void run_checks(const char *header, int lanes) {
    g_autofree char *source = g_strdup_printf("#include \"%s\"\n", header);
    void *library = native_load(source, lanes);
    const char *(*first_failure)(void) = (const char *(*)(void))native_symbol(library, "first_failure");
    g_assert_cmpstr(first_failure(), ==, NULL);
    dlclose(library);
}

static void test_operations(gconstpointer lanes) {
    run_checks("vector_checks.h", GPOINTER_TO_INT(lanes));
}

static void test_transposes(gconstpointer lanes) {
    run_checks("transpose_checks.h", GPOINTER_TO_INT(lanes));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    native_add_test("/vector/operations", test_operations);
    native_add_test("/vector/transposes", test_transposes);
    return g_test_run();
}
