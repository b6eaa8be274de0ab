/* The weights of small C programs, and the loops that are chosen and prepared. */
#include "loops/candidates.h"
#include "hosted_module.h"

#include <llvm-c/Analysis.h>

static const IrLoop *loop_of(Weights *weights, LLVMModuleRef module, const char *function) {
    return weights_loops(weights, LLVMGetNamedFunction(module, function))->loops->pdata[0];
}

static double runs_of(Weights *weights, LLVMValueRef instruction) {
    return block_runs(weights, LLVMGetInstructionParent(instruction));
}

static void test_weights(void) {
    Arena *arena = arena_new();
    LLVMModuleRef module =
        hosted_module(arena, "void work(int), rare(void); int size;\n"
                             "F void passed(int n) { for (int i = 0; i < n; i++) work(i); }\n"
                             "F void stored(void) { for (int i = 0; i < size; i++) work(i); }\n"
                             "F void unknown(int n) { for (int i = 0; i < n; i++) { if (!rand()) abort();\n"
                             "    if (__builtin_expect(rand() == 1, 0)) rare(); work(i); } }\n"
                             "F void tree(int n) { if (n) { tree(n - 1); tree(n / 2); work(n); } }\n"
                             "int main(int k) { size = 700; passed(5000); stored(); unknown(k); tree(k); }");
    Weights *weights = weights_find(arena, module);
    g_assert_cmpfloat(loop_trips(weights, loop_of(weights, module, "passed")), ==, 5000);
    g_assert_cmpfloat(loop_trips(weights, loop_of(weights, module, "stored")), ==, 700);
    g_assert_cmpfloat(loop_trips(weights, loop_of(weights, module, "unknown")), ==, 100);
    double usual = runs_of(weights, call_in(module, "unknown", "work"));
    g_assert_cmpfloat(runs_of(weights, call_in(module, "unknown", "abort")), <, 1e-3);
    g_assert_cmpfloat(runs_of(weights, call_in(module, "unknown", "rare")), <, usual / 1000);
    g_assert_cmpfloat(runs_of(weights, call_in(module, "tree", "work")), >, 10);
    g_assert_cmpfloat(loop_cycles(weights, loop_of(weights, module, "passed")), >, program_cycles(weights) * 0.7);
    g_assert_cmpfloat(instruction_cycles(weights, call_in(module, "main", "passed")), <, program_cycles(weights));
    arena_free(arena);
}

static void test_profile(void) {
    Arena *arena = arena_new();
    static const char text[] = "define internal void @f(i1 %c) !prof !0 { in: br label %top\n"
                               "top: br i1 %c, label %top, label %out, !prof !1\n out: ret void }\n"
                               "!0 = !{!\"function_entry_count\", i64 7}\n"
                               "!1 = !{!\"branch_weights\", i32 27993, i32 7}";
    LLVMModuleRef module = parse_module(arena, text);
    Weights *weights = weights_find(arena, module);
    const IrLoop *loop = loop_of(weights, module, "f");
    g_assert_cmpfloat_with_epsilon(loop_trips(weights, loop), 4000, 1e-6);
    g_assert_cmpfloat_with_epsilon(block_runs(weights, loop->header->block), 28000, 1e-6);
    arena_free(arena);
}

static bool is_listed(const GPtrArray *loops, const char *function) {
    EACH_IN(IrLoop, loop, loops)
        if (g_str_equal(ir_name(LLVMGetBasicBlockParent(loop->header->block)), function))
            return true;
    return false;
}

static bool has_store(const IrLoop *loop) {
    EACH_IN(IrBlock, block, loop->blocks)
        EACH_INSTRUCTION(instruction, block->block)
            if (LLVMIsAStoreInst(instruction))
                return true;
    return false;
}

static void test_preparation(void) {
    Arena *arena = arena_new();
    LLVMModuleRef module = hosted_module(
        arena, "double sum, *xs, *ys; void foreign(void); jmp_buf back;\n"
               "#define LOOP(name, body) F void name(int n) { for (int i = 0; i < n; i++) { body; } }\n"
               "F void *apart_new(int n) { void *p = malloc(n); if (!p) exit(1); return p; }\n"
               "F void apart_add(double x) { sum += sqrt(x); }  F void apart_outer(int i) { apart_add(xs[i]); }\n"
               "F int apart_pure(int i) { return i * i % 7; }\n"
               "F void apart_deep(int i) { if (i) { apart_deep(i - 1); ys[i]++; } }\n"
               "F __attribute__((target(\"avx2\"))) void apart_wide(int i) { ys[i] = i; }\n"
               "LOOP(adds, apart_outer(i))\n"
               "LOOP(stays, ys[i] = apart_pure(i); apart_deep(i); apart_wide(i))\n"
               "LOOP(blocked, foreign(); apart_outer(i))\n"
               "LOOP(jumps, setjmp(back))\n"
               "F void tiny(void) {\n#pragma nounroll\nfor (int i = 0; i < 9; i++) xs[i] += ys[i]; }\n"
               "F void marked(void) {\n#pragma clang loop pipeline_initiation_interval(31337) unroll(disable)\n"
               "for (int i = 0; i < 9; i++) xs[i] += ys[i]; }\n"
               "int main(int k) { xs = apart_new(k); ys = apart_new(k); adds(k); stays(k); blocked(k); jumps(k);\n"
               "    tiny(); marked(); return sum; }");
    /* As if they were in another file. */
    EACH_FUNCTION(function, module)
        if (g_str_has_prefix(ir_name(function), "apart_"))
            ir_remove_attribute(function, "noinline");
    g_assert_true(candidates_prepare(arena, module));
    g_assert_false(LLVMVerifyModule(module, LLVMPrintMessageAction, NULL));
    Weights *weights = weights_find(arena, module);
    GPtrArray *loops = candidates_list(arena, module, weights);
    g_assert_true(is_listed(loops, "adds") && is_listed(loops, "blocked") && is_listed(loops, "marked"));
    g_assert_false(is_listed(loops, "jumps") || is_listed(loops, "tiny"));
    g_assert_true(call_in(module, "main", "malloc") && !call_in(module, "main", "apart_new"));
    g_assert_true(call_in(module, "adds", "sqrt") && !has_store(loop_of(weights, module, "adds")));
    g_assert_true(call_in(module, "stays", "apart_pure") && call_in(module, "stays", "apart_deep"));
    g_assert_true(call_in(module, "stays", "apart_wide") && call_in(module, "blocked", "apart_outer"));
    EACH_FUNCTION(function, module)
        g_assert_false(ir_has_attribute(function, "optnone") || ir_has_attribute(function, UNSIMPLIFIED_ATTRIBUTE));
    arena_free(arena);
}

static void test_no_candidate(void) {
    Arena *arena = arena_new();
    LLVMModuleRef module = hosted_module(arena, "int n = 1; int main(void) { return printf(\"%d\", n); }");
    char *before = LLVMPrintModuleToString(module);
    g_assert_false(candidates_prepare(arena, module));
    char *after = LLVMPrintModuleToString(module);
    g_assert_cmpstr(before, ==, after);
    LLVMDisposeMessage(before);
    LLVMDisposeMessage(after);
    arena_free(arena);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/candidates/weights", test_weights);
    g_test_add_func("/candidates/profile", test_profile);
    g_test_add_func("/candidates/preparation", test_preparation);
    g_test_add_func("/candidates/none", test_no_candidate);
    return g_test_run();
}
