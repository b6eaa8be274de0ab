/* survey_checks.c: whether footprints overlap, and in which iterations. */
#include "loops/survey_table.h"

#include <stdlib.h>

enum { MOST_COPY_BYTES = 1 << 28 };

typedef __int128 Wide;

typedef struct {
    Linear address;
    int64_t bytes;
} Sweep;

/* From `start` up to `end`. */
typedef struct {
    Wide start, end;
} Extent;

static Extent extent_of(Survey *survey, const Sweep *sweep) {
    const Hull hull = survey_hull(survey, &sweep->address);
    return (Extent){hull.least, (Wide)hull.most + sweep->bytes};
}

static bool are_apart(Survey *survey, const Sweep *first, const Sweep *second) {
    const Extent a = extent_of(survey, first), b = extent_of(survey, second);
    return a.end <= b.start || b.end <= a.start;
}

static Wide floor_divide(Wide number, Wide divisor) {
    return number / divisor - (number % divisor < 0);
}

/* Each iteration's windows move on by one stride. They meet `d` iterations apart if d strides lie between two limits.
 */
static bool keep_in_step(Survey *survey, Sweep first, Sweep second) {
    const Wide stride = first.address.by[0] < 0 ? -(Wide)first.address.by[0] : first.address.by[0];
    if (stride == 0 || first.address.by[0] != second.address.by[0])
        return false;
    first.address.by[0] = second.address.by[0] = 0;
    const Extent a = extent_of(survey, &first), b = extent_of(survey, &second);
    const Wide least = floor_divide(a.start - b.end, stride) + 1, most = floor_divide(a.end - b.start - 1, stride);
    const Wide last = survey_last(survey, 0);
    return least > most || (least == 0 && most == 0) || least > last || most < -last;
}

static bool are_independent(Survey *survey, const Sweep *first, const Sweep *second, bool may_share_iterations) {
    return are_apart(survey, first, second) || (may_share_iterations && keep_in_step(survey, *first, *second));
}

static Sweep without_multiples(const Survey *survey, Sweep sweep, int64_t period) {
    for (int64_t level = 0; level < survey->head->level_count; level++)
        sweep.address.by[level] *= sweep.address.by[level] % period != 0;
    return sweep;
}

/* Columns of a matrix, or fields of an array of structs, are apart in their addresses modulo a row. */
static bool are_independent_modulo(Survey *survey, Sweep first, Sweep second, int64_t period, bool may_share) {
    first = without_multiples(survey, first, period);
    second = without_multiples(survey, second, period);
    const Extent a = extent_of(survey, &first), b = extent_of(survey, &second);
    if (a.end - a.start > period || b.end - b.start > period)
        return false;
    for (int above = 0; above < 2; above++) {
        const Wide shift = (floor_divide(a.start - b.start, period) + above) * period;
        const Wide start = above ? a.start : b.start + shift, end = a.end > b.end + shift ? a.end : b.end + shift;
        Sweep moved = second;
        moved.address.constant = (int64_t)(second.address.constant + shift);
        if (end - start <= period && are_independent(survey, &first, &moved, may_share))
            return true;
    }
    return false;
}

static bool check_pair(Survey *survey, const SurveyCheck *check) {
    const bool may_share = check->kind == CHECK_UNCARRIED;
    if (survey_row_counter(survey, check->first.form) != SURVEY_NONE ||
        survey_row_counter(survey, check->second.form) != SURVEY_NONE)
        return survey_rows_apart(survey, check->first, check->second, may_share);
    const Sweep first = {survey_linear(survey, check->first.form), check->first.bytes};
    const Sweep second = {survey_linear(survey, check->second.form), check->second.bytes};
    if (are_independent(survey, &first, &second, may_share))
        return true;
    for (int64_t i = 0; i < 2 * survey->head->level_count; i++) {
        const int64_t stride = (i % 2 ? second : first).address.by[i / 2];
        if (stride != 0 && stride != INT64_MIN &&
            are_independent_modulo(survey, first, second, stride < 0 ? -stride : stride, may_share))
            return true;
    }
    return false;
}

/* Whether it leaves no gap: each stride, from the least up, is at most what the lesser ones span. */
static bool is_dense(Survey *survey, Sweep sweep) {
    for (Wide span = sweep.bytes;;) {
        int64_t next = SURVEY_NONE;
        for (int64_t level = 0; level < survey->head->level_count; level++) {
            const int64_t stride = sweep.address.by[level];
            if (stride != 0 && (next == SURVEY_NONE || llabs(stride) < llabs(sweep.address.by[next])))
                next = level;
        }
        if (next == SURVEY_NONE)
            return true;
        const int64_t stride = llabs(sweep.address.by[next]);
        if (next == 0 || !survey_bound(survey, next)->is_exact || stride > span)
            return false;
        span += (Wide)stride * survey_last(survey, next);
        sweep.address.by[next] = 0;
    }
}

static bool check_copy(Survey *survey, const SurveyCheck *check, weir_copy *copy) {
    const Sweep sweep = {survey_linear(survey, check->first.form), check->first.bytes};
    const Extent extent = extent_of(survey, &sweep), had = {(intptr_t)copy->real, (intptr_t)copy->real + copy->bytes};
    if (had.start <= extent.start && extent.end <= had.end)
        return true;
    if (check->kind == CHECK_WITHIN || extent.end - extent.start > MOST_COPY_BYTES || !is_dense(survey, sweep) ||
        (copy->bytes && (extent.start > had.end || extent.end < had.start)))
        return false;
    const Wide start = copy->bytes && had.start < extent.start ? had.start : extent.start;
    copy->bytes = (int64_t)((copy->bytes && had.end > extent.end ? had.end : extent.end) - start);
    copy->real = (char *)(intptr_t)start;
    return true;
}

bool survey_check(Survey *survey, const SurveyCheck *check, weir_copy *copies) {
    if (check->kind == CHECK_FILLS || check->kind == CHECK_WITHIN)
        return check_copy(survey, check, &copies[check->copy]);
    if (check->kind != CHECK_FITS)
        return check_pair(survey, check);
    const Linear linear = survey_linear(survey, check->first.form);
    const Hull hull = survey_hull(survey, &linear);
    return hull_is_finite(hull) && hull.least >= check->least && hull.most <= check->most;
}

bool loop_survey_passes(const int64_t *table, const int64_t *values, weir_copy *copies) {
    Survey survey;
    survey_open(&survey, table, values);
    const SurveyCheck *checks = (const SurveyCheck *)(table + survey.head->checks);
    weir_copy found[WEIR_MOST_COPIES] = {0};
    for (const SurveyCheck *check = checks; check < checks + survey.head->check_count; check++) {
        if (!survey_check(&survey, check, found))
            return false;
        if (check->kind == CHECK_FILLS) {
            copies[check->copy].real = found[check->copy].real;
            copies[check->copy].bytes = found[check->copy].bytes;
        }
    }
    return true;
}
