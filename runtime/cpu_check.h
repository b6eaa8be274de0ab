/* cpu_check.h: whether this CPU has the instructions of cpu_needs.h. Compile it for the architecture's baseline. */
#ifndef WEIR_CPU_CHECK_H
#define WEIR_CPU_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* X(name in /proc/cpuinfo, name for the compiler) */
#define WEIR_X86_FEATURES(X)                                                                                           \
    X("pni", "sse3")                                                                                                   \
    X("ssse3", "ssse3")                                                                                                \
    X("sse4_1", "sse4.1")                                                                                              \
    X("sse4_2", "sse4.2")                                                                                              \
    X("sse4a", "sse4a")                                                                                                \
    X("popcnt", "popcnt")                                                                                              \
    X("abm", "lzcnt")                                                                                                  \
    X("movbe", "movbe")                                                                                                \
    X("bmi1", "bmi")                                                                                                   \
    X("bmi2", "bmi2")                                                                                                  \
    X("fma", "fma")                                                                                                    \
    X("fma4", "fma4")                                                                                                  \
    X("xop", "xop")                                                                                                    \
    X("gfni", "gfni")                                                                                                  \
    X("avx", "avx")                                                                                                    \
    X("avx2", "avx2")                                                                                                  \
    X("avx_vnni", "avxvnni")                                                                                           \
    X("avx512f", "avx512f")                                                                                            \
    X("avx512bw", "avx512bw")                                                                                          \
    X("avx512cd", "avx512cd")                                                                                          \
    X("avx512dq", "avx512dq")                                                                                          \
    X("avx512vl", "avx512vl")                                                                                          \
    X("avx512ifma", "avx512ifma")                                                                                      \
    X("avx512vbmi", "avx512vbmi")                                                                                      \
    X("avx512_vbmi2", "avx512vbmi2")                                                                                   \
    X("avx512_vnni", "avx512vnni")                                                                                     \
    X("avx512_bitalg", "avx512bitalg")                                                                                 \
    X("avx512_vpopcntdq", "avx512vpopcntdq")

/* A name that is not in the table is part of the architecture's baseline, as "sse2" and "asimd" are. */
static inline bool weir_cpu_has(const char *feature, size_t length) {
#ifdef __x86_64__
#define WEIR_TEST_FEATURE(name, compiler_name)                                                                         \
    if (length == sizeof name - 1 && strncmp(feature, name, length) == 0)                                              \
        return __builtin_cpu_supports(compiler_name);
    WEIR_X86_FEATURES(WEIR_TEST_FEATURE)
#undef WEIR_TEST_FEATURE
#else
    (void)feature;
    (void)length;
#endif
    return true;
}

enum { WEIR_LACKING_BYTES = 512 };

/* Returns whether any of `features` are missing, and lists those in `lacking`, each followed by ", ". */
static inline bool weir_cpu_lacks(const char *features, char lacking[WEIR_LACKING_BYTES]) {
    *lacking = '\0';
    for (const char *feature = features; feature && *feature; feature += strspn(feature, " ")) {
        const size_t length = strcspn(feature, " "), used = strlen(lacking);
        if (!weir_cpu_has(feature, length))
            snprintf(lacking + used, WEIR_LACKING_BYTES - used, "%.*s, ", (int)length, feature);
        feature += length;
    }
    return *lacking != '\0';
}

#endif
