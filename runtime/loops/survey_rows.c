/* survey_rows.c: footprints that go through a table of pointers are listed row by row, sorted and swept. */
#include "loops/survey_table.h"

#include <stdlib.h>

enum { MOST_ROWS = 1 << 20, ANY_ITERATION = -1 };

typedef struct {
    int64_t start, end, iteration;
} Row;

typedef struct {
    Row *rows;
    int64_t count, room;
} Rows;

/* The two rows that reach furthest, of different iterations. */
typedef struct {
    Row first, second;
} Reach;

/* They outlast a call, so that a fault loses nothing. */
static Rows lists[2];

static int by_start(const void *first, const void *second) {
    const Row *a = first, *b = second;
    return (a->start > b->start) - (a->start < b->start);
}

static bool make_room(Rows *list, int64_t count) {
    if (count > list->room) {
        Row *rows = realloc(list->rows, (size_t)count * sizeof(Row));
        if (!rows)
            return false;
        *list = (Rows){rows, 0, count};
    }
    list->count = count;
    return true;
}

static bool list_rows(Survey *survey, Footprint footprint, Rows *list) {
    const int64_t counter = survey_row_counter(survey, footprint.form);
    const int64_t last = counter == SURVEY_NONE ? 0 : survey_last(survey, counter);
    Linear rest = survey_linear(survey, footprint.form);
    const int64_t stride = counter == SURVEY_NONE ? 0 : rest.by[counter];
    if (counter != SURVEY_NONE)
        rest.by[counter] = 0;
    const Hull hull = survey_hull(survey, &rest);
    if (!hull_is_finite(hull) || last >= MOST_ROWS || !make_room(list, last < 0 ? 0 : last + 1))
        return false;
    bool is_sorted = true;
    for (int64_t at = 0; at <= last; at++) {
        const __int128 base = survey_rows(survey, footprint.form, at) + (__int128)stride * at;
        const __int128 start = base + hull.least, end = base + hull.most + footprint.bytes;
        if (start != (int64_t)start || end != (int64_t)end)
            return false;
        list->rows[at] = (Row){(int64_t)start, (int64_t)end, counter == 0 ? at : ANY_ITERATION};
        is_sorted = is_sorted && (at == 0 || list->rows[at - 1].start <= start);
    }
    if (!is_sorted)
        qsort(list->rows, (size_t)list->count, sizeof(Row), by_start);
    return true;
}

static void extend(Reach *reach, Row row) {
    if (row.end > reach->first.end)
        *reach = (Reach){row, row.iteration == reach->first.iteration ? reach->second : reach->first};
    else if (row.end > reach->second.end && row.iteration != reach->first.iteration)
        reach->second = row;
}

static bool is_reached(const Reach *reach, Row row, bool may_share_iterations) {
    const bool is_own =
        may_share_iterations && row.iteration != ANY_ITERATION && row.iteration == reach->first.iteration;
    return (is_own ? reach->second : reach->first).end > row.start;
}

bool survey_rows_apart(Survey *survey, Footprint first, Footprint second, bool may_share_iterations) {
    if (!list_rows(survey, first, &lists[0]) || !list_rows(survey, second, &lists[1]))
        return false;
    const Row none = {INT64_MIN, INT64_MIN, ANY_ITERATION};
    Reach reaches[2] = {{none, none}, {none, none}};
    for (int64_t next[2] = {0}; next[0] < lists[0].count || next[1] < lists[1].count;) {
        const int side = next[0] == lists[0].count ||
                         (next[1] < lists[1].count && lists[1].rows[next[1]].start < lists[0].rows[next[0]].start);
        const Row row = lists[side].rows[next[side]++];
        if (is_reached(&reaches[!side], row, may_share_iterations))
            return false;
        extend(&reaches[side], row);
    }
    return true;
}
