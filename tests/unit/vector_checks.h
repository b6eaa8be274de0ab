/* vector_checks.h: compares each operation of vector.h with scalar C, lane by lane. vector.c builds it natively. */
#include "vector.h"

#include <math.h>
#include <string.h>

enum { TABLE = 320 };

static const char *failure;

#define CHECK(condition) (failure = failure || (condition) ? failure : #condition)
/* Zeros must agree in sign, and any NaN is as good as another. */
static int same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* Checks that `vector` has `expected` in each lane i. */
#define CHECK_LANES(vector, expected)                                                                                  \
    do {                                                                                                               \
        const __typeof__(vector) lanes = vector;                                                                       \
        WEIR_ROLLED                                                                                                    \
        for (int i = 0; i < WEIR_LANES; i++)                                                                           \
            failure = failure || same(lanes[i], expected) ? failure : #vector;                                         \
    } while (0)

#define CHECK_STRIDE(S, stride)                                                                                        \
    do {                                                                                                               \
        weir_cell_##S written[TABLE] = {0};                                                                            \
        const weir_v##S strided = weir_load_strided_##S(table + TABLE / 2, stride);                                    \
        CHECK_LANES(strided, table[TABLE / 2 + i * (stride)]);                                                         \
        weir_store_strided_##S(written + TABLE / 2, stride, strided);                                                  \
        for (int at = 0; at < TABLE; at++) {                                                                           \
            const int lane = (at - TABLE / 2) / (stride);                                                              \
            const int hit = at == TABLE / 2 + lane * (stride) && lane >= 0 && lane < WEIR_LANES;                       \
            CHECK(written[at] == (hit ? table[at] : 0));                                                               \
        }                                                                                                              \
    } while (0)

#define CHECK_LOOKUP(S, length)                                                                                        \
    CHECK_LANES(weir_lookup_##S(table, length, index % (length)), table[index[i] % (length)])

#define DEFINE_MOVE_CHECKS(S)                                                                                          \
    WEIR_SHARED void check_moves_##S(const int32_t *places) {                                                          \
        weir_cell_##S table[TABLE], scattered[TABLE] = {0}, expected[TABLE] = {0}, sum = 0;                            \
        for (int at = 0; at < TABLE; at++)                                                                             \
            table[at] = (weir_cell_##S)(3 * at + 1);                                                                   \
        const weir_vi index = weir_load_i(places), mask = (index & 4) == 0;                                            \
        const weir_v##S cells = weir_load_##S(table + 1);                                                              \
        CHECK_LANES(weir_reverse_##S(cells), table[WEIR_LANES - i]);                                                   \
        CHECK_LANES(weir_select_##S(mask, cells, weir_splat_##S(7)), mask[i] ? table[i + 1] : 7);                      \
        CHECK_LANES(weir_gather_##S(table, index), table[places[i]]);                                                  \
        CHECK_STRIDE(S, 1);                                                                                            \
        CHECK_STRIDE(S, -1);                                                                                           \
        CHECK_STRIDE(S, 2);                                                                                            \
        CHECK_STRIDE(S, -7);                                                                                           \
        CHECK_LOOKUP(S, 3);                                                                                            \
        CHECK_LOOKUP(S, 17);                                                                                           \
        CHECK_LOOKUP(S, 64);                                                                                           \
        CHECK_LOOKUP(S, 256);                                                                                          \
        CHECK_LOOKUP(S, 300);                                                                                          \
        weir_scatter_##S(scattered, index % 11, cells, mask);                                                          \
        for (int i = 0; i < WEIR_LANES; i++) {                                                                         \
            expected[places[i] % 11] = mask[i] ? table[i + 1] : expected[places[i] % 11];                              \
            sum += table[i + 1];                                                                                       \
        }                                                                                                              \
        CHECK(memcmp(scattered, expected, sizeof expected) == 0);                                                      \
        CHECK(weir_sum_##S(cells) == sum);                                                                             \
    }
DEFINE_MOVE_CHECKS(i)
DEFINE_MOVE_CHECKS(f)
DEFINE_MOVE_CHECKS(d)

static int32_t truncated(double a) {
    return isnan(a) ? 0 : a >= INT32_MAX ? INT32_MAX : a <= INT32_MIN ? INT32_MIN : (int32_t)a;
}

#define DEFINE_FUNCTION_CHECKS(S)                                                                                      \
    WEIR_SHARED void check_functions_##S(const double *left, const double *right) {                                    \
        const weir_v##S a = __builtin_convertvector(weir_load_d(left), weir_v##S);                                     \
        const weir_v##S b = __builtin_convertvector(weir_load_d(right), weir_v##S);                                    \
        CHECK_LANES(weir_sqrt_##S(a), (weir_cell_##S)sqrt(a[i]));                                                      \
        CHECK_LANES(weir_fabs_##S(a), fabs(a[i]));                                                                     \
        CHECK_LANES(weir_floor_##S(a), floor(a[i]));                                                                   \
        CHECK_LANES(weir_ceil_##S(a), ceil(a[i]));                                                                     \
        CHECK_LANES(weir_round_##S(a), floor(a[i]) + (a[i] - floor(a[i]) >= 0.5 ? 1 : -0.0));                          \
        CHECK_LANES(weir_truncate_##S(a), truncated(a[i]));                                                            \
        CHECK_LANES(weir_less_##S(a, b), -(a[i] < b[i]));                                                              \
        CHECK_LANES(weir_less_equal_##S(a, b), -(a[i] <= b[i]));                                                       \
        CHECK_LANES(weir_equal_##S(a, b), -(a[i] == b[i]));                                                            \
        CHECK_LANES(weir_min_##S(a, b), a[i] < b[i] || isnan(a[i]) ? a[i] : b[i]);                                     \
        CHECK_LANES(weir_max_##S(a, b), a[i] > b[i] || isnan(a[i]) ? a[i] : b[i]);                                     \
    }
DEFINE_FUNCTION_CHECKS(f)
DEFINE_FUNCTION_CHECKS(d)

static void check_masks(const int32_t *places) {
    const weir_vi index = weir_load_i(places);
    CHECK(!weir_any(index < 0));
    for (int lane = 0; lane < WEIR_LANES; lane++)
        CHECK(weir_any(WEIR_LANE_NUMBERS == lane));
    CHECK_LANES(weir_permute(WEIR_LANE_NUMBERS, WEIR_LANE_NUMBERS + WEIR_LANES, index), places[i] % (2 * WEIR_LANES));
    CHECK(weir_sum_i(weir_splat_i(INT32_MAX)) == -WEIR_LANES);
}

const char *first_failure(void) {
    static const double VALUES[] = {0,     -0.0,    0.5,    -0.5,    0x1.fffffep-2, 1,     -1.5,     2.5,
                                    -7.25, 8388609, 0x1p31, -0x1p31, 2147483520.0,  -1e30, INFINITY, -INFINITY,
                                    NAN};
    const int count = sizeof VALUES / sizeof VALUES[0];
    for (int round = 0; round < count * count; round++) {
        int32_t places[WEIR_LANES];
        double left[WEIR_LANES], right[WEIR_LANES];
        for (int i = 0; i < WEIR_LANES; i++) {
            places[i] = (round + 37 * i * i) % TABLE;
            left[i] = VALUES[(round + i) % count];
            right[i] = VALUES[(round / count + i) % count];
        }
        check_moves_i(places);
        check_moves_f(places);
        check_moves_d(places);
        check_masks(places);
        check_functions_f(left, right);
        check_functions_d(left, right);
    }
    return failure;
}
