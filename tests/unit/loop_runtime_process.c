/* loop_runtime_process.c: parallel loops among all else that a process does, and loops that should stay serial. */
#include "loop_harness.h"

#include <setjmp.h>
#include <signal.h>

#include <sys/resource.h>

enum { TRIPS = 500 };

static void (*each_iteration)(int64_t i), (*each_in_order)(int64_t i);

static int64_t work(weir_frame *frame, weir_span *span) {
    for (int64_t i = span->first; i < span->first + span->count; i++) {
        ((uint64_t *)own(frame)->data)[i] += mix((uint64_t)i, 50);
        if (each_iteration && own(frame)->trips == TRIPS)
            each_iteration(i);
    }
    return span->count;
}

static int64_t follow(G_GNUC_UNUSED weir_frame *frame, weir_span *span) {
    for (int64_t i = span->first; each_in_order && i < span->first + span->count; i++)
        each_in_order(i);
    return span->count;
}

static int64_t serial(weir_frame *frame, weir_span *span) {
    work(frame, span);
    return follow(frame, span);
}

static const weir_loop spread = {"spread",     WEIR_LOOP_COUNTED,       1, {{work, WEIR_STAGE_PARALLEL}},
                                 .output = -1, .survey = reading_survey};
static const weir_loop pipeline = {
    "pipeline",   WEIR_LOOP_COUNTED,     2, {{work, WEIR_STAGE_PARALLEL}, {follow, WEIR_STAGE_PINNED}}, serial,
    .output = -1, .survey = plain_survey};

/* Returns whether the runtime ran it. */
static bool check(const weir_loop *loop, int trips) {
    uint64_t results[TRIPS] = {0};
    const bool ran = run_once(loop, &(Frame){.trips = trips, .data = results});
    for (int i = 0; i < trips; i++)
        g_assert_cmpuint(results[i], ==, ran ? mix((uint64_t)i, 50) : 0);
    return ran;
}

static int count_threads(void) {
    g_autofree char *status = NULL;
    g_assert_true(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    return (int)strtol(strstr(status, "Threads:") + strlen("Threads:"), NULL, 10);
}

static void enter_inner(G_GNUC_UNUSED int64_t i) {
    check(&spread, 3);
}

static void *enter_often(void *unused) {
    for (int i = 0; i < 10; i++)
        check(i % 2 ? &spread : &pipeline, TRIPS);
    return unused;
}

static void test_nesting_and_threads(void) {
    each_iteration = enter_inner;
    pthread_t thread;
    pthread_create(&thread, NULL, enter_often, NULL);
    enter_often(NULL);
    pthread_join(thread, NULL);
}

static void check_both(void) {
    g_assert_true(check(&spread, TRIPS) && check(&pipeline, TRIPS));
}

static void test_fork(void) {
    check_both();
    g_assert_cmpint(run_apart(check_both, "2", true), ==, 0);
    check_both();
}

static void exit_midway(int64_t i) {
    if (i == 0)
        exit(0);
}

static void test_exit(void) {
    each_in_order = exit_midway;
    check(&pipeline, TRIPS);
    g_assert_not_reached();
}

static sigjmp_buf escape;

static void jump_out(G_GNUC_UNUSED int number) {
    siglongjmp(escape, 1);
}

static void signal_process(G_GNUC_UNUSED int64_t i) {
    kill(getpid(), SIGUSR1);
}

static void test_jump_from_handler(void) {
    static uint64_t results[TRIPS];
    static Frame frame = {.trips = TRIPS, .data = results};
    signal(SIGUSR1, jump_out);
    each_in_order = signal_process;
    if (!sigsetjmp(escape, true)) {
        run_once(&pipeline, &frame);
        g_assert_not_reached();
    }
    each_in_order = NULL;
    check_both();
}

static void use_much_stack(int64_t i) {
    volatile char room[5 << 20];
    room[0] = (char)i;
    g_assert_cmpint(room[0], ==, (char)i);
}

static void test_stack(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    each_iteration = limit.rlim_cur >= 8 << 20 ? use_much_stack : NULL;
    check_both();
}

static void test_transient(void) {
    weir_loop loop = spread;
    loop.traits |= WEIR_LOOP_TRANSIENT;
    g_assert_true(check(&loop, TRIPS));
    while (count_threads() > 1) /* the kernel counts one a little after it is joined */
        g_usleep(100);
}

static void test_refused_memory(void) {
    weir_loop loop = spread;
    loop.copy_count = 1;
    uint64_t results[TRIPS] = {0};
    g_assert_true(
        run_once(&loop, &(Frame){.trips = TRIPS, .scratch = "", .scratch_bytes = 1LL << 50, .data = results}));
    g_assert_cmpuint(results[TRIPS - 1], ==, mix(TRIPS - 1, 50));
}

/* Returns the entries of many that called the runtime. */
static int count_calls(Frame frame) {
    weir_history history = {0};
    int calls = 0;
    for (int entry = 0; entry < 100000; entry++) {
        if (history.skips-- > 0)
            continue;
        history.skips = 0;
        weir_loop_run(&spread, &history, (weir_frame *)&frame);
        calls++;
    }
    return calls;
}

static void test_hopeless_loops(void) {
    uint64_t results[1];
    const bool no = false;
    g_assert_cmpint(count_calls((Frame){.trips = 1, .data = results}), <, 20000);
    g_assert_cmpint(count_calls((Frame){.trips = TRIPS, .cycles = 1000000, .passes = &no}), <, 30);
    g_assert_cmpint(count_calls((Frame){.trips = TRIPS, .passes = (const bool *)8}), <, 30);
    g_assert_cmpint(count_threads(), ==, 1);
}

static void test_traps(void) {
    feenableexcept(FE_DIVBYZERO);
    g_assert_false(check(&spread, TRIPS));
}

static void test_log(void) {
    g_autofree char *path = NULL, *text = NULL;
    close(g_file_open_tmp(NULL, &path, NULL));
    setenv("WEIR_LOOP_LOG", path, true);
    g_assert_cmpint(run_apart(check_both, "2", true), ==, 0);
    unsetenv("WEIR_LOOP_LOG");
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    unlink(path);
    char *rest = strstr(text, "pipeline\t1\t");
    g_assert_nonnull(rest);
    const long parallel = strtol(rest + strlen("pipeline\t1\t"), &rest, 10), serial = strtol(rest, &rest, 10);
    g_assert_true(parallel > serial && parallel + serial == TRIPS && g_str_has_prefix(rest, "\t0\t0\n"));
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/nesting-and-threads", test_nesting_and_threads, run_every_way);
    g_test_add_data_func("/fork", test_fork, run_eagerly);
    g_test_add_data_func("/exit", test_exit, run_eagerly);
    g_test_add_data_func("/jump-from-handler", test_jump_from_handler, run_eagerly);
    g_test_add_data_func("/stack", test_stack, run_eagerly);
    g_test_add_data_func("/transient", test_transient, run_eagerly);
    g_test_add_data_func("/refused-memory", test_refused_memory, run_eagerly);
    g_test_add_data_func("/hopeless-loops", test_hopeless_loops, run_paced);
    g_test_add_data_func("/traps", test_traps, run_eagerly);
    g_test_add_func("/log", test_log);
    return g_test_run();
}
