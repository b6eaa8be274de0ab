/* Multiplying, dividing and shifting by constants gives what the same does by variables. */
// targets: tta ../machines/bare.json
#include "checks.h"

#define BOTH(x, op, k) wrong += (x op k) != (x op HIDDEN(k))
#define DIVIDE(x, k) BOTH(x, /, k), BOTH(x, %, k)

static APART int count_wrong(uint32_t u) {
    int32_t s = (int32_t)u;
    int16_t half = (int16_t)u;
    uint8_t byte = (uint8_t)u;
    int64_t wide = (int64_t)s * 0x12345;
    int wrong = 0;
    DIVIDE(u, 7U);
    DIVIDE(u, 10U);
    DIVIDE(u, 0x80000001U);
    DIVIDE(byte, 3);
    DIVIDE(half, 100);
    DIVIDE(s, 3);
    DIVIDE(s, -7);
    DIVIDE(s, 16);
    DIVIDE(s, INT32_MAX);
    DIVIDE(s, INT32_MIN);
    DIVIDE(wide, 4096LL);
    BOTH(u, *, 3U);
    BOTH(u, *, 0xfffffff9U);
    BOTH(u, *, 0xaaaaaaabU);
    BOTH(wide, *, -5LL);
    BOTH(u, <<, 31);
    BOTH(u, >>, 9);
    BOTH(s, >>, 29);
    BOTH(wide, >>, 13);
    BOTH(wide, >>, 45);
    BOTH((uint64_t)wide, <<, 33);
    return wrong;
}

int main(void) {
    static const uint32_t edges[] = {0, 1, 6, 7, 99, 100, 255, 32767, 32768, 0x7ffffffe, 0x7fffffff, 0x9e3779b9};
    for (int i = 0; i < 12; i++) {
        CHECK(count_wrong(edges[i]) == 0);
        CHECK(count_wrong(~edges[i]) == 0);
    }
    struct {
        char bytes[12];
    } row[9], *first = row, *last = row + 7;
    CHECK(HIDDEN(first) - HIDDEN(last) == -7);
    return done();
}
// expect: 25 checks
