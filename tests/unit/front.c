/* The C front end: what it links, what it leaves out, and what it refuses. */
#include "ir/front.h"

#include "ir/ir.h"
#include "tta/host_calls.h"

#include <glib/gstdio.h>
#include <llvm-c/Analysis.h>
#include <string.h>

typedef struct {
    Arena *arena;
    Diags *diags;
    CProgram *program;
} Fixture;

static void set_up(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    fixture->arena = arena_new();
}

static void tear_down(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    arena_free(fixture->arena);
}

/* `second` and `flag` may be NULL. */
static void compile(Fixture *fixture, const char *first, const char *second, const char *flag) {
    Arena *arena = fixture->arena;
    FrontRequest request = {.files = arena_list(arena), .flags = arena_list(arena)};
    g_ptr_array_add(request.files, CLONE(arena, CFile, &((CFile){"first.c", first})));
    if (second)
        g_ptr_array_add(request.files, CLONE(arena, CFile, &((CFile){"second.c", second})));
    if (flag)
        g_ptr_array_add(request.flags, (char *)flag);
    fixture->diags = diags_new(arena);
    fixture->program = front_compile(arena, fixture->diags, &request);
    if (fixture->program)
        LLVMVerifyModule(fixture->program->module, LLVMAbortProcessAction, NULL);
}

static bool has_text(const Fixture *fixture, const char *text) {
    g_assert_nonnull(fixture->program);
    char *listing = LLVMPrintModuleToString(fixture->program->module);
    bool found = strstr(listing, text);
    LLVMDisposeMessage(listing);
    return found;
}

static void check_refused(const Fixture *fixture, const char *pattern) {
    g_assert_null(fixture->program);
    if (!g_pattern_match_simple(pattern, fixture->diags->text->str))
        g_error("'%s' does not match '%s'", fixture->diags->text->str, pattern);
}

static void test_pays_for_what_it_uses(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    compile(fixture, "int main(int count, char **words) { return 3; }", NULL, NULL);
    g_assert_cmpint(ir_instructions(fixture->arena, fixture->program->module)->len, <, 15);
    compile(fixture, "#include <stdio.h>\nint main(void) { printf(\"%d\", 1); }", NULL, NULL);
    g_assert_false(has_text(fixture, "infINF") || has_text(fixture, "impure"));
    compile(fixture, "#include <stdio.h>\nint main(void) { int n; scanf(\"%d\", &n); printf(\"%f\", 1.); }", NULL,
            NULL);
    g_assert_true(has_text(fixture, "infINF") && has_text(fixture, "impure"));
    g_assert_false(has_text(fixture, "strtod"));
}

static void test_whole_program(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    const char *caller = "main() { if (twice(2) != 4) never_defined(); return rand() + twice(N); }";
    const char *callees = "int twice(int x) { return 2 * x; } int rand(void) { return 1000; }";
    compile(fixture, caller, callees, "-DN=117");
    g_assert_true(has_text(fixture, arena_printf(fixture->arena, "i32 %d ", HOST_EXITED | (1234 & UINT8_MAX))));
    g_assert_nonnull(strstr(fixture->diags->text->str, "first.c:1:1: warning:"));
    compile(fixture, "int twice(int); int main(void) { return twice(2); }", callees, "-O0");
    g_assert_true(has_text(fixture, "@twice"));
}

static void test_arrays_share_memory(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    compile(fixture,
            "char *volatile seen; int main(void) { char outer[300]; seen = outer;"
            "while (seen) { { char first[200]; seen = first; } { char second[100]; seen = second; } } }",
            NULL, NULL);
    g_assert_true(has_text(fixture, "alloca [300") && has_text(fixture, "alloca [200"));
    g_assert_false(has_text(fixture, "alloca [100"));
}

static void test_refusals(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    compile(fixture, "int main(void) {\nreturn x; }", NULL, NULL);
    check_refused(fixture, "first.c:2:8: error: use of undeclared identifier 'x'*");
    compile(fixture, "int f(void);\nint main(void) { return f(); }", NULL, NULL);
    check_refused(fixture, "first.c:2:25: error: 'f' is defined neither*");
    compile(fixture, "int main(void) {}\nint x = 1;", "\n\nint x = 2;", NULL);
    check_refused(fixture, "second.c:3:1: error: 'x' is defined twice*first.c:2:1: note:*");
    compile(fixture, "int f(void) { return 0; }", NULL, NULL);
    check_refused(fixture, "*no function 'main'*");
    compile(fixture, "int main(void) {\n__asm__(\"nop\"); }", NULL, NULL);
    check_refused(fixture, "first.c:2:1: error: inline assembly*");
    compile(fixture, "int main(void) { int x = 4321; __asm__(\"\" : \"+r\"(x) : : \"memory\"); return x; }", NULL,
            NULL);
    g_assert_true(has_text(fixture, "i32 4321") && !has_text(fixture, "asm "));
}

static void test_files_read(Fixture *fixture, G_GNUC_UNUSED const void *data) {
    g_autofree char *folder = g_dir_make_tmp("a b#$-XXXXXX", NULL), *header = g_build_filename(folder, "own.h", NULL);
    g_assert_true(g_file_set_contents(header, "#include <errno.h>\n", -1, NULL));
    compile(fixture, "#include <own.h>\nint main(void) {}", NULL, arena_printf(fixture->arena, "-I%s", folder));
    g_remove(header);
    g_remove(folder);
    g_assert_true(g_ptr_array_find_with_equal_func(fixture->program->files_read, header, g_str_equal, NULL));
    EACH_IN(char, path, fixture->program->files_read)
        g_assert_false(g_str_has_suffix(path, "errno.h"));
}

static void test_flags(void) {
    g_assert_true(front_takes_flag("-DX=\"a b\"") && front_takes_flag("-std=gnu89") && front_takes_flag("-lm"));
    g_assert_false(front_takes_flag("-Wl,-x") || front_takes_flag("-fplugin=x") || front_takes_flag("-I"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add("/front/pays for what it uses", Fixture, NULL, set_up, test_pays_for_what_it_uses, tear_down);
    g_test_add("/front/whole program", Fixture, NULL, set_up, test_whole_program, tear_down);
    g_test_add("/front/arrays share memory", Fixture, NULL, set_up, test_arrays_share_memory, tear_down);
    g_test_add("/front/refusals", Fixture, NULL, set_up, test_refusals, tear_down);
    g_test_add("/front/files read", Fixture, NULL, set_up, test_files_read, tear_down);
    g_test_add_func("/front/flags", test_flags);
    return g_test_run();
}
