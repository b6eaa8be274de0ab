/* Only different restricted parameters are taken to be apart. */
// expect: 2016 4032
// expect: 64 0 63
// expect: 2080
// expect: 6 7 0
#include <stdio.h>

enum { COUNT = 64 };

static volatile int one = 1;
static int *volatile hidden;

static __attribute__((noinline)) void doubled(int *restrict to, const int *restrict from, int count) {
    for (int i = 0; i < count; i++)
        to[i] = 2 * from[i];
}

/* `back` comes from `cells` by way of memory. */
static __attribute__((noinline)) void count_up(int *restrict cells, const int *restrict step, int count) {
    hidden = cells;
    const int *back = hidden;
    for (int i = 1; i < count; i++)
        cells[i] = back[i - 1] + *step;
}

/* Either of two, as it turns out the one that is written. */
static __attribute__((noinline)) void run_on(int *restrict first, int *restrict second, int which, int count) {
    const int *from = which ? first : second;
    for (int i = 1; i < count; i++)
        first[i] = from[i - 1] + i + 1;
}

static int known[4];

/* Where the pointers are equal, an optimiser may read `known` in place of `cells`. */
static __attribute__((noinline)) int compared(int *restrict cells, int index) {
    cells[index] = index + 5;
    return cells == known ? cells[1] : 0;
}

static int is_known(const int *cells) {
    return cells == known;
}

static __attribute__((noinline)) int compared_in_callee(int *restrict cells, int index) {
    if (is_known(cells))
        cells[1] = 3;
    cells[index] = index + 6;
    return is_known(cells) ? cells[1] : 0;
}

static int sum(const int *cells) {
    int total = 0;
    for (int i = 0; i < COUNT; i++)
        total += cells[i];
    return total;
}

int main(void) {
    static int a[COUNT], b[COUNT];
    const int step = one;
    count_up(a, &step, COUNT * one);
    doubled(b, a, COUNT * one);
    printf("%d %d\n%d %d %d\n", sum(a), sum(b), COUNT, a[0], a[COUNT - 1]);
    a[0] = 1;
    run_on(a, b, one, COUNT * one);
    printf("%d\n", a[COUNT - 1]);
    int first = compared(one ? known : a, one), second = compared_in_callee(one ? known : a, one);
    printf("%d %d %d\n", first, second, compared(b, 2) + compared_in_callee(b, 2));
    return 0;
}
