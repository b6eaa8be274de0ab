/* judge.c: the rules of `weir check`.
 *
 * The program as written rounds too, so it is no yardstick for floats. Both versions are measured against the
 * reference, and the optimised one must be accurate or else about as good as the written one. Ints must be equal,
 * unless the reference shows that rounding moves them anyway. */
#include "check/judge.h"

#include <inttypes.h>
#include <math.h>

enum { GOOD_SNR_DB = 100, ALLOWED_LOSS_DB = 6 };

/* The samples of one kind on one track. The sums are long, so that the square of any double fits. */
typedef struct {
    uint64_t samples;
    uint64_t changed, first_changed; /* between the optimised and the written version */
    uint64_t misplaced;              /* finite in the optimised version alone, or not finite there alone */
    bool rounded;                    /* the written version differs from the reference */
    long double signal, written_error, optimised_error;
} Tally;

typedef struct {
    Verdict verdict;
    GString *text;
    bool exact;
} Judge;

static bool same_sample(Sample a, Sample b) {
    bool both_nan = isnan(a.value) && isnan(b.value);
    return a.kind == b.kind && (both_nan || (a.value == b.value && !signbit(a.value) == !signbit(b.value)));
}

/* Text has no size, so any difference in it counts as one. */
static long double squared_error(Sample sample, Sample reference) {
    if (reference.kind == SAMPLE_TEXT)
        return !same_sample(sample, reference);
    long double error = (long double)sample.value - reference.value;
    return error * error;
}

static void tally_samples(Tally *tally, Sample written, Sample reference, Sample optimised) {
    tally->samples++;
    if (!same_sample(optimised, written) && tally->changed++ == 0)
        tally->first_changed = tally->samples;
    tally->rounded |= !same_sample(written, reference);
    bool finite = isfinite(optimised.value);
    if (finite != (bool)isfinite(written.value) && finite != (bool)isfinite(reference.value))
        tally->misplaced++;
    if (!finite || !isfinite(reference.value))
        return;
    tally->signal += reference.kind == SAMPLE_TEXT ? 1 : (long double)reference.value * reference.value;
    tally->written_error += isfinite(written.value) ? squared_error(written, reference) : 0;
    tally->optimised_error += squared_error(optimised, reference);
}

static const Track *track_of(const Recording *recording, guint index) {
    return g_ptr_array_index(recording->tracks, index);
}

static bool next_sample(const Recording *recording, guint track, Sample *sample) {
    return fread_unlocked(sample, sizeof *sample, 1, track_of(recording, track)->samples) == 1;
}

/* Where rounding has sent the reference down another path, the written version stands in for it. */
static void tally_track(Recording *const *recordings, guint track, Tally *tallies) {
    Sample written, reference, optimised;
    while (next_sample(recordings[VERSION_WRITTEN], track, &written) &&
           next_sample(recordings[VERSION_OPTIMISED], track, &optimised)) {
        bool referenced = next_sample(recordings[VERSION_REFERENCE], track, &reference);
        if (!referenced || reference.kind != written.kind) {
            tallies[written.kind].rounded = true;
            reference = written;
        }
        tally_samples(&tallies[written.kind], written, reference, optimised);
    }
}

static double snr_db(long double signal, long double error) {
    double decibels = error == 0 ? MAX_SNR_DB : (double)(10 * log10l(signal / error));
    return CLAMP(decibels, -MAX_SNR_DB, MAX_SNR_DB);
}

G_GNUC_PRINTF(2, 3) static void fail(Judge *judge, const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_string_append(judge->text, "  FAILED: ");
    g_string_append_vprintf(judge->text, format, values);
    g_string_append_c(judge->text, '\n');
    va_end(values);
    judge->verdict.passed = false;
}

static void judge_tally(Judge *judge, const Tally *tally, SampleKind kind) {
    static const char *const nouns[SAMPLE_KIND_COUNT] = {"floats", "ints", "texts"};
    if (tally->samples == 0 || (kind == SAMPLE_TEXT && tally->changed == 0))
        return;
    double optimised = snr_db(tally->signal, tally->optimised_error);
    double written = snr_db(tally->signal, tally->written_error);
    judge->verdict.snr_db = MIN(judge->verdict.snr_db, optimised);
    if (kind == SAMPLE_FLOAT || tally->rounded)
        g_string_append_printf(judge->text, "  %s: SNR %.1f dB optimised, %.1f dB as written\n", nouns[kind], optimised,
                               written);
    if (tally->changed == 0) {
        g_string_append_printf(judge->text, "  %s: the same bits as with -O0\n", nouns[kind]);
        return;
    }
    if (judge->exact || (kind != SAMPLE_FLOAT && !tally->rounded)) {
        fail(judge, "%" PRIu64 " of %" PRIu64 " %s differ from those of -O0; the first is number %" PRIu64,
             tally->changed, tally->samples, nouns[kind], tally->first_changed);
        return;
    }
    if (kind != SAMPLE_FLOAT)
        g_string_append_printf(judge->text,
                               "  %s: %" PRIu64 " differ from those of -O0, but they depend on rounded floats, so "
                               "they are judged as floats are\n",
                               nouns[kind], tally->changed);
    if (tally->misplaced)
        fail(judge, "infinities or NaNs fall differently in %" PRIu64 " places", tally->misplaced);
    if (optimised < GOOD_SNR_DB && optimised < written - ALLOWED_LOSS_DB)
        fail(judge, "the SNR is under %d dB, and more than %d dB worse than as written", GOOD_SNR_DB, ALLOWED_LOSS_DB);
}

static void judge_track(Judge *judge, Recording *const *recordings, guint index) {
    const Track *written = track_of(recordings[VERSION_WRITTEN], index);
    const Track *optimised = track_of(recordings[VERSION_OPTIMISED], index);
    if (written->outputs == 0 && optimised->outputs == 0)
        return;
    g_string_append_printf(judge->text, "%s: %" PRIu64 " outputs compared\n", written->name,
                           MIN(written->outputs, optimised->outputs));
    Tally tallies[SAMPLE_KIND_COUNT] = {0};
    tally_track(recordings, index, tallies);
    for (int kind = 0; kind < SAMPLE_KIND_COUNT; kind++)
        judge_tally(judge, &tallies[kind], kind);
    /* Short of the end of the input, each version may share the outputs among the tracks in its own way. */
    bool complete = recordings[VERSION_WRITTEN]->ending == END_DRAINED;
    if (complete && written->outputs != optimised->outputs)
        fail(judge, "%" PRIu64 " outputs optimised, but %" PRIu64 " as written", optimised->outputs, written->outputs);
}

static const char *describe_ending(Arena *arena, const Recording *recording) {
    static const char *const endings[] = {[END_LIMIT] = "it reached the limit",
                                          [END_DRAINED] = "the input ended",
                                          [END_SILENT] = "it ran on without any more, and was stopped"};
    return arena_printf(arena, "after %" PRIu64 " outputs, %s", recording->outputs,
                        recording->ending == END_FAILED ? recording->error : endings[recording->ending]);
}

static int tracks_in_use(const Recording *recording) {
    int count = 0;
    EACH_IN(Track, track, recording->tracks)
        count += track->outputs > 0;
    return count;
}

static bool same_ending(const Recording *written, const Recording *optimised) {
    /* The written version may only have been too slow to reach its next output. */
    if (written->ending == END_SILENT)
        return optimised->outputs >= written->outputs;
    if (written->ending != optimised->ending || g_strcmp0(written->error, optimised->error) != 0)
        return false;
    return written->ending != END_FAILED || tracks_in_use(written) > 1 || written->outputs == optimised->outputs;
}

static void judge_endings(Arena *arena, Judge *judge, const Recording *written, const Recording *optimised) {
    if (written->ending != END_LIMIT || optimised->ending != END_LIMIT)
        g_string_append_printf(judge->text, "end: %s\n", describe_ending(arena, written));
    if (!same_ending(written, optimised))
        fail(judge, "the optimised program ended otherwise: %s", describe_ending(arena, optimised));
    else if (written->outputs == 0 && written->ending != END_FAILED)
        fail(judge, "there is no output to compare");
}

Verdict judge_recordings(Arena *arena, Recording *const *recordings, bool exact) {
    Judge judge = {{.passed = true, .snr_db = MAX_SNR_DB}, arena_string(arena), exact};
    for (guint i = 0; i < recordings[VERSION_WRITTEN]->tracks->len; i++)
        judge_track(&judge, recordings, i);
    judge_endings(arena, &judge, recordings[VERSION_WRITTEN], recordings[VERSION_OPTIMISED]);
    g_string_append(judge.text, judge.verdict.passed ? "check passed\n" : "check failed\n");
    judge.verdict.report = judge.text->str;
    return judge.verdict;
}

Target version_target(Target target, Version version) {
    if (version != VERSION_OPTIMISED) {
        target.optimise = target.linear = target.exact = false;
        target.memory_budget = 0;
        target.goal = COST_TIME;
        target.reference = version == VERSION_REFERENCE;
    }
    return target;
}
