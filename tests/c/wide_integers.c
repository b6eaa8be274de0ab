/* Integers of odd and great widths, and the built-in functions on integers. */
// targets: tta ../machines/bare.json
#include "checks.h"

typedef unsigned _BitInt(128) Huge;
typedef _BitInt(77) Odd;

static APART Huge factorial(int n) {
    Huge product = 1;
    for (int i = 2; i <= n; i++)
        product *= i;
    return product;
}

static APART int16_t saturated_sum(int16_t a, int16_t b) {
    int sum = a + b;
    return sum > INT16_MAX ? INT16_MAX : sum < INT16_MIN ? INT16_MIN : sum;
}

static void check_wide(void) {
    Huge big = factorial(HIDDEN(30));
    CHECK(big >> 64 == 0xd13f6370f96 && (uint64_t)big == 0x865df5dd54000000);
    CHECK(big / factorial(HIDDEN(28)) == 870 && (big + 5) % factorial(HIDDEN(25)) == 5);
    CHECK(big << HIDDEN(19) >> HIDDEN(100) == 0x689fb1b);
    Odd negative = -((Odd)HIDDEN(3) << 70);
    CHECK(negative < 0 && negative >> HIDDEN(69) == -6 && negative / HIDDEN(-6) == (Odd)1 << 69);
    CHECK((_BitInt(5))HIDDEN(27) == -5);
    CHECK(HIDDEN(0xffffffffULL) + 1 == 1ULL << 32 && HIDDEN(1LL << 32) - HIDDEN(1LL) == 0xffffffff);
    CHECK((int64_t)HIDDEN(-70000) * HIDDEN(70001) == -4900070000 && (int64_t)HIDDEN(INT32_MIN) * -32768 == 1LL << 46);
    CHECK((uint64_t)HIDDEN(UINT32_MAX) * HIDDEN(UINT32_MAX) == 0xfffffffe00000001);
    CHECK(HIDDEN(-1LL) < HIDDEN(0LL) && HIDDEN(1ULL << 32) > 0xffffffff && HIDDEN(-7LL) % HIDDEN(4LL) == -3);
}

static void check_built_in(void) {
    int32_t word;
    int64_t wide;
    uint8_t byte;
    CHECK(__builtin_add_overflow(HIDDEN(INT32_MAX), 1, &word) && word == INT32_MIN);
    CHECK(!__builtin_sub_overflow(HIDDEN(-1), HIDDEN(INT32_MAX), &word) && word == INT32_MIN);
    CHECK(__builtin_mul_overflow(HIDDEN(1LL << 32), HIDDEN(1LL << 31), &wide));
    CHECK(!__builtin_mul_overflow(HIDDEN(-(1LL << 32)), HIDDEN(1LL << 31), &wide) && wide == INT64_MIN);
    CHECK(__builtin_mul_overflow(HIDDEN((uint8_t)16), HIDDEN((uint8_t)17), &byte) && byte == 16);
    CHECK(saturated_sum(HIDDEN(30000), HIDDEN(30000)) == 32767 && saturated_sum(HIDDEN(-3), HIDDEN(-32767)) == -32768);
    CHECK(__builtin_clz(HIDDEN(1U)) == 31 && __builtin_clzll(HIDDEN(5ULL << 40)) == 21);
    CHECK(__builtin_ctzll(HIDDEN(5ULL << 40)) == 40 && __builtin_popcountll(HIDDEN(-2ULL)) == 63);
    CHECK(__builtin_bswap16(HIDDEN((uint16_t)0x12f4)) == 0xf412 && __builtin_bitreverse8(HIDDEN((uint8_t)6)) == 0x60);
    CHECK(__builtin_bswap64(HIDDEN(0x0102030405060708ULL)) == 0x0807060504030201);
    CHECK(__builtin_rotateleft64(HIDDEN(0x8000000100000003ULL), HIDDEN(33)) == 0x0000000700000002);
    CHECK(__builtin_rotateright8(HIDDEN((uint8_t)0x81), HIDDEN(9)) == 0xc0);
}

int main(void) {
    check_wide();
    check_built_in();
    return done();
}
// expect: 21 checks
