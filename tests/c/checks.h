/* checks.h: for programs that check themselves. Each failure prints its line, and `done` prints how many checks ran. */
#include <stdint.h>
#include <stdio.h>

static int checks;

static void check(int holds, int line) {
    checks++;
    if (!holds)
        printf("line %d fails\n", line);
}

#define CHECK(condition) check(condition, __LINE__)
/* The same value, where the optimiser cannot see it. */
#define HIDDEN(value) (*(volatile __typeof__(value) *)&(__typeof__(value)){value})
#define APART __attribute__((noinline))

static int done(void) {
    printf("%d checks\n", checks);
    return 0;
}
