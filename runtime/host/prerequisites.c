/* prerequisites.c: check that this CPU has the program's instructions, and that each open parameter has a value. */
#include "host/prerequisites.h"

#include "host/report.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* X(name in /proc/cpuinfo, name for the compiler) */
#define X86_FEATURES(X)                                                                                                \
    X("pni", "sse3")                                                                                                   \
    X("sse3", "sse3")                                                                                                  \
    X("ssse3", "ssse3")                                                                                                \
    X("sse4_1", "sse4.1")                                                                                              \
    X("sse4_2", "sse4.2")                                                                                              \
    X("sse4a", "sse4a")                                                                                                \
    X("popcnt", "popcnt")                                                                                              \
    X("abm", "lzcnt")                                                                                                  \
    X("movbe", "movbe")                                                                                                \
    X("bmi1", "bmi")                                                                                                   \
    X("bmi2", "bmi2")                                                                                                  \
    X("f16c", "f16c")                                                                                                  \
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
    X("avx512_vpopcntdq", "avx512vpopcntdq")                                                                           \
    X("avx512_bf16", "avx512bf16")                                                                                     \
    X("avx512_fp16", "avx512fp16")

static bool is_named(const char *text, size_t length, const char *name) {
    return strlen(name) == length && strncmp(text, name, length) == 0;
}

/* A name that is not in the table is part of the architecture's baseline, as "sse2" and "asimd" are. */
static bool cpu_has(const char *feature, size_t length) {
#ifdef __x86_64__
#define TEST_FEATURE(name, compiler_name)                                                                              \
    if (is_named(feature, length, name))                                                                               \
        return __builtin_cpu_supports(compiler_name);
    X86_FEATURES(TEST_FEATURE)
#undef TEST_FEATURE
#else
    (void)feature;
    (void)length;
#endif
    return true;
}

int host_check_cpu(const weir_program *program) {
    char lacking[512] = "";
    for (const char *feature = program->cpu_features; feature && *feature; feature += strspn(feature, " ")) {
        size_t length = strcspn(feature, " "), used = strlen(lacking);
        if (!cpu_has(feature, length))
            snprintf(lacking + used, sizeof lacking - used, "%.*s, ", (int)length, feature);
        feature += length;
    }
    if (!*lacking)
        return WEIR_EXIT_OK;
    return host_error("%s was built for a CPU with %swhich this one lacks; build it again here, or with another --cpu",
                      program->name, lacking);
}

/* Returns what the value should have been, or NULL if it is sound. */
static const char *parse_value(const char *text, weir_part_kind kind, double *value) {
    if (kind == WEIR_PART_BOOLEAN) {
        *value = strcmp(text, "true") == 0;
        return *value > 0 || strcmp(text, "false") == 0 ? NULL : "true or false";
    }
    bool number = host_parse_number(text, value);
    if (kind == WEIR_PART_INT)
        return number && host_is_whole(*value, INT32_MIN, INT32_MAX) ? NULL : "a whole number that fits an int";
    return number && (kind == WEIR_PART_DOUBLE || fabs(*value) <= FLT_MAX) ? NULL : "a finite number";
}

static int bind(const weir_program *program, const char *setting, double *values) {
    size_t length = strcspn(setting, "=");
    for (int i = 0; i < program->parameter_count; i++) {
        const weir_parameter *parameter = &program->parameters[i];
        if (!is_named(setting, length, parameter->name))
            continue;
        const char *wanted = parse_value(setting + length + (setting[length] == '='), parameter->kind, &values[i]);
        return wanted ? host_usage_error("--set %s: '%s' must be %s", setting, parameter->name, wanted) : WEIR_EXIT_OK;
    }
    return host_usage_error("--set %s: %s has no parameter '%.*s' that is open until run time", setting, program->name,
                            (int)length, setting);
}

int host_bind_parameters(const weir_program *program, const weir_host_options *options, double *values) {
    for (int i = 0; i < program->parameter_count; i++)
        values[i] = NAN;
    for (int i = 0; i < options->setting_count; i++)
        if (bind(program, options->settings[i], values))
            return WEIR_EXIT_USAGE;
    int status = WEIR_EXIT_OK;
    for (int i = 0; i < program->parameter_count; i++) {
        const char *name = program->parameters[i].name;
        if (isnan(values[i]))
            status = host_usage_error("the parameter '%s' has no value; give --set %s=VALUE", name, name);
    }
    return status;
}
