/* loop_runtime_guesses.c: nothing of a wrong guess shows, whatever it does. */
#include "loop_harness.h"

#include <signal.h>

enum { TRIPS = 1200, ROUNDS = 1000, CELLS = 256, LOG_ROOM = 4, WILD = 8 };

typedef enum { FAULT, DIVIDE, ILLEGAL, TRAP, OVERFLOW, SPIN, GIVE_UP, LEAVE_TRACES, MISCHIEFS } Mischief;

typedef struct {
    int64_t count, room;
    weir_log_entry entries[LOG_ROOM];
    uint64_t key, value;
} Record;

static Mischief mischief;

static int recurse(volatile int *depth) {
    volatile int deeper[512] = {*depth + 1};
    return *depth < 0 ? 0 : recurse(deeper) + deeper[0];
}

__attribute__((no_sanitize("address", "undefined", "thread"))) static void misbehave(void) {
    volatile int zero = 0, two = 2;
    volatile long double huge = 1e4000L;
    switch (mischief) {
    case FAULT:
        zero = *(volatile int *)WILD; /* NOLINT(clang-analyzer-core.FixedAddressDereference) */
        break;
    case DIVIDE:
        two /= zero; /* NOLINT(clang-analyzer-core.DivideZero) */
        break;
    case ILLEGAL:
        __builtin_trap();
    case TRAP:
        __builtin_debugtrap();
        break;
    case OVERFLOW:
        recurse(&zero);
        break;
    case SPIN:
        while (!zero) /* NOLINT(bugprone-infinite-loop) */
            continue;
        break;
    case GIVE_UP:
        weir_loop_give_up();
    default:
        errno = EDOM;
        huge *= huge;
    }
}

static uint64_t *cell(weir_frame *frame, uint64_t key) {
    return (uint64_t *)own(frame)->data + key % CELLS;
}

/* An iteration mixes its key into a cell, and now and then sets errno. */
static uint64_t compute(int64_t i, uint64_t key, uint64_t old) {
    volatile double one = 1;
    g_assert_true(one + 0x1p-60 > one);
    if (i % 500 == 77)
        errno = (int)i;
    return mix(key, ROUNDS) + 3 * old;
}

static void iterate(weir_frame *frame, int64_t i, uint64_t key) {
    *cell(frame, key) = compute(i, key, *cell(frame, key));
    own(frame)->sum = own(frame)->sum * 5 + *cell(frame, key);
}

static int64_t serial(weir_frame *frame, weir_span *span) {
    int64_t k = 0;
    for (; k < span->count && !frame->exit; k++) {
        iterate(frame, span->first + k, own(frame)->state = mix(own(frame)->state, 1));
        frame->exit = span->first + k == own(frame)->trips - 1;
    }
    return k;
}

static Record *record_at(const weir_span *span, int64_t k) {
    return (Record *)span->records + k;
}

static void start_log(Record *record, uint64_t key) {
    record->count = 0;
    record->room = LOG_ROOM;
    record->key = key;
}

static uint64_t keys[TRIPS];
static enum { NO_FRONT, SURE_FRONT, GUESSING_FRONT } form;

static int64_t sure_front(weir_frame *frame, weir_span *span) {
    int64_t k = 0;
    for (; k < span->count && !frame->exit; k++) {
        start_log(record_at(span, k), own(frame)->state = mix(own(frame)->state, 1));
        frame->exit = span->first + k == own(frame)->trips - 1;
    }
    return k;
}

/* It sees the end of a loop of odd length, and runs past that of another. */
static int64_t guessing_front(weir_frame *frame, weir_span *span) {
    const int64_t trips = own(frame)->trips;
    for (int64_t k = 0; k < span->count; k++) {
        begin_iteration(span, k);
        start_log(record_at(span, k), own(frame)->guess = mix(own(frame)->guess, 1));
        if (span->first + k >= trips || (span->first + k == 333 && mischief != LEAVE_TRACES))
            misbehave();
        if (span->first + k == trips - 1 && trips % 2)
            return k + 1;
    }
    return span->count;
}

static int64_t guess(weir_frame *frame, weir_span *span) {
    for (int64_t k = 0; k < span->count; k++) {
        begin_iteration(span, k);
        const int64_t i = span->first + k;
        Record *record = record_at(span, k);
        if (form == NO_FRONT)
            start_log(record, keys[i % TRIPS]);
        if (i >= own(frame)->trips || (i == 1000 && mischief != LEAVE_TRACES) ||
            (mischief == GIVE_UP && i % 3 == 0 && i > 700))
            misbehave();
        char *address = (char *)cell(frame, record->key);
        record->value = compute(i, record->key, weir_loop_load((weir_log *)record, address, 8));
        weir_loop_store((weir_log *)record, address, 8, record->value);
    }
    return span->count;
}

static int64_t commit(weir_frame *frame, weir_span *span) {
    for (int64_t k = 0; k < span->count; k++) {
        const Record *record = record_at(span, k);
        if (!weir_loop_commit((const weir_log *)record))
            return k;
        own(frame)->sum = own(frame)->sum * 5 + record->value;
        if (form == SURE_FRONT)
            continue;
        own(frame)->state = record->key;
        if ((frame->exit = span->first + k == own(frame)->trips - 1))
            return k + 1;
    }
    return span->count;
}

static int64_t redo(weir_frame *frame, weir_span *span) {
    iterate(frame, span->first, record_at(span, 0)->key);
    return 1;
}

static void compare(const weir_loop *loop, int64_t trips) {
    uint64_t cells[2][CELLS] = {0};
    Frame frames[2] = {{.trips = trips, .data = cells[0]}, {.trips = trips, .data = cells[1]}};
    errno = 0;
    serial((weir_frame *)&frames[0], &(weir_span){.count = INT64_MAX});
    const int error = errno;
    errno = 0;
    feclearexcept(FE_ALL_EXCEPT);
    g_assert_true(run_once(loop, &frames[1]));
    g_assert_cmpint(errno, ==, error);
    g_assert_cmpint(fetestexcept(FE_ALL_EXCEPT), ==, FE_INEXACT);
    g_assert_cmpuint(frames[1].sum, ==, frames[0].sum);
    g_assert_cmpuint(frames[1].state, ==, frames[0].state);
    g_assert_cmpmem(cells[1], sizeof *cells, cells[0], sizeof *cells);
}

static void on_fault(G_GNUC_UNUSED int number) {
    _exit(9);
}

static void test_form(void) {
    weir_loop loop = {"guess",
                      0,
                      3,
                      {{form == SURE_FRONT ? sure_front : guessing_front, form == SURE_FRONT ? 0 : WEIR_STAGE_GUESSES},
                       {guess, WEIR_STAGE_PARALLEL | WEIR_STAGE_GUESSES},
                       {commit, WEIR_STAGE_PINNED}},
                      serial,
                      form == SURE_FRONT ? redo : NULL,
                      .record_bytes = sizeof(Record),
                      .state_offset = offsetof(Frame, state),
                      .guess_offset = offsetof(Frame, guess),
                      .state_bytes = 8,
                      .output = -1,
                      .survey = plain_survey};
    if (form == NO_FRONT)
        memmove(loop.stages, loop.stages + 1, (size_t)--loop.stage_count * sizeof *loop.stages);
    for (int i = 0; i < TRIPS; i++)
        keys[i] = mix(i ? keys[i - 1] : 0, 1);
    signal(SIGSEGV, on_fault);
    fesetround(FE_UPWARD);
    for (mischief = 0; mischief < MISCHIEFS; mischief++)
        compare(&loop, TRIPS - mischief % 2);
    mischief = FAULT;
    compare(&loop, 1);
    g_assert_true(signal(SIGSEGV, SIG_DFL) == on_fault && signal(SIGILL, SIG_DFL) == SIG_DFL);
}

static void test_forms(void) {
    for (form = NO_FRONT; form <= GUESSING_FRONT; form++)
        run_every_way(test_form);
}

static int64_t faulty_commit(G_GNUC_UNUSED weir_frame *frame, weir_span *span) {
    misbehave();
    return span->count;
}

static void fault_for_real(void) {
    const weir_loop loop = {"fault",
                            0,
                            2,
                            {{guess, WEIR_STAGE_PARALLEL | WEIR_STAGE_GUESSES}, {faulty_commit, WEIR_STAGE_PINNED}},
                            faulty_commit,
                            .record_bytes = sizeof(Record),
                            .output = -1,
                            .survey = plain_survey};
    uint64_t cells[CELLS] = {0};
    signal(SIGSEGV, on_fault);
    signal(SIGFPE, SIG_DFL);
    fesetround(FE_UPWARD);
    run_once(&loop, &(Frame){.trips = TRIPS, .data = cells});
}

static void test_real_faults(void) {
    form = NO_FRONT;
    mischief = FAULT;
    g_assert_cmpint(run_apart(fault_for_real, "2", true), ==, W_EXITCODE(9, 0));
    mischief = DIVIDE;
    g_assert_cmpint(WTERMSIG(run_apart(fault_for_real, "2", true)), ==, SIGFPE);
}

static void test_log(void) {
    enum { BYTES = 24, STEPS = 12 };
    weir_log *log = g_malloc(sizeof *log + STEPS * sizeof *log->entries);
    for (int trial = 0; trial < 2000; trial++) {
        char memory[BYTES], expected[BYTES];
        for (int i = 0; i < BYTES; i++)
            memory[i] = expected[i] = (char)g_test_rand_int();
        *log = (weir_log){0, STEPS};
        for (int step = 0; step < STEPS; step++) {
            const int bytes = g_test_rand_bit() ? 4 : g_test_rand_int_range(1, 9), at = g_test_rand_int_range(0, 8) * 2;
            uint64_t value = mix((uint64_t)g_test_rand_int(), 2), loaded = 0;
            if (step > 0 && g_test_rand_bit()) {
                weir_loop_store(log, memory + at, bytes, value);
                memcpy(expected + at, &value, (size_t)bytes);
            } else {
                memcpy(&loaded, expected + at, (size_t)bytes);
                g_assert_cmphex(weir_loop_load(log, memory + at, bytes), ==, loaded);
            }
        }
        *log->entries[0].address ^= 1;
        g_assert_false(weir_loop_commit(log));
        *log->entries[0].address ^= 1;
        g_assert_true(weir_loop_commit(log));
        g_assert_cmpmem(memory, BYTES, expected, BYTES);
    }
    g_free(log);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/forms", test_forms);
    g_test_add_func("/real-faults", test_real_faults);
    g_test_add_func("/log", test_log);
    return g_test_run();
}
