/* The runtime's arithmetic in software, built for the host and compared with the host's own. */
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "tta/arithmetic.h"

enum { TRIALS = 60000, MACHINES = 4 };

/* The runtime's facts are variables here, so that one build tries every kind of machine. See CMakeLists.txt. */
int __weir_has_mul, __weir_has_mulhiu, __weir_has_shl, __weir_has_shru;

static void choose_machine(int trial) {
    __weir_has_shl = __weir_has_shru = trial % MACHINES > 0;
    __weir_has_mul = trial % MACHINES > 1;
    __weir_has_mulhiu = trial % MACHINES > 2;
}

/* Any length, with the long runs of ones and zeros that carries and ties need. */
static uint64_t random_bits(GRand *random) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    uint64_t run = UINT64_MAX << g_rand_int(random) % 64 >> g_rand_int(random) % 64;
    uint64_t choices[] = {bits, bits >> g_rand_int(random) % 64, bits | run, bits & ~run, run, ~run, bits % 3};
    return choices[g_rand_int(random) % G_N_ELEMENTS(choices)];
}

/* The exponent is extreme, ordinary, or near that of `other`. */
static uint64_t random_float(GRand *random, int width, int fraction, uint64_t other) {
    uint64_t top = (1ULL << (width - 1 - fraction)) - 1, near = g_rand_int(random) % 4, far = g_rand_int(random) % 128;
    uint64_t exponents[] = {near,
                            top - near,
                            top / 2 + far - 60,
                            (other >> fraction) + near - 1,
                            (other >> fraction) + far - 64,
                            g_rand_int(random)};
    return (uint64_t)g_rand_boolean(random) << (width - 1) |
           (exponents[g_rand_int(random) % G_N_ELEMENTS(exponents)] & top) << fraction |
           (random_bits(random) & ((1ULL << fraction) - 1));
}

#define CHECK(got, wanted)                                                                                             \
    if ((got) != (wanted))                                                                                             \
    g_error("%s is %jx, not %jx, for %jx and %jx on machine %d", #got, (uintmax_t)(got), (uintmax_t)(wanted),          \
            (uintmax_t)a, (uintmax_t)b, trial % MACHINES)

static void test_integers(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        choose_machine(trial);
        uint64_t a = random_bits(random), b = random_bits(random);
        uint32_t x = (uint32_t)a, y = (uint32_t)b;
        CHECK(__weir_mul(x, y), x * y);
        CHECK(__weir_mul_wide(x, y), (uint64_t)x * y);
        CHECK(__weir_divu(x, y), y ? x / y : UINT32_MAX);
        CHECK(__weir_modu(x, y), y ? x % y : x);
        CHECK(__weir_div(x, y), y ? (uint32_t)((int64_t)(int32_t)x / (int32_t)y) : UINT32_MAX);
        CHECK(__weir_mod(x, y), y ? (uint32_t)((int64_t)(int32_t)x % (int32_t)y) : x);
        CHECK(__weir_shl(x, y), x << y % 32);
        CHECK(__weir_shr(x, y), (uint32_t)((int32_t)x >> y % 32));
        CHECK(__weir_shru(x, y), x >> y % 32);
        CHECK(__weir_divu64(a, b), b ? a / b : UINT64_MAX);
        CHECK(__weir_modu64(a, b), b ? a % b : a);
        CHECK(__weir_div64(a, b), b ? (uint64_t)((__int128)(int64_t)a / (int64_t)b) : UINT64_MAX);
        CHECK(__weir_mod64(a, b), b ? (uint64_t)((__int128)(int64_t)a % (int64_t)b) : a);
    }
}

typedef union {
    float real;
    uint32_t bits;
} Single;

typedef union {
    double real;
    uint64_t bits;
} Double;

static uint32_t bits_f(float x) {
    return isnan(x) ? 0x7fc00000 : (Single){x}.bits;
}

static uint64_t bits_d(double x) {
    return isnan(x) ? 0x7ff8000000000000 : (Double){x}.bits;
}

static uint64_t saturated(double x, __int128 least, __int128 most) {
    return isnan(x) ? 0 : (uint64_t)(x <= (double)least ? least : x >= (double)most ? most : (__int128)x);
}

#define DEFINE_FLOAT_TEST(name, Real, Union, s, fraction, other)                                                       \
    static void name(void) {                                                                                           \
        g_autoptr(GRand) random = g_rand_new_with_seed(fraction);                                                      \
        for (int trial = 0; trial < TRIALS; trial++) {                                                                 \
            choose_machine(trial);                                                                                     \
            uint64_t a = random_float(random, sizeof(Real) * 8, fraction, 0);                                          \
            uint64_t b = random_float(random, sizeof(Real) * 8, fraction, a);                                          \
            Real x = (Union){.bits = a}.real, y = (Union){.bits = b}.real;                                             \
            CHECK(__weir_add##s(a, b), bits_##s(x + y));                                                               \
            CHECK(__weir_sub##s(a, b), bits_##s(x - y));                                                               \
            CHECK(__weir_mul##s(a, b), bits_##s(x *y));                                                                \
            CHECK(__weir_div##s(a, b), bits_##s(x / y));                                                               \
            CHECK(__weir_sqrt##s(a), bits_##s((Real)sqrt((double)x)));                                                 \
            CHECK(__weir_eq##s(a, b), x == y);                                                                         \
            CHECK(__weir_gt##s(a, b), x > y);                                                                          \
            CHECK(__weir_ge##s(a, b), x >= y);                                                                         \
            CHECK(__weir_unordered##s(a, b), isnan(x) || isnan(y));                                                    \
            CHECK(__weir_##s##_to_##other(a), bits_##other(x));                                                        \
            CHECK(__weir_##s##_to_i32(a), (uint32_t)saturated(x, INT32_MIN, INT32_MAX));                               \
            CHECK(__weir_##s##_to_u32(a), saturated(x, 0, UINT32_MAX));                                                \
            CHECK(__weir_##s##_to_i64(a), saturated(x, INT64_MIN, INT64_MAX));                                         \
            CHECK(__weir_##s##_to_u64(a), saturated(x, 0, UINT64_MAX));                                                \
            a = random_bits(random);                                                                                   \
            CHECK(__weir_i32_to_##s((int32_t)a), bits_##s((Real)(int32_t)a));                                          \
            CHECK(__weir_u32_to_##s((uint32_t)a), bits_##s((Real)(uint32_t)a));                                        \
            CHECK(__weir_i64_to_##s((int64_t)a), bits_##s((Real)(int64_t)a));                                          \
            CHECK(__weir_u64_to_##s(a), bits_##s((Real)a));                                                            \
        }                                                                                                              \
    }
DEFINE_FLOAT_TEST(test_single, float, Single, f, 23, d)
DEFINE_FLOAT_TEST(test_double, double, Double, d, 52, f)

static void check_memory(int to, int from, size_t size) {
    _Alignas(4) unsigned char got[128], wanted[128];
    for (size_t i = 0; i < sizeof got; i++)
        got[i] = wanted[i] = (unsigned char)(i * 7 + 1);
    bool aligned = to % 4 == 0 && from % 4 == 0;
    __weir_memmove(got + to, got + from, size);
    memmove(wanted + to, wanted + from, size);
    (aligned ? __weir_memcpy4 : __weir_memcpy)(got + 64 + to, got + from, size);
    memcpy(wanted + 64 + to, wanted + from, size);
    g_assert_cmpmem(got, sizeof got, wanted, sizeof wanted);
    (aligned ? __weir_memset4 : __weir_memset)(got + to, 0x1a5, size);
    memset(wanted + to, 0xa5, size);
    g_assert_cmpmem(got, sizeof got, wanted, sizeof wanted);
}

static void test_memory(void) {
    for (int to = 0; to < 12; to++)
        for (int from = 0; from < 12; from++)
            for (size_t size = 0; size < 48; size++)
                check_memory(to, from, size);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/soft/integers", test_integers);
    g_test_add_func("/soft/single", test_single);
    g_test_add_func("/soft/double", test_double);
    g_test_add_func("/soft/memory", test_memory);
    return g_test_run();
}
