/* routines.h: prints routines as C, loads them, and feeds them calls in memory that faults if they overrun it. */
#ifndef WEIR_TESTS_ROUTINES_H
#define WEIR_TESTS_ROUTINES_H

#include "block.h"
#include "native.h"
#include "stream/routine.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- Loading them ---- */

typedef void (*RoutineCode)(weir_block *);

static inline void print_table(GString *source, const Var *table, guint number) {
    const bool ints = table->type == SCALAR_INT;
    g_string_append_printf(source, "static const %s table%u[] __attribute__((aligned(64))) = {",
                           ints                           ? "int32_t"
                           : table->type == SCALAR_DOUBLE ? "double"
                                                          : "float",
                           number);
    for (int cell = 0; cell < table->length; cell++)
        g_string_append_printf(source, ints ? "%.0f," : "%a,", table->values[cell]);
    g_string_append(source, "};\n");
}

/* Routines are numbered so that one `native_load`, which runs the C compiler, can build them all. */
static inline void print_routine(GString *source, const Routine *routine, guint number) {
    g_string_append_printf(source, "#include \"%s\"\nvoid routine%u(weir_block *block) {\n", routine->runtime_file,
                           number);
    for (guint i = 0; i < routine->tables->len; i++)
        print_table(source, routine->tables->pdata[i], i);
    g_autoptr(GString) call = g_string_new(routine->call);
    g_string_replace(call, "$", "table", 0);
    g_string_append_printf(source, "%s\n}\n", call->str);
}

static inline RoutineCode loaded_routine(void *library, guint number) {
    g_autofree char *name = g_strdup_printf("routine%u", number);
    return (RoutineCode)native_symbol(library, name);
}

/* ---- Fenced memory ---- */

enum { FENCED_BYTES = 1 << 24 };

/* Memory that faults just past its end, which is what this returns. */
static inline char *fence_new(void) {
    const size_t page = (size_t)getpagesize();
    char *memory = mmap(NULL, FENCED_BYTES + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert_true(memory != MAP_FAILED);
    g_assert_cmpint(mprotect(memory + FENCED_BYTES, page, PROT_NONE), ==, 0);
    return memory + FENCED_BYTES;
}

static inline void fence_free(char *fence) {
    munmap(fence - FENCED_BYTES, FENCED_BYTES + (size_t)getpagesize());
}

/* The last `bytes` before the fence, which is aligned enough to start any whole number of vectors. */
static inline void *fenced(char *fence, size_t bytes, int fill) {
    g_assert_cmpuint(bytes, <=, FENCED_BYTES);
    return memset(fence - bytes, fill, bytes);
}

/* ---- Feeding them ---- */

enum { NAN_BYTE = 0xff }; /* four of these make a NaN */

/* One pass of a routine over an input, of which it may see the first `arrived` cells. */
typedef struct {
    const Routine *routine;
    RoutineCode run;
    const float *input;
    float *output;
    int stale; /* the byte that fills what the routine should not depend on: scratch, slack and room */
    size_t arrived, consumed, produced;
    char *in_fence, *out_fence, *state_fence, *scratch_fence;
    void *state, *scratch;
} Feed;

static inline void feed_spoil_scratch(Feed *feed) {
    feed->scratch = fenced(feed->scratch_fence, (size_t)feed->routine->scratch_bytes, feed->stale);
}

static inline Feed feed_new(const Routine *routine, RoutineCode run, const float *input, float *output, int stale) {
    Feed feed = {.routine = routine, .run = run, .input = input, .output = output, .stale = stale};
    feed.in_fence = fence_new();
    feed.out_fence = fence_new();
    feed.state_fence = fence_new();
    feed.scratch_fence = fence_new();
    feed.state = fenced(feed.state_fence, (size_t)routine->state_bytes, 0);
    feed_spoil_scratch(&feed);
    return feed;
}

static inline void feed_free(Feed *feed) {
    fence_free(feed->in_fence);
    fence_free(feed->out_fence);
    fence_free(feed->state_fence);
    fence_free(feed->scratch_fence);
}

/* Calls the routine once, with room for this many cells. Returns whether it made progress. */
static inline bool feed_call(Feed *feed, size_t room) {
    const size_t available = feed->arrived - feed->consumed, slack = (size_t)feed->routine->slack;
    void *in = fenced(feed->in_fence, (available + slack) * sizeof(float), feed->stale);
    weir_block block = {.in = memcpy(in, feed->input + feed->consumed, available * sizeof(float)),
                        .available = available,
                        .out = fenced(feed->out_fence, (room + slack) * sizeof(float), feed->stale),
                        .room = room,
                        .state = feed->state,
                        .scratch = feed->scratch};
    feed->run(&block);
    g_assert_cmpuint(block.consumed, <=, available);
    g_assert_cmpuint(block.produced, <=, room);
    memcpy(feed->output + feed->produced, block.out, block.produced * sizeof(float));
    feed->consumed += block.consumed;
    feed->produced += block.produced;
    return block.consumed != 0 || block.produced != 0;
}

/* Lets up to `most` more of the input's `cells` arrive, and calls with ragged room until the routine starves. Other
 * filters share the scratch, so it is spoiled before each call. */
static inline void feed_ragged_part(Feed *feed, size_t cells, int most) {
    const size_t part = (size_t)g_test_rand_int_range(1, most + 1);
    feed->arrived = MIN(cells, feed->arrived + part);
    do
        feed_spoil_scratch(feed);
    while (feed_call(feed, (size_t)(feed->routine->push + g_test_rand_int_range(0, most))));
    g_assert_cmpuint(feed->arrived - feed->consumed, <, feed->routine->peek);
}

/* Bit for bit, except that one NaN is as good as another. */
static inline void assert_same_cells(const float *output, const float *again, size_t cells) {
    for (size_t i = 0; i < cells; i++)
        if (!isnan(output[i]) || !isnan(again[i]))
            g_assert_cmpmem(&output[i], sizeof(float), &again[i], sizeof(float));
}

#endif
