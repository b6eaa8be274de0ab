/* judge.c: each rule of `weir check`, on recordings that a correct optimiser would never produce. */
#include "check/judge.h"
#include "check/spool.h"

#include <math.h>

enum { SAMPLES = 2 };

typedef struct {
    double values[SAMPLES];
    Ending ending;
    const char *error;
    int missing; /* samples at the end */
} Run;

typedef struct {
    const char *name;
    Run written, reference, optimised;
    const char *says;
    SampleKind kind;
    bool passes, exact;
} Case;

/* Each version gives a 0, and then the value named for it. */
#define VALUES(as_written, as_reference, as_optimised)                                                                 \
    .written.values[1] = (as_written), .reference.values[1] = (as_reference), .optimised.values[1] = (as_optimised)

static const Case cases[] = {
    {"accurate", VALUES(1, 1, 1 + 1e-6), .passes = true, .says = "SNR 120.0 dB optimised, 300.0 dB as written"},
    {"inaccurate", VALUES(1, 1, 1 + 1e-4), .says = "under 100 dB"},
    {"as-bad-as-written", VALUES(1.01, 1, 1.019), .passes = true, .says = "40.0 dB as written"},
    {"worse-than-written", VALUES(1.01, 1, 1.021), .says = "more than 6 dB worse"},
    {"huge", VALUES(1e300, 1e300, 1.1e300), .says = "SNR 20.0 dB"},
    {"noise-on-silence", VALUES(0, 0, 1e-30), .says = "SNR -300.0 dB"},
    {"nan-in-all", VALUES(NAN, NAN, -NAN), .passes = true, .exact = true, .says = "the same bits"},
    {"nan-gained", VALUES(1, 1, NAN), .says = "NaNs fall differently"},
    {"infinity-lost", VALUES(INFINITY, INFINITY, 1), .says = "NaNs fall differently"},
    {"overflow-avoided", VALUES(INFINITY, 1e38, 1e38), .passes = true, .says = "SNR 300.0 dB optimised"},
    {"exact", VALUES(1, 1, 1 + 1e-7), .exact = true, .says = "1 of 2 floats differ"},
    {"exact-zero", VALUES(0.0, 0.0, -0.0), .exact = true, .says = "the first is number 2"},
    {"ints", VALUES(1e9, 1e9, 1e9 + 1), .kind = SAMPLE_INT, .says = "1 of 2 ints differ"},
    {"rounded-ints", VALUES(99, 100, 101), .kind = SAMPLE_INT, .passes = true, .says = "judged as floats"},
    {"wrong-rounded-ints", VALUES(99, 100, 110), .kind = SAMPLE_INT, .says = "more than 6 dB worse"},
    {"text", VALUES(1, 1, 2), .kind = SAMPLE_TEXT, .says = "1 of 2 texts differ"},
    {"output-lost", .written.ending = END_DRAINED, .optimised = {.ending = END_DRAINED, .missing = 1},
     .says = "1 outputs optimised, but 2 as written"},
    {"error-lost", .written = {.ending = END_FAILED, .error = "here"}, .says = "ended otherwise"},
    {"error-moved", .written = {.ending = END_FAILED, .error = "here"},
     .optimised = {.ending = END_FAILED, .error = "there"}, .says = "after 2 outputs, there"},
    {"error-early", .written = {.ending = END_FAILED, .error = "here"},
     .optimised = {.ending = END_FAILED, .error = "here", .missing = 1}, .says = "ended otherwise"},
    {"stuck", .optimised = {.ending = END_SILENT, .missing = 1}, .says = "was stopped"},
    {"slow-as-written", .written = {.ending = END_SILENT, .missing = 1}, .passes = true, .says = "was stopped"},
};

static Recording *recording_of(Arena *arena, const Run *run, SampleKind kind) {
    Track track = {"output", spool_new(arena, diags_new(arena)), SAMPLES - run->missing};
    for (uint64_t i = 0; i < track.outputs; i++)
        fwrite(&(Sample){run->values[i], kind}, sizeof(Sample), 1, track.samples);
    g_assert_true(spool_rewind(diags_new(arena), track.samples));
    Recording recording = {arena_list(arena), track.outputs, run->ending, run->error};
    g_ptr_array_add(recording.tracks, CLONE(arena, Track, &track));
    return CLONE(arena, Recording, &recording);
}

static void test_case(const void *data) {
    const Case *test = data;
    Arena *arena = arena_new();
    Recording *recordings[VERSION_COUNT] = {[VERSION_WRITTEN] = recording_of(arena, &test->written, test->kind),
                                            [VERSION_REFERENCE] = recording_of(arena, &test->reference, test->kind),
                                            [VERSION_OPTIMISED] = recording_of(arena, &test->optimised, test->kind)};
    Verdict verdict = judge_recordings(arena, recordings, test->exact);
    g_test_message("%s", verdict.report);
    g_assert_nonnull(strstr(verdict.report, test->says));
    g_assert_cmpint(verdict.passed, ==, test->passes);
    g_assert_true(isfinite(verdict.snr_db));
    arena_free(arena);
}

int main(int count, char **arguments) {
    g_test_init(&count, &arguments, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/judge/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], test_case);
    }
    return g_test_run();
}
