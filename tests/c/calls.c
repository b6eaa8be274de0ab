/* Structs by value, variable arguments, pointers to functions, and frames that are entered again. */
// targets: tta tiny
#include "checks.h"

#include <stdarg.h>

typedef struct {
    int words[5];
} Big;

static APART Big doubled(Big big) {
    for (int i = 0; i < 5; i++)
        big.words[i] *= 2;
    return big;
}

static APART long long total(const char *kinds, ...) {
    va_list list, again;
    va_start(list, kinds);
    va_copy(again, list);
    long long sum = va_arg(again, int);
    for (; *kinds; kinds++)
        sum += *kinds == 'i' ? va_arg(list, int) : *kinds == 'l' ? va_arg(list, long long) : va_arg(list, Big).words[4];
    va_end(again);
    va_end(list);
    return sum;
}

static APART int ackermann(int m, int n) {
    return m == 0 ? n + 1 : ackermann(m - 1, n ? ackermann(m, n - 1) : 1);
}

/* Each level reads the array of the one above. */
static APART int nested(int depth, const int *above) {
    _Alignas(64) int here[3] = {depth, above[0] + depth, 0};
    CHECK((uintptr_t)HIDDEN(&here[0]) % 64 == 0);
    return depth ? nested(depth - 1, here + 1) + here[0] : here[1];
}

static APART int apply(int (*function)(int), int n) {
    return function(n) + n;
}

static int count_down(int n) {
    return n ? apply(HIDDEN(&count_down), n - 1) + 100 : 0;
}

/* The stack would overflow if the arrays were not given back on each round. */
static APART int last_square(int count) {
    int last = 0;
    for (int round = 0; round < 3000; round++) {
        volatile int squares[count + 5000];
        squares[count] = count * count;
        last = squares[count] + *(volatile char *)__builtin_memset(__builtin_alloca(count), 0, count);
    }
    return last;
}

int main(void) {
    Big big = {{1, 2, 3, 4, HIDDEN(5)}};
    CHECK(doubled(big).words[4] == 10 && big.words[4] == 5);
    CHECK(total("ilbil", 1, 1LL << 40, big, -2, 7LL) == (1LL << 40) + 12);
    CHECK(ackermann(HIDDEN(2), 3) == 9);
    CHECK(nested(HIDDEN(3), big.words) == 13);
    CHECK(count_down(HIDDEN(4)) == 406);
    CHECK(last_square(HIDDEN(9)) == 81);
    return done();
}
// expect: 10 checks
