/* live.c: times a library called `it`. It prints the nanoseconds of CPU time for an input item, and for a change. */
#define _POSIX_C_SOURCE 200809L
#include "it.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ITEMS = 1 << 16, PASSES = 20, CHANGES = 200, ROUNDS = 5 };

static float in[2 * ITEMS], out[2 * ITEMS];

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double time_items(it *self, size_t block) {
    const double start = nanoseconds();
    for (size_t at = 0; at < (size_t)PASSES * ITEMS; at += block)
        it_process(self, in + at % ITEMS, block, out);
    return (nanoseconds() - start) / (PASSES * ITEMS);
}

/* CHANGE is a statement that sets a parameter from `turn`, which is 0 or 1. */
static double time_changes(it *self) {
    const double start = nanoseconds();
    for (int i = 0; i < CHANGES; i++) {
        const int turn = i % 2;
        CHANGE;
    }
    return (nanoseconds() - start) / CHANGES;
}

int main(int count, char **words) {
    it *self = it_init(malloc(it_size()));
    double item = 1e30, change = 1e30;
    for (int i = 0; i < 2 * ITEMS; i++)
        in[i] = (float)rand() / (float)RAND_MAX - 0.5F;
    for (int round = 0; round < ROUNDS && count == 2; round++) {
        const double for_item = time_items(self, (size_t)atoi(words[1])), for_change = time_changes(self);
        item = for_item < item ? for_item : item;
        change = for_change < change ? for_change : change;
    }
    printf("%g %g\n", item, change);
    return it_error(self) != NULL;
}
