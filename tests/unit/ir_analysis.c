/* Loops and points-to sets, of small modules in LLVM's own syntax. */
#include "hosted_module.h"
#include "ir/alias.h"
#include "ir/loops.h"

#include <string.h>

static IrLoops *loops_of(Arena *arena, const char *text) {
    return ir_loops_find(arena, LLVMGetFirstFunction(parse_module(arena, text)));
}

/* Whether `to` can be reached from `from` without passing `avoided`. */
static bool reaches(const IrBlock *from, const IrBlock *to, const IrBlock *avoided, uint32_t *seen) {
    if (from == avoided || *seen >> from->index & 1)
        return false;
    *seen |= 1U << from->index;
    bool found = from == to;
    EACH_IN(IrBlock, next, from->successors)
        found = found || reaches(next, to, avoided, seen);
    return found;
}

static void check_against_definitions(const IrLoops *loops) {
    EACH_IN(IrBlock, header, loops->blocks) {
        EACH_IN(IrBlock, block, loops->blocks) {
            g_assert_cmpint(ir_dominates(header, block), ==,
                            !reaches(loops->blocks->pdata[0], block, header, &(uint32_t){0}));
            bool inside = false;
            EACH_IN(IrBlock, latch, header->predecessors)
                inside |=
                    ir_dominates(header, latch) && (block == header || reaches(block, latch, header, &(uint32_t){0}));
            IrLoop *loop = header->loop && header->loop->header == header ? header->loop : NULL;
            g_assert_cmpint(loop && ir_loop_contains(loop, block), ==, inside);
            g_assert_cmpint(loop && g_ptr_array_find(loop->blocks, block, NULL), ==, inside);
        }
    }
}

static void test_random_graphs(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 300; trial++) {
        Arena *arena = arena_new();
        GString *text = g_string_append(arena_string(arena), "define void @f(i1 %c) { br label %b0\n");
        int count = g_rand_int_range(random, 1, 20);
        for (int i = 0; i < count; i++)
            g_string_append_printf(text, "b%d: br i1 %%c, label %%b%d, label %%b%d\n", i,
                                   i + 1 + (i + 1 < count && g_rand_int(random) % 5 == 0),
                                   g_rand_int_range(random, 0, count));
        g_string_append_printf(text, "b%d: ret void }", count);
        check_against_definitions(loops_of(arena, text->str));
        arena_free(arena);
    }
}

static void check_trips(const char *type, int start, int step, const char *relation, int bound, uint64_t trips) {
    Arena *arena = arena_new();
    const char *text =
        arena_printf(arena,
                     "define void @f(ptr %%a) { in: br label %%top\n"
                     "top: %%i = phi %s [%d, %%in], [%%j, %%top] %%p = phi ptr [%%a, %%in], [%%q, %%top]\n"
                     "%%j = add %s %%i, %d %%q = getelementptr i16, ptr %%p, i32 -3\n"
                     "%%c = icmp %s %s %%j, %d br i1 %%c, label %%top, label %%out out: ret void }",
                     type, start, type, step, relation, type, bound);
    const IrLoop *loop = loops_of(arena, text)->loops->pdata[0];
    g_assert_cmpint(loop->inductions->len, ==, 2);
    g_assert_cmpint(g_array_index(loop->inductions, IrInduction, 0).step, ==, step);
    g_assert_cmpint(g_array_index(loop->inductions, IrInduction, 1).step, ==, -6);
    g_assert_cmpuint(loop->trips, ==, trips);
    arena_free(arena);
}

static void test_trips(void) {
    check_trips("i32", 0, 1, "slt", 10, 10);
    check_trips("i32", 0, 3, "ule", 9, 4);
    check_trips("i64", 10, -2, "ne", 0, 5);
    check_trips("i32", 10, -1, "sge", 0, 11);
    check_trips("i32", 20, 1, "slt", 10, 1);
    check_trips("i32", 0, 2, "ne", 7, 0);
    check_trips("i32", 10, -1, "uge", 0, 0);
    check_trips("i8", 0, 1, "sle", 127, 0);
}

static const char program[] =
    "@a = internal global i32 0 @b = internal global i32 0 @c = internal global i32 0 @d = internal global i32 0\n"
    "@plain = internal global i32 0 @kept = internal global i32 1\n"
    "@table = internal constant [2 x ptr] [ptr @first, ptr @second]\n"
    "@holder = internal global ptr getelementptr (i8, ptr @d, i32 2)\n"
    "declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1) declare void @llvm.va_start.p0(ptr)\n"
    "declare void @__weir_host_call(ptr)\n"
    "define ptr @first(ptr %p) { store i32 1, ptr %p ret ptr %p }\n"
    "define ptr @second(ptr %p) { %v = load i32, ptr @kept store i32 %v, ptr @plain ret ptr @b }\n"
    "define ptr @pick(i32 %n, ...) { %list = alloca ptr call void @llvm.va_start.p0(ptr %list)\n"
    "  %area = load ptr, ptr %list %value = load ptr, ptr %area ret ptr %value }\n"
    "define ptr @allocate() \"weir-allocator\" { %end = load ptr, ptr inttoptr (i32 8 to ptr) ret ptr %end }\n"
    "define void @dispatch(i32 %i) { %at = getelementptr ptr, ptr @table, i32 %i %f = load ptr, ptr %at\n"
    "  %indirect = call ptr %f(ptr @a) ret void }\n"
    "define void @reader() { %block = alloca ptr %buffer = alloca i32 store ptr %buffer, ptr %block\n"
    "  call void @__weir_host_call(ptr %block) ret void }\n"
    "define void @main() { %copy = alloca ptr %bytes = alloca ptr\n"
    "  %variadic = call ptr (i32, ...) @pick(i32 1, ptr @c)\n"
    "  call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr @holder, i32 4, i1 false) %copied = load ptr, ptr %copy\n"
    "  %byte = load i8, ptr @holder %masked = xor i8 %byte, 0 store i8 %masked, ptr %bytes\n"
    "  %rebuilt = load ptr, ptr %bytes\n"
    "  %number = ptrtoint ptr @b to i32 %unrelated = load i32, ptr @kept %cast = inttoptr i32 %unrelated to ptr\n"
    "  %one = call ptr @allocate() %two = call ptr @allocate() ret void }";

static LLVMValueRef named(Arena *arena, LLVMModuleRef module, const char *name) {
    GPtrArray *instructions = ir_instructions(arena, module);
    EACH_VALUE(instruction, instructions)
        if (g_str_equal(ir_name(instruction), name))
            return instruction;
    return ir_symbol(module, name);
}

static const char *names(Arena *arena, const Aliases *aliases, ObjectSet set) {
    GString *text = arena_string(arena);
    for (int i = 0; i < set.count; i++) {
        LLVMValueRef value = alias_object_value(aliases, set.objects[i]);
        g_string_append_printf(text, "%s%s", i ? " " : "", value ? ir_name(value) : "?");
    }
    return text->str;
}

static void test_aliases(void) {
    static const char *const targets[][2] = {{"f", "first second"}, {"indirect", "a b"}, {"variadic", "c"},
                                             {"copied", "d"},       {"rebuilt", "d"},    {"cast", "? b"},
                                             {"one", "one"},        {"end", "?"}};
    Arena *arena = arena_new();
    LLVMModuleRef module = parse_module(arena, program);
    Aliases *aliases = aliases_find(arena, module);
#define NAMED(name) named(arena, module, name)
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++)
        g_assert_cmpstr(names(arena, aliases, alias_targets(aliases, NAMED(targets[i][0]))), ==, targets[i][1]);
    g_assert_false(object_sets_meet(alias_targets(aliases, NAMED("one")), alias_targets(aliases, NAMED("two"))));
    g_assert_true(object_sets_meet(alias_targets(aliases, NAMED("cast")), alias_targets(aliases, NAMED("indirect"))));
    g_assert_cmpint(alias_callees(aliases, NAMED("indirect"))->len, ==, 2);
    g_assert_cmpstr(names(arena, aliases, alias_writes(aliases, NAMED("dispatch"))), ==, "a plain");
    g_assert_cmpstr(names(arena, aliases, alias_reads(aliases, NAMED("dispatch"))), ==, "kept table");
    g_assert_cmpstr(names(arena, aliases, alias_writes(aliases, NAMED("reader"))), ==, "block buffer");
    g_assert_true(alias_is_written(aliases, alias_object_of(aliases, NAMED("a"))));
    g_assert_false(alias_is_written(aliases, alias_object_of(aliases, NAMED("kept"))));
    g_assert_true(alias_address_taken(NAMED("a")) && alias_address_taken(NAMED("first")));
    g_assert_false(alias_address_taken(NAMED("plain")) || alias_address_taken(NAMED("pick")));
    arena_free(arena);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/loops/random graphs", test_random_graphs);
    g_test_add_func("/loops/trips", test_trips);
    g_test_add_func("/alias/program", test_aliases);
    return g_test_run();
}
