/* vector_math.c: compares the vector functions with libm's in double precision. `-m thorough` samples more densely. */
#include "native.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { BATCH = 4096 };

typedef struct {
    const char *name;
    double (*unary)(double);
    double (*binary)(double, double);
} Function;

static const Function FUNCTIONS[] = {
    {"sin", sin, NULL},   {"cos", cos, NULL},     {"tan", tan, NULL}, {"asin", asin, NULL},   {"acos", acos, NULL},
    {"atan", atan, NULL}, {"exp", exp, NULL},     {"log", log, NULL}, {"sinh", sinh, NULL},   {"cosh", cosh, NULL},
    {"tanh", tanh, NULL}, {"atan2", NULL, atan2}, {"pow", NULL, pow}, {"hypot", NULL, hypot},
};

/* Defines a function that applies one of them to a batch, with denormals flushed as they are in a program. */
static const char PRELUDE[] =
    "#include \"vector_math.h\"\n"
    "#ifdef __aarch64__\n"
    "#define MODES() __builtin_arm_rsr64(\"fpcr\")\n"
    "#define SET_MODES(modes) __builtin_arm_wsr64(\"fpcr\", modes)\n"
    "#define FLUSH (1 << 24)\n"
    "#else\n"
    "#define MODES() __builtin_ia32_stmxcsr()\n"
    "#define SET_MODES(modes) __builtin_ia32_ldmxcsr(modes)\n"
    "#define FLUSH 0x8040\n"
    "#endif\n"
    "#define DEFINE(name, ...) void apply_##name(float *out, const float *x, const float *y, int count) { \\\n"
    "    const unsigned long modes = MODES(); \\\n"
    "    SET_MODES(modes | FLUSH); \\\n"
    "    for (; count > 0; count -= WEIR_LANES, x += WEIR_LANES, y += WEIR_LANES, out += WEIR_LANES) \\\n"
    "        weir_store_f(out, weir_##name##_f(__VA_ARGS__)); \\\n"
    "    SET_MODES(modes); \\\n"
    "    (void)y; \\\n"
    "}\n";

typedef struct {
    const Function *function;
    void (*apply)(float *out, const float *x, const float *y, int count);
    float x[BATCH], y[BATCH];
    int count;
    double worst;
} Trial;

static float flushed(float x) {
    return fabsf(x) < FLT_MIN ? copysignf(0, x) : x;
}

/* Infinite where a special case is wrong. Results within rounding of either end of the range may go either way. */
static double ulps_off(float got, double exact) {
    if (isnan(exact) || isnan(got))
        return isnan(exact) && isnan(got) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(exact))
        return INFINITY;
    if (isinf(exact) || exact == 0)
        return got == exact ? 0 : INFINITY;
    if ((got == 0 && fabs(exact) < FLT_MIN * (1 + 2.0 * FLT_EPSILON)) || (isinf(got) && fabs(exact) > FLT_MAX))
        return 0;
    return fabs((isinf(got) ? copysign(0x1p128, got) : got) - exact) / ldexp(1, ilogb(exact) - 23);
}

/* Checks the batch, and that each argument gives the same bits in another lane with other neighbours. */
static void finish_batch(Trial *trial) {
    const Function *function = trial->function;
    float got[BATCH], again[BATCH], x[BATCH], y[BATCH];
    for (int i = 0; i < BATCH; i++) {
        x[i * 67 % BATCH] = trial->x[i];
        y[i * 67 % BATCH] = trial->y[i];
    }
    trial->apply(got, trial->x, trial->y, BATCH);
    trial->apply(again, x, y, BATCH);
    for (int i = 0; i < trial->count; i++) {
        const double a = flushed(trial->x[i]), b = flushed(trial->y[i]);
        const double exact = function->unary ? function->unary(a) : function->binary(a, b);
        const double error = ulps_off(flushed(got[i]), exact);
        if (error > 3.5)
            g_error("%s(%a, %a) is %a, not %a", function->name, trial->x[i], trial->y[i], got[i], exact);
        trial->worst = MAX(trial->worst, error);
        if (!isnan(got[i]))
            g_assert_cmpmem(&got[i], sizeof(float), &again[i * 67 % BATCH], sizeof(float));
    }
    trial->count = 0;
}

static void try(Trial *trial, double x, double y) {
    trial->x[trial->count] = (float)x;
    trial->y[trial->count++] = (float)y;
    if (trial->count == BATCH)
        finish_batch(trial);
}

static float from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void try_special_cases(Trial *trial) {
    static const float SPECIAL[] = {0,        0x1p-140F, FLT_MIN, 0x1p-64F,   0.5F,    0.625F,     0x1.fffffep-1F,
                                    1,        1.5F,      2,       3,          88.72F,  89.4F,      0x1p20F,
                                    0x1p23F,  8388609,   0x1p24F, 0x1.8p+31F, 0x1p64F, 4194304.5F, FLT_MAX,
                                    INFINITY, NAN};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(SPECIAL); i++)
        for (size_t j = 0; j < 2 * G_N_ELEMENTS(SPECIAL); j++)
            try(trial, i % 2 ? -SPECIAL[i / 2] : SPECIAL[i / 2], j % 2 ? -SPECIAL[j / 2] : SPECIAL[j / 2]);
}

/* Besides arguments of every size, these are where a reduction cancels and where a power is just in range. */
static void try_samples(Trial *trial, GRand *random, int count) {
    for (int i = 0; i < count; i++) {
        const float any = from_bits(g_rand_int(random)), other = from_bits(g_rand_int(random));
        const double small = g_rand_double_range(random, -2, 2), medium = g_rand_double_range(random, -100, 100);
        try(trial, any, other);
        try(trial, small, medium / 50);
        try(trial, medium, round(small * 10));
        try(trial, (g_rand_int(random) >> (i % 32)) * G_PI_2, any);
        if (trial->function->binary) {
            try(trial, any, any * small);
            try(trial, fabsf(any), medium / logf(fabsf(any)));
            try(trial, fabs(small), medium / log(fabs(small)));
        }
    }
}

static void test_functions(gconstpointer lanes) {
    g_autoptr(GString) source = g_string_new(PRELUDE);
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++)
        g_string_append_printf(source, "DEFINE(%s, weir_load_f(x)%s)\n", FUNCTIONS[i].name,
                               FUNCTIONS[i].binary ? ", weir_load_f(y)" : "");
    void *library = native_load(source->str, GPOINTER_TO_INT(lanes));
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < G_N_ELEMENTS(FUNCTIONS); i++) {
        g_autofree char *name = g_strconcat("apply_", FUNCTIONS[i].name, NULL);
        Trial trial = {.function = &FUNCTIONS[i], .apply = native_symbol(library, name)};
        try_special_cases(&trial);
        try_samples(&trial, random, g_test_thorough() ? 3000000 : 50000);
        finish_batch(&trial);
        g_test_message("%s: %.2f ulp", FUNCTIONS[i].name, trial.worst);
    }
    dlclose(library);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    native_add_test("/vector_math/functions", test_functions);
    return g_test_run();
}
