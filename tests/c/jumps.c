/* Switches of every density, computed gotos, a loop with two entries, and setjmp. */
// targets: tta tiny
#include "checks.h"

#include <setjmp.h>

static volatile int trace;
#define CASE(value, mark)                                                                                              \
    case value:                                                                                                        \
        trace += mark;                                                                                                 \
        trace ^= 0;                                                                                                    \
        break

static APART int dispatch(long long value) {
    trace = 0;
    switch (value) {
        CASE(1, 1);
        CASE(2, 2);
        CASE(4, 3);
        CASE(5, 4);
        CASE(7, 5);
        CASE(8, 6);
        CASE(10 ... 13, 7);
        CASE(-1, 8);
        CASE(1000, 9);
        CASE(0x80000000, 10);
        CASE(0x100000002, 11);
        CASE(14, 12);
        CASE(15, 13);
    }
    return trace;
}

static APART int interpret(const char *program) {
    static void *const labels[] = {&&stop, &&increment, &&twice};
    int value = 0;
    goto *labels[*program++];
increment:
    value++;
    goto *labels[*program++];
twice:
    value *= 2;
    goto *labels[*program++];
stop:
    return value;
}

static APART int swap_in_tangle(int a, int b, int turns) {
    if (turns & 1)
        goto inside;
    while (turns-- > 0) {
        int kept = a;
        a = b;
        b = kept;
    inside:
        trace++;
    }
    return 10 * a + b;
}

static jmp_buf escape;

static APART int dive(int depth, jmp_buf *to) {
    if (depth == 0)
        longjmp(*to, 0);
    return dive(depth - 1, to) * trace + depth;
}

static APART int catch_at_each_level(int depth, jmp_buf *outer) {
    jmp_buf here;
    int kept = HIDDEN(depth) * 3;
    if (setjmp(here)) {
        trace += kept;
        longjmp(*outer, depth + 40);
    }
    return depth ? catch_at_each_level(depth - 1, &here) : dive(5, &here);
}

int main(void) {
    static const long long values[] = {0, 1, 2, 3, 8, 12, 15, 16, -1, 1000, 0x80000000, 0x100000002, 0x100000001};
    static const int marks[] = {0, 1, 2, 0, 6, 7, 13, 0, 8, 9, 10, 11, 0};
    for (int i = 0; i < 13; i++)
        CHECK(dispatch(HIDDEN(values[i] + 0)) == marks[i]);
    CHECK(interpret(HIDDEN(&"\1\2\2\1\2"[0])) == 10);
    CHECK(swap_in_tangle(HIDDEN(1), HIDDEN(2), HIDDEN(3)) == 21 && swap_in_tangle(HIDDEN(1), 2, HIDDEN(4)) == 12);
    trace = 0;
    int thrown = setjmp(escape);
    if (!thrown)
        catch_at_each_level(HIDDEN(3), &escape);
    CHECK(thrown == 43 && trace == 18);
    return done();
}
// expect: 16 checks
