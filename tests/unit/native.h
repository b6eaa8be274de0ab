/* native.h: builds C on the headers of runtime/ for this CPU, as weir builds a program, and loads it into a test.
 *
 * The tests themselves are built for any CPU, so they would never reach the code that names instructions.
 * WEIR_TEST_CC replaces the compiler and its flags. */
#ifndef WEIR_TESTS_NATIVE_H
#define WEIR_TESTS_NATIVE_H

#include <dlfcn.h>
#include <glib.h>
#include <glib/gstdio.h>

/* Returns a handle for `native_symbol` and dlclose. The test must run in tests/. */
static inline void *native_load(const char *source, int lanes) {
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = g_dir_make_tmp("weir-test-XXXXXX", &error);
    g_assert_no_error(error);
    g_autofree char *source_path = g_build_filename(folder, "code.c", NULL);
    g_autofree char *library_path = g_build_filename(folder, "code.so", NULL);
    g_assert_true(g_file_set_contents(source_path, source, -1, NULL));
    g_autofree char *quoted_source = g_shell_quote(source_path);
    g_autofree char *quoted_library = g_shell_quote(library_path);
    const char *compiler = g_getenv("WEIR_TEST_CC");
    g_autofree char *command =
        g_strdup_printf("%s -Wall -Wextra -Werror -ffp-contract=fast -shared -fPIC -DWEIR_LANES=%d -I../runtime -Iunit "
                        "%s -o %s -lm",
                        compiler ? compiler : "clang-19 -O2 -march=native", lanes, quoted_source, quoted_library);
    int status = 0;
    g_spawn_command_line_sync(command, NULL, NULL, &status, &error);
    void *library = dlopen(library_path, RTLD_NOW);
    g_remove(source_path);
    g_remove(library_path);
    g_rmdir(folder);
    g_assert_no_error(error);
    g_assert_cmpint(status, ==, 0);
    g_assert_nonnull(library);
    return library;
}

static inline void *native_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    g_assert_nonnull(symbol);
    return symbol;
}

/* Registers `test` as path/4, path/8 and path/16. Its argument is the lanes, for GPOINTER_TO_INT. */
static inline void native_add_test(const char *path, GTestDataFunc test) {
    for (int lanes = 4; lanes <= 16; lanes *= 2) {
        g_autofree char *name = g_strdup_printf("%s/%d", path, lanes);
        g_test_add_data_func(name, GINT_TO_POINTER(lanes), test);
    }
}

#endif
