/* loop_runtime.c: loops that do not guess give what their serial forms do. */
#include "loop_harness.h"

#include <inttypes.h>

enum { TRIPS = 3000, ROUNDS = 600, SCRATCH = 40 };

static const char *lead_copy(const weir_span *span, int index, int64_t k, char fill) {
    const weir_copy *copy = &span->copies[index];
    char *start = copy->start + k * copy->stride;
    g_assert_cmpint((start - copy->real) % WEIR_RECORD_ALIGNMENT, ==, 0);
    return memset(start, fill, (size_t)copy->bytes);
}

/* ---- DOALL ---- */

typedef struct {
    int64_t first, count;
    uint64_t sum;
} Partials;

static int64_t spread_stage(weir_frame *frame, weir_span *span) {
    uint64_t sum = 0;
    for (int64_t i = span->first; i < span->first + span->count; i++) {
        const volatile char *scratch = lead_copy(span, 0, 0, (char)i);
        sum += mix((uint64_t)i, (int)(i * ROUNDS / TRIPS)) + (uint64_t)scratch[SCRATCH - 1];
        volatile double one = 1, zero = 0;
        g_assert_true(one + 0x1p-60 > one);
        if (i % 700 == 3)
            errno = (int)i;
        if (i == TRIPS - 100)
            one /= zero;
        ((int *)own(frame)->data)[i]++;
    }
    *(Partials *)span->partials = (Partials){span->first, span->count, sum};
    return span->count;
}

static void spread_merge(weir_frame *frame, const char *bytes) {
    const Partials *partials = (const Partials *)bytes;
    g_assert_cmpint(partials->first, ==, own(frame)->state);
    own(frame)->state += (uint64_t)partials->count;
    own(frame)->sum += partials->sum;
}

static void test_spread(void) {
    static const weir_loop loop = {"spread",
                                   WEIR_LOOP_COUNTED,
                                   1,
                                   {{spread_stage, WEIR_STAGE_PARALLEL}},
                                   .merge = spread_merge,
                                   .partial_bytes = sizeof(Partials),
                                   .copy_count = 1,
                                   .copy_traits = {WEIR_COPY_BACK},
                                   .output = -1,
                                   .survey = plain_survey};
    static const int lengths[] = {TRIPS, 1, 2, 9, TRIPS, TRIPS - 200, TRIPS};
    weir_history history = {0};
    fesetround(FE_UPWARD);
    for (const int *trips = lengths; trips < lengths + G_N_ELEMENTS(lengths); trips++) {
        int visits[TRIPS] = {0};
        char scratch[2 * SCRATCH + 1];
        Frame frame = {.trips = *trips, .cycles = ROUNDS, .scratch = scratch + 1, SCRATCH, .data = visits};
        feclearexcept(FE_ALL_EXCEPT);
        errno = EPERM;
        if (!weir_loop_run(&loop, &history, (weir_frame *)&frame))
            continue; /* it is resting */
        g_assert_cmpint(errno, ==, *trips > 3 ? (*trips - 4) / 700 * 700 + 3 : EPERM);
        g_assert_cmpint(fetestexcept(FE_ALL_EXCEPT), ==, FE_INEXACT | (*trips == TRIPS ? FE_DIVBYZERO : 0));
        uint64_t sum = 0;
        for (int i = 0; i < TRIPS; i++) {
            sum += i < *trips ? mix((uint64_t)i, i * ROUNDS / TRIPS) + (uint64_t)(char)i : 0;
            g_assert_cmpint(visits[i], ==, i < *trips);
        }
        g_assert_cmpuint(frame.sum, ==, sum);
        g_assert_cmpint(scratch[SCRATCH], ==, (char)(*trips - 1));
    }
}

/* ---- A pipeline: a generator, a parallel stage that prints, and two with state ---- */

static pthread_t entering_thread;

static int64_t generate(weir_frame *frame, weir_span *span) {
    for (int64_t k = 0; k < span->count; k++) {
        ((uint64_t *)span->records)[k] = own(frame)->state = mix(own(frame)->state, 1);
        lead_copy(span, 0, k, (char)own(frame)->state);
        if (span->first + k == own(frame)->trips - 1) {
            frame->exit = 1;
            return k + 1;
        }
    }
    return span->count;
}

static int64_t work_and_print(G_GNUC_UNUSED weir_frame *frame, weir_span *span) {
    for (int64_t k = 0; k < span->count; k++) {
        uint64_t *record = (uint64_t *)span->records + k;
        const char *private = lead_copy(span, 1, k, (char)(span->first + k));
        *record = mix(*record, ROUNDS) + (uint64_t)span->copies[0].start[k * span->copies[0].stride];
        const int width = span->first + k == 1500 ? 3 << 20 : 1;
        fprintf(span->output, "%" PRIu64, *record);
        if (width == 1 || !getenv("WEIR_EAGER_THREADS"))
            fprintf(span->output, "%*d\n", width, 0);
        else
            fprintf(span->output, "%*d\n", 20000, 0);
        *record += (uint64_t)private[0];
    }
    return span->count;
}

static int64_t chain(weir_frame *frame, weir_span *span) {
    for (int64_t k = 0; k < span->count; k++)
        ((uint64_t *)span->records)[k] = own(frame)->guess = mix(own(frame)->guess + ((uint64_t *)span->records)[k], 9);
    return span->count;
}

static int64_t total(weir_frame *frame, weir_span *span) {
    g_assert_true(pthread_equal(pthread_self(), entering_thread));
    for (int64_t k = 0; k < span->count; k++)
        own(frame)->sum = own(frame)->sum * 3 + ((uint64_t *)span->records)[k];
    return span->count;
}

static int64_t pipeline_serial(weir_frame *frame, weir_span *span) {
    char *scratch = own(frame)->scratch;
    int64_t k = 0;
    for (uint64_t record; k < span->count && !frame->exit; k++) {
        weir_span one = {
            span->first + k, 1, .records = (char *)&record, .output = own(frame)->output,
            .copies = {{scratch, 0, scratch, SCRATCH}, {scratch + SCRATCH, 0, scratch + SCRATCH, SCRATCH}}};
        generate(frame, &one);
        work_and_print(frame, &one);
        chain(frame, &one);
        total(frame, &one);
    }
    return k;
}

static void test_pipeline(void) {
    static const weir_loop loop = {
        "pipeline",
        0,
        4,
        {{generate, 0}, {work_and_print, WEIR_STAGE_PARALLEL}, {chain, 0}, {total, WEIR_STAGE_PINNED}},
        pipeline_serial,
        .record_bytes = 8,
        .copy_count = 2,
        .copy_traits = {WEIR_COPY_EACH_ITERATION | WEIR_COPY_BACK, WEIR_COPY_BACK},
        .output = OUTPUT_VALUE,
        .survey = plain_survey};
    entering_thread = pthread_self();
    for (int trips = 1; trips <= TRIPS; trips = trips * 7 + 1) {
        char scratch[2][2 * SCRATCH], *text[2];
        size_t size[2];
        Frame frames[2];
        for (int i = 0; i < 2; i++)
            frames[i] = (Frame){.trips = trips, .scratch = scratch[i], SCRATCH, open_memstream(&text[i], &size[i])};
        pipeline_serial((weir_frame *)&frames[0], &(weir_span){.count = INT64_MAX});
        g_assert_true(run_once(&loop, &frames[1]));
        fclose(frames[0].output);
        fclose(frames[1].output);
        g_assert_cmpuint(frames[1].sum, ==, frames[0].sum);
        g_assert_cmpmem(text[1], size[1], text[0], size[0]);
        g_assert_cmpmem(scratch[1], sizeof *scratch, scratch[0], sizeof *scratch);
        free(text[0]);
        free(text[1]);
    }
}

/* ---- Read, compute, print ---- */

enum { LINES = 300 };

static uint64_t read_line(Frame *frame) {
    char line[64];
    frame->exit = !fgets(line, sizeof line, frame->input);
    return frame->exit ? 0 : strtoull(line, NULL, 10);
}

static void answer(FILE *output, uint64_t number) {
    if (number == 0 || number > LINES)
        return;
    fprintf(output, "%" PRIu64 "\n", number + 1 + !mix(number, 20 * ROUNDS));
    fflush(output);
}

static int64_t read_lines(weir_frame *frame, weir_span *span) {
    int64_t k = 0;
    for (; k < span->count && !frame->exit; k++) {
        begin_iteration(span, k);
        weir_loop_before_read(span, own(frame)->input, 64, '\n');
        ((uint64_t *)span->records)[k] = read_line(own(frame));
    }
    return k;
}

static int64_t answer_lines(G_GNUC_UNUSED weir_frame *frame, weir_span *span) {
    for (int64_t k = 0; k < span->count; k++)
        answer(span->output, ((uint64_t *)span->records)[k]);
    return span->count;
}

static int64_t talk_serial(weir_frame *frame, weir_span *span) {
    int64_t k = 0;
    for (; k < span->count && !frame->exit; k++)
        answer(own(frame)->output, read_line(own(frame)));
    return k;
}

static const weir_loop talk = {"talk",
                               0,
                               2,
                               {{read_lines, 0}, {answer_lines, WEIR_STAGE_PARALLEL}},
                               talk_serial,
                               .record_bytes = 8,
                               .output = OUTPUT_VALUE,
                               .survey = plain_survey};

/* The peer sends each line only when it has the answer to the last. */
static void *ask(void *context) {
    Frame *peer = context;
    for (uint64_t number = 1; number <= LINES; number++) {
        fprintf(peer->output, "%" PRIu64 "\n", number);
        fflush(peer->output);
        g_assert_cmpuint(read_line(peer), ==, number + 1);
    }
    fclose(peer->output);
    return NULL;
}

static void test_dialogue(void) {
    int questions[2], answers[2];
    g_assert_true(pipe(questions) == 0 && pipe(answers) == 0);
    Frame peer = {.output = fdopen(questions[1], "w"), .input = fdopen(answers[0], "r")};
    Frame frame = {.output = fdopen(answers[1], "w"), .input = fdopen(questions[0], "r")};
    pthread_t thread;
    pthread_create(&thread, NULL, ask, &peer);
    g_assert_true(run_once(&talk, &frame));
    pthread_join(thread, NULL);
}

static void test_reading_own_output(void) {
    FILE *file = tmpfile();
    g_assert(file);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fileno(file));
    Frame frame = {.output = file, .input = fopen(path, "r")};
    g_assert(frame.input);
    fputs("1\n", file);
    fflush(file);
    g_assert_true(run_once(&talk, &frame));
    g_assert_cmpint(fseek(frame.input, 0, SEEK_SET), ==, 0);
    for (uint64_t number = 1; number <= LINES + 1; number++)
        g_assert_cmpuint(read_line(&frame), ==, number);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/spread", test_spread, run_every_way);
    g_test_add_data_func("/pipeline", test_pipeline, run_every_way);
    g_test_add_data_func("/dialogue", test_dialogue, run_every_way);
    g_test_add_data_func("/reading-own-output", test_reading_own_output, run_every_way);
    return g_test_run();
}
