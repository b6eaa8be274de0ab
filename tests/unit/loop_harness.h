/* loop_harness.h: for tests of the loops' runtime on descriptors that are written by hand. */
#ifndef WEIR_TESTS_LOOP_HARNESS_H
#define WEIR_TESTS_LOOP_HARNESS_H

#include "loops/survey.h"

#include <errno.h>
#include <fenv.h>
#include <glib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Every test's frame. Its survey takes the first values at their word. */
typedef struct {
    int64_t exit;
    int64_t trips, cycles;
    const volatile bool *passes; /* NULL means that it does */
    char *scratch;
    int64_t scratch_bytes;
    FILE *output, *input;
    uint64_t state, guess, sum;
    void *data;
} Frame;

enum { OUTPUT_VALUE = 5, HANG_SECONDS = 300 };

static const int64_t plain_survey[] = {false}, reading_survey[] = {true};

static inline Frame *own(weir_frame *frame) {
    return (Frame *)frame;
}

static inline uint64_t mix(uint64_t value, int rounds) {
    for (int i = 0; i < rounds; i++)
        value = (value ^ value >> 29) * 0xBF58476D1CE4E5B9 + 1;
    return value;
}

static inline bool run_once(const weir_loop *loop, Frame *frame) {
    weir_history history = {0};
    return weir_loop_run(loop, &history, (weir_frame *)frame);
}

/* As generated code does, it keeps earlier stores ahead of this one. */
static inline void begin_iteration(weir_span *span, int64_t k) {
    __asm__ volatile("" : : : "memory");
    span->done = k;
    __asm__ volatile("" : : : "memory");
}

/* The runtime reads its settings once, so each run is a process. Returns its status, as `waitpid` gives it. */
static inline int run_apart(void (*test)(void), const char *threads, bool eager) {
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        setenv("WEIR_THREADS", threads, true);
        eager ? setenv("WEIR_EAGER_THREADS", "1", true) : unsetenv("WEIR_EAGER_THREADS");
        alarm(HANG_SECONDS);
        test();
        exit(0);
    }
    int status = 0;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    return status;
}

static inline void run_eagerly(const void *test) {
    static const char *const threads[] = {"1", "2", "8"};
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_assert_cmpint(run_apart((void (*)(void))test, threads[i], true), ==, 0);
}

static inline void run_paced(const void *test) {
    g_assert_cmpint(run_apart((void (*)(void))test, "2", false), ==, 0);
    g_assert_cmpint(run_apart((void (*)(void))test, "8", false), ==, 0);
}

static inline void run_every_way(const void *test) {
    run_eagerly(test);
    run_paced(test);
}

/* NOLINTBEGIN(misc-definitions-in-headers) */
bool loop_survey_reads_memory(const int64_t *table) {
    return table[0];
}

bool loop_survey_size(G_GNUC_UNUSED const int64_t *table, const int64_t *values, LoopSize *size) {
    *size = (LoopSize){values[0], (double)values[1]};
    return true;
}

__attribute__((no_sanitize("address", "undefined"))) bool loop_survey_passes(G_GNUC_UNUSED const int64_t *table,
                                                                             const int64_t *values, weir_copy *copies) {
    const Frame *frame = (const Frame *)(values - 1);
    for (int i = 0; i < 2; i++)
        copies[i] = (weir_copy){.real = frame->scratch + i * frame->scratch_bytes, .bytes = frame->scratch_bytes};
    return !frame->passes || *frame->passes;
}
/* NOLINTEND(misc-definitions-in-headers) */

#endif
