/* latency.c: times each call of the stage that it is linked with.
 *
 *     latency BLOCK CALLS
 *
 * Gives the stage noise, BLOCK cells at a time. From its first output on, times CALLS calls, and prints a line for
 * each with its elapsed seconds and its CPU seconds. */
#define _POSIX_C_SOURCE 200809L

#include "stage.h"

#include <stdio.h>
#include <time.h>

typedef struct {
    double elapsed, cpu;
} Times;

static double seconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: latency BLOCK CALLS\n", stderr);
        return 1;
    }
    size_t block = strtoul(argv[1], NULL, 10), calls = strtoul(argv[2], NULL, 10), timed = 0;
    float *in = allocate_cells(block), *out = allocate_cells(MAX_CELLS);
    Times *times = allocate(calls * sizeof *times);
    void *state = stage_new(NULL);
    while (timed < calls) {
        for (size_t i = 0; i < block; i++)
            in[i] = (float)rand() / (float)RAND_MAX - 0.5f;
        double cpu_start = seconds(CLOCK_THREAD_CPUTIME_ID), start = seconds(CLOCK_MONOTONIC);
        size_t written = stage_process(state, in, block, out);
        double elapsed = seconds(CLOCK_MONOTONIC) - start;
        if (written > 0 || timed > 0)
            times[timed++] = (Times){elapsed, seconds(CLOCK_THREAD_CPUTIME_ID) - cpu_start};
    }
    for (size_t i = 0; i < calls; i++)
        printf("%g %g\n", times[i].elapsed, times[i].cpu);
    return 0;
}
