/* cpu.c: sorts any processor into one of the few vector instruction sets that the planner tells apart. */
#include "driver/cpu.h"

#include "driver/cc.h"

#include <string.h>

typedef enum { SET_AVX512, SET_AVX2, SET_SSE2, SET_NEON, SET_COUNT } SetId;

typedef struct {
    const char *name, *march, *macro;
    int lanes, registers;
    bool arm;
    const char *tuning;
} InstructionSet;

/* Widest first, since a processor has the macros of the narrower sets too. */
static const InstructionSet sets[SET_COUNT] = {
    [SET_AVX512] = {"avx512", "x86-64-v4", "__AVX512F__", 16, 32, false, "-mprefer-vector-width=512"},
    [SET_AVX2] = {"avx2", "x86-64-v3", "__AVX2__", 8, 16, false, NULL},
    [SET_SSE2] = {"sse2", "x86-64", "__SSE2__", 4, 16, false, NULL},
    [SET_NEON] = {"neon", "armv8-a", "__aarch64__", 4, 32, true, NULL},
};

#if defined(__x86_64__)
#include <cpuid.h>

static const InstructionSet *host_set(void) {
    if (__builtin_cpu_supports("avx512f"))
        return &sets[SET_AVX512];
    return &sets[__builtin_cpu_supports("avx2") ? SET_AVX2 : SET_SSE2];
}

/* The model, and the leaves that list features. */
static void describe_host(GString *text) {
    static const unsigned leaves[][2] = {{1, 0}, {7, 0}, {7, 1}, {0x80000001, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(leaves); i++) {
        unsigned a = 0, b = 0, c = 0, d = 0;
        __get_cpuid_count(leaves[i][0], leaves[i][1], &a, &b, &c, &d);
        bool numbers_the_core = leaves[i][0] == 1;
        g_string_append_printf(text, " %x %x %x %x", a, numbers_the_core ? 0 : b, c, d);
    }
}
#elif defined(__aarch64__)
#include <sys/auxv.h>

static const InstructionSet *host_set(void) {
    return &sets[SET_NEON];
}

static void describe_host(GString *text) {
    g_string_append_printf(text, " %lx %lx", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
}
#else
#error "weir runs on x86-64 and on 64-bit Arm"
#endif

static bool is_native(const char *name) {
    return g_str_equal(name, "native");
}

static const InstructionSet *set_named(const char *name) {
    for (int i = 0; i < SET_COUNT; i++)
        if (g_str_equal(sets[i].name, name))
            return &sets[i];
    return NULL;
}

static const InstructionSet *set_defined_in(Arena *arena, const char *macros) {
    for (int i = 0; i < SET_COUNT; i++)
        if (strstr(macros, arena_printf(arena, "#define %s ", sets[i].macro)))
            return &sets[i];
    return NULL;
}

CpuLookup cpu_find(Arena *arena, Diags *diags, const char *name, Cpu *cpu) {
    const InstructionSet *set = set_named(name);
    const char *march = set ? set->march : name;
    if (is_native(name)) {
        set = host_set();
    } else if (!set) {
        const char *macros = cc_macros(arena, diags, march);
        if (!macros)
            return CPU_NO_COMPILER;
        set = set_defined_in(arena, macros);
    }
    if (!set) {
        diag_error(diags, (Loc){0},
                   "unknown CPU '%s'; --cpu takes native, sse2, avx2, avx512, neon or the C compiler's -march names",
                   name);
        return CPU_UNKNOWN;
    }
    const char *flag = arena_printf(arena, "-march=%s", march);
    *cpu = (Cpu){set->lanes, set->registers, set->arm != host_set()->arm, {flag, set->tuning, NULL}};
    return CPU_FOUND;
}

const char *cpu_identity(Arena *arena, const char *name) {
    GString *text = arena_string(arena);
    g_string_append_printf(text, "%s on %s", name, host_set()->name);
    if (is_native(name))
        describe_host(text);
    return text->str;
}
